//! The flags that decide the generated code, shared by every command that compiles.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use miette::Result;

use super::optimizer_flags::{OptimizerFlags, with_default};
use super::workspace::Workspace;
use crate::Options;
use crate::ir::IntModel;
use crate::link::DefaultPack;
use crate::lua::{self, Target};

/// From CoreFn to Lua.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct CompileFlags {
    #[command(flatten)]
    pub input: InputFlags,
    #[command(flatten)]
    code: CodeFlags,
}

/// From CoreFn to IR.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputFlags {
    /// The folder that holds each module's corefn.json [default: output]
    #[arg(long, visible_alias = "output", value_name = "DIR")]
    ps_output: Option<PathBuf>,

    /// Where to look for an FFI file that is not beside its module (repeatable) [default: foreign]
    #[arg(long, value_name = "DIR")]
    foreign_path: Vec<PathBuf>,

    /// A file of @inline directives
    #[arg(long, value_name = "FILE")]
    directives: Option<PathBuf>,

    /// Leave out the directives that ship with the compiler
    #[arg(long)]
    no_default_directives: bool,

    /// What an Int is [default: wrap]
    #[arg(long = "int", value_name = "MODEL")]
    ints: Option<IntModel>,
}

/// From IR to Lua.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Generated code")]
pub struct CodeFlags {
    /// The VMs that the output has to run on [default: portable]
    #[arg(long)]
    target: Option<Target>,

    #[command(flatten)]
    optimizer: OptimizerFlags,

    #[arg(long, value_name = "N", help = with_default("The VM's limit on locals", lua::Options::default().max_locals))]
    max_locals: Option<NonZeroUsize>,

    #[arg(long, value_name = "N", help = with_default("The VM's limit on upvalues", lua::Options::default().max_upvalues))]
    max_upvalues: Option<NonZeroUsize>,

    /// Check the IR's invariants between the stages
    #[arg(long)]
    lint_ir: bool,
}

impl CompileFlags {
    pub fn options(&self) -> Result<Options> {
        Ok(self.input.applied_to(self.code.options()?))
    }
}

impl InputFlags {
    pub fn workspace(&self) -> Option<Workspace> {
        Workspace::find(self.ps_output.as_deref())
    }

    /// The folder that the paths in CoreFn, and the default paths, start from.
    pub fn root(&self) -> PathBuf {
        self.workspace().map(|workspace| workspace.root).unwrap_or_default()
    }

    pub fn applied_to(&self, options: Options) -> Options {
        let root = self.root();
        Options {
            ps_output: self.ps_output.clone().unwrap_or(root.join(options.ps_output)),
            foreign_paths: match self.foreign_path.as_slice() {
                [] => options.foreign_paths.iter().map(|folder| root.join(folder)).collect(),
                given => given.into(),
            },
            root,
            directives: self.directives.clone(),
            default_directives: if self.no_default_directives {
                DefaultPack::Disabled
            } else {
                DefaultPack::Enabled
            },
            ints: self.ints.unwrap_or_default(),
            ..options
        }
    }
}

impl CodeFlags {
    pub fn options(&self) -> Result<Options> {
        let lua = lua::Options::default();
        Ok(Options {
            optimizer: self.optimizer.settings()?,
            lua: lua::Options {
                target: self.target.unwrap_or(lua.target),
                max_locals: self.max_locals.map_or(lua.max_locals, NonZeroUsize::get),
                max_upvalues: self.max_upvalues.map_or(lua.max_upvalues, NonZeroUsize::get),
                ..lua
            },
            lint: self.lint_ir,
            ..Options::default()
        })
    }
}
