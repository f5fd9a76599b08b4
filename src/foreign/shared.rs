//! The files that the built-in modules share: `moonegg.import("units").length` is `Moonegg.Units.length`.

use std::sync::{LazyLock, Mutex, PoisonError};

use once_cell::sync::OnceCell;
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
        /// Filled outside the lock on all slots, so that different files load at once.
        type Slot = &'static OnceCell<Module>;
        static SLOTS: LazyLock<Mutex<FxHashMap<(&str, Lifting), Slot>>> = LazyLock::new(Default::default);
        let mut slots = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = *slots.entry((self.module, lifting)).or_insert_with(|| Box::leak(Box::default()));
        drop(slots);
        slot.get_or_try_init(|| {
            let file = self.module.trim_start_matches(SHARED_PREFIX).to_ascii_lowercase();
            let text = runtime::shared(&file).ok_or(Error::MissingShared(file))?;
            split::split(self.module, Origin::Shared, Source::built_in(self.module, text), lifting)
        })
    }
}
