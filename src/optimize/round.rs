//! One round: an e-graph for each binding that the entry still reaches, and for each instance that they ask for.
//!
//! The graphs that have choices stay open until all are built. Only then is it known which general versions die,
//! and so how much room there is.

mod job;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::job::{Job, Progress, Requests, RoundContext};
use super::analysis::call_graph::CallGraph;
use super::build::fuel::Effort;
use super::build::library::Library;
use super::extract::Extracted;
use super::extract::accounts::Accounts;
use super::extract::budget::{Claim, Prices};
use super::extract::room::Room;
use super::extract::size::Bytes;
use super::extract::trials::{Outlook, Trials};
use super::graph::saturate::Saturator;
use super::limits::{WAVE_INSTANCES, WORK_FACTOR, WORK_FLOOR};
use super::rewrite::specialise::Instance;
use super::rewrite::specialise::workers::Application;
use crate::ir::Global;

/// What became of one binding or instance.
pub struct Outcome {
    pub name: Global,
    pub extracted: Extracted,
    pub size: Bytes,
    pub has_new_instances: bool,
}

#[derive(Default)]
pub struct Outcomes {
    pub optimized: Vec<Outcome>,
    pub reached: FxHashSet<Global>,
    /// Of all that is reached.
    pub size: Bytes,
    /// The round has stopped trying copies, for lack of work.
    pub has_run_out: bool,
    /// What the new instances stand for.
    pub workers: Vec<(Application, Global)>,
    pub trials: Trials,
}

type Jobs<'l, 'p> = IndexMap<Global, Job<'l, 'p>, FxBuildHasher>;

struct Schedule<'a, 'l, 'p> {
    context: RoundContext<'a, 'l, 'p>,
    jobs: Jobs<'l, 'p>,
    instances: FxHashMap<Global, Instance>,
    prices: Prices,
    trials: Trials,
    /// The functions that may not move into their one caller.
    kept_apart: FxHashSet<u32>,
    /// The graphs whose local functions may not become instances.
    closures_in_place: FxHashSet<Global>,
    /// For the growth that is no choice. The graphs of a wave share it by their sizes, and give back what they leave.
    room: Room,
    work_left: Bytes,
    work_limit: Bytes,
}

/// Optimizes the reached bindings that are `due`, by their index.
pub fn run(
    library: &Library,
    graph: &CallGraph,
    due: &[bool],
    accounts: &mut Accounts,
    work_limit: Bytes,
) -> Outcomes {
    let saturator = &Saturator::new(library.settings, &library.patterns);
    let mut schedule = Schedule {
        work_left: work_limit,
        room: Room(library.terms.slack),
        work_limit,
        context: RoundContext { library, graph, accounts, saturator, due },
        jobs: IndexMap::default(),
        instances: FxHashMap::default(),
        prices: Prices::new(library.terms.floor),
        trials: library.refusals.trials.clone(),
        kept_apart: FxHashSet::default(),
        closures_in_place: FxHashSet::default(),
    };
    schedule.explore(library.program.roots().collect());
    // A rule's right side may mention what nothing else did, so extraction can leave more to explore.
    loop {
        while schedule.review() || schedule.take_back_moves() || schedule.take_back_lifts() {}
        if !schedule.extract() {
            break;
        }
    }

    let (live, has_run_out) = (schedule.live(), schedule.work_left < work_limit / 2);
    let Schedule { jobs, instances, trials, .. } = schedule;
    // Most of the graphs that are still open are of refused copies, and freeing them takes a while.
    let jobs: Vec<(Job, bool)> = jobs.into_values().zip(live).collect();
    let jobs: Vec<Job> = jobs.into_par_iter().filter_map(|(job, is_live)| is_live.then_some(job)).collect();
    accounts.settle(library.program, graph, &jobs.iter().map(|job| &job.claim).collect::<Vec<_>>());
    let mut outcomes = Outcomes { has_run_out, trials, ..Outcomes::default() };
    for Job { claim: Claim { name, size, mentions, .. }, progress } in jobs {
        outcomes.reached.insert(name);
        outcomes.size += size;
        let applications = instances.get(&name).into_iter().flat_map(|instance| &instance.stands_for);
        outcomes.workers.extend(applications.map(|application| (application.clone(), name)));
        if let Progress::Done(extracted) = progress {
            let has_new_instances = mentions.iter().any(|mention| instances.contains_key(mention));
            outcomes.optimized.push(Outcome { name, extracted: *extracted, size, has_new_instances });
        }
    }
    outcomes
}

pub fn work_limit(accounts: &Accounts) -> Bytes {
    WORK_FLOOR + WORK_FACTOR * accounts.linked()
}

