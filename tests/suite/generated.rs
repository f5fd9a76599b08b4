//! Properties of generated programs. `docs/testing.md` tells how to run more of them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use moonegg::ir::{print, read};
use moonegg::lua::{self, Target};
use moonegg::optimize::{RuleSet, optimize};
use moonegg::threads::with_deep_stack;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::agreement::{self, same};
use crate::generator::{Case, Cases};

fn setting(name: &str) -> Option<u32> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// Tests `cases` inputs, or as many as `MOONEGG_CASES` says, and panics with the first failure after shrinking it.
pub fn for_all<S: Strategy + Send>(
    cases: u32,
    inputs: S,
    property: impl Fn(S::Value) -> Result<(), String> + Send,
) {
    let config = Config {
        cases: setting("MOONEGG_CASES").unwrap_or(cases),
        rng_seed: RngSeed::Fixed(setting("MOONEGG_SEED").unwrap_or(0).into()),
        failure_persistence: None,
        max_shrink_iters: 20_000,
        ..Config::default()
    };
    with_deep_stack(move || {
        let result =
            TestRunner::new(config).run(&inputs, |input| property(input).map_err(TestCaseError::fail));
        result.unwrap_or_else(|failure| panic!("{failure}"));
    });
}

#[derive(Default)]
struct Tally {
    compared: usize,
    endless: usize,
    /// In how many programs each rule fired.
    fired: BTreeMap<String, usize>,
}

#[test]
fn the_interpreter_and_lua_agree_before_and_after_optimizing() {
    let tally = Mutex::new(Tally::default());
    for_all(1000, Cases, |case| {
        let stats = agreement::check(&case.program, &case.settings)?;
        let mut tally = tally.lock().unwrap();
        *if stats.is_some() { &mut tally.compared } else { &mut tally.endless } += 1;
        for (rule, count) in stats.into_iter().flat_map(|stats| stats.rules) {
            *tally.fired.entry(rule).or_default() += usize::from(count > 0);
        }
        Ok(())
    });
    let Tally { compared, endless, fired } = tally.into_inner().unwrap();
    println!("{compared} programs agreed; {endless} more ran out of fuel and were not compared");
    for (rule, count) in &fired {
        println!("{:7.2}%  {rule}", 100.0 * *count as f64 / compared as f64);
    }
    assert!(endless * 50 <= compared, "too many programs do not end");
    let rules = RuleSet::default();
    let idle = rules.rules().iter().filter(|rule| fired.get(&rule.name).is_none_or(|&count| count == 0));
    let idle: Vec<&str> = idle.map(|rule| rule.name.as_str()).collect();
    assert!(idle.is_empty(), "the generator never made these rules fire: {idle:?}");
}

#[test]
fn every_vm_agrees_on_each_target() {
    let vms = agreement::installed_vms();
    for_all(100, Cases, move |case| {
        let Some(expected) = agreement::expected(&case.program)? else { return Ok(()) };
        let optimized = optimize(case.program, &case.settings).map_err(|error| error.to_string())?.program;
        for &(vm, special) in &vms {
            let target = if case.seed % 2 == 0 { special } else { Target::Portable };
            let actual =
                agreement::run_lua(&optimized, &lua::Options { target, ..Default::default() }, Some(vm));
            same(&format!("{vm} with the target {target:?}"), &expected, actual, &optimized)?;
        }
        Ok(())
    });
}

#[test]
fn tight_limits_on_locals_and_upvalues_change_nothing() {
    for_all(200, Cases, |case| {
        let Some(expected) = agreement::expected(&case.program)? else { return Ok(()) };
        let optimized = optimize(case.program, &case.settings).map_err(|error| error.to_string())?.program;
        let options = lua::Options { max_locals: 32, max_upvalues: 8, ..Default::default() };
        same("the Lua", &expected, agreement::run_lua(&optimized, &options, None), &optimized)
    });
}

#[test]
fn printed_ir_reads_back() {
    for_all(300, Cases, |Case { program, .. }| {
        let text = print::program(&program);
        let reread = read::program(&text).map_err(|error| error.to_string())?;
        same("the text", &text, Ok(print::program(&reread)), &reread)?;
        let [before, after] = [&program, &reread].map(|program| {
            let sizes: Vec<_> =
                program.bindings.values().map(|binding| binding.term().map(|term| term.size())).collect();
            format!("{sizes:?} {:?}", agreement::expected(program))
        });
        same("the meaning", &before, Ok(after), &reread)
    });
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let pool =
        |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(64 << 20).build().unwrap();
    let pools = [1, 5].map(pool);
    for_all(100, Cases, move |case| {
        let [one, many] = pools.each_ref().map(|pool| {
            pool.install(|| {
                let optimized =
                    optimize(case.program.clone(), &case.settings).map_err(|error| error.to_string())?;
                let chunk =
                    lua::emit(&optimized.program, &Default::default()).map_err(|error| error.to_string())?;
                Ok(format!("{}{}", print::program(&optimized.program), chunk.bytes.escape_ascii()))
            })
        });
        same("the output", &one?, many, &case.program)
    });
}
