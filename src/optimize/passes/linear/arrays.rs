//! The runtime's functions on arrays that these passes know.

use super::forms::call_of;
use crate::ir::{Term, Value};

pub const COPY: &str = "Moonegg.Array$copy";
/// It may return either argument.
pub const CONCAT: &str = "Moonegg.Array$concat";
/// Of an array, from one position to another.
pub const COPY_RANGE: &str = "Moonegg.Array$copyRange";
/// From one offset up to another, of an array.
pub const SLICE: &str = "Data.Array$slice";

/// The arguments, if `term` calls this function with so many.
pub fn arguments<'t, const N: usize>(term: &'t Term, function: &str) -> Option<&'t [Value; N]> {
    call_of(term).filter(|call| call.0.0.as_bytes() == function.as_bytes())?.1.try_into().ok()
}
