//! What can be wrong with an FFI file.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use miette::{NamedSource, SourceSpan};

use crate::ir::Text;

#[derive(Clone, Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("{module} has foreign imports, but no Lua file")]
    #[diagnostic(help("add one of these files:{}", list(candidates)))]
    NotFound { module: String, candidates: Vec<PathBuf> },

    #[error("cannot read {}: {cause}", path.display())]
    #[diagnostic(help("{}", advice(cause)))]
    Unreadable { path: PathBuf, cause: Arc<io::Error> },

    #[error("{}:{line}: {problem}", code.name())]
    Invalid {
        problem: String,
        line: usize,
        #[source_code]
        code: Arc<NamedSource<String>>,
        #[label]
        span: SourceSpan,
        #[help]
        help: String,
    },

    #[error("{} does not export `{name}`, a foreign import of {module}", path.display())]
    MissingExport {
        module: String,
        name: String,
        path: PathBuf,
        #[help]
        help: String,
    },

    #[error("the built-in runtime leaves out `{module}.{name}`, which {package} imports")]
    #[diagnostic(help(
        "docs/runtime.md lists what is left out. Write the module's foreign imports in Lua, in one of these files:{}",
        list(candidates)
    ))]
    MissingBuiltIn { module: String, name: String, package: String, candidates: Vec<PathBuf> },

    #[error("{place}: there is no file `{file}` to import")]
    #[diagnostic(help("add one of these files:{}", list(candidates)))]
    ImportNotFound { place: String, file: Text, candidates: Vec<PathBuf> },

    #[error("{place}: {} does not export `{name}`", path.display())]
    #[diagnostic(help("add it to the table that the file returns"))]
    ImportLacksExport { place: String, path: PathBuf, name: Text },

    #[error("{place}: this import leads back to its own file")]
    #[diagnostic(help("move what the files share into one that imports none of them"))]
    ImportCycle { place: String },

    #[error("the built-in runtime has no shared `{0}`")]
    #[diagnostic(help(
        "check the name, if a `moonegg.import` of yours asks for it. Otherwise this is a fault in moonegg"
    ))]
    MissingShared(String),
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::FileTooLarge => "move the bulk of it to a Lua module, and `require` that",
        _ => "check that it is a file that you may read",
    }
}

fn list(paths: &[PathBuf]) -> String {
    paths.iter().flat_map(|path| ["\n  ".into(), path.to_string_lossy()]).collect()
}
