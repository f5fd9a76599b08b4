//! An e-graph with one node chosen in each class.

use egg::Id;

use super::cost;
use crate::optimize::build::Built;
use crate::optimize::graph::facts::Facts;
use crate::optimize::graph::language::{Choice, Node, Operator, SiteId};

pub struct View<'g> {
    pub built: &'g Built,
    /// By class id.
    chosen: Vec<Option<(&'g Node, &'g Facts)>>,
    inlined: Vec<bool>,
}

impl<'g> View<'g> {
    pub fn new(built: &'g Built) -> Self {
        let mut view = View {
            built,
            chosen: vec![None; built.graph.nodes().len()],
            inlined: vec![false; built.sites.len()],
        };
        let mut contested = Vec::new();
        for class in built.graph.classes() {
            view.chosen[usize::from(class.id)] = Some((&class.nodes[0], &class.data));
            if class.len() > 1 && class.nodes[0].op.is_value() {
                contested.push(class.id);
            }
        }
        if !contested.is_empty() {
            contested.sort_unstable();
            let mut costs = vec![None; view.chosen.len()];
            for class in contested {
                view.choose_cheapest(class, &mut costs);
            }
        }
        view
    }

    /// Chooses a value's form, and returns its cost as a tree.
    fn choose_cheapest(&mut self, id: Id, costs: &mut [Option<f64>]) -> f64 {
        /// Size decides only between forms of about the same time.
        const NODE: f64 = 0.25;
        if let Some(cost) = costs[usize::from(id)] {
            return cost;
        }
        let class = &self.built.graph[id];
        // A form that leads back to its own class costs this much.
        costs[usize::from(id)] = Some(f64::INFINITY);
        let mut best = (f64::INFINITY, None);
        for node in &class.nodes {
            let operands = if let Operator::Prim(_) = node.op { &node.children[..] } else { &[] };
            let own = NODE + f64::from(cost::time(node.op, operands.len()));
            let cost =
                operands.iter().fold(own, |cost, &operand| cost + self.choose_cheapest(operand, costs));
            if cost < best.0 {
                best = (cost, Some(node));
            }
        }
        if let Some(node) = best.1 {
            self.chosen[usize::from(id)] = Some((node, &class.data));
        }
        costs[usize::from(id)] = best.1.map(|_| best.0.min(1e30));
        best.0
    }

    /// Chooses the body at these sites, and the call at all others.
    pub fn inline(&mut self, sites: impl Iterator<Item = SiteId>) {
        self.inlined.fill(false);
        sites.for_each(|site| self.inlined[site.0 as usize] = true);
    }

    pub fn classes(&self) -> usize {
        self.chosen.len()
    }

    pub fn root(&self) -> Id {
        self.built.graph.find(self.built.root)
    }

    fn entry(&self, id: Id) -> (&'g Node, &'g Facts) {
        self.chosen[usize::from(id)].expect("a node's children are canonical")
    }

    pub fn facts(&self, id: Id) -> &'g Facts {
        self.entry(id).1
    }

    /// The class's own chosen node.
    pub fn member(&self, id: Id) -> &'g Node {
        match self.entry(id).0 {
            Node { op: Operator::Alternative(site, _), .. } => self
                .alternative(id, if self.inlined[site.0 as usize] { Choice::Inline } else { Choice::Call }),
            node => node,
        }
    }

    pub fn alternative(&self, site: Id, choice: Choice) -> &'g Node {
        let is_it = |node: &&Node| matches!(node.op, Operator::Alternative(_, found) if found == choice);
        self.built.graph[site].iter().find(is_it).expect("a site holds both choices")
    }

    /// The class that a site's choice leads to.
    pub fn term(&self, mut id: Id) -> Id {
        while let Node { op: Operator::Alternative(..), children, .. } = self.member(id) {
            id = children[0];
        }
        id
    }

    /// The chosen node of a term, or the run-time form of a value.
    pub fn node(&self, id: Id) -> &'g Node {
        match self.facts(id).opened {
            Some(form) => self.entry(self.built.graph.find(form)).0,
            None => self.entry(self.term(id)).0,
        }
    }
}
