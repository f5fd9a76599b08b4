//! Runs the steps that rewrite terms between two rounds.

pub mod arity;
pub mod chains;
pub mod characters;
pub mod constants;
pub mod continuations;
pub mod dead_params;
pub mod duplicates;
pub mod early_exit;
pub mod free;
pub mod fusion;
pub mod knots;
pub mod library;
pub mod linear;
pub mod loops;
pub mod order;
pub mod overflows;
mod raw;
pub mod sinking;
pub mod unbox;
pub mod updates;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::sinking::Sunk;
use super::Round;
use super::analysis::call_graph::CallGraph;
use super::analysis::contents::Contents;
use super::analysis::effects::Effects;
use super::extract::accounts::Accounts;
use super::extract::room::Room;
use super::limits::REPEAT_BYTES;
use super::rewrite::specialise::workers::Workers;
use super::rules::{Native, RuleIndex, RuleSet};
use crate::ir::{Binding, Effect, Global, Program, Term, cells};

pub struct Restructured {
    /// The bindings that a step has changed or added, each with that step's rule.
    pub touched: Vec<(Global, Native)>,
    /// A step was put off, so there must be another run.
    pub is_waiting: bool,
    pub graph: CallGraph,
}

/// `changed` holds the bindings that the last round changed. The steps that leave wrappers wait until the program has
/// room.
pub fn restructure(
    program: &mut Program,
    rules: &RuleSet,
    workers: &mut Workers,
    changed: &FxHashSet<Global>,
    accounts: &Accounts,
    round: Round,
) -> Restructured {
    order::make_functions_eager(program);
    let mut steps =
        Steps { graph: CallGraph::new(program, rules), program, rules, round, touched: Vec::new() };
    let room_left = |steps: &Steps| Room(accounts.slack(steps.graph.reached_size(steps.program)));
    let room = room_left(&steps);
    let effects = steps.effects(workers);
    steps.run(Native::TailJoin, |steps| loops::join_tail_callees(steps.program, &steps.graph));
    steps.run(Native::SplitConstant, |steps| constants::split(steps.program, &effects, round));
    steps.run(Native::TieKnot, |steps| knots::tie_all(steps.program, changed, round));
    steps.within_bindings(changed, &effects, room);
    steps.refresh_graph(0);
    if round.may_unbox() {
        steps.shrink(changed, workers);
    }
    let mut is_waiting = !round.may_unbox();
    if round.may_unbox() && steps.graph.size() <= accounts.for_choices() {
        let room = room_left(&steps);
        is_waiting = steps.across_bindings(changed, workers, room);
    }
    Restructured { touched: steps.touched, is_waiting, graph: steps.graph }
}

/// Returns whether it has changed the term.
type TermStep<'a> = dyn Fn(&mut Term) -> bool + Sync + 'a;

struct Steps<'a> {
    program: &'a mut Program,
    rules: &'a RuleSet,
    round: Round,
    graph: CallGraph,
    touched: Vec<(Global, Native)>,
}

