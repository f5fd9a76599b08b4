//! Runs both sides of a rule on one set of operands after another, under one typing.

use super::probe::Probe;
use super::run::{Sameness, evaluate};
use super::sample::{Sampler, Steps};
use super::{Counterexample, operands};
use crate::ir::interpret::{Datum, Error, Outcome};
use crate::ir::{Lambda, Literal, Program, Term, Value};
use crate::optimize::PatternRule;

const TRIALS: usize = 1000;
/// A trial that uses up its fuel takes long, and shows nothing.
const MAX_EXHAUSTED: usize = 150;
/// How many functions in a result are called, one after another.
const MAX_CALLS: usize = 4;

/// How the trials ended that found no difference.
#[derive(Default)]
pub struct Tally {
    pub agreed: usize,
    /// The left side has no meaning on those operands.
    pub undefined: Vec<Error>,
    /// A side needs Lua.
    pub blocked: Vec<Error>,
    pub exhausted: usize,
}

pub struct Trials<'a> {
    pub rule: &'a PatternRule,
    pub program: Program,
    pub sampler: Sampler<'a>,
    pub sameness: &'a Sameness,
}

impl Trials<'_> {
    pub fn run(mut self) -> Result<Tally, Counterexample> {
        let mut tally = Tally::default();
        for _ in 0..TRIALS {
            self.sampler.dice.start(if tally.exhausted > MAX_EXHAUSTED / 3 { 3 } else { 1 });
            let mut operands = Vec::new();
            for position in 0..self.rule.left.params.len() {
                operands.push(self.operand(&operands, position));
            }
            if !operands::meet_conditions(self.rule, &operands) {
                continue;
            }
            match self.compare(&operands) {
                Ok(Some(found)) => return Err(self.shrink(operands, found)),
                Ok(None) => tally.agreed += 1,
                Err(Error::Exhausted) if tally.exhausted == MAX_EXHAUSTED => break,
                Err(Error::Exhausted) => tally.exhausted += 1,
                Err(error @ Error::Undefined(_)) => tally.undefined.push(error),
                Err(error) => tally.blocked.push(error),
            }
        }
        Ok(tally)
    }

    /// At times it repeats an earlier one, which two large values would never do by chance.
    fn operand(&mut self, earlier: &[Term], position: usize) -> Term {
        let typing = self.sampler.typing;
        let ty = |position: usize| typing.graph.find(typing.operands[position]);
        let other = self.sampler.dice.below(8 * position + 1);
        let is_data = |term: &&Term| {
            let mut is_data = true;
            term.walk_values(&mut |value| is_data &= !matches!(value, Value::Lambda(_)));
            is_data
        };
        let repeated = earlier.get(other).filter(|_| ty(other) == ty(position)).filter(is_data);
        repeated.cloned().unwrap_or_else(|| operands::draw(self.rule, &mut self.sampler, position))
    }

    fn side(&self, side: &Lambda, operands: &[Term], probe: &Probe) -> Result<Outcome, Error> {
        let term = Steps::default().block(|steps| {
            let operands = operands.iter().map(|operand| steps.run_closed(operand)).collect();
            probe.term(Term::Call(Value::Lambda(Box::new(side.clone())), operands), steps)
        });
        let outcome = evaluate(&self.program, &term)?;
        match outcome.result {
            // Lua's own words for an operand of the wrong type, in a project's FFI.
            Err(Datum::Literal(Literal::String(text))) if text.as_bytes().starts_with(b"attempt to ") => {
                Err(Error::Undefined(text.to_string()))
            }
            _ => Ok(outcome),
        }
    }

    /// Compares the sides as they are, and after each call that a probe makes.
    fn compare(&mut self, operands: &[Term]) -> Result<Option<Counterexample>, Error> {
        let mut probe = Probe::new(self.sampler.typing.result);
        for _ in 0..=MAX_CALLS {
            let left = self.side(&self.rule.left, operands, &probe)?;
            let right = match self.side(&self.rule.right, operands, &probe) {
                Ok(right) if self.sameness.outcomes(&left, &right) => match left.result.as_deref() {
                    Ok([first, ..]) if probe.advance(first, &mut self.sampler) => continue,
                    _ => break,
                },
                Ok(right) => right.to_string(),
                Err(undefined @ Error::Undefined(_)) if !self.sampler.typing.is_from_inlined => {
                    undefined.to_string()
                }
                Err(obstacle) => return Err(obstacle),
            };
            let (operands, way) = (self.shown(operands), probe.describe());
            return Ok(Some(Counterexample { operands, left: format!("{way}{left}"), right: way + &right }));
        }
        Ok(None)
    }

    fn shown(&self, operands: &[Term]) -> Vec<(String, String)> {
        let shown = |(position, operand)| {
            let ty = self.sampler.typing.operands[position];
            (operands::name(self.rule, position), self.sampler.show(ty, operand))
        };
        operands.iter().enumerate().map(shown).collect()
    }

    /// Draws some of the operands anew, and keeps them if the counterexample gets shorter.
    fn shrink(&mut self, mut operands: Vec<Term>, mut found: Counterexample) -> Counterexample {
        let length = |shown: &[(String, String)]| shown.iter().map(|operand| operand.1.len()).sum::<usize>();
        let count = operands.len();
        for turn in 0..TRIALS {
            self.sampler.dice.start(2);
            let mut changed = operands.clone();
            for (position, operand) in changed.iter_mut().enumerate() {
                if position == turn % count || self.sampler.dice.below(4) == 0 {
                    *operand = operands::draw(self.rule, &mut self.sampler, position);
                }
            }
            let (before, after) = (length(&found.operands), length(&self.shown(&changed)));
            if after <= before
                && operands::meet_conditions(self.rule, &changed)
                && let Ok(Some(smaller)) = self.compare(&changed)
                && (after, smaller.left.len()) < (before, found.left.len())
            {
                (operands, found) = (changed, smaller);
            }
        }
        found
    }
}
