//! Keeps generated code within the limits of every VM.
//!
//! | Limit | Bounded by |
//! |---|---|
//! | parameters, arguments and results | [`wide`] packs the surplus in a table |
//! | constants and jump range | [`heavy`] splits large values, and [`outline`] cuts long functions |
//! | syntax levels | [`outline`] cuts deep functions, and lowering names deep subexpressions |
//! | upvalues | [`captures`] packs them in a table, and placement gives top-level locals what [`upvalues`] leaves |
//! | locals and registers | [`locals`] reuses dead ones, and then spills |
//!
//! All but the last work on the IR, where variables never change and so can be copied freely.

mod captures;
pub mod extent;
mod heavy;
pub mod locals;
mod outline;
mod packing;
mod segments;
pub mod upvalues;
mod wide;

use super::error::Error;
use super::facts::Facts;
use super::options::Options;
use super::parts::Parts;
use crate::ir::{Term, VarSupply};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub locals: usize,
    pub upvalues: usize,
}

impl Limits {
    /// A value above the VMs' own limit means that limit.
    pub fn new(options: &Options) -> Result<Limits, Error> {
        let most = Options::default();
        let within = |flag, given, least, most| match given {
            given if given < least => Err(Error::LimitTooLow { flag, given, least }),
            given => Ok(usize::min(given, most)),
        };
        Ok(Limits {
            locals: within("--max-locals", options.max_locals, 20, most.max_locals)?,
            upvalues: within("--max-upvalues", options.max_upvalues, 4, most.max_upvalues)?,
        })
    }

    /// The most values that are passed one by one. Each target of an assignment takes a syntax level.
    pub fn width(self) -> usize {
        (self.locals / 2).min(64)
    }

    /// The most locals that a function captures. Its other upvalues are for top-level variables.
    fn captures(self) -> usize {
        self.upvalues * 2 / 3
    }

    /// The locals that the main chunk leaves to each definition.
    pub fn main_locals(self) -> usize {
        (self.locals / 10).max(8)
    }

    /// How deeply numeric `for` loops may nest, since their variables cannot be spilled.
    pub fn nested_loops(self) -> usize {
        (self.locals - self.width() - 3) / (extent::FOR_LOCALS + 1)
    }
}

/// Restructures a binding and its parts, which may get more parts.
pub fn restructure(
    facts: &Facts,
    limits: Limits,
    term: &mut Term,
    parts: &mut Parts,
    supply: &mut VarSupply,
) {
    let mut fit = |term: &mut Term, parts: &mut Parts| {
        if term.size() > limits.width() {
            wide::narrow(facts, term, limits.width(), supply);
            heavy::split(term, supply);
            outline::cut(term, limits.width(), parts, supply);
        }
    };
    for (name, mut part) in std::mem::take(&mut parts.terms) {
        fit(&mut part, parts);
        parts.terms.push((name, part));
    }
    fit(term, parts);
    if supply.count() > limits.captures() {
        let mut packer = captures::Packer::new(limits.captures(), supply);
        parts.terms.iter_mut().for_each(|part| packer.term(&mut part.1));
        packer.term(term);
    }
}
