//! Turns offsets in an FFI file into source positions.

use super::source::Source;
use crate::ir::{Positions, SourcePoint, SourcePos, Text};

pub struct Lines {
    file: Text,
    is_built_in: bool,
    /// The offset of each line. There are none if positions are not kept.
    starts: Vec<usize>,
}

/// The lines of one top-level definition.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub lines: &'a Lines,
    pub name: Text,
}

impl Lines {
    pub fn of(source: &Source, is_built_in: bool, positions: Positions) -> Lines {
        let ends = memchr::memchr_iter(b'\n', &source.bytes).map(|end| end + 1);
        let starts =
            if positions == Positions::Kept { [0].into_iter().chain(ends).collect() } else { Vec::new() };
        Lines { file: Text::new(&source.name), is_built_in, starts }
    }

    /// The definition of `item` in `module`, or the module's top level.
    pub fn definition(&self, module: &str, item: Option<Text>) -> Definition<'_> {
        let name = match item {
            _ if self.starts.is_empty() => self.file,
            Some(item) => Text::new(format!("{module}.{item}")),
            None => Text::new(module),
        };
        Definition { lines: self, name }
    }
}

impl Definition<'_> {
    pub fn pos(self, offset: usize) -> SourcePos {
        let Lines { file, is_built_in, ref starts } = *self.lines;
        let Some(index) = starts.partition_point(|&start| start <= offset).checked_sub(1) else {
            return SourcePos::UNKNOWN;
        };
        let (line, column) = (index as u32 + 1, (offset - starts[index]) as u32 + 1);
        SourcePos::at(SourcePoint { file, line, column, function: self.name, is_built_in })
    }
}
