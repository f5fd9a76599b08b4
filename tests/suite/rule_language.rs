//! A left side is any IR, binders and effects are safe by construction, and names resolve as in PureScript.

use moonegg::optimize::RuleSet;
use serde_json::Value;

use crate::support::{Project, assert_holds, check_all, read, repository};

const DATA: &str = "(data M Maybe (Nothing 0) (Just 1))";
const FUNCTIONS: &str = r#"
    (lua M.size (source "size")) (lua M.plus (source "plus")) (lua M.walk (source "walk"))
    (define M.same (lambda (x) x))
    (define M.method (lambda (dictionary) (get "walk" dictionary)))
    (define M.instance (record ("walk" (lambda (f) (lambda (t) (call M.walk f t))))))
    (define M.method1 (M.method M.instance))
    (define M.apply (lambda (f) (lambda (x) (call f x))))"#;

/// Checks whether each rule fires in the body beside it, which is that of a function of `g`, `p` and `x`.
fn check_firing(cases: &[(&str, &str)], is_expected: bool) {
    check_all(cases, |(rule, body)| {
        let project = Project::examples();
        project.write("test.rules", format!(r#"{DATA} (rule tested test "" {rule})"#));
        project.write(
            "f.ir",
            format!(r#"{DATA} {FUNCTIONS} (define M.f (lambda (g p x) {body})) (module ("f" M.f))"#),
        );
        let flags = ["opt", "f.ir", "--lint-ir", "--rules", "test.rules", "--stats", "stats.json"];
        let ir = project.moonegg(&flags).result()?;
        let stats: Value = serde_json::from_str(&read(project.path("stats.json"))).unwrap();
        let has_fired =
            ["tested", "tested-reversed"].iter().any(|name| stats["rules"][name].as_u64() > Some(0));
        if has_fired == is_expected { Ok(()) } else { Err(format!("{rule} on {body} gives\n{ir}")) }
    });
}

#[test]
fn a_left_side_is_any_ir() {
    let identity = "(M.walk (lambda (?y) ?y) ?t) => ?t";
    let siblings = "(M.plus (M.size ?a) (M.size ?b)) => (M.size (array ?a ?b))";
    let rebuilt = "(case ?m ((M.Just ?y) (new M.Just ?y)) (else (new M.Nothing))) => ?m";
    let cases = [
        (identity, "(M.walk (lambda (y) y) (call g x))"),
        (identity, "(M.walk M.same x)"),
        (identity, "(M.apply (M.walk (lambda (y) y)) x)"),
        ("(M.method M.instance (lambda (?y) ?y) ?t) => ?t", "(M.method1 (lambda (y) y) x)"),
        (siblings, "(M.plus (M.size x) (M.size p))"),
        (siblings, "(M.plus (M.apply M.size x) (M.apply M.size p))"),
        (rebuilt, "(case x ((M.Nothing) (new M.Nothing)) ((M.Just y) (new M.Just y)))"),
        (r#"(get ?l (M.size ?t)) => (get ?l ?t)"#, r#"(call g (get "n" (M.apply M.size x)))"#),
        ("(lambda (?y ?z) (call ?f ?y ?z)) => ?f", "(call p (lambda (y z) (call g y z)))"),
        ("(M.size (array ?first ?rest...)) => (M.size (array ?rest...))", "(M.size (array x p g))"),
        ("(M.size (new ?C ?fields...)) => (array ?fields...)", "(M.size (new M.Just x))"),
        ("(delete ?l (set ?r (?l ?v))) => (delete ?l ?r)", r#"(delete "a" (set x ("a" p)))"#),
        ("(M.size ?a) <=> (M.plus ?a 0)", "(M.plus x 0)"),
        ("(M.plus ?a 0) <=> (M.size ?a)", "(M.plus x 0)"),
        (
            "(loop (?k (?i ?n)) (if (int.lt ?i 1) 0 (jump ?k (int.sub ?i 1)))) => 0",
            "(loop (k (i x)) (if (int.lt i 1) 0 (jump k (int.sub i 1))))",
        ),
        (
            "(let (?y (M.size ?a)) ?body) => (let (?y ?a) ?body) when (used-once ?y ?body)",
            "(let (y (M.size x)) (call g y))",
        ),
    ];
    check_firing(&cases, true);
}

#[test]
fn no_rule_unbinds_a_variable_or_moves_an_effect() {
    let twice = "(let (a (call g 1)) (b (call g 2)) (array a a b b))";
    let cases = [
        ("(lambda (?y ?z) (call ?f ?y ?z)) => ?f", "(call p (lambda (y z) (call y y z)))"),
        ("(M.size (lambda (?y) ?body)) => ?body", "(M.size (lambda (y) (call g y)))"),
        ("(let (?y ?t) ?body) => ?body", "(let (y (call g x)) 1)"),
        (
            "(let (?y ?a) (?z ?b) (M.size ?c)) => (let (?z ?b) (?y ?a) ?c)",
            "(let (a (call g 1)) (b (call g 2)) (M.size x))",
        ),
        ("(let (?y ?t) (M.size ?c)) => (lambda () ?t)", "(let (a (call g 1)) (M.size x))"),
        ("(let (?y ?t) ?y) => ?t", "(let (y (lua.call g)) y)"),
        ("(let (?y (call ?f 1)) ?body) => (let (?y 1) ?body) when (used-once ?y ?body)", twice),
        (
            "(M.size (if ?p ?a ?b)) => (let (a ?a) (b ?b) (if ?p a b))",
            "(M.size (if p (call g 1) (call g 2)))",
        ),
    ];
    check_firing(&cases, false);
}

#[test]
fn a_right_side_that_leaves_a_scope_is_refused() {
    let project = Project::examples();
    for (rule, phrase) in [
        ("(lambda (?y) ?body) => ?y", "`?y` is not in scope"),
        (r#"(get "a" ?r) => (get ?l ?r)"#, "`?l` is not in scope"),
        ("(array ?a... ?b...) => 0", "one rest at most"),
        ("?x => 0", "would match everywhere"),
    ] {
        project.write("test.rules", format!(r#"(rule tested test "" {rule})"#));
        project.moonegg(&["rules", "list", "--rules", "test.rules"]).fails_with(&[phrase]);
    }
}

#[test]
fn a_rule_takes_the_place_of_a_shipped_pattern_of_its_name() {
    let (mut rules, rule) = (RuleSet::default(), r#"(rule add-zero test "" (int.add 0 ?x) => ?x)"#);
    rules.add(rule).unwrap();
    let enabled = rules.rules().iter().filter(|rule| rule.name == "add-zero" && rule.enabled);
    assert_eq!(enabled.map(|rule| &rule.group).collect::<Vec<_>>(), ["test"]);
    assert!(rules.add(rule).is_err());
}

#[test]
fn the_rules_about_binders_pass_the_check() {
    let rules = repository("tests/rules/binders.rules");
    Project::examples().moonegg(&["rules", "check", rules.to_str().unwrap()]).succeeds();
}

#[test]
fn a_name_resolves_through_re_exports_and_a_missing_one_is_reported() {
    let project = Project::examples();
    let rules = r#"(rule second test "" (Base.snd ?t) => 7) (rule absent test "" (Base.absent ?t) => 7)"#;
    project.write("test.rules", rules);
    let stats = project.build("Golden.Cpr.main", &["--rules", "test.rules"]).stats();
    assert!(stats["rules"]["second"].as_u64() > Some(0));
    assert_eq!(stats["missing_names"], serde_json::json!({ "absent": ["Base.absent"] }));
    let explain =
        |flag| project.moonegg(&["explain", "Golden.Cpr.run", "--rules", "test.rules", flag]).succeeds();
    assert_holds(&explain("--steps"), &["From the source", "second", "the program has no Base.absent"]);
    assert_holds(&explain("--lua"), &["Golden_Cpr_run", "return"]);
}
