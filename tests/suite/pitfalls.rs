//! Faults that have been reported against compilers of this kind, each with the program or the test that would show it.
//!
//! | Fault | Shown by |
//! |---|---|
//! | Inlining misplaces an argument, or captures a name | `inlining_keeps_arguments_and_names_apart`, Lang.Shadowing |
//! | A dictionary parameter in use is dropped | Lib.Lenses |
//! | Building a recursive dictionary overflows the stack | Bench.GenericOps, Lang.RecursiveInstances |
//! | A reference is left to a local or a binding that is gone | `--lint-ir` on every program; Chain.Opaque, Lang.RefOrder |
//! | A recursive group is initialised in the wrong order, twice, or by its names | Lang.RecursiveValues |
//! | Work is repeated by inlining, beta reduction or composition | Lang.Sharing |
//! | Negation or let floating repeats a call | `a_call_happens_once` |
//! | An array of Unit is empty | Lang.UnitValues |
//! | Array patterns read the wrong slot; a row is dropped | Lang.Patterns |
//! | A failed guard does not fall through | Lang.Guards, Lib.Lists |
//! | Control characters, or Char literals, are corrupted | Lang.StringEscapes |
//! | A string given as code units is not decoded | Lang.StringUnicode |
//! | Parentheses are lost | `grouping_is_kept` |
//! | A sum is taken for a product when its constructors are apart | `the_order_of_constructors_does_not_matter` |
//! | Too many syntax levels or locals | Chain.Do, Chain.Opaque, Lang.LimitNesting, Lang.LimitLocals |
//! | Too many upvalues | Lang.LimitUpvalues |
//! | A table literal is indexed without parentheses | `a_literal_can_be_indexed` |
//! | An operator that Lua 5.1 lacks | Lang.IntBits |
//! | Control falls out of an inlined loop into a match failure | `a_branch_returns_after_its_loop` |
//! | A mutated array's length is folded | Lang.Allocation, Lib.Arrays |
//! | A mutual loop gets the wrong arguments | Lang.MutualRecursion |
//! | Folding disagrees with run time; Int leaves its range | Lang.IntArithmetic, Lang.Numbers, `folding.rs` |
//! | A closure sees a later value of a loop variable | Lang.LoopClosures |
//! | A do block's first action is built at the wrong time | Lang.DoBlockDelay |
//! | A cell is unboxed but still used as one | `a_cell_that_escapes_stays_a_cell` |
//! | Flattening confuses the scopes of nested blocks | Lang.Shadowing, Lang.EffectOrder |
//! | Two inlined functions have a parameter of one name | Lib.TailRec |
//! | The optimizer crashes on a default that raises | `a_default_that_raises_is_not_run_early` |
//! | An alias of a `never` constant does not converge | `an_alias_of_a_never_constant_ends` |
//! | Inlining grows the output and folds nothing | Chain.Stack, Golden.GrowthBudget |
//! | FFI values need parentheses; a missing key is `nil` | Lang.Ffi, Bad.MissingExport |

use serde_json::Value;

use crate::support::{Project, Vm, read};

/// Compiles `ir` with and without the optimizer, and runs `script` with its binding `M.f` in the local `f`.
#[track_caller]
fn prints(ir: &str, script: &str, expected: &str) {
    let project = Project::examples();
    project.write("a.ir", format!("(data M Maybe (Nothing 0) (Just 1)) {ir} (module (\"f\" M.f))"));
    for level in ["-O0", "-O1"] {
        let lua = project.moonegg(&["opt", "a.ir", "--emit", "lua", "--lint-ir", level]).succeeds();
        project.write("a.lua", format!("local f = (function()\n{lua}\nend)().f\n{script}"));
        for ran in Vm::ALL.iter().filter_map(|vm| vm.run(&project.path("a.lua"))) {
            assert_eq!(ran.succeeds(), expected, "{lua}");
        }
    }
}

