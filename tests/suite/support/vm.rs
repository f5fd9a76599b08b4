//! Runs a file on the Lua VMs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs};

use tempfile::TempDir;

use super::machine::{BINARY, limited, skipped};
use super::outcome::Ran;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vm {
    /// The embedded Lua stands in for it where it is not installed.
    Lua51,
    Luajit,
    Lua54,
    Lua52,
    Lua53,
}

impl Vm {
    pub const ALL: [Vm; 5] = [Vm::Lua51, Vm::Luajit, Vm::Lua54, Vm::Lua52, Vm::Lua53];
    /// The oldest, the one with a JIT, and the newest. The other two differ from these mostly in their libraries.
    pub const MAIN: [Vm; 3] = [Vm::Lua51, Vm::Luajit, Vm::Lua54];

    /// Runs a file, if this VM is there.
    pub fn run(self, file: &Path) -> Option<Ran> {
        self.run_with(file, &[])
    }

    /// Runs a file with arguments, in an empty folder of its own, with two minutes and 4 GiB.
    pub fn run_with(self, file: &Path, arguments: &[&Path]) -> Option<Ran> {
        let name = ["lua5.1", "luajit", "lua5.4", "lua5.2", "lua5.3"][self as usize];
        let path = env::var_os("PATH").unwrap_or_default();
        let vm: &[&str] = if env::split_paths(&path).any(|folder| folder.join(name).is_file()) {
            &[name]
        } else if self == Vm::Lua51 {
            skipped("lua5.1 is not installed; the embedded Lua 5.1 runs its tests");
            &[BINARY, "lua"]
        } else {
            skipped(&format!("the runs on {name}, which is not installed"));
            return None;
        };
        let folder = TempDir::new().expect("a temporary folder");
        let mut command = limited(4, Duration::from_mins(2));
        command.args(vm).arg(file).args(arguments).current_dir(&folder);
        Some(Ran::of(command.envs(locales().map(|folder| ("LOCPATH", folder)))))
    }
}

/// A folder with de_DE.UTF-8, which has a decimal comma and an order of its own, if it can be made here.
fn locales() -> Option<&'static Path> {
    static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("locales");
        if !folder.exists() {
            // Another test process may be making it too, so it appears whole.
            let draft = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).ok()?;
            let mut localedef = Command::new("localedef");
            localedef.args(["-i", "de_DE", "-f", "UTF-8"]).arg(draft.path().join("de_DE.UTF-8"));
            localedef.output().ok().filter(|output| output.status.success())?;
            fs::rename(&draft, &folder).ok();
        }
        Some(folder)
    });
    FOLDER.as_deref()
}

/// Whether Lua can set the locale de_DE.UTF-8.
pub fn has_locale() -> bool {
    if locales().is_none() {
        skipped("the tests that set a locale, because localedef cannot make de_DE.UTF-8");
    }
    locales().is_some()
}
