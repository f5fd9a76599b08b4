//! Faults that generated programs and damaged input have found, each cut down to a small program.

use moonegg::ir::Program;
use moonegg::optimize::{Growth, RuleSet, Settings};
use moonegg::threads::with_deep_stack;

use crate::agreement;
use crate::generator::LIBRARY;

/// Checks the program with every rule, and with each rule off in turn.
fn agrees(bindings: &str, main: &str) {
    let program = LIBRARY.with_main(bindings, main);
    agrees_without(&[], &program);
    RuleSet::default().rules().iter().for_each(|rule| agrees_without(&[&rule.name], &program));
}

fn agrees_without(off: &[&str], program: &Program) {
    let mut settings = Settings::default();
    off.iter().for_each(|name| settings.rules.disable(name).unwrap());
    let checked = with_deep_stack(|| agreement::check(program, None, &settings));
    checked.unwrap_or_else(|fault| panic!("without {off:?}: {fault}")).expect("the program ends");
}

fn agrees_with_rule(rule: &str, program: &Program) {
    let mut settings = Settings::default();
    settings.rules.add(rule).unwrap();
    let checked = with_deep_stack(|| agreement::check(program, None, &settings));
    checked.unwrap_or_else(|fault| panic!("{fault}")).expect("the program ends");
}

#[test]
fn a_division_by_a_constant_that_is_not_positive_stays_in_its_branch() {
    let twice = |divisor| {
        let division = format!("(if (int.lt 0 (Ffi.hide {divisor})) (int.floordiv n (pin {divisor})) 0)");
        format!("(Lib.add {division} {division})")
    };
    agrees("", &twice("-1"));
    agrees("(define Zero (inline never) 0)", &twice("Zero"));
}

