//! What becomes of continuation-passing code, of the types in `generator/continuations.ir`.

use moonegg::ir::print;
use moonegg::lua;
use moonegg::optimize::{Optimized, Settings, optimize};
use moonegg::threads::with_deep_stack;

use crate::agreement::{self, installed_vms, run_lua};
use crate::generator::LIBRARY;

fn optimized(bindings: &str, main: &str) -> Optimized {
    let settings = Settings { lint: true, ..Settings::default() };
    with_deep_stack(|| optimize(LIBRARY.with_main(bindings, main), &settings).unwrap())
}

/// Whether `drop-trampoline` and `direct-style` fire on a program, which must also behave as it did before.
fn fired(bindings: &str, main: &str) -> [bool; 2] {
    let check = || agreement::check(&LIBRARY.with_main(bindings, main), None, &Settings::default());
    let stats = with_deep_stack(check).unwrap().expect("the program ends");
    ["drop-trampoline", "direct-style"].map(|rule| stats.rules[rule] > 0)
}

#[test]
fn a_recursive_grammar_makes_no_closure() {
    for module in ["Curried", "Flat"] {
        let grammar = "(define Nested (lambda (n)
                         (M.alt (M.bind M.item (lambda (a) (M.map (Lib.add a) (Nested n)))) (M.pure n))))";
        let [grammar, main] =
            [grammar, "(M.run (Nested n) n)"].map(|it| it.replace("M.", &format!("{module}.")));
        assert_eq!(fired(&grammar, &main), [true, true]);
        let program = optimized(&grammar, &main).program;
        let text = print::program(&program);
        let nested = text.split("\n\n").filter(|form| form.starts_with("(define Nested")).collect::<String>();
        assert_eq!(nested.matches("(lambda").count(), 1, "{text}");
    }
}

#[test]
fn continuations_stay_where_returning_cannot_imitate_them() {
    for (computation, expected) in [
        ("(Flat.capture (lambda (exit) (Flat.sum (Flat.bind Flat.item exit))))", [true, false]),
        ("Flat.twice", [true, false]),
        ("(Flat.peek Flat.item)", [false, false]),
        ("(Ffi.hide Flat.item)", [false, false]),
    ] {
        let chosen = format!("(read (new-array Flat.item {computation}) (Ffi.hide 2))");
        let main = format!("(Flat.run (Flat.bind {chosen} (lambda (a) (Flat.bind Flat.item Flat.pure))) n)");
        assert_eq!(fired("", &main), expected, "{computation}");
    }
}

#[test]
fn a_function_that_also_serves_other_types_does_not_expose_a_computation() {
    let second = "(define Second (inline never) (lambda (xs) (read xs 2)))";
    let main = "(Flat.run (Flat.bind (Second (array Flat.item Flat.item)) Flat.pure) (Ffi.hide (Second (array 1 n))))";
    assert_eq!(fired(second, main), [true, true]);
}

#[test]
fn a_top_level_cell_is_not_polymorphic() {
    let cell = r#"(define Cell (new-table ("value" nil)))
                  (define Put (inline never) (lambda (x) (let (() (write Cell "value" x)) unit)))
                  (define Take (inline never) (lambda (u) (read Cell "value")))"#;
    let main = "(let (_ (Put Flat.twice)) (Flat.run (Flat.bind (Take unit) (lambda (a) Flat.item)) n))";
    assert_eq!(fired(cell, main), [true, false]);
}

/// Runs 100,000 binds that nest to the left around `innermost`, on each VM.
fn deeply(bindings: &str, innermost: &str, around: &str) -> Vec<String> {
    let main = format!(
        "(let (run (lambda () (Flat.run
                 (loop (k (i (Ffi.hide 100000)) (p (Flat.defer (lambda (u) (Flat.pure {innermost})))))
                   (if (int.le i 0) p (jump k (int.sub i 1) (Flat.bind p (lambda (a) (Flat.pure (Lib.add a 1)))))))
                 0)))
           {around})"
    );
    let Optimized { program, stats } = optimized(bindings, &main);
    assert_eq!(stats.rules["direct-style"], 1);
    let vms = installed_vms().into_iter().map(|(vm, _)| Some(vm)).chain([None]);
    vms.map(|vm| run_lua(&program, &lua::Options::default(), vm).unwrap()).collect()
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    deeply("", "n", "(call run)").iter().for_each(|seen| assert_eq!(seen, "true\\n100003\\n"));
}

#[test]
fn an_error_passes_through_deep_nesting() {
    let seen = deeply("", r#"(if never 0 (fail "deep"))"#, "(call run)");
    seen.iter().for_each(|seen| assert_eq!(seen, "false\\ndeep\\n"));
}

#[test]
fn a_yield_passes_through_deep_nesting() {
    let host = r#"(lua Ask (names "coroutine" "x") (source "function(x) return (coroutine.yield(x)) end"))
                  (lua Answer (names "coroutine" "f" "go")
                    (source "function(f) local go = coroutine.wrap(function() return f() end) return go(go() * 2) end"))"#;
    deeply(host, "(Ask n)", "(Answer run)").iter().for_each(|seen| assert_eq!(seen, "true\\n100006\\n"));
}
