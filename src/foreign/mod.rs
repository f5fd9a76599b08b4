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
mod convention;
mod error;
mod facts;
mod host;
mod interface;
mod intrinsic;
mod lift;
mod lifting;
mod lines;
mod literal;
mod locate;
mod module;
mod parse;
mod raw;
mod shared;
mod signature;
mod skeleton;
mod source;
mod split;
pub(crate) mod stub;
mod syntax;
#[cfg(test)]
mod tests;

use std::path::Path;

use crate::ir::Text;
use crate::runtime;

pub use convention::Convention;
pub use error::Error;
pub use interface::{Import, Interface, Mismatch};
pub use lifting::{Lifting, Opaque};
pub use locate::Location;
pub(crate) use locate::by_name;
pub use module::{Export, Header, Module, Origin};
pub use shared::SharedExport;
pub(crate) use signature::{Signatures, without_comments};
use source::Source;

/// The PureScript module whose FFI is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub module: &'a str,
    /// Its foreign imports and the modules that it imports, which tell one release of a package from another.
    pub foreign: &'a [Text],
    pub imports: &'a [Text],
    pub location: Location<'a>,
    pub lifting: Lifting,
}

impl<'a> Site<'a> {
    /// With no imports, no foreign path, and the default lifting.
    pub fn new(module: &'a str, module_path: &'a str) -> Self {
        let location = Location { module_path, root: Path::new(""), foreign_paths: &[] };
        Site { module, foreign: &[], imports: &[], location, lifting: Lifting::default() }
    }
}

/// Loads the project's file for the module or, if it has none, the built-in one.
pub fn load(site: &Site) -> Result<Module, Error> {
    let candidates = site.location.candidates(site.module);
    if let Some(path) = locate::first_present(&candidates)? {
        return split::split(site.module, Origin::Project(path.clone()), Source::read(path)?, site.lifting);
    }
    let package = site.location.package();
    let Some(text) = runtime::module_for(site.module, site.foreign, site.imports) else {
        return Err(Error::NotFound { module: site.module.to_owned(), candidates });
    };
    split::split(
        site.module,
        Origin::BuiltIn { package, candidates },
        Source::built_in(site.module, text),
        site.lifting,
    )
}

/// Loads a file of the project that is reached only by `moonegg.import`. `serial` tells it from its namesakes.
pub fn load_imported(path: &Path, serial: usize, lifting: Lifting) -> Result<Module, Error> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = format!("Moonegg${serial}${}", stem.replace(|next: char| !next.is_ascii_alphanumeric(), "_"));
    split::split(&name, Origin::Project(path.into()), Source::read(path)?, lifting)
}
