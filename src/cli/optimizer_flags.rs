//! The flags that decide what the optimizer does.

use std::path::PathBuf;

use clap::ValueEnum;
use miette::Result;

use super::rule_files;
use crate::optimize::{Growth, SaturationLimits, Settings};

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct OptimizerFlags {
    /// Whether to optimize [default: 1]
    #[arg(short = 'O', value_name = "LEVEL")]
    level: Option<Level>,

    /// Add the rules of a file, or of a folder's .rules files (repeatable)
    #[arg(long, value_name = "PATH")]
    pub rules: Vec<PathBuf>,

    /// Switch off a rule or a group (repeatable)
    #[arg(long, value_name = "NAME-OR-GROUP")]
    no_rule: Vec<String>,

    #[arg(long, value_name = "PERCENT", help = with_default("How much larger than its source a binding or the program may be", Growth::DEFAULT.percent))]
    growth: Option<usize>,

    #[arg(long, value_name = "NODES", help = with_default("The growth that any binding is allowed", Growth::DEFAULT.floor))]
    growth_floor: Option<usize>,

    #[arg(long, value_name = "N", help = with_default("The nodes that saturation may add to an e-graph", SaturationLimits::DEFAULT.nodes))]
    node_limit: Option<usize>,

    #[arg(long, value_name = "N", help = with_default("The iterations of saturation in an e-graph", SaturationLimits::DEFAULT.iterations))]
    iteration_limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Level {
    /// Skip the e-graph
    #[value(name = "0")]
    Off,
    /// Optimize
    #[value(name = "1")]
    On,
}

pub fn with_default(help: &str, default: usize) -> String {
    format!("{help} [default: {default}]")
}

impl OptimizerFlags {
    /// `None` skips the optimizer.
    pub fn settings(&self) -> Result<Option<Settings>> {
        if self.level == Some(Level::Off) {
            return Ok(None);
        }
        let mut rules = rule_files::load(&self.rules)?;
        for name in &self.no_rule {
            rules.disable(name)?;
        }
        let growth = Growth {
            percent: self.growth.unwrap_or(Growth::DEFAULT.percent),
            floor: self.growth_floor.unwrap_or(Growth::DEFAULT.floor),
        };
        let saturation = SaturationLimits {
            nodes: self.node_limit.unwrap_or(SaturationLimits::DEFAULT.nodes),
            iterations: self.iteration_limit.unwrap_or(SaturationLimits::DEFAULT.iterations),
        };
        Ok(Some(Settings { rules, growth, saturation, ..Settings::default() }))
    }
}
