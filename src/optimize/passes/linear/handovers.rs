//! Lets a function take over the array or the Object that it is given, if it returns a new version of that. A flag
//! goes in with the table and another comes out, so each side needs to know only its own code.
//!
//! ```text
//! (define F (lambda (xs) ... ys))      (call F a)
//! =>
//! (define F (lambda (given flag) (let (xs (receive given flag)) ... (handOver ys))))
//! (let ((b flag) (handOver a)) ((c owned) (call F b flag)) (receive c owned))
//! ```
//!
//! `tables` then settles those two calls, as it does a copy.

use rustc_hash::FxHashSet;

use super::forms::{call, call_of, var_of};
use super::moves::{Moves, Source};
use super::tables::{self, HAND_OVER, RECEIVE, Update};
use crate::ir::{Body, Global, Lambda, Op, Program, Term, Text, Value, Var, VarSupply};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::Bytes;
use crate::optimize::rules::RuleSet;

/// What a flag adds to a call, or to an end of the function.
const FLAG_BYTES: Bytes = 30;
/// A call whose results were passed straight on now binds each of them.
const RESULT_BYTES: Bytes = 20;

/// Each turn follows the table through one more call of the function by itself.
const TURNS: usize = 4;

/// The positions of the parameters and of the results that get a flag.
struct Signature {
    takes: Vec<usize>,
    gives: Vec<usize>,
    results: usize,
}

/// `updating` has the bindings with an update, and gains those that have changed. Returns the latter.
pub fn plan(
    program: &mut Program,
    rules: &RuleSet,
    updating: &mut FxHashSet<usize>,
    room: &mut Room,
) -> FxHashSet<usize> {
    let mut changed = FxHashSet::default();
    let has_signature = |&index: &usize| {
        let (&name, binding) = program.bindings.get_index(index).expect("it is a binding");
        binding.function().is_some_and(|function| Signature::of(name, function, program).is_some())
    };
    if !updating.iter().any(has_signature) {
        return changed;
    }
    let graph = CallGraph::new(program, rules);
    for index in graph.callees_first.iter().map(|&index| index as usize) {
        let (node, (&name, binding)) =
            (&graph.nodes[index], program.bindings.get_index(index).expect("it is a binding"));
        let Some(function) = binding.function().filter(|_| updating.contains(&index) && !node.escapes) else {
            continue;
        };
        let Some((signature, ends)) = Signature::of(name, function, program) else { continue };
        let flags = signature.takes.len() + signature.gives.len();
        let users: FxHashSet<usize> = node.users.iter().map(|&user| user as usize).collect();
        let mut calls = 0;
        for &user in &users {
            program.bindings[user].for_each_global(&mut |global| calls += usize::from(global == name));
        }
        let for_calls =
            (FLAG_BYTES * flags as Bytes + RESULT_BYTES * signature.results as Bytes) * calls as Bytes;
        if !room.take(for_calls + FLAG_BYTES * (signature.gives.len() * ends) as Bytes) {
            continue;
        }
        for user in users {
            let term = program.bindings[user].term_mut().expect("only a term can make a call");
            signature.adapt_calls(name, term);
            updating.insert(user);
            changed.insert(user);
        }
        signature.adapt(program.bindings[index].function_mut().expect("it was one before"));
        changed.insert(index);
    }
    changed
}

