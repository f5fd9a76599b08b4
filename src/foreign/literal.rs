//! The meaning of Lua's numerals and strings.

use crate::ir::{Literal, Number, Text};

use super::skeleton::long_bracket;

pub struct Decoded {
    /// `None` if the VMs disagree about it, or the IR cannot hold it.
    pub literal: Option<Literal>,
    pub needs_newer_lua: bool,
}

const MAX_EXACT_INTEGER: i64 = 1 << 53;

/// `None` if no Lua accepts it.
pub fn number(text: &[u8]) -> Option<Decoded> {
    let text = str::from_utf8(text).ok()?.to_ascii_lowercase();
    let plain = ["ull", "ll", "i"].iter().find_map(|suffix| text.strip_suffix(suffix)).unwrap_or(&text);
    let (digits, radix) = match plain.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (plain, 10),
    };
    let is_integer = |digits: &str| !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
    let literal = if is_integer(digits) {
        i64::from_str_radix(digits, radix).ok().filter(|&value| value <= MAX_EXACT_INTEGER).map(Literal::Int)
    } else if radix == 10 {
        Some(Literal::Number(Number::new(digits.parse().ok()?)))
    } else {
        let (mantissa, exponent) = digits.split_once('p').unwrap_or((digits, "0"));
        let is_valid =
            radix == 16 && is_integer(&mantissa.replacen('.', "", 1)) && exponent.parse::<i32>().is_ok();
        return is_valid.then_some(Decoded { literal: None, needs_newer_lua: true });
    };
    let has_suffix = plain.len() < text.len();
    Some(Decoded { literal: literal.filter(|_| !has_suffix), needs_newer_lua: has_suffix || radix == 2 })
}

/// Takes the literal with its delimiters. `None` if it has a malformed escape.
pub fn string(text: &[u8]) -> Option<Decoded> {
    let decoded = |bytes: &[u8], needs_newer_lua| {
        Some(Decoded { literal: Some(Literal::String(Text::new(bytes))), needs_newer_lua })
    };
    if let Some(bracket) = long_bracket(text) {
        let contents = text.get(bracket..text.len() - bracket)?;
        return decoded(contents.strip_prefix(b"\n").unwrap_or(contents), false);
    }
    let mut rest = text.get(1..text.len() - 1)?;
    let (mut bytes, mut needs_newer_lua) = (Vec::new(), false);
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        bytes.extend(&rest[..backslash]);
        needs_newer_lua |= matches!(rest.get(backslash + 1), Some(b'x' | b'z' | b'u'));
        rest = escape(&rest[backslash + 1..], &mut bytes)?;
    }
    bytes.extend(rest);
    decoded(&bytes, needs_newer_lua)
}

/// Decodes what follows a backslash, and returns the text after it.
fn escape<'a>(text: &'a [u8], bytes: &mut Vec<u8>) -> Option<&'a [u8]> {
    let value = |digits: &[u8], radix| u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    let (byte, rest) = match text {
        [b'z', rest @ ..] => return Some(rest.trim_ascii_start()),
        [b'u', b'{', rest @ ..] => {
            let close = memchr::memchr(b'}', rest)?;
            encode(value(&rest[..close], 16).filter(|&code| code < 1 << 31)?, bytes);
            return Some(&rest[close + 1..]);
        }
        [b'x', rest @ ..] => (value(rest.get(..2)?, 16)?.try_into().ok()?, &rest[2..]),
        [b'0'..=b'9', ..] => {
            let (digits, rest) =
                text.split_at(text.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count());
            (value(digits, 10)?.try_into().ok()?, rest)
        }
        // The named escapes stand for the bytes 7 to 13. In Lua 5.1 any other character stands for itself.
        [letter, rest @ ..] => {
            (memchr::memchr(*letter, b"abtnvfr").map_or(*letter, |index| 7 + index as u8), rest)
        }
        [] => return None,
    };
    bytes.push(byte);
    Some(rest)
}

/// Lua's UTF-8, which takes surrogates and has up to six bytes.
fn encode(code: u32, bytes: &mut Vec<u8>) {
    if code < 0x80 {
        return bytes.push(code as u8);
    }
    let continuations = (code.ilog2() - 1) / 5;
    bytes.push(!(0x7f >> continuations) | (code >> (6 * continuations)) as u8);
    bytes.extend((0..continuations).rev().map(|index| 0x80 | (code >> (6 * index)) as u8 & 0x3f));
}
