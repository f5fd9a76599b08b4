//! Inlining: which calls get their callee's body.
//!
//! ```text
//! (call (lambda (m) (case m ((Just x) (int.add x 1)) (else 0))) (new Just y))   =>   (int.add y 1)
//! ```
//!
//! A body that has no other use moves in. Any other is a copy, and so makes a [site](super::sites). The tests here
//! only say which copies are worth trying; what each costs is found out afterwards.

use egg::Id;

use super::sites::{Demand, Moved};
use crate::ir::{Mode, Prim};
use crate::optimize::Stage;
use crate::optimize::build::terms::{Context, Want};
use crate::optimize::build::{Builder, Flow};
use crate::optimize::graph::language::{Ids, Operator};
use crate::optimize::graph::notes::Occurrence;
use crate::optimize::limits::{ABSORBED_NODES, COMBINATOR_WEIGHT, SOLE_USE_NODES};
use crate::optimize::rules::Native;
use crate::optimize::stats::Reason;

impl Builder<'_, '_> {
    /// Instantiates the callee in place, if a rule does so without leaving a choice.
    pub fn inline(&mut self, callee: Id, context: Context) -> Option<Flow> {
        if !self.has_fuel() {
            return None;
        }
        let (root, applied) = self.graph.spine_root(callee);
        let value = self.unfolded(callee);
        let root_value = self.unfolded(root);
        let Operator::Closure(code) = self.graph.node(root_value).op else { return None };
        let is_reentered =
            self.graph.notes(value).is_running && self.graph.notes(value).occurrence != Occurrence::Shared;
        if is_reentered || context.arguments[0].contains(&callee) {
            return None;
        }
        if callee == root_value
            && self.graph.notes(callee).occurrence == Occurrence::Once
            && self.fire(Native::Beta)
        {
            return Some(self.enter(callee, context));
        }
        let summary = self.graph.as_global(root).and_then(|global| self.library.summary(global));
        let is_recursive = match summary {
            Some(summary) => summary.cycle.is_some() && !summary.is_forwarder,
            None => {
                self.library.code(code).is_recursive
                    && (self.probes.running.contains(&code) || !self.is_tiny(root_value, code))
            }
        };
        let mode = self.graph.notes(root).mode;
        let rule = match mode {
            Mode::Always if !is_recursive => Native::InlineDirected,
            Mode::Arity(arity) if !is_recursive && applied + context.arguments.len() >= arity as usize => {
                Native::InlineDirected
            }
            Mode::Arity(_) | Mode::Never => return None,
            _ if let (0, &[subject]) = (applied, &context.arguments[0][..])
                && self.library.code(code).is_view()
                && matches!(context.want, Want::Values(_))
                && self.affords(self.library.code(code).bytes)
                && self.fire(Native::InlineView) =>
            {
                let result = self.viewed(callee, code, subject);
                return Some(
                    self.finish_with(result, Context { arguments: &context.arguments[1..], ..context }),
                );
            }
            _ if applied == 0 && self.is_sole_use(root) => Native::InlineSoleUse,
            _ if is_recursive && summary.is_some() && self.is_proving_purity() => {
                return Some(self.recursion_in_probe(callee, context));
            }
            _ if is_recursive || self.is_built_at_run_time(root, &context.arguments[0]) => return None,
            _ if self.is_proving_purity() || self.is_probing() && callee == root_value => {
                return Some(self.unfold(callee, context));
            }
            _ if self.is_tiny(root_value, code) => Native::InlineTiny,
            _ if self.weight(root_value) <= COMBINATOR_WEIGHT
                && self.is_given_function(callee, context.arguments) =>
            {
                Native::InlineCombinator
            }
            _ if !self.library.round.is_first()
                && matches!(context.want, Want::Values(_))
                && summary.is_some()
                && self.library.code(code).is_small_maker() =>
            {
                Native::InlineMaker
            }
            _ if applied == 0 && self.obstacle(callee, &context.arguments[0]).is_none() => {
                Native::InlineShared
            }
            _ => return None,
        };
        if !self.fire(rule) {
            return None;
        }
        if rule == Native::InlineSoleUse {
            self.absorb(code.unit);
            self.sites.size -= self.library.plan.summaries[code.unit as usize].bytes;
            return Some(self.unfold(callee, context));
        }
        let demand = if rule == Native::InlineDirected { Demand::User } else { Demand::Optimizer };
        Some(self.expand(demand, callee, context, |builder| builder.unfold(callee, context)))
    }

    /// Takes in a binding's code as this one's own.
    pub fn absorb(&mut self, unit: u32) {
        let nodes = self.library.plan.summaries[unit as usize].size;
        self.owner.adopt(unit);
        self.owner.hosts.insert(unit);
        self.owner.absorbed_nodes += nodes;
        self.sites.moved.push(Moved::Binding(unit));
        self.fuel.grant(nodes);
    }

    /// Continuation-passing code is worth unfolding only for a dictionary.
    pub fn is_built_at_run_time(&mut self, root: Id, arguments: &[Id]) -> bool {
        let value = self.unfolded(root);
        let Operator::Closure(code) = self.graph.node(value).op else { return false };
        let (code, is_preparation) = (self.library.code(code), self.library.round.is_preparation());
        let is_left = (code.passes_continuations || code.passes_lambdas && is_preparation)
            && !arguments.iter().all(|&argument| self.is_dictionary(argument));
        if is_left && is_preparation {
            self.graph.egraph.analysis.put_off_until(Stage::Source);
        }
        is_left
    }

    /// Why a shared function's body is not tried here for the sake of saving its call.
    fn obstacle(&self, callee: Id, arguments: &[Id]) -> Option<Reason> {
        let is_open =
            self.library.round.stage == Stage::Ranges && self.sites.is_own_term && !self.is_probing();
        let Some(global) = self.graph.as_global(callee).filter(|_| is_open) else {
            return Some(Reason::NotWorthIt);
        };
        if arguments.iter().any(|&argument| self.graph.facts(argument).has_code) {
            return Some(Reason::TakesLambda);
        }
        self.library.obstacle(global, self.graph.scopes.frequency())
    }

    fn is_sole_use(&self, callee: Id) -> bool {
        let Some((unit, _, summary)) =
            self.graph.as_global(callee).and_then(|global| self.library.find(global))
        else {
            return false;
        };
        summary.sole_caller.is_some_and(|caller| self.owner.hosts.contains(&caller))
            && !self.owner.hosts.contains(&unit)
            && !self.owner.kept_apart.contains(&unit)
            && !self.is_probing()
            && summary.size <= SOLE_USE_NODES
            && (self.owner.hosts.len() == 1 || self.owner.absorbed_nodes <= ABSORBED_NODES)
    }

    fn holds_local_function(&mut self, value: Id) -> bool {
        let node = self.graph.node(value);
        let is_product = matches!(node.op, Operator::Prim(Prim::Construct(ctor)) if ctor.is_product());
        let fields = if is_product { node.children.clone() } else { Ids::new() };
        fields.into_iter().chain([value]).any(|part| self.is_local_function(part))
    }

    /// Whether an argument, of this call or of the partial application that it continues, is a function made
    /// for this place, or a collection that a rule may fuse with its consumer.
    fn is_given_function(&mut self, callee: Id, arguments: &[Ids]) -> bool {
        let (_, groups) = self.graph.spine(callee, arguments);
        groups.iter().flatten().any(|&argument| {
            self.holds_local_function(argument) || self.held_call(self.position, argument).is_some()
        })
    }
}
