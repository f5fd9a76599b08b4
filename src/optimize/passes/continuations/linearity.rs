//! Proves that a computation can only end by calling one of its own continuations, once and in tail position.
//!
//! It may pass them on to other such computations, by themselves or inside new continuations. It may not store them,
//! return them, or let another computation capture them, as `callCC` does.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Call, Members, Survey, Uses};
use super::types::Type;
use crate::ir::{Lambda, Term, Value, Var};
use crate::optimize::analysis::webs::{Web, Webs};
use crate::optimize::limits::WIDEST_CALL;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Argument,
    /// A continuation, by the outcome that stands for a call of it.
    Continuation(usize),
    /// A function that is passed on and never called.
    Idle,
}

/// How the computations of a web are called.
#[derive(Clone)]
pub struct Signature {
    pub roles: Vec<Role>,
    /// How many values each outcome has. All the computations of a type agree on this.
    pub widths: Vec<usize>,
}

#[derive(Default)]
pub struct Plan {
    pub signatures: FxHashMap<Web, Signature>,
    /// The variables that name a new continuation, each with its binding.
    pub locals: FxHashSet<(usize, u32)>,
}

impl Plan {
    /// Adds the computations of a type and the functions that they pass continuations to, if all those are linear.
    pub fn add(&mut self, webs: &Webs, survey: &Survey, &Type { web, ref params, .. }: &Type) -> bool {
        let kinds = Kinds::of(survey, params);
        let mut signatures = kinds.signatures(webs, survey);
        signatures.retain(|web, _| !self.signatures.contains_key(web));

        let (mut unfit, mut locals) = (Vec::new(), Vec::new());
        let mut callers: FxHashMap<Web, Vec<Web>> = FxHashMap::default();
        for (&web, signature) in &signatures {
            for &(binding, lambda) in &survey.members(web).lambdas {
                let mut check = Check::new(webs, &signatures, binding);
                if !check.computation(lambda, signature, &survey.uses[binding]) {
                    unfit.push(web);
                }
                check.callees.iter().for_each(|&callee| callers.entry(callee).or_default().push(web));
                locals.extend(check.locals.into_iter().map(|var| (web, (binding, var))));
            }
        }
        while let Some(web) = unfit.pop() {
            signatures.remove(&web);
            unfit.extend(callers.remove(&web).into_iter().flatten());
        }
        if !signatures.contains_key(&web) {
            return false;
        }
        self.locals.extend(locals.into_iter().filter(|it| signatures.contains_key(&it.0)).map(|it| it.1));
        self.signatures.extend(signatures);
        true
    }
}

/// The webs of the functions that a type's computations take.
struct Kinds {
    idle: Vec<Web>,
    /// The web of each outcome's continuations. Two outcomes may share one.
    outcomes: Vec<Web>,
    widths: Vec<usize>,
}

impl Kinds {
    fn of(survey: &Survey, params: &[Web]) -> Self {
        let mut kinds = Kinds { idle: Vec::new(), outcomes: Vec::new(), widths: Vec::new() };
        for &web in params {
            let calls = &survey.members(web).calls;
            match calls.iter().map(|call| call.arguments.len()).max() {
                None => kinds.idle.push(web),
                Some(width) if calls.iter().all(|call| call.returned_by.is_some()) => {
                    kinds.outcomes.push(web);
                    kinds.widths.push(width);
                }
                Some(_) => {}
            }
        }
        kinds
    }

    /// The parameters that hold one of these functions, by web and position. A function that only passes one on is
    /// polymorphic in it, so its callers and callees have to tell.
    fn params(&self, webs: &Webs, survey: &Survey) -> FxHashMap<(Web, usize), Web> {
        let is_kind = |web: &Web| self.idle.contains(web) || self.outcomes.contains(web);
        let (mut pending, mut links) = (VecDeque::new(), FxHashMap::<_, Vec<_>>::default());
        for (&web, members) in survey.webs.iter().filter(|(web, _)| !web.is_open()) {
            for &(binding, lambda) in &members.lambdas {
                for (position, &param) in lambda.params.iter().enumerate() {
                    match webs.of_var(binding, param) {
                        Some(kind) => pending.extend(is_kind(&kind).then_some(((web, position), kind))),
                        None => {
                            for &next in survey.passed.get(&(binding, param.id)).into_iter().flatten() {
                                links.entry(next).or_default().push((web, position));
                                links.entry((web, position)).or_default().push(next);
                            }
                        }
                    }
                }
            }
            for call in &members.calls {
                let kinds = call
                    .arguments
                    .iter()
                    .map(|argument| webs.of_operand(call.binding, argument).filter(is_kind));
                pending
                    .extend(kinds.enumerate().filter_map(|(position, kind)| Some(((web, position), kind?))));
            }
        }
        let mut found = FxHashMap::default();
        while let Some((param, kind)) = pending.pop_front() {
            found.entry(param).or_insert(kind);
            pending.extend(links.remove(&param).into_iter().flatten().map(|next| (next, kind)));
        }
        found
    }

