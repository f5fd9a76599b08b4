//! Picks the cheapest member of each class that saturation has filled.
//!
//! The members are first ranked as trees, which gives a choice without cycles. A tree counts a shared value at each
//! use, so each class then tries its other members against the whole term, in which a value counts once.

use egg::{Id, Language};

use super::cost::Price;
use super::size;
use crate::ir::Literal;
use crate::optimize::graph::facts::EGraph;
use crate::optimize::graph::language::{Ids, Node, Operator};
use crate::optimize::limits::SEARCHED_CLASSES;
use crate::optimize::rewrite::sites::Sites;

/// By class id.
pub type Members<'g> = Vec<Option<&'g Node>>;

pub fn cheapest<'g>(egraph: &'g EGraph, sites: &Sites, root: Id, price: Price) -> Members<'g> {
    let count = egraph.nodes().len();
    let mut picker = Picker { egraph, sites, price, chosen: vec![None; count], uses: vec![0; count] };
    let mut live: Vec<Id> =
        egraph.classes().filter(|class| class.data.is_live).map(|class| class.id).collect();
    live.sort_unstable();
    picker.rank_as_trees(&live);
    picker.retain(egraph.find(root));
    for class in live {
        if egraph[class].len() > 1 && picker.uses[usize::from(class)] > 0 {
            picker.improve(class);
        }
    }
    picker.chosen
}

struct Picker<'g, 's> {
    egraph: &'g EGraph,
    sites: &'s Sites,
    price: Price,
    chosen: Members<'g>,
    /// How many nodes of the whole term have the class as a child.
    uses: Vec<u32>,
}

impl<'g> Picker<'g, '_> {
    /// Whether the member can stand at every use of its class.
    fn is_usable(&self, class: Id, member: &Node) -> bool {
        let facts = |id: Id| &self.egraph[id].data;
        match member.op {
            Operator::Alternative(site, choice) => self.sites[site].choice == choice,
            Operator::Deferred(_) => false,
            Operator::Closure(_) | Operator::Apply => facts(class).opened.is_some(),
            Operator::Var(number) => number < facts(class).level,
            Operator::Prim(_) => {
                member.children.iter().all(|&operand| facts(operand).level <= facts(class).level)
            }
            _ => true,
        }
    }

    /// The classes that are emitted with a member.
    fn parts(&self, class: Id, member: &Node) -> Ids {
        match self.egraph[class].data.opened.map(|form| self.egraph.find(form)) {
            Some(form) if form != class && matches!(member.op, Operator::Closure(_) | Operator::Apply) => {
                Ids::from_elem(form, 1)
            }
            _ => member.children.clone(),
        }
    }

    fn cost(&self, class: Id, member: &Node) -> f64 {
        // Of equals, the form that was made first stays.
        const CHANGE: f64 = 1e-4;
        let first = self.egraph.id_to_node(class);
        let is_first = first.matches(member)
            && first.children.iter().zip(&member.children).all(|(&a, &b)| self.egraph.find(a) == b);
        let is_literal = |id: Id| self.egraph[id].iter().any(|node| matches!(node.op, Operator::Literal(_)));
        self.price.of_node(member, is_literal) + if is_first { 0.0 } else { CHANGE }
    }

    fn rank_as_trees(&mut self, live: &[Id]) {
        let mut costs = vec![f64::INFINITY; self.chosen.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &class in live {
                for member in self.egraph[class].iter() {
                    let parts: f64 = match member.op {
                        // A function's body is ranked by itself.
                        Operator::Closure(_) | Operator::Apply => 0.0,
                        _ => member.children.iter().map(|&child| costs[usize::from(child)]).sum(),
                    };
                    let cost = (self.cost(class, member) + parts).min(1e300);
                    if parts.is_finite() && cost < costs[usize::from(class)] && self.is_usable(class, member)
                    {
                        (costs[usize::from(class)], self.chosen[usize::from(class)]) = (cost, Some(member));
                        has_changed = true;
                    }
                }
            }
        }
    }

    /// Adds a use of the class, and returns the cost of what that brings into the term.
    fn retain(&mut self, class: Id) -> f64 {
        self.uses[usize::from(class)] += 1;
        match self.chosen[usize::from(class)] {
            Some(member) if self.uses[usize::from(class)] == 1 => {
                self.with_parts(class, member, Self::retain)
            }
            Some(member) if self.uses[usize::from(class)] == 2 => self.naming(member),
            _ => 0.0,
        }
    }

    /// Takes a use back, and returns the cost of what leaves the term with it.
    fn release(&mut self, class: Id) -> f64 {
        self.uses[usize::from(class)] -= 1;
        match self.chosen[usize::from(class)] {
            Some(member) if self.uses[usize::from(class)] == 0 => {
                self.with_parts(class, member, Self::release)
            }
            Some(member) if self.uses[usize::from(class)] == 1 => self.naming(member),
            _ => 0.0,
        }
    }

    /// The cost of the variable that an operation needs once it is shared.
    fn naming(&self, member: &Node) -> f64 {
        let needs_name = matches!(member.op, Operator::Prim(_)) && !member.children.is_empty();
        if needs_name { f64::from(self.price.0) * size::NAMING as f64 } else { 0.0 }
    }

    fn with_parts(&mut self, class: Id, member: &Node, step: fn(&mut Self, Id) -> f64) -> f64 {
        // A short leaf is written at each use, so sharing it saves nothing.
        let own = if matches!(member.op, Operator::Literal(Literal::String(_))) || !member.op.is_leaf() {
            self.cost(class, member)
        } else {
            0.0
        };
        own + self.parts(class, member).into_iter().map(|part| step(self, part)).sum::<f64>()
    }

    fn improve(&mut self, class: Id) {
        for other in self.egraph[class].iter().filter(|member| matches!(member.op, Operator::Prim(_))) {
            let current = self.chosen[usize::from(class)].expect("a class in the term has a member");
            if other == current || !self.is_usable(class, other) || !self.is_acyclic(class, other) {
                continue;
            }
            // Retaining first keeps the operands that both have from being counted at all.
            let added = self.with_parts(class, other, Self::retain);
            if self.with_parts(class, current, Self::release) > added {
                self.chosen[usize::from(class)] = Some(other);
            } else {
                self.with_parts(class, current, Self::retain);
                self.with_parts(class, other, Self::release);
            }
        }
    }

    fn is_acyclic(&self, class: Id, member: &Node) -> bool {
        let mut pending = member.children.to_vec();
        for _ in 0..SEARCHED_CLASSES {
            let Some(part) = pending.pop() else { return true };
            match self.chosen[usize::from(part)] {
                Some(node) if part != class => {
                    // What has no inner variable of this class cannot hold it.
                    if self.egraph[part].data.level >= self.egraph[class].data.level {
                        pending.extend(&node.children);
                    }
                }
                _ => return false,
            }
        }
        false
    }
}
