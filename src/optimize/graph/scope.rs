//! What is known only inside a branch. It never enters the e-graph, whose unions must hold everywhere.

use egg::Id;

use super::Graph;
use super::language::{Operator, Region};
use crate::ir::Prim;
use crate::optimize::analysis::frequency;
use crate::optimize::analysis::range::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ScopeId(u32);

/// What the enclosing branches say of one class.
#[derive(Clone, Copy, Default)]
pub struct Known {
    /// Another class with the same value: a Boolean literal, the constructor that matched, or its scrutinee.
    pub equal: Option<Id>,
    pub range: Option<Range>,

    /// A pin that stands in this scope.
    pub pinned_in: Option<ScopeId>,
}

struct Scope {
    parent: ScopeId,
    depth: u32,
    loops: u32,
    /// How often it is taken to run, when the entry runs once.
    frequency: f32,
    is_entered: bool,
    /// While the scope is entered these are the entries that it hides, and otherwise its own.
    changes: Vec<(Id, Known)>,
}

pub struct Scopes {
    all: Vec<Scope>,
    current: ScopeId,
    /// How often a branch's knowledge has been used. A rewrite that used any is not recorded as a union.
    pub consulted: u64,
    /// A probe's outcome is remembered for other places, so it must not depend on what this one knows.
    pub is_hidden: bool,
}

impl Scopes {
    pub const OUTERMOST: ScopeId = ScopeId(0);

    pub fn new() -> Self {
        let outermost = Scope {
            parent: Self::OUTERMOST,
            depth: 0,
            loops: 0,
            frequency: 1.0,
            is_entered: true,
            changes: Vec::new(),
        };
        Scopes { all: vec![outermost], current: Self::OUTERMOST, consulted: 0, is_hidden: false }
    }

    pub fn current(&self) -> ScopeId {
        self.current
    }

    fn get(&self, scope: ScopeId) -> &Scope {
        &self.all[scope.0 as usize]
    }

    pub fn in_same_loop(&self, a: ScopeId, b: ScopeId) -> bool {
        self.get(a).loops == self.get(b).loops
    }

    pub fn frequency(&self) -> f32 {
        self.get(self.current).frequency
    }

    pub fn region(&self) -> Region {
        Region::of_scope(self.current.0)
    }

    /// Whether the current scope is this one, or lies inside it.
    pub fn is_inside(&self, scope: ScopeId) -> bool {
        self.get(scope).is_entered
    }

    /// Enters a new scope that runs `share` times as often as the current one.
    pub fn push_branch(&mut self, share: f32) {
        let outer = self.get(self.current);
        self.all.push(Scope {
            parent: self.current,
            depth: outer.depth + 1,
            loops: outer.loops,
            frequency: (outer.frequency * share).clamp(1.0, 1e9),
            is_entered: true,
            changes: Vec::new(),
        });
        self.current = ScopeId(self.all.len() as u32 - 1);
    }

    pub fn push_loop(&mut self) {
        self.push_branch(frequency::LOOP_RUNS);
        self.all[self.current.0 as usize].loops += 1;
    }
}

impl Graph {
    /// Leaves and enters scopes along the path to `target`.
    pub fn enter_scope(&mut self, mut target: ScopeId) {
        let mut entering = Vec::new();
        let destination = target;
        let mut leaving = self.scopes.current;
        while leaving != target {
            if self.scopes.get(leaving).depth >= self.scopes.get(target).depth {
                for (id, known) in self.scopes.all[leaving.0 as usize].changes.iter_mut().rev() {
                    std::mem::swap(&mut self.notes[usize::from(*id)].scoped, known);
                }
                self.scopes.all[leaving.0 as usize].is_entered = false;
                leaving = self.scopes.get(leaving).parent;
            } else {
                entering.push(target);
                target = self.scopes.get(target).parent;
            }
        }
        for scope in entering.into_iter().rev() {
            self.scopes.all[scope.0 as usize].is_entered = true;
            for (id, known) in &mut self.scopes.all[scope.0 as usize].changes {
                std::mem::swap(&mut self.notes[usize::from(*id)].scoped, known);
            }
        }
        self.scopes.current = destination;
    }

    pub fn learn(&mut self, id: Id, change: impl FnOnce(&mut Known)) {
        let known = &mut self.notes[usize::from(id)].scoped;
        self.scopes.all[self.scopes.current.0 as usize].changes.push((id, *known));
        change(known);
    }

    pub fn known(&mut self, id: Id) -> Known {
        let known = self.notes(id).scoped;
        if self.scopes.is_hidden {
            return Known::default();
        }
        self.scopes.consulted += u64::from(known.equal.is_some() || known.range.is_some());
        known
    }

    pub fn range(&mut self, id: Id) -> Option<Range> {
        self.known(id).range.or(self.facts(id).range)
    }

    /// Records the outcome of a test in the current scope.
    pub fn assume(&mut self, condition: Id, holds: bool) {
        let outcome = self.boolean(holds);
        self.learn(condition, |known| known.equal = Some(outcome));
        let node = self.node(condition).clone();
        match (node.op, node.children.as_slice()) {
            (Operator::Prim(Prim::Not), &[operand]) => self.assume(operand, !holds),
            (Operator::Prim(prim @ (Prim::And | Prim::Or)), operands) if holds == (prim == Prim::And) => {
                for &operand in operands {
                    if self.notes(operand).scoped.equal.is_none() {
                        self.assume(operand, holds);
                    }
                }
            }
            (Operator::Prim(prim), &[a, b]) => {
                let operands = [self.range(a), self.range(b)];
                let ranges = Range::given(prim, holds, operands, self.egraph.analysis.unknown_int);
                for (id, range) in [a, b].into_iter().zip(ranges.into_iter().flatten()) {
                    if !range.is_empty() && self.as_literal(id).is_none() {
                        self.learn(id, |known| known.range = Some(range));
                    }
                }
            }
            _ => {}
        }
    }
}
