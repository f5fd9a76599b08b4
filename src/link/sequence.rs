//! Turns values into computations, once the whole program shows that they are not total after all.
//!
//! With `(new-array 1)` for `(array 1)`, `(call f (array 1))` becomes `(let (t (new-array 1)) (call f t))`.

use crate::ir::{Term, Value, VarSupply};

/// Replaces each value for which `computation` gives a term by a variable, bound to that term just before.
pub fn sequence(root: &mut Term, mut computation: impl FnMut(&mut Value) -> Option<Term>) {
    let mut supply = VarSupply::after(root);
    let mut steps = Vec::new();
    root.walk_mut(&mut |term| {
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| {
                if let Some(first) = computation(value) {
                    let var = supply.var(None);
                    *value = Value::Var(var);
                    steps.push((Some(var), first));
                }
            });
        }
        term.precede(steps.drain(..));
    });
}
