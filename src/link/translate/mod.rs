//! Translates one declaration into A-normal form, in the JavaScript backend's order of evaluation.
//!
//! ```purescript
//! both f x = Tuple (f x) [ x ]
//! ```
//!
//! becomes
//!
//! ```lisp
//! (define Main.both (lambda (f) (lambda (x) (let (t (call f x)) (new Data.Tuple.Tuple t (array x))))))
//! ```

mod calls;
mod decision;
mod known;
mod local;
mod matching;
mod positions;
mod recursion;

use rustc_hash::FxHashMap;

use super::modules::{Modules, Unit};
use super::{Bindings, Error, Placed};
use crate::corefn::{self, Bind, Expr, Name, Role};
use crate::directives::Subject;
use crate::ir::{Binding, Body, Ctor, Labels, Literal, Prim, Scope, Term, Text, Value, Var, VarSupply};
use local::Local;
use positions::Cursor;

/// The name that purs gives a parameter that nothing reads.
const UNUSED: &[u8] = b"$__unused";

pub struct Translation {
    /// The functions lifted out of the declaration, and then the declaration itself.
    pub bindings: Bindings,
    /// The other declarations and foreign imports that they mention, with repeats.
    pub mentions: Vec<Name>,
}

pub fn declaration(placed: Placed, unit: &Unit, modules: &Modules) -> Result<Translation, Error> {
    let owner = placed.name;
    let expression = unit.expression(placed.position)?;
    let mut translator = Translator {
        owner,
        source: expression,
        outcome: expression.inside_lets(),
        unit,
        modules,
        frame: Frame::default(),
        cursor: Cursor::new(unit, owner.global().0, modules.request.positions),
        lifted_names: FxHashMap::default(),
        output: Translation { bindings: Vec::new(), mentions: Vec::new() },
    };
    let term = match owner.parts() {
        // Its source is `unsafeCoerce`, but the types guarantee that the representation stays the same.
        (b"Safe.Coerce", b"coerce") => {
            let dictionary = translator.frame.supply.var(None);
            Term::value(Value::lambda(vec![dictionary], Term::value(translator.identity())))
        }
        _ => translator.closed(expression, Goal::Evaluate)?,
    };
    let directives = modules.directives(unit, owner, Subject::Declared(expression));
    let pos =
        translator.cursor.pos(|| unit.module.declaration_start(&unit.module.declarations[placed.position]));
    translator
        .output
        .bindings
        .push((owner.global(), Binding { directives, pos, ..Binding::new(Body::Term(term)) }));
    Ok(translator.output)
}

/// What is wanted of an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Evaluate,
    /// It is an `Effect` or an `ST` action, and its result is wanted.
    Run,
}

struct Translator<'a> {
    owner: Name,
    source: &'a Expr,
    /// The part of `source` that gives its value.
    outcome: &'a Expr,
    unit: &'a Unit,
    modules: &'a Modules<'a>,
    frame: Frame,
    cursor: Cursor,
    /// How many functions of each name have been lifted.
    lifted_names: FxHashMap<Text, usize>,
    output: Translation,
}

/// The state of the binding being built: the declaration, or a function lifted out of it.
#[derive(Default)]
struct Frame {
    supply: VarSupply,
    scope: Scope<Text, Local>,
    /// The `LetValues` of the blocks that are still open, innermost last.
    steps: Vec<(Vec<Var>, Term)>,
}

impl<'a> Translator<'a> {
    /// The term that `build` gives, after the steps that it adds.
    fn block(&mut self, build: impl FnOnce(&mut Self) -> Result<Term, Error>) -> Result<Term, Error> {
        let start = self.frame.steps.len();
        let last = self.scoped(build)?;
        Ok(Term::sequence(self.frame.steps.drain(start..), last))
    }