impl Signature {
    /// Also gives the number of the function's ends.
    fn of(name: Global, function: &Lambda, program: &Program) -> Option<(Signature, usize)> {
        let mut ends = Vec::new();
        function.body.for_each_tail(&mut |end| {
            ends.extend((!matches!(end, Term::Jump(..) | Term::Fail(..))).then_some(end))
        });
        // An end gets a flag, so it is a tail call no longer.
        let count = |end: &Term| match end {
            Term::Values(values) => Some(values.len()),
            Term::Op(Op::Pin | Op::Coerce | Op::Read | Op::NewArray, _) => Some(1),
            _ => {
                let is_lua = matches!(program.bindings.get(&call_of(end)?.0)?.body, Body::Lua(_));
                (is_lua && tables::update(end).is_some()).then_some(1)
            }
        };
        let results =
            count(ends.first()?).filter(|&first| ends.iter().all(|end| count(end) == Some(first)))?;
        let returned = |position: usize| {
            let of_end = move |end: &&Term| match end {
                Term::Values(values) | Term::Op(Op::Pin | Op::Coerce, values) => var_of(&values[position]),
                _ => var_of(tables::update(end)?.1),
            };
            ends.iter().filter_map(of_end).map(|var| var.id).collect::<Vec<u32>>()
        };

        let (moves, mut updated, mut own_calls) = (Moves::of(&function.body), Vec::new(), Vec::new());
        function.body.walk(&mut |term| {
            let table = tables::update(term).filter(|found| found.0 != Update::Shorten);
            updated.extend(table.and_then(|found| var_of(found.1)).map(|var| var.id));
            own_calls.extend(call_of(term).filter(|call| call.0 == name).map(|call| call.1));
        });
        let own_result = |source| match source {
            Source::Result(term) if call_of(term)?.0 == name => Some(0),
            Source::Later(term, position) if call_of(term)?.0 == name && position < results => Some(position),
            _ => None,
        };
        let sources =
            |vars: &FxHashSet<u32>| vars.iter().flat_map(|&var| moves.to(var)).copied().collect::<Vec<_>>();
        let mut takes = Vec::new();
        for _ in 0..TURNS {
            let tracked = moves.leading_to(std::mem::take(&mut updated), tables::earlier);
            takes =
                (0..function.params.len()).filter(|&at| tracked.contains(&function.params[at].id)).collect();
            let passed =
                own_calls.iter().flat_map(|arguments| takes.iter().filter_map(|&at| var_of(&arguments[at])));
            updated.extend(passed.map(|var| var.id));
            updated.extend(sources(&tracked).into_iter().filter_map(own_result).flat_map(returned));
            updated.extend(tracked);
        }
        let is_version = |&position: &usize| {
            let versions = moves.leading_to(returned(position), tables::earlier);
            takes.iter().any(|&at| versions.contains(&function.params[at].id))
                || sources(&versions).into_iter().any(tables::is_received)
        };
        let gives: Vec<usize> = (0..results).filter(is_version).collect();
        (!takes.is_empty() && !gives.is_empty()).then_some((Signature { takes, gives, results }, ends.len()))
    }

    fn adapt(&self, function: &mut Lambda) {
        let mut supply = function.supply();
        function.body.for_each_tail_mut(&mut |end| {
            if matches!(end, Term::Jump(..) | Term::Fail(..)) {
                return;
            }
            let (mut values, mut steps) = (Vec::new(), Vec::new());
            match end.take() {
                Term::Values(given) => values = given,
                other => {
                    let result = supply.var(None);
                    values.push(Value::Var(result));
                    steps.push((vec![result], other));
                }
            }
            steps.extend(hand_over(&mut values, &self.gives, &mut supply));
            *end = Term::sequence(steps.into_iter(), Term::Values(values));
        });
        let steps = receive(&mut function.params, &self.takes, &mut supply);
        function.body = Term::sequence(steps.into_iter(), function.body.take());
    }

    fn adapt_calls(&self, function: Global, term: &mut Term) {
        let mut supply = VarSupply::after(term);
        term.walk_mut(&mut |term| {
            let Term::Call(Value::Global(callee), arguments) = term else { return };
            if *callee != function {
                return;
            }
            let mut steps = hand_over(arguments, &self.takes, &mut supply);
            let mut results: Vec<Var> = (0..self.results).map(|_| supply.var(None)).collect();
            let values = Term::Values(results.iter().copied().map(Value::Var).collect());
            let received = receive(&mut results, &self.gives, &mut supply);
            steps.push((results, term.take()));
            *term = Term::sequence(steps.into_iter().chain(received), values);
        });
    }
}

fn flagged(supply: &mut VarSupply, table: Option<Text>) -> [Var; 2] {
    [table, Some(Text::new("owned"))].map(|name| supply.var(name))
}

/// Adds a flag for each of the values at `positions`, and gives the steps that find those.
fn hand_over(values: &mut Vec<Value>, positions: &[usize], supply: &mut VarSupply) -> Vec<(Vec<Var>, Term)> {
    let mut step = |&position: &usize| {
        let [table, flag] = flagged(supply, None);
        let given = std::mem::replace(&mut values[position], Value::Var(table));
        values.push(Value::Var(flag));
        (vec![table, flag], call(HAND_OVER, vec![given]))
    };
    positions.iter().map(&mut step).collect()
}

/// Adds a flag for each of the binders at `positions`, and gives the steps that bind the old variables.
fn receive(binders: &mut Vec<Var>, positions: &[usize], supply: &mut VarSupply) -> Vec<(Vec<Var>, Term)> {
    let mut step = |&position: &usize| {
        let [table, flag] = flagged(supply, binders[position].name);
        let old = std::mem::replace(&mut binders[position], table);
        binders.push(flag);
        (vec![old], call(RECEIVE, vec![Value::Var(table), Value::Var(flag)]))
    };
    positions.iter().map(&mut step).collect()
}
