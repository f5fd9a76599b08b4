use super::*;
use crate::corefn::fixture::*;
use crate::ir::{Body, Number};

fn crash() -> String {
    case(&[int(0)], &[alternative(&[literal_binder("Int", 1)], None, int(1))])
}

fn value_of_main(declarations: &[(&str, String)]) -> Result<Datum, String> {
    evaluate(&linked(declarations), Term::value(main()))
}

#[test]
fn a_failed_match_names_its_module_and_line() {
    assert_eq!(
        value_of_main(&[("main", crash())]),
        Err(format!("No patterns matched in module Main, line {LINE}"))
    );
}

#[test]
fn conjunction_short_circuits_through_an_alias() {
    let conj = alias("Data.HeytingAlgebra.conj", "Data.HeytingAlgebra.heytingAlgebraBoolean");
    let main = call("Main.conj", &[literal("Boolean", false), crash()]);
    assert_eq!(value_of_main(&[("conj", conj), ("main", main)]), Ok(Datum::Literal(Literal::Boolean(false))));
}

#[test]
fn negating_zero_gives_negative_zero() {
    let negate = lambda("x", call("Data.Ring.negate", &[var("Data.Ring.ringNumber"), var("x")]));
    let result = value_of_main(&[("negate", negate), ("main", call("Main.negate", &[literal("Number", 0)]))]);
    assert_eq!(result, Ok(Datum::Literal(Literal::Number(Number::new(-0.0)))));
}

#[test]
fn an_effect_evaluates_its_operands_only_when_it_runs() {
    let block = call("Main.discardEffect", &[crash(), lambda("$__unused", crash())]);
    for effect in [block, call("Effect.Uncurried.runEffectFn1", &[crash(), crash()])] {
        let program = linked(&[
            ("discard", alias("Control.Bind.discard", "Control.Bind.discardUnit")),
            ("discardEffect", alias("Main.discard", "Effect.bindEffect")),
            ("main", effect),
        ]);
        assert_eq!(evaluate(&program, Term::value(main())), Ok(Datum::Function));
        assert!(evaluate(&program, Term::Call(main(), Vec::new())).is_err());
    }
}

#[test]
fn dependencies_come_first_and_otherwise_the_source_order_holds() {
    let main = array(&[var("Main.c"), var("Main.a")]);
    let program =
        linked(&[("a", var("Main.b")), ("b", int(1)), ("c", int(2)), ("unused", int(3)), ("main", main)]);
    assert_eq!(names(&program), ["Main.b", "Main.a", "Main.c", "Main.main"]);
}

/// `early` needs `late` at once, through a call. `late` mentions `early` under a lambda, and is `strict` or not.
fn tangled(early: &str, late: &str, strict: bool) -> [(&'static str, String); 2] {
    let now = |value| call("Main.now", &[lambda("u", value)]);
    let x = if strict { now(get("x", var(early))) } else { now(int(5)) };
    [
        ("early", record(&[("x", now(get("x", var(late))))])),
        ("late", record(&[("x", x), ("peer", lambda("u", var(early)))])),
    ]
}

#[test]
fn recursive_values_initialise_on_demand_and_a_true_cycle_raises() {
    let now = || ("now", lambda("f", call("f", &[int(0)])));
    let top_level = |strict| {
        let [early, late] = tangled("Main.early", "Main.late", strict);
        value_of_main(&[now(), early, late, ("main", get("x", var("Main.early")))])
    };
    let group = |strict| let_recursive(&tangled("early", "late", strict), get("x", var("early")));
    let outermost = |strict| value_of_main(&[now(), ("main", group(strict))]);
    let local = |strict| value_of_main(&[now(), ("main", call("Main.now", &[lambda("u", group(strict))]))]);
    assert_eq!([top_level(false), outermost(false), local(false)], [5; 3].map(integer));
    for cyclic in [top_level(true), outermost(true), local(true)] {
        assert!(cyclic.unwrap_err().ends_with("early was needed before it finished initializing"));
    }
}

#[test]
fn a_declaration_ties_its_own_knot() {
    let defer = lambda("f", record(&[("next", lambda("u", call("f", &[int(0)])))]));
    let body = record(&[("again", var("itself")), ("n", int(7))]);
    let program = linked(&[
        ("knot", call("Control.Lazy.fix", &[record(&[("defer", defer)]), lambda("itself", body)])),
        ("main", {
            let next = |knot| let_recursive(&[("step", get("next", knot))], call("step", &[int(0)]));
            get("n", next(get("again", next(var("Main.knot")))))
        }),
    ]);
    assert_eq!(evaluate(&program, Term::value(main())), integer(7));
}

#[test]
fn the_deepest_accepted_expression_links() {
    const STEP: &str = r#"{"type":"App","abstraction":{"type":"Var","value":{"identifier":"f"}},"argument":"#;
    let calls = crate::corefn::MAX_DEPTH - 2;
    let chain = STEP.repeat(calls) + &var("f") + &"}".repeat(calls);
    assert!(
        with_deep_stack(|| linked(&[("main", lambda("f", chain))]).bindings[0].term().unwrap().size())
            > calls
    );
}

#[test]
fn a_recursive_dictionary_is_not_lazy() {
    let program = linked(&[("main", record(&[("method", lambda("x", var("Main.main")))]))]);
    assert!(matches!(program.bindings[0].body, Body::Term(_)));
}

#[test]
fn a_nested_recursive_function_captures_through_its_parent() {
    let stop_at_zero = |parameter, done, again| {
        let done = alternative(&[literal_binder("Int", 0)], None, done);
        lambda(
            parameter,
            case(&[var(parameter)], &[done, alternative(&[wildcard()], None, call(again, &[int(0)]))]),
        )
    };
    let inner = let_recursive(
        &[("inner", stop_at_zero("j", call("go", &[int(0)]), "inner"))],
        call("inner", &[int(1)]),
    );
    let done = alternative(&[literal_binder("Int", 0)], None, var("captured"));
    let go = lambda("i", case(&[var("i")], &[done, alternative(&[wildcard()], None, inner)]));
    let program =
        linked(&[("main", lambda("captured", let_recursive(&[("go", go)], call("go", &[int(1)]))))]);
    assert_eq!(names(&program), ["Main.main$inner", "Main.main$go", "Main.main"]);
    assert_eq!(evaluate(&program, Term::Call(main(), vec![Value::Literal(Literal::Int(9))])), integer(9));
}
