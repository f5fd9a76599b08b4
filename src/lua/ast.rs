//! The part of Lua's syntax that generated code uses. Variables are numbers until they are printed.

use super::helpers::Helper;
use crate::ir::{Ctor, Effect, Global, Labels, Literal, SourcePos, Text};

/// A local variable: an index into its binding's [`Locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local(pub u32, pub SourcePos);

impl Local {
    pub fn at(self, pos: SourcePos) -> Local {
        Local(self.0, pos.or(self.1))
    }
}

/// A variable of the whole chunk, which lives in a local or in the shared table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    Helper(Helper),
    /// The one value of a constructor without fields.
    Singleton(Ctor),
    Global(Global),
    /// The function that initialises a lazy binding.
    Force(Global),
}

/// Names the end of a [`Stmt::Labelled`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Literal(Literal),
    Local(Local),
    Symbol(Symbol),
    /// A symbol that may be assigned at any time.
    Slot(Global),
    /// One of Lua's own globals.
    Host(Text, SourcePos),
    Function(Box<Function>),
    /// The operands are in the order of their evaluation.
    Apply(Operator, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Index(Effect),
    /// The callee is the first operand.
    Call(CallKind),
    /// Parentheses that keep the first result of a call.
    First,
    List,
    Record(Labels),
    Not,
    Negate,
    Length(Effect),
    Binary(Binary),
    Concat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    /// A helper that has no effect and one result.
    Pure,
    /// A known function with exactly one result.
    Single,
    /// A function that follows PureScript's conventions, so that it ignores surplus arguments.
    Ordinary,
    /// A Lua function, which may count its arguments and give any number of results.
    Foreign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    Eq,
    Ne,
    /// `Lt` and `Le` may meet NaN, so they have no opposite.
    Lt,
    Le,
    IntLt,
    IntLe,
    IntGt,
    IntGe,
    BitOr,
    BitXor,
    BitAnd,
    Shl,
    Shr,
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    /// `%` with a divisor that may be zero.
    RaisingMod,
    Pow,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub params: Vec<Local>,
    pub body: Block,
    /// The syntax levels that it takes.
    pub depth: u32,
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    Local(Vec<Local>, Vec<Expr>),
    /// The targets, and then the values.
    Assign(usize, Vec<Expr>),
    Call(Expr),
    Return(Vec<Expr>),
    If(Expr, Block, Block),
    While(Expr, Block),
    /// The first value, the last, and the step.
    For(Local, Vec<Expr>, Block),
    /// `repeat ... until true`.
    Once(Block),
    Break,
    /// A block that [`Stmt::Goto`] leaves.
    Labelled(Exit, Block),
    Goto(Exit),
}

/// What is known about each local of one binding.
#[derive(Debug, Default)]
pub struct Locals(Vec<LocalInfo>);

#[derive(Clone, Debug, Default)]
pub struct LocalInfo {
    pub name: Option<Text>,
    /// How often it is read or assigned.
    pub mentions: u32,
    /// An inner function mentions it.
    pub captured: bool,
}

impl Locals {
    pub fn add(&mut self, name: Option<Text>) -> Local {
        self.0.push(LocalInfo { name, ..LocalInfo::default() });
        Local(self.0.len() as u32 - 1, SourcePos::UNKNOWN)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn mention(&mut self, local: Local) -> Expr {
        self[local].mentions += 1;
        Expr::Local(local)
    }

    /// Takes back the mentions in an expression that is dropped.
    pub fn forget(&mut self, expr: &Expr) {
        expr.walk(&mut |expr| {
            if let Expr::Local(local) = expr {
                self[*local].mentions -= 1;
            }
        });
    }
}

impl std::ops::Index<Local> for Locals {
    type Output = LocalInfo;

    fn index(&self, local: Local) -> &LocalInfo {
        &self.0[local.0 as usize]
    }
}

impl std::ops::IndexMut<Local> for Locals {
    fn index_mut(&mut self, local: Local) -> &mut LocalInfo {
        &mut self.0[local.0 as usize]
    }
}

impl Binary {
    /// The comparison with the opposite result.
    pub fn negated(self) -> Option<Binary> {
        Some(match self {
            Binary::Eq => Binary::Ne,
            Binary::Ne => Binary::Eq,
            Binary::IntLt => Binary::IntGe,
            Binary::IntLe => Binary::IntGt,
            Binary::IntGt => Binary::IntLe,
            Binary::IntGe => Binary::IntLt,
            _ => return None,
        })
    }
}

impl Operator {
    pub fn effect(self) -> Effect {
        match self {
            Operator::Index(effect) | Operator::Length(effect) => effect,
            Operator::Call(CallKind::Pure) => Effect::None,
            Operator::Call(_) | Operator::Binary(Binary::RaisingMod) => Effect::Any,
            _ => Effect::None,
        }
    }
}

impl Expr {
    pub const TRUE: Expr = Expr::Literal(Literal::Boolean(true));
    pub const FALSE: Expr = Expr::Literal(Literal::Boolean(false));
    pub const NIL: Expr = Expr::Literal(Literal::Nil);

    pub fn int(value: i64) -> Expr {
        Expr::Literal(Literal::Int(value))
    }

    pub fn string(text: Text) -> Expr {
        Expr::Literal(Literal::String(text))
    }

