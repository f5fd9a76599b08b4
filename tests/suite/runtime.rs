//! Runs the scripts of `tests/runtime/`, which test the built-in runtime as the compiler emits it.

use std::fs;

use tempfile::TempDir;

use crate::support::{BINARY, Ran, Vm, check_all, repository};

fn passes_on_every_vm(script: &str) {
    let folder = TempDir::new().unwrap();
    let driver = folder.path().join("driver.lua");
    let scripts = repository("tests/runtime/?.lua");
    let source = format!(
        "package.path = [==[{}]==]\nrequire('support').compiler = [==[{BINARY}]==]\nrequire('{script}')\n",
        scripts.display()
    );
    fs::write(&driver, source).unwrap();
    check_all(&Vm::ALL, |vm| {
        vm.run(&driver).map(Ran::result).transpose().map(drop).map_err(|error| format!("{vm:?}: {error}"))
    });
}

#[test]
fn strings_count_utf16_units() {
    passes_on_every_vm("strings");
}

#[test]
fn numbers_are_written_and_rounded_as_in_javascript() {
    passes_on_every_vm("numbers");
}

#[test]
fn regular_expressions_follow_ecmascript() {
    passes_on_every_vm("regex");
}

#[test]
fn exceptions_objects_and_older_arrays_work() {
    passes_on_every_vm("effects");
}

#[test]
fn nil_survives_in_arrays_as_unit_and_as_null() {
    passes_on_every_vm("boundary");
}

#[test]
fn offsets_are_right_in_any_order() {
    passes_on_every_vm("units");
}

#[test]
fn scanning_a_string_by_index_is_linear() {
    passes_on_every_vm("linear");
}

#[test]
fn a_million_elements_fit() {
    passes_on_every_vm("million");
}
