//! The one account of size: an estimate of the bytes of Lua that are printed.

use egg::Id;

use super::cost;
use crate::ir::{Binding, Body, Ctor, Global, Literal, Op, Piece, Prim, RawLua, Term, Text, Value, Var};
use crate::optimize::graph::language::{Mark, Node, Operator};
use crate::optimize::names;

/// A size, or a difference of two.
pub type Bytes = i64;

/// What a node of `--growth-floor` stands for.
pub const NODE: Bytes = 8;
/// A variable's name, where it is used.
pub const MENTION: Bytes = 4;
/// `local v = ` on a line of its own. A result that is used once is printed at its use, and needs none.
const LOCAL: Bytes = 24;
/// What the second use of a value adds: a variable, and both its mentions.
pub const NAMING: Bytes = LOCAL + 2 * MENTION;
/// Declaring the results of a branch before it, and leaving it to go on.
pub const MEETING: Bytes = 40;
/// `, ` or a pair of brackets.
const OPERAND: Bytes = 2;

/// The size of one node with this many operands and binders, without theirs.
pub fn of_node(op: Operator, operands: usize) -> Bytes {
    let text = |text: Text| text.as_bytes().len() as Bytes;
    // Only a type that other Lua can see has its module in its tags, and which do is not known yet.
    let tag = |ctor: Ctor| text(ctor.name()) + (text(ctor.data.module) + text(ctor.data.name) + 4) * 3 / 4;
    let operands = operands as Bytes;
    let own = match op {
        Operator::Var(_) => MENTION,
        Operator::Literal(Literal::String(string)) => text(string) + 2,
        Operator::Literal(Literal::Int(int)) => {
            int.unsigned_abs().checked_ilog10().map_or(1, |log| log + 1).into()
        }
        Operator::Literal(_) => 4,
        Operator::Global(global) => names::printed_length(global) as Bytes,
        Operator::Forced(global) | Operator::Op(Op::Force(global)) => {
            2 * names::printed_length(global) as Bytes + 12
        }
        Operator::Op(Op::Load(global) | Op::Store(global)) => names::printed_length(global) as Bytes + 4,
        Operator::Prim(prim) => match prim {
            Prim::Construct(ctor) if operands == 0 => text(ctor.data.module) + text(ctor.name()) + 1,
            Prim::Construct(ctor) if ctor.is_product() => 2,
            Prim::Construct(ctor) | Prim::Is(ctor) => tag(ctor) + 6,
            Prim::Record(labels) => labels.as_slice().iter().map(|&label| text(label) + 3).sum::<Bytes>() + 2,
            Prim::Set(labels) => labels.as_slice().iter().map(|&label| text(label) + 12).sum::<Bytes>() + 24,
            Prim::Delete(label) => text(label) + 40,
            Prim::RecordSet | Prim::RecordDelete => 40,
            Prim::Get(label) => text(label) - 1,
            _ if prim.is_wrap() => 24,
            Prim::IntMulWrap => 26,
            Prim::Not | Prim::Field(..) | Prim::Array => 2,
            _ if prim.is_constant_time() && cost::time(op, 2) < cost::CALL => 0,
            _ => 10,
        },
        Operator::Closure(_) | Operator::Lambda(_) => 28 + MENTION * operands,
        Operator::Values => 7,
        Operator::Apply | Operator::Call => 0,
        // A read is mostly `table.key`, whose dot takes the place of the quotes.
        Operator::Op(Op::Pin | Op::Coerce | Op::Read) => return 0,
        Operator::Op(Op::Write | Op::LuaAssign) => 8,
        Operator::Op(_) => 4,
        Operator::If => 26,
        Operator::Case => 4,
        Operator::Arm(ctor) => return 34 + tag(ctor) + MENTION * operands,
        Operator::Join(_) => 48 + MENTION * operands,
        Operator::Loop(..) => 40 + MENTION * operands,
        Operator::Jump(_) => 20 + 2 * MENTION * operands,
        Operator::Fail => 16,
        Operator::LetValues if operands > 1 => LOCAL + MENTION * operands,
        Operator::LetValues | Operator::Alternative(..) | Operator::Deferred(_) | Operator::Same => return 0,
    };
    own + OPERAND * operands
}

/// The size of a node, with what `operand` gives for each of its children.
pub fn with_operands(node: &Node, operand: impl FnMut(Id) -> Bytes) -> Bytes {
    of_node(node.op, node.width()) + node.children.iter().copied().map(operand).sum::<Bytes>()
}

/// How often a value that is not yet in a variable has been used.
#[derive(Clone, Copy, PartialEq)]
pub enum Uses {
    Never,
    Once,
    Named,
}

impl Uses {
    /// Notes another use, and gives its size. The first is free, since the value is printed there.
    pub fn add(&mut self) -> Bytes {
        let (next, size) = match self {
            Uses::Never => (Uses::Once, 0),
            Uses::Once => (Uses::Named, NAMING),
            Uses::Named => (Uses::Named, MENTION),
        };
        *self = next;
        size
    }
}

