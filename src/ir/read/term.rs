//! Reads the terms and values of one binding.
//!
//! A term in a value's place is run first: `(not (call f))` becomes `(let (t (call f)) (not t))`.

use std::slice;

use super::{Result, Types, global, number, string};
use crate::ir::fold::MAX_EXACT;
use crate::ir::sexp::{self, Kind, Sexp};
use crate::ir::words::{self, NUMBER_MARK, OPS};
use crate::ir::{
    Arm, Global, Label, Labels, Lambda, Literal, Number, Op, Prim, Scope, Term, Text, Value, Var, VarSupply,
};

/// How each form with a fixed shape is written, for error messages.
const SHAPES: &[(&str, &str)] = &[
    ("(lambda (x ...) TERM)", "lambda"),
    ("(new CTOR V ...)", "new"),
    ("(is CTOR V)", "is"),
    ("(field CTOR INDEX V)", "field"),
    ("(get \"label\" V)", "get"),
    ("(set V (\"label\" V) ...)", "set"),
    ("(delete \"label\" V)", "delete"),
    ("(call F V ...)", "call"),
    ("(let (x TERM) ... TERM)", "let"),
    ("(if V TERM TERM)", "if"),
    ("(case V ((CTOR x ...) TERM) ... (else TERM))", "case"),
    ("(join (k x ...) TARGET SCOPE)", "join"),
    ("(loop (k (x V) ...) TERM)", "loop"),
    ("(jump k V ...)", "jump"),
    ("(fail V)", "fail"),
    ("(host \"name\")", "host"),
    ("(load NAME)", "load"),
    ("(store NAME V)", "store"),
    ("(force NAME)", "force"),
];

/// The constant that `sexp` is, if it is meant as one.
pub fn literal(sexp: &Sexp) -> Result<Option<Literal>> {
    let atom = match &sexp.kind {
        Kind::String(text) => return Ok(Some(Literal::String(*text))),
        Kind::List(_) => return Ok(None),
        Kind::Atom(atom) => atom.as_str(),
    };
    let double = |value| Literal::Number(Number::new(value));
    Ok(Some(match atom {
        "true" => Literal::Boolean(true),
        "false" => Literal::Boolean(false),
        "unit" => Literal::Unit,
        "nil" => Literal::Nil,
        "+nan.0" => double(f64::NAN),
        "+inf.0" => double(f64::INFINITY),
        "-inf.0" => double(f64::NEG_INFINITY),
        _ if !words::is_numeric(atom) => return Ok(None),
        _ if atom.contains(['.', 'e', 'E']) => double(atom.parse().map_err(|_| sexp.expected("a number"))?),
        _ => match atom.parse() {
            Ok(int) if (-MAX_EXACT..=MAX_EXACT).contains(&int) => Literal::Int(int),
            _ => return Err(sexp.expected("an integer of magnitude at most 2^53")),
        },
    }))
}

pub struct TermReader<'a> {
    types: &'a Types,
    supply: VarSupply,
    vars: Scope<&'a str, Var>,
    labels: Scope<&'a str, Label>,
    /// The steps that run before the terms being read. Each becomes a `LetValues`.
    steps: Vec<(Vec<Var>, Term)>,
    depth: usize,
}

impl<'a> TermReader<'a> {
    pub fn new(types: &'a Types) -> Self {
        TermReader {
            types,
            supply: VarSupply::default(),
            vars: Scope::default(),
            labels: Scope::default(),
            steps: Vec::new(),
            depth: 0,
        }
    }

    pub fn lambda(&mut self, params: &[&'a str], body: &'a Sexp) -> Result<Lambda> {
        let params = params.iter().map(|param| self.bind(param)).collect();
        Ok(Lambda { params, body: self.term(body)? })
    }

    pub fn term(&mut self, sexp: &'a Sexp) -> Result<Term> {
        let first_step = self.steps.len();
        self.depth += 1;
        let last = self.last_step(sexp)?;
        if self.depth + self.steps.len() > sexp::depth_limit() {
            return Err(sexp::too_deep(sexp.span.start..sexp.span.start));
        }
        self.depth -= 1;
        Ok(Term::sequence(self.steps.drain(first_step..), last))
    }

    fn bind(&mut self, name: &'a str) -> Var {
        let hint = name.split_once(NUMBER_MARK).map_or(name, |(hint, _)| hint).trim_start_matches('?');
        let var = self.supply.var((!hint.is_empty()).then(|| Text::new(hint)));
        self.vars.bind(name, var);
        var
    }

    fn bind_all(&mut self, binders: impl IntoIterator<Item = &'a Sexp>) -> Result<Vec<Var>> {
        let bind = |binder: &'a Sexp| match binder.atom() {
            Some(name) if !words::is_constant(name) && !words::is_numeric(name) => Ok(self.bind(name)),
            _ => Err(binder.expected("the name of a variable")),
        };
        binders.into_iter().map(bind).collect()
    }

