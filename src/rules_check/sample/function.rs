//! Functions whose result depends on their arguments, and that log or raise where the rule lets them.

use super::{MOST_FUNCTIONS, OVERRUN, Sampler, Steps};
use crate::ir::{Arm, Literal, Number, Op, Prim, Term, Text, Value};
use crate::rules_check::typing::{Node, Scalar, Type, fields_of};

/// What a curried function may do, by how many more of its calls have to behave.
#[derive(Clone, Copy, Default)]
pub struct Manners {
    /// What it logs or raises. Without a name it does neither.
    pub name: Option<Text>,
    pub pure_calls: usize,
    pub total_calls: usize,
}

impl Manners {
    fn after_a_call(self) -> Self {
        let [pure_calls, total_calls] = [self.pure_calls, self.total_calls].map(|n| n.saturating_sub(1));
        Manners { pure_calls, total_calls, ..self }
    }
}

fn int(int: i64) -> Value {
    Value::Literal(Literal::Int(int))
}

/// `2 sum - next`, which tells two arguments from the same two swapped.
fn mixed(sum: Option<Value>, next: Value, steps: &mut Steps) -> Option<Value> {
    let Some(sum) = sum else { return Some(next) };
    let doubled = Value::Prim(Prim::IntMul, vec![int(2), sum]);
    let var = steps.var("n");
    let difference = Value::Prim(Prim::IntWrap, vec![Value::Prim(Prim::IntSub, vec![doubled, next])]);
    steps.steps.push((vec![var], Term::value(difference)));
    Some(Value::Var(var))
}

impl Sampler<'_> {
    pub(super) fn function(
        &mut self,
        params: &[Type],
        result: Type,
        depth: isize,
        steps: &mut Steps,
    ) -> Value {
        let vars: Vec<_> = params.iter().map(|_| steps.var("x")).collect();
        self.functions += 1;
        let depth = if self.functions > MOST_FUNCTIONS { depth.min(0) } else { depth };
        if depth < -OVERRUN {
            return Value::lambda(vars, Term::fail(Value::Literal(Literal::String(Text::new("no further")))));
        }
        let outer = (self.scope.len(), self.summary.clone(), self.manners);
        self.manners = self.manners.after_a_call();
        let body = steps.block(|steps| {
            for (&ty, &var) in params.iter().zip(&vars) {
                self.scope.push((ty, Value::Var(var)));
                let depth = self.dice.below(3);
                if let Some(next) = self.summarise(ty, Value::Var(var), depth, steps) {
                    let start = self.summary.take().unwrap_or_else(|| Value::Literal(self.dice.mild_int()));
                    self.summary = mixed(Some(start), next, steps);
                }
            }
            match self.typing.graph.node(result) {
                // It does its work when it has all its arguments.
                Node::Function(more, _) if !more.is_empty() => self.results(result, depth - 1, steps),
                _ => self.work(outer.2, result, depth - 1, steps),
            }
        });
        self.scope.truncate(outer.0);
        (self.summary, self.manners) = (outer.1, outer.2);
        Value::lambda(vars, body)
    }

    fn work(&mut self, manners: Manners, result: Type, depth: isize, steps: &mut Steps) -> Term {
        let name =
            manners.name.filter(|_| manners.total_calls == 0).map(|it| Value::Literal(Literal::String(it)));
        let mischief = self.dice.below(4);
        if let Some(name) = name.clone().filter(|_| mischief == 0 && manners.pure_calls == 0) {
            let print = steps.run(Term::Op(Op::Host(Text::new("print")), Vec::new()));
            let arguments = [name].into_iter().chain(self.scope.iter().map(|(_, value)| value.clone()));
            steps.steps.push((Vec::new(), Term::Call(print, arguments.collect())));
        }
        let mut body = steps.block(|steps| self.results(result, depth, steps));
        if self.summary.is_some() && depth >= 0 && self.dice.below(4) > 0 {
            body = Term::branch(self.test(), body, steps.block(|steps| self.results(result, depth, steps)));
        }
        match name {
            Some(name) if mischief == 1 => Term::branch(self.test(), Term::fail(name), body),
            _ => body,
        }
    }

    fn results(&mut self, ty: Type, depth: isize, steps: &mut Steps) -> Term {
        // Each branch gets some room, whatever the other has used.
        self.size = self.size.max(usize::from(depth >= 0) * 2);
        match self.typing.graph.node(ty) {
            Node::Values(types) => Term::Values(self.values(types, depth, steps)),
            _ => Term::value(self.value(ty, depth, steps)),
        }
    }

    fn test(&mut self) -> Value {
        let (summary, bound) = (self.summary.clone().unwrap_or(int(0)), Value::Literal(self.dice.mild_int()));
        if self.dice.below(2) == 0 {
            return Value::Prim(Prim::IntLt, vec![summary, bound]);
        }
        Value::Prim(
            Prim::Eq,
            vec![Value::Prim(Prim::IntFloorMod, vec![summary, int(self.dice.pick(&[2, 3]))]), int(0)],
        )
    }

    /// An Int that depends on `value`, down to `depth`. Functions and abstract types are not looked into.
    fn summarise(&mut self, ty: Type, value: Value, depth: usize, steps: &mut Steps) -> Option<Value> {
        let choice = |test| Some(Value::Prim(Prim::Select, vec![test, int(1), int(0)]));
        match self.typing.graph.node(ty) {
            _ if self.made.contains_key(&self.typing.graph.find(ty)) => None,
            Node::Scalar(Scalar::Int) => Some(value),
            Node::Scalar(Scalar::Boolean) => choice(value),
            Node::Scalar(Scalar::Number) => {
                choice(Value::Prim(Prim::Lt, vec![value, Value::Literal(Literal::Number(Number::new(0.15)))]))
            }
            Node::Scalar(Scalar::Char) => {
                choice(Value::Prim(Prim::Eq, vec![value, Value::Literal(self.dice.scalar(Scalar::Char))]))
            }
            Node::Scalar(Scalar::String) | Node::Array(_) => {
                Some(steps.run(Term::Op(Op::Length, vec![value])))
            }
            Node::Record(fields, _) => {
                let read = |(&label, &ty)| (ty, Value::Prim(Prim::Get(label), vec![value.clone()]));
                self.summarise_all(None, fields.iter().map(read).collect(), depth, steps)
            }
            Node::Data(data, all) => {
                let arms = data.constructors().map(|ctor| {
                    let fields: Vec<_> = (0..ctor.arity()).map(|_| steps.var("y")).collect();
                    let parts =
                        fields_of(ctor, all).iter().copied().zip(fields.iter().copied().map(Value::Var));
                    let tag = int(ctor.index.into());
                    let body = steps.block(|steps| {
                        Term::Values(
                            self.summarise_all(Some(tag), parts.collect(), depth, steps)
                                .into_iter()
                                .collect(),
                        )
                    });
                    Arm { ctor, fields, body }
                });
                let arms = arms.collect();
                Some(steps.run(Term::Case(value, arms, None)))
            }
            _ => None,
        }
    }

    fn summarise_all(
        &mut self,
        mut sum: Option<Value>,
        parts: Vec<(Type, Value)>,
        depth: usize,
        steps: &mut Steps,
    ) -> Option<Value> {
        for (ty, part) in parts.into_iter().filter(|_| depth > 0) {
            if let Some(next) = self.summarise(ty, part, depth - 1, steps) {
                sum = mixed(sum, next, steps);
            }
        }
        sum
    }
}
