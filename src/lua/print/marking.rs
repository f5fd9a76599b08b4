//! Notes where in the text each name with a source position is printed.

use super::Printer;
use crate::ir::SourcePos;
use crate::lua::marks::{Mark, Role};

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
