//! Lifts statements. One that always reaches its end becomes the first term of a `LetValues`. One that may
//! return or break stays in tail position, and takes what follows it into a branch or a join point.

use super::lifter::{Kind, Lifted, Lifter, Refusal, cell_label, string};
use crate::foreign::facts::{Place, Trust};
use crate::foreign::syntax::{self, Block, Control, Expr, Form, LocalId, Loop, Stmt};
use crate::ir::{Label, Literal, Op, Prim, Term, Value};

/// What happens when control reaches the end of a block.
#[derive(Clone, Copy)]
enum Next<'n, 'a> {
    /// A jump, or no results: small enough to repeat.
    Term(&'n Term),
    Statements(&'a [Stmt], &'n Next<'n, 'a>),
    /// Leaves the loop with `exit` if the condition holds, and otherwise starts it again.
    Until {
        condition: &'a Expr,
        exit: &'n Term,
        again: Label,
    },
}

const NOTHING: Term = Term::Values(Vec::new());

impl<'a> Lifter<'_, 'a> {
    pub(super) fn function_body(&mut self, body: &'a [Stmt]) -> Lifted<Term> {
        self.block(body, Next::Term(&NOTHING))
    }

    fn block(&mut self, block: &'a [Stmt], next: Next<'_, 'a>) -> Lifted<Term> {
        self.nested(|this| this.statements(block, next))
    }

    fn proceed(&mut self, next: Next<'_, 'a>) -> Lifted<Term> {
        match next {
            Next::Term(term) => Ok(term.clone()),
            Next::Statements(block, next) => self.statements(block, *next),
            Next::Until { condition, exit, again } => {
                Ok(Term::branch(self.test(condition)?, exit.clone(), Term::Jump(again, Vec::new())))
            }
        }
    }

    fn statements(&mut self, block: &'a [Stmt], next: Next<'_, 'a>) -> Lifted<Term> {
        for (index, stmt) in block.iter().enumerate() {
            let (alone, rest) = block[index..].split_at(1);
            let after = if rest.is_empty() { next } else { Next::Statements(rest, &next) };
            let ends_in_nothing = matches!(after, Next::Term(Term::Values(_)));
            let escapes = || syntax::returns(alone) || syntax::breaks(alone);
            match stmt {
                Stmt::Local(locals, values) => self.local(locals, values)?,
                Stmt::Assign(targets, values) => self.assign(targets, values)?,
                Stmt::Call(call) => match self.term(call)? {
                    fail @ Term::Fail(..) => return Ok(fail),
                    term => self.run(term),
                },
                Stmt::Do(inner) => return self.statements(inner, after),
                Stmt::If(arms, otherwise)
                    if matches!(after, Next::Term(_)) || open_ends(arms, otherwise) <= 1 =>
                {
                    return self.branch(arms, otherwise, after);
                }
                Stmt::If(arms, otherwise) if escapes() => {
                    return self.joined(after, |this, end| this.branch(arms, otherwise, Next::Term(end)));
                }
                Stmt::If(arms, otherwise) => {
                    let term = self.branch(arms, otherwise, Next::Term(&NOTHING))?;
                    self.run(term);
                }
                Stmt::Loop(repeated) if !syntax::falls_through(alone) => {
                    return self.repeat(repeated, &NOTHING);
                }
                Stmt::Loop(repeated) if ends_in_nothing || escapes() => {
                    return self.joined(after, |this, exit| this.repeat(repeated, exit));
                }
                Stmt::Loop(repeated) => {
                    let term = self.repeat(repeated, &NOTHING)?;
                    self.run(term);
                }
                Stmt::Return(values) => return self.returned(values),
                Stmt::Break => return self.on_break.clone().ok_or(Refusal("`break` outside a loop")),
                Stmt::Unliftable(reason, ..) => return Err(Refusal(reason)),
            }
        }
        self.proceed(next)
    }

    /// Builds a term that may go on with `next` in several places, each a copy of the term that `build` gets.
    fn joined(
        &mut self,
        next: Next<'_, 'a>,
        build: impl FnOnce(&mut Self, &Term) -> Lifted<Term>,
    ) -> Lifted<Term> {
        if let Next::Term(term) = next {
            return build(self, term);
        }
        let label = self.supply.label();
        let scope = build(self, &Term::Jump(label, Vec::new()))?;
        let target = self.nested(|this| this.proceed(next))?;
        Ok(Term::Join(label, Vec::new(), Box::new(target), Box::new(scope)))
    }

    fn branch(
        &mut self,
        arms: &'a [(Expr, Block)],
        otherwise: &'a [Stmt],
        next: Next<'_, 'a>,
    ) -> Lifted<Term> {
        let Some(((condition, block), later)) = arms.split_first() else {
            return self.statements(otherwise, next);
        };
        let condition = self.test(condition)?;
        let yes = self.block(block, next)?;
        Ok(Term::branch(condition, yes, self.nested(|this| this.branch(later, otherwise, next))?))
    }

    fn returned(&mut self, values: &'a [Expr]) -> Lifted<Term> {
        match values {
            [value] => {
                let term = self.term(value)?;
                Ok(self.handed_on(value, term))
            }
            _ => Ok(Term::Values(self.list(values, None, Self::argument)?)),
        }
    }

    fn local(&mut self, locals: &[LocalId], exprs: &'a [Expr]) -> Lifted<()> {
        let names: Vec<_> = locals.iter().map(|&local| self.name(local)).collect();
        for (&local, value) in locals.iter().zip(self.adjusted(exprs, &names)?) {
            if let Some(definition) = self.facts.locals[local.0].definition {
                self.kinds.insert(local, self.kind(definition));
            }
            self.declare(local, Term::value(value));
        }
        Ok(())
    }

