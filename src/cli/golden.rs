//! `moonegg golden`: keeps each entry's IR, Lua and stdout in files, and shows how a build differs from them.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::{Result, miette};

use super::flags::CompileFlags;
use super::harness::{Harness, Run};
use super::terminal::{self, diff, heading};
use super::{files, progress, status};
use crate::Options;
use crate::golden::Listing;
use crate::link::EntryName;

const STDOUT: &str = "stdout";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how each entry differs from its goldens, and exit 1 if any does
    Check(Args),
    /// Write each entry's IR and Lua, and the stdout of a new entry
    Accept {
        /// Overwrite the kept stdout too, or start to keep it
        #[arg(long, conflicts_with = "code_only")]
        stdout: bool,

        #[command(flatten)]
        args: Args,
    },
}

#[derive(clap::Args)]
#[group(id = "golden")]
pub struct Args {
    /// Applications or modules [default: those that have goldens, or else Main.main]
    #[arg(value_name = "ENTRY")]
    entries: Vec<EntryName>,

    /// The folder of the goldens [default: golden]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,

    #[command(flatten)]
    harness: Harness,

    #[command(flatten)]
    flags: CompileFlags,
}

/// One golden file, and what this build would put in it.
struct Golden {
    path: PathBuf,
    kept: Option<Vec<u8>>,
    built: Vec<u8>,
}

struct Goldens {
    code: Vec<(Listing, Golden)>,
    /// There is none if only the code is kept.
    stdout: Option<(Golden, Run)>,
}

pub fn main(command: Command) -> Result<ExitCode> {
    match command {
        Command::Check(args) => check(&args),
        Command::Accept { stdout, args } => accept(&args, stdout),
    }
}

fn check(args: &Args) -> Result<ExitCode> {
    let options = args.flags.options()?;
    let mut summary = Vec::new();
    let mut all_same = true;
    for entry in args.entries()? {
        let goldens = args.build(entry, &options, false)?;
        let mut code = Verdict::Same;
        let mut sizes = (0, 0);
        for (listing, golden) in &goldens.code {
            code = code.max(golden.show_code(*listing)?);
            if *listing == Listing::Lua {
                sizes = (golden.kept.as_ref().map_or(0, Vec::len), golden.built.len());
            }
        }
        let stdout = goldens.stdout.map_or(Ok(Verdict::NotRun), |(golden, _)| golden.show_stdout())?;
        all_same &= code.max(stdout) == Verdict::Same;
        let growth = format!("{:+}", sizes.1 as i64 - sizes.0 as i64);
        let [code, stdout] = [code, stdout].map(|verdict| verdict.name().to_owned());
        summary.push([entry.to_string(), code, stdout, sizes.0.to_string(), sizes.1.to_string(), growth]);
    }
    terminal::print(terminal::table(["entry", "code", "stdout", "Lua bytes", "now", "change"], &summary))?;
    if !all_same {
        terminal::print(
            "\n`moonegg golden accept` keeps the new code. Add `--stdout` to keep a new stdout.\n",
        )?;
    }
    Ok(status(all_same))
}

fn accept(args: &Args, overwrite_stdout: bool) -> Result<ExitCode> {
    let options = args.flags.options()?;
    let mut all_kept = true;
    for entry in args.entries()? {
        let Goldens { code, stdout } = args.build(entry, &options, overwrite_stdout)?;
        // A failure that is kept already was allowed then.
        if let Some((_, run)) = stdout.as_ref().filter(|(golden, _)| !golden.is_kept()) {
            args.harness.require_success(&entry.to_string(), run)?;
        }
        code.iter().try_for_each(|(_, golden)| golden.write())?;
        let Some((stdout, _)) = stdout else { continue };
        if stdout.kept.is_none() || overwrite_stdout {
            stdout.write()?;
        } else if stdout.show_stdout()? == Verdict::Changed {
            terminal::print(format!(
                "{} is left as it was; `--stdout` overwrites it.\n",
                stdout.path.display()
            ))?;
            all_kept = false;
        }
    }
    Ok(status(all_kept))
}

impl Args {
    fn dir(&self) -> PathBuf {
        self.dir.clone().unwrap_or_else(|| self.flags.input.root().join("golden"))
    }

