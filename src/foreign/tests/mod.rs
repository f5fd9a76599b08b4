mod errors;
mod generated;
mod lifting;
mod shapes;

use std::path::PathBuf;

use super::source::Source;
use super::{Error, Lifting, Module, Origin, split};
use crate::ir::{Entry, Global, IntModel, Program, lint};
use crate::lua;
use crate::threads::with_deep_stack;

fn load_as(module: &str, origin: Origin, text: impl AsRef<[u8]>) -> Result<Module, Error> {
    let source = Source::new("Main.lua".to_owned(), text.as_ref());
    with_deep_stack(|| split::split(module, origin, source, Lifting::default()))
}

fn project() -> Origin {
    Origin::Project(PathBuf::from("Main.lua"))
}

fn load(text: impl AsRef<[u8]>) -> Result<Module, Error> {
    load_as("Main", project(), text)
}

/// The whole header, and the export `main` as the entry.
fn application(module: &Module) -> Program {
    let main = Global::new("Main.main");
    let mut bindings = module.header.bindings.clone();
    bindings.insert(main, module.export("main").expect("the file exports main").binding);
    let program = Program {
        bindings,
        entry: Entry::Application(main),
        ints: IntModel::Wrap,
        project_ffi: Vec::new(),
        nil: Default::default(),
    };
    lint::program(&program).expect("lifted code is well formed");
    program
}

fn printed(source: &[u8]) -> String {
    let captured = lua::capture(source).expect("the Lua loads");
    assert_eq!(captured.failure, None, "{}", String::from_utf8_lossy(source));
    String::from_utf8_lossy(&captured.stdout).into_owned()
}

/// What `main` prints once the file has been taken apart, lifted and emitted again.
fn output(text: impl AsRef<[u8]>) -> String {
    let program = application(&load(text).expect("the file loads"));
    let chunk = with_deep_stack(|| lua::emit(&program, &lua::Options::default())).expect("it is emitted");
    printed(&chunk.bytes)
}

/// Checks that `main` prints something, and the same as when Lua runs the file itself.
fn assert_behaves_as_written(text: &str) {
    let expected =
        printed(format!("local exports = (function(...)\n{text}\nend)()\nexports.main()").as_bytes());
    assert_ne!(expected, "");
    assert_eq!(output(text), expected, "{text}");
}
