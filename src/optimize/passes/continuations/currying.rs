//! Gives each computation and each continuation all its arguments in one call, and makes each a lambda.
//!
//! ```text
//! (lambda (s) (lambda (ok) (call (call p s) Tuple)))   =>   (lambda (s ok) (call p s (lambda (t a) (call (call Tuple t) a))))
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::binds::Groups;
use super::survey::{Survey, Uses};
use super::types::{self, Type};
use crate::ir::{
    Accessor, Binding, Directive, Effect, Global, Literal, Mode, Program, Term, Value, Var, VarSupply,
};
use crate::optimize::analysis::effects::Effects;
use crate::optimize::analysis::webs::{Web, Webs};
use crate::optimize::rewrite::specialise::workers::Workers;

/// Has the round inline `mkFn2` and its like, which would hide the parameters of the lambda that they are given.
pub fn inline_adaptors(program: &mut Program) {
    for binding in program.bindings.values_mut().filter(|binding| binding.directives.is_empty()) {
        if let Some(function) = binding.function()
            && let Some(Value::Lambda(inner)) = function.body.only_value()
            && inner.params.len() > 1
            && inner.body.is_one_call()
            && inner.body.calls_at_once(&function.params).is_some_and(|given| given.len() == 1)
        {
            binding.directives.push(Directive { accessor: Accessor::Whole, mode: Mode::Always });
        }
    }
}

/// Sends a recursion's curried calls to its worker, as a later round would.
pub fn call_workers(program: &mut Program, workers: &Workers) {
    let has_worker: FxHashSet<Global> = workers.pairs().map(|(function, _)| function).collect();
    for term in program.bindings.values_mut().filter_map(Binding::term_mut) {
        let mut is_concerned = false;
        term.for_each_global(&mut |global| is_concerned |= has_worker.contains(&global));
        if !is_concerned {
            continue;
        }
        let uses = Uses::of(term);
        term.walk_mut(&mut |term| {
            let Term::LetValues(vars, first, rest) = term else { return };
            let (&[partial], Term::Call(Value::Global(function), given)) = (&vars[..], &mut **first) else {
                return;
            };
            let (mut further, mut last, mut after) = (Vec::new(), partial, &**rest);
            let mut found = None;
            while let Some(arguments) = after.calls_at_once(&[last]).filter(|_| uses.count(last.id) == 1) {
                further.push(arguments.len());
                found =
                    workers.get(*function, further.iter().copied()).map(|it| (it, further.len())).or(found);
                let Term::LetValues(vars, _, next) = after else { break };
                let &[var] = &vars[..] else { break };
                (last, after) = (var, next);
            }
            let Some((worker, groups)) = found else { return };
            let (mut arguments, mut rest) = (std::mem::take(given), rest.take());
            for group in 1..=groups {
                let head = if let Term::LetValues(_, first, _) = &mut rest { first } else { &mut rest };
                let Term::Call(_, more) = head else { unreachable!("it calls the last result at once") };
                arguments.append(more);
                if group == groups {
                    *head = Term::Call(Value::Global(worker), std::mem::take(&mut arguments));
                } else if let Term::LetValues(_, _, next) = rest {
                    rest = *next;
                }
            }
            *term = rest;
        });
    }
}

pub struct Shapes {
    /// How the functions of each web take their arguments.
    groups: FxHashMap<Web, Groups>,
    /// The same for the top-level functions that are mentioned in those webs, as far as their lambdas show it.
    nests: FxHashMap<Global, Groups>,
}