/// What is printed for a variable.
#[derive(Clone, Copy)]
enum Printed {
    Value(Uses),
    /// A name or a literal of this size, each time.
    Alias(u16),
}

/// Adds up the nodes of a term, as some walk meets them, parents first.
#[derive(Default)]
pub struct Meter {
    pub total: Bytes,
    /// By variable.
    printed: Vec<Printed>,
}

impl Meter {
    pub fn term(&mut self, term: &Term) {
        let (op, operands) = Operator::of_term(term);
        self.total += of_node(op, operands);
        if passed_on(term).is_some() {
            self.total -= of_node(Operator::Values, operands);
        }
        match term {
            Term::LetValues(_, first, _) if end(first).children().next().is_some() => self.total += MEETING,
            Term::LetValues(vars, first, _) => {
                if let Term::Values(values) = end(first) {
                    self.total -= of_node(Operator::Values, values.len());
                }
                let is_alias = |value: &&Value| value.is_free_to_repeat() && !matches!(value, Value::Var(_));
                match (&vars[..], end(first).only_value().filter(is_alias).map(of_value)) {
                    (&[var], Some(size)) => {
                        self.total -= size;
                        self.note(var, Printed::Alias(size.try_into().unwrap_or(u16::MAX)));
                    }
                    (&[var], None) => self.note(var, Printed::Value(Uses::Never)),
                    _ => {}
                }
            }
            Term::Case(_, arms, _) => {
                for arm in arms {
                    self.total += of_node(Operator::Arm(arm.ctor), arm.fields.len());
                    arm.fields.iter().for_each(|&field| self.note(field, Printed::Value(Uses::Never)));
                }
            }
            _ => {}
        }
    }

    fn note(&mut self, var: Var, printed: Printed) {
        let id = var.id as usize;
        self.printed.resize(self.printed.len().max(id + 1), Printed::Value(Uses::Named));
        self.printed[id] = printed;
    }

    pub fn value(&mut self, value: &Value) {
        self.total += match value {
            Value::Var(var) => match self.printed.get_mut(var.id as usize) {
                Some(Printed::Value(uses)) => uses.add(),
                Some(Printed::Alias(size)) => Bytes::from(*size),
                None => MENTION,
            },
            Value::Literal(literal) => of_node(Operator::Literal(*literal), 0),
            Value::Global(global) => of_node(Operator::Global(*global), 0),
            Value::Prim(prim, operands) => of_node(Operator::Prim(*prim), operands.len()),
            Value::Lambda(lambda) => of_node(Operator::Lambda(Mark::default()), lambda.params.len()),
        }
    }
}

/// The statement of a term that only passes its result on, and so is printed as that statement.
fn passed_on(term: &Term) -> Option<&Term> {
    let Term::LetValues(vars, first, rest) = term else { return None };
    let (Term::Call(..) | Term::Op(..), Term::Values(values)) = (&**first, &**rest) else { return None };
    match (&vars[..], &values[..]) {
        ([], []) => Some(first),
        ([var], [Value::Var(result)]) if var == result => Some(first),
        _ => None,
    }
}

/// What comes after the term's statements, which are printed in line.
fn end(mut term: &Term) -> &Term {
    while let Term::LetValues(_, _, rest) = term {
        term = passed_on(term).unwrap_or(rest);
    }
    term
}

pub fn of_term(term: &Term) -> Bytes {
    let mut meter = Meter::default();
    term.walk(&mut |term| {
        meter.term(term);
        term.operands().for_each(|operand| operand.walk(&mut |value| meter.value(value)));
    });
    meter.total
}

pub fn of_value(value: &Value) -> Bytes {
    let mut meter = Meter::default();
    value.walk(&mut |value| meter.value(value));
    meter.total
}

/// What a binding takes besides its term.
pub fn of_header(name: Global) -> Bytes {
    names::printed_length(name) as Bytes
}

pub fn of_binding(name: Global, binding: &Binding) -> Bytes {
    of_header(name)
        + match &binding.body {
            Body::Term(term) | Body::Lazy(term) => of_term(term),
            Body::Lua(lua) | Body::Statements(lua) => of_lua(lua),
            Body::Slot => 0,
        }
}

/// What a form really adds, if its alternative would keep so much other code alive. That may live on anyway, so it
/// never cancels all of the growth.
pub fn net(growth: Bytes, kept_alive: Bytes) -> Bytes {
    (growth - kept_alive).max(growth / 8)
}

pub fn of_lua(lua: &RawLua) -> Bytes {
    let piece = |piece: &Piece| match piece {
        Piece::Source(source) => source.len(),
        Piece::Global(global) => names::printed_length(*global),
    };
    lua.pieces.iter().map(piece).sum::<usize>() as Bytes
}
