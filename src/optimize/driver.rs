//! Takes a program through its rounds.

mod agenda;
mod revisions;

use rustc_hash::FxHashSet;

use self::agenda::Agenda;
use super::analysis::call_graph::CallGraph;
use super::analysis::{Plan, fingerprint};
use super::build::library::Library;
use super::extract::Extracted;
use super::extract::accounts::Accounts;
use super::extract::budget::Terms;
use super::extract::refusals::Refusals;
use super::extract::room::Room;
use super::extract::size::Bytes;
use super::graph::facts::Trust;
use super::limits::{MINOR_SHRINKING, TRADING_ROUND};
use super::names;
use super::passes::{self, Restructured, continuations, order};
use super::rewrite::specialise::workers::Workers;
use super::round::{self, Outcome, Outcomes};
use super::rules::Native;
use super::rules::written::Rewriter;
use super::settings::Settings;
use super::stats::Ledger;
use super::{Error, Optimized, Round, Stage};
use crate::ir::{Binding, Body, Global, IntModel, Program, Term, lint};

pub struct Driver<'s> {
    program: Program,
    settings: &'s Settings,
    trust: Trust,
    ledger: Ledger<'s>,
    workers: Workers,
    accounts: Accounts,
    refusals: Refusals,
    /// Of the program as it stands, unless a round has changed that.
    graph: Option<CallGraph>,
    agenda: Agenda,
    /// The passes have found nothing to do, and nothing has changed since.
    is_settled: bool,
    /// The free monad has been made opaque, and further revisions have to define it.
    has_free_monad: bool,
    revisions: u32,
    rounds: u32,
    /// Each round that runs out of work halves that of the later ones, which would only try the same again.
    exhausted_rounds: u32,
}

impl<'s> Driver<'s> {
    pub fn new(program: Program, settings: &'s Settings) -> Self {
        let graph = CallGraph::new(&program, &settings.rules);
        let mut driver = Driver {
            trust: Trust::of(&program),
            accounts: Accounts::new(&program, &graph, settings.growth),
            refusals: Refusals::default(),
            graph: Some(graph),
            ledger: Ledger::new(settings, &program),
            program,
            settings,
            workers: Workers::default(),
            agenda: Agenda::default(),
            is_settled: false,
            has_free_monad: false,
            revisions: 0,
            rounds: 0,
            exhausted_rounds: 0,
        };
        driver.replace_library();
        driver.replace_free_monad();
        driver
    }

    /// The budget is still measured from the library's own code.
    fn replace_library(&mut self) {
        if self.settings.rules.allows(Native::ReplaceLibrary) {
            let room = Room(self.accounts.budget_of_program() - self.accounts.source());
            for name in passes::library::replace(&mut self.program, room) {
                self.ledger.count(name, Native::ReplaceLibrary as usize, 1);
                self.graph = None;
            }
        }
    }

    pub fn finish(mut self) -> Optimized {
        self.accounts.link(continuations::depth::guard(&mut self.program));
        let budget = self.accounts.budget_of_program();
        if self.settings.rules.allows(Native::IndexString) {
            for name in passes::characters::index_strings(&mut self.program, budget) {
                self.ledger.count(name, Native::IndexString as usize, 1);
            }
        }
        for (name, rule) in passes::linear::run(&mut self.program, &self.settings.rules, budget) {
            self.ledger.count(name, rule as usize, 1);
        }
        if self.program.ints == IntModel::Wrap && self.settings.rules.allows(Native::OneSidedWrap) {
            for name in passes::overflows::mark_sides(&mut self.program, &self.settings.rules) {
                self.ledger.count(name, Native::OneSidedWrap as usize, 1);
            }
        }
        let renamed = names::shorten(&mut self.program);
        order::order(&mut self.program);
        Optimized {
            stats: self.ledger.finish(&self.program, &self.accounts, &renamed),
            program: self.program,
        }
    }

