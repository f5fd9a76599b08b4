//! Programs and rules that would unfold without end. Each must compile, in few e-nodes, to a program that does the same.

use moonegg::optimize::{Growth, RuleSet, Settings};
use moonegg::threads::with_deep_stack;

use crate::agreement;
use crate::generator::LIBRARY;

/// Over all graphs and rounds. Unchecked, most of these would pass a thousand million.
const MAX_ENODES: usize = 3_000_000;

fn stays_small(bindings: &str, main: &str, user_rules: &str) {
    let mut rules = RuleSet::default();
    rules.add(user_rules).unwrap();
    stays_small_with(bindings, main, Settings { rules, ..Settings::default() });
}

fn stays_small_with(bindings: &str, main: &str, settings: Settings) {
    let stats = with_deep_stack(|| {
        let program = LIBRARY.with_main(bindings, main);
        agreement::check(&program, None, &Settings { lint: true, ..settings })
    });
    let stats = stats.unwrap_or_else(|fault| panic!("{fault}")).expect("the program ends");
    let enodes: usize = stats.bindings.iter().map(|binding| binding.enodes).sum();
    assert!(enodes < MAX_ENODES, "{enodes} e-nodes");
}

/// `F0`, and then `F1` to `F30`, each made from the one before, which `step` calls `PREVIOUS`.
fn tower(first: &str, step: &str) -> String {
    let level =
        |index: usize| format!("(define F{index} {})", step.replace("PREVIOUS", &format!("F{}", index - 1)));
    format!("(define F0 {first}) {}", (1..=30).map(level).collect::<String>())
}

#[test]
fn self_application() {
    stays_small("", "(if never (call (lambda (x) (x x)) (lambda (x) (x x))) 1)", "");
    stays_small("(define W (lambda (x) (x x x)))", "(if never (W W) 1)", "");
    stays_small(
        "(define W (inline always) (lambda (x) (int.wrap (int.add (x x) (x x)))))",
        "(if never (W W) 1)",
        "",
    );
}

#[test]
fn a_fixed_point_combinator() {
    let fix = "(define Fix (lambda (f) (let (w (lambda (x) (f (lambda (v) (x x v))))) (w w))))";
    stays_small(
        fix,
        "(Fix (lambda (go) (lambda (i) (if (int.le i 0) 1 (Lib.mul i (go (Lib.add i -1)))))) n)",
        "",
    );
}

#[test]
fn polymorphic_recursion() {
    let nest = "(define Nest (lambda (dict) (lambda (i) (lambda (x)
                  (if (int.le i 0) (let (_ (Lib.append dict x x)) i)
                    (Nest (Lib.semigroupFn dict) (Lib.add i -1) (Lib.const x)))))))";
    stays_small(nest, "(Nest Lib.semigroupInt n 1)", "");
    let grow = "(define Grow (lambda (f) (lambda (i) (if (int.le i 0) (f i) (Grow (Lib.compose f f) (Lib.add i -1))))))";
    stays_small(grow, "(Grow (Lib.add 1) n)", "");
}

#[test]
fn doubling_inlines() {
    let increment = "(lambda (x) (int.wrap (int.add x 1)))";
    for step in [
        "(lambda (x) (PREVIOUS (PREVIOUS x)))",
        "(inline always) (lambda (x) (PREVIOUS (PREVIOUS x)))",
        "(Lib.compose PREVIOUS PREVIOUS)",
    ] {
        stays_small(&tower(increment, step), "(if never (F30 n) (F3 n))", "");
        stays_small(&tower("Ffi.log", step), "(if never (F30 n) (F3 n))", "");
    }
    stays_small(
        &tower("Lib.twice", "(lambda (f) (PREVIOUS (PREVIOUS f)))"),
        "(if never (F30 Ffi.log n) 1)",
        "",
    );
    stays_small("", "(if never (Lib.twice Lib.twice Lib.twice Lib.twice Lib.twice Ffi.log n) 1)", "");
}

