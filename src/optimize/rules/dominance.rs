//! Decides whether a rule's right side is at least as good as its left, whatever the variables stand for.

use egg::{ENodeOrVar, Id, PatternAst};

use super::{Condition, holes, variable};
use crate::ir::{Literal, Prim};
use crate::optimize::extract::cost::Price;
use crate::optimize::extract::size;
use crate::optimize::graph::language::{Node, Operator};

/// The cost that the rule saves, if its right side is cheaper, and neither slower nor larger.
pub fn gain(left: &PatternAst<Node>, right: &PatternAst<Node>, conditions: &[Condition]) -> Option<f64> {
    let uses = |side: &PatternAst<Node>, part| side.iter().filter(|other| *other == part).count();
    let saved = |price| {
        let cost = |pattern| Side { pattern, conditions }.cost(pattern.root(), price);
        cost(left) - cost(right)
    };
    let repeats =
        right.iter().any(|part| matches!(part, ENodeOrVar::Var(_)) && uses(right, part) > uses(left, part));
    let is_no_worse = [Price(0.0), Price(1e6)].into_iter().all(|extreme| saved(extreme) >= 0.0);
    Some(saved(Price::FLOOR)).filter(|&gain| gain > 0.0 && is_no_worse && !repeats)
}

struct Side<'a> {
    pattern: &'a PatternAst<Node>,
    conditions: &'a [Condition],
}

impl Side<'_> {
    fn cost(&self, at: Id, price: Price) -> f64 {
        let leaf = |op| price.of_node(&Node::new(op, &[]), |_| false);
        match &self.pattern[at] {
            // A label is as long in quotes as it is after a dot.
            ENodeOrVar::ENode(Node { op: op @ Operator::Literal(Literal::String(text)), .. })
                if holes::is_label_hole(*text) =>
            {
                f64::from(price.0) * size::of_node(*op, 0) as f64
            }
            _ if self.is_constant(at) => leaf(Operator::Literal(Literal::Nil)),
            ENodeOrVar::Var(_) => leaf(Operator::Var(0)),
            ENodeOrVar::ENode(node) => {
                let operands: f64 = node.children.iter().map(|&child| self.cost(child, price)).sum();
                operands + price.of_node(node, |child| self.is_constant(child))
            }
        }
    }

    /// Whether the part folds to a literal.
    fn is_constant(&self, at: Id) -> bool {
        match &self.pattern[at] {
            ENodeOrVar::Var(var) => self
                .conditions
                .iter()
                .any(|it| matches!(*it, Condition::Constant(position) if variable(position) == *var)),
            ENodeOrVar::ENode(node) => match node.op {
                Operator::Literal(_) => true,
                Operator::Prim(prim) => {
                    Prim::SCALAR.iter().any(|entry| entry.0 == prim)
                        && node.children.iter().all(|&child| self.is_constant(child))
                }
                _ => false,
            },
        }
    }
}
