//! Files as people write them keep their behaviour.

use super::*;

#[test]
fn a_stateful_header_runs_once_and_in_order() {
    assert_behaves_as_written(
        r#"
        print("loading")
        local count, names = 0, {}
        local before = count
        count = count + 10
        for i = 1, 3 do names[i] = "n" .. i end
        local ok, missing = pcall(require, "no.such.module")
        local function bump() count = count + 1 return count end
        local first = bump()
        local count = "shadowed"
        return { main = (function() print(before, first, bump(), names[3], ok, type(missing), count) end) }"#,
    );
}

#[test]
fn only_effects_are_required() {
    let module =
        load("local n = 0\nlocal t = {}\nlocal lib = require 'lib'\nreturn { f = function() n = 1 end }");
    let module = module.expect("it loads");
    assert_eq!(module.header.required, [Global::new("Main$setup$2")]);
    assert_eq!(module.header.initialisers[&Global::new("Main$n")], [Global::new("Main$setup")]);
}

#[test]
fn forward_declarations_and_recursion() {
    let text = r#"
        local even, odd
        function even(n) if n == 0 then return true end return odd(n - 1) end
        odd = function(n) return n ~= 0 and even(n - 1) end
        local function count(...) if select("\35", ...) == 0 then return 0 end return 1 + count(select(2, ...)) end
        return { main = function()
          local function sum(n) if n == 0 then return 0 end return n + sum(n - 1) end
          print(even(10), odd(10), count(1, 2, 3), sum(4))
        end }"#;
    assert_behaves_as_written(text);
    assert!(load(text).expect("it loads").header.bindings[&Global::new("Main$odd")].function().is_some());
}

#[test]
fn a_local_that_is_seen_before_its_assignment_stays_a_variable() {
    assert_behaves_as_written(
        "local hook
         local function probe() return hook ~= nil end
         local early = probe()
         hook = function() end
         return { main = function() print(early, probe()) end }",
    );
}

#[test]
fn a_module_table_is_taken_apart() {
    let text = r#"
        local M = { calls = 0, ["the end"] = "!" }
        function M.main() print(M.twice(4), M.twice(5), M.calls, M.absent, M["the end"], M.late()) end
        M.twice = function(n) M.calls = M.calls + 1 return 2 * n end
        if M.calls == 0 then function M.late() return "late" end end
        return M"#;
    assert_behaves_as_written(text);
    let module = load(text).expect("it loads");
    assert!(module.header.bindings[&Global::new("Main$twice")].function().is_some());
    assert!(module.export("absent").is_err());
}

#[test]
fn exports_may_be_computed() {
    for text in [
        "local M = {} function M:name() return 'm' end function M.main() print(M:name()) end return M",
        "local M = {} for _, k in ipairs { 'main' } do M[k] = function() print(k) end end return M",
        "return setmetatable({}, { __index = function(_, k) return function() print(k) end end })",
        "local k = 'main' return { [k] = function() print(k) end }",
        "if not jit then return { main = function() print(1) end } end return {}",
        "local name = ... return { main = function() print(name) end } -- no final newline",
    ] {
        assert_behaves_as_written(text);
    }
}

#[test]
fn opaque_code_respects_scopes() {
    assert_behaves_as_written(
        r#"
        local x, t = "header", { x = "field" }
        local function show(...)
          local before = x
          for x in ("loop"):gmatch("%a+") do print(x) end
          local x = x .. "!" -- x
          print(before, x, t.x, "x", ({ x = x }).x, ...)
        end
        return { print = show, main = function() show(1) print(x) end }"#,
    );
}

#[test]
fn multiple_values_are_counted_as_lua_counts_them() {
    assert_behaves_as_written(
        r#"
        local function two() return 1, 2 end
        local function none() end
        local function add(a, b, c) return a + b + (c or 100) end
        local function apply(f, x) print(f(x, "b")) end
        local function either(c) return c or two() end
        local function swap() local a, b, c = two() a, b = b, a return a, b, c, (two()) end
        return { main = function()
          print(add(two()), add(5, two()), add(two(), 5), #{ two() }, #{ (two()) })
          print(none()) print((none())) print(either(false)) print(swap()) apply(string.find, "abc")
        end }"#,
    );
}

#[test]
fn closures_share_assigned_locals_but_not_counters() {
    assert_behaves_as_written(
        "return { main = function()
           local total, fs = 0, {}
           for i = 1, 3 do local own = i fs[i] = function() own = own + 1 total = total + own return i end end
           print(fs[1](), fs[3](), fs[3](), total)
         end }",
    );
}

#[test]
fn loops_with_any_step() {
    assert_behaves_as_written(
        "local function walk(a, b, step) local s = '' for i = a, b, step do s = s .. i .. ' ' end return s end
         return { main = function() print(walk(1, 7, 3), walk(3, 1, -1), walk(0, 1, 0.25), walk(2, 1, 1), 0) end }",
    );
}

#[test]
fn metamethods_still_run() {
    assert_behaves_as_written(
        "local log = {}
         setmetatable(log, { __index = function(_, k) print('get', k) end, __newindex = function(_, k) print('set', k) end })
         return { main = function() local _ = log.a log.b = 1 end }",
    );
}

#[test]
fn literals_keep_their_value() {
    assert_behaves_as_written(
        "return { main = function() print('\\a\\65\\0659\\'\\\n\\q', [==[\n]]é\n]==], 0x1F, 1e2, nil or.5, 3., -0.0, 2^-1) end }",
    );
    assert_eq!(output(r#"return { main = function() print("\x41\u{e9}\u{1F95A}\z   b") end }"#), "Aé🥚b\n");
}

#[test]
fn what_the_parser_library_rejects_is_accepted() {
    let text = b"#!/usr/bin/lua\n;local t = { goto = 1 };; -- caf\xe9\n\
                 local function f(...) ; return t.goto end ;\n\
                 return { main = function() ; print(f(), #'\xff') end };";
    assert_eq!(output(text), "1\t1\n");
}

#[test]
fn break_may_stand_in_the_middle_of_a_block() {
    assert_eq!(
        output("return { main = function() for i = 1, 3 do print(i) break; print(0) end end }"),
        "1\n"
    );
}

#[test]
fn line_endings_and_blanks_make_no_difference() {
    let clean = "-- @pure\nlocal function f(...)\n  return [[a\nb]]\nend\nreturn {\n  main = f,\n}\n";
    let program = |text: &str| application(&load(text).expect("it loads"));
    for text in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace(")\n", ") \t\n").replace("pure", "pure  ").replace("  main", "\tmain"),
        clean.trim_end().to_owned(),
    ] {
        assert_eq!(program(&text), program(clean), "{text:?}");
    }
}

#[test]
fn a_name_is_found_under_either_spelling() {
    let module = load(r#"return { fooPrime = 1, ["bar'"] = 2, _end_ = 3, ["if"] = 4 }"#).expect("it loads");
    let positions =
        ["foo'", "bar'", "end", "if"].map(|name| module.export(name).expect("it is found").position);
    assert_eq!(positions, [0, 1, 2, 3]);
}
