//! Gives each segment of a cut term the variables that it and the segments below it use.
//!
//! They are arguments while they are few. Otherwise a segment packs its own variables in one table, which is
//! then handed down as it is, so that no variable is copied once per cut.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::packing::{for_each_bound, pack, substitute, unpack};
use crate::ir::{Global, Term, Text, Value, Var, VarSupply};
use crate::lua::parts::Parts;

/// So far it is called without arguments.
pub struct Segment {
    pub name: Global,
    pub body: Term,
}

pub fn connect(
    root: &mut Term,
    segments: Vec<Segment>,
    width: usize,
    parts: &mut Parts,
    supply: &mut VarSupply,
) {
    let mut connector = Connector {
        bodies: segments.into_iter().map(|segment| (segment.name, segment.body)).collect(),
        spans: FxHashMap::default(),
        users: FxHashMap::default(),
        homes: FxHashMap::default(),
        packs: FxHashSet::default(),
        width,
        parts,
        supply,
    };
    connector.survey(root, &mut 0);
    connector.fill(root, &[]);
}

/// Where a variable is found in the current segment.
#[derive(Clone, Copy)]
enum Home {
    Parameter(Var),
    Packed(Var, usize),
}

struct Connector<'a> {
    bodies: FxHashMap<Global, Term>,
    /// The numbers, in preorder, of a segment and of those below it.
    spans: FxHashMap<Global, Range<u32>>,
    /// By variable: the numbers of the segments that mention it, in order.
    users: FxHashMap<u32, Vec<u32>>,
    homes: FxHashMap<u32, Home>,
    packs: FxHashSet<u32>,
    width: usize,
    parts: &'a mut Parts,
    supply: &'a mut VarSupply,
}

impl Connector<'_> {
    fn survey(&mut self, term: &Term, next: &mut u32) {
        let number = *next;
        *next += 1;
        let mut below = Vec::new();
        term.walk_values(&mut |value| match value {
            Value::Var(var) => self.users.entry(var.id).or_default().push(number),
            Value::Global(name) => below.extend(self.bodies.remove_entry(name)),
            _ => {}
        });
        for (name, body) in below {
            let first = *next;
            self.survey(&body, next);
            self.spans.insert(name, first..*next);
            self.bodies.insert(name, body);
        }
    }

    fn users_within(&self, var: Var, span: &Range<u32>) -> &[u32] {
        let users = self.users.get(&var.id).map_or(&[][..], Vec::as_slice);
        let position = |number| users.partition_point(|&user| user < number);
        &users[position(span.start)..position(span.end)]
    }

    /// Completes the calls in a segment that has received `given`, and the segments that they call.
    fn fill(&mut self, term: &mut Term, given: &[Var]) {
        let mut available = given.to_vec();
        for_each_bound(term, &mut |var| available.push(var));
        term.walk_mut(&mut |term| {
            if let Term::Call(Value::Global(name), arguments) = term
                && let Some(body) = self.bodies.remove(name)
            {
                *arguments = self.call(*name, body, &available);
            }
        });
        substitute(term, &|var| self.homes.contains_key(&var.id).then(|| self.read(var)));
    }

    fn read(&self, var: Var) -> Value {
        match self.homes.get(&var.id) {
            Some(&Home::Parameter(param)) => Value::Var(param),
            Some(&Home::Packed(table, index)) => unpack(self.read(table), index),
            None => Value::Var(var),
        }
    }

    /// Defines a segment, and returns the arguments to call it with.
    fn call(&mut self, name: Global, mut body: Term, available: &[Var]) -> Vec<Value> {
        let span = self.spans[&name].clone();
        let mut passed: Vec<Var> =
            available.iter().copied().filter(|&var| !self.users_within(var, &span).is_empty()).collect();
        let outer: Vec<_> = passed.iter().map(|var| (var.id, self.homes.get(&var.id).copied())).collect();
        let mut packed = Vec::new();
        if passed.len() > self.width {
            (passed, packed) = passed.into_iter().partition(|var| self.packs.contains(&var.id));
            if passed.len() >= self.width {
                packed.append(&mut passed);
            }
        }
        let mut arguments: Vec<Value> = passed.iter().copied().map(Value::Var).collect();
        if !packed.is_empty() {
            passed.push(self.pack(&packed, &span));
            arguments.push(pack(packed.into_iter().map(Value::Var)));
        }

        let params: Vec<Var> = passed.iter().map(|var| self.supply.var(var.name)).collect();
        self.homes.extend(passed.iter().zip(&params).map(|(var, &param)| (var.id, Home::Parameter(param))));
        self.fill(&mut body, &passed);
        for (id, home) in outer {
            match home {
                Some(home) => self.homes.insert(id, home),
                None => self.homes.remove(&id),
            };
        }
        self.parts.terms.push((name, Term::value(Value::lambda(params, body))));
        arguments
    }

    fn pack(&mut self, vars: &[Var], span: &Range<u32>) -> Var {
        let table = self.supply.var(Some(Text::new("env")));
        let mut users: Vec<u32> =
            vars.iter().flat_map(|&var| self.users_within(var, span)).copied().collect();
        users.sort_unstable();
        users.dedup();
        self.users.insert(table.id, users);
        self.packs.insert(table.id);
        self.homes.extend(vars.iter().enumerate().map(|(index, var)| (var.id, Home::Packed(table, index))));
        table
    }
}
