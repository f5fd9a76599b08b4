//! Every example and corpus program prints what it prints on the JavaScript backend, within its budgets.

use std::collections::BTreeSet;

use moonegg::optimize::RuleSet;

use crate::support::{Project, Vm, check_all, repository};

fn check(project: Option<Project>, flags: &[&str], vms: &[Vm]) {
    if let Some(project) = project {
        project.check_programs(&project.programs(), flags, vms);
    }
}

pub fn rule_groups() -> Vec<String> {
    let groups: BTreeSet<String> = RuleSet::default().rules().iter().map(|rule| rule.group.clone()).collect();
    groups.into_iter().collect()
}

#[test]
fn examples_on_every_vm_and_target() {
    let examples = || Some(Project::examples());
    check(examples(), &[], &Vm::ALL);
    check(examples(), &["-O0"], &Vm::ALL);
    check(examples(), &["--target", "luajit"], &[Vm::Luajit]);
    check(examples(), &["--target", "lua54"], &[Vm::Lua54]);
}

#[test]
fn examples_with_each_rule_group_off() {
    for group in rule_groups() {
        check(Some(Project::examples()), &["--no-rule", &group], &Vm::MAIN);
    }
}

#[test]
fn examples_at_every_budget() {
    for growth in ["0", "25", "400"] {
        check(Some(Project::examples()), &["--growth", growth], &[Vm::Lua51]);
        check(Some(Project::examples()), &["--growth", growth, "--growth-floor", "0"], &[Vm::Lua51]);
    }
}

#[test]
fn examples_under_other_settings() {
    check(Some(Project::examples()), &["--no-default-directives"], &[Vm::Lua51]);
    check(Some(Project::examples()), &["--max-locals", "40", "--max-upvalues", "20"], &[Vm::Lua51]);
}

#[test]
fn corpus_on_every_vm_with_strict_globals() {
    let Some(corpus) = Project::corpus() else { return };
    let host = |_: &str| Some(repository("tests/hosts/strict.lua"));
    corpus.check_programs_in(&corpus.programs(), &[], &Vm::ALL, host);
}

#[test]
fn corpus_without_the_optimizer() {
    let Some(corpus) = Project::corpus() else { return };
    let mut programs = corpus.programs();
    // It copies a string of megabytes in each step, unless `buffer-string` has run.
    programs.retain(|program| !program.starts_with("Grow.StringFold"));
    corpus.check_programs(&programs, &["-O0"], &Vm::MAIN);
}

#[test]
fn corpus_for_luajit() {
    check(Project::corpus(), &["--target", "luajit"], &[Vm::Luajit]);
}

#[test]
fn corpus_for_lua54() {
    check(Project::corpus(), &["--target", "lua54"], &[Vm::Lua54]);
}

#[test]
fn corpus_at_the_extreme_budgets() {
    let Some(corpus) = Project::corpus() else { return };
    let mut programs = corpus.programs();
    programs.retain(|program| ["Bench.", "Chain.", "Opt."].iter().any(|kind| program.starts_with(kind)));
    corpus.check_programs(&programs, &["--growth", "0", "--growth-floor", "0"], &[Vm::Lua51]);
    corpus.check_programs(&programs, &["--growth", "400"], &[Vm::Lua51]);
}

#[test]
fn every_module_of_the_corpus_and_its_libraries_loads() {
    let Some(corpus) = Project::corpus() else { return };
    let mut modules = corpus.modules();
    // It exports both `go'` and `goPrime` on purpose, so it can only be an application.
    modules.retain(|module| module != "Lang.Shadowing");
    assert!(
        corpus.try_build("Lang.Shadowing", &[]).is_err_and(|error| error.contains("the Lua key `goPrime`"))
    );
    check_all(&modules, |module| match corpus.try_build(module, &["--lint-ir"]) {
        Ok(build) => Vm::MAIN.iter().try_for_each(|&vm| build.prints(vm, "")).and(build.keeps_its_budgets()),
        // docs/runtime.md lists the imports that are left out.
        Err(error) if module == "Node.Process" && error.contains("leaves out") => Ok(()),
        Err(error) => Err(error),
    });
}
