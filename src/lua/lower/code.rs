//! Statements under construction, and the choice between nesting a branch and going on flat.

use std::collections::VecDeque;

use crate::lua::ast::{Block, Expr, Operator, Stmt};

/// Branches that both go on to the same place stay side by side up to this depth.
const COMFORTABLE_DEPTH: u32 = 12;

#[derive(Default)]
pub struct Code {
    stmts: VecDeque<Stmt>,
    /// How deeply its blocks and functions nest.
    pub depth: u32,
    /// Control never reaches its end.
    pub stops: bool,
}

impl Code {
    pub fn push(&mut self, stmt: Stmt) {
        self.stmts.push_back(stmt);
    }

    /// Adds a statement that control does not pass.
    pub fn finish(&mut self, stmt: Stmt) {
        self.push(stmt);
        self.stops = true;
    }

    pub fn is_empty(&self) -> bool {
        self.stmts.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Stmt> {
        self.stmts.iter()
    }

    /// Moves the shorter of the two, so that a long chain is built in linear time.
    pub fn append(&mut self, mut rest: Code) {
        if rest.stmts.len() > self.stmts.len() {
            std::mem::swap(&mut self.stmts, &mut rest.stmts);
            rest.stmts.into_iter().rev().for_each(|stmt| self.stmts.push_front(stmt));
        } else {
            self.stmts.append(&mut rest.stmts);
        }
        self.depth = self.depth.max(rest.depth);
        self.stops = rest.stops;
    }

    /// Gives the block of a statement that is about to be added.
    pub fn nest(&mut self, inner: Code) -> Block {
        self.depth = self.depth.max(inner.depth + 1);
        inner.into_block()
    }

    pub fn into_block(self) -> Block {
        self.stmts.into()
    }

    /// Adds a choice. `leave` makes a branch jump to where the end of this code leads.
    pub fn branch(&mut self, condition: Expr, mut yes: Code, mut no: Code, leave: impl FnOnce(&mut Code)) {
        let mut condition = condition;
        let swap = match (yes.stops, no.stops) {
            (true, true) => no.depth < yes.depth || no.is_much_shorter_than(&yes),
            (false, false) if yes.depth.max(no.depth_as_else()) < COMFORTABLE_DEPTH => {
                yes.is_empty() || (yes.is_choice() && !no.is_choice() && !no.is_empty())
            }
            (false, false) => no.depth < yes.depth,
            (yes_stops, _) => !yes_stops,
        };
        if swap {
            std::mem::swap(&mut yes, &mut no);
            condition = condition.under(Operator::Not);
        }
        if !yes.stops {
            if yes.depth.max(no.depth_as_else()) < COMFORTABLE_DEPTH {
                self.depth = self.depth.max(no.depth_as_else());
                let yes = self.nest(yes);
                return self.push(Stmt::If(condition, yes, no.into_block()));
            }
            leave(&mut yes);
        }
        let yes = self.nest(yes);
        self.push(Stmt::If(condition, yes, Vec::new()));
        self.append(no);
    }

    /// An early exit reads best when it is the short branch.
    fn is_much_shorter_than(&self, other: &Code) -> bool {
        self.depth == other.depth && self.stmts.len() + 2 < other.stmts.len()
    }

    fn is_choice(&self) -> bool {
        self.stmts.len() == 1 && matches!(self.stmts[0], Stmt::If(..))
    }

    /// An `elseif` takes no level of its own.
    fn depth_as_else(&self) -> u32 {
        self.depth + u32::from(!self.is_choice())
    }
}
