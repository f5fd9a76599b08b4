//! How each variable and label of a binding is used.

use crate::ir::{Label, Literal, Op, Prim, Term, Value, Var};

/// How far a value is searched for its masks, which keeps that linear.
const MASK_DEPTH: u32 = 6;

#[derive(Clone, Copy, Default)]
pub struct VarUse {
    /// Mentions of a variable, or jumps to a label.
    pub count: u32,
    /// Some mention is in an inner lambda.
    pub captured: bool,
    /// Some mention is in an inner lambda or loop.
    pub repeated: bool,
    pub is_loop_param: bool,
    /// A table to which an inner loop or lambda writes at a computed position.
    pub is_filled: bool,
    /// A loop parameter that some jump changes.
    pub varies: bool,
    /// What it is bound to, if that is another variable plus a constant.
    pub step: Option<Step>,
    /// The bits that are known to be 0, if it is bound to an Int.
    clear_bits: u32,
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
    /// By label.
    params: Vec<Vec<Var>>,
}

impl Usage {
    pub fn of<'a>(terms: impl Iterator<Item = &'a Term>, variables: usize) -> Usage {
        let mut usage = Usage { vars: vec![VarUse::default(); variables], params: Vec::new() };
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
                (prim, [inner]) if prim.is_wrap() => return Some(Step { wraps: true, ..self.step(inner)? }),
                (Prim::IntAdd | Prim::Add, [Value::Var(var), by] | [by, Value::Var(var)]) => (var, int(by)?),
                (Prim::IntSub | Prim::Sub, [Value::Var(var), by]) => (var, -int(by)?),
                _ => return None,
            },
            _ => return None,
        };
        Some(Step { from: from.id, by, wraps: false })
    }

    /// The bits that may be set in an Int. If the highest is not among them, the Int lies from 0 to this number.
    pub fn set_bits(&self, value: &Value) -> u32 {
        self.set_bits_within(value, MASK_DEPTH)
    }

    fn set_bits_within(&self, value: &Value, depth: u32) -> u32 {
        let of = |operand| self.set_bits_within(operand, depth - 1);
        match value {
            Value::Var(var) => !self.var(*var).clear_bits,
            Value::Literal(Literal::Int(int)) => u32::try_from(*int).unwrap_or(u32::MAX),
            Value::Prim(prim, operands) if depth > 0 => match (prim, operands.as_slice()) {
                (Prim::BitAnd, [left, right]) => of(left) & of(right),
                (Prim::BitOr | Prim::BitXor, [left, right]) => of(left) | of(right),
                (Prim::BitShl, [shifted, Value::Literal(Literal::Int(count @ 0..32))]) => {
                    of(shifted) << count
                }
                (Prim::BitZshr, [shifted, Value::Literal(Literal::Int(count @ 0..32))]) => {
                    of(shifted) >> count
                }
                (Prim::IntFloorMod, [_, Value::Literal(Literal::Int(divisor @ 1..=0x8000_0000))]) => {
                    (*divisor as u32).next_power_of_two() - 1
                }
                _ => u32::MAX,
            },
            _ => u32::MAX,
        }
    }

    fn declare(&mut self, label: Label, params: &[Var]) {
        self.params.resize(self.vars.len(), Vec::new());
        self.params[label.0 as usize] = params.to_vec();
    }

    fn term(&mut self, term: &Term, mut place: Place) {
        term.operands().for_each(|operand| self.value(operand, place));
        match term {
            Term::Loop(label, params, ..) => {
                place.regions += 1;
                self.declare(*label, params);
                params.iter().for_each(|param| self.vars[param.id as usize].is_loop_param = true);
            }
            Term::Join(label, params, ..) => self.declare(*label, params),
            Term::Jump(label, arguments) => {
                self.vars[label.0 as usize].count += 1;
                for (index, argument) in arguments.iter().enumerate() {
                    let param = self.params[label.0 as usize][index];
                    if !matches!(argument, Value::Var(var) if var.id == param.id) {
                        self.vars[param.id as usize].varies = true;
                    }
                }
            }
            Term::Op(Op::Write, operands)
                if let [Value::Var(table), Value::Var(_) | Value::Prim(Prim::IntAdd, _), _] =
                    &operands[..] =>
            {
                let table = &mut self.vars[table.id as usize];
                table.is_filled |= place.regions > table.place.regions;
            }
            Term::LetValues(vars, first, _) => {
                if let ([var], Term::Values(values)) = (vars.as_slice(), &**first)
                    && let Some(value) = values.first()
                {
                    self.vars[var.id as usize].step = self.step(value);
                    self.vars[var.id as usize].clear_bits = !self.set_bits(value);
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
