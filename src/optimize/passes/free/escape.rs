//! Finds whether an action can pass between the program and other Lua code, in either direction.
//!
//! As code, an action works only with the frames of the file that made it. That other code may be a second compiled
//! module, so such a program keeps the library's representation.

use super::forms::{NEVER, install};
use super::{copying, scalars};
use crate::ir::{Binding, Entry, Program, Value, VarSupply};
use crate::lua;

/// A copy in which the calls of exported functions stay, since they show those functions' types.
pub fn with_exports_kept(program: &Program) -> Program {
    let mut copy = program.clone();
    for export in program.entry.globals() {
        let function = copy.bindings.get_mut(&export).filter(|binding| binding.function().is_some());
        function.into_iter().for_each(|binding| binding.directives = vec![NEVER]);
    }
    copy
}

/// `program` has the opaque monad, and all its coercions.
pub fn may_escape(mut program: Program) -> bool {
    scalars::erase(&mut program);
    if let Entry::Application(_) = program.entry {
        // As for tags, what `main` returns is no way out.
        program.entry = Entry::Module(Vec::new());
    }
    model_monad(&mut program);
    lua::public_types(&program).iter().any(|data| data.module.as_bytes() == b"Moonegg.Free")
}

/// Each call gets its own copy of the model, so that the functions are polymorphic.
fn model_monad(program: &mut Program) {
    let names = install(program, include_str!("model.ir"));
    let models: Vec<_> = names
        .iter()
        .filter_map(|name| Some((*name, program.bindings[name].term()?.only_value()?.clone())))
        .collect();
    for term in program.bindings.values_mut().filter_map(Binding::term_mut) {
        let mut supply = VarSupply::after(term);
        term.walk_values_mut(&mut |value| {
            if let Some((_, model)) = models.iter().find(|model| *value == Value::Global(model.0)) {
                *value = copying::copy_value(model, &mut supply);
            }
        });
    }
}
