//! Loads each module when it is first needed, from any thread.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use once_cell::sync::OnceCell;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Error, Request};
use crate::corefn::{self, Expr, Name};
use crate::directives::{Header, IgnoredPragma, Sources, Subject};
use crate::foreign::{self, Lifting, Opaque};
use crate::input;
use crate::ir::{Ctor, CtorDecl, DataType, Directive, Global, Text};
use crate::misspelling::nearest;

/// A module, indexed for linking.
pub struct Unit {
    pub module: corefn::Module,
    items: FxHashMap<Text, Item>,
    constructors: FxHashMap<Text, Ctor>,
    header: Header,
    ffi: OnceCell<foreign::Module>,
}

/// A position among a module's declarations or among its foreign imports.
#[derive(Clone, Copy, Debug)]
pub enum Item {
    Declared(usize),
    Foreign(usize),
}

impl Unit {
    fn new(module: corefn::Module) -> Result<Unit, Error> {
        let declared = module.declarations.iter().enumerate().map(|(i, item)| (item.name, Item::Declared(i)));
        let foreign = module.foreign.iter().enumerate().map(|(i, &name)| (name, Item::Foreign(i)));
        let mut unit = Unit {
            items: declared.chain(foreign).collect(),
            constructors: constructors(&module)?,
            header: Header::default(),
            ffi: OnceCell::new(),
            module,
        };
        unit.header = Header::read(&unit.module, |name| unit.subject(name))?;
        Ok(unit)
    }

    pub fn item(&self, name: Text) -> Option<Item> {
        self.items.get(&name).copied()
    }

    pub fn constructor(&self, name: Text) -> Option<Ctor> {
        self.constructors.get(&name).copied()
    }

    pub fn expression(&self, position: usize) -> Result<&Expr, Error> {
        Ok(self.module.expression(&self.module.declarations[position])?)
    }

    pub fn subject(&self, name: Text) -> Result<Option<Subject<'_>>, Error> {
        Ok(match self.item(name) {
            Some(Item::Declared(position)) => Some(Subject::Declared(self.expression(position)?)),
            Some(Item::Foreign(_)) => Some(Subject::Foreign),
            None => None,
        })
    }
}

fn constructors(module: &corefn::Module) -> Result<FxHashMap<Text, Ctor>, Error> {
    let mut types: FxHashMap<Text, Vec<CtorDecl>> = FxHashMap::default();
    for declaration in &module.declarations {
        let name = declaration.name;
        // The name rules most declarations out without decoding them.
        if !name.as_bytes().first().is_some_and(u8::is_ascii_lowercase)
            && let Expr::Constructor { data, arity } = *module.expression(declaration)?
        {
            types.entry(data).or_default().push(CtorDecl { name, arity });
        }
    }
    let types = types.into_iter().map(|(name, ctors)| DataType { module: module.name, name, ctors }.intern());
    Ok(types.flat_map(DataType::constructors).map(|ctor| (ctor.name(), ctor)).collect())
}

/// Filled outside the lock on all slots, so that different modules load at once.
type Slot = Arc<OnceCell<Arc<Unit>>>;

pub struct Modules<'a> {
    pub request: &'a Request,
    pub lifting: Lifting,
    directives: Sources,
    slots: Mutex<FxHashMap<Text, Slot>>,
}

impl<'a> Modules<'a> {
    pub fn new(request: &'a Request, opaque: Opaque) -> Result<Self, Error> {
        let directives = Sources::load(request.directives.as_deref(), request.default_directives)?;
        let lifting = Lifting { ints: request.ints, opaque, positions: request.positions };
        Ok(Modules { request, lifting, directives, slots: Mutex::default() })
    }

    pub fn load(&self, module: Text) -> Result<Arc<Unit>, Error> {
        self.load_if_built(module)?.ok_or_else(|| self.missing(module))
    }

    /// `None` if the module has no file, as those that purs itself defines have not.
    pub fn load_if_built(&self, module: Text) -> Result<Option<Arc<Unit>>, Error> {
        let slot = self.slot(module);
        if slot.get().is_none() && input::exists(&self.file(module)).is_ok_and(|exists| !exists) {
            return Ok(None);
        }
        let read = || Unit::new(corefn::Module::read(&self.file(module), &self.request.root)?).map(Arc::new);
        slot.get_or_try_init(read).cloned().map(Some)
    }