    /// Forgets the names that `build` binds. Its steps stay in the open block.
    fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.frame.scope.mark();
        let built = build(self);
        self.frame.scope.restore(mark);
        built
    }

    fn closed(&mut self, expression: &'a Expr, goal: Goal) -> Result<Term, Error> {
        self.block(|this| this.term(expression, goal))
    }

    /// Adds a step to the open block, and gives its result.
    fn step(&mut self, name: Option<Text>, term: Term) -> Var {
        let var = Var { pos: self.cursor.here, ..self.frame.supply.var(name) };
        self.frame.steps.push((vec![var], term));
        var
    }

    /// Binds a source name to the result of a new step.
    fn define(&mut self, name: Text, term: Term) {
        if name.as_bytes() == UNUSED {
            self.frame.steps.push((Vec::new(), term));
        } else {
            let var = self.step(Some(name), term);
            self.frame.scope.bind(name, Local::Var(var));
        }
    }

    fn parameter(&mut self, name: Text) -> Var {
        let var = self.frame.supply.var(Some(name).filter(|name| name.as_bytes() != UNUSED));
        self.frame.scope.bind(name, Local::Var(var));
        var
    }

    fn result(&mut self, term: Term) -> Value {
        match term {
            Term::Values(mut values) if values.len() == 1 => values.remove(0),
            _ => Value::Var(self.step(None, term)),
        }
    }

    /// A value that can be mentioned again without repeating any work.
    fn shared(&mut self, value: Value) -> Value {
        match value {
            Value::Prim(..) | Value::Lambda(_) => Value::Var(self.step(None, Term::value(value))),
            Value::Var(_) | Value::Literal(_) | Value::Global(_) => value,
        }
    }

    fn value(&mut self, expression: &'a Expr) -> Result<Value, Error> {
        let term = self.term(expression, Goal::Evaluate)?;
        Ok(self.result(term))
    }

    fn values(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) -> Result<Vec<Value>, Error> {
        expressions.into_iter().map(|expression| self.value(expression)).collect()
    }

    /// Adds the steps that come first to the open block, and gives the rest of the computation.
    fn term(&mut self, expression: &'a Expr, goal: Goal) -> Result<Term, Error> {
        self.at(expression, |this| this.term_here(expression, goal))
    }

    fn term_here(&mut self, expression: &'a Expr, goal: Goal) -> Result<Term, Error> {
        let evaluated = match expression {
            Expr::App { .. } => return self.application(expression, goal),
            Expr::Case(case) => return self.case(case, goal),
            Expr::Let(binds, body) => return self.scoped(|this| this.let_in(binds, body, goal)),
            Expr::Local(name, _) => self.local(*name),
            Expr::Global(name, role, _) => Term::value(self.global(*name, *role)?),
            Expr::Literal(literal) => Term::value(self.literal(literal)?),
            Expr::Abs(parameter, body) => Term::value(self.lambda(&[*parameter], body, Goal::Evaluate)?),
            Expr::Accessor(label, record, _) => {
                Term::value(Value::Prim(Prim::Get(*label), vec![self.value(record)?]))
            }
            Expr::Update { record, kept, changes } => {
                Term::value(self.update(record, kept.as_deref(), changes)?)
            }
            Expr::Constructor { .. } => Term::value(self.curried_constructor()?),
        };
        Ok(self.conclude(evaluated, goal))
    }

    /// Meets the goal, given a term that evaluates the expression.
    fn conclude(&mut self, evaluated: Term, goal: Goal) -> Term {
        match goal {
            Goal::Evaluate => evaluated,
            Goal::Run => Term::Call(self.result(evaluated), Vec::new()),
        }
    }

    fn let_in(&mut self, binds: &'a [Bind], body: &'a Expr, goal: Goal) -> Result<Term, Error> {
        let is_outermost =
            matches!(self.source, Expr::Let(outermost, _) if std::ptr::eq(&outermost[..], binds));
        for bind in binds {
            match bind {
                Bind::Single(name, value) => self.let_single(*name, value)?,
                Bind::Recursive(members) => self.let_recursive(members, is_outermost)?,
            }
        }
        self.term(body, goal)
    }

    fn let_single(&mut self, name: Text, value: &'a Expr) -> Result<(), Error> {
        let term = self.term(value, Goal::Evaluate)?;
        self.define(name, term);
        Ok(())
    }

    fn local(&mut self, name: Text) -> Term {
        match self.frame.scope.get(name).cloned() {
            Some(Local::Var(var)) => Term::value(Value::Var(var).at(self.cursor.here)),
            Some(Local::Undefined) => Term::value(Value::Literal(Literal::Nil)),
            Some(Local::Lifted(global, captured)) if captured.is_empty() => {
                Term::value(Value::Global(global.at(self.cursor.here)))
            }
            Some(Local::Lifted(global, captured)) => Term::Call(
                Value::Global(global.at(self.cursor.here)),
                captured.iter().copied().map(Value::Var).collect(),
            ),
            Some(Local::Cell(cell)) => self.force(cell),
            // Some releases of purs leave the module off the bindings that they float to the top level.
            None => Term::value(self.mention(Name { module: self.owner.module, item: name })),
        }
    }

    fn global(&mut self, name: Name, role: Role) -> Result<Value, Error> {
        Ok(match role {
            Role::Newtype => self.identity(),
            Role::Constructor => match self.constructor(name)? {
                ctor if ctor.arity() == 0 => Value::Prim(Prim::Construct(ctor), Vec::new()),
                _ => self.mention(name),
            },
            Role::Value if is_undefined(name) => Value::Literal(Literal::Nil),
            // The type checker has proved this coercion, so it tells the optimizer nothing.
            Role::Value if self.owner.parts() == (b"Safe.Coerce", b"coerce") => self.identity(),
            Role::Value => self.mention(name),
        })
    }

    fn mention(&mut self, name: Name) -> Value {
        self.output.mentions.push(name);
        Value::Global(name.global().at(self.cursor.here))
    }

    fn constructor(&self, name: Name) -> Result<Ctor, Error> {
        let ctor = self.modules.load(name.module)?.constructor(name.item);
        ctor.ok_or_else(|| self.modules.stale(self.owner, name))
    }

    fn curried_constructor(&mut self) -> Result<Value, Error> {
        let ctor = self.constructor(self.owner)?;
        let fields: Vec<Var> = (0..ctor.arity()).map(|_| self.frame.supply.var(None)).collect();
        let built = Value::Prim(Prim::Construct(ctor), fields.iter().copied().map(Value::Var).collect());
        Ok(fields.into_iter().rev().fold(built, |body, field| Value::lambda(vec![field], Term::value(body))))
    }

    fn identity(&mut self) -> Value {
        let var = self.frame.supply.var(None);
        Value::lambda(vec![var], Term::value(Value::Var(var)))
    }

    fn lambda(&mut self, parameters: &[Text], body: &'a Expr, goal: Goal) -> Result<Value, Error> {
        self.scoped(|this| {
            let parameters = parameters.iter().map(|&name| this.parameter(name)).collect();
            Ok(Value::lambda(parameters, this.closed(body, goal)?))
        })
    }

    fn literal(&mut self, literal: &'a corefn::Literal<Expr>) -> Result<Value, Error> {
        Ok(match literal {
            corefn::Literal::Scalar(scalar) => Value::Literal(*scalar),
            corefn::Literal::Array(elements) => Value::Prim(Prim::Array, self.values(elements)?),
            corefn::Literal::Record(fields) => record(self.fields(fields)?),
        })
    }

    fn fields(&mut self, fields: &'a [(Text, Expr)]) -> Result<Vec<(Text, Value)>, Error> {
        let field = |(label, value): &'a (Text, Expr)| match value {
            // The thunk of a superclass.
            Expr::Abs(parameter, body) if parameter.as_bytes() == UNUSED => {
                Ok((*label, self.lambda(&[], body, Goal::Evaluate)?))
            }
            _ => Ok((*label, self.value(value)?)),
        };
        fields.iter().map(field).collect()
    }

    fn update(
        &mut self,
        old: &'a Expr,
        kept: Option<&[Text]>,
        changes: &'a [(Text, Expr)],
    ) -> Result<Value, Error> {
        let old = self.value(old)?;
        let old = self.shared(old);
        let changes = self.fields(changes)?;
        Ok(match kept {
            Some(kept) => {
                let kept =
                    kept.iter().map(|&label| (label, Value::Prim(Prim::Get(label), vec![old.clone()])));
                record(kept.chain(changes).collect())
            }
            None => {
                let (labels, values) = Labels::split(changes);
                Value::Prim(Prim::Set(labels), [old].into_iter().chain(values).collect())
            }
        })
    }
}

fn record(fields: Vec<(Text, Value)>) -> Value {
    let (labels, values) = Labels::split(fields);
    Value::Prim(Prim::Record(labels), values)
}

fn is_undefined(name: Name) -> bool {
    matches!(name.parts(), (b"Prim", b"undefined"))
}

fn text(text: impl AsRef<[u8]>) -> Value {
    Value::Literal(Literal::String(Text::new(text)))
}
