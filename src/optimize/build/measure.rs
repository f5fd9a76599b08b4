//! The size of values whose lambdas are still closed, and of the code written so far.

use egg::Id;
use smallvec::SmallVec;

use super::Builder;
use crate::optimize::Stage;
use crate::optimize::analysis::frequency;
use crate::optimize::extract::size;
use crate::optimize::extract::size::Bytes;
use crate::optimize::graph::language::{Ids, Operator};
use crate::optimize::graph::notes::Occurrence;
use crate::optimize::limits::{ESTIMATED_NODES, TOLERANCE};

#[derive(Clone, Copy, Default)]
pub struct Estimate {
    pub size: Bytes,
    /// The part of the program that the bindings mentioned would take with them, if no other mention were left.
    pub kept_alive: Bytes,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    /// What the values would add. One with several uses that is older than this class is there anyway.
    Compare(Id),
    /// They are being written, and their lambdas run at this frequency.
    Write(f32),
}

impl Builder<'_, '_> {
    /// Adds a node that has just been drafted to the size of the code.
    pub fn count_node(&mut self, op: Operator, values: &[Id]) {
        if self.is_probing() {
            return;
        }
        let (width, operands) = match op {
            Operator::LetValues | Operator::Join(_) | Operator::Arm(_) => (values.len(), &[][..]),
            Operator::Loop(..) => (values.len() / 2, &values[values.len() / 2..]),
            _ => (values.len(), values),
        };
        let calls = if op == Operator::Values { 1.0 } else { frequency::ITERATIONS };
        let purpose = Purpose::Write(self.graph.scopes.frequency() * calls);
        self.sites.size += size::of_node(op, width) + self.estimate(operands, purpose).size;
    }

    /// Whether a rewrite that is no site may add so much. Inside a site, extraction gets to judge the sum.
    pub fn affords(&mut self, growth: Bytes) -> bool {
        let is_paid = growth <= 0
            || self.is_probing()
            || if self.sites.innermost().is_some() {
                growth <= self.library.terms.slack
            } else {
                self.room.take(growth)
            };
        if !is_paid {
            self.graph.egraph.analysis.put_off_until(Stage::Last);
        }
        is_paid
    }

    /// Whether these parts of a constant may be written here too.
    pub fn affords_copy(&mut self, parts: &[Id]) -> bool {
        if self.is_probing() {
            return true;
        }
        let size = self.estimate(parts, Purpose::Compare(self.graph.next_class())).size;
        self.affords(size - TOLERANCE)
    }

    /// Adds a value that is sure to be written somewhere.
    pub fn estimate_as_written(&mut self, value: Id) {
        let purpose = Purpose::Write(self.graph.scopes.frequency() * frequency::ITERATIONS);
        self.sites.size += self.estimate(&[value], purpose).size;
    }

    /// What a curried call would add, as it is written.
    pub fn estimate_call(&mut self, callee: Id, groups: &[Ids]) -> Estimate {
        let operands: SmallVec<[Id; 8]> = groups.iter().flatten().copied().chain([callee]).collect();
        let mut estimate = self.estimate(&operands, Purpose::Compare(self.graph.next_class()));
        estimate.size += size::of_node(Operator::Call, operands.len() + groups.len() - 1);
        estimate
    }

    pub fn estimate(&mut self, values: &[Id], purpose: Purpose) -> Estimate {
        self.sites.estimates += 1;
        let mut estimate = Estimate::default();
        let mut pending: SmallVec<[Id; 16]> = values.into();
        for _ in 0..ESTIMATED_NODES {
            let Some(mut id) = pending.pop() else { break };
            if let Purpose::Write(frequency) = purpose {
                let notes = self.graph.notes_mut(id);
                notes.frequency = notes.frequency.max(frequency);
            }
            id = self.graph.notes(id).name.unwrap_or(id);
            let (op, operands) = (self.graph.node(id).op, self.graph.node(id).children.len());
            let notes = self.graph.notes_mut(id);
            let is_met = std::mem::replace(&mut notes.estimate, self.sites.estimates) == self.sites.estimates;
            let is_spent = notes.is_spent && notes.occurrence != Occurrence::Once;
            let is_shared = notes.is_reused
                || is_spent
                || matches!(notes.occurrence, Occurrence::Many | Occurrence::InPlace | Occurrence::Inlined);
            let is_counted = notes.is_counted;
            if !is_counted && matches!(purpose, Purpose::Write(_)) {
                notes.is_counted = true;
                self.sites.counted.push(id);
            }
            let is_there = is_met
                || is_counted && (is_shared || matches!(op, Operator::Prim(_)))
                || is_shared && matches!(purpose, Purpose::Compare(since) if id < since);
            estimate.size += match op {
                Operator::Global(global) | Operator::Forced(global) => {
                    if matches!(purpose, Purpose::Compare(_)) && !is_met {
                        estimate.kept_alive += self.library.summary(global).map_or(0, |it| it.share);
                    }
                    size::of_node(op, 0)
                }
                _ if op.is_leaf() => size::of_node(op, 0),
                _ if is_there => size::MENTION,
                Operator::Closure(code) => {
                    let holds = |&&held: &&Id| !matches!(self.graph.node(held).op, Operator::Var(_));
                    pending.extend(self.graph.node(id).children.iter().filter(holds).copied());
                    self.library.code(code).bytes
                }
                _ => {
                    pending.extend_from_slice(&self.graph.node(id).children);
                    size::of_node(op, operands)
                }
            };
        }
        estimate
    }
}
