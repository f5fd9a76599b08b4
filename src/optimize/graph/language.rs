//! The e-graph's language: IR values and terms as nodes over e-classes.

use egg::{Id, Language};
use smallvec::SmallVec;

use crate::ir::{Ctor, Global, Label, Literal, Op, Prim, Term};

pub type Ids = SmallVec<[Id; 4]>;
/// The argument groups of a curried call.
pub type Groups = SmallVec<[Ids; 4]>;

/// A lambda of the program or of a rule, without its captured values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CodeId {
    pub unit: u32,
    pub index: u32,
}

/// A call that has a faster but larger form. Its class holds both, and extraction chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Choice {
    /// The callee's body, a rule's right side, an opened lambda, or a call of a specialised copy.
    Expanded,
    /// The call is kept.
    Kept,
}

/// How far a graph had grown at some moment. Older variables are bound outside whatever began then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mark {
    pub vars: u32,
    pub classes: u32,
}

/// Each variant lists its children. Terms come before values, and a binder is the class of its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operator {
    /// Variables are numbered in the order of their making, so an inner one has the greater number.
    Var(u32),
    Literal(Literal),
    Global(Global),
    /// A lazy binding whose initialiser is known to be total.
    Forced(Global),
    /// Operands.
    Prim(Prim),
    /// Captured values. The body stays closed until the closure is called or escapes.
    Closure(CodeId),
    /// A call proven total and constant in time: callee, arguments.
    Apply,
    /// The opened form of a function that escapes: body, parameters.
    Lambda(Mark),

    /// Results.
    Values,
    /// Callee, arguments.
    Call,
    /// Operands.
    Op(Op),
    /// First, rest, variables.
    LetValues,
    /// Yes, no, condition.
    If,
    /// Arms, any default, scrutinee.
    Case,
    /// Body, fields.
    Arm(Ctor),
    /// Target, scope, parameters.
    Join(Label),
    /// Body, parameters, initial values.
    Loop(Label, Mark),
    /// Arguments.
    Jump(Label),
    /// The value raised.
    Fail,
    /// A term. The node does nothing, but it keeps a union that holds at one site away from all others.
    Alternative(SiteId, Choice),
    /// The callee and the arguments of a site's call, with their lambdas closed. It is opened only if it is chosen.
    Deferred(SiteId),
    /// A term that can stand for this one. The converse may not hold, since this one may mention more variables.
    Same,
}

/// Tells apart equal nodes that stand behind different tests. Patterns ignore it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(u32);

impl Region {
    /// The region that belongs to this class alone.
    pub fn unique(class: Id) -> Region {
        Region(2 * usize::from(class) as u32 + 1)
    }

    /// The region of the branch with this number.
    pub fn of_scope(scope: u32) -> Region {
        Region(2 * scope + 2)
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub op: Operator,
    pub children: Ids,
    pub region: Region,
}

/// A few ids take less time to copy than to hand to `memcpy`.
#[inline]
pub fn ids(slice: &[Id]) -> Ids {
    let unused = Id::default();
    let inline = match *slice {
        [] => [unused; 4],
        [a] => [a, unused, unused, unused],
        [a, b] => [a, b, unused, unused],
        [a, b, c] => [a, b, c, unused],
        _ => return Ids::from_slice(slice),
    };
    Ids::from_buf_and_len(inline, slice.len())
}

/// egg clones each node that it is given, and a `SmallVec` clones element by element.
impl Clone for Node {
    fn clone(&self) -> Node {
        Node { op: self.op, children: ids(&self.children), region: self.region }
    }
}

impl Node {
    pub fn new(op: Operator, children: &[Id]) -> Node {
        Node { op, children: ids(children), region: Region::default() }
    }

    /// The children that are terms, and the rest.
    pub fn split(&self) -> (&[Id], &[Id]) {
        let terms = match self.op {
            Operator::LetValues | Operator::If | Operator::Join(_) => 2,
            Operator::Lambda(_)
            | Operator::Arm(_)
            | Operator::Loop(..)
            | Operator::Alternative(..)
            | Operator::Same => 1,
            Operator::Case => self.children.len() - 1,
            _ => 0,
        };
        self.children.split_at(terms)
    }

    /// The children that are variables bound here, and those that are values evaluated here.
    pub fn binders_and_operands(&self) -> (&[Id], &[Id]) {
        let values = self.split().1;
        values.split_at(match self.op {
            Operator::LetValues | Operator::Join(_) | Operator::Arm(_) | Operator::Lambda(_) => values.len(),
            Operator::Loop(..) => values.len() / 2,
            _ => 0,
        })
    }

    /// A name or a constant, which takes no work to evaluate.
    pub fn is_atom(&self) -> bool {
        self.op.is_leaf() || matches!(self.op, Operator::Prim(Prim::Construct(_))) && self.children.is_empty()
    }

    /// The number of its operands, or else of its binders.
    pub fn width(&self) -> usize {
        let (binders, operands) = self.binders_and_operands();
        binders.len().max(operands.len())
    }
}

impl Operator {
    /// The operator of a term's own node, and the number of its operands, or else of its binders.
    pub fn of_term(term: &Term) -> (Operator, usize) {
        let op = match term {
            Term::Values(_) => Operator::Values,
            Term::Call(..) => Operator::Call,
            Term::Op(op, _) => Operator::Op(*op),
            Term::LetValues(vars, ..) => return (Operator::LetValues, vars.len()),
            Term::If(..) => Operator::If,
            Term::Case(..) => Operator::Case,
            Term::Join(label, params, ..) => return (Operator::Join(*label), params.len()),
            Term::Loop(label, ..) => Operator::Loop(*label, Mark::default()),
            Term::Jump(label, _) => Operator::Jump(*label),
            Term::Fail(..) => Operator::Fail,
        };
        (op, term.operands().size_hint().0)
    }

    pub fn is_value(self) -> bool {
        self < Operator::Values
    }

    /// A term that has no branches of its own. A site counts as its call.
    pub fn is_statement(self) -> bool {
        matches!(self, Operator::Values | Operator::Call | Operator::Op(_) | Operator::Alternative(..))
    }

    pub fn is_leaf(self) -> bool {
        matches!(self, Operator::Var(_) | Operator::Literal(_) | Operator::Global(_))
    }
}

impl Language for Node {
    /// egg keeps a set of classes for each of these, which no searcher here reads. So there is only one.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Self) -> bool {
        self.op == other.op && self.children.len() == other.children.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}