#[test]
fn inlining_keeps_arguments_and_names_apart() {
    let ir = r#"(define Lib.flip (lambda (f) (lambda (b) (lambda (a) (f a b)))))
                (define Lib.append (lambda (a) (lambda (b) (concat a b))))
                (define M.a (inline never) "a")
                (define M.f (lambda (a) (Lib.flip Lib.append a M.a)))"#;
    prints(ir, "print(f('b'))", "ab\n");
}

#[test]
fn a_call_happens_once() {
    let ir = r#"(define M.f (lambda (g)
                  (let (r (let (x (g 1)) (record ("a" (let (y (g 2)) (record ("b" (int.add y y))))) ("c" x))))
                    (if (not (eq (g 3) 0)) (get "b" (get "a" r)) (get "c" r)))))"#;
    prints(ir, "print(f(function(n) print(n) return n end))", "1\n2\n3\n4\n");
}

#[test]
fn grouping_is_kept() {
    let ir = "(define M.f (lambda (a b c p q) (array (sub a (sub b c)) (div a (div b c)) (eq p (eq a b)) (eq (eq p q) p))))";
    let script = "local r = f(8, 4, 2, false, true) print(r[1] == 6, r[2] == 4, r[3], r[4])";
    prints(ir, script, "true\ttrue\ttrue\ttrue\n");
}

#[test]
fn a_literal_can_be_indexed() {
    let ir =
        r#"(define M.f (lambda (x) (case (new M.Just (get "a" (record ("a" x)))) ((M.Just y) y) (else 0))))"#;
    prints(ir, "print(f(5))", "5\n");
}

#[test]
fn a_branch_returns_after_its_loop() {
    let ir = r#"(define M.f (lambda (m visit)
                  (join (unmatched) (fail "no match")
                    (case m
                      ((M.Just n) (loop (next (i 0)) (if (int.lt i n) (let (r (visit i)) (jump next (int.add i 1))) (values))))
                      (else (jump unmatched))))))"#;
    prints(ir, "f({ 'M∷Maybe.Just', 2 }, print) print('end')", "0\n1\nend\n");
}

#[test]
fn a_cell_that_escapes_stays_a_cell() {
    let ir = r#"(define M.f (lambda (lift)
                  (let (cell (new-table ("value" 1)))
                       (pair (lift (record ("result" cell))))
                       (() (write (get "result" pair) "value" 2))
                    (read cell "value"))))"#;
    prints(ir, "print(f(function(pair) return pair end))", "2\n");
}

#[test]
fn a_default_that_raises_is_not_run_early() {
    let ir = r#"(define M.maybe (lambda (d) (lambda (g) (lambda (m) (case m ((M.Just x) (g x)) ((M.Nothing) d))))))
                (define M.map (lambda (g) (M.maybe (new M.Nothing) (lambda (x) (new M.Just (g x))))))
                (define M.f (lambda (g)
                  (M.maybe (M.maybe (lambda () (fail "none")) g (M.map g (new M.Nothing))) g (M.map g (new M.Nothing)))))"#;
    prints(ir, "print(pcall(f(print)))", "false\tnone\n");
}

#[test]
fn an_alias_of_a_never_constant_ends() {
    prints(r#"(define M.text (inline never) "kept") (define M.f M.text)"#, "print(f)", "kept\n");
}

#[test]
fn the_order_of_constructors_does_not_matter() {
    let project = Project::examples();
    let path = "output/Example.Inventory/corefn.json";
    let mut module: Value = serde_json::from_str(&read(project.path(path))).unwrap();
    let declarations = module["decls"].as_array_mut().unwrap();
    let sell = declarations.iter().position(|declaration| declaration["identifier"] == "Sell").unwrap();
    let moved = declarations.remove(sell);
    declarations.push(moved);
    project.write(path, module.to_string());
    project.check_programs(&["Example.Inventory".into()], &[], &Vm::ALL);
}
