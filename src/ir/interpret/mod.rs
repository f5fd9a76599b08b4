//! The reference interpreter: what a program means, whatever the optimizer and the Lua backend make of it.
//!
//! `(let (p (host "print")) (() (call p "hi")) 3)` has the trace `(print "hi")` and the result `3`.
//!
//! It is stricter than Lua. Where the IR leaves the behaviour open, as for a primitive on operands of the wrong
//! type, it stops with [`Error::Undefined`].

mod host;
mod object;
mod operations;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use miette::Diagnostic;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use thiserror::Error;

use super::{Body, Entry, Global, Label, Lambda, Literal, Op, Program, Term, Text, Value, Var};
pub use object::Datum;
use object::{Closure, Object};

/// How many unfinished `LetValues` there may be. Tail calls add none.
const MAX_DEPTH: usize = 100_000;

/// All that can be observed of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub trace: Vec<Event>,
    /// The results, or the value raised.
    pub result: Result<Vec<Datum>, Datum>,
}

/// A call of a host function that has an effect: `print` or `io.write`.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub function: Text,
    pub arguments: Vec<Datum>,
}

/// Why a run has no outcome.
#[derive(Clone, Debug, PartialEq, Eq, Error, Diagnostic)]
pub enum Error {
    #[error("the interpreter ran out of fuel or stack")]
    #[diagnostic(help("the program may not terminate"))]
    Exhausted,
    #[error("the interpreter cannot run {0}")]
    #[diagnostic(help("it knows only IR and a few of Lua's functions; run the generated Lua instead"))]
    CannotRun(String),
    #[error("the program has no defined meaning: {0}")]
    #[diagnostic(help("the IR is ill-typed, or an operation has left the branch that guards it"))]
    Undefined(String),
}

/// Initialises the bindings and runs the entry, in at most `fuel` steps. A module's results are its exports.
pub fn run(program: &Program, fuel: u64) -> Result<Outcome, Error> {
    let entry = match &program.entry {
        Entry::Application(main) => Term::Call(Value::Global(*main), Vec::new()),
        Entry::Module(exports) => {
            Term::Values(exports.iter().map(|export| Value::Global(export.1)).collect())
        }
    };
    evaluate(program, &entry, fuel)
}

/// Like [`run`], with a closed term in place of the entry.
pub fn evaluate(program: &Program, term: &Term, fuel: u64) -> Result<Outcome, Error> {
    let (captures, trace) = Default::default();
    let globals = FxHashMap::with_capacity_and_hasher(program.bindings.len(), FxBuildHasher);
    let running = FxHashSet::with_capacity_and_hasher(program.bindings.len(), FxBuildHasher);
    let mut machine = Machine { program, globals, running, captures, trace, fuel, depth: 0 };
    let result = match machine.initialise().and_then(|()| machine.nested(term, &mut Frame::default())) {
        Ok(results) => Ok(machine.snapshots(&results)?),
        Err(Stop::Raised(raised)) => Err(machine.snapshot(&raised)?),
        Err(Stop::Error(error)) => return Err(error),
    };
    Ok(Outcome { trace: machine.trace, result })
}

enum Stop<'p> {
    Raised(Object<'p>),
    Error(Error),
}

impl From<Error> for Stop<'_> {
    fn from(error: Error) -> Self {
        Stop::Error(error)
    }
}

impl Stop<'_> {
    fn raise(message: &str) -> Self {
        Stop::Raised(Object::string(message))
    }
}

type Results<'p> = Result<Vec<Object<'p>>, Stop<'p>>;

/// One call of a function. Ids are unique within a binding, so it needs no scopes.
#[derive(Default)]
struct Frame<'p> {
    /// `None` outside any function.
    closure: Option<Rc<Closure<'p>>>,
    vars: FxHashMap<u32, Object<'p>>,
    labels: FxHashMap<Label, (&'p [Var], &'p Term)>,
}

impl<'p> Frame<'p> {
    /// Starts a call, in place of the one before.
    fn enter(&mut self, closure: Rc<Closure<'p>>, arguments: Vec<Object<'p>>) {
        self.vars.clear();
        self.labels.clear();
        self.bind(&closure.lambda.params, arguments);
        self.closure = Some(closure);
    }

    fn bind(&mut self, vars: &[Var], objects: impl IntoIterator<Item = Object<'p>>) {
        let padded = objects.into_iter().chain(std::iter::repeat(Object::NIL));
        self.vars.extend(vars.iter().map(|var| var.id).zip(padded));
    }

