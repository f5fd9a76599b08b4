//! Removes the parts of a term that need no code: aliases, nested lets, and join points that are reached once
//! or are no larger than the jump. It also turns a function's calls of itself in tail position into a loop.
//!
//! ```lisp
//! (join (k r) (call f r) (let (y (pin x)) (jump k y)))   ; before
//! (call f x)                                             ; after
//! ```

use rustc_hash::FxHashMap;

use super::conditions;
use crate::ir::{Global, Label, Literal, Op, Term, Value, Var, VarSupply};

/// A join point's target of at most this many nodes is copied to each jump.
const TINY_TARGET: usize = 5;

pub fn prepare(name: Global, term: &mut Term, supply: &mut VarSupply) {
    if let Term::Values(values) = term
        && let [Value::Lambda(lambda)] = values.as_mut_slice()
        && lambda.loop_self_calls(name)
    {
        *supply = lambda.supply();
    }
    term.walk_mut(&mut conditions::join_tests);
    let mut joins = Joins { labels: vec![LabelUse::default(); supply.count()], loops: 0 };
    joins.count(term, 1);
    let aliases = vec![None; supply.count()];
    Rewriter { labels: joins.labels, aliases, targets: FxHashMap::default(), supply }.term(term);
}

/// The terms below `term` whose results are its own.
pub fn tails(term: &mut Term) -> impl Iterator<Item = &mut Term> {
    let skipped = usize::from(matches!(term, Term::LetValues(..)));
    term.children_mut().skip(skipped)
}

#[derive(Clone, Copy, Default)]
struct LabelUse {
    /// A jump out of a loop counts twice, which keeps its target out of the loop.
    jumps: u32,
    loops: u32,
    copied: bool,
}

/// Decides which join points disappear.
struct Joins {
    labels: Vec<LabelUse>,
    loops: u32,
}

impl Joins {
    fn count(&mut self, term: &Term, copies: u32) {
        for operand in term.operands() {
            operand.walk(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    self.count(&lambda.body, 1);
                }
            });
        }
        match term {
            Term::Jump(label, _) => {
                let used = &mut self.labels[label.0 as usize];
                used.jumps += copies * if used.loops == self.loops { 1 } else { 2 };
            }
            Term::Join(label, _, target, scope) => {
                let copied = self.is_tiny(target);
                self.labels[label.0 as usize] = LabelUse { jumps: 0, loops: self.loops, copied };
                self.count(scope, 1);
                match self.labels[label.0 as usize].jumps {
                    0 => {}
                    jumps => self.count(target, if copied { jumps } else { 1 }),
                }
            }
            Term::Loop(.., body) => {
                self.loops += 1;
                self.count(body, 1);
                self.loops -= 1;
            }
            _ => term.children().for_each(|child| self.count(child, 1)),
        }
    }

    /// A tiny term binds nothing, so its copies need no renaming.
    fn is_tiny(&self, target: &Term) -> bool {
        let is_leaf = match target {
            Term::Jump(label, _) => !self.labels[label.0 as usize].copied,
            Term::Values(_) | Term::Call(..) | Term::Fail(..) => true,
            _ => false,
        };
        fn is_plain(value: &Value) -> bool {
            match value {
                Value::Prim(_, operands) => operands.iter().all(is_plain),
                other => !matches!(other, Value::Lambda(_)),
            }
        }
        is_leaf && target.operands().all(is_plain) && target.size() <= TINY_TARGET
    }
}

struct Rewriter<'a> {
    labels: Vec<LabelUse>,
    aliases: Vec<Option<Value>>,
    /// The parameters and targets of the join points that go to their jumps.
    targets: FxHashMap<Label, (Vec<Var>, Term)>,
    supply: &'a mut VarSupply,
}

impl Rewriter<'_> {
    fn term(&mut self, term: &mut Term) {
        while self.reshape(term) {}
        term.operands_mut().for_each(|operand| self.value(operand));
        term.children_mut().for_each(|child| self.term(child));
    }

    fn value(&mut self, value: &mut Value) {
        match value {
            Value::Var(var) => {
                if let Some(Some(alias)) = self.aliases.get(var.id as usize) {
                    value.substitute(alias);
                }
            }
            Value::Prim(_, operands) => operands.iter_mut().for_each(|operand| self.value(operand)),
            Value::Lambda(lambda) => self.term(&mut lambda.body),
            Value::Literal(_) | Value::Global(_) => {}
        }
    }

    /// Takes one step at the root of the term, and says whether there was one to take.
    fn reshape(&mut self, term: &mut Term) -> bool {
        if let Term::LetValues(_, first, _) = term {
            while !matches!(**first, Term::LetValues(..)) && self.reshape(first) {}
        }
        let (changed, reshaped) = match term.take() {
            Term::Op(Op::Pin | Op::Coerce, operands) => (true, Term::Values(operands)),
            Term::Join(label, params, target, scope) if self.disappears(label) => {
                self.targets.insert(label, (params, *target));
                (true, *scope)
            }
            Term::Loop(label, params, initial, body) if self.labels[label.0 as usize].jumps == 0 => {
                (true, Term::bind(params, Term::Values(initial), *body))
            }
            Term::Jump(label, arguments) => match self.target(label) {
                Some((params, target)) => (true, Term::bind(params, Term::Values(arguments), target)),
                None => (false, Term::Jump(label, arguments)),
            },
            Term::LetValues(vars, first, rest) => self.reshape_let(vars, first, rest),
            other => (false, other),
        };
        *term = reshaped;
        changed
    }

    fn reshape_let(&mut self, vars: Vec<Var>, mut first: Box<Term>, rest: Box<Term>) -> (bool, Term) {
        match (vars.as_slice(), &mut *first) {
            (_, Term::LetValues(inner, inner_first, inner_rest)) => {
                let outer = Term::LetValues(vars, Box::new(inner_rest.take()), rest);
                (true, Term::bind(std::mem::take(inner), inner_first.take(), outer))
            }
            ([var], Term::Values(values)) if values.len() == 1 => {
                if !values[0].is_free_to_repeat() {
                    return (false, Term::LetValues(vars, first, rest));
                }
                self.value(&mut values[0]);
                self.aliases.resize(self.supply.count(), None);
                self.aliases[var.id as usize] = values.pop();
                (true, *rest)
            }
            (_, Term::Values(values)) => {
                values.resize(vars.len(), Value::Literal(Literal::Nil));
                let pairs = vars.into_iter().zip(values.drain(..));
                (
                    true,
                    pairs.rfold(*rest, |rest, (var, value)| Term::bind(vec![var], Term::value(value), rest)),
                )
            }
            _ => (false, Term::LetValues(vars, first, rest)),
        }
    }

    fn disappears(&self, label: Label) -> bool {
        let used = self.labels[label.0 as usize];
        used.copied || used.jumps <= 1
    }

    fn target(&mut self, label: Label) -> Option<(Vec<Var>, Term)> {
        if !self.labels[label.0 as usize].copied {
            return self.targets.remove(&label);
        }
        let (params, mut target) = self.targets.get(&label)?.clone();
        let fresh: Vec<Var> = params.iter().map(|param| self.supply.var(param.name)).collect();
        for operand in target.operands_mut() {
            operand.walk_mut(&mut |value| {
                if let Value::Var(var) = value
                    && let Some(index) = params.iter().position(|param| param.id == var.id)
                {
                    *var = fresh[index];
                }
            });
        }
        Some((fresh, target))
    }
}
