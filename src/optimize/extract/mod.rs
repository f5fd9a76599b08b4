//! Extraction: the term of least `frequency × time + λ × size`, where λ is the least price that meets the budgets.
//!
//! A graph first chooses at each of its sites, at the floor of λ (`choice`). When the round has all its graphs,
//! arithmetic on their sizes raises λ where a binding or the program would be too large (`budget`). Then the rules
//! saturate what is left, each class takes its cheapest member (`cheapest`), and the term is emitted, once.

pub mod accounts;
pub mod budget;
pub mod cheapest;
pub mod choice;
pub mod cost;
pub mod dot;
pub mod emit;
pub mod liveness;
pub mod nesting;
pub mod placement;
pub mod points;
pub mod refusals;
pub mod room;
pub mod size;
pub mod spelling;
pub mod trials;
pub mod view;

use egg::{Id, Language};
use rustc_hash::FxHashSet;

use self::budget::Prices;
use self::cheapest::Members;
use self::choice::Survey;
use self::cost::Price;
use self::room::Room;
use self::view::View;
use super::Stage;
use super::analysis::fingerprint;
use super::build::Builder;
use super::graph::language::{Node, Operator, SiteId};
use super::graph::notes::Spelling;
use super::graph::saturate::{Saturator, StopReason};
use super::rewrite::sites::Site;
use super::stats::Reason;
use crate::ir::{Global, Term, Text};

/// A graph whose choices may still change.
pub struct Candidate<'l, 'p> {
    pub builder: Builder<'l, 'p>,
    root: Id,
    price: Price,
    pub survey: Survey,
}

pub struct Extracted {
    pub term: Term,
    /// Equal terms have equal fingerprints.
    pub fingerprint: u64,
    pub report: Report,
    /// Firings, by the rule's position in the rule set.
    pub fired: Vec<u32>,
    /// A choice was made that the folds have yet to see.
    pub has_news: bool,
    /// The first stage for which some rewrite has been put off.
    pub awaited: Option<Stage>,
    /// The signature of each site whose call is kept, and whether it is worth less than the floor of λ.
    pub refused: Vec<(u64, bool)>,
    /// What the graph has left of its share.
    pub room: Room,
}

/// What `--stats` and `explain` say of one graph.
#[derive(Default)]
pub struct Report {
    pub enodes: usize,
    pub stop_reason: StopReason,
    /// The functions that it mentions, each with what stands against inlining it, if this round has found anything.
    pub calls: Vec<(Global, Option<Reason>)>,
    pub dot: Option<String>,
}

impl<'l, 'p> Candidate<'l, 'p> {
    pub fn new(builder: Builder<'l, 'p>, root: Id) -> Self {
        Candidate { builder, root, price: Price::FLOOR, survey: Survey::default() }
    }

    /// The sites whose expanded form is in the term.
    pub fn expanded(&self) -> impl Iterator<Item = &Site> {
        self.survey.expanded.iter().map(|&site| &self.builder.sites[site])
    }

    /// Chooses at these prices, without the calls of the copies that are refused.
    pub fn choose(&mut self, prices: &Prices) {
        self.price = self.price.max(prices.of(self.builder.owner.name));
        loop {
            self.survey = choice::choose(&mut self.builder, self.root, self.price, &prices.refused);
            let mut taken =
                self.survey.shortenings.iter().filter(|it| it.trade.worth < prices.program).peekable();
            if taken.peek().is_none() {
                return;
            }
            taken.for_each(|it| self.builder.graph.notes_mut(it.class).spelling = it.spelling);
        }
    }

