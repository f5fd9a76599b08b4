//! Recovers the `Char` literals that purs cannot write into CoreFn.
//!
//! It writes a lone surrogate, such as `'\xD800'`, as U+FFFD. So each literal that arrives as U+FFFD is read
//! again from its span in the source.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::input::{self, MAX_MEBIBYTES};

const REPLACEMENT: u16 = char::REPLACEMENT_CHARACTER as u16;

/// Lines and columns count from 1, and the end is exclusive.
#[derive(Clone, Copy, Deserialize)]
pub struct Span {
    pub start: (u32, u32),
    end: (u32, u32),
}

#[derive(Default)]
struct Recovery {
    source: PathBuf,
    /// Read when the first literal needs it.
    lines: Option<Vec<String>>,
    lost: Option<Span>,
}

thread_local! {
    static RECOVERY: RefCell<Recovery> = RefCell::default();
}

/// What `decode` gives, or the span of the first literal that `source` does not hold.
pub fn recovering_from<T>(source: &Path, decode: impl FnOnce() -> T) -> Result<T, Span> {
    RECOVERY.set(Recovery { source: source.into(), ..Recovery::default() });
    let decoded = decode();
    RECOVERY.take().lost.map_or(Ok(decoded), Err)
}

/// The code unit of the literal at `span`, which CoreFn gives as U+FFFD.
pub fn recover(span: Span) -> u16 {
    // Only the character itself fits between quotes that are so close.
    if span.end.1.checked_sub(span.start.1) == Some(3) {
        return REPLACEMENT;
    }
    RECOVERY.with_borrow_mut(|Recovery { source, lines, lost }| {
        let lines = lines.get_or_insert_with(|| {
            let text = input::text(source, MAX_MEBIBYTES).unwrap_or_default();
            text.trim_start_matches('\u{feff}').lines().map(str::to_owned).collect()
        });
        escape_at(lines, span).unwrap_or_else(|| {
            lost.get_or_insert(span);
            REPLACEMENT
        })
    })
}

fn escape_at(lines: &[String], Span { start, end }: Span) -> Option<u16> {
    let line = lines.get(start.0.checked_sub(1)? as usize)?;
    let through_end = line.chars().take(end.1.checked_sub(1)? as usize);
    let literal: String = through_end.skip(start.1.checked_sub(1)? as usize).collect();
    let unit = u16::from_str_radix(literal.strip_prefix("'\\x")?.strip_suffix('\'')?, 16).ok()?;
    matches!(unit, 0xD800..=0xDFFF | REPLACEMENT).then_some(unit)
}
