//! A loaded FFI file, and finding a foreign import among its exports.

use std::path::PathBuf;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::error::Error;
use crate::ir::{Binding, Body, Global, Literal, Op, Prim, Term, Text, TextSource, Value, VarSupply, mangle};
use crate::misspelling::nearest;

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
/// Its bindings mention only its own header and the exports of shared files: see [`SharedExport`](super::SharedExport).
#[derive(Clone, Debug)]
pub struct Module {
    pub origin: Origin,
    pub header: Header,
    /// Whether it may write to a table that PureScript code hands it. Never set for built-in files, which
    /// write only to mutable types.
    pub writes_arguments: bool,
    pub(super) exports: Exports,
    pub(super) name: String,
}

/// What precedes a file's final `return`.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// Named `Module$name`. A lambda may mention a later one.
    pub bindings: IndexMap<Global, Binding, FxBuildHasher>,
    /// The bindings that must run whenever any export is used.
    pub required: Vec<Global>,
    /// For a binding that is filled in later, the statements that do so. They must run if it is used.
    pub initialisers: FxHashMap<Global, Vec<Global>>,
}

#[derive(Clone, Debug)]
pub enum Exports {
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

impl Module {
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
        let term = distinct.iter().rfold(Term::fail(string(Text::new(message))), |absent, &key| {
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
            Origin::Shared => Error::MissingShared(format!("{module}.{name}")),
            Origin::BuiltIn { package, candidates } => Error::MissingBuiltIn {
                module,
                name,
                package: package.clone(),
                candidates: candidates.clone(),
            },
            Origin::Project(path) => {
                let similar = nearest(&name, keys.map(Text::to_string));
                let hint = similar.first().map(|key| format!(", or rename `{key}`")).unwrap_or_default();
                let help = format!("add `{} = …` to the table that it returns{hint}", mangle(&name));
                Error::MissingExport { module, name, path: path.clone(), help }
            }
        }
    }
}
