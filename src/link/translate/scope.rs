//! What each local name of the source stands for.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::ir::{Global, Text, Var};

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

#[derive(Default)]
pub struct Scope {
    locals: FxHashMap<Text, Local>,
    /// Each name that was bound, with what it stood for until then.
    history: Vec<(Text, Option<Local>)>,
}

#[derive(Clone, Copy)]
pub struct Mark(usize);

impl Scope {
    pub fn get(&self, name: Text) -> Option<&Local> {
        self.locals.get(&name)
    }

    pub fn bind(&mut self, name: Text, local: Local) {
        self.history.push((name, self.locals.insert(name, local)));
    }

    pub fn mark(&self) -> Mark {
        Mark(self.history.len())
    }

    pub fn restore(&mut self, mark: Mark) {
        for (name, shadowed) in self.history.drain(mark.0..).rev() {
            match shadowed {
                Some(local) => self.locals.insert(name, local),
                None => self.locals.remove(&name),
            };
        }
    }
}
