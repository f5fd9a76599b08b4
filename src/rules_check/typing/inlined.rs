//! The types of a rule's sides after the optimizer has dissolved the dictionaries in them.
//!
//! Inference gives a dictionary's `bind` one type, although a `do` block uses it at many. Once it is inlined, the
//! state of a `StateT` shows. Only the types come from here: it is the code as written that is run.

use super::infer::{Scheme, Schemes};
use crate::ir::{Binding, Body, Entry, Global, Term, Value};
use crate::optimize::{self, PatternRule, Settings};
use crate::rules_check::project::Project;

pub fn sides(rule: &PatternRule, project: &Project, as_written: &Schemes) -> Option<[Scheme; 2]> {
    if project.named.is_empty() {
        return None;
    }
    let (mut program, mut exports) = (project.part(&project.named), Vec::new());
    for (name, side) in [("$Rule.left", &rule.left), ("$Rule.right", &rule.right)] {
        let (name, side) = (Global::new(name), Value::Lambda(Box::new(side.clone())));
        program.bindings.insert(name, Binding::new(Body::Term(Term::value(side))));
        exports.push((name.0, name));
    }
    program.entry = Entry::Module(exports);
    let program = optimize::optimize(program, &Settings::default()).ok()?.program;
    let schemes = Schemes::new(&program);
    let scheme = |name| {
        let Scheme { mut graph, root } = schemes.of(name)?.clone();
        project.reached.iter().for_each(|&used| as_written.restore_sets(used, &mut graph, root));
        Some(Scheme { graph, root })
    };
    program.entry.globals().into_iter().map(scheme).collect::<Option<Vec<_>>>()?.try_into().ok()
}
