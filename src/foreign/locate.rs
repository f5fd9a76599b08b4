//! Where an FFI file may be.

use std::path::{Component, Path, PathBuf};

use super::error::Error;
use crate::input;

/// The source of a module, and the folders that its FFI is sought in.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    /// The `modulePath` of its `corefn.json`.
    pub module_path: &'a str,
    /// The folder that `module_path` starts from.
    pub root: &'a Path,
    pub foreign_paths: &'a [PathBuf],
}

impl Location<'_> {
    /// Beside the PureScript source. Then, in each foreign path: at the source's own path, and by name.
    pub fn candidates(&self, module: &str) -> Vec<PathBuf> {
        let own = Path::new(self.module_path).with_extension("lua");
        let root = own.is_absolute().then(|| self.root.join(".").canonicalize().ok()).flatten();
        let relative = root.and_then(|root| own.strip_prefix(root).ok()).unwrap_or(&own);
        let is_inside =
            relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let in_folder = |folder: &PathBuf| {
            is_inside.then(|| folder.join(relative)).into_iter().chain(by_name(folder, module))
        };
        distinct([self.root.join(&own)].into_iter().chain(self.foreign_paths.iter().flat_map(in_folder)))
    }

    /// The package of the module, as spago names its folder.
    pub fn package(&self) -> String {
        let folders: Vec<_> = Path::new(self.module_path).iter().map(|name| name.to_string_lossy()).collect();
        let installed = folders.windows(3).find(|path| path[0] == ".spago" && path[1] == "p");
        let above_source = || folders.windows(2).rfind(|path| path[1] == "src").map(|path| &path[0]);
        installed
            .map(|path| &path[2])
            .or_else(above_source)
            .map_or("the project".into(), |name| name.to_string())
    }
}

/// `Effect/Aff.lua` and `Effect.Aff.lua`.
pub fn by_name(folder: &Path, name: &str) -> [PathBuf; 2] {
    let nested = if name.split('.').any(str::is_empty) { name.into() } else { name.replace('.', "/") };
    [folder.join(nested + ".lua"), folder.join(format!("{name}.lua"))]
}

/// Where `moonegg.import(name)` looks: beside the file that says so, and then in each foreign path.
pub fn import_candidates(importer: &Path, name: &str, foreign_paths: &[PathBuf]) -> Vec<PathBuf> {
    let folders = importer.parent().into_iter().chain(foreign_paths.iter().map(PathBuf::as_path));
    distinct(
        folders.flat_map(|folder| [by_name(folder, name), by_name(&folder.join("shared"), name)]).flatten(),
    )
}

/// A file that may not be looked at is an error, since another would silently take its place.
pub fn first_present(candidates: &[PathBuf]) -> Result<Option<&PathBuf>, Error> {
    for path in candidates {
        if input::exists(path)
            .map_err(|cause| Error::Unreadable { path: path.clone(), cause: cause.into() })?
        {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

fn distinct(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    paths.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
