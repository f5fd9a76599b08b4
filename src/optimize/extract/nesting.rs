//! Where a function that several lambdas use, or data that holds one, has to be made, so that its code is written once.
//!
//! A value is made in the outermost lambda that began before it was born. One that two sibling lambdas have each
//! found for themselves would be written in both, and in a tower of such values the copies would double.

use egg::Id;
use rustc_hash::FxHashMap;

use crate::optimize::graph::language::Mark;

#[derive(Clone, Copy)]
struct Enclosing {
    parent: usize,
    depth: usize,
    /// How many classes there were when its lambda began.
    began: u32,
}

pub struct Lambdas {
    all: Vec<Enclosing>,
    /// Those around the current point, outermost first.
    path: Vec<usize>,
    /// The innermost one around all the uses of each value so far.
    homes: FxHashMap<Id, usize>,
}

impl Default for Lambdas {
    fn default() -> Self {
        Lambdas {
            all: vec![Enclosing { parent: 0, depth: 0, began: 0 }],
            path: vec![0],
            homes: FxHashMap::default(),
        }
    }
}

impl Lambdas {
    pub fn enter(&mut self, mark: Mark) {
        self.all.push(Enclosing {
            parent: self.path[self.path.len() - 1],
            depth: self.path.len(),
            began: mark.classes,
        });
        self.path.push(self.all.len() - 1);
    }

    pub fn leave(&mut self) {
        self.path.pop();
    }

    /// Notes a use here, and returns a time of birth that is early enough for all the uses so far.
    pub fn note_use(&mut self, value: Id, mut born: u32) -> u32 {
        let home = self.homes.entry(value).or_insert(self.path[self.path.len() - 1]);
        while self.path.get(self.all[*home].depth) != Some(home) {
            born = born.min(self.all[*home].began.saturating_sub(1));
            *home = self.all[*home].parent;
        }
        let inner = self.path.get(self.all[*home].depth + 1);
        inner.map_or(born, |&inner| born.min(self.all[inner].began.saturating_sub(1)))
    }
}
