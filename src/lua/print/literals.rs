//! Numbers and strings, spelt so that every VM reads them alike.

use super::level::Level;
use crate::ir::{Literal, Number};
use crate::lua::ast::{Binary, Expr, Operator};

pub fn write(literal: Literal, out: &mut Vec<u8>) -> Level {
    let text = match literal {
        Literal::String(text) => {
            string(text.as_bytes(), out);
            return Level::Atom;
        }
        Literal::Nil => "nil".into(),
        Literal::Unit => "false".into(),
        Literal::Boolean(value) => value.to_string(),
        Literal::Int(value) => value.to_string(),
        Literal::Number(number) => match number.get() {
            value if value.is_nan() => "(0 / 0)".into(),
            f64::INFINITY => "math.huge".into(),
            f64::NEG_INFINITY => "-math.huge".into(),
            // Lua 5.1 keeps one constant per function for 0 and -0.
            value if is_negative_zero(value) => "(-1 / math.huge)".into(),
            value => format!("{value:?}"),
        },
    };
    out.extend_from_slice(text.as_bytes());
    if text.starts_with('-') { Level::Unary } else { Level::Atom }
}

/// The literal for an expression that Lua 5.1 would fold to the constant -0.
pub fn negative_zero(expr: &Expr) -> Option<Literal> {
    let (value, is_int) = folded(expr)?;
    is_negative_zero(value)
        .then(|| if is_int { Literal::Int(0) } else { Literal::Number(Number::new(value)) })
}

fn is_negative_zero(value: f64) -> bool {
    value == 0.0 && value.is_sign_negative()
}

/// The value of arithmetic on literals, and whether it is an integer on Lua 5.4.
fn folded(expr: &Expr) -> Option<(f64, bool)> {
    match expr {
        Expr::Literal(Literal::Int(value)) => Some((*value as f64, true)),
        Expr::Literal(Literal::Number(value)) => Some((value.get(), false)),
        Expr::Apply(Operator::Negate, operand) => folded(&operand[0]).map(|(value, is_int)| (-value, is_int)),
        Expr::Apply(Operator::Binary(binary), sides) => {
            let ((right, right_is_int), (left, left_is_int)) = (folded(&sides[1])?, folded(&sides[0])?);
            let is_int = left_is_int && right_is_int;
            match binary {
                Binary::Add => Some((left + right, is_int)),
                Binary::Sub => Some((left - right, is_int)),
                Binary::Mul => Some((left * right, is_int)),
                Binary::Mod => Some((left - (left / right).floor() * right, is_int)),
                Binary::Div => Some((left / right, false)),
                Binary::Pow => Some((left.powf(right), false)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Printable characters stand for themselves, and other bytes are decimal escapes.
fn string(bytes: &[u8], out: &mut Vec<u8>) {
    let escape = |bytes: &[u8], out: &mut Vec<u8>| {
        bytes.iter().for_each(|byte| out.extend(format!("\\{byte:03}").bytes()))
    };
    out.push(b'"');
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let mut buffer = [0; 4];
            let encoded = character.encode_utf8(&mut buffer).as_bytes();
            match character {
                '"' | '\\' | '\n' | '\r' | '\t' => out.extend(encoded.escape_ascii()),
                ' '..='~' => out.extend_from_slice(encoded),
                _ if character.escape_debug().len() == 1 => out.extend_from_slice(encoded),
                _ => escape(encoded, out),
            }
        }
        escape(chunk.invalid(), out);
    }
    out.push(b'"');
}
