//! How `golden` and `compare` run a build: alone, inside a host script, or not at all.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use miette::{Result, bail};

use super::files;
use super::vm::{self, Captured, VmFlag};
use crate::lua::Target;

const DRIVER: &[u8] = include_bytes!("driver.lua");

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct Harness {
    /// Do not run the program, as for a plugin or a game that needs its host
    #[arg(long, conflicts_with_all = ["host", "arguments", "allow_failure"])]
    pub code_only: bool,

    /// Run this Lua script instead, with the path of the compiled file as its first argument
    #[arg(long, value_name = "FILE")]
    host: Option<PathBuf>,

    /// Take a program's failure for part of its output
    #[arg(long)]
    pub allow_failure: bool,

    #[command(flatten)]
    vm: VmFlag,

    /// Stop a program that runs for longer
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    timeout: u64,

    /// The arguments of the program, or the further ones of its host
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<OsString>,
}

pub struct Run {
    /// The stdout. If the program failed, a last line in brackets says how.
    pub output: Vec<u8>,
    pub failure: Option<String>,
    /// There is none if an error or the timeout ended it.
    pub cpu_ms: Option<f64>,
}

impl Harness {
    /// Whether a flag says how the program is to be run.
    pub fn asks_for_a_run(&self) -> bool {
        self.host.is_some() || self.allow_failure || !self.arguments.is_empty()
    }

    /// `call` is a call of an export, such as `run(700)`, or empty.
    pub fn run(&self, lua: &[u8], target: Target, call: &str) -> Result<Run> {
        if let Some(host) = &self.host {
            if !call.is_empty() {
                bail!(
                    help = "name the module alone, and make the call in the host",
                    "`--host` cannot run `{call}`"
                );
            }
            // This reports a missing file, and keeps any output from replacing it.
            files::read(host)?;
        }
        let (program, time_file) = (vm::script(lua)?, vm::script(b"")?);
        let host = self.host.as_ref().map_or(OsStr::new(""), |host| host.as_os_str());
        let own = [time_file.path().as_os_str(), program.path().as_os_str(), host, OsStr::new(call)];
        let arguments: Vec<&OsStr> =
            own.into_iter().chain(self.arguments.iter().map(OsString::as_os_str)).collect();
        let Captured { stdout: mut output, failure } =
            self.vm.choose(target)?.capture(DRIVER, &arguments, self.timeout)?;
        output.extend(failure.iter().flat_map(|how| format!("[{how}]\n").into_bytes()));
        let microseconds: Option<f64> = files::read_text(time_file.path())?.parse().ok();
        Ok(Run { output, failure, cpu_ms: microseconds.map(|time| time / 1e3) })
    }

    /// Refuses a run that failed, unless that is allowed: a crash for want of a host says nothing about the code.
    pub fn require_success(&self, name: &str, run: &Run) -> Result<()> {
        match &run.failure {
            Some(how) if !self.allow_failure => bail!(
                help = "if it needs a host, name a script with `--host FILE`, or do not run it with `--code-only`. \
                        If it is meant to fail, add `--allow-failure`",
                "{name} failed ({how})"
            ),
            _ => Ok(()),
        }
    }
}
