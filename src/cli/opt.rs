//! `moonegg opt`: the optimizer alone, from a file of IR.

use std::path::PathBuf;
use std::process::ExitCode;

use miette::{Report, Result};

use super::flags::CodeFlags;
use super::{files, terminal};
use crate::golden::Listing;
use crate::ir::{lint, read};
use crate::{compile_program, threads};

#[derive(clap::Args)]
#[group(id = "opt")]
pub struct Args {
    /// A program in the S-expression form that --output-ir writes
    file: PathBuf,

    /// What to print
    #[arg(long, value_enum, default_value_t = Emit::Ir)]
    emit: Emit,

    /// Write the rules that fired, and each binding's sizes, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,

    #[command(flatten)]
    flags: CodeFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    Ir,
    Lua,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let options = args.flags.options()?;
    let name = args.file.to_string_lossy();
    let text = files::read_text(&args.file)?;
    let compiled = threads::with_deep_stack(|| -> Result<_> {
        let program = read::program(&text).map_err(|error| Report::new(*error.in_file(&name, &text)))?;
        lint::program(&program).map_err(|error| miette::miette!("{name}: {error}"))?;
        Ok(compile_program(program, &options)?)
    })?;
    if let Some(path) = &args.stats {
        files::write_json(path, &compiled.stats)?;
    }
    match args.emit {
        Emit::Ir => terminal::print(Listing::Ir.render(&compiled))?,
        Emit::Lua => terminal::print(&compiled.chunk.bytes)?,
    }
    Ok(ExitCode::SUCCESS)
}
