//! A proptest strategy for well-typed IR programs in the linker's idiom, each with settings to compile it under.
//!
//! Programs are written as text, and read. They recurse only on a small counter, so nearly all of them end.

mod accumulators;
mod bindings;
pub mod boundary;
mod cells;
mod characters;
mod choices;
mod continuations;
mod control;
mod data;
mod existentials;
mod folds;
pub mod formulas;
mod free;
mod idioms;
mod library;
mod monads;
mod native;
mod pipelines;
mod records;
mod scalars;
mod scope;
mod traversals;
mod types;
mod unions;

use std::fmt;
use std::hash::BuildHasher;

use moonegg::ir::{Accessor, Directive, Mode, Op, Program, Term, Text, print};
use moonegg::optimize::{Growth, RuleSet, Settings};
use proptest::prelude::*;
use proptest::strategy::{NewTree, ValueTree};
use proptest::test_runner::TestRunner;
use rustc_hash::{FxBuildHasher, FxHashSet};

use choices::{Choices, Edit, Edits, Seed};
pub use library::LIBRARY;
use scope::Generator;

#[derive(Clone)]
pub struct Case {
    pub seed: Seed,
    pub program: Program,
    /// For a module: a separate program, whose one export is a function that uses the module's table.
    pub client: Option<Program>,
    pub settings: Settings,
}

/// A case, and the edits that would make it smaller.
type Generated = (Case, Vec<(Seed, Edit)>);

/// Writes the source of a case.
type Writer = fn(&mut Generator) -> bindings::Source;

impl Case {
    fn generate(write: Writer, seed: Seed, edits: &Edits) -> Generated {
        let mut generator = Generator::new(Choices::new(seed, edits));
        let source = write(&mut generator);
        let mut program = LIBRARY.link(&source.program);
        let mut client = source.client.map(|client| LIBRARY.link(&client));
        if !generator.hides_types {
            remove_coercions(&mut program);
        }
        let mut choices = generator.choices;
        if choices.percent(15) {
            client.iter_mut().chain([&mut program]).for_each(native::remove_wrapping);
        }
        let smaller_programs = choices.take_offers();
        let settings = settings(&mut choices);
        add_directives(&mut program, &mut choices);
        (Case { seed, program, client, settings }, [smaller_programs, choices.take_offers()].concat())
    }
}

/// The optimizer assumes more of a program that has no coercion. Pins serve for those that change no type.
fn remove_coercions(program: &mut Program) {
    for term in program.bindings.values_mut().filter_map(|binding| binding.term_mut()) {
        term.walk_mut(&mut |term| {
            if let Term::Op(op @ Op::Coerce, _) = term {
                *op = Op::Pin;
            }
        });
    }
}

fn settings(choices: &mut Choices) -> Settings {
    let growth = Growth {
        percent: choices.pick(&[25, 0, 400]),
        floor: choices.pick(&[Growth::DEFAULT.floor, 0, 1000]),
    };
    let share_off = choices.pick(&[0, 0, 0, 5, 20, 50]);
    let mut rules = RuleSet::default();
    if choices.percent(30) {
        rules.add(include_str!("../../rules/binders.rules")).unwrap();
    }
    for rule in RuleSet::default().rules() {
        let seed = choices.seed();
        if choices.percent(share_off) || !choices.keeps(seed) {
            rules.disable(&rule.name).unwrap();
        }
    }
    Settings { rules, growth, lint: choices.percent(25), ..Settings::default() }
}

fn add_directives(program: &mut Program, choices: &mut Choices) {
    let (share, base) = (choices.pick(&[0, 0, 10, 40]), choices.seed());
    for (name, binding) in &mut program.bindings {
        choices.stream = base ^ FxBuildHasher.hash_one(name);
        let seed = choices.seed();
        if choices.percent(share) && choices.keeps(seed) {
            let label = Text::new(choices.pick(&["append", "bind", "pure", "x"]));
            let whole = Accessor::Whole;
            let accessor =
                choices.pick(&[whole, whole, whole, Accessor::Field(label), Accessor::ResultField(label)]);
            let mode =
                choices.pick(&[Mode::Never, Mode::Never, Mode::Always, Mode::Arity(1), Mode::Arity(2)]);
            binding.directives.push(Directive { accessor, mode });
        }
    }
}

/// A file for `moonegg opt`, with its flags and its client in comments.
impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Growth { percent, floor } = self.settings.growth;
        write!(f, "\n; moonegg opt --growth {percent} --growth-floor {floor}")?;
        if self.settings.rules.rules().iter().any(|rule| rule.group == "binders") {
            write!(f, " --rules tests/rules/binders.rules")?;
        }
        for rule in self.settings.rules.rules().iter().filter(|rule| !rule.enabled) {
            write!(f, " --no-rule {}", rule.name)?;
        }
        write!(f, "\n{}", print::program(&self.program))?;
        let client = self.client.iter().map(print::program).collect::<String>();
        client.lines().try_for_each(|line| writeln!(f, "; {line}"))
    }
}

#[derive(Debug)]
pub struct Cases(Writer);

impl Cases {
    pub const ANY: Cases = Cases(|generator| generator.program());
    /// Programs that do nothing but run the free monad.
    pub const FREE_MONAD: Cases = Cases(|generator| generator.free_program());
}

impl Strategy for Cases {
    type Tree = Shrinker;
    type Value = Case;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Ok(Shrinker::new(self.0, runner.rng().next_u64()))
    }
}

/// Tries each edit that a case offers, and keeps those after which it still fails.
pub struct Shrinker {
    write: Writer,
    edits: Edits,
    current: Generated,
    /// The last edit's place, and what it replaced.
    undo: Option<(Seed, Generated)>,
    tried: FxHashSet<(Seed, Option<Seed>)>,
    progressed: bool,
}

impl Shrinker {
    fn new(write: Writer, seed: Seed) -> Self {
        let edits = Edits::default();
        let current = Case::generate(write, seed, &edits);
        Shrinker { write, edits, current, undo: None, tried: FxHashSet::default(), progressed: false }
    }

    fn try_next(&mut self) -> bool {
        let untried = |&(place, edit): &(Seed, Edit)| match edit {
            Edit::Drop => self.tried.insert((place, None)),
            Edit::Hoist { seed, .. } => self.tried.insert((place, Some(seed))),
        };
        let Some((place, edit)) = self.current.1.iter().copied().find(untried) else {
            // An edit that was refused may be accepted now that others were made.
            self.tried.clear();
            return std::mem::take(&mut self.progressed) && self.try_next();
        };
        self.edits.insert(place, edit);
        let edited = Case::generate(self.write, self.current.0.seed, &self.edits);
        self.undo = Some((place, std::mem::replace(&mut self.current, edited)));
        true
    }
}

impl ValueTree for Shrinker {
    type Value = Case;

    fn current(&self) -> Case {
        self.current.0.clone()
    }

    fn simplify(&mut self) -> bool {
        self.progressed |= self.undo.take().is_some();
        self.try_next()
    }

    fn complicate(&mut self) -> bool {
        let Some((place, earlier)) = self.undo.take() else { return false };
        self.edits.remove(&place);
        self.current = earlier;
        self.try_next()
    }
}
