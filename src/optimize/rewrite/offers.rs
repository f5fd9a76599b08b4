//! In the last round, a call of a shared function gets the function's body beside it, and extraction chooses.

use egg::Id;

use crate::ir::{Global, Mode, Op, Term};
use crate::optimize::analysis::range::Range;
use crate::optimize::build::draft::Draft;
use crate::optimize::build::terms::Context;
use crate::optimize::build::{Builder, Flow};
use crate::optimize::graph::language::{Choice, Groups, Operator, SiteId};
use crate::optimize::rules::Native;
use crate::optimize::stats::Reason;

/// An optional body may hold optional bodies to this depth.
const OFFER_DEPTH: u32 = 2;

const LUA_WRAPPER_NODES: usize = 32;

impl Builder<'_, '_> {
    /// Makes a call of `global`, whose results have `ranges`, and offers its body too where that may pay.
    pub fn offer(
        &mut self,
        global: Global,
        operands: &[Id],
        ranges: &[Option<Range>],
        context: Context,
    ) -> Flow {
        if let Err(reason) = self.may_offer(global, &operands[1..]) {
            self.calls_left.push((global, reason));
            return self.statement(Operator::Call, operands, ranges, context);
        }

        let site = SiteId(self.sites.len() as u32);
        self.sites.push(global);
        let (scope, called, inlined) = (self.graph.scopes.current(), self.open_end(), self.open_end());
        *self.draft_mut(self.position) =
            Draft::Either(site, [(Choice::Call, called), (Choice::Inline, inlined)]);
        self.position = called;
        self.graph.scopes.push_branch();
        self.statement(Operator::Call, operands, ranges, context)?;
        self.position = inlined;
        self.graph.enter_scope(scope);
        self.graph.scopes.push_branch();
        let groups: Groups =
            std::iter::once(operands[1..].into()).chain(context.arguments.iter().cloned()).collect();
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
        } else if calls_lua || summary.is_busy || self.nesting.lambdas == 0 && !self.graph.scopes.is_in_loop()
        {
            Err(Reason::NotWorthIt)
        } else if arguments.iter().any(|&argument| self.graph.facts(argument).has_code) {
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
}
