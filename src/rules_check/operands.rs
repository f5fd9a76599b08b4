//! Draws the operands of a rule, within its conditions.

use super::sample::{INT, Manners, Sampler};
use super::typing::{Node, Scalar};
use crate::ir::{Literal, Prim, Term, Text, Value};
use crate::optimize::{Condition, PatternRule};

/// Small enough that a sum of three can still be wrapped.
const WIDE_INT: (i64, i64) = (-(1 << 49), 1 << 49);

pub fn name(rule: &PatternRule, position: usize) -> String {
    format!("?{}", rule.left.params[position].name.unwrap_or_else(|| Text::new("")))
}

pub fn draw(rule: &PatternRule, sampler: &mut Sampler, position: usize) -> Term {
    let ty = sampler.typing.operands[position];
    if *sampler.typing.graph.node(ty) == Node::Scalar(Scalar::Int) {
        return Term::value(Value::Literal(sampler.dice.int(range(rule, position))));
    }
    let mut manners = Manners { name: Some(Text::new(name(rule, position))), ..Manners::default() };
    for condition in &rule.conditions {
        // With no arguments it is an action, and running it is the call that has to behave.
        match *condition {
            Condition::Pure(at, calls) if at == position => manners.pure_calls = calls.max(1),
            Condition::Total(at, calls) | Condition::TotalUntilRun { function: at, arity: calls, .. }
                if at == position =>
            {
                manners.total_calls = calls.max(1)
            }
            _ => {}
        }
    }
    sampler.draw(ty, manners)
}

/// An operand that is only added up may be an exact intermediate result, which can pass 32 bits. Conditions that
/// nothing meets are left to [`meet_conditions`].
fn range(rule: &PatternRule, position: usize) -> (i64, i64) {
    let (variable, mut uses, mut sums) = (Value::Var(rule.left.params[position]), 0, 0);
    rule.left.body.walk_values(&mut |value| match value {
        Value::Prim(Prim::IntAdd | Prim::IntSub | Prim::IntWrap, operands) => {
            sums += operands.iter().filter(|&operand| *operand == variable).count();
        }
        _ => uses += usize::from(*value == variable),
    });
    let usual = if sums > 0 && sums == uses { WIDE_INT } else { INT };
    rule.conditions.iter().fold(usual, |range, condition| match *condition {
        Condition::InRange(at, low, high) if at == position && low.max(range.0) <= high.min(range.1) => {
            (low.max(range.0), high.min(range.1))
        }
        _ => range,
    })
}

pub fn meet_conditions(rule: &PatternRule, operands: &[Term]) -> bool {
    let literal = |position: usize| match operands[position].only_value() {
        Some(Value::Literal(literal)) => Some(*literal),
        _ => None,
    };
    let int = |position| if let Literal::Int(int) = literal(position)? { Some(int) } else { None };
    rule.conditions.iter().all(|condition| match *condition {
        Condition::Constant(at) => literal(at).is_some(),
        Condition::InRange(at, low, high) => int(at).is_some_and(|int| (low..=high).contains(&int)),
        Condition::ExactProduct(a, b) => {
            int(a).zip(int(b)).is_some_and(|(a, b)| a.saturating_mul(b).unsigned_abs() < 1 << 51)
        }
        // No operand meets a condition that is not known here, so such a rule is not exercised.
        _ => matches!(
            condition,
            Condition::Pure(..)
                | Condition::Total(..)
                | Condition::TotalUntilRun { .. }
                | Condition::Late
                | Condition::Produced(_)
                | Condition::Sequential(_)
                | Condition::Last
        ),
    })
}
