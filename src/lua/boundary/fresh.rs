//! The mark on a table or a closure that has to be fresh each time: a `nonnil` around it.

use crate::ir::{Literal, Prim, Value};

pub fn is_allocation(value: &Value) -> bool {
    match value {
        Value::Prim(Prim::Construct(_), fields) => !fields.is_empty(),
        _ => matches!(value, Value::Lambda(_) | Value::Prim(Prim::Record(_) | Prim::Array, _)),
    }
}

/// Takes the mark off a table or a closure that has to be fresh each time, and says whether there was one.
pub fn unmark(value: &mut Value) -> bool {
    let Value::Prim(Prim::NonNil, operands) = value else { return false };
    let is_marked = is_allocation(&operands[0]);
    if is_marked {
        *value = operands.remove(0);
    }
    is_marked
}

pub fn mark(value: &mut Value) {
    *value = Value::Prim(Prim::NonNil, vec![std::mem::replace(value, Value::Literal(Literal::Nil))]);
}
