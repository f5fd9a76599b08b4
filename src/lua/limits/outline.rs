//! Cuts a term that is too deep or too long into segments, each a top-level function.
//!
//! A segment is always reached by a tail call or gives its results to a `let`, so cutting changes neither
//! the order of evaluation nor the use of the stack. A label that a segment jumps to becomes a closure.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::heavy;
use super::packing::for_each_lambda;
use super::segments::{Segment, connect};
use crate::ir::{Label, Term, Text, Value, Var, VarSupply};
use crate::lua::parts::Parts;
use crate::lua::prepare::tails;

/// Of Lua's 200 syntax levels, the rest are for branches that are left nested, for expressions, for the
/// targets of an assignment, and for the code that loads the chunk.
const DEEPEST: u32 = 68;
/// LuaJIT jumps over at most 32,767 instructions, and a unit of weight is at most three.
const HEAVIEST: u32 = 9000;
/// What is left where a segment was.
const CALL: Size = Size { depth: 0, weight: 20 };

const LAMBDA_LEVELS: u32 = 3;
/// A block to jump out of, and the test that passes a jump on.
const LABEL_LEVELS: u32 = 2;

pub fn cut(term: &mut Term, width: usize, parts: &mut Parts, supply: &mut VarSupply) {
    let (loops, escaped) = Default::default();
    let mut cutter = Cutter { parts, supply, segments: Vec::new(), loops, escaped };
    cutter.term(term);
    let segments = cutter.segments;
    if !segments.is_empty() {
        connect(term, segments, width, parts, supply);
    }
}

#[derive(Clone, Copy, Default)]
struct Size {
    depth: u32,
    weight: u32,
}

struct Cutter<'a> {
    parts: &'a mut Parts,
    supply: &'a mut VarSupply,
    segments: Vec<Segment>,
    loops: FxHashSet<Label>,
    /// The labels that are jumped to from another function.
    escaped: FxHashSet<Label>,
}

impl Cutter<'_> {
    fn term(&mut self, term: &mut Term) -> Size {
        if let Term::Loop(label, ..) = term {
            self.loops.insert(*label);
        }
        let mut own = Size { depth: 0, weight: 1 };
        term.for_each_binder(|_| own.weight += 1);
        term.operands().for_each(|operand| operand.walk(&mut |value| own.weight += heavy::weight(value)));
        for_each_lambda(term, &mut |lambda| {
            own.depth = own.depth.max(self.shallow(&mut lambda.body).depth + LAMBDA_LEVELS);
        });

        let mut children: SmallVec<[(Size, &mut Term); 2]> =
            term.children_mut().map(|child| (self.shallow(child), child)).collect();
        let mut weight = own.weight + children.iter().map(|child| child.0.weight + 1).sum::<u32>();
        while weight > HEAVIEST
            && let Some((size, child)) = children.iter_mut().max_by_key(|child| child.0.weight)
            && size.weight > CALL.weight
        {
            weight -= size.weight - CALL.weight;
            *size = self.outline(child);
        }

        let depths: SmallVec<[u32; 2]> = children.into_iter().map(|child| child.0.depth).collect();
        let depth = match (&*term, depths.as_slice()) {
            (Term::LetValues(..), &[first, rest]) => rest.max(first + LABEL_LEVELS),
            (Term::Join(label, ..), &[scope, target]) if self.escaped.contains(label) => {
                scope.max(target + LAMBDA_LEVELS)
            }
            (Term::Join(..), &[scope, target]) => target.max(scope + LABEL_LEVELS),
            (Term::Loop(..), &[body]) => body + 2 * LABEL_LEVELS,
            // Lowering nests the shallower branch, and goes on flat with the deeper.
            _ => depths.iter().rev().copied().reduce(|a, b| a.max(b).max(a.min(b) + 1)).unwrap_or(0),
        };
        self.close_over_label(term);
        Size { depth: depth.max(own.depth), weight }
    }

    fn shallow(&mut self, term: &mut Term) -> Size {
        let size = self.term(term);
        if size.depth > DEEPEST { self.outline(term) } else { size }
    }

    fn outline(&mut self, term: &mut Term) -> Size {
        self.call_instead_of_jumping(term, &mut FxHashSet::default());
        let name = self.parts.name(Some(Text::new("part")));
        let body = std::mem::replace(term, Term::Call(Value::Global(name), Vec::new()));
        self.segments.push(Segment { name, body });
        CALL
    }

    /// Replaces each jump that leaves the term. A loop's closure takes itself as its first argument.
    fn call_instead_of_jumping(&mut self, term: &mut Term, inner: &mut FxHashSet<Label>) {
        match term {
            Term::Jump(label, arguments) if !inner.contains(label) => {
                self.escaped.insert(*label);
                let closure = Value::Var(closure_of(*label));
                if self.loops.contains(label) {
                    arguments.insert(0, closure.clone());
                }
                *term = Term::Call(closure, std::mem::take(arguments));
            }
            Term::Join(label, ..) | Term::Loop(label, ..) => {
                inner.insert(*label);
            }
            _ => {}
        }
        tails(term).for_each(|tail| self.call_instead_of_jumping(tail, inner));
    }

    /// Turns a join point or a loop into a closure, if a segment needs it to be one.
    fn close_over_label(&mut self, term: &mut Term) {
        let (Term::Join(label, ..) | Term::Loop(label, ..)) = term else { return };
        if !self.escaped.contains(label) {
            return;
        }
        let closure = closure_of(*label);
        term.children_mut().for_each(|child| self.call_instead_of_jumping(child, &mut FxHashSet::default()));
        *term = match term.take() {
            Term::Join(_, params, target, scope) => {
                Term::bind(vec![closure], Term::value(Value::lambda(params, *target)), *scope)
            }
            Term::Loop(_, mut params, mut initial, body) => {
                let function = self.supply.var(closure.name);
                params.insert(0, closure);
                initial.insert(0, Value::Var(function));
                let start = Term::Call(Value::Var(function), initial);
                Term::bind(vec![function], Term::value(Value::lambda(params, *body)), start)
            }
            other => other,
        };
    }
}

/// The label's id is free for the variable that replaces it.
fn closure_of(label: Label) -> Var {
    Var::new(label.0, Some(Text::new("next")))
}
