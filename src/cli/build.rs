//! The command without a subcommand: write a Lua file, or run the program.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;
use miette::{IntoDiagnostic, Result, bail};

use super::flags::CompileFlags;
use super::vm::VmFlag;
use super::{Cli, files, last_build, progress, terminal};
use crate::golden::Listing;
use crate::link::EntryName;
use crate::{Compiled, threads};

#[derive(clap::Args)]
pub struct Args {
    /// An application (Module.binding) or a Lua module (Module)
    #[arg(short, long, default_value = "Main.main")]
    entry: EntryName,

    /// The Lua file to write
    #[arg(long, value_name = "FILE", default_value = "main.lua")]
    lua_output_file: PathBuf,

    /// Run an application instead of writing it. Whatever follows is passed to the program
    #[arg(long, value_name = "Module.binding")]
    run: Option<EntryName>,

    #[command(flatten)]
    vm: VmFlag,

    #[command(flatten)]
    pub flags: CompileFlags,

    #[command(flatten)]
    reports: Reports,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
struct Reports {
    /// Write the IR beside the Lua file, as .ir
    #[arg(long)]
    output_ir: bool,

    /// Write the syntax tree beside the Lua file, as .lua-ast
    #[arg(long)]
    output_lua_ast: bool,

    /// Write the rules that fired, and each binding's sizes, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,

    /// Print the time of each stage to stderr
    #[arg(long)]
    timings: bool,
}

/// Splits a command line after `--run Module.binding`. spago puts the program's arguments there, with no `--`.
pub fn split_after_run(arguments: &[OsString]) -> (&[OsString], &[OsString]) {
    let end = arguments.iter().enumerate().find_map(|(index, argument)| match argument.to_str()? {
        "--run" => Some(index + 2),
        joined => joined.starts_with("--run=").then_some(index + 1),
    });
    let in_subcommand = arguments.get(1).is_some_and(|first| !first.as_encoded_bytes().starts_with(b"-"));
    end.filter(|_| !in_subcommand).and_then(|end| arguments.split_at_checked(end)).unwrap_or((arguments, &[]))
}

pub fn main(args: Args, own: &[OsString], program_arguments: &[OsString]) -> Result<ExitCode> {
    match args.run {
        Some(entry) => run(&args, entry, program_arguments),
        None => write(&args, own),
    }
}

fn write(args: &Args, command_line: &[OsString]) -> Result<ExitCode> {
    terminal::print(format!("Compiling {} ...\n", args.entry))?;
    let compiled = progress::compile(args.entry, &args.flags.options()?)?;
    report(args, &compiled)?;
    last_build::record(&args.flags, command_line)?;
    files::write(&args.lua_output_file, &compiled.chunk.bytes)?;
    let path = std::path::absolute(&args.lua_output_file).into_diagnostic()?;
    terminal::print(format!("Wrote linked modules to {}\n", path.display()))?;
    // The process is about to end, which frees the program sooner than dropping it would.
    std::mem::forget(compiled);
    Ok(ExitCode::SUCCESS)
}

fn run(args: &Args, entry: EntryName, arguments: &[OsString]) -> Result<ExitCode> {
    if let EntryName::Module(_) = entry {
        bail!(help = format!("try `--run {entry}.main`"), "`--run` needs a binding, but {entry} is a module");
    }
    let arguments = match arguments {
        [first, rest @ ..] if first == "--" => rest,
        [first, ..] if is_own_flag(first) => {
            eprintln!("note: {} goes to the program; moonegg's own flags go before --run", first.display());
            arguments
        }
        _ => arguments,
    };
    let flags = if args.flags == CompileFlags::default() { last_build::flags()? } else { args.flags.clone() };
    let options = flags.options()?;
    let compiled = progress::compile(entry, &options)?;
    report(args, &compiled)?;
    let status = args.vm.choose(options.lua.target)?.run(&compiled.chunk.bytes, arguments);
    std::mem::forget(compiled);
    status
}

fn is_own_flag(argument: &OsString) -> bool {
    let Some(argument) = argument.to_str() else { return false };
    let long = argument.strip_prefix("--").and_then(|flag| flag.split('=').next());
    argument == "-O0" || long.is_some() && Cli::command().get_arguments().any(|own| own.get_long() == long)
}

fn report(args: &Args, compiled: &Compiled) -> Result<()> {
    let beside = |extension| args.lua_output_file.with_extension(extension);
    if args.reports.output_ir {
        files::write(&beside("ir"), Listing::Ir.render(compiled))?;
    }
    if args.reports.output_lua_ast {
        files::write(&beside("lua-ast"), threads::with_deep_stack(|| compiled.chunk.dump_ast()))?;
    }
    if let Some(path) = &args.reports.stats {
        files::write_json(path, &compiled.stats)?;
    }
    if args.reports.timings {
        for (stage, time) in &compiled.timings {
            eprintln!("{:<8} {:>9.1} ms", stage.name(), time.as_secs_f64() * 1e3);
        }
    }
    Ok(())
}
