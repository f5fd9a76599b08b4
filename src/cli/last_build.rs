//! Carries the flags of `spago build` over to `spago run` and `spago test`.
//!
//! Both of those build first, with the configured flags, and then call `moonegg --run Main.main` with none, not
//! even `--output`. So a build in a spago workspace leaves its command line in spago's own scratch folder, and a
//! command without flags takes them from there.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use miette::{IntoDiagnostic, Result, miette};
use serde::{Deserialize, Serialize};

use super::workspace::Workspace;
use super::{Cli, build, files};

const RECORD: &str = ".spago/moonegg.json";

#[derive(Serialize, Deserialize)]
struct Record {
    /// Where the command ran, from the workspace's root.
    folder: PathBuf,
    command_line: Vec<String>,
}

pub fn record(workspace: &Workspace, command_line: &[OsString], has_flags: bool) -> Result<()> {
    let (root, file) = (workspace.root.join("."), workspace.root.join(RECORD));
    let is_writable = || root.metadata().is_ok_and(|folder| !folder.permissions().readonly());
    if (has_flags || file.exists()) && is_writable() {
        let here = env::current_dir().into_diagnostic()?;
        let folder = here.iter().skip(here.iter().count() - workspace.root.iter().count()).collect();
        let command_line = command_line.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        files::write_json(&file, &Record { folder, command_line })?;
    }
    Ok(())
}

/// The arguments of the workspace's last build, if there was one. Moves to the folder that their paths start from.
pub fn resume() -> Result<Option<build::Args>> {
    let Some(Workspace { root, .. }) = Workspace::find(None) else { return Ok(None) };
    let file = root.join(RECORD);
    if !file.exists() {
        return Ok(None);
    }
    let record: Option<Record> = serde_json::from_slice(&files::read(&file)?).ok();
    let parsed =
        record.and_then(|record| Some((Cli::try_parse_from(record.command_line).ok()?, record.folder)));
    let (cli, folder) = parsed.ok_or_else(|| {
        miette!(
            help = "build again, or delete the file",
            "{} does not hold the flags of a build",
            file.display()
        )
    })?;
    enter(&root.join(folder))?;
    Ok(Some(cli.build))
}

pub fn enter(folder: &Path) -> Result<()> {
    env::set_current_dir(folder.join("."))
        .map_err(|error| miette!("cannot enter {}: {error}", folder.display()))
}
