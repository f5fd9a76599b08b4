//! Choosing a Lua VM, and running a program on it. The embedded one runs as `moonegg lua`, so all are processes.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use miette::{IntoDiagnostic, Report, Result, WrapErr, bail, miette};
use tempfile::NamedTempFile;

use super::temporary;
use crate::lua::Target;

/// A captured program is cut off after writing this much.
const MAX_STDOUT_BYTES: u64 = 64 << 20;

#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct VmFlag {
    /// The command that runs Lua files, or `embedded` [default: $MOONEGG_LUA, else `lua` if it is installed, else `embedded`]
    #[arg(long, value_name = "COMMAND")]
    lua: Option<String>,
}

/// How a program ran unattended.
pub struct Captured {
    pub stdout: Vec<u8>,
    /// How it ended, unless that was well.
    pub failure: Option<String>,
}

pub struct Vm {
    program: PathBuf,
    arguments: Vec<String>,
}

impl VmFlag {
    pub fn choose(&self, target: Target) -> Result<Vm> {
        let named = self.lua.clone().or_else(|| env::var("MOONEGG_LUA").ok());
        match named.as_deref().map(str::trim) {
            Some("embedded") => Vm::embedded(target),
            // A path may hold spaces, and so may a command with flags of its own.
            Some(path) if Path::new(path).is_file() => {
                Ok(Vm { program: anchored(path)?, arguments: Vec::new() })
            }
            Some(command) if !command.is_empty() => {
                let mut words = command.split_whitespace().map(str::to_owned);
                Ok(Vm { program: anchored(&words.next().unwrap_or_default())?, arguments: words.collect() })
            }
            _ => {
                let names: &[&str] = match target {
                    Target::Portable => &["lua"],
                    Target::Luajit => &["luajit", "lua"],
                    Target::Lua54 => &["lua5.4", "lua"],
                };
                match names.iter().find(|name| is_on_path(name)) {
                    Some(name) => Ok(Vm { program: name.into(), arguments: Vec::new() }),
                    None => Vm::embedded(target),
                }
            }
        }
    }
}

/// A name is left for the PATH. A path has to hold wherever the program runs.
fn anchored(program: &str) -> Result<PathBuf> {
    if program.contains(std::path::is_separator) {
        std::path::absolute(program).into_diagnostic()
    } else {
        Ok(program.into())
    }
}

fn is_on_path(name: &str) -> bool {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(&file).is_file())
}

impl Vm {
    fn embedded(target: Target) -> Result<Vm> {
        if target != Target::Portable {
            bail!(
                help = "name the target's VM with `--lua COMMAND`, or leave out `--target`",
                "the embedded Lua 5.1 runs only the portable target"
            );
        }
        Ok(Vm { program: env::current_exe().into_diagnostic()?, arguments: vec!["lua".into()] })
    }

    fn command(&self, script: &NamedTempFile) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(script.path());
        command
    }

    fn cannot_start(&self, error: std::io::Error) -> Report {
        miette!(
            help = "check `--lua` and MOONEGG_LUA; `--lua embedded` needs nothing installed",
            "cannot run {}: {error}",
            self.program.display()
        )
    }

    /// Runs `script` in `folder` on this process's streams, and gives its exit code.
    pub fn run(&self, script: &NamedTempFile, arguments: &[OsString], folder: &Path) -> Result<ExitCode> {
        let status = self.command(script).args(arguments).current_dir(folder.join(".")).status();
        Ok(exit_code(status.map_err(|error| self.cannot_start(error))?))
    }

    /// Runs `source` with no input, and collects its stdout.
    pub fn capture(&self, source: &[u8], arguments: &[&OsStr], timeout_seconds: u64) -> Result<Captured> {
        let script = script(source)?;
        let child = self.command(&script).args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| self.cannot_start(error))?;
        let mut pipe = child.stdout.take().expect("stdout is piped").take(MAX_STDOUT_BYTES);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut stdout = Vec::new();
            sender.send(pipe.read_to_end(&mut stdout).map(|_| stdout))
        });
        let Ok(stdout) = receiver.recv_timeout(Duration::from_secs(timeout_seconds)) else {
            child.kill().and_then(|()| child.wait()).into_diagnostic()?;
            return Ok(Captured {
                stdout: Vec::new(),
                failure: Some(format!("stopped after {timeout_seconds} seconds")),
            });
        };
        let status = child.wait().into_diagnostic()?;
        Ok(Captured {
            stdout: stdout.into_diagnostic()?,
            failure: (!status.success()).then(|| status.to_string()),
        })
    }
}

/// A temporary Lua file.
pub fn script(source: &[u8]) -> Result<NamedTempFile> {
    let file = temporary::create(|| NamedTempFile::with_suffix(".lua"))
        .and_then(|mut file| file.write_all(source).map(|()| file));
    file.into_diagnostic().wrap_err("cannot write a temporary file")
}

/// A program that a signal ended gives 128 plus its number, as in a shell.
fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    let code =
        status.code().or(std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal));
    #[cfg(not(unix))]
    let code = status.code();
    code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}
