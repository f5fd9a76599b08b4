//! Enforces the limit on nesting while decoding.
//!
//! What lies too deep is skipped, and reported at the end. An error from down there would take quadratic time,
//! because serde_json works out a line and a column at each level that it unwinds.

use std::cell::Cell;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny};

use crate::threads;

/// How deeply expressions and patterns may nest. Every later stage recurses this deep.
pub const MAX_DEPTH: usize = 200_000;

thread_local! {
    static LEVELS_LEFT: Cell<usize> = const { Cell::new(0) };
    static EXCEEDED: Cell<bool> = const { Cell::new(false) };
}

/// What `decode` gives or, if it had to skip something, the limit.
pub fn within_limit<T>(decode: impl FnOnce() -> T) -> Result<T, usize> {
    let limit = threads::depth_limit(MAX_DEPTH);
    LEVELS_LEFT.set(limit);
    let decoded = decode();
    if EXCEEDED.take() { Err(limit) } else { Ok(decoded) }
}

/// Whether a placeholder may be the reason that a node looks malformed.
pub fn has_skipped() -> bool {
    EXCEEDED.get()
}

/// Reads a value one level down, or beyond the limit skips it and gives the placeholder.
pub fn descend<'de, D: Deserializer<'de>, T>(
    reader: D,
    placeholder: impl FnOnce() -> T,
    read: impl FnOnce(D) -> Result<T, D::Error>,
) -> Result<T, D::Error> {
    let left = LEVELS_LEFT.get();
    if left == 0 {
        EXCEEDED.set(true);
        return IgnoredAny::deserialize(reader).map(|_| placeholder());
    }
    LEVELS_LEFT.set(left - 1);
    let value = read(reader);
    LEVELS_LEFT.set(left);
    value
}
