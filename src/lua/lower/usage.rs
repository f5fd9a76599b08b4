//! How each variable and label of a binding is used.

use crate::ir::{Label, Literal, Prim, Term, Value, Var};

#[derive(Clone, Copy, Default)]
pub struct VarUse {
    /// Mentions of a variable, or jumps to a label.
    pub count: u32,
    /// Some mention is in an inner lambda.
    pub captured: bool,
    /// Some mention is in an inner lambda or loop.
    pub repeated: bool,
    pub is_loop_param: bool,
    /// A loop parameter that some jump changes.
    pub varies: bool,
    /// What it is bound to, if that is another variable plus a constant.
    pub step: Option<Step>,
    place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub from: u32,
    pub by: i64,
    pub wraps: bool,
}

/// The lambdas, and the lambdas and loops together, around a point.
#[derive(Clone, Copy, Default)]
struct Place {
    lambdas: u32,
    regions: u32,
}

pub struct Usage {
    vars: Vec<VarUse>,
    /// By label: the parameters of a loop.
    loop_params: Vec<Vec<Var>>,
}

impl Usage {
    pub fn of<'a>(terms: impl Iterator<Item = &'a Term>, variables: usize) -> Usage {
        let mut usage = Usage { vars: vec![VarUse::default(); variables], loop_params: Vec::new() };
        terms.for_each(|term| usage.term(term, Place::default()));
        usage
    }

    pub fn var(&self, var: Var) -> VarUse {
        self.vars[var.id as usize]
    }

    pub fn jumps(&self, label: Label) -> u32 {
        self.vars[label.0 as usize].count
    }

    pub fn step(&self, value: &Value) -> Option<Step> {
        let int = |value: &Value| if let Value::Literal(Literal::Int(n)) = value { Some(*n) } else { None };
        let (from, by) = match value {
            Value::Var(var) => return self.var(*var).step,
            Value::Prim(prim, operands) => match (prim, operands.as_slice()) {
                (Prim::IntWrap, [inner]) => return Some(Step { wraps: true, ..self.step(inner)? }),
                (Prim::IntAdd | Prim::Add, [Value::Var(var), by] | [by, Value::Var(var)]) => (var, int(by)?),
                (Prim::IntSub | Prim::Sub, [Value::Var(var), by]) => (var, -int(by)?),
                _ => return None,
            },
            _ => return None,
        };
        Some(Step { from: from.id, by, wraps: false })
    }

    fn term(&mut self, term: &Term, mut place: Place) {
        term.operands().for_each(|operand| self.value(operand, place));
        match term {
            Term::Loop(label, params, ..) => {
                place.regions += 1;
                params.iter().for_each(|param| self.vars[param.id as usize].is_loop_param = true);
                self.loop_params.resize(self.vars.len(), Vec::new());
                self.loop_params[label.0 as usize].clone_from(params);
            }
            Term::Jump(label, arguments) => {
                self.vars[label.0 as usize].count += 1;
                let params = self.loop_params.get(label.0 as usize).into_iter().flatten();
                for (param, argument) in params.zip(arguments) {
                    let param_use = &mut self.vars[param.id as usize];
                    param_use.varies |= !matches!(argument, Value::Var(var) if var.id == param.id);
                }
            }
            Term::LetValues(vars, first, _) => {
                if let ([var], Term::Values(values)) = (vars.as_slice(), &**first) {
                    self.vars[var.id as usize].step = values.first().and_then(|value| self.step(value));
                }
            }
            _ => {}
        }
        term.for_each_binder(|var| self.vars[var.id as usize].place = place);
        term.children().for_each(|child| self.term(child, place));
    }

    fn value(&mut self, value: &Value, place: Place) {
        match value {
            Value::Var(var) => {
                let var = &mut self.vars[var.id as usize];
                var.count += 1;
                var.captured |= place.lambdas > var.place.lambdas;
                var.repeated |= place.regions > var.place.regions;
            }
            Value::Prim(_, operands) => operands.iter().for_each(|operand| self.value(operand, place)),
            Value::Lambda(lambda) => {
                let inner = Place { lambdas: place.lambdas + 1, regions: place.regions + 1 };
                lambda.params.iter().for_each(|param| self.vars[param.id as usize].place = inner);
                self.term(&lambda.body, inner);
            }
            Value::Literal(_) | Value::Global(_) => {}
        }
    }
}
