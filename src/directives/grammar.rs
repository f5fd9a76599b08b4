//! The syntax of one directive.
//!
//! ```text
//! header pragma:  @inline [export] [Some.Module.]name[accessor] mode
//! file line:      Some.Module.name[accessor] mode
//! accessor:       .label | ...label | (..).label
//! mode:           default | never | always | arity=N
//! ```

use super::error::Problem;
use crate::corefn::{Name, is_identifier, is_module_name};
use crate::ir::{Accessor, Directive, Mode, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    Local,
    /// A suggestion to the module's users, which their directives file overrides.
    Export,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pragma {
    pub reach: Reach,
    /// Where the name is qualified.
    pub module: Option<Text>,
    pub name: Text,
    pub directive: Directive,
}

/// Reads a line of a header comment, or gives `None` if it is prose.
pub fn pragma(line: &str) -> Option<Result<Pragma, Problem>> {
    let ("@inline", text) = first_word(line) else { return None };
    let read = |reach, text| {
        let (target, rest) = first_word(text);
        let qualified = qualifier(target);
        let (name, accessor) = item(qualified.map_or(target, |(_, unqualified)| unqualified))?;
        let module = qualified.map(|(module, _)| Text::new(module));
        Ok(Pragma { reach, module, name, directive: Directive { accessor, mode: mode(rest)? } })
    };
    Some(match first_word(text) {
        // Before nothing but a mode, `export` is a binding's name.
        ("export", rest) if mode(rest).is_err() => read(Reach::Export, rest),
        _ => read(Reach::Local, text),
    })
}

/// Reads a line of a directives file, or gives `None` if it is blank or a comment.
pub fn entry(line: &str) -> Option<Result<(Name, Directive), Problem>> {
    let code = line.split_once("--").map_or(line, |(code, _)| code);
    let (target, rest) = first_word(code);
    (!target.is_empty()).then(|| {
        let (module, unqualified) = qualifier(target).ok_or_else(|| Problem::Unqualified(target.into()))?;
        let (item, accessor) = item(unqualified)?;
        Ok((Name { module: Text::new(module), item }, Directive { accessor, mode: mode(rest)? }))
    })
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// Splits `Some.Module.name.label` after the last of its leading capitalised segments.
fn qualifier(target: &str) -> Option<(&str, &str)> {
    let mut rest = target;
    while let Some((segment, after)) = rest.split_once('.')
        && is_module_name(segment)
    {
        rest = after;
    }
    Some((target.strip_suffix(rest)?.strip_suffix('.')?, rest))
}

fn item(target: &str) -> Result<(Text, Accessor), Problem> {
    let name = |text| match is_identifier(text) {
        true => Ok(Text::new(text)),
        false => Err(Problem::Target(target.into())),
    };
    Ok(match (target.split_once("(..).").or_else(|| target.split_once("...")), target.split_once('.')) {
        (Some((item, label)), _) => (name(item)?, Accessor::ResultField(name(label)?)),
        (None, Some((item, label))) => (name(item)?, Accessor::Field(name(label)?)),
        (None, None) => (name(target)?, Accessor::Whole),
    })
}

fn mode(text: &str) -> Result<Mode, Problem> {
    match (text, text.split_once('=')) {
        ("", _) => Err(Problem::MissingMode),
        ("default", _) => Ok(Mode::Default),
        ("never", _) => Ok(Mode::Never),
        ("always", _) => Ok(Mode::Always),
        (_, Some((key, count))) if key.trim_end() == "arity" => match count.trim_start().parse() {
            Ok(arity @ 1..) => Ok(Mode::Arity(arity)),
            _ => Err(Problem::Arity(count.trim_start().into())),
        },
        _ => Err(Problem::Mode(text.into())),
    }
}
