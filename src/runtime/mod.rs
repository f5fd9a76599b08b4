//! The built-in FFI, embedded in the compiler. `build.rs` finds the files.
//!
//! | File | Holds |
//! |---|---|
//! | `<package>/<Module>.lua` | the FFI of a module, for the package's current release |
//! | `<package>/<variant>/<Module>.lua` | the same for other releases |
//! | `<package>/<name>.lua`, `shared/<name>.lua` | code that other files import |
//!
//! The files have the shape of a project's own FFI and go through the same parser and lifter:
//!
//! ```lua
//! local concat = moonegg.import("array").concat
//!
//! return { concatArray = function(xs) return function(ys) return concat(xs, ys) end end }
//! ```

#[cfg(test)]
mod tests;

use crate::ir::Text;

struct File {
    folders: &'static [&'static str],
    name: &'static str,
    text: &'static str,
}

const FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/runtime_files.rs"));

impl File {
    fn is_module(&self) -> bool {
        self.name.starts_with(|initial: char| initial.is_ascii_uppercase())
    }

    fn is_variant(&self) -> bool {
        self.folders.len() > 1
    }

    /// A variant says which modules it is for, with `-- @when NAME` or `-- @unless NAME`.
    fn suits(&self, imports: impl Fn(&str) -> bool) -> bool {
        self.text.lines().any(|line| {
            line.strip_prefix("-- @when ").is_some_and(&imports)
                || line.strip_prefix("-- @unless ").is_some_and(|name| !imports(name))
        })
    }
}

fn current() -> impl Iterator<Item = &'static File> {
    FILES.iter().filter(|file| !file.is_variant())
}

/// The source of the built-in FFI of a PureScript module, such as `Data.Array`, for its current release.
pub fn module(name: &str) -> Option<&'static str> {
    current().find(|file| file.is_module() && file.name == name).map(|file| file.text)
}

/// Like [`module`], for the release whose module has these foreign imports and imports these modules.
pub fn module_for(name: &str, foreign: &[Text], imports: &[Text]) -> Option<&'static str> {
    let has = |wanted: &str| foreign.iter().chain(imports).any(|name| name.as_bytes() == wanted.as_bytes());
    let variant = FILES.iter().find(|file| file.is_variant() && file.name == name && file.suits(has));
    variant.map(|file| file.text).or_else(|| module(name))
}

/// The names of the modules that have a built-in FFI.
pub fn modules() -> impl Iterator<Item = &'static str> {
    current().filter(|file| file.is_module()).map(|file| file.name)
}

/// The source of the file that `moonegg.import(name)` reaches. A module's own is spelt as in `data_array`.
pub fn shared(name: &str) -> Option<&'static str> {
    let spelt = |byte: u8| if byte == b'.' { b'_' } else { byte.to_ascii_lowercase() };
    current().find(|file| file.name.bytes().map(spelt).eq(name.bytes().map(spelt))).map(|file| file.text)
}
