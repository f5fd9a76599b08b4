//! What the optimizer reports: the JSON of `--stats`, and the facts behind `explain`.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::extract::Report;
use super::extract::accounts::Accounts;
use super::extract::size::{self, Bytes};
use super::graph::saturate::StopReason;
use super::names;
use super::settings::Settings;
use crate::ir::{Global, Program, Term, Value};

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
    pub bindings: Vec<BindingStats>,
}

impl Stats {
    /// What is left of the program's budget. A small program may always have a few long spellings.
    pub fn spare_bytes(&self) -> usize {
        const LEAST: Bytes = 500;
        (self.budget - self.output_size).max(LEAST) as usize
    }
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
    pub fn new(settings: &'s Settings) -> Self {
        let fired = vec![0; settings.rules.rules().len()];
        Ledger {
            settings,
            fired,
            graphs: BTreeMap::new(),
            explained: BTreeMap::new(),
            histories: FxHashMap::default(),
        }
    }

    pub fn count(&mut self, binding: Global, rule: usize, times: u32) {
        self.fired[rule] += u64::from(times);
        if self.settings.explain.is_some_and(|it| it.to_string() == names::source(binding)) {
            *self.explained.entry(self.settings.rules.rules()[rule].name.clone()).or_default() +=
                u64::from(times);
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
            budget: self.settings.growth.budget(accounts.source()),
            graphs: self.graphs,
            rules: rules.map(|(rule, &fired)| (rule.name.clone(), fired)).collect(),
            bindings,
        }
    }
}
