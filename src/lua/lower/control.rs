//! Sequences, branches, join points and jumps.

use super::code::Code;
use super::{Context, Destination, Home, Lowerer};
use crate::ir::{Arm, Literal, Op, Term, Text, Value, Var};
use crate::lua::ast::{Binary, CallKind, Exit, Expr, Local, Operator, Stmt};
use crate::lua::limits::extent::Extent;

impl Lowerer<'_> {
    pub(super) fn term(&mut self, term: &Term, context: Context, out: &mut Code) {
        match term {
            Term::LetValues(vars, first, rest) => {
                self.bind(vars, first, out);
                if !out.stops {
                    self.term(rest, context, out);
                }
            }
            Term::If(condition, yes, no) => {
                let condition = self.value(condition, Extent::default(), out);
                let (yes, no) = (self.code(yes, context), self.code(no, context));
                self.branch(condition, yes, no, context, out);
            }
            Term::Case(subject, arms, default) => self.case(subject, arms, default.as_deref(), context, out),
            Term::Join(label, params, target, scope) => {
                let params: Vec<Option<Local>> = params
                    .iter()
                    .map(|&param| (self.usage.var(param).count > 0).then(|| self.binder(param)))
                    .collect();
                declare_empty(params.iter().flatten().copied().collect(), out);
                let exit = self.exit();
                self.labels.insert(*label, Destination { params, exit });
                let scope = self.code(scope, Context { next: Some(exit), ..context });
                self.label(exit, scope, out);
                if !out.stops {
                    self.term(target, context, out);
                }
            }
            Term::Loop(..) => self.looping(term, context, out),
            Term::Jump(label, arguments) => {
                let destination = self.labels[label].clone();
                self.send(arguments, &destination, context, out);
            }
            Term::Fail(value, pos) => {
                let value = self.value(value, Extent::before(Operator::Call(CallKind::Foreign), 1), out);
                let error = Expr::Host(Text::new("error"), *pos);
                out.finish(Stmt::Call(error.call(CallKind::Foreign, [value, Expr::int(0)])));
            }
            Term::Values(values) => match context.results {
                Some(destination) => self.send(values, destination, context, out),
                None => {
                    let results = self.list(values, out);
                    out.finish(Stmt::Return(results));
                }
            },
            Term::Call(..) | Term::Op(..) => self.deliver(term, context, out),
        }
    }

    pub(super) fn code(&mut self, term: &Term, context: Context) -> Code {
        let (mut code, reads) = (Code::default(), self.reads.len());
        self.term(term, context, &mut code);
        self.reads.drain(reads..).for_each(|(var, home)| self.homes[var.id as usize] = home);
        code
    }

    /// Runs a term, and binds its results for the code that follows.
    pub(super) fn bind(&mut self, vars: &[Var], first: &Term, out: &mut Code) {
        if let Term::Values(values) = first {
            for (index, &var) in vars.iter().enumerate() {
                if self.usage.var(var).count > 0 {
                    let value = values.get(index).unwrap_or(&Value::Literal(Literal::Nil));
                    self.homes[var.id as usize] = Home::Local(self.fresh_copy(var.name, value, out));
                }
            }
            return;
        }
        let used = vars.iter().rposition(|&var| self.usage.var(var).count > 0).map_or(0, |last| last + 1);
        let locals = vars[..used].iter().map(|&var| self.binder(var)).collect();
        match (vars, first) {
            (&[array], Term::Op(Op::NewArray, elements))
                if elements.is_empty() && self.usage.var(array).is_filled =>
            {
                out.push(Stmt::Local(locals, vec![self.array_with_room()]));
            }
            _ => self.declare(locals, first, out),
        }
    }

    /// A local of its own with this value. It is the one that the value was built in, if there is one.
    pub(super) fn fresh_copy(&mut self, name: Option<Text>, value: &Value, out: &mut Code) -> Local {
        let first_new = self.locals.count() as u32;
        let local = match self.value(value, Extent::default(), out) {
            expr @ Expr::Local(local) if local.0 >= first_new && !matches!(value, Value::Var(_)) => {
                self.in_local(expr, out)
            }
            expr => self.hold(expr, out),
        };
        self.locals[local].name = name;
        local
    }

    /// Declares locals with the results of a term.
    pub(super) fn declare(&mut self, locals: Vec<Local>, term: &Term, out: &mut Code) {
        match term {
            Term::Call(..) | Term::Op(..) => match self.operation(term, out) {
                Some(result) => out.push(Stmt::Local(locals, vec![result])),
                None if locals.is_empty() => {}
                None => out.push(Stmt::Local(locals, vec![Expr::NIL])),
            },
            _ => {
                declare_empty(locals.clone(), out);
                let results =
                    Destination { params: locals.into_iter().map(Some).collect(), exit: self.exit() };
                let code = self.code(term, Context { results: Some(&results), next: Some(results.exit) });
                self.label(results.exit, code, out);
            }
        }
    }

    /// Runs a call or an operation in tail position.
    fn deliver(&mut self, term: &Term, context: Context, out: &mut Code) {
        let result = self.operation(term, out);
        let Some(destination) = context.results else {
            return out.finish(Stmt::Return(result.into_iter().collect()));
        };
        let mut exprs: Vec<Expr> =
            destination.params.iter().flatten().map(|&param| self.mention(param)).collect();
        match (exprs.len(), result) {
            (0, None) => {}
            (0, Some(result)) => out.push(Stmt::Local(Vec::new(), vec![result])),
            (targets, result) => {
                exprs.push(result.unwrap_or(Expr::NIL));
                out.push(Stmt::Assign(targets, exprs));
            }
        }
        self.go(destination.exit, context, out);
    }

    /// Assigns all of a destination's locals at once, with as few temporaries as their order allows.
    fn send(&mut self, values: &[Value], destination: &Destination, context: Context, out: &mut Code) {
        let mut moves = Vec::new();
        for (index, param) in destination.params.iter().enumerate() {
            let Some(param) = *param else { continue };
            let value = values.get(index).unwrap_or(&Value::Literal(Literal::Nil));
            match self.value(value, Extent::in_list(moves.len()), out) {
                Expr::Local(same) if same == param => self.locals[param].mentions -= 1,
                expr => moves.push((param, expr)),
            }
        }
        let is_read = |moves: &[(Local, Expr)], param| {
            moves.iter().any(|other| other.0 != param && other.1.reads(param))
        };
        while let Some(index) = moves.iter().position(|&(param, _)| !is_read(&moves, param)) {
            let (param, expr) = moves.remove(index);
            out.push(Stmt::assign(self.mention(param), expr));
        }
        if !moves.is_empty() {
            let mut exprs: Vec<Expr> = moves.iter().map(|cyclic| self.mention(cyclic.0)).collect();
            let targets = exprs.len();
            exprs.extend(moves.into_iter().map(|cyclic| cyclic.1));
            out.push(Stmt::Assign(targets, exprs));
        }
        self.go(destination.exit, context, out);
    }

    fn go(&mut self, exit: Exit, context: Context, out: &mut Code) {
        if context.next != Some(exit) {
            self.goto(exit, out);
        }
    }

    pub(super) fn goto(&mut self, exit: Exit, out: &mut Code) {
        let exit = self.state(exit).shortcut.unwrap_or(exit);
        self.state(exit).gotos += 1;
        out.finish(Stmt::Goto(exit));
    }

    /// Adds code whose end is `exit`.
    pub(super) fn label(&mut self, exit: Exit, code: Code, out: &mut Code) {
        if self.state(exit).gotos == 0 {
            return out.append(code);
        }
        let block = out.nest(code);
        out.push(Stmt::Labelled(exit, block));
    }

    fn branch(&mut self, condition: Expr, yes: Code, no: Code, context: Context, out: &mut Code) {
        out.branch(condition, yes, no, |code| {
            context.next.into_iter().for_each(|next| self.goto(next, code))
        });
    }

    fn case(
        &mut self,
        subject: &Value,
        arms: &[Arm],
        default: Option<&Term>,
        context: Context,
        out: &mut Code,
    ) {
        let subject = self.value(subject, Extent::default(), out);
        let subject = self.in_local(subject, out);
        let default =
            default.filter(|_| arms.first().is_none_or(|arm| arms.len() < arm.ctor.data.ctors.len()));
        let (tested, mut rest) = match (default, arms) {
            (Some(default), _) => (arms, self.code(default, context)),
            (None, [tested @ .., last]) => (tested, self.arm(subject, last, context)),
            (None, []) => return self.term(&Term::fail(Value::Literal(Literal::Nil)), context, out),
        };
        let tag = match tested {
            [first, ..] if self.setting.tags.is_bare(first.ctor.data) => Some(subject),
            [_, _, ..] => {
                let read = self.mention(subject).field(Expr::int(1));
                let tag = self.hold(read, out);
                self.locals[tag].name = Some(Text::new("tag"));
                Some(tag)
            }
            _ => None,
        };
        for arm in tested.iter().rev() {
            let condition = match tag {
                Some(tag) => self.has_tag(arm.ctor, tag),
                None => self.mention(subject).field(Expr::int(1)).binary(Binary::Eq, self.tag(arm.ctor)),
            };
            let yes = self.arm(subject, arm, context);
            let no = std::mem::take(&mut rest);
            self.branch(condition, yes, no, context, &mut rest);
        }
        out.append(rest);
    }

    fn arm(&mut self, subject: Local, arm: &Arm, context: Context) -> Code {
        let mut code = Code::default();
        for (&field, slot) in arm.fields.iter().zip(self.setting.tags.slot(arm.ctor, 0)..) {
            if self.usage.var(field).repeated {
                let read = self.mention(subject).field(Expr::int(slot));
                code.push(Stmt::Local(vec![self.binder(field)], vec![read]));
            } else {
                self.homes[field.id as usize] = Home::Slot(subject, slot);
            }
        }
        code.append(self.code(&arm.body, context));
        code
    }
}

fn declare_empty(locals: Vec<Local>, out: &mut Code) {
    if !locals.is_empty() {
        out.push(Stmt::Local(locals, Vec::new()));
    }
}
