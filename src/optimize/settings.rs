//! What a user can set.

use super::rules::RuleSet;
use crate::ir::Global;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub rules: RuleSet,
    pub growth: Growth,
    /// Lint the program after every round.
    pub lint: bool,
    /// Record the reasons and the e-graphs of the bindings made from this one.
    pub explain: Option<Global>,
}

/// How much larger than its input a binding's output may be: the greater of the two allowances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Growth {
    pub percent: usize,
    /// In IR nodes.
    pub floor: usize,
}

impl Growth {
    pub const DEFAULT: Growth = Growth { percent: 25, floor: 40 };

    /// The largest output allowed for an input of this size.
    pub fn budget(self, input: usize) -> usize {
        input.saturating_add(self.floor.max(input.saturating_mul(self.percent) / 100))
    }
}

impl Default for Growth {
    fn default() -> Self {
        Growth::DEFAULT
    }
}
