//! Constant folding of the scalar primitives: `(int.wrap 2147483648)` is `-2147483648`.
//!
//! A result is given only if every target VM computes the same one. So nothing folds outside the range in which
//! a primitive is exact, or where Lua 5.4's integers and Lua 5.1's doubles part ways.

use std::cmp::Ordering;

use super::{Literal, Number, Prim, Text, wtf8};

/// Doubles hold every integer up to this magnitude.
pub const MAX_EXACT: i64 = 1 << 53;
/// Wrapping and division are exact on every VM below this magnitude.
const MAX_WRAPPABLE: i64 = 1 << 51;
/// Lua 5.1 prints 14 digits, and uses an exponent from here on.
const MAX_PRINTABLE: i64 = 100_000_000_000_000;
/// Longer strings are joined at run time. A few doublings would otherwise fill the compiler's memory.
const MAX_JOINED_BYTES: usize = 4096;

/// The result of `prim`, or `None` if the operands are ill-typed, the VMs could differ, or it is a long string.
pub fn prim(prim: Prim, operands: &[Literal]) -> Option<Literal> {
    let length =
        |operand: &Literal| if let Literal::String(text) = operand { text.as_bytes().len() } else { 0 };
    let is_long = matches!(prim, Prim::Concat | Prim::StringAppend)
        && operands.iter().map(length).sum::<usize>() > MAX_JOINED_BYTES;
    if is_long { None } else { evaluate(prim, operands) }
}

pub(super) fn evaluate(prim: Prim, operands: &[Literal]) -> Option<Literal> {
    use Literal::{Boolean, Int, Nil, String, Unit};
    Some(match (prim, operands) {
        (Prim::IntWrapHigh, &[Int(a)]) if a < i32::MIN.into() => return None,
        (Prim::IntWrapLow, &[Int(a)]) if a > i32::MAX.into() => return None,
        (_, &[Int(a)]) if prim.is_wrap() => Int(i64::from(wrappable(a)? as i32)),
        (Prim::IntToNumber, &[Int(a)]) => number(a as f64),
        (Prim::IntShow, &[Int(a)]) if i32::try_from(a).is_ok() => String(Text::new(a.to_string())),
        (Prim::StringWellFormed, &[String(text)]) => String(Text::new(wtf8::well_formed(text.as_bytes()))),
        // Lua 5.1 would give -0, and Lua 5.4 the integer 0.
        (Prim::Neg, &[Int(a)]) if a != 0 => Int(-a),
        (Prim::Neg, &[Literal::Number(a)]) => number(-a.get()),
        (Prim::Not, &[Boolean(a)]) => Boolean(!a),
        (Prim::And, &[Boolean(a), Boolean(b)]) => Boolean(a && b),
        (Prim::Or, &[Boolean(a), Boolean(b)]) => Boolean(a || b),
        (Prim::Truthy, &[a]) => Boolean(a.is_truthy()),
        (Prim::Select, &[Boolean(true), yes, _]) if yes.is_truthy() => yes,
        (Prim::Select, &[Boolean(false), _, no]) => no,
        // The other two cases depend on the program.
        (Prim::NonNil, &[a]) if a != Nil => a,
        (Prim::Loaded, &[a]) if a != Literal::placeholder() => a,
        (Prim::Float, &[a]) => number(double(a)?),
        (Prim::CharCode, &[String(text)]) => match wtf8::code_units(text.as_bytes())?[..] {
            [unit] => Int(unit.into()),
            _ => return None,
        },
        (Prim::Eq, &[Unit, Boolean(b)] | &[Boolean(b), Unit]) => Boolean(!b),
        (Prim::Eq, &[a, b]) => Boolean(double(a).zip(double(b)).map_or(a == b, |(a, b)| a == b)),
        (Prim::Lt, &[a, b]) => Boolean(compare(a, b)?.is_some_and(Ordering::is_lt)),
        (Prim::Le, &[a, b]) => Boolean(compare(a, b)?.is_some_and(Ordering::is_le)),
        (Prim::Concat, &[a, b]) => String(Text::new([text(a)?.as_bytes(), text(b)?.as_bytes()].concat())),
        (Prim::StringAppend, &[String(a), String(b)]) => {
            String(Text::new(wtf8::append(a.as_bytes(), b.as_bytes())))
        }
        (Prim::StringLt, &[String(a), String(b)]) => {
            Boolean(wtf8::code_units(a.as_bytes())? < wtf8::code_units(b.as_bytes())?)
        }
        (Prim::IntLt, &[Int(a), Int(b)]) => Boolean(a < b),
        (Prim::IntLe, &[Int(a), Int(b)]) => Boolean(a <= b),
        (Prim::IntReaches, &[Int(a), Int(b), Int(by @ (1 | -1))]) => Boolean(a * by <= b * by),
        (_, &[Int(a), Int(b)]) if !matches!(prim, Prim::Div | Prim::Pow) => Int(on_ints(prim, a, b)?),
        (_, &[a, b]) => number(on_doubles(prim, double(a)?, double(b)?)?),
        _ => return None,
    })
}