    fn assign(&mut self, targets: &'a [Expr], exprs: &'a [Expr]) -> Lifted<()> {
        let writes = targets.iter().map(|target| self.write(target)).collect::<Lifted<Vec<_>>>()?;
        let values = match (targets, exprs) {
            ([target], [expr]) if target.local().is_none() => vec![self.argument(expr)?],
            _ => {
                let names: Vec<_> = targets.iter().map(|target| self.name(target.local()?)).collect();
                self.adjusted(exprs, &names)?
            }
        };
        // Every VM assigns from right to left.
        for ((op, mut operands), value) in writes.into_iter().zip(values).rev() {
            operands.push(value);
            self.run(Term::Op(op, operands));
        }
        Ok(())
    }

    /// The operation that assigns `target`, and its operands but the last.
    fn write(&mut self, target: &'a Expr) -> Lifted<(Op, Vec<Value>)> {
        match &target.form {
            Form::Local(local) => Ok(match self.facts.locals[local.0].place {
                Some(Place::Slot(global)) => (Op::Store(global), Vec::new()),
                _ => (Op::Write, vec![self.inner_local(*local)?, string(cell_label())]),
            }),
            Form::Index(table, key) => {
                let op = if self.facts.is_plain_table(table) { Op::Write } else { Op::LuaAssign };
                Ok((op, vec![self.value(table)?, self.value(key)?]))
            }
            _ => Err(Refusal("an assignment to a global")),
        }
    }

    fn repeat(&mut self, repeated: &'a Loop, exit: &Term) -> Lifted<Term> {
        let again = self.supply.label();
        let outer_break = self.on_break.replace(exit.clone());
        let body = &repeated.body;
        let restart = Term::Jump(again, Vec::new());
        let endless = |body| Term::Loop(again, Vec::new(), Vec::new(), Box::new(body));
        let term = match &repeated.control {
            Control::While(_) if repeated.is_unconditional() => {
                endless(self.block(body, Next::Term(&restart))?)
            }
            Control::While(condition) => endless(self.nested(|this| {
                Ok(Term::branch(this.test(condition)?, this.block(body, Next::Term(&restart))?, exit.clone()))
            })?),
            Control::Until(condition) => endless(self.block(body, Next::Until { condition, exit, again })?),
            Control::Count { counter, start, limit, step } => {
                let range = self.range(start, limit, step.as_deref())?;
                let var = self.supply.var(self.name(*counter));
                if range.is_integral && !self.facts.is_variable(*counter) {
                    self.kinds.insert(*counter, Kind::Integer);
                }
                let restart = Term::Jump(again, vec![range.after(Value::Var(var))]);
                let body = self.nested(|this| {
                    this.declare(*counter, Term::value(Value::Var(var)));
                    this.statements(body, Next::Term(&restart))
                })?;
                let body = Term::branch(range.includes(Value::Var(var)), body, exit.clone());
                Term::Loop(again, vec![var], vec![range.start], Box::new(body))
            }
        };
        self.on_break = outer_break;
        Ok(term)
    }

    fn range(&mut self, start: &'a Expr, limit: &'a Expr, step: Option<&'a Expr>) -> Lifted<Range> {
        let is_integral = [start, limit].into_iter().chain(step).all(|bound| match self.facts.trust {
            Trust::BuiltIn => !matches!(bound.form, Form::Literal(Literal::Number(_))),
            Trust::Project => self.is_integer(bound),
        });
        // Lua 5.4 counts in floats from the start if the step is one.
        if self.facts.trust == Trust::Project
            && step.is_some_and(|step| !self.is_integer(step))
            && self.is_integer(start)
        {
            return Err(Refusal("a `for` whose step may be fractional"));
        }
        let start = self.typed_operand(start)?;
        let mut bound = |expr| self.typed_operand(expr).map(|value| self.shared(None, Term::value(value)));
        let limit = bound(limit)?;
        let step = step.map_or(Ok(int(1)), bound)?;
        Ok(Range { start, limit, step, is_integral })
    }
}

/// How many branches of an `if` may reach their end.
fn open_ends(arms: &[(Expr, Block)], otherwise: &Block) -> usize {
    arms.iter().map(|arm| &arm.1).chain([otherwise]).filter(|block| syntax::falls_through(block)).count()
}

fn int(value: i64) -> Value {
    Value::Literal(Literal::Int(value))
}

/// The bounds of a numeric `for`.
struct Range {
    start: Value,
    limit: Value,
    step: Value,
    is_integral: bool,
}

impl Range {
    fn prim(&self, integral: Prim, general: Prim, left: Value, right: Value) -> Value {
        Value::Prim(if self.is_integral { integral } else { general }, vec![left, right])
    }

    fn after(&self, counter: Value) -> Value {
        match self.step {
            Value::Literal(Literal::Int(step)) if step < 0 => {
                self.prim(Prim::IntSub, Prim::Sub, counter, int(-step))
            }
            _ => self.prim(Prim::IntAdd, Prim::Add, counter, self.step.clone()),
        }
    }

    fn includes(&self, counter: Value) -> Value {
        let at_most =
            |left: &Value, right: &Value| self.prim(Prim::IntLe, Prim::Le, left.clone(), right.clone());
        let (rising, falling) = (at_most(&counter, &self.limit), at_most(&self.limit, &counter));
        match self.step {
            Value::Literal(Literal::Int(step)) if step > 0 => rising,
            Value::Literal(Literal::Int(_)) => falling,
            _ => {
                let falls = at_most(&self.step, &int(0));
                let rises = Value::Prim(Prim::Not, vec![falls.clone()]);
                let cases =
                    [[rises, rising], [falls, falling]].map(|case| Value::Prim(Prim::And, case.into()));
                Value::Prim(Prim::Or, cases.into())
            }
        }
    }
}