impl Steps<'_> {
    fn run(&mut self, rule: Native, step: impl FnOnce(&mut Self) -> Vec<Global>) {
        if self.rules.allows(rule) {
            let names = step(self);
            self.touched.extend(names.into_iter().map(|name| (name, rule)));
        }
    }

    fn effects<'w>(&self, workers: &'w Workers) -> Effects<'w> {
        let effects = Effects::infer(self.program, &self.graph, workers, None);
        // Following values costs time, and matters only where a read keeps a call from its worker.
        if workers.pairs().all(|(function, _)| effects.of_call(function) != Effect::Ordered) {
            return effects;
        }
        Effects::infer(
            self.program,
            &self.graph,
            workers,
            Some(&Contents::of(self.program, &self.graph, workers)),
        )
    }

    /// Builds the graph again if there have been more than `known` changes.
    fn refresh_graph(&mut self, known: usize) {
        if self.touched.len() > known {
            self.graph = CallGraph::new(self.program, self.rules);
        }
    }

    /// The steps that add code take their turns at `room`, so only the others run in parallel.
    fn within_bindings(&mut self, changed: &FxHashSet<Global>, effects: &Effects, mut room: Room) {
        let round = self.round;
        let mut due = changed.clone();
        due.extend(self.touched.iter().map(|entry| entry.0));
        while !due.is_empty() {
            self.in_turn(&due, Native::TailLoop, |name, binding| {
                let Some(function) = binding.function_mut() else { return false };
                room.spend_on(REPEAT_BYTES, || function.loop_self_calls(name))
            });
            self.in_parallel(
                &due,
                &[
                    (Native::LocalCell, &|term| cells::freeze(term) | cells::promote(term)),
                    (Native::FuseLoops, &|term| fusion::fuse_loops(term, effects, round.trust)),
                    (Native::DelayChoice, &arity::delay_choices),
                ],
            );
            let mut runners = Vec::new();
            self.in_turn(&due, Native::ChainAsData, |name, binding| {
                let (Some(term), known) = (binding.term_mut(), runners.len()) else { return false };
                runners.extend(chains::run_as_data(name, term, effects, round, &mut room));
                runners.len() > known
            });
            self.in_parallel(
                &due,
                &[
                    (Native::SinkBranch, &|term| sinking::sink(term, Sunk::Branches, effects)),
                    (Native::SinkMaker, &|term| sinking::sink(term, Sunk::Calls, effects)),
                    (Native::SinkTotal, &|term| sinking::sink(term, Sunk::Totals, effects)),
                    (Native::SettledLoop, &|term| early_exit::exit_settled_loops(term, effects)),
                ],
            );
            due = runners.iter().map(|runner| runner.0).collect();
            self.touched.extend(runners.iter().map(|runner| (runner.0, Native::ChainAsData)));
            self.program.bindings.extend(runners);
        }
    }

    fn in_turn(
        &mut self,
        due: &FxHashSet<Global>,
        rule: Native,
        mut step: impl FnMut(Global, &mut Binding) -> bool,
    ) {
        self.run(rule, |steps| {
            let bindings = steps.program.bindings.iter_mut();
            bindings
                .filter_map(|(&name, it)| (due.contains(&name) && step(name, it)).then_some(name))
                .collect()
        });
    }

    fn in_parallel(&mut self, due: &FxHashSet<Global>, steps: &[(Native, &TermStep)]) {
        let rules = self.rules;
        let due = self.program.bindings.iter_mut().filter(|entry| due.contains(entry.0));
        let terms: Vec<_> = due.filter_map(|(&name, binding)| Some((name, binding.term_mut()?))).collect();
        self.touched.par_extend(terms.into_par_iter().flat_map_iter(|(name, term)| {
            let fired = steps.iter().filter(move |(rule, step)| rules.allows(*rule) && step(term));
            fired.map(move |&(rule, _)| (name, rule))
        }));
    }

    /// The steps that only take code away.
    fn shrink(&mut self, changed: &FxHashSet<Global>, workers: &mut Workers) {
        let pinned = self.pinned(changed, workers);
        let known = self.touched.len();
        self.run(Native::MergeDuplicates, |steps| {
            duplicates::merge(steps.program, &steps.graph, &|name| pinned.contains(&name))
        });
        self.refresh_graph(known);
        let known = self.touched.len();
        self.run(Native::DeadParam, |steps| {
            dead_params::drop_unused(steps.program, &steps.graph, &|name| pinned.contains(&name), workers)
        });
        self.refresh_graph(known);
    }

    /// The functions whose signatures have to stay for now.
    fn pinned(&self, changed: &FxHashSet<Global>, workers: &Workers) -> FxHashSet<Global> {
        let mut pinned = self.waiting_workers(changed, workers);
        pinned.extend(RuleIndex::new(self.rules, self.program).named);
        pinned
    }

    /// The steps that follow values from one function to another. Returns whether a function had to wait.
    fn across_bindings(
        &mut self,
        changed: &FxHashSet<Global>,
        workers: &mut Workers,
        mut room: Room,
    ) -> bool {
        let has_updates =
            self.rules.allows(Native::UpdateShape) && self.graph.nodes.iter().any(|node| node.has_updates);
        let contents = has_updates.then(|| Contents::of(self.program, &self.graph, workers));
        let known = self.touched.len();
        if let Some(contents) = &contents {
            self.run(Native::UpdateShape, |steps| {
                updates::show_shapes(steps.program, &steps.graph, contents, &mut room)
            });
        }
        let waiting = self.waiting_workers(changed, workers);
        let named = RuleIndex::new(self.rules, self.program).named;
        self.run(Native::Unbox, |steps| {
            let is_pinned = |name| named.contains(&name) || waiting.contains(&name);
            unbox::unbox(steps.program, &steps.graph, contents, &is_pinned, workers, steps.round, &mut room)
        });
        self.refresh_graph(known);
        !waiting.is_empty()
    }

    /// The recursive functions that changing code still calls, and the workers that may yet take those calls.
    fn waiting_workers(&self, changed: &FxHashSet<Global>, workers: &Workers) -> FxHashSet<Global> {
        let touched: FxHashSet<Global> = self.touched.iter().map(|entry| entry.0).collect();
        let is_changing = |&user: &u32| {
            let name = self.program.bindings.get_index(user as usize).map(|entry| entry.0);
            name.is_some_and(|name| changed.contains(name) || touched.contains(name))
        };
        let is_waiting = |&(function, _): &(Global, Global)| {
            let node = self.program.bindings.get_index_of(&function).map(|index| &self.graph.nodes[index]);
            node.is_some_and(|node| node.cycle.is_some() && node.users.iter().any(is_changing))
        };
        let pairs = workers.pairs().filter(|_| self.round.may_wait());
        pairs.filter(is_waiting).flat_map(<[Global; 2]>::from).collect()
    }
}