    fn get(&self, id: u32) -> Result<Object<'p>, Error> {
        let found = self.vars.get(&id).or_else(|| self.closure.as_ref()?.captured(id));
        found.cloned().ok_or_else(|| Error::Undefined(format!("variable {id} is not bound")))
    }
}

/// How a term ends. A tail call is handed back, so that it takes no stack.
enum Exit<'p> {
    Return(Vec<Object<'p>>),
    Call(Object<'p>, Vec<Object<'p>>),
}

struct Machine<'p> {
    program: &'p Program,
    globals: FxHashMap<Global, Object<'p>>,
    /// The lazy bindings that have started.
    running: FxHashSet<Global>,
    /// The free variables of the lambdas seen so far.
    captures: FxHashMap<*const Lambda, Rc<[u32]>>,
    trace: Vec<Event>,
    fuel: u64,
    depth: usize,
}

impl<'p> Machine<'p> {
    fn spend(&mut self, steps: usize) -> Result<(), Error> {
        self.fuel = self.fuel.checked_sub(steps as u64).ok_or(Error::Exhausted)?;
        Ok(())
    }

    fn initialise(&mut self) -> Result<(), Stop<'p>> {
        for (&name, binding) in &self.program.bindings {
            let object = match &binding.body {
                Body::Term(_) | Body::Lazy(_) => self.force(name)?,
                Body::Lua(_) => Object::Foreign(name.0),
                Body::Statements(_) => {
                    return Err(Error::CannotRun(format!("{name}, which is Lua source")).into());
                }
                Body::Slot => continue,
            };
            self.globals.insert(name, object);
        }
        Ok(())
    }

    fn force(&mut self, name: Global) -> Result<Object<'p>, Stop<'p>> {
        if let Some(object) = self.globals.get(&name) {
            return Ok(object.clone());
        }
        if !self.running.insert(name) {
            return Err(Stop::raise(&format!("{name} was needed before it finished initializing")));
        }
        let term = self.program.bindings.get(&name).and_then(|binding| binding.term());
        let term = term.ok_or_else(|| Error::Undefined(format!("{name} cannot be forced")))?;
        let object = self.nested(term, &mut Frame::default())?.into_iter().next().unwrap_or(Object::NIL);
        self.globals.insert(name, object.clone());
        Ok(object)
    }

    fn deeper(&mut self, run: impl FnOnce(&mut Self) -> Results<'p>) -> Results<'p> {
        if self.depth == MAX_DEPTH {
            return Err(Error::Exhausted.into());
        }
        self.depth += 1;
        let results = run(self);
        self.depth -= 1;
        results
    }

    /// Runs a term that is not in tail position.
    fn nested(&mut self, term: &'p Term, frame: &mut Frame<'p>) -> Results<'p> {
        self.deeper(|machine| match machine.term(term, frame)? {
            Exit::Return(results) => Ok(results),
            Exit::Call(callee, arguments) => machine.call(callee, arguments),
        })
    }

    fn call(&mut self, mut callee: Object<'p>, mut arguments: Vec<Object<'p>>) -> Results<'p> {
        let mut frame = Frame::default();
        loop {
            let closure = match callee {
                Object::Closure(closure) => closure,
                Object::Foreign(name) => return self.call_host(name, arguments),
                other => return Err(other.misused("a call").into()),
            };
            let lambda = closure.lambda;
            frame.enter(closure, arguments);
            match self.term(&lambda.body, &mut frame)? {
                Exit::Return(results) => return Ok(results),
                Exit::Call(next, operands) => (callee, arguments) = (next, operands),
            }
        }
    }

    fn term(&mut self, mut term: &'p Term, frame: &mut Frame<'p>) -> Result<Exit<'p>, Stop<'p>> {
        loop {
            self.spend(1)?;
            term = match term {
                Term::Values(values) => return Ok(Exit::Return(self.values(values, frame)?)),
                Term::Call(callee, arguments) => {
                    return Ok(Exit::Call(self.value(callee, frame)?, self.values(arguments, frame)?));
                }
                Term::Op(Op::LuaCall, operands) if !operands.is_empty() => {
                    return Ok(Exit::Call(
                        self.value(&operands[0], frame)?,
                        self.values(&operands[1..], frame)?,
                    ));
                }
                Term::Op(op, operands) => {
                    let operands = self.values(operands, frame)?;
                    return Ok(Exit::Return(self.op(*op, operands)?.into_iter().collect()));
                }
                Term::Fail(value, _) => return Err(Stop::Raised(self.value(value, frame)?)),
                Term::LetValues(vars, first, rest) => {
                    let results = self.nested(first, frame)?;
                    frame.bind(vars, results);
                    rest
                }
                Term::If(test, yes, no) => match self.value(test, frame)? {
                    Object::Literal(Literal::Boolean(true)) => yes,
                    Object::Literal(Literal::Boolean(false)) => no,
                    other => return Err(other.misused("an `if`").into()),
                },
                Term::Case(subject, arms, default) => {
                    let subject = self.value(subject, frame)?;
                    let (ctor, fields) = subject.data(arms.first().map(|arm| arm.ctor))?;
                    match arms.iter().find(|arm| arm.ctor == ctor) {
                        Some(arm) => {
                            frame.bind(&arm.fields, fields.iter().map(Object::contents));
                            &arm.body
                        }
                        None => default
                            .as_deref()
                            .ok_or_else(|| subject.misused("a `case` with no arm for it"))?,
                    }
                }
                Term::Join(label, params, target, scope) => {
                    frame.labels.insert(*label, (params, target));
                    scope
                }
                Term::Loop(label, params, initial, body) => {
                    frame.labels.insert(*label, (params, body));
                    self.jump(*label, initial, frame)?
                }
                Term::Jump(label, values) => self.jump(*label, values, frame)?,
            };
        }
    }

    fn jump(&mut self, label: Label, values: &'p [Value], frame: &mut Frame<'p>) -> Result<&'p Term, Error> {
        let stray = || Error::Undefined("a jump has no target".to_owned());
        let &(params, target) = frame.labels.get(&label).ok_or_else(stray)?;
        let objects = self.values(values, frame)?;
        frame.bind(params, objects);
        Ok(target)
    }

    fn values(&mut self, values: &'p [Value], frame: &Frame<'p>) -> Result<Vec<Object<'p>>, Error> {
        values.iter().map(|value| self.value(value, frame)).collect()
    }

    fn value(&mut self, value: &'p Value, frame: &Frame<'p>) -> Result<Object<'p>, Error> {
        match value {
            Value::Var(var) => frame.get(var.id),
            Value::Literal(literal) => Ok(Object::Literal(*literal)),
            Value::Global(name) => (self.globals.get(name).cloned())
                .ok_or_else(|| Error::Undefined(format!("{name} is read before it is initialised"))),
            Value::Prim(prim, operands) if prim.is_conditional() => {
                let test = self.value(&operands[0], frame)?;
                match operations::chosen_operand(*prim, &test) {
                    0 => Ok(test),
                    chosen => operations::chosen(*prim, self.value(&operands[chosen], frame)?, chosen),
                }
            }
            Value::Prim(prim, operands) => {
                let operands = self.values(operands, frame)?;
                let result = operations::prim(*prim, operands, self.program.nil)?;
                self.spend(result.weight())?;
                Ok(result)
            }
            // Most of a library is never called, so it is not worth scanning.
            Value::Lambda(lambda) if frame.closure.is_none() && frame.vars.is_empty() => {
                Ok(Object::Closure(Rc::new(Closure { lambda, captured: Vec::new() })))
            }
            Value::Lambda(lambda) => {
                let free = self.free_variables(lambda);
                let captured =
                    free.iter().map(|&id| Ok((id, frame.get(id)?))).collect::<Result<_, Error>>()?;
                Ok(Object::Closure(Rc::new(Closure { lambda, captured })))
            }
        }
    }

    fn free_variables(&mut self, lambda: &'p Lambda) -> Rc<[u32]> {
        if let Some(known) = self.captures.get(&std::ptr::from_ref(lambda)) {
            return known.clone();
        }
        let mut used = FxHashSet::default();
        let mut bound: FxHashSet<u32> = lambda.params.iter().map(|var| var.id).collect();
        let mut pending = vec![&lambda.body];
        while let Some(term) = pending.pop() {
            pending.extend(term.children());
            term.for_each_binder(|var| bound.extend([var.id]));
            for operand in term.operands() {
                operand.walk(&mut |value| match value {
                    Value::Var(var) => used.extend([var.id]),
                    Value::Lambda(inner) => used.extend(self.free_variables(inner).iter()),
                    _ => {}
                });
            }
        }
        let mut free: Vec<u32> = used.difference(&bound).copied().collect();
        free.sort_unstable();
        let free: Rc<[u32]> = free.into();
        self.captures.insert(lambda, free.clone());
        free
    }
}
