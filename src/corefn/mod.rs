//! Reads `corefn.json`, the form in which purs hands a module to a backend.
//!
//! ```json
//! {"type": "Accessor", "fieldName": "x", "expression": {"type": "Var", "value": {"identifier": "point"}}}
//! ```
//!
//! becomes `Expr::Accessor("x", Expr::Local("point", …), …)`. A program uses little of most modules, so a
//! declaration's expression stays text until someone asks for it.

mod characters;
mod error;
#[cfg(test)]
pub(crate) mod fixture;
mod json;
mod leaf;
mod nesting;
mod outline;
mod syntax;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Deserialize;

use self::outline::Outline;
use crate::input;
use crate::ir::Text;

pub use error::Error;
pub use nesting::MAX_DEPTH;
pub use syntax::{
    Alternative, Bind, Binder, Case, Expr, Literal, Name, Outcome, Role, SpanRef, is_identifier,
    is_module_name,
};

/// The size of the largest file that is read.
const MAX_MEBIBYTES: u64 = 1024;

const SUPPORTED_VERSION: &str = "0.15.";

#[derive(Debug)]
pub struct Module {
    pub name: Text,
    /// Its `.purs` file, as purs was given it.
    pub source_path: String,
    /// The same file, from the working directory.
    pub source_file: PathBuf,
    /// The comments above `module`.
    pub comments: Vec<String>,
    pub imports: Vec<Text>,
    pub exports: Vec<Text>,
    /// What it exports of other modules, each under the module that it was imported from.
    pub re_exports: Vec<Name>,
    pub foreign: Vec<Text>,
    /// In source order, with recursive groups flattened.
    pub declarations: Vec<Declaration>,
    file: PathBuf,
    text: String,
}

#[derive(Debug)]
pub struct Declaration {
    pub name: Text,
    /// Where its expression lies in the module's text.
    range: Range<usize>,
    expression: OnceLock<Expr>,
}

impl Module {
    /// `root` is the folder in which purs ran.
    pub fn read(file: &Path, root: &Path) -> Result<Module, Error> {
        let text = input::text(file, MAX_MEBIBYTES);
        let module =
            Module::parse(file, text.map_err(|cause| Error::Unreadable { file: file.into(), cause })?)?;
        Ok(Module { source_file: root.join(&module.source_file), ..module })
    }

    /// Decodes `text`, which errors attribute to `file`.
    pub fn parse(file: &Path, text: String) -> Result<Module, Error> {
        let whole = text.len() - text.trim_start_matches('\u{feff}').len()..text.len();
        let outline = Outline::of(&text);
        let check_version = |version: String| match version.starts_with(SUPPORTED_VERSION) {
            true => Ok(()),
            false => Err(Error::UnsupportedVersion { file: file.into(), version }),
        };
        let outlined = whole.start..outline.text.len();
        let module: json::Module = decode(file, &outline.text, outlined).map_err(|in_outline| {
            // Another version's format may differ anywhere, and then the version is the better explanation.
            let stamp = decode::<json::Stamp>(file, &text, whole.clone()).ok();
            let in_file = || decode::<json::Module>(file, &text, whole).err().unwrap_or(in_outline);
            stamp.and_then(|stamp| check_version(stamp.built_with).err()).unwrap_or_else(in_file)
        })?;
        check_version(module.built_with)?;
        let declarations = module.decls.into_iter().flat_map(json::Group::into_members).map(|(name, raw)| {
            Declaration { name, range: outline.original(raw.get()), expression: OnceLock::new() }
        });
        Ok(Module {
            name: module.module_name.0,
            source_file: PathBuf::from(&module.module_path),
            source_path: module.module_path,
            comments: module.comments.into_iter().map(json::Comment::into_text).collect(),
            imports: module.imports.into_iter().map(|import| import.module_name.0).collect(),
            exports: module.exports.into_iter().map(|name| name.0).collect(),
            re_exports: (module.re_exports.iter())
                .flat_map(|(from, items)| {
                    items.iter().map(move |item| Name { module: Text::new(from), item: item.0 })
                })
                .collect(),
            foreign: module.foreign.into_iter().map(|name| name.0).collect(),
            declarations: declarations.collect(),
            file: file.into(),
            text,
        })
    }

    /// Whether a package manager installed it, so that the user cannot edit it.
    pub fn is_installed(&self) -> bool {
        is_installed(&self.source_path)
    }

    /// The line and the column at which a span starts. What purs has generated has none.
    pub fn start(&self, span: SpanRef) -> Option<(u32, u32)> {
        let text = self.text.get(span.0.checked_sub(self.text.as_ptr().addr())?..)?;
        let span = characters::Span::deserialize(&mut serde_json::Deserializer::from_str(text)).ok()?;
        Some(span.start).filter(|start| start.0 > 0)
    }

    pub fn declaration_start(&self, declaration: &Declaration) -> Option<(u32, u32)> {
        let whole = || decode::<json::Spanned>(&self.file, &self.text, declaration.range.clone()).ok();
        let first = declaration.expression.get().and_then(Expr::first_span);
        self.start(first.or_else(|| Some(whole()?.span()))?)
    }

    pub fn expression<'a>(&self, declaration: &'a Declaration) -> Result<&'a Expr, Error> {
        if let Some(expression) = declaration.expression.get() {
            return Ok(expression);
        }
        let decoded = characters::recovering_from(&self.source_file, || {
            nesting::within_limit(|| decode(&self.file, &self.text, declaration.range.clone()))
        });
        let source_path = || self.source_path.clone();
        let expression = decoded
            .map_err(|span| Error::LostCharacter {
                source_path: source_path(),
                line: span.start.0,
                column: span.start.1,
            })?
            .map_err(|limit| Error::TooDeep {
                source_path: source_path(),
                name: declaration.name,
                limit,
            })??;
        Ok(declaration.expression.get_or_init(|| expression))
    }
}

/// Whether a source file lies among the packages that a package manager has installed.
pub fn is_installed(path: &str) -> bool {
    Path::new(path).iter().any(|folder| folder == ".spago" || folder == "bower_components")
}

fn decode<'a, T: Deserialize<'a>>(file: &Path, text: &'a str, range: Range<usize>) -> Result<T, Error> {
    let mut reader = serde_json::Deserializer::from_str(&text[range.clone()]);
    reader.disable_recursion_limit();
    let decoded = T::deserialize(&mut reader).and_then(|value| reader.end().map(|()| value));
    decoded.map_err(|cause| Error::from_json(file, &text[..range.start], &cause))
}
