//! Keeps each value behind the tests that guard it.
//!
//! A primitive is total on operands of the right type, but after `unsafeCoerce` only an earlier test may say that
//! the type is right. So a primitive that could raise shares its class only with one that has run on every path
//! to it. Wherever extraction puts a class, between its making and its uses, the source has evaluated it too.
//!
//! ```text
//! (let (a (if p (get "x" v) 0)) (b (if q (get "x" v) 1)) ...)   has two classes for (get "x" v)
//! ```

use egg::Id;
use rustc_hash::FxHashSet;

use super::Graph;
use super::facts::Trust;
use super::language::{Node, Operator};
use crate::optimize::limits::{MERGED_NODES, SEARCHED_BRANCHES};

impl Graph {
    /// Adds a node that could raise on operands of the wrong type.
    pub fn add_guarded(&mut self, node: Node) -> Id {
        if let Some(evaluated) = self.evaluated(&node) {
            return evaluated;
        }
        self.guarded_values += 1;
        let id = self.add_node(Node { region: self.scopes.region(), ..node.clone() });
        self.notes_mut(id).is_guarded = true;
        self.guarded.entry(node).or_default().push((self.scopes.current(), id));
        id
    }

    /// The class in which a guarded node has been evaluated on every path to here.
    pub fn evaluated(&mut self, node: &Node) -> Option<Id> {
        let mut latest = self.guarded.get(node)?.iter().rev().take(SEARCHED_BRANCHES);
        let &(_, id) = latest.find(|(scope, _)| self.scopes.is_inside(*scope))?;
        self.guarded_values += 1;
        Some(id)
    }

    /// Whether a branch's `value` can become a conditional operand. Nothing in one is named, so each part that was
    /// made from `since` on must be quick, and occur once.
    pub fn can_confine(&self, value: Id, since: Id) -> bool {
        if self.egraph.analysis.trust == Trust::Typed {
            return true;
        }
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(id) = pending.pop() {
            let node = self.node(id);
            if id < since || node.children.is_empty() {
                continue;
            }
            let is_quick = matches!(node.op, Operator::Prim(prim) if prim.is_constant_time());
            if !is_quick || !seen.insert(id) || seen.len() > MERGED_NODES {
                return false;
            }
            pending.extend(&node.children);
        }
        true
    }

    /// Marks the parts of a conditional operand that were made from `since` on and could raise. Returns whether
    /// `value` is one.
    pub fn confine(&mut self, value: Id, since: Id) -> bool {
        self.confine_unseen(value, since, &mut FxHashSet::default())
    }

    fn confine_unseen(&mut self, value: Id, since: Id, seen: &mut FxHashSet<Id>) -> bool {
        if value < since
            || !seen.insert(value)
            || self.facts(value).is_confined
            || !matches!(self.node(value).op, Operator::Prim(_))
        {
            return self.facts(value).is_confined;
        }
        // Set early, since a class may lead back to itself.
        self.egraph[value].data.is_confined = true;
        let forms = self.egraph[value].iter().chain(self.short_forms.get(&value).map(|short| &short.node));
        let parts: Vec<Id> = forms.flat_map(|node| node.children.clone()).collect();
        let is_guarded = self.notes(value).is_guarded;
        let is_confined =
            parts.into_iter().fold(is_guarded, |found, part| self.confine_unseen(part, since, seen) || found);
        self.egraph[value].data.is_confined = is_confined;
        is_confined
    }
}
