//! Finds and translates what the roots reach, in waves: each wave is what the one before first mentioned.

use indexmap::IndexMap;
use rayon::Scope;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::modules::{Item, Modules, name_of};
use super::translate::{self, Translation};
use super::{Bindings, Error, Placed, ffi};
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
    rayon::scope(|scope| in_waves(roots, modules, scope))
}

fn in_waves<'s>(roots: Vec<Name>, modules: &'s Modules, scope: &Scope<'s>) -> Result<Reached, Error> {
    let mut reached = Reached::default();
    let mut seen = FxHashSet::default();
    let mut wave: Vec<Mention> = roots
        .into_iter()
        .filter(|&name| seen.insert(name))
        .map(|name| Mention { user: name, name })
        .collect();
    while !wave.is_empty() {
        let mut by_module: IndexMap<Text, Vec<Mention>, FxBuildHasher> = IndexMap::default();
        wave.drain(..).for_each(|mention| by_module.entry(mention.name.module).or_default().push(mention));
        let groups: Vec<Vec<Mention>> = by_module.into_values().collect();
        for (placed, translation) in
            in_parallel(&groups, |group| resolve(group, modules, scope))?.into_iter().flatten()
        {
            let Some(Translation { bindings, mentions }) = translation else {
                reached.imports.push(placed);
                continue;
            };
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

/// Finds some names of one module, and translates those that are not foreign.
fn resolve<'s>(
    mentions: &[Mention],
    modules: &'s Modules,
    scope: &Scope<'s>,
) -> Result<Vec<(Placed, Option<Translation>)>, Error> {
    let unit = modules.load(mentions[0].name.module)?;
    let found = in_parallel(mentions, |&Mention { user, name }| {
        Ok(match unit.item(name.item).ok_or_else(|| modules.stale(user, name))? {
            Item::Foreign(position) => (Placed { name, position }, None),
            Item::Declared(position) => {
                let placed = Placed { name, position };
                (placed, Some(translate::declaration(placed, &unit, modules)?))
            }
        })
    })?;
    let imports: Vec<Name> =
        found.iter().filter(|entry| entry.1.is_none()).map(|entry| entry.0.name).collect();
    if !imports.is_empty() {
        // A wave seldom fills every thread, so this is the time to parse the files. Their errors are reported together, later.
        scope.spawn(move |_| drop(ffi::preload(&unit, &imports, modules)));
    }
    Ok(found)
}

/// Of several errors it gives the first in the order of `items`, whichever thread met it.
pub fn in_parallel<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> Result<R, Error> + Sync + Send,
) -> Result<Vec<R>, Error> {
    items.par_iter().with_max_len(1).map(work).collect::<Vec<_>>().into_iter().collect()
}
