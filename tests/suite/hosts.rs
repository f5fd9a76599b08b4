//! Values that cross to and from Lua, and hosts that are sandboxed or set a locale.
//!
//! `programs` runs the whole corpus under a strict table of globals, and `runtime` has the script `boundary`.

use std::fs;

use moonegg::ir::read;
use moonegg::lua;
use moonegg::optimize::{Settings, optimize};
use tempfile::NamedTempFile;

use crate::generated::for_all;
use crate::generator::boundary::{Crossing, crossings};
use crate::support::{Project, Vm, assert_holds, has_locale, repository};

/// The corpus programs whose names start with one of `prefixes`.
fn programs(corpus: &Project, prefixes: &[&str]) -> Vec<String> {
    let mut programs = corpus.programs();
    programs.retain(|program| prefixes.iter().any(|prefix| program.starts_with(prefix)));
    programs
}

#[test]
fn the_boundary_holds_on_every_vm_without_the_optimizer() {
    let Some(corpus) = Project::corpus() else { return };
    corpus.check_programs(&programs(&corpus, &["Host.", "Fault."]), &["-O0"], &Vm::ALL);
}

#[test]
fn a_sandbox_has_all_that_the_core_packages_need() {
    let Some(corpus) = Project::corpus() else { return };
    let mut programs = programs(&corpus, &["Lib.", "Lang.", "Fault.", "Opt.", "App.Dodo", "Work.Hashes"]);
    // The console's timers need a clock, and the tests of limits are slow to build.
    programs.retain(|program| program != "Lib.Console" && !program.starts_with("Lang.Limit"));
    corpus.check_programs_in(&programs, &[], &Vm::ALL, |_| Some(repository("tests/hosts/sandbox.lua")));
}

#[test]
fn no_result_follows_the_locale() {
    let Some(corpus) = Project::corpus().filter(|_| has_locale()) else { return };
    let kinds = [
        "Lib.Num",
        "Lib.Strings",
        "Lib.Ordered",
        "Lib.Prelude",
        "Lang.Num",
        "Lang.String",
        "Bench.WordCount",
    ];
    let host = |_: &str| Some(repository("tests/hosts/german.lua"));
    corpus.check_programs_in(&programs(&corpus, &kinds), &[], &[Vm::Lua51, Vm::Lua54], host);
}

/// Compiles IR as a module, and runs `client` on every VM with it in the local `m`. Gives the module's Lua.
fn run_client(ir: &str, client: &str, settings: Option<&Settings>) -> Result<String, String> {
    let mut program = read::program(ir).unwrap();
    if let Some(settings) = settings {
        program = optimize(program, settings).unwrap().program;
    }
    let lua = String::from_utf8(lua::emit(&program, &Default::default()).unwrap().bytes).unwrap();
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, format!("local m = (function()\n{lua}end)()\n{client}")).unwrap();
    for ran in Vm::ALL.iter().filter_map(|vm| vm.run(file.path())) {
        ran.result().map_err(|error| format!("{error}\n{lua}"))?;
    }
    Ok(lua)
}

