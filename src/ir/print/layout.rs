//! Writes a `symbolic_expressions` tree as text, with the line breaks that the tree asks for.
//!
//! `[if, c, BREAK, 1, BREAK, 2]` has its branches on lines of their own, one step further in than the `if`.

use std::io::Write;

use symbolic_expressions::{Formatter, Sexp, SexpError, ser};

/// In a list, puts the next item on a line of its own.
pub const BREAK: Sexp = Sexp::Empty;

/// Indentation stops here, or the text of a deep term would be quadratic in its size.
const MAX_INDENT: usize = 40;

/// The library puts quotes round any text that has one of these, such as the variable `x%2`. So the first is
/// the byte 1 inside a tree, and so on. No atom or quoted string holds a control character of its own.
const MASKED: &[u8] = b" ()%{}";

/// An atom, or a string that has its quotes.
pub fn token(text: impl Into<String>) -> Sexp {
    let text = text.into();
    let mask = |character: char| {
        let position = MASKED.iter().position(|&masked| char::from(masked) == character);
        position.map_or(character, |position| char::from(position as u8 + 1))
    };
    let is_plain = !text.bytes().any(|byte| MASKED.contains(&byte));
    Sexp::String(if is_plain { text } else { text.chars().map(mask).collect() })
}

pub fn list(head: &str, rest: impl IntoIterator<Item = Sexp>) -> Sexp {
    Sexp::List([token(head)].into_iter().chain(rest).collect())
}

pub fn text(tree: &Sexp) -> String {
    let mut bytes = ser::to_vec_with_formatter(tree, Layout::default()).expect("a vector takes any bytes");
    for byte in &mut bytes {
        *byte = *MASKED.get(usize::from(*byte).wrapping_sub(1)).unwrap_or(byte);
    }
    String::from_utf8(bytes).expect("only ASCII was replaced")
}

#[derive(Default)]
struct Layout {
    /// The indentation of each open list.
    open: Vec<usize>,
    /// That of the item being written.
    indent: usize,
    after_break: bool,
}

impl Formatter for Layout {
    fn open<W: Write>(&mut self, writer: &mut W, _: Option<&Sexp>) -> Result<(), SexpError> {
        self.open.push(self.indent);
        Ok(writer.write_all(b"(")?)
    }

    fn element<W: Write>(&mut self, writer: &mut W, item: &Sexp) -> Result<(), SexpError> {
        let own_line = std::mem::replace(&mut self.after_break, matches!(item, Sexp::Empty));
        self.indent = self.open.last().unwrap_or(&0) + usize::from(own_line);
        match (self.after_break, own_line) {
            (true, _) => Ok(()),
            (false, true) => Ok(write!(writer, "\n{:1$}", "", 2 * self.indent.min(MAX_INDENT))?),
            (false, false) => Ok(writer.write_all(b" ")?),
        }
    }

    fn close<W: Write>(&mut self, writer: &mut W) -> Result<(), SexpError> {
        self.open.pop();
        Ok(writer.write_all(b")")?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_come_out_as_they_went_in() {
        let tokens = ["x%2", r#""{ (é) }""#, r#""""#];
        assert_eq!(text(&list("f", tokens.map(token))), format!("(f {})", tokens.join(" ")));
    }

    #[test]
    fn a_break_indents_from_the_line_on_which_its_list_starts() {
        let inner = list("g", [token("a"), BREAK, token("b")]);
        assert_eq!(text(&list("f", [inner.clone(), BREAK, inner])), "(f (g a\n  b)\n  (g a\n    b))");
    }
}
