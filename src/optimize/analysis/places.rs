//! Classes of places that may hold the same values, by unification. A class knows what is built for it, and which
//! class holds each part of its values.

use indexmap::IndexSet;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::shape::Shape;
use crate::ir::{Ctor, DataType, Text};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// How a function is called. It has no parts, and all copies of a [`Scheme`] share it.
    Convention,
}

/// The classes that each mention of a binding gets a copy of.
pub struct Scheme {
    whole: Slot,
    classes: Vec<Vec<(Part, Slot)>>,
}

#[derive(Clone, Copy)]
enum Slot {
    Copied(usize),
    Shared(Place),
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
    /// No scheme copies it, or any of its parts.
    is_shared: bool,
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
        places.share(Self::OUTSIDE);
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

    /// The representative of a part's class, if anything has used that part.
    pub fn known_part(&self, whole: Place, part: Part) -> Option<Place> {
        let (root, outside) = (self.sets.find(whole.0), self.sets.find(Self::OUTSIDE.0));
        let found = if root == outside { whole } else { *self.classes[root as usize].parts.get(&part)? };
        let found = self.sets.find(found.0);
        Some(if found == outside { Self::OUTSIDE } else { Place(found) })
    }

    pub fn share(&mut self, place: Place) {
        let mut pending: SmallVec<[Place; 8]> = smallvec![place];
        while let Some(place) = pending.pop() {
            let class = &mut self.classes[self.sets.find_mut(place.0) as usize];
            if !std::mem::replace(&mut class.is_shared, true) {
                pending.extend(class.parts.values().copied());
            }
        }
    }

    /// A place with more than `limit` classes to copy becomes shared instead.
    pub fn generalise(&mut self, whole: Place, limit: usize) -> Scheme {
        let mut copied: IndexSet<u32, FxBuildHasher> = IndexSet::default();
        let slot = |place: Place, is_shared: bool, copied: &mut IndexSet<u32, _>| {
            let root = self.sets.find(place.0);
            if is_shared || self.classes[root as usize].is_shared {
                return Slot::Shared(place);
            }
            Slot::Copied(copied.insert_full(root).0)
        };
        let mut scheme = Scheme { whole: slot(whole, false, &mut copied), classes: Vec::new() };
        while let Some(&root) = copied.get_index(scheme.classes.len()).filter(|_| copied.len() <= limit) {
            let class = &self.classes[root as usize];
            let parts = class.parts.iter();
            let parts =
                parts.map(|(&part, &place)| (part, slot(place, part == Part::Convention, &mut copied)));
            scheme.classes.push(parts.collect());
        }
        if copied.len() > limit {
            self.share(whole);
            scheme = Scheme { whole: Slot::Shared(whole), classes: Vec::new() };
        }
        scheme
    }

    pub fn instantiate(&mut self, scheme: &Scheme) -> Place {
        let first = self.classes.len();
        let place = |slot: Slot| match slot {
            Slot::Copied(index) => Place((first + index) as u32),
            Slot::Shared(place) => place,
        };
        for parts in &scheme.classes {
            self.sets.new_set();
            self.classes.push(Class {
                access: parts.iter().find_map(|(part, _)| part.access()).unwrap_or_default(),
                parts: parts.iter().map(|&(part, slot)| (part, place(slot))).collect(),
                ..Class::default()
            });
        }
        place(scheme.whole)
    }

    /// Gives the outside every convention that can be reached from the place, but none of its values.
    pub fn fix_conventions(&mut self, whole: Place) {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![whole]);
        while let Some(place) = pending.pop() {
            let root = self.sets.find_mut(place.0);
            if seen.insert(root) {
                pending.extend(self.classes[root as usize].parts.values());
                let convention = self.known_part(place, Part::Convention);
                convention.into_iter().for_each(|convention| self.unify(convention, Self::OUTSIDE));
            }
        }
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
            if a == b {
                continue;
            }
            if self.classes[a as usize].is_shared != self.classes[b as usize].is_shared {
                [a, b].into_iter().for_each(|root| self.share(Place(root)));
            }
            self.sets.union(a, b);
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
        if self.classes[root as usize].is_shared {
            self.share(place);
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
            Part::Key | Part::Param(_) | Part::Results | Part::Result(_) | Part::Convention => None,
        }
    }
}
