//! What modules export, for those who name a binding from outside the program, as a rule does.

use super::Request;
use crate::corefn::{Module, Name};
use crate::ir::{Global, Text};

/// purs refuses modules that import each other, but a stale output folder may hold some.
const MAX_RE_EXPORTS: usize = 64;

fn read(module: Text, request: &Request) -> Option<Module> {
    Module::read(&request.ps_output.join(module.to_string()).join("corefn.json"), &request.root).ok()
}

/// The module's own exports. There are none if it cannot be read.
pub fn exports_of(module: Text, request: &Request) -> Vec<Name> {
    read(module, request)
        .into_iter()
        .flat_map(|read| read.exports)
        .map(|item| Name { module, item })
        .collect()
}

/// Where what `global` names is declared: `Data.Map.lookup` is `Data.Map.Internal.lookup`.
pub fn declaration_of(global: Global, request: &Request) -> Option<Name> {
    let spelling = global.to_string();
    let (module, item) = spelling.rsplit_once('.')?;
    let mut name = Name { module: Text::new(module), item: Text::new(item) };
    for _ in 0..MAX_RE_EXPORTS {
        let module = read(name.module, request)?;
        if module.declarations.iter().map(|it| &it.name).chain(&module.foreign).any(|&it| it == name.item) {
            return Some(name);
        }
        name = module.re_exports.into_iter().find(|other| other.item == name.item)?;
    }
    None
}
