//! The stages in their order: link, optimize, emit, and check that the result loads.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use miette::Diagnostic;
use thiserror::Error;

use crate::ir::lint::{self, LintError};
use crate::ir::{IntModel, Positions, Program};
use crate::link::{self, DefaultPack, EntryName};
use crate::optimize::{self, Optimized, Stats};
use crate::{lua, threads};

/// Everything that decides the output, besides the entry. The defaults are those of the command line.
#[derive(Clone, Debug)]
pub struct Options {
    /// The folder that holds `<Module.Name>/corefn.json`.
    pub ps_output: PathBuf,
    /// The folder in which purs ran, which the paths in CoreFn start from. Empty for the working directory.
    pub root: PathBuf,
    /// Where to look, in turn, for an FFI file that is not beside its module.
    pub foreign_paths: Vec<PathBuf>,
    /// A file of `@inline` directives.
    pub directives: Option<PathBuf>,
    pub default_directives: DefaultPack,
    pub ints: IntModel,
    /// `None` skips the e-graph.
    pub optimizer: Option<optimize::Settings>,
    pub lua: lua::Options,
    /// Kept for a [source map](crate::source_map). The Lua is the same either way.
    pub positions: Positions,
    /// Check the IR's invariants between the stages.
    pub lint: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            ps_output: "output".into(),
            root: PathBuf::new(),
            foreign_paths: vec!["foreign".into()],
            directives: None,
            default_directives: DefaultPack::default(),
            ints: IntModel::default(),
            optimizer: Some(optimize::Settings::default()),
            lua: lua::Options::default(),
            positions: Positions::default(),
            lint: false,
        }
    }
}

impl Options {
    /// These options, where the user's rules name each binding as the linker does: by the module that declares it.
    pub(crate) fn with_names_resolved(&self) -> Options {
        let (mut resolved, request) = (self.clone(), self.link_request_for(&[]));
        if let Some(settings) = &mut resolved.optimizer {
            let declaration = |global| Some(link::declaration_of(global, &request)?.global());
            settings
                .rules
                .resolve(declaration)
                .expect("the rules were read once, and only their names change");
        }
        resolved
    }

    /// What to link: the entry, and the functions that the rules may introduce.
    pub(crate) fn link_request(&self, entry: EntryName) -> link::Request {
        self.link_request_for(&[entry])
    }

    fn link_request_for(&self, entries: &[EntryName]) -> link::Request {
        link::Request {
            ps_output: self.ps_output.clone(),
            root: self.root.clone(),
            foreign_paths: self.foreign_paths.clone(),
            entries: entries.into(),
            directives: self.directives.clone(),
            default_directives: self.default_directives,
            ints: self.ints,
            positions: self.positions,
            also: Vec::new(),
            implied: self
                .optimizer
                .iter()
                .flat_map(|settings| settings.rules.introduced())
                .map(|(by, roots)| link::Implied { by: by.into(), roots: roots.into() })
                .collect(),
        }
    }
}

/// The result of a build.
#[derive(Debug)]
pub struct Compiled {
    /// The Lua file.
    pub chunk: lua::Chunk,
    /// The IR that it was made from.
    pub program: Program,
    pub stats: Stats,
    pub timings: Vec<(Stage, Duration)>,
    pub warnings: Vec<link::Warning>,
}

/// Dropping a term recurses as deeply as it nests, which the caller's stack may not allow.
impl Drop for Compiled {
    fn drop(&mut self) {
        threads::with_deep_stack(|| self.program.bindings.clear());
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Link,
    Optimize,
    Emit,
    Check,
}

impl Stage {
    pub const COUNT: u64 = Stage::Check as u64 + 1;

    pub fn name(self) -> &'static str {
        match self {
            Stage::Link => "link",
            Stage::Optimize => "optimize",
            Stage::Emit => "emit",
            Stage::Check => "check",
        }
    }
}

#[derive(Debug, Error, Diagnostic)]
pub enum Error {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Link(Box<link::Error>),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Lint(#[from] LintError),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Optimize(#[from] optimize::Error),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Lua(#[from] lua::Error),
}

/// Compiles an application (`Module.binding`) or a Lua module (`Module`).
///
/// The paths in the CoreFn are taken from [`Options::root`].
///
/// ```
/// std::env::set_current_dir("goldens")?;
/// let compiled = moonegg::compile("Example.Hello.main".parse()?, &moonegg::Options::default())?;
///
/// let ran = moonegg::lua::capture(&compiled.chunk.bytes)?;
/// assert_eq!(ran.stdout, b"Hello from PureScript, running on Lua!\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compile(entry: EntryName, options: &Options) -> Result<Compiled, Error> {
    compile_entries(&[entry], options, &|_| {})
}

/// Like [`compile()`], but calls `on_stage` as each stage begins.
pub fn compile_with_progress(
    entry: EntryName,
    options: &Options,
    on_stage: &(dyn Fn(Stage) + Sync),
) -> Result<Compiled, Error> {
    compile_entries(&[entry], options, on_stage)
}

/// Like [`compile_with_progress`]. Several modules make one file, which returns their tables by name.
pub fn compile_entries(
    entries: &[EntryName],
    options: &Options,
    on_stage: &(dyn Fn(Stage) + Sync),
) -> Result<Compiled, Error> {
    threads::with_deep_stack(|| {
        let options = &options.with_names_resolved();
        let mut build = Build { options, on_stage, timings: Vec::new() };
        let link = || link::link_with_warnings(&options.link_request_for(entries));
        let read_rules = || options.optimizer.iter().for_each(|settings| settings.rules.preload());
        let linked = build.stage(Stage::Link, || rayon::join(link, read_rules).0);
        let (program, warnings) = linked.map_err(|error| Error::Link(Box::new(error)))?;
        let mut compiled = build.finish(program)?;
        compiled.warnings = warnings;
        Ok(compiled)
    })
}

/// Compiles a program that is already IR.
pub fn compile_program(program: Program, options: &Options) -> Result<Compiled, Error> {
    threads::with_deep_stack(|| Build { options, on_stage: &|_| {}, timings: Vec::new() }.finish(program))
}

struct Build<'a> {
    options: &'a Options,
    on_stage: &'a (dyn Fn(Stage) + Sync),
    timings: Vec<(Stage, Duration)>,
}

impl Build<'_> {
    fn stage<T>(&mut self, stage: Stage, work: impl FnOnce() -> T) -> T {
        (self.on_stage)(stage);
        let start = Instant::now();
        let result = work();
        self.timings.push((stage, start.elapsed()));
        result
    }

    fn lint(&self, program: &Program) -> Result<(), LintError> {
        if self.options.lint { lint::program(program) } else { Ok(()) }
    }

    fn finish(mut self, program: Program) -> Result<Compiled, Error> {
        let options = self.options;
        self.lint(&program)?;
        let Optimized { program, stats } = match &options.optimizer {
            None => Optimized { program, stats: Stats::default() },
            Some(settings) => {
                let settings = optimize::Settings { lint: settings.lint || options.lint, ..settings.clone() };
                let optimized = self.stage(Stage::Optimize, || optimize::optimize(program, &settings))?;
                self.lint(&optimized.program)?;
                optimized
            }
        };
        let spare_bytes = options.optimizer.as_ref().map(|_| stats.spare_bytes());
        let chunk =
            self.stage(Stage::Emit, || lua::emit(&program, &lua::Options { spare_bytes, ..options.lua }))?;
        self.stage(Stage::Check, || lua::check(&chunk))?;
        Ok(Compiled { chunk, program, stats, timings: self.timings, warnings: Vec::new() })
    }
}
