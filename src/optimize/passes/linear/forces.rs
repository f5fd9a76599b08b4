//! Runs a thunk in place, on the paths that make a lazy value only for it to be forced at once.
//!
//! ```text
//! (let (lazy (if c other (defer (lambda (_) BODY)))) (force lazy))   =>   (join (k lazy) (force lazy) (if c (jump k other) BODY))
//! ```
//!
//! That is the shape of a lazy list which is written with `defer`, `cons` and `nil`.

use super::forms::{UNIT, call_of, var_of};
use super::sharing::Mentions;
use crate::ir::{LazyField, Literal, Op, Prim, Term, Value, Var, VarSupply};

pub fn makes_lazy(term: &Term) -> bool {
    let Term::Op(Op::NewTable(labels), fields) = term else { return false };
    let places = labels.as_slice().iter().copied().map(LazyField::labelled);
    places.eq([Some(LazyField::State), Some(LazyField::Thunk)])
        && matches!(fields[..], [UNIT, Value::Lambda(_)])
}

/// Returns whether some lazy value is no longer made.
pub fn skip_forced(term: &mut Term, supply: &mut VarSupply) -> bool {
    let (mentions, mut has_changed) = (Mentions::of(term), false);
    term.walk_mut(&mut |term| {
        let Term::LetValues(vars, first, rest) = term else { return };
        let &[lazy] = &vars[..] else { return };
        let Some(steps) = steps_of_force(rest, lazy, mentions.of_all(&[lazy.id])) else { return };
        let mut is_made = false;
        first.for_each_tail(&mut |end| is_made |= makes_lazy(end));
        if !is_made {
            return;
        }
        let label = supply.label();
        first.for_each_tail_mut(&mut |end| match end {
            Term::Jump(..) | Term::Fail(..) => {}
            _ if makes_lazy(end) => {
                let Some(Value::Lambda(thunk)) = end.operands_mut().last() else { return };
                *end = Term::bind(std::mem::take(&mut thunk.params), Term::value(UNIT), thunk.body.take());
            }
            _ => {
                let other = supply.var(lazy.name);
                *end = Term::bind(vec![other], end.take(), Term::Jump(label, vec![Value::Var(other)]));
            }
        });
        let after = split(rest, steps);
        let forced = Term::Join(label, vec![lazy], Box::new(rest.take()), Box::new(first.take()));
        *term = match after {
            Some((vars, after)) => Term::bind(vars, forced, after),
            None => forced,
        };
        has_changed = true;
    });
    has_changed
}

fn head(term: &Term) -> &Term {
    if let Term::LetValues(_, first, _) = term { first } else { term }
}

/// If `term` starts by forcing `lazy`, and nothing else mentions that: how many steps come before the one with the result.
fn steps_of_force(term: &Term, lazy: Var, mentions: i64) -> Option<usize> {
    let reads = |term: &Term, field| {
        matches!(term, Term::Op(Op::Read, operands) if var_of(&operands[0]) == Some(lazy)
            && matches!(operands[1], Value::Literal(Literal::String(label)) if LazyField::labelled(label) == Some(field)))
    };
    if let Some((callee, [argument])) = call_of(head(term)) {
        let is_force = callee.0.as_bytes() == b"Data.Lazy$force" && var_of(argument) == Some(lazy);
        return (is_force && mentions == 1).then_some(0);
    }
    let Term::LetValues(thunk, read, rest) = term else { return None };
    let Term::LetValues(none, run, rest) = &**rest else { return None };
    let Term::If(Value::Prim(Prim::Truthy, tested), ..) = &**run else { return None };
    let is_force = reads(read, LazyField::Thunk)
        && none.is_empty()
        && var_of(&tested[0]) == thunk.first().copied()
        && reads(head(rest), LazyField::State)
        && Mentions::of(run).of_all(&[lazy.id]) + 2 == mentions;
    is_force.then_some(2)
}

/// Makes the term end with the step after so many others. Gives that step's variables, and what came after it.
fn split(term: &mut Term, steps: usize) -> Option<(Vec<Var>, Term)> {
    let Term::LetValues(vars, first, rest) = term else { return None };
    if steps > 0 {
        return split(rest, steps - 1);
    }
    let after = (std::mem::take(vars), rest.take());
    *term = first.take();
    Some(after)
}
