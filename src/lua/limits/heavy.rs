//! Splits any one term that is too large for a function into a sequence that can be cut.

use crate::ir::{Literal, Op, Prim, Term, Value, Var, VarSupply};

/// Operands that together weigh more than this are computed beforehand...
const HEAVY: u32 = 1000;
/// ...except for those that weigh no more than this.
const LIGHT: u32 = 15;
/// Operands that may be skipped stay in an expression up to this weight, which bounds how deeply they nest.
const SKIPPED: u32 = 48;
/// A table that still weighs more than this is filled one field at a time.
const WIDEST_TABLE: u32 = 6000;
/// A wider `case` goes on in its default branch.
const MOST_ARMS: usize = 100;

/// Estimates the instructions of one node, without its operands, in units of at most three.
pub fn weight(value: &Value) -> u32 {
    use Prim::{BitAnd, BitOr, BitShl, BitShr, BitXor, BitZshr, IntMulWrap};
    match value {
        Value::Prim(prim, _) if prim.is_wrap() => 5,
        Value::Prim(IntMulWrap | BitAnd | BitOr | BitXor | BitShl | BitShr | BitZshr, _) => 5,
        Value::Prim(Prim::StringLt, _) => 6,
        Value::Prim(Prim::Is(_) | Prim::NonNil | Prim::Loaded | Prim::Construct(_) | Prim::Set(_), _)
        | Value::Lambda(_) => 3,
        _ => 1,
    }
}

pub fn split(term: &mut Term, supply: &mut VarSupply) {
    term.walk_mut(&mut |term| {
        let mut splitter = Splitter { lets: Vec::new(), supply };
        splitter.term(term);
        term.precede(splitter.lets.into_iter());
    });
}

struct Splitter<'a> {
    lets: Vec<(Option<Var>, Term)>,
    supply: &'a mut VarSupply,
}

impl Splitter<'_> {
    fn term(&mut self, term: &mut Term) {
        let weight = self.operands(term.operands_mut());
        match term {
            Term::Op(op @ (Op::NewArray | Op::NewTable(_)), operands) if weight > WIDEST_TABLE => {
                let prim = if let Op::NewTable(labels) = op { Prim::Record(*labels) } else { Prim::Array };
                *term = Term::value(self.fill(prim, std::mem::take(operands)));
            }
            Term::Case(subject, arms, default) if arms.len() > MOST_ARMS => {
                self.name(subject);
                while arms.len() > MOST_ARMS {
                    let last = arms.split_off(arms.len() - MOST_ARMS);
                    *default = Some(Box::new(Term::Case(subject.clone(), last, default.take())));
                }
            }
            _ => {}
        }
    }

    /// Returns the weight that is left in place.
    fn value(&mut self, value: &mut Value) -> u32 {
        let own = weight(value);
        let Value::Prim(prim, operands) = value else { return own };
        if prim.is_conditional() {
            return own + self.conditional(*prim, value);
        }
        let weight = self.operands(operands.iter_mut());
        if weight <= WIDEST_TABLE {
            return own + weight;
        }
        *value = self.fill(*prim, std::mem::take(operands));
        1
    }

    /// Nothing may be computed beforehand for an operand that can be skipped, so a heavy one gets a branch.
    fn conditional(&mut self, prim: Prim, value: &mut Value) -> u32 {
        let Value::Prim(_, operands) = value else { return 0 };
        let first = self.value(&mut operands[0]);
        let mut total = first;
        let mut sides = Vec::new();
        for operand in &mut operands[1..] {
            let mut side = Splitter { lets: Vec::new(), supply: self.supply };
            total += side.value(operand);
            sides.push(side.lets);
        }
        if total <= HEAVY && total - first <= SKIPPED && sides.iter().all(Vec::is_empty) {
            return total;
        }
        let test = operands.remove(0);
        let mut branches = operands.drain(..).zip(sides).map(|(operand, lets)| {
            let mut branch = Term::value(operand);
            branch.precede(lets.into_iter());
            branch
        });
        let mut next =
            || branches.next().unwrap_or(Term::value(Value::Literal(Literal::Boolean(prim == Prim::Or))));
        let (first, second) = (next(), next());
        drop(branches);
        let var = self.supply.var(None);
        let (yes, no) = if prim == Prim::Or { (second, first) } else { (first, second) };
        self.lets.push((Some(var), Term::branch(test, yes, no)));
        *value = Value::Var(var);
        0
    }

    fn operands<'v>(&mut self, operands: impl Iterator<Item = &'v mut Value>) -> u32 {
        let mut large = Vec::new();
        let mut total = 0;
        for operand in operands {
            let weight = self.value(operand);
            total += weight;
            if weight > LIGHT {
                large.push((operand, weight));
            }
        }
        if total > HEAVY {
            for (operand, weight) in large {
                self.name(operand);
                total -= weight - 1;
            }
        }
        total
    }

    fn name(&mut self, value: &mut Value) {
        let var = self.supply.var(None);
        self.lets.push((Some(var), Term::value(std::mem::replace(value, Value::Var(var)))));
    }

    /// Builds a table without its fields, and then assigns them.
    fn fill(&mut self, prim: Prim, mut operands: Vec<Value>) -> Value {
        let fields = operands.split_off(usize::from(matches!(prim, Prim::Set(_))));
        let mut table = Value::Prim(prim, operands);
        self.name(&mut table);
        for (index, field) in fields.into_iter().enumerate() {
            let key = match prim {
                Prim::Record(labels) | Prim::Set(labels) => {
                    Value::Literal(Literal::String(labels.as_slice()[index]))
                }
                Prim::Construct(ctor) => Value::Prim(Prim::Key(ctor, index as u32), Vec::new()),
                _ => Value::Literal(Literal::Int(index as i64 + 1)),
            };
            self.lets.push((None, Term::Op(Op::Write, vec![table.clone(), key, field])));
        }
        table
    }
}
