//! An optimizing compiler from PureScript's CoreFn to Lua.
//!
//! [`compile()`] is the whole compiler as one function. The modules are its stages and their parts:
//!
//! | Stage | Modules |
//! |---|---|
//! | CoreFn and FFI files to [`ir`] | [`link`], over [`corefn`], [`directives`], [`foreign`] and [`runtime`] |
//! | IR to better IR | [`optimize`] |
//! | IR to Lua | [`lua`] |
//! | a line of the Lua back to its source | [`source_map`] |

pub mod cli;
mod compile;
pub mod corefn;
pub mod directives;
pub mod foreign;
pub mod golden;
mod input;
pub mod ir;
pub mod link;
pub mod lua;
mod misspelling;
pub mod optimize;
pub mod rules_check;
pub mod runtime;
pub mod source_map;
pub mod threads;

pub use compile::{
    Compiled, Error, Options, Stage, compile, compile_entries, compile_program, compile_with_progress,
};
