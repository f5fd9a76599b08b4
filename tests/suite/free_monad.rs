//! What becomes of the free monad: of the library's in the corpus, and of the one in `generator/free.ir`.

use moonegg::lua;
use moonegg::optimize::{Settings, optimize};
use moonegg::threads::with_deep_stack;

use crate::agreement::{self, installed_vms, run_lua};
use crate::generator::LIBRARY;
use crate::optimizer::bytes_per_call;
use crate::support::Project;

const BINDINGS: &str = r#"
(define Ask (call Moonegg.Free.send (new Fx.Ask Lib.identity)))
(define Get (Fx.lift (get "reader" Fx.functors) "reader" Lib.identity))
(define Step
  (lambda (command) (lambda (x)
    (if (eq (int.floormod x 50) 0)
      (call Moonegg.Free.bind command (lambda (one) (call Moonegg.Free.pure (Lib.add x one))))
      (call Moonegg.Free.pure (Lib.add x 1))))))
(define Left
  (lambda (command)
    (loop (k (i (Ffi.hide 0)) (action (call Moonegg.Free.pure 0)))
      (if (int.lt i 1000000) (jump k (int.add i 1) (call Moonegg.Free.bind action (Step command))) action))))
(define Right
  (lambda (n) (lambda (x)
    (if (eq n 0)
      (call Moonegg.Free.pure x)
      (call Moonegg.Free.bind (call Moonegg.Free.bind (Step Ask x) (Right (int.wrap (int.sub n 1))))
        (lambda (y) (call Moonegg.Free.pure (Lib.add y 1))))))))
(define Run
  (lambda (action)
    (case (call Moonegg.Free.view action)
      ((Control.Monad.Free.Return x) x)
      ((Control.Monad.Free.Bind command k) (case command ((Fx.Ask reply) (Run (k (reply 1)))) (else -1))))))
"#;

/// Each runs a million binds or more, and gives a command at every fiftieth.
#[test]
fn binds_nest_either_way_without_taking_stack() {
    let main = "(let (left (Left Ask))
                     (_ (Ffi.log (Run left)))
                     (_ (Ffi.log (Run (Fx.stepwise (lambda (x) (call Moonegg.Free.pure (Lib.add x 1))) 20000 left))))
                     (_ (Ffi.log (Run (Right (Ffi.hide 1000000) 0))))
                  (Fx.extract (Fx.reader 1 (Fx.state 0 (Left Get)))))";
    let program = with_deep_stack(|| optimize(LIBRARY.with_main(BINDINGS, main), &Settings::default()))
        .unwrap()
        .program;
    for (vm, _) in installed_vms() {
        let printed = run_lua(&program, &lua::Options::default(), Some(vm)).unwrap();
        assert_eq!(printed, r"1000000\n1020000\n2000000\ntrue\n31000000\n", "{vm}");
    }
}

