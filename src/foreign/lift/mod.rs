//! Lifts a Lua expression into a term.
//!
//! ```lua
//! function(n) local sum = 0; for i = 1, n do sum = sum + i end; return sum end
//! ```
//!
//! ```lisp
//! (lambda (n) (loop (next (i 1) (sum 0)) (if (le i n) (jump next (add i 1) (add sum i)) sum)))
//! ```
//!
//! An assigned local starts as a table of one field, which [`cells::promote`] removes unless a closure
//! captures it.

mod call;
mod expression;
mod guard;
mod intrinsic;
mod lifter;
mod statement;

pub use self::lifter::Refusal;
use self::lifter::{Lifted, Lifter};
use super::facts::Facts;
use super::lines::Definition;
use super::syntax::Expr;
use crate::ir::{IntModel, Term, cells};

/// Longer code is too large to inline, so lifting it would only cost time.
const MAX_LIFTED_BYTES: usize = 32 << 10;

/// A term with one result.
pub fn lift<'a>(facts: &Facts<'a>, ints: IntModel, definition: Definition, expr: &'a Expr) -> Lifted<Term> {
    if expr.span.len() > MAX_LIFTED_BYTES {
        return Err(Refusal("more than 32 KiB of code"));
    }
    let mut term = Lifter::new(facts, ints, definition).nested(|this| this.single(expr))?;
    cells::promote(&mut term);
    Ok(term)
}
