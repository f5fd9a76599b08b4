//! Checks generated programs, and counts what they exercised.

use std::collections::BTreeMap;
use std::sync::Mutex;

use moonegg::ir::IntModel;
use moonegg::optimize::RuleSet;
use serde::{Deserialize, Serialize};

use super::for_all;
use crate::agreement;
use crate::generator::Cases;

/// How many programs one process checks, unless `MOONEGG_CASES` says otherwise.
pub const BATCH: u32 = 1000;

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    pub compared: usize,
    endless: usize,
    modules: usize,
    native: usize,
    /// In how many programs each rule fired.
    fired: BTreeMap<String, usize>,
}

impl Tally {
    /// Panics at the first program that fails a check.
    pub fn of_generated_programs() -> Tally {
        let tally = Mutex::new(Tally::default());
        for_all(BATCH, Cases::ANY, |case| {
            let one = match agreement::check(&case.program, case.client.as_ref(), &case.settings)? {
                None => Tally { endless: 1, ..Tally::default() },
                Some(stats) => Tally {
                    compared: 1,
                    endless: 0,
                    modules: case.client.is_some().into(),
                    native: (case.program.ints == IntModel::Native).into(),
                    fired: stats.rules.into_iter().map(|(rule, count)| (rule, (count > 0).into())).collect(),
                },
            };
            tally.lock().unwrap().add(one);
            Ok(())
        });
        tally.into_inner().unwrap()
    }

    pub fn add(&mut self, other: Tally) {
        self.compared += other.compared;
        self.endless += other.endless;
        self.modules += other.modules;
        self.native += other.native;
        for (rule, count) in other.fired {
            *self.fired.entry(rule).or_default() += count;
        }
    }

    /// Prints the counts, and panics if they show that the generator falls short.
    pub fn report(&self) {
        let Tally { compared, endless, modules, native, ref fired } = *self;
        println!("{compared} programs agreed: {modules} were modules, and {native} had native Ints");
        println!("{endless} more ran out of fuel and were not compared");
        for (rule, count) in fired {
            println!("{:7.2}%  {rule}", 100.0 * *count as f64 / compared as f64);
        }
        assert!(endless * 50 <= compared, "too many programs do not end");
        let rules = RuleSet::default();
        let idle = rules.rules().iter().filter(|rule| fired.get(&rule.name).is_none_or(|&count| count == 0));
        let idle: Vec<&str> = idle.map(|rule| rule.name.as_str()).collect();
        assert!(idle.is_empty(), "the generator never made these rules fire: {idle:?}");
    }
}
