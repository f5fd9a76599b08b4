//! Which bindings a round takes. A graph that changes nothing costs as much as any other, so each needs a reason.

use rustc_hash::FxHashSet;

use crate::ir::Global;
use crate::optimize::analysis::call_graph::{CallGraph, Mention, MentionKind};
use crate::optimize::build::library::Library;
use crate::optimize::extract::size::Bytes;
use crate::optimize::limits::{MINOR_CHANGE, SOLE_USE_NODES};
use crate::optimize::round::Outcome;
use crate::optimize::{Round, Stage};

#[derive(Default)]
pub struct Agenda {
    /// The terms that each binding's graphs have given. One that comes again is no change, as when a graph has undone
    /// a pass.
    fingerprints: FxHashSet<(Global, u64)>,
    /// The bindings whose terms differ from what the last round read.
    changed: FxHashSet<Global>,
    /// Those of them that another round may improve by itself.
    unfinished: FxHashSet<Global>,
    /// The first and the last round take every binding but these, whose graphs have put nothing off for that stage.
    excused: FxHashSet<(Global, Stage)>,
    /// The functions that their one caller has had its chance to take in, each with that caller.
    offered: FxHashSet<(Global, Global)>,
}

impl Agenda {
    pub fn changed(&self) -> &FxHashSet<Global> {
        &self.changed
    }

    /// The binding has a term that no graph has seen.
    pub fn touch(&mut self, name: Global) {
        self.changed.insert(name);
        self.unfinished.insert(name);
    }

    pub fn forget_changes(&mut self) {
        self.changed.clear();
        self.unfinished.clear();
    }

    /// What the preparation has left is the source of the other rounds.
    pub fn end_preparation(&mut self) {
        self.forget_changes();
        self.fingerprints.clear();
    }

    /// `before` is the binding's size as the round read it.
    pub fn note(&mut self, outcome: &Outcome, before: Bytes, round: Round) {
        let Outcome { name, ref extracted, size, has_new_instances } = *outcome;
        let has_changed = self.fingerprints.insert((name, extracted.fingerprint));
        if has_changed {
            self.changed.insert(name);
            if has_new_instances || extracted.has_news || (before - size).abs() > before / MINOR_CHANGE {
                self.unfinished.insert(name);
            }
        }
        if round.is_preparation() && extracted.awaited != Some(Stage::Source) {
            self.excused.insert((name, Stage::Source));
        }
        if has_changed || extracted.awaited.is_some() {
            self.excused.remove(&(name, Stage::Last));
        } else {
            self.excused.insert((name, Stage::Last));
        }
    }

    /// By the binding's index.
    pub fn due(&mut self, library: &Library, graph: &CallGraph, opens_stage: bool) -> Vec<bool> {
        let (round, summaries) = (library.round, &library.plan.summaries);
        let names = || library.program.bindings.keys();
        let has_changed: Vec<bool> = names().map(|name| self.changed.contains(name)).collect();
        let takes_in_callee = self.offer_sole_uses(library);
        let takes_all = round.is_first() && round.revision == 0 || round.is_last();
        let weighs_calls =
            round.stage == Stage::Ranges && opens_stage || round.is_first() && round.revision > 0;
        let is_due = |(index, &name): (usize, &Global)| {
            let (node, summary) = (&graph.nodes[index], &summaries[index]);
            let has_news = |mention: &Mention| {
                let target = &summaries[mention.target as usize];
                let is_unhindered =
                    |callee| library.obstacle(callee, summary.heat * mention.frequency).is_none();
                has_changed[mention.target as usize] && target.concerns_callers()
                    || round.is_last() && target.ranges.results.iter().any(Option::is_some)
                    || weighs_calls
                        && mention.kind != MentionKind::Value
                        && library.owner(mention.target).is_some_and(is_unhindered)
            };
            takes_all && !self.excused.contains(&(name, round.stage))
                || round.is_last() && !summary.ranges.params.is_empty()
                || self.unfinished.contains(&name)
                || takes_in_callee[index]
                || opens_stage && round.stage != Stage::Structure && node.has_int_tests
                || node.mentions.iter().any(has_news)
        };
        names().enumerate().map(is_due).collect()
    }

    /// By the binding's index: it is the one caller of a function that it has not been offered as that stands.
    fn offer_sole_uses(&mut self, library: &Library) -> Vec<bool> {
        let summaries = &library.plan.summaries;
        let mut has_offer = vec![false; library.program.bindings.len()];
        for (name, summary) in library.program.bindings.keys().zip(summaries) {
            let takes_in = |&caller: &u32| {
                summary.size <= SOLE_USE_NODES
                    && (library.round.is_last() || !summaries[caller as usize].is_tiny)
            };
            if let Some(caller) = summary.sole_caller.filter(takes_in) {
                let pair = (*name, library.owner(caller).expect("a caller is a binding"));
                has_offer[caller as usize] |= self.offered.insert(pair) || self.changed.contains(name);
            }
        }
        has_offer
    }
}
