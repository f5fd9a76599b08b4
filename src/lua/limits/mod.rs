//! Keeps generated code within the limits of every VM.
//!
//! | Limit | Bounded by |
//! |---|---|
//! | parameters, arguments and results | [`wide`] packs the surplus in a table |
//! | constants and jump range | [`heavy`] splits large values, and [`outline`] cuts long functions |
//! | syntax levels | [`outline`] cuts deep functions, and lowering names deep subexpressions |
//! | upvalues | [`captures`] packs them in a table, and placement rations top-level locals |
//! | locals and registers | [`locals`] reuses dead ones, and then spills |
//!
//! All but the last work on the IR, where variables never change and so can be copied freely.

mod captures;
pub mod extent;
mod heavy;
pub mod locals;
mod outline;
mod segments;
mod wide;

use std::sync::LazyLock;

use super::facts::Facts;
use super::parts::Parts;
use super::{Error, Options};
use crate::ir::{Ctor, CtorDecl, DataType, Lambda, Prim, Term, Text, Value, Var, VarSupply};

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

/// A table of values, some of which may be `nil`.
fn pack(values: impl IntoIterator<Item = Value>) -> Value {
    Value::Prim(Prim::Array, values.into_iter().collect())
}

/// Reads a [`pack`], whose layout is that of a product.
fn unpack(pack: Value, index: usize) -> Value {
    static PRODUCT: LazyLock<Ctor> = LazyLock::new(|| {
        let name = Text::new("Pack");
        Ctor {
            data: DataType { module: name, name, ctors: vec![CtorDecl { name, arity: 0 }] }.intern(),
            index: 0,
        }
    });
    Value::Prim(Prim::Field(*PRODUCT, index as u32), vec![pack])
}

/// Visits the lambdas that this node itself makes.
fn for_each_lambda(term: &mut Term, visit: &mut impl FnMut(&mut Lambda)) {
    for operand in term.operands_mut() {
        operand.walk_mut(&mut |value| {
            if let Value::Lambda(lambda) = value {
                visit(lambda);
            }
        });
    }
}

/// Visits each variable that is bound inside the term, in lambdas too.
fn for_each_bound(term: &Term, visit: &mut impl FnMut(Var)) {
    term.walk(&mut |term| {
        term.for_each_binder(&mut *visit);
        for operand in term.operands() {
            operand.walk(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    lambda.params.iter().copied().for_each(&mut *visit);
                }
            });
        }
    });
}

/// Replaces the variables for which `replacement` gives a value.
fn substitute(term: &mut Term, replacement: &impl Fn(Var) -> Option<Value>) {
    term.walk_values_mut(&mut |value| {
        if let Value::Var(var) = value
            && let Some(new) = replacement(*var)
        {
            *value = new;
        }
    });
}
