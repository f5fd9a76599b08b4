//! `If` and `Case`. A branch may be reached by several paths; each goes straight to its arm if its values
//! decide the test, and the arms become join points.
//!
//! ```text
//! (case (if c (new Just x) (new Nothing)) ((Just y) A) (else B))   =>   (if c A[y := x] B)
//! ```

use egg::Id;

use super::let_values::Meeting;
use crate::ir::{Arm, Ctor, Label, Literal, Mode, Prim, Term, Value, Var};
use crate::optimize::analysis::frequency;
use crate::optimize::build::Builder;
use crate::optimize::build::draft::{Exit, Exits, Start};
use crate::optimize::build::terms::{Context, Frame, Next};
use crate::optimize::extract::cost;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::graph::language::{Ids, Node, Operator};
use crate::optimize::limits::{REPEAT_BYTES, REPEATED_TEST_NODES, REPEATED_TESTS, SELECTED_SIDES};
use crate::optimize::rules::Native;

/// The arms of a `Case`, and the paths that have reached each. The last list is the default's.
struct Routes<'p> {
    arms: &'p [Arm],
    has_default: bool,
    reached: Vec<Exits>,
}

impl Routes<'_> {
    /// Of a `Case` that only jumps to the arms.
    fn size(&self) -> Bytes {
        let jump = |arm: &Arm| size::of_node(Operator::Jump(Label(0)), arm.fields.len());
        self.arms.iter().map(|arm| size::of_node(Operator::Arm(arm.ctor), arm.fields.len()) + jump(arm)).sum()
    }
}

impl<'l, 'p> Builder<'l, 'p> {
    /// Whether `term` is a branch whose test some path's results decide.
    pub fn is_decided_on_some_path(
        &mut self,
        exits: &[Exit],
        vars: &[Var],
        term: &'p Term,
        frame: &Frame<'l, 'p>,
    ) -> bool {
        let (Term::If(test, ..) | Term::Case(test, ..)) = term else { return false };
        let mut is_plain = true;
        test.walk(&mut |value| is_plain &= !matches!(value, Value::Lambda(_)));
        if !is_plain || test.size() > REPEATED_TEST_NODES || !self.library.allows(Native::CaseOfCase) {
            return false;
        }
        let (mut decided, mut selected) = (0, 0);
        for exit in exits {
            let test = self.test_on(exit, vars, test, frame);
            match self.shape(test).op {
                Operator::Prim(Prim::Select) => selected += 1,
                Operator::Prim(Prim::Construct(_)) => decided += 1,
                _ => decided += usize::from(self.outcome(test).is_some()),
            }
        }
        // Each path that does not decide an `If` gets a copy of its test, whereas those of a `Case` meet first.
        let copies = if let Term::If(..) = term { (exits.len() - decided).min(REPEATED_TESTS) } else { 0 };
        decided + selected > 0
            && self.affords(copies as Bytes * (REPEAT_BYTES + size::of_value(test)))
            && self.fire(Native::CaseOfCase)
    }

