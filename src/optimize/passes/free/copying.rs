//! Copies values and functions from one binding into another.

use crate::ir::{Lambda, Term, Value, Var, VarSupply};
use crate::optimize::passes::chains;

/// A copy with fresh binders.
pub fn copy_value(value: &Value, supply: &mut VarSupply) -> Value {
    Term::value(value.clone()).renumbered(supply).only_value().expect("a copy has the same form").clone()
}

/// A closed function, with its variables numbered from 0.
pub fn renumbered(params: Vec<Var>, body: Term) -> Lambda {
    match copy_value(&Value::lambda(params, body), &mut VarSupply::default()) {
        Value::Lambda(lambda) => *lambda,
        _ => unreachable!("a copy has the same form"),
    }
}

pub fn free_vars(params: &[Var], body: &Term) -> Vec<Var> {
    chains::free_vars(&Value::lambda(params.to_vec(), body.clone()))
}
