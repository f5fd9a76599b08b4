//! What the commands print: tables, and diffs that are coloured on a terminal.

use std::io::{self, ErrorKind, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};
use miette::{IntoDiagnostic, Result, WrapErr};
use similar::TextDiff;

/// Writes to stdout. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.into_diagnostic().wrap_err("cannot write to stdout"),
    }
}

fn paint(style: Style, text: &str) -> String {
    let is_set = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    if !is_set("NO_COLOR") && (is_set("CLICOLOR_FORCE") || io::stdout().is_terminal()) {
        format!("{style}{text}{style:#}\n")
    } else {
        format!("{text}\n")
    }
}

/// A line in bold.
pub fn heading(text: &str) -> String {
    paint(Style::new().bold(), text)
}

/// A unified diff, without a header.
pub fn diff(old: &str, new: &str) -> String {
    let unified = TextDiff::from_lines(old, new).unified_diff().to_string();
    let style = |line: &str| match line.chars().next() {
        Some('-') => AnsiColor::Red.on_default(),
        Some('+') => AnsiColor::Green.on_default(),
        Some('@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    };
    unified.lines().map(|line| paint(style(line), line)).collect()
}

/// Rows under a heading. A column whose cells all start with a digit or a sign is aligned to the right.
pub fn table<const N: usize>(titles: [&str; N], rows: &[[String; N]]) -> String {
    let titles = titles.map(str::to_owned);
    let columns: [(usize, bool); N] = std::array::from_fn(|column| {
        let cells = || rows.iter().map(|row| &row[column]);
        let width = cells().chain([&titles[column]]).map(|cell| cell.chars().count()).max().unwrap_or(0);
        (
            width,
            cells()
                .all(|cell| cell.starts_with(|first: char| first.is_ascii_digit() || "+-".contains(first))),
        )
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(columns).map(|(cell, (width, is_numeric))| {
            if is_numeric { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    heading(&line(&titles)) + &rows.iter().map(|row| line(row) + "\n").collect::<String>()
}
