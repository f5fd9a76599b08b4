//! Lua that a pass brings with it.

use crate::ir::{Global, Piece, RawLua, Text};

impl RawLua {
    /// An expression, or a file that returns one. `names` lists its variables, with spaces between them.
    pub(super) fn of(source: &str, names: &str) -> RawLua {
        let names = names.split_whitespace().map(Text::new).collect();
        RawLua {
            pieces: vec![Piece::Source(source.trim_start_matches("return ").trim_end().into())],
            names,
            needs_newer_lua: false,
        }
    }

    /// The call of such an expression.
    pub(super) fn applied(source: &str, names: &str, arguments: &[Global]) -> RawLua {
        let mut lua = RawLua::of(source, names);
        for (index, &argument) in arguments.iter().enumerate() {
            lua.pieces
                .extend([Piece::Source(if index == 0 { "(" } else { ", " }.into()), Piece::Global(argument)]);
        }
        lua.pieces.push(Piece::Source(")".into()));
        lua
    }
}
