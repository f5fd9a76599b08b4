//! Classes of values, by unification. A class has traits, and knows the class of each part of its values.

use std::ops::BitOr;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::ir::Text;

pub type Class = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Label(Text),
    /// A constructor's place in its type, and a field.
    Field(usize, u32),
    /// Whatever a computed key selects. In a class that has it, so do labels and fields.
    Element,
    Key,
    Arguments,
    Results,
    /// One of the arguments or results.
    Nth(usize),
}

/// What some value of a class may be.
#[derive(Clone, Copy, Default)]
pub struct Traits(u8);

impl Traits {
    pub const NONE: Traits = Traits(0);
    /// `nil`, or the placeholder for it.
    pub const NIL: Traits = Traits(1);
    pub const INTEGER: Traits = Traits(2);
    /// Code that cannot be followed takes it apart, so the class is each of its own parts.
    pub const OPAQUE: Traits = Traits(4);
    /// A record of which it matters what labels it has.
    pub const SURVEYED: Traits = Traits(8);
    /// Other Lua code may see it.
    pub const CROSSING: Traits = Traits(16);
    /// It matters which table or closure it is.
    pub const DISTINCT: Traits = Traits(32);

    pub fn has(self, other: Traits) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Traits {
    type Output = Traits;

    fn bitor(self, other: Traits) -> Traits {
        Traits(self.0 | other.0)
    }
}

#[derive(Default)]
struct Description {
    traits: Traits,
    parts: FxHashMap<Part, Class>,
}

pub struct Classes {
    sets: UnionFind<Class>,
    /// By the representative of each set.
    descriptions: Vec<Description>,
    pending: Vec<(Class, Class)>,
}

impl Classes {
    pub fn new() -> Self {
        Classes { sets: UnionFind::new_empty(), descriptions: Vec::new(), pending: Vec::new() }
    }

    pub fn add(&mut self, traits: Traits) -> Class {
        self.descriptions.push(Description { traits, parts: FxHashMap::default() });
        self.sets.new_set()
    }

    pub fn traits(&mut self, class: Class) -> Traits {
        self.descriptions[self.sets.find_mut(class) as usize].traits
    }

    pub fn mark(&mut self, class: Class, traits: Traits) {
        let marked = self.add(traits);
        self.unify(class, marked);
    }

    /// The parts that have been asked for so far.
    pub fn parts(&mut self, class: Class) -> Vec<(Part, Class)> {
        self.descriptions[self.sets.find_mut(class) as usize].parts.iter().map(|(&a, &b)| (a, b)).collect()
    }

    pub fn has_part(&mut self, class: Class, part: Part) -> bool {
        self.descriptions[self.sets.find_mut(class) as usize].parts.contains_key(&part)
    }

    pub fn part(&mut self, whole: Class, part: Part) -> Class {
        let root = self.sets.find_mut(whole);
        if let Some(&known) = self.descriptions[root as usize].parts.get(&part) {
            return known;
        }
        let class = self.add(Traits::NONE);
        self.store(root, part, class);
        class
    }

    /// Notes that this part of `whole` may be a value of `class`.
    pub fn store(&mut self, whole: Class, part: Part, class: Class) {
        let root = self.sets.find_mut(whole);
        self.attach(root, part, class);
        self.settle();
    }

    pub fn unify(&mut self, a: Class, b: Class) {
        self.pending.push((a, b));
        self.settle();
    }

    fn settle(&mut self) {
        while let Some((a, b)) = self.pending.pop() {
            let roots = [a, b].map(|class| self.sets.find_mut(class));
            if !self.sets.union(a, b) {
                continue;
            }
            let mut both = roots.map(|root| std::mem::take(&mut self.descriptions[root as usize]));
            both.sort_by_key(|each| (each.traits.has(Traits::OPAQUE), each.parts.len()));
            let [moved, kept] = both;
            let root = self.sets.find_mut(a);
            self.descriptions[root as usize] = Description { traits: kept.traits | moved.traits, ..kept };
            moved.parts.into_iter().for_each(|(part, class)| self.attach(root, part, class));
        }
    }

    fn attach(&mut self, root: Class, part: Part, class: Class) {
        let Description { traits, parts } = &mut self.descriptions[root as usize];
        let is_named = |part: &Part| matches!(part, Part::Label(_) | Part::Field(..));
        let part = if is_named(&part) && parts.contains_key(&Part::Element) { Part::Element } else { part };
        if traits.has(Traits::OPAQUE) {
            self.pending.push((root, class));
        } else if let Some(earlier) = parts.insert(part, class) {
            self.pending.push((earlier, class));
        } else if part == Part::Element {
            self.pending.extend(parts.extract_if(|part, _| is_named(part)).map(|(_, named)| (named, class)));
        }
    }
}
