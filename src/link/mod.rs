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
mod calls;
mod entry;
mod error;
mod ffi;
mod hooks;
mod missing;
mod modules;
mod names;
mod order;
mod reach;
mod selection;
mod sequence;
#[cfg(test)]
mod tests;
mod translate;
mod warning;

use std::path::PathBuf;

use crate::corefn::Name;
use crate::directives::Subject;
use crate::foreign::Opaque;
use crate::ir::{Binding, Entry, Global, IntModel, Positions, Program, Text};

pub use crate::directives::DefaultPack;
use arrays::Exposure;
use entry::Resolved;
pub use entry::{EntryName, InvalidEntry};
pub use error::Error;
pub use missing::{Missing, Need};
use modules::Modules;
pub use names::{declaration_of, exports_of};
pub use warning::Warning;

#[derive(Clone, Debug)]
pub struct Request {
    /// Holds `<Module.Name>/corefn.json`.
    pub ps_output: PathBuf,
    /// The folder in which purs ran, which the paths in CoreFn start from.
    pub root: PathBuf,
    /// Where to look, in turn, for an FFI file that is not beside its module.
    pub foreign_paths: Vec<PathBuf>,
    /// One application, or any number of modules.
    pub entries: Vec<EntryName>,
    /// The project's directives file.
    pub directives: Option<PathBuf>,
    pub default_directives: DefaultPack,
    pub ints: IntModel,
    pub positions: Positions,
    /// Further roots, such as the bindings that rules introduce. Those that do not exist are skipped.
    pub also: Vec<Global>,
    /// More of them, which are needed only by some programs.
    pub implied: Vec<Implied>,
}

/// A program that reaches all of `by` needs `roots` too.
#[derive(Clone, Debug)]
pub struct Implied {
    pub by: Vec<Global>,
    pub roots: Vec<Global>,
}

type Bindings = Vec<(Global, Binding)>;

pub fn link(request: &Request) -> Result<Program, Error> {
    Ok(link_with_warnings(request)?.0)
}

pub fn link_with_warnings(request: &Request) -> Result<(Program, Vec<Warning>), Error> {
    link_modules(Modules::new(request, Opaque::Kept)?)
}

/// Like [`link`], but `@opaque` functions are lifted too, because the interpreter cannot run Lua.
pub fn link_for_interpreter(request: &Request) -> Result<Program, Error> {
    Ok(link_modules(Modules::new(request, Opaque::Lifted)?)?.0)
}

fn link_modules(mut modules: Modules) -> Result<(Program, Vec<Warning>), Error> {
    let request = modules.request;
    let Resolved { mut entry, mut roots, tables } = entry::resolve(&request.entries, &modules)?;
    let is_module = matches!(entry, Entry::Module(_));
    let exported: Vec<Text> = roots.iter().filter(|_| is_module).map(|root| root.module).collect();
    roots.extend(request.also.iter().filter_map(|&global| modules.find(global)));

    let mut reached = reach::from_roots(roots, &modules)?;
    apply_adopted_pragmas(&mut reached.declarations, &mut modules)?;
    let module_ranks = order::module_ranks(&modules);
    let mut declared = order::as_written(reached.declarations, &module_ranks);
    declared.extend(tables);
    let ffi = ffi::link(reached.imports, &declared, &entry, &module_ranks, &modules)?;
    let warnings = modules.ignored_pragmas().map(Warning::Pragma).chain(ffi.warnings).collect();
    let exposure = Exposure { to_other_lua: ffi.exposure.to_other_lua || is_module, ..ffi.exposure };
    let nil = arrays::meaning_of_nil(ffi.project_modules.iter().copied().chain(exported), &modules);
    // Freeing the syntax trees takes a while, and nothing waits for it.
    let units = modules.into_units();
    rayon::spawn(move || drop(units));

    let mut bindings = ffi.bindings;
    ffi.hooks.mark_empty_records(&mut declared);
    arrays::adapt(&mut declared, &mut bindings, exposure, nil);
    bindings.extend(order::for_initialisation(declared));
    ffi.hooks.start_event_loop(&mut entry, &mut bindings);
    let bindings = bindings.into_iter().collect();
    Ok((Program { bindings, entry, ints: ffi.ints, project_ffi: ffi.project_modules, nil }, warnings))
}

/// Applies the pragmas that modules have for the bindings of others, which are not all known any sooner.
fn apply_adopted_pragmas(
    declarations: &mut [(Placed, Bindings)],
    modules: &mut Modules,
) -> Result<(), Error> {
    let targets = modules.adopt_pragmas();
    for (placed, bindings) in declarations.iter_mut().filter(|(placed, _)| targets.contains(&placed.name)) {
        let unit = modules.load(placed.name.module)?;
        let subject = Subject::Declared(unit.expression(placed.position)?);
        if let Some((_, binding)) = bindings.last_mut() {
            binding.directives = modules.directives(&unit, placed.name, subject);
        }
    }
    Ok(())
}

/// A top-level name, and its place among the declarations or the foreign imports of its module.
#[derive(Clone, Copy, Debug)]
struct Placed {
    name: Name,
    position: usize,
}
