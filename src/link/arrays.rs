//! Makes arrays and Numbers safe from what other Lua code can do, and no safer.
//!
//! `(array x 1)` becomes `(array (nonnil x) 1)` if `x` may be a `nil`, and `(new-array x 1)` if something may write
//! to it. The runtime is written with such guards, and those that the program cannot need are dropped.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Bindings;
use super::modules::Modules;
use super::sequence::sequence;
use crate::ir::{Literal, Nil, Op, Prim, Term, Text, Value};

/// The modules that declare a type with a `null`.
const MODULES_WITH_NULL: [&str; 3] = ["Data.Nullable", "Foreign", "Data.Argonaut.Core"];

/// What a program's values are exposed to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exposure {
    /// A project's FFI or a module's callers, who may give `nil`, or an integer for a Number.
    pub to_other_lua: bool,
    /// Something may mutate an array that began as a literal.
    pub to_writes: bool,
}

/// CoreFn has no types, but only a type that is imported can occur. `sources` are the modules through which other
/// Lua code comes in.
pub fn meaning_of_nil(sources: impl Iterator<Item = Text>, modules: &Modules) -> Nil {
    let with_null = MODULES_WITH_NULL.map(Text::new);
    let mut seen: FxHashSet<Text> = sources.collect();
    let mut level: Vec<Text> = seen.iter().copied().collect();
    while !level.is_empty() {
        // A `null` of the program's own may go out through a polymorphic function.
        if with_null.iter().any(|&module| seen.contains(&module) || modules.loaded(module).is_some()) {
            return Nil::Null;
        }
        let units: Vec<_> =
            level.par_iter().filter_map(|&module| modules.load_if_built(module).ok()?).collect();
        let imports = units.iter().flat_map(|unit| &unit.module.imports).copied();
        level = imports.filter(|&module| seen.insert(module)).collect();
    }
    Nil::Unit
}

pub fn adapt(declared: &mut Bindings, ffi: &mut Bindings, exposure: Exposure, nil: Nil) {
    let is_idle = |prim: Prim| match prim {
        Prim::Loaded => nil == Nil::Unit,
        _ => prim.is_guard() && !exposure.to_other_lua,
    };
    let drop_idle = |value: &mut Value| {
        if let Value::Prim(prim, operands) = value
            && is_idle(*prim)
        {
            *value = operands.remove(0);
        }
    };
    for_each_term(ffi, |term| term.walk_values_mut(&mut &drop_idle));
    if exposure.to_other_lua {
        for_each_term(declared, |term| term.walk_values_mut(&mut guard_elements));
    } else {
        for_each_term(declared, |term| term.walk_values_mut(&mut &drop_idle));
    }
    if exposure.to_writes {
        for_each_term(declared, |term| sequence(term, allocation));
    }
}

fn for_each_term(bindings: &mut Bindings, change: impl Fn(&mut Term) + Sync + Send) {
    bindings.par_iter_mut().filter_map(|(_, binding)| binding.term_mut()).for_each(change);
}

fn guard_elements(value: &mut Value) {
    let Value::Prim(Prim::Array, elements) = value else { return };
    for element in elements {
        if let Value::Var(_) | Value::Global(_) | Value::Prim(Prim::Get(_) | Prim::Field(..), _) = element {
            let unguarded = std::mem::replace(element, Value::Literal(Literal::Nil));
            *element = Value::Prim(Prim::NonNil, vec![unguarded]);
        }
    }
}

fn allocation(value: &mut Value) -> Option<Term> {
    let Value::Prim(Prim::Array, elements) = value else { return None };
    Some(Term::Op(Op::NewArray, std::mem::take(elements)))
}