#[test]
fn a_continuation_that_runs_twice_has_the_inner_state_that_it_was_suspended_with() {
    let lift =
        |label: &str, value: &str| format!(r#"(Fx.lift (get "{label}" Fx.functors) "{label}" {value})"#);
    let add = |amount: &str| lift("state", &format!("(new Fx.State (Lib.add {amount}) Ffi.log)"));
    let (flip, ask) = (lift("flip", "Lib.identity"), lift("reader", "Lib.identity"));
    let action = format!("(Fx.then {} (call Moonegg.Free.bind {ask} (lambda (x) {})))", add("n"), add("x"));
    let meaning = format!(
        "(lambda (k) (call Moonegg.Free.bind {flip} (lambda (x) (call Moonegg.Free.pure (k (Lib.add x 5))))))"
    );
    let run = format!(r#"(Fx.on "reader" {meaning} (lambda (other) (call Moonegg.Free.send other)))"#);
    let main = format!("(Fx.extract (Fx.flip 1 (Fx.interpret {run} (Fx.state 0 {action}))))");
    let check = || agreement::check(&LIBRARY.with_main("", &main), None, &Settings::default());
    let stats = with_deep_stack(check).unwrap().expect("the program ends");
    assert!(stats.rules["fuse-interpreter"] > 0 && stats.rules["tie-knot"] > 0);
}

#[test]
fn a_known_interpreter_leaves_no_tree_and_a_known_label_no_variant() {
    let Some(corpus) = Project::corpus() else { return };
    for (program, most) in [("Bench.FreeDsl", 300.0), ("Work.RunEffects", 2000.0)] {
        let bytes = bytes_per_call(&corpus.build(program, &[]), 1000, 1) / 1000.0;
        assert!(bytes < most, "{program}: {bytes} bytes for each round");
    }
}

#[test]
fn other_code_for_the_library_is_left_as_it_is() {
    let Some(corpus) = Project::corpus() else { return };
    let linked = corpus.build("Bench.FreeDsl", &["-O0", "--output-ir"]).ir();
    let keeps_the_list = |ir: &str| {
        let project = Project::examples();
        project.write("program.ir", ir);
        project.moonegg(&["opt", "program.ir"]).succeeds().contains("Data.CatList.CatCons")
    };
    assert!(!keeps_the_list(&linked));
    for name in ["Control.Monad.Free.toView", "Data.CatQueue.snoc"] {
        let (before, after) = linked.split_once(&format!("(define {name}\n")).unwrap();
        let edited = after.replacen("(lambda (v)", "(lambda (v unused)", 1);
        assert!(keeps_the_list(&format!("{before}(define {name}\n{edited}")), "{name}");
    }
}

/// `Bench.FreeDsl` with another entry, compiled. `Test.score` interprets an action, and `Bench.FreeDsl.mission` makes one.
fn free_dsl_with(linked: &str, entry: &str) -> String {
    let score = r#"(define Test.score (lambda (action)
      (let (start (record ("cargo" 0) ("heading" (new Bench.FreeDsl.North)) ("journal" 1) ("x" 0) ("y" 0)))
           (end (Control.Monad.State.execState (Bench.FreeDsl.foldFree Bench.FreeDsl.simulate action) start))
        (int.add (get "journal" end) (int.add (get "x" end) (get "y" end))))))"#;
    let project = Project::examples();
    project.write("program.ir", format!("{}{score}{entry}", linked.split_once("(module\n").unwrap().0));
    project.moonegg(&["opt", "program.ir", "--emit", "lua"]).succeeds()
}

#[test]
fn an_action_passes_between_files_through_exports_and_through_ffi() {
    let Some(corpus) = Project::corpus() else { return };
    let linked = corpus.build("Bench.FreeDsl", &["-O0", "--output-ir"]).ir();
    // Each of these also runs an action of its own.
    let giver = r#"(module ("run" Bench.FreeDsl.run) ("mission" Bench.FreeDsl.mission))"#;
    let taker = r#"(module ("run" Bench.FreeDsl.run) ("score" Test.score))"#;
    let application = r#"(project-ffi Host) (lua Host.mission (names "giver") (source "giver.mission"))
      (define Test.main (lambda ()
        (let (theirs (Test.score (call Host.mission 2))) (own (Bench.FreeDsl.run 2)) (lua.call (host "print") theirs own))))
      (application Test.main)"#;
    let [giver, taker, application] = [giver, taker, application].map(|entry| free_dsl_with(&linked, entry));
    corpus.write(
        "all.lua",
        format!(
            "local giver = (function()\n{giver}\nend)()\nlocal taker = (function()\n{taker}\nend)()\n\
             print(taker.score(giver.mission(2)), giver.run(2))\nreturn (function()\n{application}\nend)()"
        ),
    );
    let expected = corpus.expected("Bench.FreeDsl");
    let score = expected.lines().next().unwrap();
    assert_eq!(corpus.moonegg(&["lua", "all.lua"]).succeeds(), format!("{score}\t{score}\n").repeat(2));
}
