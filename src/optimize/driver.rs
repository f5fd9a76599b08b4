//! Takes a program through its rounds, and keeps track of which bindings are due for another.

use rustc_hash::FxHashSet;

use super::analysis::Plan;
use super::analysis::call_graph::CallGraph;
use super::build::library::Library;
use super::graph::facts::Trust;
use super::passes::{self, Restructured, order};
use super::rewrite::inline::SOLE_USE_NODES;
use super::rewrite::specialise::workers::Workers;
use super::round::{self, Limits, Outcomes};
use super::settings::Settings;
use super::stats::Ledger;
use super::{Error, Round, Stage};
use crate::ir::{Binding, Body, Global, Program, Term, lint};

/// A change of less than this fraction of a binding's size does not earn it another round.
const MINOR_CHANGE: usize = 200;
/// Specialised copies may add up to the size of the linked program, and this many nodes besides.
const COPY_ALLOWANCE_FLOOR: usize = 20_000;
/// Fuel follows size, so growth would compound from round to round. A program gets no more fuel once it is this
/// many times its linked size, and this many nodes besides.
const SIZE_LIMIT_FACTOR: usize = 6;
const SIZE_LIMIT_FLOOR: usize = 30_000;

pub struct Driver<'s> {
    program: Program,
    settings: &'s Settings,
    trust: Trust,
    ledger: Ledger<'s>,
    workers: Workers,
    /// The bindings whose terms differ from what the last round read.
    changed: FxHashSet<Global>,
    /// Those of them that another round may improve by itself.
    unfinished: FxHashSet<Global>,
    /// The plans have found nothing to do, and nothing has changed since.
    is_settled: bool,
    /// The nodes that specialised copies may still take.
    allowance: usize,
    size_limit: usize,
    /// Of the whole program, after the last round.
    size: usize,
    rounds: u32,
}

impl<'s> Driver<'s> {
    pub fn new(program: Program, settings: &'s Settings) -> Self {
        Driver {
            trust: Trust::of(&program),
            program,
            settings,
            ledger: Ledger::new(settings),
            workers: Workers::default(),
            changed: FxHashSet::default(),
            unfinished: FxHashSet::default(),
            is_settled: false,
            allowance: 0,
            size: 0,
            size_limit: 0,
            rounds: 0,
        }
    }

    pub fn finish(self) -> (Program, Ledger<'s>) {
        (self.program, self.ledger)
    }

    /// Runs a round, unless it would have nothing to do. Returns whether it ran.
    pub fn round(&mut self, stage: Stage, opens_stage: bool) -> Result<bool, Error> {
        let round = Round { number: self.rounds, stage, trust: self.trust };
        let restructured = (!round.is_first() && !self.is_settled).then(|| self.restructure(round));
        let is_waiting = restructured.as_ref().map_or(round.is_first(), |it| it.is_waiting);
        self.is_settled = self.changed.is_empty() && !is_waiting;
        let is_all_due = opens_stage && stage != Stage::Structure;
        if !is_all_due && self.changed.is_empty() {
            return Ok(false);
        }
        let graph =
            restructured.map_or_else(|| CallGraph::new(&self.program, &self.settings.rules), |it| it.graph);
        let outcomes = self.run_graphs(&graph, round, is_all_due);
        self.take_in(outcomes, round);

        // A plan and the graphs can undo each other for ever, and then the program's size stands still.
        let size = self.program.bindings.keys().map(|&name| self.ledger.size(name)).sum();
        if std::mem::replace(&mut self.size, size) == size && round.may_unbox() {
            self.changed.clear();
            self.unfinished.clear();
            self.is_settled = !is_waiting;
        }
        self.is_settled &= self.changed.is_empty();
        self.rounds += 1;
        if self.settings.lint {
            order::order(&mut self.program);
            lint::program(&self.program).map_err(|source| Error { round: self.rounds, source })?;
        }
        Ok(true)
    }

    fn restructure(&mut self, round: Round) -> Restructured {
        let rules = &self.settings.rules;
        let restructured =
            passes::restructure(&mut self.program, rules, &mut self.workers, &self.changed, round);
        for &(name, rule) in &restructured.touched {
            self.ledger.count(name, rule as usize, 1);
            self.changed.insert(name);
            self.unfinished.insert(name);
        }
        restructured
    }

    fn run_graphs(&mut self, graph: &CallGraph, round: Round, is_all_due: bool) -> Outcomes {
        let program = &self.program;
        let size: usize = graph.nodes.iter().map(|node| node.size).sum();
        if round.is_first() {
            self.allowance = COPY_ALLOWANCE_FLOOR + size;
            self.size_limit = SIZE_LIMIT_FLOOR + SIZE_LIMIT_FACTOR * size;
        }
        let plan = Plan::new(program, graph, &self.settings.rules, &self.workers, round, self.allowance);
        let has_changed: Vec<bool> =
            program.bindings.keys().map(|name| self.changed.contains(name)).collect();
        let is_due = |(index, name): (usize, &Global)| {
            let has_news = |target: usize| {
                let summary = &plan.summaries[target];
                let may_move_in = summary.sole_caller.is_some() && summary.size <= SOLE_USE_NODES;
                may_move_in && !plan.summaries[index].is_tiny
                    || has_changed[target] && summary.concerns_callers()
            };
            round.is_first()
                || round.is_last()
                || self.unfinished.contains(name)
                || is_all_due && graph.nodes[index].has_int_tests
                || graph.nodes[index].mentions.iter().any(|mention| has_news(mention.target as usize))
        };
        let due: Vec<bool> = program.bindings.keys().enumerate().map(is_due).collect();

        let room = if size > self.size_limit { 0 } else { self.size_limit };
        let mut limits = Limits { allowance: self.allowance, room };
        let library = Library::new(program, &plan, self.settings, &self.workers, round);
        let outcomes = round::run(&library, graph, &due, &mut limits);
        self.allowance = limits.allowance;
        if limits.room == 0 {
            self.size_limit = 0;
        }
        outcomes
    }

    /// Puts a round's results into the program, and notes what they have changed.
    fn take_in(&mut self, outcomes: Outcomes, round: Round) {
        self.changed.clear();
        self.unfinished.clear();
        self.program.bindings.retain(|name, _| outcomes.reached.contains(name));
        self.workers.extend(outcomes.workers);
        self.workers.retain(|name| outcomes.reached.contains(&name));
        for mut outcome in outcomes.optimized {
            let term = outcome.extracted.term.take();
            let unwritten = || Binding::new(Body::Term(Term::Values(Vec::new())));
            let binding = self.program.bindings.entry(outcome.name).or_insert_with(unwritten);
            if let Some(old) = binding.term_mut() {
                // A term of the same size has merely been rearranged.
                let (before, after) = (old.size(), outcome.extracted.input_size);
                if round.is_first() || before != after {
                    self.changed.insert(outcome.name);
                }
                if round.is_first()
                    || outcome.has_new_instances
                    || before.abs_diff(after) > before / MINOR_CHANGE
                {
                    self.unfinished.insert(outcome.name);
                }
                *old = term;
            }
            self.ledger.record(outcome);
        }
    }
}
