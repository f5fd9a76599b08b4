//! Moves a branching `LetValues` down to its uses, so that the e-graph finds it beside the test of its result.
//!
//! ```text
//! (let (m (if c (new Just x) (new Nothing))) (y (call f)) (case m ...))
//! =>
//! (let (y (call f)) (m (if c (new Just x) (new Nothing))) (case m ...))
//! ```

use rustc_hash::FxHashMap;

use crate::ir::{Effect, Prim, Term, Value, Var};

/// The most bindings that travel together, which keeps the step linear.
const CARRIED: usize = 8;

/// Returns whether some binding now stands before a test of its result.
pub fn sink_branches(term: &mut Term) -> bool {
    let mut has_candidate = false;
    term.walk(&mut |term| {
        has_candidate |= matches!(term, Term::LetValues(_, first, _) if ends_in_known_data(first))
    });
    if !has_candidate {
        return false;
    }
    let mut sinker = Sinker::default();
    sinker.number(term);
    sinker.term(term, 0, Vec::new());
    sinker.has_met_test
}

fn ends_in_known_data(first: &Term) -> bool {
    let mut found = false;
    if matches!(first, Term::If(..) | Term::Case(..) | Term::Join(..) | Term::Loop(..)) {
        first.for_each_tail(&mut |tail| {
            found |= matches!(tail, Term::Values(_))
                && tail
                    .operands()
                    .any(|value| matches!(value, Value::Literal(_) | Value::Prim(Prim::Construct(_), _)));
        });
    }
    found
}

/// It neither reads nor changes anything, and cannot raise.
fn is_inert(term: &Term) -> bool {
    match term {
        Term::Op(op, _) => op.effect() == Effect::None,
        Term::Call(..) | Term::Fail(_) => false,
        _ => term.children().all(is_inert),
    }
}

/// A binding on its way down. Terms are numbered in preorder, and `uses` spans those that use its variables.
struct Carried {
    vars: Vec<Var>,
    first: Term,
    uses: (usize, usize),
    /// It may pass other work and enter a branch. Otherwise it must stay the next thing that runs.
    is_inert: bool,
}

#[derive(Default)]
struct Sinker {
    /// By term: the number that follows its subtree.
    ends: Vec<usize>,
    uses: FxHashMap<u32, (usize, usize)>,
    has_met_test: bool,
}

impl Sinker {
    fn number(&mut self, term: &Term) {
        let at = self.ends.len();
        self.ends.push(0);
        for operand in term.operands() {
            operand.walk(&mut |value| match value {
                Value::Var(var) => {
                    let span = self.uses.entry(var.id).or_insert((at, at));
                    *span = (span.0.min(at), span.1.max(at));
                }
                Value::Lambda(lambda) => self.number(&lambda.body),
                _ => {}
            });
        }
        term.children().for_each(|child| self.number(child));
        self.ends[at] = self.ends.len();
    }

    fn term(&mut self, term: &mut Term, at: usize, mut carried: Vec<Carried>) {
        let mut next = at + 1;
        for operand in term.operands_mut() {
            self.lambdas(operand, &mut next);
        }
        let mut spans = Vec::new();
        for _ in term.children() {
            spans.push((next, self.ends[next]));
            next = self.ends[next];
        }

        let mut passed: Vec<Vec<Carried>> = spans.iter().map(|_| Vec::new()).collect();
        let mut staying = Vec::new();
        for binding in carried.drain(..) {
            let child = spans.iter().position(|span| span.0 <= binding.uses.0 && binding.uses.1 < span.1);
            let may_pass = |child: usize| match &*term {
                Term::Loop(..) => false,
                Term::LetValues(_, first, _) => {
                    binding.is_inert || child == 1 && matches!(**first, Term::Values(_))
                }
                Term::Join(..) => binding.is_inert || child == 0,
                _ => binding.is_inert,
            };
            match child.filter(|&child| may_pass(child)) {
                Some(child) => passed[child].push(binding),
                None => staying.push(binding),
            }
        }

        if let Term::LetValues(vars, first, rest) = term
            && passed[1].len() < CARRIED
            && ends_in_known_data(first)
            && let Some(uses) = vars
                .iter()
                .filter_map(|var| self.uses.get(&var.id).copied())
                .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        {
            let (vars, mut first, mut rest) = (std::mem::take(vars), first.take(), rest.take());
            self.term(&mut first, spans[0].0, std::mem::take(&mut passed[0]));
            let is_inert = is_inert(&first);
            passed[1].push(Carried { vars, first, uses, is_inert });
            self.term(&mut rest, spans[1].0, std::mem::take(&mut passed[1]));
            *term = rest;
        } else {
            for ((child, span), passed) in term.children_mut().zip(&spans).zip(passed) {
                self.term(child, span.0, passed);
            }
        }
        self.settle(term, staying);
    }

    /// Binds `staying` before `term`, with the one that it tests last.
    fn settle(&mut self, term: &mut Term, mut staying: Vec<Carried>) {
        let head = if let Term::LetValues(_, first, _) = &*term { first } else { &*term };
        if let (Term::If(test, ..) | Term::Case(test, ..), false) = (head, staying.is_empty()) {
            let is_tested = |binding: &Carried| {
                let mut found = false;
                test.walk(&mut |value| {
                    found |= matches!(value, Value::Var(var) if binding.vars.contains(var))
                });
                found
            };
            staying.sort_by_key(is_tested);
            self.has_met_test |= staying.last().is_some_and(is_tested);
        }
        for Carried { vars, first, .. } in staying.into_iter().rev() {
            *term = Term::bind(vars, first, term.take());
        }
    }

    fn lambdas(&mut self, value: &mut Value, next: &mut usize) {
        match value {
            Value::Prim(_, operands) => operands.iter_mut().for_each(|operand| self.lambdas(operand, next)),
            Value::Lambda(lambda) => {
                self.term(&mut lambda.body, *next, Vec::new());
                *next = self.ends[*next];
            }
            _ => {}
        }
    }
}
