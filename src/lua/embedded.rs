//! Loading and running chunks on the Lua 5.1 that is linked into the compiler.

use std::ffi::OsString;
use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use mlua::{Function, Lua, LuaString, Variadic};

use super::chunk::Chunk;
use super::error::Error;

const CHUNK_NAME: &str = "main.lua";

/// What a program wrote to stdout, and how it ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Captured {
    pub stdout: Vec<u8>,
    /// The error that stopped it, or the non-zero status that it gave to `os.exit`.
    pub failure: Option<String>,
}

impl From<mlua::Error> for Error {
    fn from(error: mlua::Error) -> Self {
        Error::Embedded { message: error.to_string() }
    }
}

/// Compiles the chunk without running it, unless it needs a newer Lua.
pub fn check(chunk: &Chunk) -> Result<(), Error> {
    if chunk.needs_newer_lua {
        return Ok(());
    }
    match load(&Lua::new(), &chunk.bytes) {
        Err(Error::DoesNotLoad { message, place }) => {
            Err(Error::DoesNotLoad { place: binding_at_fault(chunk, &message).unwrap_or(place), message })
        }
        other => other.map(drop),
    }
}

/// Runs Lua source as the `lua` command would, on this process's streams. `os.exit` ends the process with its
/// status. An uncaught error is [`Error::Raised`].
pub fn run(source: &[u8], arguments: &[OsString]) -> Result<(), Error> {
    let lua = standalone()?;
    let arguments = arguments.iter().map(|argument| lua.create_string(argument.as_encoded_bytes()));
    let arguments = arguments.collect::<mlua::Result<Variadic<LuaString>>>()?;
    let driver = lua.load(include_str!("embedded/run.lua"));
    match driver.call::<Option<LuaString>>((load(&lua, source)?, CHUNK_NAME, arguments))? {
        Some(message) => Err(Error::Raised { message: message.to_string_lossy() }),
        None => Ok(()),
    }
}

/// Runs Lua source and collects what it writes to stdout.
pub fn capture(source: &[u8]) -> Result<Captured, Error> {
    let lua = standalone()?;
    let driver = lua.load(include_str!("embedded/capture.lua"));
    let (stdout, failure) =
        driver.call::<(LuaString, Option<LuaString>)>((load(&lua, source)?, CHUNK_NAME))?;
    Ok(Captured { stdout: stdout.as_bytes().to_vec(), failure: failure.map(|text| text.to_string_lossy()) })
}

/// Lua as the `lua` command has it, and the clock that the runtime looks for in `moonegg_host`.
fn standalone() -> mlua::Result<Lua> {
    // SAFETY: the program gets `debug` and C modules, as under the `lua` command. It is the user's own code,
    // and the two callbacks that it can reach hold no state.
    let lua = unsafe { Lua::unsafe_new() };
    let now =
        lua.create_function(|_, ()| Ok(UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1e3))?;
    let sleep = lua.create_function(|_, milliseconds: f64| {
        thread::sleep(Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default());
        Ok(())
    })?;
    lua.globals().set("moonegg_host", lua.create_table_from([("now", now), ("sleep", sleep)])?)?;
    Ok(lua)
}

fn load(lua: &Lua, source: &[u8]) -> Result<Function, Error> {
    lua.load(source).set_name(format!("={CHUNK_NAME}")).into_function().map_err(|error| match error {
        mlua::Error::SyntaxError { message, .. } => {
            Error::DoesNotLoad { place: "the program".into(), message }
        }
        other => other.into(),
    })
}

/// Lua's messages start with `name:line:`.
fn binding_at_fault(chunk: &Chunk, message: &str) -> Option<String> {
    let line: usize = message.split(':').nth(1)?.parse().ok()?;
    let lines_before = chunk.bytes.split_inclusive(|&byte| byte == b'\n').take(line.checked_sub(1)?);
    let offset: usize = lines_before.map(<[u8]>::len).sum();
    chunk.bindings.iter().find(|(_, range)| range.contains(&offset)).map(|(global, _)| global.to_string())
}
