//! Loops that count in a direction which is known only at run time.

use super::{Prim, Term, Value};

/// `(loop (k (i FIRST) ...) (if (int.reaches i last by) ... (jump k (int.add i by) ...) ...))`
pub struct Stride<'t> {
    /// The counter's position among the parameters.
    pub index: usize,
    pub last: &'t Value,
    pub by: &'t Value,
}

impl Term {
    pub(crate) fn stride(&self) -> Option<Stride<'_>> {
        let Term::Loop(label, params, _, body) = self else { return None };
        let Term::If(Value::Prim(Prim::IntReaches, operands), work, after) = &**body else { return None };
        let [counter, last, by] = &operands[..] else { return None };
        let position = |value: &Value| params.iter().position(|&param| *value == Value::Var(param));
        let index = position(counter)?;

        let mut is_regular = true;
        [last, by].iter().for_each(|fixed| fixed.walk(&mut |part| is_regular &= position(part).is_none()));
        let mut next = vec![Value::Prim(Prim::IntAdd, vec![counter.clone(), by.clone()])];
        work.walk(&mut |term| match term {
            Term::LetValues(vars, first, _) if first.only_value() == Some(&next[0]) => {
                next.extend(vars.first().copied().map(Value::Var));
            }
            Term::Jump(target, values) if target == label => is_regular &= next.contains(&values[index]),
            _ => {}
        });
        after.for_each_tail(&mut |tail| {
            is_regular &= !matches!(tail, Term::Jump(target, _) if target == label)
        });
        is_regular.then_some(Stride { index, last, by })
    }
}
