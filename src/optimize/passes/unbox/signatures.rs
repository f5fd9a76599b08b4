//! Which functions may have their parameters and their results unboxed.

use crate::ir::{Accessor, Binding, Global, Mode, Op, Program, Term, Value};
use crate::optimize::analysis::call_graph::{CallGraph, MentionKind};
use crate::optimize::limits::WIDEST_CALL;

#[derive(Clone, Copy, PartialEq)]
pub enum Params {
    /// They may be unboxed.
    Free,
    /// They stay as the source has them.
    AsWritten,
    /// They stay, but the optimizer may have made them. So one may be a part of an unboxed sum, and absent.
    Held,
}

/// By binding.
pub fn params(program: &Program, graph: &CallGraph, is_pinned: &dyn Fn(Global) -> bool) -> Vec<Params> {
    let mut is_called = vec![false; graph.nodes.len()];
    for mention in graph.nodes.iter().flat_map(|node| &node.mentions) {
        is_called[mention.target as usize] |= mention.kind != MentionKind::Value;
    }
    let of_binding = |(index, (&name, binding)): (usize, (&Global, &Binding))| match binding.function() {
        None => Params::AsWritten,
        _ if graph.nodes[index].escapes && !is_called[index]
            || binding.mode(Accessor::Whole) != Mode::Default
            || binding.promises != Default::default() =>
        {
            Params::AsWritten
        }
        Some(function) if function.params.len() > WIDEST_CALL || is_pinned(name) => Params::Held,
        Some(_) => Params::Free,
    };
    program.bindings.iter().enumerate().map(of_binding).collect()
}

/// The number of results of each function whose results may be unboxed. A function that ends in an unknown
/// call has none, since reading that call's result apart would make it no tail call.
pub fn result_counts(program: &Program, graph: &CallGraph, has_worker: &[bool]) -> Vec<Option<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Count {
        Any,
        Exactly(usize),
        Unfit,
    }
    let mut counts: Vec<Count> =
        has_worker.iter().map(|&has_one| if has_one { Count::Any } else { Count::Unfit }).collect();
    graph.solve(|index| {
        let (Some(function), mut count) = (program.bindings[index].function(), counts[index]) else {
            return false;
        };
        function.body.for_each_tail(&mut |tail| {
            let here = match tail {
                Term::Values(values) if values.len() <= WIDEST_CALL => Count::Exactly(values.len()),
                Term::Op(Op::Pin | Op::Read, _) => Count::Exactly(1),
                Term::Jump(..) | Term::Fail(..) => Count::Any,
                Term::Call(..) => worker(program, tail).map_or(Count::Unfit, |callee| counts[callee]),
                _ => Count::Unfit,
            };
            count = match (count, here) {
                (Count::Any, only) | (only, Count::Any) => only,
                (a, b) if a == b => a,
                _ => Count::Unfit,
            };
        });
        std::mem::replace(&mut counts[index], count) != count
    });
    counts
        .into_iter()
        .map(|count| if let Count::Exactly(count) = count { Some(count) } else { None })
        .collect()
}

/// The function that `term` calls directly, with the right number of arguments.
pub fn worker(program: &Program, term: &Term) -> Option<usize> {
    let Term::Call(Value::Global(callee), arguments) = term else { return None };
    let (index, _, binding) = program.bindings.get_full(callee)?;
    (binding.function()?.params.len() == arguments.len()).then_some(index)
}
