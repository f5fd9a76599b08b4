//! Names the top-level variables, and decides which are locals of the chunk. When they do not all fit, the
//! hottest are locals and the rest are fields of one table.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::Symbol;
use super::bindings::Group;
use super::limits::Limits;
use super::names;

/// The main chunk may have 32,767 local declarations on Lua 5.1, and 65,536 constants on LuaJIT.
const SECTION_WEIGHT: usize = 30_000;

#[derive(Debug)]
pub struct Place {
    pub name: String,
    pub is_local: bool,
    /// The group and the definition before which it is declared, if that comes before it has its value.
    pub declared: Option<(usize, usize)>,
}

#[derive(Debug)]
pub struct Placement {
    pub places: FxHashMap<Symbol, Place>,
    /// The name of the table, if it is needed.
    pub table: Option<String>,
    /// The name of a function that is called once.
    pub once: String,
    pub locals: usize,
    /// Runs of groups that are functions of their own, if the main chunk would be too large. Locals are then
    /// all declared at its start.
    pub sections: Vec<Range<usize>>,
}

struct Candidate {
    symbol: Symbol,
    heat: u64,
    /// The groups for which it would be an upvalue.
    users: Vec<usize>,
    first_mention: Option<(usize, usize)>,
    defined: (usize, usize),
    is_function: bool,
}

impl Placement {
    pub fn of(groups: &[Group], limits: Limits) -> Placement {
        let mut taken = foreign_names(groups);
        let candidates = candidates(groups);
        let sections = sections(groups);
        let room = limits.locals - limits.main_locals() - 2;
        let room = if sections.is_empty() { room } else { room.min(limits.upvalues - 1) };
        let is_local = choose_locals(&candidates, groups, room, limits.upvalues);

        let mut claim = |name| names::claim(name, &mut taken);
        let table = is_local.contains(&false).then(|| claim("M".into()));
        let once = claim("init".into());
        let locals = is_local.iter().filter(|&&is_local| is_local).count();
        let places = candidates.into_iter().zip(is_local).map(|(candidate, is_local)| {
            let Candidate { symbol, first_mention, defined, is_function, .. } = candidate;
            let early = first_mention.filter(|&first| first < defined || (first == defined && !is_function));
            let declared = if sections.is_empty() { early } else { Some((0, 0)) }.filter(|_| is_local);
            (symbol, Place { name: claim(names::of_symbol(symbol)), is_local, declared })
        });
        Placement { places: places.collect(), table, once, locals, sections }
    }
}

/// The names that generated code must leave to Lua and to foreign code.
fn foreign_names(groups: &[Group]) -> FxHashSet<String> {
    let mut names = FxHashSet::default();
    for definition in groups.iter().flat_map(|group| &group.definitions) {
        names.extend(definition.raw().into_iter().flat_map(|raw| &raw.names).chain(&definition.hosts));
    }
    names.into_iter().map(ToString::to_string).collect()
}

/// In the order of their definitions.
fn candidates(groups: &[Group]) -> Vec<Candidate> {
    let definitions = groups.iter().enumerate().flat_map(|(group, each)| {
        each.definitions.iter().enumerate().map(move |(index, definition)| ((group, index), definition))
    });
    let mut candidates = Vec::new();
    for (defined, definition) in definitions.clone() {
        let is_function = definition.is_function();
        let new = |symbol| Candidate {
            symbol,
            heat: 0,
            users: Vec::new(),
            first_mention: None,
            defined,
            is_function,
        };
        candidates.extend(definition.symbol.map(new));
    }
    let indices: FxHashMap<Symbol, usize> = candidates.iter().map(|each| each.symbol).zip(0..).collect();
    for (position, definition) in definitions {
        for (symbol, mention) in &definition.mentions {
            let candidate = &mut candidates[indices[symbol]];
            candidate.heat = candidate.heat.saturating_add(mention.heat);
            candidate.first_mention.get_or_insert(position);
            if mention.in_function && candidate.users.last() != Some(&position.0) {
                candidate.users.push(position.0);
            }
        }
    }
    candidates
}

fn choose_locals(candidates: &[Candidate], groups: &[Group], mut room: usize, upvalues: usize) -> Vec<bool> {
    // One upvalue is kept for the table.
    let mut spare: Vec<usize> =
        groups.iter().map(|group| (upvalues - 1).saturating_sub(group.captured)).collect();
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    order.sort_by_key(|&index| Reverse(candidates[index].heat));
    let mut is_local = vec![false; candidates.len()];
    for index in order {
        let users = &candidates[index].users;
        if room > 0 && users.iter().all(|&user| spare[user] > 0) {
            users.iter().for_each(|&user| spare[user] -= 1);
            room -= 1;
            is_local[index] = true;
        }
    }
    is_local
}

/// The last group returns from the chunk, so it is in no section.
fn sections(groups: &[Group]) -> Vec<Range<usize>> {
    let mut sections = Vec::new();
    let (mut start, mut total) = (0, 0);
    for (index, group) in groups.iter().enumerate() {
        let weight: usize = group.definitions.iter().map(|definition| definition.weight).sum();
        let is_last = index + 1 == groups.len();
        if index > start && (total + weight > SECTION_WEIGHT || (is_last && start > 0)) {
            sections.push(start..index);
            (start, total) = (index, 0);
        }
        total += weight;
    }
    sections
}
