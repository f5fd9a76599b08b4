use super::*;
use crate::ir::print;
use crate::threads::with_deep_stack;

const EVERY_FORM: &str = r#"(ints native)

(data Data.Maybe Maybe (Nothing 0) (Just 1))

(slot Ffi.count)

(statements Ffi.setup
  (names "x")
  (needs-newer-lua)
  (source "local x <const> = 1\n" Ffi.count " = x"))

(lua (global "odd name")
  (purity total)
  (range -1 9)
  (text splits)
  (source "\xed\xa0\xbd"))

(lazy Main.knot
  (force Main.knot))

(define Main.f
  (inline (arity 2))
  (inline (field "a") never)
  (inline (result-field "b") always)
  (lambda (x X%1 nil%1)
    (let
      ((x%2 %1) (values -0.0 +nan.0 -inf.0 1e300 unit))
      (() (store Ffi.count (array x x%2)))
      (t (new-table ("a" (set X%1 ("b" (delete "c" nil%1))))))
      (join (k1 y)
        (fail (get "a" y))
        (loop (k2 (m (new Data.Maybe.Just t)))
          (case m
            ((Data.Maybe.Just z) (jump k1 z))
            (else
              (if (is Data.Maybe.Nothing m)
                (jump k2 (field Data.Maybe.Just 0 m))
                (call (global "odd name") %1)))))))))

(module
  ("f" Main.f))
"#;

fn reprinted(source: &str) -> String {
    print::program(&program(source).unwrap())
}

#[test]
fn every_form_prints_as_it_was_read() {
    assert_eq!(reprinted(EVERY_FORM), EVERY_FORM);
}

#[test]
fn line_endings_tabs_and_a_byte_order_mark_change_nothing() {
    let untidy = format!("\u{feff}{}", EVERY_FORM.trim_end().replace('\n', " \r\n\t"));
    assert_eq!(reprinted(&untidy), EVERY_FORM);
}

#[test]
fn terms_in_the_place_of_values_run_from_left_to_right() {
    let explicit = "(define A (let (%1 (call F 1)) (%2 (call G)) (%3 (call %1 %2)) (not %3)))";
    assert_eq!(reprinted("(define A (not (F 1 (call G))))"), reprinted(explicit));
}

#[test]
fn the_text_of_a_deep_term_is_linear_in_its_depth() {
    let length = |depth| {
        let source = format!("(define A {}0{})", "(if true 1 ".repeat(depth), ")".repeat(depth));
        with_deep_stack(|| reprinted(&source).len())
    };
    assert!(length(10_000) < 11 * length(1000));
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (source, message) in [
        ("(define A\n  (let (x 1) y))", "a.ir:2: `y` is not in scope"),
        ("(define A (if 1 2))", "a.ir:1: expected (if V TERM TERM)"),
        ("(define A (int.add 1))", "a.ir:1: this takes 2 operand(s), but has 1"),
        ("(define A 1)\n(define A 2)", "a.ir:2: A is defined twice"),
        ("(define A (new M.C))", "a.ir:1: unknown constructor M.C; declare its type with (data ...)"),
    ] {
        assert_eq!(program(source).unwrap_err().in_file("a.ir", source).to_string(), message);
    }
}

#[test]
fn an_endless_chain_is_refused() {
    let source = format!("(define A (let {} 1))", "(x 1)".repeat(sexp::MAX_DEPTH));
    assert!(with_deep_stack(|| program(&source)).unwrap_err().message.contains("deep"));
}
