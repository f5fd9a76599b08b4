//! The result of the back end.

use std::ops::Range;

use rayon::prelude::*;

use super::bindings::Group;
use super::marks::Mark;
use crate::ir::Global;

/// A Lua file.
#[derive(Debug)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// The lines of each binding, in order. Declarations, helpers and the entry lie between the ranges.
    pub bindings: Vec<(Global, Range<usize>)>,
    /// The source positions of its text, in order. There are none if the program has none.
    pub marks: Vec<Mark>,
    /// Lua 5.1 cannot run it, because of the target or of a project's FFI.
    pub needs_newer_lua: bool,
    pub(super) groups: Vec<Group>,
}

impl Chunk {
    /// The syntax tree, for people to read.
    pub fn dump_ast(&self) -> String {
        let definitions = self.groups.par_iter().flat_map_iter(|group| &group.definitions);
        definitions
            .map(|definition| format!("{:?} = {:#?}\n", definition.symbol, definition.source))
            .collect()
    }
}
