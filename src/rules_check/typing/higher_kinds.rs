//! Instances for the dictionaries that inference cannot fit one to. It gives a monad's `bind` a single type, although a
//! rule uses it at several. Such a rule is tested with each variable replaced by an instance, whose code then shows the types.

use super::graph::{Node, Origin};
use super::infer::Schemes;
use crate::ir::{Global, Text};
use crate::optimize::{Condition, PatternRule};

/// By a field that only its class has. All are `sequential`.
const MONADS: [(&str, [&str; 2]); 4] = [
    ("Applicative0", ["Effect.monadEffect", "Data.Maybe.monadMaybe"]),
    ("Bind1", ["Effect.monadEffect", "Data.Maybe.monadMaybe"]),
    ("pure", ["Effect.applicativeEffect"; 2]),
    ("Apply0", ["Effect.applicativeEffect"; 2]),
];
/// The search finds instances of these by itself, but not only `sequential` ones, and not beside a monad.
const OTHERS: [(&str, [&str; 2]); 4] = [
    ("traverse", ["Data.Traversable.traversableArray", "Data.List.Types.traversableList"]),
    ("foldl", ["Data.Foldable.foldableArray", "Data.List.Types.foldableList"]),
    ("foldr", ["Data.Foldable.foldableArray", "Data.List.Types.foldableList"]),
    ("mempty", ["Data.Monoid.monoidString"; 2]),
];

/// Each way to replace variables, by their positions. There is none for a rule that needs no replacing.
pub fn replacements(rule: &PatternRule, schemes: &Schemes) -> Vec<Vec<(usize, Global)>> {
    let typing = super::as_written(rule, schemes);
    let is_sequential = |position| {
        let names_it = |it: &Condition| matches!(*it, Condition::Sequential(at) | Condition::TotalUntilRun { monad: at, .. } if at == position);
        rule.conditions.iter().any(names_it)
    };
    let found = |table: &[(&str, [&'static str; 2])]| -> Vec<(usize, [&str; 2])> {
        let instances = |(position, &ty)| match typing.graph.node(ty) {
            Node::Record(fields, origin)
                if *origin == Origin::Dictionary
                    || is_sequential(position)
                    || fields.keys().any(names_superclass) =>
            {
                table.iter().find(|class| fields.contains_key(&Text::new(class.0))).map(|it| (position, it.1))
            }
            _ => None,
        };
        typing.operands.iter().enumerate().filter_map(instances).collect()
    };
    let mut variables = found(&MONADS);
    if variables.is_empty() && !(0..typing.operands.len()).any(is_sequential) {
        return Vec::new();
    }
    variables.extend(found(&OTHERS));
    let way =
        |way: usize| variables.iter().map(|(position, names)| (*position, Global::new(names[way]))).collect();
    let mut ways = vec![way(0), way(1)];
    ways.dedup();
    ways
}

/// purs calls the field for a superclass `Bind1`, say.
fn names_superclass(label: &Text) -> bool {
    matches!(label.as_bytes(), [b'A'..=b'Z', .., b'0'..=b'9'])
}
