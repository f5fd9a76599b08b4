//! Prepares a file for full_moon, and refuses one that would overflow the stack.
//!
//! The skeleton is ASCII, and has every token at its offset in the source. Comments are blank, and literals
//! are placeholders, since their meaning is read from the source. It also avoids what full_moon wrongly
//! rejects: an empty statement, `goto` as a name, and `break` in the middle of a block.
//!
//! ```lua
//! t.goto = [[é]] .. 0x1p4;; -- note
//! t._oto = "____" .. 00000;
//! ```

use super::Error;
use super::source::Source;
use crate::threads;

const MAX_NESTING: usize = 1_000;

/// Operators and suffixes nest the syntax tree too. This counts the tokens of all unfinished expressions.
const MAX_OPEN_TOKENS: usize = 20_000;

/// How much of each the stacks would hold at their full size. A cap on memory makes them smaller.
const NESTING_PER_STACK: usize = 16_000;
const TOKENS_PER_STACK: usize = 100_000;

/// Anything else is kept from full_moon, which panics at a backtick.
const SYMBOLS: &[u8] = b"+-*/%^#&~|<>=(){}[];:,.";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    /// A statement may follow, but an empty one is all that a `;` could be.
    Boundary,
    /// It can end an expression.
    Operand,
    /// `.` or `:`
    Selector,
    Other,
}

struct Level {
    open_tokens: usize,
    is_parameter_list: bool,
}

struct Scanner<'a> {
    source: &'a Source,
    skeleton: Vec<u8>,
    empty_statements: Vec<usize>,
    wide_names: Vec<usize>,
    levels: Vec<Level>,
    open_tokens: usize,
    previous: Token,
    awaits_parameters: bool,
    most_levels: usize,
    most_tokens: usize,
}

pub struct Skeleton {
    pub text: String,
    /// The offsets of the names that go beyond ASCII, which only LuaJIT accepts.
    pub wide_names: Vec<usize>,
}

/// Also blanks the empty statements of the source, which Lua 5.1 does not accept.
pub fn skeleton(source: &mut Source) -> Result<Skeleton, Error> {
    let mut scanner = Scanner {
        source,
        skeleton: vec![b' '; source.bytes.len()],
        empty_statements: Vec::new(),
        wide_names: Vec::new(),
        levels: Vec::new(),
        open_tokens: 0,
        previous: Token::Boundary,
        awaits_parameters: false,
        most_levels: MAX_NESTING.min(threads::depth_limit(NESTING_PER_STACK)),
        most_tokens: MAX_OPEN_TOKENS.min(threads::depth_limit(TOKENS_PER_STACK)),
    };
    let mut at = if source.bytes.starts_with(b"#") { line_length(&source.bytes) } else { 0 };
    while at < source.bytes.len() {
        at += scanner.step(at)?;
    }
    let Scanner { skeleton, empty_statements, wide_names, .. } = scanner;
    empty_statements.into_iter().for_each(|at| source.bytes[at] = b' ');
    Ok(Skeleton { text: skeleton.into_iter().map(char::from).collect(), wide_names })
}

