//! Finds the variables that cannot hand their value over, because something else may still see it afterwards.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Label, Term, Value, Var, VarSupply};
use crate::optimize::extract::size::Bytes;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// Uses the value here and now, and keeps nothing.
    Borrow,
    /// May keep it.
    Escape,
    /// Takes it over.
    Take,
}

/// By address, the mentions of variables that are no escapes.
#[derive(Default)]
pub struct Uses(FxHashMap<usize, Use>);

impl Uses {
    pub fn note(&mut self, mention: &Value, kind: Use) {
        self.0.insert(std::ptr::from_ref(mention).addr(), kind);
    }

    fn of(&self, mention: &Value) -> Use {
        self.0.get(&std::ptr::from_ref(mention).addr()).copied().unwrap_or(Use::Escape)
    }

    /// Puts a new variable where one with a companion escapes in this node. Lists the new, the old and the companion.
    pub fn rename_escapes(
        &self,
        term: &mut Term,
        companions: &FxHashMap<u32, Var>,
        supply: &mut VarSupply,
    ) -> Vec<(Var, Var, Var)> {
        let mut renamed: Vec<(Var, Var, Var)> = Vec::new();
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| {
                if let Value::Var(old) = *value
                    && let Some(&companion) = companions.get(&old.id)
                    && self.of(value) == Use::Escape
                {
                    let known = renamed.iter().find(|entry| entry.1 == old).map(|entry| entry.0);
                    let new = known.unwrap_or_else(|| supply.var(old.name));
                    renamed.extend(known.is_none().then_some((new, old, companion)));
                    *value = Value::Var(new);
                }
            });
        }
        renamed
    }
}

/// How often each variable is mentioned.
pub struct Mentions(FxHashMap<u32, Bytes>);

impl Mentions {
    pub fn of(term: &Term) -> Self {
        let mut counts = FxHashMap::default();
        term.walk_values(&mut |value| {
            if let Value::Var(var) = value {
                *counts.entry(var.id).or_default() += 1;
            }
        });
        Mentions(counts)
    }

    pub fn of_all(&self, vars: &[u32]) -> Bytes {
        vars.iter().filter_map(|var| self.0.get(var)).sum()
    }
}

#[derive(Default)]
pub struct Survey {
    /// The variables that are used after being taken, taken after escaping, or captured by a lambda.
    pub shared: FxHashSet<u32>,
    /// Those that escape on a path round a loop which carries one of them.
    pub escape_midway: FxHashSet<u32>,
}

pub fn survey(term: &Term, tracked: &FxHashSet<u32>, uses: &Uses) -> Survey {
    let (born, jumps, loops, found) = Default::default();
    let mut scan = Scan { tracked, uses, born, clock: 0, function: 0, jumps, loops, found };
    scan.term(term, Spent::default(), &mut Spent::default());
    scan.found
}

/// The strongest use of each variable on the paths to some point, borrowing aside.
type Spent = FxHashMap<u32, Use>;

struct Scan<'a> {
    tracked: &'a FxHashSet<u32>,
    uses: &'a Uses,
    /// When the scan met each variable's binder.
    born: FxHashMap<u32, usize>,
    clock: usize,
    /// When it entered the current lambda.
    function: usize,
    jumps: FxHashMap<Label, Spent>,
    /// When it entered each loop, what was spent by then, and whether the loop carries a tracked variable.
    loops: FxHashMap<Label, (usize, Spent, bool)>,
    found: Survey,
}

fn merge(into: &mut Spent, mut from: Spent) {
    if into.len() < from.len() {
        std::mem::swap(into, &mut from);
    }
    for (var, kind) in from {
        into.entry(var).and_modify(|known| *known = kind.max(*known)).or_insert(kind);
    }
}

impl Scan<'_> {
    /// `after` gathers the paths that give results.
    fn term(&mut self, term: &Term, mut spent: Spent, after: &mut Spent) {
        term.operands().for_each(|operand| operand.walk(&mut |value| self.value(value, &mut spent)));
        self.clock += 1;
        term.for_each_binder(|var| self.bind(var.id));
        match term {
            Term::LetValues(_, first, rest) => {
                let mut between = Spent::default();
                self.term(first, spent, &mut between);
                self.term(rest, between, after);
            }
            Term::Join(label, _, target, scope) => {
                self.term(scope, spent, after);
                let arriving = self.jumps.remove(label).unwrap_or_default();
                self.term(target, arriving, after);
            }
            Term::Loop(label, params, _, body) => {
                let carries = params.iter().any(|param| self.tracked.contains(&param.id));
                self.loops.insert(*label, (self.clock, spent.clone(), carries));
                self.term(body, spent, after);
                self.loops.remove(label);
            }
            // What one round has spent of the variables from outside, the next would find gone.
            Term::Jump(label, _) if let Some((start, before, carries)) = self.loops.get(label) => {
                for (var, kind) in spent.into_iter().filter(|entry| !before.contains_key(&entry.0)) {
                    self.found
                        .shared
                        .extend(self.born.get(&var).is_none_or(|born| born < start).then_some(var));
                    self.found.escape_midway.extend((*carries && kind == Use::Escape).then_some(var));
                }
            }
            Term::Jump(label, _) => merge(self.jumps.entry(*label).or_default(), spent),
            Term::If(..) | Term::Case(..) => {
                term.children().for_each(|child| self.term(child, spent.clone(), after))
            }
            Term::Values(_) | Term::Call(..) | Term::Op(..) => merge(after, spent),
            Term::Fail(..) => {}
        }
    }

    fn bind(&mut self, var: u32) {
        if self.tracked.contains(&var) {
            self.born.insert(var, self.clock);
        }
    }

    fn value(&mut self, value: &Value, spent: &mut Spent) {
        match value {
            Value::Var(var) if self.tracked.contains(&var.id) => {
                let (kind, earlier) = (self.uses.of(value), spent.get(&var.id).copied());
                let is_captured = self.born.get(&var.id).is_none_or(|&born| born < self.function);
                if is_captured || earlier.is_some_and(|earlier| earlier.max(kind) == Use::Take) {
                    self.found.shared.insert(var.id);
                } else if kind != Use::Borrow {
                    spent.insert(var.id, kind);
                }
            }
            Value::Lambda(lambda) => {
                self.clock += 1;
                let outer = std::mem::replace(&mut self.function, self.clock);
                lambda.params.iter().for_each(|param| self.bind(param.id));
                self.term(&lambda.body, Spent::default(), &mut Spent::default());
                self.function = outer;
            }
            _ => {}
        }
    }
}
