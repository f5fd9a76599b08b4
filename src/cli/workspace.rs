//! The spago workspace around the working directory.
//!
//! spago runs purs in the workspace's root, so the paths in CoreFn start there. But it runs the backend in
//! whichever folder the user is in.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use yaml_rust2::{Yaml, YamlLoader};

use crate::input::{self, MAX_MEBIBYTES};

pub struct Workspace {
    /// From the working directory: empty, or a row of `..`.
    pub root: PathBuf,
    /// `workspace.backend.args`
    backend_arguments: Vec<String>,
}

impl Workspace {
    /// As spago finds it. A folder that has no configuration, but its own CoreFn at `ps_output`, is a project
    /// of its own.
    pub fn find(ps_output: Option<&Path>) -> Option<Workspace> {
        let ps_output = ps_output.unwrap_or("output".as_ref());
        let is_configured = Path::new("spago.yaml").exists() || Path::new("spago.dhall").exists();
        if !is_configured
            && ps_output.is_relative()
            && !ps_output.starts_with("..")
            && holds_corefn(ps_output)
        {
            return None;
        }
        let depth = env::current_dir().ok()?.ancestors().count();
        (0..depth).find_map(|levels| Workspace::at(std::iter::repeat_n("..", levels).collect()))
    }

    fn at(root: PathBuf) -> Option<Workspace> {
        let Ok(text) = input::text(&root.join("spago.yaml"), MAX_MEBIBYTES) else {
            return root
                .join("spago.dhall")
                .exists()
                .then(|| Workspace { root, backend_arguments: Vec::new() });
        };
        // spago refuses a file that is not YAML, so it cannot be the caller, and only the folder matters.
        let Ok(documents) = YamlLoader::load_from_str(text.trim_start_matches('\u{feff}')) else {
            return Some(Workspace { root, backend_arguments: Vec::new() });
        };
        let workspace = Some(&documents.first()?["workspace"]).filter(|found| !found.is_badvalue())?;
        let arguments = workspace["backend"]["args"].as_vec().into_iter().flatten();
        Some(Workspace {
            root,
            backend_arguments: arguments.filter_map(Yaml::as_str).map(str::to_owned).collect(),
        })
    }

    /// Whether these are the arguments in `spago.yaml`, to which spago may add `--output DIR`.
    pub fn configures(&self, arguments: &[OsString]) -> bool {
        let Some((first, added)) = arguments.split_at_checked(self.backend_arguments.len()) else {
            return false;
        };
        first.iter().eq(self.backend_arguments.iter().map(String::as_str))
            && (added.is_empty()
                || matches!(added, [flag, folder] if flag == "--output" && Path::new(folder).is_absolute()))
    }
}

fn holds_corefn(folder: &Path) -> bool {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| entry.path().join("corefn.json").exists())
}
