//! What the passes have in common that let a variable stand for a value together with a companion, such as an offset.

use rustc_hash::{FxHashMap, FxHashSet};

use super::forms::var_of;
use super::moves::{self, Companions, Mover, Moves, Source, Steps};
use super::sharing::{Use, Uses};
use crate::ir::{Term, Value, Var, VarSupply};

/// The groups of variables that pass a value round, through terms whose operand `from` finds, and at least one that
/// `is_step`. Notes the moves within each as takes, and those operands as `kind`.
pub fn groups<'t>(
    moves: &Moves<'t>,
    from: impl Fn(&'t Term) -> Option<&'t Value>,
    is_step: impl Fn(&'t Term) -> bool,
    (uses, kind): (&mut Uses, Use),
) -> Vec<Vec<u32>> {
    let stepped = |source| moves::result(source).and_then(&from);
    let mut groups = moves.cycles(|source| moves::moved(source).or(stepped(source)));
    groups.retain(|group| {
        let (members, mut has_step): (FxHashSet<u32>, _) = (group.iter().copied().collect(), false);
        let is_member = |value: &&Value| var_of(value).is_some_and(|var| members.contains(&var.id));
        for &source in group.iter().flat_map(|&var| moves.to(var)) {
            moves::moved(source).filter(is_member).into_iter().for_each(|value| uses.note(value, Use::Take));
            if let Some(value) = stepped(source).filter(is_member) {
                uses.note(value, kind);
                has_step |= matches!(source, Source::Result(term) if is_step(term));
            }
        }
        has_step
    });
    groups
}

pub struct Carried {
    companions: Companions,
    /// Those of the results of the steps.
    of_results: FxHashMap<u32, Var>,
    /// The companion of a value that is whole.
    none: Value,
}

impl Carried {
    pub fn new(groups: &[Vec<u32>], name: &str, none: Value, supply: &mut VarSupply) -> Carried {
        let companions = moves::companions(groups.iter().flatten().copied(), name, supply);
        Carried { companions, of_results: FxHashMap::default(), none }
    }

    /// The variable and its companion.
    pub fn pair(&self, value: &Value) -> Option<(Var, Var)> {
        let var = var_of(value)?;
        Some((var, *self.companions.get(&var.id)?))
    }

    /// The first result of `step`, whose second is that one's companion.
    pub fn step(&mut self, step: Term, supply: &mut VarSupply) -> Term {
        let [value, companion] = [(); 2].map(|()| supply.var(None));
        self.of_results.insert(value.id, companion);
        Term::bind(vec![value, companion], step, Term::value(Value::Var(value)))
    }

    /// The result of `term`, which has this companion.
    pub fn same(&mut self, term: Term, companion: Var, supply: &mut VarSupply) -> Term {
        let value = supply.var(None);
        self.of_results.insert(value.id, companion);
        Term::bind(vec![value], term, Term::value(Value::Var(value)))
    }

    /// Gives each term to `adapt`, puts a variable's `whole` value where it escapes, and passes the companions along.
    pub fn rewrite(
        mut self,
        term: &mut Term,
        uses: &Uses,
        supply: &mut VarSupply,
        mut adapt: impl FnMut(&mut Carried, &mut Term, &mut VarSupply),
        whole: impl Fn(Var, Var, &mut VarSupply) -> Term,
    ) {
        term.walk_mut(&mut |term| {
            let escapes = uses.rename_escapes(term, &self.companions, supply);
            adapt(&mut self, term, supply);
            for (new, old, companion) in escapes {
                *term = Term::bind(vec![new], whole(old, companion, supply), term.take());
            }
        });
        moves::rewrite(term, &mut self, supply);
    }
}

impl Mover for Carried {
    fn companions(&self) -> Option<&Companions> {
        Some(&self.companions)
    }

    fn value(&mut self, _: Var, value: &mut Value, _: &mut Steps, _: &mut VarSupply) -> Value {
        let companion =
            var_of(value).and_then(|var| self.companions.get(&var.id).or(self.of_results.get(&var.id)));
        companion.map_or_else(|| self.none.clone(), |&companion| Value::Var(companion))
    }

    fn result(&mut self, _: Option<&Term>) -> Value {
        self.none.clone()
    }
}
