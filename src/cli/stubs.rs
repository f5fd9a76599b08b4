//! `moonegg stubs`: writes a Lua file to fill in for each module that lacks one.

use std::process::ExitCode;

use miette::Result;

use super::flags::InputFlags;
use super::{build, files, last_build, terminal};
use crate::link::{self, EntryName, Missing};
use crate::{Options, threads};

#[derive(clap::Args)]
#[group(id = "stubs")]
pub struct Args {
    /// Applications or modules [default: Main.main]
    #[arg(value_name = "ENTRY")]
    entries: Vec<EntryName>,

    #[command(flatten)]
    input: InputFlags,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let last = if args.input == InputFlags::default() { last_build::resume()? } else { None };
    let input = last.as_ref().map_or(&args.input, |last| &last.flags.input);
    let options = input.applied_to(Options { optimizer: None, ..Options::default() });
    let mut lacks_any = false;
    for entry in build::or_default(&args.entries) {
        match threads::with_deep_stack(|| link::link(&options.link_request(entry)).map(drop)) {
            Err(link::Error::MissingFfi { missing, .. }) => {
                missing.iter().try_for_each(supply)?;
                lacks_any = true;
            }
            linked => linked?,
        }
    }
    if !lacks_any {
        eprintln!("No foreign import is missing.");
    }
    Ok(ExitCode::SUCCESS)
}

fn supply(missing: &Missing) -> Result<()> {
    let rows = missing.stub_rows();
    if let Some(path) = missing.existing_file() {
        return terminal::print(format!("-- Add to the table that {} returns:\n{rows}", path.display()));
    }
    files::create(
        &missing.home,
        format!("-- The foreign imports of {}.\nreturn {{\n{rows}}}\n", missing.module),
    )?;
    eprintln!("Wrote {}", missing.home.display());
    Ok(())
}
