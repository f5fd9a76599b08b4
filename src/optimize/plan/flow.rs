//! Decides which values travel as their fields.
//!
//! Parameters, results and variables that pass a value to each other form a web. A web is unboxed when all
//! that is built for it has one shape, and it is built more often than it is needed whole.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::CallGraph;
use super::calls::Frequency;
use super::contents::Contents;
use super::shape::Shape;
use super::signatures::{WIDEST_CALL, may_have_worker, result_counts, worker};
use super::traffic::{Traffic, Typing};
use crate::ir::{Global, Label, Literal, Op, Prim, Program, Term, Value, Var};

/// The shapes chosen, by binding.
pub struct Unboxing {
    pub vars: Vec<FxHashMap<u32, Shape>>,
    pub results: Vec<Vec<Option<Shape>>>,
}

/// `contents` is given where the code around a value does not prove its type.
pub fn analyse(
    program: &Program,
    graph: &CallGraph,
    contents: Option<&Contents>,
    is_pinned: &dyn Fn(Global) -> bool,
) -> Unboxing {
    let counts = result_counts(program, graph, is_pinned);
    let (mut bases, mut total) = (Vec::new(), 0);
    for (node, count) in graph.nodes.iter().zip(&counts) {
        bases.push(total);
        total += count.unwrap_or(0) + node.vars;
    }
    let mut flow = Flow {
        program,
        has_worker: (0..counts.len())
            .map(|index| may_have_worker(program, graph, index, is_pinned))
            .collect(),
        counts,
        bases,
        traffic: vec![Traffic::default(); total],
        webs: UnionFind::new(total),
        typed_alike: UnionFind::new(total),
        labels: FxHashMap::default(),
        current: 0,
        heat: 0.0,
    };
    for (index, binding) in program.bindings.values().enumerate() {
        (flow.current, flow.heat) = (index, graph.nodes[index].heat);
        let results = flow.result_slots(index);
        let Some(function) = binding.function() else {
            binding.term().into_iter().for_each(|term| flow.term(term, &[], Frequency::ONCE));
            continue;
        };
        let params = if flow.has_worker[index] { flow.admit(&function.params) } else { Vec::new() };
        if graph.nodes[index].escapes {
            params.iter().for_each(|&slot| flow.traffic[slot].arriving += flow.heat / 2.0);
            results.iter().for_each(|&slot| flow.traffic[slot].needed_whole += flow.heat / 4.0);
        }
        flow.term(&function.body, &results, Frequency::ONCE);
    }
    flow.decide(contents)
}

struct Flow<'p> {
    program: &'p Program,
    has_worker: Vec<bool>,
    counts: Vec<Option<usize>>,
    /// Where each binding's slots start: its results, then its variables.
    bases: Vec<usize>,
    traffic: Vec<Traffic>,
    webs: UnionFind<usize>,
    /// Members of one function that pass values to each other, and so have one type.
    typed_alike: UnionFind<usize>,
    labels: FxHashMap<Label, Vec<usize>>,
    current: usize,
    heat: f32,
}

