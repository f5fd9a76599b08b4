//! Splits a call into what an instance fixes and the holes that become its parameters.

use egg::Id;
use rustc_hash::FxHashMap;

use crate::ir::{Body, Mode};
use crate::optimize::analysis::frequency;
use crate::optimize::build::Builder;
use crate::optimize::extract::cost::Price;
use crate::optimize::graph::language::{Groups, Ids, Node, Operator};
use crate::optimize::graph::notes::{Occurrence, Unfolding};
use crate::optimize::limits::{FIXED_NODES, HOPED_SAVING};
use crate::optimize::rules::Native;

/// The operator of a hole among an instance's nodes.
pub const HOLE: Operator = Operator::Var(0);

/// An instance being made from a call.
#[derive(Default)]
pub struct Template {
    pub nodes: Vec<Node>,
    pub holes: Ids,
    is_started: bool,
    captured: FxHashMap<Id, Id>,
    pub fixed: FxHashMap<Id, Id>,
}

impl Template {
    fn push(&mut self, op: Operator, children: Ids) -> Id {
        self.nodes.push(Node::new(op, &children));
        Id::from(self.nodes.len() - 1)
    }

    fn hole(&mut self, value: Id) -> Id {
        self.holes.push(value);
        self.push(HOLE, Ids::new())
    }

    /// A value that several closures hold is passed once.
    fn captured(&mut self, value: Id) -> Id {
        if let Some(&position) = self.captured.get(&value) {
            return position;
        }
        let position = self.hole(value);
        self.captured.insert(value, position);
        position
    }
}

/// How much of a call an instance may take, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd, Hash)]
pub enum Detail {
    /// There is no instance.
    AsWritten,
    /// The callee.
    General,
    /// The callee, and its functions and dictionaries.
    Specialised,
}

impl Builder<'_, '_> {
    pub fn fix_arguments(
        &mut self,
        root: Id,
        groups: &Groups,
        detail: Detail,
        template: &mut Template,
    ) -> Groups {
        let mut position = 0;
        let mut argument = |builder: &mut Self, value: Id| {
            position += 1;
            match builder.specialisation(root, position - 1, value).filter(|_| detail == Detail::Specialised)
            {
                Some(rule) if builder.fire(rule) => builder.fix(value, false, detail, template),
                _ => template.hole(value),
            }
        };
        groups.iter().map(|group| group.iter().map(|&value| argument(self, value)).collect()).collect()
    }

    /// The rule under which the callee is copied for this argument.
    fn specialisation(&mut self, root: Id, position: usize, value: Id) -> Option<Native> {
        let uses = self
            .graph
            .as_global(root)
            .and_then(|global| self.library.summary(global))
            .map(|it| it.function_params);
        let is_first = self.library.round.is_first();
        if !is_first && uses.is_some_and(|uses| !uses.calls(position))
            || !(self.is_function(value) || self.is_dictionary(value))
            || self.is_built_at_run_time(root, &[value])
            || self.library.round.is_last()
            || !self.is_dictionary(value)
                && !self.owner.specialised_on.contains(&value)
                && self.is_too_dear_to_copy(root)
            || self.graph.notes(self.graph.spine_root(value).0).mode != Mode::Default
                && self.is_kept_by_name(value)
        {
            return None;
        }
        let is_lambda = matches!(self.graph.node(value).op, Operator::Closure(_))
            && self.graph.notes(value).occurrence != Occurrence::Shared;
        // A copy for each continuation would multiply, and would only save a tail call.
        let is_continuation =
            !is_first && !self.is_dictionary(value) && uses.is_some_and(|uses| !uses.gains_from_a_copy());
        if self.graph.facts(value).level == 0
            && (!is_lambda && !is_continuation || self.owner.specialised_on.contains(&value))
        {
            return Some(Native::SpecialiseConstant);
        }
        let is_promising =
            uses.is_some_and(|uses| uses.gains_from_a_copy()) || self.owner.specialised_on.contains(&value);
        is_promising.then_some(Native::SpecialiseLambda)
    }

    /// Whether a copy for this call would be refused even if it saved all that one can, so that it need not be built.
    fn is_too_dear_to_copy(&self, root: Id) -> bool {
        let summary = self.graph.as_global(root).and_then(|global| self.library.summary(global));
        summary.is_some_and(|summary| {
            let hoped = Price::worth(
                HOPED_SAVING * self.graph.scopes.frequency().min(frequency::HOTTEST),
                summary.bytes,
            );
            summary.users > 1 && hoped < self.library.terms.floor
        })
    }

    /// Copies a function or a dictionary into the template. Inside a constant, data is copied too.
    pub fn fix(&mut self, mut value: Id, in_constant: bool, detail: Detail, template: &mut Template) -> Id {
        // Modules name the same dictionary differently, and should share its instances.
        while let Some((_, binding, _)) =
            self.graph.as_global(value).and_then(|global| self.library.find(global))
            && let Unfolding::To(target) = self.unfolding(value)
            && !template.nodes.is_empty()
            && binding.directives.is_empty()
            && !(self.keeps_identity() && self.is_function(value))
            && matches!(self.graph.node(target).op, Operator::Apply | Operator::Global(_))
        {
            value = target;
        }
        // A method keeps its name in the instance too, unless it is the callee.
        if let Some(name) = self
            .graph
            .notes(value)
            .name
            .filter(|&name| self.keeps_identity() || !self.graph.node(name).op.is_leaf())
            && template.is_started
        {
            value = name;
        }
        template.is_started = true;
        if let Some(&position) = template.fixed.get(&value) {
            return position;
        }
        let node = self.graph.node(value).clone();
        let in_constant = in_constant || self.graph.facts(value).level == 0;
        let children = node.children.iter().enumerate().map(|(index, &child)| {
            let is_callee = node.op == Operator::Apply && index == 0;
            let is_fixed = detail == Detail::Specialised
                && !(self.keeps_identity() && self.is_table(child))
                && template.nodes.len() < FIXED_NODES
                && match self.graph.node(child).op {
                    Operator::Prim(prim) if !prim.is_constant_time() => false,

                    _ => in_constant || self.is_function(child) || self.is_dictionary(child),
                };
            if is_callee || is_fixed {
                self.fix(child, in_constant, detail, template)
            } else {
                template.captured(child)
            }
        });
        let children = children.collect();
        // A lazy binding is forced inside its group and merely named outside, and both share its instances.
        let op = match node.op {
            Operator::Global(global) if self.is_total_and_lazy(value) => Operator::Forced(global),
            op => op,
        };
        let position = template.push(op, children);
        template.fixed.insert(value, position);
        position
    }

    fn is_total_and_lazy(&mut self, value: Id) -> bool {
        let found = self.graph.as_global(value).and_then(|global| self.library.find(global));
        found.is_some_and(|found| matches!(found.1.body, Body::Lazy(_)))
            && matches!(self.unfolding(value), Unfolding::To(_))
    }
}
