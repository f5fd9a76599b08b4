//! Infers the ranges of the Ints that loops and functions take and return, by abstract interpretation. The
//! e-graphs then remove the wraps and tests that those ranges prove idle.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Summary;
use super::call_graph::CallGraph;
use super::range::Range;
use crate::ir::{Label, Literal, Op, Prim, Program, Term, Value, Var};

#[derive(Default)]
pub struct Ranges {
    /// Of the function's and its loops' parameters, by variable id.
    pub params: FxHashMap<u32, Range>,
    pub results: Vec<Option<Range>>,
}

/// Where an Int of which nothing else is known lies, if Ints wrap.
pub fn of_any_int(program: &Program) -> Range {
    if has_unsigned_ints(program) { Range::INT32_OR_UNSIGNED } else { Range::INT32 }
}

/// Whether some Int can lie above the signed range.
fn has_unsigned_ints(program: &Program) -> bool {
    let mut found = false;
    for term in program.bindings.values().filter_map(|binding| binding.term()) {
        term.walk_values(&mut |value| {
            found |= match value {
                Value::Prim(Prim::BitZshr, operands) => {
                    !matches!(operands[1], Value::Literal(Literal::Int(1..32)))
                }
                // What folding has left of such a shift.
                Value::Literal(Literal::Int(int)) => {
                    i32::try_from(*int).is_err() && u32::try_from(*int).is_ok()
                }
                _ => false,
            }
        });
    }
    found
}

