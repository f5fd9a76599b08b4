//! The keys under which tables hold their fields.

use crate::ir::{LazyField, Text};
use crate::lua::ast::Expr;

/// A string, or the place of the lazy value's field that it labels.
pub fn key(text: Text) -> Expr {
    LazyField::labelled(text).map_or(Expr::string(text), |field| Expr::int(field as i64))
}