fn on_ints(prim: Prim, a: i64, b: i64) -> Option<i64> {
    let result = match prim {
        Prim::IntAdd | Prim::Add => a.checked_add(b)?,
        Prim::IntSub | Prim::Sub => a.checked_sub(b)?,
        // Lua 5.1 would give -0.
        Prim::Mul if a.signum() + b.signum() == -1 => return None,
        Prim::IntMul | Prim::Mul => a.checked_mul(b)?,
        Prim::IntFloorDiv if b > 0 => wrappable(a)?.div_euclid(wrappable(b)?),
        Prim::IntFloorMod if b > 0 => wrappable(a)?.rem_euclid(wrappable(b)?),
        Prim::IntMulWrap => i64::from(word(a)?.checked_mul(word(b)?)? as f64 as i128 as i32),
        _ => on_words(prim, word(a)? as i32, word(b)? as i32)?,
    };
    (-MAX_EXACT..=MAX_EXACT).contains(&result).then_some(result)
}

fn on_words(prim: Prim, a: i32, b: i32) -> Option<i64> {
    Some(match prim {
        Prim::BitAnd => (a & b).into(),
        Prim::BitOr => (a | b).into(),
        Prim::BitXor => (a ^ b).into(),
        Prim::BitShl => a.wrapping_shl(b as u32).into(),
        Prim::BitShr => a.wrapping_shr(b as u32).into(),
        Prim::BitZshr => (a as u32).wrapping_shr(b as u32).into(),
        _ => return None,
    })
}

fn on_doubles(prim: Prim, a: f64, b: f64) -> Option<f64> {
    match prim {
        Prim::Add => Some(a + b),
        Prim::Sub => Some(a - b),
        Prim::Mul => Some(a * b),
        Prim::Div => Some(a / b),
        // Each VM rounds a power in its own way, so only exact ones fold.
        Prim::Pow if a != 0.0 && a.fract() == 0.0 && b.fract() == 0.0 && b >= 0.0 => {
            let power = (a as i64).checked_pow(u32::try_from(b as i64).ok()?)?;
            (-MAX_EXACT..=MAX_EXACT).contains(&power).then_some(power as f64)
        }
        _ => None,
    }
}

fn wrappable(int: i64) -> Option<i64> {
    (int.unsigned_abs() < MAX_WRAPPABLE as u64).then_some(int)
}

/// An `Int`, or the unsigned result of `BitZshr`.
fn word(int: i64) -> Option<i64> {
    (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&int).then_some(int)
}

fn number(value: f64) -> Literal {
    Literal::Number(Number::new(value))
}

pub(super) fn double(literal: Literal) -> Option<f64> {
    match literal {
        Literal::Int(int) => Some(int as f64),
        Literal::Number(number) => Some(number.get()),
        _ => None,
    }
}

/// What `..` makes of an operand.
pub(super) fn text(literal: Literal) -> Option<Text> {
    match literal {
        Literal::String(text) => Some(text),
        Literal::Int(int) if int.unsigned_abs() < MAX_PRINTABLE as u64 => Some(Text::new(int.to_string())),
        _ => None,
    }
}

/// The outer `None` is for operands that Lua cannot compare, and the inner one for NaN.
fn compare(a: Literal, b: Literal) -> Option<Option<Ordering>> {
    match (a, b) {
        (Literal::String(a), Literal::String(b)) => Some(Some(a.cmp(&b))),
        _ => Some(double(a)?.partial_cmp(&double(b)?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Literal::{Boolean, Int};

    #[test]
    fn a_product_is_rounded_before_it_wraps() {
        assert_eq!(prim(Prim::IntMulWrap, &[Int(2147483647), Int(2147483647)]), Some(Int(0)));
    }

    #[test]
    fn strings_are_ordered_by_code_unit() {
        let operands = ["😀", "\u{ffff}"].map(|text| Literal::String(Text::new(text)));
        assert_eq!(prim(Prim::StringLt, &operands), Some(Boolean(true)));
        assert_eq!(prim(Prim::Lt, &operands), Some(Boolean(false)));
    }

    #[test]
    fn what_differs_between_vms_does_not_fold() {
        assert_eq!(prim(Prim::Mul, &[Int(0), Int(-3)]), None);
        assert_eq!(prim(Prim::IntAdd, &[Int(MAX_EXACT), Int(1)]), None);
        assert_eq!(prim(Prim::IntFloorMod, &[Int(1), Int(0)]), None);
        assert_eq!(prim(Prim::Concat, &[number(1.0), Int(1)]), None);
    }
}
