//! The shape of the output. That it runs correctly is tested on whole programs, in `tests/suite`.

use super::*;
use crate::ir::read;

const TYPES: &str = "(data M Maybe (Nothing 0) (Just 1))";

fn chunk(source: &str, target: Target) -> Chunk {
    let program = read::program(&format!("{TYPES} {source}")).unwrap();
    emit(&program, &Options { target, ..Options::default() }).unwrap()
}

fn text(source: &str) -> String {
    String::from_utf8(chunk(source, Target::Portable).bytes).unwrap()
}

/// The statements of a function of `f`, `a` and `b`, on one line.
fn body_for(target: Target, term: &str) -> String {
    let chunk = chunk(&format!("(define M.f (lambda (f a b) {term}))"), target);
    let text = str::from_utf8(&chunk.bytes[chunk.bindings[0].1.clone()]).unwrap();
    let body = text.split_once(')').unwrap().1.trim_end().strip_suffix("end").unwrap();
    body.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn body(term: &str) -> String {
    body_for(Target::Portable, term)
}

fn stdout(source: &str) -> String {
    let captured = capture(text(&format!("{source} (application M.main)")).as_bytes()).unwrap();
    String::from_utf8(captured.stdout).unwrap() + &captured.failure.unwrap_or_default()
}

#[test]
fn a_program_that_logs_is_two_lines() {
    let source = r#"(define M.main (lambda () (lua.call (host "print") "hi"))) (application M.main)"#;
    assert_eq!(text(source), "local function M_main() return print(\"hi\") end\nreturn M_main()\n");
}

#[test]
fn a_result_moves_to_its_use_only_in_order() {
    assert_eq!(body("(let (x (call f a)) (y (call f b)) (add x y))"), "return f(a) + f(b)");
    assert_eq!(body("(let (x (call f a)) (y (call f b)) (add y x))"), "local x = f(a) return f(b) + x");
    assert_eq!(body("(let (x (call f a)) (or b x))"), "local x = f(a) return b or x");
    assert_eq!(body("(let (x (call f a)) (lambda () x))"), "local x = f(a) return function() return x end");
    assert_eq!(body("(let (x (read a 1)) (() (write a 1 b)) x)"), "local x = a[1] a[1] = b return x");
}

#[test]
fn a_call_that_ends_a_list_gives_one_value() {
    assert_eq!(body("(array a (call f b))"), "return { a, (f(b)) }");
    assert_eq!(body("(call f (lua.call a))"), "return f((a()))");
    assert_eq!(body("(lua.call f (call a))"), "return f((a()))");
}

#[test]
fn negation_flips_only_what_cannot_meet_nan() {
    assert_eq!(
        body("(values (not (eq a b)) (not (int.lt a b)) (not (lt a b)))"),
        "return a ~= b, a >= b, not (a < b)"
    );
    assert_eq!(
        body("(if (truthy a) (int.add b -1) (truthy b))"),
        "if a then return b - 1 end return not not b"
    );
}

#[test]
fn grouping_is_kept() {
    assert_eq!(body("(sub a (sub b 1))"), "return a - (b - 1)");
    assert_eq!(body("(pow (neg (neg a)) (pow -2 b))"), "return (-(-a)) ^ ((-2) ^ b)");
    assert_eq!(body("(concat (concat a b) (concat \"x\" a))"), "return a .. b .. \"x\" .. a");
}

#[test]
fn a_counted_loop_is_a_for() {
    let sum = "(loop (k (i 0) (s 0)) (if (int.lt i a) (jump k (int.wrap (int.add i 1)) (add s i)) s))";
    assert_eq!(body(sum), "local s = 0 for i = 0, a - 1 do s = s + i end return s");
    let search = "(loop (k (i a)) (if (int.lt i 1) 0 (if (call f i) i (jump k (int.sub i 1)))))";
    assert_eq!(
        body(&format!("(let (r {search}) (add r r))")),
        "local r = 0 for i = a, 1, -1 do if f(i) then r = i break end end return r + r"
    );
}

#[test]
fn self_tail_calls_are_a_loop_with_parallel_moves() {
    let gcd = "(if (eq b 0) a (call M.f f b (int.floormod a b)))";
    assert_eq!(body(gcd), "while b ~= 0 do a, b = b, a % b end return a");
}

#[test]
fn a_wrapped_sum_is_computed_in_place() {
    assert_eq!(
        body("(if (call f a) a (call M.f f (int.wrap (int.add a b)) b))"),
        "while not f(a) do a = a + b if a > 2147483647 or a < -2147483648 then a = wrap(a) end end return a"
    );
    assert_eq!(body_for(Target::Luajit, "(int.wrap (int.add a b))"), "return tobit(a + b)");
}

#[test]
fn a_shared_continuation_needs_no_selector() {
    let term = "(join (k) (let (() (call f 1)) (call f 2))
                  (join (j) (let (() (call f 3)) (jump k)) (if a (jump k) (if b (jump j) (let (() (call f)) (jump j))))))";
    assert_eq!(
        body(term),
        "repeat if a then break end if not b then f() end f(3) until true f(1) return f(2)"
    );
    assert_eq!(
        body_for(Target::Lua54, term),
        "if a then goto done1 end if not b then f() end f(3) ::done1:: f(1) return f(2)"
    );
}

