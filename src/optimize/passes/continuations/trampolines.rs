//! Removes a trampoline. Lua has tail calls, so a thunk that is only returned to a loop which forces it can run at once.
//!
//! ```text
//! (lambda (s ok) (new More (lambda (_) (call ok s))))   =>   (lambda (s ok) (call ok s))
//! ```
//!
//! The loop stays, for the bounces that are built anywhere but in tail position.

use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Survey, Uses};
use crate::ir::{Binding, Ctor, Global, Label, Lambda, Prim, Program, Term, Value, Var};
use crate::optimize::analysis::webs::{Web, Webs};

/// Returns whether the computations of `web` had one.
pub fn remove(program: &mut Program, webs: &Webs, web: Web) -> bool {
    let survey = Survey::of(program, webs);
    let mut drivers = Drivers::find(program, &survey);
    drivers.bounces.retain(|bounce| {
        let returning = returning(webs, &survey, bounce.ctor);
        let is_driven = |web: &Web| {
            let mut calls = survey.members(*web).calls.iter().filter(|call| call.returned_by.is_none());
            !web.is_open() && calls.all(|call| drivers.driven.contains(&(address(call.term), bounce.ctor)))
        };
        returning.contains(&web) && returning.iter().all(is_driven)
    });
    let Some(bounce) = drivers.bounces.first() else { return false };
    if drivers.bounces.iter().any(|other| other.ctor == bounce.ctor && other.arguments != bounce.arguments) {
        return false;
    }
    let only_bounces = |&web: &Web| {
        let members = survey.members(web);
        let wraps = |&(_, lambda): &(usize, &Lambda)| wraps(program, lambda, bounce.ctor);
        !web.is_open()
            && members.mentions.is_empty()
            && !members.lambdas.is_empty()
            && members.lambdas.iter().all(wraps)
    };
    let bouncers: FxHashSet<Web> = survey.webs.keys().copied().filter(only_bounces).collect();

    for (index, binding) in program.bindings.values_mut().enumerate() {
        let mut force = |tail: &mut Term| {
            let thunk = match tail {
                Term::Values(values) => match &mut values[..] {
                    [Value::Prim(Prim::Construct(ctor), fields)] if *ctor == bounce.ctor => Some(fields),
                    _ => None,
                },
                Term::Call(callee, arguments) => webs
                    .of_callee(index, callee)
                    .is_some_and(|web| bouncers.contains(&web))
                    .then_some(arguments),
                _ => None,
            };
            match thunk.filter(|it| it.len() == 1).and_then(Vec::pop) {
                Some(Value::Lambda(thunk)) => {
                    *tail = Term::bind(thunk.params, Term::Values(bounce.arguments.clone()), thunk.body);
                }
                Some(thunk) => *tail = Term::Call(thunk, bounce.arguments.clone()),
                None => {}
            }
        };
        binding.term_mut().into_iter().for_each(|term| {
            term.walk_values_mut(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    lambda.body.for_each_tail_mut(&mut force);
                }
            });
        });
    }
    true
}

fn address(term: &Term) -> usize {
    std::ptr::from_ref(term).addr()
}

fn bounced(term: &Term, ctor: Ctor) -> Option<&Value> {
    let Value::Prim(prim, fields) = term.only_value()? else { return None };
    (*prim == Prim::Construct(ctor)).then(|| &fields[0])
}

/// Whether the function is the constructor, or calls a top-level function that is.
fn wraps(program: &Program, lambda: &Lambda, ctor: Ctor) -> bool {
    let is_itself = |lambda: &Lambda| matches!(bounced(&lambda.body, ctor), Some(Value::Var(var)) if lambda.params == [*var]);
    match (&lambda.body, &lambda.params[..]) {
        (Term::Call(Value::Global(callee), arguments), &[param]) if *arguments == [Value::Var(param)] => {
            program.bindings.get(callee).and_then(Binding::function).is_some_and(is_itself)
        }
        _ => is_itself(lambda),
    }
}

/// The webs whose calls may give a bounce that was built in tail position.
fn returning(webs: &Webs, survey: &Survey, ctor: Ctor) -> FxHashSet<Web> {
    let mut mentioned_in: FxHashMap<Web, Vec<Web>> = FxHashMap::default();
    let mut pending = Vec::new();
    for (&web, members) in &survey.webs {
        for own in members.mentions.iter().filter_map(|&global| webs.of_global(global)) {
            mentioned_in.entry(own).or_default().push(web);
        }
        for (_, lambda) in &members.lambdas {
            lambda.body.for_each_tail(&mut |tail| pending.extend(bounced(tail, ctor).map(|_| web)));
        }
    }
    let mut found = FxHashSet::default();
    while let Some(web) = pending.pop() {
        if found.insert(web) {
            pending.extend(survey.members(web).calls.iter().filter_map(|call| call.returned_by));
            pending.extend(mentioned_in.remove(&web).into_iter().flatten());
        }
    }
    found
}

