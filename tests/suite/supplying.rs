//! Supplying FFI: where its files are found, what they share, stubs, and warnings.

use std::fs;

use crate::support::{Project, Ran, assert_holds, check_all, names_in, read};

const HELLO: &str = "Example.Hello.main";
const IO: &str = "src/Base/IO.lua";
const PRINT: &str = "(function(line) return function() print(line) end end)";

/// The text of `Base/IO.lua`, with a header and another `print`.
fn io_file(header: &str, print: &str) -> String {
    let text = read(crate::support::repository("goldens").join(IO));
    assert_holds(&text, &[PRINT]);
    format!("{header}{}", text.replace(PRINT, print))
}

fn printing(expression: &str) -> String {
    format!("function(line) return function() print({expression}) end end")
}

fn install(project: &Project, module: &str) {
    let corefn = format!("output/{module}/corefn.json");
    project.edit(&corefn, r#""modulePath":"src/"#, r#""modulePath":".spago/p/base-1.0.0/src/"#);
    let source = format!("src/{}.purs", module.replace('.', "/"));
    project.write(&format!(".spago/p/base-1.0.0/{source}"), read(project.path(&source)));
}

#[test]
fn each_foreign_path_is_searched_by_path_and_then_by_name() {
    let project = Project::examples();
    let files =
        [IO, "a/src/Base/IO.lua", "a/Base/IO.lua", "a/Base.IO.lua", "b/src/Base/IO.lua", "b/Base.IO.lua"];
    for file in files {
        project.write(file, io_file("", &printing(&format!("'{file}'"))));
    }
    for file in files {
        let ran = project.moonegg(&["--foreign-path", "a", "--foreign-path", "b", "--run", HELLO]);
        assert_eq!(ran.succeeds().trim_end(), file);
        fs::remove_file(project.path(file)).unwrap();
    }
}

#[test]
fn files_share_code_and_state_through_imports() {
    let project = Project::examples();
    project.write(
        "foreign/counter.lua",
        "local n = 0\nprint('once')\nreturn { next = function() n = n + 1 return n end }",
    );
    project.write(
        "src/Base/shared/text.lua",
        "local next = moonegg.import('counter').next\nreturn { tag = function(...) return next() .. (...) end }",
    );
    project.write("src/Base/Show.lua", "print('show')\nreturn { log = {} }");
    let header = "local tag, log = moonegg.import('text').tag, moonegg.import('Show').log\n";
    let shown = "tag('a'), tag('b'), moonegg.import('counter').next(), log == moonegg.import('Show').log";
    project.write(IO, io_file(header, &printing(shown)));
    for level in ["-O0", "-O1"] {
        let printed = project.moonegg(&[level, "--lint-ir", "--run", HELLO]).succeeds();
        let mut lines: Vec<&str> = printed.lines().collect();
        lines.sort_unstable();
        assert_eq!(lines, ["1a\t2b\t3\ttrue", "once", "show"]);
    }
}

#[test]
fn a_modules_own_file_runs_once_when_it_is_imported_too() {
    let project = Project::examples();
    project.write("src/Base/Show.lua", format!("print('show')\n{}", read(project.path("src/Base/Show.lua"))));
    project.write(IO, io_file("", &printing("(moonegg.import('Show').decimal(7))")));
    let printed = project.moonegg(&["--lint-ir", "--run", "Golden.MaybeChain.main"]).succeeds();
    assert_eq!(
        printed,
        "show\n".to_owned() + &"7\n".repeat(project.expected("Golden.MaybeChain").lines().count())
    );
}

#[test]
fn a_bad_import_is_reported_with_its_line() {
    let project = Project::examples();
    let build = |import: &str| {
        project.write(IO, io_file(&format!("\nlocal x = moonegg.import{import}\n"), &printing("x")));
        project.moonegg(&["-e", HELLO])
    };
    project.write("foreign/loop.lua", "return { a = { moonegg.import('loop').b }, b = {} }");
    build("('absent').x").fails_with(&[
        "IO.lua:2: there is no file `absent`",
        "src/Base/absent.lua",
        "foreign/absent.lua",
    ]);
    build("('loop').x").fails_with(&["IO.lua:2: foreign/loop.lua does not export `x`"]);
    build("('loop').a").fails_with(&["loop.lua:1: this import leads back"]);
}

#[test]
fn three_missing_modules_take_two_builds() {
    let project = Project::examples();
    install(&project, "Base.Show");
    let homes = [("Arith", "src/Base/Arith.lua"), ("IO", IO), ("Show", "foreign/Base/Show.lua")];
    let written = homes.map(|(module, _)| read(project.path(&format!("src/Base/{module}.lua"))));
    homes
        .iter()
        .for_each(|(module, _)| fs::remove_file(project.path(&format!("src/Base/{module}.lua"))).unwrap());

    let entry = "Golden.MaybeChain.main";
    let modules = ["Base.Arith has foreign", "Base.IO has foreign", "Base.Show has foreign"];
    let first = project.moonegg(&["-e", entry]);
    assert_holds(
        &first.stderr,
        &[
            "needed: plus, minus, times",
            "not reached: quotient, remainder",
            &format!("moonegg stubs {entry}"),
        ],
    );
    first.fails_with(&modules);

    project.moonegg(&["stubs", entry]).succeeds();
    let stub = "  -- print :: String -> IO Unit\n  print = function(a)\n    error(\"Base.IO.print is not written yet\")\n  end,";
    assert_holds(&read(project.path(IO)), &[stub]);
    let unfilled = project.moonegg(&["--run", entry]);
    assert!(!unfilled.stderr.contains("Warning"), "{}", unfilled.stderr);
    unfilled.fails_with(&["is not written yet"]);

    for ((_, home), text) in homes.iter().zip(&written) {
        assert_holds(&read(project.path(home)), &["is not written yet"]);
        project.write(home, text);
    }
    assert_eq!(project.moonegg(&["--run", entry]).succeeds(), project.expected("Golden.MaybeChain"));
}

#[test]
fn stubs_for_an_existing_file_are_printed_and_not_written() {
    let project = Project::examples();
    project.write(IO, "return { pureIO = 1 }");
    project.moonegg(&["-e", "Base.IO"]).fails_with(&["needed: thenIO, print, forEach"]);
    let rows = project.moonegg(&["stubs", "Base.IO"]).succeeds();
    assert_holds(&rows, &[IO, "thenIO = function(a)\n    return function(b)\n", "forEach = "]);
    assert!(!rows.contains("pureIO"));
    assert_eq!(read(project.path(IO)), "return { pureIO = 1 }");
}

#[test]
fn a_stub_for_a_gap_in_the_runtime_keeps_the_rest_of_the_module() {
    let project = Project::examples();
    let corefn = serde_json::json!({
        "builtWith": "0.15.15", "comments": [], "decls": [], "imports": [], "moduleName": ["Data", "Show"],
        "exports": ["showIntImpl", "novel'"], "foreign": ["showIntImpl", "novel'"],
        "modulePath": ".spago/p/prelude-9.0.0/src/Data/Show.purs",
    });
    project.write("output/Data.Show/corefn.json", corefn.to_string());
    project
        .moonegg(&["-e", "Data.Show", "--foreign-path", "lua"])
        .fails_with(&["prelude-9.0.0", "needed: novel'"]);
    project.moonegg(&["stubs", "Data.Show"]).succeeds();
    let script = "print(m.showIntImpl(42), pcall(m.novelPrime))";
    let printed = project.build("Data.Show", &["--foreign-path", "lua"]).use_from_lua(script);
    assert_holds(&printed, &["42\tfalse\t", "Data.Show.novel' is not written yet"]);
}

#[test]
fn a_wrong_convention_is_a_warning_by_the_type_or_by_the_calls() {
    let project = Project::examples();
    let warnings = |entry| {
        let Ran { code, stderr, .. } = project.moonegg(&["-e", entry]);
        assert_eq!(code, Some(0), "{stderr}");
        stderr
    };
    project.write(IO, "return {\n  pureIO = 1, forEach = 1,\n  print = function(line) print(line) end,\n  thenIO = function(a, f) return f(a()) end }");
    assert_holds(&warnings("Base.IO"), &["IO.lua:4: `thenIO` takes 2 arguments at once"]);
    assert_holds(
        &warnings(HELLO),
        &["IO.lua:3: `print` is an effect", "function(a) return function() … end end"],
    );

    fs::remove_file(project.path("src/Base/Arith.purs")).unwrap();
    project.edit(
        "src/Base/Arith.lua",
        "(a) return function(b) return a - b end end",
        "(a, b) return a - b end",
    );
    assert_holds(&warnings("Base.Arith"), &["Arith.lua:3: `minus` takes 2 arguments at once"]);
}

#[test]
fn no_example_draws_a_warning() {
    let project = Project::examples();
    check_all(&names_in(&project.corefn, ""), |module| {
        let ran = project.moonegg(&["-O0", "-e", module, "--lua-output-file", &format!("dist/{module}.lua")]);
        if ran.code == Some(0) && !ran.stderr.contains("Warning") { Ok(()) } else { Err(ran.stderr) }
    });
}
