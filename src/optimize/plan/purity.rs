//! Which functions have no effect and cannot raise. Non-termination need not be kept, so recursion is harmless.

use super::CallGraph;
use crate::ir::{Effect, Global, Op, Program, Purity, Term, Value};

/// By binding: whether a call of it is total.
pub fn total_functions(program: &Program, graph: &CallGraph) -> Vec<bool> {
    let is_promised = |index: usize| program.bindings[index].promises.purity <= Purity::Total;
    let mut totals: Vec<bool> = (0..graph.nodes.len())
        .map(|index| is_promised(index) || program.bindings[index].function().is_some())
        .collect();
    graph.solve(|index| {
        let is_total_call =
            |callee| program.bindings.get_index_of(&callee).is_some_and(|callee| totals[callee]);
        let function = program.bindings[index].function().filter(|_| totals[index] && !is_promised(index));
        let is_refuted =
            function.is_some_and(|function| !is_total(&function.body, &is_total_call, &mut Vec::new()));
        totals[index] &= !is_refuted;
        is_refuted
    });
    totals
}

/// `own_tables` gathers the tables made here: filling one is no effect.
pub fn is_total(term: &Term, is_total_call: &dyn Fn(Global) -> bool, own_tables: &mut Vec<u32>) -> bool {
    match term {
        Term::Fail(_) => false,
        Term::Call(callee, _) => matches!(callee, Value::Global(callee) if is_total_call(*callee)),
        Term::Op(Op::Write, operands) => {
            matches!(operands[0], Value::Var(table) if own_tables.contains(&table.id))
        }
        Term::Op(op, _) => op.effect() != Effect::Any,
        _ => {
            if let Term::LetValues(vars, first, _) = term
                && matches!(**first, Term::Op(op, _) if op.makes_table())
            {
                own_tables.extend(vars.first().map(|var| var.id));
            }
            term.children().all(|child| is_total(child, is_total_call, own_tables))
        }
    }
}
