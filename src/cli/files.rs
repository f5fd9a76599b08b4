//! Reading and writing files, with errors that name them.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, Report, Result, miette};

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

/// Replaces the file in one step, so that a reader sees the old contents or the new. Makes missing folders.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace(path, contents.as_ref()).map_err(|error| cannot("write", path, error))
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
    let path = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // `File::create_new` gives the usual permissions, where a temporary file would be private.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(contents)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}
