//! S-expressions with comments and positions: the syntax of IR files and rule files.
//!
//! `(get "x" point) ; a field` is a list of an atom, a string and an atom.
//!
//! What is written goes through `symbolic_expressions`, in [`print`](super::print). Its reader cannot serve here:
//! it has no comments or positions, reads one form only, and cannot tell the string `"x"` from the atom `x`.

use std::fmt::{self, Write};
use std::ops::Range;

use miette::{Diagnostic, NamedSource, SourceSpan};
use thiserror::Error;

use super::{Text, wtf8};

/// How deeply lists, and the terms made from them, may nest.
pub const MAX_DEPTH: usize = 100_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Sexp {
    pub kind: Kind,
    /// In bytes.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Atom(String),
    String(Text),
    List(Vec<Sexp>),
}

#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub message: String,
    pub span: Range<usize>,
}

/// A [`SyntaxError`] together with the file that it is in.
#[derive(Debug, Error, Diagnostic)]
#[error("{place}: {message}")]
#[diagnostic(help("docs/ir.md describes the forms"))]
pub struct FileError {
    place: String,
    message: String,
    #[source_code]
    text: NamedSource<String>,
    #[label("here")]
    span: SourceSpan,
}

impl SyntaxError {
    pub fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        SyntaxError { message: message.into(), span }
    }

    /// The diagnostic for this error in `text`, the contents of the file `name`.
    pub fn in_file(self, name: &str, text: &str) -> Box<FileError> {
        let line = 1 + text.bytes().take(self.span.start).filter(|&byte| byte == b'\n').count();
        Box::new(FileError {
            place: format!("{name}:{line}"),
            message: self.message,
            text: NamedSource::new(name, text.to_owned()),
            span: self.span.into(),
        })
    }
}

impl Sexp {
    pub fn atom(&self) -> Option<&str> {
        match &self.kind {
            Kind::Atom(atom) => Some(atom),
            _ => None,
        }
    }

