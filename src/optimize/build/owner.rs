//! The binding or the instance that a graph is for, and whose code it holds.

use egg::Id;
use rustc_hash::FxHashSet;

use crate::ir::Global;
use crate::optimize::rewrite::specialise::lineage::Lineage;

pub struct Owner {
    pub name: Global,
    /// The binding itself, or the one that it is an instance of.
    pub origin: Global,
    pub lineage: Lineage,
    /// How often it is taken to run.
    pub heat: f32,
    /// The partial applications that curried functions return in place of their own bodies.
    pub wrapped: FxHashSet<Id>,
    /// The units that it consists of. Their code moves in, and any other is copied.
    own: FxHashSet<u32>,
    /// Those of them whose only callees may move in too.
    pub hosts: FxHashSet<u32>,
    /// The units that may not move in, since they would live on in their own place too.
    pub kept_apart: FxHashSet<u32>,
    /// The nodes of the functions that have moved in.
    pub absorbed_nodes: usize,
    /// Every unit that it has taken code from.
    pub sources: FxHashSet<u32>,
    /// The heavy closures that have become lambdas with their whole bodies.
    pub opened: FxHashSet<Id>,
    /// The curried closures whose bodies have moved into workers.
    pub uncurried: FxHashSet<Id>,
    /// The values that it is an instance for.
    pub specialised_on: FxHashSet<Id>,
}

impl Owner {
    pub fn new(name: Global, origin: Global, lineage: Lineage, heat: f32) -> Self {
        Owner {
            name,
            origin,
            lineage,
            heat,
            wrapped: FxHashSet::default(),
            own: FxHashSet::default(),
            hosts: FxHashSet::default(),
            kept_apart: FxHashSet::default(),
            absorbed_nodes: 0,
            sources: FxHashSet::default(),
            opened: FxHashSet::default(),
            uncurried: FxHashSet::default(),
            specialised_on: FxHashSet::default(),
        }
    }

    pub fn owns(&self, unit: u32) -> bool {
        self.own.contains(&unit)
    }

    pub fn adopt(&mut self, unit: u32) {
        self.own.insert(unit);
    }

    pub fn release(&mut self, unit: u32) {
        self.own.remove(&unit);
        self.hosts.remove(&unit);
    }
}
