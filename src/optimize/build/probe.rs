//! Proves calls and constants total by instantiating them aside, up to the first real work.

use egg::Id;
use rustc_hash::FxHashSet;

use super::draft::{Exits, Position};
use super::terms::{Context, Want};
use super::{Builder, Flow, Stop};
use crate::ir::{Effect, Global, Purity};
use crate::optimize::graph::language::{CodeId, Ids, Node, Operator};
use crate::optimize::limits::{CONSTANT_DEPTH, PROBE_STEPS};
use crate::optimize::rules::Native;

#[derive(Default)]
pub struct Probes {
    /// What the innermost probe allows: `Cheap` if it is to become a value.
    goal: Option<Purity>,
    steps: isize,
    constants: u32,
    /// The first class that the innermost probe has made.
    pub first_class: Id,
    /// The recursive code being instantiated, and how much of it began before the probe did.
    pub running: Vec<CodeId>,
    pub running_outside: usize,
    /// Counts the values made that must not be made again, because they take more than constant time or have identity.
    pub slow_values: u32,
    /// Counts the cells made.
    pub cells: u32,

    pub failed: FxHashSet<Node>,
    /// The outlines of those calls, since the same call on other variables would fail too.
    pub hopeless: FxHashSet<u64>,
    /// The recursive calls being proved, each as its callee and those of its arguments that are code.
    assumed: Vec<Vec<Option<Id>>>,
}

impl Probes {
    pub fn has_steps(&self) -> bool {
        self.steps > 0
    }
}

/// A term instantiated aside.
pub struct Aside {
    pub position: Position,
    pub exits: Exits,
    pub is_constant_time: bool,
}

impl Aside {
    pub fn value(&self) -> Option<Id> {
        match self.exits.as_slice() {
            [exit] if exit.position == self.position && self.is_constant_time => Some(exit.values[0]),
            _ => None,
        }
    }
}

impl Builder<'_, '_> {
    pub fn is_probing(&self) -> bool {
        self.probes.goal.is_some()
    }

    pub fn is_proving_purity(&self) -> bool {
        self.probes.goal.is_some_and(|goal| goal != Purity::Cheap)
    }

    pub fn take_step(&mut self) -> Flow {
        if !self.is_probing() {
            self.fuel.spend();
            return Ok(());
        }
        self.probes.steps -= 1;
        if self.fuel.spend_in_probe() && self.probes.steps > 0 { Ok(()) } else { Err(Stop) }
    }

    /// Stops a probe that does not allow work of this kind.
    fn require(&self, purity: Purity) -> Flow {
        if self.probes.goal.is_none_or(|goal| purity <= goal) { Ok(()) } else { Err(Stop) }
    }

    pub fn refuse_in_probe(&self) -> Flow {
        self.require(Purity::Unknown)
    }

    pub fn raise_in_probe(&self) -> Flow {
        self.require(Purity::Pure)
    }

    /// A loop is no constant work, but it may well be total.
    pub fn loop_in_probe(&self) -> Flow {
        self.require(Purity::Total)
    }

    /// Proves a recursive call by induction: its body is run once on any data, and there the same call holds.
    pub fn recursion_in_probe(&mut self, callee: Id, context: Context) -> Flow {
        let (root, mut groups) = self.graph.spine(callee, context.arguments);
        let mut call: Vec<Option<Id>> = vec![Some(root)];
        for group in &mut groups {
            for argument in group {
                let is_code = self.is_function(*argument) || self.is_dictionary(*argument);
                call.push(is_code.then_some(*argument));
                *argument = if is_code { *argument } else { self.graph.fresh_var(None) };
            }
            call.push(Some(root));
        }
        if self.probes.assumed.contains(&call) {
            let results =
                (0..context.want.count().unwrap_or(1)).map(|_| self.graph.fresh_var(None)).collect();
            return self.finish(results, Context::plain(context.want));
        }
        self.probes.assumed.push(call);
        let flow = self.unfold(root, Context { arguments: &groups, ..context });
        self.probes.assumed.pop();
        flow
    }

    /// A call that is to become a value must not lose results, which a tail call may have passed on.
    pub fn truncate_in_probe(&self) -> Flow {
        self.require(Purity::Total)
    }

