//! Programs that give one rewrite many chances to add a little. Each must keep its budget, and do the same.

use moonegg::optimize::{Growth, Settings};
use moonegg::threads::with_deep_stack;

use crate::agreement;
use crate::generator::LIBRARY;

const TIMES: usize = 60;

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect::<Vec<_>>().join(" ")
}

fn record(width: usize, field: impl Fn(usize) -> String) -> String {
    format!("(record {})", each(width, |i| format!("(\"setting{i}\" {})", field(i))))
}

fn defaults() -> String {
    format!("(define Defaults {})", record(24, |i| i.to_string()))
}

fn long_string() -> String {
    format!("\"{}\"", "long ".repeat(60))
}

/// `(if (eq x 0) A (if (eq x 1) B ... otherwise))`, or the same with `select`.
fn chain(form: &str, count: usize, side: impl Fn(usize) -> String, otherwise: &str) -> String {
    format!("{} {otherwise}{}", each(count, |i| format!("({form} (eq x {i}) {}", side(i))), ")".repeat(count))
}

fn keeps_budgets(growths: &[Growth], bindings: &str, main: &str) {
    // It needs a record whole.
    let show = r#"(define Show (inline never) (lambda (r) (Ffi.log (get "setting3" (Ffi.hide r)))))"#;
    let program = LIBRARY.with_main(&format!("{show} {bindings}"), main);
    for &growth in growths {
        let settings = Settings { growth, lint: true, ..Settings::default() };
        let checked = with_deep_stack(|| agreement::check(&program, None, &settings));
        checked.unwrap_or_else(|fault| panic!("{growth:?}: {fault}")).expect("the program ends");
    }
}

fn keeps_its_budget(bindings: &str, main: &str) {
    keeps_budgets(&[Growth::DEFAULT, Growth { percent: 0, floor: 0 }], bindings, main);
}

/// The statements follow the `first`.
fn in_one_function(bindings: &str, first: &str, statement: impl Fn(usize) -> String) {
    keeps_its_budget(
        bindings,
        &format!("(let {first} {} 0)", each(TIMES, |i| format!("(_ {})", statement(i)))),
    );
}

/// Each body is that of a function of `x`.
fn in_many_functions(bindings: &str, body: impl Fn(usize) -> String) {
    let functions = each(TIMES, |i| format!("(define F{i} (inline never) (lambda (x) {}))", body(i)));
    in_one_function(&format!("{bindings} {functions}"), "", |i| format!("(F{i} (Ffi.hide {}))", i % 7));
}

