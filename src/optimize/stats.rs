//! What the optimizer reports: the JSON of `--stats`, and the facts behind `explain`.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::extract::Report;
use super::extract::accounts::Accounts;
use super::extract::size::{self, Bytes};
use super::graph::saturate::StopReason;
use super::names;
use super::rules::written::{Progress, Rewriter};
use super::settings::Settings;
use crate::ir::{Global, Program, Term, Value, print};

/// Sizes are estimates of the bytes of Lua.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stats {
    /// The size of the linked program, with the growth that directives and the user's rules have asked for.
    pub input_size: Bytes,
    pub output_size: Bytes,
    pub budget: Bytes,
    /// How many graphs stopped for each reason, over all rounds.
    pub graphs: BTreeMap<StopReason, u64>,
    /// How often each enabled rule fired.
    pub rules: BTreeMap<String, u64>,
    /// The user's rules that could not fire, each with the names that the program lacks.
    pub missing_names: BTreeMap<String, Vec<String>>,
    pub bindings: Vec<BindingStats>,
    /// With `Settings::explain`: what became of that binding and of those made from it.
    #[serde(skip)]
    pub steps: Vec<Step>,
    /// With `Settings::explain`: each of the user's rules that did not fire there, and how far it got.
    #[serde(skip)]
    pub idle_rules: Vec<(String, String)>,
}

impl Stats {
    /// What is left of the program's budget. A small program may always have a few long spellings.
    pub fn spare_bytes(&self) -> usize {
        const LEAST: Bytes = 500;
        (self.budget - self.output_size).max(LEAST) as usize
    }
}

/// One link of the chain from a binding's source to its chosen term.
#[derive(Clone, Debug)]
pub struct Step {
    pub binding: String,
    /// The rules that fired, each with how often.
    pub rules: Vec<(String, u32)>,
    /// The binding afterwards, as IR.
    pub code: String,
    pub size: Bytes,
}

/// One binding of the output.
#[derive(Clone, Debug, Serialize)]
pub struct BindingStats {
    pub name: String,
    /// The source binding that this one is, or is a copy or a worker of.
    pub origin: String,
    /// Its size as linked, and what it has inherited from code that vanished into it.
    pub input_size: Bytes,
    pub output_size: Bytes,
    pub budget: Bytes,
    /// Summed over its rounds.
    pub enodes: usize,
    /// Why each of its graphs stopped growing, round by round.
    pub stop_reasons: Vec<StopReason>,
    /// It is over its budget, although it has no choice left to take back.
    pub fallback: bool,
    /// Present for the bindings made from `Settings::explain`.
    #[serde(skip)]
    pub explanation: Option<Explanation>,
}

#[derive(Clone, Debug, Default)]
pub struct Explanation {
    pub rules: BTreeMap<String, u64>,
    pub calls_left: Vec<CallLeft>,
    /// The last e-graph in Graphviz's language, with the chosen nodes filled.
    pub dot: String,
}

#[derive(Clone, Debug)]
pub struct CallLeft {
    pub callee: String,
    pub reason: Reason,
}

/// Why a call of a known function was not inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Never,
    BelowArity,
    Recursive,
    Opaque,
    OverBudget { growth: Bytes },
    CopyRefused,
    NotWorthIt,
    TakesLambda,
    RuleOff,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::Never => f.write_str("its directive says never"),
            Reason::BelowArity => f.write_str("it has fewer arguments than its arity directive asks for"),
            Reason::Recursive => f.write_str("it is recursive"),
            Reason::Opaque => f.write_str("its code is not known at compile time"),
            Reason::OverBudget { growth } => write!(f, "over budget: its body would add {growth} bytes"),
            Reason::CopyRefused => f.write_str("a copy for these arguments is not worth its size"),
            Reason::NotWorthIt => f.write_str("not worth it: its body saves too little time for its size"),
            Reason::TakesLambda => {
                f.write_str("it is given a lambda, and is too large or too cold to copy for it")
            }
            Reason::RuleOff => f.write_str("the rule that would inline it is switched off"),
        }
    }
}

/// Gathers the figures of all rounds.
pub struct Ledger<'s> {
    settings: &'s Settings,
    fired: Vec<u64>,
    graphs: BTreeMap<StopReason, u64>,
    /// The firings in the bindings being explained.
    explained: BTreeMap<String, u64>,
    histories: FxHashMap<Global, History>,
    missing_names: Vec<(usize, Vec<String>)>,
    /// The firings in the bindings being explained that are in no step yet.
    recent: IndexMap<Global, IndexMap<usize, u32>>,
    steps: Vec<(Global, Step)>,
    /// By the position of a rule of the user's.
    progress: BTreeMap<usize, Progress>,
}

#[derive(Default)]
struct History {
    enodes: usize,
    stop_reasons: Vec<StopReason>,
    /// The latest reason for keeping a call of each function.
    refused: FxHashMap<Global, Reason>,
    dot: Option<String>,
}

impl<'s> Ledger<'s> {
    pub fn new(settings: &'s Settings, program: &Program) -> Self {
        let fired = vec![0; settings.rules.rules().len()];
        Ledger {
            settings,
            fired,
            graphs: BTreeMap::new(),
            explained: BTreeMap::new(),
            histories: FxHashMap::default(),
            missing_names: settings.rules.missing_names(program),
            recent: IndexMap::new(),
            steps: Vec::new(),
            progress: BTreeMap::new(),
        }
    }

