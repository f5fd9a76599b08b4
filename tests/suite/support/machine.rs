//! What the tests find on this machine: the binary, files and installed programs.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fs};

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

/// Runs its arguments as a command, with so much memory and time.
pub fn limited(gigabytes: u32, time: Duration) -> Command {
    let script = format!(r#"ulimit -v {} && exec timeout {} "$@""#, gigabytes << 20, time.as_secs());
    let mut command = Command::new("sh");
    command.args(["-c", &script, "sh"]);
    command
}
