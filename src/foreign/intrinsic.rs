//! Recognises the members of `moonegg`, a table that exists only at compile time.

use super::syntax::{Expr, Form};
use crate::ir::{Global, Text};

pub const TABLE: &[u8] = b"moonegg";

/// What the bindings of shared files start with.
pub const SHARED_PREFIX: &str = "Moonegg.";

/// The `name` of `moonegg.name`.
pub fn name(expr: &Expr) -> Option<&'static str> {
    expr.host_member().filter(|member| member.0 == TABLE).and_then(|member| str::from_utf8(member.1).ok())
}

/// The binding that `moonegg.import("file").name` stands for.
pub fn import(expr: &Expr) -> Option<Global> {
    let Form::Index(table, export) = &expr.form else { return None };
    let Form::Call(callee, arguments) = &table.form else { return None };
    match arguments.as_slice() {
        [file] if name(callee) == Some("import") => shared_export(file.string()?, export.string()?),
        _ => None,
    }
}

/// The name of `moonegg.import(file).name`. The linker replaces it if the file is a project's.
pub fn shared_export(file: Text, name: Text) -> Option<Global> {
    let file = file.to_string();
    let (initial, rest) = file.split_at(file.chars().next()?.len_utf8());
    Some(Global::new(format!("{SHARED_PREFIX}{}{rest}.{name}", initial.to_ascii_uppercase())))
}
