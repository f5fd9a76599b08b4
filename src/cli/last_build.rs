//! Carries the flags of `spago build` over to `spago run` and `spago test`.
//!
//! Both of those build first, with the configured flags, and then call `moonegg --run Main.main` in the same
//! folder with none, not even `--output`. So a build in a spago project leaves its command line in spago's own
//! scratch folder, and a `--run` without flags takes them from there.

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;
use miette::{Result, miette};

use super::flags::CompileFlags;
use super::{Cli, files};

const RECORD: &str = ".spago/moonegg.json";

pub fn record(flags: &CompileFlags, command_line: &[OsString]) -> Result<()> {
    let in_project = || ["spago.yaml", "spago.dhall"].iter().any(|name| Path::new(name).exists());
    let is_news = Path::new(RECORD).exists() || *flags != CompileFlags::default() && in_project();
    let is_writable = || Path::new(".").metadata().is_ok_and(|folder| !folder.permissions().readonly());
    if is_news && is_writable() {
        let words: Vec<_> = command_line.iter().map(|word| word.to_string_lossy()).collect();
        files::write_json(Path::new(RECORD), &words)?;
    }
    Ok(())
}

/// The flags of the last build in this folder, or the defaults.
pub fn flags() -> Result<CompileFlags> {
    if !Path::new(RECORD).exists() {
        return Ok(CompileFlags::default());
    }
    let words: Option<Vec<String>> = serde_json::from_slice(&files::read(Path::new(RECORD))?).ok();
    let cli = words.and_then(|words| Cli::try_parse_from(words).ok());
    cli.map(|cli| cli.build.flags).ok_or_else(|| {
        miette!(help = "build again, or delete the file", "{RECORD} does not hold the flags of a build")
    })
}
