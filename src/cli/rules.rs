//! `moonegg rules`: lists the rules, or tests them for soundness.

use std::path::PathBuf;
use std::process::ExitCode;

use miette::Result;
use rayon::prelude::*;

use super::flags::InputFlags;
use super::{rule_files, status, terminal};
use crate::optimize::{PatternRule, Rule, RuleSet};
use crate::rules_check::{self, Verdict};
use crate::{Options, threads};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print every rule with its group and what it does
    List {
        /// Add the rules of a file, or of a folder's .rules files (repeatable)
        #[arg(long, value_name = "PATH")]
        rules: Vec<PathBuf>,
    },
    /// Test pattern rules on generated values, and exit 1 if one is unsound or could not be exercised
    ///
    /// The functions that a rule names are taken from the project's CoreFn.
    Check {
        /// Rule files, or folders of them [default: the shipped rules]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,

        /// Do not fail for a rule that could not be exercised
        #[arg(long)]
        allow_unexercised: bool,

        #[command(flatten)]
        input: InputFlags,
    },
}

pub fn main(command: Command) -> Result<ExitCode> {
    match command {
        Command::List { rules } => list(&rule_files::load(&rules)?),
        Command::Check { paths, allow_unexercised, input } => {
            threads::with_deep_stack(|| check(&paths, allow_unexercised, &input))
        }
    }
}

fn list(rules: &RuleSet) -> Result<ExitCode> {
    let row = |rule: &Rule| {
        let kind = if rule.pattern.is_some() { "pattern" } else { "native" };
        [rule.name.clone(), rule.group.clone(), kind.to_owned(), rule.doc.clone()]
    };
    let mut rows: Vec<_> = rules.rules().iter().map(row).collect();
    rows.sort_by(|a, b| a[1].cmp(&b[1]));
    terminal::print(terminal::table(["rule", "group", "kind", "what it does"], &rows))?;
    Ok(ExitCode::SUCCESS)
}

fn check(paths: &[PathBuf], allow_unexercised: bool, input: &InputFlags) -> Result<ExitCode> {
    let options = input.applied_to(Options { optimizer: None, ..Options::default() });
    let all = rule_files::load(paths)?;
    let chosen = &all.rules()[if paths.is_empty() { 0 } else { RuleSet::default().rules().len() }..];
    let is_internal =
        |rule: &&Rule| paths.is_empty() && rule.pattern.as_deref().is_some_and(rules_check::names_own_code);
    let (internal, chosen): (Vec<&Rule>, Vec<&Rule>) = chosen.iter().partition(is_internal);
    let verdicts: Vec<(&Rule, Verdict)> = chosen
        .par_iter()
        .with_max_len(1)
        .copied()
        .filter_map(|rule| Some((rule, verdict(rule.pattern.as_ref()?, &options))))
        .collect();

    let (mut passed, mut unsound, mut untested) = (0, 0, 0);
    for (rule, verdict) in &verdicts {
        terminal::print(format!("{}: {verdict}\n", rule.name))?;
        match verdict {
            Verdict::Passed { .. } => passed += 1,
            Verdict::Refuted(_) => unsound += 1,
            Verdict::NotExercised(_) => untested += 1,
        }
    }
    terminal::print(format!("\n{passed} passed, {unsound} unsound, {untested} not exercised\n"))?;
    if untested > 0 {
        let remedy = if allow_unexercised { "" } else { " `--allow-unexercised` lets it pass." };
        terminal::print(format!("A rule that was not exercised may still be unsound.{remedy}\n"))?;
    }
    if paths.is_empty() {
        let native = chosen.len() - verdicts.len();
        terminal::print(format!(
            "The {native} native rules are not patterns, and this command does not test them.\n"
        ))?;
        terminal::print(format!(
            "Nor does it test {} rules about code that only the optimizer links.\n",
            internal.len()
        ))?;
    }
    Ok(status(unsound == 0 && (untested == 0 || allow_unexercised)))
}

/// Tests a rule in a program of the functions that it names.
fn verdict(rule: &PatternRule, options: &Options) -> Verdict {
    match rules_check::link(rule, options) {
        Ok(program) => rules_check::check(rule, program.as_ref()),
        Err(error) => {
            Verdict::NotExercised(format!("it needs the CoreFn of the functions that it names, but {error}"))
        }
    }
}
