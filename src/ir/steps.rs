//! Builds a term from the steps that come before its last one.

use super::{Term, Var};

impl Term {
    /// Runs each of `steps` in order, binding its results, and then `last`.
    pub fn sequence(steps: impl DoubleEndedIterator<Item = (Vec<Var>, Term)>, last: Term) -> Term {
        steps.rfold(last, |rest, (vars, first)| Term::bind(vars, first, rest))
    }

    /// Puts `steps`, each with one result or none, before this term.
    pub fn precede(&mut self, steps: impl DoubleEndedIterator<Item = (Option<Var>, Term)>) {
        *self = Term::sequence(steps.map(|(var, first)| (var.into_iter().collect(), first)), self.take());
    }
}
