//! Bit operations, in each target's best form. They look only at the low 32 bits of their operands, as a wrap does, so
//! what is computed for one is not wrapped first: on Lua 5.4, `(bit.xor x (bit.shl x 13))` masks once.

use super::Lowerer;
use super::code::Code;
use super::numbers::{RANGE, SIGN, floor, int, masked, modular, modulo, plus, pure, shifts_in};
use super::values::FORMULA;
use crate::ir::{Literal, Prim, Value};
use crate::lua::ast::{Binary, Expr};
use crate::lua::helpers::Helper;
use crate::lua::limits::extent::Extent;
use crate::lua::options::Target;

/// An Int that is shifted no further is below 2^46. Up to `MOST_SHIFTS` of them add up exactly.
const LONGEST_EXACT_SHIFT: i64 = 14;
const MOST_SHIFTS: usize = 32;

impl Lowerer<'_> {
    pub(super) fn bits(&mut self, prim: Prim, operands: &[Value], around: Extent, out: &mut Code) -> Expr {
        if self.setting.target == Target::Portable
            && let Some(sum) = self.bits_by_arithmetic(prim, operands, around, out)
        {
            return sum;
        }
        let [left, right] = [0, 1].map(|index| self.low_bits(&operands[index], around.plus(FORMULA), out));
        match self.setting.target {
            Target::Portable => portable_bits(prim, left, right),
            Target::Luajit => luajit_bits(prim, left, right),
            Target::Lua54 => lua54_bits(prim, left, right),
        }
    }

    /// The ways of packing and unpacking fields that need neither a helper nor a wrap.
    fn bits_by_arithmetic(
        &mut self,
        prim: Prim,
        operands: &[Value],
        around: Extent,
        out: &mut Code,
    ) -> Option<Expr> {
        let inside = around.plus(FORMULA);
        let is_small = |value: &Value| self.usage.set_bits(value) < SIGN as u32;
        Some(match (prim, operands) {
            (Prim::BitOr | Prim::BitXor, [left, right])
                if self.usage.set_bits(left) & self.usage.set_bits(right) == 0
                    && is_small(left)
                    && is_small(right) =>
            {
                let [left, right] = self.operands(operands, around, out);
                left.binary(Binary::Add, right)
            }
            (Prim::BitShl, [shifted, Value::Literal(Literal::Int(count @ 0..32))])
                if i64::from(self.usage.set_bits(shifted)) << count < SIGN =>
            {
                self.value(shifted, inside, out).binary(Binary::Mul, Expr::int(1 << count))
            }
            (Prim::BitShr | Prim::BitZshr, [shifted, Value::Literal(Literal::Int(count @ 1..32))])
                if is_small(shifted) =>
            {
                floor(self.value(shifted, inside, out).binary(Binary::Div, Expr::int(1 << count)))
            }
            (Prim::BitAnd, [shift, Value::Literal(Literal::Int(mask @ 0..SIGN))])
                if let Value::Prim(Prim::BitShr | Prim::BitZshr, shift) = shift
                    && let Value::Literal(Literal::Int(count @ 1..32)) = shift[1]
                    && mask & (mask + 1) == 0
                    && mask << count < RANGE =>
            {
                let shifted = self.low_bits(&shift[0], inside, out);
                modulo(floor(shifted.binary(Binary::Div, Expr::int(1 << count))), mask + 1)
            }
            // A run of set bits that starts above the lowest.
            (Prim::BitAnd, [masked, Value::Literal(Literal::Int(mask @ 2..SIGN))])
                if let lowest @ 2.. = mask & -mask
                    && (mask + lowest).count_ones() == 1 =>
            {
                let masked = self.low_bits(masked, Extent::default(), out);
                let masked = self.in_local(masked, out);
                modulo(self.mention(masked), mask + lowest)
                    .binary(Binary::Sub, modulo(self.mention(masked), lowest))
            }
            _ => return None,
        })
    }

    /// An integer with the value's low 32 bits. Where it may be a float, it is below 2^51.
    fn low_bits(&mut self, value: &Value, around: Extent, out: &mut Code) -> Expr {
        let inside = around.plus(Extent { depth: 3, registers: 1 });
        let Value::Prim(prim, operands) = value else { return self.value(value, around, out) };
        match (prim, self.setting.target, operands.as_slice()) {
            _ if !inside.plus(FORMULA).fits() => self.value(value, around, out),
            (_, Target::Lua54, [exact]) if prim.is_wrap() => self.summand(exact, around, out),
            (_, _, [exact]) if prim.is_wrap() => self.value(exact, around, out),
            (Prim::BitAnd | Prim::BitOr | Prim::BitXor | Prim::BitShl, Target::Lua54, [left, right]) => {
                let [left, right] = [left, right].map(|operand| self.low_bits(operand, inside, out));
                unmasked(*prim, left, right)
            }
            (Prim::BitShl, Target::Portable, [shifted, Value::Literal(Literal::Int(count))]) => {
                let count = count & 31;
                let kept = match count {
                    ..=LONGEST_EXACT_SHIFT => self.value(shifted, inside, out),
                    _ => modulo(self.low_bits(shifted, inside, out), RANGE >> count),
                };
                kept.binary(Binary::Mul, Expr::int(1 << count))
            }
            _ => self.value(value, around, out),
        }
    }

    /// The operand of a wrap, or a term of it.
    pub(super) fn summand(&mut self, value: &Value, around: Extent, out: &mut Code) -> Expr {
        let inside = around.plus(Extent { depth: 1, registers: 1 });
        match value {
            Value::Prim(prim @ (Prim::IntAdd | Prim::IntSub), terms)
                if (1..=MOST_SHIFTS).contains(&shifts_in(value)) && inside.plus(FORMULA).fits() =>
            {
                let [left, right] = [0, 1].map(|index| self.summand(&terms[index], inside, out));
                left.binary(if *prim == Prim::IntAdd { Binary::Add } else { Binary::Sub }, right)
            }
            Value::Prim(Prim::BitShl, _) => self.low_bits(value, around, out),
            _ => self.value(value, around, out),
        }
    }
}

