//! Modules that carry values along a random route, and a client, written in Lua, that knows what must arrive.
//!
//! The client passes `nil` and integers, writes to the tables that it gets, and compares functions.

use proptest::prelude::*;

/// Each is a term that gives `X` back.
const CARRIERS: &[&str] = &[
    r#"(get "x" (call Lib.same (record ("x" X) ("y" 1))))"#,
    r#"(get "x" (set (call Lib.same (record ("x" 1) ("y" 1))) ("x" X)))"#,
    r#"(record.get (call Lib.same (record ("x" X))) (call Lib.same "x"))"#,
    r#"(get "x" (record.union (call Lib.same (record ("x" X))) (record ("x" X) ("y" 1))))"#,
    "(case (call Lib.same (new Lib.Just X)) ((Lib.Just a) a) (else (fail 1)))",
    "(field Lib.Pair 1 (call Lib.second X))",
    "(loaded (read (array (nonnil X) 1) 1))",
    "(let (xs (call Lib.twice X)) (if (eq (length xs) 2) (loaded (read xs 2)) (fail 2)))",
    "(let (a (read (call Runtime.copy (array (nonnil X))) 1)) (if (eq a nil) (fail 3) (loaded (pin a))))",
    "(loaded (call Runtime.first (array (nonnil X))))",
    "(let (() (call Runtime.keep X)) (call Runtime.kept))",
    "(call Runtime.apply (lambda (a) a) X)",
    r#"(let (cell (new-table ("value" 1))) (() (call Lib.write cell X)) (read cell "value"))"#,
    "(let (() (store Lib.slot X)) (load Lib.slot))",
    "(call (call Lib.constant X) 1)",
    "(call Lib.apply (lambda (a) X) 1)",
    "(let ((a b) (call Lib.swap X 1)) b)",
    "(loop (k (i 0) (a X) (b X)) (if (int.lt i Lib.three) (jump k (int.add i 1) b a) a))",
    "(join (k a) a (if (int.lt 0 Lib.three) (jump k X) (jump k (call Lib.same X))))",
    "(coerce X)",
    "(call Ffi.same X)",
    r#"(lua.index (call Ffi.box X) "held")"#,
];

const LIBRARY: &str = r#"
    (data Lib Maybe (Nothing 0) (Just 1)) (data Lib Pair (Pair 2)) (data Lib Colour (Red 1) (Green 1))
    (lua Ffi.same (source "function(x) return x end"))
    (lua Ffi.box (source "function(x) return { held = x } end"))
    (lua Runtime.copy (purity total) (elements copied) (source "function(xs) return { xs[1] } end"))
    (lua Runtime.first (purity total) (source "function(xs) return xs[1] end"))
    (lua Runtime.apply (source "function(f, x) return (f(x)) end"))
    (lua Runtime.three (purity total) (source "function() return 3 end"))
    (slot Runtime.slot)
    (lua Runtime.keep (source "function(x) " Runtime.slot " = x end"))
    (lua Runtime.kept (source "function() return " Runtime.slot " end"))
    (slot Lib.slot)
    (define Lib.three (call Runtime.three))
    (define Lib.same INLINE (lambda (a) a))
    (define Lib.second INLINE (lambda (a) (new Lib.Pair 1 a)))
    (define Lib.twice INLINE (lambda (a) (let (xs (reserve 2)) (() (write xs 1 (nonnil a))) (() (write xs 2 (nonnil a))) (pin xs))))
    (define Lib.write INLINE (lambda (cell a) (let (() (write cell "value" a)) unit)))
    (define Lib.constant INLINE (lambda (a) (lambda (b) a)))
    (define Lib.apply INLINE (lambda (f a) (call f a)))
    (define Lib.swap INLINE (lambda (a b) (values b a)))"#;

/// The body of an export, in which `x` is its argument and `ROUTE` takes `start` to its end, and what the client
/// asserts of that export, `f`.
const PROBES: &[(&str, &str)] = &[
    (
        "(let (start x) ROUTE)",
        "assert(f(false) == false and f('a') == 'a' and (f(nil) == nil or UNIT and not f(nil)))",
    ),
    ("(let (start x) (array (nonnil ROUTE) 1))", "assert(#f(nil) == 2 and f(nil)[1] ~= nil)"),
    ("(let (start x) (a ROUTE) (mul (float a) a))", "assert(f(1700000000000) == 2.89e24)"),
    ("(let (start x) (div 1.0 (neg (float ROUTE))))", "assert(f(0) == -math.huge)"),
    ("(let (start (int.mulwrap x -3)) ROUTE)", "assert(tostring(f(0)) == '0')"),
    ("(let (start (new Lib.Red x)) ROUTE)", "assert(f(1)[1] == 'Lib∷Colour.Red')"),
    ("(let (start x) (is Lib.Green ROUTE))", "assert(f({ 'Lib∷Colour.Green', 1 }))"),
    (r#"(let (start (record ("size" (array 1)))) ROUTE)"#, "f(1).size[1] = 2 assert(f(1).size[1] == 1)"),
    ("(let (start (array)) ROUTE)", "setmetatable(f(1), {}) assert(not getmetatable(f(1)))"),
    ("(let (start (lambda () unit)) ROUTE)", "assert(f(1) ~= f(1) and not f(1)())"),
    (
        "(let (start (lambda (y) (int.add x y))) (array ROUTE start))",
        "local both = f(1) assert(both[1] == both[2])",
    ),
    (
        r#"(let (start (record ("n" x))) (array ROUTE (record ("n" x))))"#,
        "local both = f(1) assert(both[1] ~= both[2])",
    ),
    (
        "(let (start (call Lib.constant x)) (array ROUTE (call Lib.constant x)))",
        "local both = f(1) assert(both[1] ~= both[2])",
    ),
    (r#"(let (start (record ("n" x))) (lambda () ROUTE))"#, "local get = f(1) assert(get() == get())"),
    (r#"(lambda () (let (start (record ("n" x))) ROUTE))"#, "local make = f(1) assert(make() ~= make())"),
];

#[derive(Debug)]
pub struct Crossing {
    pub module: String,
    /// It finds the module in the local `m`.
    pub client: String,
}

pub fn crossings() -> impl Strategy<Value = Crossing> {
    let route = prop::collection::vec(prop::sample::select(CARRIERS), 0..5);
    (route, prop::sample::select(PROBES), any::<[bool; 3]>()).prop_map(
        |(route, probe, [has_null, inlines, has_ffi])| {
            let steps: String =
                route.iter().map(|step| format!("(moved {})", step.replace('X', "moved"))).collect();
            let body = probe.0.replace("ROUTE", &format!("(let (moved start) {steps} moved)"));
            let library = LIBRARY.replace("INLINE", if inlines { "" } else { "(inline never)" });
            let nil = if has_null { "(nil null)" } else { "" };
            let ffi = if has_ffi || body.contains("Ffi.") { "(project-ffi Ffi)" } else { "" };
            Crossing {
                module: format!(
                    r#"{nil} {ffi} {library} (define Main.f (lambda (x) {body})) (module ("f" Main.f))"#
                ),
                client: format!("local f, UNIT = m.f, {}\n{}", !has_null, probe.1),
            }
        },
    )
}