    pub fn string(&self) -> Option<Text> {
        match self.kind {
            Kind::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn list(&self) -> Option<&[Sexp]> {
        match &self.kind {
            Kind::List(items) => Some(items),
            _ => None,
        }
    }

    /// The head and the rest of a list that starts with an atom.
    pub fn form(&self) -> Option<(&str, &[Sexp])> {
        let (head, rest) = self.list()?.split_first()?;
        Some((head.atom()?, rest))
    }

    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(message, self.span.clone())
    }

    pub fn expected(&self, what: &str) -> SyntaxError {
        self.error(format!("expected {what}"))
    }
}

/// Whether `character` can be part of an atom.
pub fn is_atom_char(character: char) -> bool {
    !matches!(character, '(' | ')' | '"' | ';' | '\u{feff}')
        && (character.is_ascii_graphic() || !character.is_whitespace() && !character.is_control())
}

/// Reads every form of `source`.
pub fn parse(source: &str) -> Result<Vec<Sexp>, SyntaxError> {
    let mut open: Vec<(usize, Vec<Sexp>)> = Vec::new();
    let mut items = Vec::new();
    let mut at = 0;
    while let Some(character) = source[at..].chars().next() {
        let start = at;
        let end_of_run =
            |stop: fn(char) -> bool| source[start..].find(stop).map_or(source.len(), |n| start + n);
        at += character.len_utf8();
        match character {
            ';' => at = end_of_run(|next| matches!(next, '\n' | '\r')),
            '(' if open.len() == depth_limit() => return Err(too_deep(start..at)),
            '(' => open.push((start, std::mem::take(&mut items))),
            ')' => {
                let (start, outer) =
                    open.pop().ok_or_else(|| SyntaxError::new("this `)` closes nothing", start..at))?;
                let list = std::mem::replace(&mut items, outer);
                items.push(Sexp { kind: Kind::List(list), span: start..at });
            }
            '"' => {
                let text;
                (text, at) = string(source, start)?;
                items.push(Sexp { kind: Kind::String(text), span: start..at });
            }
            _ if is_atom_char(character) => {
                at = end_of_run(|next| !is_atom_char(next));
                items.push(Sexp { kind: Kind::Atom(source[start..at].to_owned()), span: start..at });
            }
            _ if character.is_whitespace() || character == '\u{feff}' => {}
            _ => return Err(SyntaxError::new(format!("unexpected character {character:?}"), start..at)),
        }
    }
    match open.last() {
        Some(&(start, _)) => Err(SyntaxError::new("this `(` is never closed", start..start + 1)),
        None => Ok(items),
    }
}

pub(super) fn depth_limit() -> usize {
    crate::threads::depth_limit(MAX_DEPTH)
}

pub(super) fn too_deep(span: Range<usize>) -> SyntaxError {
    SyntaxError::new(format!("this nests more than {} levels deep", depth_limit()), span)
}

/// Reads the string whose quote is at `start`, and gives the position after it.
fn string(source: &str, start: usize) -> Result<(Text, usize), SyntaxError> {
    let mut bytes = Vec::new();
    let mut at = start + 1;
    loop {
        match source.as_bytes().get(at) {
            None | Some(b'\n' | b'\r') => {
                return Err(SyntaxError::new("this string does not end on its line", start..at));
            }
            Some(b'"') => return Ok((Text::new(bytes), at + 1)),
            Some(b'\\') => {
                let message = r#"unknown escape; use \n, \r, \t, \", \\, \xHH or \u{HHHH}"#;
                let length = escape(&source[at + 1..], &mut bytes);
                at += 1 + length.ok_or_else(|| SyntaxError::new(message, at..at + 1))?;
            }
            Some(&byte) => {
                bytes.push(byte);
                at += 1;
            }
        }
    }
}

/// Decodes the escape that `rest` starts with, and gives its length.
fn escape(rest: &str, bytes: &mut Vec<u8>) -> Option<usize> {
    let (byte, length) = match rest.bytes().next()? {
        b'n' => (b'\n', 1),
        b'r' => (b'\r', 1),
        b't' => (b'\t', 1),
        byte @ (b'"' | b'\\') => (byte, 1),
        b'x' => (u8::from_str_radix(rest.get(1..3)?, 16).ok()?, 3),
        _ => {
            let (digits, _) = rest.strip_prefix("u{")?.split_once('}')?;
            let point = u32::from_str_radix(digits, 16).ok().filter(|&point| point <= char::MAX as u32)?;
            wtf8::push(bytes, point);
            return Some(digits.len() + 3);
        }
    };
    bytes.push(byte);
    Some(length)
}

/// Displays bytes as a string that [`parse`] reads back.
pub struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for chunk in self.0.utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '"' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", character.escape_default())?,
                    _ if character.is_control() => write!(f, "{}", character.escape_unicode())?,
                    _ => f.write_char(character)?,
                }
            }
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02x}"))?;
        }
        f.write_char('"')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_skip_comments_and_a_byte_order_mark() {
        let source = "\u{feff}; (\r\n(a \"b\\\\\")\tc";
        let forms = parse(source).unwrap();
        let texts: Vec<&str> = forms.iter().map(|form| &source[form.span.clone()]).collect();
        assert_eq!(texts, ["(a \"b\\\\\")", "c"]);
        assert_eq!(forms[0].list().unwrap()[1].string(), Some(Text::new("b\\")));
    }

    #[test]
    fn a_lone_carriage_return_ends_a_comment() {
        assert_eq!(parse("; comment\ra").unwrap()[0].atom(), Some("a"));
    }

    #[test]
    fn any_bytes_read_back() {
        let bytes: Vec<u8> = (0..=255).chain("é\u{85}😀".bytes()).collect();
        assert_eq!(parse(&Quoted(&bytes).to_string()).unwrap()[0].string(), Some(Text::new(bytes)));
    }

    #[test]
    fn escaped_surrogates_pair_up() {
        let read = |source| parse(source).unwrap()[0].string().unwrap();
        assert_eq!(read(r#""\u{d83d}\u{de00}""#), Text::new("😀"));
        assert_eq!(read(r#""\u{d83d}""#), Text::new(b"\xed\xa0\xbd"));
    }

    #[test]
    fn errors_point_at_the_cause() {
        for (source, start) in [("(a (b)", 0), ("a)", 1), ("a \"b\n\"", 2), ("\"\\q\"", 1), ("\"\\xé\"", 1)]
        {
            assert_eq!(parse(source).unwrap_err().span.start, start, "{source}");
        }
        assert!(parse(&"(".repeat(MAX_DEPTH + 1)).unwrap_err().message.contains("deep"));
    }
}
