//! Operands for a rule's variables, drawn from a fixed sequence that favours edge cases.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::shape::Shape;
use crate::ir::{DataType, Literal, Number, Op, Prim, Term, Text, Value, VarSupply};
use crate::optimize::{Condition, PatternRule};

const INT: (i64, i64) = (i32::MIN as i64, i32::MAX as i64);
/// Small enough that a sum of three can still be wrapped.
const WIDE_INT: (i64, i64) = (-(1 << 49), 1 << 49);
/// Keeps loops short in a function that counts up to its argument.
const MILD_INT: (i64, i64) = (-2, 5);
const NUMBERS: &[f64] =
    &[0.0, -0.0, 1.0, -1.0, 0.1, 0.2, 3.0, 1e308, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
/// The last three are U+FFFF and the halves of the pair before it.
const STRINGS: &[&[u8]] =
    &[b"", b"a", b"b", b"ab", "😀".as_bytes(), b"\xef\xbf\xbf", b"\xed\xa0\xbd", b"\xed\xb8\x80"];

pub fn variable_name(rule: &PatternRule, position: usize) -> String {
    format!("?{}", rule.left.params[position].name.unwrap_or_else(|| Text::new("")))
}

pub struct Sampler<'a> {
    rule: &'a PatternRule,
    draws: u64,
    /// Whether Ints stay small.
    mild: bool,
}

impl<'a> Sampler<'a> {
    pub fn new(rule: &'a PatternRule) -> Self {
        Sampler { rule, draws: 0, mild: false }
    }

    /// One operand per variable, unless they happen not to meet the rule's conditions.
    pub fn operands(&mut self, typing: &[Shape]) -> Option<Vec<Value>> {
        self.mild = self.below(3) == 0;
        Some(self.each(typing)).filter(|operands| self.allows(operands))
    }

    pub fn mild_operands(&mut self, typing: &[Shape]) -> Vec<Value> {
        self.mild = true;
        self.each(typing)
    }

    fn each(&mut self, typing: &[Shape]) -> Vec<Value> {
        (0..typing.len()).map(|position| self.operand(typing, position)).collect()
    }

    pub fn allows(&self, operands: &[Value]) -> bool {
        let int = |position: usize| match operands[position] {
            Value::Literal(Literal::Int(int)) => Some(int),
            _ => None,
        };
        self.rule.conditions.iter().all(|condition| match *condition {
            Condition::Constant(at) => matches!(operands[at], Value::Literal(_)),
            Condition::InRange(at, low, high) => int(at).is_some_and(|int| (low..=high).contains(&int)),
            Condition::ExactProduct(a, b) => {
                int(a).zip(int(b)).is_some_and(|(a, b)| a.saturating_mul(b).unsigned_abs() < 1 << 51)
            }
            Condition::Pure(..) | Condition::Total(..) | Condition::Late => true,
        })
    }

    pub fn operand(&mut self, typing: &[Shape], position: usize) -> Value {
        self.value(&typing[position], position)
    }

