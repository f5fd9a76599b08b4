//! Lifts operators, indexing and table constructors.

use super::call::OPEN_LIST;
use super::intrinsic::{MISUSE, result_kind};
use super::lifter::{Kind, Lifted, Lifter, Refusal, string};
use crate::foreign::facts::Trust;
use crate::foreign::intrinsic;
use crate::foreign::syntax::{Binary, Expr, Form, Row, Unary};
use crate::ir::{Labels, Literal, Number, Op, Prim, Term, Text, Value};

fn prim<const N: usize>(prim: Prim, operands: [Value; N]) -> Value {
    Value::Prim(prim, operands.into())
}

fn boolean(value: bool) -> Term {
    Term::value(Value::Literal(Literal::Boolean(value)))
}

impl<'a> Lifter<'_, 'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> Lifted<Value> {
        let term = self.term(expr)?;
        Ok(self.result(term))
    }

    /// A value that is passed or stored.
    pub(super) fn argument(&mut self, expr: &'a Expr) -> Lifted<Value> {
        let term = self.term(expr)?;
        let term = self.handed_on(expr, term);
        Ok(self.result(term))
    }

    /// A term with exactly one result, which is handed on.
    pub(super) fn single(&mut self, expr: &'a Expr) -> Lifted<Term> {
        let term = self.term(expr)?;
        Ok(match term {
            Term::Op(Op::LuaCall, _) => Term::value(self.result(term)),
            Term::Call(..) if !self.facts.has_one_value(expr) => Term::value(self.result(term)),
            _ => self.handed_on(expr, term),
        })
    }

    /// A term with all the results of `expr`.
    pub(super) fn term(&mut self, expr: &'a Expr) -> Lifted<Term> {
        let pos = self.definition.pos(expr.span.start);
        self.here = pos;
        let mut term = self.term_here(expr)?;
        self.here = pos;
        if let Term::Fail(_, raised_at) = &mut term {
            *raised_at = pos;
        }
        Ok(term)
    }

    fn term_here(&mut self, expr: &'a Expr) -> Lifted<Term> {
        if let Some(name) = intrinsic::name(expr) {
            return Ok(Term::value(self.intrinsic_value(name)?));
        }
        if let Some(global) = intrinsic::import(expr) {
            return Ok(Term::value(Value::Global(global.at(self.here))));
        }
        Ok(match &expr.form {
            Form::Literal(literal) => Term::value(Value::Literal(*literal)),
            Form::Local(local) => self.read(*local)?,
            Form::Host(name) if name.as_bytes() == intrinsic::TABLE => return Err(MISUSE),
            Form::Host(name) => Term::Op(Op::Host(*name), Vec::new()),
            Form::Index(..) if expr.host_member() == Some((b"math", b"huge")) => {
                Term::value(Value::Literal(Literal::Number(Number::new(f64::INFINITY))))
            }
            Form::Index(table, key) => {
                let op = if self.facts.is_plain_field(table, key) { Op::Read } else { Op::LuaIndex };
                Term::Op(op, vec![self.value(table)?, self.value(key)?])
            }
            Form::Call(callee, arguments) => self.call(expr, callee, arguments)?,
            Form::Method(receiver, name, arguments) => self.method_call(receiver, *name, arguments)?,
            Form::Function(function) => Term::value(self.function(function)?),
            Form::Table(rows) => self.table(rows)?,
            Form::Unary(Unary::Minus, operand) => {
                Term::value(prim(Prim::Neg, [self.typed_operand(operand)?]))
            }
            Form::Unary(Unary::Not, operand) => Term::value(prim(Prim::Not, [self.condition(operand)?])),
            Form::Unary(Unary::Length, operand) => {
                let op = if self.facts.is_plain_table(operand) { Op::Length } else { Op::LuaLength };
                Term::Op(op, vec![self.value(operand)?])
            }
            Form::Binary(operator, left, right) => self.binary(*operator, left, right)?,
            Form::First(call) => self.single(call)?,
            Form::Unliftable(reason, _) => return Err(Refusal(reason)),
        })
    }

    fn binary(&mut self, operator: Binary, left: &'a Expr, right: &'a Expr) -> Lifted<Term> {
        let operation = match operator {
            Binary::And | Binary::Or => return self.short_circuit(operator, left, right),
            Binary::Mod => return Ok(Term::Op(Op::LuaMod, vec![self.value(left)?, self.value(right)?])),
            Binary::Eq | Binary::Ne => {
                let equal = prim(Prim::Eq, [self.value(left)?, self.value(right)?]);
                return Ok(Term::value(if operator == Binary::Eq {
                    equal
                } else {
                    prim(Prim::Not, [equal])
                }));
            }
            Binary::Add => Prim::Add,
            Binary::Sub => Prim::Sub,
            Binary::Mul => Prim::Mul,
            Binary::Div => Prim::Div,
            Binary::Pow => Prim::Pow,
            Binary::Concat => Prim::Concat,
            Binary::Lt | Binary::Gt => Prim::Lt,
            Binary::Le | Binary::Ge => Prim::Le,
        };
        let mut operands = [self.typed_operand(left)?, self.typed_operand(right)?];
        if matches!(operator, Binary::Gt | Binary::Ge) {
            operands.reverse();
        }
        Ok(Term::value(prim(operation, operands)))
    }

    /// A Boolean: whether `expr` counts as true.
    pub(super) fn condition(&mut self, expr: &'a Expr) -> Lifted<Value> {
        if let Form::Binary(operator @ (Binary::And | Binary::Or), left, right) = &expr.form {
            let term = self.connective(*operator, left, right)?;
            return Ok(self.result(term));
        }
        let value = self.value(expr)?;
        Ok(if self.kind(expr) == Kind::Boolean { value } else { prim(Prim::Truthy, [value]) })
    }

    /// A condition that chooses what runs next.
    pub(super) fn test(&mut self, expr: &'a Expr) -> Lifted<Value> {
        let condition = self.condition(expr)?;
        self.guard(expr);
        Ok(condition)
    }

    /// `and` or `or`, where only the truth of the result matters.
    fn connective(&mut self, operator: Binary, left: &'a Expr, right: &'a Expr) -> Lifted<Term> {
        let first = self.test(left)?;
        let second = self.nested(|this| this.condition(right).map(Term::value))?;
        Ok(match second {
            Term::Values(mut values) if accepts_any_type(&values[0]) || !self.may_test_type(left) => {
                let connective = if operator == Binary::And { Prim::And } else { Prim::Or };
                Term::value(prim(connective, [first, values.remove(0)]))
            }
            _ if operator == Binary::And => Term::branch(first, second, boolean(false)),
            _ => Term::branch(first, boolean(true), second),
        })
    }

    fn short_circuit(&mut self, operator: Binary, left: &'a Expr, right: &'a Expr) -> Lifted<Term> {
        let branch = |this: &mut Self, expr| this.nested(|this| this.single(expr));
        if let (Binary::Or, Form::Binary(Binary::And, condition, chosen)) = (operator, &left.form)
            && matches!(self.kind(chosen), Kind::Integer | Kind::Truthy)
        {
            return Ok(Term::branch(self.test(condition)?, branch(self, chosen)?, branch(self, right)?));
        }
        let (condition, kept) = if self.kind(left) == Kind::Boolean {
            if self.kind(right) == Kind::Boolean {
                return self.connective(operator, left, right);
            }
            (self.test(left)?, boolean(operator == Binary::Or))
        } else {
            let first = self.term(left)?;
            let first = self.shared(None, first);
            self.guard(left);
            let kept = Term::value(first.clone());
            (
                prim(Prim::Truthy, [first]),
                if operator == Binary::Or { self.handed_on(left, kept) } else { kept },
            )
        };
        let second = branch(self, right)?;
        Ok(match operator {
            Binary::And => Term::branch(condition, second, kept),
            _ => Term::branch(condition, kept, second),
        })
    }

    fn table(&mut self, rows: &'a [Row]) -> Lifted<Term> {
        let (mut items, mut keyed) = (Vec::new(), Vec::new());
        if rows.last().is_some_and(|row| row.key.is_none() && !self.facts.has_one_value(&row.value)) {
            return Err(OPEN_LIST);
        }
        for row in rows {
            match &row.key {
                Some(key) => keyed.push((self.value(key)?, self.argument(&row.value)?)),
                None => items.push(self.argument(&row.value)?),
            }
        }
        if keyed.is_empty() {
            return Ok(Term::Op(Op::NewArray, items));
        }
        if let Some(labels) = rows.iter().map(Row::label).collect::<Option<Vec<_>>>() {
            let (labels, values) =
                Labels::split(labels.into_iter().zip(keyed.into_iter().map(|row| row.1)).collect());
            return Ok(Term::Op(Op::NewTable(labels), values));
        }
        if !items.is_empty() && rows.iter().any(|row| row.key.is_some() && row.label().is_none()) {
            return Err(Refusal("a table whose computed keys may collide with its positions"));
        }
        let table = self.bind(None, Term::Op(Op::NewArray, items));
        for (key, value) in keyed {
            self.run(Term::Op(Op::Write, vec![table.clone(), key, value]));
        }
        Ok(match self.facts.trust {
            Trust::BuiltIn => Term::value(table),
            Trust::Project => Term::Op(Op::Pin, vec![table]),
        })
    }

    fn method_call(&mut self, receiver: &'a Expr, name: Text, arguments: &'a [Expr]) -> Lifted<Term> {
        let object = self.term(receiver)?;
        let object = self.shared(None, object);
        let op = if self.facts.is_plain_table(receiver) { Op::Read } else { Op::LuaIndex };
        let method = self.bind(None, Term::Op(op, vec![object.clone(), string(name)]));
        let arguments = self.list(arguments, None, Self::value)?;
        Ok(Term::Op(Op::LuaCall, [method, object].into_iter().chain(arguments).collect()))
    }

    pub(super) fn is_integer(&self, expr: &Expr) -> bool {
        self.kind(expr) == Kind::Integer
    }

    pub(super) fn kind(&self, expr: &Expr) -> Kind {
        match &expr.form {
            Form::Literal(Literal::Boolean(_)) | Form::Unary(Unary::Not, _) => Kind::Boolean,
            Form::Literal(Literal::Int(_)) | Form::Unary(Unary::Length, _) => Kind::Integer,
            Form::Literal(Literal::Nil) => Kind::Unknown,
            Form::Literal(_) | Form::Function(_) | Form::Table(_) | Form::Unary(Unary::Minus, _) => {
                Kind::Truthy
            }
            Form::Local(local) => self.kinds.get(local).copied().unwrap_or(Kind::Unknown),
            Form::Binary(operator, left, right) => {
                let both = |kind| self.kind(right) == kind && self.kind(left) == kind;
                match operator {
                    Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge => {
                        Kind::Boolean
                    }
                    Binary::And | Binary::Or if both(Kind::Boolean) => Kind::Boolean,
                    Binary::And | Binary::Or => Kind::Unknown,
                    Binary::Add | Binary::Sub if both(Kind::Integer) => Kind::Integer,
                    _ => Kind::Truthy,
                }
            }
            Form::Call(callee, _) => intrinsic::name(callee).map_or(Kind::Unknown, result_kind),
            _ => Kind::Unknown,
        }
    }
}

/// Whether the condition is total whatever the types of its variables are.
fn accepts_any_type(condition: &Value) -> bool {
    match condition {
        Value::Prim(prim, operands) => {
            matches!(prim, Prim::Eq | Prim::Not | Prim::And | Prim::Or | Prim::Truthy)
                && operands.iter().all(accepts_any_type)
        }
        _ => true,
    }
}
