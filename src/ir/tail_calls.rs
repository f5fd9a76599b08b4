//! Turns a function's calls of itself into a loop, for the optimizer and for code that has not been through it.

use super::{Global, Lambda, Term, Value, VarSupply};

impl Lambda {
    /// A supply whose ids the function does not use.
    pub fn supply(&self) -> VarSupply {
        let mut supply = VarSupply::after(&self.body);
        while self.params.iter().any(|param| param.id as usize >= supply.count()) {
            supply.label();
        }
        supply
    }

    /// Turns the tail calls of `name`, which is this function, into jumps. A parameter that every call passes on stays outside.
    pub fn loop_self_calls(&mut self, name: Global) -> bool {
        let arity = self.params.len();
        let is_self_call = |term: &Term| match term {
            Term::Call(Value::Global(callee), arguments) => *callee == name && arguments.len() == arity,
            _ => false,
        };
        let mut varies: Option<Vec<bool>> = None;
        self.body.for_each_tail(&mut |tail| {
            if is_self_call(tail) {
                let varies = varies.get_or_insert_with(|| vec![false; arity]);
                for ((varies, argument), &param) in
                    varies.iter_mut().zip(tail.operands().skip(1)).zip(&self.params)
                {
                    *varies |= *argument != Value::Var(param);
                }
            }
        });
        let Some(varies) = varies else { return false };

        let mut supply = self.supply();
        let label = supply.label();
        self.body.for_each_tail_mut(&mut |tail| {
            if is_self_call(tail)
                && let Term::Call(_, arguments) = tail.take()
            {
                *tail = Term::Jump(
                    label,
                    arguments.into_iter().zip(&varies).filter(|pair| *pair.1).map(|pair| pair.0).collect(),
                );
            }
        });
        let (mut params, mut initial) = (Vec::new(), Vec::new());
        for (param, _) in self.params.iter_mut().zip(&varies).filter(|pair| *pair.1) {
            params.push(std::mem::replace(param, supply.var(param.name)));
            initial.push(Value::Var(*param));
        }
        self.body = Term::Loop(label, params, initial, Box::new(self.body.take()));
        true
    }
}
