//! The foreign imports that a program reaches and that have no Lua.

use std::fmt;
use std::path::PathBuf;

use miette::Diagnostic;

use crate::foreign::{self, Signatures, stub};
use crate::ir::Text;

/// What one module lacks.
#[derive(Debug)]
pub struct Missing {
    pub module: Text,
    pub source_file: PathBuf,
    /// Where a new file for it belongs.
    pub home: PathBuf,
    /// All of the module's foreign imports, in their order.
    pub imports: Vec<(Text, Need)>,
    /// Why the first of the needed ones was not found.
    pub cause: foreign::Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Supplied,
    Needed,
    /// It has no Lua either, but the program does not reach it.
    Unreached,
}

impl Missing {
    /// The project's file, if there is one that lacks exports.
    pub fn existing_file(&self) -> Option<&PathBuf> {
        let foreign::Error::MissingExport { path, .. } = &self.cause else { return None };
        Some(path)
    }

    /// The rows that its file lacks. A new file replaces the built-in one, so it has to pass on the rest.
    pub fn stub_rows(&self) -> String {
        let (module, signatures) = (self.module.to_string(), Signatures::read(&self.source_file));
        let rows = self.imports.iter().map(|(import, need)| match need {
            Need::Supplied if self.existing_file().is_some() => String::new(),
            Need::Supplied => stub::built_in(&module, &import.to_string()),
            Need::Needed | Need::Unreached => stub::unwritten(&module, &import.to_string(), &signatures),
        });
        rows.collect()
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "- {}", self.cause)?;
        for (title, wanted) in [("needed", Need::Needed), ("not reached", Need::Unreached)] {
            let imports = self.imports.iter().filter(|(_, need)| *need == wanted);
            let names: Vec<String> = imports.map(|(import, _)| import.to_string()).collect();
            if !names.is_empty() {
                write!(f, "\n  {title}: {}", names.join(", "))?;
            }
        }
        self.cause.help().map_or(Ok(()), |help| write!(f, "\n  {}", help.to_string().replace('\n', "\n  ")))
    }
}
