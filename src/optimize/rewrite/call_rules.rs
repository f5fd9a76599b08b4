//! Pattern rules about calls, such as `(Data.Array.reverse (Data.Array.reverse ?xs)) => ?xs`.
//!
//! An inner call sits behind a binder. The matcher sees through it when the call is the statement just before,
//! and its result has no other use. In the first round, a function that some rule matches as an inner call is
//! held back from inlining, so that the rule has its chance.

use egg::{ENodeOrVar, Id, PatternAst, Subst};
use rustc_hash::FxHashMap;

use super::patterns::REWRITE_DEPTH;
use super::sites::{Demand, Sites};
use crate::optimize::analysis::frequency;
use crate::optimize::build::draft::Position;
use crate::optimize::build::terms::{Context, Want};
use crate::optimize::build::{Builder, Flow};
use crate::optimize::extract::cost;
use crate::optimize::graph::language::{Ids, Node, Operator, SiteId};
use crate::optimize::rules::{CallPattern, Replacement, variable};

pub enum Verdict {
    /// The call has been dealt with.
    Done,
    /// A rule may match once there are more arguments, so the callee is not to be inlined yet.
    Wait,
    Free,
}

/// The held calls that the current path ends with.
#[derive(Default)]
pub struct HeldCalls {
    calls: Vec<HeldCall>,
    end: Position,
    /// The results of the calls that a rule has replaced, each with the site in which it did.
    consumed: FxHashMap<Id, Option<SiteId>>,
}

impl HeldCalls {
    pub fn ends_with(&self, results: &[Id]) -> bool {
        matches!(results, [result] if self.calls.last().is_some_and(|call| call.results.last() == Some(result)))
    }

    /// The results of the calls that the chosen term no longer makes.
    pub fn consumed<'a>(&'a self, sites: &'a Sites) -> impl Iterator<Item = Id> {
        self.consumed.iter().filter(|entry| sites.is_expanded(*entry.1)).map(|entry| *entry.0)
    }
}

struct HeldCall {
    callee: Id,
    arguments: Ids,
    /// One for each application. The last is the call's result.
    results: Ids,
}

/// The leading arguments of a curried call, which come one at a time.
fn single_arguments(groups: &[Ids]) -> Ids {
    groups.iter().take_while(|group| group.len() == 1).map(|group| group[0]).collect()
}

impl Builder<'_, '_> {
    /// Whether a rule may yet match a call of this function or partial application as an inner call.
    pub fn is_held(&self, callee: Id) -> bool {
        if !self.library.round.is_first() || self.library.patterns.nested.is_empty() {
            return false;
        }
        let (root, groups) = self.graph.spine(callee, &[]);
        self.holding_pattern(root, &single_arguments(&groups)).is_some()
    }