#[test]
fn a_field_is_read_on_the_paths_that_use_it() {
    assert_eq!(
        body("(case a ((M.Just x) (if b (call f x) (if f (add x x) 1))) (else 0))"),
        "if a[1] ~= \"M∷Maybe.Just\" then return 0 end if b then return f(a[2]) end \
         if f then local x = a[2] return x + x end return 1"
    );
}

#[test]
fn a_running_maximum_is_one_test() {
    let step = "(let (m (if (int.lt a i) i a)) (call M.f f m (int.wrap-high (int.add (get \"n\" b) 1))))";
    assert_eq!(
        body(&format!("(let (i (call f)) (if (eq i 0) a {step}))")),
        "while true do local i = f() if i == 0 then return a end if a < i then a = i end \
         b = b.n + 1 if b > 2147483647 then b = wrap(b) end end"
    );
}

#[test]
fn constants_are_built_once() {
    let source =
        "(define M.f (lambda (f) (call f (new M.Just (new M.Nothing)) (lambda (x) x)))) (application M.f)";
    assert!(text(source).contains("f({ \"Nothing\" }, function(x) return x end)"));
    let repeated =
        text(&source.replace("(application M.f)", "(define M.main (lambda () M.f)) (application M.main)"));
    assert!(repeated.contains("local M_f_1 = { \"Nothing\" }\n"), "{repeated}");
    assert!(repeated.contains("return f(M_f_1, M_f_2)"), "{repeated}");
    let module = text(&source.replace("(application M.f)", ""));
    assert!(module.contains("return f({ \"M∷Maybe.Just\", M_Nothing }, function(x)"), "{module}");
}

#[test]
fn editing_one_binding_changes_no_other() {
    let other = "(define M.g (lambda (f) (let (x (call f (lambda (y) y))) (array x x))))";
    let lines_of_last = |source: String| {
        let chunk = chunk(&source, Target::Portable);
        chunk.bytes[chunk.bindings.last().unwrap().1.clone()].to_vec()
    };
    let before = "(define M.f (lambda (f) (let (x (call f (lambda (z) unit))) (array x x))))";
    assert_eq!(lines_of_last(other.into()), lines_of_last(format!("{before} {other}")));
}

