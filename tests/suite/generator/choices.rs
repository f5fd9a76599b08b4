//! Randomness that survives shrinking.
//!
//! Each expression draws from a stream of its own, seeded by its parent. Replacing one expression therefore leaves
//! the rest of the program as it was.

use rustc_hash::FxHashMap;

use super::types::Type;

/// Names an expression, or an optional part of a case, and seeds its stream.
pub type Seed = u64;

#[derive(Clone, Copy, Debug)]
pub enum Edit {
    /// Leave the part out, or put the simplest expression of its type.
    Drop,
    /// Put one of the expression's descendants in its place.
    Hoist { seed: Seed, size: usize },
}

pub type Edits = FxHashMap<Seed, Edit>;

/// How many descendants are tried in an expression's place.
const HOISTS: usize = 6;

/// SplitMix64's output function.
pub fn mix(seed: u64) -> u64 {
    let seed = (seed ^ seed >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let seed = (seed ^ seed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    seed ^ seed >> 31
}

struct Open {
    seed: Seed,
    goal: Type,
    size: usize,
    /// How many of its descendants have been offered in its place.
    hoists: usize,
}

pub struct Choices<'a> {
    pub stream: Seed,
    edits: &'a Edits,
    /// The expressions being generated, outermost first.
    open: Vec<Open>,
    /// The edits that would make this case smaller, by the depth of their place.
    offers: Vec<Vec<(Seed, Edit)>>,
}

impl<'a> Choices<'a> {
    pub fn new(seed: Seed, edits: &'a Edits) -> Self {
        Choices { stream: seed, edits, open: Vec::new(), offers: Vec::new() }
    }

    pub fn seed(&mut self) -> Seed {
        self.stream = self.stream.wrapping_add(0x9E37_79B9_7F4A_7C15);
        mix(self.stream)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.seed() % limit as u64) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Whether shrinking has left in the optional part with this seed.
    pub fn keeps(&mut self, seed: Seed) -> bool {
        let kept = !self.edits.contains_key(&seed);
        if kept {
            self.offer(self.open.len(), seed, Edit::Drop);
        }
        kept
    }

    fn offer(&mut self, depth: usize, place: Seed, edit: Edit) {
        self.offers.resize(self.offers.len().max(depth + 1), Vec::new());
        self.offers[depth].push((place, edit));
    }

    /// The edits offered since the last call. Those nearest the root, which remove most, come first.
    pub fn take_offers(&mut self) -> Vec<(Seed, Edit)> {
        std::mem::take(&mut self.offers).concat()
    }

    /// Starts an expression's stream. Gives the parent's stream, and the size unless the expression was dropped.
    pub fn enter(&mut self, goal: &Type, mut size: usize) -> (Seed, Option<usize>) {
        let (mut seed, parent) = (self.seed(), self.stream);
        while let Some(Edit::Hoist { seed: inner, size: smaller }) = self.edits.get(&seed) {
            (seed, size) = (*inner, *smaller);
        }
        let kept = self.keeps(seed);
        // Only a hoist that lowers the size is offered, or shrinking could go on for ever.
        if let Some(depth) = self.open.iter().rposition(|open| open.goal == *goal && open.size > size)
            && self.open[depth].hoists < HOISTS
        {
            self.open[depth].hoists += 1;
            self.offer(depth, self.open[depth].seed, Edit::Hoist { seed, size });
        }
        self.open.push(Open { seed, goal: goal.clone(), size, hoists: 0 });
        self.stream = seed;
        (parent, kept.then_some(size))
    }

    pub fn leave(&mut self, parent: Seed) {
        self.open.pop();
        self.stream = parent;
    }
}
