//! Gathers the FFI bindings that the reached foreign imports need, in their order of initialisation.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::Exposure;
use super::hooks::Hooks;
use super::missing::{Missing, Need};
use super::modules::{Modules, Unit};
use super::order::ModuleRanks;
use super::reach::in_parallel;
use super::selection::Selection;
use super::{Bindings, Error, Placed, Warning, calls};
use crate::corefn::Name;
use crate::directives::Subject;
use crate::foreign::{self, Interface, Origin, Signatures};
use crate::ir::{Entry, IntModel, Text};

pub struct Linked {
    pub bindings: Bindings,
    pub exposure: Exposure,
    pub hooks: Hooks,
    pub ints: IntModel,
    pub project_modules: Vec<Text>,
    pub warnings: Vec<Warning>,
}

/// A module's file, and the imports of it that the program reaches.
struct Supplied<'a> {
    unit: &'a Unit,
    reached: Vec<Name>,
    file: &'a foreign::Module,
    /// Only a project's file has one.
    interface: Option<Interface>,
}

/// `declared` and `entry` are the rest of the program.
pub fn link(
    mut imports: Vec<Placed>,
    declared: &Bindings,
    entry: &Entry,
    ranks: &ModuleRanks,
    modules: &Modules,
) -> Result<Linked, Error> {
    imports.sort_by_key(|&import| ranks.key(import));
    let groups: Vec<&[Placed]> = imports.chunk_by(|a, b| a.name.module == b.name.module).collect();
    let groups = in_parallel(&groups, |&group| Ok((modules.load(group[0].name.module)?, group)))?;
    let supplied = supply_all(&groups, modules)?;

    let mut ints = modules.request.ints;
    let mut project_modules = Vec::new();
    let mut exposure = Exposure::default();
    let mut selection = Selection::new(modules.lifting, &modules.request.foreign_paths);
    for Supplied { unit, reached, file, interface } in &supplied {
        let is_project = file.origin.is_project();
        // `unsafeRefEq` tells equal tables and closures apart, as only other Lua can otherwise.
        let is_other_lua = is_project || unit.module.name.as_bytes() == b"Unsafe.Reference";
        project_modules.extend(is_other_lua.then_some(unit.module.name));
        exposure.to_other_lua |= is_other_lua;
        let file = selection.open(file, interface.as_ref())?;
        for &name in reached {
            match name.parts() {
                (b"Data.Array.ST", b"unsafeThaw" | b"unsafeThawImpl") => exposure.to_writes = true,
                (b"Data.Semiring", b"intAdd" | b"intMul") | (b"Data.Ring", b"intSub") if is_project => {
                    ints = IntModel::Native;
                }
                _ => {}
            }
            let directives = modules.directives(unit, name, Subject::Foreign);
            selection.export(file, &name.item.to_string(), name.global(), directives)?;
        }
    }
    selection.follow_imports()?;
    let hooks = Hooks::select(&mut selection, entry)?;
    exposure.to_writes |= selection.writes_arguments();
    let warnings = mismatches(&supplied, declared, entry);
    Ok(Linked { bindings: selection.into_bindings()?, exposure, hooks, ints, project_modules, warnings })
}

/// Loads the module's file, and the shared ones that these imports need.
pub fn preload(unit: &Unit, imports: &[Name], modules: &Modules) -> Result<(), Error> {
    let mut selection = Selection::new(modules.lifting, &modules.request.foreign_paths);
    let file = selection.open(modules.ffi(unit)?, None)?;
    imports
        .iter()
        .try_for_each(|name| selection.export(file, &name.item.to_string(), name.global(), Vec::new()))
}

/// Whatever has no Lua is reported together.
fn supply_all<'a>(
    groups: &'a [(Arc<Unit>, &[Placed])],
    modules: &Modules,
) -> Result<Vec<Supplied<'a>>, Error> {
    let (mut supplied, mut missing) = (Vec::new(), Vec::new());
    for outcome in in_parallel(groups, |(unit, group)| supply(unit, group, modules))? {
        match outcome {
            Ok(file) => supplied.push(file),
            Err(gap) => missing.push(*gap),
        }
    }
    if missing.is_empty() {
        return Ok(supplied);
    }
    Err(Error::MissingFfi { missing, entries: modules.request.entries.clone() })
}

fn supply<'a>(
    unit: &'a Unit,
    group: &[Placed],
    modules: &Modules,
) -> Result<Result<Supplied<'a>, Box<Missing>>, Error> {
    let reached: Vec<Name> = group.iter().map(|placed| placed.name).collect();
    let (file, cause) = match modules.ffi(unit) {
        Err(cause @ foreign::Error::NotFound { .. }) => (None, cause),
        Err(error) => return Err(error.into()),
        Ok(file) => match reached.iter().find_map(|name| file.export(&name.item.to_string()).err()) {
            Some(cause) => (Some(file), cause),
            None => {
                let interface = match &file.origin {
                    Origin::Project(path) => Some(Interface::read(path)?),
                    _ => None,
                };
                return Ok(Ok(Supplied { unit, reached, file, interface }));
            }
        },
    };
    let reached: FxHashSet<Text> = reached.iter().map(|name| name.item).collect();
    let need = |import: Text| match file {
        Some(file) if file.export(&import.to_string()).is_ok() => Need::Supplied,
        _ if reached.contains(&import) => Need::Needed,
        _ => Need::Unreached,
    };
    let module = &unit.module;
    // A file among an installed package's own would be lost with the next version.
    let home = match modules.request.foreign_paths.first().filter(|_| module.is_installed()) {
        Some(folder) => foreign::by_name(folder, &module.name.to_string())[0].clone(),
        None => module.source_file.with_extension("lua"),
    };
    let imports = module.foreign.iter().map(|&import| (import, need(import))).collect();
    Ok(Err(Box::new(Missing {
        module: module.name,
        source_file: module.source_file.clone(),
        home,
        imports,
        cause,
    })))
}

/// Holds the project's exports against their types, and against the calls that the program makes of them.
fn mismatches(supplied: &[Supplied], declared: &Bindings, entry: &Entry) -> Vec<Warning> {
    let files = || supplied.iter().filter_map(|file| Some((file, file.interface.as_ref()?)));
    let imports: FxHashSet<_> =
        files().flat_map(|(file, _)| &file.reached).map(|name| name.global()).collect();
    let observed =
        if imports.is_empty() { FxHashMap::default() } else { calls::observed(&imports, declared, entry) };
    let in_file = |(file, interface): (&Supplied, &Interface)| {
        let signatures = Signatures::read(&file.unit.module.source_file);
        let conventions = |name: &Name| {
            let by_type = signatures.convention(&name.item.to_string());
            (name.item, by_type.into_iter().chain(observed.get(&name.global()).cloned()).collect())
        };
        interface.mismatches(&file.reached.iter().map(conventions).collect::<Vec<_>>())
    };
    files().flat_map(in_file).map(Warning::Foreign).collect()
}
