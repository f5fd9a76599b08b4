//! Commits a finished draft to the e-graph, and opens the closures that escape from it.

use egg::Id;
use rustc_hash::FxHashSet;

use super::draft::{Draft, Position};
use super::terms::{Context, Want};
use super::{Builder, Flow};
use crate::ir::Var;
use crate::optimize::graph::language::{Ids, Operator};
use crate::optimize::graph::notes::{Occurrence, Opening};
use crate::optimize::graph::scope::Scopes;
use crate::optimize::rules::Native;

/// A closure this light is opened wherever it escapes; a heavier one that is shared calls an instance.
const OPENED_WEIGHT: u32 = 32;

impl Builder<'_, '_> {
    /// Drafts a term with `work`, outside any branch, and commits it.
    pub fn complete(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Id {
        let position = self.open_end();
        self.position = position;
        self.graph.enter_scope(Scopes::OUTERMOST);
        self.graph.scopes.push_branch();
        let flow = work(self);
        debug_assert!(flow.is_ok(), "only a probe stops");
        self.graph.enter_scope(Scopes::OUTERMOST);
        let term = self.commit(position);
        self.discard_drafts_since(position);
        term
    }

    /// A lambda whose body `work` drafts. The parameters take their names and ranges from `params` of `unit`.
    pub fn lambda(&mut self, params: &[Var], unit: u32, work: impl FnOnce(&mut Self, &Ids) -> Flow) -> Id {
        let mark = self.graph.mark();
        let mut children: Ids = params.iter().map(|&param| self.inferred_var(param, unit)).collect();
        self.nesting.lambdas += 1;
        let body = self.complete(|builder| work(builder, &children));
        self.nesting.lambdas -= 1;
        children.insert(0, body);
        self.graph.add(Operator::Lambda(mark), &children)
    }

    fn commit(&mut self, position: Position) -> Id {
        match std::mem::take(self.draft_mut(position)) {
            Draft::Open => unreachable!("every path ends"),
            Draft::Node { op, terms, values, since } => {
                values.iter().for_each(|&value| self.open(value));
                let mut children: Ids = terms.into_iter().map(|term| self.commit(term)).collect();
                children.extend(values);
                let is_branch = op == Operator::If;
                let rewritten =
                    is_branch.then(|| self.in_own_branch(|it| it.rewritten(op, &children, since)));
                rewritten.flatten().unwrap_or_else(|| self.graph.add(op, &children))
            }
            Draft::Either(site, alternatives) => {
                let [called, inlined] = alternatives.map(|(choice, term)| {
                    let term = self.commit(term);
                    self.graph.add(Operator::Alternative(site, choice), &[term])
                });
                self.graph.egraph.union(called, inlined);
                called
            }
        }
    }

    /// Gives a run-time form to every closure and total call in `value`.
    fn open(&mut self, value: Id) {
        self.open_unseen(value, &mut FxHashSet::default());
    }

    /// `seen` holds the primitives met since the last function. Unions make cycles of them, as of `p` and `(not p)`.
    fn open_unseen(&mut self, value: Id, seen: &mut FxHashSet<Id>) {
        let op = self.graph.node(value).op;
        match self.graph.notes(value).opening {
            Opening::Closed if !op.is_leaf() && self.graph.facts(value).has_code => {}
            Opening::UnderWay | Opening::Circular => {
                // A call cannot break the cycle by itself, so each function on the way does.
                for &member in self.opening.iter().rev() {
                    self.graph.notes_mut(member).opening = Opening::Circular;
                    if member == value {
                        break;
                    }
                }
                return;
            }
            _ => return,
        }
        if let Operator::Prim(_) = op {
            if !seen.insert(value) {
                return;
            }
            let operands: Ids =
                self.graph.egraph[value].iter().flat_map(|node| node.children.clone()).collect();
            operands.into_iter().for_each(|operand| self.open_unseen(operand, seen));
        } else {
            self.graph.notes_mut(value).opening = Opening::UnderWay;
            self.opening.push(value);
            let mut form = self.run_time_form(value, true);
            if self.graph.notes(value).opening == Opening::Circular {
                form = self.run_time_form(value, false);
            }
            self.opening.pop();
            self.graph.egraph[value].data.opened = Some(form);
        }
        self.graph.notes_mut(value).opening = Opening::Done;
    }

    fn run_time_form(&mut self, value: Id, may_inline: bool) -> Id {
        let node = self.graph.node(value).clone();
        let is_closure = node.op != Operator::Apply;
        let is_expanded = self.library.allows(Native::Uncurry) && !self.is_kept_by_name(value);
        if let Some((params, unit)) = self.parameters(value).filter(|_| is_closure || is_expanded) {
            let is_own = matches!(self.graph.notes(value).occurrence, Occurrence::Once | Occurrence::Many);
            let is_opened = is_closure && (is_own || self.has_fuel() && self.weight(value) <= OPENED_WEIGHT);
            return self.lambda(&params, unit, |builder, params| {
                let context = Context { arguments: std::slice::from_ref(params), want: Want::Return };
                match (may_inline, is_opened) {
                    (true, true) => builder.enter(value, context),
                    (true, false) if !is_closure => builder.apply(value, context),
                    _ => builder.call(value, context),
                }
            });
        }
        let (operands, _) = self.call_operands(node.children[0], &[node.children[1..].into()]);
        operands.iter().for_each(|&operand| self.open(operand));
        self.graph.add(Operator::Apply, &operands)
    }

    /// The parameters of a known function, and the unit whose inferred ranges they have.
    pub fn parameters(&mut self, function: Id) -> Option<(Vec<Var>, u32)> {
        let value = self.unfolded(function);
        match self.graph.node(value).op {
            Operator::Closure(code) => Some((self.library.code(code).params.to_vec(), code.unit)),
            _ => Some((vec![Var { id: 0, name: None }; self.arity(value)? as usize], NO_UNIT)),
        }
    }
}

pub const NO_UNIT: u32 = u32::MAX;
