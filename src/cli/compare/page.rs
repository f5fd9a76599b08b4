//! The HTML page of a comparison. It has no script, and needs no other file.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter, Write};

use similar::{DiffOp, DiffTag, TextDiff};

use super::measure::{Comparison, Measurement};
use super::plot::plot;
use super::{COLUMNS, SUMMARY_COLUMNS, rows, summary};
use crate::golden::Listing;

const STYLE: &str = include_str!("page.css");

/// Unchanged lines that are shown round a change.
const CONTEXT: usize = 3;
/// About how many lines of code are shown for one configuration. A browser chokes on all of a large program.
const MAX_LINES: usize = 1500;

pub fn render(comparisons: &[Comparison]) -> String {
    fmt::from_fn(|f| page(f, comparisons)).to_string()
}

/// Text that stays text in HTML.
pub struct Escaped<'a>(pub &'a str);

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

/// The bindings that differ from the baseline's, from the one whose size changed most.
fn side_by_side(f: &mut Formatter<'_>, baseline: &Measurement, other: &Measurement) -> fmt::Result {
    let mut changes = Listing::Lua.changes(&baseline.lua, &other.lua);
    if changes.is_empty() {
        return Ok(());
    }
    let name = Escaped(&other.configuration);
    writeln!(
        f,
        "<details><summary>Code under <b>{name}</b> (changed bindings: {})</summary>",
        changes.len()
    )?;
    changes.sort_by_key(|change| Reverse(change.old.len().abs_diff(change.new.len())));
    let mut room = MAX_LINES;
    for (index, change) in changes.iter().enumerate() {
        if room == 0 {
            writeln!(
                f,
                "<p>{} more are left out. <code>moonegg golden</code> shows them all.",
                changes.len() - index
            )?;
            break;
        }
        let (binding, before, after) = (Escaped(change.binding), change.old.len(), change.new.len());
        writeln!(
            f,
            "<table class=code><tr><th>{binding}, baseline: {before} bytes<th>{name}: {after} bytes"
        )?;
        let rows = paired_lines(&change.old, &change.new);
        let shown = rows.len().min(room).min(MAX_LINES / 5);
        for row in &rows[..shown] {
            write!(f, "<tr>")?;
            for (class, text) in row {
                write!(f, "<td{class}>{}", Escaped(text))?;
            }
        }
        if shown < rows.len() {
            write!(f, "<tr><td colspan=2>… and {} more lines", rows.len() - shown)?;
        }
        room -= shown;
        writeln!(f, "</table>")?;
    }
    writeln!(f, "</details>")
}

/// The changed lines and those round them, side by side, each with the attribute of its cell.
fn paired_lines<'a>(old: &'a str, new: &'a str) -> Vec<[(&'static str, &'a str); 2]> {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let mut rows = Vec::new();
    for group in TextDiff::from_slices(&old, &new).grouped_ops(CONTEXT) {
        rows.extend((!rows.is_empty()).then_some([("", "…"); 2]));
        for (tag, left, right) in group.iter().map(DiffOp::as_tag_tuple) {
            let cell = |class, text: Option<&&'a str>| match text {
                Some(&text) if tag != DiffTag::Equal => (class, text),
                _ => ("", text.copied().unwrap_or_default()),
            };
            let (old, new) = (&old[left], &new[right]);
            let row = |line| [cell(" class=old", old.get(line)), cell(" class=new", new.get(line))];
            rows.extend((0..old.len().max(new.len())).map(row));
        }
    }
    rows
}
