//! Gathers the webs that belong to one type of computations.
//!
//! Combinators are polymorphic, so the two parsers of an `alt` may never meet in one variable. Their webs are merged here,
//! and so are those of their continuations. Merging is always sound.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::binds::{self, Bind, Groups};
use super::survey::Survey;
use crate::ir::{Global, Program, Term, Value, Var};
use crate::optimize::analysis::webs::{Web, Webs};
use crate::optimize::limits::SPINE_GROUPS;

pub struct Type {
    /// The binding that holds its `bind`.
    pub holder: Global,
    pub web: Web,
    /// How its computations take their arguments.
    pub groups: Groups,
    /// The webs of the functions that they take.
    pub params: Vec<Web>,
}

/// A curried call of an unknown function.
#[derive(Clone)]
pub struct Chain<'p> {
    binding: usize,
    pub web: Web,
    pub groups: Groups,
    arguments: Vec<&'p Value>,
    /// What it calls is the result of another call.
    is_continued: bool,
    /// Its result is given a name.
    pub is_bound: bool,
}

/// The types whose computations no other Lua code can meet.
pub fn find(program: &Program, webs: &mut Webs) -> Vec<Type> {
    let mut binds = binds::find(program);
    binds.sort_by_key(|bind| Reverse(bind.groups.iter().sum::<usize>()));
    let (survey, chains) = (Survey::of(program, webs), chains(program, webs));
    let (mut types, mut merges, mut taken) = (Vec::new(), Vec::new(), FxHashSet::default());
    for bind in &binds {
        let Some(web) = webs
            .of_callee(bind.binding, bind.computation)
            .filter(|web| !web.is_open() && !taken.contains(web))
        else {
            continue;
        };
        // An `alt` looks like a `bind` with fewer arguments.
        if types
            .iter()
            .any(|it: &Type| it.groups.len() > bind.groups.len() && it.groups.starts_with(&bind.groups))
        {
            continue;
        }
        let Family { computations, params, .. } = Family::of(webs, &survey, &chains, bind, web);
        taken.extend(computations.iter().copied());
        let (&holder, _) = program.bindings.get_index(bind.binding).expect("the index is a binding's");
        let given = params.iter().filter_map(|webs| webs.first().copied()).collect();
        types.push(Type { holder, web, groups: bind.groups.clone(), params: given });
        merges.extend(params.into_iter().chain([computations]));
    }
    merges.into_iter().for_each(|set| webs.merge(set));
    for found in &mut types {
        found.params.iter_mut().chain([&mut found.web]).for_each(|web| *web = webs.merged(*web));
    }
    types
}

/// The webs that a `bind` leads to, from each computation to those that it calls, and to those that call it.
struct Family<'a> {
    webs: &'a Webs,
    survey: &'a Survey<'a>,
    bind: &'a Bind<'a>,
    computations: BTreeSet<Web>,
    /// The closed webs at each position among their arguments.
    params: Vec<BTreeSet<Web>>,
    pending: Vec<Web>,
    /// Variables, each with its binding.
    continuations: Vec<(usize, Var)>,
}

