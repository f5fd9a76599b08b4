//! Reporting what a program raises under `--run`: a table with its fields, and the traceback in source terms.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use miette::{IntoDiagnostic, Result, WrapErr};

use super::vm::{self, Vm};
use crate::lua::Chunk;
use crate::source_map::{ChunkName, Rewriter, SourceMap};

const FIELDS: &str = include_str!("../runtime/shared/fields.lua");
const DRIVER: &str = include_str!("uncaught.lua");

/// The program has stderr to itself, so its report comes back at the end of its own file. Only a failure pays for a map.
pub fn run(vm: &Vm, chunk: &Chunk, arguments: &[OsString], folder: &Path) -> Result<ExitCode> {
    let mut script = vm::script(b"")?;
    let source = reporting(&chunk.bytes, script.path());
    script.write_all(&source).into_diagnostic().wrap_err("cannot write a temporary file")?;
    let status = vm.run(&script, arguments, folder)?;
    let mut written = Vec::new();
    script.read_to_end(&mut written).into_diagnostic().wrap_err("cannot read a temporary file")?;
    if let Some(end) = memchr::memchr(b'\n', &written) {
        let name = ChunkName { name: String::from_utf8_lossy(&written[..end]).into(), first_line: 1 };
        let report = Rewriter::new(&SourceMap::of(chunk), name, Some(&chunk.bytes)).text(&written[end + 1..]);
        io::stderr().write_all(&report).into_diagnostic()?;
    }
    Ok(status)
}

/// `program` with a handler around it. Its lines keep their numbers, and it sees no new name.
fn reporting(program: &[u8], report: &Path) -> Vec<u8> {
    let path: String = report.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\{byte}")).collect();
    let after = format!(
        "\nend\nlocal fields = function()\n{FIELDS}end\nlocal run = function(...)\n{DRIVER}end\n\
         run(program, fields().withFields, \"{path}\")\n"
    );
    [b"local program = function() ", program, after.as_bytes()].concat()
}
