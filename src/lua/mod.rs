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
mod chunk;
mod conditions;
mod embedded;
mod error;
mod facts;
mod helpers;
mod hoist;
mod limits;
mod lower;
mod marks;
mod mentions;
mod names;
mod options;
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

use rayon::prelude::*;

pub(crate) use boundary::public_types;
pub use chunk::Chunk;
pub use embedded::{Captured, capture, check, run};
pub use error::Error;
pub use marks::Mark;
pub use options::{Options, Target};

use self::ast::Symbol;
use self::bindings::Group;
use self::facts::Facts;
use self::limits::Limits;
use self::lower::Setting;
use self::placement::Placement;
use self::tags::Tags;
use self::wraps::TestedWraps;
use crate::ir::{Body, Entry, Global, Labels, Prim, Program, Term, Value, VarSupply};

/// Lowers and prints a program.
pub fn emit(program: &Program, options: &Options) -> Result<Chunk, Error> {
    let settled = boundary::settle(program, options.target);
    let facts = Facts::of(&settled.program);
    let (tags, null_labels) = (Tags::of(&settled.program, &settled.public_types), &settled.null_labels);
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
