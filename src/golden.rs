//! A build as text to keep and to diff: its IR and its Lua, each divided by binding.
//!
//! The IR divides itself, into top-level forms. The Lua gets a comment line before each binding:
//!
//! ```lua
//! --: Main.double
//! local function double(n) return n * 2 end
//! --:
//! return { double = double }
//! ```

use indexmap::IndexMap;

use crate::ir::print;
use crate::{Compiled, threads};

const MARKER: &str = "--:";

/// The name of the text that belongs to no binding: declarations, helpers and the entry.
const OUTSIDE: &str = "(outside bindings)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Ir,
    Lua,
}

/// A binding whose text differs between two listings. It is empty where the binding is absent.
#[derive(Debug, PartialEq, Eq)]
pub struct Change<'a> {
    pub binding: &'a str,
    pub old: String,
    pub new: String,
}

impl Listing {
    pub const ALL: [Listing; 2] = [Listing::Ir, Listing::Lua];

    pub fn extension(self) -> &'static str {
        match self {
            Listing::Ir => "ir",
            Listing::Lua => "lua",
        }
    }

    pub fn render(self, compiled: &Compiled) -> String {
        match self {
            Listing::Ir => threads::with_deep_stack(|| print::program(&compiled.program)),
            Listing::Lua => marked_lua(compiled),
        }
    }

    /// The bindings that differ between two renderings. Line endings and blank lines do not count.
    pub fn changes<'a>(self, old: &'a str, new: &'a str) -> Vec<Change<'a>> {
        let mut old = self.sections(old);
        let mut changes = Vec::new();
        for (binding, new) in self.sections(new) {
            let old = old.get_mut(binding).map(std::mem::take).unwrap_or_default();
            changes.push(Change { binding, old, new });
        }
        changes.extend(old.into_iter().map(|(binding, old)| Change { binding, old, new: String::new() }));
        changes.retain(|change| change.old != change.new);
        changes
    }

    /// The text of each binding.
    pub fn sections(self, text: &str) -> IndexMap<&str, String> {
        let mut sections: IndexMap<&str, String> = IndexMap::new();
        let mut binding = OUTSIDE;
        for line in text.trim_start_matches('\u{feff}').lines().filter(|line| !line.is_empty()) {
            match (self, line.strip_prefix(MARKER).map(str::trim)) {
                (Listing::Lua, Some(name)) => {
                    binding = if name.is_empty() { OUTSIDE } else { name };
                    continue;
                }
                (Listing::Ir, _) if line.starts_with('(') => binding = defined_by(line).unwrap_or(OUTSIDE),
                _ => {}
            }
            sections.entry(binding).or_default().extend([line, "\n"]);
        }
        sections
    }
}

/// The binding that a top-level form of the IR defines.
fn defined_by(first_line: &str) -> Option<&str> {
    let (head, name) = first_line.split_once(' ')?;
    (!matches!(head, "(data" | "(ints" | "(application")).then(|| name.trim_end_matches(')'))
}

fn marked_lua(compiled: &Compiled) -> String {
    let bytes = &compiled.chunk.bytes;
    let mut text = String::new();
    let mut section = |title: &str, bytes: &[u8]| {
        if !bytes.trim_ascii().is_empty() {
            text.extend([MARKER, title, "\n"]);
        }
        text += &String::from_utf8_lossy(bytes);
    };
    let mut end = 0;
    for (global, range) in &compiled.chunk.bindings {
        section("", &bytes[end..range.start]);
        section(&format!(" {global}"), &bytes[range.clone()]);
        end = range.end;
    }
    section("", &bytes[end..]);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_added_and_removed_bindings_are_named() {
        let old = "--: A.same\nsame\n--: A.edited\nbefore\n--: A.removed\ngone\n--:\nreturn\n";
        let new = "--: A.same\r\nsame\r\n--: A.added\r\nhere\r\n--: A.edited\r\nafter\r\n--:\r\nreturn";
        let change = |binding, old: &str, new: &str| Change { binding, old: old.into(), new: new.into() };
        assert_eq!(
            Listing::Lua.changes(old, new),
            [
                change("A.added", "", "here\n"),
                change("A.edited", "before\n", "after\n"),
                change("A.removed", "gone\n", "")
            ]
        );
    }

    #[test]
    fn the_ir_divides_at_its_top_level_forms() {
        let text = "(data A T (C 0))\n\n(slot A.s)\n\n(define A.f\n  (values 1))\n\n(application A.f)\n";
        assert_eq!(Listing::Ir.sections(text).keys().collect::<Vec<_>>(), [&OUTSIDE, &"A.s", &"A.f"]);
    }
}
