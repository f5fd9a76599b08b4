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
    Accessor, Binding, Directive, Effect, Global, Mode, Op, Program, Term, Value, Var, VarSupply,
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
    pub fn of(program: &Program, webs: &Webs, survey: &Survey, types: &[Type]) -> Self {
        let mut groups: FxHashMap<Web, Groups> = types.iter().map(|it| (it.web, it.groups.clone())).collect();
        let longest = longest_calls(program, webs);
        for &web in types.iter().flat_map(|found| &found.params) {
            groups.entry(web).or_insert_with(|| longest.get(&web).cloned().unwrap_or_default());
        }
        for (web, own) in top_level_computations(survey, webs, types) {
            groups.entry(web).or_insert_with(|| own.clone());
        }
        let mentioned = groups.keys().flat_map(|&web| &survey.members(web).mentions);
        let nest = |&name: &Global| {
            Some((name, program.bindings[&name].function()?.levels().map(|it| it.params.len()).collect()))
        };
        Shapes { nests: mentioned.filter_map(nest).collect(), groups }
    }

    /// `None` if a call cannot be joined without changing what runs when. The program is then left half rewritten.
    pub fn flatten(&self, program: &mut Program, webs: &Webs, effects: &Effects) -> Option<()> {
        let (binding, supply, uses, aliases, works, is_delayed, starts, has_failed) = Default::default();
        let mut flattener = Flattener {
            webs,
            shapes: self,
            effects,
            binding,
            supply,
            uses,
            aliases,
            works,
            is_delayed,
            starts,
            has_failed,
        };
        // Mentions and lambdas are known by their addresses, so the new lambdas are made before anything moves or is freed.
        for step in [Flattener::wrap_mentions, Flattener::binding] {
            for (index, binding) in program.bindings.values_mut().enumerate() {
                binding.term_mut().into_iter().for_each(|term| step(&mut flattener, index, term));
            }
        }
        let Flattener { works, starts, .. } = &mut flattener;
        while let Some(at) = starts.iter().position(|(_, other)| works.contains(other)) {
            works.insert(starts.swap_remove(at).0);
        }
        (!flattener.has_failed && flattener.works.is_disjoint(&flattener.is_delayed)).then_some(())
    }
}

/// The own webs of the top-level functions that are mentioned as computations, and in no other way.
fn top_level_computations<'t>(survey: &Survey, webs: &Webs, types: &'t [Type]) -> Vec<(Web, &'t Groups)> {
    let mut found: FxHashMap<Global, Option<&Groups>> = FxHashMap::default();
    for (&web, members) in &survey.webs {
        let groups = types.iter().find(|it| it.web == web).map(|it| &it.groups);
        for &global in &members.mentions {
            found
                .entry(global)
                .and_modify(|known| *known = known.filter(|_| *known == groups))
                .or_insert(groups);
        }
    }
    let own = |(global, groups): (Global, Option<_>)| {
        Some((webs.of_global(global).filter(|web| !web.is_open())?, groups?))
    };
    found.into_iter().filter_map(own).collect()
}

/// The most applications that a variable of each web is given in one curried call.
fn longest_calls(program: &Program, webs: &Webs) -> FxHashMap<Web, Groups> {
    let mut chains = types::chains(program, webs);
    chains.sort_by_key(|chain| chain.groups.len());
    chains.into_iter().map(|chain| (chain.web, chain.groups)).collect()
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
    /// The webs with a function that does something before it has all its arguments.
    works: FxHashSet<Web>,
    /// The webs with a call whose first applications now come later than something else that may be seen.
    is_delayed: FxHashSet<Web>,
    /// Each web with one whose functions it starts to call before it has all its arguments.
    starts: Vec<(Web, Web)>,
    has_failed: bool,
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
        self.works.extend((nest.len() < groups.len() && !is_total).then_some(web));
        let params = self.fresh(if groups.len() > 1 { groups } else { &nest[..1] });
        let body = self.apply(Term::Call(Value::Global(global), values(&params[0])), &params[1..]);
        *value = Value::lambda(params.concat(), body);
    }

    fn take_all(&mut self, value: &mut Value) {
        let Value::Lambda(lambda) = value else { return };
        let Some((web, groups)) = self.curried(self.webs.of_lambda(lambda)) else { return };
        self.has_failed |= lambda.params.len() != groups[0];
        let mut further = self.fresh(&groups[1..]);
        let names = lambda.levels().skip(1).flat_map(|inner| &inner.params).map(|param| param.name);
        further.iter_mut().flatten().zip(names).for_each(|(param, name)| param.name = name);
        self.feed(&mut lambda.body, web, &further);
        lambda.params.extend(further.concat());
    }

    /// A partial call of a continuation does only what that continuation does first.
    fn note_work(&mut self, web: Web, term: &Term) {
        match self.lacking(term) {
            Some((other, _)) => self.starts.push((web, other)),
            None => self.works.extend((self.effects.of_term(term) == Effect::Any).then_some(web)),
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
            Term::Fail(..) => drop(self.works.insert(web)),
            Term::Values(results) if results.len() == 1 => match results.remove(0) {
                Value::Lambda(mut inner) => {
                    self.has_failed |= inner.params.len() != group.len()
                        || self.curried(self.webs.of_lambda(&inner)).is_some();
                    self.aliases.extend(inner.params.iter().map(|param| param.id).zip(group.iter().copied()));
                    self.feed(&mut inner.body, web, later);
                    *term = inner.body;
                }
                function => {
                    self.works.extend((!later.is_empty()).then_some(web));
                    *term = self.apply(Term::Call(function, values(group)), later);
                }
            },
            _ => {
                self.works
                    .extend((!later.is_empty() || self.effects.of_term(term) == Effect::Any).then_some(web));
                *term = self.apply(term.take(), groups);
            }
        }
    }

    /// The web of a call that lacks some of its groups, with those.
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
        if let Term::Op(Op::LuaCall, operands) = term {
            self.has_failed |= self.curried(self.webs.of_callee(self.binding, &operands[0])).is_some();
        }
        let Some((web, groups)) = self.lacking(term) else { return };
        self.is_delayed.insert(web);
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
        self.has_failed |= self.curried(self.webs.of_var(self.binding, partial)).is_some();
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
        self.is_delayed.extend(is_delayed.then_some(web));
        std::mem::swap(callee, result);
        more.splice(0..0, given.drain(..));
        *term = rest.take();
        true
    }
}

fn values(vars: &[Var]) -> Vec<Value> {
    vars.iter().copied().map(Value::Var).collect()
}
