//! Reading and writing files, with errors that name them.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, Report, Result, bail, miette};
use tempfile::NamedTempFile;

use super::temporary;
use crate::foreign::Signatures;
use crate::input::{self, MAX_MEBIBYTES};

fn cannot(verb: &str, path: &Path, error: io::Error) -> Report {
    miette!("cannot {verb} {}: {error}", path.display())
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    input::bytes(path, MAX_MEBIBYTES).map_err(|error| cannot("read", path, error))
}

pub fn read_text(path: &Path) -> Result<String> {
    input::text(path, MAX_MEBIBYTES).map_err(|error| cannot("read", path, error))
}

/// The files in `folder` that have this extension, sorted.
pub fn with_extension(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|error| cannot("read", folder, error))?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    Ok(paths)
}

/// Refuses an output file that would take the place of something that the user wrote, or that purs did.
pub fn check_output(path: &Path) -> Result<()> {
    let is_a = |extension: &str| path.extension().is_some_and(|found| found == extension);
    let has_foreign_imports = || !Signatures::read(&path.with_extension("purs")).is_empty();
    if input::was_read(path) || path.is_file() && (is_a("purs") || is_a("lua") && has_foreign_imports()) {
        bail!(help = "name another output file", "{} is one of the build's inputs", path.display());
    }
    Ok(())
}

/// Like [`overwrite`], but never over an input.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    check_output(path)?;
    overwrite(path, contents)
}

/// Replaces the file in one step, so that a reader sees the old contents or the new. Makes missing folders.
pub fn overwrite(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace(path, contents.as_ref()).map_err(|error| cannot("write", path, error))
}

/// Writes a file that must not exist yet.
pub fn create(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let created = staged(path, contents.as_ref()).and_then(|file| Ok(file.persist_noclobber(path)?));
    created.map(drop).map_err(|error| cannot("write", path, error))
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write(path, serde_json::to_string_pretty(value).into_diagnostic()? + "\n")
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe, such as /dev/null, has to stay what it is.
        return fs::write(path, contents);
    }
    // Through a symbolic link, it is the link's target that is replaced.
    let path = if existing.is_some() { path.canonicalize()? } else { path.into() };
    let file = staged(&path, contents)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}

/// A temporary file with these contents, in the folder of `path`.
fn staged(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // `File::create_new` gives the usual permissions, where a temporary file would be private.
    let mut file =
        temporary::create(|| tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path)))?;
    file.write_all(contents)?;
    Ok(file)
}
