//! Why a `corefn.json` was refused.

use std::io;
use std::path::{Path, PathBuf};

use miette::Diagnostic;

use crate::ir::Text;
use crate::threads;

#[derive(Debug, thiserror::Error, Diagnostic)]
pub enum Error {
    #[error("cannot read {}: {cause}", file.display())]
    #[diagnostic(help("check the permissions of the file and its folders, or run `spago build` again"))]
    Unreadable { file: PathBuf, cause: io::Error },

    #[error("{source_path}: `{name}` nests deeper than the limit of {limit} levels")]
    #[diagnostic(help("split it into several top-level bindings{}", threads::depth_advice()))]
    TooDeep { source_path: String, name: Text, limit: usize },

    #[error("{source_path}:{line}:{column}: cannot read this Char literal from the source")]
    #[diagnostic(help(
        "purs writes both U+FFFD and a lone surrogate into CoreFn as U+FFFD, so only the source tells which it \
         is. Check that the file is there, and run `spago build` again"
    ))]
    LostCharacter { source_path: String, line: u32, column: u32 },

    #[error("{}:{line}:{column}: the JSON is truncated", file.display())]
    #[diagnostic(help(
        "purs was probably interrupted: delete the file's folder and run `spago build` again"
    ))]
    Truncated { file: PathBuf, line: usize, column: usize },

    #[error("{}:{line}:{column}: cannot decode CoreFn: {cause}", file.display())]
    #[diagnostic(help("if the file is damaged, delete its folder and run `spago build` again"))]
    Malformed { file: PathBuf, line: usize, column: usize, cause: String },

    #[error("{} was built with purs {version}, which is not supported", file.display())]
    #[diagnostic(help("delete the output folder and build again with purs 0.15.x"))]
    UnsupportedVersion { file: PathBuf, version: String },
}

impl Error {
    /// `cause` counts its position from the end of `before`, the part of the file that was not decoded.
    pub(super) fn from_json(file: &Path, before: &str, cause: &serde_json::Error) -> Error {
        let file = file.into();
        let line = before.matches('\n').count() + cause.line();
        let indent = before.rsplit('\n').next().filter(|_| cause.line() == 1).map_or(0, str::len);
        let column = indent + cause.column();
        if cause.is_eof() {
            return Error::Truncated { file, line, column };
        }
        let position = format!(" at line {} column {}", cause.line(), cause.column());
        Error::Malformed { file, line, column, cause: cause.to_string().replace(&position, "") }
    }
}
