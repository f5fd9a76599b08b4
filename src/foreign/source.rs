//! The bytes of an FFI file, and errors that point into them.

use std::path::Path;
use std::sync::Arc;

use miette::NamedSource;

use super::error::Error;
use crate::input;

pub type Span = std::ops::Range<usize>;

const MAX_MEBIBYTES: u64 = 8;

/// Lua is bytes, and so is this: a file need not be UTF-8.
pub struct Source {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Source {
    /// Drops a byte order mark, and turns each line ending into `\n`, as Lua does.
    pub fn new(name: String, text: &[u8]) -> Source {
        let mut lines = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).split(|&byte| byte == b'\r');
        let mut bytes = lines.next().unwrap_or_default().to_vec();
        for line in lines {
            bytes.push(b'\n');
            bytes.extend(line.strip_prefix(b"\n").unwrap_or(line));
        }
        Source { name, bytes }
    }

    pub fn built_in(module: &str, text: &str) -> Source {
        Source::new(format!("built-in {module}.lua"), text.as_bytes())
    }

    pub fn read(path: &Path) -> Result<Source, Error> {
        let text = input::bytes(path, MAX_MEBIBYTES)
            .map_err(|cause| Error::Unreadable { path: path.to_owned(), cause: Arc::new(cause) })?;
        Ok(Source::new(path.display().to_string(), &text))
    }

    /// `file:line`
    pub fn place(&self, span: &Span) -> String {
        let before = &self.bytes[..span.start.min(self.bytes.len())];
        format!("{}:{}", self.name, memchr::memchr_iter(b'\n', before).count() + 1)
    }

    pub fn error(&self, span: Span, problem: impl Into<String>, help: impl Into<String>) -> Error {
        let shown = |end: usize| String::from_utf8_lossy(&self.bytes[..end.min(self.bytes.len())]);
        let (before, text) = (shown(span.start), shown(usize::MAX).into_owned());
        let start = text.floor_char_boundary(before.len());
        let end = text.ceil_char_boundary(shown(span.end).len().max(start));
        Error::Invalid {
            problem: problem.into(),
            line: before.matches('\n').count() + 1,
            span: (start..end).into(),
            code: Arc::new(NamedSource::new(&self.name, text)),
            help: help.into(),
        }
    }

    pub fn syntax_error(&self, span: Span, problem: &str) -> Error {
        let help = "correct the file; the syntax of Lua 5.1 to 5.4 and of LuaJIT is accepted";
        self.error(span, format!("Lua syntax error: {problem}"), help)
    }
}
