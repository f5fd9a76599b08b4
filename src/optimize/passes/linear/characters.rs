//! Reads a character in line, in a loop, where the runtime knows that the string is ASCII up to there.
//!
//! ```text
//! (call charAt s i)   =>   (if (and (eq s HOT) (int.lt i PLAIN) (int.le 0 i)) (read ascii (call byte s (int.add i 1))) (call charAt s i))
//! ```

use super::arrays::arguments;
use super::rests::ASCII;
use super::{Room, after, call, int, var_of};
use crate::ir::{Global, Op, Prim, Program, Term, Value, VarSupply};
use crate::optimize::extract::size::Bytes;

const SITE_BYTES: Bytes = 240;

const CHAR_AT: &str = "Moonegg.Units$charAt";
const BYTE: &str = "Moonegg.Units$byte";
/// The string last indexed, and how much of it is known to be ASCII.
const SLOTS: [&str; 2] = ["Moonegg.Units$hotText", "Moonegg.Units$hotPlain"];

pub fn is_possible(program: &Program) -> bool {
    [CHAR_AT, BYTE, ASCII].iter().chain(&SLOTS).all(|name| program.bindings.contains_key(&Global::new(name)))
}

/// Returns whether some call is now mostly spared.
pub fn read_in_line(term: &mut Term, room: &mut Room) -> bool {
    let mut is_called = false;
    term.walk(&mut |term| is_called |= arguments::<2>(term, CHAR_AT).is_some());
    if !is_called {
        return false;
    }
    let mut supply = VarSupply::after(term);
    // What is left after these passes pays for the wraps that are tested in place, which gain as much.
    within(term, false, &mut Room(room.0 / 2), &mut supply)
}

fn within(term: &mut Term, is_in_loop: bool, room: &mut Room, supply: &mut VarSupply) -> bool {
    if let Some([text, offset]) = arguments(term, CHAR_AT).filter(|_| is_in_loop)
        && let Some(index) = var_of(offset).filter(|_| var_of(text).is_some() && room.take(SITE_BYTES))
    {
        let [hot, plain, code] = [(); 3].map(|()| supply.var(None));
        let both = |a, b| Value::Prim(Prim::And, vec![a, b]);
        let is_within = both(
            Value::Prim(Prim::IntLt, vec![offset.clone(), Value::Var(plain)]),
            Value::Prim(Prim::IntLe, vec![int(0), offset.clone()]),
        );
        let is_known = both(Value::Prim(Prim::Eq, vec![text.clone(), Value::Var(hot)]), is_within);
        let character = Term::Op(Op::Read, vec![Value::Global(Global::new(ASCII)), Value::Var(code)]);
        let read = Term::bind(vec![code], call(BYTE, vec![text.clone(), after(index, int(1))]), character);
        // Since Lua 5.2, equal long strings are compared byte by byte unless they are the same object.
        let read =
            Term::bind(Vec::new(), Term::Op(Op::Store(Global::new(SLOTS[0])), vec![text.clone()]), read);
        *term = Term::branch(is_known, read, term.take());
        let load = |slot| Term::Op(Op::Load(Global::new(slot)), Vec::new());
        term.precede([(Some(plain), load(SLOTS[1])), (Some(hot), load(SLOTS[0]))].into_iter());
        return true;
    }
    let (is_in_loop, mut has_changed) = (is_in_loop || matches!(term, Term::Loop(..)), false);
    for operand in term.operands_mut() {
        operand.walk_mut(&mut |value| {
            if let Value::Lambda(lambda) = value {
                has_changed |= within(&mut lambda.body, false, room, supply);
            }
        });
    }
    term.children_mut()
        .fold(has_changed, |has_changed, child| within(child, is_in_loop, room, supply) | has_changed)
}
