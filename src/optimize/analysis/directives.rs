//! Each binding's mode, derived directives included: a binding that applies an `arity=N` function to k
//! arguments that take no work has `arity=N-k`, or `always` once k reaches N.

use super::Summary;
use crate::ir::{Accessor, Binding, Global, Mode, Program, Term, Value};
use crate::optimize::Round;

pub fn derive(program: &Program, round: Round, summaries: &mut [Summary]) {
    for (index, binding) in program.bindings.values().enumerate() {
        let explicit = binding.directives.iter().find(|directive| directive.accessor == Accessor::Whole);
        let derived = || {
            let (target, applied) = application(binding.term().filter(|_| round.is_first())?, None)?;
            match summaries[program.bindings.get_index_of(&target)?].mode {
                Mode::Arity(arity) if arity > applied => Some(Mode::Arity(arity - applied)),
                Mode::Arity(_) => Some(Mode::Always),
                _ => None,
            }
        };
        summaries[index].mode = explicit
            .map(|directive| directive.mode)
            .or_else(derived)
            .unwrap_or_else(|| mode_for_result_fields(binding));
    }
}

/// A field of a function's result can be inlined only together with the function, and is kept out with it.
fn mode_for_result_fields(binding: &Binding) -> Mode {
    let fields = || {
        binding
            .directives
            .iter()
            .filter(|it| matches!(it.accessor, Accessor::ResultField(_)))
            .map(|it| it.mode)
    };
    match (
        fields().any(|mode| mode == Mode::Never),
        fields().any(|mode| matches!(mode, Mode::Always | Mode::Arity(_))),
    ) {
        (true, false) => Mode::Never,
        (false, true) => Mode::Always,
        _ => Mode::Default,
    }
}

/// The function that `term` applies, and to how many arguments. `partial` is the application so far.
fn application(term: &Term, partial: Option<(u32, Global, u32)>) -> Option<(Global, u32)> {
    match term {
        Term::Call(callee, arguments)
            if arguments.iter().all(|it| !matches!(it, Value::Prim(_, parts) if !parts.is_empty())) =>
        {
            match (callee, partial) {
                (Value::Global(target), None) => Some((*target, 1)),
                (Value::Var(var), Some((result, target, applied))) if var.id == result => {
                    Some((target, applied + 1))
                }
                _ => None,
            }
        }
        Term::LetValues(vars, first, rest) if vars.len() == 1 => {
            let (target, applied) = application(first, partial)?;
            application(rest, Some((vars[0].id, target, applied)))
        }
        _ => None,
    }
}
