//! What is compared: the command's own flags as the baseline, and that baseline with further flags.

use std::collections::BTreeSet;
use std::ffi::OsString;

use clap::Parser;
use miette::{Result, bail, miette};

use crate::Options;
use crate::cli::flags::CompileFlags;
use crate::cli::{Cli, Command};

#[derive(clap::Args)]
#[command(next_help_heading = "Configurations, each compared with the other flags alone")]
pub struct Variations {
    /// Further flags, such as '--rules my.rules' (repeatable)
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    config: Vec<String>,

    /// Switch off each rule, or each group, in turn
    #[arg(long, value_name = "WHAT")]
    ablate: Option<Ablation>,

    /// Try each of these budgets
    #[arg(long, value_name = "PERCENT,...", value_delimiter = ',')]
    sweep_growth: Vec<usize>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Ablation {
    Rules,
    Groups,
}

pub struct Configuration {
    pub name: String,
    pub options: Options,
    /// The budget, if this is one step of `--sweep-growth`.
    pub swept: Option<usize>,
}

/// Checks that a configuration holds nothing but flags that decide the code.
#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
struct OnlyFlags {
    #[command(flatten)]
    flags: CompileFlags,
}

impl Variations {
    /// The baseline comes first.
    pub fn configurations(
        &self,
        flags: &CompileFlags,
        command_line: &[OsString],
    ) -> Result<Vec<Configuration>> {
        let baseline = flags.options()?;
        let mut variations = self.config.clone();
        if let Some(ablation) = self.ablate {
            let rules = baseline.optimizer.iter().flat_map(|settings| settings.rules.rules());
            let names: BTreeSet<&String> = rules
                .filter(|rule| rule.enabled)
                .map(|rule| match ablation {
                    Ablation::Rules => &rule.name,
                    Ablation::Groups => &rule.group,
                })
                .collect();
            variations.extend(names.iter().map(|name| format!("--no-rule {name}")));
        }
        let mut variations: Vec<_> = variations.into_iter().map(|name| (name, None)).collect();
        variations
            .extend(self.sweep_growth.iter().map(|&percent| (format!("--growth {percent}"), Some(percent))));
        if variations.is_empty() {
            bail!(
                help = "add `--config FLAGS`, `--ablate` or `--sweep-growth`",
                "there is nothing to compare with"
            );
        }

        let mut configurations =
            vec![Configuration { name: "baseline".into(), options: baseline, swept: None }];
        for (name, swept) in variations {
            configurations.push(Configuration {
                options: with_flags(command_line, &name)?.options()?,
                name,
                swept,
            });
        }
        Ok(configurations)
    }
}

/// The flags of the command line, as if `further` had been typed at its end.
fn with_flags(command_line: &[OsString], further: &str) -> Result<CompileFlags> {
    let words = words(further);
    let typed = command_line.iter().take_while(|&word| word != "--").cloned();
    let parsed = OnlyFlags::try_parse_from(&words)
        .and_then(|_| Cli::try_parse_from(typed.chain(words.into_iter().map(OsString::from))));
    match parsed {
        Ok(Cli { command: Some(Command::Compare(args)), .. }) => Ok(args.flags),
        Ok(_) => unreachable!("the command line began with `compare`"),
        Err(error) => {
            let message = error.to_string();
            let cause = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
            Err(miette!(
                help = "`moonegg compare --help` lists the flags",
                "in --config '{further}': {cause}"
            ))
        }
    }
}

/// Splits at spaces, except between quotes.
fn words(flags: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut quote = None;
    for character in flags.chars() {
        match (quote, character) {
            (None, '"' | '\'') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (None, _) if character.is_whitespace() => words.push(String::new()),
            _ => words.last_mut().into_iter().for_each(|word| word.push(character)),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_keep_a_path_together() {
        assert_eq!(super::words(" --rules 'my rules/a\"b'  -O0"), ["--rules", "my rules/a\"b", "-O0"]);
    }
}
