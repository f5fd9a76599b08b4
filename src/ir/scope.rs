//! Names in nested blocks, for whatever reads source text into the IR.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// What each visible name stands for. An inner binding hides an outer one until its block is closed.
pub struct Scope<K, V> {
    visible: FxHashMap<K, V>,
    /// Each name that was bound, with what it stood for until then.
    hidden: Vec<(K, Option<V>)>,
}

/// The start of a block.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl<K, V> Default for Scope<K, V> {
    fn default() -> Self {
        Scope { visible: FxHashMap::default(), hidden: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, V> Scope<K, V> {
    pub fn get(&self, name: K) -> Option<&V> {
        self.visible.get(&name)
    }

    pub fn bind(&mut self, name: K, meaning: V) {
        self.hidden.push((name, self.visible.insert(name, meaning)));
    }

    pub fn mark(&self) -> Mark {
        Mark(self.hidden.len())
    }

    /// Forgets what was bound since `mark`.
    pub fn restore(&mut self, mark: Mark) {
        for (name, hidden) in self.hidden.drain(mark.0..).rev() {
            match hidden {
                Some(meaning) => self.visible.insert(name, meaning),
                None => self.visible.remove(&name),
            };
        }
    }
}
