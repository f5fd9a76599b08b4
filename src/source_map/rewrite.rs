//! Rewrites each `name:line` in a text.
//!
//! | In | It becomes |
//! |---|---|
//! | a traceback's line | a line for each call that was inlined there |
//! | the start of a message | the file and the line |
//! | anything else, such as a profile | the file, the line, the function and its callers |

use memchr::memmem;

use super::frames::FrameId;
use super::{SourceMap, blame, lines};
use crate::corefn;
use crate::ir::{SourcePoint, Text};

/// A longer chain is shown without the frames of installed packages, except at its inner end.
const LONG_CHAIN: usize = 10;
/// A chain that is still longer than this is shown by its two ends.
const LONGEST_CHAIN: usize = 24;

/// What the host calls the Lua.
pub struct ChunkName {
    /// Any folders before it are taken to be part of it.
    pub name: String,
    /// The number that the host gives to its first line.
    pub first_line: u32,
}

pub struct Rewriter<'a> {
    map: &'a SourceMap,
    chunk: ChunkName,
    /// The Lua's lines, if they are at hand.
    code: Vec<&'a [u8]>,
    /// The line before. In a traceback it names the function that this one has called.
    previous: Vec<u8>,
    /// What the last message was about, which its traceback may start with.
    blamed: Option<(u32, FrameId)>,
    has_rewritten: bool,
}

/// A `name:line` in a line of text.
struct Reference {
    start: usize,
    end: usize,
    /// Counted from 0.
    line: u32,
}

impl<'a> Rewriter<'a> {
    pub fn new(map: &'a SourceMap, chunk: ChunkName, lua: Option<&'a [u8]>) -> Self {
        Rewriter {
            map,
            chunk,
            code: lua.into_iter().flat_map(lines).collect(),
            previous: Vec::new(),
            blamed: None,
            has_rewritten: false,
        }
    }

    /// Whether any line so far has named a line of the Lua.
    pub fn has_rewritten(&self) -> bool {
        self.has_rewritten
    }

    pub fn text(&mut self, text: &[u8]) -> Vec<u8> {
        lines(text).flat_map(|line| self.line(line)).collect()
    }

    /// The next line of a text, with its ending.
    pub fn line(&mut self, text: &[u8]) -> Vec<u8> {
        let previous = std::mem::replace(&mut self.previous, text.into());
        let (mut out, mut rest) = (Vec::new(), text);
        while let Some(Reference { start, end, line }) = self.reference(rest) {
            let (before, written, after) = (&rest[..start], &rest[start..end], &rest[end..]);
            let is_frame = after.starts_with(b": in ");
            let blamed = self.blamed.filter(|blamed| blamed.0 == line).map(|blamed| blamed.1);
            let frame = match after.starts_with(b": ") {
                true if !is_frame => self.frame(line, after),
                _ => blamed.or_else(|| self.frame(line, if is_frame { &previous } else { b"" })),
            };
            self.blamed = frame.filter(|_| after.starts_with(b": ") && !is_frame).map(|frame| (line, frame));
            self.has_rewritten |= frame.is_some();
            match frame.map(|frame| self.chain(frame)) {
                None => out.extend([before, written].concat()),
                Some(chain) if is_frame && rest.len() == text.len() => return frames(&chain, before, after),
                Some(chain) if after.starts_with(b": ") => {
                    out.extend([before, place(chain[0]).as_bytes()].concat())
                }
                Some(chain) => out.extend([before, with_callers(&chain).as_bytes()].concat()),
            }
            rest = after;
        }
        out.extend(rest);
        out
    }

    fn frame(&self, line: u32, message: &[u8]) -> Option<FrameId> {
        let column = self.code.get(line as usize).and_then(|code| blame::column(code, message));
        self.map.frame_at(line, column.unwrap_or(0) as u32)
    }

    /// One point for each line, the innermost first.
    fn chain(&self, frame: FrameId) -> Vec<SourcePoint> {
        let mut chain: Vec<SourcePoint> = self.map.frames.chain(Some(frame)).collect();
        chain.dedup_by_key(|point| (point.file, point.line));
        if chain.len() > LONG_CHAIN {
            let is_own = |point: &SourcePoint| !corefn::is_installed(&point.file.to_string());
            let outer = chain.split_off(chain.iter().position(is_own).unwrap_or(chain.len()));
            chain.extend(outer.into_iter().filter(is_own));
            chain.dedup_by_key(|point| (point.file, point.line));
        }
        chain
    }

    /// The first one. Lua writes the name as a path, or as `[string "name"]`.
    fn reference(&self, text: &[u8]) -> Option<Reference> {
        let name = self.chunk.name.as_bytes();
        let is_in_path = |byte: &u8| !byte.is_ascii_whitespace() && !b"<(['\"`=".contains(byte);
        memmem::find_iter(text, name).find_map(|at| {
            let (before, after) = (&text[..at], &text[at + name.len()..]);
            let (closing, number) = match after {
                [b'"', b']', b':', number @ ..] => ("\"]:", number),
                [b':', number @ ..] => (":", number),
                _ => return None,
            };
            let digits = number.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let line: u32 = str::from_utf8(&number[..digits]).ok()?.parse().ok()?;
            let folders = match before.last() {
                Some(b'/' | b'\\') => before.iter().rev().take_while(|byte| is_in_path(byte)).count(),
                Some(byte) if byte.is_ascii_alphanumeric() || b"_-.".contains(byte) => return None,
                byte => usize::from(byte == Some(&b'@')),
            };
            let before = &before[..at - folders];
            let start = before.strip_suffix(b"[string \"").unwrap_or(before).len();
            let end = at + name.len() + closing.len() + digits;
            Some(Reference { start, end, line: line.checked_sub(self.chunk.first_line)? })
        })
    }
}

fn place(point: SourcePoint) -> String {
    format!("{}:{}", point.file, point.line)
}

/// What stands for a traceback's line, with its indentation and its ending.
fn frames(chain: &[SourcePoint], before: &[u8], after: &[u8]) -> Vec<u8> {
    let indent = &before[..before.len() - before.trim_ascii_start().len()];
    let ending = &after[after.trim_ascii_end().len()..];
    let shown =
        shortened(chain.iter().map(|&point| format!("{} in {}", place(point), point.function)).collect());
    let lines: Vec<Vec<u8>> = shown.iter().map(|frame| [indent, frame.as_bytes()].concat()).collect();
    [&lines.join(if ending.ends_with(b"\n") { ending } else { b"\n" }), ending].concat()
}

fn with_callers(chain: &[SourcePoint]) -> String {
    let mut functions: Vec<Text> = chain.iter().map(|point| point.function).collect();
    functions.dedup();
    format!(
        "{} in {}",
        place(chain[0]),
        shortened(functions.iter().map(Text::to_string).collect()).join(" < ")
    )
}

fn shortened(mut chain: Vec<String>) -> Vec<String> {
    if chain.len() > LONGEST_CHAIN {
        chain.splice(LONGEST_CHAIN / 2..chain.len() - LONGEST_CHAIN / 2, ["...".into()]);
    }
    chain
}
