//! The tools for experiments: `rules`, `opt`, `explain`, `compare` and `golden`.

use moonegg::optimize::RuleSet;
use serde_json::{Value, json};

use crate::support::{Project, Ran, assert_holds, read};

/// Wrong on purpose, so that its effect shows in what the program prints.
const MISCHIEF: &str =
    r#"(rule mischief mine "Changes <b>the</b> result." (Golden.DirectiveNever.bump ?n) => ?n)"#;

#[test]
fn rules_list_shows_shipped_and_added_rules() {
    let project = Project::examples();
    project.write("my rules/a.rules", MISCHIEF);
    let list = project.moonegg(&["rules", "list", "--rules", "my rules"]).succeeds();
    assert_eq!(list.lines().count(), 1 + RuleSet::default().rules().len() + 1);
    assert_holds(&list, &["mischief", "case-of-case", "known-constructor"]);
}

#[test]
fn rules_check_refutes_with_a_counterexample_and_says_what_it_could_not_test() {
    let project = Project::examples();
    project.write("absent.rules", r#"(rule absent mine "" (Absent.f ?x) => ?x)"#);
    assert_eq!(project.moonegg(&["rules", "check", "absent.rules"]).code, Some(1));
    assert_holds(
        &project.moonegg(&["rules", "check", "--allow-unexercised"]).succeeds(),
        &["0 unsound", "could not exercise", "may still be unsound", "native rules"],
    );
    project.write("my.rules", MISCHIEF);
    let ran = project.moonegg(&["rules", "check", "my.rules"]);
    assert_eq!(ran.code, Some(1));
    assert_holds(&ran.stdout, &["mischief: UNSOUND", "?n = ", "0 passed, 1 unsound, 0 not exercised"]);
}

#[test]
fn a_malformed_rule_is_reported_with_its_file_and_line() {
    let project = Project::examples();
    project.write("bad.rules", "; fine\n\n(rule broken mine \"Doc.\" (int.add ?a 0) => ?b)\n");
    project.moonegg(&["-e", "Example.Hello.main", "--rules", "bad.rules"]).fails_with(&["bad.rules:3", "?b"]);
    project.moonegg(&["rules", "list", "--rules", "absent.rules"]).fails_with(&["absent.rules"]);
    project.moonegg(&["rules", "list", "--rules", "expected"]).fails_with(&["no rule file"]);
}

#[test]
fn opt_prints_ir_or_lua() {
    let project = Project::examples();
    project.write("a.ir", "(define A.f (lambda (x) (get \"a\" (record (\"a\" (int.add 40 2)) (\"b\" x)))))");
    let ir = project.moonegg(&["opt", "a.ir"]).succeeds();
    assert!(ir.contains("42") && !ir.contains("record"), "{ir}");
    assert_holds(&project.moonegg(&["opt", "a.ir", "-O0"]).succeeds(), &["record"]);
    assert_holds(&project.moonegg(&["opt", "a.ir", "--emit", "lua"]).succeeds(), &["return 42"]);
    project.write("a.ir", "(define A.f\n  (lambda (x) y))");
    project.moonegg(&["opt", "a.ir"]).fails_with(&["a.ir:2"]);
}

#[test]
fn opt_reads_what_output_ir_writes() {
    let project = Project::examples();
    project.moonegg(&["-e", "Example.Inventory.main", "-O0", "--output-ir"]).succeeds();
    project.write("main.lua", project.moonegg(&["opt", "main.ir", "--emit", "lua"]).succeeds());
    assert_eq!(project.moonegg(&["lua", "main.lua"]).succeeds(), project.expected("Example.Inventory"));
}

#[test]
fn explain_gives_the_reason_for_each_call_left() {
    let project = Project::examples();
    let explain = |arguments: &[&str]| project.moonegg(&[&["explain"], arguments].concat());
    let phrases =
        ["Before", "After: Golden.GrowthBudget.run", "Budget:", "fired", "scramble", "not worth it"];
    assert_holds(&explain(&["Golden.GrowthBudget.run"]).succeeds(), &phrases);
    assert_holds(
        &explain(&["Golden.GrowthBudget.run", "-e", "Golden.GrowthBudget"]).succeeds(),
        &["over budget"],
    );
    assert_holds(&explain(&["Golden.DirectiveNever.run"]).succeeds(), &["bump", "never"]);
    assert_holds(&explain(&["Golden.GrowthBudget.run", "--dot"]).succeeds(), &["digraph", "filled"]);
    let dissolved = explain(&["Golden.DirectiveNever.defaults", "-e", "Golden.DirectiveNever.main"]);
    assert_holds(&dissolved.succeeds(), &["Nothing is left"]);
    explain(&["Golden.GrowthBudget.run", "-e", "Example.Hello.main"]).fails_with(&["does not use"]);
    explain(&["Golden.GrowthBudget"]).fails_with(&["is a module"]);
}

fn compare(project: &Project, arguments: &[&str]) -> (Ran, Vec<Value>) {
    let ran = project
        .moonegg(&[&["compare", "--runs", "1", "--json", "c.json", "--html", "c.html"], arguments].concat());
    let json: Value = serde_json::from_str(&read(project.path("c.json"))).expect("JSON");
    (ran, json[0]["measurements"].as_array().expect("measurements").clone())
}

#[test]
fn compare_sweeps_and_ablates() {
    let project = Project::examples();
    let arguments = ["Golden.GrowthBudget.run(3)(4)", "--sweep-growth", "0,3000", "--ablate", "groups"];
    let (ran, rows) = compare(&project, &arguments);
    assert_holds(&ran.succeeds(), &["baseline", "--no-rule inline", "--growth 3000"]);
    assert_eq!(rows.len(), 1 + crate::programs::rule_groups().len() + 2);
    assert!(rows[rows.len() - 1]["bytes"].as_u64() > rows[0]["bytes"].as_u64());
    assert!(rows.iter().all(|row| row["output_changed"] == false && row["run_ms"].is_number()));
    assert_holds(&read(project.path("c.html")), &["<svg", "<table class=code>"]);
}

#[test]
fn compare_flags_a_change_of_output_and_keeps_text_out_of_its_markup() {
    let project = Project::examples();
    project.write("<i> x.rules", MISCHIEF);
    let (ran, rows) = compare(
        &project,
        &["Golden.DirectiveNever.main", "--config", "--rules '<i> x.rules'", "--config", "-O0"],
    );
    assert_eq!(ran.code, Some(1));
    assert_holds(&ran.stdout, &["CHANGED"]);
    assert_eq!(rows.iter().map(|row| &row["output_changed"]).collect::<Vec<_>>(), [false, true, false]);
    let page = read(project.path("c.html"));
    assert!(page.contains("&lt;i&gt;") && !page.contains("<i>") && !page.contains("<script"));
    project.moonegg(&["compare", "--config", "--wings"]).fails_with(&["--wings"]);
    project.moonegg(&["compare"]).fails_with(&["nothing to compare"]);
}

#[test]
fn golden_tells_a_change_of_code_from_a_change_of_stdout() {
    let project = Project::examples();
    let golden = |arguments: &[&str]| project.moonegg(&[&["golden"], arguments].concat());
    let verdicts = |ran: Ran| {
        let row = ran.stdout.lines().find(|line| line.starts_with("Golden.DirectiveNever.main")).unwrap();
        (ran.code.unwrap(), row.split_whitespace().skip(1).take(2).collect::<Vec<_>>().join(" "))
    };
    let kept_stdout = || read(project.path("golden/Golden.DirectiveNever.main.stdout"));
    project.write("my.rules", MISCHIEF);

    assert_eq!(verdicts(golden(&["check", "Golden.DirectiveNever.main"])), (1, "no golden".into()));
    golden(&["accept", "Golden.DirectiveNever.main"]).succeeds();
    assert_eq!(verdicts(golden(&["check"])), (0, "same same".into()));
    assert_eq!(verdicts(golden(&["check", "-O0"])), (1, "CHANGED same".into()));
    assert_eq!(verdicts(golden(&["check", "--rules", "my.rules"])), (1, "CHANGED CHANGED".into()));
    let coloured = Ran::of(
        project.command(&["golden", "check", "-O0"]).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"),
    );
    assert_holds(&coloured.stdout, &["\x1b[32m+", "\x1b[31m-"]);

    assert_eq!(golden(&["accept", "--rules", "my.rules"]).code, Some(1));
    assert_eq!(kept_stdout(), project.expected("Golden.DirectiveNever"));
    assert_eq!(verdicts(golden(&["check", "--rules", "my.rules"])), (1, "same CHANGED".into()));
    golden(&["accept", "--rules", "my.rules", "--stdout"]).succeeds();
    assert_ne!(kept_stdout(), project.expected("Golden.DirectiveNever"));
}

#[test]
fn golden_stops_a_program_that_does_not_end() {
    let project = Project::examples();
    project.edit("src/Base/IO.lua", "print(line) end", "while true do os.time() end end");
    let accept = ["golden", "accept", "Example.Hello.main", "--timeout", "1"];
    project.moonegg(&accept).fails_with(&["stopped after 1"]);
    project.moonegg(&[&accept[..], &["--allow-failure"]].concat()).succeeds();
    assert_holds(&read(project.path("golden/Example.Hello.main.stdout")), &["stopped after"]);
}

#[test]
fn an_unrelated_binding_changes_only_its_own_lines() {
    let project = Project::examples();
    project.moonegg(&["golden", "accept", "Golden.StackChain"]).succeeds();

    // It is the first declaration, and has locals of its own, so that any counter that is shared would shift.
    let path = "output/Golden.StackChain/corefn.json";
    let mut module: Value = serde_json::from_str(&read(project.path(path))).unwrap();
    let annotation = json!({ "meta": null, "sourceSpan": { "start": [1, 1], "end": [1, 1] } });
    let v = json!({ "type": "Var", "annotation": annotation, "value": { "identifier": "v", "sourcePos": [1, 1] } });
    let call = |argument: &Value| json!({ "type": "App", "annotation": annotation, "abstraction": v, "argument": argument });
    let lambda = json!({ "type": "Abs", "annotation": annotation, "argument": "v", "body": call(&call(&v)) });
    let binding = json!({ "bindType": "NonRec", "annotation": annotation, "identifier": "aside", "expression": lambda });
    module["decls"].as_array_mut().unwrap().insert(0, binding);
    module["exports"].as_array_mut().unwrap().insert(0, json!("aside"));
    project.write(path, module.to_string());

    let ran = project.moonegg(&["golden", "check"]);
    assert_eq!(ran.code, Some(1), "{ran:?}");
    let changed = ran.stdout.lines().filter(|line| line.starts_with("golden/"));
    assert!(changed.clone().any(|title| title.contains("StackChain.aside")), "{}", ran.stdout);
    assert!(
        changed.clone().all(|title| title.contains(".aside") || title.contains("(outside")),
        "{}",
        ran.stdout
    );
    let mut removed = ran.stdout.lines().filter(|line| line.starts_with('-'));
    assert!(removed.all(|line| line.contains("return {")), "only the exports gain a row:\n{}", ran.stdout);
}
