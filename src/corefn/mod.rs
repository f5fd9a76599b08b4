//! Reads `corefn.json`, the form in which purs hands a module to a backend.
//!
//! ```json
//! {"type": "Accessor", "fieldName": "x", "expression": {"type": "Var", "value": {"identifier": "point"}}}
//! ```
//!
//! becomes `Expr::Accessor("x", Expr::Local("point"))`. A program uses little of most modules, so a
//! declaration's expression can stay text until someone asks for it.

mod error;
#[cfg(test)]
pub(crate) mod fixture;
mod json;
mod syntax;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::ir::Text;

pub use error::Error;
pub use syntax::{Alternative, Bind, Binder, Case, Expr, Literal, Name, Outcome, Role};

/// How deeply expressions and patterns may nest. Every later stage recurses this deep.
pub const MAX_DEPTH: usize = 200_000;

/// The size of the largest file that is read.
pub const MAX_BYTES: u64 = 1 << 30;

const SUPPORTED_VERSION: &str = "0.15.";

/// When a module's expressions are decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decoding {
    /// In one pass, which is quicker when most of them are wanted.
    AtOnce,
    OnDemand,
}

#[derive(Debug)]
pub struct Module {
    pub name: Text,
    /// Its `.purs` file, as purs was given it.
    pub source_path: String,
    /// The comments above `module`.
    pub comments: Vec<String>,
    pub imports: Vec<Text>,
    pub exports: Vec<Text>,
    pub foreign: Vec<Text>,
    /// In source order, with recursive groups flattened.
    pub declarations: Vec<Declaration>,
    file: PathBuf,
    text: String,
}

#[derive(Debug)]
pub struct Declaration {
    pub name: Text,
    body: Body,
}

#[derive(Debug)]
enum Body {
    Decoded(Expr),
    /// Where it lies in the module's text.
    Pending(Range<usize>, OnceLock<Expr>),
}

impl Module {
    pub fn read(file: &Path, decoding: Decoding) -> Result<Module, Error> {
        let unreadable = |cause| Error::Unreadable { file: file.into(), cause };
        let mut opened = File::open(file).map_err(unreadable)?;
        if opened.metadata().map_err(unreadable)?.len() > MAX_BYTES {
            return Err(Error::TooLarge { file: file.into() });
        }
        let mut text = String::new();
        opened.read_to_string(&mut text).map_err(unreadable)?;
        Module::parse(file, text, decoding)
    }

    /// Decodes `text`, which errors attribute to `file`.
    pub fn parse(file: &Path, text: String, decoding: Decoding) -> Result<Module, Error> {
        let whole = text.len() - text.trim_start_matches('\u{feff}').len()..text.len();
        let source = Source { file, text: &text };
        let decoded = match decoding {
            Decoding::AtOnce => source.module(whole.clone(), Body::Decoded),
            Decoding::OnDemand => source.module(whole.clone(), |raw: &RawValue| {
                let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
                Body::Pending(start..start + raw.get().len(), OnceLock::new())
            }),
        };
        // Another version's format may differ anywhere, and then the version is the better explanation.
        let module = decoded.map_err(|error| {
            let stamp = source.decode::<json::Stamp>(whole).ok();
            stamp.and_then(|stamp| source.check_version(stamp.built_with).err()).unwrap_or(error)
        })?;
        Ok(Module { text, ..module })
    }

    pub fn expression<'a>(&self, declaration: &'a Declaration) -> Result<&'a Expr, Error> {
        match &declaration.body {
            Body::Decoded(expression) => Ok(expression),
            Body::Pending(range, cell) => match cell.get() {
                Some(expression) => Ok(expression),
                None => {
                    let expression = Source { file: &self.file, text: &self.text }.decode(range.clone())?;
                    Ok(cell.get_or_init(|| expression))
                }
            },
        }
    }
}

struct Source<'a> {
    file: &'a Path,
    text: &'a str,
}

impl<'a> Source<'a> {
    /// Everything of the module but its text.
    fn module<E: Deserialize<'a>>(
        &self,
        range: Range<usize>,
        body: impl Fn(E) -> Body,
    ) -> Result<Module, Error> {
        let module: json::Module<E> = self.decode(range)?;
        self.check_version(module.built_with)?;
        let members = module.decls.into_iter().flat_map(json::Group::into_members);
        Ok(Module {
            name: module.module_name.0,
            source_path: module.module_path,
            comments: module.comments.into_iter().map(json::Comment::into_text).collect(),
            imports: module.imports.into_iter().map(|import| import.module_name.0).collect(),
            exports: module.exports.into_iter().map(|name| name.0).collect(),
            foreign: module.foreign.into_iter().map(|name| name.0).collect(),
            declarations: members.map(|(name, value)| Declaration { name, body: body(value) }).collect(),
            file: self.file.into(),
            text: String::new(),
        })
    }

    fn check_version(&self, version: String) -> Result<(), Error> {
        if version.starts_with(SUPPORTED_VERSION) {
            return Ok(());
        }
        Err(Error::UnsupportedVersion { file: self.file.into(), version })
    }

    fn decode<T: Deserialize<'a>>(&self, range: Range<usize>) -> Result<T, Error> {
        let mut reader = serde_json::Deserializer::from_str(&self.text[range.clone()]);
        reader.disable_recursion_limit();
        let decoded = T::deserialize(&mut reader).and_then(|value| reader.end().map(|()| value));
        decoded.map_err(|cause| Error::from_json(self.file, &self.text[..range.start], &cause))
    }
}
