//! WTF-8: UTF-8 that may also hold lone surrogates, but never two halves of a pair side by side.

const HIGH: std::ops::Range<u32> = 0xD800..0xDC00;
const LOW: std::ops::Range<u32> = 0xDC00..0xE000;

/// The surrogate that `bytes` start with.
fn surrogate(bytes: &[u8]) -> Option<u32> {
    match *bytes {
        [0xED, second @ 0xA0..=0xBF, third @ 0x80..=0xBF, ..] => {
            Some(0xD000 | u32::from(second & 0x3F) << 6 | u32::from(third & 0x3F))
        }
        _ => None,
    }
}

/// Appends a code point. A low surrogate joins a high one before it.
pub fn push(bytes: &mut Vec<u8>, point: u32) {
    let last = bytes.len().saturating_sub(3);
    if let Some(character) = char::from_u32(point) {
        bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    } else if LOW.contains(&point)
        && let Some(high) = surrogate(&bytes[last..]).filter(|unit| HIGH.contains(unit))
    {
        bytes.truncate(last);
        push(bytes, 0x10000 + ((high - HIGH.start) << 10) + (point - LOW.start));
    } else {
        bytes.extend([0xED, 0x80 | (point >> 6 & 0x3F) as u8, 0x80 | (point & 0x3F) as u8]);
    }
}

pub fn append(left: &[u8], right: &[u8]) -> Vec<u8> {
    let Some(first) = surrogate(right) else { return [left, right].concat() };
    let mut bytes = left.to_vec();
    push(&mut bytes, first);
    bytes.extend(&right[3..]);
    bytes
}

/// Puts U+FFFD, which also takes three bytes, in place of each lone surrogate.
pub fn well_formed(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for at in 0..bytes.len() {
        if surrogate(&bytes[at..]).is_some() {
            bytes[at..at + 3].copy_from_slice("\u{FFFD}".as_bytes());
        }
    }
    bytes
}

/// The UTF-16 code units, unless the bytes are not WTF-8.
pub fn code_units(mut bytes: &[u8]) -> Option<Vec<u16>> {
    let mut units = Vec::new();
    while let Some(chunk) = bytes.utf8_chunks().next() {
        units.extend(chunk.valid().encode_utf16());
        bytes = &bytes[chunk.valid().len()..];
        if !bytes.is_empty() {
            units.push(surrogate(bytes)? as u16);
            bytes = &bytes[3..];
        }
    }
    Some(units)
}
