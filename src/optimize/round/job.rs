//! The graph of one binding or instance, from its building to its term.

use rustc_hash::FxHashSet;

use crate::ir::Global;
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::build::Builder;
use crate::optimize::build::fuel::Effort;
use crate::optimize::build::library::Library;
use crate::optimize::extract::accounts::Accounts;
use crate::optimize::extract::budget::{Claim, NewInstance, Offer, Prices};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::extract::{Candidate, Extracted};
use crate::optimize::graph::saturate::Saturator;
use crate::optimize::limits::{ENODES_PER_BYTE, STEPS_PER_BYTE};
use crate::optimize::rewrite::specialise::Instance;

pub struct Job<'l, 'p> {
    pub claim: Claim,
    pub progress: Progress<'l, 'p>,
}

pub enum Progress<'l, 'p> {
    NotDue,
    /// A copy that was refused unseen, because it was hopeless or the work had run out.
    Skipped,
    Choosing(Box<Candidate<'l, 'p>>),
    Done(Box<Extracted>),
}

/// The instances that a graph calls, with their definitions.
pub type Requests = Vec<(Global, Instance)>;

/// What every job reads.
#[derive(Clone, Copy)]
pub struct RoundContext<'a, 'l, 'p> {
    pub library: &'l Library<'p>,
    pub graph: &'a CallGraph,
    pub accounts: &'a Accounts,
    pub saturator: &'a Saturator,
    pub due: &'a [bool],
}

impl<'l, 'p> RoundContext<'_, 'l, 'p> {
    /// The claim of a binding that gets no graph in this round.
    pub fn claim_as_it_is(self, name: Global) -> Option<Claim> {
        let (index, binding, summary) = self.library.find(name)?;
        let mentions = self.graph.nodes[index as usize].mentions.iter();
        (binding.term().is_none() || !self.due[index as usize]).then(|| Claim {
            size: summary.bytes,
            mentions: mentions.filter_map(|mention| self.library.owner(mention.target)).collect(),
            ..Claim::new(name)
        })
    }

    /// The size of the code that a graph starts from.
    pub fn source_size(self, name: Global, instance: Option<&Instance>) -> Bytes {
        instance.map_or_else(|| self.library.summary(name).map_or(0, |it| it.bytes), |it| it.source)
    }

    /// Also returns the work that it took.
    pub fn build(
        self,
        name: Global,
        instance: Option<&Instance>,
        prices: &Prices,
        kept_apart: &FxHashSet<u32>,
        effort: Effort,
        room: Room,
    ) -> (Job<'l, 'p>, Requests, Bytes) {
        let (builder, root) = match instance {
            Some(instance) => Builder::of_instance(self.library, name, instance, effort, room),
            None => Builder::of_binding(self.library, name, kept_apart, effort, room),
        };
        let claim = Claim {
            instance: instance.map(|it| NewInstance::new(it, builder.sites.saved)),
            ..Claim::new(name)
        };
        let mut job = Job { claim, progress: Progress::Choosing(Box::new(Candidate::new(builder, root))) };
        let requests = job.revise(prices);
        let work = job.work();
        let has_copies = job.claim.offers.iter().any(|offer| matches!(offer, Offer::Copy { .. }));
        let lifted: Bytes = requests.iter().filter(|it| it.1.lifted().is_some()).map(|it| it.1.source).sum();
        // An open graph takes memory, so one whose choices fit whatever the others do is finished at once.
        let size = job.claim.size + lifted;
        let growth = (size - self.source_size(name, instance)).max(0);
        let fits = !has_copies && size <= self.accounts.assured(name);
        if job.claim.offers.is_empty() || fits && job.room().is_some_and(|room| room.take(growth)) {
            self.finish(&mut job);
        }
        (job, requests, work)
    }

    pub fn finish(self, job: &mut Job) {
        let Progress::Choosing(candidate) = std::mem::replace(&mut job.progress, Progress::NotDue) else {
            return;
        };
        let claim = &mut job.claim;
        let extracted = candidate.extract(self.saturator, self.library.settings.explains(claim.name));
        claim.size = size::of_term(&extracted.term) + size::of_header(claim.name);
        claim.offers.clear();
        claim.mentions.clear();
        extracted.term.for_each_global(&mut |global| claim.mentions.push(global));
        job.progress = Progress::Done(Box::new(extracted));
    }
}

impl Job<'_, '_> {
    pub fn work(&self) -> Bytes {
        let Progress::Choosing(candidate) = &self.progress else { return 0 };
        let Builder { graph, fuel, .. } = &candidate.builder;
        (graph.egraph.total_size() / ENODES_PER_BYTE + fuel.steps / STEPS_PER_BYTE) as Bytes
    }

    /// What its graph has left of its share, and may yet be given.
    pub fn room(&mut self) -> Option<&mut Room> {
        match &mut self.progress {
            Progress::Choosing(candidate) => Some(&mut candidate.builder.room),
            Progress::Done(extracted) => Some(&mut extracted.room),
            Progress::NotDue | Progress::Skipped => None,
        }
    }

    /// Chooses at these prices.
    pub fn revise(&mut self, prices: &Prices) -> Requests {
        let Progress::Choosing(candidate) = &mut self.progress else { return Requests::new() };
        candidate.choose(prices);
        let Candidate { builder, survey, .. } = &mut **candidate;
        if let Some(instance) = &mut self.claim.instance {
            instance.is_unsound |= builder.remakes_an_argument(&survey.live);
        }
        let Candidate { builder, survey, .. } = &**candidate;
        self.claim.size = survey.size + size::of_header(self.claim.name);
        self.claim.exempt = builder.sites.exempt;
        self.claim.mentions.clone_from(&survey.mentions);
        self.claim.sources = builder.owner.sources.iter().copied().collect();
        let is_other = |&unit: &u32| builder.library.owner(unit) != Some(self.claim.name);
        self.claim.absorbed = builder.owner.hosts.iter().copied().filter(is_other).collect();
        self.claim.offers = candidate.expanded().map(Offer::of).collect();
        self.claim.offers.extend(survey.shortenings.iter().map(|it| Offer::FullForm(it.trade)));
        survey
            .mentions
            .iter()
            .filter_map(|name| Some((*name, builder.instances.get(name)?.clone())))
            .collect()
    }
}
