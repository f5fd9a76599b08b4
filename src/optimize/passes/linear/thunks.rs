//! Makes a lazy value without a closure, since making one ends a trace of LuaJIT.
//!
//! ```text
//! (new-table ("lazyState" unit) ("lazyThunk" (lambda (_) (call F xs))))
//! =>
//! (new-table ("lazyState" xs) ("lazyThunk" F$thunk))      (define F$thunk (lambda (xs) (call F xs)))
//! ```
//!
//! The runtime's `force` gives the thunk the state, and then puts the result in its place.

use super::{Room, UNIT, int};
use crate::ir::{Binding, Body, Global, Op, Term, Text, Value, VarSupply};
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::names;
use crate::optimize::passes::chains::free_vars;

const LABELS: [&[u8]; 2] = [b"lazyState", b"lazyThunk"];

const CAPTURE_BYTES: Bytes = 45;

pub fn makes_lazy(term: &Term) -> bool {
    let Term::Op(Op::NewTable(labels), fields) = term else { return false };
    labels.as_slice().iter().map(|label| label.as_bytes()).eq(LABELS)
        && matches!(fields[..], [UNIT, Value::Lambda(_)])
}

/// Returns the functions that the binding has shed.
pub fn lift(name: Global, term: &mut Term, room: &mut Room) -> Vec<(Global, Binding)> {
    let (mut lifted, mut supply) = (Vec::new(), VarSupply::after(term));
    term.walk_mut(&mut |term| {
        let (true, Term::Op(_, fields)) = (makes_lazy(term), &mut *term) else { return };
        let captures = free_vars(&fields[1]);
        let Value::Lambda(thunk) = &mut fields[1] else { return };
        let function = names::provisional(name, Some(Text::new("thunk")), (name, lifted.len()));
        if captures.is_empty()
            || !room.take(2 * size::of_header(function) + CAPTURE_BYTES * captures.len() as Bytes)
        {
            return;
        }
        let mut body = thunk.body.take();
        body.precede(thunk.params.first().map(|&unit| (Some(unit), Term::value(UNIT))).into_iter());
        let (param, gathered) = match captures[..] {
            [only] => (only, None),
            _ => {
                let all = supply.var(None);
                let read = |index: usize| Term::Op(Op::Read, vec![Value::Var(all), int(index as i64 + 1)]);
                body.precede(captures.iter().enumerate().map(|(index, &var)| (Some(var), read(index))));
                (all, Some(Term::Op(Op::NewArray, captures.into_iter().map(Value::Var).collect())))
            }
        };
        *fields = vec![Value::Var(param), Value::Global(function)];
        lifted.push((function, Binding::new(Body::Term(Term::value(Value::lambda(vec![param], body))))));
        term.precede(gathered.map(|array| (Some(param), array)).into_iter());
    });
    lifted
}
