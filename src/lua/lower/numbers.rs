//! Arithmetic, in each target's best form. On Lua 5.4 an Int stays an integer.

use super::Lowerer;
use super::code::Code;
use super::values::FORMULA;
use crate::ir::{Literal, Number, Prim, Text, Value};
use crate::lua::ast::{Binary, CallKind, Expr, Operator, Stmt};
use crate::lua::helpers::Helper;
use crate::lua::limits::extent::Extent;
use crate::lua::options::Target;
use crate::lua::wraps::TestedWraps;

pub const SIGN: i64 = 1 << 31;
pub const RANGE: i64 = 1 << 32;
/// An Int times a smaller factor is exact, and small enough for `IntWrap`.
const SMALL_FACTOR: i64 = 1 << 19;

impl Lowerer<'_> {
    pub(super) fn numeric(&mut self, prim: Prim, operands: &[Value], around: Extent, out: &mut Code) -> Expr {
        let target = self.setting.target;
        let binary = match prim {
            // Only for an Int is `x + -1` the same as `x - 1`: any other operand may have metamethods.
            Prim::IntAdd | Prim::IntSub if let Value::Literal(Literal::Int(amount @ ..0)) = operands[1] => {
                let left = self.value(
                    &operands[0],
                    around.plus(Extent::before(Operator::Binary(Binary::Add), 0)),
                    out,
                );
                return offset(left, if prim == Prim::IntAdd { amount } else { -amount });
            }
            Prim::IntAdd | Prim::Add => Binary::Add,
            Prim::IntSub | Prim::Sub => Binary::Sub,
            Prim::IntMul | Prim::Mul => Binary::Mul,
            Prim::Div => Binary::Div,
            Prim::Pow => Binary::Pow,
            Prim::IntFloorDiv if target == Target::Lua54 => Binary::FloorDiv,
            Prim::IntFloorMod => Binary::Mod,
            Prim::IntLt => Binary::IntLt,
            Prim::IntLe => Binary::IntLe,
            Prim::Lt => Binary::Lt,
            Prim::Le => Binary::Le,
            Prim::Neg => return self.apply(Operator::Negate, operands, around, out),
            _ if prim.is_wrap() => {
                let value = self.summand(&operands[0], around.plus(FORMULA), out);
                // A shift in it is right only in its low bits, so it may leave the range at either end.
                let sides = if shifts_in(&operands[0]) > 0 { Prim::IntWrap } else { prim };
                return self.wrap(value, sides, out);
            }
            // `%d` prints Lua 5.1's -0 as 0.
            Prim::IntShow => {
                let [value] = self.operands(operands, around, out);
                if target != Target::Luajit && (self.loops > 0 || self.is_rerun) {
                    return Expr::helper(Helper::Decimals).field(value);
                }
                return pure(Helper::Format, [Expr::string(Text::new("%d")), value]);
            }
            // Adding zero would lose the sign of `-0.0`.
            Prim::Float => {
                let [value] = self.operands(operands, around, out);
                return value.binary(Binary::Mul, Expr::Literal(Literal::Number(Number::new(1.0))));
            }
            Prim::IntToNumber => {
                let [value] = self.operands(operands, around, out);
                return value.binary(Binary::Add, Expr::Literal(Literal::Number(Number::new(0.0))));
            }
            Prim::IntReaches => {
                let [from, to, by] = self.operands(operands, around, out);
                return from
                    .binary(Binary::Sub, to)
                    .binary(Binary::Mul, by)
                    .binary(Binary::IntLe, Expr::int(0));
            }
            Prim::IntFloorDiv | Prim::IntMulWrap => {
                let [left, right] = self.operands(operands, around, out);
                return if prim == Prim::IntFloorDiv {
                    floor(left.binary(Binary::Div, right))
                } else {
                    self.wrap_product(left, right, out)
                };
            }
            _ => return self.bits(prim, operands, around, out),
        };
        self.apply(Operator::Binary(binary), operands, around, out)
    }

    /// Testing the range is twice as fast as `%` on Lua 5.1, and six times on LuaJIT, when nothing overflows.
    fn wrap(&mut self, value: Expr, sides: Prim, out: &mut Code) -> Expr {
        match self.setting.target {
            Target::Luajit => pure(Helper::Bit("tobit"), [value]),
            Target::Lua54 => masked(value),
            Target::Portable if !self.tests_wraps() => pure(Helper::Wrap, [value]),
            // A hash overflows every time, so it is spared the call.
            Target::Portable if has_product(&value) => self.unless_in_range(value, sides, modular, out),
            Target::Portable => self.unless_in_range(value, sides, |value| pure(Helper::Wrap, [value]), out),
        }
    }

    pub(super) fn tests_wraps(&self) -> bool {
        match self.setting.tested_wraps {
            TestedWraps::InFunctions => self.loops > 0 || self.level > 0,
            TestedWraps::InLoops => self.loops > 0,
            TestedWraps::Nowhere => false,
        }
    }

    fn wrap_product(&mut self, left: Expr, right: Expr, out: &mut Code) -> Expr {
        let is_exact = [&left, &right].into_iter().filter_map(int).any(|factor| factor.abs() < SMALL_FACTOR);
        let product = left.binary(Binary::Mul, right);
        if is_exact {
            self.wrap(product, Prim::IntWrap, out)
        } else if self.setting.target == Target::Luajit {
            self.wrap(product.binary(Binary::Mod, Expr::int(RANGE)), Prim::IntWrap, out)
        } else {
            self.unless_in_range(product, Prim::IntWrap, |value| pure(Helper::WrapProduct, [value]), out)
        }
    }

    fn unless_in_range(
        &mut self,
        value: Expr,
        sides: Prim,
        wrap: impl FnOnce(Expr) -> Expr,
        out: &mut Code,
    ) -> Expr {
        let local = self.hold(value, out);
        let mut beyond = |test, bound| self.mention(local).binary(test, Expr::int(bound));
        let overflows = match sides {
            Prim::IntWrapHigh => beyond(Binary::IntGt, SIGN - 1),
            Prim::IntWrapLow => beyond(Binary::IntLt, -SIGN),
            _ => beyond(Binary::IntGt, SIGN - 1).binary(Binary::Or, beyond(Binary::IntLt, -SIGN)),
        };
        let repair = Stmt::assign(self.mention(local), wrap(self.mention(local)));
        out.push(Stmt::If(overflows, vec![repair], Vec::new()));
        self.mention(local)
    }
}

