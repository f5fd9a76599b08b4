//! What holds of an e-class wherever it is used.

use egg::{Analysis, DidMerge, Id};

use super::language::{Node, Operator};
use super::range::Range;
use crate::ir::{Literal, Prim};

pub type EGraph = egg::EGraph<Node, Analyser>;

#[derive(Clone, Copy, Debug)]
pub struct Analyser {
    /// Where an Int of which nothing else is known lies.
    pub unknown_int: Range,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// One more than the number of a value's innermost variable, so 0 if it is closed. All members of a class
    /// agree on it, which makes every choice among them well scoped.
    pub level: u32,
    /// How many classes there were when the value was first made.
    pub born: u32,
    pub range: Option<Range>,
    /// It is or holds a closure or a total call, which needs a run-time form before it is extracted.
    pub has_code: bool,
    /// That form, once it is made.
    pub opened: Option<Id>,
    /// Outside its lambdas it reads a binding that may not be initialised yet.
    pub reads_early: bool,
    pub trust: Trust,
}

/// Whether a value is sure to have the type that its uses assume.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    #[default]
    Typed,
    /// It is or holds the result of a coercion, whose type may rest on a test that comes later.
    Coerced,
    /// It operates on such a value, so it must not run on a path that does not need it.
    Fragile,
}

impl Analysis<Node> for Analyser {
    type Data = Facts;

    fn make(graph: &mut EGraph, node: &Node, id: Id) -> Facts {
        let mut facts = Facts { born: usize::from(id) as u32, ..Facts::default() };
        match node.op {
            Operator::Var(number) => facts.level = number + 1,
            Operator::Literal(Literal::Int(value)) => facts.range = Some(Range::exactly(value)),
            Operator::Forced(_) => facts.reads_early = true,
            Operator::Prim(_) | Operator::Closure(_) | Operator::Apply => {
                facts.has_code = !matches!(node.op, Operator::Prim(_));
                let mut ranges = [None; 2];
                for (index, &child) in node.children.iter().enumerate() {
                    let child = &graph[child].data;
                    facts.level = facts.level.max(child.level);
                    facts.has_code |= child.has_code;
                    facts.trust = facts.trust.max(match (node.op, child.trust) {
                        (
                            Operator::Prim(Prim::Construct(_) | Prim::Record(_) | Prim::Array | Prim::Eq),
                            trust,
                        ) => trust,
                        (Operator::Prim(_), Trust::Coerced | Trust::Fragile) => Trust::Fragile,
                        _ => Trust::Typed,
                    });
                    facts.reads_early |= child.reads_early && !matches!(node.op, Operator::Closure(_));
                    if let Some(slot) = ranges.get_mut(index) {
                        *slot = child.range;
                    }
                }
                if let Operator::Prim(prim) = node.op {
                    facts.range = Range::of_prim(prim, |index| ranges[index], graph.analysis.unknown_int);
                }
            }
            _ => {}
        }
        facts
    }

    fn merge(&mut self, into: &mut Facts, other: Facts) -> DidMerge {
        debug_assert_eq!(into.level, other.level, "a union must not change the innermost variable");
        into.born = into.born.min(other.born);
        into.has_code |= other.has_code;
        into.reads_early |= other.reads_early;
        into.trust = into.trust.max(other.trust);
        into.opened = into.opened.or(other.opened);
        into.range = into.range.or(other.range);
        // Either side's facts are true of the whole class, so no parent needs a second look.
        DidMerge(false, false)
    }
}
