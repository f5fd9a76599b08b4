//! Chains of binds through dictionaries, in stacks of monad transformers.

use super::choices::mix;
use super::scope::Generator;
use super::types::Type;

#[derive(Clone)]
pub enum Monad {
    Identity,
    Maybe,
    Effect,
    Free,
    StateT(Box<Monad>),
    ExceptT(Box<Monad>),
    /// The parameters of a polymorphic function: a dictionary, and a function of type `Int -> m Int`.
    Unknown {
        dictionary: String,
        action: String,
    },
}

impl Monad {
    pub fn dictionary(&self) -> String {
        match self {
            Monad::Identity => "Lib.monadIdentity".to_owned(),
            Monad::Maybe => "Lib.monadMaybe".to_owned(),
            Monad::Effect => "Lib.monadEffect".to_owned(),
            Monad::Free => "Lib.monadFree".to_owned(),
            Monad::StateT(inner) => format!("(Lib.monadStateT {})", inner.dictionary()),
            Monad::ExceptT(inner) => format!("(Lib.monadExceptT {})", inner.dictionary()),
            Monad::Unknown { dictionary, .. } => dictionary.clone(),
        }
    }

    /// The type of an action with this result. That of an unknown monad is never asked for.
    pub fn of(&self, result: Type) -> Type {
        match self {
            Monad::Identity => result,
            Monad::Maybe => Type::Maybe(result.into()),
            Monad::Effect => Type::Effect(result.into()),
            Monad::Free => Type::Free(result.into()),
            Monad::StateT(inner) => {
                Type::function(Type::Int, inner.of(Type::Tuple(result.into(), Type::Int.into())))
            }
            Monad::ExceptT(inner) => inner.of(Type::Either(Type::Int.into(), result.into())),
            Monad::Unknown { .. } => unreachable!(),
        }
    }
}

impl Generator<'_> {
    pub fn any_monad(&mut self) -> Monad {
        let last = if self.hides_types { Monad::Free } else { Monad::Identity };
        let mut monad = self.choices.pick(&[Monad::Identity, Monad::Maybe, Monad::Effect, last]);
        for _ in 0..self.choices.pick(&[0, 0, 1, 1, 2]) {
            monad = self.choices.pick(&[Monad::StateT, Monad::ExceptT])(monad.into());
        }
        monad
    }

    pub fn monadic(&mut self, goal: &Type, size: usize) -> String {
        let monad = self.any_monad();
        let action = self.action(&monad, size - 1);
        self.observe(&action, &monad.of(Type::Int), goal, size / 3)
    }

    /// A command of the free monad, or a bind whose first result has any type.
    pub fn free(&mut self, result: &Type, size: usize) -> String {
        let free = |ty: &Type| Type::Free(ty.clone().into());
        match (size, self.choices.below(6)) {
            (1.., ..3) => {
                let first = self.any_type(0);
                let rest = self.callback(&first, &free(result), size / 2);
                format!("(Lib.bindFree {} {rest})", self.expression(&free(&first), size / 2))
            }
            (_, 0 | 3) => {
                format!("(Lib.liftFree (new Lib.Get {}))", self.callback(&Type::Int, result, size / 2))
            }
            (_, 1 | 4) => {
                format!(
                    "(Lib.liftFree (new Lib.Put {}))",
                    self.expressions(&[Type::Int, result.clone()], size)
                )
            }
            _ => format!("(Lib.pureFree {})", self.expression(result, size / 2)),
        }
    }

    /// An action whose result is an Int.
    pub fn action(&mut self, monad: &Monad, size: usize) -> String {
        let (seed, parent) = (self.choices.seed(), self.choices.stream);
        self.choices.stream = seed;
        let action = if self.choices.keeps(seed) {
            self.kept_action(monad, size)
        } else {
            format!("(Lib.pure {} 1)", monad.dictionary())
        };
        self.choices.stream = parent;
        action
    }

    fn kept_action(&mut self, monad: &Monad, size: usize) -> String {
        let (dictionary, seed) = (monad.dictionary(), self.choices.seed());
        let usable = self.polymorphic.iter().filter(|entry| self.loud || !entry.loud);
        let polymorphic = usable.max_by_key(|entry| mix(seed ^ entry.key)).map(|entry| entry.text.clone());
        match (size, self.choices.below(10), monad, polymorphic) {
            (1.., ..5, ..) => {
                let first = self.action(monad, size / 4);
                let rest = self.lambda(&Type::Int, |this, _| this.action(monad, size * 2 / 3));
                format!("(Lib.bind {dictionary} {first} {rest})")
            }
            (1.., 5, ..) => self.branch(size, &mut |this, size| this.action(monad, size)),
            (1.., 6, ..) => {
                let function = self.expression(&Type::function(Type::Int, Type::Int), size / 2);
                format!("(Lib.liftM {dictionary} {function} {})", self.action(monad, size / 2))
            }
            (1.., _, _, Some(function)) => {
                let action = self.lambda(&Type::Int, |this, _| this.action(monad, size / 2));
                format!("({function} {dictionary} {action} {})", self.counter())
            }
            (_, ..4, ..) => format!("(Lib.pure {dictionary} {})", self.expression(&Type::Int, 1)),
            (_, _, Monad::Unknown { action, .. }, _) => {
                format!("({action} {})", self.expression(&Type::Int, 1))
            }
            _ => self.expression(&monad.of(Type::Int), size / 2 + usize::from(seed % 2 == 0)),
        }
    }
}
