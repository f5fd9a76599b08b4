//! The frozen program that all e-graphs of one round read.

use std::sync::OnceLock;

use super::code::{Code, Unit};
use crate::ir::{Binding, Global, Mode, Program};
use crate::optimize::Round;
use crate::optimize::analysis::{Plan, Summary, frequency};
use crate::optimize::extract::budget::Terms;
use crate::optimize::extract::cost;
use crate::optimize::extract::cost::Price;
use crate::optimize::extract::refusals::Refusals;
use crate::optimize::extract::trials::{Outlook, Trials};
use crate::optimize::graph::language::CodeId;
use crate::optimize::rewrite::specialise::workers::Workers;
use crate::optimize::rules::{Native, RuleIndex};
use crate::optimize::settings::Settings;
use crate::optimize::stats::Reason;

pub struct Library<'p> {
    pub program: &'p Program,
    pub plan: &'p Plan,
    pub settings: &'p Settings,
    pub workers: &'p Workers,
    pub round: Round,
    pub terms: Terms,
    pub refusals: &'p Refusals,
    /// Other Lua can tell one table or function from another.
    pub keeps_identity: bool,
    pub patterns: RuleIndex<'p>,
    /// One for each binding, then one for each rule. Each is scanned once, by whichever graph needs it first.
    units: Vec<OnceLock<Unit<'p>>>,
}

impl<'p> Library<'p> {
    pub fn new(
        program: &'p Program,
        plan: &'p Plan,
        settings: &'p Settings,
        workers: &'p Workers,
        round: Round,
        terms: Terms,
        refusals: &'p Refusals,
    ) -> Self {
        let patterns = RuleIndex::new(&settings.rules, program);
        let count = program.bindings.len() + settings.rules.rules().len();
        Library {
            program,
            plan,
            settings,
            workers,
            round,
            terms,
            refusals,
            keeps_identity: program.meets_other_lua(),
            patterns,
            units: (0..count).map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn allows(&self, rule: Native) -> bool {
        self.settings.rules.allows(rule) && (rule != Native::Uncurry || self.terms.affords_wrappers)
    }

    /// `None` for an instance, which becomes a binding only after this round.
    pub fn find(&self, global: Global) -> Option<(u32, &'p Binding, &'p Summary)> {
        let (index, _, binding) = self.program.bindings.get_full(&global)?;
        Some((index as u32, binding, &self.plan.summaries[index]))
    }

    pub fn summary(&self, global: Global) -> Option<&'p Summary> {
        self.find(global).map(|found| found.2)
    }

    /// Why the function's body cannot pay at a call that runs so often, whatever its arguments are.
    pub fn obstacle(&self, callee: Global, frequency: f32) -> Option<Reason> {
        let Some((_, binding, summary)) = self.find(callee) else { return Some(Reason::Opaque) };
        // Known arguments seldom fold away more than half of a body.
        let hoped = Price::worth(2.0 * cost::CALL * frequency.min(frequency::HOTTEST), summary.bytes / 2);
        Some(match summary.mode {
            Mode::Never => Reason::Never,
            Mode::Arity(_) => Reason::BelowArity,
            _ if binding.function().is_none() => Reason::Opaque,
            _ if summary.cycle.is_some() => Reason::Recursive,
            _ if summary.is_busy || hoped < self.terms.floor => Reason::NotWorthIt,
            _ if !self.allows(Native::InlineShared) => Reason::RuleOff,
            _ => return None,
        })
    }

    /// For a further copy of `origin`, after these trials.
    pub fn outlook(&self, trials: &Trials, origin: Global) -> Outlook {
        self.summary(origin).map_or(Outlook::Promising, |it| trials.outlook(origin, it, self.terms.floor))
    }

    /// The binding that a unit is the code of; `None` for a rule's.
    pub fn owner(&self, unit: u32) -> Option<Global> {
        self.program.bindings.get_index(unit as usize).map(|entry| *entry.0)
    }

    pub fn rule_code(&self, position: usize) -> CodeId {
        CodeId { unit: (self.program.bindings.len() + position) as u32, index: 0 }
    }

    pub fn is_shipped_rule(&self, code: CodeId) -> bool {
        let position = (code.unit as usize).checked_sub(self.program.bindings.len());
        position.is_some_and(|position| self.settings.rules.is_shipped(position))
    }

    pub fn unit(&self, unit: u32) -> &Unit<'p> {
        let index = unit as usize;
        self.units[index].get_or_init(|| match self.program.bindings.get_index(index) {
            Some((_, binding)) => {
                let cycle = self.plan.summaries[index].cycle;
                let in_own_cycle =
                    |global| cycle.is_some() && self.summary(global).is_some_and(|it| it.cycle == cycle);
                Unit::new(&[], binding.term().expect("only a term has code"), &in_own_cycle)
            }
            None => {
                let rule = &self.settings.rules.rules()[index - self.program.bindings.len()];
                let right = &rule.pattern.as_ref().expect("only a pattern rule has code").right;
                Unit::new(&right.params, &right.body, &|_| false)
            }
        })
    }

    pub fn code(&self, code: CodeId) -> &Code<'p> {
        &self.unit(code.unit).codes[code.index as usize]
    }
}
