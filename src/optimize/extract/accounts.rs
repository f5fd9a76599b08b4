//! How much source each binding stands for, which is what its budget is measured from.
//!
//! A binding starts with its size as linked. When one vanishes, those that took its code in inherit its account, and
//! a function that leaves its body to workers passes that part on to them.

use rustc_hash::FxHashMap;

use super::budget::Claim;
use super::cost::Price;
use super::room::Room;
use super::size;
use super::size::Bytes;
use crate::ir::{Global, Program};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::limits::{CLEAR_ROOM, LARGE_FUNCTION, REPEAT_BYTES, RESERVE};
use crate::optimize::settings::Growth;

pub struct Accounts {
    growth: Growth,
    linked: Bytes,
    /// The same, with no binding counted as more than a large function.
    spread: Bytes,
    /// The growth that the user has asked for, and what was linked late.
    exempt: Bytes,
    /// Kept from the choices, for code that a pass is going to add.
    pub held_back: Bytes,
    of_binding: FxHashMap<Global, Bytes>,
}

/// What each live binding inherits in this round.
pub type Inheritance = FxHashMap<Global, Bytes>;

impl Accounts {
    pub fn new(program: &Program, graph: &CallGraph, growth: Growth) -> Self {
        let account = |index: usize| {
            let (&name, _) = program.bindings.get_index(index).expect("the index is a binding's");
            (name, graph.nodes[index].bytes)
        };
        let of_binding: FxHashMap<Global, Bytes> = graph.reached(program).into_iter().map(account).collect();
        let spread = of_binding.values().map(|&size| size.min(LARGE_FUNCTION)).sum();
        Accounts { growth, spread, linked: of_binding.values().sum(), exempt: 0, held_back: 0, of_binding }
    }

    pub fn linked(&self) -> Bytes {
        self.linked
    }

    /// Other code has taken the place of a library's. The program is measured with the larger of the two.
    pub fn count_as_linked(&mut self, size: Bytes) {
        self.linked = self.linked.max(size);
    }

    /// The least λ.
    pub fn floor(&self) -> Price {
        Price::floor(self.spread, self.growth)
    }

    /// What the program's budget is measured from.
    pub fn source(&self) -> Bytes {
        self.linked + self.exempt
    }

    pub fn budget_of_program(&self) -> Bytes {
        self.growth.budget(self.source())
    }

    /// The part of the budget that is kept for what is no choice: the wrappers of workers, and the errors of the estimates.
    fn reserve(&self) -> Bytes {
        self.linked / RESERVE
    }

    /// The size to which choices may bring the program.
    pub fn for_choices(&self) -> Bytes {
        self.budget_of_program() - self.reserve() - self.held_back
    }

    /// Whether a program of this size is clearly smaller than that.
    pub fn has_room(&self, size: Bytes) -> bool {
        size + size / CLEAR_ROOM <= self.for_choices()
    }

    /// By how much these are too large for [`Self::for_choices`], if they are the whole program.
    pub fn excess(&self, claims: &[&Claim]) -> Bytes {
        claims.iter().map(|claim| claim.size - claim.exempt).sum::<Bytes>() - self.for_choices()
    }

    /// Whether they are too large even with the reserve.
    pub fn is_overrun(&self, claims: &[&Claim]) -> bool {
        self.excess(claims) > self.reserve() + self.held_back
    }

    /// In direct style every combinator is worth more than the floor of λ, which then no longer keeps a large program
    /// small. So the program keeps the less of its growth, the higher that floor is.
    pub fn hold_back_growth(&mut self) {
        let growth = (self.growth.budget(self.linked) - self.linked) as f32;
        self.held_back += (growth * (1.0 - self.floor().0.max(1.0).cbrt().recip())) as Bytes;
    }

    pub fn of(&self, binding: Global) -> Bytes {
        self.of_binding.get(&binding).copied().unwrap_or(0)
    }

    /// A size that is within the binding's budget, with its part of the reserve kept, whatever it comes to inherit.
    pub fn assured(&self, binding: Global) -> Bytes {
        let account = self.of(binding);
        Growth { floor: 0, ..self.growth }.budget(account) - account / RESERVE
    }

    /// What a program of this size has for the rewrites that add code without a site. Half of the reserve is
    /// left for the errors of their estimates.
    pub fn slack(&self, size: Bytes) -> Bytes {
        self.budget_of_program() - size - self.reserve() / 2
    }

