//! Arity raising: work that only chooses a function may wait until that function is called.
//!
//! ```text
//! eval = λe. case e of Lit n -> λs. ... | Add a b -> let m = eval(a) in λs. ... m(s) ...
//! ```
//!
//! `eval(a)` is then a value, like a partial application, and `m(s)` calls a worker of both arguments.

use rustc_hash::FxHashMap;

use crate::ir::{Binding, Effect, Global, Mode, Op, Program, Purity, Term, Value, VarSupply};
use crate::optimize::analysis::Summary;
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::analysis::kinds;

pub fn may_be_constant(binding: &Binding, size: usize) -> bool {
    let Some(function) = binding.function() else {
        return binding.term().is_some_and(is_straight);
    };
    kinds::may_give_constant(&function.body, size)
}

/// It has neither a loop nor a mutable operation outside its lambdas.
fn is_straight(term: &Term) -> bool {
    match term {
        Term::Loop(..) => false,
        Term::Op(op, _) => op.effect() == Effect::None || matches!(op, Op::Force(_)),
        _ => term.children().all(is_straight),
    }
}

/// Whether `term` is total and takes constant time, given which calls are.
fn is_cheap(term: &Term, is_cheap_call: &impl Fn(Global) -> bool) -> bool {
    let mut is_quick = true;
    for operand in term.operands() {
        operand.walk(&mut |value| {
            is_quick &= !matches!(value, Value::Prim(prim, _) if !prim.is_constant_time())
        });
    }
    is_quick
        && match term {
            Term::Call(Value::Global(callee), _) => is_cheap_call(*callee),
            Term::Op(op, _) => op.effect() == Effect::None,
            Term::Call(..) | Term::Fail(..) | Term::Loop(..) => false,
            _ => term.children().all(|child| is_cheap(child, is_cheap_call)),
        }
}

/// Finds the recursive functions whose calls may wait. The e-graph proves that of the others by itself.
pub fn infer(program: &Program, graph: &CallGraph, summaries: &mut [Summary]) {
    let body = |index: usize| program.bindings[index].function().map(|function| &function.body);
    // A call that waits is one value.
    let may_choose = |body: &Term| body.ends_in_lambda() && !body.returns_several();
    let mut delays: Vec<bool> = (0..summaries.len())
        .map(|index| summaries[index].mode == Mode::Default && body(index).is_some_and(may_choose))
        .collect();
    let mut pending: Vec<usize> = (0..delays.len()).filter(|&index| delays[index]).collect();
    while let Some(index) = pending.pop() {
        let Some(term) = body(index).filter(|_| delays[index]) else { continue };
        let is_cheap_call = |callee| {
            program
                .bindings
                .get_full(&callee)
                .is_some_and(|(at, _, binding)| delays[at] || binding.promises.purity == Purity::Cheap)
        };
        // A recursive call is delayed too, unless its result is the result.
        let mut loops = false;
        term.for_each_tail(&mut |tail| {
            if let Term::Call(Value::Global(callee), _) = tail {
                let cycle = program.bindings.get_index_of(callee).and_then(|at| summaries[at].cycle);
                loops |= cycle.is_some() && cycle == summaries[index].cycle;
            }
        });
        if loops || !is_cheap(term, &is_cheap_call) {
            delays[index] = false;
            pending.extend(graph.nodes[index].users.iter().map(|&user| user as usize));
        }
    }
    for (index, summary) in summaries.iter_mut().enumerate() {
        if let Some(term) = body(index)
            .filter(|term| delays[index] && summary.cycle.is_some() && !matches!(term, Term::Values(_)))
        {
            summary.delays = Some(common_arity(term, program));
        }
    }
}

/// The number of parameters of what `term` returns, if every path returns a known function.
fn common_arity(term: &Term, program: &Program) -> Option<u32> {
    let mut arities = Vec::new();
    term.for_each_tail(&mut |tail| match tail {
        Term::Jump(..) => {}
        Term::Values(values) => arities.push(match &values[..] {
            [Value::Lambda(lambda)] => Some(lambda.params.len()),
            [Value::Global(global)] => {
                program.bindings.get(global).and_then(Binding::function).map(|it| it.params.len())
            }
            _ => None,
        }),
        _ => arities.push(None),
    });
    arities.dedup();
    if let [Some(arity)] = arities[..] { Some(arity as u32) } else { None }
}

/// Turns `let m = if c then λ... else λ...`, where `m` is only called, into one lambda that chooses inside.
pub fn delay_choices(term: &mut Term) -> bool {
    // For each such variable: its uses that are not calls, and the number of arguments of its calls.
    let mut choices: FxHashMap<u32, (isize, Vec<usize>)> = FxHashMap::default();
    term.walk(&mut |term| {
        if let Term::LetValues(vars, first, _) = term
            && let [var] = vars[..]
            && matches!(**first, Term::If(..) | Term::Case(..) | Term::Join(..))
            && first.ends_in_lambda()
            && is_cheap(first, &|_| false)
        {
            choices.insert(var.id, (0, Vec::new()));
        }
        if let Term::Call(Value::Var(callee), arguments) = term
            && let Some(choice) = choices.get_mut(&callee.id)
        {
            choice.0 -= 1;
            choice.1.push(arguments.len());
        }
    });
    if choices.is_empty() {
        return false;
    }
    term.walk_values(&mut |value| {
        if let Value::Var(var) = value {
            choices.entry(var.id).and_modify(|choice| choice.0 += 1);
        }
    });
    choices.retain(|_, (others, calls)| {
        *others == 0 && calls.iter().min().is_some_and(|least| Some(least) == calls.iter().max())
    });
    let mut supply = VarSupply::after(term);
    term.walk_mut(&mut |term| {
        if let Term::LetValues(vars, first, _) = term
            && let Some((_, calls)) = vars.first().and_then(|var| choices.get(&var.id))
        {
            let (chosen, params): (_, Vec<_>) =
                (supply.var(None), (0..calls[0]).map(|_| supply.var(None)).collect());
            let call = Term::Call(Value::Var(chosen), params.iter().copied().map(Value::Var).collect());
            **first = Term::value(Value::lambda(params, Term::bind(vec![chosen], first.take(), call)));
        }
    });
    !choices.is_empty()
}
