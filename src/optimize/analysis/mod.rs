//! What holds of the whole program. A [`Plan`] gathers what the e-graphs of one round may assume of each binding.

pub mod call_graph;
pub mod contents;
pub mod directives;
pub mod effects;
pub mod fingerprint;
pub mod frequency;
pub mod function_params;
pub mod kinds;
pub mod places;
pub mod range;
pub mod ranges;
pub mod shape;
pub mod webs;

use self::call_graph::CallGraph;
use self::effects::Effects;
use self::function_params::FunctionParams;
use self::range::Range;
use self::ranges::Ranges;
use super::extract::size::Bytes;
use super::limits::{BUSY_CALLS, PROBED_CALLS};
use super::passes::arity;
use super::rewrite::specialise::workers::Workers;
use super::rules::{Native, RuleSet};
use super::{Round, Stage};
use crate::ir::{Effect, Entry, IntModel, Mode, Program};

pub struct Plan {
    /// In the order of the bindings.
    pub summaries: Vec<Summary>,
    /// Where an Int of which nothing else is known lies.
    pub unknown_int: Range,
}

#[derive(Default)]
pub struct Summary {
    /// In IR nodes.
    pub size: usize,
    pub bytes: Bytes,
    /// How many mentions of it there are.
    pub users: usize,
    /// What one mention of it keeps alive: its part of this binding, and of all that this one mentions.
    pub share: Bytes,
    /// How many calls one run of it is sure to make, with those of its callees.
    pub least_calls: usize,
    /// How often it is taken to run.
    pub heat: f32,
    /// The group of bindings that mention each other, if it is in one.
    pub cycle: Option<u32>,
    /// Its own directive, or a derived one.
    pub mode: Mode,
    pub is_tiny: bool,
    /// It is tiny, and the others of its cycle that it mentions are not, so inlining it ends.
    pub is_forwarder: bool,
    /// The binding that holds its only mention, if that is a call.
    pub sole_caller: Option<u32>,
    /// It makes so many calls that inlining those, under its own budget, is worth more than inlining it.
    pub is_busy: bool,
    /// Its term, or a call of it, has a chance of being a value.
    pub may_be_constant: bool,
    /// A call of this recursive function only chooses a function: one with so many parameters, if that is known.
    pub delays: Option<Option<u32>>,
    /// A call of it has no effect and cannot raise.
    pub is_total: bool,
    pub function_params: FunctionParams,
    pub ranges: Ranges,
}

impl Summary {
    /// Whether a change to the binding can change what becomes of its mentions.
    pub fn concerns_callers(&self) -> bool {
        self.is_tiny || self.may_be_constant || self.delays.is_some() || self.function_params.calls_any()
    }
}

impl Plan {
    pub fn new(
        program: &Program,
        graph: &CallGraph,
        rules: &RuleSet,
        workers: &Workers,
        round: Round,
    ) -> Plan {
        let effects = Effects::infer(program, graph, workers, None);
        let summary = |index: usize| {
            let (&name, binding) = program.bindings.get_index(index).expect("the index is a binding's");
            Summary {
                size: graph.nodes[index].size,
                bytes: graph.nodes[index].bytes,
                users: graph.nodes[index].users.len(),
                heat: if program.entry == Entry::Application(name) && graph.nodes[index].users.is_empty() {
                    1.0
                } else {
                    graph.nodes[index].heat.max(1.0) * frequency::FUNCTION
                },
                cycle: graph.nodes[index].cycle,
                is_tiny: binding
                    .function()
                    .is_some_and(|function| kinds::is_tiny(&function.params, &function.body)),
                sole_caller: graph
                    .sole_caller(index)
                    .filter(|_| !round.is_first() && binding.function().is_some()),
                may_be_constant: round.is_first() || arity::may_be_constant(binding, graph.nodes[index].size),
                is_total: effects.of_call(name) != Effect::Any,
                is_busy: graph.calls_made(index) > BUSY_CALLS,
                ..Summary::default()
            }
        };
        let mut summaries: Vec<Summary> = (0..program.bindings.len()).map(summary).collect();
        for (index, node) in graph.nodes.iter().enumerate().filter(|_| !round.is_first()) {
            let breaks_cycle = |target: usize| {
                let is_function = program.bindings[target].function().is_some();
                graph.nodes[target].cycle != node.cycle || is_function && !summaries[target].is_tiny
            };
            summaries[index].is_forwarder = summaries[index].is_tiny
                && node.mentions.iter().all(|mention| breaks_cycle(mention.target as usize));
        }
        for &index in &graph.callees_first {
            let node = &graph.nodes[index as usize];
            let held: Bytes =
                node.mentions.iter().map(|mention| summaries[mention.target as usize].share).sum();
            let sure_calls = node.mentions.iter().filter(|mention| mention.is_sure);
            let steps = sure_calls.fold(1, |steps: usize, call| {
                steps.saturating_add(summaries[call.target as usize].least_calls)
            });
            let summary = &mut summaries[index as usize];
            summary.share = (node.bytes + held) / node.users.len().max(1) as Bytes;
            summary.least_calls = steps;
            summary.may_be_constant &= steps <= PROBED_CALLS;
        }
        // A recursion's worker may yet take its recursive calls.
        for (function, worker) in workers.pairs().filter(|_| round.may_wait()) {
            if let [Some(function), Some(worker)] =
                [function, worker].map(|name| program.bindings.get_index_of(&name))
                && graph.nodes[function].cycle.is_some()
            {
                summaries[worker].sole_caller = None;
            }
        }
        directives::derive(program, round, &mut summaries);
        if !round.is_first() {
            arity::infer(program, graph, &mut summaries);
            function_params::infer(program, graph, &mut summaries);
        }
        let unknown_int = match program.ints {
            IntModel::Native => Range::ANY,
            IntModel::Wrap if round.stage >= Stage::Ranges => ranges::of_any_int(program),
            IntModel::Wrap => Range::INT32_OR_UNSIGNED,
        };
        if round.stage >= Stage::Ranges && rules.allows(Native::InferRanges) {
            ranges::infer(program, graph, unknown_int, &mut summaries);
        }
        Plan { summaries, unknown_int }
    }
}
