//! Running the binary on the example projects, and its output on the Lua VMs.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

use moonegg::golden::Listing;
use rayon::prelude::*;
use serde_json::Value;
use serde_json::value::RawValue;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_moonegg");

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Says once that something was skipped. Unlike `eprintln!`, this shows although the test passes. CI skips nothing.
pub fn skipped(what: &str) {
    assert!(env::var_os("CI").is_none(), "CI is set, so this may not be skipped: {what}");
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().expect("no test panics here").insert(what.into()) {
        writeln!(std::io::stderr(), "SKIPPED: {what}").expect("stderr is open");
    }
}

pub fn is_installed(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_found = env::split_paths(&path).any(|folder| folder.join(program).is_file());
    if !is_found {
        skipped(&format!("the runs on {program}, which is not installed"));
    }
    is_found
}

pub fn read(path: impl AsRef<Path>) -> String {
    let bytes = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()));
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The names in a folder that end in `suffix`, without it, sorted.
pub fn names_in(folder: &Path, suffix: &str) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let names =
        entries.flatten().filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(suffix)?.into()));
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Checks every item in parallel, and reports all the failures together.
pub fn check_all<T: Sync>(items: &[T], check: impl Fn(&T) -> Result<(), String> + Sync) {
    assert!(!items.is_empty());
    let failures: Vec<String> = items.par_iter().filter_map(|item| check(item).err()).collect();
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), items.len(), failures.join("\n"));
}

/// How a process ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let Output { status, stdout, stderr } = command.output().expect("the command starts");
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { code: status.code(), stdout, stderr }
    }

    /// The stdout of a success, or the stderr of a failure.
    pub fn result(self) -> Result<String, String> {
        if self.code == Some(0) { Ok(self.stdout) } else { Err(self.stderr + &self.stdout) }
    }

    #[track_caller]
    pub fn succeeds(self) -> String {
        self.result().unwrap_or_else(|stderr| panic!("{stderr}"))
    }

    /// Asserts the exit code 1, and an orderly error that holds each of `phrases`.
    #[track_caller]
    pub fn fails_with(self, phrases: &[&str]) {
        assert_eq!(self.code, Some(1), "{self:?}");
        assert!(!self.stderr.contains("internal error"), "{}", self.stderr);
        assert_holds(&self.stderr, phrases);
    }
}

#[track_caller]
pub fn assert_holds(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}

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
        let mut command = Command::new("sh");
        command.args(["-c", r#"ulimit -v 4194304 && exec timeout 120 "$@""#, "sh"]);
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

/// The files of one build.
pub struct Build {
    name: String,
    folder: TempDir,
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
        let stats = self.stats();
        let [size, budget] = ["output_size", "budget"].map(|figure| stats[figure].as_i64());
        if size <= budget {
            Ok(())
        } else {
            Err(format!("{}: {size:?} is over the budget of {budget:?}", self.name))
        }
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
