//! Moves a `LetValues` down to its uses, so that the e-graph finds a branch beside the test of its result, and a
//! call that makes a function beside the call of that function. A total call also moves into the one branch that needs it.
//!
//! ```text
//! (let (m (if c (new Just x) (new Nothing))) (y (call f)) (case m ...))
//! =>
//! (let (y (call f)) (m (if c (new Just x) (new Nothing))) (case m ...))
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Effect, Op, Prim, Term, Value, Var};
use crate::optimize::analysis::effects;
use crate::optimize::analysis::effects::Effects;
use crate::optimize::limits::SUNK_TOGETHER;

/// Which bindings move.
#[derive(Clone, Copy, PartialEq)]
pub enum Sunk {
    Branches,
    Calls,
    /// Calls of total Lua functions that only read their arguments.
    Totals,
}

/// Returns whether some binding has come to stand before the test or the call of its result, or in a branch.
pub fn sink(term: &mut Term, sunk: Sunk, effects: &Effects) -> bool {
    let (mut has_branch, mut made, mut called) = (false, FxHashSet::default(), FxHashSet::default());
    term.walk(&mut |term| match (sunk, term) {
        (Sunk::Branches, Term::LetValues(_, first, _)) => has_branch |= ends_in_known_data(first),
        (Sunk::Totals, Term::LetValues(_, first, _)) => has_branch |= is_total_call(first, effects),
        (Sunk::Calls, Term::LetValues(vars, first, rest)) => {
            let makes_function = || match &**first {
                Term::Call(Value::Global(maker), _) => effects.of_call(*maker) != Effect::Any,
                Term::If(..) | Term::Case(..) => chooses_function(first),
                _ => false,
            };
            if let [var] = vars[..]
                && rest.calls_at_once(vars).is_none()
                && makes_function()
            {
                made.insert(var.id);
            }
        }
        (_, Term::Call(Value::Var(callee), _)) if made.contains(&callee.id) => called.extend([callee.id]),
        _ => {}
    });
    if !has_branch && called.is_empty() {
        return false;
    }
    if sunk == Sunk::Totals {
        drop_pins(term, effects);
    }
    let mut sinker =
        Sinker { sunk, called, effects, ends: Vec::new(), uses: FxHashMap::default(), has_arrived: false };
    sinker.number(term);
    sinker.term(term, 0, Vec::new());
    sinker.has_arrived
}

fn is_total_call(term: &Term, effects: &Effects) -> bool {
    matches!(term, Term::Call(Value::Global(callee), _) if effects.only_reads(*callee))
}

/// A pin that follows such a call in the same branch adds nothing, and would hold the call back.
fn drop_pins(term: &mut Term, effects: &Effects) {
    let mut pinned: FxHashMap<u32, Var> = FxHashMap::default();
    term.walk_mut(&mut |term| {
        let Term::LetValues(vars, first, rest) = term else { return };
        let (&[result], true) = (&vars[..], is_total_call(first, effects)) else { return };
        let mut after = &mut **rest;
        while matches!(after, Term::LetValues(_, first, _) if matches!(**first, Term::Values(_) | Term::Op(Op::Pin, _))) {
            if let Term::LetValues(pins, pin, next) = after
                && let (&[pinned_var], Term::Op(_, operands)) = (&pins[..], &**pin)
                && operands[..] == [Value::Var(result)]
            {
                pinned.insert(pinned_var.id, result);
                *after = next.take();
            } else if let Term::LetValues(_, _, next) = after {
                after = next;
            }
        }
    });
    term.walk_values_mut(&mut |value| {
        if let Value::Var(var) = value {
            *var = pinned.get(&var.id).copied().unwrap_or(*var);
        }
    });
}

fn has_call(term: &Term) -> bool {
    matches!(term, Term::Call(..)) || term.children().any(has_call)
}

fn chooses_function(branch: &Term) -> bool {
    let mut found = false;
    branch.for_each_tail(&mut |tail| {
        found |= matches!(tail.only_value(), Some(Value::Global(_) | Value::Lambda(_)))
    });
    found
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

/// A binding on its way down. Terms are numbered in preorder, and `uses` spans those that use its variables.
struct Carried {
    vars: Vec<Var>,
    first: Term,
    uses: (usize, usize),
    /// One without effects may pass any call. One that reads may pass what is total, and any other must stay the next
    /// thing that runs.
    effect: Effect,
    has_call: bool,
}

struct Sinker<'a> {
    sunk: Sunk,
    /// The results of total calls that are called in turn.
    called: FxHashSet<u32>,
    effects: &'a Effects<'a>,
    /// By term: the number that follows its subtree.
    ends: Vec<usize>,
    uses: FxHashMap<u32, (usize, usize)>,
    has_arrived: bool,
}

impl Sinker<'_> {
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
            let may_follow = |work: &Term| match binding.effect {
                Effect::None => !binding.has_call || !effects::writes(work),
                Effect::Ordered => self.effects.of_term(work) != Effect::Any,
                Effect::Any => matches!(work, Term::Values(_)),
            };
            let may_pass = |child: usize| match &*term {
                Term::Loop(..) => false,
                Term::LetValues(_, first, _) if child == 1 => may_follow(first),
                Term::Join(.., scope) => child == 0 || binding.effect != Effect::Any && may_follow(scope),
                _ => binding.effect != Effect::Any,
            };
            match child.filter(|&child| may_pass(child)) {
                Some(child) => {
                    self.has_arrived |=
                        self.sunk == Sunk::Totals && matches!(term, Term::If(..) | Term::Case(..));
                    passed[child].push(binding)
                }
                None => staying.push(binding),
            }
        }

        if let Term::LetValues(vars, first, rest) = term
            && passed[1].len() < SUNK_TOGETHER
            && match self.sunk {
                Sunk::Branches => ends_in_known_data(first),
                Sunk::Totals => is_total_call(first, self.effects),
                Sunk::Calls => vars.iter().any(|var| self.called.contains(&var.id)),
            }
            && let Some(uses) = vars
                .iter()
                .filter_map(|var| self.uses.get(&var.id).copied())
                .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        {
            let (vars, mut first, mut rest) = (std::mem::take(vars), first.take(), rest.take());
            self.term(&mut first, spans[0].0, std::mem::take(&mut passed[0]));
            let effect = self.effects.of_term(&first);
            passed[1].push(Carried { vars, has_call: has_call(&first), first, uses, effect });
            self.term(&mut rest, spans[1].0, std::mem::take(&mut passed[1]));
            *term = rest;
        } else {
            for ((child, span), passed) in term.children_mut().zip(&spans).zip(passed) {
                self.term(child, span.0, passed);
            }
        }
        self.settle(term, staying);
    }

    /// Binds `staying` before `term`, with the one that it tests or calls last.
    fn settle(&mut self, term: &mut Term, mut staying: Vec<Carried>) {
        let head = if let Term::LetValues(_, first, _) = &*term { first } else { &*term };
        if let (Term::If(test, ..) | Term::Case(test, ..) | Term::Call(test, _), false) =
            (head, staying.is_empty())
        {
            let is_tested = |binding: &Carried| {
                let mut found = false;
                test.walk(&mut |value| {
                    found |= matches!(value, Value::Var(var) if binding.vars.contains(var))
                });
                found
            };
            staying.sort_by_key(is_tested);
            self.has_arrived |= self.sunk != Sunk::Totals && staying.last().is_some_and(is_tested);
        }
        *term = Term::sequence(staying.into_iter().map(|binding| (binding.vars, binding.first)), term.take());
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
