//! A hash of a term, which leaves out the names of its variables.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::ir::{Term, Value};
use crate::optimize::graph::language::Operator;

pub fn of(term: &Term) -> u64 {
    let mut hasher = FxHasher::default();
    term.walk(&mut |term| {
        Operator::of_term(term).hash(&mut hasher);
        for operand in term.operands() {
            operand.walk(&mut |value| match value {
                Value::Var(var) => var.id.hash(&mut hasher),
                Value::Literal(literal) => literal.hash(&mut hasher),
                Value::Global(global) => global.hash(&mut hasher),
                Value::Prim(prim, _) => prim.hash(&mut hasher),
                Value::Lambda(lambda) => lambda.params.len().hash(&mut hasher),
            });
        }
    });
    hasher.finish()
}
