//! What the whole-program plans leave of small programs. Each must also behave as it did before.

use moonegg::ir::{Program, Value, print, read};
use moonegg::optimize::{Growth, Settings, optimize};
use moonegg::threads::with_deep_stack;

use crate::agreement::{self, Oracle};
use crate::generator::LIBRARY;
use crate::support::Project;

fn optimized(bindings: &str, main: &str) -> Program {
    optimized_under(&Settings::default(), bindings, main)
}

fn optimized_under(settings: &Settings, bindings: &str, main: &str) -> Program {
    with_deep_stack(|| {
        let program = LIBRARY.with_main(bindings, main);
        agreement::check(&program, None, settings).unwrap().expect("the program ends");
        optimize(program, settings).unwrap().program
    })
}

/// The default budget of a program of a few lines has no room for a longer loop.
fn roomy() -> Settings {
    Settings { growth: Growth { floor: 1000, ..Growth::DEFAULT }, ..Settings::default() }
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
    let program = optimized_under(
        &roomy(),
        &format!("{STATE} {walk}"),
        "(field Data.Tuple.Tuple 1 (Walk (Ffi.hide 90) n))",
    );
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

/// Asserts that the interpreter, which charges for each byte and element copied, gets to the end only with this rule.
fn needs_rule_to_end(rule: &str, bindings: &str, main: &str) {
    let ends = |is_on: bool| {
        let mut settings = roomy();
        if !is_on {
            settings.rules.disable(rule).unwrap();
        }
        let program = optimize(LIBRARY.with_main(bindings, main), &settings).unwrap().program;
        Oracle::new(&program, None).unwrap().is_some()
    };
    assert_eq!(with_deep_stack(|| (ends(true), ends(false))), (true, false));
}

fn thousand_times(start: &str, step: &str) -> String {
    format!("(loop (k (i 1000) (all {start})) (if (int.le i 0) all (jump k (int.sub i 1) {step})))")
}

#[test]
fn a_string_grows_at_either_end_without_being_copied_each_time() {
    for step in ["(string.append all (int.show i))", "(string.append (int.show i) all)"] {
        let main = format!("(length {})", thousand_times("\"\"", step).replace("1000", "3000"));
        needs_rule_to_end("buffer-string", "", &main);
    }
}

#[test]
fn a_recursion_that_appends_uses_a_buffer() {
    let count = "(define Count (lambda (i) (if (int.le i 0) \"\" (string.append \"ten bytes.\" (Count (int.sub i 1))))))";
    needs_rule_to_end("tail-modulo", count, "(length (Count (Ffi.hide 1500)))");
}

#[test]
fn an_accumulated_array_is_copied_once() {
    for step in ["(Lib.snoc all i)", "(call Moonegg.Array$concat all (array i))"] {
        needs_rule_to_end("update-in-place", "", &format!("(length {})", thousand_times("(array)", step)));
    }
}

#[test]
fn a_recursion_under_a_constructor_is_a_loop() {
    let list = thousand_times("(new Data.List.Types.Nil)", "(new Data.List.Types.Cons i all)");
    let program =
        optimized_under(&roomy(), "", &format!("(Lib.foldl Lib.digest 1 (Lib.map (Lib.add n) {list}))"));
    for (&name, binding) in &program.bindings {
        binding.for_each_global(&mut |global| assert_ne!(global, name, "{}", print::program(&program)));
    }
}

#[test]
fn a_list_is_reversed_in_place_unless_it_is_used_again() {
    let nil = "(new Data.List.Types.Nil)";
    let list = thousand_times(nil, "(new Data.List.Types.Cons i all)");
    let writes = |other: &str| {
        let sum =
            format!("(Lib.foldl Lib.digest (Lib.foldl Lib.digest 1 (Lib.reverseOnto {nil} xs)) {other})");
        print::program(&optimized_under(&roomy(), "", &format!("(let (xs {list}) {sum})")))
            .contains("(write ")
    };
    assert!(writes(nil));
    assert!(!writes("xs"));
}

#[test]
fn a_string_is_taken_apart_without_copying_the_rest() {
    let main = format!(
        "(loop (k (i 0) (s \"{}\")) (if (eq s \"\") i (jump k (int.add i 1) (call Moonegg.Units$drop s 1))))",
        "word ".repeat(600)
    );
    let program = optimized_under(&roomy(), "", &main);
    assert!(print::program(&program).contains("(call Moonegg.Linear.drop "));
}

#[test]
fn a_lazy_value_needs_no_closure() {
    let sum = "(define Sum (inline never) (lambda (x y) (Data.Lazy.defer (lambda (_) (Lib.add x y)))))";
    is_first_order(&optimized_under(&roomy(), sum, "(Data.Lazy.force (call Sum n (Ffi.hide 4)))"), 3);
}

/// The passes know the runtime's functions by name, and the generator has only stand-ins for those.
#[test]
fn the_passes_recognise_the_real_runtime() {
    let Some(corpus) = Project::corpus() else { return };
    for (program, rule) in [
        ("Grow.StringFold.main", "buffer-string"),
        ("Grow.DropRest.main", "shift-string"),
        ("Work.Tokenizer", "shift-string"),
        ("Work.GameLoop", "update-in-place"),
        ("Work.Counting", "update-in-place"),
        ("Work.Streams", "lift-thunk"),
    ] {
        let [with, without] = [&[][..], &["--no-rule", rule]].map(|flags| corpus.build(program, flags).lua());
        assert!(with != without, "{rule} changes nothing in {program}");
    }
}

#[test]
fn a_scanner_sees_the_same_text_beyond_ascii() {
    let Some(corpus) = Project::corpus() else { return };
    let linked = corpus.build("Work.Tokenizer.main", &["-O0", "--output-ir"]).ir();
    // Each lands between tokens, in a quoted string, and in a comment.
    for text in ["é", "€ 😀x", "😀😀", r"\u{D83D}", r"\u{DE00}é"] {
        let source = linked
            .replace("scale in", text)
            .replace("\"line ", &format!("\"{text}"))
            .replace("# note", &format!("#{text}"));
        assert_ne!(source, linked);
        with_deep_stack(|| {
            let program = read::program(&source).unwrap();
            let run = |program: &Program| agreement::run_lua(program, &Default::default(), None).unwrap();
            let optimized = optimize(program.clone(), &Settings::default()).unwrap().program;
            assert!(print::program(&optimized).contains("Moonegg.Linear.drop"));
            assert_eq!(run(&optimized), run(&program), "with {text}");
        });
    }
}

#[test]
fn the_length_of_a_literal_is_known_if_it_is_ascii() {
    let length =
        r#"(lua Moonegg.Units$length (purity total) (names "s") (source "function(s) return #s end"))"#;
    let printed = |text: &str| {
        let program = LIBRARY.with_main(length, &format!(r#"(call Moonegg.Units$length "{text}")"#));
        print::program(&with_deep_stack(|| optimize(program, &Settings::default()).unwrap().program))
    };
    assert!(printed("eleven long").contains("(lambda () 11)"), "{}", printed("eleven long"));
    assert!(printed("caf\u{e9}").contains("(call Moonegg.Units$length"));
}