    pub fn allow_in_probe(&self, effect: Effect) -> Flow {
        self.require(match effect {
            Effect::None => Purity::Cheap,
            Effect::Ordered => Purity::Total,
            Effect::Any => Purity::Unknown,
        })
    }

    pub fn call_in_probe(&self, callee: Id) -> Flow {
        let found = self.graph.as_global(callee).and_then(|global| self.library.find(global));
        self.require(found.map_or(Purity::Unknown, |found| found.1.promises.purity))
    }

    pub fn aside(&mut self, goal: Purity, work: impl FnOnce(&mut Self) -> Flow) -> Option<Aside> {
        let (outer, start) = (self.probes.goal.replace(goal), self.start());
        if outer.is_none() {
            self.probes.steps = PROBE_STEPS;
            self.probes.running_outside = self.probes.running.len();
        }
        let (position, slow_values) = (self.open_end(), self.probes.slow_values);
        self.position = position;
        self.graph.scopes.push_branch(1.0);
        let was_hidden = std::mem::replace(&mut self.graph.scopes.is_hidden, true);
        let first_class = std::mem::replace(&mut self.probes.first_class, self.graph.next_class());
        let here = std::mem::take(&mut self.graph.positions.here);
        let flow = work(self);
        self.graph.positions.here = here;
        self.probes.first_class = first_class;
        self.graph.scopes.is_hidden = was_hidden;
        let exits = self.exits_since(start);
        self.probes.goal = outer;
        self.position = start.position;
        self.graph.enter_scope(start.scope);
        if flow.is_err() {
            self.discard_drafts_since(position);
        }
        flow.ok().map(|()| Aside {
            position,
            exits,
            is_constant_time: self.probes.slow_values == slow_values,
        })
    }

    /// The value of a binding whose term is total.
    pub fn constant(&mut self, global: Global) -> Option<Id> {
        let (unit, binding, summary) = self.library.find(global)?;
        if binding.function().is_some() {
            return Some(self.graph.add(Operator::Closure(CodeId { unit, index: 1 }), &[]));
        }
        if !summary.may_be_constant
            || self.probes.constants >= CONSTANT_DEPTH
            || !self.library.allows(Native::UnfoldConstant)
        {
            return None;
        }
        // A constant is the same wherever it is first met, so it gets a probe of its own.
        let outer = (
            self.probes.goal.take(),
            self.probes.steps,
            self.probes.running_outside,
            (self.probes.slow_values, self.graph.guarded_values),
        );
        self.probes.constants += 1;
        let aside = self.aside(Purity::Cheap, |builder| {
            builder.run_code(CodeId { unit, index: 0 }, Ids::new(), &[], Context::plain(Want::ONE))
        });
        self.probes.constants -= 1;
        let probes = &mut self.probes;
        (
            probes.goal,
            probes.steps,
            probes.running_outside,
            (probes.slow_values, self.graph.guarded_values),
        ) = outer;
        let aside = aside?;
        self.discard_drafts_since(aside.position);
        aside
            .value()
            .filter(|&value| self.graph.as_global(value) != Some(global) && self.fire(Native::UnfoldConstant))
    }

    /// Whether calling `function` with `arity` unknown arguments, one at a time, is at least this pure.
    pub fn has_purity(&mut self, function: Id, arity: usize, purity: Purity) -> bool {
        let arguments: Vec<Ids> = (0..arity).map(|_| Ids::from_elem(self.graph.fresh_var(None), 1)).collect();
        let (slow_values, cells) = (self.probes.slow_values, self.probes.cells);
        let aside = self.aside(purity, |builder| {
            builder.finish_with(function, Context { arguments: &arguments, want: Want::ONE })
        });
        self.probes.slow_values = slow_values;
        let Some(aside) = aside else { return false };
        self.discard_drafts_since(aside.position);
        // An action keeps such a cell from one run to the next, and a rule may build the action anew for each.
        let may_hold_cell = self.probes.cells != cells
            && aside.exits.iter().any(|exit| self.graph.facts(exit.values[0]).has_code);
        !may_hold_cell
    }
}
