//! Splits the work off a top-level dictionary or function, so that what remains is a constant to see through.
//!
//! ```text
//! (define d (let (n (call count)) (record ("size" n) ("next" (lambda ...)))))
//! =>
//! (define d$n (call count))   (define d (record ("size" d$n) ("next" (lambda ...))))
//! ```

use rustc_hash::FxHashMap;

use crate::ir::{Binding, Body, Effect, Entry, Global, Prim, Program, Term, Value};
use crate::optimize::Round;
use crate::optimize::analysis::effects::Effects;
use crate::optimize::limits::SPLIT_STATEMENTS;
use crate::optimize::names;

/// Returns the bindings that it has changed or added.
pub fn split(program: &mut Program, effects: &Effects, round: Round) -> Vec<Global> {
    let main = if let Entry::Application(main) = program.entry { Some(main) } else { None };
    let is_splittable = |name: Global, binding: &Binding| {
        Some(name) != main && matches!(&binding.body, Body::Term(term) if can_split(term, effects))
    };
    if !program.bindings.iter().any(|(&name, binding)| is_splittable(name, binding)) {
        return Vec::new();
    }
    let mut changed = Vec::new();
    for (name, mut binding) in std::mem::take(&mut program.bindings) {
        if let Some(term) = is_splittable(name, &binding).then(|| binding.term_mut()).flatten() {
            let mut parts = FxHashMap::default();
            while let Term::LetValues(vars, first, rest) = term {
                let part = names::provisional(name, vars[0].name, (name, round, parts.len()));
                substitute(first, &parts);
                parts.insert(vars[0].id, part);
                program.bindings.insert(part, Binding::new(Body::Term(first.take())));
                changed.push(part);
                *term = rest.take();
            }
            substitute(term, &parts);
            changed.push(name);
        }
        program.bindings.insert(name, binding);
    }
    changed
}

/// A part is dropped once nothing mentions it, so each must be total.
fn can_split(mut term: &Term, effects: &Effects) -> bool {
    let (mut statements, mut has_work) = (0, false);
    while let Term::LetValues(vars, first, rest) = term {
        statements += 1;
        if vars.len() != 1 || statements > SPLIT_STATEMENTS || effects.of_term(first) == Effect::Any {
            return false;
        }
        has_work |= !matches!(**first, Term::Values(_));
        term = rest;
    }
    let is_code = |value: &Value| matches!(value, Value::Lambda(_));
    has_work
        && matches!(term, Term::Values(values) if match &values[..] {
            [Value::Prim(Prim::Record(_), fields)] => fields.iter().any(is_code),
            values => values.iter().any(is_code),
        })
}

fn substitute(term: &mut Term, parts: &FxHashMap<u32, Global>) {
    term.walk_values_mut(&mut |value| {
        if let Value::Var(var) = value
            && let Some(&part) = parts.get(&var.id)
        {
            *value = Value::Global(part);
        }
    });
}
