//! Values of an abstract type, made by calling what its module exports on the values made so far.
//!
//! `(Data.Map.Internal.insert Data.Ord.ordInt 1 0 Data.Map.Internal.empty)` is balanced and in order, where a
//! `Node` with drawn fields is neither.

use super::{Manners, Sampler, Steps};
use crate::ir::interpret::Datum;
use crate::ir::{Literal, Program, Term, Value};
use crate::rules_check::project::Project;
use crate::rules_check::run::{evaluate, value_of};
use crate::rules_check::typing::{Graph, Maker, Node, Type, fields_of};

const CALLS: usize = 800;
/// Fewer would let a false rule pass.
const MIN_VALUES: usize = 5;
const MAX_VALUES: usize = 200;
/// In IR nodes. A larger value would use up a trial's fuel.
const MAX_SIZE: usize = 200;
/// The text of the calls can double with each of them.
const MAX_TEXT: usize = 4000;

pub struct Made {
    pub value: Value,
    /// The shortest calls that were seen to give it.
    pub calls: String,
}

impl Sampler<'_> {
    /// If the makers give too few values, the type is left to its constructors.
    pub(super) fn make(&mut self, ty: Type, makers: &[Maker], project: &Project) {
        let typing = self.typing;
        let instances = |maker: &Maker| {
            let types = typing.graph.reachable(&maker.params);
            types
                .iter()
                .filter_map(|ty| typing.instances.get(ty))
                .flat_map(|it| it.globals())
                .collect::<Vec<_>>()
        };
        let programs =
            makers.iter().map(|maker| project.part(&[instances(maker), vec![maker.name]].concat()));
        let makers: Vec<(&Maker, Program)> = makers.iter().zip(programs).collect();
        self.made.insert(ty, Vec::new());
        // Those that take no function go first, because their calls are easier to read.
        let is_function = |&ty: &Type| matches!(typing.graph.node(ty), Node::Function(..));
        let (plain, all) = (makers.iter().filter(|it| !it.0.params.iter().any(is_function)), makers.iter());
        let rounds = [(plain.collect::<Vec<_>>(), MAX_VALUES * 3 / 4), (all.collect(), MAX_VALUES)];
        for (makers, most) in rounds {
            for (maker, program) in makers.into_iter().cycle().take(CALLS) {
                if self.made[&ty].len() < most && self.has_arguments_for(maker, project) {
                    self.call(ty, maker, program);
                }
            }
        }
        self.made.retain(|_, values| values.len() >= MIN_VALUES);
    }

    fn has_arguments_for(&self, maker: &Maker, project: &Project) -> bool {
        let graph = &self.typing.graph;
        let is_abstract = |node: &Node| matches!(node, Node::Data(data, _) if project.is_abstract(data));
        let direct = maker.params.iter().filter(|&&ty| !self.typing.instances.contains_key(&graph.find(ty)));
        let needed = graph.within(&direct.copied().collect::<Vec<_>>(), |node| !is_abstract(node));
        let is_made = |ty| self.made.get(ty).is_some_and(|values| !values.is_empty());
        needed.iter().all(|ty| !is_abstract(graph.node(*ty)) || is_made(ty))
    }

    fn call(&mut self, ty: Type, maker: &Maker, program: &Program) {
        self.dice.start(2);
        let arguments: Vec<Term> = maker.params.iter().map(|&ty| self.draw(ty, Manners::default())).collect();
        let term = Steps::default().block(|steps| {
            Term::value(arguments.iter().fold(Value::Global(maker.name), |function, argument| {
                let argument = steps.run_closed(argument);
                steps.call(function, vec![argument])
            }))
        });
        let Ok(Ok(results)) = evaluate(program, &term).map(|outcome| outcome.result) else { return };
        let shown: String =
            maker.params.iter().zip(&arguments).map(|(&ty, it)| format!(" {}", self.show(ty, it))).collect();
        let mut calls =
            if shown.is_empty() { maker.name.to_string() } else { format!("({}{shown})", maker.name) };
        if self.typing.graph.find(maker.result) != ty {
            calls = format!("(part-of {calls})");
        }
        let found = results.first().and_then(|result| part(&self.typing.graph, maker.result, result, ty));
        let Some(value) = found.and_then(value_of).filter(|value| value.size() <= MAX_SIZE) else { return };
        let made = self.made.entry(ty).or_default();
        match made.iter_mut().find(|known| known.value == value) {
            Some(known) if known.calls.len() <= calls.len() => {}
            Some(known) => known.calls = calls,
            None if calls.len() > MAX_TEXT => {}
            None => made.push(Made { value, calls }),
        }
    }
}

/// The first part of `datum`, a value of type `ty`, that is of the type `wanted`.
fn part<'d>(graph: &Graph, ty: Type, datum: &'d Datum, wanted: Type) -> Option<&'d Datum> {
    let first = |parts: &mut dyn Iterator<Item = (Type, &'d Datum)>| {
        parts.filter_map(|(ty, datum)| part(graph, ty, datum, wanted)).next()
    };
    match (graph.node(ty), datum) {
        (Node::Data(data, _), Datum::Data(ctor, _)) if *data != ctor.data => None,
        (Node::Data(..), Datum::Data(..)) if graph.find(ty) == wanted => Some(datum),
        (Node::Data(_, all), Datum::Data(ctor, fields)) => {
            first(&mut fields_of(*ctor, all).iter().copied().zip(fields))
        }
        (Node::Array(element), Datum::Table(entries)) => {
            first(&mut entries.iter().map(|entry| (*element, &entry.1)))
        }
        (Node::Record(fields, _), Datum::Table(entries)) => {
            first(&mut entries.iter().filter_map(|(key, field)| {
                let Literal::String(label) = key else { return None };
                Some((*fields.get(label)?, field))
            }))
        }
        _ => None,
    }
}
