//! Pattern rules about calls, such as `(Data.Array.reverse (Data.Array.reverse ?xs)) => ?xs`.
//!
//! An inner call sits behind a binder. The matcher sees through it when the call is the statement just before,
//! and its result has no other use. In the first round, a function that some rule matches as an inner call is
//! held back from inlining, so that the rule has its chance.

use egg::{ENodeOrVar, Id, PatternAst, Subst};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sites::{Demand, Sites};
use crate::ir::{Term, Value, Var};
use crate::optimize::analysis::frequency;
use crate::optimize::build::draft::{Exit, Position};
use crate::optimize::build::terms::{Context, Frame, Want};
use crate::optimize::build::{Builder, Flow};
use crate::optimize::extract::cost;
use crate::optimize::graph::language::{Ids, Node, Operator, SiteId};
use crate::optimize::limits::{AWAITING_STATEMENTS, REWRITE_DEPTH};
use crate::optimize::rules::{CallPattern, Replacement, variable};

pub enum Verdict {
    /// The call has been dealt with.
    Done,
    /// A rule may match once there are more arguments, so the callee is not to be inlined yet.
    Wait,
    Free,
}

/// The calls that a rule may yet take as inner calls.
#[derive(Default)]
pub struct HeldCalls {
    /// By the open end that follows each.
    calls: FxHashMap<Position, HeldCall>,
    /// The results of the calls that a rule has replaced, each with the site in which it did.
    consumed: FxHashMap<Id, Option<SiteId>>,
    /// The addresses of the variables, being bound now, that go straight into another call.
    awaited: Vec<usize>,
    /// Of the call whose rule is having its conditions checked.
    is_awaited: bool,
    producer: Option<Id>,
}

impl HeldCalls {
    /// The results of the calls that the chosen term no longer makes.
    pub fn consumed<'a>(&'a self, sites: &'a Sites) -> impl Iterator<Item = Id> {
        self.consumed.iter().filter(|entry| sites.is_expanded(*entry.1)).map(|entry| *entry.0)
    }

    pub fn is_awaited(&self) -> bool {
        self.is_awaited
    }

    pub fn is_produced(&self, value: Id) -> bool {
        self.producer == Some(value)
    }

    /// A statement from `before` to `after` does nothing that a call could notice.
    pub fn step_over(&mut self, before: Position, after: Position) {
        if let Some(call) = self.calls.remove(&before) {
            self.calls.insert(after, call);
        }
    }
}

pub struct HeldCall {
    callee: Id,
    arguments: Ids,
    /// One for each application. The last is the call's result.
    results: Ids,
    /// Where it starts.
    start: Position,
}

