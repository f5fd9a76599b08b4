//! Values: globals, closures and primitives, and what can be seen of them.

use egg::Id;
use smallvec::SmallVec;

use super::terms::Frame;
use super::{Builder, identity};
use crate::ir::{Body, Global, Lambda, Literal, Mode, Prim, SourcePos, Value, fold};
use crate::optimize::Stage;
use crate::optimize::analysis::range::Range;
use crate::optimize::graph::facts::{Trust, may_raise};
use crate::optimize::graph::language::{CodeId, Ids, Node, Operator};
use crate::optimize::graph::notes::{Occurrence, Unfolding};
use crate::optimize::limits::{
    ALIAS_NODES, COMBINATOR_NODES, COMBINATOR_WEIGHT, COPIED_STRING_BYTES, JOINED_STRING_BYTES, TINY_WEIGHT,
};
use crate::optimize::rules::Native;

impl<'l, 'p> Builder<'l, 'p> {
    pub fn value(&mut self, value: &'p Value, frame: &Frame<'l, 'p>) -> Id {
        match value {
            Value::Var(var) => self.variable(var.id, frame),
            Value::Literal(literal) => self.graph.literal(*literal),
            Value::Global(global) => self.global(*global),
            Value::Prim(prim, operands) => {
                let pos = SourcePos::of_operands(operands);
                let operands = self.operands(*prim, operands, frame);
                self.return_to(pos, frame);
                self.keep_calls(&operands);
                self.prim(*prim, &operands)
            }
            Value::Lambda(lambda) => {
                let (code, captures) = self.captures(lambda, frame);
                self.keep_calls(&captures);
                self.note_captures(code, &captures);
                self.closure(code, &captures)
            }
        }
    }

    pub fn values(&mut self, values: &'p [Value], frame: &Frame<'l, 'p>) -> Ids {
        let mut classes = Ids::with_capacity(values.len());
        values.iter().for_each(|value| classes.push(self.value(value, frame)));
        classes
    }

    fn operands(&mut self, prim: Prim, operands: &'p [Value], frame: &Frame<'l, 'p>) -> Ids {
        let is_guard = prim.is_conditional() && self.library.round.trust == Trust::Coerced;
        let (true, [first, rest @ ..]) = (is_guard, operands) else {
            return self.values(operands, frame);
        };
        let first = self.value(first, frame);
        let rest = rest.iter().map(|operand| self.conditional(|builder| builder.value(operand, frame)));
        std::iter::once(first).chain(rest).collect()
    }

