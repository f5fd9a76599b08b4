//! Keeps one of several functions that have come out the same, as copies for different dictionaries often do.
//!
//! ```text
//! (define f (lambda (n) (call g n)))  (define g (lambda (n) (call f n)))  (define h (lambda (n) (call h n)))
//! =>
//! (define f (lambda (n) (call f n)))
//! ```
//!
//! Functions start in one class for each form, and a class is split until its members mention the same classes.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::{Binding, Global, Program, Promises, Term, Value, Var};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::analysis::fingerprint;
use crate::optimize::names;

/// Returns the bindings that now mention another function. One whose identity can be seen is left alone.
pub fn merge(program: &mut Program, graph: &CallGraph, is_pinned: &dyn Fn(Global) -> bool) -> Vec<Global> {
    let may_merge = |(index, (&name, binding)): (usize, (&Global, &Binding))| {
        let is_plain =
            binding.directives.is_empty() && binding.promises == Promises::default() && !is_pinned(name);
        let is_seen = graph.nodes[index].escapes && program.meets_other_lua();
        (is_plain && !is_seen && names::is_generated(name) && binding.function().is_some()).then_some(index)
    };
    let mut forms: IndexMap<(usize, usize), Vec<usize>, FxBuildHasher> = IndexMap::default();
    for index in program.bindings.iter().enumerate().filter_map(may_merge) {
        forms.entry((graph.nodes[index].size, graph.nodes[index].mentions.len())).or_default().push(index);
    }

    // Each binding's class is the index of its first member.
    let mut classes: Vec<usize> = (0..graph.nodes.len()).collect();
    let mut members = Vec::new();
    for alike in forms.values().filter(|alike| alike.len() > 1) {
        let mut firsts: FxHashMap<u64, (usize, Term)> = FxHashMap::default();
        for &index in alike {
            let form = anonymous(&program.bindings[index]);
            let first = firsts.entry(fingerprint::of(&form)).or_insert_with(|| (index, form.clone()));
            if first.1 == form {
                classes[index] = first.0;
                members.push(index);
            }
        }
    }
    members.sort_unstable();
    loop {
        let mut firsts: FxHashMap<Vec<usize>, usize> = FxHashMap::default();
        let class_of = |&index: &usize| {
            let mentions = graph.nodes[index].mentions.iter().map(|mention| classes[mention.target as usize]);
            *firsts.entry(mentions.chain([classes[index]]).collect()).or_insert(index)
        };
        let refined: Vec<usize> = members.iter().map(class_of).collect();
        if members.iter().zip(&refined).all(|(&index, &class)| classes[index] == class) {
            break;
        }
        members.iter().zip(refined).for_each(|(&index, class)| classes[index] = class);
    }

    let name = |index: usize| *program.bindings.get_index(index).expect("the index is a binding's").0;
    members.retain(|&index| classes[index] != index);
    let kept: FxHashMap<Global, Global> =
        members.iter().map(|&index| (name(index), name(classes[index]))).collect();
    let users = members.iter().flat_map(|&index| &graph.nodes[index].users);
    let changed: BTreeMap<usize, Global> = users.map(|&user| (user as usize, name(user as usize))).collect();
    for &index in changed.keys() {
        program.bindings[index].term_mut().into_iter().for_each(|term| names::rename(term, &kept));
    }
    changed.into_values().collect()
}

/// The term without the names of its variables and of the bindings that it mentions.
fn anonymous(binding: &Binding) -> Term {
    let mut form = binding.term().expect("a function has a term").clone();
    let forget = |vars: &mut [Var]| vars.iter_mut().for_each(|var| var.name = None);
    let nobody = Global::new("");
    form.walk_mut(&mut |term| {
        match term {
            Term::LetValues(vars, ..) | Term::Join(_, vars, ..) | Term::Loop(_, vars, ..) => forget(vars),
            Term::Case(_, arms, _) => arms.iter_mut().for_each(|arm| forget(&mut arm.fields)),
            _ => {}
        }
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| match value {
                Value::Var(var) => var.name = None,
                Value::Global(global) => *global = nobody,
                Value::Lambda(lambda) => forget(&mut lambda.params),
                _ => {}
            });
        }
    });
    form
}
