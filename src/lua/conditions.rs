//! Joins two tests that share a way out, which then needs no label. A pin keeps them apart until the rounds are over.
//!
//! ```lisp
//! (if (eq c nil) (jump k) (let (d (pin c)) (if (eq d ",") (jump k) REST)))   ; before
//! (if (or (eq c nil) (eq c ",")) (jump k) (let (d (pin c)) REST))            ; after
//! ```

use crate::ir::{Label, Op, Prim, Term, Value};

/// A longer second test stays by itself, so that the expression does not nest without bound.
const JOINED_NODES: usize = 24;

pub fn join_tests(term: &mut Term) {
    let Some((exit, _, rest)) = exit_of(term) else { return };
    let (pinned, inner) = match rest {
        Term::LetValues(vars, first, inner) => match (&vars[..], &**first) {
            (&[pinned], Term::Op(Op::Pin, operands)) if let [Value::Var(var)] = operands[..] => {
                (Some((pinned, var)), &mut **inner)
            }
            _ => return,
        },
        inner => (None, inner),
    };
    let Some((_, mut second, last)) = exit_of(inner).filter(|it| it.0 == exit && it.1.size() <= JOINED_NODES)
    else {
        return;
    };
    *inner = last.take();
    second.walk_mut(&mut |value| {
        if let Some((_, var)) = pinned.filter(|&(pinned, _)| *value == Value::Var(pinned)) {
            *value = Value::Var(var);
        }
    });
    if let Some((_, first, rest)) = exit_of(term) {
        *term = Term::branch(
            Value::Prim(Prim::Or, vec![first, second]),
            Term::Jump(exit, Vec::new()),
            rest.take(),
        );
    }
}

/// The label that one side of a branch jumps to, the test for that side, and the other side.
fn exit_of(term: &mut Term) -> Option<(Label, Value, &mut Term)> {
    let Term::If(test, yes, no) = term else { return None };
    let label = |side: &Term| match side {
        Term::Jump(label, values) if values.is_empty() => Some(*label),
        _ => None,
    };
    match (label(yes), label(no)) {
        (Some(label), None) => Some((label, test.clone(), no)),
        (None, Some(label)) => Some((label, Value::Prim(Prim::Not, vec![test.clone()]), yes)),
        _ => None,
    }
}
