//! The types of a module's foreign imports, which CoreFn lacks, read from its source.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::convention::Convention;
use crate::input::{self, MAX_MEBIBYTES};

/// How far into parentheses and the results of effects a type is followed.
const MAX_NESTING: usize = 16;

/// Each import's type, on one line. A source that cannot be read has none.
pub struct Signatures(FxHashMap<String, String>);

impl Signatures {
    pub fn read(source: &Path) -> Signatures {
        Signatures::parse(&input::text(source, MAX_MEBIBYTES).unwrap_or_default())
    }

    fn parse(source: &str) -> Signatures {
        let code = without_comments(source).replace('∷', "::").replace('→', "->");
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut lines = code.lines().filter(|line| !line.trim().is_empty()).peekable();
        let mut types = FxHashMap::default();
        while let Some(first) = lines.next() {
            let mut words: Vec<&str> = first.split_whitespace().collect();
            if !words.starts_with(&["foreign", "import"]) {
                continue;
            }
            while let Some(line) = lines.next_if(|line| indent(line) > indent(first)) {
                words.extend(line.split_whitespace());
            }
            if let Some((name, written)) = words[2..].join(" ").split_once("::")
                && !name.starts_with("data ")
            {
                types.insert(name.trim().to_owned(), written.trim().to_owned());
            }
        }
        Signatures(types)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn written(&self, import: &str) -> Option<&str> {
        self.0.get(import).map(String::as_str)
    }

    /// The calls that the type shows. A synonym or a newtype may hide further ones.
    pub fn convention(&self, import: &str) -> Option<Convention> {
        let mut calls = Vec::new();
        let mut rest = Some(self.written(import)?);
        for _ in 0..MAX_NESTING {
            rest = rest.and_then(|written| add_calls(written, &mut calls));
        }
        Some(Convention(calls))
    }
}

/// Adds the calls that the outermost level of a type shows, and gives the type of their result.
fn add_calls<'a>(written: &'a str, calls: &mut Vec<usize>) -> Option<&'a str> {
    let tokens = tokens(written);
    calls.extend(tokens.iter().filter(|&&token| token == "->").map(|_| 1));
    let result = tokens.rsplit(|&token| matches!(token, "->" | ".")).next()?;
    if result.iter().any(|token| token.starts_with(is_operator)) {
        return None;
    }
    let (head, arguments) = result.split_first()?;
    if let Some(inner) = head.strip_prefix('(').filter(|_| arguments.is_empty()) {
        return inner.strip_suffix(')');
    }
    calls.push(match (head.rsplit('.').next()?, arguments.len()) {
        ("Effect", 1) | ("ST", 2) => 0,
        (name, given) => {
            let count = ["Fn", "EffectFn", "STFn"].iter().find_map(|kind| name.strip_prefix(kind))?;
            count.parse().ok().filter(|&count| count < given)?
        }
    });
    arguments.last().copied()
}

fn is_operator(character: char) -> bool {
    ":!#$%&*+./<=>?@\\^|-~".contains(character)
}

/// Names and operators, with whatever is in brackets or quotes as one token.
fn tokens(written: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = written.trim_start();
    while let Some(first) = rest.chars().next() {
        let is_name =
            |next: char| next.is_alphanumeric() || "_'".contains(next) || next == '.' && first.is_uppercase();
        let length = match first {
            '(' | '{' | '[' | '"' => enclosed_length(rest),
            _ if is_operator(first) => rest.find(|next| !is_operator(next)).unwrap_or(rest.len()),
            _ => rest.find(|next| !is_name(next)).unwrap_or(rest.len()).max(first.len_utf8()),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

fn enclosed_length(text: &str) -> usize {
    let (mut depth, mut is_quoted) = (0, false);
    let end = text.find(|character| {
        match character {
            '"' => is_quoted = !is_quoted,
            '(' | '{' | '[' if !is_quoted => depth += 1,
            ')' | '}' | ']' if !is_quoted => depth -= 1,
            _ => {}
        }
        depth == 0 && !is_quoted
    });
    end.map_or(text.len(), |end| end + 1)
}

/// Keeps the line ends. A comment's opening inside a string can only hide signatures, and never adds one.
pub fn without_comments(source: &str) -> String {
    let mut code = String::new();
    let mut is_in_block = false;
    for mut line in source.trim_start_matches('\u{feff}').split(['\n', '\r']) {
        loop {
            if is_in_block {
                let Some((_, after)) = line.split_once("-}") else { break };
                line = after;
            }
            let before_comment = line.split("--").next().unwrap_or_default();
            let block = line.find("{-").filter(|&start| start < before_comment.len());
            code += block.map_or(before_comment, |start| &line[..start]);
            is_in_block = block.is_some();
            let Some(start) = block else { break };
            line = &line[start + 2..];
        }
        code.push('\n');
    }
    code
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_gives_its_calls() {
        for (written, calls) in [
            ("Int", &[][..]),
            ("forall a.(a->a)->{ f :: a -> a }->Array a", &[1, 1]),
            ("∀ a. a → E.Effect Unit", &[1, 0]),
            ("forall a. Effect a", &[0]),
            ("Int -> (Int -> Effect (Int -> Int))", &[1, 1, 0, 1]),
            ("forall r. STRef r Int -> ST r Int", &[1, 0]),
            ("Fn2 Int (Array Int) (Effect Unit)", &[2, 0]),
            ("Int -> EffectFn3 Int Int Int Unit", &[1, 3]),
            ("Proxy \")->\" -> Effect", &[1]),
            ("Effect Int /\\ Int", &[]),
            ("Int -- -> Int\r\n\r\n  {- -> Int -} -> Effect Unit", &[1, 0]),
        ] {
            let source =
                format!("foreign import f\n  ∷ {written}\ng :: Int -> Int\n{{-\nforeign import f :: X\n-}}");
            assert_eq!(Signatures::parse(&source).convention("f").unwrap().0, calls, "{written}");
        }
    }
}
