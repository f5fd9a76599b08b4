//! Selects the parts of FFI files that are needed, through whatever those import from other files.

use std::borrow::Cow;
use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Bindings, Error};
use crate::foreign::{self, Import, Interface, Lifting, Origin, SharedExport};
use crate::ir::{Binding, Body, Directive, Global, Piece, Value, mangle};

/// The needed parts of the FFI files met so far.
pub struct Selection<'a> {
    files: Vec<File<'a>>,
    shared: FxHashMap<&'static str, FileId>,
    /// The project's files, each of which runs once however it is reached.
    by_path: FxHashMap<PathBuf, FileId>,
    /// Imports of the project's files that are needed, and not yet followed.
    unfollowed: Vec<(FileId, Global, Import)>,
    lifting: Lifting,
    foreign_paths: &'a [PathBuf],
}

pub type FileId = usize;

struct File<'a> {
    module: Cow<'a, foreign::Module>,
    /// Whether each binding of the header is needed.
    header: Vec<bool>,
    exports: BTreeMap<(usize, Global), Binding>,
    /// The selected exports, by their mangled keys.
    export_names: FxHashMap<String, Global>,
    /// What it imports from the project's files.
    imports: FxHashMap<Global, Import>,
    /// The bindings that those imports turned out to be.
    resolved: FxHashMap<Global, Global>,
    /// The files that it mentions, with the place of the import for those of the project.
    uses: Vec<(FileId, Option<String>)>,
}

#[derive(Clone, Copy)]
enum Visit {
    NotYet,
    Begun,
    Ended,
}

impl<'a> Selection<'a> {
    pub fn new(lifting: Lifting, foreign_paths: &'a [PathBuf]) -> Self {
        let (shared, by_path) = Default::default();
        Selection { files: Vec::new(), shared, by_path, unfollowed: Vec::new(), lifting, foreign_paths }
    }

    pub fn open(
        &mut self,
        module: &'a foreign::Module,
        interface: Option<&Interface>,
    ) -> Result<FileId, Error> {
        self.add(Cow::Borrowed(module), interface)
    }

    fn add(
        &mut self,
        module: Cow<'a, foreign::Module>,
        interface: Option<&Interface>,
    ) -> Result<FileId, Error> {
        let file = self.files.len();
        if let Origin::Project(path) = &module.origin {
            self.by_path.insert(identity(path), file);
        }
        let required = module.header.required.clone();
        self.files.push(File {
            header: vec![false; module.header.bindings.len()],
            module,
            exports: BTreeMap::new(),
            export_names: FxHashMap::default(),
            imports: interface
                .map(|interface| interface.imports(self.foreign_paths))
                .transpose()?
                .unwrap_or_default(),
            resolved: FxHashMap::default(),
            uses: Vec::new(),
        });
        self.need(file, required)?;
        Ok(file)
    }

    /// Any `directives` replace those that the file's annotations give.
    pub fn export(
        &mut self,
        file: FileId,
        name: &str,
        global: Global,
        directives: Vec<Directive>,
    ) -> Result<(), Error> {
        let export = self.files[file].module.export(name)?;
        self.files[file].export_names.insert(mangle(name), global);
        let Entry::Vacant(entry) = self.files[file].exports.entry((export.position, global)) else {
            return Ok(());
        };
        let binding = entry.insert(export.binding);
        if !directives.is_empty() {
            binding.directives = directives;
        }
        let mut mentions = Vec::new();
        binding.for_each_global(&mut |global| mentions.push(global));
        self.need(file, mentions)
    }

    /// Selects an export of a shared file, but only if something else of that file is needed.
    pub fn export_if_open(&mut self, global: Global) -> Result<Option<Global>, Error> {
        let Some(export) = SharedExport::of(global) else { return Ok(None) };
        let Some(&file) = self.shared.get(export.module) else { return Ok(None) };
        self.export(file, export.name, global, Vec::new())?;
        Ok(Some(global))
    }