    /// The same, if these are the whole program.
    pub fn room_beside(&self, claims: &[&Claim]) -> Room {
        Room(self.slack(self.for_choices() + self.excess(claims)))
    }

    /// Whether the growth and the reserve could pay for workers and their wrappers.
    pub fn affords_wrappers(&self) -> bool {
        self.budget_of_program() - self.source() + self.reserve() >= 2 * REPEAT_BYTES
    }

    /// A new instance has at least the code that it is made from. If that is a copy, the program pays for it.
    pub fn with_inheritance(&self, claim: &Claim, inheritance: &Inheritance) -> Bytes {
        let inherited = inheritance.get(&claim.name).copied().unwrap_or(0);
        let made_from = claim.instance.map_or(0, |instance| instance.source + size::of_header(claim.name));
        (self.of(claim.name) + inherited).max(made_from) + claim.exempt
    }

    pub fn budget(&self, claim: &Claim, inheritance: &Inheritance) -> Bytes {
        self.growth.budget(self.with_inheritance(claim, inheritance))
    }

    /// A pass has linked a part of the runtime.
    pub fn link(&mut self, size: Bytes) {
        self.exempt += size;
    }

    /// A pass has moved code into the binding.
    pub fn raise(&mut self, binding: Global, size: Bytes) {
        let account = self.of_binding.entry(binding).or_default();
        *account = size.max(*account);
    }

    /// Code has moved among these bindings. They share what no other binding stands for, by their sizes.
    pub fn share(&mut self, sizes: &[(Global, Bytes)]) {
        self.of_binding.extend(sizes.iter().map(|&(name, _)| (name, 0)));
        let unclaimed = (self.source() - self.of_binding.values().sum::<Bytes>()).max(0);
        let total: Bytes = sizes.iter().map(|entry| entry.1).sum();
        self.of_binding.extend(sizes.iter().map(|&(name, size)| (name, (unclaimed * size / total).max(1))));
    }

    /// Who inherits what, if `claims` are all that stays of `program`, and what the bindings that stay pass on.
    pub fn inheritance(&self, program: &Program, graph: &CallGraph, claims: &[&Claim]) -> Inheritance {
        let count = program.bindings.len();
        let (mut sizes, mut instances, mut takers) =
            (vec![None; count], vec![Vec::new(); count], vec![Vec::new(); count]);
        for &claim in claims {
            match claim.instance {
                Some(instance) => program
                    .bindings
                    .get_index_of(&instance.origin)
                    .into_iter()
                    .for_each(|at| instances[at].push(claim)),
                None => program
                    .bindings
                    .get_index_of(&claim.name)
                    .into_iter()
                    .for_each(|at| sizes[at] = Some(claim.size)),
            }
            for &unit in claim.sources.iter().filter(|&&unit| (unit as usize) < count) {
                takers[unit as usize].push(claim.name);
            }
        }

        let name =
            |index: u32| *program.bindings.get_index(index as usize).expect("the index is a binding's").0;
        let mut inheritance = Inheritance::default();
        for &index in &graph.callees_first {
            let (at, own) = (index as usize, name(index));
            if sizes[at].is_some() && instances[at].is_empty() {
                continue;
            }
            let mut estate =
                (self.of(own) + inheritance.get(&own).copied().unwrap_or(0) - sizes[at].unwrap_or(0)).max(0);
            let needed: Bytes = instances[at].iter().map(|claim| claim.size).sum();
            let passed_on = estate.min(needed);
            for claim in &instances[at] {
                *inheritance.entry(claim.name).or_default() += passed_on * claim.size / needed;
            }
            estate -= passed_on;
            if sizes[at].is_some() {
                *inheritance.entry(own).or_default() -= passed_on;
                continue;
            }
            // Code that nothing took in has died with its users' mentions of it.
            if takers[at].is_empty() {
                takers[at].extend(
                    graph.nodes[at].users.iter().filter(|&&user| user != index).map(|&user| name(user)),
                );
            }
            for &heir in &takers[at] {
                *inheritance.entry(heir).or_default() += estate / takers[at].len() as Bytes;
            }
        }
        inheritance
    }

    /// Closes a round in which `claims` are all that stays of `program`.
    pub fn settle(&mut self, program: &Program, graph: &CallGraph, claims: &[&Claim]) {
        let inheritance = self.inheritance(program, graph, claims);
        self.exempt += claims.iter().map(|claim| claim.exempt).sum::<Bytes>();
        self.of_binding =
            claims.iter().map(|claim| (claim.name, self.with_inheritance(claim, &inheritance))).collect();
    }
}
