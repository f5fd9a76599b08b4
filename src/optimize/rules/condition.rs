//! The side conditions of pattern rules.

use egg::{Id, Subst};

use super::variable;
use crate::ir::Purity;
use crate::optimize::analysis::range::Range;
use crate::optimize::rewrite::call_rules::HeldCalls;

/// A side condition. A `usize` is the position of a variable among the parameters of both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// A literal.
    Constant(usize),
    /// An Int known to lie between the bounds, both included.
    InRange(usize, i64, i64),
    /// A curried function that has no effect when given this many arguments. It may raise.
    Pure(usize, usize),
    /// Like `Pure`, but it cannot raise.
    Total(usize, usize),
    /// Like `Total`, for a monad that waits once before it runs. Each further wait is one more argument, and none is one less.
    TotalUntilRun { function: usize, arity: usize, monad: usize },
    /// Two Ints whose product is known to be below 2^51 in magnitude.
    ExactProduct(usize, usize),
    /// The last round, after which no value moves into another function.
    Late,
    /// The result of the call just before, which some rule matches as an inner call, and which has no other use.
    Produced(usize),
    /// The matched call's result does not go straight into another call.
    Last,
    /// An instance of the core libraries that takes its steps once each and in order, however they are grouped.
    Sequential(usize),
}

/// What is known of the classes where a rule has matched.
pub trait Evidence {
    fn is_literal(&self, class: Id) -> bool;
    fn int_range(&mut self, class: Id) -> Option<Range>;
    /// Where an Int without a range lies.
    fn unknown_int(&self) -> Range;
    fn proves_purity(&mut self, function: Id, arity: usize, purity: Purity) -> bool;
    fn is_last_round(&mut self) -> bool;
    /// The calls around the one that has matched, if it is a call.
    fn neighbours(&self) -> Option<&HeldCalls> {
        None
    }
    fn is_sequential(&mut self, _instance: Id) -> bool {
        false
    }
    /// How many calls run an action of this sequential monad.
    fn waits(&mut self, _monad: Id) -> Option<usize> {
        None
    }
}

impl Condition {
    pub(in crate::optimize) fn holds(self, subst: &Subst, evidence: &mut impl Evidence) -> bool {
        let (class, unknown) = (|position| subst[variable(position)], evidence.unknown_int());
        match self {
            Condition::Constant(x) => evidence.is_literal(class(x)),
            Condition::InRange(x, low, high) => {
                Range::is_known_within(evidence.int_range(class(x)), Range::new(low, high), unknown)
            }
            Condition::ExactProduct(a, b) => {
                let [a, b] = [a, b].map(|x| evidence.int_range(class(x)).unwrap_or(unknown));
                a.has_exact_product(b)
            }
            Condition::Pure(f, arity) => evidence.proves_purity(class(f), arity, Purity::Pure),
            Condition::Total(f, arity) => evidence.proves_purity(class(f), arity, Purity::Total),
            Condition::TotalUntilRun { function, arity, monad } => {
                evidence.waits(class(monad)).is_some_and(|waits| {
                    evidence.proves_purity(class(function), (arity + waits).max(2) - 1, Purity::Total)
                })
            }
            Condition::Sequential(x) => evidence.is_sequential(class(x)),
            Condition::Late => evidence.is_last_round(),
            Condition::Produced(x) => evidence.neighbours().is_some_and(|calls| calls.is_produced(class(x))),
            Condition::Last => evidence.neighbours().is_some_and(|calls| !calls.is_awaited()),
        }
    }
}
