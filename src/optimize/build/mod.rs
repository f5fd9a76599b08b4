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
pub mod library;
pub mod operations;
pub mod probe;
pub mod roots;
pub mod terms;
pub mod values;

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use self::calls::Nesting;
use self::draft::{Draft, Exit, Position};
use self::library::Library;
use self::probe::Probes;
use self::terms::JumpTarget;
use super::graph::Graph;
use super::graph::facts::{Analyser, EGraph};
use super::rewrite::call_rules::HeldCalls;
use super::rewrite::specialise::Instance;
use super::rewrite::specialise::lineage::Lineage;
use super::rules::Native;
use super::stats::Reason;
use crate::ir::{Global, Label, Text};

/// A finished e-graph.
pub struct Built {
    pub graph: EGraph,
    /// The class of the binding's term.
    pub root: Id,
    /// Source names, by class.
    pub names: FxHashMap<Id, Text>,
    /// The callee of each site that holds both a call and its inlined body.
    pub sites: Vec<Global>,
    /// The results of calls that a rule has replaced.
    pub consumed: FxHashSet<Id>,
    pub instances: FxHashMap<Global, Instance>,
    /// How many terms were instantiated, in probes too.
    pub steps: usize,
    /// Firings, by the rule's position in the rule set.
    pub fired: Vec<u32>,
    pub calls_left: Vec<(Global, Reason)>,
}

/// How much the program's limits still allow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Full,
    /// The allowance for specialised copies is used up.
    WithoutCopies,
    /// The program has grown so much that nothing more is inlined or rewritten.
    Minimal,
}

/// A probe met work that it cannot see through. Nothing else stops an instantiation.
pub struct Stop;

pub type Flow<T = ()> = Result<T, Stop>;

pub struct Builder<'l, 'p> {
    pub library: &'l Library<'p>,
    pub graph: Graph,
    pub root: Id,
    pub sites: Vec<Global>,
    pub consumed: FxHashSet<Id>,
    pub instances: FxHashMap<Global, Instance>,
    pub steps: usize,
    pub fired: Vec<u32>,
    pub calls_left: Vec<(Global, Reason)>,
    /// The slots of the frames being instantiated.
    pub stack: Vec<Id>,
    pub drafts: Vec<Draft>,
    /// The open end that the next statement fills.
    pub position: Position,
    /// The paths that have produced their results and wait to go on.
    pub exits: Vec<Exit>,
    pub targets: FxHashMap<(usize, Label), JumpTarget>,

    /// The values whose run-time forms are being made, outermost first.
    pub opening: Vec<Id>,
    pub probes: Probes,
    pub held: HeldCalls,
    /// The units whose code has moved into this binding, and so is not being copied.
    pub absorbed: FxHashSet<u32>,
    pub absorbed_size: usize,
    /// The values that this binding is an instance for.
    pub specialised_on: FxHashSet<Id>,
    /// The binding, or the one that it is an instance of.
    pub origin: Global,
    pub lineage: Lineage,
    pub effort: Effort,
    pub fuel: isize,
    /// The nodes of optional inlined bodies that may still be offered to extraction.
    pub offers: isize,
    pub nesting: Nesting,
}

impl<'l, 'p> Builder<'l, 'p> {
    pub fn new(library: &'l Library<'p>, origin: Global, lineage: Lineage, effort: Effort) -> Self {
        Builder {
            library,
            graph: Graph::new(Analyser { unknown_int: library.plan.unknown_int, trust: library.round.trust }),
            root: Id::default(),
            sites: Vec::new(),
            consumed: FxHashSet::default(),
            instances: FxHashMap::default(),
            steps: 0,
            fired: vec![0; library.settings.rules.rules().len()],
            calls_left: Vec::new(),
            stack: Vec::new(),
            drafts: vec![Draft::default()],
            position: Position::default(),
            exits: Vec::new(),
            targets: FxHashMap::default(),

            opening: Vec::new(),
            probes: Probes::default(),
            held: HeldCalls::default(),
            absorbed: FxHashSet::default(),
            absorbed_size: 0,
            specialised_on: FxHashSet::default(),
            origin,
            lineage,
            effort,
            fuel: 0,
            offers: 0,
            nesting: Nesting::default(),
        }
    }

    /// Whether the rule is on; if so, it counts as fired.
    pub fn fire(&mut self, rule: Native) -> bool {
        let allowed = self.library.allows(rule);
        self.fired[rule as usize] += u32::from(allowed);
        allowed
    }
}