/// The range of each of a loop's parameters that is a counter. One that steps without a wrap ends one step beyond
/// its bound, which may be the first or the last Int.
pub fn of_counters(term: &Term, unknown: Range) -> SmallVec<[Option<Range>; 4]> {
    let Term::Loop(label, params, _, body) = term else { return SmallVec::new() };
    let mut ranges: SmallVec<[Option<Range>; 4]> = SmallVec::from_elem(None, params.len());
    body.for_each_tail(&mut |tail| {
        let Term::Jump(target, arguments) = tail else { return };
        for ((range, &param), argument) in
            ranges.iter_mut().zip(params).zip(arguments).filter(|_| target == label)
        {
            if let Value::Prim(prim @ (Prim::IntAdd | Prim::IntSub), operands) = argument
                && let [Value::Var(var), Value::Literal(Literal::Int(step))] = operands[..]
                && var == param
            {
                let stepped =
                    Range::of_prim(*prim, |index| (index == 1).then_some(Range::exactly(step)), unknown);
                *range = stepped.map(|stepped| stepped.hull(range.unwrap_or(unknown)));
            }
        }
    });
    if let Some(stride) = term.stride() {
        ranges[stride.index] = Some(unknown.with_neighbours());
    }
    ranges
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Abstract {
    /// No value has arrived. A `nil` in a slot that nothing reads counts as none.
    #[default]
    Unreached,
    Int(Range),
    Any,
}

impl Abstract {
    fn range(self) -> Option<Range> {
        if let Abstract::Int(range) = self { Some(range) } else { None }
    }

    fn join(self, other: Abstract) -> Abstract {
        match (self, other) {
            (Abstract::Unreached, only) | (only, Abstract::Unreached) => only,
            (Abstract::Int(a), Abstract::Int(b)) => Abstract::Int(a.hull(b)),
            _ => Abstract::Any,
        }
    }
}

/// A place where values gather over the iterations.
#[derive(Clone, Copy, Default)]
struct Cell {
    value: Abstract,
    growths: u8,
}

impl Cell {
    /// After this many steps a bound jumps to the next landmark. A counter's small steps count for more.
    const PATIENCE: u8 = 8;

    fn receive(&mut self, value: Abstract) -> bool {
        let mut joined = self.value.join(value);
        if joined == self.value {
            return false;
        }
        if let (Abstract::Int(old), Abstract::Int(new)) = (self.value, &mut joined) {
            let is_counting = old.low - new.low <= 2 && new.high - old.high <= 2;
            self.growths = self.growths.saturating_add(if is_counting { 4 } else { 1 });
            if self.growths >= Self::PATIENCE {
                let lows = [1, 0, -1, Range::INT32.low, Range::ANY.low];
                let highs = [Range::INT32.high, Range::ANY.high];
                new.low =
                    lows.into_iter().find(|&low| new.low < old.low && low <= new.low).unwrap_or(new.low);
                new.high = highs
                    .into_iter()
                    .find(|&high| new.high > old.high && high >= new.high)
                    .unwrap_or(new.high);
            }
        }
        self.value = joined;
        true
    }
}

type Results = SmallVec<[Abstract; 4]>;

/// The range of each wrap's operand, by the operand's address.
pub fn of_wrapped(program: &Program, graph: &CallGraph) -> FxHashMap<usize, Range> {
    let wrapped = solve(program, graph, of_any_int(program)).wrapped.into_iter();
    wrapped.filter_map(|(address, operand)| Some((address, operand.range()?))).collect()
}

fn solve<'p>(program: &'p Program, graph: &CallGraph, unknown: Range) -> Inference<'p> {
    let count = program.bindings.len();
    let mut inference = Inference {
        program,
        unknown,
        params: vec![FxHashMap::default(); count],
        results: vec![None; count],
        pending: graph.callees_first.iter().rev().map(|&index| index as usize).collect(),
        is_pending: vec![true; count],
        current: 0,
        vars: Vec::new(),
        labels: FxHashMap::default(),
        wrapped: FxHashMap::default(),
    };
    while let Some(index) = inference.pending.pop_front() {
        (inference.current, inference.is_pending[index]) = (index, false);
        let (binding, mut results) = (&program.bindings[index], None);
        if let Some(function) = binding.function() {
            for &param in &function.params {
                let cell = inference.params[index].get(&param.id).copied().unwrap_or_default();
                inference.set(param, if graph.nodes[index].escapes { Abstract::Any } else { cell.value });
            }
            inference.term(&function.body, &mut results);
        } else if let Some(term) = binding.term() {
            inference.term(term, &mut None);
        }
        let Some(results) = results else { continue };
        let mut has_grown = inference.results[index].is_none();
        let cells = inference.results[index].get_or_insert_with(|| vec![Cell::default(); results.len()]);
        for (position, cell) in cells.iter_mut().enumerate() {
            has_grown |= cell.receive(results.get(position).copied().unwrap_or(Abstract::Any));
        }
        if has_grown {
            graph.nodes[index].users.iter().for_each(|&user| inference.revisit(user as usize));
        }
    }
    inference
}

pub fn infer(program: &Program, graph: &CallGraph, unknown: Range, summaries: &mut [Summary]) {
    let mut inference = solve(program, graph, unknown);
    for (index, summary) in summaries.iter_mut().enumerate() {
        let mut params = std::mem::take(&mut inference.params[index]);
        for param in program.bindings[index]
            .function()
            .iter()
            .flat_map(|it| &it.params)
            .filter(|_| graph.nodes[index].escapes)
        {
            params.remove(&param.id);
        }
        summary.ranges = Ranges {
            params: params.into_iter().filter_map(|(id, cell)| Some((id, cell.value.range()?))).collect(),
            results: inference.results[index].iter().flatten().map(|cell| cell.value.range()).collect(),
        };
    }
}

enum Target<'p> {
    /// The arguments of the jumps so far.
    Join(Option<Results>),
    /// Its parameters, and the position of one whose range follows from where it starts and ends.
    Loop(&'p [Var], Option<usize>),
}

struct Inference<'p> {
    program: &'p Program,
    unknown: Range,
    params: Vec<FxHashMap<u32, Cell>>,
    /// `None` until a function is seen to return.
    results: Vec<Option<Vec<Cell>>>,
    pending: VecDeque<usize>,
    is_pending: Vec<bool>,
    current: usize,
    vars: Vec<Abstract>,
    labels: FxHashMap<Label, Target<'p>>,
    /// The operands of wraps, by their addresses.
    wrapped: FxHashMap<usize, Abstract>,
}

