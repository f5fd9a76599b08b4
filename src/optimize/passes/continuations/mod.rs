//! Takes continuation-passing code, such as a library of parser combinators, back to direct style.
//!
//! ```text
//! (lambda (s no ok) (new More (lambda (_) (call p s no (lambda (t a) (call ok t (int.add a 1)))))))
//! =>
//! (lambda (s) (let ((is-ok t1 e t2 a) (call p s)) (if is-ok (values true nil nil t2 (int.add a 1)) (values false t1 e nil nil))))
//! ```
//!
//! A **computation** is a function that takes continuations. `binds` finds a type of them by the shape of its `bind`,
//! `currying` gives each one call, `trampolines` removes their bounces, `linearity` proves that they only ever end in
//! their own continuations, `returns` rewrites them, and `depth` keeps the result within Lua's stack.

mod binds;
mod currying;
pub mod depth;
mod linearity;
mod makers;
mod returns;
mod survey;
mod trampolines;
mod types;

pub use self::currying::{call_workers, inline_adaptors};
use self::survey::Survey;
use crate::ir::{Global, Program};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::analysis::effects::Effects;
use crate::optimize::analysis::webs::Webs;
use crate::optimize::rewrite::specialise::workers::Workers;
use crate::optimize::rules::{Native, RuleIndex, RuleSet};

/// Whether the program looks as if [`run`] could change it.
pub fn is_due(program: &Program, rules: &RuleSet) -> bool {
    (rules.allows(Native::DirectStyle) || rules.allows(Native::DropTrampoline))
        && !binds::find(program).is_empty()
}

/// Returns the binding that holds each type's `bind`, with each rule that applied to that type. After `None` the program
/// is of no further use.
pub fn run(program: &mut Program, rules: &RuleSet, workers: &Workers) -> Option<Vec<(Global, Native)>> {
    let mut pinned = rules.called_globals(|global| program.bindings.contains_key(global));
    pinned.extend(RuleIndex::new(rules, program).named);
    let promised = program.bindings.iter().filter(|(_, binding)| binding.promises.range.is_some());
    pinned.extend(promised.map(|(&name, _)| name));

    let graph = CallGraph::new(program, rules);
    let mut webs = Webs::of(program, &graph, &pinned);
    let types = types::find(program, &mut webs);
    if types.is_empty() {
        return None;
    }
    let effects = Effects::infer(program, &graph, workers, None);
    let survey = Survey::of(program, &webs);
    let (makers, shapes) = (
        makers::find(program, &webs, &survey, &types),
        currying::Shapes::of(program, &webs, &survey, &types),
    );
    shapes?.flatten(program, &webs, &effects)?;
    makers::saturate(program, &makers);
    let mut webs = Webs::of(program, &CallGraph::new(program, rules), &pinned);

    let mut fired = Vec::new();
    let types = types::find(program, &mut webs);
    for found in &types {
        if rules.allows(Native::DropTrampoline) && trampolines::remove(program, &webs, found.web) {
            fired.push((found.holder, Native::DropTrampoline));
        }
    }
    if rules.allows(Native::DirectStyle) {
        let survey = Survey::of(program, &webs);
        let mut plan = linearity::Plan::default();
        for found in &types {
            if plan.add(&webs, &survey, found) {
                fired.push((found.holder, Native::DirectStyle));
            }
        }
        if !plan.signatures.is_empty() {
            returns::rewrite(program, &webs, &plan);
        }
    }
    (!fired.is_empty()).then_some(fired)
}
