//! Whatever copies code is judged by its net result, after the folds that it enables.
//!
//! ```text
//! (bind (new Just x) k)   =>   K[x]                                 it is smaller, so the call is dropped
//! (foldl f 0 xs)          =>   { (loop ...), (foldl f 0 xs) }       it has grown, so the class holds both
//! ```
//!
//! A site is a call that the binding's own code makes, with all the library code that unfolds from it. The call
//! stays closed, and is opened only if extraction chooses it.

use std::hash::{Hash, Hasher};

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use smallvec::SmallVec;

use super::specialise::template::Detail;
use crate::ir::Global;
use crate::optimize::analysis::frequency;
use crate::optimize::build::draft::{Exit, Start};
use crate::optimize::build::measure::Purpose;
use crate::optimize::build::terms::{Context, Want};
use crate::optimize::build::{Builder, Flow};
use crate::optimize::extract::budget::Offer;
use crate::optimize::extract::cost::Price;
use crate::optimize::extract::refusals::Tries;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::graph::language::{Choice, CodeId, Groups, Ids, Operator, SiteId};
use crate::optimize::graph::notes::Occurrence;
use crate::optimize::graph::positions::Inlined;
use crate::optimize::limits::{HELD_GROWTH, HOPED_FACTOR, HOPELESS_GROWTH};

pub struct Site {
    pub choice: Choice,
    /// The term or the value of each form, in the order of [`Choice`], once it is in the graph.
    pub forms: [Option<Id>; 2],
    /// The site that it stands in.
    parent: Option<SiteId>,
    pub callee: Id,
    pub arguments: Groups,
    pub fallback: Fallback,
    pub expansion: Expansion,
    /// By how much the expanded form is the larger. That leaves out the sites inside it, and a copy's own code.
    pub growth: Bytes,
    /// See [`Estimate`].
    pub kept_alive: Bytes,
    pub frequency: f32,
    /// The same in a later round, if the call has not changed.
    pub signature: u64,
    pub position: Inlined,
    /// Its entries in the log.
    moved: std::ops::Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Expansion {
    /// Code in place, which saves this much time in all.
    Code { saved: f32 },
    /// A call of this instance. Whether it pays depends on all its callers.
    Copy(Global),
}

/// What a site's call becomes if it is kept.
#[derive(Clone, Copy)]
pub enum Fallback {
    /// A term with so many results, or in tail position.
    Call { detail: Detail, results: Option<usize> },
    /// A partial application, as it is written.
    Value,
}

/// Who has asked for a rewrite.
#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    Optimizer,
    /// A directive or a user's rule, which is taken whatever it costs.
    User,
}

/// Code that an expansion has taken in, and that its call has to get back.
#[derive(Clone, Copy)]
pub enum Moved {
    Closure(Id),
    Binding(u32),
}

/// What a call has become inside another's site.
struct Unfolded {
    size: Bytes,
    /// In each run.
    saved: f32,
}

#[derive(Default)]
pub struct Sites {
    all: Vec<Site>,
    innermost: Option<SiteId>,
    /// The term being instantiated is the binding's own, and has started no site yet.
    pub is_own_term: bool,
    /// Of the code drafted so far, with the call at each site.
    pub size: Bytes,
    /// The time that the folds so far have saved, likewise.
    pub saved: f32,
    /// The growth that the user has asked for.
    pub exempt: Bytes,
    /// How many results have had several uses so far. `size` leaves out the variables that this takes.
    pub named: u32,
    pub moved: Vec<Moved>,
    /// The values that `size` includes, in order.
    pub counted: Vec<Id>,
    /// How many estimates have been made.
    pub estimates: u32,
    /// The functions whose calls in this code were not worth expanding. Under a call that is kept, the same code is
    /// instantiated again, and trying again at each level would take quadratic time.
    useless: FxHashSet<(CodeId, Operator)>,
    /// By partial application. In a chain of combinators each link holds all the later ones, so trying each again once
    /// the first is refused would take quadratic time too.
    unfolded: FxHashMap<Id, Unfolded>,
    /// The signatures of the links that were kept without a trial. Else each round would try the next of a chain.
    pub untried: Vec<u64>,
    pub current_code: Option<CodeId>,
    pub is_reopening: bool,
}

