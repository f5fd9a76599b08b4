//! Recognises a term that gives back the value which it takes apart, as `*>` leaves one in a monad of state. The
//! call before it is then a tail call.
//!
//! ```text
//! (case r ((Left e) r) ((Right t) (new Right (new Tuple (field Tuple 0 t) (field Tuple 1 t)))))   =>   r
//! ```

use crate::ir::{Prim, Term, Value, Var};

pub fn is_rebuilt(term: &Term, whole: Var) -> bool {
    let whole = Value::Var(whole);
    match term {
        Term::Case(subject, arms, default) if *subject == whole => {
            default.iter().all(|default| default.only_value() == Some(&whole))
                && arms.iter().all(|arm| match arm.body.only_value() {
                    Some(Value::Prim(Prim::Construct(ctor), parts)) if *ctor == arm.ctor => {
                        parts.iter().zip(&arm.fields).all(|(part, &field)| is_copy(part, &Value::Var(field)))
                    }
                    result => result == Some(&whole),
                })
        }
        _ => term.only_value().is_some_and(|result| *result != whole && is_copy(result, &whole)),
    }
}

/// Whether `value` is `original`, or a product that is built from its fields in order.
fn is_copy(value: &Value, original: &Value) -> bool {
    match value {
        Value::Prim(Prim::Construct(ctor), parts) if ctor.is_product() && !parts.is_empty() => {
            let read = |index| Value::Prim(Prim::Field(*ctor, index), vec![original.clone()]);
            (0..).zip(parts).all(|(index, part)| is_copy(part, &read(index)))
        }
        _ => value == original,
    }
}
