//! `rules check`: it passes the shipped rules, and refutes wrong ones.

use moonegg::ir;
use moonegg::optimize::{Rule, RuleSet};
use moonegg::rules_check::{Verdict, check};
use moonegg::threads::with_deep_stack;

use crate::generator::LIBRARY;
use crate::support::{Project, assert_holds, check_all, read, repository};

fn verdict(rule: &Rule) -> Verdict {
    with_deep_stack(|| check(rule.pattern.as_ref().unwrap(), Some(&LIBRARY.program)))
}

fn verdict_on(rule: &str) -> String {
    verdict(&RuleSet::default().add(&format!("(rule tested test \"\" {rule})")).unwrap()[0]).to_string()
}

#[test]
fn the_shipped_rules_pass() {
    let shipped = RuleSet::default();
    let patterns: Vec<&Rule> = shipped.rules().iter().filter(|rule| rule.pattern.is_some()).collect();
    check_all(&patterns, |rule| match verdict(rule) {
        Verdict::Passed { trials: 100.. } => Ok(()),
        other => Err(format!("{}: {other}", rule.name)),
    });
}

#[test]
fn the_unsound_examples_are_refuted() {
    for rule in RuleSet::default().add(include_str!("../../rules/examples/unsound.rules")).unwrap() {
        assert!(matches!(verdict(rule), Verdict::Refuted(_)), "{}", rule.name);
    }
}

#[test]
fn a_counterexample_is_small() {
    assert_eq!(verdict_on("(add ?x 0.0) => ?x"), "UNSOUND\n  ?x = -0.0\n  left:  0.0\n  right: -0.0");
}

#[test]
fn fusion_needs_a_callback_that_neither_logs_nor_raises() {
    let fusion = "(Lib.map ?f (Lib.map ?g ?xs)) => (Lib.map (Lib.compose ?f ?g) ?xs)";
    assert!(verdict_on(fusion).starts_with("UNSOUND"));
    assert!(verdict_on(&format!("{fusion} when (pure ?g)")).starts_with("UNSOUND"));
    assert!(verdict_on(&format!("{fusion} when (total ?g)")).starts_with("passed"));
}

#[test]
fn functions_are_compared_by_what_they_do() {
    let verdict = verdict_on("(Lib.compose ?f ?g) => (Lib.compose ?g ?f) when (total ?f) (total ?g)");
    assert!(verdict.contains("left:  applied to 5, "), "{verdict}");
}

#[test]
fn it_says_when_it_could_not_exercise_a_rule() {
    assert!(verdict_on("(Main.absent ?x) => ?x").contains("it names Main.absent"));
    assert!(verdict_on("(Ffi.digit ?x) => ?x").contains("cannot run Ffi.digit"));
    assert!(verdict_on("(int.wrap ?x) => 0 when (in-range ?x 1 0)").contains("its conditions"));
}

#[test]
fn rules_about_a_programs_own_types_get_the_verdict_in_their_name() {
    let program = ir::read::program(include_str!("../rules/own-types.ir")).unwrap();
    for Rule { name, pattern, .. } in
        RuleSet::default().add(include_str!("../rules/own-types.rules")).unwrap()
    {
        let verdict = with_deep_stack(|| check(pattern.as_ref().unwrap(), Some(&program)));
        let expected = match verdict {
            Verdict::Passed { trials: 500.. } => "true-",
            Verdict::Refuted(_) => "false-",
            _ => "unknown-",
        };
        assert!(name.starts_with(expected), "{name}: {verdict}");
    }
}

#[test]
fn rules_about_the_corpus_and_its_libraries_are_decided() {
    let Some(project) = Project::corpus() else { return };
    let check = |file: &str| {
        let path = repository("tests/rules").join(file);
        let count = read(&path).matches("\n(rule ").count();
        let [path, corefn] = [&path, &project.corefn].map(|path| path.to_str().unwrap());
        (count, project.moonegg(&["rules", "check", path, "--ps-output", corefn]))
    };
    let (count, ran) = check("true.rules");
    assert_holds(&ran.succeeds(), &[&format!("\n{count} passed")]);
    let (count, ran) = check("false.rules");
    assert_holds(&ran.stdout, &[&format!("0 passed, {count} unsound"), "?m = (Data.Map.Internal.singleton "]);
}

#[test]
fn an_action_of_a_monad_stack_is_run_on_a_state_of_the_right_type() {
    let project = Project::examples();
    let rule = "(Example.Inventory.adjust ?name ?change) => (Example.Inventory.adjust ?name 0)";
    project.write("my.rules", format!("(rule idle mine \"\" {rule})"));
    assert_holds(
        &project.moonegg(&["rules", "check", "my.rules"]).stdout,
        &["UNSOUND", "(\"shelf\" (array (record"],
    );
}
