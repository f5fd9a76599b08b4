//! A user's rules fire where `rules/README.md` says, and the optional rule set is sound and takes effect.

use moonegg::optimize::RuleSet;

use crate::support::{Project, assert_holds, check_all, read, repository};

const RULES: &str = r#"
    (data M Box (Box 1))
    (rule curried test "" (M.add ?a ?b) => "fired")
    (rule recursive test "" (M.count ?n) => "fired")
    (rule foreign test "" (M.floor ?x) => "fired")
    (rule nested test "" (M.halve (M.double ?x)) => "fired")
    (rule deep test "" (M.halve (M.halve (M.halve ?x))) => "fired")
    (rule constructor test "" (M.halve (new M.Box ?x)) => "fired")"#;

const FUNCTIONS: &str = r#"
    (data M Box (Box 1))
    (lua M.floor (source "math.floor"))
    (define M.add (lambda (a) (lambda (b) (add a b))))
    (define M.count (lambda (n) (if (int.lt n 0) 0 (int.add 1 (M.count (int.sub n 1))))))
    (define M.double (lambda (x) (mul x 2.0)))
    (define M.halve (lambda (x) (div x 2.0)))
    (define M.apply (lambda (f) (lambda (x) (call f x))))
    (define M.compose (lambda (f) (lambda (g) (lambda (x) (call f (call g x))))))
    (define M.alias M.add)
    (define M.increment (M.add 1.0))
    (define M.dictionary (record ("add" M.add)))"#;

/// Checks whether one of `RULES` fires in a function of `x` with each of these bodies.
fn check_firing(bodies: &[&str], is_expected: bool) {
    let project = Project::examples();
    project.write("test.rules", RULES);
    check_all(&bodies.iter().enumerate().collect::<Vec<_>>(), |(index, body)| {
        let file = format!("{index}.ir");
        project.write(&file, format!(r#"{FUNCTIONS} (define M.f (lambda (x) {body})) (module ("f" M.f))"#));
        let ir = project.moonegg(&["opt", &file, "--rules", "test.rules"]).result()?;
        if ir.contains(r#""fired""#) == is_expected { Ok(()) } else { Err(format!("{body} gives\n{ir}")) }
    });
}

#[test]
fn a_rule_about_a_call_fires_however_the_call_is_written() {
    let bodies = [
        "(M.add x x)",
        "(M.alias x x)",
        "(M.increment x)",
        r#"(call (call (get "add" M.dictionary) x) x)"#,
        "(let (partial (M.add x)) (lambda (y) (call partial y)))",
        "(M.count x)",
        "(M.floor x)",
        "(M.halve (new M.Box x))",
        "(M.halve (M.double x))",
        "(M.halve (M.halve (M.halve x)))",
        "(M.apply M.halve (M.double x))",
        "(M.compose M.halve M.double x)",
        "(call x (lambda (y) (M.halve (M.double y))))",
    ];
    check_firing(&bodies, true);
}

#[test]
fn an_inner_call_that_is_shared_or_followed_by_other_work_stays() {
    let bodies =
        ["(let (y (M.double x)) (array y (M.halve y)))", "(let (y (M.double x)) (z (call x)) (M.halve y))"];
    check_firing(&bodies, false);
}

/// Plants a use of each optional rule in a benchmark, whose `main` prints what `run` returns.
const USES: &str = r#"
    (rule plant test "" (Bench.Fib.run ?n)
      => (let (xs (Data.Array.range 1 ?n))
              (even (lambda (x) (eq (int.floormod x 2) 0)))
              (large (lambda (x) (int.lt 2 x)))
              (list (Data.List.range 1 ?n))
              (orZero (lambda (found) (Data.Maybe.fromMaybe 0 found)))
           (Data.Foldable.foldlArray (lambda (sum) (lambda (x) (int.wrap (int.add (int.mulwrap sum 31) x)))) 0
             (array (Data.Array.length (Data.Functor.arrayMap even xs))
                    (Data.Array.length (Data.Array.filter even xs))
                    (call orZero (Data.Array.head (Data.Array.filter large xs)))
                    (if (Data.Array.null (Data.Array.filter large xs)) 1 2)
                    (call orZero (Data.Array.last (Data.Array.filter even (Data.Array.filter large xs))))
                    (call orZero (Data.List.last (Data.List.reverse (Data.List.reverse list))))
                    (call orZero (Data.List.head (Data.List.reverse list)))))))"#;

#[test]
fn each_optional_rule_passes_the_check_and_fires_without_changing_the_output() {
    let Some(corpus) = Project::corpus() else { return };
    let text = read(repository("rules/examples/collections.rules"));
    corpus.write("optional.rules", &text);
    corpus.write("uses.rules", USES);
    let corefn = corpus.corefn.to_str().unwrap();
    let report = corpus.moonegg(&["rules", "check", "optional.rules", "--ps-output", corefn]).succeeds();
    assert_holds(&report, &[" 0 unsound, 0 not exercised"]);

    let without = corpus.build("Bench.Fib", &["--rules", "uses.rules"]);
    let with = corpus.build("Bench.Fib", &["--rules", "uses.rules", "--rules", "optional.rules"]);
    assert_eq!(with.use_from_lua("m.main()"), without.use_from_lua("m.main()"));
    for rule in RuleSet::default().add(&text).unwrap() {
        assert!(with.stats()["rules"][&rule.name].as_u64() > Some(0), "{} did not fire", rule.name);
    }
}
