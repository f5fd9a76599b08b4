//! `moonegg compare`: builds and runs entries under several configurations, and tabulates the differences.

mod axis;
mod configurations;
mod measure;
mod page;
mod plot;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use miette::Result;

use super::flags::CompileFlags;
use super::harness::Harness;
use super::{files, progress, status, terminal};
use configurations::Variations;
use measure::{Comparison, Measurement, Subject};

#[derive(clap::Args)]
#[group(id = "compare")]
pub struct Args {
    /// An application, a module, or a call of a module's export such as 'Bench.Fib.run(700)'
    #[arg(value_name = "ENTRY", default_value = "Main.main")]
    entries: Vec<Subject>,

    /// Run each build this often, and keep its best time
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,

    /// Write the measurements as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Write one self-contained page, with plots and the code side by side
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    #[command(flatten)]
    harness: Harness,

    #[command(flatten)]
    variations: Variations,

    #[command(flatten)]
    flags: CompileFlags,
}

impl Args {
    fn rounds(&self) -> u32 {
        if self.harness.code_only { 0 } else { self.runs }
    }
}

const COLUMNS: [&str; 8] =
    ["configuration", "bytes", "size", "e-nodes", "compile ms", "run ms", "time", "output"];

pub fn main(args: &Args, command_line: &[OsString]) -> Result<ExitCode> {
    let configurations = args.variations.configurations(&args.flags, command_line)?;
    let bar =
        progress::bar((args.entries.len() * configurations.len()) as u64 * u64::from(1 + args.rounds()));
    let mut comparisons = Vec::new();
    for subject in &args.entries {
        let comparison = measure::compare(subject, &configurations, args, &bar)?;
        let table = terminal::table(COLUMNS, &rows(&comparison));
        bar.suspend(|| terminal::print(terminal::heading(&comparison.entry) + &table + "\n"))?;
        comparisons.push(comparison);
    }
    drop(bar);

    if comparisons.len() > 1 {
        let table = terminal::table(SUMMARY_COLUMNS, &summary(&comparisons));
        terminal::print(terminal::heading("Geometric means") + &table)?;
    }
    if let Some(path) = &args.json {
        files::write_json(path, &comparisons)?;
    }
    if let Some(path) = &args.html {
        files::write(path, page::render(&comparisons))?;
    }
    let mut measurements = comparisons.iter().flat_map(|comparison| &comparison.measurements);
    Ok(status(measurements.all(|measurement| !measurement.output_changed)))
}

/// Size and run time, each over the baseline's.
fn ratios(measurement: &Measurement, baseline: &Measurement) -> [Option<f64>; 2] {
    let time = measurement.run_ms.zip(baseline.run_ms).map(|(time, base)| time / base);
    [Some(measurement.bytes as f64 / baseline.bytes as f64), time.filter(|ratio| ratio.is_normal())]
}

fn show(number: Option<f64>) -> String {
    number.map_or("-".into(), |number| format!("{number:.2}"))
}

fn rows(comparison: &Comparison) -> Vec<[String; 8]> {
    let row = |measurement: &Measurement| {
        let [size, time] = ratios(measurement, comparison.baseline()).map(show);
        let output = match (measurement.output_changed, &measurement.failure, measurement.run_ms) {
            (true, Some(_), _) => "FAILED",
            (true, None, _) => "CHANGED",
            (false, Some(_), _) => "same failure",
            (false, None, Some(_)) => "same",
            (false, None, None) => "not run",
        };
        [
            measurement.configuration.clone(),
            measurement.bytes.to_string(),
            size,
            measurement.enodes.to_string(),
            format!("{:.1}", measurement.compile_ms),
            show(measurement.run_ms),
            time,
            output.into(),
        ]
    };
    comparison.measurements.iter().map(row).collect()
}

const SUMMARY_COLUMNS: [&str; 3] = ["configuration", "size", "time"];

fn summary(comparisons: &[Comparison]) -> Vec<[String; 3]> {
    let row = |(index, first): (usize, &Measurement)| {
        let [size, time] = [0, 1].map(|column| {
            let ratio = |each: &Comparison| ratios(&each.measurements[index], each.baseline())[column];
            let logarithms: Option<f64> = comparisons.iter().map(|each| ratio(each).map(f64::ln)).sum();
            show(logarithms.map(|sum| (sum / comparisons.len() as f64).exp()))
        });
        [first.configuration.clone(), size, time]
    };
    comparisons.iter().take(1).flat_map(|first| first.measurements.iter().enumerate()).map(row).collect()
}