#[test]
fn a_read_of_a_coerced_constant_stays_in_its_branch() {
    for (constant, read) in [
        ("1", r#"(get "x" (coerce v))"#),
        ("(new Lib.Dot)", r#"(int.wrap (int.add (get "x" (coerce v)) 1))"#),
        ("true", "(int.wrap (int.add (coerce v) n))"),
        (r#"(record ("y" n))"#, r#"(get "x" (get "x" (coerce v)))"#),
        (r#"(record ("x" n))"#, r#"(get "x" (get "x" (coerce v)))"#),
        ("(new Data.Tuple.Tuple n n)", r#"(get "x" (field Data.Tuple.Tuple 0 (coerce v)))"#),
    ] {
        agrees(
            "",
            &format!(
                "(let (v {constant}) (Lib.add (if never (Ffi.log {read}) 0) (if (Ffi.hide false) {read} 0)))"
            ),
        );
    }
}

#[test]
fn the_name_of_a_host_global_stays_text() {
    agrees("", r#"(let (_ (array (host "not a name"))) (if never (lua.call (host "a]]\"")) 1))"#);
}

#[test]
fn a_read_of_a_coerced_value_stays_behind_a_later_test() {
    let sum = "(let (variant (coerce (Ffi.hide (record (\"tag\" 0) (\"value\" 7)))))
                 (loop (again (i 0) (total 0))
                   (if (int.lt i 3)
                     (if (eq (get \"tag\" variant) 1)
                       (jump again (int.add i 1) (get \"x\" (get \"value\" variant)))
                       (jump again (int.add i 1) total))
                     total)))";
    agrees("", sum);
}

#[test]
fn a_read_stays_behind_its_test_where_no_coercion_is_in_sight() {
    let twice =
        |read: &str| format!("(Lib.add (if never (Ffi.log {read}) 0) (if (Ffi.hide false) {read} 0))");
    let lambda = r#"(call (coerce (lambda (r) (get "x" r))) n)"#;
    agrees("", &twice(lambda));
    let reader =
        format!("(define Read (inline never) (lambda (never) (lambda (r) {})))", twice(r#"(get "x" r)"#));
    agrees(&reader, "(Read never (coerce n))");
}

#[test]
fn a_function_may_hold_its_own_application() {
    let half = "(lambda (v) (Lib.const (lambda (x) (v v x))))";
    let program = LIBRARY
        .with_main("", &format!("(let (f (call {half} {half})) (if never (Ffi.log (Ffi.hide f 1 1)) 1))"));
    agrees_without(&["beta", "inline-tiny", "uncurry"], &program);
}

#[test]
fn a_folded_unsigned_shift_is_still_unsigned() {
    let lower = r#"(define Lower (inline never) (lambda (r) (int.wrap (int.sub (get "x" r) 1))))"#;
    let is_big = r#"(define IsBig (inline never) (lambda (r) (if (int.lt 2147483647 (get "x" r)) 1 0)))"#;
    agrees(lower, r#"(Lower (record ("x" (bit.zshr -1 0))))"#);
    agrees(is_big, r#"(IsBig (record ("x" (bit.zshr -1 0))))"#);
}

#[test]
fn a_polymorphic_join_point_proves_no_shape() {
    let count = "(loop (k (i 0) (last (Ffi.hide 1)))
                   (if (int.lt i n) (jump k (int.add i 1) (new Data.Tuple.Tuple i n)) (let (_ (Ffi.hide last)) i)))";
    agrees("", count);
}

#[test]
fn an_open_row_keeps_the_fields_that_a_caller_reads() {
    let bump = r#"(define Bump (lambda (i) (lambda (r)
                    (if (int.le i 0) r (Bump (int.sub i 1) (set r ("x" (int.add (get "x" r) 1))))))))"#;
    let narrow = r#"(get "x" (Bump n (record ("x" n))))"#;
    let wide = r#"(get "z" (Bump n (Ffi.hide (record ("x" 1) ("z" 7)))))"#;
    agrees(bump, &format!("(int.add {narrow} {wide})"));
}

#[test]
fn a_result_stays_in_scope_through_a_second_test_of_it() {
    let read = r#"(let ((is-known size) (if never (values true 1) (if (Ffi.hide never) (values true 2) (values (Ffi.hide true) n))))
                       (sum (if is-known
                              (let (part (if (int.lt size 2) (Ffi.log 1) (Ffi.log 2))) (int.add part size))
                              (Ffi.log 3)))
                    (Ffi.log (Ffi.log sum)))"#;
    agrees("", read);
}

#[test]
fn two_tests_may_be_each_other_s_negation() {
    let both = r#"(let (x (get "x" (record ("x" n) ("f" (lambda () n)))))
                       (_ (Ffi.hide (not (int.lt x 3))))
                    (if (Ffi.hide (not (int.le 3 x))) 1 0))"#;
    agrees("", both);
}

#[test]
fn a_choice_between_a_function_and_a_number_may_be_a_number() {
    let choose = "(define Choose (lambda (p) (if p (coerce (lambda (x) x)) (coerce 7))))";
    agrees(choose, "(let (v (Choose never)) (if never 0 (int.wrap (int.add (coerce v) 1))))");
}

#[test]
fn a_tail_call_passes_on_all_its_results() {
    let functions = "(define Pair (lambda (x) (values (lambda (y) (Ffi.log (Ffi.log (Ffi.log x)))) 2)))
                     (define Either (lambda (x) (if (int.lt x 0) (call Pair 0) (call Pair x))))";
    agrees(functions, "(let ((f a) (call Either n)) ((g b) (call Either 1)) (int.add (g a) (f b)))");
}

#[test]
fn a_merged_test_does_not_run_early() {
    for test in [
        r#"(int.lt (int.wrap (int.add (get "x" r) 1)) 3)"#,
        r#"(int.lt (get "x" r) (int.mul (get "x" r) 2))"#,
    ] {
        let reader =
            format!("(define Read (inline never) (lambda (p) (lambda (r) (if p (if {test} 1 2) 2))))");
        agrees(&reader, "(Read never (coerce n))");
    }
}

#[test]
fn a_coerced_value_is_not_read_apart_for_a_worker() {
    let count = "(define Count (lambda (is_pair) (lambda (start)
                   (loop (again (i 0) (pair start))
                     (if (int.lt i 3)
                       (if is_pair
                         (jump again (int.add i 1) (new Data.Tuple.Tuple i (field Data.Tuple.Tuple 0 pair)))
                         (jump again (int.add i 1) pair))
                       (if is_pair (field Data.Tuple.Tuple 1 pair) 0))))))";
    agrees(count, "(Count never (coerce n))");
}

#[test]
fn an_interpreter_inside_another_sees_that_one_s_latest_state() {
    let interpreter = |label: &str, action: &str, asked: &str| {
        format!(
            "(loop ({label} (action {action}) ({label}-count 0))
               (case (call Moonegg.Free.view action)
                 ((Control.Monad.Free.Return x) (Lib.digest x {label}-count))
                 ((Control.Monad.Free.Bind command k) (case command ((Fx.Ask reply) {asked}) (else -1)))))"
        )
    };
    let asks = "(Fx.times (lambda (x) (call Moonegg.Free.send (new Fx.Ask (Lib.digest x)))) n 1)";
    let inner = interpreter("inner", asks, "(jump inner (k (reply outer-count)) inner-count)");
    let asked = format!(
        "(let (next (int.wrap (int.add outer-count 1)))
           (if (int.lt outer-count 2) (jump outer (k (reply 0)) next) (jump outer (k (reply {inner})) next)))"
    );
    agrees_without(&[], &LIBRARY.with_main("", &interpreter("outer", asks, &asked)));
}

#[test]
fn a_traversal_keeps_what_its_callback_does_before_the_innermost_monad_runs() {
    let stack = "(Control.Monad.Reader.Trans.monadReaderT (Control.Monad.Reader.Trans.monadReaderT Effect.monadEffect))";
    let applicative = format!("(Control.Monad.Except.Trans.applicativeExceptT {stack})");
    for layer in 0..3 {
        let logs = |here| if here == layer { "(Ffi.log x)" } else { "x" };
        let callback = format!(
            "(lambda (x) (let (_ {}) (lambda (outer) (let (_ {}) (lambda (inner) (let (_ {})
               (lambda () (new Data.Either.Left (Ffi.log (Lib.add x 10))))))))))",
            logs(0),
            logs(1),
            logs(2)
        );
        let traversal = format!(
            "(Data.Foldable.traverse_ {applicative} Data.Foldable.foldableArray {callback} (Data.Array.range 1 n))"
        );
        agrees_without(
            &[],
            &LIBRARY.with_main("", &format!("(let (_ (call (call (call {traversal} 1) 2))) 0)")),
        );
    }
}

