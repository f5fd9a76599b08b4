//! Turns a top-level function that returns a closure over continuations into a computation. Otherwise they
//! could not be followed out of the function.
//!
//! ```text
//! (define walk (lambda (ok xs) (lambda (x s) BODY)))      (call walk ok xs)
//! =>
//! (define walk (lambda (ok xs x s) BODY))                 (lambda (x s) (call walk ok xs x s))
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Call, Survey};
use super::types::Type;
use crate::ir::{Binding, Global, Program, Term, Value, Var, VarSupply};
use crate::optimize::analysis::webs::Webs;

/// Those that are only ever called by name.
pub fn find(program: &Program, webs: &Webs, survey: &Survey, types: &[Type]) -> Vec<Global> {
    let mentioned: FxHashSet<Global> =
        survey.webs.values().flat_map(|members| members.mentions.iter().copied()).collect();
    let is_maker = |(&name, binding): (&Global, &Binding)| {
        let (function, own) = (binding.function()?, webs.of_global(name)?);
        let Value::Lambda(made) = function.body.after_values().only_value()? else { return None };
        let made = webs.of_lambda(made)?;
        let index = program.bindings.get_index_of(&name)?;
        let holds_one = |found: &Type| {
            let mut taken = function.params.iter().filter_map(|&param| webs.of_var(index, param));
            found.params.contains(&made) || made != found.web && taken.any(|web| found.params.contains(&web))
        };
        let is_plain = |call: &Call| {
            matches!(call.term, Term::Call(..)) && call.arguments.len() == function.params.len()
        };
        let is_in_sight =
            !own.is_open() && !mentioned.contains(&name) && survey.members(own).calls.iter().all(is_plain);
        (is_in_sight && types.iter().any(holds_one)).then_some(name)
    };
    program.bindings.iter().filter_map(is_maker).collect()
}

pub fn saturate(program: &mut Program, makers: &[Global]) {
    let mut further: FxHashMap<Global, usize> = FxHashMap::default();
    for &name in makers {
        let Some(function) = program.bindings[&name].function_mut() else { continue };
        function.body.for_each_tail_mut(&mut |tail| {
            if let Term::Values(values) = tail
                && let Some(Value::Lambda(made)) = values.pop()
            {
                further.insert(name, made.params.len());
                function.params.extend(made.params);
                *tail = made.body;
            }
        });
    }
    for term in program.bindings.values_mut().filter_map(Binding::term_mut).filter(|_| !makers.is_empty()) {
        let mut supply = VarSupply::after(term);
        term.walk_mut(&mut |term| {
            if let Term::Call(Value::Global(callee), arguments) = term
                && let Some(&count) = further.get(callee)
            {
                let params: Vec<Var> = (0..count).map(|_| supply.var(None)).collect();
                arguments.extend(params.iter().copied().map(Value::Var));
                *term = Term::value(Value::lambda(params, term.take()));
            }
        });
    }
}
