//! The passes that keep a loop from copying what it builds. They write to tables that an e-graph would take for
//! values, so they run once, after the last round.

mod arrays;
mod carried;
mod forces;
mod forms;
mod handovers;
mod modulo;
mod moves;
mod prepends;
mod rests;
mod reversals;
mod sharing;
mod strings;
mod support;
mod tables;
mod tails;
mod thunks;

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::forms::call_of;
use self::support::{SUPPORT, add_support, lacking};
use crate::ir::{Binding, Global, Program, Term};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::rules::{Native, RuleSet};

/// Kept free for the errors of the estimates.
const MARGIN: Bytes = 300;

/// What a binding has that some pass looks for.
#[derive(Clone, Copy, Default)]
struct Survey {
    bytes: Bytes,
    loops: bool,
    recurs: bool,
    makes_lazy: bool,
    /// It calls one of the runtime's functions that copy an array or an Object.
    copies: bool,
}

impl Survey {
    fn of(name: Global, binding: &Binding, knows_arrays: bool) -> Survey {
        let mut found = Survey { bytes: size::of_binding(name, binding), ..Survey::default() };
        let mut note = |term: &Term| {
            found.loops |= matches!(term, Term::Loop(..));
            found.recurs |= call_of(term).is_some_and(|call| call.0 == name);
            found.makes_lazy |= forces::makes_lazy(term);
            found.copies |= tables::update(term).is_some()
                || [arrays::COPY_RANGE, arrays::SLICE]
                    .iter()
                    .any(|name| arrays::arguments::<3>(term, name).is_some());
        };
        binding.term().into_iter().for_each(|term| term.walk(&mut note));
        Survey { copies: found.copies && knows_arrays, ..found }
    }
}

/// How far a table that is updated in place is followed.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    WithinFunctions,
    AcrossCalls,
}

struct Passes<'a> {
    program: &'a mut Program,
    rules: &'a RuleSet,
    surveys: Vec<Survey>,
    /// The bindings, smallest first.
    order: Vec<usize>,
    room: Bytes,
    fired: Vec<(Global, Native)>,
}

/// Returns the bindings that have changed, each with the rule that did it. The passes that spare a quadratic time have
/// the first call on the budget.
pub fn run(program: &mut Program, rules: &RuleSet, budget: Bytes) -> Vec<(Global, Native)> {
    let bindings: Vec<_> = program.bindings.iter().collect();
    // A project's own FFI for arrays may have other functions under the same names.
    let knows_arrays = !program.is_from_project(Global::new(arrays::SLICE));
    let surveys: Vec<Survey> =
        bindings.into_par_iter().map(|(&name, binding)| Survey::of(name, binding, knows_arrays)).collect();
    let mut order: Vec<usize> = (0..surveys.len()).collect();
    order.sort_by_key(|&index| surveys[index].bytes);
    let room = budget - MARGIN - surveys.iter().map(|survey| survey.bytes).sum::<Bytes>();
    let knows_strings = has_stock_strings(program);
    let mut passes = Passes { program, rules, surveys, order, room, fired: Vec::new() };

    let (loops, copies_in_loop) = (|it: Survey| it.loops || it.recurs, |it: Survey| it.loops && it.copies);
    passes.on_bindings(
        Native::TailModulo,
        &[],
        |it| it.recurs,
        |name, binding, _, room| modulo::loop_under_context(name, binding, room),
    );
    passes.on_terms(Native::BufferString, &["spill", "wholeEnd", "wholeStart"], loops, strings::buffer);
    passes.on_terms(Native::GatherPieces, &["prepend", "flattened"], copies_in_loop, prepends::gather);
    passes.on_terms(Native::ShiftArray, &["skip"], copies_in_loop, tails::shift);
    passes.update_in_place();
    let for_rests = ["drop", "front", "isPlain", "take"];
    passes.on_terms(Native::ShiftString, &for_rests, |it| knows_strings && loops(it), rests::shift);
    passes.on_terms(Native::ReverseInPlace, &[], loops, reversals::reverse_in_place);
    passes.on_bindings(
        Native::LiftThunk,
        &[],
        |it| it.makes_lazy,
        |name, binding, lifted, room| {
            binding.function().is_some()
                && binding.term_mut().is_some_and(|term| thunks::lift(name, term, lifted, room))
        },
    );
    passes.fired
}

