//! Terms and values.

use super::{Ctor, Global, Literal, Op, Prim, SourcePos, Text};

/// A local variable. Within one binding each is bound once, and the ids are small and dense enough to index
/// a vector. The name is only a hint for output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var {
    pub id: u32,
    pub name: Option<Text>,
    pub pos: SourcePos,
}

impl Var {
    pub const fn new(id: u32, name: Option<Text>) -> Var {
        Var { id, name, pos: SourcePos::UNKNOWN }
    }
}

/// Names a `Join` or a `Loop`. Labels and variables draw their ids from one [`VarSupply`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

/// Hands out the ids of one binding.
#[derive(Clone, Debug, Default)]
pub struct VarSupply {
    next: u32,
}

impl VarSupply {
    /// A supply whose ids `term` does not use.
    pub fn after(term: &Term) -> Self {
        let mut next = 0;
        term.walk(&mut |term| {
            term.for_each_binder(|var| next = next.max(var.id + 1));
            if let Term::Join(label, ..) | Term::Loop(label, ..) = term {
                next = next.max(label.0 + 1);
            }
            for value in term.operands() {
                value.walk(&mut |value| {
                    if let Value::Lambda(lambda) = value {
                        lambda.params.iter().for_each(|var| next = next.max(var.id + 1));
                    }
                });
            }
        });
        VarSupply { next }
    }

    pub fn var(&mut self, name: Option<Text>) -> Var {
        Var::new(self.label().0, name)
    }

    pub fn label(&mut self) -> Label {
        self.next += 1;
        Label(self.next - 1)
    }

    /// One more than the largest id handed out.
    pub fn count(&self) -> usize {
        self.next as usize
    }
}

/// A total expression: evaluating it has no effect and cannot fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Var(Var),
    Literal(Literal),
    /// A binding that is initialised by the time this is evaluated.
    Global(Global),
    Prim(Prim, Vec<Value>),
    Lambda(Box<Lambda>),
}

/// A Lua function. PureScript's take one parameter, and an effect takes none. As in Lua, a call's missing
/// arguments are `nil`, and its surplus ones are dropped.
#[derive(Clone, Debug, PartialEq)]
pub struct Lambda {
    pub params: Vec<Var>,
    pub body: Term,
}

/// An ordered computation with any number of results.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Values(Vec<Value>),
    Call(Value, Vec<Value>),
    Op(Op, Vec<Value>),
    /// Runs the first term, binds its results, and goes on with the second. Missing results are `nil`, and
    /// surplus ones are dropped. No jump leaves the first term.
    LetValues(Vec<Var>, Box<Term>, Box<Term>),
    /// The condition is a Boolean.
    If(Value, Box<Term>, Box<Term>),
    /// Branches on the constructor of a sum. Without a default, one of the arms is sure to match.
    Case(Value, Vec<Arm>, Option<Box<Term>>),
    /// `Join(label, params, target, scope)` runs `scope`, in which a jump to `label` goes on with `target`.
    Join(Label, Vec<Var>, Box<Term>, Box<Term>),
    /// `Loop(label, params, initial, body)` runs `body`, in which a jump to `label` starts it again.
    Loop(Label, Vec<Var>, Vec<Value>, Box<Term>),
    /// Stands in tail position of its label's scope, outside any lambda, with one value per parameter.
    Jump(Label, Vec<Value>),
    /// Raises the value as it is, like Lua's `error(value, 0)`.
    Fail(Value, SourcePos),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub ctor: Ctor,
    /// One variable per field.
    pub fields: Vec<Var>,
    pub body: Term,
}

impl Value {
    pub fn lambda(params: Vec<Var>, body: Term) -> Value {
        Value::Lambda(Box::new(Lambda { params, body }))
    }

    /// Whether it is printed in place of a variable that holds it.
    pub fn is_free_to_repeat(&self) -> bool {
        const SHORT_STRING: usize = 12;
        match self {
            Value::Literal(Literal::String(text)) => text.as_bytes().len() <= SHORT_STRING,
            Value::Var(_) | Value::Literal(_) | Value::Global(_) => true,
            Value::Prim(..) | Value::Lambda(_) => false,
        }
    }

    /// Visits this value and its operands, parents first, without entering lambdas.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Value)) {
        visit(self);
        if let Value::Prim(_, operands) = self {
            operands.iter().for_each(|operand| operand.walk(visit));
        }
    }

    #[inline]
    fn for_each_lambda<'a>(&'a self, visit: &mut impl FnMut(&'a Lambda)) {
        match self {
            Value::Lambda(lambda) => visit(lambda),
            Value::Prim(_, operands) => operands.iter().for_each(|operand| operand.for_each_lambda(visit)),
            Value::Var(_) | Value::Literal(_) | Value::Global(_) => {}
        }
    }

    /// Like [`Value::walk`], but operands come first, so that what `visit` writes is not visited again.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Value)) {
        if let Value::Prim(_, operands) = self {
            operands.iter_mut().for_each(|operand| operand.walk_mut(visit));
        }
        visit(self);
    }

    /// The number of IR nodes.
    pub fn size(&self) -> usize {
        match self {
            Value::Var(_) | Value::Literal(_) | Value::Global(_) => 1,
            Value::Prim(_, operands) => 1 + operands.iter().map(Value::size).sum::<usize>(),
            Value::Lambda(lambda) => 1 + lambda.body.size(),
        }
    }
}

