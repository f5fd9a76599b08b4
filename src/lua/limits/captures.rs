//! Bounds the locals that a function captures, counting those that it only passes on to an inner one. A
//! function with too many gets them all in one table.

use rustc_hash::FxHashMap;

use super::packing::{for_each_bound, for_each_lambda, pack, substitute, unpack};
use crate::ir::{Lambda, Term, Text, Value, Var, VarSupply};

pub struct Packer<'a> {
    most: usize,
    supply: &'a mut VarSupply,
    /// By variable: the last search that met it.
    seen: Vec<u32>,
    search: u32,
}

impl<'a> Packer<'a> {
    pub fn new(most: usize, supply: &'a mut VarSupply) -> Self {
        Packer { most, supply, seen: Vec::new(), search: 0 }
    }

    /// Walks each lambda once per lambda around it, which outlining has bounded.
    pub fn term(&mut self, term: &mut Term) {
        term.children_mut().for_each(|child| self.term(child));
        let mut lets = Vec::new();
        for_each_lambda(term, &mut |lambda| {
            let free = self.free_variables(lambda);
            if free.len() > self.most {
                let table = self.supply.var(Some(Text::new("env")));
                let indices: FxHashMap<u32, usize> = free.iter().map(|var| var.id).zip(0..).collect();
                substitute(&mut lambda.body, &|var| Some(unpack(Value::Var(table), *indices.get(&var.id)?)));
                lets.push((Some(table), Term::value(pack(free.into_iter().map(Value::Var)))));
            }
            self.term(&mut lambda.body);
        });
        term.precede(lets.into_iter());
    }

    fn free_variables(&mut self, lambda: &Lambda) -> Vec<Var> {
        self.search += 1;
        self.seen.resize(self.supply.count(), 0);
        lambda.params.iter().for_each(|param| self.seen[param.id as usize] = self.search);
        for_each_bound(&lambda.body, &mut |var| self.seen[var.id as usize] = self.search);
        let mut free = Vec::new();
        lambda.body.walk_values(&mut |value| {
            if let Value::Var(var) = value
                && std::mem::replace(&mut self.seen[var.id as usize], self.search) != self.search
            {
                free.push(*var);
            }
        });
        free
    }
}
