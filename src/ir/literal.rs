//! Constants.

use super::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Literal {
    /// Lua's `nil`: `Prim.undefined`, a missing result, or a slot that nothing reads.
    Nil,
    /// The sentinel for `Unit`.
    Unit,
    Boolean(bool),
    /// An integer on Lua 5.4. Its magnitude is at most 2^53.
    Int(i64),
    /// A float on Lua 5.4.
    Number(Number),
    /// A `String` or a `Char`.
    String(Text),
}

/// A double compared by its bits, with one NaN, so that `0.0` and `-0.0` are different constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(u64);

impl Number {
    pub fn new(value: f64) -> Self {
        Number(if value.is_nan() { f64::NAN } else { value }.to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}
