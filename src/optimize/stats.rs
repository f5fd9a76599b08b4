//! What the optimizer reports: the JSON of `--stats`, and the facts behind `explain`.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::extract::Extracted;
use super::names;
use super::round::Outcome;
use super::settings::Settings;
use crate::ir::{Global, Program};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Stats {
    /// How often each enabled rule fired.
    pub rules: BTreeMap<String, u64>,
    pub bindings: Vec<BindingStats>,
}

/// One binding of the output. Sizes are in IR nodes.
#[derive(Clone, Debug, Serialize)]
pub struct BindingStats {
    pub name: String,
    /// The source binding that this one is, or is a copy or a worker of.
    pub origin: String,
    /// Its size after folding, with the callees that only it uses and with every optional call left in place.
    pub input_size: usize,
    pub output_size: usize,
    pub budget: usize,
    /// Summed over its rounds.
    pub enodes: usize,
    /// Whether no term of the e-graph met the budget.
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
    OverBudget { by: usize },
    NotWorthIt,
    TakesLambda,
    RuleOff,
    OutOfFuel,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::Never => f.write_str("its directive says never"),
            Reason::BelowArity => f.write_str("it has fewer arguments than its arity directive asks for"),
            Reason::Recursive => f.write_str("it is recursive"),
            Reason::Opaque => f.write_str("its code is not known at compile time"),
            Reason::OverBudget { by } => write!(f, "over budget by {by} nodes"),
            Reason::NotWorthIt => {
                f.write_str("not worth it: the call runs once, or its time is spent in further calls")
            }
            Reason::TakesLambda => {
                f.write_str("it is given a lambda, and is too large or too cold to copy for it")
            }
            Reason::RuleOff => f.write_str("the rule that would inline it is switched off"),
            Reason::OutOfFuel => f.write_str("the binding ran out of fuel"),
        }
    }
}

/// Gathers the figures of all rounds.
pub(super) struct Ledger<'s> {
    settings: &'s Settings,
    fired: Vec<u64>,
    /// The firings in the bindings being explained.
    explained: FxHashMap<Global, BTreeMap<String, u64>>,
    enodes: FxHashMap<Global, usize>,
    latest: FxHashMap<Global, Extracted>,
}

impl<'s> Ledger<'s> {
    pub fn new(settings: &'s Settings) -> Self {
        let fired = vec![0; settings.rules.rules().len()];
        Ledger {
            settings,
            fired,
            explained: FxHashMap::default(),
            enodes: FxHashMap::default(),
            latest: FxHashMap::default(),
        }
    }

    pub fn count(&mut self, binding: Global, rule: usize, times: u32) {
        self.fired[rule] += u64::from(times);
        if let Some(explained) = self.settings.explain.filter(|it| it.to_string() == names::source(binding)) {
            let name = self.settings.rules.rules()[rule].name.clone();
            *self.explained.entry(explained).or_default().entry(name).or_default() += u64::from(times);
        }
    }

    pub fn record(&mut self, outcome: Outcome) {
        for (rule, &times) in outcome.fired.iter().enumerate().filter(|entry| *entry.1 > 0) {
            self.count(outcome.name, rule, times);
        }
        *self.enodes.entry(outcome.name).or_default() += outcome.enodes;
        self.latest.insert(outcome.name, outcome.extracted);
    }

    /// The binding's size when it was last optimized.
    pub fn size(&self, binding: Global) -> usize {
        self.latest.get(&binding).map_or(0, |extracted| extracted.input_size)
    }

    /// `renamed` gives the final names of the generated bindings.
    pub fn finish(mut self, program: &Program, renamed: &FxHashMap<Global, Global>) -> Stats {
        let rules = self.settings.rules.rules().iter().zip(&self.fired).filter(|entry| entry.0.enabled);
        let former: FxHashMap<Global, Global> = renamed.iter().map(|(&old, &new)| (new, old)).collect();
        let current: FxHashMap<String, Global> =
            renamed.iter().map(|(old, &new)| (old.to_string(), new)).collect();
        let mut explained = self.explained.into_values().next();
        let bindings = program.bindings.iter().filter_map(|(name, binding)| {
            let former = former.get(name).unwrap_or(name);
            let Extracted { input_size, mut calls_left, dot, .. } = self.latest.remove(former)?;
            for call in &mut calls_left {
                call.callee = current
                    .get(&call.callee)
                    .map_or_else(|| names::stem(&call.callee).to_owned(), Global::to_string);
            }
            let (output_size, budget) = (binding.term()?.size(), self.settings.growth.budget(input_size));
            Some(BindingStats {
                name: name.to_string(),
                origin: names::source(*name),
                input_size,
                output_size,
                budget,
                enodes: self.enodes[former],
                fallback: output_size > budget,
                explanation: dot.map(|dot| Explanation {
                    rules: explained.take().unwrap_or_default(),
                    calls_left,
                    dot,
                }),
            })
        });
        Stats {
            bindings: bindings.collect(),
            rules: rules.map(|(rule, &fired)| (rule.name.clone(), fired)).collect(),
        }
    }
}
