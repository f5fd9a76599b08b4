//! The names in rules: what they stand for, and whether a program has them.

use rustc_hash::FxHashMap;

use super::{Pattern, PatternRule, RuleSet, holes};
use crate::ir::sexp::SyntaxError;
use crate::ir::{Ctor, Global, Prim, Program, Term, Value};

impl PatternRule {
    fn matched_ctors(&self) -> Vec<Ctor> {
        let mut ctors = Vec::new();
        self.left.body.walk_values(&mut |value| {
            if let Value::Prim(Prim::Construct(ctor) | Prim::Is(ctor) | Prim::Field(ctor, _), _) = value {
                ctors.push(*ctor);
            }
        });
        self.left.body.walk(&mut |term| {
            if let Term::Case(_, arms, _) = term {
                ctors.extend(arms.iter().map(|arm| arm.ctor));
            }
        });
        ctors.retain(|&ctor| !holes::is_ctor_hole(ctor));
        ctors
    }
}

impl RuleSet {
    fn own_patterns(&self) -> impl Iterator<Item = (usize, &Pattern)> {
        self.patterns().filter(|entry| !self.is_shipped(entry.0))
    }

    /// Makes the user's rules name each binding by its `declaration`, and not by a module that re-exports it.
    pub fn resolve(&mut self, declaration: impl Fn(Global) -> Option<Global>) -> Result<(), SyntaxError> {
        let mut declared = FxHashMap::default();
        for global in self.own_patterns().flat_map(|entry| entry.1.globals()) {
            declared.entry(global).or_insert_with(|| declaration(global).unwrap_or(global));
        }
        declared.retain(|name, declaration| name != declaration);
        if declared.is_empty() {
            return Ok(());
        }
        let before = self.rules.split_off(self.shipped);
        for text in std::mem::take(&mut self.files) {
            self.add_with(text, &declared)?;
        }
        self.rules[self.shipped..].iter_mut().zip(before).for_each(|(rule, old)| rule.enabled = old.enabled);
        Ok(())
    }

    /// The enabled rules whose bindings `program` holds. A shipped rule knows only the built-in FFI.
    pub(super) fn usable_in<'r>(&'r self, program: &Program) -> impl Iterator<Item = (usize, &'r Pattern)> {
        let is_replaced = |global: Global| {
            let name = global.0.as_bytes();
            let module = &name[..name.iter().rposition(|&byte| byte == b'.').unwrap_or(0)];
            program.project_ffi.iter().any(|replaced| replaced.as_bytes() == module)
        };
        self.patterns().filter(move |&(position, rule)| {
            rule.globals().all(|global| {
                program.bindings.contains_key(&global) && !(self.is_shipped(position) && is_replaced(global))
            })
        })
    }

    /// The user's rules that cannot fire in `program`, each with the names that it lacks.
    pub(in crate::optimize) fn missing_names(&self, program: &Program) -> Vec<(usize, Vec<String>)> {
        let types = std::cell::LazyCell::new(|| program.data_types());
        let missing = |(position, rule): (usize, &Pattern)| {
            let lacking = |side: &[Global]| -> Vec<String> {
                side.iter().filter(|it| !program.bindings.contains_key(*it)).map(Global::to_string).collect()
            };
            let mut names = lacking(rule.needs());
            // The right side's bindings are linked only where the left side's are.
            if names.is_empty() {
                names = lacking(rule.brings());
            }
            let ctors = rule.matched_ctors().into_iter().filter(|ctor| !types.contains(ctor.data));
            names.extend(ctors.map(|ctor| ctor.qualified_name().to_string()));
            names.sort_unstable();
            names.dedup();
            (!names.is_empty()).then_some((position, names))
        };
        self.own_patterns().filter_map(missing).collect()
    }
}
