//! The cost function: `frequency × time + λ × size`.
//!
//! The unit of time is one addition in Lua 5.1's interpreter, and the figures are those that `bench/costs.lua`
//! measures, rounded. LuaJIT's traces make calls cheaper, but allocation no less dear.

use egg::Id;

use super::size;
use super::size::Bytes;
use crate::ir::{Literal, Op, Prim};
use crate::optimize::analysis::frequency;
use crate::optimize::graph::language::{Node, Operator};
use crate::optimize::settings::Growth;

/// Entering and leaving a Lua function, and fetching it from an upvalue.
pub const CALL: f32 = 5.0;
pub const TABLE: f32 = 25.0;
/// Twice its measured time, because making one also ends a trace of LuaJIT's.
pub const CLOSURE: f32 = 22.0;
pub const READ: f32 = 2.0;
/// One round of the loop that copies a record, with its part in growing the table.
pub const COPIED_FIELD: f32 = 12.0;

/// The time of one node with this many operands, without theirs.
pub fn time(op: Operator, operands: usize) -> f32 {
    let operands = operands as f32;
    match op {
        Operator::Var(_) | Operator::Literal(_) | Operator::Arm(_) | Operator::Prim(Prim::Not) => 0.0,
        Operator::Alternative(..) | Operator::Deferred(_) | Operator::Same => 0.0,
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
            _ if prim.is_wrap() => 2.0,
            Prim::IntMulWrap | Prim::IntFloorDiv | Prim::Pow | Prim::StringLt => CALL,
            Prim::BitAnd | Prim::BitOr | Prim::BitXor | Prim::BitShl | Prim::BitShr | Prim::BitZshr => CALL,
            _ => 1.0,
        },
    }
}

/// λ: the time that a byte has to save. A larger form is taken if it is worth at least that.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Price(pub f32);

impl Price {
    /// A byte costs this much even where it fits, because it has to be loaded.
    pub const FLOOR: Price = Price(0.25);

    /// The least λ for a program of this size. A larger one spreads its time over more code, and takes longer to load.
    /// A user who allows more growth than the default has said that bytes matter less.
    pub fn floor(program: Bytes, growth: Growth) -> Price {
        /// The floor is 1 at this size, and rises with its cube.
        const SCALE: f32 = 65_500.0;
        let generosity = (growth.percent as f32 / Growth::DEFAULT.percent as f32).max(1.0);
        Price(Price::FLOOR.0.max((program as f32 / SCALE).powi(3)) / generosity.powi(2))
    }

    /// The λ at which `saved` time just pays for `growth`.
    pub fn worth(saved: f32, growth: Bytes) -> Price {
        Price(saved / growth.max(1) as f32)
    }

    /// The least price at which a form of this worth is refused.
    pub fn above(self) -> Price {
        Price(self.0.next_up())
    }

    pub fn max(self, other: Price) -> Price {
        Price(self.0.max(other.0))
    }

    /// The cost of one run of a node, without its operands.
    pub fn of_node(self, node: &Node, is_literal: impl Fn(Id) -> bool) -> f64 {
        // Of two equal forms, the rules and the Lua back end expect a sum with its constant last.
        const UNUSUAL: f64 = 0.01;
        let is_unusual = match (node.op, &node.children[..]) {
            (Operator::Prim(Prim::IntAdd | Prim::IntMul), &[first, _]) => is_literal(first),
            (Operator::Prim(Prim::IntSub), &[_, second]) => is_literal(second),
            _ => false,
        };
        // Numbers count alike, so that folding two into a longer one is no loss.
        let is_number =
            matches!(node.op, Operator::Literal(literal) if !matches!(literal, Literal::String(_)));
        let size = if is_number { 1 } else { size::of_node(node.op, node.width()) };
        let time = time(node.op, node.width()) * frequency::FUNCTION;
        f64::from(time) + f64::from(self.0) * size as f64 + if is_unusual { UNUSUAL } else { 0.0 }
    }
}
