//! The optimizer.
#![allow(dead_code)]

mod language;
mod rules;
mod settings;
mod stats;

pub use rules::{Condition, PatternRule, Rule, RuleSet, UnknownRule};
pub use settings::{Growth, Settings};
pub use stats::{BindingStats, CallLeft, Explanation, Reason, Stats};

use crate::ir::Program;

#[derive(Debug)]
pub struct Optimized {
    pub program: Program,
    pub stats: Stats,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("internal error: the optimizer made ill-formed IR: {0}")]
#[diagnostic(help("please report this; -O0 compiles without the optimizer"))]
pub struct Error(String);

pub fn optimize(program: Program, _settings: &Settings) -> Result<Optimized, Error> {
    Ok(Optimized { program, stats: Stats::default() })
}
