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
pub mod intrinsic;
mod statement;

use rustc_hash::FxHashMap;

use crate::ir::{IntModel, Labels, Literal, Op, SourcePos, Term, Text, Value, Var, VarSupply, cells};

use super::facts::{Facts, Place};
use super::lines::Definition;
use super::syntax::{Expr, Function, LocalId, VARARGS};

/// What keeps an expression from being lifted, as a noun phrase.
pub struct Refusal(pub &'static str);

type Lifted<T> = Result<T, Refusal>;

/// Longer code is too large to inline, so lifting it would only cost time.
const MAX_LIFTED_BYTES: usize = 32 << 10;

const NIL: Value = Value::Literal(Literal::Nil);

/// A term with one result.
pub fn lift<'a>(facts: &Facts<'a>, ints: IntModel, definition: Definition, expr: &'a Expr) -> Lifted<Term> {
    if expr.span.len() > MAX_LIFTED_BYTES {
        return Err(Refusal("more than 32 KiB of code"));
    }
    let mut lifter = Lifter {
        facts,
        ints,
        definition,
        here: SourcePos::UNKNOWN,
        supply: VarSupply::default(),
        pending: Vec::new(),
        locals: FxHashMap::default(),
        kinds: FxHashMap::default(),
        guards: guard::Guards::default(),
        on_break: None,
    };
    let mut term = lifter.nested(|this| this.single(expr))?;
    cells::promote(&mut term);
    Ok(term)
}

struct Lifter<'f, 'a> {
    facts: &'f Facts<'a>,
    ints: IntModel,
    definition: Definition<'f>,
    /// The position of the expression that was begun or ended last.
    here: SourcePos,
    supply: VarSupply,
    /// What has to run before the term that is being built.
    pending: Vec<(Vec<Var>, Term)>,
    /// The value of each inner local, or its cell if it is assigned.
    locals: FxHashMap<LocalId, Value>,
    kinds: FxHashMap<LocalId, expression::Kind>,
    guards: guard::Guards,
    /// What a `break` does.
    on_break: Option<Term>,
}

fn cell_label() -> Text {
    Text::new("value")
}

fn string(text: Text) -> Value {
    Value::Literal(Literal::String(text))
}

impl<'a> Lifter<'_, 'a> {
    /// Builds a term that holds whatever `build` leaves pending.
    fn nested(&mut self, build: impl FnOnce(&mut Self) -> Lifted<Term>) -> Lifted<Term> {
        let mark = self.pending.len();
        let last = build(self)?;
        Ok(Term::sequence(self.pending.drain(mark..), last))
    }

    fn run(&mut self, term: Term) {
        self.pending.push((Vec::new(), term));
    }

    fn bind(&mut self, name: Option<Text>, term: Term) -> Value {
        let var = Var { pos: self.here, ..self.supply.var(name) };
        self.pending.push((vec![var], term));
        Value::Var(var)
    }

    /// The first result of `term`.
    fn result(&mut self, term: Term) -> Value {
        match term {
            Term::Values(mut values) if values.len() == 1 => values.remove(0),
            term => self.bind(None, term),
        }
    }

    /// The first result of `term`, in a form that can be used twice.
    fn shared(&mut self, name: Option<Text>, term: Term) -> Value {
        match &term {
            Term::Values(values) => match values.as_slice() {
                [atom @ (Value::Var(_) | Value::Literal(_) | Value::Global(_))] => atom.clone(),
                _ => self.bind(name, term),
            },
            _ => self.bind(name, term),
        }
    }

    fn name(&self, local: LocalId) -> Option<Text> {
        Some(self.facts.file.locals[local.0].name)
    }

    fn declare(&mut self, local: LocalId, mut term: Term) {
        if self.facts.is_variable(local) {
            let (labels, contents) = Labels::split(vec![(cell_label(), self.result(term))]);
            term = Term::Op(Op::NewTable(labels), contents);
        }
        let value = self.shared(self.name(local), term);
        self.locals.insert(local, value);
    }

    fn inner_local(&self, local: LocalId) -> Lifted<Value> {
        let value = self.locals.get(&local).ok_or(Refusal("a local of an enclosing block"))?;
        Ok(value.clone().at(self.here))
    }

    fn read(&self, local: LocalId) -> Lifted<Term> {
        Ok(match self.facts.locals[local.0].place {
            Some(Place::Slot(global)) => Term::Op(Op::Load(global), Vec::new()),
            Some(place) => Term::value(Value::Global(place.global().at(self.here))),
            None if self.facts.is_variable(local) => {
                Term::Op(Op::Read, vec![self.inner_local(local)?, string(cell_label())])
            }
            None => Term::value(self.inner_local(local)?),
        })
    }

    fn function(&mut self, function: &'a Function) -> Lifted<Value> {
        if function.is_variadic {
            return Err(Refusal(VARARGS));
        }
        let params: Vec<Var> =
            function.params.iter().map(|&param| self.supply.var(self.name(param))).collect();
        let outer_guards = self.guards.clone();
        let body = self.nested(|this| {
            for (&param, &var) in function.params.iter().zip(&params) {
                this.declare(param, Term::value(Value::Var(var)));
            }
            this.function_body(&function.body)
        })?;
        self.guards = outer_guards;
        Ok(Value::lambda(params, body))
    }
}
