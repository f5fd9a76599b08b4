//! The optimizer: rounds of one e-graph per binding, with whole-program passes between them.
//!
//! ```text
//! (define Main.half (lambda (n) (Control.Bind.bind Data.Maybe.bindMaybe (new Data.Maybe.Just n) Main.split)))
//! =>
//! (define Main.half (lambda (n) (call Main.split n)))
//! ```
//!
//! The first round dissolves dictionaries and combinators, and leaves calls of workers and specialised copies.
//! Further rounds take in what the passes and saturation expose, until nothing changes. In each, extraction keeps the
//! program within its growth budget.

mod analysis;
mod build;
mod driver;
mod extract;
mod graph;
mod limits;
mod names;
mod passes;
mod rewrite;
mod round;
mod rules;
mod settings;
mod stats;

use std::borrow::Cow;

pub use graph::saturate::StopReason;
pub use rules::{Condition, Pattern, PatternRule, Rule, RuleSet, UnknownRule};
pub use settings::{Growth, SaturationLimits, Settings};
pub use stats::{BindingStats, CallLeft, Explanation, Reason, Stats, Step};

use self::driver::Driver;
use self::graph::facts::Trust;
use self::limits::{RANGE_ROUNDS, STRUCTURE_ROUNDS};
use self::rules::Native;
use crate::ir::{Program, lint};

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
    /// How often the program has been revised, after which the stages start again.
    revision: u32,
    number: u32,
    stage: Stage,
    trust: Trust,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Stage {
    Source,
    Structure,
    Ranges,
    Last,
}

impl Round {
    /// The number of the round that comes before the first in a program with continuation-passing code.
    const PREPARATION: u32 = u32::MAX;

    fn is_preparation(self) -> bool {
        self.number == Self::PREPARATION
    }

    /// No two rounds have the same, so it can set apart the names that they make.
    fn serial(self) -> u32 {
        self.revision << 16 | self.number
    }

    fn is_first(self) -> bool {
        self.stage == Stage::Source
    }

    fn holds_calls(self) -> bool {
        self.is_first() || self.number == 1 && self.stage == Stage::Structure
    }

    /// Before the second round, most calls that a worker would serve are about to be inlined.
    fn may_unbox(self) -> bool {
        self.number > 1 || self.stage > Stage::Structure
    }

    /// Whether a worker still waits for its recursive calls to reach it.
    fn may_wait(self) -> bool {
        self.stage == Stage::Structure && self.number <= 5
    }

    fn is_last(self) -> bool {
        self.stage == Stage::Last
    }
}

/// The stages, each with its most rounds.
const OPENING: &[(Stage, u32)] = &[(Stage::Source, 1), (Stage::Structure, STRUCTURE_ROUNDS)];
const CLOSING: &[(Stage, u32)] = &[(Stage::Ranges, RANGE_ROUNDS), (Stage::Last, 1)];

pub fn optimize(mut program: Program, settings: &Settings) -> Result<Optimized, Error> {
    keep_text_promises(&mut program);
    let mut settings = Cow::Borrowed(settings);
    if Driver::shares_actions(&program, &settings)? {
        settings.to_mut().rules.switch_off(Native::FreeAsCode);
    }
    let settings = &*settings;
    // The conversion is not a choice that extraction could take back, so it stands only if the result fits.
    let converted = Driver::in_direct_style(&program, settings)?.map(complete).transpose()?;
    match converted.filter(|it| it.stats.output_size <= it.stats.budget) {
        Some(optimized) => Ok(optimized),
        None => complete(Driver::new(program, settings)),
    }
}

fn complete(mut driver: Driver) -> Result<Optimized, Error> {
    driver.compile_free_monad()?;
    driver.run_stages(OPENING)?;
    driver.run_stages(CLOSING)?;
    Ok(driver.finish())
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
