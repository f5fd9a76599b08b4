//! Coercions of known values.
//!
//! In a branch that never runs, a coerced value may have the wrong type. What is computed from it there folds to
//! a stand-in:
//!
//! ```text
//! (if never (get "x" (coerce 1)) 0)   =>   (if never nil 0)
//! ```

use egg::Id;

use crate::ir::{Literal, Prim};
use crate::optimize::build::Builder;
use crate::optimize::graph::language::Operator;
use crate::optimize::rules::Native;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Boolean,
    Number,
    String,
    Unit,
    Nil,
    Record,
    /// A constructor or an array, whose parts are numbered.
    Sequence,
    Other,
}

impl Builder<'_, '_> {
    /// The value without its coercion, if its shape is known.
    pub fn coerced(&mut self, value: Id) -> Option<Id> {
        if self.graph.as_literal(value).is_some() || self.arity(value).is_some() {
            return self.fire(Native::DropPin).then_some(value);
        }
        // A coerced array may be about to be mutated.
        let unfolded = self.unfolded(value);
        let is_array = self.graph.node(unfolded).op == Operator::Prim(Prim::Array);
        let is_seen_through =
            self.is_allocated(value) && !is_array && self.library.allows(Native::KnownField);
        (is_seen_through && self.fire(Native::DropPin)).then_some(value)
    }

    /// A harmless stand-in for a primitive that has an operand of the wrong kind.
    pub fn ill_typed(&mut self, prim: Prim, operands: &[Id]) -> Option<Id> {
        use Prim::*;
        let (kinds, count): (&[Kind], usize) = match prim {
            Construct(_) | Record(_) | Array | Eq | Truthy | NonNil | Loaded => return None,
            Is(_) | Field(..) => (&[Kind::Sequence], 1),
            Get(_) | RecordGet | RecordHas => (&[Kind::Record], 1),
            Set(_) | Delete(_) | RecordSet | RecordDelete => (&[Kind::Record, Kind::Unit], 1),
            RecordUnion => (&[Kind::Record, Kind::Unit], 2),
            Not | And | Or | Select => (&[Kind::Boolean], 1),
            CharCode | StringAppend | StringLt | StringWellFormed => (&[Kind::String], 2),
            Add | Sub | Mul | Div | Pow | Neg | Lt | Le | Concat => (&[Kind::Number, Kind::String], 2),
            _ => (&[Kind::Number], 2),
        };
        // A `nil` may be a mistake in the project's FFI, and computing with it has to raise, so that it is found.
        let keeps_nil = !self.library.program.project_ffi.is_empty()
            && kinds.iter().any(|kind| matches!(kind, Kind::Number | Kind::String));
        let is_wrong = |&operand: &Id| {
            self.kind(operand).is_some_and(|kind| !(kinds.contains(&kind) || keeps_nil && kind == Kind::Nil))
        };
        let stand_in = if prim.is_test() { Literal::Boolean(false) } else { Literal::Nil };
        operands.iter().take(count).any(is_wrong).then(|| self.graph.literal(stand_in))
    }

    fn kind(&mut self, value: Id) -> Option<Kind> {
        let value = self.unfolded(value);
        Some(match self.graph.node(value).op {
            Operator::Literal(Literal::Boolean(_)) => Kind::Boolean,
            Operator::Literal(Literal::Int(_) | Literal::Number(_)) => Kind::Number,
            Operator::Literal(Literal::String(_)) => Kind::String,
            Operator::Literal(Literal::Unit) => Kind::Unit,
            Operator::Literal(Literal::Nil) => Kind::Nil,
            Operator::Prim(Prim::Record(_)) => Kind::Record,
            Operator::Prim(Prim::Construct(_) | Prim::Array) => Kind::Sequence,
            _ => return self.arity(value).map(|_| Kind::Other),
        })
    }
}
