//! Stops a function from being specialised for ever, as it would be under polymorphic recursion.

use std::sync::Arc;

use crate::ir::Global;
use crate::optimize::graph::language::Operator;
use crate::optimize::limits::{REMEMBERED_ANCESTORS, RESPECIALISATIONS};

/// The specialised copies through which an instance was first requested, latest first.
#[derive(Clone, Default)]
pub struct Lineage(Option<Arc<Ancestor>>);

struct Ancestor {
    callee: Operator,
    name: Global,
    nodes: usize,
    earlier: Lineage,
}

impl Lineage {
    /// The lineage of `name`, a copy of `callee` that fixes so many nodes.
    pub fn then(&self, callee: Operator, name: Global, nodes: usize) -> Lineage {
        Lineage(Some(Ancestor { callee, name, nodes, earlier: self.clone() }.into()))
    }

    /// Whether a copy of `callee` may be one of an endless series, as under polymorphic recursion.
    pub fn is_outgrown_by(&self, callee: Operator, name: Global, nodes: usize) -> bool {
        let ancestors = std::iter::successors(self.0.as_deref(), |ancestor| ancestor.earlier.0.as_deref());
        let same: Vec<_> =
            ancestors.take(REMEMBERED_ANCESTORS).filter(|ancestor| ancestor.callee == callee).collect();
        same.iter().all(|ancestor| ancestor.name != name)
            && same.iter().filter(|ancestor| ancestor.nodes <= nodes).count() >= RESPECIALISATIONS
    }
}
