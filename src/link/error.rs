//! Why a program could not be linked.

use std::io;
use std::path::PathBuf;

use miette::Diagnostic;

use super::EntryName;
use super::missing::Missing;
use crate::corefn::{self, Name};
use crate::ir::Text;
use crate::{directives, foreign};

#[derive(Debug, thiserror::Error, Diagnostic)]
pub enum Error {
    #[error("the output folder {} does not exist", folder.display())]
    #[diagnostic(help("run `spago build` first, or name purs's output folder with `--ps-output DIR`"))]
    NoOutput { folder: PathBuf },

    #[error("cannot read the output folder {}: {cause}", folder.display())]
    #[diagnostic(help("check that it is a folder that you may read"))]
    UnreadableOutput { folder: PathBuf, cause: io::Error },

    #[error("{} holds no corefn.json", folder.display())]
    #[diagnostic(help(
        "build with CoreFn: set `workspace.backend.cmd: moonegg` in spago.yaml and run `spago build`, \
         or run `purs compile --codegen corefn`"
    ))]
    NoCoreFn { folder: PathBuf },

    #[error("there is no module {module} in {}", folder.display())]
    #[diagnostic(help("{}", suggest(nearest, "run `spago build`, or choose a module with `--entry`")))]
    UnknownModule { module: Text, folder: PathBuf, nearest: Vec<String> },

    #[error("the entry {name} does not exist: {source_path} has no binding `{}`", name.item)]
    #[diagnostic(help("{}", suggest(nearest, "choose a top-level binding with `--entry Module.binding`")))]
    UnknownEntry { name: Name, source_path: String, nearest: Vec<String> },

    #[error("{user} uses {name}, which {} does not define in that form", folder.display())]
    #[diagnostic(help("the folder is out of date or incomplete: delete it and run `spago build` again"))]
    Stale { user: Name, name: Name, folder: PathBuf },

    #[error("{source_path}: the exports `{first}` and `{second}` would both have the Lua key `{key}`")]
    #[diagnostic(help("rename one of them, or leave it out of the export list"))]
    ExportCollision { source_path: String, first: Text, second: Text, key: Text },

    #[error("the application {0} cannot share a file with other entries")]
    #[diagnostic(help("only modules can: build each application on its own"))]
    SharedApplication(Name),

    #[error("some foreign imports have no Lua:\n{}", joined(missing, "\n"))]
    #[diagnostic(help("`moonegg stubs {}` writes them for you to fill in", joined(entries, " ")))]
    MissingFfi { missing: Vec<Missing>, entries: Vec<EntryName> },

    #[error(transparent)]
    #[diagnostic(transparent)]
    CoreFn(#[from] corefn::Error),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Directive(#[from] directives::Error),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Foreign(#[from] foreign::Error),
}

fn suggest(nearest: &[String], otherwise: &str) -> String {
    match nearest {
        [] => otherwise.into(),
        _ => format!("did you mean {}? Otherwise {otherwise}", nearest.join(" or ")),
    }
}

fn joined(items: &[impl ToString], separator: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}
