//! `moonegg lua`: runs a file on the embedded Lua 5.1.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use miette::{Result, miette};

use super::files;
use crate::lua;

#[derive(clap::Args)]
#[group(id = "lua-file")]
pub struct Args {
    /// The Lua file, and its arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_name = "FILE")]
    words: Vec<OsString>,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let (file, arguments) = args.words.split_first().expect("clap requires the file");
    match lua::run(&files::read(Path::new(file))?, arguments) {
        Ok(()) => Ok(ExitCode::SUCCESS),
        Err(lua::Error::DoesNotLoad { message, .. }) => Err(miette!(
            help = "for syntax that Lua 5.1 lacks, name another VM with `--lua COMMAND`",
            "the embedded Lua cannot load the program: {message}"
        )),
        Err(error) => Err(error.into()),
    }
}
