//! What is known of a class besides its facts, while its graph is being built.

use egg::Id;

use super::language::Node;
use super::scope::Known;
use crate::ir::Mode;

/// What the builder knows of a class besides its [`Facts`].
#[derive(Clone, Copy, Default)]
pub struct Notes {
    pub unfolding: Unfolding,
    pub mode: Mode,
    pub occurrence: Occurrence,
    /// Its code is being instantiated now.
    pub is_running: bool,
    /// It could raise on operands of the wrong type.
    pub is_guarded: bool,
    pub opening: Opening,
    pub spelling: Spelling,
    /// How much code calling it would copy, once computed.
    pub weight: Option<u32>,
    pub scoped: Known,
    /// Of a function that was found behind a name: that name, which is a binding or a field of a named value.
    pub name: Option<Id>,
    /// Of such a name: the function.
    pub named: Option<Id>,
    /// The code written so far holds it, so a further use adds only its name.
    pub is_counted: bool,
    /// The last estimate of size that met it.
    pub estimate: u32,
    /// How often its body is taken to run, if it is a function that escapes.
    pub frequency: f32,
    /// The binding's own code gives it a variable with several uses.
    pub is_reused: bool,
    /// Some call has taken its code in already, and has been credited with it.
    pub is_spent: bool,
    /// Some variable that holds it has several uses.
    pub is_aliased: bool,
    /// It is a held call's result, and has a use besides the call that takes it.
    pub is_kept: bool,
    /// The position of a rule whose left side stays in it, beside the better right side.
    pub left_side_of: Option<u32>,
    /// A constructor that some arm has matched, with that arm's fields.
    pub is_matched: bool,
    /// A table that is still being filled, and that no other code can see.
    pub is_private: bool,
}

/// What a named value (a global, a total call, a field of either) turned out to be.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Unfolding {
    #[default]
    Opaque,
    /// A global that has not been looked at yet.
    Unexamined,
    To(Id),
    /// A total call that chooses among functions, with their number of parameters if all are known. Otherwise a
    /// coercion may have put something else among them.
    Choice(Option<u32>),
}

/// Whose a closure is, which decides whether applying it copies code or merely moves it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Occurrence {
    /// Part of a constant or a total call, which other bindings see too.
    #[default]
    Shared,
    /// Made by the code being instantiated, and not yet applied.
    Once,
    /// Made here, but bound to a variable with several uses.
    Many,
    /// The same, and the program has no room to make it an instance.
    InPlace,
    /// Made here, and its body already stands somewhere.
    Inlined,
}

/// How far a value is on its way to a run-time form.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Opening {
    #[default]
    Closed,
    UnderWay,
    /// Its own body needs it, so that body must be an instance.
    Circular,
    Done,
    /// It was circular, and now calls an instance.
    Broken,
}

/// How a value is written.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Spelling {
    #[default]
    Full,
    /// As its [`ShortForm`].
    Short,
    /// A string or a constructor that is written once.
    Variable,
}

/// The code that a fold has made a longer value from.
pub struct ShortForm {
    pub node: Node,
    /// The time that the full form saves in all.
    pub saved: f32,
}
