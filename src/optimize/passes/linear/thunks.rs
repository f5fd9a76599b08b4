//! Makes a lazy value without a closure, since making one ends a trace of LuaJIT. The value's table holds the captures,
//! and may then become the constructor that the thunk returns, so that a lazy list takes one table for each element.
//!
//! ```text
//! (new-table (STATE unit) (THUNK (lambda (_) (new Cons x (call F xs)))))
//! =>
//! (let (lazy (new-table (FIRST x) (SECOND xs) (THUNK F$thunk))) (() (write lazy STATE lazy)) lazy)
//! (define F$thunk (lambda (lazy) (let (x (read lazy FIRST)) (xs (read lazy SECOND)) (reuse lazy (new Cons x (call F xs))))))
//! ```
//!
//! The runtime's `force` gives the thunk the state, and then puts the result in its place. A single capture of a thunk
//! that builds no constructor is the state itself.

use super::forces::{self, makes_lazy};
use super::forms::{UNIT, call_of, int};
use crate::ir::{
    Binding, Body, Global, Labels, LazyField, Literal, Op, Prim, Term, Text, Value, Var, VarSupply,
};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::names;
use crate::optimize::passes::chains::free_vars;

const CAPTURE_BYTES: Bytes = 45;
/// What each end of a thunk adds by letting go of the captures.
const END_BYTES: Bytes = 30;

/// Returns whether the term has changed. `lifted` gets the functions that it has shed.
pub fn lift(name: Global, term: &mut Term, lifted: &mut Vec<(Global, Binding)>, room: &mut Room) -> bool {
    let mut has_lazy = false;
    term.walk(&mut |term| has_lazy |= makes_lazy(term));
    if !has_lazy {
        return false;
    }
    let mut supply = VarSupply::after(term);
    let mut has_changed = forces::skip_forced(term, &mut supply);
    // If the binding only makes a lazy value, its thunk can make the next one without calling it.
    let maker = match term.only_value() {
        Some(Value::Lambda(maker)) if makes_lazy(&maker.body) => {
            Some((std::ptr::from_ref(&maker.body).addr(), maker.params.clone()))
        }
        _ => None,
    };
    term.walk_mut(&mut |term| {
        let address = std::ptr::from_ref(term).addr();
        let (true, Term::Op(_, fields)) = (makes_lazy(term), &mut *term) else { return };
        let captures = free_vars(&fields[1]);
        let Value::Lambda(thunk) = &mut fields[1] else { return };
        if let Some(built @ Value::Prim(Prim::Construct(_), parts)) = thunk.body.only_value()
            && parts.iter().all(|part| matches!(part, Value::Var(var) if captures.contains(var)))
            && room.take(END_BYTES)
        {
            *term = evaluated(built.clone(), &mut supply);
            has_changed = true;
            return;
        }
        let function = names::provisional(name, Some(Text::new("thunk")), (name, lifted.len()));
        let (mut ends, mut builds) = (0, false);
        thunk.body.for_each_tail(&mut |end| {
            ends += 1;
            builds |= matches!(end.only_value(), Some(Value::Prim(Prim::Construct(_), fields)) if !fields.is_empty());
        });
        let bytes = 2 * size::of_header(function) + CAPTURE_BYTES * captures.len() as Bytes + END_BYTES * ends;
        if captures.is_empty() || !room.take(bytes) {
            return;
        }
        let lazy = Lifted { function, captures, is_own_state: builds };
        let mut body = thunk.body.take();
        body.precede(thunk.params.first().map(|&unit| (Some(unit), Term::value(UNIT))).into_iter());
        if let Some((_, params)) = maker.as_ref().filter(|maker| maker.0 == address) {
            lazy.make_in_place_of_calls(&mut body, name, params, room, &mut supply);
        }
        lifted.push((function, Binding::new(Body::Term(Term::value(lazy.thunk(body, &mut supply))))));
        *term = lazy.make(lazy.captures.iter().copied().map(Value::Var).collect(), &mut supply);
    });
    has_changed || !lifted.is_empty()
}