fn claims_of<'j>(jobs: &'j Jobs, live: &[bool]) -> Vec<&'j Claim> {
    jobs.values().zip(live).filter(|entry| *entry.1).map(|entry| &entry.0.claim).collect()
}

impl<'l, 'p> Schedule<'_, 'l, 'p> {
    /// Builds the graphs of `wanted`, and of all that their choices mention. The graphs of a wave are independent,
    /// and the next wave is found in a fixed order.
    fn explore(&mut self, mut wanted: Vec<Global>) {
        while !wanted.is_empty() {
            let wave = self.next_wave(&mut wanted);
            let effort = |name| {
                self.effort().max(if self.closures_in_place.contains(&name) {
                    Effort::ClosuresInPlace
                } else {
                    Effort::Full
                })
            };
            let (context, instances, prices) = (self.context, &self.instances, &self.prices);
            let size = |name: Global| context.source_size(name, instances.get(&name));
            let (room, in_all) = (self.room, wave.iter().copied().map(size).sum());
            let build = |&name: &Global| {
                let (instance, share) = (instances.get(&name), room.share(size(name), in_all));
                (share, context.build(name, instance, prices, &self.kept_apart, effort(name), share))
            };
            let built: Vec<_> = wave.par_iter().with_max_len(1).map(build).collect();
            for (share, (mut job, requests, work)) in built {
                self.room.0 -= job.room().map_or(0, |left| (share.0 - left.0).max(0));
                self.work_left -= work.max(job.claim.size);
                wanted.extend(&job.claim.mentions);
                self.note_trial(&job.claim);
                self.request(requests);
                self.jobs.insert(job.claim.name, job);
            }
        }
    }

    /// Takes from `wanted` the next graphs to build, and settles the jobs that need none.
    fn next_wave(&mut self, wanted: &mut Vec<Global>) -> Vec<Global> {
        let (mut wave, mut instances) = (IndexSet::<Global, FxBuildHasher>::default(), 0);
        let (mut on_trial, mut put_off) = (FxHashSet::default(), Vec::new());
        while instances < WAVE_INSTANCES
            && let Some(name) = wanted.pop()
        {
            if self.jobs.contains_key(&name) || wave.contains(&name) {
                continue;
            }
            if let Some(claim) = self.context.claim_as_it_is(name) {
                wanted.extend(&claim.mentions);
                self.jobs.insert(name, Job { claim, progress: Progress::NotDue });
                continue;
            }
            let specialised = self.instances.get(&name).filter(|it| it.fixed > 0).map(|it| it.origin);
            match specialised.map(|origin| (origin, self.outlook(origin))) {
                Some((_, Outlook::Hopeless)) if self.prices.refused.insert(name) => {
                    self.jobs.insert(name, Job { claim: Claim::new(name), progress: Progress::Skipped });
                }
                Some((origin, Outlook::Doubtful)) if !on_trial.insert(origin) => put_off.push(name),
                _ => {
                    wave.insert(name);
                    instances += usize::from(self.instances.contains_key(&name));
                }
            }
        }
        wanted.extend(put_off.into_iter().rev());
        wave.into_iter().collect()
    }

    /// For a further specialised copy of `origin`.
    fn outlook(&self, origin: Global) -> Outlook {
        match self.effort() {
            Effort::Full => self.context.library.outlook(&self.trials, origin),
            Effort::WithoutCopies | Effort::ClosuresInPlace | Effort::Minimal => Outlook::Hopeless,
        }
    }

    fn note_trial(&mut self, claim: &Claim) {
        let is_copy = self.instances.get(&claim.name).is_some_and(|it| it.is_copy);
        if let Some(made) = claim.instance.filter(|_| is_copy)
            && let Some(original) = self.context.library.summary(made.origin)
        {
            // The rest has moved in from its call.
            self.trials.note(made.origin, claim.size.min(original.bytes), made.saved);
        }
    }

    fn request(&mut self, requests: Requests) {
        for (name, instance) in requests {
            self.instances.entry(name).or_insert(instance);
        }
    }

    /// The first half of the work may go into copies.
    fn effort(&self) -> Effort {
        let library = self.context.library;
        if self.work_left <= 0 {
            Effort::Minimal
        } else if self.work_left < self.work_limit / 2 || !library.terms.has_room && !library.round.is_first()
        {
            Effort::WithoutCopies
        } else {
            Effort::Full
        }
    }

    /// By job: the entry reaches it under the choices so far.
    fn live(&self) -> Vec<bool> {
        let mut live = vec![false; self.jobs.len()];
        let mut pending: Vec<Global> = self.context.library.program.roots().collect();
        while let Some(name) = pending.pop() {
            let (index, _, job) = self.jobs.get_full(&name).expect("every mention has been explored");
            if !std::mem::replace(&mut live[index], true) {
                pending.extend(&job.claim.mentions);
            }
        }
        live
    }

    /// Raises the prices if the budgets need it, and lets the graphs choose again. Returns whether any did.
    fn review(&mut self) -> bool {
        if self.jobs.values().all(|job| job.claim.offers.is_empty()) {
            return false;
        }
        let live = self.live();
        let claims = claims_of(&self.jobs, &live);
        let RoundContext { library, graph, accounts, .. } = self.context;
        self.prices.review(accounts, &accounts.inheritance(library.program, graph, &claims), &claims);
        let prices = &self.prices;
        let revised =
            self.jobs.values_mut().zip(live).filter(|(job, is_live)| *is_live && prices.rule_out(&job.claim));
        let revised: Vec<&mut Job> = revised.map(|entry| entry.0).collect();
        let results: Vec<_> = revised
            .into_par_iter()
            .with_max_len(1)
            .map(|job| {
                let before = job.work();
                (job.revise(prices), job.claim.mentions.clone(), job.work() - before)
            })
            .collect();
        let (has_revised, mut wanted) = (!results.is_empty(), Vec::new());
        for (requests, mentions, work) in results {
            self.work_left -= work;
            self.request(requests);
            wanted.extend(mentions);
        }
        self.explore(wanted);
        has_revised
    }

    /// A function that has moved into its one caller lives on if that caller has been copied, so the move was a copy too.
    /// If the program has no room for such copies, their graphs are built again without. Returns whether any was.
    fn take_back_moves(&mut self) -> bool {
        let (live, RoundContext { library, accounts, .. }) = (self.live(), self.context);
        let claims = claims_of(&self.jobs, &live);
        if accounts.excess(&claims) <= 0 {
            return false;
        }
        let lives_on = |unit: &&u32| {
            library.owner(**unit).and_then(|it| self.jobs.get_index_of(&it)).is_some_and(|at| live[at])
        };
        self.kept_apart.extend(claims.iter().flat_map(|claim| &claim.absorbed).filter(lives_on));
        let has_moved = |claim: &&Claim| claim.absorbed.iter().any(|unit| self.kept_apart.contains(unit));
        let again = self.jobs.values().map(|job| &job.claim).filter(has_moved).map(|claim| claim.name);
        self.build_again(again.collect())
    }

    /// A local function that has become several instances, as for calls of different lengths, has been copied too. If the
    /// program is over its budget, the graphs that did so are built again without. Returns whether any was.
    fn take_back_lifts(&mut self) -> bool {
        let claims = claims_of(&self.jobs, &self.live());
        if !self.context.accounts.is_overrun(&claims) {
            return false;
        }
        let lifts_twice = |claim: &&Claim| {
            let instances: FxHashSet<&Global> = claim.mentions.iter().collect();
            let mut lifted = instances.into_iter().filter_map(|name| self.instances.get(name)?.lifted());
            let mut seen = FxHashSet::default();
            lifted.any(|code| !seen.insert(code))
        };
        let mut again: Vec<Global> = claims.into_iter().filter(lifts_twice).map(|claim| claim.name).collect();
        again.retain(|&name| self.closures_in_place.insert(name));
        self.build_again(again)
    }

    /// Returns whether there were any.
    fn build_again(&mut self, names: Vec<Global>) -> bool {
        let stale: FxHashSet<Global> = names.iter().copied().collect();
        self.jobs.retain(|name, _| !stale.contains(name));
        self.explore(names);
        !stale.is_empty()
    }

    /// Emits the live graphs that are still open. Returns whether there were any.
    fn extract(&mut self) -> bool {
        let (live, context) = (self.live(), self.context);
        debug_assert!(
            self.jobs
                .values()
                .zip(&live)
                .all(|(job, &is_live)| !is_live || !matches!(job.progress, Progress::Skipped))
        );
        let room = context.accounts.room_beside(&claims_of(&self.jobs, &live));
        let open = self
            .jobs
            .values_mut()
            .zip(live)
            .filter(|(job, is_live)| *is_live && matches!(job.progress, Progress::Choosing(_)));
        let open: Vec<&mut Job> = open.map(|entry| entry.0).collect();
        let (has_any, in_all) = (!open.is_empty(), open.iter().map(|job| job.claim.size).sum());
        let wanted = open.into_par_iter().with_max_len(1).flat_map_iter(|job| {
            let share = room.share(job.claim.size, in_all);
            job.room().into_iter().for_each(|room| *room = share);
            context.finish(job);
            job.claim.mentions.clone()
        });
        let wanted = wanted.collect();
        self.explore(wanted);
        has_any
    }
}
