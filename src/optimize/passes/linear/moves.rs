//! How values pass from one variable to another within a binding: by jumps, into loops, and as the results of a `let`.

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::forms::var_of;
use crate::ir::{Label, Literal, Op, Term, Text, Value, Var, VarSupply};

#[derive(Clone, Copy)]
pub enum Source<'t> {
    Value(&'t Value),
    /// The first result of a call or an operation.
    Result(&'t Term),
    /// A later one, by its position.
    Later(&'t Term, usize),
    /// A parameter of a function, or a field that a `case` binds.
    Unknown,
}

/// The variable, if the source is nothing else.
pub fn moved(source: Source<'_>) -> Option<&Value> {
    if let Source::Value(value @ Value::Var(_)) = source { Some(value) } else { None }
}

/// The term, if the source is its first result.
pub fn result(source: Source<'_>) -> Option<&Term> {
    if let Source::Result(term) = source { Some(term) } else { None }
}

/// Everything that each variable can be given. A lambda's parameters have no entry.
pub struct Moves<'t>(pub FxHashMap<u32, Vec<Source<'t>>>);

impl<'t> Moves<'t> {
    pub fn of(term: &'t Term) -> Self {
        let (mut moves, labels) = (Moves(FxHashMap::default()), labels(term));
        term.walk(&mut |term| match term {
            Term::Loop(_, params, values, _) => moves.add(params, values.iter().map(Source::Value)),
            Term::Jump(label, values) => moves.add(&labels[label], values.iter().map(Source::Value)),
            Term::LetValues(vars, first, _) => first.for_each_tail(&mut |tail| match tail {
                Term::Values(values) | Term::Op(Op::Pin | Op::Coerce, values) => {
                    moves.add(vars, values.iter().map(Source::Value));
                }
                Term::Call(..) | Term::Op(..) => {
                    let later = (1..).map(|position| Source::Later(tail, position));
                    moves.add(vars, [Source::Result(tail)].into_iter().chain(later));
                }
                _ => {}
            }),
            _ => {}
        });
        moves
    }

    fn add(&mut self, vars: &[Var], sources: impl Iterator<Item = Source<'t>>) {
        for (var, source) in vars.iter().zip(sources.chain(std::iter::repeat(Source::Unknown))) {
            self.0.entry(var.id).or_default().push(source);
        }
    }

    pub fn to(&self, var: u32) -> &[Source<'t>] {
        self.0.get(&var).map_or(&[Source::Unknown], Vec::as_slice)
    }

    /// The variables that `ends` can come from, and those themselves. `origin` finds the variable in a source.
    pub fn leading_to(
        &self,
        ends: Vec<u32>,
        origin: impl Fn(Source<'t>) -> Option<&'t Value>,
    ) -> FxHashSet<u32> {
        let (mut found, mut pending) = (FxHashSet::default(), ends);
        while let Some(var) = pending.pop() {
            if found.insert(var) {
                pending.extend(self.to(var).iter().filter_map(|&source| Some(var_of(origin(source)?)?.id)));
            }
        }
        found
    }

    /// The groups of variables that pass a value round.
    pub fn cycles(&self, origin: impl Fn(Source<'t>) -> Option<&'t Value>) -> Vec<Vec<u32>> {
        let mut graph = DiGraphMap::<u32, ()>::new();
        for (&to, sources) in &self.0 {
            graph.extend(sources.iter().filter_map(|&source| Some((var_of(origin(source)?)?.id, to))));
        }
        let mut groups = kosaraju_scc(&graph);
        groups.retain(|group| graph.contains_edge(group[0], group[0]) || group.len() > 1);
        groups
    }

    /// Those of `vars` that have a source for which `holds`, or that pass on one of those found.
    pub fn reached(
        &self,
        vars: &FxHashSet<u32>,
        holds: impl Fn(Source<'t>) -> bool,
        origin: impl Fn(Source<'t>) -> Option<&'t Value>,
    ) -> FxHashSet<u32> {
        let (mut onward, mut pending) = (FxHashMap::<u32, Vec<u32>>::default(), Vec::new());
        for &var in vars {
            for &source in self.to(var) {
                pending.extend(holds(source).then_some(var));
                origin(source)
                    .and_then(var_of)
                    .into_iter()
                    .for_each(|from| onward.entry(from.id).or_default().push(var));
            }
        }
        let mut found = FxHashSet::default();
        while let Some(var) = pending.pop() {
            found.insert(var);
            pending.extend(onward.remove(&var).into_iter().flatten());
        }
        found
    }
}

fn labels(term: &Term) -> FxHashMap<Label, Vec<Var>> {
    let mut labels = FxHashMap::default();
    term.walk(&mut |term| {
        if let Term::Join(label, params, ..) | Term::Loop(label, params, ..) = term {
            labels.insert(*label, params.clone());
        }
    });
    labels
}

/// What has to run before a value is passed.
pub type Steps = Vec<(Vec<Var>, Term)>;

/// For each of some variables, a new one that is bound wherever it is.
pub type Companions = FxHashMap<u32, Var>;

/// Rewrites the moves into some variables.
pub trait Mover {
    fn companions(&self) -> Option<&Companions> {
        None
    }

    fn companion(&self, var: Var) -> Option<Var> {
        self.companions()?.get(&var.id).copied()
    }

    fn is_target(&self, var: Var) -> bool {
        self.companion(var).is_some()
    }

    /// May change the value that goes `to` a target. Gives what its companion gets.
    fn value(&mut self, to: Var, value: &mut Value, steps: &mut Steps, supply: &mut VarSupply) -> Value;

    /// What the companion gets when a target is given the first result of `term`, or some other result.
    fn result(&mut self, term: Option<&Term>) -> Value;
}

pub fn rewrite(term: &mut Term, mover: &mut impl Mover, supply: &mut VarSupply) {
    let labels = labels(term);
    term.walk_mut(&mut |term| {
        let mut steps = Steps::new();
        match term {
            Term::Loop(label, _, values, _) | Term::Jump(label, values) => {
                let extra = pass(&labels[label], values, mover, &mut steps, supply);
                values.extend(extra);
            }
            Term::LetValues(vars, first, _) if vars.iter().any(|&var| mover.is_target(var)) => {
                first.for_each_tail_mut(&mut |tail| give(vars, tail, mover, supply));
            }
            _ => {}
        }
        if let Term::LetValues(vars, ..) | Term::Join(_, vars, ..) | Term::Loop(_, vars, ..) = term {
            vars.extend(vars.iter().filter_map(|&var| mover.companion(var)).collect::<Vec<_>>());
        }
        if !steps.is_empty() {
            *term = Term::sequence(steps.into_iter(), term.take());
        }
    });
}

fn pass(
    vars: &[Var],
    values: &mut [Value],
    mover: &mut impl Mover,
    steps: &mut Steps,
    supply: &mut VarSupply,
) -> Vec<Value> {
    let mut extra = Vec::new();
    for (&var, value) in vars.iter().zip(values) {
        if mover.is_target(var) {
            let passed = mover.value(var, value, steps, supply);
            extra.extend(mover.companion(var).map(|_| passed));
        }
    }
    extra
}

/// Makes a tail of the first term of a `let` give the companions of `vars` too.
fn give(vars: &[Var], tail: &mut Term, mover: &mut impl Mover, supply: &mut VarSupply) {
    let mut steps = Steps::new();
    let mut extra = match tail {
        Term::Values(values) => {
            values.resize(vars.len(), Value::Literal(Literal::Nil));
            pass(vars, values, mover, &mut steps, supply)
        }
        Term::Op(Op::Pin | Op::Coerce, values) => pass(vars, values, mover, &mut steps, supply),
        Term::Call(..) | Term::Op(..) => Vec::new(),
        _ => return,
    };
    let with_companions = vars.iter().enumerate().filter(|entry| mover.companion(*entry.1).is_some());
    for (index, _) in with_companions.skip(extra.len()).collect::<Vec<_>>() {
        extra.push(mover.result((index == 0).then_some(tail)));
    }
    match tail {
        Term::Values(values) => values.extend(extra),
        _ if extra.is_empty() => {}
        _ => {
            let results: Vec<Var> = vars.iter().map(|var| supply.var(var.name)).collect();
            let values = Term::Values(results.iter().copied().map(Value::Var).chain(extra).collect());
            steps.push((results, std::mem::replace(tail, values)));
        }
    }
    *tail = Term::sequence(steps.into_iter(), tail.take());
}

/// A companion for each of `vars`.
pub fn companions(vars: impl Iterator<Item = u32>, name: &str, supply: &mut VarSupply) -> Companions {
    let mut vars: Vec<u32> = vars.collect();
    vars.sort_unstable();
    vars.into_iter().map(|var| (var, supply.var(Some(Text::new(name))))).collect()
}