/// The same, without the optimizer and then with it.
#[track_caller]
fn client_passes(ir: &str, client: &str) -> String {
    let passed =
        run_client(ir, client, None).and_then(|_| run_client(ir, client, Some(&Settings::default())));
    passed.unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn generated_routes_give_a_lua_client_what_it_is_due() {
    for_all(150, crossings(), |Crossing { module, client }| {
        run_client(&module, &client, None)?;
        run_client(&module, &client, Some(&Settings::default())).map(drop)
    });
}

#[test]
fn what_reaches_lua_is_fresh_and_the_rest_is_shared() {
    let lua = client_passes(
        r#"(define Main.weigh (inline never) (lambda (r n) (int.add (int.add (get "private" r) n) (length (get "more" r)))))
           (define Main.total (lambda (n) (call Main.weigh (record ("private" 1) ("more" (array 1 2))) n)))
           (define Main.options (lambda (n) (record ("size" (record ("width" 80))) ("tags" (array)))))
           (define Main.listener (lambda (n) (lambda () unit)))
           (module ("total" Main.total) ("options" Main.options) ("listener" Main.listener))"#,
        "local first = m.options(1)
         first.size.width, first.tags[1] = 10, 'x'
         assert(m.options(1).size.width == 80 and #m.options(1).tags == 0 and m.total(1) == 4)
         assert(m.listener(1) ~= m.listener(1) and m.listener(1)() == false)",
    );
    let total = lua.split("function Main_total").nth(1).unwrap().split("end").next().unwrap();
    assert!(!total.contains('{'), "{lua}");
}

#[test]
fn an_effect_that_runs_twice_hands_lua_the_same_closure() {
    client_passes(
        r#"(define Main.register (lambda (keys) (lambda (f) (lambda () (lua.assign keys f true)))))
           (define Main.listen (lambda (keys) (lambda (n) (Main.register keys (lambda (x) (int.add x n))))))
           (define Main.twice (lambda (keys n) (let (action (Main.listen keys n)) (() (call action)) (call action))))
           (module ("register" Main.register) ("listen" Main.listen) ("twice" Main.twice))"#,
        "local keys, others = {}, {}
         m.twice(keys, 1)
         assert(next(keys) and not next(keys, next(keys)))
         local action = m.listen(others)(1)
         action() action()
         assert(next(others) and not next(others, next(others)))",
    );
}

#[test]
fn only_numbers_that_come_from_lua_are_made_floats() {
    let lua = client_passes(
        r#"(define Main.square (lambda (x) (mul (float x) x)))
           (define Main.minus (lambda (x) (neg (float x))))
           (define Main.cube (inline never) (lambda (y) (mul (float y) (mul (float y) y))))
           (define Main.isLarge (lambda (n) (lt 9.0 (call Main.cube (int.tonumber n)))))
           (module ("square" Main.square) ("minus" Main.minus) ("isLarge" Main.isLarge))"#,
        "assert(m.square(1700000000000) == 2.89e24 and 1 / m.minus(0) < 0 and m.isLarge(3))
         assert(1 / m.minus(-1 / math.huge) > 0)",
    );
    assert_eq!(lua.matches("* 1.0").count(), 2, "{lua}");
}

#[test]
fn no_int_goes_out_as_a_negative_zero() {
    let lua = client_passes(
        r#"(define Main.product (lambda (a b) (int.mulwrap a b)))
           (define Main.sums (lambda (a b) (array (int.add (int.mul a -3) (int.mul a b)) (int.sub (int.mul a b) a))))
           (define Main.digit (lambda (a b) (int.add (int.mul a 10) (int.mul a b))))
           (module ("product" Main.product) ("sums" Main.sums) ("digit" Main.digit))"#,
        "assert(m.product(0, -1) .. m.product(-1, 0) .. table.concat(m.sums(0, -1)) .. m.digit(0, -1) == '00000')",
    );
    assert_eq!(lua.matches("+ 0").count(), 3, "{lua}");
}

#[test]
fn a_field_that_is_null_is_still_a_field() {
    client_passes(
        r#"(nil null)
           (define Main.merge (inline never) (lambda (a b) (record.union a b)))
           (define Main.defaults (record ("nick" "none") ("age" 1)))
           (define Main.named (lambda (nick) (call Main.merge (record ("nick" nick)) Main.defaults)))
           (define Main.older (lambda (nick) (call Main.merge (set (call Main.named nick) ("age" 2)) Main.defaults)))
           (define Main.unnamed (lambda (nick) (call Main.merge (delete "nick" (call Main.named nick)) Main.defaults)))
           (define Main.hasNick (lambda (nick) (record.has (call Main.named nick) "nick")))
           (module ("named" Main.named) ("older" Main.older) ("unnamed" Main.unnamed) ("hasNick" Main.hasNick))"#,
        "assert(m.named('a').nick == 'a' and m.named(nil).nick == nil and m.named(nil).age == 1)
         assert(m.older(nil).nick == nil and m.older(nil).age == 2)
         assert(m.unnamed(nil).nick == 'none' and m.hasNick(nil))",
    );
}

#[test]
fn an_error_that_nothing_catches_is_readable() {
    let Some(corpus) = Project::corpus() else { return };
    let build = corpus.build("Effect.Exception", &[]);
    corpus.write("uncaught.lua", "dofile(arg[1]).throw('out of tea')()");
    for ran in Vm::ALL.iter().filter_map(|vm| vm.run_with(&corpus.path("uncaught.lua"), &[&build.file()])) {
        assert_holds(&ran.stderr, &["Error: out of tea"]);
    }
}
