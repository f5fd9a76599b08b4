//! A Lua file with its names resolved and its sugar removed.

use crate::ir::{Literal, Text};

use super::source::Span;

pub struct File {
    /// The top-level statements, the final `return` included.
    pub statements: Vec<(Span, Stmt)>,
    pub locals: Vec<Local>,
    /// Every variable name, in source order.
    pub mentions: Vec<Mention>,
    /// The offsets of syntax that Lua 5.1 lacks, in order.
    pub newer_syntax: Vec<usize>,
    /// Its top level cannot be taken apart, because it jumps, returns early, or depends on being a chunk.
    pub is_indivisible: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(pub usize);

pub struct Local {
    pub name: Text,
    pub role: Role,
    /// Not counting its declaration.
    pub assignments: usize,
    /// The offset of its first use or assignment.
    pub first_mention: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Declared at the top level, or a field of the table in `local M = {} … return M`.
    Header,
    Parameter,
    Inner,
}

pub struct Mention {
    pub span: Span,
    pub name: Text,
    /// `None` for one of Lua's globals.
    pub local: Option<LocalId>,
}

pub type Block = Vec<Stmt>;

pub enum Stmt {
    Local(Vec<LocalId>, Vec<Expr>),
    Assign(Vec<Expr>, Vec<Expr>),
    Call(Expr),
    Do(Block),
    If(Vec<(Expr, Block)>, Block),
    Loop(Box<Loop>),
    Return(Vec<Expr>),
    Break,
    /// What the IR cannot express, with its parts.
    Unliftable(&'static str, Vec<Expr>, Block),
}

pub struct Loop {
    pub control: Control,
    pub body: Block,
}

pub enum Control {
    While(Expr),
    Until(Expr),
    Count { counter: LocalId, start: Expr, limit: Expr, step: Option<Box<Expr>> },
}

pub struct Expr {
    pub span: Span,
    pub form: Form,
}

pub enum Form {
    Literal(Literal),
    Local(LocalId),
    Host(Text),
    Index(Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Method(Box<Expr>, Text, Vec<Expr>),
    Function(Function),
    Table(Vec<Row>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// A call in parentheses, which has one result. Other parentheses are dropped.
    First(Box<Expr>),
    /// What the IR cannot express, with its operands.
    Unliftable(&'static str, Vec<Expr>),
}

pub struct Function {
    pub params: Vec<LocalId>,
    pub is_variadic: bool,
    /// Written as `function name()`, so that its span starts at the parameters.
    pub is_declaration: bool,
    pub body: Block,
}

pub struct Row {
    pub key: Option<Expr>,
    pub value: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Minus,
    Not,
    Length,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Concat,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}

/// The reason given for `...`, the one unliftable expression that has any number of values.
pub const VARARGS: &str = "`...`";

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
}

impl File {
    pub fn mentions_in(&self, span: &Span) -> &[Mention] {
        let position = |offset| self.mentions.partition_point(|mention| mention.span.start < offset);
        &self.mentions[position(span.start)..position(span.end)]
    }

    pub fn needs_newer_lua(&self, span: &Span) -> bool {
        let first = self.newer_syntax.partition_point(|&offset| offset < span.start);
        self.newer_syntax.get(first).is_some_and(|&offset| offset < span.end)
    }
}

impl Expr {
    pub fn string(&self) -> Option<Text> {
        match self.form {
            Form::Literal(Literal::String(text)) => Some(text),
            _ => None,
        }
    }

    pub fn local(&self) -> Option<LocalId> {
        match self.form {
            Form::Local(local) => Some(local),
            _ => None,
        }
    }

    pub fn host(&self) -> Option<&'static [u8]> {
        match self.form {
            Form::Host(name) => Some(name.as_bytes()),
            _ => None,
        }
    }

    /// The two names of `library.member`, where `library` is one of Lua's globals.
    pub fn host_member(&self) -> Option<(&'static [u8], &'static [u8])> {
        let Form::Index(library, member) = &self.form else { return None };
        Some((library.host()?, member.string()?.as_bytes()))
    }

    pub fn is_call(&self) -> bool {
        matches!(self.form, Form::Call(..) | Form::Method(..))
    }

    /// Whether it gives all its values when it is last in a list.
    pub fn is_open(&self) -> bool {
        self.is_call() || matches!(self.form, Form::Unliftable(VARARGS, _))
    }
}

impl Row {
    pub fn label(&self) -> Option<Text> {
        self.key.as_ref()?.string()
    }
}

impl<'a> Node<'a> {
    /// Visits this node and, wherever `visit` returns true, the nodes directly inside.
    pub fn walk(self, visit: &mut impl FnMut(Node<'a>) -> bool) {
        if visit(self) {
            self.for_each_child(&mut |child| child.walk(visit));
        }
    }

    fn for_each_child(self, visit: &mut dyn FnMut(Node<'a>)) {
        let mut parts = |exprs: &'a [Expr], block: &'a [Stmt]| {
            exprs.iter().map(Node::Expr).chain(block.iter().map(Node::Stmt)).for_each(&mut *visit);
        };
        let one = std::slice::from_ref::<Expr>;
        match self {
            Node::Stmt(stmt) => match stmt {
                Stmt::Local(_, values) | Stmt::Return(values) => parts(values, &[]),
                Stmt::Assign(targets, values) => {
                    [targets, values].into_iter().for_each(|list| parts(list, &[]))
                }
                Stmt::Call(call) => parts(one(call), &[]),
                Stmt::Do(block) => parts(&[], block),
                Stmt::If(arms, otherwise) => {
                    arms.iter().for_each(|(condition, block)| parts(one(condition), block));
                    parts(&[], otherwise);
                }
                Stmt::Loop(repeated) => match &repeated.control {
                    Control::While(condition) | Control::Until(condition) => {
                        parts(one(condition), &repeated.body)
                    }
                    Control::Count { start, limit, step, .. } => {
                        [start, limit]
                            .into_iter()
                            .chain(step.as_deref())
                            .for_each(|bound| parts(one(bound), &[]));
                        parts(&[], &repeated.body);
                    }
                },
                Stmt::Break => {}
                Stmt::Unliftable(_, exprs, block) => parts(exprs, block),
            },
            Node::Expr(expr) => match &expr.form {
                Form::Literal(_) | Form::Local(_) | Form::Host(_) => {}
                Form::Index(left, right) | Form::Binary(_, left, right) => {
                    [left, right].into_iter().for_each(|operand| parts(one(operand), &[]));
                }
                Form::Call(head, arguments) | Form::Method(head, _, arguments) => {
                    [one(head), arguments].into_iter().for_each(|list| parts(list, &[]));
                }
                Form::Function(function) => parts(&[], &function.body),
                Form::Table(rows) => {
                    let cells = rows.iter().flat_map(|row| row.key.iter().chain([&row.value]));
                    cells.for_each(|cell| parts(one(cell), &[]));
                }
                Form::Unary(_, operand) | Form::First(operand) => parts(one(operand), &[]),
                Form::Unliftable(_, operands) => parts(operands, &[]),
            },
        }
    }
}

/// Whether a function's own statements in `block` include one that satisfies `wanted`. Those for which `enter`
/// is false are not searched.
fn contains<'a>(
    block: &'a [Stmt],
    enter: fn(&Stmt) -> bool,
    mut wanted: impl FnMut(&'a Stmt) -> bool,
) -> bool {
    let mut found = false;
    for stmt in block {
        Node::Stmt(stmt).walk(&mut |node| match node {
            Node::Stmt(stmt) if !found => {
                found = wanted(stmt);
                enter(stmt)
            }
            _ => false,
        });
    }
    found
}

pub fn any_return<'a>(block: &'a [Stmt], mut wanted: impl FnMut(&'a [Expr]) -> bool) -> bool {
    contains(block, |_| true, |stmt| matches!(stmt, Stmt::Return(values) if wanted(values)))
}

pub fn returns(block: &[Stmt]) -> bool {
    any_return(block, |_| true)
}

/// Whether it breaks out of the loop that encloses it.
pub fn breaks(block: &[Stmt]) -> bool {
    contains(block, |stmt| !matches!(stmt, Stmt::Loop(_)), |stmt| matches!(stmt, Stmt::Break))
}

/// Whether control may reach its end.
pub fn falls_through(block: &[Stmt]) -> bool {
    block.iter().all(|stmt| match stmt {
        Stmt::Return(_) | Stmt::Break => false,
        Stmt::Call(call) => raised(call).is_none(),
        Stmt::Do(block) => falls_through(block),
        Stmt::If(arms, otherwise) => falls_through(otherwise) || arms.iter().any(|arm| falls_through(&arm.1)),
        Stmt::Loop(repeated) => !repeated.is_unconditional() || breaks(&repeated.body),
        _ => true,
    })
}

impl Loop {
    /// `while true`
    pub fn is_unconditional(&self) -> bool {
        matches!(self.control, Control::While(Expr { form: Form::Literal(Literal::Boolean(true)), .. }))
    }
}

/// The `value` of `error(value, 0)`.
pub fn raised(call: &Expr) -> Option<&Expr> {
    let Form::Call(callee, arguments) = &call.form else { return None };
    match arguments.as_slice() {
        [value, Expr { form: Form::Literal(Literal::Int(0)), .. }] if callee.host() == Some(b"error") => {
            Some(value)
        }
        _ => None,
    }
}