    pub fn extract(mut self, saturator: &Saturator, draws_graph: bool) -> Extracted {
        let mut report =
            Report { calls: if draws_graph { self.refusals() } else { Vec::new() }, ..Report::default() };
        let Builder { graph, fired, .. } = &mut self.builder;
        let mut has_match = false;
        for &class in &self.survey.live {
            let facts = &mut graph.egraph[class].data;
            facts.is_live = true;
            has_match |= facts.has_match;
        }
        // Each rule has met each node as it was made, so without a match the graph is saturated as it stands.
        let mut names = std::mem::take(&mut graph.names);
        if has_match {
            report.stop_reason = saturator.run(&mut graph.egraph, fired);
            graph.end_saturation();
            let mut named: Vec<(Id, Text)> = names.into_iter().collect();
            named.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.0));
            names = named.into_iter().map(|(class, name)| (graph.egraph.find(class), name)).collect();
        }

        let (builder, egraph) = (&self.builder, &self.builder.graph.egraph);
        let short_forms = self.short_forms();
        let mut chosen = if has_match {
            cheapest::cheapest(egraph, &builder.sites, self.root, self.price)
        } else {
            self.members()
        };
        let is_changed = |&class: &Id| {
            chosen[usize::from(egraph.find(class))]
                .is_some_and(|member| member.op != egraph.id_to_node(class).op)
                && egraph.id_to_node(class).op.is_value()
        };
        let has_news =
            !self.survey.expanded.is_empty() || has_match && self.survey.live.iter().any(is_changed);
        short_forms.iter().for_each(|(class, node)| chosen[usize::from(*class)] = Some(node));
        let view = View::new(builder, self.root, chosen, names);
        let mut room = builder.room;
        let (term, cancelled) = emit::term(&view, builder.library, &mut room);
        report.enodes = egraph.total_size();
        report.dot = draws_graph.then(|| dot::draw(&view));
        let (refused, awaited) = (self.refused(), egraph.analysis.awaited);
        let mut fired = self.builder.fired;
        cancelled.into_iter().for_each(|(rule, count)| fired[rule as usize] += count);
        Extracted {
            fingerprint: fingerprint::of(&term),
            term,
            report,
            fired,
            has_news,
            awaited,
            refused,
            room,
        }
    }

    /// Where no rule has added a member, only a site has a choice.
    fn members(&self) -> Members<'_> {
        let Builder { graph, sites, .. } = &self.builder;
        let mut chosen = vec![None; graph.egraph.nodes().len()];
        for &class in &self.survey.live {
            chosen[usize::from(class)] = match graph.node(class) {
                Node { op: Operator::Alternative(site, _), .. } => graph.egraph[class]
                    .iter()
                    .find(|node| node.op == Operator::Alternative(*site, sites[*site].choice)),
                node => Some(node),
            };
        }
        chosen
    }

    /// Those that were taken. A class that a rule has added to may have lost the scope that its short form needs.
    fn short_forms(&self) -> Vec<(Id, Node)> {
        let graph = &self.builder.graph;
        let is_alone = |class: Id| graph.egraph[class].id == class && graph.egraph[class].len() == 1;
        let live = self.survey.live.iter().copied();
        let taken = live.filter(|&class| graph.notes(class).spelling == Spelling::Short && is_alone(class));
        taken
            .map(|class| (class, graph.written(class).clone().map_children(|it| graph.egraph.find(it))))
            .collect()
    }

    /// A signature that also has an expanded site says too little, and is left out.
    fn refused(&self) -> Vec<(u64, bool)> {
        let (sites, floor) = (&self.builder.sites, self.builder.library.terms.floor);
        let mut seen: FxHashSet<u64> = self.expanded().map(|site| site.signature).collect();
        let kept = self.survey.kept.iter().map(|&site| &sites[site]);
        let is_hopeless = |site: &Site| site.worth().map_or(self.price <= floor, |worth| worth < floor);
        let untried = sites.untried.iter().map(|&signature| (signature, true));
        let all = kept.map(|site| (site.signature, is_hopeless(site))).chain(untried);
        all.filter(|refusal| seen.insert(refusal.0)).collect()
    }

    fn refusals(&self) -> Vec<(Global, Option<Reason>)> {
        let graph = &self.builder.graph;
        let refusal = |&site: &SiteId| {
            let site = &self.builder.sites[site];
            let reason = match site.worth() {
                Some(worth) if worth < self.builder.library.terms.floor => Reason::NotWorthIt,
                Some(_) => Reason::OverBudget { growth: site.growth },
                None => Reason::CopyRefused,
            };
            Some((graph.as_global(graph.spine_root(site.callee).0)?, Some(reason)))
        };
        let obstacle =
            |&callee: &Global| (callee, self.builder.library.obstacle(callee, self.builder.owner.heat));
        self.survey.mentions.iter().map(obstacle).chain(self.survey.kept.iter().filter_map(refusal)).collect()
    }
}
