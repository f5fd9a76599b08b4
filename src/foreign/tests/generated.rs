//! Random programs behave as Lua runs them, and damaged files never cause a panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;
use crate::foreign::module::Exports;
use crate::ir::{Binding, Body, RawLua};
use crate::runtime;

fn variable() -> impl Strategy<Value = &'static str> {
    select(&["a", "b", "c", "t.x", "shared"][..])
}

fn number() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![variable().prop_map(str::to_owned), (0..5_u8).prop_map(|n| n.to_string())];
    leaf.prop_recursive(2, 6, 2, |inner| {
        (0..5, inner.clone(), inner).prop_map(|(form, x, y)| match form {
            0 => format!("({x} + {y}) % 7"),
            1 => format!("({x} - {y})"),
            2 => format!("note({x})"),
            3 => format!("({x} < 2 and {y} or 3)"),
            _ => format!("(maybe({x}) or {y})"),
        })
    })
}

fn condition() -> impl Strategy<Value = String> {
    let leaf = (number(), select(&["<", ">=", "==", "~="][..]), number())
        .prop_map(|(x, op, y)| format!("{x} {op} {y}"));
    prop_oneof![leaf, number().prop_map(|x| format!("maybe({x})"))].prop_recursive(2, 4, 2, |inner| {
        (inner.clone(), select(&["and", "or", "and not"][..]), inner)
            .prop_map(|(x, op, y)| format!("({x}) {op} ({y})"))
    })
}

/// Statements for the body of a loop. Every loop ends, since `tick` runs out.
fn block() -> impl Strategy<Value = String> {
    let simple =
        (0..12, variable(), number(), number(), condition()).prop_map(|(form, v, x, y, c)| match form {
            0 => format!("a, b = {x}, {y}"),
            1 => format!("local c = {x}"),
            2 => format!("note({x})"),
            3 => format!("if {c} then break end"),
            4 => format!("if {c} then return {x}, {y} end"),
            5 => format!("do local d = {x} local function f() d = d + 1 end f() {v} = d end"),
            _ => format!("{v} = {x}"),
        });
    simple.prop_recursive(4, 24, 3, |inner| {
        (0..10, condition(), inner.clone(), inner).prop_map(|(form, c, x, y)| match form {
            0 => format!("if {c} then {x} else {y} end"),
            1 => format!("if {c} then {x} elseif a < b then {y} break end"),
            2 => format!("while tick() and ({c}) do {x} end {y}"),
            3 => format!("repeat {x} until not tick() or ({c}) {y}"),
            4 => format!("for a = 1, 3 do {x} end {y}"),
            5 => format!("for i = b % 3, 0, -1 do c = c + i {x} end"),
            6 => format!("while true do {x} if not tick() then break end {y} end"),
            7 => format!("do {x} end {y}"),
            _ => format!("{x} {y}"),
        })
    })
}

const FRAGMENTS: &[&str] = &[
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "[[",
    "]=]",
    "'",
    "\"",
    "\\",
    "--",
    "\n",
    ";",
    ",",
    ".",
    "...",
    ":",
    "::",
    "=",
    "~",
    "0x",
    "1e",
    "é",
    "\0",
    " end ",
    " function ",
    " local ",
    " return ",
    " break ",
    " goto ",
    " do ",
    " until ",
    " moonegg",
    " nil ",
    "<close>",
    "\n-- @range ",
    "\n-- @opaque\n",
    " x = 1 ",
    " return M",
];

fn damaged_file() -> impl Strategy<Value = Vec<u8>> {
    let files: Vec<&str> =
        runtime::modules().filter_map(runtime::module).filter(|text| text.len() < 4_000).collect();
    let edits =
        prop::collection::vec((any::<Index>(), 0..12_usize, prop::option::of(select(FRAGMENTS))), 1..4);
    (select(files), edits).prop_map(|(file, edits)| {
        let mut bytes = file.as_bytes().to_vec();
        for (at, removed, inserted) in edits {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..(start + removed).min(bytes.len()), inserted.unwrap_or_default().bytes());
        }
        bytes
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn lifted_control_flow_agrees_with_lua(first in block(), second in block()) {
        let text = format!(
            "local shared, fuel = 1, 20
             local function tick() fuel = fuel - 1 return fuel > 0 end
             local function note(n) print(n) return n end
             local function maybe(n) if n > 1 then return n end return nil end
             local function run(a, b)
               local c, t = 2, {{ x = 3 }}
               for _ = 1, 2 do {first} {second} end
               return a, b, c, t.x
             end
             return {{ main = function() print(run(0, 1)) print(shared) end }}"
        );
        prop_assert!(load(&text)?.header.bindings[&Global::new("Main$run")].function().is_some());
        assert_behaves_as_written(&text);
    }

    #[test]
    fn a_damaged_file_is_refused_or_well_formed(text in damaged_file()) {
        match load(&text) {
            Ok(Module { header, exports: Exports::Rows(rows), .. }) => {
                let mut header = header.bindings;
                header.extend(rows.into_iter().map(|(name, binding)| (Global::new(format!("Main.{name}")), binding)));
                let mut mentions = Vec::new();
                header.values().for_each(|binding| binding.for_each_global(&mut |global| mentions.push(global)));
                for import in mentions.into_iter().filter(|global| global.0.as_bytes().starts_with(b"Moonegg.")) {
                    header.shift_insert(0, import, Binding::new(Body::Lua(RawLua::default())));
                }
                lint::program(&Program { bindings: header, entry: Entry::Module(Vec::new()), ints: IntModel::Wrap, project_ffi: Vec::new(), nil: Default::default() })?;
            }
            Ok(_) => {}
            Err(error) => miette::GraphicalReportHandler::new().render_report(&mut String::new(), &error)?,
        }
    }
}