impl Scanner<'_> {
    /// Scans whatever starts at `at`, and returns its length.
    fn step(&mut self, at: usize) -> Result<usize, Error> {
        let source = self.source;
        let rest = &source.bytes[at..];
        let unfinished = |what| source.syntax_error(at..at + 1, what);
        let (length, token) = match rest {
            [b' ' | b'\t'..=b'\r', ..] => return Ok(1),
            [b'-', b'-', comment @ ..] if long_bracket(comment).is_some() => {
                return Ok(2 + long_length(comment).ok_or_else(|| unfinished("unfinished comment"))?);
            }
            [b'-', b'-', ..] => return Ok(line_length(rest)),
            [b';', ..] if self.previous == Token::Boundary => {
                self.empty_statements.push(at);
                return Ok(1);
            }
            [b'"' | b'\'', ..] => {
                self.string(at, quoted_length(rest).ok_or_else(|| unfinished("unfinished string"))?)
            }
            _ if long_bracket(rest).is_some() => {
                self.string(at, long_length(rest).ok_or_else(|| unfinished("unfinished string"))?)
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let length = number_length(rest);
                self.skeleton[at..at + length].fill(b'0');
                // A leading point is what separates it from a keyword, as in `return.5`.
                self.skeleton[at] = rest[0];
                (length, Token::Operand)
            }
            [first, ..] if is_name_byte(*first) => self.word(at, rest)?,
            [first, ..] if SYMBOLS.contains(first) => self.symbol(at, rest),
            _ => return Err(source.syntax_error(at..at + 1, "unexpected character")),
        };
        self.previous = token;
        self.open_tokens += 1;
        let problem = if self.levels.len() > self.most_levels {
            format!("the code nests more than {} levels deep", self.most_levels)
        } else if self.open_tokens > self.most_tokens {
            format!("an expression is more than {} tokens long", self.most_tokens)
        } else {
            return Ok(length);
        };
        let help = format!("give some of its parts a name with `local`{}", threads::depth_advice());
        Err(source.error(at..at + length, problem, help))
    }

    fn string(&mut self, at: usize, length: usize) -> (usize, Token) {
        self.skeleton[at..at + length].fill(b'"');
        self.skeleton[at + 1..at + length - 1].fill(b'_');
        (length, Token::Operand)
    }

    fn word(&mut self, at: usize, rest: &[u8]) -> Result<(usize, Token), Error> {
        let (word, after) = rest.split_at(rest.iter().take_while(|&&byte| is_name_byte(byte)).count());
        if !word.is_ascii() {
            // LuaJIT would take it for a part of the name.
            if let Some(space) = String::from_utf8_lossy(word).chars().find(|c| c.is_whitespace()) {
                let problem = format!("U+{:04X} looks like a space, but is none to Lua", u32::from(space));
                return Err(self.source.error(
                    at..at + word.len(),
                    problem,
                    "replace it with an ordinary space",
                ));
            }
            self.wide_names.push(at);
        }
        for (copy, &byte) in self.skeleton[at..].iter_mut().zip(word) {
            *copy = if byte.is_ascii() { byte } else { b'_' };
        }
        let precedes_name = || after.trim_ascii_start().first().is_some_and(|&byte| is_name_byte(byte));
        if word == b"goto" && (self.previous == Token::Selector || !precedes_name()) {
            self.skeleton[at] = b'_';
        }
        // A label may stand wherever a statement may, and the source tells the two apart.
        if word == b"break" {
            self.skeleton[at..at + word.len()].copy_from_slice(b"::_::");
        }
        if self.previous == Token::Operand && !matches!(word, b"and" | b"or") {
            self.finish_expression();
        }
        match word {
            b"function" | b"if" | b"do" | b"repeat" => self.open(false),
            b"end" | b"until" => drop(self.close()),
            _ => {}
        }
        self.awaits_parameters |= word == b"function";
        let token = match word {
            b"do" | b"then" | b"else" | b"repeat" => Token::Boundary,
            b"and" | b"or" | b"not" => Token::Other,
            _ => Token::Operand,
        };
        Ok((word.len(), token))
    }

    fn symbol(&mut self, at: usize, rest: &[u8]) -> (usize, Token) {
        let (length, token) = match rest {
            [b'.', b'.', b'.', ..] => (3, Token::Operand),
            [b':', b':', ..] => (2, Token::Operand),
            [b'.', b'.', ..] => (2, Token::Other),
            [b'.' | b':', ..] => (1, Token::Selector),
            [b'(' | b'[' | b'{', ..] => {
                let is_parameter_list = std::mem::take(&mut self.awaits_parameters);
                self.open(is_parameter_list);
                (1, Token::Other)
            }
            [b')' | b']' | b'}', ..] => (1, self.close()),
            [separator @ (b',' | b';'), ..] => {
                self.finish_expression();
                (1, if *separator == b';' { Token::Boundary } else { Token::Other })
            }
            _ => (1, Token::Other),
        };
        self.skeleton[at..at + length].copy_from_slice(&rest[..length]);
        (length, token)
    }

    fn open(&mut self, is_parameter_list: bool) {
        self.levels.push(Level { open_tokens: self.open_tokens, is_parameter_list });
    }

    fn close(&mut self) -> Token {
        let Some(level) = self.levels.pop() else { return Token::Operand };
        self.open_tokens = level.open_tokens;
        if level.is_parameter_list { Token::Boundary } else { Token::Operand }
    }

    fn finish_expression(&mut self) {
        self.open_tokens = self.levels.last().map_or(0, |level| level.open_tokens);
    }
}

/// LuaJIT allows any byte beyond ASCII in a name.
fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn line_length(text: &[u8]) -> usize {
    memchr::memchr(b'\n', text).unwrap_or(text.len())
}

/// The length of the `[==[` that `text` starts with.
pub fn long_bracket(text: &[u8]) -> Option<usize> {
    let level = text.strip_prefix(b"[")?.iter().take_while(|&&byte| byte == b'=').count();
    (text.get(level + 1) == Some(&b'[')).then_some(level + 2)
}

fn long_length(text: &[u8]) -> Option<usize> {
    let bracket = long_bracket(text)?;
    let closing = [b"]", &text[1..bracket - 1], b"]"].concat();
    Some(memchr::memmem::find(&text[bracket..], &closing)? + 2 * bracket)
}

fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut rest = &text[1..];
    loop {
        rest = match rest {
            [b'\\', b'z', after @ ..] => after.trim_ascii_start(),
            [b'\\', _, after @ ..] => after,
            [] | [b'\n', ..] => return None,
            [byte, after @ ..] if *byte == text[0] => return Some(text.len() - after.len()),
            [_, after @ ..] => after,
        };
    }
}

fn number_length(text: &[u8]) -> usize {
    let exponent = if matches!(text, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let continues = |pair: &&[u8]| match pair[1] {
        b'+' | b'-' => pair[0].to_ascii_lowercase() == exponent,
        byte => byte == b'.' || is_name_byte(byte),
    };
    1 + text.windows(2).take_while(continues).count()
}
