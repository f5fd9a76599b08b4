//! The entry of a program: an application's `main`, or the exports of a module.

use std::fmt;
use std::str::FromStr;

use miette::Diagnostic;
use rustc_hash::FxHashMap;

use super::Error;

use super::modules::{Modules, Unit};
use crate::corefn::{Name, is_identifier, is_module_name};
use crate::ir::{Entry, Text, mangle};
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

/// The entry, and the bindings that it needs.
pub(super) fn resolve(entry: &EntryName, modules: &Modules) -> Result<(Entry, Vec<Name>), Error> {
    let unit = modules.load(entry.module())?;
    match *entry {
        EntryName::Module(module) => exports(module, &unit),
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

fn exports(module: Text, unit: &Unit) -> Result<(Entry, Vec<Name>), Error> {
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
    Ok((Entry::Module(table), roots))
}
