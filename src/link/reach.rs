//! Finds and translates what the roots reach, in waves: each wave is what the one before first mentioned.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::{Item, Modules, Unit, name_of};
use super::translate::{self, Translation};
use super::{Bindings, Error, Placed};
use crate::corefn::Name;
use crate::ir::{Global, Text};

#[derive(Default)]
pub struct Reached {
    /// Each with the bindings that were lifted out of it.
    pub declarations: Vec<(Placed, Bindings)>,
    pub imports: Vec<Placed>,
}

struct Mention {
    user: Name,
    name: Name,
}

pub fn from_roots(roots: Vec<Name>, modules: &Modules) -> Result<Reached, Error> {
    let mut reached = Reached::default();
    let mut seen = FxHashSet::default();
    let mut units: FxHashMap<Text, Arc<Unit>> = FxHashMap::default();
    let mut wave: Vec<Mention> = roots
        .into_iter()
        .filter(|&name| seen.insert(name))
        .map(|name| Mention { user: name, name })
        .collect();
    while !wave.is_empty() {
        let mut needed = FxHashSet::default();
        let modules_named = wave.iter().map(|mention| mention.name.module);
        let new: Vec<Text> =
            modules_named.filter(|name| !units.contains_key(name) && needed.insert(*name)).collect();
        units.extend(in_parallel(&new, |&module| Ok((module, modules.load(module)?)))?);

        let mut declared = Vec::new();
        for Mention { user, name } in wave.drain(..) {
            match units[&name.module].item(name.item).ok_or_else(|| modules.stale(user, name))? {
                Item::Declared(position) => declared.push(Placed { name, position }),
                Item::Foreign(position) => reached.imports.push(Placed { name, position }),
            }
        }

        let translate =
            |placed: &Placed| translate::declaration(*placed, &units[&placed.name.module], modules);
        let translations = in_parallel(&declared, translate)?;
        for (placed, Translation { bindings, mentions }) in declared.into_iter().zip(translations) {
            let new = mentions.into_iter().filter(|&name| seen.insert(name));
            wave.extend(new.map(|name| Mention { user: placed.name, name }));
            reached.declarations.push((placed, bindings));
        }
        if wave.is_empty() {
            let is_reached = |global: &Global| name_of(*global).is_some_and(|name| seen.contains(&name));
            let implied = modules.request.implied.iter().filter(|implied| implied.by.iter().all(is_reached));
            let roots: Vec<Name> = implied
                .flat_map(|it| &it.roots)
                .filter(|root| !is_reached(root))
                .filter_map(|&root| modules.find(root))
                .collect();
            wave.extend(
                roots.into_iter().filter(|&name| seen.insert(name)).map(|name| Mention { user: name, name }),
            );
        }
    }
    Ok(reached)
}

/// Of several errors it gives the first in the order of `items`, whichever thread met it.
pub fn in_parallel<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> Result<R, Error> + Sync + Send,
) -> Result<Vec<R>, Error> {
    items.par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
}
