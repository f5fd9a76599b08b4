//! Tail recursion modulo a constructor or an append: a function that only wraps a result of calling itself
//! becomes a loop, which builds from the outside in.
//!
//! ```text
//! (let (rest (call F xs)) (new Cons x rest))   =>   (let (cell (open (new Cons x unit) TAIL)) LINK (jump k xs first cell))
//! (let (rest (call F xs)) (string.append x rest))   =>   (jump k xs (string.append text x))
//! ```
//!
//! Its other results, if it has any, must come back unchanged.

use super::forms::{Link, Side, UNIT, call_of, empty_string, fill, open, truthy, var_of};
use crate::ir::{Binding, Global, Op, Prim, Term, Text, Value, Var, VarSupply};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::Bytes;

/// What each end of the function adds.
const END_BYTES: Bytes = 150;

/// What a call's result is put into.
#[derive(Clone, Copy, PartialEq)]
enum Hole {
    /// This slot of a constructor.
    Cell(Link),
    /// A string. The pieces gather at this side of those from earlier calls.
    Text(Side),
}

#[derive(Clone, Copy, PartialEq)]
struct Context {
    hole: Hole,
    /// Which result goes into the hole, and how many there are.
    position: usize,
    results: usize,
}

/// Returns whether the function has become a loop.
pub fn loop_under_context(name: Global, binding: &mut Binding, room: &mut Room) -> bool {
    let Some(function) = binding.function_mut() else { return false };
    let own = (name, function.params.len());
    let (mut contexts, mut mentions) = (Vec::new(), 0);
    for_each_end(&mut function.body, own, &mut |_, context| contexts.extend(context));
    let Some(&context) = contexts.first() else { return false };
    function.body.for_each_global(&mut |global| mentions += usize::from(global == name));
    // A function that goes on recursing elsewhere would gain little.
    let (mut is_fit, mut ends) = (mentions == contexts.len(), 0);
    for_each_end(&mut function.body, own, &mut |end, found| {
        is_fit &= found.map_or_else(|| context.can_finish(end), |found| found == context);
        ends += 1;
    });
    if !is_fit || !room.take(END_BYTES * ends) {
        return false;
    }

    let mut supply = function.supply();
    let (names, start): (&[&str], _) = match context.hole {
        Hole::Cell(_) => (&["first", "last"], UNIT),
        Hole::Text(_) => (&["text"], empty_string()),
    };
    let state: Vec<Var> = names.iter().map(|name| supply.var(Some(Text::new(name)))).collect();
    for_each_end(&mut function.body, own, &mut |end, found| match found {
        Some(_) => context.repeat(end, &state, &mut supply),
        None => context.finish(end, &state, &mut supply),
    });
    function.params.extend(&state);
    function.loop_self_calls(name);
    let starts = Term::Values(vec![start; state.len()]);
    function.body = Term::bind(function.params.split_off(own.1), starts, function.body.take());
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
            match is_own.then(|| Context::of(vars, rest)).flatten() {
                None => for_each_end(rest, function, visit),
                context => visit(term, context),
            }
        }
        Term::If(..) | Term::Case(..) | Term::Join(..) | Term::Loop(..) => {
            term.children_mut().for_each(|child| for_each_end(child, function, visit));
        }
        _ => visit(term, None),
    }
}

/// The slot in which a nest of constructors holds `inner`.
fn slot_of(inner: &Value, value: &Value) -> Option<Link> {
    let Value::Prim(Prim::Construct(ctor), fields) = value else { return None };
    match fields.iter().position(|field| field == inner) {
        Some(index) => (!ctor.is_product()).then_some(Link(*ctor, index)),
        None => fields.iter().find_map(|field| slot_of(inner, field)),
    }
}

