//! What code costs to run. The unit is one addition in Lua 5.1's interpreter, and the figures are those that
//! `bench/costs.lua` measures, rounded. LuaJIT's traces make calls cheaper, but allocation no less dear.

use crate::ir::{Op, Prim, Term, Value};
use crate::optimize::graph::language::Operator;

/// How many times a recursive function is taken to run for each entry.
pub const ITERATIONS: f32 = 8.0;
/// The same for a loop's head, whose first test halves it.
pub const LOOP_RUNS: f32 = ITERATIONS * 2.0;

/// Entering and leaving a Lua function, and fetching it from an upvalue.
pub const CALL: f32 = 5.0;
pub const TABLE: f32 = 25.0;
/// Twice its measured time, because making one also ends a trace of LuaJIT's.
const CLOSURE: f32 = 22.0;
const READ: f32 = 2.0;

/// The time of one node with this many operands, without theirs.
pub fn time(op: Operator, operands: usize) -> f32 {
    let operands = operands as f32;
    match op {
        Operator::Var(_) | Operator::Literal(_) | Operator::Alternative(..) | Operator::Arm(_) => 0.0,
        Operator::LetValues | Operator::Join(_) | Operator::Op(Op::Pin | Op::Coerce) => 0.0,
        Operator::Global(_) | Operator::Forced(_) | Operator::If | Operator::Fail => 1.0,
        Operator::Values | Operator::Jump(_) | Operator::Loop(..) => operands.max(1.0),
        Operator::Case => READ + 2.0,
        Operator::Call | Operator::Apply | Operator::Op(Op::LuaCall) => CALL + operands,
        Operator::Closure(_) | Operator::Lambda(_) => CLOSURE,
        Operator::Op(op) if op.makes_table() => TABLE + operands,
        Operator::Op(_) => READ,
        Operator::Prim(prim) => match prim {
            Prim::Construct(_) if operands == 0.0 => 1.0,
            Prim::Construct(_) | Prim::Array => TABLE + operands,
            Prim::Record(_) => TABLE + operands * 2.5,
            Prim::Set(_) | Prim::Delete(_) | Prim::RecordSet | Prim::RecordDelete | Prim::RecordUnion => {
                TABLE * 4.0
            }
            Prim::Get(_) | Prim::Field(..) | Prim::Is(_) | Prim::RecordGet | Prim::RecordHas => READ,
            Prim::Concat | Prim::StringAppend => 7.0,
            Prim::IntShow => 30.0,
            Prim::IntWrap => 2.0,
            Prim::IntMulWrap | Prim::IntFloorDiv | Prim::Pow | Prim::StringLt => CALL,
            Prim::BitAnd | Prim::BitOr | Prim::BitXor | Prim::BitShl | Prim::BitShr | Prim::BitZshr => CALL,
            _ => 1.0,
        },
    }
}

/// The time of every node of a term, each taken once.
pub fn total_time(term: &Term) -> f32 {
    let mut total = 0.0;
    term.walk(&mut |term| {
        let op = match term {
            Term::Values(_) | Term::Jump(..) | Term::Loop(..) => Operator::Values,
            Term::Call(..) => Operator::Call,
            Term::Op(op, _) => Operator::Op(*op),
            Term::LetValues(..) | Term::Join(..) => Operator::LetValues,
            Term::If(..) | Term::Fail(_) => Operator::If,
            Term::Case(..) => Operator::Case,
        };
        total += time(op, term.operands().count());
    });
    term.walk_values(&mut |value| match value {
        Value::Prim(prim, operands) => total += time(Operator::Prim(*prim), operands.len()),
        Value::Lambda(_) => total += CLOSURE,
        _ => {}
    });
    total
}
