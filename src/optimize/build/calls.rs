//! Decides what becomes of a call: a rule's right side, the callee's body, a total value, a call of an
//! instance, or both a call and the body for extraction to choose between.

use egg::Id;
use smallvec::SmallVec;

use super::call_rules::Verdict;
use super::draft::Draft;
use super::terms::{Context, Want};
use super::values::COMBINATOR_WEIGHT;
use super::{Builder, Flow, Standing};
use crate::ir::{Global, Mode, Op, Term};
use crate::optimize::Reason;
use crate::optimize::language::{Choice, CodeId, Ids, Operator, SiteId};
use crate::optimize::range::Range;
use crate::optimize::rules::Native;

/// How deeply each kind of work is nested now.
#[derive(Default)]
pub struct Nesting {
    pub frames: u32,
    pub rewrites: u32,
    pub lambdas: u32,
    offers: u32,
}

/// Beyond this, inlining stops, so that the builder's own stack suffices.
const FRAME_DEPTH: u32 = 60_000;
/// Each step of an instantiation carries the arguments that wait for its result, so their number is bounded.
const WAITING_GROUPS: usize = 32;
/// An optional body may hold optional bodies to this depth.
const OFFER_DEPTH: u32 = 2;
/// Larger functions stay apart: joined, they would only press on Lua's limit of locals.
pub const SOLE_USE_NODES: usize = 1_000;
const LUA_WRAPPER_NODES: usize = 32;
const ABSORBED_NODES: usize = 4_000;

/// The argument groups of a curried call.
pub type Groups = SmallVec<[Ids; 4]>;