fn portable_bits(prim: Prim, left: Expr, right: Expr) -> Expr {
    let commutes = matches!(prim, Prim::BitAnd | Prim::BitOr | Prim::BitXor);
    let (left, right) = if commutes && int(&left).is_some() { (right, left) } else { (left, right) };
    let power = |count: i64| Expr::int(1 << (count & 31));
    match (prim, int(&right)) {
        (Prim::BitAnd, Some(mask @ 0..SIGN)) if mask & (mask + 1) == 0 => modulo(left, mask + 1),
        (Prim::BitOr | Prim::BitXor | Prim::BitShl | Prim::BitShr, Some(0)) => modular(left),
        (Prim::BitXor, Some(-1)) => modular(Expr::int(-1).binary(Binary::Sub, left)),
        (Prim::BitZshr, Some(0)) => modulo(left, RANGE),
        (Prim::BitShl, Some(count)) => {
            let kept = RANGE >> (count & 31);
            plus(modulo(plus(left, kept / 2), kept).binary(Binary::Mul, power(count)), -SIGN)
        }
        (Prim::BitShr, Some(count)) => floor(modular(left).binary(Binary::Div, power(count))),
        (Prim::BitZshr, Some(count)) => floor(modulo(left, RANGE).binary(Binary::Div, power(count))),
        (Prim::BitAnd, _) => pure(Helper::BitAnd, [left, right]),
        (Prim::BitOr, _) => pure(Helper::BitOr, [left, right]),
        (Prim::BitXor, _) => pure(Helper::BitXor, [left, right]),
        (Prim::BitShl, _) => pure(Helper::BitShl, [left, right]),
        (Prim::BitShr, _) => pure(Helper::BitShr, [left, right]),
        _ => pure(Helper::BitZshr, [left, right]),
    }
}

fn luajit_bits(prim: Prim, left: Expr, right: Expr) -> Expr {
    let name = match prim {
        Prim::BitAnd => "band",
        Prim::BitOr => "bor",
        Prim::BitXor => "bxor",
        Prim::BitShl => "lshift",
        Prim::BitShr => "arshift",
        _ => "rshift",
    };
    let may_look_negative = prim == Prim::BitZshr && int(&right).is_none_or(|count| count & 31 == 0);
    let result = pure(Helper::Bit(name), [left, right]);
    if may_look_negative { modulo(result, RANGE) } else { result }
}

fn lua54_bits(prim: Prim, left: Expr, right: Expr) -> Expr {
    let has_small_mask = [&left, &right].into_iter().filter_map(int).any(|mask| (0..SIGN).contains(&mask));
    match prim {
        Prim::BitAnd if has_small_mask => unmasked(prim, left, right),
        Prim::BitShr => masked(left).binary(Binary::FloorDiv, unmasked(Prim::BitShl, Expr::int(1), right)),
        Prim::BitZshr => left.binary(Binary::BitAnd, Expr::int(RANGE - 1)).binary(Binary::Shr, count(right)),
        _ => masked(unmasked(prim, left, right)),
    }
}

/// Lua 5.4's operator, on 64 bits.
fn unmasked(prim: Prim, left: Expr, right: Expr) -> Expr {
    match prim {
        Prim::BitAnd => left.binary(Binary::BitAnd, right),
        Prim::BitOr => left.binary(Binary::BitOr, right),
        Prim::BitXor => left.binary(Binary::BitXor, right),
        _ => left.binary(Binary::Shl, count(right)),
    }
}

fn count(shift: Expr) -> Expr {
    match int(&shift) {
        Some(count) => Expr::int(count & 31),
        None => shift.binary(Binary::BitAnd, Expr::int(31)),
    }
}
