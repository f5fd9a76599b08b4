//! Tests a pattern rule by running both of its sides in the interpreter.
//!
//! `(not (lt ?a ?b)) => (le ?b ?a)` is refuted by `?a = 0.0, ?b = +nan.0`. Passing is evidence, not proof.

mod sample;
mod shape;

use std::fmt;

use rustc_hash::FxHashSet;

use crate::ir::interpret::{self, Datum, Event, Outcome};
use crate::ir::{Entry, Global, IntModel, Lambda, Literal, Number, Program, Term, Value, VarSupply, print};
use crate::optimize::PatternRule;
use sample::Sampler;
use shape::Shape;

/// How many sets of operands are tried for each way to type the variables.
const TRIALS: usize = 1000;
/// A typing fits a side if that is defined on this many sets of operands.
const PROBES: usize = 48;
/// How many typings are tried before giving up.
const MAX_TYPINGS: usize = 50_000;
/// A result that is a function is applied up to this many times, to see what it does.
const MAX_APPLICATIONS: i64 = 3;
const FUEL: u64 = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The sides agreed on this many sets of operands.
    Passed {
        trials: usize,
    },
    Refuted(Counterexample),
    /// The left side never ran to its end, for this reason.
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

/// Tests `rule`. The functions that it names are taken from `program`.
pub fn check(rule: &PatternRule, program: Option<&Program>) -> Verdict {
    let program = match needed_by(rule, program) {
        Ok(program) => program,
        Err(name) => {
            return Verdict::NotExercised(format!("it names {name}; the CoreFn does not define that"));
        }
    };
    let mut checker = Checker { rule, program: &program, sampler: Sampler::new(rule), obstacle: None };
    let mut trials = 0;
    for typing in checker.typings() {
        for _ in 0..TRIALS {
            let Some(operands) = checker.sampler.operands(&typing) else { continue };
            match checker.compare(&operands) {
                Comparison::Skipped => {}
                Comparison::Same => trials += 1,
                Comparison::Different(found) => {
                    return Verdict::Refuted(checker.shrink(&typing, operands, found));
                }
            }
        }
    }
    match (trials, checker.obstacle) {
        (0, Some(obstacle)) => Verdict::NotExercised(obstacle.to_string()),
        (0, None) => Verdict::NotExercised("no operands were found that meet its conditions".to_owned()),
        _ => Verdict::Passed { trials },
    }
}

/// The bindings that either side mentions.
pub fn named_by(rule: &PatternRule) -> Vec<Global> {
    let mut named = Vec::new();
    for side in [&rule.left, &rule.right] {
        side.body.for_each_global(&mut |global| named.push(global));
    }
    named
}

/// The part of `program` that the rule reaches, or a binding that is missing.
fn needed_by(rule: &PatternRule, program: Option<&Program>) -> Result<Program, Global> {
    let (mut reached, mut pending) = (FxHashSet::default(), named_by(rule));
    while let Some(global) = pending.pop() {
        if reached.insert(global) {
            let binding = program.and_then(|program| program.bindings.get(&global)).ok_or(global)?;
            binding.for_each_global(&mut |global| pending.push(global));
        }
    }
    let bindings =
        program.iter().flat_map(|program| &program.bindings).filter(|(name, _)| reached.contains(name));
    Ok(Program {
        bindings: bindings.map(|(&name, binding)| (name, binding.clone())).collect(),
        entry: Entry::Module(Vec::new()),
        ints: program.map_or_else(IntModel::default, |program| program.ints),
        project_ffi: Vec::new(),
        nil: Default::default(),
    })
}

enum Comparison {
    Skipped,
    Same,
    Different(Counterexample),
}

struct Checker<'a> {
    rule: &'a PatternRule,
    program: &'a Program,
    sampler: Sampler<'a>,
    /// The most telling reason for which a side could not be run.
    obstacle: Option<interpret::Error>,
}