/// Defines the shared and the mutable form of the accessors of a term's parts.
macro_rules! parts {
    ($operands:ident, $children:ident, $deref:ident $(, $mut:tt)?) => {
        /// The values that this node itself evaluates, in order.
        pub fn $operands(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Value> {
            let (first, rest): (Option<&$($mut)? Value>, &$($mut)? [Value]) = match self {
                Term::Values(values) | Term::Op(_, values) | Term::Jump(_, values) | Term::Loop(_, _, values, _) => {
                    (None, values)
                }
                Term::Call(callee, arguments) => (Some(callee), arguments),
                Term::If(value, ..) | Term::Case(value, ..) | Term::Fail(value, _) => (Some(value), &$($mut)? []),
                Term::LetValues(..) | Term::Join(..) => (None, &$($mut)? []),
            };
            first.into_iter().chain(rest)
        }

        /// The terms directly below this one, in the order in which they can run. Lambdas are not entered.
        pub fn $children(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Term> {
            let (arms, first, second): (&$($mut)? [Arm], Option<&$($mut)? Term>, Option<&$($mut)? Term>) = match self {
                Term::LetValues(_, first, second) | Term::If(_, first, second) | Term::Join(_, _, second, first) => {
                    (&$($mut)? [], Some(first), Some(second))
                }
                Term::Case(_, arms, default) => (arms, default.$deref(), None),
                Term::Loop(.., body) => (&$($mut)? [], Some(body), None),
                Term::Values(_) | Term::Call(..) | Term::Op(..) | Term::Jump(..) | Term::Fail(..) => {
                    (&$($mut)? [], None, None)
                }
            };
            arms.into_iter().map(|arm| &$($mut)? arm.body).chain(first).chain(second)
        }
    };
}

impl Term {
    pub fn value(value: Value) -> Term {
        Term::Values(vec![value])
    }

    pub fn bind(vars: Vec<Var>, first: Term, rest: Term) -> Term {
        Term::LetValues(vars, Box::new(first), Box::new(rest))
    }

    pub fn branch(condition: Value, yes: Term, no: Term) -> Term {
        Term::If(condition, Box::new(yes), Box::new(no))
    }

    pub fn fail(value: Value) -> Term {
        Term::Fail(value, SourcePos::UNKNOWN)
    }

    /// The value, if the term is nothing else.
    pub fn only_value(&self) -> Option<&Value> {
        let Term::Values(values) = self else { return None };
        if let [only] = &values[..] { Some(only) } else { None }
    }

    /// Moves the term out, leaving one with no results.
    pub fn take(&mut self) -> Term {
        std::mem::replace(self, Term::Values(Vec::new()))
    }

    parts!(operands, children, as_deref);
    parts!(operands_mut, children_mut, as_deref_mut, mut);

    /// The variables that this node itself binds.
    pub fn for_each_binder(&self, mut visit: impl FnMut(Var)) {
        match self {
            Term::LetValues(vars, ..) | Term::Join(_, vars, ..) | Term::Loop(_, vars, ..) => {
                vars.iter().copied().for_each(visit);
            }
            Term::Case(_, arms, _) => arms.iter().flat_map(|arm| &arm.fields).for_each(|&var| visit(var)),
            _ => {}
        }
    }

    /// Visits this term and every term inside it, in lambdas too, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        visit(self);
        self.operands().for_each(|operand| operand.for_each_lambda(&mut |lambda| lambda.body.walk(visit)));
        self.children().for_each(|child| child.walk(visit));
    }

    /// Like [`Term::walk`], but parents come last, so that what `visit` writes is not visited again.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Term)) {
        for operand in self.operands_mut() {
            operand.walk_mut(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    lambda.body.walk_mut(visit);
                }
            });
        }
        self.children_mut().for_each(|child| child.walk_mut(visit));
        visit(self);
    }

    /// Visits every value inside this term, in lambdas too.
    pub fn walk_values<'a>(&'a self, visit: &mut impl FnMut(&'a Value)) {
        self.walk(&mut |term| term.operands().for_each(|operand| operand.walk(visit)));
    }

    /// Like [`Term::walk_values`], but what `visit` writes is not visited again.
    pub fn walk_values_mut(&mut self, visit: &mut impl FnMut(&mut Value)) {
        self.walk_mut(&mut |term| term.operands_mut().for_each(|operand| operand.walk_mut(visit)));
    }

    /// Visits each mention of a binding.
    pub fn for_each_global(&self, visit: &mut impl FnMut(Global)) {
        self.walk(&mut |term| {
            if let Term::Op(op, _) = term
                && let Some(global) = op.global()
            {
                visit(global);
            }
            for operand in term.operands() {
                operand.walk(&mut |value| {
                    if let Value::Global(global) = value {
                        visit(*global);
                    }
                });
            }
        });
    }

    /// The number of IR nodes, which is what the growth budget counts.
    pub fn size(&self) -> usize {
        1 + self.operands().map(Value::size).sum::<usize>() + self.children().map(Term::size).sum::<usize>()
    }
}
