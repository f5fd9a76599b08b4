//! An axis that is fitted to its values. It is logarithmic if one of them is many times another.

const LOGARITHMIC_RATIO: f64 = 10.0;
/// The room at each end, as a part of the values' span.
const MARGIN: f64 = 0.08;
const MAX_TICKS: f64 = 7.0;

pub struct Axis {
    pub is_logarithmic: bool,
    /// Its ends, as logarithms if it is logarithmic.
    ends: (f64, f64),
}

impl Axis {
    /// There has to be a value, and none is negative.
    pub fn around(values: impl Iterator<Item = f64>) -> Axis {
        let (least, greatest) =
            values.fold((f64::MAX, 0.0), |(low, high), value| (value.min(low), value.max(high)));
        let is_logarithmic = least > 0.0 && greatest > least * LOGARITHMIC_RATIO;
        let (low, high) = if is_logarithmic { (least.log10(), greatest.log10()) } else { (least, greatest) };
        let margin = MARGIN * if high > low { high - low } else { high.max(1.0) };
        Axis { is_logarithmic, ends: (low - margin, high + margin) }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        ((if self.is_logarithmic { value.log10() } else { value }) - self.ends.0)
            / (self.ends.1 - self.ends.0)
    }

    /// Round values on the axis, with their labels.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let (low, high) = self.ends;
        let round = |digits: &'static [f64]| {
            (-9..15).flat_map(move |power| digits.iter().map(move |digit| digit * 10_f64.powi(power)))
        };
        let label = |value: f64, step: f64| {
            (value, format!("{value:.0$}", (-(step * 1.5).log10().floor()).max(0.0) as usize))
        };
        let mut ticks: Vec<_> = if self.is_logarithmic {
            round(if high - low > 3.0 { &[1.0] } else { &[1.0, 2.0, 5.0] })
                .map(|value| label(value, value))
                .collect()
        } else {
            let step =
                round(&[1.0, 2.0, 5.0]).find(|step| (high - low) / step <= MAX_TICKS).unwrap_or(high - low);
            let first = (low / step).ceil().max(0.0) as u64;
            (first..=first + MAX_TICKS as u64).map(|count| label(count as f64 * step, step)).collect()
        };
        ticks.retain(|tick| (0.0..=1.0).contains(&self.fraction(tick.0)));
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> Vec<String> {
        Axis::around(values.iter().copied()).ticks().into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn close_values_fill_the_axis() {
        let axis = Axis::around([1_300_000.0, 1_310_000.0].into_iter());
        assert!(axis.fraction(1_310_000.0) - axis.fraction(1_300_000.0) > 0.8);
    }

    #[test]
    fn ticks_are_round_at_any_scale() {
        assert_eq!(labels(&[0.11, 0.15]), ["0.11", "0.12", "0.13", "0.14", "0.15"]);
        assert_eq!(labels(&[0.1, 5.0]), ["0.1", "0.2", "0.5", "1", "2", "5"]);
        assert_eq!(labels(&[0.0]), ["0.00", "0.05"]);
    }
}
