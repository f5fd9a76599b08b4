//! Code that is moved out of a binding into top-level variables of its own.

use rustc_hash::FxHashMap;

use crate::ir::{Global, Term, Text};

/// The parts of one binding, each after those that it needs.
pub struct Parts {
    owner: Global,
    pub terms: Vec<(Global, Term)>,
    counts: FxHashMap<Option<Text>, u32>,
}

impl Parts {
    pub fn of(owner: Global) -> Self {
        Parts { owner, terms: Vec::new(), counts: FxHashMap::default() }
    }

    /// A name that depends on this binding alone. No binding of a program has two `$` in a row.
    pub fn name(&mut self, hint: Option<Text>) -> Global {
        let count = self.counts.entry(hint).or_default();
        *count += 1;
        Global::new(match hint {
            Some(hint) if *count == 1 => format!("{}$${hint}", self.owner),
            Some(hint) => format!("{}$${hint}$${count}", self.owner),
            None => format!("{}$${count}", self.owner),
        })
    }
}