impl Passes<'_> {
    fn on_terms(
        &mut self,
        rule: Native,
        support: &[&str],
        is_due: impl Fn(Survey) -> bool,
        pass: fn(&mut Term, &mut Room) -> bool,
    ) {
        self.on_bindings(rule, support, is_due, |_, binding, _, room| {
            binding.term_mut().is_some_and(|term| pass(term, room))
        });
    }

    /// The pass may call the `support` functions, and may add bindings to the list that it is given.
    fn on_bindings(
        &mut self,
        rule: Native,
        support: &[&str],
        is_due: impl Fn(Survey) -> bool,
        pass: impl Fn(Global, &mut Binding, &mut Vec<(Global, Binding)>, &mut Room) -> bool,
    ) {
        let due = self
            .order
            .iter()
            .copied()
            .filter(|&index| self.rules.allows(rule) && is_due(self.surveys[index]));
        let mut fixed = None;
        for index in due.collect::<Vec<_>>() {
            let mut room = Room(self.room - *fixed.get_or_insert_with(|| lacking(self.program, support)));
            self.keep_if_it_fits(index..index + 1, |passes| {
                let (&name, binding) =
                    passes.program.bindings.get_index_mut(index).expect("the index is a binding's");
                let mut added = Vec::new();
                if pass(name, binding, &mut added, &mut room) {
                    passes.fired.push((name, rule));
                    passes.account_for(index, added);
                    fixed = None;
                }
            });
        }
    }

    /// A pass only estimates its growth, so a change to these bindings is undone if it proves too large.
    fn keep_if_it_fits(&mut self, touched: Range<usize>, change: impl FnOnce(&mut Self)) -> bool {
        let saved: Vec<_> =
            touched.map(|at| (at, self.program.bindings[at].clone(), self.surveys[at])).collect();
        let (count, room, fired) = (self.program.bindings.len(), self.room, self.fired.len());
        change(self);
        let fits = self.room >= room.min(-MARGIN);
        if !fits {
            for (at, binding, survey) in saved {
                (self.program.bindings[at], self.surveys[at]) = (binding, survey);
            }
            self.program.bindings.truncate(count);
            self.fired.truncate(fired);
            self.room = room;
        }
        fits
    }

    fn account_for(&mut self, changed: usize, added: Vec<(Global, Binding)>) {
        let first_added = self.program.bindings.len();
        self.program.bindings.extend(added);
        for index in (first_added..self.program.bindings.len()).chain([changed]) {
            add_support(self.program, index);
        }
        let measure = |(&name, binding)| size::of_binding(name, binding);
        let bytes = self.program.bindings.get_index(changed).map_or(0, measure);
        self.room -= bytes - std::mem::replace(&mut self.surveys[changed].bytes, bytes);
        self.room -= self.program.bindings[first_added..].iter().map(measure).sum::<Bytes>();
    }

    fn update_in_place(&mut self) {
        if !self.surveys.iter().any(|it| it.copies) || !self.rules.allows(Native::UpdateInPlace) {
            return;
        }
        let all = 0..self.surveys.len();
        let has_handed_over = self.rules.allows(Native::HandOver)
            && self.keep_if_it_fits(all.clone(), |passes| passes.update_tables(Reach::AcrossCalls));
        if !has_handed_over {
            self.keep_if_it_fits(all, |passes| passes.update_tables(Reach::WithinFunctions));
        }
    }

    fn update_tables(&mut self, reach: Reach) {
        let mut updating: FxHashSet<usize> =
            (0..self.surveys.len()).filter(|&it| self.surveys[it].copies).collect();
        // The flags are paid for at once, and each binding is measured when it has been settled.
        let mut room = Room(self.room - lacking(self.program, &["extend", "shorten"]));
        let mut handing = FxHashSet::default();
        if reach == Reach::AcrossCalls {
            handing = handovers::plan(self.program, self.rules, &mut updating, &mut room);
        }
        for index in self.order.clone().into_iter().filter(|index| updating.contains(index)) {
            let (&name, binding) =
                self.program.bindings.get_index_mut(index).expect("the index is a binding's");
            let is_handing = handing.contains(&index);
            let is_due = is_handing || self.surveys[index].loops || self.surveys[index].recurs;
            let has_changed =
                is_due && binding.term_mut().is_some_and(|term| tables::update_in_place(term, &mut room));
            self.fired.extend(has_changed.then_some((name, Native::UpdateInPlace)));
            self.fired.extend(is_handing.then_some((name, Native::HandOver)));
            if is_due {
                self.account_for(index, Vec::new());
            }
        }
    }
}

/// A project may bring string functions of its own, and stored IR those of another version.
fn has_stock_strings(program: &Program) -> bool {
    let mut is_stock =
        !program.project_ffi.iter().any(|module| module.as_bytes().starts_with(b"Data.String."));
    // `charAt` has brought it, if any loop needs it.
    is_stock &= ["Moonegg.Units$charAt", rests::ASCII]
        .map(|name| program.bindings.contains_key(&Global::new(name)))
        != [true, false];
    for name in ["Moonegg.Linear.drop", "Moonegg.Linear.isPlain"] {
        SUPPORT.bindings[&Global::new(name)].for_each_global(&mut |global| {
            is_stock &= program.bindings.contains_key(&global) || SUPPORT.bindings.contains_key(&global);
        });
    }
    is_stock
}
