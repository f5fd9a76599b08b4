//! The growth budget, checked against the Lua that the same program has before it is optimized.

use crate::optimizer::bytes_per_call;
use crate::support::{Project, check_all, names_in, read, repository, within_budget};

const NO_GROWTH: [&str; 4] = ["--growth", "0", "--growth-floor", "0"];

/// Sizes are estimated, so the output may pass its budget by a twentieth or a tenth, and by 1,000 bytes.
fn check_bounds(project: &Project, entry: &str) -> Result<(), String> {
    let bytes = |flags: &[&str]| project.try_build(entry, flags).map(|build| build.lua().len());
    let plain = bytes(&["-O0"])?;
    for (flags, percent) in [(&[][..], 130), (&NO_GROWTH[..], 110)] {
        let optimized = bytes(flags)?;
        if optimized > plain * percent / 100 + 1000 {
            return Err(format!("{entry} {flags:?}: {optimized} bytes, against {plain} at -O0"));
        }
    }
    Ok(())
}

#[test]
fn no_program_outgrows_its_source() {
    let Some(corpus) = Project::corpus() else { return };
    let mut programs = corpus.programs();
    programs.retain(|program| !program.starts_with("Lang.Limit"));
    check_all(&programs, |program| check_bounds(&corpus, &corpus.entry(program)));
}

#[test]
fn no_module_of_combinators_outgrows_its_source() {
    let Some(corpus) = Project::corpus() else { return };
    let mut modules = names_in(&corpus.corefn, "");
    let families =
        ["PureScript.CST.Range", "Control.Monad.List", "Data.List", "Data.Map", "Parsing", "Grow."];
    modules.retain(|module| families.iter().any(|family| module.starts_with(family)));
    check_all(&modules, |module| check_bounds(&corpus, module));
}

#[test]
fn a_large_program_shrinks() {
    let Some(corpus) = Project::corpus() else { return };
    let [optimized, plain] =
        [&[][..], &["-O0"]].map(|flags| corpus.build("App.CstParse.main", flags).lua().len());
    assert!(optimized < plain, "{optimized} bytes against {plain}");
}

#[test]
fn a_call_that_would_explode_costs_its_binding_no_other_gain() {
    let Some(corpus) = Project::corpus() else { return };
    check_all(&[&[][..], &NO_GROWTH[..]], |flags| {
        let bytes = bytes_per_call(&corpus.try_build("Grow.Mixed", flags)?, 0, 1000);
        if bytes == 0.0 { Ok(()) } else { Err(format!("{flags:?}: {bytes} bytes for each call")) }
    });
}

/// Each file is a generated program that strains its budget, with its flags in the first line.
#[test]
fn programs_that_were_found_keep_their_budgets() {
    let (project, folder) = (Project::examples(), repository("tests/budget"));
    project.write("tests/rules/binders.rules", read(repository("tests/rules/binders.rules")));
    for name in names_in(&folder, "") {
        let file = folder.join(&name);
        let text = read(&file);
        let mut arguments: Vec<&str> = text.lines().next().unwrap().split(' ').skip(2).collect();
        arguments.extend([file.to_str().unwrap(), "--stats", "stats.json"]);
        project.moonegg(&arguments).succeeds();
        let stats: serde_json::Value = serde_json::from_str(&read(project.path("stats.json"))).unwrap();
        within_budget(&name, &stats).unwrap();
    }
}

fn lua_bytes(file: &str, flags: &[&str]) -> usize {
    let file = repository(&format!("tests/saturation/{file}"));
    let arguments = ["opt", file.to_str().unwrap(), "--emit", "lua"];
    Project::examples().moonegg(&[&arguments, flags].concat()).succeeds().len()
}

#[test]
fn a_combinator_is_not_copied_without_a_budget() {
    assert!(lua_bytes("combinator.ir", &NO_GROWTH) <= lua_bytes("combinator.ir", &["-O0"]));
}

#[test]
fn a_tower_of_doublings_keeps_its_size() {
    assert!(lua_bytes("tower.ir", &[]) <= lua_bytes("tower.ir", &["-O0"]) * 5 / 4);
}
