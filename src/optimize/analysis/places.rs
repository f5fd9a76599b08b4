//! Classes of places that may hold the same values, by unification. A class knows what is built for it, and which
//! class holds each part of its values.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::shape::Shape;
use crate::ir::{Ctor, DataType, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Label(Text),
    Field(Ctor, u32),
    /// Whatever a computed key selects.
    Element,
    Key,
    Param(u32),
    /// All the results of a function, each of which is a `Result` of that place.
    Results,
    Result(u32),
}

/// What is built for a class.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Made {
    #[default]
    Nothing,
    Only(Shape),
    Other,
}

/// How the tables of a class are taken apart.
#[derive(Clone, Copy, Default, PartialEq)]
enum Access {
    #[default]
    None,
    ByLabel,
    ByField(&'static DataType),
    /// In several ways, so all their parts count as one `Element`.
    Mixed,
}

#[derive(Default)]
struct Class {
    built: Made,
    /// Its tables are written by a function other than the one that makes them.
    is_mutated: bool,
    access: Access,
    parts: FxHashMap<Part, Place>,
}

pub struct Places {
    sets: UnionFind<u32>,
    /// By the representative of each set.
    classes: Vec<Class>,
    /// The places that are still to be unified.
    pending: Vec<(Place, Place)>,
}

impl Places {
    /// What Lua code that is not lifted can see or make. It is its own every part.
    pub const OUTSIDE: Place = Place(0);

    pub fn new() -> Self {
        let mut places = Places { sets: UnionFind::new_empty(), classes: Vec::new(), pending: Vec::new() };
        places.add(Made::Other);
        places.mutate(Self::OUTSIDE);
        places
    }

    pub fn add(&mut self, built: Made) -> Place {
        self.classes.push(Class { built, ..Class::default() });
        Place(self.sets.new_set())
    }

    pub fn built(&self, place: Place) -> Made {
        self.classes[self.sets.find(place.0) as usize].built
    }

    pub fn mutate(&mut self, place: Place) {
        self.classes[self.sets.find_mut(place.0) as usize].is_mutated = true;
    }

    pub fn is_mutated(&self, place: Place) -> bool {
        self.classes[self.sets.find(place.0) as usize].is_mutated
    }

    pub fn part(&mut self, whole: Place, part: Part) -> Place {
        let root = self.sets.find_mut(whole.0);
        if let Some(&known) = self.classes[root as usize].parts.get(&part) {
            return known;
        }
        let place = self.add(Made::Nothing);
        self.store(whole, part, place);
        place
    }

    /// Notes that this part of `whole` may hold what `value` holds.
    pub fn store(&mut self, whole: Place, part: Part, value: Place) {
        let root = self.sets.find_mut(whole.0);
        self.insert(root, part, value);
        self.unify_pending();
    }

    pub fn unify(&mut self, a: Place, b: Place) {
        self.pending.push((a, b));
        self.unify_pending();
    }

    fn unify_pending(&mut self) {
        while let Some((a, b)) = self.pending.pop() {
            let [a, b] = [a, b].map(|place| self.sets.find_mut(place.0));
            if !self.sets.union(a, b) {
                continue;
            }
            let [mut kept, mut other] = [a, b].map(|root| std::mem::take(&mut self.classes[root as usize]));
            let root = self.sets.find_mut(a);
            // The outside has no parts of its own, and takes in those of the other class.
            let is_outside = self.is_outside(root);
            if (kept.parts.len() < other.parts.len()) != is_outside {
                std::mem::swap(&mut kept, &mut other);
            }
            kept.built = match (kept.built, other.built) {
                (Made::Nothing, only) | (only, Made::Nothing) => only,
                (first, second) if first == second => first,
                _ => Made::Other,
            };
            kept.is_mutated |= other.is_mutated;
            self.classes[root as usize] = kept;
            other.parts.into_iter().for_each(|(part, place)| self.insert(root, part, place));
        }
    }

    fn is_outside(&mut self, root: u32) -> bool {
        root == self.sets.find_mut(Self::OUTSIDE.0)
    }

    /// Gives a class a part, and notes the places that must be unified for it.
    fn insert(&mut self, root: u32, part: Part, place: Place) {
        if self.is_outside(root) {
            return self.pending.push((place, Self::OUTSIDE));
        }
        let class = &mut self.classes[root as usize];
        let mut moved: SmallVec<[_; 1]> = smallvec![(part, place)];
        if let Some(access) = part.access().filter(|&access| access != class.access) {
            let was = std::mem::replace(&mut class.access, access);
            if was != Access::None {
                class.access = Access::Mixed;
                moved.extend(class.parts.extract_if(|part, _| part.access().is_some()));
            }
        }
        for (part, place) in moved {
            let is_merged = class.access == Access::Mixed && part.access().is_some();
            self.pending.extend(
                class.parts.insert(if is_merged { Part::Element } else { part }, place).zip(Some(place)),
            );
        }
    }
}

impl Part {
    fn access(self) -> Option<Access> {
        match self {
            Part::Label(_) => Some(Access::ByLabel),
            Part::Field(ctor, _) => Some(Access::ByField(ctor.data)),
            Part::Element => Some(Access::Mixed),
            Part::Key | Part::Param(_) | Part::Results | Part::Result(_) => None,
        }
    }
}
