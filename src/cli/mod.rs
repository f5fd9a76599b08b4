//! The command line. Without a subcommand it compiles, with the flags that spago passes to a backend.

mod build;
mod compare;
mod explain;
mod files;
mod flags;
mod golden;
mod harness;
mod last_build;
mod lua;
mod opt;
mod optimizer_flags;
mod progress;
mod rule_files;
mod rules;
mod sources;
mod stubs;
mod temporary;
mod terminal;
mod trace;
mod uncaught;
mod vm;
mod workspace;

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic;
use std::process::{self, ExitCode};
use std::sync::Once;

use clap::{CommandFactory, Parser, Subcommand};
use miette::{MietteHandlerOpts, Result, miette};

use crate::optimize::RuleSet;
use crate::threads;

/// An optimizing compiler from PureScript's CoreFn to Lua.
#[derive(Parser)]
#[command(name = "moonegg", version, args_conflicts_with_subcommands = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    build: build::Args,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Write a Lua file to fill in for each module whose foreign imports have none
    Stubs(stubs::Args),
    /// List the rewrite rules, or test them for soundness
    #[command(subcommand)]
    Rules(rules::Command),
    /// Optimize a file of S-expression IR, and print the IR or the Lua
    Opt(opt::Args),
    /// Show what the optimizer did to one binding, and why
    Explain(explain::Args),
    /// Build and run entries under several configurations, and tabulate the differences
    Compare(compare::Args),
    /// Keep each entry's IR, Lua and output, and show how they change
    #[command(subcommand)]
    Golden(golden::Command),
    /// Rewrite a traceback or a profile in source terms, through a source map
    Trace(trace::Args),
    /// Run a Lua file on the embedded Lua 5.1
    Lua(lua::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command line `arguments`, of which the first is the program's name.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    // Unwrapped messages keep paths and names whole, for editors and for grep. Only a second hook is refused.
    _ = miette::set_hook(Box::new(|_| Box::new(MietteHandlerOpts::new().wrap_lines(false).build())));
    end_on_panic();
    dispatch(&arguments).unwrap_or_else(|report| {
        eprintln!("Error: {report:?}");
        ExitCode::FAILURE
    })
}

fn dispatch(arguments: &[OsString]) -> Result<ExitCode> {
    let (own, program_arguments) = build::split_after_run(arguments);
    if build::is_meant(arguments) {
        // Reading the command line and starting to link leave a thread free.
        threads::in_background(|| RuleSet::default().preload());
    }
    let cli = match Cli::try_parse_from(own) {
        Ok(cli) => cli,
        Err(usage) => {
            // Help and the version come this way too. clap's own `exit` would give 2 for a usage error.
            _ = usage.print();
            return Ok(status(!usage.use_stderr()));
        }
    };
    match cli.command {
        None => build::main(cli.build, own, program_arguments),
        Some(Command::Stubs(args)) => stubs::main(args),
        Some(Command::Rules(command)) => rules::main(command),
        Some(Command::Opt(args)) => opt::main(&args),
        Some(Command::Explain(args)) => explain::main(&args),
        Some(Command::Compare(args)) => compare::main(&args, own),
        Some(Command::Golden(command)) => golden::main(command),
        Some(Command::Trace(args)) => trace::main(args),
        Some(Command::Lua(args)) => lua::main(&args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "moonegg", &mut script);
            terminal::print(script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn status(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Turns a panic on any thread into an error that says how to go on.
fn end_on_panic() {
    static FIRST_PANIC: Once = Once::new();
    let print_backtrace = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        FIRST_PANIC.call_once(|| {
            if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
                print_backtrace(info);
            }
            let report = miette!(
                help = "this is a fault in moonegg: please report it. Meanwhile `--no-rule GROUP` switches off part \
                        of the optimizer, and `-O0` all of it. RUST_BACKTRACE=1 shows where it happened",
                "internal error: {}",
                info.to_string().replace('\n', " ")
            );
            // The panic may be about a closed stream.
            _ = writeln!(io::stderr(), "Error: {report:?}");
            temporary::remove_all_and(|| process::exit(1));
        })
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_are_consistent() {
        Cli::command().debug_assert();
    }
}
