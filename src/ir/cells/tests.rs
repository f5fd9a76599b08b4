use super::promote;
use crate::ir::{Global, Program, interpret, lint, print, read};

fn program(body: &str) -> Program {
    let source = format!("(define Main.main (lambda () {body})) (application Main.main)");
    read::program(&source).expect("the test's IR reads")
}

/// The printed function after promotion, if that changes it. Its results must stay the same.
fn promoted(body: &str) -> Option<String> {
    let mut program = program(body);
    let before = interpret::run(&program, 10_000).expect("the original runs");
    let term = program.bindings[&Global::new("Main.main")].term_mut().expect("it is a term");
    let printed = promote(term).then(|| print::term(term));
    lint::program(&program).expect("the result is well formed");
    assert_eq!(interpret::run(&program, 10_000), Ok(before));
    printed.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn a_branch_gives_the_cell_as_its_result() {
    let body = r#"(let (c (new-table ("v" 0))) (() (if true (write c "v" 1) (values))) (read c "v"))"#;
    assert_eq!(promoted(body).as_deref(), Some("(lambda () (if true 1 0))"));
}

#[test]
fn a_loop_carries_only_the_fields_that_it_assigns() {
    let body = r#"
        (let (c (new-table ("limit" 5) ("n" 0)))
             (() (loop (k)
                   (let (n (read c "n")) (limit (read c "limit"))
                     (if (int.lt n limit) (let (() (write c "n" (int.add n 1))) (jump k)) (values)))))
          (read c "n"))"#;
    let expected =
        "(lambda () (loop (k1 (n 0)) (if (int.lt n 5) (let (n%2 (int.add n 1)) (jump k1 n%2)) n)))";
    assert_eq!(promoted(body).as_deref(), Some(expected));
}

#[test]
fn a_join_point_takes_the_cell_as_a_parameter() {
    let body = r#"
        (let (c (new-table ("v" 0)))
          (join (k x) (let (v (read c "v")) (values x v))
            (if false (jump k 1) (let (() (lua.assign c "v" 7)) (jump k 2)))))"#;
    let expected = "(lambda () (join (k1 x c) (values x c) (if false (jump k1 1 0) (jump k1 2 7))))";
    assert_eq!(promoted(body).as_deref(), Some(expected));
}

#[test]
fn results_are_padded_and_cut_before_the_cells_follow() {
    let body = r#"
        (let (c (new-table ("v" 0)))
             ((a b) (let (() (write c "v" 3)) (call (lambda () 1))))
             (d (let (() (write c "v" 4)) (values 5 6)))
             (v (read c "v"))
          (values a b d v))"#;
    assert!(promoted(body).is_some_and(|text| !text.contains("write")));
}

#[test]
fn a_cell_that_is_not_read_again_is_not_carried() {
    let body = r#"(let (c (new-table ("v" 0))) (() (if true (write c "v" 1) (values))) 9)"#;
    assert_eq!(promoted(body).as_deref(), Some("(lambda () (let (() (if true (values) (values))) 9))"));
}

#[test]
fn a_lambda_has_cells_of_its_own() {
    let body = r#"(call (lambda (x) (let (c (new-table ("v" x))) (read c "v"))) 4)"#;
    assert_eq!(promoted(body).as_deref(), Some("(lambda () (call (lambda (x) x) 4))"));
}

#[test]
fn a_table_that_escapes_stays() {
    for rest in [
        r#"(call (lambda () (read c "v")))"#,
        r#"(call (lambda (t) (read t "v")) c)"#,
        r#"(read c "other")"#,
        r#"(let (key "v") (read c key))"#,
        r#"(let (() (write c "v" c)) 1)"#,
    ] {
        assert_eq!(promoted(&format!(r#"(let (c (new-table ("v" 0))) {rest})"#)), None, "{rest}");
    }
}
