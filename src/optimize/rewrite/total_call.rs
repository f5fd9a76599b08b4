//! Calls that a probe proves total. Dictionaries and monadic actions dissolve here:
//! `(call bindStateT monadIdentity)` becomes a value that unfolds to a record of closures.

use std::hash::{Hash, Hasher};

use egg::Id;
use rustc_hash::{FxHashSet, FxHasher};
use smallvec::SmallVec;

use super::sites::Demand;
use crate::ir::{Mode, Purity};
use crate::optimize::build::draft::Draft;
use crate::optimize::build::probe::Aside;
use crate::optimize::build::terms::{Context, Want};
use crate::optimize::build::{Builder, Flow};
use crate::optimize::graph::facts::Trust;
use crate::optimize::graph::language::{Ids, Node, Operator, ids};
use crate::optimize::graph::notes::Unfolding;
use crate::optimize::limits::{OUTLINED_NODES, SMALL_RESULT_NODES, SPINE_GROUPS};
use crate::optimize::rules::Native;

enum Probed {
    Named(Id),
    Data(Aside),
}

impl Builder<'_, '_> {
    /// Replaces a call by its result, if that is a function or a dictionary built in constant time, or is small.
    #[inline(never)]
    pub fn total_call(&mut self, callee: Id, context: Context) -> Option<Flow> {
        let (arguments, rest) =
            (&context.arguments[0], Context { arguments: &context.arguments[1..], ..context });
        // A probe finds only the first result.
        if self.is_probing()
            && rest.arguments.is_empty()
            && context.want.count().is_some_and(|count| count > 1)
        {
            return None;
        }
        let aside = match self.probe_call(callee, arguments)? {
            Probed::Named(value) => return Some(self.finish_with(value, rest)),
            Probed::Data(aside) => aside,
        };
        let root = self.graph.spine_root(callee).0;
        let is_recursive = self
            .graph
            .as_global(root)
            .and_then(|global| self.library.summary(global))
            .is_some_and(|it| it.cycle.is_some());
        if !self.is_probing() {
            let is_wanted = !is_recursive
                && self.graph.notes(root).mode == Mode::Default
                && !self.is_held(callee)
                && self.has_fuel()
                && self.is_small(&aside, callee, arguments);
            self.discard_drafts_since(aside.position);
            return (is_wanted && self.fire(Native::TotalCall))
                .then(|| self.expand(Demand::Optimizer, callee, context, |it| it.unfold(callee, context)));
        }
        // The enclosing probe judges the size of the whole.
        let here = self.position;
        *self.draft_mut(here) = std::mem::take(self.draft_mut(aside.position));
        Some(aside.exits.into_iter().try_for_each(|mut exit| {
            if exit.position == aside.position {
                exit.position = here;
            }
            self.resume(&exit);
            self.finish(exit.values, rest)
        }))
    }

    /// Goes on with the call as a value, if it gives a function or a dictionary.
    pub fn total_call_as_value(&mut self, callee: Id, context: Context) -> Option<Flow> {
        let value = self.partial_application(callee, &context.arguments[0])?;
        Some(self.finish_with(value, Context { arguments: &context.arguments[1..], ..context }))
    }

    /// The curried call as a value, if each of its applications gives a function or a dictionary.
    pub fn applied(&mut self, callee: Id, groups: &[Ids]) -> Option<Id> {
        groups.iter().try_fold(callee, |function, arguments| self.partial_application(function, arguments))
    }

    /// The call as a value, if it gives a function or a dictionary.
    pub fn partial_application(&mut self, callee: Id, arguments: &Ids) -> Option<Id> {
        match self.probe_call(callee, arguments)? {
            Probed::Named(value) => Some(value),
            Probed::Data(_) => None,
        }
    }

    fn probe_call(&mut self, callee: Id, arguments: &Ids) -> Option<Probed> {
        let (root, applied) = self.graph.spine_root(callee);
        if !self.is_function(callee)
            || self.is_built_at_run_time(root, arguments)
            || applied >= SPINE_GROUPS
            || !self.library.allows(Native::TotalCall)
        {
            return None;
        }
        let operands: Ids = std::iter::once(callee).chain(arguments.iter().copied()).collect();
        let call = Node::new(Operator::Apply, &operands);
        let guarded_values = self.graph.guarded_values;
        let known = self.graph.egraph.lookup(call.clone()).or_else(|| self.graph.evaluated(&call));
        let known = known.filter(|&id| self.graph.notes(id).unfolding != Unfolding::Opaque);
        let unfolding = match known {
            Some(known) => self.graph.notes(known).unfolding,
            None => {
                let summary = self.graph.as_global(root).and_then(|global| self.library.summary(global));
                match summary
                    .filter(|_| applied == 0)
                    .map(|summary| (summary.delays, summary.may_be_constant))
                {
                    Some((Some(arity), _)) if self.fire(Native::RaiseArity) => Unfolding::Choice(arity),
                    Some((_, false)) => return None,
                    _ => match self.run_call(callee, &call)? {
                        Ok(unfolding) => unfolding,
                        Err(aside) => return Some(Probed::Data(aside)),
                    },
                }
            }
        };
        self.keep_calls(arguments);
        self.fire(Native::TotalCall);
        let is_guarded = self.graph.guarded_values != guarded_values
            || matches!(unfolding, Unfolding::Choice(_)) && self.library.round.trust == Trust::Coerced;
        let value = match known {
            Some(known) => known,
            None if is_guarded => self.graph.add_guarded(call),
            None => self.graph.add_node(call),
        };
        self.graph.notes_mut(value).unfolding = unfolding;
        arguments.iter().for_each(|&argument| self.note_held(argument, false));
        let value = self.evaluation_of(value);
        self.note_maker(value);
        Some(Probed::Named(value))
    }

