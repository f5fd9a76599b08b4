//! The back end: from a [`Program`] to one Lua file.

mod embedded;

use std::ops::Range;

pub use embedded::{Captured, capture, check, run};

use crate::ir::{Global, Program};

/// The VMs that the output has to run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Lua 5.1 to 5.4, and LuaJIT.
    #[default]
    Portable,
    /// LuaJIT, with `goto` and the `bit` library.
    Luajit,
    /// Lua 5.4, with `goto` and the integer operators.
    Lua54,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub target: Target,
    /// The most locals that one function may have in scope.
    pub max_locals: usize,
    /// The most upvalues that one function may have.
    pub max_upvalues: usize,
}

impl Default for Options {
    fn default() -> Self {
        Options { target: Target::default(), max_locals: 200, max_upvalues: 60 }
    }
}

/// A Lua file.
#[derive(Debug)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// The lines of each binding, in order. Declarations, helpers and the entry lie between the ranges.
    pub bindings: Vec<(Global, Range<usize>)>,
    /// Lua 5.1 cannot run it, because of the target or of a project's FFI.
    pub needs_newer_lua: bool,
}

impl Chunk {
    /// The syntax tree, for people to read.
    pub fn dump_ast(&self) -> String {
        String::new()
    }
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("{flag} {given} is too low: generated code needs at least {least}")]
    #[diagnostic(help("raise it, or leave it out"))]
    LimitTooLow { flag: &'static str, given: usize, least: usize },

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

/// Lowers and prints a program.
pub fn emit(_program: &Program, _options: &Options) -> Result<Chunk, Error> {
    Err(Error::Embedded { message: "lowering is not written yet".into() })
}
