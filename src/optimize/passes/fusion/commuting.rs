//! Whether the steps of two pieces of code may be interleaved.

use crate::ir::{Effect, Op, Term, Value, Var};
use crate::optimize::analysis::effects::Effects;

/// What a piece of code does that the other could notice, or be changed by.
pub struct Footprint<'a> {
    effects: &'a Effects<'a>,
    /// The tables of this function that nothing has been given yet, so that only their variables reach them.
    private: &'a [Var],
    /// The tables that only this code sees.
    own: Vec<Var>,
    effect: Effect,
    raises: bool,
    calls: bool,
    writes_elsewhere: bool,
    /// Both are among the private tables.
    written: Vec<Var>,
    mentioned: Vec<Var>,
}

impl<'a> Footprint<'a> {
    pub fn new(effects: &'a Effects, private: &'a [Var], own: &[Var]) -> Self {
        Footprint {
            effects,
            private,
            own: own.to_vec(),
            effect: Effect::None,
            raises: false,
            calls: false,
            writes_elsewhere: false,
            written: Vec::new(),
            mentioned: Vec::new(),
        }
    }

    pub fn own(&mut self, table: Var) {
        self.own.push(table);
    }

    pub fn add(&mut self, term: &Term) {
        term.walk_values(&mut |value| match value {
            Value::Var(var) if self.private.contains(var) && !self.own.contains(var) => {
                self.mentioned.push(*var)
            }
            _ => {}
        });
        self.steps(term);
    }

    fn steps(&mut self, term: &Term) {
        self.own.extend(term.table_made());
        match (term, term.operands().next()) {
            (Term::Op(Op::Read | Op::Write | Op::Length, _), Some(Value::Var(it)))
                if self.own.contains(it) => {}
            (Term::Op(Op::Write, _), Some(Value::Var(it))) if self.private.contains(it) => {
                self.written.push(*it)
            }
            (Term::Call(..) | Term::Op(..), _) => {
                self.effect = self.effect.max(self.effects.of_term(term));
                self.calls |= matches!(term, Term::Call(..));
                self.writes_elsewhere |= matches!(term, Term::Op(Op::Write, _));
            }
            (Term::Fail(..), _) => self.raises = true,
            _ => term.children().for_each(|child| self.steps(child)),
        }
    }

    /// It may be cut short or left out.
    pub fn is_total(&self) -> bool {
        self.effect != Effect::Any && !self.raises && self.written.is_empty()
    }

    pub fn commutes_with(&self, other: &Footprint) -> bool {
        self.spares(other) && other.spares(self)
    }

    fn spares(&self, other: &Footprint) -> bool {
        // A call without effects may still read a table that its caller fills.
        let may_read = other.effect != Effect::None || other.calls && self.writes_elsewhere;
        let is_harmless = match self.effect {
            Effect::Any => other.is_total() && !may_read,
            _ => !self.raises || other.is_total(),
        };
        is_harmless && !self.written.iter().any(|table| other.mentioned.contains(table))
    }
}
