//! Keeps an Int from being `-0`, which Lua prints with its sign where all numbers are floats.
//!
//! Only a product makes one, and most of what is computed from it loses the sign again. So `(int.mul x y)` becomes
//! `(int.add (int.mul x y) 0)` unless another Int primitive takes it at once, and no variable ever holds `-0`.

use crate::ir::{Literal, Prim, Term, Value};

pub fn make_positive(term: &mut Term) {
    term.walk_mut(&mut |term| term.operands_mut().for_each(repair));
}

fn repair(value: &mut Value) {
    if may_be_negative_zero(value) {
        let zero = || Value::Literal(Literal::Int(0));
        *value = Value::Prim(Prim::IntAdd, vec![std::mem::replace(value, zero()), zero()]);
    }
}

/// Repairs the operands that need it on the way.
fn may_be_negative_zero(value: &mut Value) -> bool {
    let Value::Prim(prim, operands) = value else { return false };
    if !prim.takes_ints() {
        operands.iter_mut().for_each(repair);
        return false;
    }
    let mut signed = [false; 2];
    for (signed, operand) in signed.iter_mut().zip(operands.iter_mut()) {
        *signed = may_be_negative_zero(operand);
    }
    match (prim, operands.as_slice()) {
        (Prim::IntMul | Prim::IntMulWrap, [a, b]) => {
            let is_positive = |factor: &Value| matches!(factor, Value::Literal(Literal::Int(1..)));
            signed.contains(&true) || !(is_positive(a) || is_positive(b) || a == b)
        }
        (Prim::IntAdd, _) => signed == [true; 2],
        (Prim::IntSub | Prim::IntFloorDiv, _) => signed[0],
        (prim, _) => prim.is_wrap() && signed[0],
    }
}
