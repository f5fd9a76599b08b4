//! Translates applications.
//!
//! ```purescript
//! main = do
//!   name <- ask
//!   greet name
//! ```
//!
//! becomes one flat thunk:
//!
//! ```lisp
//! (define Main.main (lambda () (let (name (call Main.ask)) (t (call Main.greet name)) (call t))))
//! ```

use super::known::{Comparison, Known, Spine, Uncurried};
use super::local::Local;
use super::{Error, Goal, Translator, is_undefined};
use crate::corefn::Expr;
use crate::ir::{Literal, Prim, Term, Value};

impl<'a> Translator<'a> {
    pub(super) fn application(&mut self, expression: &'a Expr, goal: Goal) -> Result<Term, Error> {
        let (mut called, arguments) = match self.spine(expression)? {
            Spine::Known(known, rest) if rest.is_empty() => return self.known(known, goal),
            Spine::Known(known, rest) => (self.known(known, Goal::Evaluate)?, rest),
            Spine::Plain(head, mut arguments) => match (head, arguments[0]) {
                // The thunk of a superclass.
                (Expr::Accessor(..), Expr::Global(name, ..)) if is_undefined(*name) => {
                    arguments.remove(0);
                    (Term::Call(self.value(head)?, Vec::new()), arguments)
                }
                _ => (self.term(head, Goal::Evaluate)?, arguments),
            },
        };
        for argument in arguments {
            let function = self.result(called);
            called = Term::Call(function, vec![self.value(argument)?]);
        }
        Ok(self.conclude(called, goal))
    }

    /// Whether the expression translates to a lambda and nothing else.
    pub(super) fn is_function(&self, expression: &'a Expr) -> Result<bool, Error> {
        Ok(match self.spine(expression)? {
            Spine::Plain(head, arguments) => matches!(head, Expr::Abs(..)) && arguments.is_empty(),
            Spine::Known(_, rest) if !rest.is_empty() => false,
            Spine::Known(Known::Wrapped(body) | Known::Partial { body, .. }, _) => self.is_function(body)?,
            Spine::Known(known, _) => is_delayed(&known) || matches!(known, Known::Uncurried { .. }),
        })
    }

    fn known(&mut self, known: Known<'a>, goal: Goal) -> Result<Term, Error> {
        if goal == Goal::Evaluate && is_delayed(&known) {
            let body = self.block(|this| this.known(known, Goal::Run))?;
            return Ok(Term::value(Value::lambda(Vec::new(), body)));
        }
        let boolean = |value| Term::value(Value::Literal(Literal::Boolean(value)));
        let evaluated = match known {
            Known::Wrapped(inner) => return self.term(inner, goal),
            Known::Partial { dictionary, body } => {
                return self.scoped(|this| {
                    this.frame.scope.bind(dictionary, Local::Undefined);
                    this.term(body, goal)
                });
            }
            Known::Bind { action, result, rest } => {
                let first = self.term(action, Goal::Run)?;
                return self.scoped(|this| {
                    this.define(result, first);
                    this.term(rest, Goal::Run)
                });
            }
            Known::CallUncurried { function, arguments, kind } => {
                let call = Term::Call(self.value(function)?, self.values(arguments)?);
                if kind == Uncurried::Effectful {
                    return Ok(call);
                }
                call
            }
            Known::Pure(result) if goal == Goal::Run => return self.term(result, Goal::Evaluate),
            Known::Pure(result) => {
                let result = self.value(result)?;
                Term::value(Value::lambda(Vec::new(), Term::value(self.shared(result))))
            }
            Known::Uncurried { kind, parameters, body } => {
                let goal = if kind == Uncurried::Effectful { Goal::Run } else { Goal::Evaluate };
                Term::value(self.lambda(&parameters, body, goal)?)
            }
            Known::Construct(ctor, fields) => {
                Term::value(Value::Prim(Prim::Construct(ctor), self.values(fields)?))
            }
            Known::Constant(literal) => Term::value(Value::Literal(literal)),
            Known::Not(operand) => Term::value(Value::Prim(Prim::Not, vec![self.value(operand)?])),
            Known::Negate(operand) => Term::value(Value::Prim(
                Prim::Neg,
                vec![Value::Prim(Prim::Float, vec![self.value(operand)?])],
            )),
            Known::Compare(comparison, a, b) => Term::value(compare(comparison, self.values([a, b])?)),
            Known::And(a, b) => Term::branch(self.value(a)?, self.closed(b, Goal::Evaluate)?, boolean(false)),
            Known::Or(a, b) => Term::branch(self.value(a)?, boolean(true), self.closed(b, Goal::Evaluate)?),
            Known::Fix { dictionary, itself, body } => self.fixed_point(dictionary, itself, body)?,
            Known::Compose { outer, inner } => Term::value(self.composition(outer, inner)?),
        };
        Ok(self.conclude(evaluated, goal))
    }

    /// A chain of compositions is one lambda. Its functions are evaluated once, outermost first.
    fn composition(&mut self, outer: &'a Expr, inner: &'a Expr) -> Result<Value, Error> {
        let mut functions = Vec::new();
        let mut pending = vec![inner, outer];
        while let Some(operand) = pending.pop() {
            match self.spine(operand)? {
                Spine::Known(Known::Compose { outer, inner }, rest) if rest.is_empty() => {
                    pending.extend([inner, outer]);
                }
                _ => {
                    let function = self.value(operand)?;
                    functions.push(self.shared(function));
                }
            }
        }
        let parameter = self.frame.supply.var(None);
        let body = self.block(|this| {
            let apply = |argument, function| Term::Call(function, vec![this.result(argument)]);
            Ok(functions.into_iter().rev().fold(Term::value(Value::Var(parameter)), apply))
        })?;
        Ok(Value::lambda(vec![parameter], body))
    }
}

/// Whether it is an effect that evaluates none of its operands until it is run.
fn is_delayed(known: &Known) -> bool {
    matches!(known, Known::Bind { .. } | Known::CallUncurried { kind: Uncurried::Effectful, .. })
}

fn compare(comparison: Comparison, mut operands: Vec<Value>) -> Value {
    if comparison.swapped {
        operands.reverse();
    }
    if let Some(key) = comparison.key {
        operands = operands.into_iter().map(|operand| Value::Prim(key, vec![operand])).collect();
    }
    let test = Value::Prim(comparison.prim, operands);
    if comparison.negated { Value::Prim(Prim::Not, vec![test]) } else { test }
}
