//! Why a directive was refused.

use std::io;
use std::path::PathBuf;

use miette::Diagnostic;

use crate::ir::Text;

#[derive(Debug, thiserror::Error, Diagnostic)]
pub enum Error {
    #[error("cannot read the directives file {}: {cause}", file.display())]
    #[diagnostic(help("`--directives` takes a UTF-8 text file, relative to the working directory"))]
    Unreadable { file: PathBuf, cause: io::Error },

    #[error("{place}: {problem}, in `{text}`")]
    #[diagnostic(help("{}", problem.advice()))]
    Invalid {
        /// A file and, where it is known, a line.
        place: String,
        text: String,
        problem: Problem,
    },
}

/// A pragma of an installed package, which the user could not correct.
#[derive(Clone, Debug, thiserror::Error, Diagnostic)]
#[error("{place}: ignoring `{text}`, since {problem}")]
#[diagnostic(severity(Warning))]
pub struct IgnoredPragma {
    pub(super) place: String,
    pub(super) text: String,
    pub(super) problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("`{0}` is not a directive's target")]
    Target(String),
    #[error("`{0}` does not start with a module's name")]
    Unqualified(String),
    #[error("the mode is missing")]
    MissingMode,
    #[error("`{0}` is not an inlining mode")]
    Mode(String),
    #[error("`{0}` is not an arity")]
    Arity(String),
    #[error("line {0} already has a directive for this target")]
    Repeated(usize),
    #[error("this module has no binding `{0}`")]
    UnknownBinding(Text),
    #[error("`{0}` is not defined as a record with the field `{1}`")]
    NoField(Text, Text),
    #[error("`{0}` is not a function that builds a record with the field `{1}`")]
    NoResultField(Text, Text),
    #[error("`{0}` is a foreign import, which takes no arity and no accessor")]
    Foreign(Text),
}

impl Problem {
    fn advice(&self) -> &'static str {
        match self {
            Problem::Target(_) => "write `name`, `name.label` or `name(..).label`",
            Problem::Unqualified(_) => "a directives file names a binding in full: `Some.Module.name always`",
            Problem::MissingMode | Problem::Mode(_) => {
                "end the line with `default`, `never`, `always` or `arity=N`"
            }
            Problem::Arity(_) => "an arity is a whole number from 1; `always` needs no arguments",
            Problem::Repeated(_) => "keep one of the two lines",
            Problem::UnknownBinding(_) => {
                "check the spelling: a pragma names a top-level binding of its own module, or another's in full"
            }
            Problem::NoField(..) | Problem::NoResultField(..) => {
                "`.label` is a field of a record literal, and `...label` of one that a function returns"
            }
            Problem::Foreign(_) => "give the whole import `always`, `never` or `default`",
        }
    }
}
