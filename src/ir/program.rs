//! Whole programs.

use std::collections::BTreeSet;
use std::fmt;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{DataType, Lambda, Nil, Prim, SourcePos, Term, Text, Value};

/// The name of a top-level binding: `Data.Maybe.fromMaybe`. Generated bindings add suffixes that start with
/// `$`, as in `Data.List.reverse$go`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Global(pub Text, pub SourcePos);

impl Global {
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        Text::new(name).into()
    }
}

impl From<Text> for Global {
    fn from(name: Text) -> Self {
        Global(name, SourcePos::UNKNOWN)
    }
}

impl fmt::Debug for Global {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Global").field(&self.0).finish()
    }
}

impl fmt::Display for Global {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A linked program. Its bindings are initialised in order, and then the entry runs. A lambda may mention a
/// later binding, provided that it is not called before that one is initialised.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub bindings: IndexMap<Global, Binding, FxBuildHasher>,
    pub entry: Entry,
    pub ints: IntModel,
    /// The modules whose FFI is the project's own.
    pub project_ffi: Vec<Text>,
    pub nil: Nil,
}

impl Program {
    /// Whether Lua code other than the runtime's can give it values, or be given them.
    pub fn meets_other_lua(&self) -> bool {
        matches!(self.entry, Entry::Module(_)) || !self.project_ffi.is_empty()
    }

    /// Whether the binding belongs to a module whose FFI is the project's own.
    pub fn is_from_project(&self, name: Global) -> bool {
        self.project_ffi.iter().any(|module| {
            matches!(name.0.as_bytes().strip_prefix(module.as_bytes()), Some([b'.' | b'$', ..]))
        })
    }

    /// The data types that it mentions.
    pub fn data_types(&self) -> BTreeSet<&'static DataType> {
        Self::types_in(self.bindings.values())
    }

    pub fn types_in<'b>(bindings: impl Iterator<Item = &'b Binding>) -> BTreeSet<&'static DataType> {
        let mut types = BTreeSet::new();
        for body in bindings.filter_map(Binding::term) {
            body.walk(&mut |term| {
                if let Term::Case(_, arms, _) = term {
                    types.extend(arms.iter().map(|arm| arm.ctor.data));
                }
            });
            body.walk_values(&mut |value| {
                if let Value::Prim(
                    Prim::Construct(ctor) | Prim::Is(ctor) | Prim::Field(ctor, _) | Prim::Key(ctor, _),
                    _,
                ) = value
                {
                    types.insert(ctor.data);
                }
            });
        }
        types
    }

    /// The bindings that are needed whether or not anything mentions them.
    pub fn roots(&self) -> impl Iterator<Item = Global> {
        let statements = self.bindings.iter().filter(|entry| matches!(entry.1.body, Body::Statements(_)));
        statements.map(|entry| *entry.0).chain(self.entry.globals())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// The chunk calls this binding without arguments, and returns the result.
    Application(Global),
    /// The chunk returns a table of these bindings, under keys that are already mangled.
    Module(Vec<(Text, Global)>),
}

impl Entry {
    pub fn globals(&self) -> Vec<Global> {
        match self {
            Entry::Application(main) => vec![*main],
            Entry::Module(exports) => exports.iter().map(|export| export.1).collect(),
        }
    }
}

/// What an `Int` is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum IntModel {
    /// 32 bits, wrapping as on the JavaScript backend.
    #[default]
    Wrap,
    /// Lua's own numbers, with no wrapping.
    Native,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub body: Body,
    /// The `@inline` directives that won for this binding, at most one per accessor.
    pub directives: Vec<Directive>,
    pub promises: Promises,
    /// Where it is defined. For Lua that is kept as written, that is where its text starts.
    pub pos: SourcePos,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// A term with one result, run once, in its turn.
    Term(Term),
    /// A value of a recursive group. It runs once: at the first `Op::Force` or, failing that, in its turn.
    /// The lazy bindings of a group are adjacent and follow its functions. Forcing one that is running
    /// raises `<name> was needed before it finished initializing`.
    Lazy(Term),
    /// A Lua expression that could not be lifted, evaluated once, in its turn.
    Lua(RawLua),
    /// Lua statements, run in their turn, in a scope of their own, whether or not anything mentions them.
    Statements(RawLua),
    /// A variable of an FFI header that is assigned after it is declared. It starts as `nil`.
    Slot,
}

