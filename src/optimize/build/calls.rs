//! Decides what becomes of a call: a rule's right side, the callee's body, a total value, a call of an
//! instance, or both a call and the body for extraction to choose between.

use egg::Id;

use super::terms::Context;
use super::{Builder, Flow};
use crate::optimize::analysis::range::Range;
use crate::optimize::graph::language::{CodeId, Ids, Operator};
use crate::optimize::graph::notes::Occurrence;
use crate::optimize::rewrite::call_rules::Verdict;

/// How deeply each kind of work is nested now.
#[derive(Default)]
pub struct Nesting {
    pub frames: u32,
    pub rewrites: u32,
    pub lambdas: u32,
    pub offers: u32,
}

/// Beyond this, inlining stops, so that the builder's own stack suffices.
const FRAME_DEPTH: u32 = 60_000;
/// Each step of an instantiation carries the arguments that wait for its result, so their number is bounded.
const WAITING_GROUPS: usize = 32;

impl Builder<'_, '_> {
    /// Calls `callee` with the context's arguments, of which there is at least one group.
    pub fn apply(&mut self, callee: Id, context: Context) -> Flow {
        if context.arguments.len() > WAITING_GROUPS {
            return self.call(callee, context);
        }
        if let Some(array) = self.known_append(callee, &context.arguments[0]) {
            return self.finish_with(array, Context { arguments: &context.arguments[1..], ..context });
        }
        match self.consult_call_rules(callee, context)? {
            Verdict::Done => return Ok(()),
            Verdict::Wait => {}
            Verdict::Free => {
                if let Some(flow) = self.inline(callee, context) {
                    return flow;
                }
            }
        }
        self.total_call(callee, context).unwrap_or_else(|| self.call(callee, context))
    }

    /// Leaves the call in place, as a call of an instance where one helps.
    pub fn call(&mut self, callee: Id, context: Context) -> Flow {
        self.call_in_probe(callee)?;
        let (operands, rest) = self.call_operands(callee, context.arguments);
        let context = Context { arguments: rest, ..context };
        let Some((global, (_, binding, summary))) =
            self.graph.as_global(operands[0]).and_then(|global| Some((global, self.library.find(global)?)))
        else {
            return self.statement(Operator::Call, &operands, &[], context);
        };
        let promised = [binding.promises.range.map(|(low, high)| Range::new(low, high))];
        let ranges = if promised[0].is_some() { &promised[..] } else { &summary.ranges.results };
        if self.library.round.is_last() && !self.is_probing() {
            return self.offer(global, &operands, ranges, context);
        }
        self.statement(Operator::Call, &operands, ranges, context)
    }

    pub fn has_fuel(&self) -> bool {
        self.fuel > 0 && self.nesting.frames < FRAME_DEPTH
    }

    /// Instantiates a known function in place, from the start of its partial application. The closures that
    /// this makes are the binding's own, and are applied in place in turn.
    pub fn unfold(&mut self, callee: Id, context: Context) -> Flow {
        let (root, groups) = self.graph.spine(callee, context.arguments);
        let context = Context { arguments: &groups, ..context };
        let value = self.unfolded(root);
        match self.graph.as_global(root).and_then(|global| self.library.find(global)) {
            Some((unit, binding, _)) if binding.term().is_some() && binding.function().is_none() => {
                self.run_code(CodeId { unit, index: 0 }, Ids::new(), &[], context)
            }
            _ if matches!(self.graph.node(value).op, Operator::Closure(_)) => self.enter(value, context),
            _ if value == root => self.call(value, context),
            _ => self.apply(value, context),
        }
    }

    /// Instantiates a closure's body on the first group of arguments.
    pub fn enter(&mut self, closure: Id, context: Context) -> Flow {
        let node = self.graph.node(closure).clone();
        let Operator::Closure(code) = node.op else { unreachable!("only a closure has a body") };
        self.mark_inlined(closure);
        let source = self.library.code(code);
        let (is_recursive, does_work) = (source.is_recursive && !source.is_curried(), !source.is_curried());
        if is_recursive {
            self.probes.running.push(code);
        }
        let was_running = std::mem::replace(&mut self.graph.notes_mut(closure).is_running, does_work);
        let rest = Context { arguments: &context.arguments[1..], ..context };
        let flow = self.run_code(code, node.children, &context.arguments[0], rest);
        self.graph.notes_mut(closure).is_running = was_running;
        if is_recursive {
            self.probes.running.pop();
        }
        flow
    }

    /// Notes that the closure's body now stands somewhere, so that another use would copy it.
    pub fn mark_inlined(&mut self, closure: Id) {
        if !self.is_probing() && self.graph.notes(closure).occurrence != Occurrence::Shared {
            self.graph.notes_mut(closure).occurrence = Occurrence::Inlined;
        }
    }
}
