//! Moves constant data and closed functions out of code that runs more than once, unless other Lua code may see them.
//!
//! ```lisp
//! (define F (lambda (xs) (call Map (lambda (x) (new Just x)) xs)))                      ; before
//! (define F$$1 (lambda (x) (new Just x))) (define F (lambda (xs) (call Map F$$1 xs)))   ; after
//! ```

use super::boundary;
use super::facts::Facts;
use super::parts::Parts;
use crate::ir::{Body, Global, Literal, Op, Prim, Term, Text, Value};

/// How many earlier constants of the binding a new one is compared with.
const SHARING_WINDOW: usize = 32;

/// `turn` is the number of bindings that are initialised before the parts are.
pub fn hoist(facts: &Facts, name: Global, turn: usize, term: &mut Term, variables: usize, parts: &mut Parts) {
    let mut hoister = Hoister {
        facts,
        turn,
        parts,
        levels: vec![0; variables],
        hoisted: vec![None; variables],
        level: 0,
        outermost: u32::MAX,
        repeats: false,
    };
    if let Term::Values(values) = term
        && let [Value::Lambda(main)] = values.as_mut_slice()
        && facts.runs_once(name)
    {
        return hoister.term(&mut main.body);
    }
    hoister.term(term);
}

struct Hoister<'a> {
    facts: &'a Facts<'a>,
    turn: usize,
    parts: &'a mut Parts,
    /// By variable: the number of lambdas around its binder.
    levels: Vec<u32>,
    hoisted: Vec<Option<Global>>,
    level: u32,
    /// The least level among the variables that the current lambda has mentioned.
    outermost: u32,
    repeats: bool,
}

impl Hoister<'_> {
    fn term(&mut self, term: &mut Term) {
        term.for_each_binder(|var| self.levels[var.id as usize] = self.level);
        if let Term::LetValues(vars, first, rest) = term
            && let ([var], Term::Values(values)) = (vars.as_slice(), &mut **first)
            && let [value] = values.as_mut_slice()
        {
            if self.is_constant(value) {
                self.hoist(value, var.name);
            }
            let Value::Global(part) = value else { return self.term(rest) };
            self.hoisted[var.id as usize] = Some(*part);
            *term = rest.take();
            return self.term(term);
        }
        let is_written = matches!(term, Term::Op(Op::Open, _));
        for operand in term.operands_mut() {
            if self.is_constant(operand) && !is_written {
                self.hoist(operand, None);
            }
        }
        let repeats = self.repeats;
        self.repeats |= matches!(term, Term::Loop(..));
        term.children_mut().for_each(|child| self.term(child));
        self.repeats = repeats;
    }

    /// A constant is left for the caller to hoist, perhaps within a larger one. Other values have their
    /// constant operands hoisted.
    fn is_constant(&mut self, value: &mut Value) -> bool {
        if !boundary::unmark(value) {
            return self.is_closed(value);
        }
        self.is_closed(value);
        // Lua itself may share a closure, so `lower` needs to know too.
        if self.repeats && matches!(value, Value::Lambda(_)) {
            boundary::mark(value);
        }
        false
    }

    /// The parts of a table that crosses cross too, so none of them is left to be hoisted with it.
    fn is_closed(&mut self, value: &mut Value) -> bool {
        match value {
            Value::Literal(_) => true,
            Value::Global(global) => self.is_initialised(*global),
            Value::Var(var) => match self.hoisted[var.id as usize] {
                Some(part) => {
                    *value = Value::Global(part);
                    self.is_initialised(part)
                }
                None => {
                    self.outermost = self.outermost.min(self.levels[var.id as usize]);
                    false
                }
            },
            Value::Lambda(lambda) => {
                let outer = (self.outermost, self.repeats);
                (self.outermost, self.repeats) = (u32::MAX, true);
                self.level += 1;
                lambda.params.iter().for_each(|param| self.levels[param.id as usize] = self.level);
                self.term(&mut lambda.body);
                self.level -= 1;
                let closed = self.outermost > self.level;
                (self.outermost, self.repeats) = (self.outermost.min(outer.0), outer.1);
                closed
            }
            Value::Prim(prim, operands) => {
                let constants: smallvec::SmallVec<[bool; 16]> =
                    operands.iter_mut().map(|operand| self.is_constant(operand)).collect();
                let is_data = match prim {
                    Prim::Construct(_) | Prim::Record(_) => true,
                    Prim::Array => self.facts.shares_arrays(),
                    _ => false,
                };
                if is_data && !constants.contains(&false) {
                    return true;
                }
                for (operand, _) in operands.iter_mut().zip(constants).filter(|pair| pair.1) {
                    self.hoist(operand, None);
                }
                false
            }
        }
    }

    fn is_initialised(&self, global: Global) -> bool {
        match self.facts.program.bindings.get_full(&global) {
            Some((index, _, binding)) => index < self.turn && !matches!(binding.body, Body::Slot),
            None => true,
        }
    }

    fn hoist(&mut self, value: &mut Value, hint: Option<Text>) {
        let allocates = match &*value {
            Value::Prim(Prim::Construct(_), fields) => !fields.is_empty(),
            other => matches!(other, Value::Prim(..) | Value::Lambda(_)),
        };
        if !allocates || !self.repeats {
            return;
        }
        let constant = Term::value(std::mem::replace(value, Value::Literal(Literal::Nil)));
        let mut earlier = self.parts.terms.iter().rev().take(SHARING_WINDOW);
        let name = earlier.find(|part| part.1 == constant).map(|part| part.0).unwrap_or_else(|| {
            let name = self.parts.name(hint);
            self.parts.terms.push((name, constant));
            name
        });
        *value = Value::Global(name);
    }
}