    fn below(&mut self, limit: u64) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.draws += 1;
        self.draws.hash(&mut hasher);
        hasher.finish() % limit
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u64) as usize]
    }

    fn between(&mut self, (low, high): (i64, i64)) -> i64 {
        low + self.below(high.abs_diff(low) + 1) as i64
    }

    fn int(&mut self, (low, high): (i64, i64)) -> Value {
        let int = match if self.mild { 0 } else { self.below(5) } {
            0 | 1 => self.between(MILD_INT),
            2 => self.pick(&[low, high]) + self.between((-1, 1)),
            3 => (self.pick(&[1, -1]) << self.pick(&[8, 16, 26, 30, 31, 32])) + self.between((-1, 1)),
            _ => self.between((low, high)),
        };
        Value::Literal(Literal::Int(int.clamp(low, high)))
    }

    /// `usual`, narrowed by the conditions on the variable. Conditions that nothing meets are left to `allows`.
    fn range(&self, usual: (i64, i64), position: usize) -> (i64, i64) {
        self.rule.conditions.iter().fold(usual, |range, condition| match *condition {
            Condition::InRange(at, low, high) if at == position && low.max(range.0) <= high.min(range.1) => {
                (low.max(range.0), high.min(range.1))
            }
            _ => range,
        })
    }

    fn value(&mut self, shape: &Shape, position: usize) -> Value {
        match shape {
            Shape::Int => self.int(self.range(INT, position)),
            Shape::WideInt => self.int(self.range(WIDE_INT, position)),
            Shape::PositiveInt => self.int(self.range((1, INT.1), position)),
            Shape::Boolean => Value::Literal(Literal::Boolean(self.pick(&[false, true]))),
            Shape::Number => Value::Literal(Literal::Number(Number::new(self.pick(NUMBERS)))),
            Shape::String => Value::Literal(Literal::String(Text::new(self.pick(STRINGS)))),
            Shape::Array => {
                let length = self.pick(&[0, 1, 2, 2, 3, 3, 4, 5]);
                self.with_ints(Prim::Array, length)
            }
            Shape::Record(labels) => self.with_ints(Prim::Record(*labels), labels.as_slice().len()),
            Shape::Data { data, linked } => self.data(data, if *linked { Some(4) } else { None }),
            Shape::Function(arity, result) => self.function(*arity, result, position),
        }
    }

    fn with_ints(&mut self, prim: Prim, count: usize) -> Value {
        Value::Prim(prim, (0..count).map(|_| self.int(INT)).collect())
    }

    /// With `Some(links)`, a chain of up to that many constructors with fields.
    fn data(&mut self, data: &'static DataType, links: Option<u64>) -> Value {
        let ends = links.is_some_and(|links| self.below(links + 1) == 0);
        let mut ctors: Vec<_> = data.constructors().collect();
        if links.is_some() && ctors.iter().any(|ctor| (ctor.arity() == 0) == ends) {
            ctors.retain(|ctor| (ctor.arity() == 0) == ends);
        }
        let ctor = self.pick(&ctors);
        let mut fields: Vec<Value> = (0..ctor.arity()).map(|_| self.int(INT)).collect();
        if let (Some(last), Some(links @ 1..)) = (fields.last_mut(), links) {
            *last = self.data(data, Some(links - 1));
        }
        Value::Prim(Prim::Construct(ctor), fields)
    }

    /// A function that depends on each argument, and that logs or raises if the rule's conditions let it.
    fn function(&mut self, arity: usize, result: &Shape, position: usize) -> Value {
        let mut supply = VarSupply::default();
        let params: Vec<_> =
            ["a", "b"].iter().take(arity).map(|name| supply.var(Some(Text::new(name)))).collect();
        let arguments = || params.iter().copied().map(Value::Var);
        let mixed = arguments().fold(self.int(MILD_INT), |sum, argument| {
            Value::Prim(Prim::IntWrap, vec![Value::Prim(Prim::IntSub, vec![sum, argument])])
        });
        let test = Value::Prim(Prim::IntLt, vec![mixed.clone(), self.int(MILD_INT)]);
        let mut body = match result {
            Shape::Int => Term::value(mixed),
            Shape::Boolean => Term::value(test.clone()),
            _ => {
                let [yes, no] = [(); 2].map(|()| Term::value(self.value(result, position)));
                Term::branch(test.clone(), yes, no)
            }
        };
        let name = Value::Literal(Literal::String(Text::new(variable_name(self.rule, position))));
        let conditions = || self.rule.conditions.iter();
        let total = conditions()
            .any(|c| matches!(*c, Condition::Total(at, count) if at == position && count >= arity));
        let pure = conditions()
            .any(|c| matches!(*c, Condition::Pure(at, count) if at == position && count >= arity));
        match self.below(3) {
            0 if !total => body = Term::branch(test, Term::Fail(name), body),
            1 if !total && !pure => {
                let print = supply.var(Some(Text::new("print")));
                let log = Term::Call(Value::Var(print), [name].into_iter().chain(arguments()).collect());
                let host = Term::Op(Op::Host(Text::new("print")), Vec::new());
                body = Term::bind(vec![print], host, Term::bind(Vec::new(), log, body));
            }
            _ => {}
        }
        let (first, rest) = params.split_at(arity.min(1));
        let inner = rest.iter().rfold(body, |body, &param| Term::value(Value::lambda(vec![param], body)));
        Value::lambda(first.to_vec(), inner)
    }
}