#[test]
fn the_foldm_of_arrays_takes_its_first_step_when_it_gets_its_state() {
    let monad = "(Control.Monad.State.Trans.monadStateT (Control.Monad.Reader.Trans.monadReaderT Effect.monadEffect))";
    let step = "(lambda (acc) (lambda (x) (lambda (state) (let (_ (Ffi.log x))
                  (lambda (env) (lambda () (new Data.Tuple.Tuple acc state)))))))";
    agrees("", &format!("(let (_ (call (Data.Array.foldM {monad} {step} 0 (Data.Array.range 1 n)) 1)) 0)"));
}

/// Checks the program with no room to grow.
fn keeps_its_size(bindings: &str, main: &str) {
    let settings = Settings { growth: Growth { percent: 0, floor: 0 }, ..Settings::default() };
    let program = LIBRARY.with_main(bindings, main);
    with_deep_stack(|| agreement::check(&program, None, &settings)).unwrap().expect("the program ends");
}

fn long_function(result: &str) -> String {
    let logs: String = (0..40).map(|index| format!("(_ (Ffi.log (int.add n {index})))")).collect();
    format!("(lambda (n) (let {logs} {result}))")
}

#[test]
fn a_function_that_moves_into_a_caller_which_is_copied_is_paid_for() {
    let functions = format!(
        "(define Long {})
         (define Then (lambda (f x) (let (y (Long x)) (z (f y)) (f z))))",
        long_function("n")
    );
    // The cell hides the function from the first round.
    let main = r#"(let (cell (new-table ("value" (lambda (x) (int.add x n)))))
                       (_ (Ffi.log (call (Ffi.hide Then) Ffi.log 1)))
                    (call Then (read cell "value") n))"#;
    keeps_its_size(&functions, main);
}

#[test]
fn a_worker_of_a_closure_that_has_escaped_is_paid_for() {
    let main = format!(
        "(let (k {}) (_ (Ffi.hide k 1)) (Ffi.hide (lambda (y) (k (Ffi.log y))) 2))",
        long_function("never")
    );
    keeps_its_size("", &main);
}

#[test]
fn a_fold_that_reads_a_cell_waits_for_the_map_that_writes_to_it() {
    agrees(
        "",
        r#"(let (cell (new-table ("value" 1)))
             (Data.Foldable.foldlArray (lambda (sum) (lambda (_) (Lib.digest sum (read cell "value")))) 1
               (Data.Functor.arrayMap (lambda (x) (let (() (write cell "value" x)) x)) (Data.Array.range 1 n))))"#,
    );
}

#[test]
fn a_sum_with_a_shift_is_wrapped_at_both_ends() {
    for (shifted, added) in [("94906267", -1), ("-94906267", 1)] {
        agrees("", &format!("(let (x (Ffi.hide {shifted})) (int.wrap (int.add {added} (bit.shl x 5))))"));
    }
}

#[test]
fn a_closed_method_of_a_local_dictionary_is_no_constant() {
    let dictionary =
        r#"(define Dictionary (lambda (unused) (record ("append" (lambda (_) (lambda (_) 1))))))"#;
    let main = r#"(let (append (get "append" (Dictionary (lambda () n))))
                    (Lib.foldl append 0 (new Data.List.Types.Cons n (new Data.List.Types.Nil))))"#;
    agrees(dictionary, main);
    let (rules, needed) =
        (RuleSet::default(), ["total-call", "field-of-known", "specialise-constant", "uncurry"]);
    let others = rules.rules().iter().map(|rule| rule.name.as_str()).filter(|name| !needed.contains(name));
    agrees_without(&others.collect::<Vec<_>>(), &LIBRARY.with_main(dictionary, main));
}

