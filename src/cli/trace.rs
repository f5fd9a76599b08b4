//! `moonegg trace`: rewrites a traceback, a profile or any other text through a source map.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::{IntoDiagnostic, Result, WrapErr, bail};

use super::{files, terminal};
use crate::input;
use crate::source_map::{ChunkName, Rewriter, SourceMap};

const EXTENSION: &str = "map";

#[derive(clap::Args)]
#[group(id = "traced-text")]
pub struct Args {
    /// The text [default: stdin]
    file: Option<PathBuf>,

    /// The source map, or the Lua file that it lies beside
    #[arg(long, value_name = "FILE", default_value = "main.lua.map")]
    map: PathBuf,

    /// What the host calls the Lua, such as `user_script` in Redis [default: the Lua file's name]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    chunk_name: Option<String>,

    /// The line at which the Lua starts, if it was pasted into another file
    #[arg(long, value_name = "N", default_value_t = 1)]
    first_line: u32,
}

pub fn map_beside(lua_file: &Path) -> PathBuf {
    lua_file.with_added_extension(EXTENSION)
}

pub fn main(args: Args) -> Result<ExitCode> {
    let is_lua = args.map.extension().is_some_and(|extension| extension == "lua");
    let path = if is_lua { map_beside(&args.map) } else { args.map };
    if let Ok(false) = input::exists(&path) {
        bail!(
            help = "build with `--source-map`, or name the map with `--map FILE`",
            "there is no {}",
            path.display()
        );
    }
    let lua_file = Some(path.with_extension("")).filter(|file| *file != path && file.is_file());
    let lua = lua_file.map(|file| files::read(&file)).transpose()?;
    let read = SourceMap::from_json(&files::read_text(&path)?, lua.as_deref());
    let (map, name) = read.wrap_err_with(|| format!("cannot use {}", path.display()))?;
    let name = args.chunk_name.unwrap_or(name);
    let chunk = ChunkName { name: name.clone(), first_line: args.first_line };
    let mut rewriter = Rewriter::new(&map, chunk, lua.as_deref());

    let file = args.file.filter(|file| file != "-");
    let cannot_read = || format!("cannot read {}", file.as_deref().unwrap_or("stdin".as_ref()).display());
    let mut text: Box<dyn BufRead> = match &file {
        Some(file) => {
            Box::new(BufReader::new(File::open(file).into_diagnostic().wrap_err_with(cannot_read)?))
        }
        None => Box::new(io::stdin().lock()),
    };
    // Line by line, so that it can follow a log.
    let mut line = Vec::new();
    while text.read_until(b'\n', &mut line).into_diagnostic().wrap_err_with(cannot_read)? > 0 {
        terminal::print(rewriter.line(&line))?;
        line.clear();
    }
    if !rewriter.has_rewritten() {
        eprintln!(
            "note: the text names no line of {name}. A profile needs lines, as `luajit -jp=l` gives them, and \
             `--chunk-name` says what else the host calls the Lua"
        );
    }
    Ok(ExitCode::SUCCESS)
}
