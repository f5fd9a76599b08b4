//! Finds λ, by arithmetic on the sizes and the savings that the graphs of a round report.
//!
//! A binding that is too large gives up its least valuable sites until they cover its excess, and the worth of the
//! last is its λ. A copy is judged once for all its callers, and is credited with the general version that dies.
//! If the program is still too large, the same is done over all sites and copies together.

use rustc_hash::{FxHashMap, FxHashSet};

use super::accounts::{Accounts, Inheritance};
use super::cost::Price;
use super::size;
use super::size::Bytes;
use crate::ir::{Global, Program};
use crate::optimize::Stage;
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::analysis::frequency;
use crate::optimize::limits::{EXACT_REVIEWS, REPEAT_BYTES, TOLERANCE};
use crate::optimize::rewrite::sites::{Expansion, Site};
use crate::optimize::rewrite::specialise::Instance;

/// What knowing a function or a dictionary saves in each call, besides what the copy's own graph has folded.
const FIXED_VALUE: f32 = 20.0;

/// What a live binding or instance adds to the program under its choices so far.
pub struct Claim {
    pub name: Global,
    pub size: Bytes,
    /// The part of its growth that the user has asked for.
    pub exempt: Bytes,
    pub mentions: Vec<Global>,
    /// The units that it has taken code from.
    pub sources: Vec<u32>,
    /// Those that have moved in for nothing, because they were to die.
    pub absorbed: Vec<u32>,
    pub instance: Option<NewInstance>,
    /// The choices that it can still take back.
    pub offers: Vec<Offer>,
}

impl Claim {
    pub fn new(name: Global) -> Claim {
        Claim {
            name,
            size: 0,
            exempt: 0,
            mentions: Vec::new(),
            sources: Vec::new(),
            absorbed: Vec::new(),
            instance: None,
            offers: Vec::new(),
        }
    }
}

/// Of an instance that this round has made.
#[derive(Clone, Copy)]
pub struct NewInstance {
    pub origin: Global,
    pub source: Bytes,
    /// The time that it saves in each call.
    pub saved: f32,
    /// It makes a second function or table where other Lua could see both, so it is refused at any price.
    pub is_unsound: bool,
}

impl NewInstance {
    /// `saved` is what its graph has folded, over all the runs that it is taken to have.
    pub fn new(instance: &Instance, saved: f32) -> NewInstance {
        let saved = saved / instance.heat.min(frequency::HOTTEST) + FIXED_VALUE * instance.fixed as f32;
        NewInstance { origin: instance.origin, source: instance.source, saved, is_unsound: false }
    }
}

#[derive(Clone, Copy)]
pub enum Offer {
    Code(Trade),
    Copy {
        name: Global,
        call: CallOfCopy,
    },
    /// A value that has a shorter spelling. It answers to the program's price alone.
    FullForm(Trade),
}

/// One call of a copy, or the sum of them.
#[derive(Clone, Copy, Default)]
pub struct CallOfCopy {
    /// Less than zero where lambdas have moved from the call into the copy.
    growth: Bytes,
    kept_alive: Bytes,
    runs: f32,
}

impl Offer {
    pub fn of(site: &Site) -> Offer {
        let Site { growth, kept_alive, frequency: runs, .. } = *site;
        match site.expansion {
            Expansion::Copy(name) => Offer::Copy { name, call: CallOfCopy { growth, kept_alive, runs } },
            Expansion::Code { saved } => {
                Offer::Code(Trade { growth, worth: Price::worth(saved, size::net(growth, kept_alive)) })
            }
        }
    }

    /// A copy has one only with all its callers.
    fn trade(&self) -> Option<Trade> {
        match *self {
            Offer::Code(trade) | Offer::FullForm(trade) => Some(trade),
            Offer::Copy { .. } => None,
        }
    }