    /// Instantiates an `If` or a `Case` at the end of each path, with `vars` bound to the path's results.
    pub fn branch(
        &mut self,
        start: Start,
        exits: Exits,
        vars: &[Var],
        term: &'p Term,
        frame: &Frame<'l, 'p>,
        context: Context,
    ) -> Next<'p> {
        // An arm is put off until another is reached, so that the last one takes no stack.
        let mut next = None;
        let mut arm = |builder: &mut Self, exits: Exits, vars: &[Var], body| {
            if !exits.is_empty() {
                builder.terms_from(next, frame, context)?;
                next = builder.go_on(Meeting::of_jumps(start, exits), vars, body, frame, context)?;
            }
            Ok(())
        };
        match term {
            Term::If(condition, yes, no) => {
                let mut reached = [Exits::new(), Exits::new()];
                for exit in self.with_few_undecided(start, exits, vars, condition, frame) {
                    let condition = self.test_on(&exit, vars, condition, frame);
                    self.split(condition, |builder, holds| {
                        reached[usize::from(!holds)].push(builder.exit_here(exit.values.clone()));
                    });
                }
                for (exits, body) in reached.into_iter().zip([&**yes, &**no]) {
                    arm(self, exits, vars, body)?;
                }
            }
            Term::Case(scrutinee, arms, default) => {
                let mut routes = Routes {
                    arms,
                    has_default: default.is_some(),
                    reached: vec![Exits::new(); arms.len() + 1],
                };
                let mut undecided = Exits::new();
                for exit in exits {
                    let scrutinee = self.test_on(&exit, vars, scrutinee, frame);
                    if !self.route(scrutinee, &exit.values, false, &mut routes) {
                        undecided.push(exit);
                    }
                }
                if undecided.len() > 1 {
                    undecided = Exits::from_elem(self.meet(Meeting::of_jumps(start, undecided), vars), 1);
                }
                for exit in undecided {
                    let scrutinee = self.test_on(&exit, vars, scrutinee, frame);
                    self.write_case(scrutinee, &exit.values, &mut routes);
                }
                let bodies = arms
                    .iter()
                    .map(|arm| (&arm.fields[..], &arm.body))
                    .chain(default.iter().map(|body| (&[][..], &**body)));
                for (exits, (fields, body)) in routes.reached.into_iter().zip(bodies) {
                    arm(self, exits, &[vars, fields].concat(), body)?;
                }
            }
            _ => unreachable!("only a branch has a test"),
        }
        Ok(next)
    }

    /// Each path that does not decide an `If` becomes two, so along a chain of tests they have to meet again and again.
    fn with_few_undecided(
        &mut self,
        start: Start,
        exits: Exits,
        vars: &[Var],
        test: &'p Value,
        frame: &Frame<'l, 'p>,
    ) -> Exits {
        if exits.len() <= REPEATED_TESTS {
            return exits;
        }
        let (mut decided, undecided): (Exits, Exits) = exits.iter().cloned().partition(|exit| {
            let test = self.test_on(exit, vars, test, frame);
            self.outcome(test).is_some()
        });
        if undecided.len() <= REPEATED_TESTS {
            return exits;
        }
        decided.push(self.meet(Meeting::of_jumps(start, undecided), vars));
        decided
    }

    fn test_on(&mut self, exit: &Exit, vars: &[Var], test: &'p Value, frame: &Frame<'l, 'p>) -> Id {
        self.resume(exit);
        self.assign(vars, &exit.values, frame);
        self.move_to(test.pos(), frame);
        self.value(test, frame)
    }

    /// Of a condition that needs no test.
    fn outcome(&mut self, condition: Id) -> Option<bool> {
        let Operator::Literal(Literal::Boolean(holds)) = self.shape(condition).op else { return None };
        self.library.allows(Native::KnownIf).then_some(holds)
    }

    /// Calls `side` at an open end for each outcome that `condition` can have.
    fn split(&mut self, condition: Id, mut side: impl FnMut(&mut Self, bool)) {
        if let Some(holds) = self.outcome(condition)
            && self.fire(Native::KnownIf)
        {
            self.save(cost::READ);
            return side(self, holds);
        }
        let (outer, sides) = (self.graph.scopes.current(), [self.open_end(), self.open_end()]);
        self.write(Operator::If, &sides, &[condition]);
        for (position, holds) in sides.into_iter().zip([true, false]) {
            self.position = position;
            self.graph.enter_scope(outer);
            self.graph.scopes.push_branch(frequency::of_arm(2));
            if self.graph.as_literal(condition).is_none() && self.learns_from_tests() {
                self.graph.assume(condition, holds);
            }
            side(self, holds);
        }
    }

    /// Sends the current path to its arm without a `Case`, if the scrutinee's shape allows.
    fn route(&mut self, scrutinee: Id, carried: &Ids, is_selected: bool, routes: &mut Routes) -> bool {
        let node = self.shape(scrutinee);
        match (node.op, node.children.as_slice()) {
            (Operator::Prim(Prim::Construct(ctor)), fields) => {
                let arm = routes.arms.iter().position(|arm| arm.ctor == ctor);
                // A rule file may have declared the type otherwise than the program does.
                let is_same_type = routes.arms.first().is_none_or(|arm| arm.ctor.data == ctor.data);
                if !is_same_type || (arm.is_none() && !routes.has_default) || !self.fire(Native::KnownCase) {
                    return false;
                }
                self.save(cost::TABLE);
                let mut values = carried.clone();
                for (index, &field) in fields.iter().enumerate().filter(|_| arm.is_some()) {
                    let field = self.part(scrutinee, Prim::Field(ctor, index as u32), field, Mode::Default);
                    // The fields of the side not selected may be missing.
                    values.push(if is_selected { self.pin(field) } else { field });
                }
                routes.reached[arm.unwrap_or(routes.arms.len())].push(self.exit_here(values));
                true
            }
            (Operator::Prim(Prim::Select), &[condition, first, second])
                if (is_selected || self.may_test_sides(scrutinee, routes.size()))
                    && self.fire(Native::KnownCase) =>
            {
                self.split(condition, |builder, holds| {
                    let side = if holds { first } else { second };
                    if !builder.route(side, carried, true, routes) {
                        let side = builder.pin(side);
                        builder.write_case(side, carried, routes);
                    }
                });
                true
            }
            _ => false,
        }
    }

    /// Whether a test of the constructor may go into the sides of nested `select`s. Each further side adds a branch,
    /// and each whose constructor is unknown gets a copy of the `test`.
    pub fn may_test_sides(&mut self, select: Id, test: Bytes) -> bool {
        let (mut pending, mut growth) = (vec![select], -test - size::of_node(Operator::If, 1));
        // They may share their sides, and then have far more of them than they have nodes.
        for _ in 0..SELECTED_SIDES {
            let Some(side) = pending.pop() else { return self.affords(growth) };
            let node = self.shape(side);
            growth += match node.op {
                Operator::Prim(Prim::Select) => {
                    pending.extend(&node.children[1..]);
                    size::of_node(Operator::If, 1)
                }
                Operator::Prim(Prim::Construct(_)) => 0,
                _ => test,
            };
        }
        false
    }

    fn write_case(&mut self, scrutinee: Id, carried: &Ids, routes: &mut Routes) {
        let (at, outer) = (self.position, self.graph.scopes.current());
        let mut branches = Vec::with_capacity(routes.reached.len());
        for (index, arm) in routes.arms.iter().enumerate() {
            let fields: Ids = arm.fields.iter().map(|field| self.graph.fresh_var(field.name)).collect();
            let (header, body) = (self.open_end(), self.open_end());
            self.write_at(header, Operator::Arm(arm.ctor), &[body], &fields);
            branches.push(header);
            self.position = body;
            self.graph.enter_scope(outer);
            self.graph
                .scopes
                .push_branch(frequency::of_arm(routes.arms.len() + usize::from(routes.has_default)));
            self.assume_match(scrutinee, arm.ctor, &fields);
            routes.reached[index].push(self.exit_here(carried.iter().copied().chain(fields).collect()));
        }
        if routes.has_default {
            self.position = self.open_end();
            branches.push(self.position);
            self.graph.enter_scope(outer);
            self.graph
                .scopes
                .push_branch(frequency::of_arm(routes.arms.len() + usize::from(routes.has_default)));
            routes.reached[routes.arms.len()].push(self.exit_here(carried.clone()));
        }
        self.write_at(at, Operator::Case, &branches, &[scrutinee]);
    }

    /// Adds a `Case`. Arms that are one class use no field, so they can share the default.
    pub fn merged_case(&mut self, children: &[Id]) -> Id {
        let (&scrutinee, branches) = children.split_last().expect("a case has a scrutinee");
        let body = |branch: &Id| match self.graph.node(*branch) {
            Node { op: Operator::Arm(_), children, .. } => children[0],
            _ => *branch,
        };
        let shared = branches.last().map(body);
        let mut kept: Ids = branches.iter().copied().filter(|branch| Some(body(branch)) != shared).collect();
        match shared {
            Some(shared) if branches.len() > kept.len() + 1 && self.fire(Native::MergeArms) => {
                if kept.is_empty() {
                    return shared;
                }
                kept.extend([shared, scrutinee]);
                self.graph.add(Operator::Case, &kept)
            }
            _ => self.graph.add(Operator::Case, children),
        }
    }

    fn learns_from_tests(&self) -> bool {
        !self.is_probing() && self.library.allows(Native::BranchFacts)
    }

    fn assume_match(&mut self, scrutinee: Id, ctor: Ctor, fields: &[Id]) {
        if !self.learns_from_tests() {
            return;
        }
        let matched = self.graph.add(Operator::Prim(Prim::Construct(ctor)), fields);
        self.graph.learn(scrutinee, |known| known.equal = Some(matched));
        self.graph.notes_mut(matched).is_matched = !fields.is_empty();
        // Earlier, a rebuilt constructor is worth more: it lets a worker return the fields instead.
        if self.library.round.is_last() && !fields.is_empty() {
            self.graph.learn(matched, |known| known.equal = Some(scrutinee));
        }
    }
}
