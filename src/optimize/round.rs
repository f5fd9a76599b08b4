//! One round: an e-graph for each binding that the entry still reaches, and for each instance that they ask for.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::call_graph::CallGraph;
use super::build::Effort;
use super::build::library::Library;
use super::build::roots::{self, Root};
use super::extract::{self, Extracted};
use super::graph::saturate::Saturator;
use super::names;
use super::rewrite::specialise::Instance;
use super::rewrite::specialise::workers::Application;
use crate::ir::{Body, Global};

/// The limits are checked between waves, so this bounds how far past them a round can go.
const WAVE_COPIES: usize = 16;
/// A large graph with a small result counts as a node for this many of its e-nodes.
const ENODES_PER_NODE: usize = 16;
/// Probes that fail leave no e-nodes, so their steps count too.
const STEPS_PER_NODE: usize = 64;

/// What became of one binding or instance.
pub struct Outcome {
    pub name: Global,
    pub extracted: Extracted,
    pub enodes: usize,
    steps: usize,
    /// By the rule's position in the rule set.
    pub fired: Vec<u32>,
    pub has_new_instances: bool,
}

#[derive(Default)]
pub struct Outcomes {
    pub optimized: Vec<Outcome>,
    pub reached: FxHashSet<Global>,
    /// What the new instances stand for.
    pub workers: Vec<(Application, Global)>,
}

/// In IR nodes, what is left for specialised copies, and for the whole round. Past `room`, graphs get no more fuel.
pub struct Limits {
    pub allowance: usize,
    pub room: usize,
}

impl Limits {
    fn effort(&self) -> Effort {
        match (self.room, self.allowance) {
            (0, _) => Effort::Minimal,
            (_, 0) => Effort::WithoutCopies,
            _ => Effort::Full,
        }
    }

    fn charge(&mut self, outcome: &Outcome, is_copy: bool) {
        let (size, work) =
            (outcome.extracted.input_size, outcome.enodes / ENODES_PER_NODE + outcome.steps / STEPS_PER_NODE);
        self.room = self.room.saturating_sub(size.max(work));
        self.allowance = self.allowance.saturating_sub(if is_copy { size } else { 0 });
    }
}

/// Optimizes the reached bindings that are `due`, by their index.
pub fn run(library: &Library, graph: &CallGraph, due: &[bool], limits: &mut Limits) -> Outcomes {
    let program = library.program;
    let saturator = library.round.is_last().then(|| Saturator::new(&library.settings.rules));
    let statements = program
        .bindings
        .iter()
        .filter(|entry| matches!(entry.1.body, Body::Statements(_)))
        .map(|entry| *entry.0);
    let mut wanted: Vec<Global> = statements.chain(program.entry.globals()).collect();
    let mut instances: FxHashMap<Global, Instance> = FxHashMap::default();
    let mut outcomes = Outcomes::default();

    // Each wave's graphs are independent, and the next wave is found in a fixed order.
    while !wanted.is_empty() {
        let (mut wave, mut copies) = (Vec::new(), 0);
        while copies < WAVE_COPIES
            && let Some(name) = wanted.pop()
        {
            if outcomes.reached.insert(name) {
                match library.find(name) {
                    Some((index, binding, _)) if binding.term().is_none() || !due[index as usize] => {
                        let mentions = graph.nodes[index as usize].mentions.iter();
                        wanted.extend(mentions.filter_map(|mention| library.owner(mention.target)))
                    }
                    _ => {
                        let instance = instances.remove(&name);
                        copies += usize::from(instance.as_ref().is_some_and(|instance| instance.is_copy));
                        wave.push((name, instance));
                    }
                }
            }
        }
        let effort = limits.effort();
        let results: Vec<_> = wave
            .par_iter()
            .map(|(name, instance)| optimize(library, saturator.as_ref(), *name, instance.as_ref(), effort))
            .collect();
        for ((_, instance), (outcome, mentions)) in wave.iter().zip(results) {
            limits.charge(&outcome, instance.as_ref().is_some_and(|instance| instance.is_copy));
            for (name, instance) in
                mentions.into_iter().filter(|mention| !outcomes.reached.contains(&mention.0))
            {
                if let Some(instance) = instance {
                    instances.entry(name).or_insert(instance);
                }
                wanted.push(name);
            }
            let applications = instance.iter().flat_map(|instance| &instance.stands_for);
            outcomes.workers.extend(applications.map(|application| (application.clone(), outcome.name)));
            outcomes.optimized.push(outcome);
        }
    }
    outcomes
}

/// The outcome, and what it mentions: bindings, and instances with their definitions.
fn optimize(
    library: &Library,
    saturator: Option<&Saturator>,
    name: Global,
    instance: Option<&Instance>,
    effort: Effort,
) -> (Outcome, Vec<(Global, Option<Instance>)>) {
    let mut built = roots::build(library, instance.map_or(Root::Binding(name), Root::Instance), effort);
    if let Some(saturator) = saturator {
        saturator.run(&mut built);
    }
    let is_explained = library.round.is_last()
        && library.settings.explain.is_some_and(|it| it.to_string() == names::source(name));
    let extracted = extract::extract(&built, library, is_explained);
    extracted.fired.iter().for_each(|&(rule, count)| built.fired[rule as usize] += count);
    let mut mentions = Vec::new();
    extracted.term.for_each_global(&mut |global| mentions.push((global, built.instances.remove(&global))));
    let has_new_instances = mentions.iter().any(|mention| mention.1.is_some());
    (
        Outcome {
            name,
            extracted,
            enodes: built.graph.total_size(),
            steps: built.steps,
            fired: built.fired,
            has_new_instances,
        },
        mentions,
    )
}