    fn rule_name(&self, position: usize) -> String {
        self.settings.rules.rules()[position].name.clone()
    }

    /// Ends a step of the bindings being explained, and sees how far the user's rules get in them.
    pub fn observe(&mut self, program: &Program, rewriter: Option<&Rewriter>) {
        for (name, fired) in std::mem::take(&mut self.recent) {
            let Some(binding) = program.bindings.get(&name) else { continue };
            let code = print::binding(name, binding);
            if self.steps.iter().rfind(|step| step.0 == name).is_none_or(|step| step.1.code != code) {
                let rules = fired.into_iter().map(|(rule, times)| (self.rule_name(rule), times)).collect();
                let size = size::of_binding(name, binding);
                self.steps.push((name, Step { binding: String::new(), rules, code, size }));
            }
        }
        let Some(rewriter) = rewriter else { return };
        let explained = program.bindings.iter().filter(|entry| self.settings.explains(*entry.0));
        let found: Vec<_> =
            explained.filter_map(|entry| entry.1.term()).flat_map(|it| rewriter.progress(it)).collect();
        for (rule, progress) in found {
            let furthest = self.progress.entry(rule).or_default();
            *furthest = progress.max(*furthest);
        }
    }

    fn idle_rules(&self) -> Vec<(String, String)> {
        let missing = self
            .missing_names
            .iter()
            .map(|(rule, names)| (*rule, format!("the program has no {}", names.join(", "))));
        let tried = self.progress.iter().map(|(&rule, progress)| (rule, progress.to_string()));
        let idle: BTreeMap<usize, String> = tried.chain(missing).collect();
        let describe = |(rule, how_far): (usize, String)| match self.fired[rule] {
            0 => (self.rule_name(rule), how_far),
            _ => (self.rule_name(rule), "it fired, but only in other bindings".to_owned()),
        };
        idle.into_iter().map(describe).filter(|entry| !self.explained.contains_key(&entry.0)).collect()
    }

    pub fn count(&mut self, binding: Global, rule: usize, times: u32) {
        self.fired[rule] += u64::from(times);
        if self.settings.explains(binding) {
            *self.explained.entry(self.rule_name(rule)).or_default() += u64::from(times);
            *self.recent.entry(binding).or_default().entry(rule).or_default() += times;
        }
    }

    pub fn record(&mut self, binding: Global, report: Report, fired: &[u32]) {
        for (rule, &times) in fired.iter().enumerate().filter(|entry| *entry.1 > 0) {
            self.count(binding, rule, times);
        }
        *self.graphs.entry(report.stop_reason).or_default() += 1;
        let history = self.histories.entry(binding).or_default();
        history.enodes += report.enodes;
        history.stop_reasons.push(report.stop_reason);
        for (callee, reason) in report.calls {
            match reason {
                Some(reason) => drop(history.refused.insert(callee, reason)),
                None => drop(history.refused.entry(callee).or_insert(Reason::TakesLambda)),
            }
        }
        history.dot = report.dot;
    }

    /// `renamed` gives the final names of the generated bindings.
    pub fn finish(
        mut self,
        program: &Program,
        accounts: &Accounts,
        renamed: &FxHashMap<Global, Global>,
    ) -> Stats {
        let current = |name: Global| renamed.get(&name).copied().unwrap_or(name);
        self.recent = std::mem::take(&mut self.recent).into_iter().map(|it| (current(it.0), it.1)).collect();
        self.observe(program, None);
        let steps =
            self.steps.drain(..).map(|(name, step)| Step { binding: names::shown(current(name)), ..step });
        let (steps, idle_rules) = (steps.collect(), self.idle_rules());
        let missing_names =
            self.missing_names.iter().map(|it| (self.rule_name(it.0), it.1.clone())).collect();
        let rules = self.settings.rules.rules().iter().zip(&self.fired).filter(|entry| entry.0.enabled);
        let formerly: FxHashMap<Global, Global> = renamed.iter().map(|(&old, &new)| (new, old)).collect();
        let former = |name: Global| formerly.get(&name).copied().unwrap_or(name);
        let (mut bindings, mut total) = (Vec::new(), 0);
        for (&name, binding) in &program.bindings {
            let output_size = size::of_binding(name, binding);
            total += output_size;
            let (Some(history), Some(term)) = (self.histories.remove(&former(name)), binding.term()) else {
                continue;
            };
            let input_size = accounts.of(former(name));
            let budget = self.settings.growth.budget(input_size);
            let explanation = history.dot.map(|dot| {
                let mut calls_left = Vec::new();
                term.walk(&mut |term| {
                    if let Term::Call(Value::Global(callee), _) = *term
                        && let Some(&reason) = history.refused.get(&former(callee))
                    {
                        calls_left.push(CallLeft { callee: callee.to_string(), reason });
                    }
                });
                Explanation { rules: std::mem::take(&mut self.explained), calls_left, dot }
            });
            bindings.push(BindingStats {
                name: name.to_string(),
                origin: names::source(name),
                input_size,
                output_size,
                budget,
                enodes: history.enodes,
                stop_reasons: history.stop_reasons,
                fallback: output_size > budget,
                explanation,
            });
        }
        Stats {
            input_size: accounts.source(),
            output_size: total,
            budget: accounts.budget_of_program(),
            graphs: self.graphs,
            rules: rules.map(|(rule, &fired)| (rule.name.clone(), fired)).collect(),
            missing_names,
            bindings,
            steps,
            idle_rules,
        }
    }
}
