//! Lua that is emitted as written, except that its header locals become bindings.

use crate::ir::{Global, Piece, RawLua};

use super::facts::Facts;
use super::source::{Source, Span};
use super::syntax::{Expr, Form};

pub struct Raw<'r> {
    source: &'r Source,
    skeleton: &'r str,
    facts: &'r Facts<'r>,
    lua: RawLua,
}

impl<'r> Raw<'r> {
    pub fn new(source: &'r Source, skeleton: &'r str, facts: &'r Facts<'r>) -> Self {
        Raw { source, skeleton, facts, lua: RawLua::default() }
    }

    pub fn text(mut self, text: impl AsRef<[u8]>) -> Self {
        match self.lua.pieces.last_mut() {
            Some(Piece::Source(source)) => source.extend(text.as_ref()),
            _ if text.as_ref().is_empty() => {}
            _ => self.lua.pieces.push(Piece::Source(text.as_ref().to_vec())),
        }
        self
    }

    pub fn global(mut self, global: Global) -> Self {
        self.lua.pieces.push(Piece::Global(global));
        self
    }

    pub fn expression(self, expr: &Expr) -> Self {
        let lacks_keyword = matches!(&expr.form, Form::Function(function) if function.is_declaration);
        self.text(if lacks_keyword { "function" } else { "" }).code(&expr.span)
    }

    pub fn code(mut self, span: &Span) -> Self {
        self.lua.needs_newer_lua |= self.facts.file.needs_newer_lua(span);
        let mut copied = span.start;
        for mention in self.facts.file.mentions_in(span) {
            match mention.local.and_then(|local| self.facts.locals[local.0].place) {
                Some(place) => {
                    self = self.copy(copied..mention.span.start).global(place.global());
                    copied = mention.span.end;
                }
                None => self.lua.names.push(mention.name),
            }
        }
        self.copy(copied..span.end)
    }

    /// Leaves out the blanks at the ends of lines, except within a string.
    fn copy(self, span: Span) -> Self {
        let mut text = Vec::with_capacity(span.len());
        for (&byte, masked) in self.source.bytes[span.clone()].iter().zip(self.skeleton[span].bytes()) {
            if byte == b'\n' && masked == b' ' {
                while text.pop_if(|last| matches!(last, b' ' | b'\t')).is_some() {}
            }
            text.push(byte);
        }
        self.text(text)
    }

    pub fn finish(mut self) -> RawLua {
        self.lua.names.sort_unstable();
        self.lua.names.dedup();
        self.lua
    }
}
