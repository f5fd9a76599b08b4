//! Turns a program into one for `--int native`, in which nothing wraps.
//!
//! `(int.wrap (int.add a b))` becomes `(int.add a (int.floormod b 1000003))`. Each sum grows by a bounded amount, so
//! values may pass 32 bits but stay exact.

use moonegg::ir::{IntModel, Literal, Prim, Program, Value};

const MODULUS: i64 = 1_000_003;
/// Its product with `MODULUS` fits in 32 bits.
const SMALL_MODULUS: i64 = 2039;

pub fn remove_wrapping(program: &mut Program) {
    program.ints = IntModel::Native;
    for term in program.bindings.values_mut().filter_map(|binding| binding.term_mut()) {
        term.walk_values_mut(&mut without_wrap);
    }
}

fn without_wrap(value: &mut Value) {
    let Value::Prim(prim, operands) = value else { return };
    match prim {
        Prim::IntWrap => {
            *value = operands.remove(0);
            if let Value::Prim(Prim::IntAdd | Prim::IntSub, operands) = value
                && !operands.iter().any(|operand| matches!(operand, Value::Literal(_)))
            {
                reduce(&mut operands[1], MODULUS);
            }
        }
        Prim::IntMulWrap => {
            *prim = Prim::IntMul;
            reduce(&mut operands[0], MODULUS);
            reduce(&mut operands[1], SMALL_MODULUS);
        }
        Prim::BitAnd | Prim::BitOr | Prim::BitXor | Prim::BitShl | Prim::BitShr | Prim::BitZshr => {
            operands.iter_mut().for_each(|operand| reduce(operand, i32::MAX.into()));
        }
        _ => {}
    }
}

/// Brings an Int below `modulus` in magnitude.
fn reduce(value: &mut Value, modulus: i64) {
    *value = match &*value {
        Value::Literal(Literal::Int(int)) => Value::Literal(Literal::Int(int % modulus)),
        other => Value::Prim(Prim::IntFloorMod, vec![other.clone(), Value::Literal(Literal::Int(modulus))]),
    };
}
