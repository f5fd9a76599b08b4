//! The terms that functions are lifted to.

use super::*;
use crate::foreign::Opaque;
use crate::foreign::SharedExport;
use crate::ir::{Accessor, Body, Mode, Purity, TextSource, print};
use crate::runtime;

fn export(module: &Module, name: &str) -> String {
    let binding = module.export(name).expect("it is exported").binding;
    let text = binding.term().map_or_else(|| "as written".to_owned(), print::term);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn lifted(origin: Origin, header: &str, value: &str) -> String {
    export(&load_as("Main", origin, format!("{header}\nreturn {{ f = {value} }}")).expect("it loads"), "f")
}

#[test]
fn a_curried_wrapper_has_no_bindings() {
    let term = lifted(project(), "", "(function(a) return function(b) return a + b end end)");
    assert_eq!(term, "(lambda (a) (lambda (b) (add a b)))");
}

#[test]
fn an_accumulator_becomes_a_loop_parameter() {
    let function = "function(n) local sum = 0 for i = n, 1, -1 do sum = sum + i end return sum end";
    assert_eq!(
        lifted(Origin::Shared, "", function),
        "(lambda (n) (loop (k1 (i n) (sum 0)) (if (int.le 1 i) (let (sum%2 (add sum i)) (jump k1 (int.sub i 1) sum%2)) sum)))"
    );
}

#[test]
fn only_built_in_indexing_is_trusted() {
    let function = "function(xs) return xs[1] end";
    assert_eq!(lifted(Origin::Shared, "", function), "(lambda (xs) (read xs 1))");
    assert_eq!(lifted(project(), "", function), "(lambda (xs) (lua.index xs 1))");
}

#[test]
fn arithmetic_stays_under_the_test_of_its_type() {
    let term = lifted(project(), "", "function(x) if x == nil then return 0 end return x + 1 end");
    assert_eq!(term, "(lambda (x) (if (eq x nil) 0 (let (x%2 (coerce x)) (add x%2 1))))");
}

#[test]
fn a_filled_table_is_pinned_and_an_identity_coerces() {
    assert_eq!(
        lifted(project(), "", "function(x) local t = {} t[1] = x return t end"),
        "(lambda (x) (let (t (new-array)) (() (write t 1 x)) (pin t)))"
    );
    assert_eq!(lifted(project(), "", "function(x) return x end"), "(lambda (x) (coerce x))");
}

#[test]
fn a_forked_prelude_has_exact_integer_arithmetic() {
    let add = "(function(x) return function(y) return x + y end end)";
    let module = load_as("Data.Semiring", project(), format!("return {{ intAdd = {add}, numAdd = {add} }}"));
    let module = module.expect("it loads");
    assert_eq!(export(&module, "intAdd"), "(lambda (x) (lambda (y) (int.add x y)))");
    assert_eq!(export(&module, "numAdd"), "(lambda (x) (lambda (y) (add x y)))");
}

#[test]
fn a_promise_makes_a_host_function_an_ordinary_callee() {
    let function = "function(x) return floor(x) end";
    assert_eq!(
        lifted(project(), "local floor = math.floor", function),
        "(lambda (x) (lua.call Main$floor x))"
    );
    assert_eq!(
        lifted(project(), "-- @cheap\nlocal floor = math.floor", function),
        "(lambda (x) (call Main$floor x))"
    );
}

#[test]
fn annotations_describe_the_row_below_them() {
    let text = "return {\n  -- @total @range 0 9\n  -- @inline\n  a = print,\n  -- @param @pure\n  b = 1,\n}";
    let module = load(text).expect("it loads");
    let [a, b] = ["a", "b"].map(|name| module.export(name).expect("it is exported").binding);
    assert_eq!((a.promises.purity, a.promises.range), (Purity::Total, Some((0, 9))));
    assert_eq!((a.promises.text, a.mode(Accessor::Whole)), (TextSource::Unicode, Mode::Always));
    assert_eq!(b.promises, Default::default());
}

#[test]
fn intrinsics_become_primitives() {
    let function = "function(a) if moonegg.int_lt(a, 0) then error(a, 0) end return moonegg.int_wrap(a) end";
    assert_eq!(lifted(Origin::Shared, "", function), "(lambda (a) (if (int.lt a 0) (fail a) (int.wrap a)))");
}

#[test]
fn what_the_ir_cannot_express_is_left_as_written() {
    for function in [
        "function(...) return 1 end",
        "function(t) for _, v in pairs(t) do print(v) end end",
        "function() goto out ::out:: end",
        "function(a) return a // 2 end",
        "function(f, t) return f(unpack(t)) end",
        "function(s) return { s:byte(1, -1) } end",
        "function() counter = 1 end",
        "9007199254740993",
    ] {
        assert_eq!(lifted(project(), "", function), "as written", "{function}");
    }
}

#[test]
fn newer_syntax_marks_only_the_binding_that_uses_it() {
    let text =
        "return { new = function(a) return a & 1 end, wide = function(é, ...) end, old = function(...) end }";
    let module = load(text).expect("it loads");
    let needs_newer_lua = |name| matches!(module.export(name).expect("it is exported").binding.body, Body::Lua(raw) if raw.needs_newer_lua);
    assert_eq!(["new", "wide", "old"].map(needs_newer_lua), [true, true, false]);
}

#[test]
fn an_operator_with_a_negative_operand_calls_its_own_metamethod() {
    assert_behaves_as_written(
        "local function named(name) return function(_, n) return name .. n end end
         local p = setmetatable({}, { __add = named('add'), __sub = named('sub') })
         return { main = function() print(p + -1, p - -1, p + -1.5) end }",
    );
}

#[test]
fn an_opaque_function_is_lifted_only_on_request() {
    let is_lifted = |opaque| {
        let source = Source::built_in("Main", "return {\n-- @opaque\nf = function(x) return x end }");
        let module = split::split("Main", project(), source, Lifting { opaque, ..Lifting::default() });
        module.unwrap().export("f").unwrap().binding.function().is_some()
    };
    assert_eq!([Opaque::Kept, Opaque::Lifted].map(is_lifted), [false, true]);
}

#[test]
fn writes_to_arguments_are_noticed() {
    let writes =
        |body| load(format!("return {{ f = function(t) {body} end }}")).expect("it loads").writes_arguments;
    for body in ["t.x = 1", "table.sort(t)", "t.inner[1] = 1", "host.fill(t)", "local u = t; u[1] = 0"] {
        assert!(writes(body), "{body}");
    }
    assert!(!writes("local u = {} u[1] = t[1] table.insert(u, math.floor(#t)) return table.concat(u)"));
}

#[test]
fn every_built_in_module_loads_with_its_imports() {
    for name in runtime::modules() {
        let text = runtime::module(name).expect("it is listed");
        let module = load_as(name, Origin::Shared, text).unwrap_or_else(|error| panic!("{error}"));
        let crate::foreign::module::Exports::Rows(rows) = &module.exports else {
            panic!("{name} computes its exports")
        };
        assert_eq!(module.header.required, [], "{name} has statements that every program would carry");
        for binding in module.header.bindings.values().chain(rows.values()) {
            binding.for_each_global(&mut |global| {
                if let Some(shared) = SharedExport::of(global) {
                    let export = shared.load(Lifting::default()).and_then(|file| file.export(shared.name));
                    export.unwrap_or_else(|error| panic!("{name}: {error}"));
                }
            });
        }
    }
}
