//! Links CoreFn modules and their FFI into one IR program that holds only what its entry reaches.
//!
//! ```purescript
//! orZero (Just x) = negate x
//! orZero Nothing = 0.0
//! ```
//!
//! becomes
//!
//! ```lisp
//! (define Main.orZero (lambda (v) (case v ((Data.Maybe.Just x) (neg x)) ((Data.Maybe.Nothing) 0.0))))
//! ```
//!
//! Linking fixes what a program means, and leaves making it fast to the optimizer.

mod arrays;
mod entry;
mod error;
mod ffi;
mod modules;
mod order;
mod reach;
mod sequence;
#[cfg(test)]
mod tests;
mod translate;

use std::path::PathBuf;

use crate::corefn::Name;
use crate::foreign::Opaque;
use crate::ir::{Binding, Global, IntModel, Program};

pub use crate::directives::DefaultPack;
pub use entry::{EntryName, InvalidEntry};
pub use error::Error;
use modules::Modules;

#[derive(Clone, Debug)]
pub struct Request {
    /// Holds `<Module.Name>/corefn.json`.
    pub ps_output: PathBuf,
    /// The fallback root for FFI files.
    pub foreign_path: PathBuf,
    pub entry: EntryName,
    /// The project's directives file.
    pub directives: Option<PathBuf>,
    pub default_directives: DefaultPack,
    pub ints: IntModel,
    /// Further roots, such as the bindings that rules introduce. Those that do not exist are skipped.
    pub also: Vec<Global>,
}

type Bindings = Vec<(Global, Binding)>;

pub fn link(request: &Request) -> Result<Program, Error> {
    link_modules(Modules::new(request, Opaque::Kept)?)
}

/// Like [`link`], but `@opaque` functions are lifted too, because the interpreter cannot run Lua.
pub fn link_for_interpreter(request: &Request) -> Result<Program, Error> {
    link_modules(Modules::new(request, Opaque::Lifted)?)
}

fn link_modules(modules: Modules) -> Result<Program, Error> {
    let request = modules.request;
    let (entry, mut roots) = entry::resolve(&request.entry, &modules)?;
    roots.extend(request.also.iter().filter_map(|&global| modules.find(global)));

    let reached = reach::from_roots(roots, &modules)?;
    let module_ranks = order::module_ranks(request.entry.module(), &modules);
    let ffi = ffi::link(reached.imports, &module_ranks, &modules)?;
    let mut declared = order::as_written(reached.declarations, &module_ranks);
    // Freeing the syntax trees takes a while, and nothing waits for it.
    let units = modules.into_units();
    rayon::spawn(move || drop(units));

    let mut bindings = ffi.bindings;
    arrays::adapt(&mut declared, &mut bindings, ffi.exposure);
    bindings.extend(order::for_initialisation(declared));
    Ok(Program {
        bindings: bindings.into_iter().collect(),
        entry,
        ints: ffi.ints,
        project_ffi: ffi.project_modules,
    })
}

/// A top-level name, and its place among the declarations or the foreign imports of its module.
#[derive(Clone, Copy, Debug)]
struct Placed {
    name: Name,
    position: usize,
}
