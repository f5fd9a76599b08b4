//! How often each point of a function is taken to run.

use crate::ir::Term;
use crate::optimize::extract::cost::LOOP_RUNS;

/// How often a point of a function is taken to run for each call.
#[derive(Clone, Copy)]
pub struct Frequency {
    pub here: f32,
    /// Just outside the innermost loop.
    outside: Option<f32>,
}

impl Frequency {
    pub const ONCE: Frequency = Frequency { here: 1.0, outside: None };

    /// The frequency of `child`, a term directly below `parent`.
    pub fn of_child(self, parent: &Term, child: &Term) -> Frequency {
        // A path that leaves at once takes nothing from those that go on, or a long chain of checks would seem cold.
        let is_leaf = |term: &Term| term.children().next().is_none();
        let share = || match self.outside {
            Some(outside) if is_leaf(child) && !matches!(child, Term::Jump(..)) => outside,
            _ if matches!(parent, Term::If(..)) && !is_leaf(child) && parent.children().any(is_leaf) => {
                self.here
            }
            _ => (self.here / parent.children().size_hint().0 as f32).max(1e-6),
        };
        match parent {
            Term::Loop(..) => Frequency { here: (self.here * LOOP_RUNS).min(1e9), outside: Some(self.here) },
            Term::If(..) | Term::Case(..) => Frequency { here: share(), ..self },
            Term::LetValues(_, first, _) if std::ptr::eq(&**first, child) => {
                Frequency { outside: None, ..self }
            }
            _ => self,
        }
    }

    pub fn in_lambda(self) -> Frequency {
        Frequency { outside: None, ..self }
    }
}