    fn entries(&self) -> Result<Vec<EntryName>> {
        if !self.entries.is_empty() {
            return Ok(self.entries.clone());
        }
        let extension = Listing::Ir.extension();
        let dir = self.dir();
        let kept = if dir.is_dir() { files::with_extension(&dir, extension)? } else { Vec::new() };
        let kept = if kept.is_empty() { vec![format!("Main.main.{extension}").into()] } else { kept };
        let entry = |path: &Path| path.file_stem()?.to_str()?.parse().ok();
        let not_an_entry = |path: &Path| miette!("{} is not named after an entry", path.display());
        kept.iter().map(|path| entry(path).ok_or_else(|| not_an_entry(path))).collect()
    }

    /// An entry that has code and no stdout among the goldens is run only if the command asks for that.
    fn build(&self, entry: EntryName, options: &Options, wants_stdout: bool) -> Result<Goldens> {
        let path = |extension| self.dir().join(format!("{entry}.{extension}"));
        let golden = |extension, built: Vec<u8>| -> Result<Golden> {
            let path = path(extension);
            Ok(Golden { kept: path.exists().then(|| files::read(&path)).transpose()?, path, built })
        };
        let compiled = progress::compile(&[entry], options)?;
        let code = Listing::ALL
            .into_iter()
            .map(|listing| Ok((listing, golden(listing.extension(), listing.render(&compiled).into())?)));
        let mut goldens = Goldens { code: code.collect::<Result<_>>()?, stdout: None };
        let was_code_only = path(Listing::Ir.extension()).exists() && !path(STDOUT).exists();
        if !self.harness.code_only && (!was_code_only || wants_stdout || self.harness.asks_for_a_run()) {
            let run = self.harness.run(&compiled.chunk.bytes, options.lua.target, "")?;
            goldens.stdout = Some((golden(STDOUT, run.output.clone())?, run));
        }
        Ok(goldens)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    NotRun,
    Same,
    Changed,
    Missing,
}

impl Verdict {
    fn name(self) -> &'static str {
        match self {
            Verdict::NotRun => "not run",
            Verdict::Same => "same",
            Verdict::Changed => "CHANGED",
            Verdict::Missing => "no golden",
        }
    }
}

impl Golden {
    /// Git may have changed the line endings of the file.
    fn is_kept(&self) -> bool {
        fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
            text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line))
        }
        let has_own_returns = self.built.contains(&b'\r');
        (self.kept.as_ref())
            .is_some_and(|kept| *kept == self.built || !has_own_returns && lines(kept).eq(lines(&self.built)))
    }

    fn write(&self) -> Result<()> {
        if self.is_kept() {
            return Ok(());
        }
        files::overwrite(&self.path, &self.built)?;
        terminal::print(format!("Wrote {}\n", self.path.display()))
    }

    /// Prints a diff for each binding that changed.
    fn show_code(&self, listing: Listing) -> Result<Verdict> {
        let Some(kept) = &self.kept else { return Ok(Verdict::Missing) };
        let (kept, built) = (String::from_utf8_lossy(kept), String::from_utf8_lossy(&self.built));
        let path = self.path.display();
        let changes = listing.changes(&kept, &built);
        for change in &changes {
            let title =
                format!("{path}: {}, {} to {} bytes", change.binding, change.old.len(), change.new.len());
            terminal::print(heading(&title) + &diff(&change.old, &change.new) + "\n")?;
        }
        if changes.is_empty() {
            if listing.sections(&kept).keys().eq(listing.sections(&built).keys()) {
                return Ok(Verdict::Same);
            }
            terminal::print(heading(&format!("{path}: the same bindings, in another order")) + "\n")?;
        }
        Ok(Verdict::Changed)
    }

    fn show_stdout(&self) -> Result<Verdict> {
        match &self.kept {
            None => Ok(Verdict::Missing),
            Some(_) if self.is_kept() => Ok(Verdict::Same),
            Some(kept) => {
                let title = heading(&format!("{}: the program's output changed", self.path.display()));
                let lines = diff(&String::from_utf8_lossy(kept), &String::from_utf8_lossy(&self.built));
                terminal::print(title + &lines + "\n")?;
                Ok(Verdict::Changed)
            }
        }
    }
}
