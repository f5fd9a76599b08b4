//! `foldM`, `traverse_` and `traverse` in stacks of transformers, over arrays, lists and ranges.

use super::scope::Generator;
use super::types::Type;

/// The type of an action with this result.
type Wrap = fn(Type) -> Type;

const BASES: [(&str, Wrap); 5] = [
    ("Data.Identity.monadIdentity", |result| result),
    ("Data.Maybe.monadMaybe", |result| Type::Maybe(result.into())),
    ("Effect.monadEffect", |result| Type::Effect(result.into())),
    ("Control.Monad.ST.Internal.monadST", |result| Type::Effect(result.into())),
    ("Lib.monadCounting", |result| Type::Tuple(result.into(), Type::Int.into())),
];

/// A name, what it makes of the result, and what it makes of the inner monad's action.
const TRANSFORMERS: [(&str, Wrap, Wrap); 4] = [
    ("Control.Monad.Reader.Trans.monadReaderT", |result| result, |action| Type::function(Type::Int, action)),
    (
        "Control.Monad.State.Trans.monadStateT",
        |result| Type::Tuple(result.into(), Type::Int.into()),
        |action| Type::function(Type::Int, action),
    ),
    (
        "Control.Monad.Except.Trans.monadExceptT",
        |result| Type::Either(Type::Int.into(), result.into()),
        |action| action,
    ),
    ("Control.Monad.Maybe.Trans.monadMaybeT", |result| Type::Maybe(result.into()), |action| action),
];

impl Generator<'_> {
    /// A function from an element to an `action`, which may log between any two of its arguments.
    fn step_of_traversal(&mut self, action: Type, size: usize) -> String {
        if self.loud && self.choices.percent(40) {
            self.lambda(&Type::Int, |this, x| this.logging_layers(x, &action, size))
        } else {
            self.callback(&Type::Int, &action, size)
        }
    }

    fn logging_layers(&mut self, logged: &str, ty: &Type, size: usize) -> String {
        let layers = match ty {
            Type::Function(from, to) => self.lambda(from, |this, _| this.logging_layers(logged, to, size)),
            Type::Effect(result) => {
                format!("(lambda () (let (_ (Ffi.log -1)) {}))", self.build(result, size))
            }
            _ => self.build(ty, size),
        };
        if self.choices.percent(40) { format!("(let (_ (Ffi.log {logged})) {layers})") } else { layers }
    }

    pub fn stacked_traversal(&mut self, goal: &Type, size: usize) -> String {
        let (base, size) = (self.choices.pick(&BASES), size / 3);
        let layers: Vec<_> =
            (0..self.choices.pick(&[0, 1, 1, 2, 2, 3])).map(|_| self.choices.pick(&TRANSFORMERS)).collect();
        let monad = layers.iter().rfold(base.0.to_owned(), |inner, layer| format!("({} {inner})", layer.0));
        let applicative = format!("(call (get \"Applicative0\" {monad}) nil)");
        let action = |result: Type| {
            let inner = base.1(layers.iter().fold(result, |result, layer| layer.1(result)));
            layers.iter().rfold(inner, |action, layer| layer.2(action))
        };

        let (form, is_list) = (self.choices.below(10), self.choices.percent(40));
        let is_list = is_list && form < 8;
        let (library, container): (_, Wrap) = if is_list {
            ("Data.List", |it| Type::List(it.into()))
        } else {
            ("Data.Array", |it| Type::Array(it.into()))
        };
        let items = match self.choices.percent(50) {
            true => format!("({library}.range {} {})", self.counter(), self.counter()),
            false => self.expression(&container(Type::Int), size),
        };
        let [foldable, traversable] = match is_list {
            true => ["Data.List.Types.foldableList", "Data.List.Types.traversableList"],
            false => ["Data.Foldable.foldableArray", "Data.Traversable.traversableArray"],
        };
        let curried = |this: &mut Self, result: &Type| {
            this.lambda(&Type::Int, |this, _| this.callback(&Type::Int, result, size))
        };
        let (call, ty) = match form {
            0..2 => {
                let f = self.step_of_traversal(action(Type::Int), size);
                (
                    format!("(Data.Foldable.traverse_ {applicative} {foldable} {f} {items})"),
                    action(Type::Unit),
                )
            }
            2..6 => {
                let f = self.step_of_traversal(action(Type::Int), size);
                (
                    format!("(Data.Traversable.traverse {traversable} {applicative} {f} {items})"),
                    action(container(Type::Int)),
                )
            }
            6..8 => {
                let f = curried(self, &action(Type::Int));
                (format!("(Data.Foldable.foldM {foldable} {monad} {f} 1 {items})"), action(Type::Int))
            }
            8 => (
                format!("(Data.Array.foldM {monad} {} 1 {items})", curried(self, &action(Type::Int))),
                action(Type::Int),
            ),
            _ => {
                let step = self.lambda(&Type::Int, |this, _| {
                    this.lambda(&Type::Int, |this, _| {
                        let [accum, value] = [(); 2].map(|()| this.expression(&Type::Int, size));
                        format!("(record (\"accum\" {accum}) (\"value\" {value}))")
                    })
                });
                let (name, call) =
                    (self.name(), format!("(Data.Traversable.mapAccumL {traversable} {step} 1 {items})"));
                let both = format!("(new Data.Tuple.Tuple (get \"accum\" {name}) (get \"value\" {name}))");
                (
                    format!("(let ({name} {call}) {both})"),
                    Type::Tuple(Type::Int.into(), container(Type::Int).into()),
                )
            }
        };
        self.surely_observe(&call, &ty, goal, size)
    }
}
