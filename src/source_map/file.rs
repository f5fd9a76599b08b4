//! A map as a file: a standard source map, whose names are those of the enclosing declarations. The chains of inlined
//! calls are in a field of our own, which other tools skip.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;
use oxc_sourcemap::Token;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::frames::{FrameId, Frames};
use super::{Segment, SourceMap};
use crate::ir::{SourcePoint, Text};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("it is not a source map that moonegg wrote: {0}")]
    #[diagnostic(help("`moonegg --source-map` writes one beside the Lua file, as FILE.lua.map"))]
    Malformed(String),

    #[error("the Lua file beside it has changed since it was written")]
    #[diagnostic(help("build again with `--source-map`"))]
    Stale,
}

#[derive(Serialize, Deserialize)]
struct Extended {
    x_moonegg: Extension,
}

#[derive(Serialize, Deserialize)]
struct Extension {
    /// Of the Lua.
    checksum: u32,
    /// The source, the line, the column, the name and the caller of each frame. Lines and columns count from 1.
    frames: Vec<(usize, u32, u32, usize, Option<u32>)>,
    /// The frame of each segment.
    segments: Vec<u32>,
}

impl SourceMap {
    /// The map of `lua`, to be stored beside `lua_file`. Paths in the sources start from `folder`. Both are absolute.
    pub fn to_json(&self, lua: &[u8], lua_file: &Path, folder: &Path) -> String {
        let mut sources = IndexSet::<(Text, bool), FxBuildHasher>::default();
        let mut names = IndexSet::<Text, FxBuildHasher>::default();
        let frames = self.frames.0.iter().map(|frame| {
            let SourcePoint { file, line, column, function, is_built_in } = frame.point;
            let (source, name) = (sources.insert_full((file, is_built_in)).0, names.insert_full(function).0);
            (source, line.max(1), column.max(1), name, frame.caller.map(|caller| caller.0))
        });
        let frames: Vec<_> = frames.collect();
        let tokens = self.segments.iter().map(|segment| {
            let (source, line, column, name, _) = frames[segment.frame.0 as usize];
            Token::new(
                segment.line,
                segment.column,
                line - 1,
                column - 1,
                Some(source as u32),
                Some(name as u32),
            )
        });
        let source = |&(file, is_built_in): &(Text, bool)| match is_built_in {
            true => Some(file.to_string().into()),
            false => Some(path_between(folder, &folder.join(file.to_string())).into()),
        };
        let root = path_between(lua_file.parent().unwrap_or(folder), folder);
        let standard = oxc_sourcemap::SourceMap::new(
            lua_file.file_name().map(|name| name.to_string_lossy()),
            names.iter().map(|name| name.to_string().into()).collect(),
            (!root.is_empty()).then(|| Cow::from(root + "/")),
            sources.iter().map(source).collect(),
            Vec::new(),
            tokens.collect(),
            None,
        );
        let segments = self.segments.iter().map(|segment| segment.frame.0).collect();
        let own = Extended { x_moonegg: Extension { checksum: checksum(lua), frames, segments } };
        let (standard, own) =
            (standard.to_json_string(), serde_json::to_string(&own).expect("numbers serialize"));
        // One object with the fields of both.
        format!("{},{}\n", &standard[..standard.len() - 1], &own[1..])
    }

    /// Also gives the name of the Lua file. `lua` is that file, if it is at hand.
    pub fn from_json(json: &str, lua: Option<&[u8]>) -> Result<(SourceMap, String), Error> {
        let json = json.trim_start_matches('\u{feff}');
        let malformed = |problem: &dyn std::fmt::Display| Error::Malformed(problem.to_string());
        let Extended { x_moonegg: own } = serde_json::from_str(json).map_err(|error| malformed(&error))?;
        let standard = oxc_sourcemap::SourceMap::from_json_string(json).map_err(|error| malformed(&error))?;
        if lua.is_some_and(|lua| checksum(lua) != own.checksum) {
            return Err(Error::Stale);
        }
        let map =
            SourceMap::assemble(&standard, own).ok_or_else(|| malformed(&"an index is out of range"))?;
        Ok((map, standard.get_file().unwrap_or_default().into()))
    }

    fn assemble(standard: &oxc_sourcemap::SourceMap, own: Extension) -> Option<SourceMap> {
        let sources: Vec<Text> =
            standard.get_sources().map(|name| Text::new(name.unwrap_or_default())).collect();
        let names: Vec<Text> = standard.get_names().map(Text::new).collect();
        let mut frames = Frames::default();
        let known =
            |frames: &Frames, index: u32| ((index as usize) < frames.0.len()).then_some(FrameId(index));
        for (source, line, column, name, caller) in own.frames {
            let point = SourcePoint {
                file: *sources.get(source)?,
                line,
                column,
                function: *names.get(name)?,
                is_built_in: false,
            };
            let caller = match caller {
                Some(caller) => Some(known(&frames, caller)?),
                None => None,
            };
            frames.add(point, caller);
        }
        let segments = standard.get_tokens().zip(own.segments).map(|(token, frame)| {
            Some(Segment {
                line: token.get_dst_line(),
                column: token.get_dst_col(),
                frame: known(&frames, frame)?,
            })
        });
        Some(SourceMap { segments: segments.collect::<Option<_>>()?, frames })
    }
}

/// FNV-1a. A checkout may have changed the line endings.
fn checksum(lua: &[u8]) -> u32 {
    let bytes = lua.iter().filter(|&&byte| byte != b'\r');
    bytes.fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The relative URL that leads from one absolute path to another.
fn path_between(from: &Path, to: &Path) -> String {
    let (from, to) = (without_dots(from), without_dots(to));
    let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
    let up = from.iter().skip(shared).map(|_| "..".into());
    up.chain(to.iter().skip(shared).map(|name| name.to_string_lossy())).collect::<Vec<_>>().join("/")
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
    }
    plain
}
