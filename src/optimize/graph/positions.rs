//! The source positions of a graph's classes. They are only written down: nothing that builds or chooses reads them.

use egg::Id;
use rustc_hash::FxHashMap;

use super::facts::EGraph;
use crate::ir::SourcePos;

/// A position in code that is being instantiated for a call. The two are linked only if the code is emitted.
#[derive(Clone, Copy, Default)]
pub struct Inlined {
    pub code: SourcePos,
    pub call: SourcePos,
}

impl Inlined {
    pub fn is_known(self) -> bool {
        self.code.or(self.call).is_known()
    }

    pub fn is(self, other: Inlined) -> bool {
        (self.code.address(), self.call.address()) == (other.code.address(), other.call.address())
    }

    pub fn linked(self) -> SourcePos {
        self.code.inlined_at(self.call)
    }
}

/// Where a term stands: below `parent`, as the first term of a `LetValues` or otherwise.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Seat {
    pub parent: Id,
    pub is_bound: bool,
}

#[derive(Default)]
pub struct ClassPositions {
    /// Of the nodes being made now.
    pub here: Inlined,
    /// Where each class was first made. For a function it is the last time, which is likely the one being called.
    classes: Vec<Inlined>,
    /// Equal calls or raises share a class, so those after the first go by where they stand.
    repeats: FxHashMap<(Seat, Id), Inlined>,
}

impl ClassPositions {
    pub fn is_in_use(&self) -> bool {
        !self.classes.is_empty()
    }

    pub fn of(&self, class: Id) -> Inlined {
        self.classes.get(usize::from(class)).copied().unwrap_or_default()
    }

    pub fn of_term(&self, seat: Seat, class: Id) -> Inlined {
        self.repeats.get(&(seat, class)).copied().unwrap_or_else(|| self.of(class))
    }

    pub fn set(&mut self, class: Id, position: Inlined) {
        let index = usize::from(class);
        if index >= self.classes.len() && position.is_known() {
            self.classes.resize(index + 1, Inlined::default());
        }
        if let Some(slot) = self.classes.get_mut(index) {
            *slot = position;
        }
    }

    pub fn set_if_first(&mut self, class: Id, position: Inlined) {
        if position.is_known() && !self.of(class).is_known() {
            self.set(class, position);
        }
    }

    pub fn set_term(&mut self, seat: Seat, class: Id, position: Inlined) {
        if position.is_known() && !self.of(class).is(position) {
            self.repeats.entry((seat, class)).or_insert(position);
        }
    }

    /// Gives merged classes the position of their oldest.
    pub fn follow_unions(&mut self, egraph: &EGraph) {
        for (class, position) in std::mem::take(&mut self.classes).into_iter().enumerate() {
            self.set_if_first(egraph.find(class.into()), position);
        }
        for ((seat, class), position) in std::mem::take(&mut self.repeats) {
            self.repeats
                .insert((Seat { parent: egraph.find(seat.parent), ..seat }, egraph.find(class)), position);
        }
    }
}
