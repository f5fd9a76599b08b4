//! Ordered operations: whatever allocates with identity, reads or writes mutable state, or may raise.

use super::{Global, Labels, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    /// Its operand. Values made from the result cannot leave the branch that this stands in.
    Pin,
    /// Like `Pin`, but the result may have another type, as after `unsafeCoerce`.
    Coerce,
    /// A fresh table with one operand per label.
    NewTable(Labels),
    /// A fresh sequence of the operands.
    NewArray,
    /// A fresh empty sequence that is about to receive as many elements as the operand says.
    Reserve,
    /// A fresh copy of a constructor of a sum. `Read` and `Write` can use the second operand, a `Prim::Key`, until
    /// a `Term::Case` has used that field.
    Open,
    /// Its second operand, a constructor that may be built in the first, a lazy value whose captures are dead.
    Reuse,
    /// `table[key]`, where the table is known to be a plain one. Arrays count from 1.
    Read,
    /// `table[key] = value` on a plain table. It has no result.
    Write,
    /// `#operand` of a plain table or a string.
    Length,
    /// The strings of an array, appended as by `Prim::StringAppend`.
    Joined,
    /// `operand[key]` in a project's FFI, which may raise or run a metamethod.
    LuaIndex,
    /// `operand[key] = value` in a project's FFI. It has no result.
    LuaAssign,
    /// `#operand` in a project's FFI.
    LuaLength,
    /// `a % b` in a project's FFI. On Lua 5.4 it raises for an integer zero.
    LuaMod,
    /// Calls the first operand, a Lua function that may return any number of results. In a function's tail
    /// position all of them are returned.
    LuaCall,
    /// Reads one of Lua's own globals, such as `print`.
    Host(Text),
    /// Reads a `Body::Slot`.
    Load(Global),
    /// Assigns a `Body::Slot`. It has no result.
    Store(Global),
    /// The value of a `Body::Lazy`, initialised now if it was not yet.
    Force(Global),
}

/// What running something may do besides giving its result, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Nothing: it may be dropped, repeated or delayed.
    None,
    /// It allocates or reads mutable state: it may be dropped, but keeps its place.
    Ordered,
    /// It may write or raise.
    Any,
}

impl Op {
    pub fn effect(self) -> Effect {
        match self {
            Op::Pin | Op::Coerce => Effect::None,
            Op::NewTable(_)
            | Op::NewArray
            | Op::Reserve
            | Op::Open
            | Op::Read
            | Op::Length
            | Op::Joined
            | Op::Host(_)
            | Op::Load(_) => Effect::Ordered,
            Op::Write
            | Op::Reuse
            | Op::LuaIndex
            | Op::LuaAssign
            | Op::LuaLength
            | Op::LuaMod
            | Op::LuaCall
            | Op::Store(_)
            | Op::Force(_) => Effect::Any,
        }
    }

    pub fn makes_table(self) -> bool {
        matches!(self, Op::NewTable(_) | Op::NewArray | Op::Reserve)
    }

    /// How many operands it takes; `None` if that varies.
    pub fn arity(self) -> Option<usize> {
        match self {
            Op::Host(_) | Op::Load(_) | Op::Force(_) => Some(0),
            Op::Pin | Op::Coerce | Op::Reserve | Op::Length | Op::Joined | Op::LuaLength | Op::Store(_) => {
                Some(1)
            }
            Op::Open | Op::Reuse | Op::Read | Op::LuaIndex | Op::LuaMod => Some(2),
            Op::Write | Op::LuaAssign => Some(3),
            Op::NewTable(labels) => Some(labels.as_slice().len()),
            Op::NewArray | Op::LuaCall => None,
        }
    }

    /// The binding that it names.
    pub fn global(self) -> Option<Global> {
        match self {
            Op::Load(global) | Op::Store(global) | Op::Force(global) => Some(global),
            _ => None,
        }
    }
}
