//! Finds a class's dictionary among the program's instances. A made-up one would break the class's laws.

use std::fmt;

use super::graph::{Graph, Node, Type};
use super::infer::Schemes;
use crate::ir::{Global, Literal, Text, Value};
use crate::rules_check::project::{Project, builds_record};
use crate::rules_check::sample::Steps;

/// How deeply instances are given other instances.
const MAX_DEPTH: usize = 3;
/// By the end of its name, which instance is tried first.
const PREFERRED: [&str; 5] = ["Int", "String", "Array", "Maybe", "Boolean"];
/// These fit any type, because they look at nothing.
const TRIVIAL: [&str; 4] = ["Unit", "Void", "Proxy", "Nil"];
/// NaN breaks their laws, so they are taken only where no other fits.
const LAWLESS: [&str; 2] = ["Data.Eq.eqNumber", "Data.Ord.ordNumber"];

/// `(Data.Maybe.ordMaybe Data.Ord.ordInt)`. An argument that is never looked at is `None`.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    name: Global,
    arguments: Vec<Option<Instance>>,
}

impl Instance {
    pub fn globals(&self) -> Vec<Global> {
        [self.name].into_iter().chain(self.arguments.iter().flatten().flat_map(Instance::globals)).collect()
    }

    pub fn value(&self, steps: &mut Steps) -> Value {
        self.arguments.iter().fold(Value::Global(self.name), |function, argument| {
            let argument = argument.as_ref().map_or(Value::Literal(Literal::Unit), |it| it.value(steps));
            steps.call(function, vec![argument])
        })
    }
}

impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.arguments.is_empty() {
            return self.name.fmt(f);
        }
        write!(f, "({}", self.name)?;
        for argument in &self.arguments {
            write!(f, " {}", argument.as_ref().map_or("unit".to_owned(), Instance::to_string))?;
        }
        write!(f, ")")
    }
}

pub struct Search<'a> {
    pub project: &'a Project<'a>,
    pub schemes: &'a Schemes<'a>,
    /// The instances found so far. They come first, so that a Map is built in the order in which it is searched.
    pub chosen: Vec<Global>,
}

impl Search<'_> {
    /// The instance that fits `wanted` after `skipped` others that do, or else the first. It refines the types.
    pub fn find(&mut self, graph: &mut Graph, wanted: Type, skipped: usize) -> Option<Instance> {
        let lawful = |found: &(Instance, Graph)| !LAWLESS.contains(&found.0.name.to_string().as_str());
        let found = self.fitting(graph, wanted, &[]).filter(lawful).nth(skipped);
        let (instance, refined) = found.or_else(|| self.fitting(graph, wanted, &[]).next())?;
        *graph = refined;
        self.chosen.extend(instance.globals());
        Some(instance)
    }

    /// `outer` are the instances that this one is an argument of.
    fn fitting<'s>(
        &'s self,
        graph: &'s Graph,
        wanted: Type,
        outer: &'s [Global],
    ) -> impl Iterator<Item = (Instance, Graph)> + 's {
        let labels: Vec<Text> = match graph.node(wanted) {
            Node::Record(fields, _) if outer.len() < MAX_DEPTH => fields.keys().copied().collect(),
            _ => Vec::new(),
        };
        let candidates = self.candidates(&labels).into_iter().filter(|name| !outer.contains(name));
        candidates.filter_map(move |name| self.fit(name, graph.clone(), wanted, &labels, outer))
    }

    fn candidates(&self, labels: &[Text]) -> Vec<Global> {
        let ending = |name: Global, ends: &[&str]| {
            ends.iter().position(|end| name.0.as_bytes().ends_with(end.as_bytes()))
        };
        let builders = self
            .project
            .declared()
            .filter(|(_, binding)| !labels.is_empty() && builds_record(binding, labels));
        let mut names: Vec<Global> = builders
            .map(|(name, _)| name.global())
            .filter(|&name| ending(name, &TRIVIAL).is_none())
            .collect();
        names.sort_by_key(|&name| {
            let chosen = self.chosen.iter().position(|&other| other == name);
            [chosen, self.project.reached.get_index_of(&name), ending(name, &PREFERRED)]
                .map(|rank| rank.unwrap_or(usize::MAX))
        });
        names
    }

    fn fit(
        &self,
        name: Global,
        mut graph: Graph,
        wanted: Type,
        labels: &[Text],
        outer: &[Global],
    ) -> Option<(Instance, Graph)> {
        let ty = self.schemes.instantiate(name, &mut graph);
        let (params, result) = graph.uncurried(ty);
        let Node::Record(methods, _) = graph.node(result) else { return None };
        if !labels.iter().all(|label| methods.contains_key(label)) || !graph.unify(result, wanted) {
            return None;
        }
        let (outer, mut arguments) = ([outer, &[name]].concat(), Vec::new());
        for param in params {
            if matches!(graph.node(param), Node::Unknown(_)) {
                arguments.push(None);
            } else {
                let (argument, refined) = self.fitting(&graph, param, &outer).next()?;
                arguments.push(Some(argument));
                graph = refined;
            }
        }
        Some((Instance { name, arguments }, graph))
    }
}
