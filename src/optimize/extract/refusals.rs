//! The sites that earlier rounds have refused. Trying them in every round would cost more than all the rest.

use rustc_hash::FxHashMap;

use super::trials::Trials;

#[derive(Default)]
pub struct Refusals {
    /// By the signatures of the sites.
    tries: FxHashMap<u64, u32>,
    pub trials: Trials,
}

/// How often a site is tried before its refusal stands.
#[derive(Clone, Copy)]
pub enum Tries {
    /// Later rounds may find more room.
    Few = 2,
    /// A copy that merely takes more arguments may yet replace the original, as the other calls change.
    Many = 6,
}

impl Refusals {
    pub fn is_empty(&self) -> bool {
        self.tries.is_empty()
    }

    pub fn is_final(&self, signature: u64, allowed: Tries) -> bool {
        self.tries.get(&signature).is_some_and(|&tries| tries >= allowed as u32)
    }

    pub fn forget_sites(&mut self) {
        self.tries.clear();
    }

    /// A site that is not worth even the floor of λ is `is_hopeless`.
    pub fn note(&mut self, signature: u64, is_hopeless: bool) {
        *self.tries.entry(signature).or_default() += if is_hopeless { Tries::Few as u32 } else { 1 };
    }
}
