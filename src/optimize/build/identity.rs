//! Keeps the identity of tables and functions, in a program that meets other Lua.
//!
//! Lua writes to the tables that it gets, and keeps functions as keys. So each evaluation of a record, an array or a
//! function gets a class of its own, which the folds see through as before. If it survives them, it is made once,
//! and inside the same loops and lambdas as in the source. An instance that would have to make one again is refused.

use egg::Id;

use super::Builder;
use crate::ir::{Literal, Prim};
use crate::optimize::graph::language::{CodeId, Operator};
use crate::optimize::graph::notes::Unfolding;

/// Whether the primitive makes a table that Lua may write to.
pub fn makes_table(prim: Prim) -> bool {
    use Prim::*;
    matches!(prim, Record(_) | Array | Set(_) | Delete(_) | RecordSet | RecordDelete | RecordUnion)
}

impl Builder<'_, '_> {
    pub fn keeps_identity(&self) -> bool {
        self.library.keeps_identity
    }

    /// One evaluation of a table or a function.
    pub fn add_allocation(&mut self, op: Operator, children: &[Id]) -> Id {
        let id = self.graph.add_unique(op, children);
        self.graph.egraph[id].data.has_identity = !self.is_probing();
        id
    }

    /// One evaluation of the total call `application`.
    pub fn evaluation_of(&mut self, application: Id) -> Id {
        self.note_effect(application);
        // What reads a binding early can only be made where the source makes it, so that place has to be known too.
        let has_a_place = self.keeps_identity() || self.graph.facts(application).reads_early;
        if !has_a_place || self.is_probing() || self.is_of_dictionaries(application) {
            return application;
        }
        let (operands, notes) =
            (self.graph.node(application).children.clone(), *self.graph.notes(application));
        let id = self.add_allocation(Operator::Apply, &operands);
        let own = self.graph.notes_mut(id);
        (own.unfolding, own.is_guarded) = (notes.unfolding, notes.is_guarded);
        id
    }

    /// Whether the value is a function of dictionaries, applied. purs shares such calls as it likes.
    pub fn is_of_dictionaries(&mut self, mut value: Id) -> bool {
        while let (true, Unfolding::To(target)) =
            (self.graph.node(value).op != Operator::Apply, self.unfolding(value))
        {
            value = target;
        }
        let groups = self.graph.spine(value, &[]).1;
        let mut arguments = groups.iter().flatten().copied();
        !groups.is_empty()
            && arguments
                .all(|it| self.is_dictionary(it) || matches!(self.graph.as_literal(it), Some(Literal::Nil)))
    }

    /// A record or an array with something in it, other than a dictionary.
    pub fn is_table(&mut self, value: Id) -> bool {
        let node = self.graph.node(value);
        matches!(node.op, Operator::Prim(prim) if makes_table(prim))
            && !node.children.is_empty()
            && !self.is_dictionary(value)
    }

    /// Notes what a closure holds. A function that it was given counts only in an effect, every run of which has to hand
    /// Lua the same one. Otherwise no monadic action that is built from a lambda would be a value.
    pub fn note_captures(&mut self, closure: CodeId, captures: &[Id]) {
        if !self.keeps_identity() || !self.is_probing() {
            return;
        }
        let (unit, code) = (self.library.unit(closure.unit), self.library.code(closure));
        for (&var, &value) in code.captures.iter().zip(captures) {
            let usage = unit.var_by_id(var);
            self.note_held(value, usage.is_let_out && (!usage.is_param || code.params.is_empty()));
        }
    }

    /// The same for an effect that an inner probe has made, to which the outer one's values were not new.
    fn note_effect(&mut self, application: Id) {
        if !self.keeps_identity() || !self.is_probing() {
            return;
        }
        let result = self.unfolded(application);
        let node = self.graph.node(result).clone();
        if let Operator::Closure(code) = node.op
            && self.library.code(code).params.is_empty()
        {
            self.note_captures(code, &node.children);
        }
    }

    /// Notes that a function holds `value`, which its code may let out. If this probe has made it, the probe's result
    /// cannot be made again for each call, so it is no value.
    pub fn note_held(&mut self, value: Id, is_variable: bool) {
        if !self.keeps_identity() || !self.is_probing() || value < self.probes.first_class {
            return;
        }
        let is_function = is_variable
            && matches!(self.graph.node(value).op, Operator::Closure(_) | Operator::Apply)
            && self.graph.notes(value).name.is_none()
            && !self.is_dictionary(value)
            && !self.is_of_dictionaries(value);
        self.probes.slow_values += u32::from(is_function || self.is_table(value));
    }

    /// Whether the function is its name wherever it escapes, and never a copy.
    pub fn escapes_by_name(&mut self, name: Id) -> bool {
        match self.graph.node(name).children.first() {
            None => true,
            Some(&whole) => self.keeps_identity() && !self.is_of_dictionaries(whole),
        }
    }

    /// Whether this is an instance that makes again what its callers have made.
    pub fn remakes_an_argument(&mut self, live: &[Id]) -> bool {
        self.keeps_identity()
            && live.iter().any(|&value| {
                self.owner.specialised_on.contains(&value)
                    && matches!(
                        self.graph.node(value).op,
                        Operator::Closure(_) | Operator::Apply | Operator::Prim(Prim::Record(_))
                    )
                    && self.graph.notes(value).name.is_none()
                    && !self.is_of_dictionaries(value)
            })
    }
}