impl Flow<'_> {
    fn result_slots(&self, binding: usize) -> Vec<usize> {
        (0..self.counts[binding].unwrap_or(0)).map(|position| self.bases[binding] + position).collect()
    }

    fn slot(&self, binding: usize, var: Var) -> usize {
        self.bases[binding] + self.counts[binding].unwrap_or(0) + var.id as usize
    }

    fn admit(&mut self, vars: &[Var]) -> Vec<usize> {
        let slots: Vec<usize> = vars.iter().map(|&var| self.slot(self.current, var)).collect();
        for &slot in &slots {
            self.traffic[slot].is_member = true;
            self.traffic[slot].is_barred |= slots.len() > WIDEST_CALL;
        }
        slots
    }

    fn member(&self, value: &Value) -> Option<usize> {
        let Value::Var(var) = value else { return None };
        Some(self.slot(self.current, *var)).filter(|&slot| self.traffic[slot].is_member)
    }

    fn term(&mut self, term: &Term, results: &[usize], frequency: Frequency) {
        let runs = self.heat * frequency.here;
        match term {
            Term::Values(values) | Term::Op(Op::Pin, values) => {
                self.pass_all(values, results, Link::Local, frequency)
            }
            Term::Jump(label, values) => {
                self.pass_all(values, &self.labels[label].clone(), Link::Local, frequency)
            }
            Term::Loop(label, params, values, _) => {
                let slots = self.admit(params);
                self.pass_all(values, &slots, Link::Local, frequency);
                self.labels.insert(*label, slots);
            }
            Term::Join(label, params, ..) => {
                let slots = self.admit(params);
                self.labels.insert(*label, slots);
            }
            Term::LetValues(vars, first, rest) => {
                let has_own_results = match worker(self.program, first) {
                    Some(callee) => self.counts[callee].is_some(),
                    None => {
                        !matches!(**first, Term::Call(..) | Term::Op(..))
                            || matches!(**first, Term::Op(Op::Pin, _))
                    }
                };
                let slots = if has_own_results { self.admit(vars) } else { Vec::new() };
                self.term(first, &slots, frequency.of_child(term, first));
                return self.term(rest, results, frequency);
            }
            Term::Call(_, arguments) if let Some(callee) = worker(self.program, term) => {
                let params = self.program.bindings[callee]
                    .function()
                    .map(|it| &it.params[..])
                    .filter(|_| self.has_worker[callee]);
                let params: Vec<usize> =
                    params.into_iter().flatten().map(|&param| self.slot(callee, param)).collect();
                self.pass_all(arguments, &params, Link::Call, frequency);
                let returned = self.result_slots(callee);
                for position in 0..returned.len().max(results.len()) {
                    match (returned.get(position), results.get(position)) {
                        (Some(&from), Some(&to)) => self.link(from, to, Link::Call, runs),
                        (Some(&from), None) => self.traffic[from].needed_whole += runs,
                        (None, Some(&to)) => self.arrive(to, position == 0, runs),
                        (None, None) => {}
                    }
                }
            }
            Term::Case(scrutinee, arms, _) => {
                self.read(scrutinee, arms.first().map(|arm| Shape::Data(arm.ctor.data)), frequency)
            }
            _ => {
                term.operands().for_each(|value| self.use_whole(value, frequency));
                let is_typed = matches!(term, Term::Call(..) | Term::Op(Op::Read, _));
                for (position, &slot) in
                    results.iter().enumerate().filter(|_| matches!(term, Term::Call(..) | Term::Op(..)))
                {
                    self.arrive(slot, is_typed && position == 0, runs);
                }
            }
        }
        term.children().for_each(|child| self.term(child, results, frequency.of_child(term, child)));
    }

    fn arrive(&mut self, slot: usize, has_its_type: bool, runs: f32) {
        self.traffic[slot].arriving += runs;
        self.traffic[slot].is_barred |= !has_its_type;
    }

    fn link(&mut self, from: usize, to: usize, link: Link, runs: f32) {
        self.webs.union(from, to);
        self.traffic[to].passed += runs;
        if link == Link::Local {
            self.typed_alike.union(from, to);
        }
    }

    fn pass_all(&mut self, values: &[Value], slots: &[usize], link: Link, frequency: Frequency) {
        for (position, value) in values.iter().enumerate() {
            match slots.get(position) {
                Some(&slot) => self.pass(value, slot, link, frequency),
                None => self.use_whole(value, frequency),
            }
        }
        slots.iter().skip(values.len()).for_each(|&slot| self.traffic[slot].is_barred = true);
    }

    fn pass(&mut self, value: &Value, slot: usize, link: Link, frequency: Frequency) {
        let runs = self.heat * frequency.here;
        match value {
            Value::Var(_) if let Some(from) = self.member(value) => self.link(from, slot, link, runs),
            Value::Literal(Literal::Nil) => {}
            Value::Prim(prim, fields) if let Some(shape) = Shape::built_by(*prim) => {
                let is_constant =
                    fields.iter().all(|field| matches!(field, Value::Literal(_) | Value::Global(_)));
                let traffic = &mut self.traffic[slot];
                traffic.built += if is_constant { 0.0 } else { runs };
                self.has_shape(slot, shape, link.typing());
                self.use_whole(value, frequency);
            }
            Value::Prim(Prim::Set(labels), operands) => {
                self.traffic[slot].built += runs * 2.0;
                self.traffic[slot].stored.push(*labels);
                self.pass(&operands[0], slot, link, frequency);
                operands[1..].iter().for_each(|field| self.use_whole(field, frequency));
            }
            Value::Global(global) if let Some(shape) = self.constant_shape(*global) => {
                self.has_shape(slot, shape, link.typing())
            }
            _ => {
                let has_its_type = match value {
                    Value::Prim(Prim::Field(ctor, _), _) => ctor.is_product(),
                    Value::Var(_) | Value::Global(_) | Value::Prim(Prim::Get(_) | Prim::Select, _) => true,
                    _ => false,
                };
                self.arrive(slot, has_its_type, runs);
                self.use_whole(value, frequency);
            }
        }
    }

    fn constant_shape(&self, global: Global) -> Option<Shape> {
        let Value::Prim(prim, _) = self.program.bindings.get(&global)?.term()?.only_value()? else {
            return None;
        };
        Shape::built_by(*prim)
    }

    fn has_shape(&mut self, slot: usize, shape: Shape, typing: Typing) {
        let traffic = &mut self.traffic[slot];
        traffic.is_barred |= traffic.shape.replace(shape).is_some_and(|other| other != shape);
        traffic.typing = traffic.typing.max(typing);
    }

    /// A use of `value`'s parts: of the type `shape`, or of a record's field.
    fn read(&mut self, value: &Value, shape: Option<Shape>, frequency: Frequency) {
        match (self.member(value), shape) {
            (Some(slot), Some(shape)) => self.has_shape(slot, shape, Typing::Exact),
            (Some(slot), None) => {
                self.traffic[slot].typing = self.traffic[slot].typing.max(Typing::OpenRecord)
            }
            (None, _) => self.use_whole(value, frequency),
        }
    }

    fn use_whole(&mut self, value: &Value, frequency: Frequency) {
        match value {
            Value::Var(_) if let Some(slot) = self.member(value) => {
                self.traffic[slot].needed_whole += self.heat * frequency.here
            }
            Value::Prim(Prim::Field(ctor, _) | Prim::Is(ctor), operands) => {
                self.read(&operands[0], Some(Shape::Data(ctor.data)), frequency)
            }
            Value::Prim(Prim::Get(_), operands) => self.read(&operands[0], None, frequency),
            Value::Prim(prim, operands) => {
                for operand in operands {
                    if let (Prim::Construct(ctor), Some(slot)) = (prim, self.member(operand)) {
                        self.traffic[slot].held_by.push(ctor.data);
                    }
                    self.use_whole(operand, frequency);
                }
            }
            Value::Lambda(lambda) => self.term(&lambda.body, &[], frequency.in_lambda()),
            _ => {}
        }
    }

    /// The slots of a binding's variables.
    fn var_slots(&self, binding: usize) -> std::ops::Range<usize> {
        let end = self.bases.get(binding + 1).copied().unwrap_or(self.traffic.len());
        self.bases[binding] + self.counts[binding].unwrap_or(0)..end
    }

    /// Bars the webs at which a value of another shape might arrive. All members of a web have the same contents.
    fn bar_unproven(&mut self, contents: &Contents, webs: &mut FxHashMap<usize, Traffic>) {
        let mut proven = FxHashSet::default();
        for binding in 0..self.bases.len() {
            for (slot, var) in self.var_slots(binding).zip(0..) {
                let web = self.webs.find_mut(slot);
                if webs.get(&web).is_some_and(|it| it.shape == contents.of_var(binding, var)) {
                    proven.insert(web);
                }
            }
        }
        for (web, traffic) in webs {
            traffic.is_barred |= traffic.arriving > 0.0 && !proven.contains(web);
        }
    }

    fn decide(mut self, contents: Option<&Contents>) -> Unboxing {
        let mut typings = vec![Typing::Unknown; self.traffic.len()];
        for (slot, traffic) in
            self.traffic.iter().enumerate().filter(|entry| entry.1.typing != Typing::Unknown)
        {
            let typing = &mut typings[self.typed_alike.find_mut(slot)];
            *typing = traffic.typing.max(*typing);
        }
        let mut webs: FxHashMap<usize, Traffic> = FxHashMap::default();
        for (slot, _) in self.traffic.iter().enumerate().filter(|entry| entry.1.built > 0.0) {
            webs.insert(self.webs.find_mut(slot), Traffic { typing: Typing::Exact, ..Traffic::default() });
        }
        for (slot, traffic) in self.traffic.iter().enumerate() {
            let Some(web) = webs.get_mut(&self.webs.find_mut(slot)) else { continue };
            web.add(traffic);
            if traffic.arriving > 0.0 {
                web.typing = web.typing.min(typings[self.typed_alike.find_mut(slot)]);
            }
        }
        if let Some(contents) = contents {
            self.bar_unproven(contents, &mut webs);
        }
        let shapes: FxHashMap<usize, Shape> =
            webs.iter().filter_map(|(&web, traffic)| Some((web, traffic.unboxed_shape()?))).collect();

        let mut unboxing = Unboxing { vars: Vec::new(), results: Vec::new() };
        for binding in 0..self.bases.len() {
            let (results, vars) = (self.result_slots(binding), self.var_slots(binding));
            let mut shape = |slot| shapes.get(&self.webs.find_mut(slot)).copied();
            unboxing.results.push(results.into_iter().map(&mut shape).collect());
            unboxing.vars.push(vars.zip(0..).filter_map(|(slot, id)| Some((id, shape(slot)?))).collect());
        }
        unboxing
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// Within one function, where both ends have one type.
    Local,
    Call,
}

impl Link {
    /// What a value that is built for the other end proves of that end's type.
    fn typing(self) -> Typing {
        if self == Link::Local { Typing::Exact } else { Typing::Unknown }
    }
}
