//! Where a module's FFI file may be.

use std::path::{Component, Path, PathBuf};

use super::Site;

/// Beside the PureScript source, and then at the same relative path under the foreign path.
pub fn candidates(site: &Site) -> Vec<PathBuf> {
    let beside = Path::new(site.module_path).with_extension("lua");
    let relative = match std::env::current_dir() {
        Ok(directory) => beside.strip_prefix(directory).unwrap_or(&beside),
        Err(_) => &beside,
    };
    let is_inside =
        relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let fallback =
        (is_inside && site.foreign_path != Path::new(".")).then(|| site.foreign_path.join(relative));
    [beside].into_iter().chain(fallback).collect()
}

/// The folder that holds the module's `src`, which spago names after the package and its version.
pub fn package(site: &Site) -> String {
    let source = Path::new(site.module_path).ancestors().find(|folder| folder.ends_with("src"));
    let name = source.and_then(Path::parent).and_then(Path::file_name);
    name.map_or_else(|| "the project".to_owned(), |name| name.to_string_lossy().into_owned())
}
