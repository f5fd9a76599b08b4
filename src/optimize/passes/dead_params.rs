//! Drops the parameters that a function does not use, or only passes on to others that are dropped.
//!
//! ```text
//! (define go (lambda (f n) (call go f (int.sub n 1))))   =>   (define go (lambda (n) (call go (int.sub n 1))))
//! ```
//!
//! What the callers built only for those parameters is then dead in the next round's graphs.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Global, Program, Promises, Term, Value};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::rewrite::specialise::workers::Workers;

/// A function, by its index, and the position of one of its parameters.
type Param = (usize, usize);

/// Returns the bindings that it has changed. The signatures of those that are `is_pinned` stay.
pub fn drop_unused(
    program: &mut Program,
    graph: &CallGraph,
    is_pinned: &dyn Fn(Global) -> bool,
    workers: &mut Workers,
) -> Vec<Global> {
    let mut dead: FxHashSet<Param> = FxHashSet::default();
    for (index, (&name, binding)) in program.bindings.iter().enumerate() {
        let node = &graph.nodes[index];
        if !node.escapes
            && binding.directives.is_empty()
            && binding.promises == Promises::default()
            && !is_pinned(name)
        {
            dead.extend(node.passed_on.iter().map(|&(position, _)| (index, position)));
        }
    }
    let receivers = |(index, position): Param| {
        let passed = graph.nodes[index].passed_on.iter().filter(move |entry| entry.0 == position);
        passed.flat_map(|entry| entry.1.iter().copied())
    };
    let mut senders: FxHashMap<Param, Vec<Param>> = FxHashMap::default();
    for &param in &dead {
        receivers(param).for_each(|receiver| senders.entry(receiver).or_default().push(param));
    }
    let mut needed: Vec<Param> =
        senders.keys().copied().filter(|receiver| !dead.contains(receiver)).collect();
    while let Some(receiver) = needed.pop() {
        needed.extend(senders.remove(&receiver).into_iter().flatten().filter(|sender| dead.remove(sender)));
    }

    let name = |index: usize| *program.bindings.get_index(index).expect("the index is a binding's").0;
    let shortened: FxHashMap<Global, usize> = dead.iter().map(|&(index, _)| (name(index), index)).collect();
    let users = shortened
        .values()
        .flat_map(|&index| graph.nodes[index].users.iter().map(|&user| user as usize).chain([index]));
    let changed: BTreeMap<usize, Global> = users.map(|index| (index, name(index))).collect();
    workers.retain(|function| !shortened.contains_key(&function));
    for &index in changed.keys() {
        let binding = &mut program.bindings[index];
        if let Some(function) = binding.function_mut() {
            retain_live(&mut function.params, index, &dead);
        }
        binding.term_mut().expect("only a term calls a function that does not escape").walk_mut(
            &mut |term| {
                if let Term::Call(Value::Global(callee), arguments) = term
                    && let Some(&callee) = shortened.get(callee)
                {
                    retain_live(arguments, callee, &dead);
                }
            },
        );
    }
    changed.into_values().collect()
}

fn retain_live<T>(items: &mut Vec<T>, function: usize, dead: &FxHashSet<Param>) {
    let mut positions = 0..;
    items.retain(|_| positions.next().is_some_and(|position| !dead.contains(&(function, position))));
}
