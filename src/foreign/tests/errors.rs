//! Finding files, and refusing bad ones.

use std::path::Path;

use miette::Diagnostic;

use super::*;
use crate::foreign::{self, Location, Site};

fn message(text: impl AsRef<[u8]>) -> String {
    load(text).expect_err("the file is refused").to_string()
}

fn help(error: &Error) -> String {
    error.help().expect("it says what to try").to_string()
}

fn find(module: &str, module_path: &str, foreign_path: &Path) -> Result<Module, Error> {
    let (site, foreign_paths) = (Site::new(module, module_path), &[foreign_path.into()]);
    foreign::load(&Site { location: Location { foreign_paths, ..site.location }, ..site })
}

#[test]
fn a_project_file_wins_over_the_built_in_one() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let origin =
        |module_path: &str| find("Data.Unit", module_path, folder.path()).expect("it is found").origin;
    assert!(matches!(origin("é x/Unit.purs"), Origin::BuiltIn { .. }));

    let file = folder.path().join("é x/Unit.lua");
    std::fs::create_dir(folder.path().join("é x")).expect("the folder is made");
    std::fs::write(&file, "return { unit = {} }").expect("the file is written");
    assert_eq!(origin("é x/Unit.purs"), Origin::Project(file.clone()));
    assert_eq!(origin(&file.with_extension("purs").to_string_lossy()), Origin::Project(file));
}

#[test]
fn a_missing_file_lists_where_it_was_sought() {
    let sought = |path| help(&find("Main", path, Path::new("foreign")).expect_err("there is no file"));
    assert_eq!(
        sought("app/Main.purs"),
        "add one of these files:\n  app/Main.lua\n  foreign/app/Main.lua\n  foreign/Main.lua"
    );
    assert_eq!(sought("../Main.purs"), "add one of these files:\n  ../Main.lua\n  foreign/Main.lua");
}

#[test]
fn a_gap_in_the_runtime_names_the_package_and_the_file() {
    let module = find("Data.Unit", ".spago/p/prelude-9.0.0/src/Data/Unit.purs", Path::new("foreign"));
    let error = module.expect("it is built in").export("novelty").expect_err("it is not there");
    assert_eq!(
        error.to_string(),
        "the built-in runtime leaves out `Data.Unit.novelty`, which prelude-9.0.0 imports"
    );
    assert!(help(&error).contains("foreign/.spago/p/prelude-9.0.0/src/Data/Unit.lua"));
}

#[test]
fn a_missing_export_suggests_a_similar_key() {
    let error =
        load("return { wisper = 1 }").expect("it loads").export("whisper").expect_err("it is not there");
    assert_eq!(error.to_string(), "Main.lua does not export `whisper`, a foreign import of Main");
    assert!(help(&error).ends_with("rename `wisper`"));
}

#[test]
fn a_fault_is_reported_with_its_line() {
    for (text, problem) in [
        ("\nif x return 1 end", "Lua syntax error"),
        ("\nreturn { a = 'é }", "unfinished string"),
        ("\nreturn { a = `b` }", "unexpected character"),
        ("\n--[[ note", "unfinished comment"),
        ("\nlocal\u{a0}a = 1 return {}", "U+00A0 looks like a space"),
        ("\nreturn { a = 1.2.3 }", "malformed number"),
        ("\nreturn { a = '\\300' }", "malformed escape"),
        ("\nreturn { a = function() break end }", "`break` outside a loop"),
        ("\nreturn { a = function() return ... end }", "`...` outside"),
        ("\nlocal a = 1", "does not return its exports"),
        ("\nreturn 1", "does not return a table"),
        ("\n-- @range 5\nlocal a = 1\nreturn {}", "malformed `@range`"),
        ("return { a = function(...)\nreturn moonegg.unit end }", "not possible with `...`"),
        ("\nreturn { a = moonegg.int_sum(1, 2) }", "an intrinsic that does not exist"),
    ] {
        let message = message(text);
        assert!(message.starts_with("Main.lua:2: ") && message.contains(problem), "{message}");
    }
}

#[test]
fn depth_is_limited() {
    let nested =
        |depth| format!("return {{ a = {}1{} }}", "function() return ".repeat(depth), " end".repeat(depth));
    assert!(load(nested(990)).is_ok());
    assert!(message(nested(100_000)).contains("more than 1000 levels"));
    assert!(load(format!("return {{ a = {}1 }}", "- ".repeat(19_000))).is_ok());
    for link in ["not ", "x .. ", "x + ", "x.", "f().", "1 ^ ", "x and "] {
        assert!(
            message(format!("return {{ a = {}x }}", link.repeat(100_000))).contains("20000 tokens"),
            "{link}"
        );
    }
}

#[test]
fn unbalanced_brackets_do_not_hide_depth() {
    for link in ["( end ", "do ) ", "{ ] ", "x = function() ) ", "if x then } ", "repeat end ", "f( until "] {
        assert!(message(link.repeat(50_000)).starts_with("Main.lua:1: "), "{link}");
    }
}

#[test]
fn length_alone_is_no_fault() {
    let (statements, rows) = ("x = x + 1 f(x)\n".repeat(10_000), "1, ".repeat(30_000));
    assert!(load(format!("return {{ a = function() {statements} end, b = {{ {rows} }} }}")).is_ok());
}
