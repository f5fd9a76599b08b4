//! What the whole-program plans leave of small programs. Each must also behave as it did before.

use moonegg::ir::{Program, Value, print};
use moonegg::optimize::{Settings, optimize};
use moonegg::threads::with_deep_stack;

use crate::agreement::{self, Oracle};
use crate::generator::LIBRARY;

fn optimized(bindings: &str, main: &str) -> Program {
    with_deep_stack(|| {
        let program = LIBRARY.with_main(bindings, main);
        agreement::check(&program, None, &Settings::default()).unwrap().expect("the program ends");
        optimize(program, &Settings::default()).unwrap().program
    })
}

/// Asserts that the program makes no closure, and has so many top-level functions.
fn is_first_order(program: &Program, functions: usize) {
    let bodies: Vec<_> = program.bindings.values().filter_map(|binding| binding.function()).collect();
    let mut closures = 0;
    for function in &bodies {
        function.body.walk_values(&mut |value| closures += usize::from(matches!(value, Value::Lambda(_))));
    }
    assert_eq!((closures, bodies.len()), (0, functions), "{}", print::program(program));
}

/// The state monad, and a count down that takes real work.
const STATE: &str = "
    (define Then (lambda (a) (lambda (b) (lambda (s) (b (field Data.Tuple.Tuple 1 (a s)))))))
    (define Pure (lambda (x) (lambda (s) (new Data.Tuple.Tuple x s))))
    (define Add (lambda (i) (lambda (s) (new Data.Tuple.Tuple unit (int.wrap (int.add s i))))))
    (define Root (lambda (i) (loop (k (r 0)) (if (int.lt (int.mulwrap r r) i) (jump k (int.wrap (int.add r 1))) r))))";

#[test]
fn a_recursion_that_works_before_its_action_becomes_one_function() {
    let walk = "(define Walk (lambda (i)
                  (if (int.le i 0)
                    (Add 1)
                    (let (less (int.wrap (int.sub (Root i) 1))) (Then (Walk less) (Then (Add i) (Walk less)))))))";
    let program = optimized(&format!("{STATE} {walk}"), "(field Data.Tuple.Tuple 1 (Walk (Ffi.hide 90) n))");
    is_first_order(&program, 2);
    assert!(!print::program(&program).contains("(new "), "{}", print::program(&program));
}

#[test]
fn a_chain_of_actions_runs_as_data() {
    let each = "(loop (k (i (Ffi.hide 9)) (all (Pure unit)))
                  (if (int.le i 0) all (jump k (int.wrap (int.sub i 1)) (Then (Add i) all))))";
    is_first_order(&optimized(STATE, &format!("(field Data.Tuple.Tuple 1 (call {each} n))")), 1);
}

#[test]
fn a_search_stops_at_its_first_hit() {
    let search = "(loop (k (i 0) (found false))
                    (if (int.lt i 2000000000) (jump k (int.add i 1) (or found (eq i n))) (if found 1 0)))";
    let program =
        with_deep_stack(|| optimize(LIBRARY.with_main("", search), &Settings::default()).unwrap().program);
    assert!(
        with_deep_stack(|| Oracle::new(&program, None).unwrap().is_some()),
        "{}",
        print::program(&program)
    );
}

#[test]
fn an_update_knows_its_shape_only_where_one_can_arrive() {
    let update = r#"(define Move (inline never) (lambda (rs) (set (read rs 1) ("x" 5))))"#;
    let moved = |record: &str| format!(r#"(get "x" (Move (array {record})))"#);
    let (flat, solid) = (moved(r#"(record ("x" n) ("y" 2))"#), moved(r#"(record ("x" n) ("y" 2) ("z" 3))"#));
    let copies = |main: &str| print::program(&optimized(update, main)).contains("(set ");
    assert!(!copies(&flat));
    assert!(copies(&format!("(Lib.add {flat} {solid})")));
    assert!(copies(&moved(r#"(Ffi.hide (record ("x" n) ("y" 2)))"#)));
}
