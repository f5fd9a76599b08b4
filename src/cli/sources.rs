//! What the `.purs` files say about a module, where its CoreFn is absent or may be left over.

use std::fs;
use std::path::Path;

use crate::Options;
use crate::corefn::Module;
use crate::foreign::without_comments;
use crate::input::{self, MAX_MEBIBYTES};
use crate::ir::Text;

/// Whether the module has CoreFn but no source any more. purs never deletes what it has written.
pub fn is_left_over(module: Text, options: &Options) -> bool {
    let corefn = options.ps_output.join(module.to_string()).join("corefn.json");
    let Ok(Module { source_file, .. }) = Module::read(&corefn, &options.root) else { return false };
    let modified = |file: &Path| file.metadata().and_then(|metadata| metadata.modified()).ok();
    matches!(input::exists(&source_file), Ok(false))
        || modified(&source_file) > modified(&corefn)
            && declared_in(&source_file).is_some_and(|declared| declared != module)
}

/// Whether a file in or under `folder` declares the module.
pub fn is_declared_under(folder: &Path, module: Text) -> bool {
    fs::read_dir(folder.join(".")).into_iter().flatten().flatten().any(|entry| {
        let (path, name) = (entry.path(), entry.file_name());
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let is_searched = !name.as_encoded_bytes().starts_with(b".") && name != "node_modules";
            is_searched && is_declared_under(&path, module)
        } else {
            path.extension().is_some_and(|extension| extension == "purs")
                && declared_in(&path) == Some(module)
        }
    })
}

fn declared_in(source: &Path) -> Option<Text> {
    let code = without_comments(&input::text(source, MAX_MEBIBYTES).ok()?);
    let mut words =
        code.split(|next: char| next.is_whitespace() || next == '(').filter(|word| !word.is_empty());
    words.find(|&word| word == "module").and(words.next()).map(Text::new)
}
