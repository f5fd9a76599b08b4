//! Which functions may meet which calls. A web is a set of both that has to agree on how to call, so a pass may change
//! that for a whole web at once.
//!
//! The scan is that of [`Contents`], with polymorphism as in type inference. Without that, one `reverse` that is used on
//! parsers and on strings would hand the parsers to whatever Lua reads the strings.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::call_graph::CallGraph;
use super::contents::Contents;
use super::places::{Part, Place, Places, Scheme};
use crate::ir::{Binding, Global, Lambda, Prim, Program, Value, Var};
use crate::optimize::limits::SCHEME_PLACES;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Web(Place);

impl Web {
    /// Other Lua code, or a rule, may make or call its functions.
    pub fn is_open(self) -> bool {
        self.0 == Places::OUTSIDE
    }
}

/// The answers stay right while terms are moved, but not once they are copied.
pub struct Webs {
    /// By binding, then by variable.
    vars: Vec<Vec<Option<Web>>>,
    globals: FxHashMap<Global, Web>,
    by_address: FxHashMap<usize, Web>,
    /// The web that each has been merged into.
    merged: FxHashMap<Web, Web>,
}

impl Webs {
    /// Every function that the `pinned` bindings are, take or give keeps its convention.
    pub fn of(program: &Program, graph: &CallGraph, pinned: &[Global]) -> Webs {
        Contents::of_functions(program, graph, pinned)
    }

    /// `None` if nothing calls the variable's value or shows it to be a function.
    pub fn of_var(&self, binding: usize, var: Var) -> Option<Web> {
        self.vars.get(binding)?.get(var.id as usize)?.map(|web| self.merged(web))
    }

    /// Makes one web of several that are not open.
    pub fn merge(&mut self, webs: impl IntoIterator<Item = Web>) {
        let webs: BTreeSet<Web> = webs.into_iter().map(|web| self.merged(web)).collect();
        let Some(&first) = webs.first() else { return };
        self.merged.extend(webs.into_iter().skip(1).map(|web| (web, first)));
    }

    pub fn merged(&self, web: Web) -> Web {
        self.merged.get(&web).map_or(web, |&other| self.merged(other))
    }

    pub fn of_lambda(&self, lambda: &Lambda) -> Option<Web> {
        self.by_address.get(&std::ptr::from_ref(lambda).addr()).map(|&web| self.merged(web))
    }

    /// The web of the calls that name the binding.
    pub fn of_global(&self, global: Global) -> Option<Web> {
        self.globals.get(&global).map(|&web| self.merged(web))
    }

    pub fn of_callee(&self, binding: usize, callee: &Value) -> Option<Web> {
        match callee {
            Value::Global(global) => self.of_global(*global),
            _ => self.of_operand(binding, callee),
        }
    }

    /// A top-level function that is not called on the spot is in the web of those that call it later, as if a lambda
    /// stood in its place. Such a mention is known only until it moves.
    pub fn of_operand(&self, binding: usize, value: &Value) -> Option<Web> {
        match value {
            Value::Var(var) => self.of_var(binding, *var),
            _ => self.by_address.get(&address(value)).map(|&web| self.merged(web)),
        }
    }
}

fn address(value: &Value) -> usize {
    match value {
        Value::Lambda(lambda) => std::ptr::from_ref(&**lambda).addr(),
        // The first operand has that very address, so the next byte stands for the whole.
        Value::Prim(_, operands) => operands.as_ptr().addr() + 1,
        _ => std::ptr::from_ref(value).addr() + 2,
    }
}

/// The value restriction: whatever has been computed, and any array, may be a table that one mention writes and another reads.
fn is_polymorphic(binding: &Binding) -> bool {
    let mut has_array = false;
    let value = binding.term().and_then(|term| term.only_value());
    value.inspect(|value| value.walk(&mut |part| has_array |= matches!(part, Value::Prim(Prim::Array, _))));
    value.is_some() && !has_array
}

/// What the scan needs for polymorphism, and what it finds of functions.
pub(super) struct Typing {
    schemes: Vec<Option<Scheme>>,
    functions: Vec<(usize, Place)>,
}

impl Typing {
    pub fn new(program: &Program) -> Self {
        Typing { schemes: program.bindings.iter().map(|_| None).collect(), functions: Vec::new() }
    }

    /// `None` while the binding's own group is being scanned.
    pub fn scheme(&self, binding: usize) -> Option<&Scheme> {
        self.schemes[binding].as_ref()
    }

    pub fn note(&mut self, value: &Value, place: Place) {
        self.functions.push((address(value), place));
    }

    pub fn generalise(&mut self, program: &Program, group: &[u32], globals: &[Place], places: &mut Places) {
        let members = || group.iter().map(|&index| index as usize);
        for index in members() {
            if !is_polymorphic(&program.bindings[index]) {
                places.share(globals[index]);
            }
            // What one scheme of the group comes to share, no other may have copied.
            if group.len() > 1 {
                places.generalise(globals[index], SCHEME_PLACES);
            }
        }
        for index in members() {
            self.schemes[index] = Some(places.generalise(globals[index], SCHEME_PLACES));
        }
    }

    pub fn finish(
        self,
        program: &Program,
        places: &Places,
        globals: &[Place],
        vars: Vec<Vec<Option<Place>>>,
    ) -> Webs {
        let web = |place: Place| places.known_part(place, Part::Convention).map(Web);
        let named = program.bindings.keys().zip(globals);
        Webs {
            merged: FxHashMap::default(),
            vars: vars.into_iter().map(|vars| vars.into_iter().map(|place| web(place?)).collect()).collect(),
            globals: named.filter_map(|(&name, &place)| Some((name, web(place)?))).collect(),
            by_address: self
                .functions
                .into_iter()
                .filter_map(|(at, place)| Some((at, web(place)?)))
                .collect(),
        }
    }
}
