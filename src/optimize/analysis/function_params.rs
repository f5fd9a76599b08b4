//! Which parameters a function calls, so that a copy of it for a known function would gain.

use rustc_hash::FxHashMap;

use super::Summary;
use super::call_graph::CallGraph;
use crate::ir::{Lambda, Prim, Program, Term, Value};

/// The parameters of a function that it calls, itself or through another, as bits.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FunctionParams {
    called: u64,
    /// It goes on after one of those calls, so the callee is more than a continuation.
    resumes: bool,
}

impl FunctionParams {
    pub fn calls_any(self) -> bool {
        self.called != 0
    }

    pub fn gains_from_a_copy(self) -> bool {
        self.resumes && self.calls_any()
    }

    pub fn calls(self, position: usize) -> bool {
        position < 64 && self.called & (1 << position) != 0
    }
}

pub fn infer(program: &Program, graph: &CallGraph, summaries: &mut [Summary]) {
    let varying = varying_params(program, graph);
    graph.solve(|index| {
        let Some(function) = program.bindings[index].function() else { return false };
        let mut found = scan(function, program, summaries);
        found.called &= !varying[index];
        std::mem::replace(&mut summaries[index].function_params, found) != found
    });
}

/// The parameters that a recursion passes new values for. A copy for one value would soon need the original.
fn varying_params(program: &Program, graph: &CallGraph) -> Vec<u64> {
    let mut varying = vec![0; graph.nodes.len()];
    for (binding, node) in program.bindings.values().zip(&graph.nodes).filter(|entry| entry.1.cycle.is_some())
    {
        let Some(function) = binding.function() else { continue };
        function.body.walk(&mut |term| {
            if let Term::Call(Value::Global(callee), arguments) = term
                && let Some(callee) =
                    program.bindings.get_index_of(callee).filter(|&at| graph.nodes[at].cycle == node.cycle)
            {
                for (argument, bit) in arguments.iter().zip(0..64) {
                    let is_passed_on = matches!(argument, Value::Var(var) if function.params.contains(var));
                    varying[callee] |= u64::from(!is_passed_on) << bit;
                }
            }
        });
    }
    varying
}

fn scan(function: &Lambda, program: &Program, summaries: &[Summary]) -> FunctionParams {
    /// The parameter that a value is, or is a method of.
    fn source(value: &Value, sources: &FxHashMap<u32, u64>) -> u64 {
        match value {
            Value::Var(var) => sources.get(&var.id).copied().unwrap_or(0),
            Value::Prim(Prim::Get(_), operands) => source(&operands[0], sources),
            _ => 0,
        }
    }

    let mut sources: FxHashMap<u32, u64> =
        function.params.iter().zip(0..64).map(|(param, bit)| (param.id, 1 << bit)).collect();
    let mut found = FunctionParams::default();
    function.body.walk(&mut |term| match term {
        Term::LetValues(vars, first, _) => match (&vars[..], &**first) {
            ([var], Term::Values(values)) if values.len() == 1 && source(&values[0], &sources) != 0 => {
                sources.insert(var.id, source(&values[0], &sources));
            }
            (_, first) => first.for_each_tail(&mut |tail| {
                found.resumes |= matches!(tail, Term::Call(callee, _) if source(callee, &sources) != 0);
            }),
        },
        Term::Call(Value::Global(callee), arguments) => {
            let uses = program
                .bindings
                .get_index_of(callee)
                .map(|index| summaries[index].function_params)
                .unwrap_or_default();
            for (_, argument) in arguments.iter().enumerate().filter(|argument| uses.calls(argument.0)) {
                found.called |= source(argument, &sources);
                found.resumes |= uses.resumes && source(argument, &sources) != 0;
            }
        }
        Term::Call(callee, _) => found.called |= source(callee, &sources),
        _ => {}
    });
    found
}