    /// Those of all the webs that take a continuation, and whose every function and call is in sight.
    fn signatures(&self, webs: &Webs, survey: &Survey) -> FxHashMap<Web, Signature> {
        let params = self.params(webs, survey);
        let signature = |(&web, members): (&Web, &Members)| {
            let mut roles: Vec<Role> = Vec::new();
            for position in 0..members.lambdas.first()?.1.params.len() {
                let param = params.get(&(web, position)).copied();
                let mut outcomes = (0..self.outcomes.len()).filter(|&at| Some(self.outcomes[at]) == param);
                let free =
                    outcomes.find(|&at| !roles.contains(&Role::Continuation(at))).map(Role::Continuation);
                let is_idle = param.is_some_and(|param| self.idle.contains(&param));
                roles.push(free.unwrap_or(if is_idle { Role::Idle } else { Role::Argument }));
            }
            let is_plain =
                |call: &Call| matches!(call.term, Term::Call(..)) && call.arguments.len() == roles.len();
            let is_fit = roles.iter().any(|role| matches!(role, Role::Continuation(_)))
                && !web.is_open()
                && members.mentions.is_empty()
                && members.calls.iter().all(is_plain)
                && members.lambdas.iter().all(|(_, lambda)| lambda.params.len() == roles.len());
            is_fit.then(|| (web, Signature { roles, widths: self.widths.clone() }))
        };
        let is_narrow = self.widths.iter().sum::<usize>() < WIDEST_CALL;
        let mut signatures: FxHashMap<Web, Signature> =
            survey.webs.iter().filter(|_| is_narrow).filter_map(signature).collect();
        // A mention stands for a call that no rewriting reaches.
        for &global in survey.webs.values().flat_map(|members| &members.mentions) {
            webs.of_global(global).map(|web| signatures.remove(&web));
        }
        signatures
    }
}

struct Check<'a> {
    webs: &'a Webs,
    signatures: &'a FxHashMap<Web, Signature>,
    binding: usize,
    /// The computation's own parameters and new continuations, each with the most values that it takes, unless it is idle,
    /// and with the number of its proper uses.
    tracked: FxHashMap<u32, (Option<usize>, u32)>,
    /// The lambdas that are bound on its paths, and have not yet been used as continuations.
    named: FxHashMap<u32, &'a Lambda>,
    locals: Vec<u32>,
    callees: Vec<Web>,
}

impl<'a> Check<'a> {
    fn new(webs: &'a Webs, signatures: &'a FxHashMap<Web, Signature>, binding: usize) -> Self {
        let (tracked, named, locals, callees) = Default::default();
        Check { webs, signatures, binding, tracked, named, locals, callees }
    }

    fn computation(&mut self, lambda: &'a Lambda, signature: &Signature, uses: &Uses) -> bool {
        let params = lambda.params.iter().zip(&signature.roles).filter(|(_, role)| **role != Role::Argument);
        let room = |role| {
            if let Role::Continuation(outcome) = role { Some(signature.widths[outcome]) } else { None }
        };
        self.tracked.extend(params.map(|(param, &role)| (param.id, (room(role), 0))));
        self.tail(&lambda.body) && self.tracked.iter().all(|(&var, &(_, proper))| uses.count(var) == proper)
    }

    fn tail(&mut self, term: &'a Term) -> bool {
        match term {
            Term::LetValues(vars, first, rest) => {
                if let ([var], Some(Value::Lambda(lambda))) = (&vars[..], first.only_value()) {
                    self.named.insert(var.id, lambda);
                }
                self.tail(rest)
            }
            Term::If(..) | Term::Case(..) | Term::Join(..) | Term::Loop(..) => {
                term.children().all(|child| self.tail(child))
            }
            Term::Jump(..) | Term::Fail(..) => true,
            Term::Call(callee, arguments) => {
                let web = self.webs.of_callee(self.binding, callee);
                let Some((&web, signature)) = web.and_then(|web| self.signatures.get_key_value(&web)) else {
                    return matches!(callee, Value::Var(var) if self.continuation(*var, arguments.len()));
                };
                self.callees.push(web);
                arguments.iter().zip(&signature.roles).all(|(argument, role)| match (role, argument) {
                    (Role::Argument, _) => true,
                    (Role::Idle, Value::Var(var)) => {
                        self.tracked.entry(var.id).and_modify(|(_, proper)| *proper += 1);
                        true
                    }
                    (Role::Idle, _) => true,
                    (&Role::Continuation(outcome), Value::Var(var)) => {
                        self.continuation(*var, signature.widths[outcome])
                    }
                    (Role::Continuation(_), Value::Lambda(lambda)) => self.tail(&lambda.body),
                    (Role::Continuation(_), _) => false,
                })
            }
            Term::Values(_) | Term::Op(..) => false,
        }
    }

    /// A use of a variable as a continuation that is given `width` values.
    fn continuation(&mut self, var: Var, width: usize) -> bool {
        if let Some(lambda) = self.named.remove(&var.id) {
            self.tracked.insert(var.id, (Some(usize::MAX), 1));
            self.locals.push(var.id);
            return self.tail(&lambda.body);
        }
        self.tracked.get_mut(&var.id).is_some_and(|(room, proper)| {
            *proper += 1;
            room.is_some_and(|room| width <= room)
        })
    }
}
