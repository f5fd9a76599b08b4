//! What can be wrong with an FFI file.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use miette::{NamedSource, SourceSpan};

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
        help: &'static str,
    },

    #[error("{} does not export `{name}`, a foreign import of {module}", path.display())]
    MissingExport {
        module: String,
        name: String,
        path: PathBuf,
        #[help]
        help: String,
    },

    #[error("the built-in runtime lacks `{module}.{name}`, which {package} imports")]
    #[diagnostic(help(
        "write the module's foreign imports in Lua, in one of these files:{}",
        list(candidates)
    ))]
    MissingBuiltIn { module: String, name: String, package: String, candidates: Vec<PathBuf> },

    #[error("the built-in runtime has no shared `{0}`")]
    #[diagnostic(help("this is a fault in moonegg; a Lua file of your own for the module avoids it"))]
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
