//! Finds how a program calls its foreign imports.
//!
//! `(let (t (call Main.plus n)) (call t 2))` calls `Main.plus` with one argument, and the result with another.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::foreign::Convention;
use crate::ir::{Binding, Entry, Global, Term, Value, Var};

/// An import, and the number of arguments in each call so far.
type Chain = (Global, Vec<usize>);

/// The longest run of calls that the bindings make of each of `imports`.
pub fn observed(
    imports: &FxHashSet<Global>,
    bindings: &[(Global, Binding)],
    entry: &Entry,
) -> FxHashMap<Global, Convention> {
    let chains = bindings.par_iter().flat_map_iter(|(global, binding)| {
        let mut tracer = Tracer { imports, results: FxHashMap::default() };
        binding
            .term()
            .map(|term| tracer.chains(term, *entry == Entry::Application(*global)))
            .unwrap_or_default()
    });
    let mut chains: Vec<Chain> = chains.collect();
    chains.sort_by_key(|(_, calls)| calls.len());
    chains.into_iter().map(|(import, calls)| (import, Convention(calls))).collect()
}

struct Tracer<'a> {
    imports: &'a FxHashSet<Global>,
    results: FxHashMap<Var, Chain>,
}

impl Tracer<'_> {
    /// No function is curried further, and a fluent interface may be called without end.
    const MAX_CALLS: usize = 32;

    fn chains(&mut self, mut term: &Term, is_main: bool) -> Vec<Chain> {
        let mut chains = Vec::new();
        term.walk(&mut |term| match term {
            Term::LetValues(vars, first, _) => {
                if let ([var], Some(chain)) = (vars.as_slice(), self.chain(first)) {
                    self.results.insert(*var, chain);
                }
            }
            Term::Call(..) => chains.extend(self.chain(term)),
            _ => {}
        });
        if is_main {
            while let Term::LetValues(_, _, rest) = term {
                term = rest;
            }
            chains.extend(self.chain(term).map(|chain| called(chain, 0)));
        }
        chains
    }

    fn chain(&self, term: &Term) -> Option<Chain> {
        let of_value = |value: &Value| match value {
            Value::Global(global) if self.imports.contains(global) => Some((*global, Vec::new())),
            Value::Var(var) => self.results.get(var).filter(|chain| chain.1.len() < Self::MAX_CALLS).cloned(),
            _ => None,
        };
        match term {
            Term::Call(callee, arguments) => Some(called(of_value(callee)?, arguments.len())),
            _ => of_value(term.only_value()?),
        }
    }
}

fn called((import, mut calls): Chain, arguments: usize) -> Chain {
    calls.push(arguments);
    (import, calls)
}