    /// Brings continuation-passing code into direct style, if it can. A round first dissolves the dictionaries around that
    /// code, and leaves the code itself as it is. What results is the source of the other rounds.
    pub fn in_direct_style(program: &Program, settings: &'s Settings) -> Result<Option<Self>, Error> {
        if !continuations::is_due(program, &settings.rules) {
            return Ok(None);
        }
        let mut program = program.clone();
        continuations::inline_adaptors(&mut program);
        let mut driver = Driver::new(program, settings);
        let round =
            Round { revision: 0, number: Round::PREPARATION, stage: Stage::Source, trust: driver.trust };
        driver.rewrite_written_code(round);
        let graph = driver.graph.take().unwrap_or_else(|| CallGraph::new(&driver.program, &settings.rules));
        let outcomes = driver.run_graphs(&graph, round, true);
        driver.take_in(outcomes, &graph, round);
        let workers = std::mem::take(&mut driver.workers);
        continuations::call_workers(&mut driver.program, &workers);
        let prepared = fingerprints_of(&driver.program);
        let Some(fired) = continuations::run(&mut driver.program, &settings.rules, &workers) else {
            return Ok(None);
        };
        fired.into_iter().for_each(|(name, rule)| driver.ledger.count(name, rule as usize, 1));
        driver.refusals.forget_sites();
        driver.agenda.end_preparation();
        fingerprints_of(&driver.program).difference(&prepared).for_each(|entry| driver.agenda.touch(entry.0));
        driver.accounts.hold_back_growth();
        order::order(&mut driver.program);
        driver.lint()?;
        Ok(Some(driver))
    }

    fn lint(&mut self) -> Result<(), Error> {
        if self.settings.lint {
            order::order(&mut self.program);
            lint::program(&self.program).map_err(|source| Error { round: self.rounds, source })?;
        }
        Ok(())
    }

