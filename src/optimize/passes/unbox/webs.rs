//! Decides which values travel as their fields.
//!
//! Parameters, results and variables that pass a value to each other form a web. A web is unboxed when all
//! that is built for it has one shape, and it is built more often than it is needed whole. A value that arrives from
//! elsewhere is read apart, so it must be sure to have that shape too.

use std::cell::LazyCell;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::signatures::{self, Params, result_counts, worker};
use super::usage::Usage;
use crate::ir::{Global, Label, Literal, Op, Prim, Program, Term, Value, Var};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::analysis::contents::Contents;
use crate::optimize::analysis::frequency::Frequency;
use crate::optimize::analysis::shape::Shape;
use crate::optimize::extract::cost::Price;
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::Bytes;
use crate::optimize::graph::facts::Trust;
use crate::optimize::limits::WIDEST_CALL;
use crate::optimize::passes::chains;

/// The shapes chosen, by binding.
pub struct Unboxing {
    pub vars: Vec<FxHashMap<u32, Shape>>,
    pub results: Vec<Vec<Option<Shape>>>,
}

pub fn analyse(
    program: &Program,
    graph: &CallGraph,
    trust: Trust,
    contents: &LazyCell<Contents, impl FnOnce() -> Contents>,
    is_pinned: &dyn Fn(Global) -> bool,
    room: &mut Room,
) -> Unboxing {
    let signatures = signatures::params(program, graph, is_pinned);
    let has_worker: Vec<bool> = signatures.iter().map(|&params| params == Params::Free).collect();
    let counts = result_counts(program, graph, &has_worker);
    let (mut bases, mut total) = (Vec::new(), 0);
    for (node, count) in graph.nodes.iter().zip(&counts) {
        bases.push(total);
        total += count.unwrap_or(0) + node.vars;
    }
    let mut flow = Webs {
        program,
        has_worker,
        counts,
        bases,
        usage: vec![Usage::default(); total],
        webs: UnionFind::new(total),
        links: Vec::new(),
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
        if signatures[index] == Params::Held {
            flow.may_be_absent(&function.params);
        }
        if graph.nodes[index].escapes {
            params.iter().for_each(|&slot| flow.arrive(slot, true, flow.heat / 2.0));
            results.iter().for_each(|&slot| flow.usage[slot].need_whole(flow.heat / 4.0));
        }
        flow.term(&function.body, &results, Frequency::ONCE);
    }
    flow.decide(trust, contents, room)
}

struct Webs<'p> {
    program: &'p Program,
    has_worker: Vec<bool>,
    counts: Vec<Option<usize>>,
    /// Where each binding's slots start: its results, then its variables.
    bases: Vec<usize>,
    usage: Vec<Usage>,
    webs: UnionFind<usize>,
    /// Each member that receives a value, with the member that passes it. A call's results are left out, since the
    /// callee may be polymorphic.
    links: Vec<(usize, usize)>,
    labels: FxHashMap<Label, Vec<usize>>,
    current: usize,
    heat: f32,
}

