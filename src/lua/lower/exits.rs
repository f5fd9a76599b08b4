//! Moves a join point out of a loop if its target never goes round again. Its jumps are then `break`s, where each turn of
//! the loop would have had to jump over the target.
//!
//! ```lisp
//! (loop (k (i 0)) (join (done) (call f i) (if a (if b (jump k ...) (jump done)) (jump done))))           ; before
//! (join (done j) (call f j) (loop (k (i 0)) (if a (if b (jump k ...) (jump done i)) (jump done i))))     ; after
//! ```

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Label, Term, Value, Var, VarSupply};
use crate::lua::prepare::tails;

/// Each variable that a target needs from the loop takes a local outside it.
const MOST_CARRIED: usize = 6;

/// A larger target stays, which keeps the step linear.
const TARGET_NODES: usize = 400;

/// So does this: a loop with more levels of loops inside is left alone.
const DEEPEST: u32 = 4;

/// Returns how deeply the loops in the term nest.
pub fn float(term: &mut Term, supply: &mut VarSupply) -> u32 {
    for operand in term.operands_mut() {
        operand.walk_mut(&mut |value| {
            if let Value::Lambda(lambda) = value {
                float(&mut lambda.body, supply);
            }
        });
    }
    let depth = term.children_mut().map(|child| float(child, supply)).max().unwrap_or(0);
    let Term::Loop(label, params, _, body) = term else { return depth };
    if depth < DEEPEST {
        let mut jumps = FxHashMap::<Label, u32>::default();
        body.for_each_tail(&mut |tail| {
            if let Term::Jump(label, _) = tail {
                *jumps.entry(*label).or_default() += 1;
            }
        });
        let inside = params.iter().map(|param| param.id).chain([label.0]).collect();
        let mut exits = Exits { jumps, inside, carried: FxHashMap::default(), floated: Vec::new(), supply };
        exits.take(body);
        *term = exits.floated.into_iter().rfold(term.take(), |scope, (label, params, target)| {
            Term::Join(label, params, Box::new(target), Box::new(scope))
        });
    }
    depth + 1
}

struct Exits<'a> {
    jumps: FxHashMap<Label, u32>,
    /// The variables and labels that the loop has bound so far.
    inside: FxHashSet<u32>,
    /// What the jumps to each floated label pass besides.
    carried: FxHashMap<Label, Vec<Var>>,
    /// Outermost first.
    floated: Vec<(Label, Vec<Var>, Term)>,
    supply: &'a mut VarSupply,
}

impl Exits<'_> {
    fn take(&mut self, term: &mut Term) {
        if let Term::Join(label, params, target, scope) = term
            && self.jumps.get(label).is_some_and(|&jumps| jumps > 1)
            && let Some(needed) = self.needs(target)
        {
            self.pass_carried(target);
            let copies: Vec<Var> = needed.iter().map(|var| self.supply.var(var.name)).collect();
            target.walk_values_mut(&mut |value| {
                if let Value::Var(var) = value
                    && let Some(index) = needed.get_index_of(var)
                {
                    var.id = copies[index].id;
                }
            });
            self.carried.insert(*label, needed.into_iter().collect());
            self.floated.push((*label, [std::mem::take(params), copies].concat(), target.take()));
            *term = scope.take();
            return self.take(term);
        }
        match term {
            Term::Jump(..) => return self.pass_carried(term),
            Term::Join(label, ..) | Term::Loop(label, ..) => self.inside.extend([label.0]),
            _ => {}
        }
        term.for_each_binder(|var| self.inside.extend([var.id]));
        tails(term).for_each(|tail| self.take(tail));
    }

    fn pass_carried(&self, term: &mut Term) {
        term.for_each_tail_mut(&mut |tail| {
            if let Term::Jump(label, arguments) = tail {
                arguments.extend(self.carried.get(label).into_iter().flatten().copied().map(Value::Var));
            }
        });
    }

    /// The loop's variables that a target uses, if it can do without the loop.
    fn needs(&self, target: &Term) -> Option<IndexSet<Var>> {
        if is_larger(target, &mut { TARGET_NODES }) {
            return None;
        }
        let (mut needed, mut stays) = (IndexSet::new(), false);
        target.for_each_tail(&mut |tail| {
            if let Term::Jump(label, _) = tail {
                stays |= self.inside.contains(&label.0);
                needed.extend(self.carried.get(label).into_iter().flatten());
            }
        });
        target.walk_values(&mut |value| match value {
            Value::Var(var) if self.inside.contains(&var.id) => needed.extend([*var]),
            _ => {}
        });
        (!stays && needed.len() <= MOST_CARRIED).then_some(needed)
    }
}

fn is_larger(term: &Term, spare: &mut usize) -> bool {
    let Some(left) = spare.checked_sub(1) else { return true };
    *spare = left;
    term.children().any(|child| is_larger(child, spare))
}
