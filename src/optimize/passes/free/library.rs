//! Recognises the code of `Control.Monad.Free`, version 7, and replaces what knows its representation.

use super::forms::{Revised, install, own, users};
use crate::ir::{Global, Op, Prim, Program, Term, Value};
use crate::optimize::passes::library::{digest, reached};

const MODULE: &str = "Control.Monad.Free";

/// The modules whose code decides what the monad does.
const TRUSTED: [&str; 3] = [MODULE, "Data.CatList", "Data.CatQueue"];

/// The bindings that are replaced, each with the digest of all that it reaches in those modules.
const REPLACED: [(&str, u64); 6] = [
    ("toView", 0xf132_84f1_f49d_3655),
    ("freeBind", 0x5c89_31dd_a367_5d56),
    ("freeApplicative", 0x9b27_21d2_2428_8df6),
    ("freeApply", 0x529c_c71b_afb4_2296),
    ("liftF", 0x86b7_52b4_8e8b_1e6b),
    ("wrap", 0x3506_4e7b_7af9_cd34),
];

fn library(name: &str) -> Global {
    Global::new(format!("{MODULE}.{name}"))
}

/// Whether the program has the library's own way to run an action.
pub fn is_linked(program: &Program) -> bool {
    program.bindings.contains_key(&library("toView"))
}

/// The first revision. `None` if the program runs no such monad, or has other code for it.
pub fn replace(program: &mut Program) -> Option<Revised> {
    // IR may use the four functions directly, with any definition that keeps their laws. Optimized IR has `run` too.
    let has = |name| program.bindings.contains_key(&own(name));
    let mut revised = if has("view") && !has("run") { Vec::new() } else { replace_library(program)? };
    revised.extend(install(program, include_str!("loops.ir")));
    revised.extend(install(program, include_str!("opaque.ir")));
    Some(revised)
}

fn replace_library(program: &mut Program) -> Option<Revised> {
    let has = |name| program.bindings.contains_key(&library(name));
    let is_known = is_linked(program)
        && has("freeBind")
        && REPLACED.iter().all(|&(name, known)| !has(name) || digest_from(program, library(name)) == known)
        && is_abstract(program);
    if !is_known {
        return None;
    }
    let apply = library("freeApply");
    for name in users(program, &[apply]) {
        program.bindings[&name].term_mut()?.walk_mut(&mut |term| {
            if matches!(*term, Term::Op(Op::Force(forced), _) if forced == apply) {
                *term = Term::value(Value::Global(apply));
            }
        });
    }
    Some(install(program, include_str!("library.ir")))
}

/// Whether only the replaced bindings make or read the representation.
fn is_abstract(program: &Program) -> bool {
    let (maker, replaced) = (library("fromView"), REPLACED.map(|entry| library(entry.0)));
    let others = program.bindings.iter().filter(|entry| *entry.0 != maker && !replaced.contains(entry.0));
    let mut is_hidden = true;
    for term in others.filter_map(|entry| entry.1.term()) {
        term.walk_values(&mut |value| match value {
            Value::Global(global) => is_hidden &= *global != maker,
            Value::Prim(Prim::Construct(ctor) | Prim::Field(ctor, _), _) => {
                is_hidden &= ctor.data.module.as_bytes() != MODULE.as_bytes() || !ctor.is_product()
            }
            _ => {}
        });
    }
    is_hidden
}

fn digest_from(program: &Program, root: Global) -> u64 {
    let is_trusted = |global: Global| {
        global.to_string().rsplit_once('.').is_some_and(|(module, _)| TRUSTED.contains(&module))
    };
    digest(reached(program, root, is_trusted).iter().filter_map(|name| program.bindings.get(name)))
}