impl Builder<'_, '_> {
    /// Calls `callee` with the context's arguments, of which there is at least one group.
    pub(super) fn apply(&mut self, callee: Id, context: Context) -> Flow {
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
    pub(super) fn call(&mut self, callee: Id, context: Context) -> Flow {
        self.call_in_probe(callee)?;
        let (operands, rest) = self.call_operands(callee, context.arguments);
        let context = Context { arguments: rest, ..context };
        let Some((global, (_, binding, summary))) =
            self.as_global(operands[0]).and_then(|global| Some((global, self.library.find(global)?)))
        else {
            return self.statement(Operator::Call, &operands, &[], context);
        };
        let promised = [binding.promises.range.map(|(low, high)| Range::new(low, high))];
        let ranges = if promised[0].is_some() { &promised[..] } else { &summary.ranges.results };
        if !self.library.round.is_last() || self.is_probing() {
            return self.statement(Operator::Call, &operands, ranges, context);
        }
        if let Err(reason) = self.may_offer(global, &operands[1..]) {
            self.built.calls_left.push((global, reason));
            return self.statement(Operator::Call, &operands, ranges, context);
        }

        let site = SiteId(self.built.sites.len() as u32);
        self.built.sites.push(global);
        let (scope, called, inlined) = (self.scopes.current(), self.open_end(), self.open_end());
        *self.draft_mut(self.position) =
            Draft::Either(site, [(Choice::Call, called), (Choice::Inline, inlined)]);
        self.position = called;
        self.scopes.push_branch();
        self.statement(Operator::Call, &operands, ranges, context)?;
        self.position = inlined;
        self.enter_scope(scope);
        self.scopes.push_branch();
        let groups: Groups = std::iter::once(operands[1..].into()).chain(rest.iter().cloned()).collect();
        self.nesting.offers += 1;
        let flow = self.unfold(operands[0], Context { arguments: &groups, ..context });
        self.nesting.offers -= 1;
        flow
    }

    /// Whether extraction gets this function's body beside its call.
    fn may_offer(&mut self, global: Global, arguments: &[Id]) -> Result<(), Reason> {
        let (_, binding, summary) = self.library.find(global).ok_or(Reason::Opaque)?;
        match summary.mode {
            Mode::Never => return Err(Reason::Never),
            Mode::Arity(_) => return Err(Reason::BelowArity),
            Mode::Default | Mode::Always => {}
        }
        let function = binding.function().ok_or(Reason::Opaque)?;
        // A function that hands its work to Lua's own has nothing to fold, and that work outweighs the call.
        let mut calls_lua = false;
        if summary.size <= LUA_WRAPPER_NODES {
            function.body.walk(&mut |term| calls_lua |= matches!(term, Term::Op(Op::LuaCall, _)));
        }
        // Known arguments seldom fold away more than half of a body.
        let allowance = self.library.settings.growth.budget(self.absorbed_size) - self.absorbed_size;
        if summary.cycle.is_some() {
            Err(Reason::Recursive)
        } else if calls_lua || summary.is_busy || self.nesting.lambdas == 0 && !self.scopes.is_in_loop() {
            Err(Reason::NotWorthIt)
        } else if arguments.iter().any(|&argument| self.facts(argument).has_code) {
            Err(Reason::TakesLambda)
        } else if summary.size / 2 > allowance {
            Err(Reason::OverBudget { by: summary.size - allowance })
        } else if self.nesting.offers >= OFFER_DEPTH || self.offers <= 0 || !self.has_fuel() {
            Err(Reason::OutOfFuel)
        } else if self.fire(Native::InlineShared) {
            self.offers -= summary.size as isize;
            Ok(())
        } else {
            Err(Reason::RuleOff)
        }
    }

    pub(super) fn has_fuel(&self) -> bool {
        self.fuel > 0 && self.nesting.frames < FRAME_DEPTH
    }

    /// Instantiates the callee in place, if a rule does so without leaving a choice.
    fn inline(&mut self, callee: Id, context: Context) -> Option<Flow> {
        if !self.has_fuel() {
            return None;
        }
        let (root, applied) = self.spine_root(callee);
        let value = self.unfolded(callee);
        let root_value = self.unfolded(root);
        let Operator::Closure(code) = self.node(root_value).op else { return None };
        let is_reentered = self.notes(value).is_running && self.notes(value).standing != Standing::Shared;
        if is_reentered || context.arguments[0].contains(&callee) {
            return None;
        }
        if callee == root_value && self.notes(callee).standing == Standing::Unspent && self.fire(Native::Beta)
        {
            return Some(self.enter(callee, context));
        }
        let summary = self.as_global(root).and_then(|global| self.library.summary(global));
        let is_recursive = match summary {
            Some(summary) => summary.cycle.is_some() && !summary.is_forwarder,
            None => {
                self.library.code(code).is_recursive
                    && (self.probes.running.contains(&code) || !self.is_tiny(root_value, code))
            }
        };
        // Later rounds bring together applications that the source kept apart.
        let is_source_site = applied == 0 && self.library.round.is_first();
        let mode = self.notes(root).mode;
        let rule = match mode {
            Mode::Always if !is_recursive => Native::InlineDirected,
            Mode::Arity(arity)
                if !is_recursive && is_source_site && context.arguments.len() >= arity as usize =>
            {
                Native::InlineDirected
            }
            Mode::Arity(_) | Mode::Never => return None,
            _ if let (0, &[subject]) = (applied, &context.arguments[0][..])
                && self.library.code(code).is_view()
                && matches!(context.want, Want::Values(_))
                && self.fire(Native::InlineView) =>
            {
                let result = self.viewed(code, subject);
                return Some(
                    self.finish_with(result, Context { arguments: &context.arguments[1..], ..context }),
                );
            }
            _ if applied == 0 && self.is_sole_use(root) => Native::InlineSoleUse,
            _ if is_recursive || self.is_built_at_run_time(root, &context.arguments[0]) => return None,
            _ if self.is_proving_purity() || self.is_probing() && callee == root_value => {
                return Some(self.unfold(callee, context));
            }
            _ if self.is_tiny(root_value, code) => Native::InlineTiny,
            _ if self.weight(root_value) <= COMBINATOR_WEIGHT
                && self.is_given_function(callee, context.arguments) =>
            {
                Native::InlineCombinator
            }
            _ if !self.library.round.is_first()
                && matches!(context.want, Want::Values(_))
                && summary.is_some()
                && self.library.code(code).is_small_maker() =>
            {
                Native::InlineMaker
            }
            _ => return None,
        };
        if !self.fire(rule) {
            return None;
        }
        if rule == Native::InlineSoleUse {
            self.absorb(code.unit);
        }
        Some(self.unfold(callee, context))
    }

    /// Instantiates a known function in place, from the start of its partial application. The closures that
    /// this makes are the binding's own, and are applied in place in turn.
    pub(super) fn unfold(&mut self, callee: Id, context: Context) -> Flow {
        let (root, groups) = self.spine(callee, context.arguments);
        let context = Context { arguments: &groups, ..context };
        let value = self.unfolded(root);
        match self.as_global(root).and_then(|global| self.library.find(global)) {
            Some((unit, binding, _)) if binding.term().is_some() && binding.function().is_none() => {
                self.run_code(CodeId { unit, index: 0 }, Ids::new(), &[], context)
            }
            _ if matches!(self.node(value).op, Operator::Closure(_)) => self.enter(value, context),
            _ if value == root => self.call(value, context),
            _ => self.apply(value, context),
        }
    }

    /// Instantiates a closure's body on the first group of arguments.
    pub(super) fn enter(&mut self, closure: Id, context: Context) -> Flow {
        let node = self.node(closure).clone();
        let Operator::Closure(code) = node.op else { unreachable!("only a closure has a body") };
        self.spend(closure);
        let source = self.library.code(code);
        let (is_recursive, does_work) = (source.is_recursive && !source.is_curried(), !source.is_curried());
        if is_recursive {
            self.probes.running.push(code);
        }
        let was_running = std::mem::replace(&mut self.notes_mut(closure).is_running, does_work);
        let rest = Context { arguments: &context.arguments[1..], ..context };
        let flow = self.run_code(code, node.children, &context.arguments[0], rest);
        self.notes_mut(closure).is_running = was_running;
        if is_recursive {
            self.probes.running.pop();
        }
        flow
    }

    /// Notes that the closure's body now stands somewhere, so that another use would copy it.
    pub(super) fn spend(&mut self, closure: Id) {
        if !self.is_probing() && self.notes(closure).standing != Standing::Shared {
            self.notes_mut(closure).standing = Standing::Spent;
        }
    }

    pub(super) fn absorb(&mut self, unit: u32) {
        let size = self.library.plan.summaries[unit as usize].size;
        self.absorbed.insert(unit);
        self.absorbed_size += size;
        self.refuel(size);
    }

    /// Continuation-passing code is worth unfolding only for a dictionary.
    pub(super) fn is_built_at_run_time(&mut self, root: Id, arguments: &[Id]) -> bool {
        self.passes_continuations(root) && !arguments.iter().all(|&argument| self.is_dictionary(argument))
    }

    fn is_sole_use(&self, callee: Id) -> bool {
        let Some((unit, _, summary)) = self.as_global(callee).and_then(|global| self.library.find(global))
        else {
            return false;
        };
        summary.sole_caller.is_some_and(|caller| self.absorbed.contains(&caller))
            && !self.absorbed.contains(&unit)
            && !self.is_probing()
            && self.nesting.offers == 0
            && summary.size <= SOLE_USE_NODES
            && (self.absorbed.len() == 1 || self.absorbed_size <= ABSORBED_NODES)
    }

    /// Whether an argument, of this call or of the partial application that it continues, is a function made
    /// for this place.
    fn is_given_function(&mut self, callee: Id, arguments: &[Ids]) -> bool {
        let (_, groups) = self.spine(callee, arguments);
        groups.iter().flatten().any(|&argument| self.is_local_function(argument))
    }

    /// The function that a partial application starts from, and how often it has been applied.
    pub(super) fn spine_root(&self, mut callee: Id) -> (Id, usize) {
        let mut applied = 0;
        while self.node(callee).op == Operator::Apply {
            callee = self.node(callee).children[0];
            applied += 1;
        }
        (callee, applied)
    }

    /// That function, and all the argument groups: the partial application's, then `arguments`.
    pub(super) fn spine(&self, mut callee: Id, arguments: &[Ids]) -> (Id, Groups) {
        let mut groups = Groups::new();
        while self.node(callee).op == Operator::Apply {
            let children = &self.node(callee).children;
            groups.push(children[1..].into());
            callee = children[0];
        }
        groups.reverse();
        groups.extend(arguments.iter().cloned());
        (callee, groups)
    }
}
