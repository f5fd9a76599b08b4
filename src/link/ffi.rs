//! Gathers the FFI bindings that the reached foreign imports need, in their order of initialisation.

use std::collections::btree_map::{BTreeMap, Entry};

use rustc_hash::FxHashMap;

use super::arrays::Exposure;
use super::modules::Modules;
use super::order::ModuleRanks;
use super::reach::in_parallel;
use super::{Bindings, Error, Placed};
use crate::directives::Subject;
use crate::foreign::{self, Lifting, SharedExport};
use crate::ir::{Binding, Directive, Global, IntModel, Text};

pub struct Linked {
    pub bindings: Bindings,
    pub exposure: Exposure,
    pub ints: IntModel,
    pub project_modules: Vec<Text>,
}

pub fn link(mut imports: Vec<Placed>, ranks: &ModuleRanks, modules: &Modules) -> Result<Linked, Error> {
    imports.sort_by_key(|&import| ranks.key(import));
    let groups: Vec<&[Placed]> = imports.chunk_by(|a, b| a.name.module == b.name.module).collect();
    let units = in_parallel(&groups, |group| modules.load(group[0].name.module))?;
    let files = in_parallel(&units, |unit| modules.ffi(unit))?;

    let mut ints = modules.request.ints;
    let mut project_modules = Vec::new();
    let mut exposure = Exposure::default();
    let mut selection =
        Selection { files: Vec::new(), shared: FxHashMap::default(), lifting: modules.lifting };
    for ((group, unit), module) in groups.iter().zip(&units).zip(files) {
        let is_project = module.origin.is_project();
        project_modules.extend(is_project.then_some(group[0].name.module));
        exposure.to_nil |= is_project;
        exposure.to_writes |= module.writes_arguments;
        let file = selection.open(module)?;
        for &Placed { name, .. } in *group {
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
    Ok(Linked { bindings: selection.into_bindings(), exposure, ints, project_modules })
}

/// The needed parts of the FFI files met so far.
struct Selection<'a> {
    files: Vec<File<'a>>,
    shared: FxHashMap<&'static str, FileId>,
    lifting: Lifting,
}

type FileId = usize;

struct File<'a> {
    module: &'a foreign::Module,
    /// Whether each binding of the header is needed.
    header: Vec<bool>,
    exports: BTreeMap<(usize, Global), Binding>,
    /// The shared files that it mentions.
    uses: Vec<FileId>,
}

impl<'a> Selection<'a> {
    fn open(&mut self, module: &'a foreign::Module) -> Result<FileId, Error> {
        let header = vec![false; module.header.bindings.len()];
        self.files.push(File { module, header, exports: BTreeMap::new(), uses: Vec::new() });
        let file = self.files.len() - 1;
        self.need(file, module.header.required.clone())?;
        Ok(file)
    }

    /// Any `directives` replace those that the file's annotations give.
    fn export(
        &mut self,
        file: FileId,
        name: &str,
        global: Global,
        directives: Vec<Directive>,
    ) -> Result<(), Error> {
        let export = self.files[file].module.export(name)?;
        let Entry::Vacant(entry) = self.files[file].exports.entry((export.position, global)) else {
            return Ok(());
        };
        let binding = entry.insert(export.binding.clone());
        if !directives.is_empty() {
            binding.directives = directives;
        }
        let mut mentions = Vec::new();
        binding.for_each_global(&mut |global| mentions.push(global));
        self.need(file, mentions)
    }

    /// Selects `pending`, which `file` mentions, and whatever they mention in turn.
    fn need(&mut self, file: FileId, mut pending: Vec<Global>) -> Result<(), Error> {
        while let Some(global) = pending.pop() {
            if let Some((position, _, binding)) = self.files[file].module.header.bindings.get_full(&global) {
                if !std::mem::replace(&mut self.files[file].header[position], true) {
                    binding.for_each_global(&mut |global| pending.push(global));
                    pending.extend(
                        self.files[file].module.header.initialisers.get(&global).into_iter().flatten(),
                    );
                }
            } else if let Some(export) = SharedExport::of(global) {
                let shared = match self.shared.get(export.module) {
                    Some(&shared) => shared,
                    None => {
                        self.shared.insert(export.module, self.files.len());
                        self.open(export.load(self.lifting)?)?
                    }
                };
                self.files[file].uses.push(shared);
                self.export(shared, export.name, global, Vec::new())?;
            }
        }
        Ok(())
    }

    fn into_bindings(self) -> Bindings {
        fn emit(file: FileId, files: &mut [Option<File>], bindings: &mut Bindings) {
            let Some(File { module, header, exports, uses }) = files[file].take() else { return };
            uses.into_iter().for_each(|shared| emit(shared, files, bindings));
            let needed = module.header.bindings.iter().zip(header).filter(|(_, needed)| *needed);
            bindings.extend(needed.map(|((&global, binding), _)| (global, binding.clone())));
            bindings.extend(exports.into_iter().map(|((_, global), binding)| (global, binding)));
        }

        let mut files: Vec<_> = self.files.into_iter().map(Some).collect();
        let mut bindings = Vec::new();
        (0..files.len()).for_each(|file| emit(file, &mut files, &mut bindings));
        bindings
    }
}
