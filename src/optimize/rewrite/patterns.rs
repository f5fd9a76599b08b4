//! Applies the pattern rules about values and branches as a node is made, if their right side dominates: it is
//! neither larger nor slower. So the folds see its result at once, and it may use what a branch knows. Any other
//! match is left to saturation.

use egg::{ENodeOrVar, Id, PatternAst, Subst};

use super::call_rules::HeldCalls;
use crate::ir::{Prim, Purity};
use crate::optimize::analysis::range::Range;
use crate::optimize::build::Builder;
use crate::optimize::graph::facts::may_raise;
use crate::optimize::graph::language::{Ids, Node, Operator};
use crate::optimize::graph::matcher::{Family, Matcher};
use crate::optimize::limits::{MATCHES_AS_MADE, REWRITE_DEPTH};
use crate::optimize::rules::{Evidence, PatternRule, Replacement};

impl Builder<'_, '_> {
    /// Makes a node with `make`, or the best right side that dominates it. The branches of an `if` have made the
    /// classes from `since` on.
    pub fn rewritten(
        &mut self,
        op: Operator,
        children: &[Id],
        since: Id,
        make: impl FnOnce(&mut Self) -> Id,
    ) -> Id {
        let Some(rules) = self.library.patterns.by_operator.get(&Family::of(op)) else { return make(self) };
        let (mut node, consulted) = (Node::new(op, children), self.graph.scopes.consulted);
        if let Operator::Prim(Prim::Is(_) | Prim::Select) = op {
            node.children[0] = self.best_known(children[0]);
        }
        let may_rewrite = self.nesting.rewrites < REWRITE_DEPTH && !self.fuel.is_spent();
        let mut has_match = false;
        for &(position, rule) in rules {
            for found in Matcher::new(&self.graph.egraph, &rule.search, MATCHES_AS_MADE).node(&node) {
                let Some((right, subst)) = rule.right_side(found) else { continue };
                if !self.conditions_hold(rule, &subst) {
                    continue;
                }
                has_match = true;
                if rule.gain.is_some()
                    && may_rewrite
                    && rule.unguarded.iter().all(|&var| self.graph.can_confine(subst[var], since))
                {
                    self.fired[position] += 1;
                    let result = self.right_side(rule, &right, &subst, (op == Operator::If).then_some(since));
                    if self.graph.scopes.consulted == consulted && !rule.has_holes {
                        self.keep_left_side(node, position, rule, result);
                    }
                    return result;
                }
            }
        }
        let id = make(self);
        self.graph.egraph[id].data.has_match |= has_match;
        id
    }

    fn right_side(
        &mut self,
        rule: &PatternRule,
        right: &PatternAst<Node>,
        subst: &Subst,
        branches: Option<Id>,
    ) -> Id {
        for (&var, since) in rule.unguarded.iter().zip(branches.into_iter().cycle()) {
            self.graph.confine(subst[var], since);
        }
        self.fuel.spend();
        self.nesting.rewrites += 1;
        let result = self.instantiate(right, right.root(), subst, branches);
        self.nesting.rewrites -= 1;
        result
    }

    /// Another rule may need the left side, and its operands may be there anyway. But nothing beats a part of it.
    fn keep_left_side(&mut self, mut left: Node, position: usize, rule: &PatternRule, result: Id) {
        let Operator::Prim(prim) = left.op else { return };
        if may_raise(&self.graph.egraph, prim, &left.children) {
            left.region = self.graph.facts(result).region;
        }
        let level = left.children.iter().map(|&child| self.graph.facts(child).level).max();
        if matches!(&rule.replacement, Replacement::Pattern(right) if matches!(right.last(), Some(ENodeOrVar::ENode(_))))
            && matches!(self.graph.node(result).op, Operator::Prim(_))
            && level == Some(self.graph.facts(result).level)
            && !self.continues_chain(&left, position)
            && self.graph.egraph.lookup(left.clone()).is_none()
        {
            let left = self.graph.add_node(left);
            self.graph.egraph.union(result, left);
            self.graph.egraph[result].data.has_match = true;
            self.graph.notes_mut(result).left_side_of = Some(position as u32);
        }
    }

    /// Whether a near operand holds a left side of the same rule. In `x + 1 + 1 + ...` each sum would keep all the earlier
    /// ones alive, and saturation would derive it again from each of them.
    fn continues_chain(&self, left: &Node, rule: usize) -> bool {
        let holds = |&class: &Id| self.graph.notes(class).left_side_of == Some(rule as u32);
        left.children
            .iter()
            .any(|operand| holds(operand) || self.graph.node(*operand).children.iter().any(holds))
    }

    /// Extends `subst` by the first way in which the part `at` matches `class`.
    pub fn matches(&self, pattern: &PatternAst<Node>, at: Id, class: Id, subst: &mut Subst) -> bool {
        let found = |form| Matcher::new(&self.graph.egraph, pattern, 1).class(at, form, subst.clone().into());
        let found = self.instance_forms(class).flat_map(found).next();
        found.map(|found| *subst = found.subst).is_some()
    }

    pub fn conditions_hold(&mut self, rule: &PatternRule, subst: &Subst) -> bool {
        rule.conditions.iter().all(|condition| condition.holds(subst, self))
    }

    /// `branches` is given where a term is wanted, and is the first class that they made.
    fn instantiate(&mut self, pattern: &PatternAst<Node>, at: Id, subst: &Subst, branches: Option<Id>) -> Id {
        let class = match &pattern[at] {
            ENodeOrVar::Var(var) => subst[*var],
            ENodeOrVar::ENode(node) => {
                let terms = node.split().0.len();
                let children = node.children.iter().enumerate();
                let children: Ids = children
                    .map(|(i, &child)| {
                        self.instantiate(pattern, child, subst, branches.filter(|_| i < terms))
                    })
                    .collect();
                match node.op {
                    Operator::Prim(prim) => self.prim(prim, &children),
                    Operator::Global(global) => self.global(global),
                    op => {
                        let since = branches.unwrap_or(self.graph.next_class());
                        self.rewritten(op, &children, since, |builder| builder.graph.add(op, &children))
                    }
                }
            }
        };
        if branches.is_some() && self.graph.node(class).op.is_value() {
            self.graph.add(Operator::Values, &[class])
        } else {
            class
        }
    }
}

/// It includes what the enclosing branches know.
impl Evidence for Builder<'_, '_> {
    fn is_literal(&self, class: Id) -> bool {
        self.graph.as_literal(class).is_some()
    }

    fn int_range(&mut self, class: Id) -> Option<Range> {
        self.graph.range(class)
    }

    fn unknown_int(&self) -> Range {
        self.library.plan.unknown_int
    }

    fn proves_purity(&mut self, function: Id, arity: usize, purity: Purity) -> bool {
        self.has_purity(function, arity, purity)
    }

    fn is_last_round(&mut self) -> bool {
        self.graph.egraph.analysis.is_late()
    }

    fn neighbours(&self) -> Option<&HeldCalls> {
        Some(&self.held)
    }

    fn is_sequential(&mut self, instance: Id) -> bool {
        self.sequential_waits(instance).is_some()
    }

    fn waits(&mut self, monad: Id) -> Option<usize> {
        self.sequential_waits(monad)
    }
}
