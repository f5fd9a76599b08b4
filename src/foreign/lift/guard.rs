//! Keeps a project's code from being run before the test or the assignment that it depends on.
//!
//! `x + 1` is a value, which the optimizer may move, but in `if type(x) == "number" then return x + 1 end` it
//! is total only after the test. So from such a test to the end of the function, the tested locals and the
//! operands of arithmetic pass through `Op::Coerce`. Likewise a table that is filled in passes through
//! `Op::Pin` when it is handed on, since PureScript reads it as an immutable value.

use super::lifter::{Lifted, Lifter};
use crate::foreign::facts::Trust;
use crate::foreign::syntax::{Binary, Expr, Form, LocalId, Unary};
use crate::ir::{Literal, Op, Term, Value};

impl<'a> Lifter<'_, 'a> {
    /// Notes that what follows depends on `condition`.
    pub(super) fn guard(&mut self, condition: &Expr) {
        if self.facts.trust == Trust::Project && self.may_test_type(condition) {
            self.guards.earlier_ids = self.supply.count();
            self.note_tested(condition);
        }
    }

    pub(super) fn may_test_type(&self, condition: &Expr) -> bool {
        let is_number =
            |expr: &Expr| matches!(expr.form, Form::Literal(Literal::Int(_) | Literal::Number(_)));
        let is_inner =
            |expr: &Expr| expr.local().is_some_and(|local| self.facts.locals[local.0].place.is_none());
        match &condition.form {
            Form::Literal(_) | Form::Binary(Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge, ..) => false,
            Form::Binary(Binary::Eq | Binary::Ne, left, right) => {
                !(is_number(left) || is_number(right) || is_inner(left) && is_inner(right))
            }
            Form::Binary(Binary::And | Binary::Or, left, right) => {
                self.may_test_type(right) || self.may_test_type(left)
            }
            Form::Unary(Unary::Not, operand) => self.may_test_type(operand),
            _ => true,
        }
    }

    fn note_tested(&mut self, condition: &Expr) {
        match &condition.form {
            Form::Local(local) if !self.guards.tested.contains(local) => {
                self.guards.tested.push(*local);
                // As in `local kind = type(x)`.
                if let Some(definition) = self.facts.locals[local.0].definition {
                    self.note_tested(definition);
                }
            }
            Form::Binary(Binary::Eq | Binary::Ne | Binary::And | Binary::Or, left, right) => {
                self.note_tested(left);
                self.note_tested(right);
            }
            Form::Unary(Unary::Not, operand) | Form::First(operand) => self.note_tested(operand),
            Form::Call(_, arguments) => arguments.iter().for_each(|argument| self.note_tested(argument)),
            _ => {}
        }
    }

    /// An operand of an operator that raises on the wrong type.
    pub(super) fn typed_operand(&mut self, expr: &'a Expr) -> Lifted<Value> {
        let value = self.value(expr)?;
        let is_earlier = match value {
            Value::Var(var) => (var.id as usize) < self.guards.earlier_ids && !self.is_integer(expr),
            _ => false,
        };
        Ok(if is_earlier || self.is_tested(expr) { self.rebind(Op::Coerce, value) } else { value })
    }

    fn is_tested(&self, expr: &Expr) -> bool {
        expr.local().is_some_and(|local| self.guards.tested.contains(&local))
    }

    /// `term`, which is the value of `expr`, as other code may be given it.
    pub(super) fn handed_on(&mut self, expr: &Expr, term: Term) -> Term {
        let is_written = |local: LocalId| self.facts.locals[local.0].is_written;
        let op = if self.is_tested(expr) {
            Op::Coerce
        } else if self.facts.trust == Trust::Project && expr.local().is_some_and(is_written) {
            Op::Pin
        } else {
            return term;
        };
        Term::Op(op, vec![self.result(term)])
    }

    fn rebind(&mut self, op: Op, value: Value) -> Value {
        let name = if let Value::Var(var) = value { var.name } else { None };
        self.bind(name, Term::Op(op, vec![value]))
    }
}
