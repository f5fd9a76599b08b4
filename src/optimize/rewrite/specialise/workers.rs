//! Remembers which worker stands for a function applied to further arguments.
//!
//! ```text
//! (call (call infer env e) s)   =   (call infer$w env e s)
//! ```
//!
//! A later round can then send a recursive call to the worker that it stands in, and not to another copy.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::Global;

/// A function, and how many arguments its result is given in each further call.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Application {
    pub function: Global,
    pub further: SmallVec<[usize; 2]>,
}

#[derive(Default)]
pub struct Workers(FxHashMap<Application, Global>);

impl Workers {
    pub fn get(&self, function: Global, further: impl IntoIterator<Item = usize>) -> Option<Global> {
        self.0.get(&Application { function, further: further.into_iter().collect() }).copied()
    }

    /// Each function with a worker that stands for it.
    pub fn pairs(&self) -> impl Iterator<Item = (Global, Global)> {
        self.equations().map(|(application, worker)| (application.function, worker))
    }

    pub fn equations(&self) -> impl Iterator<Item = (&Application, Global)> {
        self.0.iter().map(|(application, &worker)| (application, worker))
    }

    pub fn extend(&mut self, equations: impl IntoIterator<Item = (Application, Global)>) {
        self.0.extend(equations);
    }

    /// Keeps the equations whose two functions are both still called as they were.
    pub fn retain(&mut self, is_unchanged: impl Fn(Global) -> bool) {
        self.0.retain(|application, &mut worker| is_unchanged(application.function) && is_unchanged(worker));
    }
}