    /// The module, if something has needed it.
    pub fn loaded(&self, module: Text) -> Option<Arc<Unit>> {
        self.slot(module).get().cloned()
    }

    /// The top-level name that `global` spells, if the project has it, along with any FFI that it is.
    pub fn find(&self, global: Global) -> Option<Name> {
        let name = name_of(global)?;
        let unit = self.load_if_built(name.module).ok()??;
        if let Item::Foreign(_) = unit.item(name.item)? {
            self.ffi(&unit).ok()?.export(&name.item.to_string()).ok()?;
        }
        Some(name)
    }

    pub fn ffi<'u>(&self, unit: &'u Unit) -> Result<&'u foreign::Module, foreign::Error> {
        unit.ffi.get_or_try_init(|| self.load_ffi(unit))
    }

    fn load_ffi(&self, unit: &Unit) -> Result<foreign::Module, foreign::Error> {
        foreign::load(&foreign::Site {
            module: &unit.module.name.to_string(),
            foreign: &unit.module.foreign,
            imports: &unit.module.imports,
            location: foreign::Location {
                module_path: &unit.module.source_path,
                root: &self.request.root,
                foreign_paths: &self.request.foreign_paths,
            },
            lifting: self.lifting,
        })
    }

    pub fn directives(&self, unit: &Unit, name: Name, subject: Subject) -> Vec<Directive> {
        self.directives.resolve(&unit.header, name, subject)
    }

    /// Takes on the pragmas that the loaded modules have for each other's bindings, and gives their targets.
    pub fn adopt_pragmas(&mut self) -> FxHashSet<Name> {
        let mut units = self.units();
        // The user's own come last, and so win.
        units.sort_by_key(|unit| !unit.module.is_installed());
        units.iter().flat_map(|unit| self.directives.adopt(&unit.header)).collect()
    }

    pub fn ignored_pragmas(&self) -> impl Iterator<Item = IgnoredPragma> {
        self.units().into_iter().flat_map(|unit| unit.header.ignored.clone())
    }

    /// The loaded modules, by name.
    fn units(&self) -> Vec<Arc<Unit>> {
        let mut names: Vec<Text> =
            self.slots.lock().unwrap_or_else(PoisonError::into_inner).keys().copied().collect();
        names.sort_by_key(|name| name.as_bytes());
        names.into_iter().filter_map(|name| self.loaded(name)).collect()
    }

    pub fn stale(&self, user: Name, name: Name) -> Error {
        Error::Stale { user, name, folder: self.request.ps_output.clone() }
    }

    pub fn into_units(self) -> impl Send + 'static {
        self.slots
    }

    fn slot(&self, module: Text) -> Slot {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(module).or_default().clone()
    }

    fn file(&self, module: impl ToString) -> PathBuf {
        self.request.ps_output.join(module.to_string()).join("corefn.json")
    }

    /// Explains why a module has no file.
    fn missing(&self, module: Text) -> Error {
        let folder = self.request.ps_output.clone();
        let entries = match fs::read_dir(&folder) {
            Ok(entries) => entries,
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Error::NoOutput { folder },
            Err(cause) => return Error::UnreadableOutput { folder, cause },
        };
        let names: Vec<String> =
            entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let wanted = module.to_string();
        if names.contains(&wanted) {
            return Error::NoCoreFn { folder: folder.join(wanted) };
        }
        let mut built = names.into_iter().filter(|name| self.file(name).exists()).peekable();
        match built.peek() {
            Some(_) => Error::UnknownModule { module, folder, nearest: nearest(&wanted, built) },
            None => Error::NoCoreFn { folder },
        }
    }
}

pub fn name_of(global: Global) -> Option<Name> {
    let spelling = global.to_string();
    let (module, item) = spelling.rsplit_once('.')?;
    Some(Name { module: Text::new(module), item: Text::new(item) })
}
