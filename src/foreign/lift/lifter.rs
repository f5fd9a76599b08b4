//! The state of one lifting: the steps that are pending, and what each local stands for.

use rustc_hash::FxHashMap;

use crate::foreign::facts::{Facts, Place};
use crate::foreign::lines::Definition;
use crate::foreign::syntax::{Function, LocalId, VARARGS};
use crate::ir::{IntModel, Labels, Literal, Op, SourcePos, Term, Text, Value, Var, VarSupply};

/// What keeps an expression from being lifted, as a noun phrase.
pub struct Refusal(pub &'static str);

pub type Lifted<T> = Result<T, Refusal>;

pub const NIL: Value = Value::Literal(Literal::Nil);

/// What an expression evidently gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Integer,
    /// Anything but `nil` and `false`.
    Truthy,
    Unknown,
}

/// What the code from here on depends on.
#[derive(Clone, Default)]
pub struct Guards {
    pub tested: Vec<LocalId>,
    /// The variables with lower ids were bound before the latest test.
    pub earlier_ids: usize,
}

pub struct Lifter<'f, 'a> {
    pub facts: &'f Facts<'a>,
    pub ints: IntModel,
    pub definition: Definition<'f>,
    /// The position of the expression that was begun or ended last.
    pub here: SourcePos,
    pub supply: VarSupply,
    /// What has to run before the term that is being built.
    pub pending: Vec<(Vec<Var>, Term)>,
    /// The value of each inner local, or its cell if it is assigned.
    pub locals: FxHashMap<LocalId, Value>,
    pub kinds: FxHashMap<LocalId, Kind>,
    pub guards: Guards,
    /// What a `break` does.
    pub on_break: Option<Term>,
}

pub fn cell_label() -> Text {
    Text::new("value")
}

pub fn string(text: Text) -> Value {
    Value::Literal(Literal::String(text))
}

impl<'f, 'a> Lifter<'f, 'a> {
    pub fn new(facts: &'f Facts<'a>, ints: IntModel, definition: Definition<'f>) -> Self {
        Lifter {
            facts,
            ints,
            definition,
            here: SourcePos::UNKNOWN,
            supply: VarSupply::default(),
            pending: Vec::new(),
            locals: FxHashMap::default(),
            kinds: FxHashMap::default(),
            guards: Guards::default(),
            on_break: None,
        }
    }

    /// Builds a term that holds whatever `build` leaves pending.
    pub fn nested(&mut self, build: impl FnOnce(&mut Self) -> Lifted<Term>) -> Lifted<Term> {
        let mark = self.pending.len();
        let last = build(self)?;
        Ok(Term::sequence(self.pending.drain(mark..), last))
    }

    pub fn run(&mut self, term: Term) {
        self.pending.push((Vec::new(), term));
    }

    pub fn bind(&mut self, name: Option<Text>, term: Term) -> Value {
        let var = Var { pos: self.here, ..self.supply.var(name) };
        self.pending.push((vec![var], term));
        Value::Var(var)
    }

    /// The first result of `term`.
    pub fn result(&mut self, term: Term) -> Value {
        match term {
            Term::Values(mut values) if values.len() == 1 => values.remove(0),
            term => self.bind(None, term),
        }
    }

    /// The first result of `term`, in a form that can be used twice.
    pub fn shared(&mut self, name: Option<Text>, term: Term) -> Value {
        match &term {
            Term::Values(values) => match values.as_slice() {
                [atom @ (Value::Var(_) | Value::Literal(_) | Value::Global(_))] => atom.clone(),
                _ => self.bind(name, term),
            },
            _ => self.bind(name, term),
        }
    }

    pub fn name(&self, local: LocalId) -> Option<Text> {
        Some(self.facts.file.locals[local.0].name)
    }

    pub fn declare(&mut self, local: LocalId, mut term: Term) {
        if self.facts.is_variable(local) {
            let (labels, contents) = Labels::split(vec![(cell_label(), self.result(term))]);
            term = Term::Op(Op::NewTable(labels), contents);
        }
        let value = self.shared(self.name(local), term);
        self.locals.insert(local, value);
    }

    pub fn inner_local(&self, local: LocalId) -> Lifted<Value> {
        let value = self.locals.get(&local).ok_or(Refusal("a local of an enclosing block"))?;
        Ok(value.clone().at(self.here))
    }

    pub fn read(&self, local: LocalId) -> Lifted<Term> {
        Ok(match self.facts.locals[local.0].place {
            Some(Place::Slot(global)) => Term::Op(Op::Load(global), Vec::new()),
            Some(place) => Term::value(Value::Global(place.global().at(self.here))),
            None if self.facts.is_variable(local) => {
                Term::Op(Op::Read, vec![self.inner_local(local)?, string(cell_label())])
            }
            None => Term::value(self.inner_local(local)?),
        })
    }

    pub fn function(&mut self, function: &'a Function) -> Lifted<Value> {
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
