//! The back end: from a [`Program`] to one Lua file.
//!
//! ```lisp
//! (define Main.abs (lambda (x) (if (lt x 0.0) (neg x) x)))
//! ```
//!
//! becomes
//!
//! ```lua
//! local function Main_abs(x)
//!   if x < 0.0 then return -x end
//!   return x
//! end
//! ```
//!
//! `boundary` decides what meeting other Lua code costs. `bindings` takes each binding on its own through `prepare`, `hoist`, `limits`, `lower` and `tidy`. Then
//! `placement` gives the top-level variables their places, and `print` writes the text.

mod ast;
mod bindings;
mod boundary;
mod embedded;
mod facts;
mod helpers;
mod hoist;
mod limits;
mod lower;
mod mentions;
mod names;
mod parts;
mod placement;
mod prepare;
mod print;
mod tags;
#[cfg(test)]
mod tests;
mod tidy;
mod wraps;

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;

pub use embedded::{Captured, capture, check, run};
pub use print::marks::Mark;

use self::ast::Symbol;
use self::bindings::Group;
use self::facts::Facts;
use self::limits::Limits;
use self::lower::Setting;
use self::placement::Placement;
use self::tags::Tags;
use self::wraps::TestedWraps;
use crate::ir::{Body, Entry, Global, Labels, Prim, Program, Term, Value, VarSupply};

/// The VMs that the output has to run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Lua 5.1 to 5.4, and LuaJIT.
    #[default]
    Portable,
    /// LuaJIT, with `goto` and the `bit` library.
    Luajit,
    /// Lua 5.4, with `goto` and the integer operators.
    Lua54,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub target: Target,
    /// The most locals that one function may have in scope.
    pub max_locals: usize,
    /// The most upvalues that one function may have.
    pub max_upvalues: usize,
    /// How much a faster but longer spelling may add, if that is bounded.
    pub spare_bytes: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Options { target: Target::default(), max_locals: 200, max_upvalues: 60, spare_bytes: None }
    }
}

/// A Lua file.
#[derive(Debug)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// The lines of each binding, in order. Declarations, helpers and the entry lie between the ranges.
    pub bindings: Vec<(Global, Range<usize>)>,
    /// The source positions of its text, in order. There are none if the program has none.
    pub marks: Vec<Mark>,
    /// Lua 5.1 cannot run it, because of the target or of a project's FFI.
    pub needs_newer_lua: bool,
    groups: Vec<Group>,
}

impl Chunk {
    /// The syntax tree, for people to read.
    pub fn dump_ast(&self) -> String {
        let definitions = self.groups.iter().flat_map(|group| &group.definitions);
        definitions
            .map(|definition| format!("{:?} = {:#?}\n", definition.symbol, definition.source))
            .collect()
    }
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("{flag} {given} is too low: generated code needs at least {least}")]
    #[diagnostic(help("raise it, or leave it out"))]
    LimitTooLow { flag: &'static str, given: usize, least: usize },

    #[error("{name} is used, but the program does not define it")]
    #[diagnostic(help("--lint-ir says where it is used"))]
    Undefined { name: Global },

    #[error("the Lua generated for {place} does not load: {message}")]
    #[diagnostic(help(
        "if this is foreign code, it passes a limit of Lua 5.1: split it up. Otherwise it is a fault in \
         moonegg: please report it, and meanwhile try -O0 or `@inline never` on the binding"
    ))]
    DoesNotLoad { place: String, message: String },

    #[error("the program failed: {message}")]
    Raised { message: String },

    #[error("the embedded Lua failed: {message}")]
    Embedded { message: String },
}

/// Lowers and prints a program.
pub fn emit(program: &Program, options: &Options) -> Result<Chunk, Error> {
    let settled = boundary::settle(program, options.target);
    let facts = Facts::of(&settled.program);
    let (tags, null_labels) = (Tags::of(&settled), &settled.null_labels);
    let setting = Setting {
        facts: &facts,
        tags,
        null_labels,
        target: options.target,
        tested_wraps: TestedWraps::within(options.spare_bytes, &facts),
        limits: Limits::new(options)?,
    };
    let mut groups = lower_bindings(setting);
    groups.push(Group::entry(setting, entry_term(&facts)));
    groups.splice(..0, support(setting, &groups)?);

    let placement = Placement::of(&groups, setting.limits);
    let print::Printed { bytes, bindings, marks } = print::chunk(&facts, &groups, &placement);
    let mut foreign = groups.iter().flat_map(|group| &group.definitions).filter_map(|each| each.raw());
    let needs_newer_lua = options.target != Target::Portable || foreign.any(|raw| raw.needs_newer_lua);
    Ok(Chunk { bytes, bindings, marks, needs_newer_lua, groups })
}

/// All the initialisers of a run of lazy bindings are defined before the first is forced.
fn lower_bindings(setting: Setting) -> Vec<Group> {
    let is_lazy = |body: &Body| matches!(body, Body::Lazy(_));
    let bindings: Vec<_> = (setting.facts.program.bindings.iter().enumerate())
        .map(|(index, (&name, binding))| (index, name, &binding.body))
        .collect();
    let runs = bindings.par_chunk_by(|first, second| is_lazy(first.2) && is_lazy(second.2));
    runs.flat_map_iter(|run| {
        let defined = run.iter().map(|&(_, name, body)| Group::lower(setting, name, body, run[0].0));
        defined.chain(run.iter().filter(|each| is_lazy(each.2)).map(|each| Group::force(setting, each.1)))
    })
    .filter(|group| !group.definitions.is_empty())
    .collect()
}

fn entry_term(facts: &Facts) -> Term {
    let mention = |name: Global| {
        Value::Global(facts.program.bindings.get(&name).map_or(name, |binding| name.at(binding.pos)))
    };
    match &facts.program.entry {
        Entry::Application(main) if facts.has_private_null() => {
            let result = VarSupply::default().var(None);
            let public = Term::value(Value::Prim(Prim::Loaded, vec![Value::Var(result)]));
            Term::bind(vec![result], Term::Call(mention(*main), Vec::new()), public)
        }
        Entry::Application(main) => Term::Call(mention(*main), Vec::new()),
        Entry::Module(exports) => {
            let (labels, values) =
                Labels::split(exports.iter().map(|&(key, name)| (key, mention(name))).collect());
            Term::value(Value::Prim(Prim::Record(labels), values))
        }
    }
}

/// The helpers and singletons that the groups mention.
fn support(setting: Setting, groups: &[Group]) -> Result<Vec<Group>, Error> {
    let definitions = groups.iter().flat_map(|group| &group.definitions);
    let defined: rustc_hash::FxHashSet<Symbol> = definitions.clone().filter_map(|each| each.symbol).collect();
    let missing: BTreeSet<Symbol> = definitions
        .flat_map(|each| each.mentions.keys())
        .filter(|symbol| !defined.contains(symbol))
        .copied()
        .collect();
    let groups = missing.into_iter().map(|symbol| match symbol {
        Symbol::Helper(helper) => Ok(Group::helper(helper)),
        Symbol::Singleton(ctor) => Ok(Group::singleton(setting, ctor)),
        Symbol::Global(name) | Symbol::Force(name) => Err(Error::Undefined { name }),
    });
    groups.collect()
}