struct Bounce {
    ctor: Ctor,
    /// What a loop calls its thunk with.
    arguments: Vec<Value>,
}

#[derive(Default)]
struct Drivers {
    bounces: Vec<Bounce>,
    /// By address, the calls after which a bounce is forced at once, and its result is treated like that of the call.
    driven: FxHashSet<(usize, Ctor)>,
    /// The loops that start by looking at a parameter, with its position.
    fed: FxHashMap<Again, (usize, Ctor)>,
}

/// How a loop starts again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Again {
    Jump(usize, Label),
    Call(Global),
}

impl Again {
    /// How `term` enters a loop, and with what.
    fn of(binding: usize, term: &Term) -> Option<(Again, &[Value])> {
        match term {
            Term::Jump(label, values) | Term::Loop(label, _, values, _) => {
                Some((Again::Jump(binding, *label), values))
            }
            Term::Call(Value::Global(callee), arguments) => Some((Again::Call(*callee), arguments)),
            _ => None,
        }
    }
}

impl Drivers {
    fn find(program: &Program, survey: &Survey) -> Self {
        let mut drivers = Drivers::default();
        let terms =
            || program.bindings.values().enumerate().filter_map(|(index, it)| Some((index, it.term()?)));
        for (index, (&name, binding)) in program.bindings.iter().enumerate() {
            if let Some(Lambda { params, body }) = binding.function() {
                drivers.note_loop(index, &survey.uses[index], Again::Call(name), params, body);
            }
        }
        for (index, term) in terms() {
            term.walk(&mut |term| {
                if let Term::Loop(label, params, _, body) = term {
                    drivers.note_loop(index, &survey.uses[index], Again::Jump(index, *label), params, body);
                }
            });
        }
        for (index, term) in terms().filter(|_| !drivers.fed.is_empty()).collect::<Vec<_>>() {
            term.walk(&mut |term| drivers.note_feed(index, &survey.uses[index], term));
        }
        drivers
    }

    /// A loop either calls a thunk and looks at the result, or looks at a result and calls its thunk.
    fn note_loop(&mut self, binding: usize, uses: &Uses, again: Again, params: &[Var], body: &Term) {
        // The position of the one parameter that the next round has another value for.
        let replaces = |term: &Term, old: Var, new: Var| {
            let (_, given) =
                Again::of(binding, term).filter(|it| it.0 == again && !matches!(term, Term::Loop(..)))?;
            let expected = params.iter().map(|&param| Value::Var(if param == old { new } else { param }));
            params.iter().position(|&param| param == old).filter(|_| expected.eq(given.iter().cloned()))
        };
        match (forced(body), body) {
            (Some(Forced { thunk, call, result, rest: Term::Case(Value::Var(subject), arms, _) }), _)
                if *subject == result && uses.count(thunk.id) == 1 =>
            {
                for arm in arms {
                    if let [next] = arm.fields[..]
                        && replaces(&arm.body, thunk, next).is_some()
                    {
                        self.note_force(arm.ctor, call);
                    }
                }
            }
            (_, Term::Case(Value::Var(subject), arms, _)) => {
                for arm in arms {
                    if let Some(Forced { thunk, call, result, rest }) = forced(&arm.body)
                        && arm.fields == [thunk]
                        && let Some(position) = replaces(rest, *subject, result)
                    {
                        self.note_force(arm.ctor, call);
                        self.fed.insert(again, (position, arm.ctor));
                    }
                }
            }
            _ => {}
        }
    }

    fn note_force(&mut self, ctor: Ctor, call: &Term) {
        self.bounces.push(Bounce { ctor, arguments: call.operands().skip(1).cloned().collect() });
        self.driven.insert((address(call), ctor));
    }

    fn note_feed(&mut self, binding: usize, uses: &Uses, term: &Term) {
        let Term::LetValues(vars, first, rest) = term else { return };
        let head = if let Term::LetValues(_, first, _) = &**rest { first } else { rest };
        if let (&[result], Some((again, given))) = (&vars[..], Again::of(binding, head))
            && let Some(&(position, ctor)) = self.fed.get(&again)
            && given.get(position) == Some(&Value::Var(result))
            && uses.count(result.id) == 1
        {
            first.for_each_tail(&mut |tail| {
                self.driven.insert((address(tail), ctor));
            });
        }
    }
}

struct Forced<'p> {
    thunk: Var,
    call: &'p Term,
    result: Var,
    rest: &'p Term,
}

/// The term, if it starts by calling a variable with nothing but literals.
fn forced(term: &Term) -> Option<Forced<'_>> {
    let Term::LetValues(vars, call, rest) = term else { return None };
    let (&[result], Term::Call(Value::Var(thunk), arguments)) = (&vars[..], &**call) else { return None };
    let is_constant = arguments.iter().all(|argument| matches!(argument, Value::Literal(_)));
    is_constant.then_some(Forced { thunk: *thunk, call, result, rest })
}
