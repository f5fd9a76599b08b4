//! Constants.

use super::{Prim, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Literal {
    /// Lua's `nil`: `null`, `Prim.undefined`, a missing result, or a slot that nothing reads.
    Nil,
    /// `Unit`, which is Lua's `false`.
    Unit,
    Boolean(bool),
    /// An integer on Lua 5.4. Its magnitude is at most 2^53.
    Int(i64),
    /// A float on Lua 5.4.
    Number(Number),
    /// A `String` or a `Char`.
    String(Text),
}

impl Literal {
    /// What an array holds for `null`. It is no UTF-8, so no `String` equals it, and it survives any copying.
    pub fn placeholder() -> Literal {
        Literal::String(Text::new(b"\xC0null"))
    }

    pub fn is_truthy(self) -> bool {
        !matches!(self, Literal::Nil | Literal::Unit | Literal::Boolean(false))
    }
}

/// What a program's types allow a `nil` from other Lua code to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Nil {
    #[default]
    Unit,
    /// Unit or `null`. Nothing tells which, so it has to come out of an array as it went in.
    Null,
}

impl Nil {
    /// What an array holds in its place.
    pub fn stand_in(self) -> Literal {
        match self {
            Nil::Unit => Literal::Unit,
            Nil::Null => Literal::placeholder(),
        }
    }

    /// The result of `Prim::NonNil` or `Prim::Loaded`.
    pub fn guard(self, prim: Prim, operand: Literal) -> Literal {
        match (prim, self) {
            (Prim::NonNil, _) if operand == Literal::Nil => self.stand_in(),
            (Prim::Loaded, Nil::Null) if operand == Literal::placeholder() => Literal::Nil,
            _ => operand,
        }
    }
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