    /// Selects `pending`, which `file` mentions, and whatever they mention in turn.
    fn need(&mut self, file: FileId, mut pending: Vec<Global>) -> Result<(), Error> {
        while let Some(global) = pending.pop() {
            let File { module, header, imports, .. } = &mut self.files[file];
            if let Some((position, _, binding)) = module.header.bindings.get_full(&global) {
                if !std::mem::replace(&mut header[position], true) {
                    binding.for_each_global(&mut |global| pending.push(global));
                    pending.extend(module.header.initialisers.get(&global).into_iter().flatten());
                }
            } else if let Some(import) = imports.get(&global) {
                self.unfollowed.push((file, global, import.clone()));
            } else if let Some(export) = SharedExport::of(global) {
                let shared = match self.shared.get(export.module) {
                    Some(&shared) => shared,
                    None => {
                        self.shared.insert(export.module, self.files.len());
                        self.open(export.load(self.lifting)?, None)?
                    }
                };
                self.files[file].uses.push((shared, None));
                self.export(shared, export.name, global, Vec::new())?;
            }
        }
        Ok(())
    }

    /// Comes after the foreign imports, so that an export which is also one of those is made only once.
    pub fn follow_imports(&mut self) -> Result<(), Error> {
        while let Some((importer, placeholder, Import { path, name, place })) = self.unfollowed.pop() {
            let file = match self.by_path.get(&identity(&path)) {
                Some(&file) => file,
                None => {
                    let module = foreign::load_imported(&path, self.by_path.len(), self.lifting)?;
                    self.add(Cow::Owned(module), Some(&Interface::read(&path)?))?
                }
            };
            let key = name.to_string();
            let global = match self.files[file].export_names.get(&mangle(&key)) {
                Some(&global) => global,
                None if self.files[file].module.export(&key).is_err() => {
                    return Err(foreign::Error::ImportLacksExport { place, path, name }.into());
                }
                None => {
                    let hint = key.replace(|next: char| !next.is_ascii_alphanumeric(), "_");
                    let global =
                        Global::new(format!("Moonegg${hint}${file}${}", self.files[file].exports.len()));
                    self.export(file, &key, global, Vec::new())?;
                    global
                }
            };
            self.files[importer].resolved.insert(placeholder, global);
            self.files[importer].uses.push((file, Some(place)));
        }
        Ok(())
    }

    pub fn writes_arguments(&self) -> bool {
        self.files.iter().any(|file| file.module.writes_arguments)
    }

    /// Each file follows those that it imports.
    pub fn into_bindings(mut self) -> Result<Bindings, Error> {
        let mut visits = vec![Visit::NotYet; self.files.len()];
        let mut bindings = Vec::new();
        (0..self.files.len()).try_for_each(|file| self.emit(file, &mut visits, &mut bindings))?;
        Ok(bindings)
    }

    fn emit(&mut self, file: FileId, visits: &mut [Visit], bindings: &mut Bindings) -> Result<(), Error> {
        let Visit::NotYet = visits[file] else { return Ok(()) };
        visits[file] = Visit::Begun;
        for (used, place) in std::mem::take(&mut self.files[file].uses) {
            if let (Visit::Begun, Some(place)) = (visits[used], place) {
                return Err(foreign::Error::ImportCycle { place }.into());
            }
            self.emit(used, visits, bindings)?;
        }
        visits[file] = Visit::Ended;

        let File { module, header, exports, resolved, .. } = &mut self.files[file];
        let start = bindings.len();
        let needed = module.header.bindings.iter().zip(header).filter(|(_, needed)| **needed);
        bindings.extend(needed.map(|((&global, binding), _)| (global, binding.clone())));
        bindings.extend(std::mem::take(exports).into_iter().map(|((_, global), binding)| (global, binding)));
        if !resolved.is_empty() {
            bindings[start..].iter_mut().for_each(|(_, binding)| rename(binding, resolved));
        }
        Ok(())
    }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn rename(binding: &mut Binding, names: &FxHashMap<Global, Global>) {
    let rename = |global: &mut Global| *global = names.get(global).copied().unwrap_or(*global);
    match &mut binding.body {
        Body::Term(term) | Body::Lazy(term) => term.walk_values_mut(&mut |value| {
            if let Value::Global(global) = value {
                rename(global);
            }
        }),
        Body::Lua(raw) | Body::Statements(raw) => raw.pieces.iter_mut().for_each(|piece| {
            if let Piece::Global(global) = piece {
                rename(global);
            }
        }),
        Body::Slot => {}
    }
}
