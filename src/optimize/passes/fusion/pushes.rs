//! Proves that a term fills a new array in order: each write goes to the position after the last.
//!
//! The proof follows the Ints that are known to equal the array's length. A loop is assumed to keep those that hold on
//! entry, and the term is read again without the ones that a jump breaks.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::ir::{Label, Literal, Op, Prim, Term, Value, Var};

/// A variable plus a constant, or a constant alone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sum {
    pub base: Option<Var>,
    pub offset: i64,
}

impl Sum {
    fn plus(self, amount: i64) -> Sum {
        Sum { offset: self.offset.wrapping_add(amount), ..self }
    }
}

/// The variables that are bound to a sum.
#[derive(Default)]
pub struct Sums(FxHashMap<Var, Sum>);

impl Sums {
    pub fn note(&mut self, term: &Term) {
        if let Term::LetValues(vars, first, _) = term
            && let ([var], Some(sum)) = (&vars[..], first.only_value().and_then(|value| self.of(value)))
        {
            self.0.insert(*var, sum);
        }
    }

    pub fn of(&self, value: &Value) -> Option<Sum> {
        match value {
            Value::Literal(Literal::Int(offset)) => Some(Sum { base: None, offset: *offset }),
            Value::Var(var) => Some(self.0.get(var).copied().unwrap_or(Sum { base: Some(*var), offset: 0 })),
            Value::Prim(Prim::IntAdd | Prim::Add, operands) => match operands[1] {
                Value::Literal(Literal::Int(amount)) => Some(self.of(&operands[0])?.plus(amount)),
                _ => None,
            },
            _ => None,
        }
    }
}

/// What equals the array's length.
type Lengths = SmallVec<[Sum; 4]>;

/// What holds on every path to a meeting.
struct Arrival {
    lengths: Lengths,
    /// The length is the value at this position, plus this much.
    passed: SmallVec<[(usize, i64); 4]>,
}

impl Arrival {
    fn bound_to(self, vars: &[Var]) -> Lengths {
        let bound = |&(at, offset): &(usize, i64)| Some(Sum { base: Some(*vars.get(at)?), offset });
        let is_current = |sum: &Sum| sum.base.is_none_or(|base| !vars.contains(&base));
        self.lengths.into_iter().filter(is_current).chain(self.passed.iter().filter_map(bound)).collect()
    }

    fn add_to(self, all: &mut Option<Arrival>) {
        let Some(all) = all else { return *all = Some(self) };
        all.lengths.retain(|sum| self.lengths.contains(sum));
        all.passed.retain(|passed| self.passed.contains(passed));
    }
}

enum Target<'t> {
    Join(Option<Arrival>),
    /// Its parameters, and what it is assumed to keep.
    Loop(&'t [Var], Lengths),
}

struct Proof<'t> {
    array: Var,
    sums: Sums,
    targets: FxHashMap<Label, Target<'t>>,
    broken: FxHashSet<(Label, Sum)>,
    /// The writes, lengths and results that it has understood.
    mentions: usize,
}

/// How often `term` mentions `array`, which is empty before it, to push to it, measure it or give it as a result. `None`
/// if some write may be no push.
pub fn mentions_in_order(array: Var, term: &Term) -> Option<usize> {
    let mut proof = Proof {
        array,
        sums: Sums::default(),
        targets: FxHashMap::default(),
        broken: FxHashSet::default(),
        mentions: 0,
    };
    loop {
        let broken = proof.broken.len();
        proof.mentions = 0;
        proof.term(term, smallvec![Sum { base: None, offset: 0 }], &mut None)?;
        if proof.broken.len() == broken {
            return Some(proof.mentions);
        }
    }
}

impl<'t> Proof<'t> {
    fn arrival(&self, lengths: Lengths, values: &[Value]) -> Arrival {
        let mut passed = SmallVec::new();
        for (at, sum) in values.iter().enumerate().filter_map(|(at, it)| Some((at, self.sums.of(it)?))) {
            let related = lengths.iter().filter(|length| length.base == sum.base);
            passed.extend(related.map(|length| (at, length.offset.wrapping_sub(sum.offset))));
        }
        Arrival { lengths, passed }
    }

    fn term(&mut self, term: &'t Term, lengths: Lengths, results: &mut Option<Arrival>) -> Option<()> {
        let is_access = term.operands().next() == Some(&Value::Var(self.array));
        match term {
            Term::Op(Op::Write, operands) if is_access => {
                self.mentions += 1;
                lengths.contains(&self.sums.of(&operands[1])?.plus(-1)).then_some(())?;
                self.arrival(lengths.iter().map(|sum| sum.plus(1)).collect(), &[]).add_to(results);
            }
            Term::Op(Op::Length, _) if is_access => {
                self.mentions += 1;
                Arrival { lengths, passed: smallvec![(0, 0)] }.add_to(results);
            }
            Term::Values(values) | Term::Op(Op::Pin, values) => self.arrival(lengths, values).add_to(results),
            Term::Call(..) | Term::Op(..) => self.arrival(lengths, &[]).add_to(results),
            Term::LetValues(vars, first, rest) => {
                self.sums.note(term);
                let mut arrival = None;
                self.term(first, lengths, &mut arrival)?;
                if let Some(arrival) = arrival {
                    self.term(rest, arrival.bound_to(vars), results)?;
                }
            }
            Term::Join(label, params, target, scope) => {
                self.targets.insert(*label, Target::Join(None));
                self.term(scope, lengths, results)?;
                if let Some(Target::Join(Some(arrival))) = self.targets.remove(label) {
                    self.term(target, arrival.bound_to(params), results)?;
                }
            }
            Term::Loop(label, params, initial, body) => {
                let mut kept = self.arrival(lengths, initial).bound_to(params);
                kept.retain(|sum| !self.broken.contains(&(*label, *sum)));
                self.targets.insert(*label, Target::Loop(params, kept.clone()));
                self.term(body, kept, results)?;
            }
            Term::Jump(label, values) => {
                let arrival = self.arrival(lengths, values);
                match self.targets.get_mut(label)? {
                    Target::Join(all) => arrival.add_to(all),
                    Target::Loop(params, kept) => {
                        let held = arrival.bound_to(params);
                        self.broken
                            .extend(kept.iter().filter(|it| !held.contains(it)).map(|&it| (*label, it)));
                    }
                }
            }
            Term::If(..) | Term::Case(..) | Term::Fail(..) => {
                term.children().try_for_each(|arm| self.term(arm, lengths.clone(), results))?;
            }
        }
        Some(())
    }
}
