//! Every rule meets every member of every class, so their order does not matter, and one more does no harm.

use moonegg::ir::{print, read as ir};
use moonegg::optimize::{RuleSet, SaturationLimits, Settings, StopReason, optimize};
use moonegg::threads::with_deep_stack;
use proptest::prelude::*;

use crate::agreement::{self, same};
use crate::generated::for_all;
use crate::generator::Cases;
use crate::support::{Build, Project, check_all, read, repository};

fn file(name: &str) -> String {
    read(repository(&format!("tests/saturation/{name}")))
}

/// The rules of a file that has one on each line.
fn rules_of(name: &str) -> Vec<String> {
    file(name).lines().filter(|line| line.starts_with("(rule ")).map(str::to_owned).collect()
}

/// Loads the rules in this order. Each gets a name that sorts as it is loaded, since ties go by name.
fn settings(rules: &[String]) -> Settings {
    let mut set = RuleSet::default();
    for (position, rule) in rules.iter().enumerate() {
        set.add(&rule.replacen("(rule ", &format!("(rule r{position}-"), 1)).unwrap();
    }
    Settings { rules: set, lint: true, ..Settings::default() }
}

/// The optimized program on one line, under each rotation of its rules and of their reverse.
fn in_many_orders(name: &str) -> Vec<String> {
    let (mut rules, mut results) = (rules_of(&format!("{name}.rules")), Vec::new());
    for turn in 0..2 * rules.len() {
        if turn == rules.len() {
            rules.reverse()
        } else {
            rules.rotate_left(1)
        }
        let program = ir::program(&file(&format!("{name}.ir"))).unwrap();
        let text = with_deep_stack(|| print::program(&optimize(program, &settings(&rules)).unwrap().program));
        results.push(text.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    results
}

#[test]
fn undirected_algebra_finds_the_factored_form() {
    for result in in_many_orders("algebra") {
        let counts =
            ["(int.mul ", "(int.add ", "(int.sub "].map(|operation| result.matches(operation).count());
        assert_eq!(counts, [1, 1, 0], "{result}");
    }
}

#[test]
fn one_rule_does_not_hide_the_match_of_another() {
    in_many_orders("order").iter().for_each(|result| assert!(result.contains("(lambda (x) x)"), "{result}"));
}

#[test]
fn what_saturation_finds_feeds_the_folds() {
    in_many_orders("exposes")
        .iter()
        .for_each(|result| assert!(result.contains("(lambda (x y) 1)"), "{result}"));
}

#[test]
fn a_rule_may_call_a_function_on_new_arguments() {
    let program = ir::program(&file("range.ir")).unwrap();
    with_deep_stack(|| {
        agreement::check(&program, None, &settings(&rules_of("range.rules"))).unwrap().unwrap()
    });
}

#[test]
fn a_graph_says_which_limit_has_stopped_it() {
    let first_reason = |saturation| {
        let settings = Settings { saturation, ..settings(&rules_of("algebra.rules")) };
        let program = ir::program(&file("algebra.ir")).unwrap();
        with_deep_stack(|| optimize(program, &settings).unwrap().stats.bindings[0].stop_reasons[0])
    };
    let default = SaturationLimits::DEFAULT;
    assert_eq!(first_reason(SaturationLimits { nodes: 2, ..default }), StopReason::NodeLimit);
    assert_eq!(first_reason(SaturationLimits { iterations: 1, ..default }), StopReason::IterationLimit);
}

#[test]
fn the_order_of_the_rules_changes_no_size() {
    let rules = [rules_of("order.rules"), rules_of("exposes.rules")].concat();
    for_all(100, (Cases::ANY, Just(rules.clone()).prop_shuffle()), move |(case, shuffled)| {
        let size = |rules: &[String]| {
            let settings = Settings { growth: case.settings.growth, ..settings(rules) };
            let stats = agreement::check(&case.program, case.client.as_ref(), &settings)?;
            let stats =
                stats.filter(|stats| stats.graphs.keys().all(|&reason| reason == StopReason::Saturated));
            Ok::<_, String>(stats.map(|stats| stats.output_size.to_string()))
        };
        match (size(&rules)?, size(&shuffled)?) {
            (Some(first), Some(second)) => same("the size", &first, Ok(second), &case.program),
            _ => Ok(()),
        }
    });
}

/// In hundreds, on Lua 5.1.
fn instructions(build: &Build) -> u64 {
    let script = "local count = 0 debug.sethook(function() count = count + 1 end, '', 100)
                  m.run(3) debug.sethook() print(count)";
    build.use_from_lua(script).trim().parse().unwrap()
}

#[test]
fn algebra_slows_no_benchmark_and_the_shipped_rules_saturate() {
    let Some(corpus) = Project::corpus() else { return };
    let mut programs = corpus.programs();
    programs.retain(|program| program.starts_with("Bench."));
    let ring = repository("tests/saturation/ring.rules");
    check_all(&programs, |program| {
        let plain = corpus.try_build(program, &[])?;
        let (without, with) = (
            instructions(&plain),
            instructions(&corpus.try_build(program, &["--rules", ring.to_str().unwrap()])?),
        );
        let graphs = plain.stats()["graphs"].clone();
        let is_saturated = graphs.as_object().is_some_and(|reasons| reasons.keys().eq(["saturated"]));
        let is_right = is_saturated && with <= without + without / 100 + 1;
        if is_right { Ok(()) } else { Err(format!("{program}: {with} against {without}, with {graphs}")) }
    });
}