    /// Makes values that no other path gets to see.
    pub fn in_own_branch<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.graph.scopes.current();
        self.graph.scopes.push_branch(1.0);
        let result = work(self);
        self.graph.enter_scope(outer);
        result
    }

    /// Makes an operand that runs only if the one before it says so.
    pub fn conditional(&mut self, work: impl FnOnce(&mut Self) -> Id) -> Id {
        let since = self.graph.next_class();
        let operand = self.in_own_branch(work);
        self.graph.confine(operand, since);
        operand
    }

    pub fn captures(&mut self, lambda: &Lambda, frame: &Frame<'l, 'p>) -> (CodeId, Ids) {
        let index = frame.unit.index_of(lambda);
        let captured = &frame.unit.codes[index as usize].captures;
        let mut captures = Ids::with_capacity(captured.len());
        captured.iter().for_each(|&id| captures.push(self.variable(id, frame)));
        (CodeId { unit: frame.code.unit, index }, captures)
    }

    pub fn closure(&mut self, code: CodeId, captures: &[Id]) -> Id {
        let op = Operator::Closure(code);
        let id = if self.keeps_identity() {
            self.add_allocation(op, captures)
        } else {
            self.graph.add(op, captures)
        };
        if !self.is_probing() {
            self.graph.notes_mut(id).occurrence = Occurrence::Once;
        }
        self.note_maker(id);
        id
    }

    /// The class of a mention, which for an alias or a short literal is what it stands for.
    pub fn global(&mut self, global: Global) -> Id {
        if let Some(&id) = self.plain_globals.get(&global) {
            return id;
        }
        let id = self.named(Operator::Global(global), global);
        let Some((_, binding, summary)) = self.library.find(global) else { return id };
        if summary.size > ALIAS_NODES
            || binding.function().is_some()
            || self.library.patterns.named.contains(&global)
        {
            self.plain_globals.insert(global, id);
            return id;
        }
        let Unfolding::To(value) = self.unfolding(id) else { return id };
        let is_plain = summary.mode == Mode::Default && binding.directives.is_empty();
        let op = self.graph.node(value).op;
        let has_short_form = match op {
            Operator::Literal(Literal::String(text)) if text.as_bytes().len() > COPIED_STRING_BYTES => {
                return id;
            }
            Operator::Literal(_) => true,
            Operator::Prim(Prim::Construct(ctor)) if ctor.arity() == 0 => true,
            // A call of foreign code has to show it, because that may give any number of results.
            Operator::Global(other) if is_plain => {
                self.library.find(other).is_some_and(|it| it.1.term().is_some())
            }
            Operator::Apply if is_plain && self.is_function(value) => return self.behind_name(id, value),
            _ => return id,
        };
        if has_short_form && summary.cycle.is_none() {
            self.note_source_of_leaf(value, Node::new(Operator::Global(global), &[]));
        }
        value
    }

    /// The function behind `name`. Calls see its code, and a use that gains nothing from that keeps the name.
    pub fn behind_name(&mut self, name: Id, function: Id) -> Id {
        if let Some(named) = self.graph.notes(name).named {
            return named;
        }
        let node = self.graph.node(function).clone();
        let named = self.graph.add_unique(node.op, &node.children);
        // A closed method of a local dictionary still needs that dictionary's variables wherever it stands for its name.
        self.graph.egraph[named].data.level = self.graph.facts(name).level.max(self.graph.facts(named).level);
        self.graph.notes_mut(named).unfolding = self.graph.notes(function).unfolding;
        self.graph.notes_mut(named).name = Some(name);
        self.graph.notes_mut(name).named = Some(named);
        named
    }

    /// The class of `op`, which stands for the binding `global`.
    pub fn named(&mut self, op: Operator, global: Global) -> Id {
        let known_classes = usize::from(self.graph.next_class());
        let id = self.graph.add(op, &[]);
        if usize::from(id) >= known_classes
            && let Some((_, binding, summary)) = self.library.find(global)
        {
            let is_code = matches!(binding.body, Body::Term(_) | Body::Lazy(_));
            let notes = self.graph.notes_mut(id);
            notes.mode = summary.mode;
            if is_code && summary.mode != Mode::Never {
                notes.unfolding = Unfolding::Unexamined;
            }
            self.graph.egraph[id].data.reads_early |= summary.cycle.is_some();
        }
        id
    }

    pub fn unfolding(&mut self, id: Id) -> Unfolding {
        if self.graph.notes(id).unfolding == Unfolding::Unexamined {
            // A constant that needs itself finds itself opaque.
            self.graph.notes_mut(id).unfolding = Unfolding::Opaque;
            if let Some(value) = self.graph.as_global(id).and_then(|global| self.constant(global)) {
                self.graph.notes_mut(id).unfolding = Unfolding::To(value);
            }
        }
        self.graph.notes(id).unfolding
    }

    /// The value behind any names.
    pub fn unfolded(&mut self, mut id: Id) -> Id {
        while let Unfolding::To(value) = self.unfolding(id) {
            id = value;
        }
        id
    }

    pub fn is_function(&mut self, id: Id) -> bool {
        let value = self.unfolded(id);
        matches!(self.graph.node(value).op, Operator::Closure(_))
            || matches!(self.graph.notes(value).unfolding, Unfolding::Choice(_))
    }

    /// A record with a function among its fields, or a class without members.
    pub fn is_dictionary(&mut self, id: Id) -> bool {
        let value = self.unfolded(id);
        let node = self.graph.node(value).clone();
        matches!(node.op, Operator::Prim(Prim::Record(_)))
            && (node.children.is_empty() || node.children.iter().any(|&field| self.is_function(field)))
    }

    /// A function made for this one place, as a lambda or a partial application is.
    pub fn is_local_function(&mut self, id: Id) -> bool {
        match self.graph.node(id).op {
            Operator::Closure(_) => self.graph.notes(id).occurrence != Occurrence::Shared,
            Operator::Apply => self.is_function(id),
            _ => false,
        }
    }

    /// The source nodes that inlining a call of this function could copy, with the functions it holds.
    pub fn weight(&mut self, id: Id) -> u32 {
        if let Some(weight) = self.graph.notes(id).weight {
            return weight;
        }
        self.graph.notes_mut(id).weight = Some(0);
        let value = self.unfolded(id);
        let node = self.graph.node(value).clone();
        let mut weight = match node.op {
            Operator::Closure(code) => match self.library.code(code).size {
                size if size <= COMBINATOR_NODES => size as u32,
                _ => COMBINATOR_WEIGHT + 1,
            },
            Operator::Apply => COMBINATOR_WEIGHT + 1,
            _ => return 0,
        };
        for held in node.children {
            // A heavy function behind a name is called, not copied.
            let is_named = !matches!(self.graph.node(held).op, Operator::Closure(_));
            let held = self.weight(held);
            weight = weight.saturating_add(if is_named && held > COMBINATOR_WEIGHT { 0 } else { held });
        }
        self.graph.notes_mut(id).weight = Some(weight);
        weight
    }

    pub fn is_tiny(&mut self, closure: Id, code: CodeId) -> bool {
        self.library.code(code).is_tiny && self.weight(closure) <= TINY_WEIGHT
    }

    /// Makes a primitive's node, or what the rules turn it into.
    pub fn prim(&mut self, prim: Prim, operands: &[Id]) -> Id {
        let known = self.folded(prim, operands).or_else(|| self.projected(prim, operands));
        if let Some(result) = known.or_else(|| self.ill_typed(prim, operands)) {
            return result;
        }
        self.rewritten(Operator::Prim(prim), operands, self.graph.next_class(), |builder| {
            builder.add_prim(prim, operands)
        })
    }

    fn add_prim(&mut self, prim: Prim, operands: &[Id]) -> Id {
        let op = Operator::Prim(prim);
        let is_guarded = may_raise(&self.graph.egraph, prim, operands);
        let id = if self.keeps_identity() && identity::makes_table(prim) {
            let id = self.add_allocation(op, operands);
            self.graph.notes_mut(id).is_guarded = is_guarded;
            self.graph.guarded_values += u32::from(is_guarded);
            id
        } else if is_guarded {
            self.graph.add_guarded(Node::new(op, operands))
        } else {
            self.graph.add(op, operands)
        };
        self.probes.slow_values += u32::from(!prim.is_constant_time());
        if self.graph.facts(id).range.is_some() {
            let ranges: SmallVec<[_; 2]> =
                operands.iter().map(|&operand| self.graph.range(operand)).collect();
            let here = Range::of_prim(prim, |index| ranges[index], self.library.plan.unknown_int);
            if let (Some(here), Some(known)) = (here, self.graph.range(id))
                && !known.within(here)
                && !known.meet(here).is_empty()
            {
                self.graph.learn(id, |scoped| scoped.range = Some(known.meet(here)));
            }
        }
        if self.graph.notes(id).is_matched {
            self.graph.egraph.analysis.put_off_until(Stage::Last);
        }
        match self.graph.known(id).equal {
            Some(same) if self.graph.as_literal(same).is_some() && self.fire(Native::BranchFacts) => same,
            Some(same) if matches!(prim, Prim::Construct(_)) && self.fire(Native::ReuseScrutinee) => same,
            _ => id,
        }
    }

    fn folded(&mut self, prim: Prim, operands: &[Id]) -> Option<Id> {
        let literals: Option<SmallVec<[Literal; 3]>> =
            operands.iter().map(|&id| self.graph.as_literal(id)).collect();
        // Either string may be needed elsewhere too, so joining two long ones could double the text at each step.
        let is_long = |literal: &Literal| matches!(literal, Literal::String(text) if text.as_bytes().len() > JOINED_STRING_BYTES);
        let literals =
            literals.filter(|literals| prim.is_test() || literals.len() < 2 || !literals.iter().all(is_long));
        if let Some(result) = literals.and_then(|literals| fold::prim(prim, &literals))
            && self.fire(Native::FoldConstant)
        {
            let result = self.graph.literal(result);
            self.note_source_of_leaf(result, Node::new(Operator::Prim(prim), operands));
            return Some(result);
        }
        let (Prim::IntLt | Prim::IntLe | Prim::Eq, &[a, b]) = (prim, operands) else { return None };
        let outcome =
            Range::decide(prim, [self.graph.range(a), self.graph.range(b)], self.library.plan.unknown_int)?;
        self.fire(Native::FoldRange).then(|| self.graph.boolean(outcome))
    }
}