impl std::ops::Index<SiteId> for Sites {
    type Output = Site;

    fn index(&self, site: SiteId) -> &Site {
        &self.all[site.0 as usize]
    }
}

impl std::ops::IndexMut<SiteId> for Sites {
    fn index_mut(&mut self, site: SiteId) -> &mut Site {
        &mut self.all[site.0 as usize]
    }
}

impl Sites {
    pub fn innermost(&self) -> Option<SiteId> {
        self.innermost
    }

    /// Whether the site, and each that it stands in, has its expanded form.
    pub fn is_expanded(&self, site: Option<SiteId>) -> bool {
        std::iter::successors(site, |&site| self[site].parent)
            .all(|site| self[site].choice == Choice::Expanded)
    }
}

impl Site {
    /// The λ up to which the expanded code is the cheaper form.
    pub fn worth(&self) -> Option<Price> {
        if let Offer::Code(trade) = Offer::of(self) { Some(trade.worth) } else { None }
    }
}

/// A site whose expanded form is being drafted.
pub struct Trial {
    pub site: SiteId,
    size: Bytes,
    saved: f32,
    call: Bytes,
    counted: usize,
}

impl Builder<'_, '_> {
    /// Notes that a fold has saved this much time here.
    pub fn save(&mut self, time: f32) {
        if !self.is_probing() {
            self.sites.saved += time * self.runs();
        }
    }

    pub fn runs(&self) -> f32 {
        self.graph.scopes.frequency().min(frequency::HOTTEST)
    }

    pub fn begin_site(&mut self, callee: Id, arguments: &[Ids], fallback: Fallback) -> Trial {
        let (call, signature) = (
            self.estimate_call(callee, arguments),
            self.signature(self.owner.name, callee, arguments, fallback),
        );
        let (site, parent) = (SiteId(self.sites.all.len() as u32), self.sites.innermost);
        if parent.is_none() {
            self.fuel.enter_site(call.size);
        }
        self.sites.all.push(Site {
            choice: Choice::Expanded,
            forms: [None; 2],
            parent,
            callee,
            arguments: arguments.into(),
            fallback,
            expansion: Expansion::Code { saved: 0.0 },
            growth: 0,
            kept_alive: call.kept_alive,
            frequency: self.graph.scopes.frequency(),
            signature,
            position: self.graph.positions.here,
            moved: self.sites.moved.len()..0,
        });
        (self.sites.innermost, self.sites.is_own_term) = (Some(site), false);
        Trial {
            site,
            size: self.sites.size,
            saved: self.sites.saved,
            call: call.size,
            counted: self.sites.counted.len(),
        }
    }

