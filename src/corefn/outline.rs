//! A module's JSON without the expressions of its declarations, which are most of it and of which few are wanted.
//!
//! ```json
//! {"decls": [{"expression": {"type": "Var", "value": {"identifier": "}"}}, "identifier": "x"}]}
//! {"decls": [{"expression": {}, "identifier": "x"}]}
//! ```
//!
//! serde_json passes over a value token by token. Counting braces, a block at a time, is much faster.

use std::ops::Range;

use memchr::memmem::Finder;
use wide::u8x16;

/// Inside a string its quotes would be escaped.
const KEY: &str = "\"expression\"";

pub struct Outline {
    pub text: String,
    /// Offsets in `text`, each with how many bytes have been left out before it.
    gaps: Vec<(usize, usize)>,
}

impl Outline {
    /// What is malformed stays as it is.
    pub fn of(json: &str) -> Outline {
        let (finder, mut rest) = (Finder::new(KEY), json);
        let mut outline = Outline { text: String::new(), gaps: Vec::new() };
        while let Some(at) = finder.find(rest.as_bytes()) {
            let (before, after) = rest.split_at(at + KEY.len());
            outline.text += before;
            rest = after;
            let value = after.trim_ascii_start().strip_prefix(':').map(str::trim_ascii_start);
            let Some(object) = value.filter(|value| value.starts_with('{')) else { continue };
            let Some(length) = object_length(object.as_bytes()) else { break };
            outline.text += ":";
            outline.note_gap(json.len() - object.len());
            outline.text += "{}";
            rest = &object[length..];
            outline.note_gap(json.len() - rest.len());
        }
        outline.text += rest;
        outline
    }

    fn note_gap(&mut self, original: usize) {
        self.gaps.push((self.text.len(), original - self.text.len()));
    }

    /// Where a value in this text stands in the whole JSON.
    pub fn original(&self, value: &str) -> Range<usize> {
        let widened = |offset: usize| {
            let earlier = &self.gaps[..self.gaps.partition_point(|gap| gap.0 <= offset)];
            offset + earlier.last().map_or(0, |gap| gap.1)
        };
        let start = value.as_ptr().addr() - self.text.as_ptr().addr();
        widened(start)..widened(start + value.len())
    }
}

/// Bit `n` of a mask is about byte `n` of the block.
type Block = [u8; u64::BITS as usize];

/// The length of the object that `json` starts with, if it ends.
fn object_length(json: &[u8]) -> Option<usize> {
    let (blocks, tail) = json.as_chunks();
    let mut last: Block = [b' '; _];
    last[..tail.len()].copy_from_slice(tail);
    let (mut strings, mut depth) = (Strings::default(), 0);
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        let outside = !strings.mask(block);
        let (opening, closing) = (mask_of(b'{', block) & outside, mask_of(b'}', block) & outside);
        if closing.count_ones() < depth {
            depth = depth + opening.count_ones() - closing.count_ones();
            continue;
        }
        let mut braces = opening | closing;
        while braces != 0 {
            let at = braces.trailing_zeros();
            depth = if opening >> at & 1 == 1 { depth + 1 } else { depth - 1 };
            if depth == 0 {
                return Some(index * block.len() + at as usize + 1);
            }
            braces &= braces - 1;
        }
    }
    None
}

/// What one block leaves open for the next.
#[derive(Default)]
struct Strings {
    is_inside: bool,
    is_escaped: bool,
}

impl Strings {
    /// The bytes of the next block that lie in strings.
    fn mask(&mut self, block: &Block) -> u64 {
        let mut escaped = u64::from(std::mem::take(&mut self.is_escaped));
        let mut backslashes = mask_of(b'\\', block) & !escaped;
        while backslashes != 0 {
            let first = 1 << backslashes.trailing_zeros();
            escaped |= first << 1;
            self.is_escaped = first << 1 == 0;
            backslashes &= !(first | escaped);
        }
        let quotes = (mask_of(b'"', block) & !escaped) ^ u64::from(self.is_inside);
        // Each bit becomes the parity of the quotes up to it.
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |mask, shift| mask ^ mask << shift);
        self.is_inside = inside.leading_ones() > 0;
        inside
    }
}

fn mask_of(byte: u8, block: &Block) -> u64 {
    let lanes = block.as_chunks().0.iter().map(|&lane| u8x16::from_array(lane).simd_eq(u8x16::splat(byte)));
    lanes.rfold(0, |mask, lane| mask << u8x16::LANES | u64::from(lane.to_bitmask()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::value::RawValue;
    use serde_json::{Value, json};

    use super::*;

    fn objects() -> impl Strategy<Value = Value> {
        let text = prop_oneof![r#"[\\"{}aé]{0,70}"#, Just("expression".to_owned())];
        let value = text.clone().prop_map(Value::from).prop_recursive(6, 40, 4, move |inner| {
            prop::collection::vec((text.clone(), inner), 0..4).prop_map(Value::from_iter)
        });
        value.prop_map(|value| json!({ "value": value }))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_expression_is_found_whole(expressions in prop::collection::vec(objects(), 0..4), is_pretty: bool) {
            let declare = |it| json!({ "about": "expression", "expression": it, "name": "\"expression\":{" });
            let declarations = Value::from_iter(expressions.iter().map(declare));
            let text = if is_pretty { format!("{declarations:#}") } else { declarations.to_string() };
            let outline = Outline::of(&text);
            let found: Vec<std::collections::HashMap<&str, &RawValue>> = serde_json::from_str(&outline.text).unwrap();
            prop_assert_eq!(found.len(), expressions.len());
            for (declaration, expected) in found.iter().zip(expressions) {
                let hollow = declaration["expression"].get();
                prop_assert_eq!(hollow, "{}");
                prop_assert_eq!(serde_json::from_str::<Value>(&text[outline.original(hollow)]).unwrap(), expected);
            }
        }
    }
}
