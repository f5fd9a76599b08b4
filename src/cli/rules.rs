//! `moonegg rules`, and the reading of rule files.

use std::path::PathBuf;
use std::process::ExitCode;

use miette::{Report, Result, bail};

use super::{files, terminal};
use crate::optimize::RuleSet;
use crate::threads;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print every rule with its group and what it does
    List {
        /// Add the rules of a file, or of a folder's .rules files (repeatable)
        #[arg(long, value_name = "PATH")]
        rules: Vec<PathBuf>,
    },
}

pub fn main(command: Command) -> Result<ExitCode> {
    match command {
        Command::List { rules } => list(&load(&rules)?),
    }
}

/// The shipped rules, followed by those in `paths`.
pub fn load(paths: &[PathBuf]) -> Result<RuleSet> {
    threads::with_deep_stack(|| {
        let mut rules = RuleSet::default();
        for path in paths {
            let files =
                if path.is_dir() { files::with_extension(path, "rules")? } else { vec![path.clone()] };
            if files.is_empty() {
                bail!(help = "rule files end in .rules", "{} holds no rule file", path.display());
            }
            for file in files {
                let text = files::read_text(&file)?;
                rules
                    .add(&text)
                    .map_err(|error| Report::new(*error.in_file(&file.to_string_lossy(), &text)))?;
            }
        }
        Ok(rules)
    })
}

fn list(rules: &RuleSet) -> Result<ExitCode> {
    let row = |rule: &crate::optimize::Rule| {
        let kind = if rule.pattern.is_some() { "pattern" } else { "native" };
        [rule.name.clone(), rule.group.clone(), kind.to_owned(), rule.doc.clone()]
    };
    let mut rows: Vec<_> = rules.rules().iter().map(row).collect();
    rows.sort_by(|a, b| a[1].cmp(&b[1]));
    terminal::print(terminal::table(["rule", "group", "kind", "what it does"], &rows))?;
    Ok(ExitCode::SUCCESS)
}