    /// Instantiates the call aside. Its result is what a named call would unfold to, or else plain data.
    fn run_call(&mut self, callee: Id, call: &Node) -> Option<Result<Unfolding, Aside>> {
        let arguments = [ids(&call.children[1..])];
        let context = Context { arguments: &arguments, want: Want::ONE };
        let value = self.unfolded(callee);
        let root = self.graph.spine_root(callee).0;
        let entered =
            if self.graph.notes(value).unfolding == Unfolding::Opaque { value } else { self.unfolded(root) };
        let Operator::Closure(code) = self.graph.node(entered).op else { return None };
        let source = self.library.code(code);
        if source.returns_several || !source.may_give_constant && !self.library.round.is_first() {
            return None;
        }
        // A function may be met again only on its way down a constant dictionary.
        if self.is_probing() && self.probes.running[self.probes.running_outside..].contains(&code) {
            let is_closed = call.children.iter().all(|&child| self.graph.facts(child).level == 0);
            if !is_closed || !arguments[0].iter().all(|&argument| self.is_dictionary(argument)) {
                return None;
            }
        }
        let outline = self.outline(&call.children);
        if self.probes.hopeless.contains(&outline) || !self.probes.failed.insert(call.clone()) {
            return None;
        }
        let aside = self.aside(Purity::Cheap, |builder| {
            if entered == value { builder.enter(value, context) } else { builder.unfold(callee, context) }
        });
        let Some(aside) = aside else {
            self.probes.hopeless.extend(self.probes.has_steps().then_some(outline));
            return None;
        };
        self.probes.failed.remove(call);

        let unfolding = match aside.value() {
            Some(result) if self.is_function(result) || self.is_dictionary(result) => Unfolding::To(result),
            None if aside.is_constant_time
                && aside.exits.iter().any(|exit| self.is_function(exit.values[0])) =>
            {
                let arities: Vec<_> = aside.exits.iter().map(|exit| self.arity(exit.values[0])).collect();
                Unfolding::Choice(arities[0].filter(|_| arities.iter().all(|&arity| arity == arities[0])))
            }
            _ => return Some(Err(aside)),
        };
        self.discard_drafts_since(aside.position);
        Some(Ok(unfolding))
    }

    /// A hash of what a probe can see of these values, without their variables.
    fn outline(&self, values: &[Id]) -> u64 {
        let (mut hasher, mut parts) = (FxHasher::default(), SmallVec::<[Id; OUTLINED_NODES]>::from(values));
        for next in 0..OUTLINED_NODES {
            let Some(&part) = parts.get(next) else { return hasher.finish() };
            match self.graph.node(part) {
                Node { op: Operator::Var(_), .. } => 0.hash(&mut hasher),
                node => {
                    node.op.hash(&mut hasher);
                    parts.extend_from_slice(&node.children);
                }
            }
        }
        parts[OUTLINED_NODES..].hash(&mut hasher);
        hasher.finish()
    }

    /// The number of a known function's parameters.
    pub fn arity(&mut self, function: Id) -> Option<u32> {
        let value = self.unfolded(function);
        match (self.graph.node(value).op, self.graph.notes(value).unfolding) {
            (Operator::Closure(code), _) => Some(self.library.code(code).params.len() as u32),
            (_, Unfolding::Choice(arity)) => arity,
            _ => None,
        }
    }

    fn is_small(&self, aside: &Aside, callee: Id, arguments: &Ids) -> bool {
        let limit = SMALL_RESULT_NODES + arguments.len();
        let mut nodes = aside.exits.len();
        let mut pending: Vec<Id> = aside.exits.iter().map(|exit| exit.values[0]).collect();
        for draft in self.drafts_since(aside.position) {
            if let Draft::Node { values, .. } = draft {
                nodes += 1;
                pending.extend(values);
            }
        }
        // What the caller has made already costs nothing.
        let (root, groups) = self.graph.spine(callee, std::slice::from_ref(arguments));
        let given = groups.iter().flatten().chain([&root]);
        let mut seen: FxHashSet<Id> =
            given.flat_map(|id| self.graph.node(*id).children.iter().chain([id])).copied().collect();
        while let Some(id) = pending.pop().filter(|_| nodes <= limit) {
            let node = self.graph.node(id);
            if node.op.is_leaf() || !seen.insert(id) {
                continue;
            }
            nodes += if let Operator::Closure(code) = node.op {
                self.library.code(code).size
            } else {
                node.children.len()
            };
            pending.extend(&node.children);
        }
        nodes <= limit
    }
}