#[test]
fn updates_of_a_known_record() {
    let update = |record: &str, i| format!("(Show (set {record} (\"setting3\" {i})))");
    in_one_function(&defaults(), "", |i| update("Defaults", i));
    in_one_function("", &format!("(r {})", record(24, |_| "n".into())), |i| update("r", i));
    in_many_functions(&defaults(), |i| update(r#"(set Defaults ("setting4" x))"#, i));
    in_many_functions(&defaults(), |i| format!("(Show (delete \"setting{}\" Defaults))", 4 + i % 20));
    in_many_functions(&defaults(), |i| {
        format!("(Show (record.union Defaults (Ffi.hide (record (\"other\" {i})))))")
    });
}

#[test]
fn updates_on_one_of_two_paths() {
    let step = |i: usize| {
        let update = format!("(set r{i} (\"setting{}\" (Ffi.log {i})))", i % 12);
        format!("(r{0} (if (eq (Ffi.hide {1}) 1) {update} r{i})) (_ (Show r{0}))", i + 1, i % 3)
    };
    let main = format!("(let (r0 {}) {} 0)", record(12, |_| "n".into()), each(TIMES, step));
    keeps_budgets(&[Growth::DEFAULT], "", &main);
}

#[test]
fn updates_of_a_record_of_one_shape() {
    let setter =
        |i: usize| format!("(define F{i} (inline never) (lambda (r) (set r (\"setting{}\" {i}))))", i % 24);
    let calls = each(TIMES, |i| format!("(r{} (F{i} r{i}))", i + 1));
    let main = format!("(let (r0 {}) {calls} (get \"setting3\" r{TIMES}))", record(24, |_| "n".into()));
    keeps_its_budget(&each(TIMES, setter), &main);
}

#[test]
fn calls_that_pass_a_record_along() {
    let turned = |by: usize| record(8, |i| format!("(get \"setting{}\" r)", (i + by) % 8));
    let choice = format!("(if (eq k 7) (let (_ (Ffi.log k)) {}) {})", turned(1), turned(2));
    let step =
        format!("(define Step (lambda (r k) (if (int.lt k 0) (call Step r (bit.xor k -1)) {choice})))");
    let calls = each(2 * TIMES, |i| format!("(r{} (call Step r{i} n))", i + 1));
    let first = record(8, |i| format!("(Ffi.hide {i})"));
    keeps_its_budget(&step, &format!("(let (r0 {first}) {calls} (get \"setting3\" r{}))", 2 * TIMES));
}

#[test]
fn uses_of_a_string() {
    let long = long_string();
    in_one_function("", &format!("(s {long})"), |_| "(Ffi.log s)".into());
    in_one_function("", &format!("(s {long})"), |_| "(call (Ffi.hide (lambda (_) (Ffi.log s))) n)".into());
    let bindings = format!(
        "(define Short \"a string of just under forty bytes here\") (define Fields (record (\"a\" {long})))
         (define Elements (array {long}))"
    );
    in_many_functions(&bindings, |_| "(let (_ (Ffi.log Short)) (_ (Ffi.log Short)) (Ffi.log Short))".into());
    in_many_functions(&bindings, |i| format!("(Ffi.log (concat Short (concat Short \"{i}\")))"));
    in_many_functions(&bindings, |_| r#"(Ffi.log (get "a" Fields))"#.into());
    in_many_functions(&bindings, |_| "(Ffi.log (read Elements 1))".into());
}

/// The string is what the read gives only if the constant is a `Just`, and here it is not.
#[test]
fn a_string_that_one_side_of_a_constant_holds() {
    let long = long_string();
    let bindings = format!(
        "(define Flag (inline never) false)
         (define Chosen (select Flag (new Data.Maybe.Just {long}) (new Data.Maybe.Nothing)))"
    );
    let read = "(if (is Data.Maybe.Just Chosen) (Ffi.log (field Data.Maybe.Just 0 Chosen)) 0)";
    in_many_functions(&bindings, |i| {
        format!("(let (_ {read}) (Ffi.log {}))", if i == 0 { &long } else { "x" })
    });
}

#[test]
fn calls_through_a_short_name() {
    let long = "A.Module.With.A.Long.Name.aFunctionWithAVeryLongNameToo";
    let function = format!("(define {long} (inline never) (lambda (x) (Ffi.log x)))");
    in_one_function(&format!("{function} (define G {long})"), "", |i| format!("(G {i})"));
}

#[test]
fn uses_of_a_variable_that_holds_a_name_or_a_number() {
    let long = "A.Module.With.A.Long.Name.aFunctionWithAVeryLongNameToo";
    let function = format!("(define {long} (inline never) (lambda (x) (Ffi.log x)))");
    in_one_function(&function, &format!("(g {long})"), |i| format!("(g {i})"));
    in_one_function("", "(k 1073741823)", |_| "(Ffi.log k)".into());
}

#[test]
fn uses_of_a_constructor() {
    let ctor = "(new Control.Monad.Rec.Class.WithALongName.AConstructorWithoutFields)";
    let data = "(data Control.Monad.Rec.Class.WithALongName Token (AConstructorWithoutFields 0) (Other 0))";
    let keep = "(define Keep (inline never) (lambda (t) (Ffi.log (length (Ffi.hide (array t))))))";
    in_one_function(&format!("{data} {keep}"), &format!("(t {ctor})"), |_| "(Keep t)".into());
    in_one_function(&format!("{data} {keep}"), &format!("(t {ctor})"), |_| {
        "(call (Ffi.hide (lambda (_) (Keep t))) n)".into()
    });
    in_many_functions(&format!("{data} {keep} (define T {ctor})"), |_| "(let (_ (Keep T)) (Keep T))".into());
}

#[test]
fn calls_of_a_local_function() {
    let logs = |count| each(count, |i| format!("(_ (Ffi.log (bit.xor y c{i})))"));
    for captured in [2, 12] {
        let variables = each(captured, |i| format!("(c{i} (Ffi.hide {i}))"));
        let first = format!("{variables} (g (lambda (y) (let {} y)))", logs(captured));
        in_one_function("", &first, |i| format!("(g {i})"));
    }
}

#[test]
fn parts_of_constants() {
    let strings = each(11, |i| format!("\"the name of option number {i}\""));
    in_many_functions(&format!("(define Names (array {strings}))"), |i| {
        format!("(Ffi.log (length (Ffi.hide (call Ffi.append Names (array \"{i}\")))))")
    });
    let wide = record(12, |i| i.to_string());
    in_many_functions(&format!("(define Records (array {wide}))"), |_| "(Show (read Records 1))".into());

    let logs = each(12, |i| format!("(_ (Ffi.log {i}))"));
    let partial = format!("(define G (lambda (r) (lambda (y) (let {logs} (Show r))))) (define H (G {wide}))");
    in_many_functions(&partial, |_| "(H x)".into());

    let made = record(12, |_| "x".into());
    let maker = format!("(define G (lambda (x) (record (\"f\" (lambda (y) (Ffi.log x))) (\"g\" {made}))))");
    in_many_functions(&maker, |_| r#"(Show (get "g" (G x)))"#.into());
}

#[test]
fn a_value_that_several_branches_need() {
    in_many_functions("", |i| {
        let value = record(8, |field| format!("(bit.xor x {})", i + field));
        let uses = chain("if", 4, |side| format!("(let (_ (Show v)) (Ffi.log {side}))"), "0");
        format!("(let (v {value}) {uses})")
    });
}

#[test]
fn code_after_many_paths() {
    let hidden = |value: &str| format!("(Ffi.hide {value})");
    in_many_functions("(define R (record (\"aFieldWithARatherLongName\" 1)))", |_| {
        let paths = chain("if", 20, |side| format!("(let (_ (Ffi.log {side})) (Ffi.hide R))"), &hidden("R"));
        format!("(get \"aFieldWithARatherLongName\" {paths})")
    });
    in_many_functions("(define G (inline never) (lambda (a) (lambda (b) (Ffi.log b))))", |i| {
        let paths = chain("if", 20, |side| format!("(let (_ (Ffi.log {side})) (Ffi.hide G))"), &hidden("G"));
        format!(
            "(let (f {paths}) (g (f \"an argument of thirty characters\")) (g \"and another one, number {i}\"))"
        )
    });
    in_many_functions("", |i| {
        let paths = chain("if", 3, |side| format!("(Ffi.log {side})"), "1");
        format!("(let (v {paths}) (if (or (eq v {i}) (eq v 1)) (Ffi.log 7) (Ffi.log 8)))")
    });
}

#[test]
fn a_case_of_nested_selects() {
    in_many_functions("(define Dot (inline never) (new Lib.Dot))", |i| {
        let boxes = each(7, |side| format!("(s{side} (Ffi.hide (new Lib.Circle {side})))"));
        let arms = format!(
            "((Lib.Dot) (Ffi.log {i})) ((Lib.Circle r) (Ffi.log r)) ((Lib.Box a b) (Ffi.log b)) ((Lib.Empty) 0)"
        );
        format!("(let {boxes} (case {} {arms}))", chain("select", 7, |side| format!("s{side}"), "Dot"))
    });
}
