//! Decides what becomes of a call: a rule's right side, the callee's body, a total value, or a call of an instance.

use egg::Id;

use super::terms::Context;
use super::{Builder, Flow};
use crate::optimize::analysis::range::Range;
use crate::optimize::extract::cost;
use crate::optimize::graph::language::{Choice, CodeId, Ids, Operator};
use crate::optimize::graph::notes::Occurrence;
use crate::optimize::limits::{FRAME_DEPTH, WAITING_GROUPS};
use crate::optimize::rewrite::call_rules::Verdict;
use crate::optimize::rewrite::sites::{Fallback, Moved};
use crate::optimize::rewrite::specialise::template::Detail;
use crate::optimize::rules::Native;

/// How deeply each kind of work is nested now.
#[derive(Default)]
pub struct Nesting {
    pub frames: u32,
    pub rewrites: u32,
}

impl Builder<'_, '_> {
    /// Calls `callee` with the context's arguments, of which there is at least one group.
    pub fn apply(&mut self, callee: Id, context: Context) -> Flow {
        self.call_through(callee);
        if context.arguments.len() > WAITING_GROUPS {
            return self.call(callee, context);
        }
        let given = &context.arguments[0];
        if let Some(known) = self.known_append(callee, given).or_else(|| self.known_length(callee, given)) {
            return self.finish_with(known, Context { arguments: &context.arguments[1..], ..context });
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

    /// Calls a lambda where it stands. Most never need a class, and they are most of what a curried call would add.
    pub fn apply_lambda(&mut self, code: CodeId, captures: Ids, context: Context) -> Flow {
        if self.library.code(code).is_recursive
            || context.arguments.len() > WAITING_GROUPS
            || !self.has_fuel()
            || !self.fire(Native::Beta)
        {
            let closure = self.closure(code, &captures);
            return self.apply(closure, context);
        }
        let is_closed = captures.iter().all(|&value| self.graph.facts(value).level == 0);
        self.save(cost::CALL + if is_closed { 0.0 } else { cost::CLOSURE });
        self.run_code(
            code,
            captures,
            &context.arguments[0],
            Context { arguments: &context.arguments[1..], ..context },
        )
    }

    /// Leaves the call in place, as a call of an instance where one helps.
    pub fn call(&mut self, callee: Id, context: Context) -> Flow {
        self.call_with(Detail::Specialised, callee, context)
    }

    pub fn call_with(&mut self, detail: Detail, callee: Id, context: Context) -> Flow {
        self.call_in_probe(callee)?;
        let Some(worker) = self.worker(detail, callee, context.arguments) else {
            return self.call_as_written(callee, context);
        };
        let (given, rest) = context.arguments.split_at(worker.groups);
        let results = if rest.is_empty() { context.want.count() } else { Some(1) };
        let fallback = |detail| Fallback::Call { detail, results };
        if let Some(copy) =
            worker.copy.filter(|&it| self.is_copy_refused(it, callee, given, fallback(it.without)))
        {
            return self.call_with(copy.without, callee, context);
        }
        let site = self.take_worker(&worker, callee, given, fallback);
        let position = self.position;
        self.call_directly(&worker.operands, Context { arguments: rest, ..context })?;
        if let Some(site) = site {
            self.wrap(self.statement_at(position), Operator::Alternative(site, Choice::Expanded));
        }
        Ok(())
    }

    /// One Lua call for each application, from the start of any partial application that has no other use.
    fn call_as_written(&mut self, callee: Id, context: Context) -> Flow {
        let callee = if self.is_probing() { callee } else { self.written_form(callee) };
        let operands: Ids = std::iter::once(callee).chain(context.arguments[0].iter().copied()).collect();
        self.call_directly(&operands, Context { arguments: &context.arguments[1..], ..context })
    }

    fn call_directly(&mut self, operands: &[Id], context: Context) -> Flow {
        let found = self.graph.as_global(operands[0]).and_then(|global| self.library.find(global));
        let Some((_, binding, summary)) = found else {
            return self.statement(Operator::Call, operands, &[], context);
        };
        let promised = [binding.promises.range.map(|(low, high)| Range::new(low, high))];
        let ranges = if promised[0].is_some() { &promised[..] } else { &summary.ranges.results };
        self.statement(Operator::Call, operands, ranges, context)
    }

    pub fn has_fuel(&self) -> bool {
        !self.fuel.is_spent() && self.nesting.frames < FRAME_DEPTH
    }

    /// Instantiates a known function in place, from the start of its partial application. The closures that
    /// this makes are the binding's own, and are applied in place in turn.
    pub fn unfold(&mut self, callee: Id, context: Context) -> Flow {
        self.mark_spent(callee);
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
        self.save(cost::CALL + if self.graph.facts(closure).level > 0 { cost::CLOSURE } else { 0.0 });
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
        self.mark_spent(closure);
        let occurrence = self.graph.notes(closure).occurrence;
        if !self.is_probing() && !matches!(occurrence, Occurrence::Shared | Occurrence::InPlace) {
            self.sites.moved.extend((occurrence == Occurrence::Once).then_some(Moved::Closure(closure)));
            self.graph.notes_mut(closure).occurrence = Occurrence::Inlined;
        }
    }

    fn mark_spent(&mut self, function: Id) {
        if !self.is_probing() {
            self.graph.notes_mut(function).is_spent = true;
        }
    }
}
