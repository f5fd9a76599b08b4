//! The source positions of the printed text.

use super::ast::Symbol;
use super::bindings::Group;
use super::facts::Facts;
use crate::ir::{Global, SourcePoint, SourcePos, Text};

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