    fn under(
        &mut self,
        binders: impl IntoIterator<Item = &'a Sexp>,
        body: &'a Sexp,
    ) -> Result<(Vec<Var>, Term)> {
        let outer = self.vars.mark();
        let vars = self.bind_all(binders)?;
        let body = self.term(body)?;
        self.vars.restore(outer);
        Ok((vars, body))
    }

    fn labelled<T>(
        &mut self,
        name: &'a Sexp,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Label, T)> {
        let name = name.atom().ok_or_else(|| name.expected("the name of a label"))?;
        let label = self.supply.label();
        let outer = self.labels.mark();
        self.labels.bind(name, label);
        let scope = read(self)?;
        self.labels.restore(outer);
        Ok((label, scope))
    }

    /// Reads a term, leaving in `steps` what must run before its last step.
    fn last_step(&mut self, sexp: &'a Sexp) -> Result<Term> {
        if let Some(value) = self.plain_value(sexp)? {
            return Ok(Term::value(value));
        }
        let Some((head, rest)) = sexp.form() else {
            return Err(sexp.expected("a list that starts with a name"));
        };
        let misshapen = || sexp.expected(words::named(SHAPES, head).unwrap_or_default());
        Ok(match (head, rest) {
            ("values", values) => Term::Values(self.values(values)?),
            ("call", [callee, arguments @ ..]) => Term::Call(self.value(callee)?, self.values(arguments)?),
            ("let", [steps @ .., body]) => self.chain(steps, body)?,
            ("if", [test, yes, no]) => Term::branch(self.value(test)?, self.term(yes)?, self.term(no)?),
            ("case", [subject, arms @ ..]) => self.case(subject, arms)?,
            ("join", [header, target, scope]) => {
                let (label, params) = header.list().and_then(<[_]>::split_first).ok_or_else(misshapen)?;
                let (params, target) = self.under(params, target)?;
                let (label, scope) = self.labelled(label, |reader| reader.term(scope))?;
                Term::Join(label, params, Box::new(target), Box::new(scope))
            }
            ("loop", [header, body]) => {
                let (label, pairs) = header.list().and_then(<[_]>::split_first).ok_or_else(misshapen)?;
                let pairs = pairs.iter().map(|sexp| pair(sexp, "(x V)")).collect::<Result<Vec<_>>>()?;
                let initial = pairs.iter().map(|pair| self.value(pair.1)).collect::<Result<_>>()?;
                let (label, (params, body)) =
                    self.labelled(label, |reader| reader.under(pairs.iter().map(|pair| pair.0), body))?;
                Term::Loop(label, params, initial, Box::new(body))
            }
            ("jump", [label, values @ ..]) => {
                let known = label.atom().and_then(|name| self.labels.get(name).copied());
                Term::Jump(
                    known.ok_or_else(|| label.error("this label is not in scope"))?,
                    self.values(values)?,
                )
            }
            ("fail", [value]) => Term::fail(self.value(value)?),
            ("new-table", fields) => {
                let (labels, values) = self.fields(fields)?;
                Term::Op(Op::NewTable(labels), values)
            }
            ("host", [name]) => Term::Op(Op::Host(string(name)?), Vec::new()),
            ("load", [name]) => Term::Op(Op::Load(global(name)?), Vec::new()),
            ("force", [name]) => Term::Op(Op::Force(global(name)?), Vec::new()),
            ("store", [name, value]) => Term::Op(Op::Store(global(name)?), vec![self.value(value)?]),
            _ if words::named(SHAPES, head).is_some() => return Err(misshapen()),
            _ => match words::named(OPS, head) {
                Some(op) => Term::Op(op, self.operands(sexp, op.arity(), rest)?),
                None => self.curried_call(sexp, head, rest)?,
            },
        })
    }

    fn chain(&mut self, steps: &'a [Sexp], body: &'a Sexp) -> Result<Term> {
        let outer = self.vars.mark();
        for step in steps {
            let (binders, first) = pair(step, "(x TERM) or ((x y) TERM)")?;
            // A `let` in this place stays nested, so that a printed term reads back as it was.
            let nested = matches!(first.form(), Some(("let", _)));
            let first = if nested { self.term(first)? } else { self.last_step(first)? };
            let vars = self.bind_all(binders.list().unwrap_or(slice::from_ref(binders)))?;
            self.steps.push((vars, first));
        }
        let last = self.last_step(body)?;
        self.vars.restore(outer);
        Ok(last)
    }

    fn case(&mut self, subject: &'a Sexp, clauses: &'a [Sexp]) -> Result<Term> {
        let subject = self.value(subject)?;
        let (mut arms, mut default) = (Vec::new(), None);
        for clause in clauses {
            let (pattern, body) = pair(clause, "((CTOR x ...) TERM) or (else TERM)")?;
            match pattern.list() {
                _ if default.is_some() => return Err(clause.error("no arm may follow `else`")),
                Some([ctor, fields @ ..]) => {
                    let ctor = self.types.ctor(ctor)?;
                    if fields.len() != ctor.arity() {
                        return Err(pattern.error(format!("{ctor:?} has {} field(s)", ctor.arity())));
                    }
                    let (fields, body) = self.under(fields, body)?;
                    arms.push(Arm { ctor, fields, body });
                }
                _ if pattern.atom() == Some("else") => default = Some(Box::new(self.term(body)?)),
                _ => return Err(pattern.expected("(CTOR x ...) or `else`")),
            }
        }
        Ok(Term::Case(subject, arms, default))
    }

