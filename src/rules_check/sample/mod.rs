//! Values of a type, drawn from a fixed sequence that favours edge cases.

mod dice;
mod function;
mod made;

use rustc_hash::FxHashMap;

use super::project::Project;
use super::typing::{Node, Scalar, Type, Typing, fields_of};
use crate::ir::{Ctor, Labels, Literal, Prim, Term, Text, Value, Var, VarSupply, print};
pub use dice::{Dice, INT};
pub use function::Manners;
use made::Made;

/// How many constructors and elements a value has, and how deeply they nest, before it is brought to an end.
const SIZES: [(usize, usize); 8] = [(1, 1), (3, 2), (3, 3), (6, 3), (6, 6), (12, 4), (12, 8), (40, 24)];
/// An infinite type, such as a stream, ends in a function that raises this many levels after its size is used up.
const OVERRUN: isize = 8;
/// Each function may branch, so a type that recurses through functions is brought to an end after this many.
const MOST_FUNCTIONS: usize = 24;

/// A term that is being built: what runs before its last step.
#[derive(Default)]
pub struct Steps {
    supply: VarSupply,
    steps: Vec<(Vec<Var>, Term)>,
}

impl Steps {
    pub fn var(&mut self, name: &str) -> Var {
        self.supply.var(Some(Text::new(name)))
    }

    pub fn run(&mut self, term: Term) -> Value {
        if let Some(value) = term.only_value() {
            return value.clone();
        }
        let var = self.var("t");
        self.steps.push((vec![var], term));
        Value::Var(var)
    }

    /// Runs a term whose variables came from another supply, in a function of its own.
    pub fn run_closed(&mut self, term: &Term) -> Value {
        let function = || Value::lambda(Vec::new(), term.clone());
        term.only_value().cloned().unwrap_or_else(|| self.call(function(), Vec::new()))
    }

    pub fn call(&mut self, function: Value, arguments: Vec<Value>) -> Value {
        self.run(Term::Call(function, arguments))
    }

    /// The term that `build` ends, with the steps that it added.
    pub fn block(&mut self, build: impl FnOnce(&mut Self) -> Term) -> Term {
        let start = self.steps.len();
        let last = build(self);
        Term::sequence(self.steps.drain(start..), last)
    }
}

pub struct Sampler<'a> {
    pub typing: &'a Typing,
    pub dice: Dice,
    /// The values of each abstract type.
    made: FxHashMap<Type, Vec<Made>>,
    /// How deeply the smallest value of each type nests. An infinite type has no entry.
    heights: FxHashMap<Type, usize>,
    /// The constructors and elements that the value being drawn may still have.
    size: usize,
    /// How many functions it has so far.
    functions: usize,
    manners: Manners,
    /// What a function's result can be made from: its parameters, and the Int that sums them up.
    scope: Vec<(Type, Value)>,
    summary: Option<Value>,
}

impl<'a> Sampler<'a> {
    pub fn new(typing: &'a Typing, project: &Project, dice: Dice) -> Self {
        let (made, scope, manners) = Default::default();
        let heights = heights(typing);
        let mut sampler =
            Sampler { typing, dice, made, heights, size: 0, functions: 0, manners, scope, summary: None };
        for (&ty, makers) in typing.makers.iter().rev() {
            sampler.make(ty, makers, project);
        }
        sampler
    }

    /// A closed term that gives a value of the type.
    pub fn draw(&mut self, ty: Type, manners: Manners) -> Term {
        self.functions = 0;
        let depth;
        ((self.size, depth), self.manners) = (self.dice.pick(&SIZES), manners);
        Steps::default().block(|steps| Term::value(self.value(ty, depth as isize, steps)))
    }

    /// A drawn term as IR on one line, or as the calls that gave its value.
    pub fn show(&self, ty: Type, drawn: &Term) -> String {
        let ty = self.typing.graph.find(ty);
        let made =
            self.made.get(&ty).into_iter().flatten().find(|made| drawn.only_value() == Some(&made.value));
        let instance = self.typing.instances.get(&ty).map(ToString::to_string);
        let printed = || print::term(drawn).lines().map(str::trim).collect::<Vec<_>>().join(" ");
        made.map(|made| made.calls.clone()).or(instance).unwrap_or_else(printed)
    }

