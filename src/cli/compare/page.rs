//! The HTML page of a comparison. It has no script, and needs no other file.

use std::fmt::{self, Display, Formatter, Write};

use indexmap::IndexMap;
use similar::{DiffTag, TextDiff};

use super::measure::{Comparison, Measurement};
use super::{COLUMNS, SUMMARY_COLUMNS, rows, summary};
use crate::golden::Listing;

const STYLE: &str = include_str!("page.css");

/// The plot's size, and the room around it for labels, in pixels.
const PLOT: (f64, f64) = (600.0, 300.0);
const LEFT: f64 = 64.0;
const TOP: f64 = 24.0;

pub fn render(comparisons: &[Comparison]) -> String {
    fmt::from_fn(|f| page(f, comparisons)).to_string()
}

/// Text that stays text in HTML.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            _ => f.write_char(character),
        })
    }
}

fn page(f: &mut Formatter<'_>, comparisons: &[Comparison]) -> fmt::Result {
    writeln!(f, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>")?;
    writeln!(f, "<meta name=viewport content='width=device-width'>")?;
    writeln!(f, "<title>moonegg compare</title>\n<style>\n{STYLE}</style>\n<h1>moonegg compare</h1>")?;
    writeln!(
        f,
        "<p>The size and time columns are ratios to the baseline. Run time is the best run's CPU time."
    )?;
    if comparisons.len() > 1 {
        writeln!(f, "<h2>Geometric means</h2>")?;
        table(f, SUMMARY_COLUMNS, &summary(comparisons))?;
    }
    for comparison in comparisons {
        writeln!(f, "<h2>{}</h2>", Escaped(&comparison.entry))?;
        plot(f, &comparison.measurements)?;
        table(f, COLUMNS, &rows(comparison))?;
        for measurement in &comparison.measurements[1..] {
            side_by_side(f, comparison.baseline(), measurement)?;
        }
    }
    Ok(())
}

fn table<const N: usize>(f: &mut Formatter<'_>, titles: [&str; N], rows: &[[String; N]]) -> fmt::Result {
    write!(f, "<table class=figures><tr><th>{}", titles.join("<th>"))?;
    for row in rows {
        write!(f, "\n<tr>")?;
        for cell in row {
            let class = if matches!(cell.as_str(), "CHANGED" | "FAILED") { " class=bad" } else { "" };
            write!(f, "<td{class}>{}", Escaped(cell))?;
        }
    }
    writeln!(f, "</table>")
}

/// A logarithmic axis, because one configuration may be a hundred times slower than the others.
struct Axis {
    /// Round values, of which the first and the last enclose all that is plotted.
    ticks: Vec<f64>,
}

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone) -> Axis {
        let round: Vec<f64> =
            (-3..=10).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(power))).collect();
        let least = values.clone().fold(f64::MAX, f64::min);
        let greatest = values.fold(0.0, f64::max);
        let first = round.iter().rposition(|&tick| tick < least).unwrap_or(0);
        let last = round.iter().position(|&tick| tick > greatest).unwrap_or(round.len() - 1);
        Axis { ticks: round[first..=last.max(1)].to_vec() }
    }

    fn fraction(&self, value: f64) -> f64 {
        let (first, last) = (self.ticks[0], self.ticks[self.ticks.len() - 1]);
        ((value / first).ln() / (last / first).ln()).max(0.0)
    }
}

/// Size against run time, as numbered points and a key. Configurations that give the same code share a point.
fn plot(f: &mut Formatter<'_>, measurements: &[Measurement]) -> fmt::Result {
    let mut points: IndexMap<&str, (&Measurement, f64, usize)> = IndexMap::new();
    for measurement in measurements {
        if let Some(time) = measurement.run_ms {
            points.entry(&measurement.lua).or_insert((measurement, time, 0)).2 += 1;
        }
    }
    if points.is_empty() {
        return Ok(());
    }
    let sizes = Axis::around(points.values().map(|point| point.0.bytes as f64));
    let times = Axis::around(points.values().map(|point| point.1));
    let (right, bottom) = (LEFT + PLOT.0, TOP + PLOT.1);
    let x = |bytes: f64| LEFT + sizes.fraction(bytes) * PLOT.0;
    let y = |time: f64| bottom - times.fraction(time) * PLOT.1;

    let (width, height) = (right + LEFT / 2.0, bottom + 40.0);
    writeln!(f, "<figure><svg viewBox='0 0 {width} {height}' role=img aria-label='Size against run time'>")?;
    for &bytes in &sizes.ticks {
        write!(f, "<line x1={0:.1} x2={0:.1} y1={TOP} y2={bottom} />", x(bytes))?;
        writeln!(f, "<text x={:.1} y={} text-anchor=middle>{bytes}</text>", x(bytes), bottom + 16.0)?;
    }
    for &time in &times.ticks {
        write!(f, "<line y1={0:.1} y2={0:.1} x1={LEFT} x2={right} />", y(time))?;
        writeln!(f, "<text x={} y={:.1} dy=4 text-anchor=end>{time}</text>", LEFT - 6.0, y(time))?;
    }
    writeln!(f, "<text x={right} y={} text-anchor=end>size in bytes</text>", bottom + 34.0)?;
    writeln!(f, "<text x=0 y=12>run time in ms</text>")?;
    // In reverse, so that the baseline lies on top.
    for (index, &(measurement, time, _)) in points.values().enumerate().rev() {
        let (x, y) = (x(measurement.bytes as f64), y(time));
        let class = if measurement.output_changed { "point bad" } else { "point" };
        write!(f, "<g class='{class}' transform='translate({x:.1} {y:.1})'>")?;
        let name = Escaped(&measurement.configuration);
        writeln!(f, "<title>{name}</title><circle r=9 /><text dy=4>{}</text></g>", index + 1)?;
    }
    writeln!(f, "</svg><ol>")?;
    for &(measurement, _, count) in points.values() {
        let others = if count > 1 { format!(", and {} more", count - 1) } else { String::new() };
        writeln!(f, "<li>{}{others}", Escaped(&measurement.configuration))?;
    }
    writeln!(f, "</ol></figure>")
}

/// The bindings that differ from the baseline's.
fn side_by_side(f: &mut Formatter<'_>, baseline: &Measurement, other: &Measurement) -> fmt::Result {
    let changes = Listing::Lua.changes(&baseline.lua, &other.lua);
    if changes.is_empty() {
        return Ok(());
    }
    let name = Escaped(&other.configuration);
    writeln!(
        f,
        "<details><summary>Code under <b>{name}</b> (changed bindings: {})</summary>",
        changes.len()
    )?;
    for change in &changes {
        writeln!(f, "<table class=code><tr><th>{0}, baseline<th>{0}, {name}", Escaped(change.binding))?;
        let (old, new): (Vec<&str>, Vec<&str>) = (change.old.lines().collect(), change.new.lines().collect());
        for operation in TextDiff::from_slices(&old, &new).ops() {
            let (tag, left, right) = operation.as_tag_tuple();
            for line in 0..left.len().max(right.len()) {
                write!(f, "<tr>")?;
                for (class, text) in
                    [("old", old[left.clone()].get(line)), ("new", new[right.clone()].get(line))]
                {
                    match text {
                        Some(text) if tag != DiffTag::Equal => {
                            write!(f, "<td class={class}>{}", Escaped(text))?
                        }
                        _ => write!(f, "<td>{}", Escaped(text.unwrap_or(&"")))?,
                    }
                }
            }
        }
        writeln!(f, "</table>")?;
    }
    writeln!(f, "</details>")
}
