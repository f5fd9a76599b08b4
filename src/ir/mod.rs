//! The intermediate representation: the only thing that every stage knows.
//!
//! A [`Program`] is a list of [`Binding`]s. Each holds a [`Term`], an ordered computation over total
//! [`Value`]s. `docs/ir.md` gives the S-expression form.

pub mod cells;
mod data;
pub mod fold;
mod forms;
pub mod interpret;
pub mod lint;
mod literal;
mod op;
mod position;
mod prim;
pub mod print;
mod program;
pub mod read;
mod renumbering;
mod scope;
pub mod sexp;
mod spelling;
mod steps;
mod strides;
mod tail_calls;
mod term;
mod text;
mod words;
pub mod wtf8;

pub use data::{Ctor, CtorDecl, DataType, Labels, LazyField};
pub use literal::{Literal, Nil, Number};
pub use op::{Effect, Op};
pub use position::{Positions, SourcePoint, SourcePos, Trail};
pub use prim::Prim;
pub use program::{
    Accessor, Binding, Body, Directive, Elements, Entry, Global, IntModel, Mode, Piece, Program, Promises,
    Purity, RawLua, TextSource,
};
pub(crate) use scope::Scope;
pub(crate) use spelling::{is_lua_name, mangle};
pub use term::{Arm, Label, Lambda, Term, Value, Var, VarSupply};
pub use text::Text;
