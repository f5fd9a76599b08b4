//! Dictionaries as the operands of rules. A dictionary has many names: purs gives it one in each module, a newtype derives
//! it, and a subclass holds it.
//!
//! ```text
//! (call (get "Applicative0" Main.monadApp) nil)   matches   (Control.Monad.Reader.Trans.applicativeReaderT ?inner)
//! ```

use egg::Id;

use crate::ir::Prim;
use crate::optimize::build::Builder;
use crate::optimize::graph::language::Operator;
use crate::optimize::graph::notes::Unfolding;

/// The monads whose `bind` is associative to the last bit and goes on at most once, the transformers that keep them so, the
/// monoids that are associative to the last bit, and the containers whose folds are total and meet the elements in one order.
const SEQUENTIAL: &[&str] = &[
    "Control.Monad.Except.Trans.monadExceptT",
    "Control.Monad.Maybe.Trans.monadMaybeT",
    "Data.Either.monadEither",
    "Data.Foldable.foldableArray",
    "Data.Foldable.foldableMaybe",
    "Data.HeytingAlgebra.heytingAlgebraBoolean",
    "Data.Identity.monadIdentity",
    "Data.List.Types.foldableList",
    "Data.List.Types.foldableNonEmptyList",
    "Data.List.Types.traversableList",
    "Data.Map.Internal.foldableMap",
    "Data.Map.Internal.traversableMap",
    "Data.Maybe.First.monoidFirst",
    "Data.Maybe.Last.monoidLast",
    "Data.Maybe.monadMaybe",
    "Data.Monoid.Additive.monoidAdditive",
    "Data.Monoid.Conj.monoidConj",
    "Data.Monoid.Disj.monoidDisj",
    "Data.Monoid.monoidString",
    "Data.Semiring.semiringInt",
    "Data.Set.foldableSet",
    "Data.Traversable.traversableArray",
    "Data.Traversable.traversableMaybe",
];

/// The other sequential monads, whose actions are functions.
const WAITING: &[&str] = &[
    "Control.Monad.Reader.Trans.monadReaderT",
    "Control.Monad.ST.Internal.monadST",
    "Control.Monad.State.Trans.monadStateT",
    "Effect.monadEffect",
];

impl Builder<'_, '_> {
    /// The value, and if it is a dictionary that has been examined, the other forms on the way to its record.
    pub fn instance_forms(&self, value: Id) -> impl Iterator<Item = Id> {
        let next = |&form: &Id| match self.graph.notes(form).unfolding {
            Unfolding::To(next) => Some(next),
            _ => None,
        };
        let forms = std::iter::successors(Some(value), next);
        let is_record = |form| matches!(self.graph.node(form).op, Operator::Prim(Prim::Record(_)));
        let count = forms.clone().position(is_record).unwrap_or(0);
        forms.take(count.max(1))
    }

    /// If the instance is sequential, how many of its layers are [`WAITING`].
    pub fn sequential_waits(&mut self, instance: Id) -> Option<usize> {
        let record = self.unfolded(instance);
        let is_from_rule = |&method: &Id| match self.graph.node(method).op {
            Operator::Closure(code) => self.library.is_shipped_rule(code),
            _ => false,
        };
        if self.graph.node(record).children.first().is_some_and(is_from_rule) {
            return Some(0);
        }
        let listed = |form: Id| {
            let name = self.graph.as_global(self.graph.spine_root(form).0)?;
            let is_in = |names: &[&str]| names.iter().any(|listed| listed.as_bytes() == name.0.as_bytes());
            (is_in(SEQUENTIAL) || is_in(WAITING)).then(|| (form, usize::from(is_in(WAITING))))
        };
        let (form, own) = self.instance_forms(instance).find_map(listed)?;
        let mut inner = self.graph.spine(form, &[]).1.into_iter().flatten();
        inner.try_fold(own, |waits, inner| Some(waits + self.sequential_waits(inner)?))
    }
}
