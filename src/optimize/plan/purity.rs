//! Which functions have no effect and cannot raise. Non-termination need not be kept, so recursion is harmless.

use super::{CallGraph, Summary};
use crate::ir::{Effect, Op, Program, Purity, Term, Value};

pub fn infer(program: &Program, graph: &CallGraph, summaries: &mut [Summary]) {
    let is_promised = |index: usize| program.bindings[index].promises.purity <= Purity::Total;
    for (index, summary) in summaries.iter_mut().enumerate() {
        summary.is_total = is_promised(index) || program.bindings[index].function().is_some();
    }
    let mut pending: Vec<u32> = graph.callees_first.iter().rev().copied().collect();
    while let Some(index) = pending.pop().map(|index| index as usize) {
        if let Some(function) =
            program.bindings[index].function().filter(|_| summaries[index].is_total && !is_promised(index))
            && !is_total(&function.body, program, summaries, &mut Vec::new())
        {
            summaries[index].is_total = false;
            let cycle = graph.nodes[index].cycle;
            pending.extend(
                graph.nodes[index]
                    .users
                    .iter()
                    .filter(|&&user| cycle.is_some() && graph.nodes[user as usize].cycle == cycle),
            );
        }
    }
}

/// `own_tables` gathers the tables made here: filling one is no effect.
fn is_total(term: &Term, program: &Program, summaries: &[Summary], own_tables: &mut Vec<u32>) -> bool {
    match term {
        Term::Fail(_) => false,
        Term::Call(Value::Global(callee), _) => {
            program.bindings.get_index_of(callee).is_some_and(|index| summaries[index].is_total)
        }
        Term::Call(..) => false,
        Term::Op(Op::Write, operands) => {
            matches!(operands[0], Value::Var(table) if own_tables.contains(&table.id))
        }
        Term::Op(op, _) => op.effect() != Effect::Any,
        _ => {
            if let Term::LetValues(vars, first, _) = term
                && let Term::Op(Op::NewTable(_) | Op::NewArray, _) = **first
            {
                own_tables.extend(vars.first().map(|var| var.id));
            }
            term.children().all(|child| is_total(child, program, summaries, own_tables))
        }
    }
}
