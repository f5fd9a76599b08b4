//! Properties of generated programs. `docs/testing.md` tells how to run more of them.

mod long_run;
mod tally;

use moonegg::ir::{Binding, Term, print, read};
use moonegg::lua::{self, Target};
use moonegg::optimize::{Growth, Settings, optimize};
use moonegg::threads::with_deep_stack;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::agreement::{self, Oracle, same};
use crate::generator::formulas::formulas;
use crate::generator::{Case, Cases, LIBRARY};
use tally::Tally;

/// The allocator of the compiler's own binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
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
        rng_seed: RngSeed::Fixed(setting("MOONEGG_SEED").unwrap_or(0)),
        failure_persistence: None,
        max_shrink_iters: setting("MOONEGG_SHRINKS").unwrap_or(20_000),
        ..Config::default()
    };
    with_deep_stack(move || {
        let result =
            TestRunner::new(config).run(&inputs, |input| property(input).map_err(TestCaseError::fail));
        result.unwrap_or_else(|failure| panic!("{failure}"));
    });
}

#[test]
fn the_interpreter_and_lua_agree_before_and_after_optimizing() {
    Tally::of_generated_programs().report();
}

/// A large program nearly always shrinks by more than any rewrite adds, and so hides what extraction has not priced.
#[test]
fn small_programs_keep_a_budget_of_no_growth() {
    const MOST_NODES: usize = 600;
    let settings = Settings { growth: Growth { percent: 0, floor: 0 }, ..Settings::default() };
    let cases = Cases::ANY.prop_map(move |case| Case { settings: settings.clone(), ..case });
    for_all(3000, cases, |case| {
        let terms = case.program.bindings.values().filter_map(Binding::term);
        if terms.map(Term::size).sum::<usize>() > MOST_NODES {
            return Ok(());
        }
        let optimized = optimize(case.program, &case.settings).map_err(|error| error.to_string())?;
        agreement::within_budget(&optimized)
    });
}

#[test]
fn every_vm_agrees_on_each_target() {
    let vms = agreement::installed_vms();
    for_all(100, Cases::ANY, move |case| {
        let Some(oracle) = Oracle::new(&case.program, case.client.as_ref())? else { return Ok(()) };
        let optimized = optimize(case.program, &case.settings).map_err(|error| error.to_string())?.program;
        for &(vm, special) in &vms {
            let target = if case.seed % 2 == 0 { special } else { Target::Portable };
            let options = lua::Options { target, ..Default::default() };
            oracle.check_lua(&format!("{vm} with the target {target:?}"), &optimized, &options, Some(vm))?;
        }
        Ok(())
    });
}

#[test]
fn formulas_of_ints_agree_on_each_target() {
    let vms = agreement::installed_vms();
    for_all(500, formulas(), move |(function, main)| {
        let program = LIBRARY.with_main(&function, &main);
        let oracle = Oracle::new(&program, None)?.expect("it has no loop");
        let optimized = optimize(program, &Default::default()).map_err(|error| error.to_string())?.program;
        vms.iter().try_for_each(|&(vm, target)| {
            oracle.check_lua(vm, &optimized, &lua::Options { target, ..Default::default() }, Some(vm))
        })
    });
}

#[test]
fn tight_limits_on_locals_and_upvalues_change_nothing() {
    for_all(200, Cases::ANY, |case| {
        let Some(oracle) = Oracle::new(&case.program, case.client.as_ref())? else { return Ok(()) };
        let optimized = optimize(case.program, &case.settings).map_err(|error| error.to_string())?.program;
        let options = lua::Options { max_locals: 32, max_upvalues: 8, ..Default::default() };
        oracle.check_lua("the Lua", &optimized, &options, None)
    });
}

#[test]
fn printed_ir_reads_back() {
    for_all(300, Cases::ANY, |case| {
        let text = print::program(&case.program);
        let reread = read::program(&text).map_err(|error| error.to_string())?;
        same("the text", &text, Ok(print::program(&reread)), &reread)?;
        let [before, after] = [&case.program, &reread].map(|program| {
            let sizes: Vec<_> =
                program.bindings.values().map(|binding| binding.term().map(|term| term.size())).collect();
            format!("{sizes:?}")
        });
        same("the sizes", &before, Ok(after), &reread)?;
        Oracle::new(&case.program, case.client.as_ref())?
            .map_or(Ok(()), |oracle| oracle.check_ir("the meaning", &reread))
    });
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let pool =
        |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(64 << 20).build().unwrap();
    let pools = [1, 5].map(pool);
    for_all(100, Cases::ANY, move |case| {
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

#[test]
fn interpreters_of_the_free_monad_agree_before_and_after_fusing() {
    for_all(120, Cases::FREE_MONAD, |case| {
        agreement::check(&case.program, case.client.as_ref(), &case.settings).map(drop)
    });
}
