//! Puts the body of a consumer's loop in place of each push of its producer. The loop's parameters become cells, which
//! `local-cell` then threads through the producer's loops.

use crate::ir::{Label, Labels, Literal, Op, Prim, Term, Text, Value, Var, VarSupply};
use crate::optimize::limits::FUSED_STATEMENTS;

const CONTENT: &str = "value";
const NIL: Value = Value::Literal(Literal::Nil);

/// How a part of the producer ends.
#[derive(Clone, Copy)]
enum Then {
    Results,
    /// A jump with so many values.
    Jump(Label, usize),
}

pub struct Splice<'a> {
    /// Every name of the producer's arrays.
    pub arrays: &'a [Var],
    /// The position of the consumer's counter among its parameters.
    pub counter: usize,
    /// The counter's cell, which outlives the loop.
    pub next: Var,
    /// The consumer can stop early, so no `LetValues` may stand around its body.
    pub may_leave: bool,
    pub supply: &'a mut VarSupply,
}

struct Body {
    label: Label,
    cells: Vec<Var>,
    /// Binds the element, then runs one round of the consumer.
    step: Term,
}

impl Splice<'_> {
    /// `consumer` is a loop whose body is the test of its counter.
    pub fn fuse(&mut self, mut producer: Term, consumer: Term) -> Term {
        let Term::Loop(label, params, initial, body) = consumer else { unreachable!("a consumer is a loop") };
        let Term::If(_, mut work, after) = *body else { unreachable!("a consumer tests its counter") };
        let element = self.supply.var(None);
        work.walk_mut(&mut |term| {
            if self.is_access(term, Op::Read) {
                *term = Term::value(Value::Var(element));
            }
        });
        let mut cells: Vec<Var> = params.iter().map(|param| self.supply.var(param.name)).collect();
        cells[self.counter] = self.next;
        let loaded = |term: Term| {
            Term::sequence(params.iter().zip(&cells).map(|(&param, &cell)| (vec![param], load(cell))), term)
        };
        let (step, after) = (Term::bind(vec![element], Term::value(NIL), loaded(*work)), loaded(*after));

        self.forget_arrays(&mut producer);
        let mut whole = Term::bind(Vec::new(), producer, after);
        let body = Body { label, cells, step };
        self.emit(&mut whole, Then::Results, &body);
        let others = body.cells.iter().zip(initial).filter(|cell| *cell.0 != self.next);
        Term::sequence(others.map(|(&cell, first)| (vec![cell], new_cell(first))), whole)
    }

    pub fn start_counting(&self, term: &mut Term) {
        *term = Term::bind(vec![self.next], new_cell(Value::Literal(Literal::Int(1))), term.take());
    }

    /// Replaces the array's length, in the statements that `term` starts with.
    pub fn count_instead(&mut self, mut term: &mut Term) {
        for _ in 0..FUSED_STATEMENTS {
            let Term::LetValues(_, first, rest) = term else { return self.measure(term) };
            self.measure(first);
            term = rest;
        }
    }

    fn measure(&mut self, term: &mut Term) {
        if self.is_access(term, Op::Length) {
            let next = self.supply.var(None);
            let length = Value::Prim(Prim::IntAdd, vec![Value::Var(next), Value::Literal(Literal::Int(-1))]);
            *term = Term::bind(vec![next], load(self.next), Term::value(length));
        }
    }

    fn is_access(&self, term: &Term, op: Op) -> bool {
        matches!(term, Term::Op(it, operands) if *it == op && self.is_array(&operands[0]))
    }

    fn is_array(&self, value: &Value) -> bool {
        matches!(value, Value::Var(var) if self.arrays.contains(var))
    }

    /// Leaves only pushes. The elements of a literal are pushed too.
    fn forget_arrays(&mut self, producer: &mut Term) {
        producer.for_each_tail_mut(&mut |tail| {
            if let Some(Value::Prim(Prim::Array, elements)) = tail.only_value() {
                let push =
                    |it: &Value| Term::Op(Op::Write, vec![Value::Var(self.arrays[0]), NIL, it.clone()]);
                *tail = Term::sequence(elements.iter().map(|it| (Vec::new(), push(it))), Term::value(NIL));
            } else if self.is_access(tail, Op::Pin) || tail.only_value().is_some_and(|it| self.is_array(it)) {
                *tail = Term::value(NIL);
            }
        });
        producer.walk_mut(&mut |term| self.measure(term));
    }

    fn pushes(&self, term: &Term) -> bool {
        self.is_access(term, Op::Write) || term.children().any(|child| self.pushes(child))
    }

    fn emit(&mut self, term: &mut Term, then: Then, body: &Body) {
        let is_push = self.is_access(term, Op::Write);
        match term {
            Term::LetValues(vars, first, rest) => {
                if matches!(then, Then::Jump(..)) || self.pushes(rest) {
                    self.emit(rest, then, body);
                }
                if !self.pushes(first) {
                } else if self.may_leave {
                    let label = self.supply.label();
                    self.emit(first, Then::Jump(label, vars.len()), body);
                    *term = Term::Join(label, std::mem::take(vars), rest.take().into(), first.take().into());
                } else {
                    self.emit(first, Then::Results, body);
                }
            }
            Term::Op(_, operands) if is_push => *term = self.round(operands.swap_remove(2), then, body),
            Term::Values(_) | Term::Call(..) | Term::Op(..) => {
                if let Then::Jump(label, count) = then {
                    let vars: Vec<Var> = (0..count).map(|_| self.supply.var(None)).collect();
                    let jump = Term::Jump(label, vars.iter().copied().map(Value::Var).collect());
                    *term = Term::bind(vars, term.take(), jump);
                }
            }
            _ => term.children_mut().for_each(|child| self.emit(child, then, body)),
        }
    }

    /// One round of the consumer, on this element.
    fn round(&mut self, element: Value, then: Then, body: &Body) -> Term {
        let mut step = body.step.renumbered(self.supply);
        step.for_each_tail_mut(&mut |tail| match tail {
            Term::Jump(label, values) if *label == body.label => {
                let stores = body.cells.iter().zip(std::mem::take(values));
                let end = match then {
                    Then::Results => Term::Values(Vec::new()),
                    Then::Jump(label, count) => Term::Jump(label, vec![NIL; count]),
                };
                *tail = Term::sequence(stores.map(|(&cell, value)| (Vec::new(), store(cell, value))), end);
            }
            _ => {}
        });
        *step.children_mut().next().expect("a step binds its element") = Term::value(element);
        step
    }
}

fn new_cell(first: Value) -> Term {
    let (labels, values) = Labels::split(vec![(Text::new(CONTENT), first)]);
    Term::Op(Op::NewTable(labels), values)
}

fn load(cell: Var) -> Term {
    Term::Op(Op::Read, vec![Value::Var(cell), content()])
}

fn store(cell: Var, value: Value) -> Term {
    Term::Op(Op::Write, vec![Value::Var(cell), content(), value])
}

fn content() -> Value {
    Value::Literal(Literal::String(Text::new(CONTENT)))
}
