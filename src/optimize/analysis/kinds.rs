//! The kinds of function whose inlining is known to pay.

use crate::ir::{Op, Prim, Term, Value, Var};
use crate::optimize::build::code::Code;
use crate::optimize::limits::{MAKER_NODES, PROBED_NODES, VIEW_NODES};

/// Whether a function is about as small as a call of it, and calls at most one other. Copying such a body
/// cannot multiply.
pub fn is_tiny(params: &[Var], body: &Term) -> bool {
    /// The nodes that a body may have beyond those of its call.
    const SLACK: isize = 8;

    fn fits(term: &Term, nodes: &mut isize, calls: &mut isize) -> bool {
        *nodes -= 1;
        match term {
            Term::Loop(..) | Term::Op(Op::LuaCall, _) => return false,
            // Calling a call's result is part of the same curried call.
            Term::LetValues(vars, first, rest)
                if matches!(**first, Term::Call(..)) && rest.calls_at_once(vars).is_some() =>
            {
                *calls += 1;
                *nodes += 3;
            }
            Term::Call(..) => *calls -= 1,
            _ => {}
        }
        *nodes >= 0
            && *calls >= 0
            && term.operands().all(|value| value_fits(value, nodes, calls))
            && term.children().all(|child| fits(child, nodes, calls))
    }

    fn value_fits(value: &Value, nodes: &mut isize, calls: &mut isize) -> bool {
        *nodes -= 1;
        *nodes >= 0
            && match value {
                Value::Prim(_, operands) => operands.iter().all(|operand| value_fits(operand, nodes, calls)),
                Value::Lambda(lambda) => {
                    *nodes += 2 + lambda.params.len() as isize;
                    fits(&lambda.body, nodes, calls)
                }
                _ => true,
            }
    }

    fits(body, &mut (2 + params.len() as isize + SLACK), &mut 1)
}

/// Whether a call of a function with this body and size has a chance of being a value, once the first round is over.
pub fn may_give_constant(body: &Term, size: usize) -> bool {
    let mut returns_code = size <= PROBED_NODES;
    if !returns_code {
        body.for_each_tail(&mut |tail| {
            if let Term::Values(values) = tail {
                returns_code |= matches!(values[..], [Value::Lambda(_) | Value::Prim(Prim::Record(_), _)]);
            }
        });
    }
    returns_code && !matches!(body, Term::Loop(..))
}

impl Code<'_> {
    /// It does some work, and returns a lambda, alone or inside data.
    pub fn is_small_maker(&self) -> bool {
        let mut found = false;
        if self.size <= MAKER_NODES && !self.is_curried() {
            self.body.for_each_tail(&mut |tail| {
                for result in tail.operands().filter(|_| matches!(tail, Term::Values(_))) {
                    result.walk(&mut |value| found |= matches!(value, Value::Lambda(_)));
                }
            });
        }
        found
    }

    /// It only shows its parameter as a nest of sums, with the fields unchanged inside.
    pub fn is_view(&self) -> bool {
        fn is_data(value: &Value, subject: Var) -> bool {
            match value {
                Value::Var(var) => *var != subject,
                Value::Prim(Prim::Construct(_), parts) => parts.iter().all(|part| is_data(part, subject)),
                Value::Prim(..) | Value::Lambda(_) => false,
                Value::Literal(_) | Value::Global(_) => true,
            }
        }
        let (&[param], Term::Case(Value::Var(subject), ..)) = (self.params, self.body) else { return false };
        let is_wrapped = |arm: &Term| {
            matches!(arm.only_value(), Some(value @ Value::Prim(Prim::Construct(ctor), _))
                if ctor.arity() == 1 && !ctor.is_product() && is_data(value, param))
        };
        *subject == param
            && self.captures.is_empty()
            && self.size <= VIEW_NODES
            && self.body.children().count() > 1
            && self.body.children().all(is_wrapped)
    }
}