    pub fn is_refused(self, price: Price, refused_copies: &FxHashSet<Global>) -> bool {
        match self {
            Offer::Code(trade) | Offer::FullForm(trade) => trade.worth < price,
            Offer::Copy { name, .. } => refused_copies.contains(&name),
        }
    }
}

/// What a round's reviews have decided so far. Prices only rise, and a copy stays refused.
pub struct Prices {
    pub program: Price,
    pub of_binding: FxHashMap<Global, Price>,
    pub refused: FxHashSet<Global>,
    reviews: u32,
    /// How many of them have raised the program's price.
    raises: u32,
}

/// What a round starts from, before it has any graph.
#[derive(Clone, Copy)]
pub struct Terms {
    /// The least λ.
    pub floor: Price,
    /// See [`Accounts::has_room`].
    pub has_room: bool,
    /// See [`Accounts::slack`].
    pub slack: Bytes,
    /// See [`Accounts::affords_wrappers`].
    pub affords_wrappers: bool,
}

impl Terms {
    pub fn new(accounts: &Accounts, program: &Program, graph: &CallGraph, stage: Stage) -> Terms {
        let terms = Terms {
            floor: accounts.floor(),
            has_room: accounts.has_room(graph.size()),
            slack: accounts.slack(graph.reached_size(program)),
            affords_wrappers: accounts.affords_wrappers(),
        };
        // Earlier, a worker may make room by dissolving its function.
        let is_full = stage >= Stage::Ranges && terms.is_tight();
        Terms { affords_wrappers: terms.affords_wrappers && !is_full, ..terms }
    }

    /// Whether the program has no room to repeat a little code on two paths.
    pub fn is_tight(self) -> bool {
        self.slack < 2 * REPEAT_BYTES
    }

    /// Sizes are estimates, so while there is room, this much growth counts as none.
    pub fn tolerance(self) -> Bytes {
        if self.has_room { TOLERANCE } else { 0 }
    }
}

impl Prices {
    pub fn new(floor: Price) -> Self {
        Prices {
            program: floor,
            of_binding: FxHashMap::default(),
            refused: FxHashSet::default(),
            reviews: 0,
            raises: 0,
        }
    }

    pub fn of(&self, binding: Global) -> Price {
        self.of_binding.get(&binding).map_or(self.program, |price| price.max(self.program))
    }

    /// Whether the claim has a choice to take back.
    pub fn rule_out(&self, claim: &Claim) -> bool {
        let own = self.of(claim.name);
        let price = |offer: &Offer| if let Offer::FullForm(_) = offer { self.program } else { own };
        claim.offers.iter().any(|offer| offer.is_refused(price(offer), &self.refused))
    }

    /// Raises the prices as far as the budgets need. `claims` are the whole live program.
    pub fn review(&mut self, accounts: &Accounts, inheritance: &Inheritance, claims: &[&Claim]) {
        let margin = |reviews: u32| 1 << reviews.saturating_sub(EXACT_REVIEWS).min(20);
        self.reviews += 1;
        for claim in claims.iter().filter(|claim| !claim.offers.is_empty()) {
            let excess = claim.size - accounts.budget(claim, inheritance);
            if let Some(price) = price_that_sheds(excess * margin(self.reviews), code_offers(claim)) {
                self.of_binding.insert(claim.name, price);
            }
        }
        let copies = copies(inheritance, claims);
        self.refuse(&copies);
        self.refused.extend(
            claims
                .iter()
                .filter(|claim| claim.instance.is_some_and(|it| it.is_unsound))
                .map(|claim| claim.name),
        );
        if claims.iter().any(|claim| self.rule_out(claim)) {
            return;
        }
        let excess = accounts.excess(claims);
        let offers = claims
            .iter()
            .flat_map(|claim| &claim.offers)
            .filter_map(Offer::trade)
            .chain(copies.iter().map(|copy| copy.1));
        if let Some(price) = price_that_sheds(excess * margin(self.raises), offers) {
            self.raises += 1;
            self.program = self.program.max(price);
            self.refuse(&copies);
        } else if excess > 0 {
            self.refuse_second_copies(accounts, claims);
        }
    }

