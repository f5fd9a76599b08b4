//! What the optimizer reports: the JSON of `--stats`, and the facts behind `explain`.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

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
            Reason::NotWorthIt => f.write_str("not worth it: the call runs too rarely for its size"),
            Reason::RuleOff => f.write_str("the rule that would inline it is switched off"),
            Reason::OutOfFuel => f.write_str("the binding ran out of fuel"),
        }
    }
}
