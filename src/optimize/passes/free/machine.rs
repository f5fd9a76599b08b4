//! Follows an interpreter's code for one shape of command, to see where the continuation goes. Whatever does not depend
//! on the shape or hold the continuation is written out as it stands, for the e-graph to simplify.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::commands::Definitions;
use super::copying;
use super::forms::own;
use super::interpreters::{Interpreter, Target};
use super::symbols::{Entry, Env, Stack, Symbol};
use crate::ir::{
    Effect, Global, Labels, Lambda, Literal, Op, Prim, Program, Term, Value, Var, VarSupply, fold,
};
use crate::optimize::analysis::effects::Effects;
use crate::optimize::limits::{FOLLOWED_STEPS, FOLLOWED_STEPS_PER_NODE, SMALL_RESULT_NODES};

pub enum Stop {
    /// The path cannot be followed.
    Lost,
    /// It takes the command for one of another type.
    Mistyped,
}

pub type Followed<T> = Result<T, Stop>;

/// Where a stretch of code without branches ends.
pub enum End<'p> {
    Results(Vec<Symbol<'p>>),
    /// A tail call, a failure, or a jump to a loop that is kept.
    Last(Term),
    /// A branch on something unknown, or a loop that is kept.
    Fork(&'p Term, Env<'p>, Stack<'p>),
    /// The interpreter asks for the next command of this action.
    Again(Symbol<'p>, Env<'p>),
    /// A tail call of `perform`, or of an action with a continuation that holds the command's.
    Run(Value, Vec<Symbol<'p>>),
    /// The handler's result for the first arguments is run with the second.
    Nested(Vec<Symbol<'p>>, Vec<Symbol<'p>>),
}

/// What a call leads to.
enum Next<'p> {
    Enter(&'p Term, Env<'p>),
    Return(Vec<Symbol<'p>>),
    End(End<'p>),
}

pub struct Machine<'p, 'm> {
    pub interpreter: &'p Interpreter<'p>,
    pub supply: &'m mut VarSupply,
    /// The code written so far on this path, since its last branch.
    pub written: Vec<(Vec<Var>, Term)>,
    /// Nothing on this path has had an effect, so the interpreter could still take it from the start.
    pub is_repeatable: bool,
    /// The step's variable for each of the interpreter's own.
    pub inputs: IndexMap<Var, Var>,
    /// Calls of the handler are not followed.
    pub stops_at_handler: bool,
    constants: Definitions<'p>,
    effects: &'m Effects<'m>,
    /// What each pinned variable stands for.
    pinned: FxHashMap<Var, Value>,
    view: Global,
    perform: Global,
    fuel: usize,
}

impl<'p, 'm> Machine<'p, 'm> {
    pub fn new(
        program: &'p Program,
        effects: &'m Effects,
        interpreter: &'p Interpreter,
        supply: &'m mut VarSupply,
    ) -> Self {
        Machine {
            interpreter,
            supply,
            written: Vec::new(),
            is_repeatable: true,
            inputs: IndexMap::new(),
            stops_at_handler: false,
            constants: Definitions { program, locals: FxHashMap::default() },
            effects,
            pinned: FxHashMap::default(),
            view: own("view"),
            perform: own("perform"),
            fuel: FOLLOWED_STEPS + FOLLOWED_STEPS_PER_NODE * interpreter.size,
        }
    }

    pub fn run(&mut self, mut term: &'p Term, mut env: Env<'p>, mut stack: Stack<'p>) -> Followed<End<'p>> {
        loop {
            self.spend(1)?;
            let count = stack.split().map(|waiting| waiting.0.0.len());
            let next = match term {
                Term::LetValues(..) if count.is_none() && std::ptr::eq(term, self.interpreter.term) => {
                    Next::End(End::Again(self.symbol(self.interpreter.action, &env)?, env))
                }
                Term::LetValues(vars, first, rest) => {
                    stack = stack.with((vars, rest, env.clone()));
                    Next::Enter(first, env)
                }
                _ => self.step(term, env, &stack)?,
            };
            (term, env) = match (next, stack.clone().split()) {
                (Next::Enter(term, env), _) => (term, env),
                (Next::End(end), _) => return Ok(end),
                (Next::Return(results), None) => return Ok(End::Results(results)),
                (Next::Return(results), Some(((vars, rest, env), outer))) => {
                    stack = outer.clone();
                    (*rest, self.bind(env, vars, results))
                }
            };
        }
    }

    /// Follows a tail call.
    pub fn apply(&mut self, callee: Symbol<'p>, arguments: Vec<Symbol<'p>>) -> Followed<End<'p>> {
        match self.call(callee, arguments, &Stack::EMPTY)? {
            Next::Enter(term, env) => self.run(term, env, Stack::EMPTY),
            Next::Return(results) => Ok(End::Results(results)),
            Next::End(end) => Ok(end),
        }
    }

    fn step(&mut self, term: &'p Term, env: Env<'p>, stack: &Stack<'p>) -> Followed<Next<'p>> {
        let mut operands = term.operands().map(|it| self.symbol(it, &env)).collect::<Followed<Vec<_>>>()?;
        Ok(match term {
            Term::Values(_) => Next::Return(operands),
            Term::Call(..) => self.call(operands.remove(0), operands, stack)?,
            Term::Op(Op::Pin | Op::Coerce, _) if !matches!(operands[0], Symbol::Plain(_)) => {
                Next::Return(operands)
            }
            Term::Op(op @ (Op::Pin | Op::Coerce), _) => {
                let (var, values) = (self.supply.var(None), values(&operands)?);
                self.pinned.insert(var, self.unpinned(&values[0]));
                self.written.push((vec![var], Term::Op(*op, values)));
                Next::Return(vec![Symbol::Plain(Value::Var(var))])
            }
            Term::Op(op, _) => self.write(Term::Op(*op, values(&operands)?), stack),
            Term::Fail(_, pos) => Next::End(End::Last(Term::Fail(values(&operands)?.remove(0), *pos))),
            Term::If(_, yes, no) if let Some(known) = self.literal(&operands[0]) => {
                Next::Enter(if known.is_truthy() { yes } else { no }, env)
            }
            Term::Case(_, arms, default) if !matches!(operands[0], Symbol::Plain(_)) => {
                let Symbol::Data(Prim::Construct(ctor), fields, _) = &operands[0] else {
                    return Err(mismatch(&operands[0]));
                };
                match (arms.iter().find(|arm| arm.ctor == *ctor), default) {
                    (Some(arm), _) => Next::Enter(&arm.body, self.bind(&env, &arm.fields, fields.to_vec())),
                    _ if arms.iter().any(|arm| arm.ctor.data != ctor.data) => return Err(Stop::Mistyped),
                    (None, Some(default)) => Next::Enter(default, env),
                    (None, None) => return Err(Stop::Lost),
                }
            }
            Term::Join(label, params, body, scope) => {
                Next::Enter(scope, env.with(Entry::Target(Target { label: *label, params, body })))
            }
            Term::Loop(label, params, _, body) if values(&operands).is_err() => {
                let env = env.with(Entry::Target(Target { label: *label, params, body }));
                Next::Enter(body, self.bind(&env, params, operands))
            }
            Term::Jump(label, _) => match env.label(*label) {
                Some((Entry::Kept(_, kept), _)) => {
                    Next::End(End::Last(Term::Jump(*kept, values(&operands)?)))
                }
                Some((Entry::Target(target), env)) => {
                    Next::Enter(target.body, self.bind(env, target.params, operands))
                }
                _ => {
                    let target =
                        self.interpreter.targets.iter().find(|it| it.label == *label).ok_or(Stop::Lost)?;
                    Next::Enter(target.body, self.bind(&Env::EMPTY, target.params, operands))
                }
            },
            // With several results, following each path shows which of them are the state as it was.
            _ if stack.split().is_some_and(|waiting| waiting.0.0.len() <= 1)
                && let Some(copy) = self.copy(term, &env)? =>
            {
                self.write(copy, stack)
            }
            _ => Next::End(End::Fork(term, env, stack.clone())),
        })
    }

    fn call(
        &mut self,
        callee: Symbol<'p>,
        mut arguments: Vec<Symbol<'p>>,
        stack: &Stack<'p>,
    ) -> Followed<Next<'p>> {
        let is_tail = stack.split().is_none();
        let function = match callee {
            Symbol::Continuation if arguments.len() == 1 => {
                return Ok(Next::Return(vec![Symbol::Resumed(arguments.remove(0).into())]));
            }
            Symbol::Handled(given) if is_tail => {
                return Ok(Next::End(End::Nested(given.to_vec(), arguments)));
            }
            Symbol::Closure(lambda, env, _) => {
                return Ok(Next::Enter(&lambda.body, self.bind(&env, &lambda.params, arguments)));
            }
            Symbol::Plain(function) => function,
            _ => return Err(mismatch(&callee)),
        };
        let (root, given) = (self.unpinned(&function), values(&arguments));
        match root {
            Value::Global(global) if global == self.view => return Err(Stop::Lost),
            Value::Global(global) if global == self.interpreter.owner && self.stops_at_handler => {
                return Ok(Next::Return(vec![Symbol::Handled(arguments.into())]));
            }
            _ => {}
        }
        let is_passed =
            |it: &Symbol| it.value().is_some() || matches!(it, Symbol::Closure(k, ..) if k.params.len() == 2);
        let runs_action =
            root == Value::Global(self.perform) || given.is_err() && arguments.iter().all(is_passed);
        if self.stops_at_handler && is_tail && runs_action {
            return Ok(Next::End(End::Run(root, arguments)));
        }
        match self.known_function(&root) {
            Some(lambda)
                if given.is_err() || lambda.body.size() <= SMALL_RESULT_NODES && !has_call(&lambda.body) =>
            {
                Ok(Next::Enter(&lambda.body, self.bind(&Env::EMPTY, &lambda.params, arguments)))
            }
            _ => Ok(self.write(Term::Call(function, given?), stack)),
        }
    }

    fn known_function(&self, value: &Value) -> Option<&'p Lambda> {
        match self.constant(value)? {
            Value::Lambda(lambda) => Some(lambda),
            _ => None,
        }
    }

    /// The form of a top-level constant, or of a field of one.
    fn constant(&self, value: &Value) -> Option<&'p Value> {
        let defined = match value {
            Value::Global(global) => self.constants.program.bindings.get(global)?.term()?.only_value()?,
            Value::Prim(Prim::Get(label), record) => match self.constant(&record[0])? {
                Value::Prim(Prim::Record(labels), fields) => &fields[labels.position(*label)?],
                _ => return None,
            },
            _ => return None,
        };
        Some(self.constants.form(defined))
    }

    /// Writes out a term whose results are unknown.
    fn write(&mut self, term: Term, stack: &Stack<'p>) -> Next<'p> {
        self.is_repeatable &= self.effects.of_term(&term) != Effect::Any;
        let Some(((waiting, ..), _)) = stack.split() else { return Next::End(End::Last(term)) };
        let (vars, results) = self.fresh(waiting);
        self.written.push((vars, term));
        Next::Return(results)
    }

    /// New variables in the place of `old`.
    pub fn fresh(&mut self, old: &[Var]) -> (Vec<Var>, Vec<Symbol<'p>>) {
        let new = |var: &Var| Var { id: self.supply.label().0, ..*var };
        old.iter().map(new).map(|var| (var, Symbol::Plain(Value::Var(var)))).unzip()
    }

    pub fn bind(&mut self, env: &Env<'p>, vars: &[Var], symbols: Vec<Symbol<'p>>) -> Env<'p> {
        let symbols =
            symbols.into_iter().chain(std::iter::repeat(Symbol::Plain(Value::Literal(Literal::Nil))));
        (vars.iter().zip(symbols))
            .fold(env.clone(), |env, (&var, symbol)| env.with(Entry::Var(var, self.share(symbol))))
    }

    /// The same, in a form that may be repeated.
    fn share(&mut self, symbol: Symbol<'p>) -> Symbol<'p> {
        match symbol {
            Symbol::Plain(value @ Value::Prim(..)) if self.constant(&value).is_none() => {
                Symbol::Plain(self.name(value))
            }
            _ => symbol,
        }
    }

    fn name(&mut self, value: Value) -> Value {
        let var = self.supply.var(None);
        self.written.push((vec![var], Term::value(value)));
        Value::Var(var)
    }

    pub fn var(&mut self, var: Var, env: &Env<'p>) -> Symbol<'p> {
        if let Some(symbol) = env.var(var) {
            return symbol.clone();
        }
        let input = Value::Var(*self.inputs.entry(var).or_insert_with(|| self.supply.var(var.name)));
        let Some(&Value::Prim(prim @ Prim::Record(labels), ref fields)) =
            self.interpreter.records.get(&var).copied()
        else {
            return Symbol::Plain(input);
        };
        let field = |(&label, field): (_, &'p Value)| match (
            field,
            Value::Prim(Prim::Get(label), vec![input.clone()]),
        ) {
            (Value::Lambda(lambda), read) => Symbol::Closure(lambda, Env::EMPTY, Some(read)),
            (Value::Global(_), _) => Symbol::Plain(field.clone()),
            (_, read) => Symbol::Plain(read),
        };
        Symbol::Data(prim, labels.as_slice().iter().zip(fields).map(field).collect(), Some(input))
    }

    pub fn symbol(&mut self, value: &'p Value, env: &Env<'p>) -> Followed<Symbol<'p>> {
        let (prim, operands) = match value {
            Value::Var(var) => {
                return Ok(match self.var(*var, env) {
                    Symbol::Plain(known) => Symbol::Plain(known.at(var.pos)),
                    other => other,
                });
            }
            Value::Literal(_) | Value::Global(_) => return Ok(Symbol::Plain(value.clone())),
            Value::Lambda(lambda) => {
                let copy = self.copy_value(value, env)?.map(|copy| self.name(copy));
                return Ok(Symbol::Closure(lambda, env.clone(), copy));
            }
            Value::Prim(prim, operands) => (*prim, operands),
        };
        // Nothing may be written for an operand that might not be evaluated.
        if prim.is_conditional() {
            let first = self.symbol(&operands[0], env)?;
            return match (prim, self.literal(&first).map(Literal::is_truthy)) {
                (Prim::And, Some(false)) | (Prim::Or, Some(true)) => Ok(first),
                (Prim::Select, Some(false)) => self.symbol(&operands[2], env),
                (_, Some(_)) => self.symbol(&operands[1], env),
                (_, None) => self.copy_value(value, env)?.map(Symbol::Plain).ok_or(Stop::Lost),
            };
        }
        let operands = operands.iter().map(|it| self.symbol(it, env)).collect::<Followed<Vec<_>>>()?;
        self.operation(prim, operands)
    }

    fn operation(&mut self, prim: Prim, operands: Vec<Symbol<'p>>) -> Followed<Symbol<'p>> {
        let literal = |literal| Ok(Symbol::Plain(Value::Literal(literal)));
        if let (Prim::RecordGet | Prim::RecordHas, [record, label]) = (prim, &operands[..])
            && let Some(Literal::String(label)) = self.literal(label)
            && let Some(labels) = self.labels(record)
        {
            return match prim {
                Prim::RecordHas => literal(Literal::Boolean(labels.position(label).is_some())),
                _ => self.operation(Prim::Get(label), vec![record.clone()]),
            };
        }
        match (prim, operands.first()) {
            (Prim::Construct(_) | Prim::Record(_), _) => {
                let fields: Vec<_> = operands.into_iter().map(|field| self.share(field)).collect();
                let value = values(&fields).ok().map(|fields| self.name(Value::Prim(prim, fields)));
                Ok(Symbol::Data(prim, fields.into(), value))
            }
            (Prim::Is(wanted), Some(Symbol::Data(Prim::Construct(ctor), ..))) if ctor.data == wanted.data => {
                literal(Literal::Boolean(*ctor == wanted))
            }
            (Prim::Field(wanted, at), Some(Symbol::Data(Prim::Construct(ctor), fields, _)))
                if ctor.data == wanted.data =>
            {
                if *ctor == wanted {
                    Ok(fields[at as usize].clone())
                } else {
                    Err(Stop::Lost)
                }
            }
            (Prim::Get(label), Some(Symbol::Data(Prim::Record(labels), fields, _))) => {
                labels.position(label).map(|at| fields[at].clone()).ok_or(Stop::Lost)
            }
            (Prim::Is(_) | Prim::Field(..) | Prim::Get(_), Some(other))
                if !matches!(other, Symbol::Plain(_)) =>
            {
                Err(mismatch(other))
            }
            _ => {
                let known: Option<Vec<Literal>> = operands.iter().map(|it| self.literal(it)).collect();
                match known.filter(|_| prim.is_test()).and_then(|known| fold::prim(prim, &known)) {
                    Some(result) => literal(result),
                    None => Ok(Symbol::Plain(Value::Prim(prim, values(&operands)?))),
                }
            }
        }
    }

    fn labels(&self, record: &Symbol) -> Option<Labels> {
        match record {
            Symbol::Data(Prim::Record(labels), ..) => Some(*labels),
            Symbol::Plain(value) if let Value::Prim(Prim::Record(labels), _) = self.constant(value)? => {
                Some(*labels)
            }
            _ => None,
        }
    }

    fn literal(&self, symbol: &Symbol) -> Option<Literal> {
        match self.unpinned(&symbol.value()?) {
            Value::Literal(literal) => Some(literal),
            _ => None,
        }
    }

    fn unpinned(&self, value: &Value) -> Value {
        match value {
            Value::Var(var) => self.pinned.get(var).unwrap_or(value).clone(),
            _ => value.clone(),
        }
    }

    /// Whether both are the same value at run time.
    pub fn is_same(&self, one: &Symbol, other: &Symbol) -> bool {
        one.value()
            .zip(other.value())
            .is_some_and(|(one, other)| self.unpinned(&one) == self.unpinned(&other))
    }

    /// `None` if the term holds the continuation or an interpreter, or if a jump leaves it.
    fn copy(&mut self, term: &Term, env: &Env<'p>) -> Followed<Option<Term>> {
        self.spend(term.size())?;
        let mut has_view = false;
        term.for_each_global(&mut |global| has_view |= global == self.view);
        let free = copying::free_vars(&[], term).into_iter();
        let given: Option<FxHashMap<Var, Value>> =
            free.map(|var| Some((var, self.var(var, env).value()?))).collect();
        Ok(given
            .filter(|_| !has_view && !jumps_out(term))
            .map(|given| term.transplanted(self.supply, &given)))
    }

    fn copy_value(&mut self, value: &Value, env: &Env<'p>) -> Followed<Option<Value>> {
        Ok(self.copy(&Term::value(value.clone()), env)?.and_then(|copy| copy.only_value().cloned()))
    }

    fn spend(&mut self, steps: usize) -> Followed<()> {
        self.fuel = self.fuel.saturating_sub(steps);
        if self.fuel == 0 { Err(Stop::Lost) } else { Ok(()) }
    }
}

pub fn values(symbols: &[Symbol]) -> Followed<Vec<Value>> {
    symbols.iter().map(|symbol| symbol.value().ok_or(Stop::Lost)).collect()
}

/// Why the symbol cannot be used as the code wants to.
fn mismatch(symbol: &Symbol) -> Stop {
    if matches!(symbol, Symbol::Data(..) | Symbol::Closure(..)) { Stop::Mistyped } else { Stop::Lost }
}

fn has_call(term: &Term) -> bool {
    matches!(term, Term::Call(..)) || term.children().any(has_call)
}

fn jumps_out(term: &Term) -> bool {
    let (mut declared, mut found) = (Vec::new(), false);
    term.walk(&mut |term| match term {
        Term::Join(label, ..) | Term::Loop(label, ..) => declared.push(*label),
        Term::Jump(label, _) => found |= !declared.contains(label),
        _ => {}
    });
    found
}