impl Context {
    /// What `rest` does with the results `vars`.
    fn of(vars: &[Var], rest: &Term) -> Option<Context> {
        let Term::Values(values) = rest else { return None };
        let (results, mut mentions) = (vars.len(), 0);
        rest.walk_values(&mut |value| {
            mentions += usize::from(var_of(value).is_some_and(|var| vars.contains(&var)))
        });
        let mut changed = (0..results).filter(|&index| values.get(index) != Some(&Value::Var(vars[index])));
        let position = changed
            .next()
            .filter(|_| changed.next().is_none() && [mentions, values.len()] == [results; 2])?;
        let (inner, value) = (Value::Var(vars[position]), &values[position]);
        let sides = [(Side::Start, Side::End), (Side::End, Side::Start)];
        let text =
            sides.into_iter().find(|sides| *sides.0.base(value) == inner).map(|sides| Hole::Text(sides.1));
        Some(Context { hole: text.or_else(|| slot_of(&inner, value).map(Hole::Cell))?, position, results })
    }

    /// A call is written twice, so that it stays a tail call until there is something to wrap its result in.
    fn can_finish(self, end: &Term) -> bool {
        let mut has_lambda = false;
        end.walk_values(&mut |value| has_lambda |= matches!(value, Value::Lambda(_)));
        match end {
            Term::Values(values) => values.len() == self.results,
            Term::Call(..) | Term::Op(Op::LuaCall, _) => !has_lambda,
            _ => true,
        }
    }

    fn repeat(self, end: &mut Term, state: &[Var], supply: &mut VarSupply) {
        let Term::LetValues(vars, call, rest) = end.take() else { return };
        let (Term::Call(callee, mut arguments), Term::Values(mut values)) = (*call, *rest) else { return };
        let (inner, mut wrapped) = (Value::Var(vars[self.position]), values.swap_remove(self.position));
        let (cell, mut steps) = (supply.var(state[state.len() - 1].name), Vec::new());
        wrapped.walk_mut(&mut |value| {
            let Value::Prim(_, operands) = value else { return };
            let Some(index) = operands.iter().position(|operand| *operand == inner) else { return };
            match self.hole {
                Hole::Text(_) => *value = operands.remove(1 - index),
                Hole::Cell(slot) => {
                    operands[index] = UNIT;
                    steps.push((vec![cell], open(std::mem::replace(value, Value::Var(cell)), slot)));
                }
            }
        });
        match self.hole {
            Hole::Text(side) => arguments.push(side.extend(Value::Var(state[0]), wrapped)),
            Hole::Cell(_) => {
                let [outer, first] = [None, state[0].name].map(|name| supply.var(name));
                let link = Context { position: 0, ..self }.plug(&[outer], state);
                steps.extend([(vec![outer], Term::value(wrapped)), (vec![first], link)]);
                arguments.extend([first, cell].map(Value::Var));
            }
        }
        *end = Term::sequence(steps.into_iter(), Term::Call(callee, arguments));
    }

    fn finish(self, end: &mut Term, state: &[Var], supply: &mut VarSupply) {
        let results: Vec<Var> = (0..self.results).map(|_| supply.var(None)).collect();
        match end {
            Term::Jump(..) | Term::Fail(..) => {}
            Term::Call(..) | Term::Op(Op::LuaCall, _) => {
                let wrapped = Term::bind(results.clone(), end.clone(), self.plugged(&results, state));
                *end = Term::branch(self.has_begun(state), wrapped, end.take());
            }
            _ => *end = Term::bind(results.clone(), end.take(), self.plug(&results, state)),
        }
    }

    fn has_begun(self, state: &[Var]) -> Value {
        let is_empty = Value::Prim(Prim::Eq, vec![Value::Var(state[0]), empty_string()]);
        if let Hole::Cell(_) = self.hole { truthy(state[1]) } else { Value::Prim(Prim::Not, vec![is_empty]) }
    }

    /// The results, with one of them put into what has been built so far, which may be nothing.
    fn plug(self, results: &[Var], state: &[Var]) -> Term {
        let bare = Term::Values(results.iter().copied().map(Value::Var).collect());
        Term::branch(self.has_begun(state), self.plugged(results, state), bare)
    }

    fn plugged(self, results: &[Var], state: &[Var]) -> Term {
        let mut values: Vec<Value> = results.iter().copied().map(Value::Var).collect();
        let inner = std::mem::replace(&mut values[self.position], Value::Var(state[0]));
        match self.hole {
            Hole::Cell(slot) => fill(state[1], slot, inner, Term::Values(values)),
            Hole::Text(side) => {
                values[self.position] = side.extend(Value::Var(state[0]), inner);
                Term::Values(values)
            }
        }
    }
}