impl Shapes {
    /// `None` if some call does not start as the others of its web do.
    pub fn of(program: &Program, webs: &Webs, survey: &Survey, types: &[Type]) -> Option<Self> {
        let mut chains = types::chains(program, webs);
        chains.sort_by_key(|chain| chain.groups.len());
        let longest: FxHashMap<Web, &Groups> = chains.iter().map(|it| (it.web, &it.groups)).collect();
        let last: FxHashMap<Web, &Groups> =
            chains.iter().filter(|it| !it.is_bound).map(|it| (it.web, &it.groups)).collect();
        let mut groups: FxHashMap<Web, Groups> = FxHashMap::default();
        for found in types {
            // If the answer is an action of State or Effect, as in `ContT`, every function also takes its arguments.
            let answer =
                longest.get(&found.web).and_then(|it| it.strip_prefix(&found.groups[..])).unwrap_or_default();
            groups.insert(found.web, found.groups.iter().chain(answer).copied().collect());
            for &web in &found.params {
                let mut own = last.get(&web).map(|&it| it.clone()).unwrap_or_default();
                if own.split_first().is_some_and(|(_, later)| !later.ends_with(answer)) {
                    own.extend_from_slice(answer);
                }
                groups.entry(web).or_insert(own);
            }
        }
        for (own, web) in top_level_computations(survey, webs, types) {
            let shape = groups[&web].clone();
            groups.entry(own).or_insert(shape);
        }
        let starts_alike = |(&web, groups): (&Web, &Groups)| {
            groups.len() < 2
                || survey
                    .members(web)
                    .calls
                    .iter()
                    .all(|call| matches!(call.term, Term::Call(..)) && call.arguments.len() == groups[0])
        };
        if !groups.iter().all(starts_alike) {
            return None;
        }
        let mentioned = groups.keys().flat_map(|&web| &survey.members(web).mentions);
        let nest = |&name: &Global| {
            Some((name, program.bindings[&name].function()?.levels().map(|it| it.params.len()).collect()))
        };
        Some(Shapes { nests: mentioned.filter_map(nest).collect(), groups })
    }

    /// `None` if a call cannot be joined without changing what runs when. The program is then left half rewritten.
    pub fn flatten(&self, program: &mut Program, webs: &Webs, effects: &Effects) -> Option<()> {
        let (binding, supply, uses, aliases, findings) = Default::default();
        let mut flattener =
            Flattener { webs, shapes: self, effects, binding, supply, uses, aliases, findings };
        // Mentions and lambdas are known by their addresses, so the new lambdas are made before anything moves or is freed.
        for step in [Flattener::wrap_mentions, Flattener::binding] {
            for (index, binding) in program.bindings.values_mut().enumerate() {
                binding.term_mut().into_iter().for_each(|term| step(&mut flattener, index, term));
            }
        }
        flattener.findings.are_harmless().then_some(())
    }
}

/// The own web of each top-level function that is mentioned only as a computation, with the web of that type.
fn top_level_computations(survey: &Survey, webs: &Webs, types: &[Type]) -> Vec<(Web, Web)> {
    let mut found: FxHashMap<Global, Option<Web>> = FxHashMap::default();
    for (&web, members) in &survey.webs {
        let web = Some(web).filter(|&web| types.iter().any(|it| it.web == web));
        for &global in &members.mentions {
            found.entry(global).and_modify(|known| *known = known.filter(|_| *known == web)).or_insert(web);
        }
    }
    let own = |(global, web): (Global, Option<Web>)| {
        Some((webs.of_global(global).filter(|it| !it.is_open())?, web?))
    };
    found.into_iter().filter_map(own).collect()
}

struct Flattener<'a> {
    webs: &'a Webs,
    shapes: &'a Shapes,
    effects: &'a Effects<'a>,
    binding: usize,
    supply: VarSupply,
    uses: Uses,
    /// The parameters of the inner lambdas, each with the one that takes its place.
    aliases: FxHashMap<u32, Var>,
    findings: Findings,
}

#[derive(Default)]
struct Findings {
    /// The webs with a function that does something before it has all its arguments.
    works: FxHashSet<Web>,
    /// Each web with one whose functions it starts to call before it has all its arguments.
    starts: Vec<(Web, Web)>,
    /// The webs with a call whose first applications now come later than something else that may be seen.
    delayed: FxHashSet<Web>,
    /// The webs with a function whose result is not plainly a lambda.
    opaque: FxHashSet<Web>,
    /// The webs with a call that lacks groups, and has become a lambda that takes them.
    wrapped: FxHashSet<Web>,
    has_failed: bool,
}

