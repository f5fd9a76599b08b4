//! The HTML page of a comparison. It has no script, and needs no other file.

use std::fmt::{self, Display, Formatter, Write};

use indexmap::IndexMap;
use similar::{DiffTag, TextDiff};

use super::measure::{Comparison, Measurement};
use super::{COLUMNS, SUMMARY_COLUMNS, rows, summary};
use crate::golden::Listing;

const STYLE: &str = include_str!("page.css");

/// The plot's size, and the room around it for labels, in pixels.
const PLOT: (f64, f64) = (540.0, 240.0);
const LEFT: f64 = 64.0;
const TOP: f64 = 24.0;
const LABEL: (f64, f64) = (130.0, 13.0);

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

/// An axis from zero, with a tick at each round step.
struct Axis {
    step: f64,
    ticks: u32,
}

impl Axis {
    fn reaching(values: impl Iterator<Item = f64>) -> Axis {
        let largest = values.fold(0.001, f64::max);
        let power = 10_f64.powf((largest / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0].iter().map(|digit| digit * power).find(|step| step * 6.0 >= largest);
        let step = step.unwrap_or(10.0 * power);
        Axis { step, ticks: (largest / step).ceil() as u32 }
    }

    fn fraction(&self, value: f64) -> f64 {
        value / (self.step * f64::from(self.ticks))
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        (0..=self.ticks)
            .map(move |tick| f64::from(tick) * self.step)
            .map(move |at| (at, format!("{at:.decimals$}")))
    }
}

/// Size against run time. Configurations that give the same code share a point.
fn plot(f: &mut Formatter<'_>, measurements: &[Measurement]) -> fmt::Result {
    let mut points: IndexMap<&str, (&Measurement, f64, usize)> = IndexMap::new();
    for measurement in measurements {
        if let Some(time) = measurement.run_ms {
            points.entry(&measurement.lua).or_insert((measurement, time, 0)).2 += 1;
        }
    }
    let sizes = Axis::reaching(measurements.iter().map(|measurement| measurement.bytes as f64));
    let times = Axis::reaching(points.values().map(|point| point.1));
    let (right, bottom) = (LEFT + PLOT.0, TOP + PLOT.1);
    let x = |bytes: f64| LEFT + sizes.fraction(bytes) * PLOT.0;
    let y = |time: f64| bottom - times.fraction(time) * PLOT.1;

    let (width, height) = (right + LABEL.0, bottom + 40.0);
    writeln!(f, "<svg viewBox='0 0 {width} {height}' role=img aria-label='Size against run time'>")?;
    for (bytes, label) in sizes.ticks() {
        write!(f, "<line x1={0:.1} x2={0:.1} y1={TOP} y2={bottom} />", x(bytes))?;
        writeln!(f, "<text x={:.1} y={} text-anchor=middle>{label}</text>", x(bytes), bottom + 16.0)?;
    }
    for (time, label) in times.ticks() {
        write!(f, "<line y1={0:.1} y2={0:.1} x1={LEFT} x2={right} />", y(time))?;
        writeln!(f, "<text x={} y={:.1} dy=4 text-anchor=end>{label}</text>", LEFT - 6.0, y(time))?;
    }
    writeln!(f, "<text x={right} y={} text-anchor=end>size in bytes</text>", bottom + 34.0)?;
    writeln!(f, "<text x=0 y=12>run time in ms</text>")?;

    let mut labelled: Vec<(f64, f64)> = Vec::new();
    for &(measurement, time, count) in points.values() {
        let (x, y) = (x(measurement.bytes as f64), y(time));
        let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        let name = format!("{}{others}", Escaped(&measurement.configuration));
        let class = if measurement.output_changed { " class=bad" } else { "" };
        writeln!(f, "<circle cx={x:.1} cy={y:.1} r=5{class}><title>{name}</title></circle>")?;
        // A label that would cover another is left to the tooltip.
        if labelled.iter().all(|other| (other.0 - x).abs() > LABEL.0 || (other.1 - y).abs() > LABEL.1) {
            writeln!(f, "<text x={:.1} y={y:.1} dy=4>{name}</text>", x + 9.0)?;
            labelled.push((x, y));
        }
    }
    writeln!(f, "</svg>")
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
