//! An optimizing compiler from PureScript's CoreFn to Lua.

pub mod corefn;
pub mod directives;
pub mod foreign;
pub mod ir;
pub mod link;

pub mod rules_check;
pub mod runtime;
pub mod lua;
pub mod optimize;

pub mod threads;
