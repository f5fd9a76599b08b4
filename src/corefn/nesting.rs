//! Enforces the limit on nesting while decoding.
//!
//! What lies too deep is skipped, and reported at the end. An error from down there would take quadratic time,
//! because serde_json works out a line and a column at each level that it unwinds.

use std::cell::Cell;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny};

use super::MAX_DEPTH;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static EXCEEDED: Cell<bool> = const { Cell::new(false) };
}

/// What `decode` gives, unless it had to skip something.
pub fn within_limit<T>(decode: impl FnOnce() -> T) -> Option<T> {
    let decoded = decode();
    (!EXCEEDED.take()).then_some(decoded)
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
    let depth = DEPTH.get();
    if depth == MAX_DEPTH {
        EXCEEDED.set(true);
        return IgnoredAny::deserialize(reader).map(|_| placeholder());
    }
    DEPTH.set(depth + 1);
    let value = read(reader);
    DEPTH.set(depth);
    value
}
