//! Passing values in a table, and the traversals that the restructurings share.

use std::sync::LazyLock;

use crate::ir::{Ctor, CtorDecl, DataType, Lambda, Prim, Term, Text, Value, Var};

/// A table of values, some of which may be `nil`.
pub fn pack(values: impl IntoIterator<Item = Value>) -> Value {
    Value::Prim(Prim::Array, values.into_iter().collect())
}

/// Reads a [`pack`], whose layout is that of a product.
pub fn unpack(pack: Value, index: usize) -> Value {
    static PRODUCT: LazyLock<Ctor> = LazyLock::new(|| {
        let name = Text::new("Pack");
        Ctor {
            data: DataType { module: name, name, ctors: vec![CtorDecl { name, arity: 0 }] }.intern(),
            index: 0,
        }
    });
    Value::Prim(Prim::Field(*PRODUCT, index as u32), vec![pack])
}

/// Visits the lambdas that this node itself makes.
pub fn for_each_lambda(term: &mut Term, visit: &mut impl FnMut(&mut Lambda)) {
    for operand in term.operands_mut() {
        operand.walk_mut(&mut |value| {
            if let Value::Lambda(lambda) = value {
                visit(lambda);
            }
        });
    }
}

/// Visits each variable that is bound inside the term, in lambdas too.
pub fn for_each_bound(term: &Term, visit: &mut impl FnMut(Var)) {
    term.walk(&mut |term| {
        term.for_each_binder(&mut *visit);
        for operand in term.operands() {
            operand.walk(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    lambda.params.iter().copied().for_each(&mut *visit);
                }
            });
        }
    });
}

/// Replaces the variables for which `replacement` gives a value.
pub fn substitute(term: &mut Term, replacement: &impl Fn(Var) -> Option<Value>) {
    term.walk_values_mut(&mut |value| {
        if let Value::Var(var) = value
            && let Some(new) = replacement(*var)
        {
            *value = new;
        }
    });
}
