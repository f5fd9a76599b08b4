//! Where code comes from: its place in a source file, and the calls that were inlined on the way there.
//!
//! A position rides on each mention of a variable or a binding, and stands for the operation that takes the mention as an
//! operand. So code keeps its positions however it is moved, and no pass has to know of them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::{Global, Term, Text, Value};

/// A place in a source file. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourcePoint {
    pub file: Text,
    pub line: u32,
    pub column: u32,
    /// The declaration that it lies in, such as `Shop.discount`.
    pub function: Text,
    /// The file is part of the compiler's own runtime.
    pub is_built_in: bool,
}

/// Whether linking gives code its positions. The later stages pass on whatever they find.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Positions {
    #[default]
    Dropped,
    Kept,
}

/// All positions are equal, and hash alike, so none can change what the compiler decides. Those of a lambda's body reach
/// as far as that lambda: its callers are on the stack. Like a [`Text`], one lasts as long as the process.
#[derive(Clone, Copy, Default)]
pub struct SourcePos(Option<&'static Trail>);

/// Inlining only links positions, in constant time. Few are ever spelled out.
pub enum Trail {
    Written(SourcePoint),
    /// `code` runs in place of `call`.
    Inlined {
        code: SourcePos,
        call: SourcePos,
    },
}

impl SourcePos {
    pub const UNKNOWN: SourcePos = SourcePos(None);

    pub fn at(place: SourcePoint) -> SourcePos {
        SourcePos::of(Trail::Written(place))
    }

    fn of(trail: Trail) -> SourcePos {
        SourcePos(Some(Box::leak(Box::new(trail))))
    }

    pub fn trail(self) -> Option<&'static Trail> {
        self.0
    }

    /// The innermost point.
    pub fn point(self) -> Option<SourcePoint> {
        match *self.0? {
            Trail::Written(point) => Some(point),
            Trail::Inlined { code, .. } => code.point(),
        }
    }

    /// This many lines further down, at the start of the line.
    pub fn lines_below(self, lines: i32) -> SourcePos {
        let moved = |point: SourcePoint| SourcePoint {
            line: point.line.saturating_add_signed(lines),
            column: 1,
            ..point
        };
        self.point().map(moved).map_or(self, SourcePos::at)
    }

    pub fn is_known(self) -> bool {
        self.0.is_some()
    }

    /// Tells positions apart, which `==` does not.
    pub fn address(self) -> usize {
        self.0.map_or(0, |trail| std::ptr::from_ref(trail).addr())
    }

    pub fn or(self, other: SourcePos) -> SourcePos {
        SourcePos(self.0.or(other.0))
    }

    pub fn inlined_at(self, call: SourcePos) -> SourcePos {
        if self.is_known() && call.is_known() {
            SourcePos::of(Trail::Inlined { code: self, call })
        } else {
            self.or(call)
        }
    }

    /// That of the operation which takes these operands.
    pub fn of_operands<'a>(operands: impl IntoIterator<Item = &'a Value>) -> SourcePos {
        SourcePos(operands.into_iter().find_map(|operand| operand.pos().0))
    }
}

impl Global {
    pub fn at(self, pos: SourcePos) -> Global {
        Global(self.0, pos)
    }
}

impl Value {
    /// That of a mention.
    pub fn pos(&self) -> SourcePos {
        match self {
            Value::Var(var) => var.pos,
            Value::Global(global) => global.1,
            _ => SourcePos::UNKNOWN,
        }
    }

    /// The same value, as an operand of an operation at `pos`.
    pub fn at(mut self, pos: SourcePos) -> Value {
        match &mut self {
            Value::Var(var) => var.pos = pos,
            Value::Global(global) => global.1 = pos,
            _ => {}
        }
        self
    }

    /// Puts `other` in the place of this mention, as an operand of the same operation.
    pub fn substitute(&mut self, other: &Value) {
        *self = other.clone().at(self.pos().or(other.pos()));
    }
}

impl Term {
    /// That of this node itself, if it has one.
    pub fn pos(&self) -> SourcePos {
        match self {
            Term::Fail(_, pos) => *pos,
            Term::LetValues(vars, ..) => vars.first().map_or(SourcePos::UNKNOWN, |var| var.pos),
            _ => SourcePos::of_operands(self.operands()),
        }
    }
}

impl PartialEq for SourcePos {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for SourcePos {}

impl Ord for SourcePos {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl PartialOrd for SourcePos {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for SourcePos {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl fmt::Debug for SourcePos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("_")
    }
}