    fn curried_call(&mut self, sexp: &Sexp, head: &'a str, arguments: &'a [Sexp]) -> Result<Term> {
        let callee = self.variable(head).ok_or_else(|| sexp.error(format!("unknown form `{head}`")))?;
        let Some((first, rest)) = arguments.split_first() else {
            return Err(sexp.error(format!("a call without arguments is written (call {head})")));
        };
        let mut call = Term::Call(callee, vec![self.value(first)?]);
        for argument in rest {
            call = Term::Call(self.result_of(call), vec![self.value(argument)?]);
        }
        Ok(call)
    }

    fn result_of(&mut self, term: Term) -> Value {
        let var = self.supply.var(None);
        self.steps.push((vec![var], term));
        Value::Var(var)
    }

    fn variable(&self, name: &'a str) -> Option<Value> {
        let local = self.vars.get(name).copied().map(Value::Var);
        local.or_else(|| words::is_global(name).then(|| Value::Global(Global::new(name))))
    }

    fn value(&mut self, sexp: &'a Sexp) -> Result<Value> {
        if let Some(value) = self.plain_value(sexp)? {
            return Ok(value);
        }
        let term = self.last_step(sexp)?;
        Ok(self.result_of(term))
    }

    fn values(&mut self, sexps: &'a [Sexp]) -> Result<Vec<Value>> {
        sexps.iter().map(|sexp| self.value(sexp)).collect()
    }

    fn operands(&mut self, form: &Sexp, arity: Option<usize>, sexps: &'a [Sexp]) -> Result<Vec<Value>> {
        match arity {
            Some(arity) if arity != sexps.len() => {
                Err(form.error(format!("this takes {arity} operand(s), but has {}", sexps.len())))
            }
            _ => self.values(sexps),
        }
    }

    fn fields(&mut self, fields: &'a [Sexp]) -> Result<(Labels, Vec<Value>)> {
        let field = |sexp| {
            let (label, value) = pair(sexp, "(\"label\" V)")?;
            Ok((string(label)?, self.value(value)?))
        };
        Ok(Labels::split(fields.iter().map(field).collect::<Result<_>>()?))
    }

    /// Reads `sexp` if it has the form of a value.
    fn plain_value(&mut self, sexp: &'a Sexp) -> Result<Option<Value>> {
        if let Some(literal) = literal(sexp)? {
            return Ok(Some(Value::Literal(literal)));
        }
        if let Some(name) = sexp.atom() {
            return self
                .variable(name)
                .map(Some)
                .ok_or_else(|| sexp.error(format!("`{name}` is not in scope")));
        }
        let Some(form) = sexp.form() else { return Ok(None) };
        let (prim, operands) = match form {
            ("global", _) => return Ok(Some(Value::Global(global(sexp)?))),
            ("lambda", [Sexp { kind: Kind::List(params), .. }, body]) => {
                let (params, body) = self.under(params, body)?;
                return Ok(Some(Value::lambda(params, body)));
            }
            ("record", fields) => {
                let (labels, values) = self.fields(fields)?;
                return Ok(Some(Value::Prim(Prim::Record(labels), values)));
            }
            ("set", [record, fields @ ..]) => {
                let record = self.value(record)?;
                let (labels, mut values) = self.fields(fields)?;
                values.insert(0, record);
                return Ok(Some(Value::Prim(Prim::Set(labels), values)));
            }
            ("new", [ctor, rest @ ..]) => (Prim::Construct(self.types.ctor(ctor)?), rest),
            ("is", [ctor, rest @ ..]) => (Prim::Is(self.types.ctor(ctor)?), rest),
            (head @ ("field" | "key"), [ctor, position, rest @ ..]) => {
                let (ctor, index) = (self.types.ctor(ctor)?, number(position)?);
                if index as usize >= ctor.arity() {
                    return Err(position.error(format!("{ctor:?} has {} field(s), from 0", ctor.arity())));
                }
                (if head == "key" { Prim::Key(ctor, index) } else { Prim::Field(ctor, index) }, rest)
            }
            ("get", [label, rest @ ..]) => (Prim::Get(string(label)?), rest),
            ("delete", [label, rest @ ..]) => (Prim::Delete(string(label)?), rest),
            ("array", rest) => (Prim::Array, rest),
            (head, rest) => match Prim::named(head) {
                Some(prim) => (prim, rest),
                None => return Ok(None),
            },
        };
        Ok(Some(Value::Prim(prim, self.operands(sexp, prim.arity(), operands)?)))
    }
}

fn pair<'a>(sexp: &'a Sexp, shape: &str) -> Result<(&'a Sexp, &'a Sexp)> {
    match sexp.list() {
        Some([first, second]) => Ok((first, second)),
        _ => Err(sexp.expected(shape)),
    }
}
