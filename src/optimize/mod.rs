//! The optimizer: rounds of one e-graph per binding, with whole-program plans between them.
//!
//! ```text
//! (define Main.half (lambda (n) (Control.Bind.bind Data.Maybe.bindMaybe (new Data.Maybe.Just n) Main.split)))
//! =>
//! (define Main.half (lambda (n) (call Main.split n)))
//! ```
//!
//! The first round dissolves dictionaries and combinators, and leaves calls of workers and specialised copies.
//! Further rounds take in what the plans expose, until nothing changes. The last one spends the growth budget.

mod analysis;
mod build;
mod code;
mod cost;
mod extract;
mod language;
mod library;
mod names;
mod plan;
mod range;
mod round;
mod rules;
mod saturate;
mod settings;
mod stats;

use rustc_hash::FxHashSet;

pub use rules::{Condition, PatternRule, Rule, RuleSet, UnknownRule};
pub use settings::{Growth, Settings};
pub use stats::{BindingStats, CallLeft, Explanation, Reason, Stats};

use crate::ir::{Binding, Body, Global, Program, Term, lint};
use analysis::Trust;
use library::Library;
use plan::{CallGraph, Plan};
use stats::Ledger;

/// The most rounds of each stage between the first and the last.
const STRUCTURE_ROUNDS: u32 = 7;
const RANGE_ROUNDS: u32 = 2;
/// A change of less than this fraction of a binding's size does not earn it another round.
const MINOR_CHANGE: usize = 200;
/// Specialised copies may add up to the size of the linked program, and this many nodes besides.
const COPY_ALLOWANCE_FLOOR: usize = 20_000;
/// Fuel follows size, so growth would compound from round to round. A program gets no more fuel once it is this
/// many times its linked size, and this many nodes besides.
const SIZE_LIMIT_FACTOR: usize = 6;
const SIZE_LIMIT_FLOOR: usize = 30_000;

#[derive(Debug)]
pub struct Optimized {
    pub program: Program,
    pub stats: Stats,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("internal error: round {round} of the optimizer made ill-formed IR")]
#[diagnostic(help("please report this; -O0 compiles without the optimizer"))]
pub struct Error {
    round: u32,
    source: lint::LintError,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Round {
    number: u32,
    stage: Stage,
    trust: Trust,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Stage {
    Source,
    Structure,
    Ranges,
    Budget,
}

impl Round {
    fn is_first(self) -> bool {
        self.stage == Stage::Source
    }

    fn is_last(self) -> bool {
        self.stage == Stage::Budget
    }
}

pub fn optimize(mut program: Program, settings: &Settings) -> Result<Optimized, Error> {
    keep_text_promises(&mut program);
    let mut optimizer = Optimizer {
        trust: Trust::of(&program),
        program,
        settings,
        ledger: Ledger::new(settings),
        changed: FxHashSet::default(),
        unfinished: FxHashSet::default(),
        is_settled: false,
        allowance: 0,
        size: 0,
        size_limit: 0,
        rounds: 0,
    };
    for (stage, rounds) in [
        (Stage::Source, 1),
        (Stage::Structure, STRUCTURE_ROUNDS),
        (Stage::Ranges, RANGE_ROUNDS),
        (Stage::Budget, 1),
    ] {
        for index in 0..rounds {
            if !optimizer.round(stage, index == 0)? {
                break;
            }
        }
    }
    let Optimizer { mut program, ledger, .. } = optimizer;
    let renamed = names::shorten(&mut program);
    plan::order(&mut program);
    Ok(Optimized { stats: ledger.finish(&program, &renamed), program })
}

/// Inlining dissolves a lifted binding, but not the kind of text that its code can make.
fn keep_text_promises(program: &mut Program) {
    let lifted = program.bindings.values().filter(|binding| binding.term().is_some());
    let hardest = lifted.map(|binding| binding.promises.text).max().unwrap_or_default();
    for entry in program.entry.globals() {
        program
            .bindings
            .entry(entry)
            .and_modify(|entry| entry.promises.text = entry.promises.text.max(hardest));
    }
}

struct Optimizer<'s> {
    program: Program,
    settings: &'s Settings,
    trust: Trust,
    ledger: Ledger<'s>,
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

impl Optimizer<'_> {
    /// Runs a round, unless it would have nothing to do. Returns whether it ran.
    fn round(&mut self, stage: Stage, opens_stage: bool) -> Result<bool, Error> {
        let (round, rules) = (Round { number: self.rounds, stage, trust: self.trust }, &self.settings.rules);
        if !round.is_first() && !self.is_settled {
            for (name, rule) in plan::restructure(&mut self.program, rules, &self.changed, round) {
                self.ledger.count(name, rule as usize, 1);
                self.changed.insert(name);
                self.unfinished.insert(name);
            }
        }
        self.is_settled = self.changed.is_empty() && plan::may_unbox(round);
        let is_all_due = opens_stage && stage != Stage::Structure;
        if !is_all_due && self.changed.is_empty() {
            return Ok(false);
        }
        let program = &self.program;
        let graph = CallGraph::new(program, rules);
        let size: usize = graph.nodes.iter().map(|node| node.size).sum();
        if round.is_first() {
            self.allowance = COPY_ALLOWANCE_FLOOR + size;
            self.size_limit = SIZE_LIMIT_FLOOR + SIZE_LIMIT_FACTOR * size;
        }
        let plan = Plan::new(program, &graph, rules, round, self.allowance);
        let library = Library::new(program, &plan, self.settings, round);

        let name_of =
            |index: u32| *program.bindings.get_index(index as usize).expect("the index is a binding's").0;
        let targets = |index: u32| graph.nodes[index as usize].mentions.iter().map(|mention| mention.target);
        let has_changed: Vec<bool> =
            program.bindings.keys().map(|name| self.changed.contains(name)).collect();
        let is_due = |index: u32| {
            let has_news = |target: u32| {
                let summary = &plan.summaries[target as usize];
                summary.sole_caller.is_some()
                    && summary.size <= build::SOLE_USE_NODES
                    && !plan.summaries[index as usize].is_tiny
                    || has_changed[target as usize] && summary.concerns_callers()
            };
            round.is_first()
                || round.is_last()
                || self.unfinished.contains(&name_of(index))
                || is_all_due && graph.nodes[index as usize].has_int_tests
                || targets(index).any(has_news)
        };
        let mut room = if size > self.size_limit { 0 } else { self.size_limit };
        let outcomes = round::run(
            &library,
            |index| targets(index).map(name_of).collect(),
            is_due,
            &mut self.allowance,
            &mut room,
        );
        drop(library);
        if room == 0 {
            self.size_limit = 0;
        }

        self.changed.clear();
        self.unfinished.clear();
        self.program.bindings.retain(|name, _| outcomes.reached.contains(name));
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
        // A plan and the graphs can undo each other for ever, and then the program's size stands still.
        let size = self.program.bindings.keys().map(|&name| self.ledger.size(name)).sum();
        if std::mem::replace(&mut self.size, size) == size && plan::may_unbox(round) {
            self.changed.clear();
            self.unfinished.clear();
            self.is_settled = true;
        }
        self.is_settled &= self.changed.is_empty();
        self.rounds += 1;
        if self.settings.lint {
            plan::order(&mut self.program);
            lint::program(&self.program).map_err(|source| Error { round: self.rounds, source })?;
        }
        Ok(true)
    }
}
