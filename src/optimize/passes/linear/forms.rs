//! Builds and recognises the small forms that several of these passes use.

use crate::ir::{Ctor, Global, Literal, Op, Prim, Term, Text, Value, Var};

pub const UNIT: Value = Value::Literal(Literal::Unit);
pub const FALSE: Value = Value::Literal(Literal::Boolean(false));

pub fn call_of(term: &Term) -> Option<(Global, &[Value])> {
    if let Term::Call(Value::Global(callee), arguments) = term { Some((*callee, arguments)) } else { None }
}

pub fn call(name: &str, arguments: Vec<Value>) -> Term {
    Term::Call(Value::Global(Global::new(name)), arguments)
}

pub fn var_of(value: &Value) -> Option<Var> {
    if let Value::Var(var) = value { Some(*var) } else { None }
}

pub fn truthy(var: Var) -> Value {
    Value::Prim(Prim::Truthy, vec![Value::Var(var)])
}

/// `cell[slot] = value`, and then `rest`.
pub fn fill(cell: Var, slot: Link, value: Value, rest: Term) -> Term {
    let operands = vec![Value::Var(cell), slot.key(), value];
    Term::bind(Vec::new(), Term::Op(Op::Write, operands), rest)
}

/// The constructor `built`, in a table of its own whose `slot` can be written.
pub fn open(built: Value, slot: Link) -> Term {
    Term::Op(Op::Open, vec![built, slot.key()])
}

/// The field by which the cells of a list hang together.
#[derive(Clone, Copy, PartialEq)]
pub struct Link(pub Ctor, pub usize);

impl Link {
    pub fn key(self) -> Value {
        Value::Prim(Prim::Key(self.0, self.1 as u32), Vec::new())
    }
}

/// Where a string grows.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    End,
    Start,
}

impl Side {
    /// Which operand of an append is the string that grows.
    pub fn grown(self) -> usize {
        usize::from(self == Side::Start)
    }

    pub fn extend(self, grown: Value, piece: Value) -> Value {
        Value::Prim(
            Prim::StringAppend,
            if self == Side::End { vec![grown, piece] } else { vec![piece, grown] },
        )
    }

    /// The operand at the far side of a chain of appends.
    pub fn base(self, value: &Value) -> &Value {
        match value {
            Value::Prim(Prim::StringAppend, operands) => self.base(&operands[self.grown()]),
            _ => value,
        }
    }
}

/// The operand that is compared with the empty string.
pub fn emptiness_tested(value: &Value) -> Option<&Value> {
    let Value::Prim(Prim::Eq, operands) = value else { return None };
    let is_empty =
        |value: &Value| matches!(value, Value::Literal(Literal::String(text)) if text.as_bytes().is_empty());
    operands.iter().position(is_empty).map(|index| &operands[1 - index])
}

pub fn after(shift: Var, position: Value) -> Value {
    Value::Prim(Prim::IntAdd, vec![Value::Var(shift), position])
}

pub fn int(int: i64) -> Value {
    Value::Literal(Literal::Int(int))
}

pub fn empty_string() -> Value {
    Value::Literal(Literal::String(Text::new("")))
}
