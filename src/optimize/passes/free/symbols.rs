//! What the [machine](super::machine) knows of a value, and its environments.

use std::rc::Rc;

use super::interpreters::Target;
use crate::ir::{Label, Lambda, Prim, Term, Value, Var};

/// A symbol without a value exists only while compiling, because it holds the continuation.
#[derive(Clone)]
pub enum Symbol<'p> {
    Plain(Value),
    Data(Prim, Rc<[Symbol<'p>]>, Option<Value>),
    Closure(&'p Lambda, Env<'p>, Option<Value>),
    /// The command's continuation.
    Continuation,
    /// The action that goes on from the command, with this result.
    Resumed(Rc<Symbol<'p>>),
    /// The action that the handler gives for these arguments.
    Handled(Rc<[Symbol<'p>]>),
    /// An argument that is only followed to where it goes.
    Marker(u8),
}

impl Symbol<'_> {
    pub fn value(&self) -> Option<Value> {
        match self {
            Symbol::Plain(value) => Some(value.clone()),
            Symbol::Data(.., value) | Symbol::Closure(.., value) => value.clone(),
            _ => None,
        }
    }
}

/// A list that the paths of a branch share.
pub struct Chain<T>(Option<Rc<(T, Chain<T>)>>);

impl<T> Clone for Chain<T> {
    fn clone(&self) -> Self {
        Chain(self.0.clone())
    }
}

impl<T> Chain<T> {
    pub const EMPTY: Self = Chain(None);

    pub fn with(&self, first: T) -> Self {
        Chain(Some(Rc::new((first, self.clone()))))
    }

    pub fn split(&self) -> Option<&(T, Self)> {
        self.0.as_deref()
    }

    fn tails(&self) -> impl Iterator<Item = (&T, &Self)> {
        std::iter::successors(Some(self), |chain| Some(&chain.split()?.1))
            .filter_map(|chain| Some((&chain.split()?.0, chain)))
    }
}

pub enum Entry<'p> {
    Var(Var, Symbol<'p>),
    /// A jump to it is followed.
    Target(Target<'p>),
    /// A loop that the step keeps, with its label there.
    Kept(Label, Label),
}

pub type Env<'p> = Chain<Entry<'p>>;

/// The `let`s that wait for a result: their variables, what follows, and its environment.
pub type Stack<'p> = Chain<(&'p [Var], &'p Term, Env<'p>)>;

impl<'p> Env<'p> {
    pub fn var(&self, wanted: Var) -> Option<&Symbol<'p>> {
        self.tails().find_map(|(entry, _)| match entry {
            Entry::Var(var, symbol) if var.id == wanted.id => Some(symbol),
            _ => None,
        })
    }

    /// A label's entry, and the environment in which it was declared.
    pub fn label(&self, wanted: Label) -> Option<(&Entry<'p>, &Self)> {
        self.tails().find(|(entry, _)| match entry {
            Entry::Target(Target { label, .. }) | Entry::Kept(label, _) => *label == wanted,
            Entry::Var(..) => false,
        })
    }
}
