mod diagnostics;
mod matching;
mod meaning;

use std::fs;

use tempfile::TempDir;

use super::*;
use crate::corefn::fixture::module;
use crate::ir::interpret::{self, Datum};
use crate::ir::{Literal, Term, Text, Value, lint};
use crate::threads::with_deep_stack;

/// An output folder that holds only `Main`, so that loading any other module fails.
fn project(declarations: &[(&str, String)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("Main")).unwrap();
    fs::write(folder.path().join("Main/corefn.json"), module(&[], declarations)).unwrap();
    folder
}

fn request(folder: &TempDir, entry: &str) -> Request {
    Request {
        ps_output: folder.path().into(),
        root: folder.path().into(),
        foreign_paths: Vec::new(),
        entries: vec![entry.parse().unwrap()],
        directives: None,
        default_directives: DefaultPack::Disabled,
        ints: IntModel::Wrap,
        positions: Default::default(),
        also: Vec::new(),
        implied: Vec::new(),
    }
}

/// Links what `Main.main` reaches.
fn linked(declarations: &[(&str, String)]) -> Program {
    with_deep_stack(|| {
        let program = link(&request(&project(declarations), "Main.main")).unwrap();
        lint::program(&program).unwrap();
        program
    })
}

fn main() -> Value {
    Value::Global(Global::new("Main.main"))
}

/// The result of `term` once the program is initialised, or the message raised.
fn evaluate(program: &Program, term: Term) -> Result<Datum, String> {
    match interpret::evaluate(program, &term, 1_000_000).unwrap().result {
        Ok(mut results) => Ok(results.remove(0)),
        Err(Datum::Literal(Literal::String(message))) => Err(message.to_string()),
        Err(other) => panic!("raised {other:?}"),
    }
}

fn integer(value: i64) -> Result<Datum, String> {
    Ok(Datum::Literal(Literal::Int(value)))
}

fn names(program: &Program) -> Vec<String> {
    program.bindings.keys().map(Global::to_string).collect()
}
