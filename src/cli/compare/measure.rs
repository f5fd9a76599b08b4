//! Builds one entry under each configuration, and times the builds in turns.

use std::str::FromStr;

use indicatif::ProgressBar;
use miette::{Result, WrapErr};
use serde::Serialize;

use super::Args;
use super::configurations::Configuration;
use crate::golden::Listing;
use crate::link::EntryName;

/// What is built and run.
#[derive(Clone)]
pub struct Subject {
    name: String,
    entry: EntryName,
    /// The `run(700)` of `Bench.Fib.run(700)`, or nothing.
    call: String,
}

impl FromStr for Subject {
    type Err = <EntryName as FromStr>::Err;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let last_dot = name.find('(').and_then(|arguments| name[..arguments].rfind('.'));
        let (entry, call) = last_dot.map_or((name, ""), |dot| (&name[..dot], &name[dot + 1..]));
        Ok(Subject { name: name.into(), entry: entry.parse()?, call: call.into() })
    }
}

#[derive(Serialize)]
pub struct Comparison {
    pub entry: String,
    /// One for each configuration.
    pub measurements: Vec<Measurement>,
}

impl Comparison {
    pub fn baseline(&self) -> &Measurement {
        &self.measurements[0]
    }
}

#[derive(Serialize)]
pub struct Measurement {
    pub configuration: String,
    pub bytes: usize,
    pub enodes: usize,
    pub compile_ms: f64,
    /// The least CPU time of its runs. There is none if it was not run, or an error or the timeout ended it.
    pub run_ms: Option<f64>,
    /// Whether its stdout or its exit status differs from the baseline's.
    pub output_changed: bool,
    /// How the program failed, if it did.
    pub failure: Option<String>,
    #[serde(skip)]
    pub swept: Option<usize>,
    #[serde(skip)]
    pub lua: String,
}

pub fn compare(
    subject: &Subject,
    configurations: &[Configuration],
    args: &Args,
    bar: &ProgressBar,
) -> Result<Comparison> {
    let mut measurements: Vec<Measurement> = Vec::new();
    let mut programs = Vec::new();
    for Configuration { name, options, swept } in configurations {
        bar.set_message(format!("building {} ({name})", subject.name));
        let compiled =
            crate::compile(subject.entry, options).wrap_err_with(|| format!("{name} does not build"))?;
        programs.push(compiled.chunk.bytes.clone());
        measurements.push(Measurement {
            configuration: name.clone(),
            bytes: compiled.chunk.bytes.len(),
            enodes: compiled.stats.bindings.iter().map(|binding| binding.enodes).sum(),
            compile_ms: compiled.timings.iter().map(|(_, time)| time.as_secs_f64() * 1e3).sum(),
            run_ms: None,
            output_changed: false,
            failure: None,
            swept: *swept,
            lua: Listing::Lua.render(&compiled),
        });
        bar.inc(1);
    }

    // The same code is run once, so that noise cannot pass for a difference.
    let code = |index: usize| (&measurements[index].lua, configurations[index].options.lua.target);
    let first_like = |index| (0..index).find(|&earlier| code(earlier) == code(index));
    let twins: Vec<Option<usize>> = (0..measurements.len()).map(first_like).collect();

    bar.set_message(format!("running {}", subject.name));
    let mut expected = None;
    for round in 0..args.rounds() {
        for (index, twin) in twins.iter().enumerate() {
            let Measurement { mut run_ms, mut output_changed, ref failure, .. } =
                measurements[twin.unwrap_or(index)];
            let mut failure = failure.clone();
            if twin.is_none() && (round == 0 || run_ms.is_some()) {
                let run = args.harness.run(
                    &programs[index],
                    configurations[index].options.lua.target,
                    &subject.call,
                )?;
                if index == 0 {
                    args.harness.require_success(&subject.name, &run)?;
                }
                output_changed |= *expected.get_or_insert_with(|| run.output.clone()) != run.output;
                run_ms = run.cpu_ms.map(|time| run_ms.map_or(time, |best| best.min(time)));
                failure = run.failure;
            }
            let each = &mut measurements[index];
            (each.run_ms, each.output_changed, each.failure) = (run_ms, output_changed, failure);
            bar.inc(1);
        }
    }
    Ok(Comparison { entry: subject.name.clone(), measurements })
}
