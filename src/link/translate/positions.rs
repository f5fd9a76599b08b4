//! The source position of the expression being translated, which each mention and each step takes.

use super::Translator;
use crate::corefn::{Expr, SpanRef};
use crate::ir::{Positions, SourcePoint, SourcePos, Text};
use crate::link::modules::Unit;

/// Follows one declaration.
pub struct Cursor {
    pub here: SourcePos,
    /// What all its points have in common. Without it, no position is given.
    common: Option<SourcePoint>,
}

impl Cursor {
    pub fn new(unit: &Unit, function: Text, positions: Positions) -> Cursor {
        let common = (positions == Positions::Kept).then(|| SourcePoint {
            file: Text::new(unit.module.source_file.as_os_str().as_encoded_bytes()),
            line: 1,
            column: 1,
            function,
            is_built_in: false,
        });
        Cursor { here: SourcePos::UNKNOWN, common }
    }

    /// The position of the line and the column that `start` finds.
    pub fn pos(&self, start: impl FnOnce() -> Option<(u32, u32)>) -> SourcePos {
        let point = self
            .common
            .and_then(|common| start().map(|(line, column)| SourcePoint { line, column, ..common }));
        point.map_or(SourcePos::UNKNOWN, SourcePos::at)
    }
}

impl Translator<'_> {
    /// Runs `translate` at the position of `expression`, or else at that of the expression around it.
    pub(super) fn at<T>(&mut self, expression: &Expr, translate: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, common) = (self.cursor.here, self.cursor.common);
        if let Expr::App { synthetic: true, function, .. } = expression
            && !matches!(**function, Expr::Abs(..))
        {
            // purs shares an application to a dictionary among its uses, and gives it the span of the first.
            self.cursor = Cursor { here: SourcePos::UNKNOWN, common: None };
        } else {
            let start = |span: SpanRef| self.unit.module.start(span);
            self.cursor.here = self.cursor.pos(|| expression.span().and_then(start)).or(outer);
        }
        let translated = translate(self);
        self.cursor = Cursor { here: outer, common };
        translated
    }
}
