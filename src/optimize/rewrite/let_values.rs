//! Where several paths go on with one term. That term is instantiated once, unless it is trivial.
//!
//! ```text
//! (let (p (if c (new Tuple a 1) (new Tuple b 1))) REST)   =>   (let (x (if c a b)) REST[p := (new Tuple x 1)])
//! ```

use egg::{Id, Language};
use smallvec::SmallVec;

use super::eta;
use crate::ir::{Op, Prim, Term, Text, Value, Var};
use crate::optimize::build::Builder;
use crate::optimize::build::draft::{Exit, Exits, Start};
use crate::optimize::build::terms::{Context, Frame, Next, Want};
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::graph::language::{Ids, Operator, ids};
use crate::optimize::limits::{CONSUMED_PATHS, SPLIT_DEPTH, SPLIT_FIELDS};
use crate::optimize::rules::Native;

/// Paths that lead to the same term.
pub struct Meeting {
    pub start: Start,
    pub exits: Exits,
    /// They are all the ways out of the term at `start`, so a `LetValues` can bind their results.
    are_all: bool,
}

impl Meeting {
    pub fn of_results(start: Start, exits: Exits) -> Self {
        Meeting { start, exits, are_all: true }
    }

    pub fn of_jumps(start: Start, exits: Exits) -> Self {
        Meeting { start, exits, are_all: false }
    }
}

