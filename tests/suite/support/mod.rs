//! Running the binary on the example projects, and its output on the Lua VMs.

mod build;
mod machine;
mod outcome;
mod project;
mod vm;

pub use build::{Build, within_budget};
pub use machine::{BINARY, is_installed, limited, names_in, read, repository, skipped};
pub use outcome::{Ran, assert_holds, check_all};
pub use project::Project;
pub use vm::{Vm, has_locale};
