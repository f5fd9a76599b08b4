//! Notes where in the text each name with a source position is printed.

use super::Printer;
use crate::ir::{Global, SourcePoint, SourcePos, Text};
use crate::lua::ast::Symbol;
use crate::lua::bindings::Group;
use crate::lua::facts::Facts;

/// The file of the helpers, and of whatever else has no source.
const GENERATED: &str = "generated code";

#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub offset: usize,
    pub pos: SourcePos,
    pub role: Role,
}

/// What the marked text is. Lua reports only lines, and the later roles are the likelier to be meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Definition,
    Binder,
    Operand,
    Callee,
}

impl Printer<'_> {
    pub(super) fn mark(&mut self, pos: SourcePos, role: Role) {
        if pos.is_known() {
            self.marks.push(Mark { offset: self.out.len(), pos, role });
        }
    }

    /// Marks a name in an expression.
    pub(super) fn mark_name(&mut self, pos: SourcePos) {
        let role = std::mem::replace(&mut self.role, Role::Operand);
        self.mark(pos, role);
    }

    /// Marks each line since `start`, where text was copied from the group's own source.
    pub(super) fn mark_copied_lines(&mut self, start: usize) {
        let pos = self.group_pos;
        if pos.is_known() {
            let breaks = memchr::memchr_iter(b'\n', &self.out[start..]).map(|end| start + end + 1);
            let lines = [start].into_iter().chain(breaks).zip(0..);
            self.marks.extend(lines.map(|(offset, line)| Mark {
                offset,
                pos: pos.lines_below(line),
                role: Role::Operand,
            }));
        }
    }

    /// Follows the text from `start` on, which has moved.
    pub(super) fn shift_marks(&mut self, start: usize, by: isize) {
        for mark in self.marks.iter_mut().rev().take_while(|mark| mark.offset >= start) {
            mark.offset = mark.offset.saturating_add_signed(by);
        }
    }
}

/// Where the group's binding is defined, if it is in the source.
pub fn defined_at(facts: &Facts, group: &Group) -> SourcePos {
    let named = || match group.definitions.first()?.symbol? {
        Symbol::Global(global) => Some(global),
        _ => None,
    };
    let binding = group.binding.or_else(named).and_then(|name| facts.program.bindings.get(&name));
    binding.map_or(SourcePos::UNKNOWN, |binding| binding.pos)
}

/// A position for a group that has none.
pub fn generated(group: &Group) -> SourcePos {
    let function = match group.definitions.last().and_then(|definition| definition.symbol) {
        Some(Symbol::Helper(helper)) => Text::new(helper.name()),
        Some(Symbol::Singleton(ctor)) => ctor.qualified_name(),
        Some(Symbol::Global(Global(name, _)) | Symbol::Force(Global(name, _))) => name,
        None => Text::new("the main chunk"),
    };
    SourcePos::at(SourcePoint { file: Text::new(GENERATED), line: 1, column: 1, function, is_built_in: true })
}