impl<'l, 'p> Builder<'l, 'p> {
    /// Instantiates `LetValues(vars, first, rest)`.
    pub fn let_values(
        &mut self,
        mut vars: &'p [Var],
        first: &'p Term,
        mut rest: &'p Term,
        frame: &Frame<'l, 'p>,
        context: Context,
    ) -> Next<'p> {
        // A result that is only called, at once, becomes arguments for each path of `first`.
        let mut groups: SmallVec<[Ids; 4]> = SmallVec::new();
        while let Some(arguments) = rest.calls_at_once(vars)
            && frame.unit.var(vars[0]).uses == 1
            && self.affords_call_on_each_path(first, arguments)
            && self.fire(Native::SinkCall)
        {
            groups.push(self.values(arguments, frame));
            let Term::LetValues(results, _, after) = rest else {
                context.arguments.iter().for_each(|group| groups.push(ids(group)));
                return self.term(first, frame, Context { arguments: &groups, ..context }).map(|()| None);
            };
            (vars, rest) = (results, after);
        }
        let start = self.start();
        let wanted = Context { arguments: &groups, want: Want::Values(vars) };
        let is_awaited =
            self.with_awaited(vars, rest, frame, |builder| builder.term(first, frame, wanted))?;
        let exits = self.exits_since(start);
        // A rule's consumer goes into each path, where it may meet a producer.
        let is_known = |exit: &Exit| {
            self.ends_in_held_call(exit)
                || matches!(
                    self.graph.node(exit.values[0]).op,
                    Operator::Prim(Prim::Array | Prim::Construct(_))
                )
        };
        if is_awaited
            && self.library.is_shipped_rule(frame.code)
            && rest.is_one_call()
            && exits.len() <= CONSUMED_PATHS
            && exits.iter().any(is_known)
        {
            return self.repeat(&exits, vars, rest, frame, context);
        }
        if matches!(vars, [var] if eta::is_rebuilt(rest, *var)) && self.fire(Native::EtaResult) {
            for exit in exits {
                self.resume(&exit);
                self.finish(exit.values, context)?;
            }
            return Ok(None);
        }
        self.go_on(Meeting::of_results(start, exits), vars, rest, frame, context)
    }

    /// A path that ends in a lambda needs no call.
    fn affords_call_on_each_path(&mut self, callee: &Term, arguments: &[Value]) -> bool {
        if callee.children().next().is_none() {
            return true;
        }
        let mut calls = 0;
        callee.for_each_tail(&mut |tail| {
            calls += Bytes::from(!matches!(tail, Term::Jump(..) | Term::Fail(..)) && !tail.ends_in_lambda());
        });
        // Any other argument gets a variable.
        let argument = |value: &Value| {
            if let Value::Literal(_) | Value::Global(_) = value {
                size::of_value(value)
            } else {
                size::MENTION
            }
        };
        let call = size::of_node(Operator::Call, arguments.len() + 1)
            + arguments.iter().map(argument).sum::<Bytes>();
        self.affords((calls - 1) * call - size::MEETING)
    }

    /// Binds `vars` to the results of the paths, and goes on with `rest`.
    pub fn go_on(
        &mut self,
        meeting: Meeting,
        vars: &[Var],
        rest: &'p Term,
        frame: &Frame<'l, 'p>,
        context: Context,
    ) -> Next<'p> {
        let Meeting { start, ref exits, .. } = meeting;
        let exit = match exits.as_slice() {
            [] => return Ok(None),
            [exit]
                if self.graph.scopes.in_same_loop(start.scope, exit.scope)
                    && (!meeting.are_all
                        || self.fire(Native::FloatLet)
                        || self.first_branch(start).position == exit.position) =>
            {
                exit.clone()
            }
            _ if self.is_worth_repeating(rest, exits.len()) => {
                return self.repeat(exits, vars, rest, frame, context);
            }
            _ => match rest {
                Term::LetValues(results, head, after)
                    if frame.unit.all_end_in(vars, head)
                        && self.is_decided_on_some_path(exits, vars, head, frame) =>
                {
                    let inner = Start { waiting: self.exits.len(), ..start };
                    let wanted = Context::plain(Want::Values(results));
                    let next = self.branch(start, meeting.exits, vars, head, frame, wanted)?;
                    self.terms_from(next, frame, wanted)?;
                    let exits = self.exits_since(inner);
                    return self.go_on(Meeting { exits, ..meeting }, results, after, frame, context);
                }
                Term::LetValues(results, head, after) if self.folds_on_some_path(exits, vars, head) => {
                    let inner = Start { waiting: self.exits.len(), ..start };
                    self.repeat(exits, vars, head, frame, Context::plain(Want::Values(results)))?;
                    let mut measured = self.exits_since(inner);
                    for (exit, earlier) in measured.iter_mut().zip(exits) {
                        exit.values.insert_from_slice(0, &earlier.values);
                    }
                    let vars = [vars, results].concat();
                    return self.go_on(Meeting { exits: measured, ..meeting }, &vars, after, frame, context);
                }
                Term::Join(.., scope)
                    if frame.unit.all_end_in(vars, scope.without_joins())
                        && self.is_decided_on_some_path(exits, vars, scope.without_joins(), frame) =>
                {
                    let paths = |builder: &mut Self| builder.go_on(meeting, vars, scope, frame, context);
                    return self.join(start, rest, frame, context, paths);
                }
                _ if self.is_decided_on_some_path(exits, vars, rest, frame) => {
                    return self.branch(start, meeting.exits, vars, rest, frame, context);
                }
                _ => self.meet(meeting, vars),
            },
        };
        self.resume(&exit);
        self.assign(vars, &exit.values, frame);
        Ok(Some(rest))
    }

    /// Instantiates `term` at the end of each path.
    #[inline(never)]
    fn repeat(
        &mut self,
        exits: &[Exit],
        vars: &[Var],
        term: &'p Term,
        frame: &Frame<'l, 'p>,
        context: Context,
    ) -> Next<'p> {
        for exit in exits {
            self.resume(exit);
            self.assign(vars, &exit.values, frame);
            self.term(term, frame, context)?;
        }
        Ok(None)
    }

    /// A term that only passes values on, or reads from them, is no larger than the jump to it.
    fn is_worth_repeating(&mut self, term: &Term, paths: usize) -> bool {
        let (Term::Values(values) | Term::Jump(_, values)) = term else { return false };
        let (mut operations, mut has_lambda) = (0, false);
        for value in values {
            value.walk(&mut |value| {
                operations += usize::from(matches!(value, Value::Prim(..)));
                has_lambda |= matches!(value, Value::Lambda(_));
            });
        }
        let most = if self.library.terms.is_tight() { 0 } else { 2 };
        let is_small =
            !has_lambda && operations <= most && values.len() <= 8 && term.size() <= values.len() + 5;
        // Each path would otherwise pass its results on.
        let growth = || {
            let excess = values.iter().map(|value| size::of_value(value) - 2 * size::MENTION).sum::<Bytes>();
            excess * (paths as Bytes - 1) - size::MEETING
        };
        is_small
            && self.affords(growth())
            && self.fire(if operations == 0 { Native::FloatLet } else { Native::SinkRead })
    }

    /// Whether `term` measures a result that is an array literal on some path, or pins one that is a constructor.
    fn folds_on_some_path(&mut self, exits: &[Exit], vars: &[Var], term: &Term) -> bool {
        let Term::Op(op, operands) = term else { return false };
        let index = vars.iter().position(|&var| operands.first() == Some(&Value::Var(var)));
        let folds = |value: Id| match (op, self.graph.node(value).op) {
            (Op::Length, Operator::Prim(Prim::Array)) => true,
            (Op::Pin, Operator::Prim(Prim::Construct(ctor))) => !ctor.is_product(),
            _ => false,
        };
        index.is_some_and(|index| exits.iter().any(|exit| folds(exit.values[index])))
            && vars.len() <= SPLIT_FIELDS
            && self.fire(Native::SinkRead)
    }

    /// Makes the paths meet, and returns the one open end after them.
    pub fn meet(&mut self, meeting: Meeting, vars: &[Var]) -> Exit {
        let Meeting { start, exits, are_all } = meeting;
        let start = self.first_branch(start);
        let mut passed = Passed { params: Ids::new(), arguments: vec![Ids::new(); exits.len()] };
        self.graph.enter_scope(start.scope);
        let values = (0..exits[0].values.len())
            .map(|index| {
                let column: Vec<Id> = exits.iter().map(|exit| exit.values[index]).collect();
                self.generalise(&column, vars.get(index).and_then(|var| var.name), start.vars, 0, &mut passed)
            })
            .collect::<Vec<_>>();

        let label = self.graph.fresh_label();
        let op = if are_all { Operator::Values } else { Operator::Jump(label) };
        self.end_paths(&exits, op, &passed.arguments, &passed.params);

        let (first, rest) = (self.detach(start.position), self.open_end());
        if are_all {
            self.write_at(start.position, Operator::LetValues, &[first, rest], &passed.params);
        } else {
            self.write_at(start.position, Operator::Join(label), &[rest, first], &passed.params);
        }
        self.graph.enter_scope(start.scope);
        if !are_all {
            // A join's target does not run on every path, so what it learns stays in it.
            self.graph.scopes.push_branch(1.0);
        }
        Exit { position: rest, scope: self.graph.scopes.current(), values: values.into() }
    }

    /// Ends each path with `op`, which passes its arguments to `params`. Those get the ranges of all that they receive.
    pub fn end_paths(&mut self, exits: &[Exit], op: Operator, arguments: &[Ids], params: &[Id]) {
        let mut ranges = vec![None; params.len()];
        for (number, (exit, arguments)) in exits.iter().zip(arguments).enumerate() {
            self.resume(exit);
            self.write(op, &[], arguments);
            for (all, &argument) in ranges.iter_mut().zip(arguments) {
                let range = self.graph.range(argument);
                *all = if number == 0 { range } else { all.zip(range).map(|(all, range)| range.hull(all)) };
            }
        }
        for (&param, range) in params.iter().zip(ranges) {
            self.graph.egraph[param].data.range = range;
        }
    }

    /// One value for a column of them: what they share stays visible, and the parts that differ are passed.
    fn generalise(
        &mut self,
        column: &[Id],
        name: Option<Text>,
        visible: u32,
        depth: u32,
        passed: &mut Passed,
    ) -> Id {
        let first = self.graph.node(column[0]).clone();
        if column.iter().all(|&id| id == column[0]) && self.graph.facts(column[0]).level <= visible {
            return column[0];
        }
        if let Operator::Prim(prim @ (Prim::Construct(_) | Prim::Record(_) | Prim::Array)) = first.op
            && depth < SPLIT_DEPTH
            && !column.iter().any(|&id| self.graph.facts(id).has_identity && self.graph.notes(id).is_aliased)
            && first.children.len() <= SPLIT_FIELDS
            && column.iter().all(|&id| self.graph.node(id).matches(&first))
            && self.fire(Native::SplitResult)
        {
            let fields: Ids = (0..first.children.len())
                .map(|index| {
                    let column: Vec<Id> =
                        column.iter().map(|&id| self.graph.node(id).children[index]).collect();
                    let label =
                        if let Prim::Record(labels) = prim { Some(labels.as_slice()[index]) } else { None };
                    self.generalise(&column, label, visible, depth + 1, passed)
                })
                .collect();
            let value = self.prim(prim, &fields);
            return if let Prim::Record(_) = prim {
                self.merged_record(value, column, visible)
            } else {
                value
            };
        }
        let param = self.graph.fresh_var(name);
        passed.params.push(param);
        passed.arguments.iter_mut().zip(column).for_each(|(arguments, &id)| arguments.push(id));
        param
    }
}

/// The parameters of a meeting, and each path's arguments for them.
struct Passed {
    params: Ids,
    arguments: Vec<Ids>,
}
