//! A function in a result is compared by what it does, wherever it lies: a probe goes to one and calls it.

use super::sample::{Manners, Sampler, Steps};
use super::typing::{Node, Type, fields_of};
use crate::ir::interpret::Datum;
use crate::ir::{Ctor, Literal, Op, Prim, Term, Text, Value, print};

enum Move {
    /// The arguments, and how they are shown.
    Apply(Vec<Term>, Vec<String>),
    /// A field of a record, or an element of an array.
    Read(Literal),
    Field(Ctor, usize),
}

pub struct Probe {
    moves: Vec<Move>,
    /// The type of what they lead to, as far as it is known.
    ty: Option<Type>,
}

fn holds_function(datum: &Datum) -> bool {
    match datum {
        Datum::Data(_, fields) => fields.iter().any(holds_function),
        Datum::Table(entries) => entries.iter().any(|entry| holds_function(&entry.1)),
        other => *other == Datum::Function,
    }
}

impl Probe {
    pub fn new(ty: Type) -> Self {
        Probe { moves: Vec::new(), ty: Some(ty) }
    }

    /// Goes on to call a function inside `datum`, which is what the probe has led to. Says whether there is one.
    pub fn advance(&mut self, datum: &Datum, sampler: &mut Sampler) -> bool {
        let typing = sampler.typing;
        let node = self.ty.map(|ty| typing.graph.node(ty));
        let mut ways: Vec<(Move, &Datum)> = match datum {
            Datum::Function => return self.call(node, sampler),
            Datum::Table(entries) => entries.iter().map(|(key, part)| (Move::Read(*key), part)).collect(),
            Datum::Data(ctor, fields) => {
                (0..).zip(fields).map(|(at, part)| (Move::Field(*ctor, at), part)).collect()
            }
            _ => Vec::new(),
        };
        ways.retain(|way| holds_function(way.1));
        if ways.is_empty() {
            return false;
        }
        let (next, part) = ways.swap_remove(sampler.dice.below(ways.len()));
        self.ty = match (node, &next) {
            (Some(Node::Array(element)), _) => Some(*element),
            (Some(Node::Record(fields, _)), Move::Read(Literal::String(label))) => fields.get(label).copied(),
            (Some(Node::Data(data, all)), &Move::Field(ctor, at)) if *data == ctor.data => {
                Some(fields_of(ctor, all)[at])
            }
            _ => None,
        };
        self.moves.push(next);
        self.advance(part, sampler)
    }

    /// A function of unknown type is given an Int. If that is wrong, the trial has no meaning and does not count.
    fn call(&mut self, node: Option<&Node>, sampler: &mut Sampler) -> bool {
        let (mut arguments, mut shown) = (Vec::new(), Vec::new());
        self.ty = None;
        if let Some(Node::Function(params, result)) = node {
            let manners = Manners { name: Some(Text::new("argument")), ..Manners::default() };
            arguments.extend(params.iter().map(|&ty| sampler.draw(ty, manners)));
            shown.extend(params.iter().zip(&arguments).map(|(&ty, argument)| sampler.show(ty, argument)));
            self.ty = Some(*result);
        } else {
            let int = sampler.dice.mild_int();
            arguments.push(Term::value(Value::Literal(int)));
            shown.push(print::literal(int));
        }
        self.moves.push(Move::Apply(arguments, shown));
        true
    }

    /// Runs `start`, and makes the moves on its result.
    pub fn term(&self, start: Term, steps: &mut Steps) -> Term {
        self.moves.iter().fold(start, |term, next| {
            let value = steps.run(term);
            match next {
                Move::Apply(arguments, _) => {
                    Term::Call(value, arguments.iter().map(|it| steps.run_closed(it)).collect())
                }
                Move::Read(key) => Term::Op(Op::Read, vec![value, Value::Literal(*key)]),
                Move::Field(ctor, at) => {
                    Term::value(Value::Prim(Prim::Field(*ctor, *at as u32), vec![value]))
                }
            }
        })
    }

    /// `at "step", applied to 1, `
    pub fn describe(&self) -> String {
        let describe = |each: &Move| match each {
            Move::Apply(_, shown) if shown.is_empty() => "run, ".to_owned(),
            Move::Apply(_, shown) => format!("applied to {}, ", shown.join(" and ")),
            Move::Read(key) => format!("at {}, ", print::literal(*key)),
            Move::Field(ctor, at) => format!("field {at} of its {ctor:?}, "),
        };
        self.moves.iter().map(describe).collect()
    }
}