    pub fn run_stages(&mut self, stages: &[(Stage, u32)]) -> Result<(), Error> {
        for &(stage, rounds) in stages {
            for index in 0..rounds {
                if !self.round(stage, index == 0)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Runs a round, unless it would have nothing to do. Returns whether it ran.
    fn round(&mut self, stage: Stage, opens_stage: bool) -> Result<bool, Error> {
        let round = Round { revision: self.revisions, number: self.rounds, stage, trust: self.trust };
        self.rewrite_written_code(round);
        let is_waiting = round.is_first() || !self.is_settled && self.restructure(round);
        self.is_settled = self.agenda.changed().is_empty() && !is_waiting;
        if (!opens_stage || stage == Stage::Structure) && self.agenda.changed().is_empty() {
            return Ok(false);
        }
        let graph = self.graph.take().unwrap_or_else(|| CallGraph::new(&self.program, &self.settings.rules));
        let outcomes = self.run_graphs(&graph, round, opens_stage);
        let (before, after) = (graph.size(), outcomes.size);
        self.take_in(outcomes, &graph, round);
        if self.is_stalled(round, before, after) {
            self.agenda.forget_changes();
        }
        self.is_settled = self.agenda.changed().is_empty() && !is_waiting;
        self.rounds += 1;
        self.lint()?;
        Ok(true)
    }

    /// Whether further rounds are pointless, after one that has taken the program from one size to another.
    fn is_stalled(&self, round: Round, before: Bytes, after: Bytes) -> bool {
        // With every choice refused, it is growing by its wrappers alone.
        let is_overfull = after > before.max(self.accounts.for_choices());
        // Without room, and without making any, it only trades one site for another.
        let is_trading = round.stage == Stage::Structure
            && round.number >= TRADING_ROUND
            && !self.accounts.has_room(after)
            && before - after < before / MINOR_SHRINKING;
        is_overfull && !round.is_first() || is_trading
    }

    /// Gives the user's rules about binders their turn at the code that has changed.
    fn rewrite_written_code(&mut self, round: Round) {
        let rewriter = Rewriter::new(self.settings, &self.program, round);
        self.ledger.observe(&self.program, Some(&rewriter));
        for (name, rewritten) in rewriter.run(self.agenda.changed(), &self.accounts) {
            if rewritten.is_demanded {
                self.accounts.raise(name, self.accounts.of(name) + rewritten.growth);
            }
            rewritten.chain.into_iter().for_each(|rule| self.ledger.count(name, rule, 1));
            *self.program.bindings[&name].term_mut().expect("only a term is rewritten") = rewritten.term;
            self.agenda.touch(name);
            self.graph = None;
        }
        self.ledger.observe(&self.program, None);
    }

    /// Returns whether a pass was put off.
    fn restructure(&mut self, round: Round) -> bool {
        let Restructured { touched, is_waiting, graph } = passes::restructure(
            &mut self.program,
            &self.settings.rules,
            &mut self.workers,
            self.agenda.changed(),
            &self.accounts,
            round,
        );
        for (name, rule) in touched {
            self.ledger.count(name, rule as usize, 1);
            self.agenda.touch(name);
            if let Some(index) = self.program.bindings.get_index_of(&name)
                && (rule == Native::TailJoin || self.accounts.of(name) == 0)
            {
                self.accounts.raise(name, graph.nodes[index].bytes);
            }
        }
        self.graph = Some(graph);
        is_waiting
    }

    fn run_graphs(&mut self, graph: &CallGraph, round: Round, opens_stage: bool) -> Outcomes {
        let program = &self.program;
        let plan = Plan::new(program, graph, &self.settings.rules, &self.workers, round);
        let terms = Terms::new(&self.accounts, program, graph, round.stage);
        let library =
            Library::new(program, &plan, self.settings, &self.workers, round, terms, &self.refusals);
        let due = self.agenda.due(&library, graph, opens_stage);
        let work_limit = round::work_limit(&self.accounts) >> self.exhausted_rounds;
        let outcomes = round::run(&library, graph, &due, &mut self.accounts, work_limit);
        self.exhausted_rounds += u32::from(outcomes.has_run_out);
        outcomes
    }

    /// Puts a round's results into the program, and notes what they have changed.
    fn take_in(&mut self, mut outcomes: Outcomes, graph: &CallGraph, round: Round) {
        self.agenda.forget_changes();
        for outcome in outcomes.optimized {
            let entry = self.program.bindings.entry(outcome.name);
            self.agenda.note(&outcome, graph.nodes.get(entry.index()).map_or(0, |node| node.bytes), round);
            let Outcome { name, extracted: Extracted { term, report, fired, refused, .. }, .. } = outcome;
            refused
                .into_iter()
                .for_each(|(signature, is_hopeless)| self.refusals.note(signature, is_hopeless));
            let binding = entry.or_insert_with(|| Binding::new(Body::Term(Term::Values(Vec::new()))));
            *binding.term_mut().expect("only a term gets a graph") = term;
            self.ledger.record(name, report, &fired);
        }
        if round.is_first() {
            // Source code has yet to meet the passes and the later rules, whether or not this round has changed it.
            let is_source = |name: &Global| round.revision == 0 || self.agenda.changed().contains(name);
            let terms = outcomes.reached.iter().filter(|name| self.program.bindings[*name].term().is_some());
            let sources: Vec<Global> = terms.copied().filter(is_source).collect();
            sources.into_iter().for_each(|name| self.agenda.touch(name));
            self.keep_for_rules(&mut outcomes.reached);
        }
        self.program.bindings.retain(|name, _| outcomes.reached.contains(name));
        self.refusals.trials = outcomes.trials;
        self.workers.extend(outcomes.workers);
        self.workers.retain(|name| outcomes.reached.contains(&name));
    }

    /// Adds what the rules about the calls that are still held will need in the next round.
    fn keep_for_rules(&self, reached: &mut FxHashSet<Global>) {
        let mut pending = self.settings.rules.called_globals(|global| reached.contains(global));
        while let Some(global) = pending.pop() {
            if let Some(binding) = self.program.bindings.get(&global).filter(|_| reached.insert(global)) {
                binding.for_each_global(&mut |global| pending.push(global));
            }
        }
    }
}

fn fingerprints_of(program: &Program) -> FxHashSet<(Global, u64)> {
    program.bindings.iter().filter_map(|(&name, it)| Some((name, fingerprint::of(it.term()?)))).collect()
}