/// The inner calls that a pattern has matched, by where they end, and where the last of them starts.
struct Inner {
    ends: SmallVec<[Position; 2]>,
    start: Position,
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
        let calls = self.library.patterns.nested.get(&self.graph.as_global(root)?)?;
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
                    && matches!(self.graph.node(argument).op, Operator::Var(_))
                    || self.matches(call.pattern, children[1], argument, &mut Subst::default())
            })
        }) && self.matches(call.pattern, at, root, &mut Subst::default())
    }

    /// These values have a further use, so the calls that made them must stay.
    pub fn keep_calls(&mut self, values: &[Id]) {
        if !self.held.calls.is_empty() && !self.is_probing() {
            values.iter().for_each(|&value| self.graph.notes_mut(value).is_kept = true);
        }
    }

    /// The held call that ends at `position` and gives `result`, if nothing else needs it.
    pub fn held_call(&self, position: Position, result: Id) -> Option<&HeldCall> {
        let is_free = |call: &&HeldCall| call.results.iter().all(|&it| !self.graph.notes(it).is_kept);
        self.held.calls.get(&position).filter(|call| call.results.last() == Some(&result)).filter(is_free)
    }

    pub fn ends_in_held_call(&self, exit: &Exit) -> bool {
        matches!(exit.values[..], [result] if self.held_call(exit.position, result).is_some())
    }

    /// Runs `work`, which makes the results for `vars`. Returns whether `rest` passes them straight to a call.
    pub fn with_awaited(
        &mut self,
        vars: &[Var],
        rest: &Term,
        frame: &Frame,
        work: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow<bool> {
        let takes =
            |term: &Term| matches!(term, Term::Call(_, arguments) if arguments[..] == [Value::Var(vars[0])]);
        let is_awaited = self.library.round.holds_calls()
            && matches!(vars, &[var] if frame.unit.var(var).uses == 1)
            && rest.statements().take(AWAITING_STATEMENTS).any(takes);
        self.held.awaited.extend(is_awaited.then_some(vars.as_ptr().addr()));
        let flow = work(self);
        self.held.awaited.truncate(self.held.awaited.len() - usize::from(is_awaited));
        flow.map(|()| is_awaited)
    }

    #[inline(never)]
    pub fn consult_call_rules(&mut self, callee: Id, context: Context) -> Flow<Verdict> {
        let (root, applied) = self.graph.spine_root(callee);
        let patterns = &self.library.patterns;
        let Some(global) = self
            .graph
            .as_global(root)
            .filter(|global| patterns.named.contains(global) && !self.is_proving_purity())
        else {
            return Ok(Verdict::Free);
        };
        let (_, groups) = self.graph.spine(callee, context.arguments);
        let arguments = single_arguments(&groups);
        for &argument in &arguments {
            self.unfolded(argument);
        }
        let mut verdict = Verdict::Free;
        let is_awaited = matches!(context.want, Want::Values(vars) if self.held.awaited.last() == Some(&vars.as_ptr().addr()));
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
            let mut inner = Inner { ends: SmallVec::new(), start: self.position };
            if !self.match_call(
                &rule.search,
                rule.search.root(),
                root,
                &arguments[..arity],
                &mut subst,
                &mut inner,
            ) {
                continue;
            }
            self.held.is_awaited = is_awaited && self.library.round.is_first();
            self.held.producer =
                arguments.iter().copied().find(|&argument| self.held_call(inner.start, argument).is_some());
            if !self.conditions_hold(rule, &subst) {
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
                let site = builder.sites.innermost();
                for end in inner.ends {
                    let call = builder.held.calls.remove(&end).expect("the call was matched");
                    builder.sites.size -= builder.estimate_call(call.callee, &[call.arguments]).size;
                    builder.held.consumed.extend(call.results.into_iter().map(|result| (result, site)));
                }
                builder.held.step_over(inner.start, builder.position);
                builder.count_newcomers(&rule.right.body);
                // A rule's right side allocates less than what it replaces.
                builder.save(cost::TABLE * frequency::ITERATIONS);
                builder.run_code(builder.library.rule_code(position), Ids::new(), &values, rest)
            });
            self.nesting.rewrites -= 1;
            return flow.map(|()| Verdict::Done);
        }
        // The second round holds only what the first has left, for a consumer that was not yet known to be the last.
        let may_hold = self.library.round.is_first() || is_awaited && !self.is_probing();
        match self.holding_pattern(root, &arguments).filter(|_| may_hold).map(|call| call.arity) {
            Some(arity) if (applied + 1..=arguments.len()).contains(&arity) => {
                let held = HeldCall {
                    callee: root,
                    arguments: arguments[..arity].into(),
                    results: Ids::new(),
                    start: self.position,
                };
                self.hold(held, callee, arity - applied, context).map(|()| Verdict::Done)
            }
            Some(_) => Ok(Verdict::Wait),
            None => Ok(verdict),
        }
    }

    /// The bindings that only a rule's right side needs are growth too. Most dissolve, so a program with room risks it.
    fn count_newcomers(&mut self, right_side: &Term) {
        if self.library.terms.is_tight() && !self.is_probing() {
            right_side.for_each_global(&mut |global| {
                self.sites.size +=
                    self.library.summary(global).filter(|it| it.users == 0).map_or(0, |it| it.bytes);
            });
        }
    }

    /// Makes the call's last `count` applications as they are written.
    fn hold(&mut self, mut held: HeldCall, mut callee: Id, count: usize, context: Context) -> Flow {
        self.refuse_in_probe()?;
        // Written code cannot see behind a name, and purs gives one to each method that has its dictionary.
        if self.graph.as_global(held.callee).is_some_and(|it| self.library.patterns.written.contains(&it)) {
            callee = held.callee;
            for &argument in &held.arguments[..held.arguments.len() - count] {
                let partial = self.graph.fresh_var(None);
                self.write_statement(Operator::Call, &[callee, argument], &[partial]);
                held.results.push(partial);
                callee = partial;
            }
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
        self.held.calls.insert(self.position, held);
        self.finish_with(callee, Context { arguments: &context.arguments[count..], ..context })
    }

    /// Matches a curried call, last argument first.
    fn match_call(
        &self,
        pattern: &PatternAst<Node>,
        at: Id,
        callee: Id,
        arguments: &[Id],
        subst: &mut Subst,
        inner: &mut Inner,
    ) -> bool {
        match (&pattern[at], arguments.split_last()) {
            (_, None) => self.matches(pattern, at, callee, subst),
            (ENodeOrVar::ENode(Node { op: Operator::Apply, children, .. }), Some((&last, earlier))) => {
                self.match_argument(pattern, children[1], last, subst, inner)
                    && self.match_call(pattern, children[0], callee, earlier, subst, inner)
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
        inner: &mut Inner,
    ) -> bool {
        let is_call = matches!(pattern[at], ENodeOrVar::ENode(Node { op: Operator::Apply, .. }));
        match self.held_call(inner.start, class).filter(|_| is_call) {
            Some(call) => {
                inner.ends.push(std::mem::replace(&mut inner.start, call.start));
                self.match_call(pattern, at, call.callee, &call.arguments, subst, inner)
            }
            None => self.matches(pattern, at, class, subst),
        }
    }
}