    pub fn host(name: Text) -> Expr {
        Expr::Host(name, SourcePos::UNKNOWN)
    }

    pub fn helper(helper: Helper) -> Expr {
        Expr::Symbol(Symbol::Helper(helper))
    }

    pub fn under(self, operator: Operator) -> Expr {
        Expr::Apply(operator, vec![self])
    }

    pub fn binary(self, operator: Binary, right: Expr) -> Expr {
        Expr::Apply(Operator::Binary(operator), vec![self, right])
    }

    /// A read of something that never changes.
    pub fn field(self, key: Expr) -> Expr {
        Expr::Apply(Operator::Index(Effect::None), vec![self, key])
    }

    pub fn call(self, kind: CallKind, arguments: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::Apply(Operator::Call(kind), std::iter::once(self).chain(arguments).collect())
    }

    pub fn operands(&self) -> &[Expr] {
        match self {
            Expr::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    /// Takes the place of `mention`. A name alone is now an operand there. In an operation, the first name keeps any
    /// position that it has.
    pub fn inherit_position(&mut self, mention: &Expr) {
        let Expr::Local(Local(_, pos)) = *mention else { return };
        let (is_alone, mut first) = (self.operands().is_empty(), self);
        while let Expr::Apply(_, operands) = first {
            let Some(operand) = operands.first_mut() else { return };
            first = operand;
        }
        if let Expr::Local(Local(_, own))
        | Expr::Symbol(Symbol::Global(Global(_, own)))
        | Expr::Host(_, own) = first
        {
            *own = if is_alone { pos.or(*own) } else { own.or(pos) };
        }
    }

    /// The most that evaluating it may do.
    pub fn effect(&self) -> Effect {
        match self {
            Expr::Slot(_) | Expr::Host(..) => Effect::Ordered,
            Expr::Apply(operator, operands) => {
                operands.iter().map(Expr::effect).fold(operator.effect(), Effect::max)
            }
            _ => Effect::None,
        }
    }

    /// Visits this expression and those inside it, in functions too.
    pub fn walk(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        match self {
            Expr::Function(function) => function.body.iter().for_each(|stmt| stmt.walk(visit)),
            _ => self.operands().iter().for_each(|operand| operand.walk(visit)),
        }
    }

    /// Like [`Expr::walk`], but parents come last.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        match self {
            Expr::Function(function) => function.body.iter_mut().for_each(|stmt| stmt.walk_mut(visit)),
            Expr::Apply(_, operands) => operands.iter_mut().for_each(|operand| operand.walk_mut(visit)),
            _ => {}
        }
        visit(self);
    }

    /// Whether it reads a local that no function captures.
    pub fn reads(&self, local: Local) -> bool {
        match self {
            Expr::Local(other) => *other == local,
            _ => self.operands().iter().any(|operand| operand.reads(local)),
        }
    }
}

/// Defines the shared and the mutable form of the accessors of a statement's parts.
macro_rules! parts {
    ($exprs:ident, $blocks:ident, $walk:ident, $one:ident $(, $mut:tt)?) => {
        /// The expressions of this statement itself.
        pub fn $exprs(&$($mut)? self) -> &$($mut)? [Expr] {
            match self {
                Stmt::Local(_, exprs) | Stmt::Assign(_, exprs) | Stmt::Return(exprs) | Stmt::For(_, exprs, _) => exprs,
                Stmt::Call(expr) | Stmt::If(expr, ..) | Stmt::While(expr, _) => std::slice::$one(expr),
                Stmt::Once(_) | Stmt::Break | Stmt::Labelled(..) | Stmt::Goto(_) => &$($mut)? [],
            }
        }

        pub fn $blocks(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Block> {
            let (first, second) = match self {
                Stmt::If(_, yes, no) => (Some(yes), Some(no)),
                Stmt::While(_, body) | Stmt::For(.., body) | Stmt::Once(body) | Stmt::Labelled(_, body) => {
                    (Some(body), None)
                }
                _ => (None, None),
            };
            first.into_iter().chain(second)
        }

        /// Visits every expression inside this statement, in functions too.
        pub fn $walk(&$($mut)? self, visit: &mut impl FnMut(&$($mut)? Expr)) {
            for expr in self.$exprs() {
                expr.$walk(visit);
            }
            for stmt in self.$blocks().flatten() {
                stmt.$walk(visit);
            }
        }
    };
}

impl Stmt {
    pub fn assign(target: Expr, value: Expr) -> Stmt {
        Stmt::Assign(1, vec![target, value])
    }

    /// Turns round an `if` that has only an `else`.
    pub fn lead_with_statements(&mut self) {
        if let Stmt::If(condition, yes, no) = self
            && yes.is_empty()
            && !no.is_empty()
        {
            std::mem::swap(yes, no);
            *condition = std::mem::replace(condition, Expr::NIL).under(Operator::Not);
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Stmt::While(..) | Stmt::For(..))
    }

    /// How many jumps to `exit` it holds.
    pub fn gotos(&self, exit: Exit) -> usize {
        match self {
            Stmt::Goto(target) => usize::from(*target == exit),
            _ => self.blocks().flatten().map(|stmt| stmt.gotos(exit)).sum(),
        }
    }

    parts!(exprs, blocks, walk, from_ref);
    parts!(exprs_mut, blocks_mut, walk_mut, from_mut, mut);
}
