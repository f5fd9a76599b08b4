//! Whole-program steps, between the rounds.
//!
//! [`restructure`] changes how functions call each other, and leaves the wrappers that this makes for the next
//! round's e-graphs to cancel. A [`Plan`] is what those e-graphs may assume of each binding.

mod arity;
mod calls;
mod constants;
mod contents;
mod directives;
mod flow;
mod loops;
mod order;
mod permits;
mod places;
mod purity;
mod ranges;
mod settling;
mod shape;
mod sinking;
mod unbox;
mod updates;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use calls::CallGraph;
pub use order::order;
pub use permits::FunctionParams;
pub use ranges::Ranges;

use self::contents::Contents;
use super::analysis::Trust;
use super::code;
use super::range::Range;
use super::rules::{Native, RuleSet};
use super::{Round, Stage};
use crate::ir::{Global, IntModel, Mode, Program, cells};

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
        round: Round,
        allowance: usize,
    ) -> Plan {
        let totals = purity::total_functions(program, graph);
        let summary = |index: usize| {
            let binding = &program.bindings[index];
            Summary {
                size: graph.nodes[index].size,
                cycle: graph.nodes[index].cycle,
                is_tiny: binding
                    .function()
                    .is_some_and(|function| code::is_tiny(&function.params, &function.body)),
                sole_caller: graph
                    .sole_caller(index)
                    .filter(|_| !round.is_first() && binding.function().is_some()),
                may_be_constant: round.is_first() || arity::may_be_constant(binding, graph.nodes[index].size),
                is_total: totals[index],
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
            permits::grant(program, graph, allowance, &mut summaries);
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

/// Runs the steps that rewrite terms. `changed` holds the bindings that the last round changed; the result
/// holds those that a step did, each with that step's rule.
pub fn restructure(
    program: &mut Program,
    rules: &RuleSet,
    changed: &FxHashSet<Global>,
    round: Round,
) -> Vec<(Global, Native)> {
    order::make_functions_eager(program);
    let mut touched = Vec::new();
    let graph = CallGraph::new(program, rules);
    let totals = program.bindings.keys().zip(purity::total_functions(program, &graph));
    let totals: FxHashSet<Global> = totals.filter(|entry| entry.1).map(|entry| *entry.0).collect();
    if rules.allows(Native::TailJoin) {
        touched.extend(
            loops::join_tail_callees(program, &graph).into_iter().map(|name| (name, Native::TailJoin)),
        );
    }
    if rules.allows(Native::SplitConstant) {
        let split = constants::split(program, &|global| totals.contains(&global), round);
        touched.extend(split.into_iter().map(|name| (name, Native::SplitConstant)));
    }
    let joined: FxHashSet<Global> = touched.iter().map(|entry| entry.0).collect();
    let candidates =
        program.bindings.iter_mut().filter(|(name, _)| changed.contains(name) || joined.contains(name));
    let local = candidates.collect::<Vec<_>>().into_par_iter().flat_map_iter(|(&name, binding)| {
        let loops = rules.allows(Native::TailLoop) && loops::loop_self_calls(name, binding);
        let cells = rules.allows(Native::LocalCell) && binding.term_mut().is_some_and(cells::promote);
        let delays =
            rules.allows(Native::DelayChoice) && binding.term_mut().is_some_and(arity::delay_choices);
        let sinks =
            rules.allows(Native::SinkBranch) && binding.term_mut().is_some_and(sinking::sink_branches);
        let is_total = |global| totals.contains(&global);
        let settles = rules.allows(Native::SettledLoop)
            && binding.term_mut().is_some_and(|term| settling::exit_settled_loops(term, &is_total));
        let steps = [
            (settles, Native::SettledLoop),
            (loops, Native::TailLoop),
            (cells, Native::LocalCell),
            (delays, Native::DelayChoice),
            (sinks, Native::SinkBranch),
        ];
        steps.into_iter().filter(|step| step.0).map(move |step| (name, step.1))
    });
    touched.extend(local.collect::<Vec<_>>());
    if !may_unbox(round) {
        return touched;
    }
    let graph = if touched.is_empty() { graph } else { CallGraph::new(program, rules) };
    let has_updates = rules.allows(Native::UpdateShape) && graph.nodes.iter().any(|node| node.has_updates);
    let needs_proof = rules.allows(Native::Unbox) && round.trust == Trust::Coerced;
    let contents = (has_updates || needs_proof).then(|| Contents::of(program, &graph));
    if let Some(contents) = contents.as_ref().filter(|_| has_updates) {
        for ((&name, binding), _) in
            program.bindings.iter_mut().zip(&graph.nodes).filter(|it| it.1.has_updates)
        {
            if binding.term_mut().is_some_and(|term| updates::show_shapes(term, contents)) {
                touched.push((name, Native::UpdateShape));
            }
        }
    }
    if rules.allows(Native::Unbox) {
        let unboxed = unbox::unbox(program, &graph, contents.as_ref().filter(|_| needs_proof), rules, round);
        touched.extend(unboxed.into_iter().map(|name| (name, Native::Unbox)));
    }
    touched
}

/// Before the second round, most calls that a worker would serve are about to be inlined.
pub fn may_unbox(round: Round) -> bool {
    round.number > 1 || round.stage > Stage::Structure
}
