//! Terms under construction.

use egg::Id;
use smallvec::SmallVec;

use super::Builder;
use crate::optimize::extract::size;
use crate::optimize::graph::language::{Ids, Operator, ids};
use crate::optimize::graph::positions::Inlined;
use crate::optimize::graph::scope::ScopeId;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Position(u32);

/// A term whose subterms may still be open.
#[derive(Clone, Default)]
pub enum Draft {
    #[default]
    Open,
    Node {
        op: Operator,
        terms: SmallVec<[Position; 4]>,
        values: Ids,
        /// The first class that was made after it.
        since: Id,
        written_at: Inlined,
    },
}

/// An open end, and the results that its path has produced.
#[derive(Clone)]
pub struct Exit {
    pub position: Position,
    pub scope: ScopeId,
    pub values: Ids,
}

/// Where a term began.
#[derive(Clone, Copy)]
pub struct Start {
    pub position: Position,
    pub scope: ScopeId,
    pub vars: u32,
    /// The exits of enclosing terms that were waiting then.
    pub waiting: usize,
}

impl Builder<'_, '_> {
    pub fn open_end(&mut self) -> Position {
        self.drafts.push(Draft::Open);
        Position(self.drafts.len() as u32 - 1)
    }

    pub fn draft_mut(&mut self, position: Position) -> &mut Draft {
        &mut self.drafts[position.0 as usize]
    }

    pub fn write_at(&mut self, position: Position, op: Operator, terms: &[Position], values: &[Id]) {
        self.count_node(op, values);
        if let (Operator::LetValues, [first, _]) = (op, terms)
            && matches!(self.drafts[first.0 as usize], Draft::Node { op, .. } if !op.is_statement())
            && !self.is_probing()
        {
            self.sites.size += size::MEETING;
        }
        let since = self.graph.next_class();
        *self.draft_mut(position) = Draft::Node {
            op,
            terms: SmallVec::from_slice(terms),
            values: ids(values),
            since,
            written_at: self.graph.positions.here,
        };
    }

    /// Fills the current open end.
    pub fn write(&mut self, op: Operator, terms: &[Position], values: &[Id]) {
        self.write_at(self.position, op, terms, values);
    }

    /// Appends `LetValues(results, op(operands), ...)`, and goes on in its rest.
    pub fn write_statement(&mut self, op: Operator, operands: &[Id], results: &[Id]) {
        let (first, rest) = (self.open_end(), self.open_end());
        self.write_at(first, op, &[], operands);
        self.write(Operator::LetValues, &[first, rest], results);
        self.position = rest;
    }

    /// Moves the term at `position` to a new one, and leaves an open end.
    pub fn detach(&mut self, position: Position) -> Position {
        let moved = self.open_end();
        *self.draft_mut(moved) = std::mem::take(self.draft_mut(position));
        moved
    }

    /// Puts the term at `position` under a node of its own.
    pub fn wrap(&mut self, position: Position, op: Operator) {
        let inner = self.detach(position);
        self.write_at(position, op, &[inner], &[]);
    }

    /// Where the statement that was written at `position` runs: there, or in the `LetValues` that stands there.
    pub fn statement_at(&self, position: Position) -> Position {
        match &self.drafts[position.0 as usize] {
            Draft::Node { op: Operator::LetValues, terms, .. } => terms[0],
            _ => position,
        }
    }

    pub fn start(&self) -> Start {
        Start {
            position: self.position,
            scope: self.graph.scopes.current(),
            vars: self.graph.mark().vars,
            waiting: self.exits.len(),
        }
    }

    pub fn exit_here(&self, values: Ids) -> Exit {
        Exit { position: self.position, scope: self.graph.scopes.current(), values }
    }

    /// Takes the exits of the term that began at `start`.
    pub fn exits_since(&mut self, start: Start) -> Exits {
        self.exits.drain(start.waiting..).collect()
    }

    pub fn resume(&mut self, exit: &Exit) {
        self.position = exit.position;
        self.graph.enter_scope(exit.scope);
    }

    /// Skips the statements that open the term at `start`: they dominate all its exits.
    pub fn first_branch(&self, mut start: Start) -> Start {
        while let Draft::Node { op: Operator::LetValues, terms, values, .. } =
            &self.drafts[start.position.0 as usize]
        {
            start.position = terms[1];
            start.vars = values.iter().map(|&var| self.graph.facts(var).level).fold(start.vars, u32::max);
        }
        start
    }

    /// The nodes drafted since `position` was made.
    pub fn drafts_since(&self, position: Position) -> &[Draft] {
        &self.drafts[position.0 as usize..]
    }

    pub fn discard_drafts_since(&mut self, position: Position) {
        self.drafts.truncate(position.0 as usize);
    }
}

pub type Exits = SmallVec<[Exit; 2]>;
