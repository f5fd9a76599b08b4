use super::*;
use crate::ir::read;
use crate::threads::with_deep_stack;

fn outcome(bindings: &str, main: &str) -> Result<String, Error> {
    let source = format!("{bindings} (define Main (lambda () {main})) (application Main)");
    with_deep_stack(|| Ok(run(&read::program(&source).unwrap(), 2_000_000)?.to_string()))
}

#[test]
fn tail_calls_take_no_stack() {
    let count = "(define Count (lambda (n) (if (eq n 0) \"done\" (Count (int.sub n 1)))))";
    assert_eq!(outcome(count, &format!("(Count {})", 2 * MAX_DEPTH)).unwrap(), "\"done\"");
}

#[test]
fn endless_programs_are_stopped() {
    assert_eq!(outcome("", "(loop (k) (jump k))"), Err(Error::Exhausted));
    assert_eq!(outcome("", "(not (call Main))"), Err(Error::Exhausted));
    assert_eq!(outcome("", "(loop (k (s \"x\")) (jump k (concat s s)))"), Err(Error::Exhausted));
}

#[test]
fn effects_before_a_caught_error_stay_in_the_trace() {
    let main =
        r#"(call (host "pcall") (lambda () (let (() (call (read (host "io") "write") 1)) (fail "no"))))"#;
    assert_eq!(outcome("", main).unwrap(), r#"(io.write 1), then (values false "no")"#);
}

#[test]
fn a_closure_keeps_its_own_iteration() {
    let main = "(loop (k (i 0) (f nil)) (if (eq i 2) (call f) (jump k (int.add i 1) (lambda () i))))";
    assert_eq!(outcome("", main).unwrap(), "1");
}

#[test]
fn a_lazy_binding_runs_once_and_a_cycle_raises() {
    let group = r#"(lazy A (force B)) (lazy B (let (() (call (host "print") 0)) 7))"#;
    assert_eq!(outcome(group, "(array A B)").unwrap(), "(print 0), then (array 7 7)");
    let raised = outcome("(lazy A (force A))", "A").unwrap();
    assert_eq!(raised, r#"(fail "A was needed before it finished initializing")"#);
}

#[test]
fn lua_source_and_ill_typed_terms_are_refused() {
    let refusal = outcome(r#"(lua F (source "function() end"))"#, "(call F)").unwrap_err();
    assert_eq!(refusal.to_string(), "the interpreter cannot run F, which only Lua knows");
    assert_eq!(outcome("", "(int.floordiv 1 0)"), Err(Error::Undefined("(int.floordiv 1 0)".to_owned())));
}