/// Adds a constant to an Int, merging it with one that is there.
pub fn plus(value: Expr, amount: i64) -> Expr {
    match value {
        value if amount == 0 => value,
        Expr::Literal(Literal::Int(n)) => Expr::int(n + amount),
        Expr::Apply(Operator::Binary(op @ (Binary::Add | Binary::Sub)), mut operands) => {
            match int(&operands[1]) {
                Some(n) => {
                    plus(operands.swap_remove(0), if op == Binary::Add { amount + n } else { amount - n })
                }
                None => offset(Expr::Apply(Operator::Binary(op), operands), amount),
            }
        }
        value => offset(value, amount),
    }
}

fn offset(value: Expr, amount: i64) -> Expr {
    value.binary(if amount < 0 { Binary::Sub } else { Binary::Add }, Expr::int(amount.abs()))
}

pub fn int(expr: &Expr) -> Option<i64> {
    if let Expr::Literal(Literal::Int(n)) = expr { Some(*n) } else { None }
}

pub fn shifts_in(sum: &Value) -> usize {
    match sum {
        Value::Prim(Prim::IntAdd | Prim::IntSub, terms) => terms.iter().map(shifts_in).sum(),
        _ => usize::from(matches!(sum, Value::Prim(Prim::BitShl, _))),
    }
}

fn has_product(expr: &Expr) -> bool {
    match expr {
        Expr::Apply(Operator::Binary(Binary::Add | Binary::Sub), terms) => terms.iter().any(has_product),
        _ => matches!(expr, Expr::Apply(Operator::Binary(Binary::Mul), _)),
    }
}

pub fn pure<const N: usize>(helper: Helper, arguments: [Expr; N]) -> Expr {
    Expr::helper(helper).call(CallKind::Pure, arguments)
}

pub fn floor(value: Expr) -> Expr {
    pure(Helper::Floor, [value])
}

pub fn modulo(value: Expr, divisor: i64) -> Expr {
    value.binary(Binary::Mod, Expr::int(divisor))
}

pub fn modular(value: Expr) -> Expr {
    plus(modulo(plus(value, SIGN), RANGE), -SIGN)
}

pub fn masked(value: Expr) -> Expr {
    plus(plus(value, SIGN).binary(Binary::BitAnd, Expr::int(RANGE - 1)), -SIGN)
}