#[test]
fn actions_that_hold_cells_keep_them_from_one_run_to_the_next() {
    agrees(
        "",
        r#"(let (counter (lambda (x) (let (cell (new-table ("value" x)))
                  (lambda () (let (() (write cell "value" (Lib.add (read cell "value") 1))) (Ffi.log (read cell "value")))))))
                (action (Data.Foldable.traverse_ Effect.applicativeEffect Data.Foldable.foldableArray counter (array 1 n)))
                (_ (call action))
                (_ (call action))
             0)"#,
    );
}

/// A rule that names a function keeps its signature, as a recursion does while it waits for its worker.
#[test]
fn a_function_whose_signature_stays_may_be_given_an_absent_part() {
    let next = |value: &str| format!("(jump k (int.add i 1) false (new Data.Maybe.Just {value}))");
    let either = |left: &str, just: &str| {
        format!("(if l {left} (case (pin m) ((Data.Maybe.Just v) {just}) (else {left})))")
    };
    let walk = format!(
        "(define Walk (lambda (isLeft right times)
           (if (int.lt times 0) (let (r (call Walk isLeft right 1)) (Ffi.log r))
             (loop (k (i 0) (l isLeft) (m right)) (if (int.lt i times) {} {})))))",
        either(&next("i"), &next("(bit.xor v i)")),
        either("0", "v"),
    );
    let main =
        "(let (_ (call Walk (Ffi.hide false) (new Data.Maybe.Just n) n)) (call Walk (Ffi.hide true) nil n))";
    agrees_with_rule(
        r#"(rule no-walk test "" (call Walk true ?right 0) => 0)"#,
        &LIBRARY.with_main(&walk, main),
    );
}

#[test]
fn a_recursion_that_jumps_with_a_lambda_keeps_all_its_results() {
    let pair = "(define Pair (lambda (depth)
                  (join (done f) (values (bit.xor depth 1) f)
                    (if (int.le depth 0) (jump done (lambda (x) x))
                      (let ((a g) (call Pair (int.sub depth 1))) (jump done (lambda (x) (bit.xor x a))))))))";
    agrees(pair, "(let ((a f) (call Pair n)) ((b g) (call Pair 1)) (call f (call g (bit.xor a b))))");
}

/// Binds `known` to a value that the optimizer sees only after a round for each of so many cells.
fn behind_cells(value: &str, cells: usize) -> String {
    let (store, load) = (r#"(known (new-table ("value" known))) "#, r#"(known (read known "value")) "#);
    format!("(known {value}) {}(known known) {}", store.repeat(cells), load.repeat(cells))
}

/// The worker is made just before the last cell goes.
#[test]
fn a_worker_is_ready_for_the_records_of_a_call_that_reaches_it_late() {
    let logs = "(_ (Ffi.log k)) ".repeat(5);
    let update = format!(
        r#"(define M.f (lambda (k)
             (if (int.le k 0) (lambda (r) (set r ("x" k)))
               (let (g (M.f (int.sub k 1))) (lambda (r) (let (s (g r)) {logs} (set s ("x" k))))))))"#
    );
    for cells in 1..=6 {
        let main = format!(
            r#"(let (n (Ffi.hide 3)) (a (M.f n (record ("x" n) ("y" n)))) (b (M.f 2 a)) (_ (Ffi.log (get "y" b)))
                 {} (c (known n (record ("x" n) ("z" n)))) (Ffi.log (get "z" c)))"#,
            behind_cells("M.f", cells)
        );
        let program = format!("{update} (define M.main (lambda () {main})) (application M.main)");
        agrees_without(&[], &LIBRARY.link(&program));
    }
}

#[test]
fn a_function_is_ready_for_the_records_that_a_rule_gives_it_late() {
    let updates = r#"(define Fast (inline never) (lambda (r) (lambda (k) (set r ("x" k)))))
                     (define Slow (inline never) (lambda (r) (lambda (k) (set r ("x" (bit.xor k 0))))))"#;
    let main = format!(
        r#"(let (_ (Ffi.log (get "y" (Fast (record ("x" n) ("y" n)) n)))) {}
             (get "z" (known (record ("x" n) ("z" n)) 1)))"#,
        behind_cells("Slow", 2)
    );
    agrees_with_rule(
        r#"(rule faster test "" (Slow ?r 1) => (Fast ?r 1))"#,
        &LIBRARY.with_main(updates, &main),
    );
}
