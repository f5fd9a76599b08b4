//! The words of the S-expression form, shared by its reader and its printer.

use super::{Elements, Mode, Op, Purity, TextSource};

/// Separates a variable's name from the number that tells it from others of that name.
pub const NUMBER_MARK: char = '%';

/// The operations that carry no label or name, with their names.
pub const OPS: &[(Op, &str)] = &[
    (Op::Pin, "pin"),
    (Op::Coerce, "coerce"),
    (Op::NewArray, "new-array"),
    (Op::Reserve, "reserve"),
    (Op::Open, "open"),
    (Op::Reuse, "reuse"),
    (Op::Read, "read"),
    (Op::Write, "write"),
    (Op::Length, "length"),
    (Op::Joined, "joined"),
    (Op::LuaIndex, "lua.index"),
    (Op::LuaAssign, "lua.assign"),
    (Op::LuaLength, "lua.length"),
    (Op::LuaMod, "lua.mod"),
    (Op::LuaCall, "lua.call"),
];

pub const PURITIES: &[(Purity, &str)] =
    &[(Purity::Cheap, "cheap"), (Purity::Total, "total"), (Purity::Pure, "pure")];

pub const ELEMENTS: &[(Elements, &str)] = &[(Elements::Copied, "copied"), (Elements::Appended, "appended")];

pub const TEXT_SOURCES: &[(TextSource, &str)] = &[
    (TextSource::Splits, "splits"),
    (TextSource::Unicode, "unicode"),
    (TextSource::Surrogates, "surrogates"),
];

pub const MODES: &[(Mode, &str)] =
    &[(Mode::Default, "default"), (Mode::Never, "never"), (Mode::Always, "always")];

pub fn name_of<T: PartialEq>(table: &[(T, &'static str)], item: T) -> Option<&'static str> {
    table.iter().find(|entry| entry.0 == item).map(|entry| entry.1)
}

pub fn named<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
}

/// Whether an atom names a top-level binding when no local variable has that name.
pub fn is_global(atom: &str) -> bool {
    atom.starts_with(char::is_uppercase) && !atom.contains(NUMBER_MARK)
}

/// Whether an atom is meant as a number.
pub fn is_numeric(atom: &str) -> bool {
    atom.starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '+')
}

pub fn is_constant(atom: &str) -> bool {
    matches!(atom, "true" | "false" | "unit" | "nil")
}
