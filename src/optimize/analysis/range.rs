//! Interval arithmetic on Ints, shared by the e-graph's analysis and the whole-program inference.

use crate::ir::Prim;

/// The least and the greatest value of an Int.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

/// Bounds saturate here, far beyond anything that a rule accepts.
const LIMIT: i64 = 1 << 60;

impl Range {
    pub const INT32: Range = Range { low: i32::MIN as i64, high: i32::MAX as i64 };
    /// `zshr` gives an Int above the signed range, as on the JavaScript backend.
    pub const INT32_OR_UNSIGNED: Range = Range { low: i32::MIN as i64, high: u32::MAX as i64 };
    pub const LENGTH: Range = Range { low: 0, high: i32::MAX as i64 };
    pub const ANY: Range = Range { low: -LIMIT, high: LIMIT };

    pub fn new(low: i64, high: i64) -> Range {
        Range { low: low.clamp(-LIMIT, LIMIT), high: high.clamp(-LIMIT, LIMIT) }
    }

    pub fn exactly(value: i64) -> Range {
        Range::new(value, value)
    }

    pub fn within(self, outer: Range) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    /// Whether an Int lies in `wanted`. One without a range is trusted only to meet bounds that any Int does.
    pub fn is_known_within(range: Option<Range>, wanted: Range, unknown: Range) -> bool {
        range.unwrap_or(unknown.hull(Range::INT32_OR_UNSIGNED)).within(wanted)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn hull(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn with_neighbours(self) -> Range {
        Range::new(self.low - 1, self.high + 1)
    }

    pub fn meet(self, other: Range) -> Range {
        Range { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    fn times(self, other: Range) -> Range {
        let ends =
            [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let products = ends.map(|(a, b)| Range::exactly(a.saturating_mul(b)));
        products[1..].iter().fold(products[0], |all, &one| all.hull(one))
    }

    /// Whether every product is exact in a double, with room to wrap it.
    pub fn has_exact_product(self, other: Range) -> bool {
        self.times(other).within(Range::new(-(1 << 51) + 1, (1 << 51) - 1))
    }

    fn wrapped(self) -> Range {
        if self.within(Range::INT32) { self } else { Range::INT32 }
    }

    /// The range of a primitive's result, if that is an Int. An operand without a range lies in `unknown`.
    pub fn of_prim(prim: Prim, operand: impl Fn(usize) -> Option<Range>, unknown: Range) -> Option<Range> {
        let both = || (operand(0).unwrap_or(unknown), operand(1).unwrap_or(unknown));
        let natural = |range: Range| range.within(Range::LENGTH);
        Some(match prim {
            Prim::IntAdd => {
                let (a, b) = both();
                Range::new(a.low + b.low, a.high + b.high)
            }
            Prim::IntSub => {
                let (a, b) = both();
                Range::new(a.low - b.high, a.high - b.low)
            }
            Prim::IntMul | Prim::IntMulWrap => {
                let (a, b) = both();
                if prim == Prim::IntMul { a.times(b) } else { a.times(b).wrapped() }
            }
            // Lifted code also wraps what is not yet an Int, so nothing is assumed of the operand.
            _ if prim.is_wrap() => operand(0).map_or(Range::INT32, Range::wrapped),
            Prim::IntFloorDiv => {
                let (a, b) = both();
                let by = |divisor: i64| {
                    Range::new(a.low.div_euclid(divisor.max(1)), a.high.div_euclid(divisor.max(1)))
                };
                by(b.low).hull(by(b.high))
            }
            Prim::IntFloorMod => Range::new(0, (both().1.high - 1).max(0)),
            Prim::BitAnd => {
                let (a, b) = both();
                let bound = [a, b].into_iter().filter(|&range| natural(range)).map(|range| range.high).min();
                bound.map_or(Range::INT32, |high| Range::new(0, high))
            }
            Prim::BitOr | Prim::BitXor => match both() {
                (a, b) if natural(a) && natural(b) => {
                    Range::new(0, (a.high.max(b.high) as u64 + 1).next_power_of_two() as i64 - 1)
                }
                _ => Range::INT32,
            },
            Prim::CharCode => Range::new(0, 0xFFFF),
            Prim::BitShl => Range::INT32,
            Prim::BitShr | Prim::BitZshr => {
                let (a, b) = both();
                let least_shift = if b.within(Range::new(0, 31)) { b.low.clamp(0, 31) } else { 0 };
                match a.wrapped() {
                    a if a.low >= 0 => Range::new(0, a.high >> least_shift),
                    _ if prim == Prim::BitZshr => Range::new(0, i64::from(u32::MAX) >> least_shift),
                    a => Range::new(a.low >> least_shift, a.high.max(0) >> least_shift),
                }
            }
            _ => return None,
        })
    }

    /// What the operands of a comparison can be, given its outcome. An empty range rules the outcome out.
    pub fn given(
        prim: Prim,
        holds: bool,
        operands: [Option<Range>; 2],
        unknown: Range,
    ) -> Option<[Range; 2]> {
        let [a, b] = operands.map(|range| range.unwrap_or(unknown));
        let ordered = |less: Range, more: Range, gap: i64| {
            [
                Range { high: less.high.min(more.high - gap), ..less },
                Range { low: more.low.max(less.low + gap), ..more },
            ]
        };
        let without = |range: Range, other: Range| match other.low == other.high {
            true if other.low == range.low => Range { low: range.low + 1, ..range },
            true if other.low == range.high => Range { high: range.high - 1, ..range },
            _ => range,
        };
        match (prim, holds) {
            (Prim::IntLt | Prim::IntLe, true) => Some(ordered(a, b, i64::from(prim == Prim::IntLt))),
            (Prim::IntLt | Prim::IntLe, false) => {
                let [b, a] = ordered(b, a, i64::from(prim == Prim::IntLe));
                Some([a, b])
            }
            // Equality takes any type, so an operand is an Int only if it has a range.
            (Prim::Eq, _) if operands.contains(&None) => None,
            (Prim::Eq, true) => Some([a.meet(b); 2]),
            (Prim::Eq, false) => Some([without(a, b), without(b, a)]),
            _ => None,
        }
    }

    /// The outcome of a comparison, if the ranges allow only one.
    pub fn decide(prim: Prim, operands: [Option<Range>; 2], unknown: Range) -> Option<bool> {
        let ruled_out = |holds| {
            Range::given(prim, holds, operands, unknown)
                .is_some_and(|ranges| ranges.iter().any(|r| r.is_empty()))
        };
        [true, false].into_iter().find(|&holds| ruled_out(!holds))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ir::{Literal, fold};

    fn member() -> impl Strategy<Value = (i64, Range)> {
        let int = || prop_oneof![-40i32..40, any::<i32>()].prop_map(i64::from);
        [int(), int(), int()].prop_map(|mut ints| {
            ints.sort_unstable();
            (ints[1], Range::new(ints[0], ints[2]))
        })
    }

    proptest! {
        #[test]
        fn a_result_lies_in_its_range((a, of_a) in member(), (b, of_b) in member()) {
            let operands = [Some(of_a), Some(of_b)];
            for &(prim, _, arity) in Prim::SCALAR.iter().filter(|entry| entry.2 <= 2) {
                match fold::prim(prim, &[Literal::Int(a), Literal::Int(b)][..arity]) {
                    Some(Literal::Int(result)) => {
                        let range = Range::of_prim(prim, |index| operands[index], Range::ANY);
                        prop_assert!(range.is_none_or(|range| Range::exactly(result).within(range)), "{prim:?}");
                    }
                    Some(Literal::Boolean(holds)) => {
                        if let Some([for_a, for_b]) = Range::given(prim, holds, operands, Range::ANY) {
                            prop_assert!(Range::exactly(a).within(for_a) && Range::exactly(b).within(for_b), "{prim:?}");
                        }
                    }
                    _ => {}
                }
            }
        }
    }
}