impl<'a> Family<'a> {
    fn of(webs: &'a Webs, survey: &'a Survey, chains: &[Chain], bind: &'a Bind<'a>, web: Web) -> Self {
        let mut family = Family {
            webs,
            survey,
            bind,
            computations: BTreeSet::new(),
            params: vec![BTreeSet::new(); bind.groups.iter().sum()],
            pending: vec![web],
            continuations: vec![(bind.binding, bind.continuation)],
        };
        let (mut of_binding, mut of_web) =
            (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for chain in chains.iter().filter(|chain| !chain.is_bound && chain.groups == bind.groups) {
            of_binding.entry(chain.binding).or_default().push(chain);
            of_web.entry(chain.web).or_default().push(chain);
        }
        let (takers, mut followed) = (family.takers(), FxHashSet::default());
        loop {
            if let Some((binding, var)) = family.continuations.pop() {
                if followed.insert((binding, var.id)) {
                    family.follow(binding, var, of_binding.entry(binding).or_default());
                }
                continue;
            }
            let Some(web) = family.pending.pop() else { return family };
            if !family.computations.insert(web) {
                continue;
            }
            family.add_members(web);
            for chain in of_web.remove(&web).into_iter().flatten() {
                family.note(chain.arguments.iter().map(|argument| webs.of_operand(chain.binding, argument)));
                for (position, argument) in chain.arguments.iter().enumerate() {
                    if let Value::Var(var) = argument {
                        family.pending.extend(takers.get(&(chain.binding, var.id, position)));
                    }
                }
            }
        }
    }

    /// The web of each local function of the right form, by the binding, the id and the position of its parameters. A
    /// state that comes first, and whatever follows a continuation that does, is left out: continuations take those too.
    fn takers(&self) -> FxHashMap<(usize, u32, usize), Web> {
        let (mut takers, groups) = (FxHashMap::default(), &self.bind.groups);
        for (&web, members) in self.survey.webs.iter().filter(|(web, it)| !web.is_open() && !it.is_top_level)
        {
            for &(binding, lambda) in &members.lambdas {
                let levels = lambda.levels();
                if levels.clone().map(|level| level.params.len()).eq(groups.iter().copied()) {
                    let params = levels.flat_map(|level| &level.params).enumerate();
                    let telling =
                        params.filter(|&(position, _)| (position == 0) == (self.bind.position == 0));
                    takers.extend(telling.map(|(position, param)| ((binding, param.id, position), web)));
                }
            }
        }
        takers
    }

    fn add_members(&mut self, web: Web) {
        let (survey, webs) = (self.survey, self.webs);
        let members = survey.members(web);
        let named = members.mentions.iter().filter_map(|&global| webs.of_global(global));
        for &(binding, lambda) in
            members.lambdas.iter().chain(named.flat_map(|web| &survey.members(web).lambdas))
        {
            let params = lambda.levels().take(self.bind.groups.len()).flat_map(|level| &level.params);
            self.note(params.clone().map(|&param| webs.of_var(binding, param)));
            self.continuations.extend(params.copied().nth(self.bind.position).map(|param| (binding, param)));
        }
    }

    /// Takes from the binding's `chains` those that are given this continuation or a new one.
    fn follow(&mut self, binding: usize, var: Var, chains: &mut Vec<&Chain>) {
        let is_related = |chain: &mut &Chain| {
            let given = chain.arguments[self.bind.position];
            // With a single argument, it may as well be the second half of a call of `bind`.
            let is_telling = chain.arguments.len() > 1 || !chain.is_continued;
            *given == Value::Var(var) || is_telling && matches!(given, Value::Lambda(_))
        };
        self.pending.extend(chains.extract_if(.., is_related).map(|chain| chain.web));
        for &(callee, position) in self.survey.passed.get(&(binding, var.id)).into_iter().flatten() {
            let receiver = self.survey.members(callee).lambdas.first();
            self.continuations
                .extend(receiver.and_then(|&(at, lambda)| Some((at, *lambda.params.get(position)?))));
        }
    }

    fn note(&mut self, given: impl Iterator<Item = Option<Web>>) {
        for (known, web) in self.params.iter_mut().zip(given) {
            known.extend(web.filter(|web| !web.is_open()));
        }
    }
}

/// Every start of a curried call of a closed web.
pub fn chains<'p>(program: &'p Program, webs: &Webs) -> Vec<Chain<'p>> {
    let mut chains = Vec::new();
    for (binding, term) in program.bindings.values().enumerate().filter_map(|(at, it)| Some((at, it.term()?)))
    {
        let (mut partial, mut bound): (FxHashMap<u32, Vec<Chain>>, _) = (FxHashMap::default(), None);
        term.walk(&mut |term| match term {
            Term::LetValues(vars, first, _) if matches!(**first, Term::Call(..)) => bound = vars.first(),
            Term::Call(callee, arguments) => {
                let bound = bound.take();
                let earlier = if let Value::Var(var) = callee { partial.remove(&var.id) } else { None };
                let is_continued = earlier.is_some();
                // Running an effect ends a chain.
                let goes_on = |it: &Chain| it.groups.len() < SPINE_GROUPS && it.groups.last() != Some(&0);
                let mut open: Vec<Chain> = earlier.into_iter().flatten().filter(goes_on).collect();
                // What one call returns may be a computation, so a chain also starts in the middle of another.
                let web = webs.of_callee(binding, callee).filter(|web| !web.is_open());
                if let Some(web) =
                    web.filter(|_| !arguments.is_empty() && !matches!(callee, Value::Global(_)))
                {
                    let (groups, arguments, is_bound) = Default::default();
                    open.push(Chain { binding, web, groups, arguments, is_continued, is_bound });
                }
                for chain in &mut open {
                    chain.groups.push(arguments.len());
                    chain.arguments.extend(arguments);
                    chain.is_bound = bound.is_some();
                }
                chains.extend(open.iter().cloned());
                partial.extend(bound.map(|var| (var.id, open)));
            }
            _ => {}
        });
    }
    chains
}
