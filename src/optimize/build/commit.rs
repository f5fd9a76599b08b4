//! Commits a finished draft to the e-graph.

use egg::Id;

use super::draft::{Draft, Position};
use super::{Builder, Flow};
use crate::ir::Var;
use crate::optimize::extract::size;
use crate::optimize::graph::language::{Ids, Operator};
use crate::optimize::graph::scope::Scopes;

impl Builder<'_, '_> {
    /// Drafts a term with `work`, outside any branch, and commits it.
    pub fn complete(&mut self, frequency: f32, work: impl FnOnce(&mut Self) -> Flow) -> Id {
        let position = self.open_end();
        self.position = position;
        self.graph.enter_scope(Scopes::OUTERMOST);
        self.graph.scopes.push_branch(frequency);
        let flow = work(self);
        debug_assert!(flow.is_ok(), "only a probe stops");
        self.graph.enter_scope(Scopes::OUTERMOST);
        let term = self.commit(position);
        self.discard_drafts_since(position);
        term
    }

    /// A lambda whose body `work` drafts. The parameters take their names and ranges from `params` of `unit`.
    pub fn lambda(
        &mut self,
        params: &[Var],
        unit: u32,
        frequency: f32,
        work: impl FnOnce(&mut Self, &Ids) -> Flow,
    ) -> Id {
        let mark = self.graph.mark();
        let mut children: Ids = params.iter().map(|&param| self.inferred_var(param, unit)).collect();
        self.sites.size += size::of_node(Operator::Lambda(mark), params.len());
        let body = self.complete(frequency.max(self.owner.heat), |builder| work(builder, &children));
        children.insert(0, body);
        self.graph.add(Operator::Lambda(mark), &children)
    }

    fn commit(&mut self, position: Position) -> Id {
        let Draft::Node { op, terms, values, since } = std::mem::take(self.draft_mut(position)) else {
            unreachable!("every path ends")
        };
        let mut children: Ids = terms.into_iter().map(|term| self.commit(term)).collect();
        children.extend(values);
        match op {
            Operator::If => {
                self.in_own_branch(|it| it.rewritten(op, &children, since, |it| it.graph.add(op, &children)))
            }
            Operator::Alternative(site, _) => self.add_site(site, children[0]),
            _ => self.graph.add(op, &children),
        }
    }
}

pub const NO_UNIT: u32 = u32::MAX;