impl Findings {
    fn are_harmless(mut self) -> bool {
        while let Some(at) = self.starts.iter().position(|(_, other)| self.works.contains(other)) {
            self.works.insert(self.starts.swap_remove(at).0);
        }
        !self.has_failed
            && self.works.is_disjoint(&self.delayed)
            && self.wrapped.iter().all(|web| !self.works.contains(web) && !self.opaque.contains(web))
    }
}

impl<'a> Flattener<'a> {
    fn wrap_mentions(&mut self, index: usize, term: &mut Term) {
        (self.binding, self.supply) = (index, VarSupply::after(term));
        term.walk_mut(&mut |term| {
            let is_called = matches!(term, Term::Call(Value::Global(_), _));
            for operand in term.operands_mut().skip(usize::from(is_called)) {
                operand.walk_mut(&mut |value| self.wrap_mention(value));
            }
        });
    }

    fn binding(&mut self, index: usize, term: &mut Term) {
        (self.binding, self.supply) = (index, VarSupply::after(term));
        term.walk_values_mut(&mut |value| self.take_all(value));
        self.uses = Uses::of(term);
        self.give_all(term);
        if !self.aliases.is_empty() {
            let aliases = std::mem::take(&mut self.aliases);
            term.walk_values_mut(&mut |value| {
                if let Value::Var(var) = value {
                    *var = aliases.get(&var.id).copied().unwrap_or(*var);
                }
            });
        }
    }

    fn shape(&self, web: Option<Web>) -> Option<(Web, &'a [usize])> {
        Some((web?, self.shapes.groups.get(&web?)?))
    }

    fn curried(&self, web: Option<Web>) -> Option<(Web, &'a [usize])> {
        self.shape(web).filter(|(_, groups)| groups.len() > 1)
    }

    fn fresh(&mut self, groups: &[usize]) -> Vec<Vec<Var>> {
        groups.iter().map(|&count| (0..count).map(|_| self.supply.var(None)).collect()).collect()
    }

    /// Calls the result of `term` with each group in turn.
    fn apply(&mut self, term: Term, groups: &[Vec<Var>]) -> Term {
        let Some((group, later)) = groups.split_first() else { return term };
        let partial = self.supply.var(None);
        let rest = self.apply(Term::Call(Value::Var(partial), values(group)), later);
        Term::bind(vec![partial], term, rest)
    }

    fn wrap_mention(&mut self, value: &mut Value) {
        let Value::Global(global) = *value else { return };
        let Some((web, groups)) = self.shape(self.webs.of_operand(self.binding, value)) else { return };
        let nest = &self.shapes.nests[&global];
        let is_total = groups.len() == 2 && self.effects.of_call(global) != Effect::Any;
        self.findings.works.extend((nest.len() < groups.len() && !is_total).then_some(web));
        self.findings.opaque.extend((nest.len() < groups.len()).then_some(web));
        let params = self.fresh(if groups.len() > 1 { groups } else { &nest[..1] });
        let body = self.apply(Term::Call(Value::Global(global), values(&params[0])), &params[1..]);
        *value = Value::lambda(params.concat(), body);
    }

    fn take_all(&mut self, value: &mut Value) {
        let Value::Lambda(lambda) = value else { return };
        let Some((web, groups)) = self.curried(self.webs.of_lambda(lambda)) else { return };
        self.findings.has_failed |= lambda.params.len() != groups[0];
        let mut further = self.fresh(&groups[1..]);
        let names = lambda.levels().skip(1).flat_map(|inner| &inner.params).map(|param| param.name);
        further.iter_mut().flatten().zip(names).for_each(|(param, name)| param.name = name);
        self.feed(&mut lambda.body, web, &further);
        lambda.params.extend(further.concat());
    }

    /// A partial call of a continuation does only what that continuation does first.
    fn note_work(&mut self, web: Web, term: &Term) {
        match self.lacking(term) {
            Some((other, _)) => self.findings.starts.push((web, other)),
            None => self.findings.works.extend((self.effects.of_term(term) == Effect::Any).then_some(web)),
        }
    }

