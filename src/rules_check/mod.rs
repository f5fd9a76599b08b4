//! Tests a pattern rule by running both of its sides in the interpreter.
//!
//! `(not (lt ?a ?b)) => (le ?b ?a)` is refuted by `?a = 0.0, ?b = +nan.0`. Passing is evidence, not proof.
//!
//! [`typing`] infers the types of the rule's variables, [`sample`] draws values of them, and [`trials`] compares
//! what the sides do with those.

mod linking;
mod operands;
mod probe;
mod project;
mod run;
mod sample;
mod trials;
mod typing;

use std::fmt;

use crate::ir::{Global, Program, read};
use crate::optimize::PatternRule;
pub use linking::link;
use project::Project;
use run::Sameness;
use sample::{Dice, Sampler};
use trials::{Tally, Trials};
use typing::{Instance, Schemes};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The sides agreed on this many sets of operands.
    Passed {
        trials: usize,
    },
    Refuted(Counterexample),
    /// Too little of it could be run, for this reason.
    NotExercised(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Counterexample {
    /// Each variable with its value, as IR.
    pub operands: Vec<(String, String)>,
    pub left: String,
    pub right: String,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Passed { trials } => write!(f, "passed {trials} trials"),
            Verdict::NotExercised(reason) => write!(f, "could not exercise it: {reason}"),
            Verdict::Refuted(Counterexample { operands, left, right }) => {
                writeln!(f, "UNSOUND")?;
                operands.iter().try_for_each(|(name, value)| writeln!(f, "  {name} = {value}"))?;
                write!(f, "  left:  {left}\n  right: {right}")
            }
        }
    }
}

/// Tests `rule`. The functions that it names are taken from `program`, whose entry lists what modules export.
pub fn check(rule: &PatternRule, program: Option<&Program>) -> Verdict {
    let empty = read::program("").expect("no text is a program");
    let program = program.unwrap_or(&empty);
    let schemes = Schemes::new(program);
    let is_there = |way: &Vec<(usize, Global)>| way.iter().all(|it| program.bindings.contains_key(&it.1));
    let ways = typing::replacements(rule, &schemes).into_iter().filter(is_there);
    let instances: Vec<PatternRule> = ways.map(|way| rule.with_operands(&way)).collect();
    let mut tallies = Vec::new();
    for rule in instances.iter().chain(instances.is_empty().then_some(rule)) {
        if let Err(verdict) = try_typings(rule, program, &schemes, &mut tallies) {
            return verdict;
        }
    }
    verdict(&tallies, !project::named_by(rule).is_empty())
}

/// Whether the rule names a function of the optimizer's own, which no CoreFn defines.
pub fn names_own_code(rule: &PatternRule) -> bool {
    project::named_by(rule).iter().any(|global| global.0.as_bytes().starts_with(b"Moonegg."))
}

fn try_typings(
    rule: &PatternRule,
    program: &Program,
    schemes: &Schemes,
    tallies: &mut Vec<Tally>,
) -> Result<(), Verdict> {
    let project = Project::new(rule, program)
        .map_err(|name| Verdict::NotExercised(format!("it names {name}; the CoreFn does not define that")))?;
    let sameness = &Sameness::new(&project, schemes);
    for typing in &typing::typings(rule, &project, schemes) {
        let types = typing.graph.reachable(&typing.roots());
        let instances = types.iter().filter_map(|ty| typing.instances.get(ty)).flat_map(Instance::globals);
        let program = project.part(&instances.chain(project.named.iter().copied()).collect::<Vec<_>>());
        let sampler = Sampler::new(typing, &project, Dice::new(project.constants(rule)));
        tallies.push(Trials { rule, program, sampler, sameness }.run().map_err(Verdict::Refuted)?);
    }
    Ok(())
}

/// Agreement on what is left is no evidence if a path could not be run at all, or under a typing that was mostly
/// wrong. A primitive may leave much undefined, but a PureScript function does not.
fn verdict(tallies: &[Tally], names_functions: bool) -> Verdict {
    let is_well_typed = |tally: &&Tally| !names_functions || tally.undefined.len() <= tally.agreed;
    let trials = tallies.iter().filter(is_well_typed).map(|tally| tally.agreed).sum();
    let blocked = tallies.iter().find_map(|tally| tally.blocked.first());
    let undefined = tallies.iter().find_map(|tally| tally.undefined.first());
    Verdict::NotExercised(match (blocked, undefined) {
        (None, _) if trials > 0 => return Verdict::Passed { trials },
        (Some(obstacle), _) if trials > 0 => format!("{trials} trials passed, but in others {obstacle}"),
        (Some(obstacle), _) | (_, Some(obstacle)) => obstacle.to_string(),
        _ if tallies.iter().any(|tally| tally.exhausted > 0) => {
            "it runs too long on every set of operands".to_owned()
        }
        _ => "no operands were found that meet its conditions".to_owned(),
    })
}
