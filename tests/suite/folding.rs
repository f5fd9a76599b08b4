//! Folding a primitive agrees with running it, on every VM and for every target.

use moonegg::ir::{Literal, Prim, Program, fold, print, read, sexp};
use moonegg::lua::{Options, Target};
use moonegg::threads::with_deep_stack;

use crate::agreement::{installed_vms, run_lua};

const OPERANDS: &str = r#"
    0 1 -1 2 7 -7 31 32 33 46341 94906267 2147483647 -2147483647 -2147483648 4294967295
    2251799813685247 -2251799813685247
    0.0 -0.0 1.0 -2.0 0.1 3.0 1e308 5e-324 +inf.0 -inf.0 +nan.0
    "" "a" "a\x00b" "é" "😀" "\u{ffff}" "\u{d83d}" "\u{de00}" "a\u{d83d}"
    true false nil unit"#;

/// Runs `Operate` on each row, and logs the rows whose last element is not its result. Text tells 0.0 from -0.0,
/// and on Lua 5.4 an integer from a float.
const DRIVER: &str = r#"
    (define Show (lambda (x) (if (eq x x) (lua.call (host "tostring") x) "nan")))
    (define Check
      (lambda (row number)
        (let (actual (call Operate (read row 1) (read row 2) (read row 3)))
          (expected (read row 4))
          (if (and (or (eq actual expected) (not (eq expected expected)))
                   (or (eq (Show actual) (Show expected)) (and (read row 5) (eq (Show actual) "-0"))))
            (values)
            (lua.call (host "print") (concat (concat number " gave ") (Show actual)))))))
    (define Main
      (lambda ()
        (loop (k (i 1))
          (if (int.le i (length Rows)) (let (() (call Check (read Rows i) i)) (jump k (int.add i 1))) "done"))))
    (application Main)"#;

/// Each list of operands on which `prim` folds, padded to three, with the result and whether `-0` may
/// stand for it.
fn rows(prim: Prim, arity: usize) -> Vec<String> {
    let forms = sexp::parse(OPERANDS).unwrap();
    let all: Vec<Literal> = forms.iter().map(|form| read::literal(form).unwrap().unwrap()).collect();
    let steps = [i32::MIN, -1, 0, 1, i32::MAX].map(|int| Literal::Int(int.into()));
    let operands = match arity {
        3 if prim.takes_ints() => &steps,
        3 => &all[all.len() - 5..],
        _ => &all[..],
    };
    let mut lists = vec![Vec::new()];
    for _ in 0..arity {
        lists = lists
            .iter()
            .flat_map(|list| operands.iter().map(move |&next| [list, &[next][..]].concat()))
            .collect();
    }
    let row = |mut list: Vec<Literal>| {
        let result = fold::prim(prim, &list)?;
        list.resize(3, Literal::Nil);
        list.extend([result, Literal::Boolean(matches!(prim, Prim::IntMul | Prim::IntMulWrap))]);
        Some(format!("(new-array {})", list.into_iter().map(print::literal).collect::<Vec<_>>().join(" ")))
    };
    lists.into_iter().filter_map(row).collect()
}

fn program(name: &str, arity: usize, rows: &[String]) -> Program {
    let operate =
        format!("(define Operate (lambda (a b c) ({name} {})))", ["a", "b", "c"][..arity].join(" "));
    let writes = rows.iter().zip(1..).map(|(row, index)| format!("(() (write rows {index} {row}))"));
    let rows = format!("(define Rows (let (rows (new-array)) {} rows))", writes.collect::<String>());
    // A program without other Lua code has no guards.
    let ffi = if Prim::named(name).is_some_and(Prim::is_guard) { "(project-ffi Rows)" } else { "" };
    read::program(&format!("{ffi} {operate} {rows} {DRIVER}")).unwrap()
}

#[test]
fn folding_agrees_with_every_vm() {
    let mut runs = vec![(None, Target::Portable)];
    runs.extend(
        installed_vms()
            .into_iter()
            .flat_map(|(vm, special)| [(Some(vm), Target::Portable), (Some(vm), special)]),
    );
    runs.dedup();
    let mut faults = Vec::new();
    for &(prim, name, arity) in Prim::SCALAR.iter().filter(|entry| !entry.1.starts_with("record.")) {
        let rows = rows(prim, arity);
        assert!(!rows.is_empty(), "{name} never folds");
        for &(vm, target) in &runs {
            let options = Options { target, ..Options::default() };
            let output = with_deep_stack(|| run_lua(&program(name, arity, &rows), &options, vm)).unwrap();
            if output != "true\\ndone\\n" {
                let first = output.split("\\n").next().unwrap();
                let row =
                    first.split(' ').next().and_then(|number| rows.get(number.parse::<usize>().ok()? - 1));
                faults.push(format!("{name} on {vm:?} for {target:?}: {row:?}: {first}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
