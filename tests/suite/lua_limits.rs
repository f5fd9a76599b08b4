//! Programs that pass a limit of the VMs many times over. Each must load and agree with the interpreter.

use std::sync::LazyLock;

use moonegg::ir::{lint, read};
use moonegg::lua::{Options, Target};
use moonegg::threads::with_deep_stack;

use crate::agreement;

const PRELUDE: &str = "
    (data T List (Nil 0) (Cons 2))
    (define T.id (lambda (x) x))
    (define T.apply (lambda (f x) (call f x)))
    (define T.sum (lambda (xs sum) (case xs ((T.Cons x rest) (call T.sum rest (int.add sum x))) (else sum))))";

/// Runs `body`, a term in `x`, beside `definitions`, with the default limits and with the tightest.
pub fn agrees(definitions: &str, body: &str) -> Result<(), String> {
    static VMS: LazyLock<Vec<(&str, Target)>> = LazyLock::new(agreement::installed_vms);
    let source = format!(
        "{PRELUDE} {definitions} (define T.run (lambda (x) {body}))
         (define T.main (lambda () (call T.run 3))) (application T.main)"
    );
    let program = read::program(&source).map_err(|error| error.to_string())?;
    lint::program(&program).map_err(|error| error.to_string())?;
    let expected = agreement::transcript(&program, 50_000_000)?.ok_or("the program does not end")?;
    let tight = Options { max_locals: 20, max_upvalues: 4, ..Options::default() };
    let mut runs = vec![(None, Options::default()), (None, tight)];
    for &(vm, target) in VMS.iter().filter(|vm| vm.1 != Target::Portable) {
        runs.extend([(Some(vm), Options::default()), (Some(vm), Options { target, ..Options::default() })]);
    }
    for (vm, options) in runs {
        let actual = agreement::run_lua(&program, &options, vm);
        if actual.as_ref() != Ok(&expected) {
            return Err(format!("{vm:?} with {options:?}\nexpected: {expected}\nactual:   {actual:?}"));
        }
    }
    Ok(())
}

fn check(definitions: &str, body: &str) {
    with_deep_stack(|| agrees(definitions, body)).unwrap();
}

fn each(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| item(index) + " ").collect()
}

/// `count` forms that each open one parenthesis, around `inner`.
fn nest(count: usize, open: impl Fn(usize) -> String, inner: &str, close: &str) -> String {
    format!("{}{inner}{}", each(count, open), close.repeat(count))
}

/// The sum of the variables `v0`, `v1` and so on, weighted so that a mix-up shows.
fn total(count: usize) -> String {
    nest(count, |i| format!("(int.add (int.mul v{i} {})", i % 7 + 1), "0", ")")
}

fn variables(count: usize) -> String {
    each(count, |i| format!("(v{i} (call T.id (int.add x {i})))"))
}

#[test]
fn many_live_variables() {
    check("", &format!("(let {} {})", variables(300), total(300)));
    check("", &format!("(if (int.lt 0 x) (let {} {}) 0)", variables(12_000), total(12_000)));
}

#[test]
fn a_long_sequence_in_a_loop() {
    let steps = each(9000, |i| format!("(a{} (int.wrap (int.mul a{i} 31)))", i + 1));
    check(
        "",
        &format!("(loop (k (i 0) (a0 x)) (if (int.lt i 3) (let {steps} (jump k (int.add i 1) a9000)) a0))"),
    );
}

#[test]
fn closures_that_capture_many_variables() {
    let closure = format!("(lambda (a) (call T.apply (lambda (b) (int.add a {})) 0))", total(300));
    check("", &format!("(let {} (call T.apply {closure} 1))", variables(300)));
}

#[test]
fn spilled_variables_are_fresh_in_each_iteration() {
    let lets = each(250, |i| format!("(v{i} (call T.id (int.add n {i}))) (f{i} (lambda () v{i}))"));
    let calls = nest(250, |i| format!("(int.add (call f{i})"), "(call earlier)", ")");
    let step = format!("(let {lets} (jump k (int.add n 1) (lambda () {calls})))");
    check("", &format!("(loop (k (n 0) (earlier (lambda () x))) (if (int.lt n 3) {step} (call earlier)))"));
}

#[test]
fn deeply_nested_functions() {
    let open = |i| format!("(call T.apply (lambda (v{i})");
    check("", &nest(3000, open, "(int.add x v0)", ") x)"));
    check("", &nest(3000, open, &total(3000), ") x)"));
}

#[test]
fn long_chains_of_branches() {
    let in_else = nest(3000, |i| format!("(if (eq (call T.id x) {}) {i}", 3002 - i), "-1", ")");
    let in_then = nest(3000, |i| format!("(if (int.lt (call T.id x) {})", 3002 - i), "-1", " 7)");
    for chain in [in_else, in_then] {
        check("", &chain);
        check("", &format!("(let (r {chain}) (int.add r r))"));
    }
}

#[test]
fn branches_nested_in_the_first_term_of_a_let() {
    check("", &nest(1000, |i| format!("(let (r{i} (if (int.lt 0 x)"), "x", " 0)) (call T.id 5))"));
}

