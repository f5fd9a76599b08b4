//! Which functions may have their parameters and their results unboxed.

use crate::ir::{Accessor, Global, Mode, Op, Program, Term, Value};
use crate::optimize::analysis::call_graph::{CallGraph, MentionKind};
use crate::optimize::limits::WIDEST_CALL;

pub fn may_have_worker(
    program: &Program,
    graph: &CallGraph,
    index: usize,
    is_pinned: &dyn Fn(Global) -> bool,
) -> bool {
    let (name, binding) = program.bindings.get_index(index).expect("the index is a binding's");
    let is_called = |&user: &u32| {
        graph.nodes[user as usize]
            .mentions
            .iter()
            .any(|it| it.target as usize == index && it.kind != MentionKind::Value)
    };
    binding.function().is_some_and(|function| function.params.len() <= WIDEST_CALL)
        && binding.mode(Accessor::Whole) == Mode::Default
        && binding.promises == Default::default()
        && !is_pinned(*name)
        && (!graph.nodes[index].escapes || graph.nodes[index].users.iter().take(8).any(is_called))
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
