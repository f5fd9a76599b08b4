//! What is probably wrong with a program that links.

use miette::Diagnostic;

use crate::directives::IgnoredPragma;
use crate::foreign::Mismatch;

#[derive(Clone, Debug, thiserror::Error, Diagnostic)]
pub enum Warning {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Pragma(IgnoredPragma),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Foreign(Mismatch),
}
