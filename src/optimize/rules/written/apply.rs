//! Adds a rule's right side to written code, if that keeps every variable in scope and every effect in its place.

use std::collections::BTreeSet;

use egg::{ENodeOrVar, Id, PatternAst, Subst};

use super::form::{Form, Side, Use};
use super::graph::{Written, is_only_shown};
use super::{Progress, Rewriter};
use crate::ir::{Literal, Purity};
use crate::optimize::analysis::range::Range;
use crate::optimize::graph::facts::Trust;
use crate::optimize::graph::language::{Ids, Node, Operator};
use crate::optimize::graph::matcher::mentions;
use crate::optimize::rules::holes::{Match, Name};
use crate::optimize::rules::{Condition, Evidence, PatternRule, Replacement, Usage, variable};

fn uses(side: &Side, var: egg::Var) -> &[Use] {
    side.uses.get(&var).map_or(&[], Vec::as_slice)
}

pub struct Application<'a, 'p> {
    pub rewriter: &'a Rewriter<'p>,
    pub graph: &'a mut Written<'p>,
    pub rule: &'a PatternRule,
    pub found: Match,
}

impl Application<'_, '_> {
    /// The class of the right side, or what stands against it.
    pub fn right_side(mut self) -> Result<Id, Progress> {
        let (rule, subst) = (self.rule, self.found.subst.clone());
        let form = rule.form();
        let require = |holds: bool, progress| if holds { Ok(()) } else { Err(progress) };
        require(rule.conditions.iter().all(|&it| self.meets(it, &subst)), Progress::ConditionFails)?;
        require(rule.usages.iter().all(|usage| self.has_usage(form, usage)), Progress::ConditionFails)?;
        require(self.keeps_scopes(form), Progress::LeavesScope)?;
        require(self.keeps_effects(form), Progress::MovesEffect)?;

        let steps = self.name_values(form);
        for &(binder, name) in &form.binders {
            if !form.left.pattern.contains(&ENodeOrVar::Var(binder)) {
                self.found.subst.insert(binder, self.graph.fresh_var(name));
            }
        }
        for part in form.right.pattern.iter() {
            if let ENodeOrVar::ENode(node) = part
                && let Some(target @ Name::Target(_)) = Name::of(node.op)
                && self.found.name(target).is_none()
            {
                self.found.names.push((target, Name::Target(self.graph.fresh_label())));
            }
        }
        let (right, subst) = self.found.fill(&form.right.pattern).ok_or(Progress::IllFormed)?;
        let body = self.add(&right, right.root(), &subst);
        let bind = |rest, (var, first)| self.graph.add(Operator::LetValues, &[first, rest, var]);
        Ok(steps.into_iter().rev().fold(body, bind))
    }

    fn add(&mut self, pattern: &PatternAst<Node>, at: Id, subst: &Subst) -> Id {
        match &pattern[at] {
            ENodeOrVar::Var(var) => subst[*var],
            ENodeOrVar::ENode(node) => {
                let children: Ids =
                    node.children.iter().map(|&child| self.add(pattern, child, subst)).collect();
                self.graph.add(node.op, &children)
            }
        }
    }

    fn has_effect(&self, var: egg::Var) -> bool {
        self.found.classes(var).iter().any(|&class| self.graph.egraph[class].data.has_effect)
    }

    fn meets(&mut self, condition: Condition, subst: &Subst) -> bool {
        match condition {
            Condition::Pure(at, _) | Condition::Total(at, _) if self.rule.is_term[at] => {
                matches!(self.rule.replacement, Replacement::Written) && !self.has_effect(variable(at))
            }
            _ => condition.holds(subst, self),
        }
    }

    fn has_usage(&self, form: &Form, usage: &Usage) -> bool {
        let binders = form.binders.iter().filter(|binder| binder.1 == Some(usage.binder));
        binders.flat_map(|binder| self.found.classes(binder.0)).all(|var| {
            let (mut pending, mut count) = (self.found.classes(form.variables[usage.within].0).to_vec(), 0);
            while let Some(class) = pending.pop().filter(|_| count <= usage.count) {
                count += usize::from(class == var);
                pending.extend(&self.graph.egraph.id_to_node(class).children);
            }
            count == usage.count
        })
    }

