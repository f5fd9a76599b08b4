//! Commits a finished draft to the e-graph.

use egg::Id;

use super::draft::{Draft, Position};
use super::{Builder, Flow};
use crate::ir::Var;
use crate::optimize::extract::size;
use crate::optimize::graph::language::{Ids, Operator};
use crate::optimize::graph::positions::{Inlined, Seat};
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
        let term = self.commit(position, &mut Vec::new());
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

    /// Adds to `ends` the calls and raises at the top of the term, whose seat is not yet known.
    fn commit(&mut self, position: Position, ends: &mut Vec<End>) -> Id {
        let Draft::Node { op, terms, values, since, written_at } = std::mem::take(self.draft_mut(position))
        else {
            unreachable!("every path ends")
        };
        let outer_ends = ends.len();
        let mut children = Ids::new();
        let mut bound_ends = outer_ends;
        for term in terms {
            children.push(self.commit(term, ends));
            if op == Operator::LetValues && children.len() == 1 {
                bound_ends = ends.len();
            }
        }
        children.extend(values);
        self.graph.positions.here = written_at;
        let class = match op {
            Operator::If => {
                self.in_own_branch(|it| it.rewritten(op, &children, since, |it| it.graph.add(op, &children)))
            }
            Operator::Case => self.merged_case(&children),
            Operator::Alternative(site, _) => self.add_site(site, children[0]),
            _ => self.graph.add(op, &children),
        };
        match op {
            Operator::Call | Operator::Op(_) | Operator::Fail if written_at.is_known() => {
                ends.push((class, written_at))
            }
            Operator::Arm(_) | Operator::Alternative(..) => {}
            _ => {
                for (index, (end, at)) in (outer_ends..).zip(ends.drain(outer_ends..)) {
                    self.graph.positions.set_term(
                        Seat { parent: class, is_bound: index < bound_ends },
                        end,
                        at,
                    );
                }
            }
        }
        class
    }
}

/// The class of a call or a raise, and the position of this occurrence of it.
type End = (Id, Inlined);

pub const NO_UNIT: u32 = u32::MAX;