impl Webs<'_> {
    fn result_slots(&self, binding: usize) -> Vec<usize> {
        (0..self.counts[binding].unwrap_or(0)).map(|position| self.bases[binding] + position).collect()
    }

    fn slot(&self, binding: usize, var: Var) -> usize {
        self.bases[binding] + self.counts[binding].unwrap_or(0) + var.id as usize
    }

    fn admit(&mut self, vars: &[Var]) -> Vec<usize> {
        let slots: Vec<usize> = vars.iter().map(|&var| self.slot(self.current, var)).collect();
        for &slot in &slots {
            self.usage[slot].is_member = true;
            self.usage[slot].is_barred |= slots.len() > WIDEST_CALL;
        }
        slots
    }

    /// Notes variables outside any web that may be `nil`, as the parts of an unboxed sum's other constructors are.
    fn may_be_absent(&mut self, vars: &[Var]) {
        for &var in vars {
            let slot = self.slot(self.current, var);
            self.usage[slot].may_be_absent = true;
        }
    }

    fn member(&self, value: &Value) -> Option<usize> {
        let Value::Var(var) = value else { return None };
        Some(self.slot(self.current, *var)).filter(|&slot| self.usage[slot].is_member)
    }

    fn term(&mut self, term: &Term, results: &[usize], frequency: Frequency) {
        let runs = self.heat * frequency.here;
        match term {
            // A part is pinned in the branch that has found it present.
            Term::Op(Op::Pin, values)
                if let ([pinned @ Value::Var(_)], &[slot]) = (&values[..], results)
                    && self.member(pinned).is_none() =>
            {
                self.arrive(slot, true, runs)
            }
            Term::Values(values) | Term::Op(Op::Pin, values) => self.pass_all(values, results, frequency),
            Term::Jump(label, values) => self.pass_all(values, &self.labels[label].clone(), frequency),
            Term::Loop(label, params, values, _) => {
                let slots = self.admit(params);
                self.pass_all(values, &slots, frequency);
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
                if !has_own_results && (vars.len() > 1 || matches!(**first, Term::Op(Op::Read, _))) {
                    self.may_be_absent(vars);
                }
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
                self.pass_all(arguments, &params, frequency);
                let returned = self.result_slots(callee);
                for position in 0..returned.len().max(results.len()) {
                    match (returned.get(position), results.get(position)) {
                        (Some(&from), Some(&to)) => self.join_webs(from, to, runs),
                        (Some(&from), None) => self.usage[from].need_whole(runs),
                        (None, Some(&to)) => self.arrive(to, position == 0, runs),
                        (None, None) => {}
                    }
                }
            }
            Term::Case(scrutinee, arms, _) => {
                arms.iter()
                    .filter(|arm| chains::is_link(arm.ctor))
                    .for_each(|arm| self.may_be_absent(&arm.fields));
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

    fn arrive(&mut self, slot: usize, is_present: bool, runs: f32) {
        self.usage[slot].arrive(runs);
        self.usage[slot].is_open = true;
        self.usage[slot].is_barred |= !is_present;
    }

    fn join_webs(&mut self, from: usize, to: usize, runs: f32) {
        self.webs.union(from, to);
        self.usage[to].passed += runs;
        self.usage[to].mentions += 1;
    }

    fn pass_all(&mut self, values: &[Value], slots: &[usize], frequency: Frequency) {
        for (position, value) in values.iter().enumerate() {
            match slots.get(position) {
                Some(&slot) => self.pass(value, slot, frequency),
                None => self.use_whole(value, frequency),
            }
        }
        slots.iter().skip(values.len()).for_each(|&slot| self.usage[slot].is_barred = true);
    }

    fn pass(&mut self, value: &Value, slot: usize, frequency: Frequency) {
        let runs = self.heat * frequency.here;
        match value {
            Value::Var(_) if let Some(from) = self.member(value) => {
                self.join_webs(from, slot, runs);
                self.links.push((slot, from));
            }
            Value::Literal(Literal::Nil) => {}
            Value::Prim(prim, fields) if let Some(shape) = Shape::built_by(*prim) => {
                let is_constant =
                    fields.iter().all(|field| matches!(field, Value::Literal(_) | Value::Global(_)));
                let usage = &mut self.usage[slot];
                usage.built += if is_constant { 0.0 } else { runs };
                self.has_shape(slot, shape);
                self.use_whole(value, frequency);
            }
            Value::Prim(Prim::Set(labels), operands) => {
                self.usage[slot].built += runs * 2.0;
                self.usage[slot].labels.extend(labels.as_slice());
                self.pass(&operands[0], slot, frequency);
                operands[1..].iter().for_each(|field| self.use_whole(field, frequency));
            }
            Value::Global(global) if let Some(shape) = self.constant_shape(*global) => {
                self.has_shape(slot, shape)
            }
            Value::Prim(Prim::Select, sides) if let Value::Prim(Prim::Construct(ctor), _) = sides[1] => {
                self.usage[slot].arrive(runs);
                self.has_shape(slot, Shape::Data(ctor.data));
                self.use_whole(value, frequency);
            }
            _ => {
                let is_present = match value {
                    Value::Prim(Prim::Field(ctor, _), _) => ctor.is_product(),
                    Value::Var(var) => !self.usage[self.slot(self.current, *var)].may_be_absent,
                    Value::Global(_) | Value::Prim(Prim::Get(_), _) => true,
                    _ => false,
                };
                self.arrive(slot, is_present, runs);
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

    fn has_shape(&mut self, slot: usize, shape: Shape) {
        let is_result = (self.bases[self.current]..self.var_slots(self.current).start).contains(&slot);
        let usage = &mut self.usage[slot];
        // What is built for a parameter proves nothing, since the code that receives it may be polymorphic.
        usage.is_typed |= is_result;
        usage.is_barred |= usage.shape.replace(shape).is_some_and(|other| other != shape);
    }

    /// A use of `value`'s parts: of the type `shape`, or of a record's field.
    fn read(&mut self, value: &Value, shape: Option<Shape>, frequency: Frequency) {
        let Some(slot) = self.member(value) else { return self.use_whole(value, frequency) };
        self.usage[slot].is_typed = true;
        shape.into_iter().for_each(|shape| self.has_shape(slot, shape));
    }

    fn use_whole(&mut self, value: &Value, frequency: Frequency) {
        match value {
            Value::Var(_) if let Some(slot) = self.member(value) => {
                self.usage[slot].need_whole(self.heat * frequency.here)
            }
            Value::Prim(Prim::Field(ctor, _) | Prim::Is(ctor), operands) => {
                self.read(&operands[0], Some(Shape::Data(ctor.data)), frequency)
            }
            Value::Prim(Prim::Get(label), operands) => {
                if let Some(slot) = self.member(&operands[0]) {
                    self.usage[slot].labels.push(*label);
                }
                self.read(&operands[0], None, frequency)
            }
            Value::Prim(prim, operands) => {
                for operand in operands {
                    match (prim, self.member(operand)) {
                        (Prim::Construct(ctor), Some(slot)) => self.usage[slot].held_by.push(ctor.data),
                        // These look for `nil`, or at a table's identity.
                        (Prim::Eq | Prim::Truthy, Some(slot)) => self.usage[slot].is_barred = true,
                        _ => {}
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
        let end = self.bases.get(binding + 1).copied().unwrap_or(self.usage.len());
        self.bases[binding] + self.counts[binding].unwrap_or(0)..end
    }

    /// A member whose value is passed on to one of known type has that type.
    fn spread_types(&mut self) {
        self.links.sort_unstable();
        let mut pending: Vec<usize> =
            (0..self.usage.len()).filter(|&slot| self.usage[slot].is_typed).collect();
        while let Some(read) = pending.pop() {
            let first = self.links.partition_point(|link| link.0 < read);
            for &(_, sender) in self.links[first..].iter().take_while(|link| link.0 == read) {
                pending
                    .extend((!std::mem::replace(&mut self.usage[sender].is_typed, true)).then_some(sender));
            }
        }
    }

    fn decide(
        mut self,
        trust: Trust,
        contents: &LazyCell<Contents, impl FnOnce() -> Contents>,
        room: &mut Room,
    ) -> Unboxing {
        self.spread_types();
        let mut webs: FxHashMap<usize, Usage> = FxHashMap::default();
        for (slot, _) in self.usage.iter().enumerate().filter(|entry| entry.1.built > 0.0) {
            webs.insert(self.webs.find_mut(slot), Usage { is_typed: true, ..Usage::default() });
        }
        for (slot, usage) in self.usage.iter().enumerate() {
            webs.entry(self.webs.find_mut(slot)).and_modify(|web| web.add(usage));
        }
        webs.retain(|_, web| web.pays());
        let mut sure = Vec::new();
        for binding in 0..self.bases.len() {
            // All members of a web have the same contents, so any one variable serves.
            for (slot, var) in self.var_slots(binding).zip(0..) {
                let root = self.webs.find_mut(slot);
                let Some(web) = webs.remove(&root) else { continue };
                // What reaches other Lua has no shape among the contents.
                let may_be_seen = self.program.meets_other_lua() && web.remakes_records();
                let is_sure = web.is_sure_of_its_shape(trust) && !may_be_seen
                    || contents.of_var(binding, var) == web.shape;
                sure.extend(is_sure.then(|| (root, web.growth(), web)));
            }
        }
        let worth =
            |(_, growth, web): &(usize, Bytes, Usage)| Price::worth(web.built - web.needed_whole, *growth).0;
        sure.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        sure.retain(|entry| room.take(entry.1));
        let shapes: FxHashMap<usize, Shape> =
            sure.into_iter().filter_map(|(root, _, web)| Some((root, web.shape?))).collect();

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