    fn value(&mut self, ty: Type, depth: isize, steps: &mut Steps) -> Value {
        let ty = self.typing.graph.find(ty);
        if let Some(instance) = self.typing.instances.get(&ty) {
            return instance.value(steps);
        }
        if let Some(made) = self.made.get(&ty).filter(|made| !made.is_empty()) {
            return made[self.dice.below(made.len())].value.clone();
        }
        // A function that came as an argument may log or raise, so it cannot stand for calls that have to behave.
        let has_to_behave = self.manners.pure_calls + self.manners.total_calls > 0
            && matches!(self.typing.graph.node(ty), Node::Function(..));
        if let Some(known) = self.known(ty).filter(|_| !has_to_behave) {
            return known;
        }
        match self.typing.graph.node(ty) {
            Node::Scalar(scalar) => Value::Literal(self.dice.scalar(*scalar)),
            Node::Function(params, result) => self.function(params, *result, depth, steps),
            _ if depth < -2 * OVERRUN => Value::Literal(Literal::Unit),
            Node::Unknown(_) | Node::Values(_) => Value::Literal(Literal::Unit),
            Node::Array(element) => {
                let most = if depth > 0 { self.size } else { 0 };
                let length = self.dice.pick(&[0, 1, 2, 2, 3, 3, 4, 5, most]).min(most);
                self.size -= length;
                Value::Prim(Prim::Array, self.values(&vec![*element; length], depth - 1, steps))
            }
            Node::Record(fields, _) => {
                let (labels, types) = Labels::split(fields.iter().map(|(&label, &ty)| (label, ty)).collect());
                let is_finite = self.heights.contains_key(&ty);
                Value::Prim(Prim::Record(labels), self.values(&types, depth - isize::from(!is_finite), steps))
            }
            Node::Data(data, all) => {
                let ctor = self.constructor(data.constructors().collect(), all, depth);
                Value::Prim(Prim::Construct(ctor), self.values(fields_of(ctor, all), depth - 1, steps))
            }
        }
    }

    /// They are drawn from any one onwards, so that the first does not always use up the size.
    fn values(&mut self, types: &[Type], depth: isize, steps: &mut Steps) -> Vec<Value> {
        let first = self.dice.below(types.len().max(1));
        let in_turn = types[first..].iter().chain(&types[..first]);
        let mut values: Vec<Value> = in_turn.map(|&ty| self.value(ty, depth, steps)).collect();
        values.rotate_right(first);
        values
    }

    /// Inside a function, at times something that depends on its arguments.
    fn known(&mut self, ty: Type) -> Option<Value> {
        let graph = &self.typing.graph;
        let params = self.scope.iter().filter(|(other, _)| graph.node(*other) == graph.node(ty));
        let mut known: Vec<&Value> = params.map(|(_, value)| value).collect();
        if *graph.node(ty) == Node::Scalar(Scalar::Int) {
            known.extend([&self.summary; 2].into_iter().flatten());
        }
        known.get(self.dice.below(known.len() + 1)).map(|&value| value.clone())
    }

    fn constructor(&mut self, mut ctors: Vec<Ctor>, all: &[Type], depth: isize) -> Ctor {
        let height =
            |&ctor: &Ctor| tallest(self.typing, &self.heights, fields_of(ctor, all)).unwrap_or(usize::MAX);
        let least = ctors.iter().map(height).min();
        let (smallest, larger): (Vec<Ctor>, Vec<Ctor>) =
            ctors.iter().partition(|ctor| Some(height(ctor)) == least);
        if depth <= 0 || self.size == 0 {
            ctors = smallest;
        } else if !larger.is_empty() {
            // The more room is left, the likelier it is used: a fair choice ends most lists at once.
            if self.dice.below(self.size + 1) > 1 {
                ctors = larger;
            }
            self.size -= 1;
        }
        self.dice.pick(&ctors)
    }
}

fn tallest(typing: &Typing, heights: &FxHashMap<Type, usize>, types: &[Type]) -> Option<usize> {
    types.iter().try_fold(0, |most, &ty| Some(most.max(*heights.get(&typing.graph.find(ty))?)))
}

fn heights(typing: &Typing) -> FxHashMap<Type, usize> {
    let params = typing.makers.values().flatten().flat_map(|maker| &maker.params);
    let roots: Vec<Type> = typing.operands.iter().chain([&typing.result]).chain(params).copied().collect();
    let mut pending: Vec<Type> = typing.graph.reachable(&roots).into_iter().collect();
    let mut heights = FxHashMap::default();
    for level in 0.. {
        let are_known = |types: &[Type]| tallest(typing, &heights, types).is_some();
        let ready: Vec<Type> = (pending.extract_if(.., |ty| match typing.graph.node(*ty) {
            Node::Data(data, all) => {
                level > 0 && data.constructors().any(|ctor| are_known(fields_of(ctor, all)))
            }
            Node::Array(_) => level > 0,
            Node::Function(_, result) => are_known(&[*result]),
            other => are_known(&other.parts()),
        }))
        .collect();
        if ready.is_empty() && level > 0 {
            break;
        }
        heights.extend(ready.into_iter().map(|ty| (ty, level)));
    }
    heights
}
