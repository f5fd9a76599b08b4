//! Links the functions of `support.ir` as they come to be needed.

use std::sync::LazyLock;

use crate::ir::{Global, Program, read};
use crate::optimize::extract::size::{self, Bytes};

/// The functions that the new code calls.
pub static SUPPORT: LazyLock<Program> = LazyLock::new(|| {
    read::program(include_str!("support.ir")).expect("the support functions are well formed")
});

/// The size of those of these support functions that the program does not have yet.
pub fn lacking(program: &Program, names: &[&str]) -> Bytes {
    let names = names.iter().map(|name| Global::new(format!("Moonegg.Linear.{name}")));
    names
        .filter(|name| !program.bindings.contains_key(name))
        .map(|name| size::of_binding(name, &SUPPORT.bindings[&name]))
        .sum()
}

/// Adds the support functions that a binding has come to need.
pub fn add_support(program: &mut Program, index: usize) {
    let mut needed = Vec::new();
    program.bindings[index]
        .for_each_global(&mut |global| needed.extend(SUPPORT.bindings.get_key_value(&global)));
    for (&name, binding) in needed {
        if let (index, None) = program.bindings.insert_full(name, binding.clone()) {
            add_support(program, index);
        }
    }
}
