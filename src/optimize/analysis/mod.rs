//! Whole-program steps, between the rounds.
//!
//! [`restructure`] changes how functions call each other, and leaves the wrappers that this makes for the next
//! round's e-graphs to cancel. A [`Plan`] is what those e-graphs may assume of each binding.

pub mod call_graph;
pub mod contents;
pub mod directives;
pub mod effects;
pub mod frequency;
pub mod function_params;
pub mod kinds;
pub mod places;
pub mod range;
pub mod ranges;
pub mod shape;

use self::call_graph::CallGraph;
use self::effects::Effects;
use self::function_params::FunctionParams;
use self::range::Range;
use self::ranges::Ranges;
use super::passes::arity;
use super::rewrite::specialise::workers::Workers;
use super::rules::{Native, RuleSet};
use super::{Round, Stage};
use crate::ir::{Effect, IntModel, Mode, Program};

/// The calls of other functions that a busy one makes in one run.
const BUSY_CALLS: f32 = 4.0;

pub struct Plan {
    /// In the order of the bindings.
    pub summaries: Vec<Summary>,
    /// Where an Int of which nothing else is known lies.
    pub unknown_int: Range,
}

#[derive(Default)]
pub struct Summary {
    pub size: usize,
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
    /// `allowance` is what is left of the program's allowance for specialised copies.
    pub fn new(
        program: &Program,
        graph: &CallGraph,
        rules: &RuleSet,
        workers: &Workers,
        round: Round,
        allowance: usize,
    ) -> Plan {
        let effects = Effects::infer(program, graph, workers, None);
        let summary = |index: usize| {
            let (&name, binding) = program.bindings.get_index(index).expect("the index is a binding's");
            Summary {
                size: graph.nodes[index].size,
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
        directives::derive(program, round, &mut summaries);
        if !round.is_first() {
            arity::infer(program, graph, &mut summaries);
            function_params::grant(program, graph, allowance, &mut summaries);
        }
        let unknown_int = match program.ints {
            IntModel::Native => Range::ANY,
            IntModel::Wrap if round.stage >= Stage::Ranges && !ranges::has_unsigned_ints(program) => {
                Range::INT32
            }
            IntModel::Wrap => Range::INT32_OR_UNSIGNED,
        };
        if round.stage >= Stage::Ranges && rules.allows(Native::InferRanges) {
            ranges::infer(program, graph, unknown_int, &mut summaries);
        }
        Plan { summaries, unknown_int }
    }
}
