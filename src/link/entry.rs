//! The entry of a program: an application's `main`, or the exports of one module or several.

use std::fmt;
use std::str::FromStr;

use miette::Diagnostic;
use rustc_hash::FxHashMap;

use super::modules::{Modules, Unit};
use super::{Bindings, Error};
use crate::corefn::{Name, is_identifier, is_module_name};
use crate::ir::{Binding, Body, Entry, Global, Labels, Prim, Term, Text, Value, mangle};
use crate::misspelling::nearest;

/// `Data.Maybe` or `Main.main`: the case of the last segment tells which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryName {
    Module(Text),
    Application(Name),
}

#[derive(Debug, thiserror::Error, Diagnostic)]
#[error("`{0}` is neither a module, such as `Data.Maybe`, nor a binding, such as `Main.main`")]
pub struct InvalidEntry(String);

impl EntryName {
    pub fn module(self) -> Text {
        match self {
            EntryName::Module(module) | EntryName::Application(Name { module, .. }) => module,
        }
    }
}

impl FromStr for EntryName {
    type Err = InvalidEntry;

    fn from_str(text: &str) -> Result<Self, InvalidEntry> {
        match text.rsplit_once('.') {
            _ if is_module_name(text) => Ok(EntryName::Module(Text::new(text))),
            Some((module, item)) if is_module_name(module) && is_identifier(item) => {
                Ok(EntryName::Application(Name { module: Text::new(module), item: Text::new(item) }))
            }
            _ => Err(InvalidEntry(text.into())),
        }
    }
}

impl fmt::Display for EntryName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            EntryName::Module(module) => module.fmt(f),
            EntryName::Application(name) => name.fmt(f),
        }
    }
}

pub(super) struct Resolved {
    pub entry: Entry,
    /// The top-level names that it needs.
    pub roots: Vec<Name>,
    /// Where there are several modules, the table of each one's exports.
    pub tables: Bindings,
}

pub(super) fn resolve(entries: &[EntryName], modules: &Modules) -> Result<Resolved, Error> {
    let mut distinct: Vec<EntryName> = Vec::new();
    for entry in entries {
        if !distinct.contains(entry) {
            distinct.push(*entry);
        }
    }
    if let [only] = distinct[..] {
        let (entry, roots) = single(only, modules)?;
        return Ok(Resolved { entry, roots, tables: Vec::new() });
    }
    let (mut keys, mut roots, mut tables) = (Vec::new(), Vec::new(), Vec::new());
    for entry in distinct {
        let module = match entry {
            EntryName::Module(module) => module,
            EntryName::Application(name) => return Err(Error::SharedApplication(name)),
        };
        let (exports, needed) = exports(module, &*modules.load(module)?)?;
        let (labels, values) =
            Labels::split(exports.into_iter().map(|(key, global)| (key, Value::Global(global))).collect());
        let table = Global::new(format!("{module}.$exports"));
        tables
            .push((table, Binding::new(Body::Term(Term::value(Value::Prim(Prim::Record(labels), values))))));
        keys.push((module, table));
        roots.extend(needed);
    }
    Ok(Resolved { entry: Entry::Module(keys), roots, tables })
}

fn single(entry: EntryName, modules: &Modules) -> Result<(Entry, Vec<Name>), Error> {
    let unit = modules.load(entry.module())?;
    match entry {
        EntryName::Module(module) => {
            exports(module, &unit).map(|(table, roots)| (Entry::Module(table), roots))
        }
        EntryName::Application(name) if unit.item(name.item).is_some() => {
            Ok((Entry::Application(name.global()), vec![name]))
        }
        EntryName::Application(name) => {
            let declared = unit.module.declarations.iter().map(|declaration| &declaration.name);
            let items = declared.chain(&unit.module.foreign).map(Text::to_string);
            let nearest = nearest(&name.item.to_string(), items);
            Err(Error::UnknownEntry {
                name,
                source_path: unit.module.source_path.clone(),
                nearest: nearest.iter().map(|item| format!("{}.{item}", name.module)).collect(),
            })
        }
    }
}

type ExportTable = Vec<(Text, Global)>;

fn exports(module: Text, unit: &Unit) -> Result<(ExportTable, Vec<Name>), Error> {
    let mut owners = FxHashMap::default();
    let (mut table, mut roots) = (Vec::new(), Vec::new());
    for &item in &unit.module.exports {
        let key = Text::new(mangle(&item.to_string()));
        match owners.insert(key, item) {
            None => {
                let name = Name { module, item };
                table.push((key, name.global()));
                roots.push(name);
            }
            Some(first) if first == item => {}
            Some(first) => {
                let source_path = unit.module.source_path.clone();
                return Err(Error::ExportCollision { source_path, first, second: item, key });
            }
        }
    }
    Ok((table, roots))
}