impl Checker<'_> {
    /// The IR has no types, so they are found by trial: the simplest under which both sides run or, failing
    /// that, the left one, and its variants.
    fn typings(&mut self) -> Vec<Vec<Shape>> {
        let options = shape::options(self.rule, self.program);
        let (left, right) = (&self.rule.left, &self.rule.right);
        for sides in [&[left, right][..], &[left]] {
            let mut fits = |typing: &Vec<Shape>| sides.iter().all(|side| self.fits(side, typing));
            if let Some(simplest) = shape::combinations(&options).take(MAX_TYPINGS).find(&mut fits) {
                let variants = shape::variants(&simplest, &options).into_iter().filter(fits);
                return [simplest].into_iter().chain(variants).collect();
            }
        }
        Vec::new()
    }

    fn fits(&mut self, side: &Lambda, typing: &[Shape]) -> bool {
        (0..PROBES).all(|_| {
            let operands = self.sampler.mild_operands(typing);
            matches!(self.run_in_stages(side, &operands), Ok(_) | Err(interpret::Error::Exhausted))
        })
    }

    fn run(&self, side: &Lambda, operands: &[Value], applications: i64) -> Result<Outcome, interpret::Error> {
        let mut supply = VarSupply::default();
        let call = Term::Call(Value::Lambda(Box::new(side.clone())), operands.to_vec());
        let term = (1..=applications).fold(call, |function, argument| {
            let var = supply.var(None);
            Term::bind(
                vec![var],
                function,
                Term::Call(Value::Var(var), vec![Value::Literal(Literal::Int(argument))]),
            )
        });
        interpret::evaluate(self.program, &term, FUEL)
    }

    /// Runs a side and applies its result until that is no function. Gives the outcome at each stage.
    fn run_in_stages(&mut self, side: &Lambda, operands: &[Value]) -> Result<Vec<Outcome>, interpret::Error> {
        let mut stages = Vec::new();
        for applications in 0..=MAX_APPLICATIONS {
            let outcome = self.run(side, operands, applications).inspect_err(|error| {
                if !matches!(self.obstacle, Some(interpret::Error::CannotRun(_))) {
                    self.obstacle = Some(error.clone());
                }
            })?;
            let is_last = outcome.result != Ok(vec![Datum::Function]);
            stages.push(outcome);
            if is_last {
                break;
            }
        }
        Ok(stages)
    }

    fn compare(&mut self, operands: &[Value]) -> Comparison {
        let Ok(stages) = self.run_in_stages(&self.rule.left, operands) else { return Comparison::Skipped };
        for (left, applications) in stages.iter().zip(0..) {
            let right = match self.run(&self.rule.right, operands, applications) {
                Ok(right) if by_value(left) == by_value(&right) => continue,
                Ok(right) => right.to_string(),
                Err(undefined @ interpret::Error::Undefined(_)) => undefined.to_string(),
                Err(obstacle) => {
                    self.obstacle = Some(obstacle);
                    return Comparison::Skipped;
                }
            };
            return Comparison::Different(self.counterexample(operands, applications, left, right));
        }
        Comparison::Same
    }

    fn counterexample(
        &self,
        operands: &[Value],
        applications: i64,
        left: &Outcome,
        right: String,
    ) -> Counterexample {
        let one_line = |value| print::value(value).lines().map(str::trim).collect::<Vec<_>>().join(" ");
        let names = (0..operands.len()).map(|position| sample::variable_name(self.rule, position));
        let applied: String = (1..=applications).map(|argument| format!("applied to {argument}, ")).collect();
        Counterexample {
            operands: names.zip(operands.iter().map(one_line)).collect(),
            left: format!("{applied}{left}"),
            right: applied + &right,
        }
    }

    /// Draws one operand anew at a time, and keeps it if the counterexample gets shorter.
    fn shrink(
        &mut self,
        typing: &[Shape],
        mut operands: Vec<Value>,
        mut found: Counterexample,
    ) -> Counterexample {
        let length =
            |found: &Counterexample| found.operands.iter().map(|operand| operand.1.len()).sum::<usize>();
        for position in (0..operands.len()).cycle().take(TRIALS) {
            let mut changed = operands.clone();
            changed[position] = self.sampler.operand(typing, position);
            if self.sampler.allows(&changed)
                && let Comparison::Different(smaller) = self.compare(&changed)
                && length(&smaller) < length(&found)
            {
                (operands, found) = (changed, smaller);
            }
        }
        found
    }
}

/// The outcome with every Int made a Number. A variable that was taken for an Int may be meant as either.
fn by_value(outcome: &Outcome) -> Outcome {
    fn datum(original: &Datum) -> Datum {
        match original {
            Datum::Literal(Literal::Int(int)) => Datum::Literal(Literal::Number(Number::new(*int as f64))),
            Datum::Data(ctor, fields) => Datum::Data(*ctor, data(fields)),
            Datum::Table(entries) => {
                Datum::Table(entries.iter().map(|(key, value)| (*key, datum(value))).collect())
            }
            other => other.clone(),
        }
    }
    fn data(originals: &[Datum]) -> Vec<Datum> {
        originals.iter().map(datum).collect()
    }
    let event = |event: &Event| Event { function: event.function, arguments: data(&event.arguments) };
    Outcome {
        trace: outcome.trace.iter().map(event).collect(),
        result: outcome.result.as_deref().map(data).map_err(datum),
    }
}
