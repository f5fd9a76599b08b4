//! Builds a binding's e-graph by instantiating its code, with every rule firing as the nodes are made.
//!
//! Values go straight into the graph. A lambda enters as closed code plus the classes that it captures, so
//! inlining is instantiation of the callee's code on the argument classes, and substitution never goes under
//! a binder:
//!
//! ```text
//! (call (lambda (m) (case m ((Just x) (int.add x 1)) (else 0))) (new Just y))   =>   (int.add y 1)
//! ```
//!
//! Terms are drafted front to back, with open ends where the paths go on, and are committed to the graph when
//! their function is complete.

pub mod calls;
pub mod code;
pub mod commit;
pub mod draft;
pub mod fuel;
pub mod identity;
pub mod library;
pub mod measure;
pub mod open;
pub mod operations;
pub mod owner;
pub mod positions;
pub mod probe;
pub mod roots;
pub mod terms;
pub mod values;

use egg::Id;
use rustc_hash::FxHashMap;

use self::calls::Nesting;
use self::draft::{Draft, Exit, Position};
use self::fuel::{Effort, Fuel};
use self::library::Library;
use self::owner::Owner;
use self::probe::Probes;
use self::terms::JumpTarget;
use super::Round;
use super::extract::room::Room;
use super::graph::Graph;
use super::graph::facts::Analyser;
use super::rewrite::call_rules::HeldCalls;
use super::rewrite::sites::Sites;
use super::rewrite::specialise::Instance;
use super::rules::Native;
use crate::ir::{Global, Label};

/// A probe met work that it cannot see through. Nothing else stops an instantiation.
pub struct Stop;

pub type Flow<T = ()> = Result<T, Stop>;

pub struct Builder<'l, 'p> {
    pub library: &'l Library<'p>,
    pub graph: Graph,
    pub owner: Owner,
    /// The slots of the frames being instantiated.
    pub stack: Vec<Id>,
    pub targets: FxHashMap<(usize, Label), JumpTarget>,
    pub drafts: Vec<Draft>,
    /// The open end that the next statement fills.
    pub position: Position,
    /// The paths that have produced their results and wait to go on.
    pub exits: Vec<Exit>,
    /// The classes of the bindings mentioned that can be no other name for something.
    pub plain_globals: FxHashMap<Global, Id>,
    pub sites: Sites,
    pub probes: Probes,
    pub held: HeldCalls,
    pub fuel: Fuel,
    /// Its share of what the program has to spare.
    pub room: Room,
    pub nesting: Nesting,
    /// The instances that the graph calls.
    pub instances: FxHashMap<Global, Instance>,
    /// Firings, by the rule's position in the rule set.
    pub fired: Vec<u32>,
}

impl<'l, 'p> Builder<'l, 'p> {
    pub fn new(library: &'l Library<'p>, owner: Owner, effort: Effort, room: Room) -> Self {
        let Round { trust, stage, .. } = library.round;
        let analyser = Analyser {
            unknown_int: library.plan.unknown_int,
            trust,
            stage,
            awaited: None,
            live: FxHashMap::default(),
        };
        Builder {
            library,
            graph: Graph::new(analyser),
            owner,
            stack: Vec::new(),
            targets: FxHashMap::default(),
            drafts: vec![Draft::default()],
            position: Position::default(),
            exits: Vec::new(),
            plain_globals: FxHashMap::default(),
            sites: Sites::default(),
            probes: Probes::default(),
            held: HeldCalls::default(),
            fuel: Fuel::new(effort, stage),
            room,
            nesting: Nesting::default(),
            instances: FxHashMap::default(),
            fired: vec![0; library.settings.rules.rules().len()],
        }
    }

    /// Whether the rule is on; if so, it counts as fired.
    pub fn fire(&mut self, rule: Native) -> bool {
        let allowed = self.library.allows(rule);
        self.fired[rule as usize] += u32::from(allowed);
        allowed
    }
}
