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

mod annotation;
mod error;
mod facts;
mod host;
mod lift;
mod literal;
mod locate;
mod outline;
mod parse;
mod raw;
mod source;
mod split;
mod syntax;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::{
    Binding, Body, Global, IntModel, Literal, Op, Prim, Term, Text, TextSource, Value, VarSupply,
};
use crate::runtime;

pub use error::Error;
use facts::Trust;
use source::Source;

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
    /// For a header binding that is filled in later, the statements that do so. They must run if it is used.
    pub initialisers: FxHashMap<Global, Vec<Global>>,
    /// Whether it may write to a table that PureScript code hands it. Never set for built-in files, which
    /// write only to mutable types.
    pub writes_arguments: bool,
    exports: Exports,
    name: String,
    /// Who asked for a built-in file, and where a file that replaces it would go.
    package: String,
    candidates: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
enum Exports {
    Rows(IndexMap<Text, Binding, FxBuildHasher>),
    /// The fields of a header binding, which are not known until it runs.
    Computed(Global),
}

/// A row of an export table. The linker names it `Module.name`, after the import that asked for it.
#[derive(Clone, Debug)]
pub struct Export {
    /// Exports are initialised in this order, after the header.
    pub position: usize,
    pub binding: Binding,
}

/// Loads the project's file for the module or, if it has none, the built-in one.
pub fn load(site: &Site) -> Result<Module, Error> {
    let candidates = locate::candidates(site);
    let package = locate::package(site);
    let built_in = runtime::module_in(&package, site.module);
    let module = match (candidates.iter().find(|path| path.exists()), built_in) {
        (Some(path), _) => {
            Module::new(site.module, Origin::Project(path.clone()), Source::read(path)?, site.ints)
        }
        (None, Some(text)) => Module::built_in(site.module, text, site.ints),
        (None, None) => return Err(Error::NotFound { module: site.module.to_owned(), candidates }),
    };
    Ok(Module { package, candidates, ..module? })
}

impl Module {
    fn new(name: &str, origin: Origin, source: Source, ints: IntModel) -> Result<Module, Error> {
        let trust = if origin == Origin::BuiltIn { Trust::BuiltIn } else { Trust::Project };
        let (header, exports) = split::split(source, name, trust, ints)?;
        Ok(Module {
            origin,
            header: header.bindings,
            required: header.required,
            initialisers: header.initialisers,
            writes_arguments: header.writes_arguments,
            exports,
            name: name.to_owned(),
            package: String::new(),
            candidates: Vec::new(),
        })
    }

    fn built_in(name: &str, text: &str, ints: IntModel) -> Result<Module, Error> {
        Module::new(name, Origin::BuiltIn, Source::new(format!("built-in {name}.lua"), text.as_bytes()), ints)
    }

    /// The value of the foreign import `name`, found under that spelling or the mangled one.
    pub fn export(&self, name: &str) -> Result<Export, Error> {
        let spellings = [Text::new(name), Text::new(mangle(name))];
        let rows = match &self.exports {
            Exports::Rows(rows) => rows,
            Exports::Computed(table) => {
                return Ok(Export { position: 0, binding: self.lookup(*table, spellings) });
            }
        };
        match spellings.iter().find_map(|key| rows.get_full(key)) {
            Some((position, _, binding)) => Ok(Export { position, binding: binding.clone() }),
            None => Err(self.missing(name, rows.keys())),
        }
    }

    /// Reads a computed export when the program starts, and raises if it is absent.
    fn lookup(&self, table: Global, spellings: [Text; 2]) -> Binding {
        let string = |text| Value::Literal(Literal::String(text));
        let message = format!("the Lua file of {} does not export {}", self.name, spellings[0]);
        let distinct = &spellings[usize::from(spellings[0] == spellings[1])..];
        let mut supply = VarSupply::default();
        let term = distinct.iter().rfold(Term::Fail(string(Text::new(message))), |absent, &key| {
            let found = supply.var(None);
            let is_absent = Value::Prim(Prim::Eq, vec![Value::Var(found), Value::Literal(Literal::Nil)]);
            let read = Term::Op(Op::LuaIndex, vec![Value::Global(table), string(key)]);
            Term::bind(vec![found], read, Term::branch(is_absent, absent, Term::value(Value::Var(found))))
        });
        let mut binding = Binding::new(Body::Term(term));
        binding.promises.text = TextSource::Unicode;
        binding
    }

    fn missing<'a>(&self, name: &str, keys: impl Iterator<Item = &'a Text>) -> Error {
        let (module, name) = (self.name.clone(), name.to_owned());
        match &self.origin {
            Origin::BuiltIn if self.candidates.is_empty() => Error::MissingShared(format!("{module}.{name}")),
            Origin::BuiltIn => Error::MissingBuiltIn {
                module,
                name,
                package: self.package.clone(),
                candidates: self.candidates.clone(),
            },
            Origin::Project(path) => {
                let distances = keys.map(|key| (strsim::damerau_levenshtein(&key.to_string(), &name), key));
                let similar = distances.min().filter(|(distance, _)| *distance <= name.len().div_ceil(3));
                let hint = similar.map(|(_, key)| format!(", or rename `{key}`")).unwrap_or_default();
                let help = format!("add `{} = …` to the table that it returns{hint}", mangle(&name));
                Error::MissingExport { module, name, path: path.clone(), help }
            }
        }
    }
}

/// A PureScript name as Lua code spells it.
pub fn mangle(name: &str) -> String {
    const KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil not or repeat return then true until while";
    let name = name.replace('\'', "Prime").replace('$', "_S_").replace('.', "_");
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { format!("_{name}_") } else { name }
}

const SHARED_PREFIX: &str = "Moonegg.";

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
        (module.starts_with(SHARED_PREFIX) && !name.contains('$')).then_some(SharedExport { module, name })
    }

    /// The name of `moonegg.import(file).name`, if there is such a file.
    fn global(file: Text, name: Text) -> Option<Global> {
        let file = file.to_string();
        runtime::shared(&file)?;
        let (initial, rest) = file.split_at_checked(1)?;
        Some(Global::new(format!("{SHARED_PREFIX}{}{rest}.{name}", initial.to_ascii_uppercase())))
    }

    /// Loads its file, which is parsed once per process.
    pub fn load(self, ints: IntModel) -> Result<&'static Module, Error> {
        type Loaded = FxHashMap<(&'static str, bool), &'static Module>;
        static LOADED: LazyLock<Mutex<Loaded>> = LazyLock::new(Default::default);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (self.module, ints == IntModel::Native);
        if let Some(module) = loaded.get(&key) {
            return Ok(module);
        }
        let file = self.module.trim_start_matches(SHARED_PREFIX).to_ascii_lowercase();
        let text = runtime::shared(&file).ok_or(Error::MissingShared(file))?;
        let module = Box::leak(Box::new(Module::built_in(self.module, text, ints)?));
        Ok(*loaded.entry(key).or_insert(module))
    }
}
