//! Lifts calls, and lists of expressions whose last may give any number of values.

use super::lifter::{Lifted, Lifter, NIL, Refusal};
use crate::foreign::facts::{Callee, Place};
use crate::foreign::intrinsic;
use crate::foreign::syntax::{self, Expr};
use crate::ir::{Op, Promises, Term, Text, Value, Var};

pub const OPEN_LIST: Refusal =
    Refusal("a call with an unknown number of results at the end of a list (put the call in parentheses)");

impl<'a> Lifter<'_, 'a> {
    pub(super) fn call(&mut self, call: &'a Expr, callee: &'a Expr, arguments: &'a [Expr]) -> Lifted<Term> {
        if let Some(name) = intrinsic::name(callee) {
            return self.intrinsic_call(name, arguments);
        }
        if let Some(value) = syntax::raised(call) {
            return Ok(Term::fail(self.value(value)?));
        }
        let function = self.value(callee)?;
        let is_opaque = callee.local().map(|local| &self.facts.locals[local.0]).is_some_and(|local| {
            let is_promised = local.promises != Promises::default() && self.facts.has_one_value(call);
            matches!(local.place, Some(Place::Opaque(_) | Place::Slot(_))) && !is_promised
        });
        let known = self.facts.callee(callee);
        let wanted = match known {
            Callee::Defined(function) if !function.is_variadic => Some(function.params.len()),
            _ => None,
        };
        if is_opaque || matches!(known, Callee::Host { .. }) {
            let arguments = self.list(arguments, wanted, Self::value)?;
            return Ok(Term::Op(Op::LuaCall, std::iter::once(function).chain(arguments).collect()));
        }
        Ok(Term::Call(function, self.list(arguments, wanted, Self::argument)?))
    }

    /// The values of a list, of which no more than `wanted` are looked at.
    pub(super) fn list(
        &mut self,
        exprs: &'a [Expr],
        wanted: Option<usize>,
        lift: fn(&mut Self, &'a Expr) -> Lifted<Value>,
    ) -> Lifted<Vec<Value>> {
        let open = exprs.split_last().filter(|(last, _)| !self.facts.has_one_value(last));
        let closed = open.map_or(exprs, |(_, earlier)| earlier);
        let mut values = closed.iter().map(|expr| lift(self, expr)).collect::<Lifted<Vec<_>>>()?;
        if let Some((last, _)) = open {
            let missing = wanted.ok_or(OPEN_LIST)?.saturating_sub(values.len());
            values.extend(self.results(last, &vec![None; missing])?);
        }
        Ok(values)
    }

    /// One value per name, as in an assignment. Surplus expressions are evaluated too.
    pub(super) fn adjusted(&mut self, exprs: &'a [Expr], names: &[Option<Text>]) -> Lifted<Vec<Value>> {
        let mut values = Vec::new();
        for (index, expr) in exprs.iter().enumerate() {
            if expr.is_call() && index + 1 == exprs.len() && exprs.len() < names.len() {
                values.extend(self.results(expr, &names[index..])?);
            } else {
                let term = self.term(expr)?;
                let term = self.handed_on(expr, term);
                values.push(self.shared(names.get(index).copied().flatten(), term));
            }
        }
        values.resize(names.len(), NIL);
        Ok(values)
    }

    fn results(&mut self, expr: &'a Expr, names: &[Option<Text>]) -> Lifted<Vec<Value>> {
        let term = self.term(expr)?;
        let vars: Vec<Var> = names.iter().map(|&name| self.supply.var(name)).collect();
        let values = vars.iter().copied().map(Value::Var).collect();
        self.pending.push((vars, term));
        Ok(values)
    }
}
