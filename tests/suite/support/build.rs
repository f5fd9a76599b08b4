//! Reads and runs what a build has written.

use std::fs;
use std::path::{Path, PathBuf};

use moonegg::golden::Listing;
use serde_json::Value;
use tempfile::TempDir;

use super::machine::read;
use super::outcome::Ran;
use super::vm::Vm;

/// The files of one build.
pub struct Build {
    pub(super) name: String,
    pub(super) folder: TempDir,
}

impl Build {
    pub fn file(&self) -> PathBuf {
        self.folder.path().join("main.lua")
    }

    pub fn lua(&self) -> String {
        read(self.file())
    }

    /// The IR of a build with `--output-ir`.
    pub fn ir(&self) -> String {
        read(self.file().with_extension("ir"))
    }

    /// The IR of a binding, with its workers and copies. It is empty if the binding is gone.
    pub fn ir_of(&self, binding: &str) -> String {
        let ir = self.ir();
        let sections = Listing::Ir.sections(&ir).into_iter();
        sections.filter(|(name, _)| name.split('$').next() == Some(binding)).map(|(_, text)| text).collect()
    }

    pub fn stats(&self) -> Value {
        serde_json::from_str(&read(self.folder.path().join("stats.json"))).expect("the stats are JSON")
    }

    /// The sum of one figure of `--stats` over all bindings.
    pub fn total(&self, figure: &str) -> u64 {
        let stats = self.stats();
        stats["bindings"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|binding| binding[figure].as_u64())
            .sum()
    }

    pub fn keeps_its_budgets(&self) -> Result<(), String> {
        within_budget(&self.name, &self.stats())
    }

    pub fn prints(&self, vm: Vm, expected: &str) -> Result<(), String> {
        self.ends_with(vm, None, expected, 0)
    }

    /// Checks the output and the exit status. A host is run with this build's file as its argument.
    pub fn ends_with(&self, vm: Vm, host: Option<&Path>, expected: &str, status: i32) -> Result<(), String> {
        let ran = match host {
            Some(host) => vm.run_with(host, &[&self.file()]),
            None => vm.run(&self.file()),
        };
        let Some(Ran { code, stdout, stderr }) = ran else { return Ok(()) };
        if code != Some(status) {
            return Err(format!("{} on {vm:?}: status {code:?}: {:.400}", self.name, stderr + &stdout));
        }
        if stdout == expected {
            return Ok(());
        }
        let diff =
            similar::TextDiff::from_lines(expected, &stdout).unified_diff().context_radius(0).to_string();
        Err(format!("{} on {vm:?}:\n{diff:.400}", self.name))
    }

    /// What `script` prints on Lua 5.1, with this build, a module, in the local `m`.
    pub fn use_from_lua(&self, script: &str) -> String {
        let driver = self.folder.path().join("driver.lua");
        let source = format!("local m = dofile([==[{}]==])\n{script}", self.file().display());
        fs::write(&driver, source).expect("a writable folder");
        Vm::Lua51.run(&driver).expect("Lua 5.1 is embedded").succeeds()
    }
}

pub fn within_budget(name: &str, stats: &Value) -> Result<(), String> {
    let [size, budget] = ["output_size", "budget"].map(|figure| stats[figure].as_i64().expect(figure));
    if size <= budget { Ok(()) } else { Err(format!("{name}: {size} is over the budget of {budget}")) }
}
