//! An optimizing compiler from PureScript's CoreFn to Lua.

pub mod foreign;
pub mod ir;

pub mod runtime;

pub mod threads;