    /// A hash of a binding, and of what a call in it shows of its operands.
    fn signature(&self, owner: Global, callee: Id, arguments: &[Ids], fallback: Fallback) -> u64 {
        let mut hasher = FxHasher::default();
        (owner, if let Fallback::Call { detail, .. } = fallback { Some(detail) } else { None })
            .hash(&mut hasher);
        let (root, groups) = self.graph.spine(callee, arguments);
        for &operand in groups.iter().flatten().chain([&root]) {
            match self.graph.node(self.graph.spine_root(operand).0).op {
                Operator::Closure(code) => self.library.code(code).size.hash(&mut hasher),
                Operator::Var(_) => 0.hash(&mut hasher),
                op => op.hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    /// Whether earlier rounds have found that this call is better kept. A new instance goes by the code that it is
    /// made from.
    pub fn was_refused(&self, callee: Id, arguments: &[Ids], fallback: Fallback, tries: Tries) -> bool {
        !self.library.refusals.is_empty()
            && self
                .library
                .refusals
                .is_final(self.signature(self.owner.origin, callee, arguments, fallback), tries)
    }

    /// The expanded form has `unwritten` more bytes in its results.
    pub fn end_site(&mut self, trial: &Trial, unwritten: Bytes) {
        let (size, saved, moved) =
            (self.sites.size - trial.size, self.sites.saved - trial.saved, self.sites.moved.len());
        // What has not folded away within its fuel was exploding.
        let saved = if self.fuel.is_spent() { 0.0 } else { saved };
        // No price divides sites of equal worth, so the earlier count as a little better.
        let saved = saved * (1.0 - (trial.site.0 % 1024) as f32 * 8.0 * f32::EPSILON);
        let growth = size + unwritten - trial.call;
        let site = &mut self.sites[trial.site];
        site.growth = growth;
        site.expansion = Expansion::Code { saved };
        site.moved.end = moved;
        self.sites.innermost = site.parent;
        if self.sites.innermost.is_none() {
            self.fuel.leave_site();
        }
    }

    /// Whether the call can be dropped. Slight growth is taken from the graph's room, and shrinking adds to that.
    pub fn needs_no_choice(&mut self, site: SiteId) -> bool {
        let Site { growth, parent, expansion, .. } = self.sites[site];
        let saves_time = matches!(expansion, Expansion::Code { saved } if saved > 0.0);
        growth <= if saves_time { self.library.terms.tolerance() } else { 0 }
            && (parent.is_some() || self.room.take(growth))
    }

    /// From now on, what surrounds the site counts its call, and not its expanded form.
    pub fn leave_to_extraction(&mut self, trial: &Trial) {
        (self.sites.size, self.sites.saved) = (trial.size + trial.call, trial.saved);
        for value in self.sites.counted.drain(trial.counted..) {
            self.graph.notes_mut(value).is_counted = false;
        }
    }

    /// Whether the first try at this call was not worth its growth.
    pub fn is_useless(&self, callee: Id) -> bool {
        self.sites.is_reopening && self.site_key(callee).is_some_and(|key| self.sites.useless.contains(&key))
    }

    fn site_key(&self, callee: Id) -> Option<(CodeId, Operator)> {
        let code = self.sites.current_code.filter(|_| self.sites.is_own_term)?;
        Some((code, self.graph.node(self.graph.spine_root(callee).0).op))
    }

    /// Lets `work` expand a call, and keeps the call beside the result if that has grown.
    pub fn expand(
        &mut self,
        demand: Demand,
        callee: Id,
        context: Context,
        work: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let is_part_of_site = self.sites.innermost.is_some() && !self.sites.is_own_term;
        if self.is_probing() {
            return work(self);
        }
        if is_part_of_site && demand == Demand::Optimizer {
            return self.measured(callee, work);
        }
        let fallback = Fallback::Call { detail: Detail::Specialised, results: context.want.count() };
        if demand == Demand::Optimizer
            && (self.is_useless(callee) || self.was_refused(callee, context.arguments, fallback, Tries::Few))
        {
            return self.total_call_as_value(callee, context).unwrap_or_else(|| self.call(callee, context));
        }
        let (start, since, key) = (self.start(), self.graph.next_class(), self.site_key(callee));
        let (trial, named) = (self.begin_site(callee, context.arguments, fallback), self.sites.named);
        work(self)?;
        let results: SmallVec<[Id; 8]> =
            self.exits[start.waiting..].iter().flat_map(|exit| exit.values.iter().copied()).collect();
        let unwritten = self.estimate(&results, Purpose::Compare(since)).size;

        let is_held = self.exits[start.waiting..].iter().any(|exit| self.ends_in_held_call(exit));
        let is_complete = !self.fuel.is_spent();
        self.end_site(&trial, unwritten);
        if self.needs_no_choice(trial.site)
            || is_held && is_complete && self.sites[trial.site].growth <= HELD_GROWTH
        {
            return Ok(());
        }
        if demand == Demand::User && is_complete {
            let growth = self.sites[trial.site].growth;
            self.sites.exempt += growth + size::NAMING * Bytes::from(self.sites.named - named);
            self.sites.size -= growth;
            return Ok(());
        }
        // A function that took no work to make stays in sight, and is judged where it is called or escapes.
        if let [exit] = &self.exits[start.waiting..]
            && let (true, &[result]) = (exit.position == start.position, &exit.values[..])
            && (self.is_function(result) || self.is_dictionary(result))
            && let Some(value) = self.applied(callee, context.arguments)
        {
            self.keep_call(trial.site);
            self.sites.saved = trial.saved;
            self.exits[start.waiting].values[0] = value;
            return Ok(());
        }
        if self.sites[trial.site].worth() < Some(self.library.terms.floor) {
            self.sites.useless.extend(key);
        }
        let flow = self.offer_term(trial.site, start, context.want);
        self.leave_to_extraction(&trial);
        flow
    }

    /// Lets `work` expand a call inside a site, and notes what came of it if the callee is a partial application.
    fn measured(&mut self, callee: Id, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if self.graph.node(callee).op != Operator::Apply {
            return work(self);
        }
        let (size, saved, runs) = (self.sites.size, self.sites.saved, self.runs());
        work(self)?;
        let unfolded = Unfolded { size: self.sites.size - size, saved: (self.sites.saved - saved) / runs };
        self.sites.unfolded.insert(callee, unfolded);
        Ok(())
    }

    /// Whether the partial application, when it was unfolded inside another site, came nowhere near paying.
    pub fn is_hopeless(&mut self, value: Id, callee: Id, arguments: &[Ids]) -> bool {
        let Some(&Unfolded { size, saved }) = self.sites.unfolded.get(&value) else { return false };
        let call = self.estimate_call(callee, arguments);
        let growth = size - call.size;
        let hoped = Price::worth(HOPED_FACTOR * saved * self.runs(), size::net(growth, call.kept_alive));
        let is_hopeless = growth > HOPELESS_GROWTH && hoped < self.library.terms.floor;
        if is_hopeless {
            self.sites.untried.push(self.signature(self.owner.name, callee, arguments, Fallback::Value));
        }
        is_hopeless
    }

    /// Makes the term at `start` the site's expanded form. What follows sees only the ranges of its results.
    fn offer_term(&mut self, site: SiteId, start: Start, want: Want) -> Flow {
        let Want::Values(vars) = want else {
            self.wrap(start.position, Operator::Alternative(site, Choice::Expanded));
            return Ok(());
        };
        let exits = self.exits_since(start);
        self.sites[site].growth += if exits.len() > 1 { size::MEETING } else { 0 };
        let results: Ids = vars.iter().map(|var| self.graph.fresh_var(var.name)).collect();
        let passed: Vec<Ids> = exits.iter().map(|exit| exit.values.clone()).collect();
        self.end_paths(&exits, Operator::Values, &passed, &results);
        self.wrap(start.position, Operator::Alternative(site, Choice::Expanded));
        let (first, rest) = (self.detach(start.position), self.open_end());
        self.write_at(start.position, Operator::LetValues, &[first, rest], &results);
        let exit = Exit { position: rest, scope: start.scope, values: results };
        self.resume(&exit);
        self.exits.push(exit);
        Ok(())
    }

    /// Adds a site's class: its expanded form, and its call.
    pub fn add_site(&mut self, site: SiteId, expanded: Id) -> Id {
        let Site { callee, arguments, forms, .. } = &mut self.sites[site];
        forms[Choice::Expanded as usize] = Some(expanded);
        let operands: Ids = std::iter::once(*callee).chain(arguments.iter().flatten().copied()).collect();
        let class = self.graph.add(Operator::Alternative(site, Choice::Expanded), &[expanded]);
        let call = self.graph.add(Operator::Deferred(site), &operands);
        self.graph.egraph.union(class, call);
        class
    }

    /// Chooses the call, which gets back the code that had moved into the expanded form.
    pub fn keep_call(&mut self, site: SiteId) {
        self.sites[site].choice = Choice::Kept;
        for entry in self.sites[site].moved.clone() {
            match self.sites.moved[entry] {
                Moved::Closure(closure) => self.graph.notes_mut(closure).occurrence = Occurrence::Once,
                Moved::Binding(unit) => self.owner.release(unit),
            }
        }
    }
}
