//! The order of initialisation. Defining a function evaluates nothing, so each goes just before its first
//! user. Everything else keeps the order that the linker gave it.

use rustc_hash::FxHashSet;

use crate::ir::{Binding, Body, Global, Op, Program, Term, Value};

pub fn order(program: &mut Program) {
    let mut sorter = Sorter {
        program,
        seen: vec![false; program.bindings.len()],
        ranks: vec![0; program.bindings.len()],
        next: 0,
    };
    let fixed: Vec<usize> =
        (0..program.bindings.len()).filter(|&index| program.bindings[index].function().is_none()).collect();
    // Any lazy binding of a group may run first, so all their functions come before the group.
    let is_lazy = |index: usize| matches!(program.bindings[index].body, Body::Lazy(_));
    for group in fixed.chunk_by(|&a, &b| is_lazy(a) && is_lazy(b)) {
        group.iter().for_each(|&index| sorter.functions_of(index));
        group.iter().for_each(|&index| sorter.place(index));
    }
    program.entry.globals().into_iter().for_each(|global| sorter.function(global));

    let mut ranked: Vec<_> = sorter.ranks.into_iter().zip(std::mem::take(&mut program.bindings)).collect();
    ranked.sort_by_key(|entry| entry.0);
    program.bindings = ranked.into_iter().map(|entry| entry.1).collect();
}

struct Sorter<'p> {
    program: &'p Program,
    seen: Vec<bool>,
    ranks: Vec<usize>,
    next: usize,
}

impl Sorter<'_> {
    fn place(&mut self, index: usize) {
        self.ranks[index] = self.next;
        self.next += 1;
    }

    fn functions_of(&mut self, index: usize) {
        if !std::mem::replace(&mut self.seen[index], true) {
            let program = self.program;
            program.bindings[index].for_each_global(&mut |global| self.function(global));
        }
    }

    /// Places a function after those that it can reach, through other bindings too.
    fn function(&mut self, global: Global) {
        if let Some((index, _, binding)) =
            self.program.bindings.get_full(&global).filter(|found| !self.seen[found.0])
        {
            self.functions_of(index);
            if binding.function().is_some() {
                self.place(index);
            }
        }
    }
}

/// A lazy binding that has become a plain lambda needs no forcing.
pub fn make_functions_eager(program: &mut Program) {
    let mut eager = FxHashSet::default();
    for (&name, binding) in &mut program.bindings {
        if let Body::Lazy(term) = &mut binding.body
            && matches!(term, Term::Values(values) if matches!(values[..], [Value::Lambda(_)]))
        {
            binding.body = Body::Term(term.take());
            eager.insert(name);
        }
    }
    for term in program.bindings.values_mut().filter_map(Binding::term_mut).filter(|_| !eager.is_empty()) {
        term.walk_mut(&mut |term| {
            if let Term::Op(Op::Force(global), _) = *term
                && eager.contains(&global)
            {
                *term = Term::value(Value::Global(global));
            }
        });
    }
}
