//! Names of generated bindings. During optimization each ends in a hash of what it stands for. The survivors
//! then get short names, which depend only on the other bindings made from the same source.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Binding, Global, Program, Term, Text, Value};

const HASH_MARK: &str = "$#";

/// A name made from `origin` and a `hint` of what sets the binding apart. Equal hints and identities give equal names.
pub fn provisional(origin: Global, hint: Option<Text>, identity: impl Hash) -> Global {
    let stem = stem(&origin.to_string()).to_owned();
    // A hint may be a record's label, which can be any text.
    let is_word =
        |hint: &Text| hint.as_bytes().iter().all(|byte| byte.is_ascii_alphanumeric() || b"_'".contains(byte));
    let shown = hint.filter(is_word).filter(|_| stem.matches('$').count() < 2);
    let mut hasher = DefaultHasher::new();
    identity.hash(&mut hasher);
    if let (Some(hidden), None) = (hint, shown) {
        hidden.hash(&mut hasher);
    }
    let shown = shown.map(|hint| format!("${hint}")).unwrap_or_default();
    Global::new(format!("{stem}{shown}{HASH_MARK}{:016x}", hasher.finish()))
}

fn stem(name: &str) -> &str {
    name.split_once(HASH_MARK).map_or(name, |parts| parts.0)
}

/// A name for people to read, also of a binding that has not survived.
pub fn shown(global: Global) -> String {
    let name = global.to_string();
    if is_generated(global) { format!("a worker or copy of {}", source(global)) } else { name }
}

pub fn is_generated(global: Global) -> bool {
    printed_length(global) < global.0.as_bytes().len()
}

/// Replaces the mentions of some generated bindings.
pub fn rename(term: &mut Term, renamed: &FxHashMap<Global, Global>) {
    term.walk_values_mut(&mut |value| {
        if let Value::Global(global) = value
            && let Some(&new) = renamed.get(global)
        {
            *global = new.at(global.1);
        }
    });
}

/// The length of a name without its hash.
pub fn printed_length(global: Global) -> usize {
    let name = global.0.as_bytes();
    let hashed = name.len().checked_sub(HASH_MARK.len() + 16);
    hashed.filter(|&stem| name[stem..].starts_with(HASH_MARK.as_bytes())).unwrap_or(name.len())
}

/// The binding of the source that `global` is, or was made from.
pub fn source(global: Global) -> String {
    let name = global.to_string();
    let suffix = name.match_indices('$').find(|&(at, _)| !name[..at].ends_with('.'));
    suffix.map_or(name.as_str(), |(at, _)| &name[..at]).to_owned()
}

/// The source's name without its module.
pub fn last_part(global: Global) -> Text {
    let source = source(global);
    Text::new(source.rsplit('.').next().unwrap_or(&source))
}

/// Gives the generated bindings their final names, and returns the new name of each.
pub fn shorten(program: &mut Program) -> FxHashMap<Global, Global> {
    let mut families: BTreeMap<String, Vec<Global>> = BTreeMap::new();
    for &global in program.bindings.keys() {
        let name = global.to_string();
        if name.contains(HASH_MARK) {
            families.entry(stem(&name).to_owned()).or_default().push(global);
        }
    }
    let mut taken: FxHashSet<Global> = program.bindings.keys().copied().collect();
    let mut renamed = FxHashMap::default();
    for (stem, mut members) in families {
        members.sort_unstable();
        let names = [stem.clone(), format!("{stem}$w")]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}$w{number}")));
        renamed.extend(members.into_iter().zip(names.map(Global::new).filter(|&name| taken.insert(name))));
    }

    program.bindings = std::mem::take(&mut program.bindings)
        .into_iter()
        .map(|(name, binding)| (renamed.get(&name).copied().unwrap_or(name), binding))
        .collect();
    program.bindings.values_mut().filter_map(Binding::term_mut).for_each(|term| rename(term, &renamed));
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hints_that_are_not_shown_still_tell_names_apart() {
        let [thunk, next] =
            ["thunk", "next"].map(|hint| provisional(Global::new("M.f$a$b"), Some(Text::new(hint)), 0));
        assert_ne!(thunk, next);
    }
}
