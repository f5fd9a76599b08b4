//! Finds a module's FFI file, parses it, and lifts it into IR bindings.
//!
//! ```lua
//! local function twice(n) return n + n end
//! return { quadruple = function(n) return twice(twice(n)) end }
//! ```
//!
//! becomes a header binding and an export:
//!
//! ```lisp
//! (define Main$twice (lambda (n) (add n n)))
//! (define Main.quadruple (lambda (n) (call Main$twice (call Main$twice n))))
//! ```

mod adapt;
mod annotation;
mod error;
mod exports;
mod facts;
mod host;
mod lift;
mod literal;
mod locate;
mod parse;
mod raw;
mod shared;
mod skeleton;
mod source;
mod split;
mod syntax;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::ir::IntModel;
use crate::runtime;

pub use error::Error;
pub use exports::Export;
use exports::Exports;
pub use shared::SharedExport;
use source::Source;
pub use split::Header;

/// The PureScript module whose FFI is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub module: &'a str,
    /// The `modulePath` of its `corefn.json`.
    pub module_path: &'a str,
    pub foreign_path: &'a Path,
    pub lifting: Lifting,
}

impl<'a> Site<'a> {
    /// With no foreign path, and the default lifting.
    pub fn new(module: &'a str, module_path: &'a str) -> Self {
        Site { module, module_path, foreign_path: Path::new("."), lifting: Lifting::default() }
    }
}

/// What decides the IR of a file, besides its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lifting {
    pub ints: IntModel,
    pub opaque: Opaque,
}

/// What becomes of an `@opaque` function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Opaque {
    /// It stays Lua.
    #[default]
    Kept,
    /// It is lifted if it can be, so that the interpreter can run it.
    Lifted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A file of the project or of one of its packages.
    Project(PathBuf),
    /// The runtime's file for a module of `package`. A file at one of `candidates` would replace it.
    BuiltIn { package: String, candidates: Vec<PathBuf> },
    /// A file of the runtime that others import.
    Shared,
}

impl Origin {
    pub fn is_project(&self) -> bool {
        matches!(self, Origin::Project(_))
    }
}

/// A loaded FFI file. Its header is initialised in order, and then its exports are.
///
/// Its bindings mention only its own header and the exports of shared files: see [`SharedExport`].
#[derive(Clone, Debug)]
pub struct Module {
    pub origin: Origin,
    pub header: Header,
    /// Whether it may write to a table that PureScript code hands it. Never set for built-in files, which
    /// write only to mutable types.
    pub writes_arguments: bool,
    exports: Exports,
    name: String,
}

/// Loads the project's file for the module or, if it has none, the built-in one.
pub fn load(site: &Site) -> Result<Module, Error> {
    let candidates = locate::candidates(site);
    if let Some(path) = candidates.iter().find(|path| path.exists()) {
        return split::split(site.module, Origin::Project(path.clone()), Source::read(path)?, site.lifting);
    }
    let package = locate::package(site);
    let Some(text) = runtime::module_in(&package, site.module) else {
        return Err(Error::NotFound { module: site.module.to_owned(), candidates });
    };
    split::split(
        site.module,
        Origin::BuiltIn { package, candidates },
        Source::built_in(site.module, text),
        site.lifting,
    )
}
