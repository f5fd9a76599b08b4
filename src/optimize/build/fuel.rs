//! Bounds the work of building a graph by the size of its input. Running out leaves calls in place.

use crate::optimize::Stage;
use crate::optimize::extract::size;
use crate::optimize::extract::size::Bytes;
use crate::optimize::limits::{BASE_STEPS, PROBE_FACTOR, SITE_STEPS, SOURCE_STEPS_PER_NODE, STEPS_PER_NODE};

/// How much the round's limit on work and the program's room still allow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    Full,
    /// No more copies are tried.
    WithoutCopies,
    /// Nor does a local function with several uses become an instance.
    ClosuresInPlace,
    /// Nothing more is inlined or rewritten.
    Minimal,
}

pub struct Fuel {
    pub effort: Effort,
    left: i64,
    granted: i64,
    /// The current site leaves this much for the others, so that one that explodes does not starve them.
    reserve: i64,
    for_probes: i64,
    per_node: i64,
    /// How many terms were instantiated, in probes too.
    pub steps: usize,
}

impl Fuel {
    pub fn new(effort: Effort, stage: Stage) -> Fuel {
        let (left, per_node) = match (effort, stage) {
            (Effort::Minimal, _) => (0, 0),
            (_, Stage::Source) => (BASE_STEPS, SOURCE_STEPS_PER_NODE),
            (_, _) => (BASE_STEPS / 4, STEPS_PER_NODE),
        };
        Fuel {
            effort,
            left,
            granted: left,
            reserve: -left,
            for_probes: left * PROBE_FACTOR,
            per_node,
            steps: 0,
        }
    }

    /// Adds the steps that go with so many more nodes of input.
    pub fn grant(&mut self, nodes: usize) {
        let steps = nodes as i64 * self.per_node;
        self.left += steps;
        self.granted += steps;
        self.for_probes += steps * PROBE_FACTOR;
    }

    pub fn is_spent(&self) -> bool {
        self.left <= self.reserve
    }

    pub fn spend(&mut self) {
        self.steps += 1;
        self.left -= 1;
    }

    /// Returns whether the probe may go on.
    pub fn spend_in_probe(&mut self) -> bool {
        self.steps += 1;
        self.for_probes -= 1;
        self.for_probes > 0
    }

    /// An outermost site may take half of what is left, or its own share, for which the fuel may be overdrawn once.
    pub fn enter_site(&mut self, call: Bytes) {
        let own = SITE_STEPS + call / size::NODE * self.per_node;
        self.reserve = (self.left / 2).min(self.left - own).max(-self.granted);
    }

    pub fn leave_site(&mut self) {
        self.reserve = -self.granted;
    }
}
