//! Applies the pattern rules about values and branches as a node is made. egg can only search a rebuilt graph,
//! so this small matcher follows each class's defining node instead.

use egg::{ENodeOrVar, Id, Language, PatternAst, Subst};

use crate::ir::Purity;
use crate::optimize::analysis::range::Range;
use crate::optimize::build::Builder;
use crate::optimize::graph::language::{Ids, Node, Operator};
use crate::optimize::rules::{Evidence, PatternRule, Replacement};

/// How deeply rewrites may follow from one another. It stops rules that go in circles or grow for ever.
pub const REWRITE_DEPTH: u32 = 48;

impl Builder<'_, '_> {
    /// The class of the first matching rule's right side. The left side joins it if that is sound everywhere.
    /// The branches of an `if` have made the classes from `since` on.
    pub fn rewritten(&mut self, op: Operator, children: &[Id], since: Id) -> Option<Id> {
        let rules = self.library.patterns.by_operator.get(&op)?;
        if self.nesting.rewrites >= REWRITE_DEPTH || self.fuel <= 0 {
            return None;
        }
        let consulted = self.graph.scopes.consulted;
        let (position, rule, subst) = rules.iter().find_map(|&(position, rule)| {
            let ENodeOrVar::ENode(root) = rule.search.last()? else { return None };
            let mut subst = Subst::default();
            (root.children.len() == children.len()
                && self.match_all(&rule.search, &root.children, children, &mut subst)
                && !self.copies_a_branch(rule, &subst)
                && rule.unguarded.iter().all(|&var| self.graph.can_confine(subst[var], since))
                && self.conditions_hold(rule, &subst))
            .then_some((position, rule, subst))
        })?;
        let Replacement::Pattern(right) = &rule.replacement else { return None };
        for &var in &rule.unguarded {
            self.graph.confine(subst[var], since);
        }
        self.fired[position] += 1;
        self.fuel -= 1;
        self.nesting.rewrites += 1;
        let result = self.instantiate(right, right.root(), &subst, (op == Operator::If).then_some(since));
        self.nesting.rewrites -= 1;

        // A variable or a literal is its own best form, so beside one the left side would be dead weight.
        let level = children.iter().map(|&child| self.graph.facts(child).level).max();
        if matches!(right.last(), Some(ENodeOrVar::ENode(_)))
            && matches!(self.graph.node(result).op, Operator::Prim(_))
            && self.graph.scopes.consulted == consulted
            && level == Some(self.graph.facts(result).level)
            && self.graph.egraph.lookup(Node::new(op, children)).is_none()
        {
            let left = self.graph.add(op, children);
            self.graph.egraph.union(result, left);
        }
        Some(result)
    }

    /// Whether the right side repeats a term with terms inside. Nested, such copies would double at each level.
    fn copies_a_branch(&self, rule: &PatternRule, subst: &Subst) -> bool {
        let Replacement::Pattern(right) = &rule.replacement else { return false };
        right.iter().enumerate().any(|(index, part)| {
            matches!(part, ENodeOrVar::Var(var) if !self.graph.node(subst[*var]).split().0.is_empty())
                && right.iter().take(index).any(|earlier| earlier == part)
        })
    }

    fn match_all(&self, pattern: &PatternAst<Node>, parts: &[Id], classes: &[Id], subst: &mut Subst) -> bool {
        parts.iter().zip(classes).all(|(&part, &class)| self.matches(pattern, part, class, subst))
    }

    pub fn matches(&self, pattern: &PatternAst<Node>, at: Id, class: Id, subst: &mut Subst) -> bool {
        let wanted = match &pattern[at] {
            ENodeOrVar::Var(var) => return subst.insert(*var, class).is_none_or(|earlier| earlier == class),
            ENodeOrVar::ENode(wanted) => wanted,
        };
        let node = self.graph.node(class);
        match (wanted.op, node.op, node.children.as_slice()) {
            (Operator::Global(global), ..) => self.graph.as_global(class) == Some(global),
            (Operator::Literal(_) | Operator::Prim(_), Operator::Values, &[value]) => {
                self.matches(pattern, at, value, subst)
            }
            _ => wanted.matches(node) && self.match_all(pattern, &wanted.children, &node.children, subst),
        }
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
                        let rewritten = branches.and_then(|since| self.rewritten(op, &children, since));
                        rewritten.unwrap_or_else(|| self.graph.add(op, &children))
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

    fn is_last_round(&self) -> bool {
        self.library.round.is_last()
    }
}