/// Adds one path's results to those of the others. A result that some path lacks can be anything.
fn gather(all: &mut Option<Results>, path: Results) {
    match all {
        None => *all = Some(path),
        Some(all) => {
            all.truncate(path.len());
            all.iter_mut().zip(path).for_each(|(all, one)| *all = all.join(one));
        }
    }
}

impl<'p> Inference<'p> {
    fn revisit(&mut self, index: usize) {
        if !std::mem::replace(&mut self.is_pending[index], true) {
            self.pending.push_back(index);
        }
    }

    fn set(&mut self, var: Var, value: Abstract) -> Abstract {
        if self.vars.len() <= var.id as usize {
            self.vars.resize(var.id as usize + 1, Abstract::Any);
        }
        std::mem::replace(&mut self.vars[var.id as usize], value)
    }

    fn set_all(&mut self, vars: &[Var], values: &[Abstract]) {
        for (position, &var) in vars.iter().enumerate() {
            self.set(var, values.get(position).copied().unwrap_or(Abstract::Any));
        }
    }

    fn send(&mut self, binding: usize, params: &[Var], values: &[Abstract]) -> bool {
        let cells = &mut self.params[binding];
        params
            .iter()
            .zip(values)
            .fold(false, |grown, (param, &value)| cells.entry(param.id).or_default().receive(value) | grown)
    }

    /// A jump back to a loop's start. If it brings anything new, the binding needs another pass.
    fn repeat(&mut self, params: &[Var], values: &[Abstract]) {
        if self.send(self.current, params, values) {
            self.revisit(self.current);
        }
    }

    fn term(&mut self, term: &'p Term, results: &mut Option<Results>) {
        let operands: Results = term.operands().map(|value| self.value(value)).collect();
        match term {
            Term::Values(_) | Term::Op(Op::Pin, _) => gather(results, operands),
            Term::Op(Op::Length, _) => gather(results, Results::from_elem(Abstract::Int(Range::LENGTH), 1)),
            Term::Call(Value::Global(callee), _)
                if let Some((index, _, binding)) = self.program.bindings.get_full(callee) =>
            {
                if binding
                    .function()
                    .is_some_and(|function| self.send(index, &function.params, &operands[1..]))
                {
                    self.revisit(index);
                }
                match (binding.promises.range, binding.function(), &self.results[index]) {
                    (Some((low, high)), ..) => {
                        gather(results, Results::from_elem(Abstract::Int(Range::new(low, high)), 1))
                    }
                    (None, None, _) => gather(results, Results::new()),
                    (None, Some(_), Some(cells)) => {
                        gather(results, cells.iter().map(|cell| cell.value).collect())
                    }
                    (None, Some(_), None) => {}
                }
            }
            Term::Call(..) | Term::Op(..) => gather(results, Results::new()),
            Term::Fail(..) => {}
            Term::LetValues(vars, first, rest) => {
                let mut values = None;
                self.term(first, &mut values);
                if let Some(values) = values {
                    self.set_all(vars, &values);
                    self.term(rest, results);
                }
            }
            Term::If(condition, yes, no) => {
                for (holds, arm) in [(true, yes), (false, no)] {
                    let mut hidden = Vec::new();
                    if self.assume(condition, holds, &mut hidden) {
                        self.term(arm, results);
                    }
                    for (var, value) in hidden.into_iter().rev() {
                        self.set(var, value);
                    }
                }
            }
            Term::Case(_, arms, _) => {
                arms.iter().for_each(|arm| self.set_all(&arm.fields, &[]));
                term.children().for_each(|arm| self.term(arm, results));
            }
            Term::Join(label, params, target, scope) => {
                self.labels.insert(*label, Target::Join(None));
                self.term(scope, results);
                if let Some(Target::Join(Some(values))) = self.labels.remove(label) {
                    self.set_all(params, &values);
                    self.term(target, results);
                }
            }
            Term::Loop(label, params, _, body) => {
                let start = |(&value, counter): (&Abstract, Option<Range>)| match (value, counter) {
                    (Abstract::Any, Some(_)) => Abstract::Int(self.unknown),
                    _ => value,
                };
                let mut operands: Results =
                    operands.iter().zip(of_counters(term, self.unknown)).map(start).collect();
                let counter = term.stride().map(|stride| {
                    let last = match self.value(stride.last) {
                        Abstract::Any => Abstract::Int(self.unknown),
                        last => last,
                    };
                    if let Abstract::Int(ends) = operands[stride.index].join(last) {
                        operands[stride.index] = Abstract::Int(ends.with_neighbours());
                    }
                    stride.index
                });
                self.send(self.current, params, &operands);
                let values: Results =
                    params.iter().map(|param| self.params[self.current][&param.id].value).collect();
                self.set_all(params, &values);
                self.labels.insert(*label, Target::Loop(params, counter));
                self.term(body, results);
            }
            Term::Jump(label, _) => match self.labels.get_mut(label) {
                Some(Target::Join(values)) => gather(values, operands),
                Some(&mut Target::Loop(params, counter)) => {
                    let mut operands = operands;
                    counter.into_iter().for_each(|index| operands[index] = Abstract::Unreached);
                    self.repeat(params, &operands);
                }
                None => {}
            },
        }
    }

