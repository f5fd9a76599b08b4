//! Turns tables that never escape into variables.

use super::Term;

/// Returns whether the term changed.
pub fn promote(_term: &mut Term) -> bool {
    false
}