#[test]
fn doubling_data() {
    let pairs = tower("(Ffi.hide 1)", "(new Data.Tuple.Tuple PREVIOUS PREVIOUS)");
    stays_small(&pairs, "(let (_ (lua.call (host \"type\") (array F30))) n)", "");
    let texts = tower("(lambda (s) (string.append s s))", "(lambda (s) (PREVIOUS (string.append s s)))");
    stays_small(&texts, "(if never (F30 \"ab\") (F1 \"ab\"))", "");
}

/// One path decides every test, and each of the others becomes two at each.
#[test]
fn doubling_paths() {
    let link =
        |i: usize| format!("(x{} (if (eq x{i} {}) (bit.xor x{i} n) (bit.xor x{i} {i})))", i + 1, i + 500);
    let chain: String = (0..40).map(link).collect();
    let main = format!("(let (x0 (if never 1 (Ffi.log n))) {chain} x40)");
    // A small budget ends the doubling by itself.
    for growth in [Growth::DEFAULT, Growth { percent: 25, floor: 100_000_000 }] {
        stays_small_with("", &main, Settings { growth, ..Settings::default() });
    }
}

/// Without that rule, a path that decides a test becomes two as well.
#[test]
fn doubling_paths_without_if_of_known() {
    let chain: String = (0..40).map(|i| format!("(x{} (if (eq x{i} {i}) 1 2))", i + 1)).collect();
    let main = format!("(let (x0 (if never 1 2)) {chain} x40)");
    let mut rules = RuleSet::default();
    rules.disable("if-of-known").unwrap();
    stays_small_with("", &main, Settings { rules, ..Settings::default() });
}

#[test]
fn selects_that_share_their_sides() {
    let swap = |i: usize| {
        let next = i + 1;
        format!("(a{next} (select (eq n {i}) b{i} a{i})) (b{next} (select (int.lt n {i}) a{i} b{i}))")
    };
    let chain: String = (0..40).map(swap).collect();
    for test in ["(case a40 ((Data.Maybe.Just x) x) (else 0))", "(if (is Data.Maybe.Just a40) 1 0)"] {
        let start = "(a0 (new Data.Maybe.Just n)) (b0 (new Data.Maybe.Nothing))";
        stays_small("", &format!("(let {start} {chain} {test})"), "");
    }
}

#[test]
fn mutually_always_directives() {
    let pair = "(define Even (inline always) (lambda (i) (if (eq i 0) 1 (Lib.add (Odd (Lib.add i -1)) (Odd (Lib.add i -1))))))
                (define Odd (inline always) (lambda (i) (if (eq i 0) 0 (Even (Lib.add i -1)))))";
    stays_small(pair, "(Even n)", "");
}

#[test]
fn ever_growing_rules() {
    let bindings = "(define F (lambda (x) (Ffi.log x))) (define G (lambda (x) (Ffi.log x)))";
    let main =
        "(Lib.add (F (Lib.add n (F n))) (Lib.add (Lib.add n 2) (if (int.lt n 5) (G n) (Lib.mul n n))))";
    for rules in [
        r#"(rule grow g "" (int.add ?a ?b) => (int.add (int.add ?a 1) (int.sub ?b 1)))"#,
        r#"(rule wrap-again g "" (int.wrap ?a) => (int.wrap (int.sub (int.wrap ?a) (int.sub ?a ?a))))"#,
        r#"(rule swap g "" (int.add ?a ?b) => (int.add ?b ?a))
           (rule turn g "" (int.add (int.add ?a ?b) ?c) => (int.add ?a (int.add ?b ?c)))"#,
        r#"(rule test-again g "" (if ?p ?a ?b) => (if ?p (if ?p ?a ?b) (if (not ?p) ?b ?a)))"#,
        r#"(rule again g "" (F ?x) => (F (Lib.identity ?x)))"#,
        r#"(rule fork g "" (F ?x) => (if (int.lt ?x 0) (F (Lib.add ?x 0)) (F (Lib.mul ?x 1))))"#,
        r#"(rule there g "" (F ?x) => (G ?x)) (rule back g "" (G ?x) => (F ?x))"#,
    ] {
        stays_small(bindings, main, rules);
    }
}
