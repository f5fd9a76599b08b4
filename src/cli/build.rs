//! The command without a subcommand: write a Lua file, or run the program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::CommandFactory;
use miette::{IntoDiagnostic, Report, Result, bail, miette};

use super::flags::CompileFlags;
use super::vm::VmFlag;
use super::{Cli, files, last_build, progress, sources, trace, uncaught};
use crate::corefn::Name;
use crate::golden::Listing;
use crate::ir::{Positions, Text};
use crate::link::{self, EntryName};
use crate::source_map::SourceMap;
use crate::{Compiled, Error, Options, threads};

#[derive(clap::Args)]
pub struct Args {
    /// An application (Module.binding), or a Lua module (Module; repeatable) [default: Main.main]
    #[arg(short, long = "entry", value_name = "ENTRY")]
    entries: Vec<EntryName>,

    /// The Lua file to write [default: main.lua]
    #[arg(long, value_name = "FILE")]
    lua_output_file: Option<PathBuf>,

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
    /// Write a source map beside the Lua file, as .lua.map
    #[arg(long)]
    source_map: bool,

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

/// Whether the command line names no subcommand.
pub fn is_meant(arguments: &[OsString]) -> bool {
    arguments.get(1).is_none_or(|first| first.as_encoded_bytes().starts_with(b"-"))
}

/// Splits a command line after `--run Module.binding`. spago puts the program's arguments there, with no `--`.
pub fn split_after_run(arguments: &[OsString]) -> (&[OsString], &[OsString]) {
    let end = arguments.iter().enumerate().find_map(|(index, argument)| match argument.to_str()? {
        "--run" => Some(index + 2),
        joined => joined.starts_with("--run=").then_some(index + 1),
    });
    end.filter(|_| is_meant(arguments))
        .and_then(|end| arguments.split_at_checked(end))
        .unwrap_or((arguments, &[]))
}

pub fn main(args: Args, own: &[OsString], program_arguments: &[OsString]) -> Result<ExitCode> {
    match args.run {
        Some(entry) => run(&args, entry, program_arguments),
        None => write(&args, own),
    }
}

pub fn or_default(entries: &[EntryName]) -> Vec<EntryName> {
    let main = EntryName::Application(Name { module: Text::new("Main"), item: Text::new("main") });
    if entries.is_empty() { vec![main] } else { entries.into() }
}

/// Who chose the entries, which decides what it means if one is absent.
#[derive(Clone, Copy, PartialEq)]
enum Chooser {
    /// Someone typed them, or this is no spago workspace.
    User,
    /// They are in `spago.yaml`. spago calls the backend after every build, even one of other packages.
    Configuration,
    /// The workspace may be a library's.
    Nobody,
}

fn write(args: &Args, command_line: &[OsString]) -> Result<ExitCode> {
    let mut workspace = args.flags.input.workspace();
    let is_configured = workspace.as_ref().is_some_and(|workspace| workspace.configures(&command_line[1..]));
    if let Some(workspace) = workspace.as_mut().filter(|_| is_configured) {
        // Paths in `spago.yaml` start from its folder.
        last_build::enter(&std::mem::take(&mut workspace.root))?;
    }
    let chooser = match workspace {
        Some(_) if args.entries.is_empty() => Chooser::Nobody,
        Some(_) if is_configured => Chooser::Configuration,
        _ => Chooser::User,
    };
    let positions = if args.reports.source_map { Positions::Kept } else { Positions::Dropped };
    let options = Options { positions, ..args.flags.options()? };
    let compiled = match compile(&or_default(&args.entries), chooser, &options) {
        // spago has built only some packages, and the entry's CoreFn is from before they changed.
        Err(error) if is_configured && matches!(error.downcast_ref(), Some(link::Error::Stale { .. })) => {
            eprintln!("{error}, so no Lua file is written. `spago build` brings it up to date.");
            Ok(None)
        }
        compiled => compiled,
    };
    // `moonegg stubs` needs the flags too.
    let lacks_ffi = |error: &Report| matches!(error.downcast_ref(), Some(link::Error::MissingFfi { .. }));
    if let Some(workspace) = workspace.filter(|_| compiled.as_ref().err().is_none_or(lacks_ffi)) {
        let has_flags = args.flags != CompileFlags::default() || args.vm != VmFlag::default();
        last_build::record(&workspace, command_line, has_flags)?;
    }
    let Some(compiled) = compiled? else { return Ok(ExitCode::SUCCESS) };
    let file = args.lua_file();
    files::check_output(&file)?;
    report(&args.reports, &file, &compiled)?;
    files::overwrite(&file, &compiled.chunk.bytes)?;
    eprintln!("Wrote linked modules to {}", std::path::absolute(&file).into_diagnostic()?.display());
    // The process is about to end, which frees the program sooner than dropping it would.
    std::mem::forget(compiled);
    Ok(ExitCode::SUCCESS)
}

/// Gives nothing, and says so, if an entry is absent and that is no mistake.
fn compile(entries: &[EntryName], chooser: Chooser, options: &Options) -> Result<Option<Compiled>> {
    let modules = || entries.iter().map(|entry| entry.module());
    let left_over =
        modules().find(|&module| chooser != Chooser::User && sources::is_left_over(module, options));
    let (absent, error) = match left_over {
        Some(module) => (module, source_is_gone(module, options)),
        None => {
            eprintln!(
                "Compiling {} ...",
                entries.iter().map(EntryName::to_string).collect::<Vec<_>>().join(", ")
            );
            match progress::compile(entries, options) {
                Err(Error::Link(error)) => match *error {
                    link::Error::UnknownModule { module, .. } if modules().any(|own| own == module) => {
                        (module, (*error).into())
                    }
                    link::Error::UnknownEntry { name, .. } if chooser == Chooser::Nobody => {
                        (name.module, (*error).into())
                    }
                    _ => return Err((*error).into()),
                },
                compiled => return Ok(Some(compiled?)),
            }
        }
    };
    match chooser {
        Chooser::Nobody => {
            eprintln!("There is no Main.main, so no Lua file is written. `--entry` names another entry.")
        }
        Chooser::Configuration if sources::is_declared_under(&options.root, absent) => {
            eprintln!("{absent} is not among the modules built so far, so no Lua file is written.");
        }
        _ => return Err(error),
    }
    Ok(None)
}

fn source_is_gone(module: Text, options: &Options) -> Report {
    miette!(
        help = "name another module, or restore its source and run `spago build`",
        "there is no module {module}: its CoreFn in {} is left over from an earlier build",
        options.ps_output.display()
    )
}

impl Args {
    fn lua_file(&self) -> PathBuf {
        self.lua_output_file.clone().unwrap_or_else(|| self.flags.input.root().join("main.lua"))
    }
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
    // spago calls it this way.
    let is_bare = args.flags == CompileFlags::default();
    let here = std::env::current_dir().into_diagnostic()?;
    let last = if is_bare { last_build::resume()? } else { None };
    let options = Options { positions: Positions::Kept, ..last.as_ref().unwrap_or(args).flags.options()? };
    if is_bare && args.flags.input.workspace().is_some() && sources::is_left_over(entry.module(), &options) {
        return Err(source_is_gone(entry.module(), &options));
    }
    let compiled = progress::compile(&[entry], &options)?;
    let root = std::path::absolute(options.root.join(".")).into_diagnostic()?;
    let recorded_vm = last.filter(|last| args.vm == VmFlag::default() && last.vm != args.vm);
    let recorded_vm = recorded_vm.map(|last| last.vm.choose(options.lua.target));

