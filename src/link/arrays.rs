//! Makes array literals safe from what the program's FFI can do, and no safer.
//!
//! `(array x 1)` becomes `(array (nonnil x) 1)` if `x` may be a `nil` that stands for Unit, and
//! `(new-array x 1)` if something may write to it.

use rayon::prelude::*;

use super::Bindings;
use super::sequence::sequence;
use crate::ir::{Literal, Op, Prim, Term, Value};

/// What the reached FFI exposes a program's values to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exposure {
    /// A project's FFI may give `nil` for Unit.
    pub to_nil: bool,
    /// Something may mutate an array that began as a literal.
    pub to_writes: bool,
}

pub fn adapt(declared: &mut Bindings, ffi: &mut Bindings, exposure: Exposure) {
    if exposure.to_nil {
        for_each_term(declared, |term| term.walk_values_mut(&mut guard_elements));
    } else {
        for_each_term(ffi, |term| term.walk_values_mut(&mut drop_guard));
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

fn drop_guard(value: &mut Value) {
    if let Value::Prim(Prim::NonNil, operands) = value
        && let Some(operand) = operands.pop()
    {
        *value = operand;
    }
}

fn allocation(value: &mut Value) -> Option<Term> {
    let Value::Prim(Prim::Array, elements) = value else { return None };
    Some(Term::Op(Op::NewArray, std::mem::take(elements)))
}