    /// A value mentions no binder of the left side, and a term only those that the right side keeps around it.
    fn keeps_scopes(&self, form: &Form) -> bool {
        form.variables.iter().all(|&(var, is_term)| {
            let (left, right) = (uses(&form.left, var), uses(&form.right, var));
            let is_kept = |binder: &egg::Var| is_term && right.iter().all(|it| it.binders.contains(binder));
            let lost = left.iter().flat_map(|it| &it.binders).filter(|binder| !is_kept(binder));
            let lost: Ids = lost.flat_map(|&binder| self.found.classes(binder)).collect();
            self.found.classes(var).into_iter().all(|class| {
                let behaviour = &self.graph.egraph[class].data;
                let becomes_tail = right.iter().any(|it| it.is_tail) && !left.iter().all(|it| it.is_tail);
                !mentions(&self.graph.egraph, class, &lost)
                    && (behaviour.exits.is_empty() || right.iter().all(|it| it.is_tail))
                    && !(is_term && behaviour.is_untrimmed && becomes_tail)
            })
        })
    }

    /// A value that takes work to get is computed first. The terms that have effects run in an order that the left
    /// side has too; what becomes of a lambda's body is the rule's own claim.
    fn keeps_effects(&self, form: &Form) -> bool {
        let is_in_place = |&(var, is_term): &(egg::Var, bool)| {
            let left = uses(&form.left, var);
            let leaves_guard = || {
                self.rewriter.round.trust == Trust::Coerced
                    && left.iter().all(|it| it.is_conditional)
                    && !uses(&form.right, var).is_empty()
                    && self
                        .found
                        .classes(var)
                        .iter()
                        .any(|&it| !self.graph.egraph.id_to_node(it).op.is_leaf())
            };
            is_term
                || if self.has_effect(var) {
                    matches!(left, [only] if only.is_first)
                } else {
                    !leaves_guard()
                }
        };
        let counts = |step: &(egg::Var, bool)| {
            self.has_effect(step.0) && !uses(&form.left, step.0).iter().any(|it| it.is_delayed)
        };
        let paths = |side: &Side| -> BTreeSet<Vec<_>> {
            side.paths.iter().map(|path| path.iter().copied().filter(counts).collect()).collect()
        };
        form.variables.iter().all(is_in_place) && paths(&form.right).is_subset(&paths(&form.left))
    }

    /// Gives a variable to each value that has an effect, or that the right side would compute again.
    fn name_values(&mut self, form: &Form) -> Vec<(Id, Id)> {
        let mut steps = Vec::new();
        for (&var, left) in form.left.uses.iter().filter(|entry| form.variables.contains(&(*entry.0, false)))
        {
            let right = uses(&form.right, var);
            let is_repeated = left.iter().any(|it| !it.is_conditional)
                && (right.len() > left.len() || right.iter().any(|it| it.is_delayed));
            let mut name = |class: Id| {
                let egraph = &self.graph.egraph;
                if !egraph[class].data.has_effect && (!is_repeated || egraph.id_to_node(class).op.is_leaf()) {
                    return class;
                }
                steps.push((self.graph.fresh_var(None), class));
                steps[steps.len() - 1].0
            };
            if let Some(&class) = self.found.subst.get(var) {
                self.found.subst.insert(var, name(class));
            }
            let elements =
                self.found.rests.iter_mut().filter(|rest| rest.0 == var).flat_map(|rest| &mut rest.1);
            elements.for_each(|element| element.1 = name(element.1));
        }
        steps
    }

    fn literal(&self, class: Id) -> Option<Literal> {
        if let Operator::Literal(literal) = self.graph.egraph.id_to_node(class).op {
            Some(literal)
        } else {
            None
        }
    }
}

/// Only what the code shows by itself.
impl Evidence for Application<'_, '_> {
    fn is_literal(&self, class: Id) -> bool {
        self.literal(class).is_some()
    }

    fn int_range(&mut self, class: Id) -> Option<Range> {
        if let Literal::Int(int) = self.literal(class)? { Some(Range::exactly(int)) } else { None }
    }

    fn unknown_int(&self) -> Range {
        Range::ANY
    }

    fn proves_purity(&mut self, function: Id, arity: usize, purity: Purity) -> bool {
        let egraph = &self.graph.egraph;
        let mut members = egraph[function].nodes.clone();
        members.sort_by_key(|member| !is_only_shown(member));
        match members.iter().find(|member| member.op != Operator::Same).map(|it| (it.op, &it.children[..])) {
            Some((Operator::Lambda(_), &[body, ..])) => {
                !egraph[body].data.has_effect && (arity <= 1 || self.proves_purity(body, arity - 1, purity))
            }
            Some((Operator::Global(name), _)) => {
                let binding = self.rewriter.program.bindings.get(&name);
                arity == 1 && binding.is_some_and(|it| it.promises.purity <= purity)
            }
            _ => false,
        }
    }

    fn is_last_round(&mut self) -> bool {
        self.rewriter.round.is_last()
    }
}
