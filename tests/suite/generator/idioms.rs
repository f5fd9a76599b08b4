//! Calls of the library in the forms that the rules about loops and comprehensions match.

use super::scope::Generator;
use super::types::Type;

impl Generator<'_> {
    pub fn idiom(&mut self, goal: &Type, size: usize) -> String {
        let (item, half) = (self.any_type(0), size / 2);
        let (call, ty) = match self.choices.below(11) {
            0..4 => (self.traversal(&item, half), Type::Effect(Type::Unit.into())),
            4..6 => (self.monadic_loop(&item, half), Type::Effect(item.into())),
            6..10 => self.collecting_traversal(item, half),
            _ => {
                let (bind, alternative, ty) = self.choices.pick(&[
                    (
                        "Control.Bind.bindArray",
                        "Control.Alternative.alternativeArray",
                        Type::Array(item.clone().into()),
                    ),
                    ("Data.List.Types.bindList", "Data.List.Types.alternativeList", Type::List(item.into())),
                ]);
                let (holds, rest) =
                    (self.expression(&Type::Boolean, half), self.callback(&Type::Unit, &ty, half));
                (
                    format!(
                        "(Control.Bind.bind {bind} (Control.Alternative.guard {alternative} {holds}) {rest})"
                    ),
                    ty,
                )
            }
        };
        self.observe(&call, &ty, goal, half)
    }

    fn traversal(&mut self, result: &Type, size: usize) -> String {
        let applicative =
            self.choices.pick(&["Effect.applicativeEffect", "Control.Monad.ST.Internal.applicativeST"]);
        let action = self.callback(&Type::Int, &Type::Effect(result.clone().into()), size);
        let (foldable, items) = match self.choices.below(3) {
            0 => ("Data.List.Types.foldableList", self.expression(&Type::List(Type::Int.into()), size)),
            1 => (
                "Data.Foldable.foldableArray",
                format!("(Data.Array.range {} {})", self.counter(), self.counter()),
            ),
            _ => ("Data.Foldable.foldableArray", self.array(&Type::Int, size)),
        };
        format!("(Data.Foldable.traverse_ {applicative} {foldable} {action} {items})")
    }

    fn collecting_traversal(&mut self, item: Type, size: usize) -> (String, Type) {
        let (applicative, wrap): (_, fn(Type) -> Type) = match self.choices.below(5) {
            0 => ("Data.Identity.applicativeIdentity", |inner| inner),
            1 => ("Data.Maybe.applicativeMaybe", |inner| Type::Maybe(inner.into())),
            2 => ("Data.Either.applicativeEither", |inner| Type::Either(Type::Int.into(), inner.into())),
            3 => ("Effect.applicativeEffect", |inner| Type::Effect(inner.into())),
            _ => ("Control.Monad.ST.Internal.applicativeST", |inner| Type::Effect(inner.into())),
        };
        let (f, xs) = (self.callback(&Type::Int, &wrap(item.clone()), size), self.array(&Type::Int, size));
        let call =
            format!("(Data.Traversable.traverse Data.Traversable.traversableArray {applicative} {f} {xs})");
        (call, wrap(Type::Array(item.into())))
    }

    fn monadic_loop(&mut self, result: &Type, size: usize) -> String {
        let monad = self
            .choices
            .pick(&["Control.Monad.Rec.Class.monadRecEffect", "Control.Monad.ST.Internal.monadRecST"]);
        let step = self.lambda(&Type::Int, |this, i| {
            let done = format!("(new Control.Monad.Rec.Class.Done {})", this.expression(result, size));
            let again = format!("(new Control.Monad.Rec.Class.Loop (int.wrap (int.sub {i} 1)))");
            let [before, inside] = [(); 2].map(|()| this.expression(&Type::Int, size / 2));
            format!("(let (_ {before}) (lambda () (let (_ {inside}) (if (int.le {i} 0) {done} {again}))))")
        });
        if self.choices.percent(30) {
            let step = format!("(Lib.compose (lambda (action) (call action)) {step})");
            return format!("(lambda () (Control.Monad.Rec.Class.tailRec {step} {}))", self.counter());
        }
        format!("(Control.Monad.Rec.Class.tailRecM {monad} {step} {})", self.counter())
    }
}
