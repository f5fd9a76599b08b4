//! Copies of the example projects, and the binary's runs in them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use serde_json::value::RawValue;
use tempfile::TempDir;

use super::build::Build;
use super::machine::{BINARY, names_in, read, repository, skipped};
use super::outcome::{Ran, assert_holds, check_all};
use super::vm::{Vm, has_locale};

/// A folder with `src/`, and `expected/` for its programs. `hosts/` and `status.tsv` are optional.
pub struct Project {
    pub root: PathBuf,
    pub corefn: PathBuf,
    _scratch: Option<TempDir>,
}

impl Project {
    /// A copy of `goldens/` that a test may change, at a path with a space and a non-ASCII letter.
    pub fn examples() -> Project {
        let scratch = TempDir::new().expect("a temporary folder");
        let root = scratch.path().join("mön egg");
        copy(&repository("goldens"), &root);
        Project { corefn: root.join("output"), root, _scratch: Some(scratch) }
    }

    /// `corpus/`, if MOONEGG_CORPUS names its CoreFn.
    pub fn corpus() -> Option<Project> {
        let Some(corefn) = env::var_os("MOONEGG_CORPUS") else {
            skipped(
                "the corpus tests, because MOONEGG_CORPUS does not name its CoreFn (see corpus/README.md)",
            );
            return None;
        };
        let corefn = fs::canonicalize(corefn).expect("MOONEGG_CORPUS names a folder");
        let scratch = TempDir::new().expect("a temporary folder");
        copy(&repository("corpus"), scratch.path());
        Some(Project { root: scratch.path().into(), corefn, _scratch: Some(scratch) })
    }

    /// A copy of `examples/` inside this corpus, with the corpus's libraries.
    #[cfg(unix)]
    pub fn with_host_examples(&self) -> Project {
        let (root, corefn) = (self.path("examples"), self.path("examples/output"));
        Ran::of(Command::new("cp").arg("-R").arg(repository("examples")).arg(&root)).succeeds();
        for module in names_in(&self.corefn, "") {
            if !corefn.join(&module).exists() {
                std::os::unix::fs::symlink(self.corefn.join(&module), corefn.join(module)).unwrap();
            }
        }
        Project { root, corefn, _scratch: None }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::write(path, contents))
            .expect("a writable copy");
    }

    /// Replaces `old`, which has to be there.
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = read(self.path(path));
        assert_holds(&text, &[old]);
        self.write(path, text.replace(old, new));
    }

    /// The modules that have an expected output.
    pub fn programs(&self) -> Vec<String> {
        let mut programs = names_in(&self.path("expected"), ".txt");
        programs.retain(|program| !program.starts_with("Host.Locale") || has_locale());
        programs
    }

    /// One top-level field of a module's CoreFn. The declarations nest too deeply to be parsed as a `Value`.
    fn field_of(&self, module: &str, field: &str) -> Value {
        let corefn = read(self.corefn.join(module).join("corefn.json"));
        let fields: BTreeMap<&str, &RawValue> = serde_json::from_str(&corefn).expect("CoreFn is JSON");
        serde_json::from_str(fields[field].get()).expect("CoreFn is JSON")
    }

    /// A program's `main`, or the module itself if it has none.
    pub fn entry(&self, program: &str) -> String {
        let exports = self.field_of(program, "exports");
        let has_main = exports.as_array().expect("a list of names").contains(&"main".into());
        if has_main { format!("{program}.main") } else { program.into() }
    }

    /// The programs, and every module that they import.
    pub fn modules(&self) -> Vec<String> {
        let mut pending = self.programs();
        let mut modules = BTreeSet::new();
        while let Some(module) = pending.pop() {
            if module.split('.').next() == Some("Prim") || !modules.insert(module.clone()) {
                continue;
            }
            for import in self.field_of(&module, "imports").as_array().expect("a list of imports") {
                let words = import["moduleName"].as_array().expect("a list of words");
                pending.push(words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("."));
            }
        }
        modules.into_iter().collect()
    }

    /// The script that runs a program, if it has one of its own.
    pub fn host(&self, program: &str) -> Option<PathBuf> {
        Some(self.path(&format!("hosts/{program}.lua"))).filter(|host| host.exists())
    }

    fn status(&self, program: &str) -> i32 {
        let statuses = fs::read_to_string(self.path("status.tsv")).unwrap_or_default();
        let row = statuses.lines().filter_map(|line| line.split_once('\t')).find(|row| row.0 == program);
        row.map_or(0, |(_, status)| status.parse().expect("an exit status"))
    }

    pub fn expected(&self, program: &str) -> String {
        read(self.path(&format!("expected/{program}.txt")))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .current_dir(&self.root)
            .args(arguments)
            .env("MOONEGG_LUA", "embedded")
            .env_remove("CLICOLOR_FORCE")
            .env_remove("RUST_BACKTRACE");
        command
    }

    pub fn moonegg(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn try_build(&self, entry: &str, flags: &[&str]) -> Result<Build, String> {
        let folder = TempDir::new().expect("a temporary folder");
        let mut command = self.command(&["--entry", entry]);
        command.arg("--ps-output").arg(&self.corefn).arg("--stats").arg(folder.path().join("stats.json"));
        command.arg("--lua-output-file").arg(folder.path().join("main.lua"));
        if self.path("directives.txt").exists() {
            command.args(["--directives", "directives.txt"]);
        }
        let name = format!("{entry} {}", flags.join(" "));
        Ran::of(command.args(flags)).result().map_err(|stderr| format!("{name}: {stderr}"))?;
        Ok(Build { name, folder })
    }

    #[track_caller]
    pub fn build(&self, entry: &str, flags: &[&str]) -> Build {
        self.try_build(entry, flags).unwrap_or_else(|stderr| panic!("{stderr}"))
    }

    /// Builds each program with `flags`, and checks its budgets and what it prints on each of `vms`.
    pub fn check_programs(&self, programs: &[String], flags: &[&str], vms: &[Vm]) {
        self.check_programs_in(programs, flags, vms, |_| None);
    }

    /// The same, where a program without a host of its own runs in the one that `host` gives.
    pub fn check_programs_in(
        &self,
        programs: &[String],
        flags: &[&str],
        vms: &[Vm],
        host: impl Fn(&str) -> Option<PathBuf> + Sync,
    ) {
        check_all(programs, |program| {
            let build = self.try_build(&self.entry(program), &[flags, &["--lint-ir"]].concat())?;
            let host = self.host(program).or_else(|| host(program));
            let (expected, status) = (self.expected(program), self.status(program));
            vms.iter().try_for_each(|&vm| build.ends_with(vm, host.as_deref(), &expected, status))?;
            build.keeps_its_budgets()
        });
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("a writable folder");
    for name in names_in(from, "").iter().filter(|name| !name.starts_with('.')) {
        if from.join(name).is_dir() {
            copy(&from.join(name), &to.join(name));
        } else {
            fs::copy(from.join(name), to.join(name)).expect("a readable file");
        }
    }
}
