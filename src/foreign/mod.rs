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

mod error;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::ir::{Binding, Global, IntModel, Text};

pub use error::Error;

/// The PureScript module whose FFI is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub module: &'a str,
    /// The `modulePath` of its `corefn.json`.
    pub module_path: &'a str,
    pub foreign_path: &'a Path,
    pub ints: IntModel,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A file of the project or of one of its packages.
    Project(PathBuf),
    BuiltIn,
}

/// A loaded FFI file. Its header is initialised in order, and then its exports are.
///
/// Its bindings mention only its own header and the exports of shared files: see [`SharedExport`].
#[derive(Clone, Debug)]
pub struct Module {
    pub origin: Origin,
    /// Named `Module$name`. A lambda may mention a later one.
    pub header: IndexMap<Global, Binding, FxBuildHasher>,
    /// The header bindings that must run whenever any export is used.
    pub required: Vec<Global>,
    /// Whether it may write to a table that PureScript code hands it. Never set for built-in files, which
    /// write only to mutable types.
    pub writes_arguments: bool,
    exports: IndexMap<Text, Binding, FxBuildHasher>,
}

/// A row of an export table. The linker names it `Module.name`, after the import that asked for it.
#[derive(Clone, Copy, Debug)]
pub struct Export<'a> {
    /// Exports are initialised in this order, after the header.
    pub position: usize,
    pub binding: &'a Binding,
}

impl Module {
    /// The value of the foreign import `name`, found under that spelling or the mangled one.
    pub fn export(&self, name: &str) -> Result<Export<'_>, Error> {
        let (position, _, binding) = self.exports.get_full(&Text::new(name)).ok_or(Error::Unfinished)?;
        Ok(Export { position, binding })
    }
}

/// Loads the project's file for the module or, if it has none, the built-in one.
pub fn load(_site: &Site) -> Result<Module, Error> {
    Err(Error::Unfinished)
}

/// An export of a file that several built-in modules share, such as `Moonegg.Text.length`. A shared file may
/// mention other shared files, and is initialised before whatever mentions it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedExport {
    /// `Moonegg.Text`
    pub module: &'static str,
    /// `length`
    pub name: &'static str,
}

impl SharedExport {
    /// The shared export that `global` names, if it names one.
    pub fn of(global: Global) -> Option<SharedExport> {
        let (module, name) = str::from_utf8(global.0.as_bytes()).ok()?.rsplit_once('.')?;
        (module.starts_with("Moonegg.") && !name.contains('$')).then_some(SharedExport { module, name })
    }

    /// Loads its file, which is parsed once per process.
    pub fn load(self, _ints: IntModel) -> Result<&'static Module, Error> {
        Err(Error::Unfinished)
    }
}