#[test]
fn names_shadow_nothing_that_is_used() {
    assert_eq!(
        body(r#"(let (print (call f)) (end (call f)) (call (host "print") print print end end))"#),
        "local print2 = f() local vend = f() return print(print2, print2, vend, vend)"
    );
}

#[test]
fn zero_and_negative_zero_stay_apart() {
    let main = r#"(define M.main (lambda () (call (host "print") (div 1.0 (neg 0.0)) (div 1.0 0.0) (div 1.0 -0.0))))"#;
    assert_eq!(stdout(main), "-inf\tinf\t-inf\n");
}

#[test]
fn any_bytes_stay_text() {
    assert_eq!(
        body(r#"(get "a-b" (record ("end" "\n\"é") ("x" a)))"#),
        r#"return ({ ["end"] = "\n\"é", x = a })["a-b"]"#
    );
}

#[test]
fn a_lazy_binding_runs_once_and_a_cycle_raises() {
    let group = r#"(lazy M.a (force M.b)) (lazy M.b (let (() (call (host "print") 1)) false))"#;
    let main = r#"(define M.main (lambda () (call (host "print") (force M.a) (force M.b))))"#;
    assert_eq!(stdout(&format!("{group} {main}")), "1\nfalse\tfalse\n");
    let cycle = "(lazy M.a (force M.a)) (define M.main (lambda () unit))";
    assert_eq!(stdout(cycle), "M.a was needed before it finished initializing");
}

#[test]
fn the_load_check_names_the_binding() {
    let broken = chunk(r#"(define M.a 1) (lua M.b (source "1 +* 2"))"#, Target::Portable);
    assert!(matches!(check(&broken), Err(Error::DoesNotLoad { place, .. }) if place == "M.b"));
}

#[test]
fn limits_that_nothing_fits_are_refused() {
    let program = read::program("(define M.a 1)").unwrap();
    let result = emit(&program, &Options { max_locals: 3, ..Options::default() });
    assert!(matches!(result, Err(Error::LimitTooLow { flag: "--max-locals", .. })));
}

#[test]
fn capture_reports_the_exit_status() {
    let captured = capture(b"io.write('a') print(1, nil) os.exit(3)").unwrap();
    assert_eq!(captured, Captured { stdout: b"a1\tnil\n".to_vec(), failure: Some("exit status 3".into()) });
}

#[test]
fn nothing_is_wrapped_between_bit_operations() {
    let mixed = "(bit.xor (int.wrap (int.add a b)) (bit.shl a 13))";
    assert_eq!(body(mixed), "return bit_xor(a + b, a * 8192)");
    assert_eq!(body_for(Target::Lua54, mixed).matches("4294967295").count(), 1);
}

#[test]
fn only_a_type_that_crosses_has_its_full_tags() {
    let lua = text(
        r#"(data M Side (Left 1) (Right 1))
           (define M.pick (lambda (side) (case side ((M.Left x) (new M.Just x)) ((M.Right x) (new M.Nothing)))))
           (define M.f (lambda (x) (call M.pick (new M.Left x))))
           (module ("f" M.f))"#,
    );
    assert!(lua.contains("\"M∷Maybe.Just\"") && lua.contains("\"Left\"") && !lua.contains("Side"), "{lua}");
}

#[test]
fn a_wide_case_finds_each_arm_by_halving() {
    let each = |part: fn(usize) -> String| (0..20).map(part).collect::<String>();
    let arms = each(|index| if index % 7 == 3 { String::new() } else { format!("((M.C{index} x) {index})") });
    let source = format!(
        r#"(data M Wide {})
           (define M.f (lambda (w) (case w {arms} (else (let (a (concat "n" "o")) (b (concat a "n")) (concat b "e"))))))
           (define M.main (lambda () (let {} unit)))"#,
        each(|index| format!("(C{index} 1)")),
        each(|index| format!(r#"(() (lua.call (host "print") (call M.f (new M.C{index} 0))))"#)),
    );
    assert_eq!(
        stdout(&source),
        each(|index| if index % 7 == 3 { "none\n".into() } else { format!("{index}\n") })
    );
    assert!(text(&format!("{source} (application M.main)")).contains("tag < 9"));
}

#[test]
fn indentation_is_capped() {
    let nested = (0..30).fold("a".to_owned(), |inner, _| format!("(lambda () (let (() (call f)) {inner}))"));
    let lua = text(&format!("(define M.f (lambda (f a) {nested}))"));
    assert_eq!(lua.lines().map(|line| line.len() - line.trim_start().len()).max(), Some(12));
}

#[test]
fn the_result_of_an_application_goes_to_lua() {
    let result = |source: &str| {
        let chunk = text(&format!("{source} (application M.main)"));
        capture(format!("local r = (function() {chunk} end)() print(r and r[1])").as_bytes()).unwrap().stdout
    };
    assert_eq!(result(r#"(define M.main (lambda () "\xC0null"))"#), b"nil\n");
    let beside_ffi = result("(project-ffi M) (define M.main (lambda () (new M.Just 1)))");
    assert_eq!(beside_ffi, "M∷Maybe.Just\n".as_bytes());
}
