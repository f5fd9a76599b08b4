//! The settings under which FFI files are lifted.

use crate::ir::{IntModel, Positions};

/// What decides the IR of a file, besides its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lifting {
    pub ints: IntModel,
    pub opaque: Opaque,
    pub positions: Positions,
}

/// What becomes of an `@opaque` function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Opaque {
    /// It stays Lua.
    #[default]
    Kept,
    /// It is lifted if it can be, so that the interpreter can run it.
    Lifted,
}
