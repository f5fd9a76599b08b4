//! The passes that keep a loop from copying what it builds. They write to tables that an e-graph would take for
//! values, so they run once, after the last round.

mod forces;
mod modulo;
mod moves;
mod rests;
mod reversals;
mod sharing;
mod strings;
mod tables;
mod thunks;

use std::sync::LazyLock;

use rayon::prelude::*;

use crate::ir::{Binding, Ctor, Global, Literal, Op, Prim, Program, Term, Text, Value, Var, read};
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::rules::{Native, RuleSet};

/// The functions that the new code calls.
static SUPPORT: LazyLock<Program> = LazyLock::new(|| {
    read::program(include_str!("support.ir")).expect("the support functions are well formed")
});

/// What is left of the program's budget. A pass takes its estimate from it before it changes anything.
struct Room(Bytes);

impl Room {
    fn take(&mut self, bytes: Bytes) -> bool {
        let fits = bytes <= self.0;
        self.0 -= if fits { bytes } else { 0 };
        fits
    }

    /// Runs a pass that needs `fixed` bytes if it changes anything.
    fn besides(&mut self, fixed: Bytes, pass: impl FnOnce(&mut Room) -> bool) -> bool {
        let mut rest = Room(self.0 - fixed);
        let has_changed = pass(&mut rest);
        self.0 = if has_changed { rest.0 } else { self.0 };
        has_changed
    }
}

/// Kept free for the errors of the estimates.
const MARGIN: Bytes = 300;

const UNIT: Value = Value::Literal(Literal::Unit);

/// Returns the bindings that have changed, each with the rule that did it.
pub fn run(program: &mut Program, rules: &RuleSet, budget: Bytes) -> Vec<(Global, Native)> {
    let measure =
        |(&name, binding): (&Global, &Binding)| (size::of_binding(name, binding), is_due(name, binding));
    let surveyed: Vec<(Bytes, bool)> =
        program.bindings.iter().collect::<Vec<_>>().into_par_iter().map(measure).collect();
    let mut room = budget - surveyed.iter().map(|entry| entry.0).sum::<Bytes>();
    let mut due: Vec<(Bytes, usize)> = surveyed
        .iter()
        .enumerate()
        .filter(|entry| entry.1.1)
        .map(|(index, entry)| (entry.0, index))
        .collect();
    due.sort_unstable();
    let knows_strings = has_stock_strings(program);
    let mut fired = Vec::new();
    for (before, index) in due {
        let [for_buffers, for_rests, for_tables] =
            [&["spill", "wholeEnd", "wholeStart"][..], &["drop", "front", "isPlain", "take"], &["extend"]]
                .map(|names| lacking(program, names));
        let (&name, binding) = program.bindings.get_index_mut(index).expect("the index is a binding's");
        let (known, mut left) = (fired.len(), Room(room - MARGIN));
        let mut step = |rule, step: &mut dyn FnMut(&mut Room) -> bool| {
            fired.extend((rules.allows(rule) && step(&mut left)).then_some((name, rule)));
        };
        step(Native::TailModulo, &mut |room| modulo::loop_under_context(name, binding, room));
        let (mut lifted, is_function) = (Vec::new(), binding.function().is_some());
        if let Some(term) = binding.term_mut() {
            step(Native::BufferString, &mut |room| {
                room.besides(for_buffers, |room| strings::buffer(term, room))
            });
            step(Native::ShiftString, &mut |room| {
                knows_strings && room.besides(for_rests, |room| rests::shift(term, room))
            });
            step(Native::UpdateInPlace, &mut |room| {
                room.besides(for_tables, |room| tables::update_in_place(term, room))
            });
            step(Native::ReverseInPlace, &mut |room| reversals::reverse_in_place(term, room));
            step(Native::LiftThunk, &mut |room| is_function && thunks::lift(name, term, &mut lifted, room));
        }
        if fired.len() > known {
            room += before;
            let first_added = program.bindings.len();
            program.bindings.extend(lifted);
            for index in (first_added..program.bindings.len()).chain([index]) {
                add_support(program, index);
            }
            let changed = program.bindings[first_added..].iter().chain(program.bindings.get_index(index));
            room -= changed.map(|(&name, binding)| size::of_binding(name, binding)).sum::<Bytes>();
        }
    }
    fired
}