#[test]
fn deeply_nested_join_points() {
    let open = |i: usize| {
        let target = match i.checked_sub(1) {
            Some(outer) => {
                format!("(if (eq r{i} 900) (jump k0 0) (jump k{outer} (int.add (call T.id r{i}) 1)))")
            }
            None => "(int.add (call T.id r0) 1)".into(),
        };
        format!("(join (k{i} r{i}) {target} (if (eq x -{i}) (jump k{i} 1)")
    };
    check("", &nest(500, open, "(jump k499 x)", "))"));
}

#[test]
fn deeply_nested_loops() {
    let open = |i: usize| {
        let done = i
            .checked_sub(1)
            .map_or("s0".into(), |outer| format!("(jump k{outer} (int.add i{outer} 1) s{i})"));
        let start = i.checked_sub(1).map_or("x".into(), |outer| format!("(int.add s{outer} 1)"));
        format!("(loop (k{i} (i{i} 0) (s{i} {start})) (if (int.le 1 i{i}) {done}")
    };
    check("", &nest(300, open, "(jump k299 (int.add i299 1) s299)", "))"));
}

#[test]
fn deep_expressions() {
    check("", &nest(5000, |i| format!("(int.sub {i}"), "x", ")"));
    check("", &nest(5000, |_| "(int.wrap (int.add".into(), "x", " 1000000))"));
    check("", &nest(3000, |_| "(call T.id".into(), "x", ")"));
    check("", &nest(1000, |i| format!("(bit.xor {i} (bit.shl"), "x", " 1))"));
    check("", &nest(1000, |i| format!("(and (not (eq x -{i})) (or (eq x 0)"), "true", "))"));
    check(
        "",
        &format!("(let (s (call T.id \"a\")) (length {}))", nest(3000, |_| "(concat s".into(), "s", ")")),
    );
    for item in ["x", "1"] {
        check(
            "",
            &format!(
                "(call T.sum {} 0)",
                nest(20_000, |_| format!("(new T.Cons {item}"), "(new T.Nil)", ")")
            ),
        );
    }
}

#[test]
fn tables_nested_in_their_last_item() {
    let table = nest(100, |_| format!("(array {}", "x ".repeat(49)), "x", ")");
    check("", &format!("(length {table})"));
}

#[test]
fn wide_tables() {
    for item in [|i| format!("(int.add x {i})"), |i| format!("(call T.id {i})"), |i| format!("\"s{i}\"")] {
        check("", &format!("(if (int.lt 0 x) (read (array {}) 6999) 0)", each(7000, item)));
    }
    let fields = each(70_000, |i| format!("(\"f{i}\" (int.add x {i}))"));
    check("", &format!("(get \"f69999\" (call T.id (record {fields})))"));
}

#[test]
fn many_parameters_and_results() {
    let (names, values) = (each(300, |i| format!("v{i}")), each(300, |i| format!("(int.add x {i})")));
    check(&format!("(define T.wide (lambda ({names}) {}))", total(300)), &format!("(call T.wide {values})"));
    let many = format!("(define T.many (lambda (x) (values {values})))");
    check(&many, &format!("(let (({names}) (call T.many x)) {})", total(300)));
    let params = each(300, |i| format!("(v{i} {i})"));
    let rotated = each(300, |i| format!("v{}", (i + 1) % 300));
    check(
        "",
        &format!(
            "(loop (k (n 0) {params}) (if (int.lt n x) (jump k (int.add n 1) {rotated}) {}))",
            total(300)
        ),
    );
}

#[test]
fn wide_cases() {
    let data = format!("(data W Wide {})", each(8000, |i| format!("(C{i} 1)")));
    let arms = each(8000, |i| format!("((W.C{i} y) (int.add y {i}))"));
    check(&data, &format!("(let (r (case (call T.id (new W.C7000 x)) {arms})) (int.add r r))"));
}

#[test]
fn fifty_thousand_bindings() {
    let definitions = each(50_000, |i| match i % 1000 {
        0 => format!("(define T.f{i} (lambda (x) (int.add x {i})))"),
        _ => format!("(define T.f{i} (lambda (x) (call T.f{} (int.add x 1))))", i - 1),
    });
    check(&definitions, &nest(500, |i| format!("(call T.f{}", i * 100 + 7), "x", ")"));
}

#[test]
fn a_large_value_at_top_level() {
    let value = format!("(define T.value (let (x (call T.id 1)) {} {}))", variables(300), total(300));
    check(&value, "(int.add x T.value)");
}

/// Each closure that Lua gets has an upvalue that sets it apart, beside those that the IR shows.
#[test]
fn an_exported_closure_that_mentions_many_bindings() {
    let definitions = each(70, |i| format!("(define T.g{i} (lambda (x) (int.add x {i})))"));
    let calls = each(70, |i| format!("(v{i} (call T.g{i} x))"));
    let source = format!(
        r#"{definitions} (define T.make (lambda (_) (lambda (x) (let {calls} {})))) (module ("make" T.make))"#,
        total(70)
    );
    let module = read::program(&source).unwrap();
    let client =
        r#"(define C.run (lambda (m) (let (f (call (get "make" m) 0)) (call f 3)))) (module ("run" C.run))"#;
    let client = read::program(client).unwrap();
    let oracle = agreement::Oracle::new(&module, Some(&client)).unwrap().unwrap();
    for max_upvalues in [4, 60] {
        oracle.check_lua("the Lua", &module, &Options { max_upvalues, ..Options::default() }, None).unwrap();
    }
}
