//! An e-graph with one node chosen in each class.

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cheapest::Members;
use crate::ir::Text;
use crate::optimize::build::Builder;
use crate::optimize::graph::Graph;
use crate::optimize::graph::facts::{EGraph, Facts};
use crate::optimize::graph::language::{Node, Operator};
use crate::optimize::graph::notes::Spelling;

pub struct View<'g> {
    pub egraph: &'g EGraph,
    pub graph: &'g Graph,
    /// By class id.
    chosen: Members<'g>,
    pub root: Id,
    /// Source names, by class.
    pub names: FxHashMap<Id, Text>,
    /// The results of calls that a rule has replaced.
    pub consumed: FxHashSet<Id>,
}

impl<'g> View<'g> {
    pub fn new(builder: &'g Builder, root: Id, chosen: Members<'g>, names: FxHashMap<Id, Text>) -> Self {
        let (graph, egraph) = (&builder.graph, &builder.graph.egraph);
        let consumed = builder.held.consumed(&builder.sites).map(|result| egraph.find(result)).collect();
        View { egraph, graph, chosen, root: egraph.find(root), names, consumed }
    }

    pub fn classes(&self) -> usize {
        self.chosen.len()
    }

    pub fn facts(&self, id: Id) -> &'g Facts {
        &self.egraph[id].data
    }

    /// Whether mentioning the class once more takes no new variable.
    pub fn has_name(&self, id: Id) -> bool {
        match self.node(id).op {
            Operator::Var(_) => self.graph.notes(id).is_aliased,
            op => op.is_leaf(),
        }
    }

    /// Whether the class is written at each use, since naming it would save nothing.
    pub fn is_atom(&self, id: Id) -> bool {
        self.node(id).is_atom() && self.graph.notes(id).spelling != Spelling::Variable
    }

    /// The class's own chosen node.
    pub fn member(&self, id: Id) -> &'g Node {
        self.chosen[usize::from(id)].expect("a class in the term has a member")
    }

    /// The class that the choices at `id` lead to.
    pub fn term(&self, mut id: Id) -> Id {
        while let Node { op: Operator::Alternative(..) | Operator::Same, children, .. } = self.member(id) {
            id = children[0];
        }
        id
    }

    /// The chosen node of a term, or the run-time form of a value.
    pub fn node(&self, id: Id) -> &'g Node {
        let form = match self.member(id).op {
            Operator::Closure(_) | Operator::Apply => {
                self.facts(id).opened.map_or(id, |form| self.egraph.find(form))
            }
            _ => id,
        };
        self.member(self.term(form))
    }
}
