//! Calls of the library in the forms that the rules about loops and comprehensions match.

use super::scope::Generator;
use super::types::Type;

impl Generator<'_> {
    pub fn idiom(&mut self, goal: &Type, size: usize) -> String {
        let (item, half) = (self.any_type(0), size / 2);
        let (call, ty) = match self.choices.below(8) {
            0..4 => (self.traversal(&item, half), Type::Effect(Type::Unit.into())),
            4..6 => (self.monadic_loop(&item, half), Type::Effect(item.into())),
            6 => {
                let operands =
                    format!("{} {}", self.callback(&Type::Int, &item, half), self.array(&Type::Int, half));
                let dictionaries = "Data.Traversable.traversableArray Data.Identity.applicativeIdentity";
                (format!("(Data.Traversable.traverse {dictionaries} {operands})"), Type::Array(item.into()))
            }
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
        let range = format!("(Data.Array.range {} {})", self.counter(), self.counter());
        let items = if self.choices.percent(40) { range } else { self.array(&Type::Int, size) };
        format!("(Data.Foldable.traverse_ {applicative} Data.Foldable.foldableArray {action} {items})")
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
        format!("(Control.Monad.Rec.Class.tailRecM {monad} {step} {})", self.counter())
    }
}
