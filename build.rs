//! Lists the Lua files under `src/runtime/`, which the compiler embeds.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const RUNTIME: &str = "src/runtime";

fn lua_files(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            lua_files(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "lua") {
            files.push(path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={RUNTIME}");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(RUNTIME);
    let mut files = Vec::new();
    lua_files(&root, &mut files)?;
    files.sort();

    let mut rows = String::new();
    for file in files {
        let stem = file.strip_prefix(&root)?.with_extension("");
        let parts: Vec<_> = stem.iter().map(|part| part.to_string_lossy()).collect();
        let (name, folders) = parts.split_last().ok_or("a file has no name")?;
        rows += &format!("File {{ folders: &{folders:?}, name: {name:?}, text: include_str!({file:?}) }},\n");
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("runtime_files.rs"), format!("&[\n{rows}]\n"))?)
}
