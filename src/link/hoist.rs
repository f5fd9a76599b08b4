//! Turns values into computations, once the whole program shows that they are not total after all.

use crate::ir::{Term, Value, VarSupply};

/// Replaces each value for which `computation` gives a term by a variable, bound to that term just before.
pub fn hoist(root: &mut Term, mut computation: impl FnMut(&mut Value) -> Option<Term>) {
    let mut supply = VarSupply::after(root);
    let mut steps = Vec::new();
    root.walk_mut(&mut |term| {
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| {
                if let Some(first) = computation(value) {
                    let var = supply.var(None);
                    *value = Value::Var(var);
                    steps.push((var, first));
                }
            });
        }
        for (var, first) in steps.drain(..).rev() {
            *term = Term::bind(vec![var], first, term.take());
        }
    });
}