    /// A copy may fit in what its original has to spare, and yet not in the program.
    fn refuse_second_copies(&mut self, accounts: &Accounts, claims: &[&Claim]) {
        let second = second_copies(claims);
        let mut copies = copies(&Inheritance::default(), claims);
        copies.retain(|copy| second.contains(&copy.0));
        if let Some(price) = price_that_sheds(accounts.excess(claims), copies.iter().map(|copy| copy.1)) {
            self.refused.extend(copies.iter().filter(|copy| copy.1.worth < price).map(|copy| copy.0));
        } else if accounts.is_overrun(claims) {
            // They look free if the lambdas that have moved into them have moved on, into instances of their own.
            self.refused.extend(second);
        }
    }

    fn refuse(&mut self, copies: &[(Global, Trade)]) {
        self.refused.extend(copies.iter().filter(|copy| copy.1.worth < self.program).map(|copy| copy.0));
    }
}

/// Bytes for time.
#[derive(Clone, Copy)]
pub struct Trade {
    pub growth: Bytes,
    pub worth: Price,
}

fn code_offers(claim: &Claim) -> impl Iterator<Item = Trade> {
    claim.offers.iter().filter(|offer| matches!(offer, Offer::Code(_))).filter_map(Offer::trade)
}

/// The least price at which offers of `excess` bytes are refused, or else all of them.
fn price_that_sheds(mut excess: Bytes, offers: impl Iterator<Item = Trade>) -> Option<Price> {
    if excess <= 0 {
        return None;
    }
    let mut offers: Vec<Trade> = offers.collect();
    offers.sort_by(|a, b| a.worth.0.total_cmp(&b.worth.0));
    let covers = |offer: &&Trade| {
        excess -= offer.growth;
        excess <= 0
    };
    offers.iter().find(covers).or(offers.last()).map(|offer| offer.worth.above())
}

/// The copies that make the program larger, and that their callers can still do without.
fn copies(inheritance: &Inheritance, claims: &[&Claim]) -> Vec<(Global, Trade)> {
    let mut calls: FxHashMap<Global, CallOfCopy> = FxHashMap::default();
    for claim in claims {
        for offer in &claim.offers {
            if let Offer::Copy { name, call } = *offer
                && name != claim.name
            {
                let all = calls.entry(name).or_default();
                all.growth += call.growth;
                all.kept_alive += call.kept_alive;
                all.runs += call.runs;
            }
        }
    }
    let judged = |claim: &&Claim| {
        let (made, calls) = (claim.instance?, calls.get(&claim.name)?);
        let inherited = inheritance.get(&claim.name).copied().unwrap_or(0);
        let growth = claim.size + calls.growth - inherited;
        let net = size::net(growth, (calls.kept_alive - inherited).max(0));
        let worth = Price::worth(made.saved * calls.runs.min(frequency::HOTTEST), net);
        (growth > 0).then_some((claim.name, Trade { growth, worth }))
    };
    claims.iter().filter_map(judged).collect()
}

/// The copies that are still on offer, of the functions that the program holds more than once.
fn second_copies(claims: &[&Claim]) -> FxHashSet<Global> {
    let origin = |claim: &Claim| claim.instance.map_or(claim.name, |it| it.origin);
    let (mut versions, mut offered) = (FxHashMap::<Global, u32>::default(), FxHashSet::default());
    for claim in claims {
        *versions.entry(origin(claim)).or_default() += 1;
        offered.extend(claim.offers.iter().filter_map(|offer| match *offer {
            Offer::Copy { name, .. } => Some(name),
            _ => None,
        }));
    }
    let is_second = |claim: &&&Claim| offered.contains(&claim.name) && versions[&origin(claim)] > 1;
    claims.iter().filter(is_second).map(|claim| claim.name).collect()
}
