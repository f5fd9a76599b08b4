//! What each local name of the source stands for.

use std::rc::Rc;

use crate::ir::{Global, Var};

#[derive(Clone, Debug)]
pub enum Local {
    Var(Var),
    /// The dictionary of a `Partial` constraint.
    Undefined,
    /// A recursive function: the top-level binding, applied to the variables that it captures, if any.
    Lifted(Global, Rc<[Var]>),
    /// A recursive value that may not be initialised yet.
    Cell(Var),
}

impl Local {
    /// The variables that a mention of it reads.
    pub fn vars(&self) -> &[Var] {
        match self {
            Local::Var(var) | Local::Cell(var) => std::slice::from_ref(var),
            Local::Undefined => &[],
            Local::Lifted(_, captured) => captured,
        }
    }

    pub fn renamed(&self, rename: impl Fn(&Var) -> Var) -> Local {
        match self {
            Local::Var(var) => Local::Var(rename(var)),
            Local::Undefined => Local::Undefined,
            Local::Lifted(global, captured) => Local::Lifted(*global, captured.iter().map(rename).collect()),
            Local::Cell(cell) => Local::Cell(rename(cell)),
        }
    }
}