    last_build::enter(&here)?;
    report(&args.reports, &args.lua_file(), &compiled)?;
    let vm = recorded_vm.unwrap_or_else(|| args.vm.choose(options.lua.target))?;
    let status = uncaught::run(&vm, &compiled.chunk, arguments, &root);
    std::mem::forget(compiled);
    status
}

fn is_own_flag(argument: &OsString) -> bool {
    let Some(argument) = argument.to_str() else { return false };
    let long = argument.strip_prefix("--").and_then(|flag| flag.split('=').next());
    argument == "-O0" || long.is_some() && Cli::command().get_arguments().any(|own| own.get_long() == long)
}

fn report(reports: &Reports, lua_file: &Path, compiled: &Compiled) -> Result<()> {
    let beside = |is_wanted: bool, extension| is_wanted.then(|| lua_file.with_extension(extension));
    let (ir, ast) = (beside(reports.output_ir, "ir"), beside(reports.output_lua_ast, "lua-ast"));
    let map = reports.source_map.then(|| trace::map_beside(lua_file));
    for path in [&map, &ir, &ast, &reports.stats].into_iter().flatten() {
        files::check_output(path)?;
        if std::path::absolute(path).ok() == std::path::absolute(lua_file).ok() && !path.starts_with("/dev") {
            bail!(
                help = "name another file for one of them",
                "{} would hold both the Lua and a report",
                path.display()
            );
        }
    }
    if let Some(path) = &map {
        let here = std::env::current_dir().into_diagnostic()?;
        let json = SourceMap::of(&compiled.chunk).to_json(&compiled.chunk.bytes, &here.join(lua_file), &here);
        files::overwrite(path, json)?;
    }
    if let Some(path) = &ir {
        files::overwrite(path, Listing::Ir.render(compiled))?;
    }
    if let Some(path) = &ast {
        files::overwrite(path, threads::with_deep_stack(|| compiled.chunk.dump_ast()))?;
    }
    if let Some(path) = &reports.stats {
        files::write_json(path, &compiled.stats)?;
    }
    if reports.timings {
        for (stage, time) in &compiled.timings {
            eprintln!("{:<8} {:>9.1} ms", stage.name(), time.as_secs_f64() * 1e3);
        }
    }
    Ok(())
}
