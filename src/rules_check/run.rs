//! Runs terms in the interpreter, and decides whether two outcomes are the same.

use rustc_hash::FxHashMap;

use super::project::{Project, builds_record};
use super::sample::Steps;
use super::typing::{Node, Schemes};
use crate::ir::interpret::{self, Datum, Outcome};
use crate::ir::{DataType, Global, Labels, Literal, Number, Op, Prim, Program, Term, Text, Value};

const FUEL: u64 = 20_000;
const METHOD: &str = "eq";

pub fn evaluate(program: &Program, term: &Term) -> Result<Outcome, interpret::Error> {
    interpret::evaluate(program, term, FUEL)
}

/// The IR that gives `datum`, unless that holds a function.
pub fn value_of(datum: &Datum) -> Option<Value> {
    Some(match datum {
        Datum::Literal(literal) => Value::Literal(*literal),
        Datum::Data(ctor, fields) => {
            Value::Prim(Prim::Construct(*ctor), fields.iter().map(value_of).collect::<Option<_>>()?)
        }
        Datum::Table(entries) => {
            let values = entries.iter().map(|entry| value_of(&entry.1)).collect::<Option<Vec<_>>>()?;
            let label =
                |entry: &(Literal, Datum)| if let Literal::String(it) = entry.0 { Some(it) } else { None };
            match entries.iter().map(label).collect::<Option<Vec<Text>>>() {
                Some(labels) if !labels.is_empty() => record(labels.into_iter().zip(values).collect()),
                _ => Value::Prim(Prim::Array, values),
            }
        }
        _ => return None,
    })
}

fn record(fields: Vec<(Text, Value)>) -> Value {
    let (labels, values) = Labels::split(fields);
    Value::Prim(Prim::Record(labels), values)
}

/// Sameness is by structure, except that an abstract type's `Eq` instance may say that two structures are one
/// value, as two Maps with the same entries are.
pub struct Sameness {
    instances: FxHashMap<&'static DataType, EqInstance>,
}

struct EqInstance {
    name: Global,
    /// How many dictionaries it takes for the type's parameters.
    arity: usize,
    program: Program,
}

impl Sameness {
    pub fn new(project: &Project, schemes: &Schemes) -> Self {
        let types = project.part(&project.named).data_types();
        let method = Text::new(METHOD);
        let instance = |data: &'static DataType| {
            let own = project
                .declared()
                .filter(|(name, it)| name.module == data.module && builds_record(it, &[method]));
            own.map(|(name, _)| name.global()).find_map(|name| {
                let scheme = schemes.of(name)?;
                let (params, result) = scheme.graph.uncurried(scheme.root);
                let Node::Record(methods, _) = scheme.graph.node(result) else { return None };
                let compared = *scheme.graph.uncurried(*methods.get(&method)?).0.first()?;
                matches!(scheme.graph.node(compared), Node::Data(other, _) if *other == data)
                    .then(|| (data, EqInstance { name, arity: params.len(), program: project.part(&[name]) }))
            })
        };
        Sameness {
            instances: types
                .into_iter()
                .filter(|data| project.is_abstract(data))
                .filter_map(instance)
                .collect(),
        }
    }

    pub fn outcomes(&self, a: &Outcome, b: &Outcome) -> bool {
        let mut events = a.trace.iter().zip(&b.trace);
        a.trace.len() == b.trace.len()
            && events.all(|(a, b)| a.function == b.function && self.all(&a.arguments, &b.arguments))
            && match (&a.result, &b.result) {
                (Ok(a), Ok(b)) => self.all(a, b),
                (Err(a), Err(b)) => self.data(a, b),
                _ => false,
            }
    }

    fn all(&self, a: &[Datum], b: &[Datum]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.data(a, b))
    }

    fn data(&self, a: &Datum, b: &Datum) -> bool {
        match (a, b) {
            _ if a == b => true,
            // Lua code makes no difference between the two.
            (Datum::Literal(Literal::Int(int)), Datum::Literal(Literal::Number(number)))
            | (Datum::Literal(Literal::Number(number)), Datum::Literal(Literal::Int(int))) => {
                Number::new(*int as f64) == *number
            }
            (Datum::Data(one, first), Datum::Data(other, second)) => {
                let instance = self.instances.get(one.data).filter(|_| one.data == other.data);
                let equal = instance.and_then(|instance| self.by_instance(instance, a, b));
                equal.unwrap_or_else(|| one == other && self.all(first, second))
            }
            (Datum::Table(a), Datum::Table(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && self.data(&a.1, &b.1))
            }
            _ => false,
        }
    }

    /// The parameters' `eq` logs each pair and says yes, and the pairs are then compared here.
    fn by_instance(&self, instance: &EqInstance, a: &Datum, b: &Datum) -> Option<bool> {
        let (a, b, method, yes) = (value_of(a)?, value_of(b)?, Text::new(METHOD), Literal::Boolean(true));
        let term = Steps::default().block(|steps| {
            let (x, y) = (steps.var("x"), steps.var("y"));
            let log = steps.block(|steps| {
                let print = steps.run(Term::Op(Op::Host(Text::new("print")), Vec::new()));
                steps.call(print, vec![Value::Var(x), Value::Var(y)]);
                Term::value(Value::Literal(yes))
            });
            let logger =
                record(vec![(method, Value::lambda(vec![x], Term::value(Value::lambda(vec![y], log))))]);
            let dictionary = (0..instance.arity)
                .fold(Value::Global(instance.name), |it, _| steps.call(it, vec![logger.clone()]));
            Term::Call(steps.call(Value::Prim(Prim::Get(method), vec![dictionary]), vec![a]), vec![b])
        });
        let Outcome { trace, result } = evaluate(&instance.program, &term).ok()?;
        let mut pairs = trace.iter().map(|event| &event.arguments[..]);
        Some(
            result.ok()? == [Datum::Literal(yes)]
                && pairs.all(|pair| matches!(pair, [a, b] if self.data(a, b))),
        )
    }
}
