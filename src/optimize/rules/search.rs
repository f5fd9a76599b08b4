//! Turns the sides of a first-order rule into the patterns that the matcher searches for.

use egg::{ENodeOrVar, Id, Language, PatternAst};
use rustc_hash::FxHashMap;

use super::{CallPattern, Replacement, holes};
use crate::ir::{Global, Lambda, Term, Value, Var};
use crate::optimize::graph::language::{Ids, Node, Operator};

/// The rule as the builder applies it, if it is first order.
pub fn for_builder([left, right]: &[Lambda; 2], is_two_way: bool) -> Option<(PatternAst<Node>, Replacement)> {
    let search = pattern(left)?;
    let replacement = match root(&search)? {
        // The builder always takes a rule about a call, so the two directions would undo each other.
        Operator::Apply if !is_two_way && !holes::has_holes(&search) => {
            let (head, arity) = spine(&search, search.root())?;
            Replacement::Code { head, arity }
        }
        root @ (Operator::Prim(_) | Operator::If) => {
            Replacement::Pattern(plain_replacement(&search, right, root)?)
        }
        _ => return None,
    };
    Some((search, replacement))
}

/// Whether an inner call stands under a primitive or beside another, and so may not be the statement just before.
pub fn has_calls_aside(pattern: &PatternAst<Node>) -> bool {
    let is_call = |at: Id| matches!(pattern[at], ENodeOrVar::ENode(Node { op: Operator::Apply, .. }));
    pattern.iter().any(|part| match part {
        ENodeOrVar::ENode(Node { op: Operator::Apply, children, .. }) => {
            let mut earlier =
                std::iter::successors(Some(children[0]), |&at| pattern[at].children().first().copied());
            is_call(children[1]) && earlier.any(|at| is_call(at) && is_call(pattern[at].children()[1]))
        }
        part => part.children().iter().copied().any(is_call),
    })
}

/// The right side of a rule about a value or a branch, if it is first order and keeps terms and values apart.
fn plain_replacement(search: &PatternAst<Node>, right: &Lambda, root: Operator) -> Option<PatternAst<Node>> {
    let replacement = pattern(right)?;
    let mut roles = FxHashMap::default();
    let is_term = root == Operator::If;
    (sorted(search, search.root(), is_term, &mut roles)
        && sorted(&replacement, replacement.root(), is_term, &mut roles))
    .then_some(replacement)
}

/// Whether `if` stands only where a term does, nothing is called, and no term is used as a value.
fn sorted(pattern: &PatternAst<Node>, at: Id, is_term: bool, roles: &mut FxHashMap<egg::Var, bool>) -> bool {
    match &pattern[at] {
        ENodeOrVar::Var(var) => !*roles.entry(*var).or_insert(is_term) || is_term,
        ENodeOrVar::ENode(node) => {
            let (terms, values) = node.split();
            node.op != Operator::Apply
                && (is_term || node.op != Operator::If)
                && values.iter().all(|&value| sorted(pattern, value, false, roles))
                && terms.iter().all(|&term| sorted(pattern, term, true, roles))
        }
    }
}

/// The side as a tree, with the lets that the reader made for nested calls put back in place.
fn pattern(side: &Lambda) -> Option<PatternAst<Node>> {
    let mut tree = Tree { pattern: PatternAst::default(), params: &side.params, bound: FxHashMap::default() };
    tree.term(&side.body)?;
    Some(tree.pattern)
}

struct Tree<'a> {
    pattern: PatternAst<Node>,
    params: &'a [Var],
    bound: FxHashMap<u32, &'a Term>,
}

impl<'a> Tree<'a> {
    fn term(&mut self, term: &'a Term) -> Option<Id> {
        let (op, children) = match term {
            Term::Values(values) if values.len() == 1 => return self.value(&values[0]),
            Term::LetValues(vars, first, rest) if vars.len() == 1 => {
                self.bound.insert(vars[0].id, first);
                return self.term(rest).filter(|_| !self.bound.contains_key(&vars[0].id));
            }
            Term::Call(_, arguments) if arguments.len() == 1 => {
                (Operator::Apply, term.operands().map(|value| self.value(value)).collect::<Option<Ids>>()?)
            }
            Term::If(condition, yes, no) => {
                (Operator::If, Ids::from_slice(&[self.term(yes)?, self.term(no)?, self.value(condition)?]))
            }
            _ => return None,
        };
        Some(self.pattern.add(ENodeOrVar::ENode(Node::new(op, &children))))
    }

    fn value(&mut self, value: &'a Value) -> Option<Id> {
        let node = match value {
            Value::Var(var) => {
                return match self.params.iter().position(|param| param.id == var.id) {
                    Some(position) => {
                        Some(self.pattern.add(ENodeOrVar::Var(holes::variable_for(*var, position as u32))))
                    }
                    None => self.bound.remove(&var.id).and_then(|term| self.term(term)),
                };
            }
            Value::Literal(literal) => Node::new(Operator::Literal(*literal), &[]),
            Value::Global(global) => Node::new(Operator::Global(*global), &[]),
            Value::Prim(prim, operands) => {
                let operands: Ids =
                    operands.iter().map(|operand| self.value(operand)).collect::<Option<_>>()?;
                Node::new(Operator::Prim(*prim), &operands)
            }
            Value::Lambda(_) => return None,
        };
        Some(self.pattern.add(ENodeOrVar::ENode(node)))
    }
}

/// The variables in the values that stand inside the branches of the pattern's `if`.
pub fn inner_tests(pattern: &PatternAst<Node>) -> Vec<egg::Var> {
    let Some(ENodeOrVar::ENode(root)) = pattern.last() else { return Vec::new() };
    let mut pending: Vec<(Id, bool)> = root.split().0.iter().map(|&branch| (branch, true)).collect();
    let mut found = Vec::new();
    while let Some((at, is_term)) = pending.pop() {
        match &pattern[at] {
            ENodeOrVar::Var(var) => found.extend((!is_term).then_some(*var)),
            ENodeOrVar::ENode(node) => {
                let terms = node.split().0.len();
                pending.extend(node.children.iter().enumerate().map(|(index, &part)| (part, index < terms)));
            }
        }
    }
    found
}

fn root(pattern: &PatternAst<Node>) -> Option<Operator> {
    match pattern.last()? {
        ENodeOrVar::ENode(node) => Some(node.op),
        ENodeOrVar::Var(_) => None,
    }
}

/// The function that a curried call starts from, and the number of its arguments.
fn spine(pattern: &PatternAst<Node>, at: Id) -> Option<(Global, usize)> {
    match &pattern[at] {
        ENodeOrVar::ENode(Node { op: Operator::Global(global), .. }) => Some((*global, 0)),
        ENodeOrVar::ENode(Node { op: Operator::Apply, children, .. }) => {
            spine(pattern, children[0]).map(|(global, arity)| (global, arity + 1))
        }
        _ => None,
    }
}

/// The calls that stand as an argument in the pattern.
pub fn nested_calls(pattern: &PatternAst<Node>) -> impl Iterator<Item = (Global, CallPattern<'_>)> {
    let operands = pattern.iter().flat_map(|node| match node {
        ENodeOrVar::ENode(Node { op: Operator::Apply, children, .. }) => &children[1..],
        ENodeOrVar::ENode(node) => &node.children[..],
        ENodeOrVar::Var(_) => &[],
    });
    operands.filter_map(move |&at| {
        let (callee, arity) = spine(pattern, at).filter(|call| call.1 > 0)?;
        Some((callee, CallPattern { pattern, at, arity }))
    })
}
