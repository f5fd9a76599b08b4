//! What a user can set.

use super::extract::size;
use super::extract::size::Bytes;
use super::names;
use super::rules::RuleSet;
use crate::ir::Global;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub rules: RuleSet,
    pub growth: Growth,
    pub saturation: SaturationLimits,
    /// Lint the program after every round.
    pub lint: bool,
    /// Record the reasons and the e-graphs of the bindings made from this one.
    pub explain: Option<Global>,
}

impl Settings {
    /// Whether this is the binding to explain, or was made from it.
    pub(super) fn explains(&self, binding: Global) -> bool {
        self.explain.is_some_and(|it| it.to_string() == names::source(binding))
    }
}

/// How much larger than its source the output may be, for each binding and for the program: the greater of the two
/// allowances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Growth {
    pub percent: usize,
    /// In IR nodes, of 8 bytes each.
    pub floor: usize,
}

impl Growth {
    pub const DEFAULT: Growth = Growth { percent: 25, floor: 40 };

    /// The largest output allowed for a source of this size.
    pub fn budget(self, source: Bytes) -> Bytes {
        let [percent, floor] = [self.percent, self.floor].map(|figure| figure.min(1 << 24) as Bytes);
        source + (floor * size::NODE).max(source * percent / 100)
    }
}

impl Default for Growth {
    fn default() -> Self {
        Growth::DEFAULT
    }
}

/// Where egg's `Runner` stops, in each graph, if the rules still find something new.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SaturationLimits {
    /// The nodes that the rules may add.
    pub nodes: usize,
    pub iterations: usize,
}

impl SaturationLimits {
    pub const DEFAULT: SaturationLimits = SaturationLimits { nodes: 5_000, iterations: 30 };
}

impl Default for SaturationLimits {
    fn default() -> Self {
        SaturationLimits::DEFAULT
    }
}
