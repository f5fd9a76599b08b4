//! Where the portable target tests an Int's range in place. That is twice as fast as a call of `wrap`, and ten times as
//! long, so it draws on what the optimizer has left of the growth budget. So does the test that spares an append its
//! search for surrogates.

use super::facts::Facts;
use crate::ir::{Binding, Prim, Term, Value};

/// What a test in place adds to the size that the optimizer has reckoned for a wrap.
const TEST_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum TestedWraps {
    InFunctions,
    InLoops,
    Nowhere,
}

impl TestedWraps {
    pub fn within(spare_bytes: Option<usize>, facts: &Facts) -> TestedWraps {
        let Some(spare_bytes) = spare_bytes else { return TestedWraps::InFunctions };
        let mut counts = [0; 2];
        let tests_appends = facts.has_surrogates() && facts.flag_of_halves().is_some();
        for term in facts.program.bindings.values().filter_map(Binding::term) {
            count(term, false, tests_appends, &mut counts);
        }
        let [outside, inside] = counts.map(|count| count * TEST_BYTES);
        if outside + inside <= spare_bytes {
            TestedWraps::InFunctions
        } else if inside <= spare_bytes {
            TestedWraps::InLoops
        } else {
            TestedWraps::Nowhere
        }
    }
}

/// Counts the wraps outside loops, and those inside.
fn count(term: &Term, is_in_loop: bool, tests_appends: bool, counts: &mut [usize; 2]) {
    for operand in term.operands() {
        operand.walk(&mut |value| match value {
            Value::Prim(prim, _) if prim.is_wrap() || *prim == Prim::IntMulWrap => {
                counts[usize::from(is_in_loop)] += 1
            }
            Value::Lambda(lambda) => count(&lambda.body, false, tests_appends, counts),
            // A chain has one test, and mostly one append with none inside it.
            Value::Prim(Prim::StringAppend, pieces) if tests_appends => {
                let is_innermost =
                    !pieces.iter().any(|piece| matches!(piece, Value::Prim(Prim::StringAppend, _)));
                counts[usize::from(is_in_loop)] += usize::from(is_innermost);
            }
            _ => {}
        });
    }
    term.children()
        .for_each(|child| count(child, is_in_loop || matches!(term, Term::Loop(..)), tests_appends, counts));
}
