//! Copies of a term that can stand beside it in one binding.

use rustc_hash::FxHashMap;

use super::{Term, Value, Var, VarSupply};

impl Term {
    /// A copy in which the variables and labels that the term itself binds are new ones from `supply`.
    pub fn renumbered(&self, supply: &mut VarSupply) -> Term {
        self.transplanted(supply, &FxHashMap::default())
    }

    /// The same for another binding, in which the free variables have the `outer` values.
    pub fn transplanted(&self, supply: &mut VarSupply, outer: &FxHashMap<Var, Value>) -> Term {
        let mut ids = FxHashMap::default();
        let mut declare = |id: u32| ids.extend([(id, supply.label().0)]);
        self.walk(&mut |term| {
            term.for_each_binder(|var| declare(var.id));
            if let Term::Join(label, ..) | Term::Loop(label, ..) = term {
                declare(label.0);
            }
        });
        self.walk_values(&mut |value| {
            if let Value::Lambda(lambda) = value {
                lambda.params.iter().for_each(|param| declare(param.id));
            }
        });

        let renumber = |id: &mut u32| *id = ids.get(id).copied().unwrap_or(*id);
        let each = |vars: &mut [Var]| vars.iter_mut().for_each(|var| renumber(&mut var.id));
        let mut copy = self.clone();
        copy.walk_mut(&mut |term| match term {
            Term::LetValues(vars, ..) => each(vars),
            Term::Join(label, vars, ..) | Term::Loop(label, vars, ..) => {
                renumber(&mut label.0);
                each(vars);
            }
            Term::Jump(label, _) => renumber(&mut label.0),
            Term::Case(_, arms, _) => arms.iter_mut().for_each(|arm| each(&mut arm.fields)),
            _ => {}
        });
        copy.walk_values_mut(&mut |value| match value {
            Value::Var(var) if let Some(given) = outer.get(var) => *value = given.clone().at(var.pos),
            Value::Var(var) => renumber(&mut var.id),
            Value::Lambda(lambda) => each(&mut lambda.params),
            _ => {}
        });
        copy
    }
}