    /// Makes each path of `term` call its result with the groups.
    fn feed(&mut self, term: &mut Term, web: Web, groups: &[Vec<Var>]) {
        let Some((group, later)) = groups.split_first() else { return };
        match term {
            Term::LetValues(_, first, rest) => {
                self.note_work(web, first);
                self.feed(rest, web, groups);
            }
            Term::If(..) | Term::Case(..) | Term::Join(..) | Term::Loop(..) => {
                term.children_mut().for_each(|child| self.feed(child, web, groups));
            }
            Term::Jump(..) => {}
            Term::Fail(..) => drop(self.findings.works.insert(web)),
            Term::Values(results) if results.len() == 1 => match results.remove(0) {
                Value::Lambda(mut inner) => {
                    self.findings.has_failed |= inner.params.len() != group.len()
                        || self.curried(self.webs.of_lambda(&inner)).is_some();
                    self.aliases.extend(inner.params.iter().map(|param| param.id).zip(group.iter().copied()));
                    self.feed(&mut inner.body, web, later);
                    *term = inner.body;
                }
                function => {
                    self.findings.opaque.insert(web);
                    self.findings.works.extend((!later.is_empty()).then_some(web));
                    *term = self.apply(Term::Call(function, values(group)), later);
                }
            },
            _ => {
                self.findings.opaque.insert(web);
                self.findings
                    .works
                    .extend((!later.is_empty() || self.effects.of_term(term) == Effect::Any).then_some(web));
                *term = self.apply(term.take(), groups);
            }
        }
    }

    /// The web of a call that lacks some of its groups, with those. A call that has been given an empty group
    /// has a surplus argument for now.
    fn lacking(&self, term: &Term) -> Option<(Web, &'a [usize])> {
        let Term::Call(callee, arguments) = term else { return None };
        let (web, groups) = self.curried(self.webs.of_callee(self.binding, callee))?;
        let given =
            (1..groups.len()).find(|&given| groups[..given].iter().sum::<usize>() == arguments.len())?;
        Some((web, &groups[given..]))
    }

    fn give_all(&mut self, term: &mut Term) {
        while self.join_next_call(term) {}
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    self.give_all(&mut lambda.body);
                }
            });
        }
        term.children_mut().for_each(|child| self.give_all(child));
        let Some((web, groups)) = self.lacking(term) else {
            if let Term::Call(callee, arguments) = term
                && let Some((_, [.., 0])) = self.curried(self.webs.of_callee(self.binding, callee))
            {
                arguments.pop();
            }
            return;
        };
        self.findings.wrapped.insert(web);
        let params = self.fresh(groups);
        if let Term::Call(_, arguments) = term {
            arguments.extend(values(&params.concat()));
        }
        *term = params.into_iter().rfold(term.take(), |body, group| Term::value(Value::lambda(group, body)));
    }

    /// Moves a partial call down into the one call of its result.
    fn join_next_call(&mut self, term: &mut Term) -> bool {
        let Term::LetValues(vars, first, rest) = term else { return false };
        let (&[partial], Some((web, groups))) = (&vars[..], self.lacking(first)) else { return false };
        self.findings.has_failed |= self.curried(self.webs.of_var(self.binding, partial)).is_some();
        let (mut after, mut is_delayed) = (&mut **rest, false);
        while after.calls_at_once(vars).is_none() {
            let Term::LetValues(_, between, next) = after else { return false };
            is_delayed |= self.effects.of_term(between) == Effect::Any;
            after = next;
        }
        let head = if let Term::LetValues(_, first, _) = after { first } else { after };
        let (Term::Call(callee, given), Term::Call(result, more)) = (&mut **first, head) else {
            return false;
        };
        if self.uses.count(partial.id) != 1 || more.len() != groups[0] {
            return false;
        }
        self.findings.delayed.extend(is_delayed.then_some(web));
        std::mem::swap(callee, result);
        more.extend((groups[0] == 0).then_some(Value::Literal(Literal::Nil)));
        more.splice(0..0, given.drain(..));
        *term = rest.take();
        true
    }
}

fn values(vars: &[Var]) -> Vec<Value> {
    vars.iter().copied().map(Value::Var).collect()
}
