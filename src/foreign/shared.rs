//! The files that the built-in modules share: `moonegg.import("units").length` is `Moonegg.Units.length`.

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::error::Error;
use super::intrinsic::SHARED_PREFIX;
use super::lifting::Lifting;
use super::module::{Module, Origin};
use super::source::Source;
use super::split;
use crate::ir::Global;
use crate::runtime;

/// A shared file may mention other shared files, and is initialised before whatever mentions it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedExport {
    /// `Moonegg.Units`
    pub module: &'static str,
    /// `length`
    pub name: &'static str,
}

impl SharedExport {
    /// The shared export that `global` names, if it names one.
    pub fn of(global: Global) -> Option<SharedExport> {
        let (module, name) = str::from_utf8(global.0.as_bytes()).ok()?.rsplit_once('.')?;
        (module.starts_with(SHARED_PREFIX) && !name.contains('$')).then_some(SharedExport { module, name })
    }

    /// Loads its file, which is parsed once per process.
    pub fn load(self, lifting: Lifting) -> Result<&'static Module, Error> {
        type Loaded = FxHashMap<(&'static str, Lifting), &'static Module>;
        static LOADED: LazyLock<Mutex<Loaded>> = LazyLock::new(Default::default);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (self.module, lifting);
        if let Some(module) = loaded.get(&key) {
            return Ok(module);
        }
        let file = self.module.trim_start_matches(SHARED_PREFIX).to_ascii_lowercase();
        let text = runtime::shared(&file).ok_or(Error::MissingShared(file))?;
        let module = split::split(self.module, Origin::Shared, Source::built_in(self.module, text), lifting)?;
        Ok(*loaded.entry(key).or_insert(Box::leak(Box::new(module))))
    }
}