    /// Narrows the variables that a test compares, noting what they were. Returns whether the outcome can occur.
    fn assume(&mut self, condition: &'p Value, holds: bool, hidden: &mut Vec<(Var, Abstract)>) -> bool {
        match condition {
            Value::Prim(Prim::Not, operands) => self.assume(&operands[0], !holds, hidden),
            Value::Prim(prim @ (Prim::And | Prim::Or), operands) if holds == (*prim == Prim::And) => {
                operands.iter().all(|operand| self.assume(operand, holds, hidden))
            }
            Value::Prim(prim @ (Prim::IntLt | Prim::IntLe | Prim::Eq), operands) => {
                let values = [self.value(&operands[0]), self.value(&operands[1])];
                if values.contains(&Abstract::Unreached) {
                    return *prim == Prim::Eq;
                }
                let Some(ranges) = Range::given(*prim, holds, values.map(Abstract::range), self.unknown)
                else {
                    return true;
                };
                for (operand, range) in operands.iter().zip(ranges) {
                    if let Value::Var(var) = operand {
                        hidden.push((*var, self.set(*var, Abstract::Int(range))));
                    }
                }
                ranges.iter().all(|range| !range.is_empty())
            }
            _ => true,
        }
    }

    fn value(&mut self, value: &'p Value) -> Abstract {
        match value {
            Value::Var(var) => self.vars[var.id as usize],
            Value::Literal(Literal::Int(value)) => Abstract::Int(Range::exactly(*value)),
            Value::Literal(_) | Value::Global(_) => Abstract::Any,
            Value::Prim(prim, parts) => {
                let operands: Results = parts.iter().map(|operand| self.value(operand)).collect();
                if *prim == Prim::IntWrap {
                    let seen = self.wrapped.entry(parts.as_ptr().addr()).or_default();
                    *seen = seen.join(operands[0]);
                }
                match Range::of_prim(*prim, |index| operands[index].range(), self.unknown) {
                    Some(_) if operands.contains(&Abstract::Unreached) => Abstract::Unreached,
                    Some(range) => Abstract::Int(range),
                    None => Abstract::Any,
                }
            }
            Value::Lambda(lambda) => {
                self.set_all(&lambda.params, &[]);
                self.term(&lambda.body, &mut None);
                Abstract::Any
            }
        }
    }
}