    fn holding_pattern(&self, root: Id, arguments: &[Id]) -> Option<CallPattern<'_>> {
        let calls = self
            .library
            .patterns
            .nested
            .get(&self.graph.as_global(root)?)
            .filter(|_| self.library.round.is_first())?;
        calls.iter().copied().find(|&call| self.may_match(call, root, arguments))
    }

    /// Whether the arguments so far rule the pattern in. Inner calls are not yet looked at.
    fn may_match(&self, call: CallPattern, root: Id, arguments: &[Id]) -> bool {
        let mut at = call.at;
        (0..call.arity).rev().all(|position| {
            let ENodeOrVar::ENode(Node { children, .. }) = &call.pattern[at] else { return false };
            at = children[0];
            arguments.get(position).is_none_or(|&argument| {
                matches!(call.pattern[children[1]], ENodeOrVar::ENode(Node { op: Operator::Apply, .. }))
                    || self.matches(call.pattern, children[1], argument, &mut Subst::default())
            })
        }) && self.matches(call.pattern, at, root, &mut Subst::default())
    }

    /// These values have a further use, so the calls that made them must stay.
    pub fn keep_calls(&mut self, values: &[Id]) {
        let calls = &mut self.held.calls;
        if let Some(kept) =
            calls.iter().rposition(|call| call.results.iter().any(|result| values.contains(result)))
        {
            calls.drain(..=kept);
        }
    }

    pub fn consult_call_rules(&mut self, callee: Id, context: Context) -> Flow<Verdict> {
        let (root, applied) = self.graph.spine_root(callee);
        let patterns = &self.library.patterns;
        let Some(global) = self.graph.as_global(root).filter(|global| patterns.named.contains(global)) else {
            return Ok(Verdict::Free);
        };
        let (_, groups) = self.graph.spine(callee, context.arguments);
        let arguments = single_arguments(&groups);
        let mut verdict = Verdict::Free;
        for &(position, rule) in patterns.by_callee.get(&global).into_iter().flatten() {
            let Replacement::Code { arity, .. } = rule.replacement else { continue };
            let whole = CallPattern { pattern: &rule.search, at: rule.search.root(), arity };
            if arity > arguments.len()
                && self.library.round.is_first()
                && self.may_match(whole, root, &arguments)
            {
                verdict = Verdict::Wait;
            }
            if !(applied + 1..=arguments.len()).contains(&arity)
                || self.nesting.rewrites >= REWRITE_DEPTH
                || !self.has_fuel()
            {
                continue;
            }
            let mut subst = Subst::default();
            let available = if self.held.end == self.position { self.held.calls.len() } else { 0 };
            let mut left = available;
            if !self.match_call(
                &rule.search,
                rule.search.root(),
                root,
                &arguments[..arity],
                &mut subst,
                &mut left,
            ) {
                continue;
            }
            // The conditions may probe, which must not disturb the calls matched.
            let calls = std::mem::take(&mut self.held.calls);
            let holds = self.conditions_hold(rule, &subst);
            self.held.calls = calls;
            if !holds {
                continue;
            }
            self.fired[position] += 1;
            let values: Ids =
                (0..rule.right.params.len()).map(|position| subst[variable(position)]).collect();
            let rest = Context { arguments: &context.arguments[arity - applied..], ..context };
            self.nesting.rewrites += 1;
            let is_shipped = self.library.settings.rules.is_shipped(position);
            let demand = if is_shipped { Demand::Optimizer } else { Demand::User };
            let flow = self.expand(demand, callee, context, |builder| {
                if left < available {
                    let site = builder.sites.innermost();
                    let inner: Vec<HeldCall> = builder.held.calls.drain(left..).collect();
                    for call in inner {
                        builder.sites.size -= builder.estimate_call(call.callee, &[call.arguments]).size;
                        builder.held.consumed.extend(call.results.into_iter().map(|result| (result, site)));
                    }
                }
                // A rule's right side allocates less than what it replaces.
                builder.save(cost::TABLE * frequency::ITERATIONS);
                builder.run_code(builder.library.rule_code(position), Ids::new(), &values, rest)
            });
            self.nesting.rewrites -= 1;
            return flow.map(|()| Verdict::Done);
        }
        match self.holding_pattern(root, &arguments).map(|call| call.arity) {
            Some(arity) if (applied + 1..=arguments.len()).contains(&arity) => {
                let held =
                    HeldCall { callee: root, arguments: arguments[..arity].into(), results: Ids::new() };
                self.hold(held, callee, arity - applied, context).map(|()| Verdict::Done)
            }
            Some(_) => Ok(Verdict::Wait),
            None => Ok(verdict),
        }
    }

    /// Makes the call's last `count` applications as they are written.
    fn hold(&mut self, mut held: HeldCall, mut callee: Id, count: usize, context: Context) -> Flow {
        self.refuse_in_probe()?;
        if self.held.end != self.position {
            self.held.calls.clear();
        }
        for (index, group) in context.arguments[..count].iter().enumerate() {
            let name = match context.want {
                Want::Return if index + 1 == context.arguments.len() => {
                    self.write(Operator::Call, &[], &[callee, group[0]]);
                    return Ok(());
                }
                Want::Values([var]) if index + 1 == context.arguments.len() => var.name,
                _ => None,
            };
            let result = self.graph.fresh_var(name);
            self.write_statement(Operator::Call, &[callee, group[0]], &[result]);
            held.results.push(result);
            callee = result;
        }
        self.held.calls.push(held);
        self.held.end = self.position;
        self.finish_with(callee, Context { arguments: &context.arguments[count..], ..context })
    }

    /// Matches a curried call, last argument first. `left` counts the trailing calls not yet matched.
    fn match_call(
        &self,
        pattern: &PatternAst<Node>,
        at: Id,
        callee: Id,
        arguments: &[Id],
        subst: &mut Subst,
        left: &mut usize,
    ) -> bool {
        match (&pattern[at], arguments.split_last()) {
            (_, None) => self.matches(pattern, at, callee, subst),
            (ENodeOrVar::ENode(Node { op: Operator::Apply, children, .. }), Some((&last, earlier))) => {
                self.match_argument(pattern, children[1], last, subst, left)
                    && self.match_call(pattern, children[0], callee, earlier, subst, left)
            }
            _ => false,
        }
    }

    fn match_argument(
        &self,
        pattern: &PatternAst<Node>,
        at: Id,
        class: Id,
        subst: &mut Subst,
        left: &mut usize,
    ) -> bool {
        let is_call = matches!(pattern[at], ENodeOrVar::ENode(Node { op: Operator::Apply, .. }));
        match self.held.calls[..*left].last().filter(|call| is_call && call.results.last() == Some(&class)) {
            Some(call) => {
                *left -= 1;
                self.match_call(pattern, at, call.callee, &call.arguments, subst, left)
            }
            None => self.matches(pattern, at, class, subst),
        }
    }
}
