//! Makes and finds the bindings that the revisions add.

use rustc_hash::FxHashSet;

use crate::ir::{Accessor, Binding, Body, Directive, Global, Lambda, Mode, Program, Term, Value, read};

/// The bindings that a revision has changed or added.
pub type Revised = Vec<Global>;

pub const NEVER: Directive = Directive { accessor: Accessor::Whole, mode: Mode::Never };

/// A binding of the `.ir` files beside this one.
pub fn own(name: &str) -> Global {
    Global::new(format!("Moonegg.Free.{name}"))
}

pub fn parse(source: &str) -> Program {
    read::program(source).expect("the shipped IR is well formed")
}

/// Adds the bindings of an `.ir` file. Each takes the place of any that has its name.
pub fn install(program: &mut Program, source: &str) -> Revised {
    let bindings = parse(source).bindings;
    let names = bindings.keys().copied().collect();
    for (name, binding) in bindings {
        match program.bindings.get_mut(&name) {
            Some(old) if old.term().is_some() && binding.term().is_some() => old.body = binding.body,
            Some(old) => *old = binding,
            None => drop(program.bindings.shift_insert(0, name, binding)),
        }
    }
    names
}

pub fn function(lambda: Lambda) -> Binding {
    Binding::new(Body::Term(Term::value(Value::Lambda(lambda.into()))))
}

/// A function that the e-graph leaves alone, because it seldom runs or has been made in order to be shared.
pub fn kept_function(lambda: Lambda) -> Binding {
    Binding { directives: vec![NEVER], ..function(lambda) }
}

pub fn call(callee: Global, arguments: impl IntoIterator<Item = Value>) -> Term {
    Term::Call(Value::Global(callee), arguments.into_iter().collect())
}

/// The bindings that mention one of `names`.
pub fn users(program: &Program, names: &[Global]) -> Revised {
    let names: FxHashSet<Global> = names.iter().copied().collect();
    let mentions_one = |binding: &Binding| {
        let mut found = false;
        binding.for_each_global(&mut |global| found |= names.contains(&global));
        found
    };
    program.bindings.iter().filter(|entry| mentions_one(entry.1)).map(|entry| *entry.0).collect()
}
