//! How often each point of a function is taken to run.

use crate::ir::Term;

/// How many times a recursive function is taken to run for each entry, and a callback for each call that gets it.
pub const ITERATIONS: f32 = 8.0;
/// The same for a loop's head, whose first test halves it.
pub const LOOP_RUNS: f32 = ITERATIONS * 2.0;
/// Any function but `main` is taken to run this often, since calls through closures are not counted.
pub const FUNCTION: f32 = 8.0;
/// Counts that multiply up to more say little about which code is the hotter.
pub const HOTTEST: f32 = 512.0;

/// The share of runs that take one of so many arms. Some arm is usually the likely one, so the shares add up to
/// more than one.
pub fn of_arm(arms: usize) -> f32 {
    (arms as f32).sqrt().recip()
}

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
