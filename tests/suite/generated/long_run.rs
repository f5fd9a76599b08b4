//! The long run: batches of generated programs, on every core.
//!
//! Each batch is a process, because interned names are never freed. Its seed depends only on its number, so the
//! programs are the same on any number of cores.

use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, fs};

use rayon::prelude::*;

use super::setting;
use super::tally::{BATCH, Tally};
use crate::support::{Ran, limited};

const PROGRAMS: u32 = 500_000;
/// Starts the line on which a batch gives its tally.
const TALLY_MARK: &str = "tally: ";

#[test]
#[ignore = "it takes long; see docs/testing.md"]
fn all_batches() {
    let (programs, seed) =
        (setting("MOONEGG_CASES").unwrap_or(PROGRAMS), setting("MOONEGG_SEED").unwrap_or(0u32));
    // A build during the run must not change what is tested.
    let folder = tempfile::tempdir().unwrap();
    let suite = folder.path().join("suite");
    fs::copy(env::current_exe().unwrap(), &suite).unwrap();

    let (total, start) = (Mutex::new(Tally::default()), Instant::now());
    let failed_seed = |first: u32| {
        let seed = u64::from(seed) << 32 | u64::from(first / BATCH);
        let outcome = run_batch(&suite, seed, BATCH.min(programs - first));
        let mut total = total.lock().unwrap();
        let failure = outcome.map(|tally| total.add(tally)).err();
        println!("{} of {programs} programs agreed after {} s", total.compared, start.elapsed().as_secs());
        failure.inspect(|output| println!("MOONEGG_SEED={seed} failed:\n{output}")).map(|_| seed)
    };
    let failed: Vec<u64> =
        (0..programs).step_by(BATCH as usize).par_bridge().filter_map(failed_seed).collect();
    total.into_inner().unwrap().report();
    assert!(failed.is_empty(), "the batches with these seeds failed: {failed:?}");
}

fn run_batch(suite: &Path, seed: u64, programs: u32) -> Result<Tally, String> {
    // A fault that takes all memory must fail its own batch alone.
    let mut command = limited(8, Duration::from_mins(30));
    command.arg(suite).args(["--exact", "generated::long_run::one_batch", "--ignored", "--nocapture"]);
    command.env("MOONEGG_SEED", seed.to_string()).env("MOONEGG_CASES", programs.to_string());
    let stdout = Ran::of(command.env("RAYON_NUM_THREADS", "1")).result()?;
    Ok(serde_json::from_str(stdout.lines().find_map(|line| line.strip_prefix(TALLY_MARK)).unwrap()).unwrap())
}

#[test]
#[ignore = "`all_batches` runs it"]
fn one_batch() {
    println!("\n{TALLY_MARK}{}", serde_json::to_string(&Tally::of_generated_programs()).unwrap());
}
