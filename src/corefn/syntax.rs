//! CoreFn's expressions, with only the annotations that linking needs.

use crate::ir::{self, Global, Text};

/// A top-level name and the module that declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    pub module: Text,
    pub item: Text,
}

impl Name {
    pub fn global(self) -> Global {
        Global::new([self.module.as_bytes(), b".", self.item.as_bytes()].concat())
    }

    /// The module and the item, in a form that patterns can match.
    pub fn parts(self) -> (&'static [u8], &'static [u8]) {
        (self.module.as_bytes(), self.item.as_bytes())
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.module, self.item)
    }
}

pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '\'')
}

pub fn is_module_name(text: &str) -> bool {
    text.split('.').all(|segment| is_identifier(segment) && segment.starts_with(char::is_uppercase))
}

/// What purs says about a top-level name where it is mentioned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    Constructor,
    /// The constructor of a newtype or of a class's dictionary.
    Newtype,
}

/// The address of a source span in its module's text. Few builds want spans, so they are decoded on demand.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SpanRef(pub(super) usize);

#[derive(Debug, PartialEq)]
pub enum Expr {
    Literal(Literal<Expr>),
    Local(Text, SpanRef),
    Global(Name, Role, SpanRef),
    /// The whole body of a constructor's declaration.
    Constructor {
        data: Text,
        arity: usize,
    },
    Accessor(Text, Box<Expr>, SpanRef),
    /// `kept` lists the other fields, when the record's type is closed.
    Update {
        record: Box<Expr>,
        kept: Option<Vec<Text>>,
        changes: Vec<(Text, Expr)>,
    },
    Abs(Text, Box<Expr>),
    /// A `synthetic` application passes a dictionary, and purs may have floated it into a binding of its own.
    App {
        function: Box<Expr>,
        argument: Box<Expr>,
        synthetic: bool,
        span: SpanRef,
    },
    Case(Box<Case>),
    Let(Vec<Bind>, Box<Expr>),
}

#[derive(Debug, PartialEq)]
pub enum Literal<T> {
    Scalar(ir::Literal),
    Array(Vec<T>),
    Record(Vec<(Text, T)>),
}

#[derive(Debug, PartialEq)]
pub enum Bind {
    Single(Text, Expr),
    Recursive(Vec<(Text, Expr)>),
}

#[derive(Debug, PartialEq)]
pub struct Case {
    pub scrutinees: Vec<Expr>,
    /// Each has one binder per scrutinee.
    pub alternatives: Vec<Alternative>,
    pub line: u32,
    pub span: SpanRef,
}

#[derive(Debug, PartialEq)]
pub struct Alternative {
    pub binders: Vec<Binder>,
    /// Tried in order. If every guard fails, the next alternative is tried.
    pub outcomes: Vec<Outcome>,
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub guard: Option<Expr>,
    pub body: Expr,
}

/// A pattern. A newtype's constructor is already erased, and a variable is a named wildcard.
#[derive(Debug, PartialEq)]
pub enum Binder {
    Wildcard,
    Named(Text, Box<Binder>),
    Literal(Literal<Binder>),
    Constructor(Name, Vec<Binder>),
}

impl Expr {
    /// The expression inside any applications of newtype constructors, which do nothing at run time.
    pub fn unwrapped(&self) -> &Expr {
        match self {
            Expr::App { function, argument, .. }
                if matches!(**function, Expr::Global(_, Role::Newtype, _)) =>
            {
                argument.unwrapped()
            }
            _ => self,
        }
    }

    /// Only the kinds that may raise or be called have one.
    pub fn span(&self) -> Option<SpanRef> {
        match self {
            Expr::Local(_, span)
            | Expr::Global(.., span)
            | Expr::Accessor(.., span)
            | Expr::App { span, .. } => Some(*span),
            Expr::Case(case) => Some(case.span),
            _ => None,
        }
    }

    /// The span of what is inside any lambdas and `let`s.
    pub fn first_span(&self) -> Option<SpanRef> {
        if let Expr::Abs(_, body) | Expr::Let(_, body) = self { body.first_span() } else { self.span() }
    }

    pub fn inside_lets(&self) -> &Expr {
        if let Expr::Let(_, body) = self { body.inside_lets() } else { self }
    }

    /// Visits each mention of a local variable, including those that the expression itself binds.
    pub fn for_each_local(&self, visit: &mut impl FnMut(Text)) {
        match self {
            Expr::Local(name, _) => visit(*name),
            Expr::Global(..) | Expr::Constructor { .. } | Expr::Literal(Literal::Scalar(_)) => {}
            Expr::Literal(Literal::Array(items)) => items.iter().for_each(|item| item.for_each_local(visit)),
            Expr::Literal(Literal::Record(fields)) => {
                fields.iter().for_each(|field| field.1.for_each_local(visit));
            }
            Expr::Accessor(_, inner, _) | Expr::Abs(_, inner) => inner.for_each_local(visit),
            Expr::Update { record, changes, .. } => {
                record.for_each_local(visit);
                changes.iter().for_each(|change| change.1.for_each_local(visit));
            }
            Expr::App { function, argument, .. } => {
                function.for_each_local(visit);
                argument.for_each_local(visit);
            }
            Expr::Case(case) => {
                let outcomes = case.alternatives.iter().flat_map(|alternative| &alternative.outcomes);
                let parts = outcomes.flat_map(|outcome| outcome.guard.iter().chain([&outcome.body]));
                case.scrutinees.iter().chain(parts).for_each(|part| part.for_each_local(visit));
            }
            Expr::Let(binds, body) => {
                for bind in binds {
                    match bind {
                        Bind::Single(_, value) => value.for_each_local(visit),
                        Bind::Recursive(members) => {
                            members.iter().for_each(|member| member.1.for_each_local(visit));
                        }
                    }
                }
                body.for_each_local(visit);
            }
        }
    }
}
