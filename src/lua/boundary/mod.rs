//! Settles what a program pays for meeting other Lua code, now that it is known which values can cross.
//!
//! ```lisp
//! (lambda (x) (array (nonnil (mul (float x) 2.0)) (nonnil x)))   ; before
//! (lambda (x) (array (mul x 2.0) (nonnil x)))                    ; after
//! ```
//!
//! A table or a closure that can reach that code must not be shared. A `nonnil` around it, which it would have for
//! no other reason, marks it so.

mod classes;
mod flow;
mod fresh;
mod zeros;

use std::borrow::Cow;
use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::classes::Traits;
use self::flow::Flow;
use self::fresh::is_allocation;
pub use self::fresh::{mark, unmark};
use super::options::Target;
use crate::ir::{Binding, DataType, Nil, Prim, Program, Term, Text, Value};

pub struct Settled<'p> {
    pub program: Cow<'p, Program>,
    /// The labels that may hold `null` in a record of which the program asks what labels it has.
    pub null_labels: FxHashSet<Text>,
    /// The data types whose constructors other Lua code may see or make.
    pub public_types: BTreeSet<&'static DataType>,
}

impl<'p> Settled<'p> {
    fn new(program: Cow<'p, Program>, flow: Flow) -> Self {
        Settled { program, null_labels: flow.null_labels, public_types: flow.public_types }
    }
}

/// The data types whose constructors other Lua code may see or make.
pub fn public_types(program: &Program) -> BTreeSet<&'static DataType> {
    Flow::of(program).public_types
}

pub fn settle(program: &Program, target: Target) -> Settled<'_> {
    let is_open = program.meets_other_lua();
    // Without other Lua, the only guards are those of the rules' right sides.
    if !is_open && !program.bindings.values().filter_map(Binding::term).any(has_guard) {
        return Settled::new(Cow::Borrowed(program), Flow::default());
    }
    let mut program = program.clone();
    let flow = if is_open { Flow::of(&program) } else { Flow::default() };
    let nil = program.nil;
    let terms: Vec<&mut Term> = program.bindings.values_mut().filter_map(Binding::term_mut).collect();
    terms.into_par_iter().for_each(|term| {
        adapt(term, &flow, nil, target);
        if let Term::Values(values) = term {
            values.iter_mut().for_each(|value| _ = unmark(value));
        }
        if is_open && target != Target::Lua54 {
            zeros::make_positive(term);
        }
    });
    Settled::new(Cow::Owned(program), flow)
}

fn has_guard(term: &Term) -> bool {
    let mut found = false;
    term.walk_values(&mut |value| found |= matches!(value, Value::Prim(prim, _) if prim.is_guard()));
    found
}

/// Drops the guards that nothing can set off, and marks the allocations that cross.
fn adapt(term: &mut Term, flow: &Flow, nil: Nil, target: Target) {
    term.walk_values_mut(&mut |value| {
        let traits = flow.at(value);
        if is_allocation(value) && traits.has(Traits::DISTINCT) {
            return mark(value);
        }
        let Value::Prim(prim, operands) = value else { return };
        if !prim.is_guard() {
            return;
        }
        let is_idle = match (*prim, &mut operands[0]) {
            (Prim::Float, _) => target == Target::Luajit || !traits.has(Traits::INTEGER),
            (_, Value::Literal(literal)) => {
                *literal = nil.guard(*prim, *literal);
                true
            }
            (_, Value::Prim(Prim::NonNil, inner)) if is_allocation(&inner[0]) => true,
            // An element moves from one array to another as it is, and one that was never stored stays as it is.
            (Prim::NonNil, Value::Prim(Prim::Loaded, inner)) => {
                operands[0] = inner.remove(0);
                false
            }
            (Prim::Loaded, Value::Prim(Prim::NonNil, inner)) => {
                operands[0] = inner.remove(0);
                true
            }
            (Prim::Loaded, _) if nil == Nil::Unit => true,
            _ => !traits.has(Traits::NIL),
        };
        if is_idle {
            *value = operands.remove(0);
        }
    });
}