/// Lua source that is emitted as written, except for its mentions of other bindings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RawLua {
    pub pieces: Vec<Piece>,
    /// Every variable name in the source pieces. No generated name may shadow one, or be shadowed by one.
    pub names: Vec<Text>,
    /// It uses syntax that Lua 5.1 lacks.
    pub needs_newer_lua: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Source(Vec<u8>),
    /// Printed as a name or a table field, so that it can also be assigned when it is a `Body::Slot`.
    Global(Global),
}

/// What an FFI file's annotations say about one call of a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Promises {
    pub purity: Purity,
    /// The least and the greatest `Int` that it returns.
    pub range: Option<(i64, i64)>,
    pub text: TextSource,
    pub elements: Elements,
    /// `@detached`: it only reads its arguments, and no table or function among them is in its results.
    pub is_detached: bool,
}

/// Where the elements of the array that a function returns come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Elements {
    #[default]
    Unknown,
    /// `@copies`: from the arrays that it is given, with which it does nothing else.
    Copied,
    /// `@appends`: they are all those of its two arrays, in order.
    Appended,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purity {
    /// `@cheap`: total, independent of mutable state, and constant in time.
    Cheap,
    /// `@total`: it has no effect and never raises.
    Total,
    /// `@pure`: it has no effect, but may raise.
    Pure,
    #[default]
    Unknown,
}

/// The hardest kind of text that a binding can introduce, which decides whether `..` and `<` suffice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum TextSource {
    #[default]
    None,
    /// `@splits`: it makes lone surrogates, but only by cutting a character beyond U+FFFF in two.
    Splits,
    /// `@unicode`, and a project's FFI: it can make any well-formed text.
    Unicode,
    /// `@surrogates`: it can make any text, lone surrogates included.
    Surrogates,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Directive {
    pub accessor: Accessor,
    pub mode: Mode,
}

/// The part of a binding that a directive addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Accessor {
    Whole,
    /// `.label`: a field of the record that the binding is.
    Field(Text),
    /// `...label`: a field of the record that the binding returns.
    ResultField(Text),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Default,
    Never,
    Always,
    /// Inlined where it is applied to at least this many arguments, and shared elsewhere.
    Arity(u32),
}

impl Binding {
    pub fn new(body: Body) -> Self {
        Binding { body, directives: Vec::new(), promises: Promises::default(), pos: SourcePos::UNKNOWN }
    }

    pub fn term(&self) -> Option<&Term> {
        match &self.body {
            Body::Term(term) | Body::Lazy(term) => Some(term),
            Body::Lua(_) | Body::Statements(_) | Body::Slot => None,
        }
    }

    pub fn term_mut(&mut self) -> Option<&mut Term> {
        match &mut self.body {
            Body::Term(term) | Body::Lazy(term) => Some(term),
            Body::Lua(_) | Body::Statements(_) | Body::Slot => None,
        }
    }

    /// The lambda, if the binding is nothing else.
    pub fn function(&self) -> Option<&Lambda> {
        match &self.body {
            Body::Term(term) if let Some(Value::Lambda(lambda)) = term.only_value() => Some(lambda),
            _ => None,
        }
    }

    pub fn function_mut(&mut self) -> Option<&mut Lambda> {
        match &mut self.body {
            Body::Term(Term::Values(values)) => match values.as_mut_slice() {
                [Value::Lambda(lambda)] => Some(lambda),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn mode(&self, accessor: Accessor) -> Mode {
        let directive = self.directives.iter().find(|directive| directive.accessor == accessor);
        directive.map_or(Mode::Default, |directive| directive.mode)
    }

    /// Visits each mention of another binding, or of this one.
    pub fn for_each_global(&self, visit: &mut impl FnMut(Global)) {
        match &self.body {
            Body::Term(term) | Body::Lazy(term) => term.for_each_global(visit),
            Body::Lua(raw) | Body::Statements(raw) => {
                for piece in &raw.pieces {
                    if let Piece::Global(global) = piece {
                        visit(*global);
                    }
                }
            }
            Body::Slot => {}
        }
    }
}
