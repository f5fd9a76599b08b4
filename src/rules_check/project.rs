//! The program that a rule is tested in, and what its modules export.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::corefn::Name;
use crate::ir::{Binding, DataType, Entry, Global, Literal, Prim, Program, Text, Value};
use crate::link::EntryName;
use crate::optimize::PatternRule;

pub type Globals = IndexSet<Global, FxBuildHasher>;

/// The bindings that either side mentions.
pub fn named_by(rule: &PatternRule) -> Vec<Global> {
    let mut named = Vec::new();
    for side in [&rule.left, &rule.right] {
        side.body.for_each_global(&mut |global| named.push(global));
    }
    named
}

/// The module and the item of a binding that the source declares.
pub fn source_name(global: Global) -> Option<Name> {
    match global.to_string().parse() {
        Ok(EntryName::Application(name)) => Some(name),
        _ => None,
    }
}

pub struct Project<'a> {
    pub program: &'a Program,
    /// The program without its bindings.
    settings: Program,
    exports: FxHashSet<Global>,
    /// Those whose exports are known.
    modules: FxHashSet<Text>,
    pub named: Vec<Global>,
    /// What the rule reaches, nearest first.
    pub reached: Globals,
}

impl<'a> Project<'a> {
    /// Fails with a binding that the rule needs and the program lacks.
    pub fn new(rule: &PatternRule, program: &'a Program) -> Result<Self, Global> {
        let named = named_by(rule);
        let reached = reached_from(&named, program);
        if let Some(&missing) = reached.iter().find(|global| !program.bindings.contains_key(*global)) {
            return Err(missing);
        }
        let settings =
            Program { bindings: IndexMap::default(), entry: Entry::Module(Vec::new()), ..program.clone() };
        let exports: FxHashSet<Global> = program.entry.globals().into_iter().collect();
        let modules = exports.iter().filter_map(|&global| Some(source_name(global)?.module)).collect();
        Ok(Project { program, settings, exports, modules, named, reached })
    }

    /// The part that `roots` reach. Each run initialises all the bindings that it is given.
    pub fn part(&self, roots: &[Global]) -> Program {
        let reached = reached_from(roots, self.program);
        let bindings = self.program.bindings.iter().filter(|(name, _)| reached.contains(*name));
        Program {
            bindings: bindings.map(|(&name, binding)| (name, binding.clone())).collect(),
            ..self.settings.clone()
        }
    }

    /// The bindings that the source declares.
    pub fn declared(&self) -> impl Iterator<Item = (Name, &'a Binding)> + use<'a> {
        self.program.bindings.iter().filter_map(|(&global, binding)| Some((source_name(global)?, binding)))
    }

    pub fn is_exported(&self, global: Global) -> bool {
        self.exports.contains(&global)
    }

    /// Whether only its module builds values of the type, and may so keep an invariant. A rule about one of that
    /// module's private functions meets values at any stage.
    pub fn is_abstract(&self, data: &'static DataType) -> bool {
        let is_internal = data.module.as_bytes().ends_with(b".Internal");
        let is_private = |&global: &Global| {
            !self.is_exported(global) && source_name(global).is_some_and(|name| name.module == data.module)
        };
        let hides_constructors =
            !data.constructors().all(|ctor| self.is_exported(Global::from(ctor.qualified_name())));
        let is_known = self.modules.contains(&data.module);
        (is_internal || is_known && hides_constructors) && !self.named.iter().any(is_private)
    }

    /// The Ints and strings in the rule and in the code that it reaches: behaviour changes at them.
    pub fn constants(&self, rule: &PatternRule) -> Vec<Literal> {
        let code = self.reached.iter().filter_map(|global| self.program.bindings[global].term());
        let mut found = IndexSet::<_, FxBuildHasher>::default();
        for term in [&rule.left.body, &rule.right.body].into_iter().chain(code) {
            term.walk_values(&mut |value| {
                if let Value::Literal(literal) = value {
                    found.insert(*literal);
                }
            });
        }
        found.into_iter().collect()
    }
}

/// Whether the binding builds a record that has all of `labels`.
pub fn builds_record(binding: &Binding, labels: &[Text]) -> bool {
    let mut found = false;
    binding.term().into_iter().for_each(|term| {
        term.walk_values(&mut |value| {
            if let Value::Prim(Prim::Record(own), _) = value {
                found |= labels.iter().all(|&label| own.position(label).is_some());
            }
        });
    });
    found
}

fn reached_from(roots: &[Global], program: &Program) -> Globals {
    let mut reached: Globals = roots.iter().copied().collect();
    let mut next = 0;
    while let Some(&global) = reached.get_index(next) {
        if let Some(binding) = program.bindings.get(&global) {
            binding.for_each_global(&mut |global| _ = reached.insert(global));
        }
        next += 1;
    }
    reached
}