/// A project may bring string functions of its own, and stored IR those of another version.
fn has_stock_strings(program: &Program) -> bool {
    let mut is_stock =
        !program.project_ffi.iter().any(|module| module.as_bytes().starts_with(b"Data.String."));
    // `charAt` has brought it, if any loop needs it.
    is_stock &= ["Moonegg.Units$charAt", rests::ASCII]
        .map(|name| program.bindings.contains_key(&Global::new(name)))
        != [true, false];
    for name in ["Moonegg.Linear.drop", "Moonegg.Linear.isPlain"] {
        SUPPORT.bindings[&Global::new(name)].for_each_global(&mut |global| {
            is_stock &= program.bindings.contains_key(&global) || SUPPORT.bindings.contains_key(&global);
        });
    }
    is_stock
}

/// Whether the binding has a loop, a call of itself or a lazy value.
fn is_due(name: Global, binding: &Binding) -> bool {
    let mut found = false;
    binding.term().into_iter().for_each(|term| {
        term.walk(&mut |term| {
            found |= matches!(term, Term::Loop(..))
                || thunks::makes_lazy(term)
                || call_of(term).is_some_and(|call| call.0 == name);
        });
    });
    found
}

/// The size of those of these support functions that the program does not have yet.
fn lacking(program: &Program, names: &[&str]) -> Bytes {
    let names = names.iter().map(|name| Global::new(format!("Moonegg.Linear.{name}")));
    names
        .filter(|name| !program.bindings.contains_key(name))
        .map(|name| size::of_binding(name, &SUPPORT.bindings[&name]))
        .sum()
}

/// Adds the support functions that a binding has come to need.
fn add_support(program: &mut Program, index: usize) {
    let mut needed = Vec::new();
    program.bindings[index]
        .for_each_global(&mut |global| needed.extend(SUPPORT.bindings.get_key_value(&global)));
    for (&name, binding) in needed {
        if let (index, None) = program.bindings.insert_full(name, binding.clone()) {
            add_support(program, index);
        }
    }
}

fn call_of(term: &Term) -> Option<(Global, &[Value])> {
    if let Term::Call(Value::Global(callee), arguments) = term { Some((*callee, arguments)) } else { None }
}

fn call(name: &str, arguments: Vec<Value>) -> Term {
    Term::Call(Value::Global(Global::new(name)), arguments)
}

fn var_of(value: &Value) -> Option<Var> {
    if let Value::Var(var) = value { Some(*var) } else { None }
}

fn truthy(var: Var) -> Value {
    Value::Prim(Prim::Truthy, vec![Value::Var(var)])
}

/// `cell[slot] = value`, and then `rest`.
fn fill(cell: Var, slot: Link, value: Value, rest: Term) -> Term {
    let operands = vec![Value::Var(cell), slot.key(), value];
    Term::bind(Vec::new(), Term::Op(Op::Write, operands), rest)
}

/// The constructor `built`, in a table of its own whose `slot` can be written.
fn open(built: Value, slot: Link) -> Term {
    Term::Op(Op::Open, vec![built, slot.key()])
}

/// The field by which the cells of a list hang together.
#[derive(Clone, Copy, PartialEq)]
struct Link(Ctor, usize);

impl Link {
    fn key(self) -> Value {
        Value::Prim(Prim::Key(self.0, self.1 as u32), Vec::new())
    }
}

/// Where a string grows.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    End,
    Start,
}

impl Side {
    /// Which operand of an append is the string that grows.
    fn grown(self) -> usize {
        usize::from(self == Side::Start)
    }

    fn extend(self, grown: Value, piece: Value) -> Value {
        Value::Prim(
            Prim::StringAppend,
            if self == Side::End { vec![grown, piece] } else { vec![piece, grown] },
        )
    }

    /// The operand at the far side of a chain of appends.
    fn base(self, value: &Value) -> &Value {
        match value {
            Value::Prim(Prim::StringAppend, operands) => self.base(&operands[self.grown()]),
            _ => value,
        }
    }
}

/// The operand that is compared with the empty string.
fn emptiness_tested(value: &Value) -> Option<&Value> {
    let Value::Prim(Prim::Eq, operands) = value else { return None };
    let is_empty =
        |value: &Value| matches!(value, Value::Literal(Literal::String(text)) if text.as_bytes().is_empty());
    operands.iter().position(is_empty).map(|index| &operands[1 - index])
}

fn int(int: i64) -> Value {
    Value::Literal(Literal::Int(int))
}

fn empty_string() -> Value {
    Value::Literal(Literal::String(Text::new("")))
}
