//! Puts bindings in their order of initialisation: as written, but with dependencies first.
//!
//! A recursive group starts with its functions, then the values that are built without running anything.
//! The others are lazy, so that they are initialised in whatever order they turn out to need each other:
//!
//! ```lisp
//! (define Main.parser (call Main.many (lambda (u) Main.parser)))
//! ```
//!
//! becomes a lazy binding whose lambda is `(lambda (u) (force Main.parser))`.

use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::Modules;
use super::sequence::sequence;
use super::{Bindings, Placed};
use crate::ir::{Body, Global, Op, Term, Text, Value};

/// The loaded modules in import order.
pub struct ModuleRanks(FxHashMap<Text, usize>);

impl ModuleRanks {
    /// Modules that the entry does not import come last, by name.
    pub fn key(&self, placed: Placed) -> (usize, Text, usize) {
        let module = placed.name.module;
        (self.0.get(&module).copied().unwrap_or(usize::MAX), module, placed.position)
    }
}

pub fn module_ranks(modules: &Modules) -> ModuleRanks {
    fn visit(module: Text, modules: &Modules, seen: &mut FxHashSet<Text>, ranks: &mut ModuleRanks) {
        if seen.insert(module)
            && let Some(unit) = modules.loaded(module)
        {
            unit.module.imports.iter().for_each(|&import| visit(import, modules, seen, ranks));
            ranks.0.insert(module, ranks.0.len());
        }
    }

    let mut ranks = ModuleRanks(FxHashMap::default());
    let mut seen = FxHashSet::default();
    modules.request.entries.iter().for_each(|entry| visit(entry.module(), modules, &mut seen, &mut ranks));
    ranks
}

pub fn as_written(mut declarations: Vec<(Placed, Bindings)>, ranks: &ModuleRanks) -> Bindings {
    declarations.sort_by_cached_key(|declaration| ranks.key(declaration.0));
    declarations.into_iter().flat_map(|declaration| declaration.1).collect()
}

/// A strongly connected component of a dependency graph.
pub struct Group {
    /// In ascending order.
    pub members: Vec<usize>,
    pub is_recursive: bool,
}

/// Splits nodes, given by what each mentions, into groups. Each follows those that it needs, and otherwise
/// they keep their order.
pub fn groups(mut mentions: Vec<Vec<usize>>) -> Vec<Group> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = mentions.iter().map(|_| graph.add_node(())).collect();
    for (&user, used) in nodes.iter().zip(&mut mentions) {
        used.sort_unstable();
        used.dedup();
        // The search follows the newest edge first.
        graph.extend_with_edges(used.iter().rev().map(|&index| (user, nodes[index])));
    }
    let group = |component: Vec<NodeIndex>| {
        let mut members: Vec<usize> = component.into_iter().map(NodeIndex::index).collect();
        members.sort_unstable();
        Group { is_recursive: members.len() > 1 || mentions[members[0]].contains(&members[0]), members }
    };
    tarjan_scc(&graph).into_iter().map(group).collect()
}

pub fn for_initialisation(bindings: Bindings) -> Bindings {
    let positions: FxHashMap<Global, usize> = bindings.iter().map(|entry| entry.0).zip(0..).collect();
    let mentions = bindings.par_iter().map(|(_, binding)| {
        let mut mentions = Vec::new();
        binding.for_each_global(&mut |global| mentions.extend(positions.get(&global)));
        mentions
    });
    let groups = groups(mentions.collect());

    let mut ordered = Vec::with_capacity(bindings.len());
    let mut remaining: Vec<_> = bindings.into_iter().map(Some).collect();
    for group in groups {
        let members = group.members.iter().filter_map(|&member| remaining[member].take());
        if group.is_recursive {
            ordered.extend(recursive_group(members.collect()));
        } else {
            ordered.extend(members);
        }
    }
    ordered
}

fn recursive_group(members: Bindings) -> Bindings {
    let (mut group, values): (Bindings, Bindings) =
        members.into_iter().partition(|(_, binding)| binding.function().is_some());
    let mut unready: FxHashSet<Global> = values.iter().map(|value| value.0).collect();
    let mut lazy = Vec::new();
    for (global, mut binding) in values {
        match &mut binding.body {
            Body::Term(term) if !is_inert(term, &unready) => {
                binding.body = Body::Lazy(term.take());
                lazy.push((global, binding));
            }
            _ => {
                unready.remove(&global);
                group.push((global, binding));
            }
        }
    }
    group.extend(lazy);
    if !unready.is_empty() {
        for term in group.iter_mut().filter_map(|(_, binding)| binding.term_mut()) {
            sequence(term, |value| match *value {
                Value::Global(global) if unready.contains(&global) => {
                    Some(Term::Op(Op::Force(global), Vec::new()))
                }
                _ => None,
            });
        }
    }
    group
}

/// Whether it calls nothing, and mentions the `unready` bindings only under lambdas.
fn is_inert(term: &Term, unready: &FxHashSet<Global>) -> bool {
    let mut inert = matches!(term, Term::Values(_) | Term::LetValues(..) | Term::Op(Op::NewArray, _));
    for operand in term.operands() {
        operand
            .walk(&mut |value| inert &= !matches!(value, Value::Global(global) if unready.contains(global)));
    }
    inert && term.children().all(|child| is_inert(child, unready))
}
