//! Tail recursion modulo a constructor or an append: a function that only wraps the result of calling itself
//! becomes a loop, which builds from the outside in.
//!
//! ```text
//! (let (rest (call F xs)) (new Cons x rest))   =>   (let (cell (open (new Cons x unit) 3)) LINK (jump k xs first cell))
//! (let (rest (call F xs)) (string.append x rest))   =>   (jump k xs (string.append text x))
//! ```

use super::{Room, Side, UNIT, call_of, empty_string, fill, open, truthy};
use crate::ir::{Binding, Global, Op, Prim, Term, Text, Value, Var, VarSupply};
use crate::optimize::extract::size::Bytes;

/// What each end of the function adds.
const END_BYTES: Bytes = 70;

/// What a call's result is put into.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    /// This slot of a constructor.
    Cell(i64),
    /// A string. The pieces gather at this side of those from earlier calls.
    Text(Side),
}

/// Returns whether the function has become a loop.
pub fn loop_under_context(name: Global, binding: &mut Binding, room: &mut Room) -> bool {
    let Some(function) = binding.function_mut() else { return false };
    let arity = function.params.len();
    let (mut contexts, mut is_fit, mut mentions, mut ends) = (Vec::new(), true, 0, 0);
    for_each_end(&mut function.body, (name, arity), &mut |end, context| {
        contexts.extend(context);
        ends += 1;
        is_fit &= context.is_some() || is_plain_exit(end);
    });
    function.body.for_each_global(&mut |global| mentions += usize::from(global == name));
    // A function that goes on recursing elsewhere would gain little.
    let Some(&context) = contexts.first().filter(|_| is_fit && mentions == contexts.len()) else {
        return false;
    };
    if contexts.iter().any(|&other| other != context) || !room.take(END_BYTES * ends) {
        return false;
    }

    let mut supply = function.supply();
    let (names, start): (&[&str], _) =
        if let Context::Cell(_) = context { (&["first", "last"], UNIT) } else { (&["text"], empty_string()) };
    let state: Vec<Var> = names.iter().map(|name| supply.var(Some(Text::new(name)))).collect();
    for_each_end(&mut function.body, (name, arity), &mut |end, found| match found {
        Some(_) => repeat(end, context, &state, &mut supply),
        None => finish(end, context, &state, &mut supply),
    });
    function.params.extend(&state);
    function.loop_self_calls(name);
    let starts = Term::Values(vec![start; state.len()]);
    function.body = Term::bind(function.params.split_off(arity), starts, function.body.take());
    true
}

/// Visits the tails, taking a wrapped call of `function` for one.
fn for_each_end(
    term: &mut Term,
    function: (Global, usize),
    visit: &mut impl FnMut(&mut Term, Option<Context>),
) {
    match term {
        Term::LetValues(vars, first, rest) => {
            let is_own =
                call_of(first).is_some_and(|(callee, arguments)| (callee, arguments.len()) == function);
            let context = match (&vars[..], rest.only_value()) {
                (&[result], Some(value)) if is_own => context_of(result, value, rest),
                _ => None,
            };
            if context.is_some() { visit(term, context) } else { for_each_end(rest, function, visit) }
        }
        Term::If(..) | Term::Case(..) | Term::Join(..) | Term::Loop(..) => {
            term.children_mut().for_each(|child| for_each_end(child, function, visit));
        }
        _ => visit(term, None),
    }
}

fn context_of(result: Var, value: &Value, whole: &Term) -> Option<Context> {
    fn slot(hole: &Value, value: &Value) -> Option<i64> {
        let Value::Prim(Prim::Construct(ctor), fields) = value else { return None };
        match fields.iter().position(|field| field == hole) {
            Some(index) => (!ctor.is_product()).then(|| ctor.slot(index)),
            None => fields.iter().find_map(|field| slot(hole, field)),
        }
    }
    let (hole, mut mentions) = (Value::Var(result), 0);
    whole.walk_values(&mut |value| mentions += usize::from(*value == hole));
    let side =
        [(Side::Start, Side::End), (Side::End, Side::Start)].into_iter().find(|it| *it.0.base(value) == hole);
    let context = side.map(|side| Context::Text(side.1)).or_else(|| slot(&hole, value).map(Context::Cell));
    context.filter(|_| mentions == 1 && *value != hole)
}

/// A call is written twice, so that it stays a tail call until there is something to wrap its result in.
fn is_plain_exit(end: &Term) -> bool {
    let mut has_lambda = false;
    end.walk_values(&mut |value| has_lambda |= matches!(value, Value::Lambda(_)));
    match end {
        Term::Values(values) => values.len() == 1,
        Term::Call(..) | Term::Op(Op::LuaCall, _) => !has_lambda,
        _ => true,
    }
}

fn repeat(end: &mut Term, context: Context, state: &[Var], supply: &mut VarSupply) {
    let Term::LetValues(vars, call, mut rest) = end.take() else { return };
    let (Term::Call(callee, mut arguments), Some(wrapped)) = (*call, rest.operands_mut().next()) else {
        return;
    };
    let (hole, mut steps) = (Value::Var(vars[0]), Vec::new());
    let cell = supply.var(state[state.len() - 1].name);
    wrapped.walk_mut(&mut |value| {
        let Value::Prim(_, operands) = value else { return };
        let Some(index) = operands.iter().position(|operand| *operand == hole) else { return };
        match context {
            Context::Text(_) => *value = operands.remove(1 - index),
            Context::Cell(slot) => {
                operands[index] = UNIT;
                steps.push((vec![cell], open(std::mem::replace(value, Value::Var(cell)), slot)));
            }
        }
    });
    let wrapped = std::mem::replace(wrapped, UNIT);
    match context {
        Context::Text(side) => arguments.push(side.extend(Value::Var(state[0]), wrapped)),
        Context::Cell(_) => {
            let [outer, first] = [None, state[0].name].map(|name| supply.var(name));
            steps.extend([(vec![outer], Term::value(wrapped)), (vec![first], plug(outer, context, state))]);
            arguments.extend([first, cell].map(Value::Var));
        }
    }
    *end = Term::sequence(steps.into_iter(), Term::Call(callee, arguments));
}

fn finish(end: &mut Term, context: Context, state: &[Var], supply: &mut VarSupply) {
    let result = supply.var(None);
    match end {
        Term::Jump(..) | Term::Fail(_) => {}
        Term::Call(..) | Term::Op(Op::LuaCall, _) => {
            let wrapped = Term::bind(vec![result], end.clone(), plugged(result, context, state));
            *end = Term::branch(has_context(context, state), wrapped, end.take());
        }
        _ => *end = Term::bind(vec![result], end.take(), plug(result, context, state)),
    }
}

fn has_context(context: Context, state: &[Var]) -> Value {
    match context {
        Context::Cell(_) => truthy(state[1]),
        Context::Text(_) => {
            Value::Prim(Prim::Not, vec![Value::Prim(Prim::Eq, vec![Value::Var(state[0]), empty_string()])])
        }
    }
}

/// `inner` in what has been built so far, which may be nothing.
fn plug(inner: Var, context: Context, state: &[Var]) -> Term {
    Term::branch(has_context(context, state), plugged(inner, context, state), Term::value(Value::Var(inner)))
}

fn plugged(inner: Var, context: Context, state: &[Var]) -> Term {
    let (inner, built) = (Value::Var(inner), Value::Var(state[0]));
    match context {
        Context::Cell(slot) => fill(state[1], slot, inner, Term::value(built)),
        Context::Text(side) => Term::value(side.extend(built, inner)),
    }
}
