//! Finds the interpreters: the places that ask for an action's next command, each with the code that follows.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::copying::free_vars;
use super::forms::own;
use crate::ir::{Global, Label, Lambda, Prim, Program, Term, Value, Var};
use crate::optimize::limits::INTERPRETERS;

pub struct Interpreter<'p> {
    pub owner: Global,
    /// `(let (view (call Moonegg.Free.view action)) rest)`
    pub term: &'p Term,
    pub view: Var,
    pub action: &'p Value,
    pub rest: &'p Term,
    /// The joins and loops around it, to which `rest` can jump.
    pub targets: Vec<Target<'p>>,
    /// The variables that `rest` or those need.
    pub live: IndexSet<Var>,
    /// Those that the joins and loops need. Only `rest` sees a variable that is read back from the frame.
    pub fixed: IndexSet<Var>,
    /// Those among them that are defined as records, as the cases of a `match` are.
    pub records: FxHashMap<Var, &'p Value>,
    pub handler: Option<Handler>,
    pub size: usize,
}

#[derive(Clone, Copy)]
pub struct Target<'p> {
    pub label: Label,
    pub params: &'p [Var],
    pub body: &'p Term,
}

/// An interpreter that is a whole function, and whose result is an action.
#[derive(Clone)]
pub struct Handler {
    /// Which parameter is the action that it runs.
    pub position: usize,
    /// The variable that holds each other parameter as the interpreter runs.
    pub state: Vec<Var>,
}

/// The variable, the action and the rest, if `term` starts by viewing an action.
pub fn as_view(term: &Term, view: Global) -> Option<(Var, &Value, &Term)> {
    match term {
        Term::LetValues(vars, first, rest)
            if let ([var], Term::Call(Value::Global(callee), arguments)) = (&vars[..], &**first)
                && let ([action], true) = (&arguments[..], *callee == view) =>
        {
            Some((*var, action, rest))
        }
        _ => None,
    }
}

/// What runs first, in the scope of any joins.
pub fn within_joins(term: &Term) -> &Term {
    if let Term::Join(.., scope) = term { within_joins(scope) } else { term }
}

/// Moves each view out of the joins that start with it, so that their targets see the state as it is afterwards.
pub fn float_views(term: &mut Term) {
    let view = own("view");
    term.walk_mut(&mut |term| {
        if let Term::Join(.., scope) = term
            && as_view(scope, view).is_some()
            && let Term::LetValues(vars, first, rest) = scope.take()
        {
            *scope = rest;
            *term = Term::bind(vars, *first, term.take());
        }
    });
}

pub fn count_views(program: &Program, bindings: &[Global]) -> usize {
    let (view, mut count) = (own("view"), 0);
    for name in bindings {
        program.bindings[name].for_each_global(&mut |global| count += usize::from(global == view));
    }
    count
}

impl<'p> Interpreter<'p> {
    /// Those in `bindings`. Only a function of `held` can be a handler.
    pub fn find_all(program: &'p Program, bindings: &[Global], held: &[Global]) -> Vec<Self> {
        let mut search = Search {
            view: own("view"),
            owner: own("view"),
            records: FxHashMap::default(),
            found: Vec::new(),
        };
        for &owner in bindings {
            search.owner = owner;
            search.records.clear();
            program.bindings[&owner].term().into_iter().for_each(|term| search.term(term, &mut Vec::new()));
        }
        for found in search.found.iter_mut().filter(|found| held.contains(&found.owner)) {
            found.handler = program.bindings[&found.owner].function().and_then(|it| found.as_handler(it));
        }
        search.found
    }

    fn as_handler(&self, function: &Lambda) -> Option<Handler> {
        let mut state = function.params.clone();
        let mut body = within_joins(&function.body);
        if let Term::Loop(_, params, initial, inner) = body {
            for (&param, value) in params.iter().zip(initial) {
                let is_moved = |var: &&mut Var| Value::Var(**var) == *value && !self.live.contains(*var);
                *state.iter_mut().find(is_moved)? = param;
            }
            body = inner;
        }
        let position = state.iter().position(|&var| Value::Var(var) == *self.action)?;
        let action = state.remove(position);
        (std::ptr::eq(body, self.term) && !self.live.contains(&action)).then_some(Handler { position, state })
    }
}

struct Search<'p> {
    view: Global,
    owner: Global,
    records: FxHashMap<Var, &'p Value>,
    found: Vec<Interpreter<'p>>,
}

impl<'p> Search<'p> {
    fn term(&mut self, term: &'p Term, targets: &mut Vec<Target<'p>>) {
        if let Some((view, action, rest)) =
            as_view(term, self.view).filter(|_| self.found.len() < INTERPRETERS)
        {
            let fixed: IndexSet<Var> = targets.iter().flat_map(|it| free_vars(it.params, it.body)).collect();
            let live = free_vars(&[view], rest).into_iter().chain(fixed.iter().copied()).collect();
            let size = targets.iter().map(|target| target.body.size()).fold(rest.size(), usize::max);
            let records = fixed.iter().filter_map(|var| Some((*var, *self.records.get(var)?))).collect();
            let (owner, targets) = (self.owner, targets.clone());
            self.found.push(Interpreter {
                owner,
                term,
                view,
                action,
                rest,
                targets,
                live,
                fixed,
                records,
                handler: None,
                size,
            });
        }
        for operand in term.operands() {
            operand.walk(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    self.term(&lambda.body, &mut Vec::new());
                }
            });
        }
        let mut within = |search: &mut Self, target, scope| {
            targets.push(target);
            search.term(scope, targets);
            targets.pop();
        };
        match term {
            Term::LetValues(vars, first, rest) => {
                if let ([var], Some(record @ Value::Prim(Prim::Record(_), _))) =
                    (&vars[..], first.only_value())
                {
                    self.records.insert(*var, record);
                }
                self.term(first, &mut Vec::new());
                self.term(rest, targets);
            }
            Term::Join(label, params, body, scope) => {
                within(self, Target { label: *label, params, body }, scope);
                self.term(body, targets);
            }
            Term::Loop(label, params, _, body) => within(self, Target { label: *label, params, body }, body),
            _ => term.children().for_each(|child| self.term(child, targets)),
        }
    }
}
