//! What can go wrong in emitting, loading or running Lua.

use crate::ir::Global;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("{flag} {given} is too low: generated code needs at least {least}")]
    #[diagnostic(help("raise it, or leave it out"))]
    LimitTooLow { flag: &'static str, given: usize, least: usize },

    #[error("{name} is used, but the program does not define it")]
    #[diagnostic(help("--lint-ir says where it is used"))]
    Undefined { name: Global },

    #[error("the Lua generated for {place} does not load: {message}")]
    #[diagnostic(help(
        "if this is foreign code, it passes a limit of Lua 5.1: split it up. Otherwise it is a fault in \
         moonegg: please report it, and meanwhile try -O0 or `@inline never` on the binding"
    ))]
    DoesNotLoad { place: String, message: String },

    #[error("the program failed: {message}")]
    Raised { message: String },

    #[error("the embedded Lua failed: {message}")]
    Embedded { message: String },
}