/// A constructor of variables takes less to build than a thunk does.
fn evaluated(built: Value, supply: &mut VarSupply) -> Term {
    let [lazy, state] = [Some(Text::new("lazy")), None].map(|name| supply.var(name));
    let steps = [
        (vec![lazy], table([(LazyField::Thunk, Value::Literal(Literal::Boolean(false)))])),
        (vec![state], Term::Op(Op::Reuse, vec![Value::Var(lazy), built])),
    ];
    Term::sequence(steps.into_iter(), with_state(lazy, state))
}

fn table(fields: impl IntoIterator<Item = (LazyField, Value)>) -> Term {
    let (labels, values) =
        Labels::split(fields.into_iter().map(|(field, value)| (field.label(), value)).collect());
    Term::Op(Op::NewTable(labels), values)
}

fn with_state(lazy: Var, state: Var) -> Term {
    let write = Term::Op(Op::Write, vec![Value::Var(lazy), key(LazyField::State), Value::Var(state)]);
    Term::bind(Vec::new(), write, Term::value(Value::Var(lazy)))
}

fn key(field: LazyField) -> Value {
    Value::Literal(Literal::String(field.label()))
}

struct Lifted {
    function: Global,
    captures: Vec<Var>,
    /// The thunk wants the table, to build its result in.
    is_own_state: bool,
}

impl Lifted {
    fn sole_capture(&self) -> Option<Var> {
        self.captures.first().copied().filter(|_| self.captures.len() == 1 && !self.is_own_state)
    }

    /// Of more than two captures, all but the first are gathered in an array.
    fn make(&self, mut captured: Vec<Value>, supply: &mut VarSupply) -> Term {
        let thunk = (LazyField::Thunk, Value::Global(self.function));
        if self.sole_capture().is_some() {
            return table([(LazyField::State, captured.remove(0)), thunk]);
        }
        let (lazy, mut steps) = (supply.var(Some(Text::new("lazy"))), Vec::new());
        if captured.len() > 2 {
            let others = supply.var(None);
            steps.push((vec![others], Term::Op(Op::NewArray, captured.split_off(1))));
            captured.push(Value::Var(others));
        }
        steps.push((vec![lazy], table(LazyField::ALL.into_iter().zip(captured).chain([thunk]))));
        Term::sequence(steps.into_iter(), with_state(lazy, lazy))
    }

    fn make_in_place_of_calls(
        &self,
        body: &mut Term,
        maker: Global,
        params: &[Var],
        room: &mut Room,
        supply: &mut VarSupply,
    ) {
        body.walk_mut(&mut |term| {
            let Some((_, arguments)) =
                call_of(term).filter(|call| call.0 == maker && call.1.len() == params.len())
            else {
                return;
            };
            let argument =
                |capture| Some(arguments[params.iter().position(|param| param == capture)?].clone());
            if let Some(captured) = self.captures.iter().map(argument).collect()
                && room.take(CAPTURE_BYTES)
            {
                *term = self.make(captured, supply);
            }
        });
    }

    fn thunk(&self, mut body: Term, supply: &mut VarSupply) -> Value {
        if let Some(only) = self.sole_capture() {
            return Value::lambda(vec![only], body);
        }
        let lazy = supply.var(Some(Text::new("lazy")));
        body.for_each_tail_mut(&mut |end| {
            let reuse = |value| Term::Op(Op::Reuse, vec![Value::Var(lazy), value]);
            *end = match end.take() {
                Term::Values(mut values) if values.len() == 1 => reuse(values.remove(0)),
                kept @ (Term::Jump(..) | Term::Fail(..)) => kept,
                other => {
                    let result = supply.var(None);
                    Term::bind(vec![result], other, reuse(Value::Var(result)))
                }
            };
        });
        let read = |table, key| Term::Op(Op::Read, vec![Value::Var(table), key]);
        let mut held = self.captures.clone();
        if held.len() > 2 {
            let others = supply.var(None);
            let gathered = held.split_off(1).into_iter().enumerate();
            body.precede(gathered.map(|(index, var)| (Some(var), read(others, int(index as i64 + 1)))));
            held.push(others);
        }
        body.precede(
            held.into_iter().zip(LazyField::ALL).map(|(var, field)| (Some(var), read(lazy, key(field)))),
        );
        Value::lambda(vec![lazy], body)
    }
}
