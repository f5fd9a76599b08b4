//! Instantiates terms. A term is given what its results are wanted for, and leaves an exit for each path that
//! produces them.
//!
//! A chain of binds nests `step` and `apply` a dozen times for each link, and the first touch of each page of stack is a
//! fault. So what they call with many locals is `inline(never)`, which keeps their frames small.

use egg::Id;
use smallvec::SmallVec;

use super::code::Unit;
use super::draft::{Exits, Start};
use super::{Builder, Flow};
use crate::ir::{Label, Literal, SourcePos, Term, Value, Var};
use crate::optimize::analysis::ranges;
use crate::optimize::graph::language::{CodeId, Ids, Operator, ids};
use crate::optimize::rewrite::let_values::Meeting;
use crate::optimize::rules::Native;

/// One instantiation of some code.
pub struct Frame<'l, 'p> {
    pub unit: &'l Unit<'p>,
    pub code: CodeId,
    /// Where its slots start in the builder's stack.
    base: usize,
    captures: Ids,
    /// The code is the binding's own, and no copy of a library's.
    is_own: bool,
    /// The position of the call that it stands for.
    pub call: SourcePos,
}

#[derive(Clone, Copy)]
pub enum Want<'a> {
    /// The function returns the results.
    Return,
    /// Results for these variables.
    Values(&'a [Var]),
}

impl Want<'_> {
    pub const ONE: Want<'static> = Want::Values(&[Var::new(0, None)]);

    pub fn count(self) -> Option<usize> {
        if let Want::Values(vars) = self { Some(vars.len()) } else { None }
    }
}

/// What happens to a term's result: it is called with each group of `arguments` in turn, and then wanted.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub arguments: &'a [Ids],
    pub want: Want<'a>,
}

impl<'a> Context<'a> {
    pub fn plain(want: Want<'a>) -> Self {
        Context { arguments: &[], want }
    }
}

/// The term that goes on at the current position, in the same frame and context. It is returned rather than
/// instantiated, so that straight-line code takes no stack.
pub type Next<'p> = Flow<Option<&'p Term>>;

/// Where the jumps to a label of the source go.
pub enum JumpTarget {
    Join(Exits),
    Loop(Label),
}

impl<'l, 'p> Builder<'l, 'p> {
    /// Instantiates `code` on its captured values and its arguments.
    pub fn run_code(&mut self, code: CodeId, captures: Ids, arguments: &[Id], context: Context) -> Flow {
        let source = self.library.code(code);
        if self.nesting.frames == 0 {
            // An instance's parameters are named after the variables that its code captures.
            let unit = self.library.unit(code.unit);
            for (&id, &value) in source.captures.iter().zip(&captures) {
                self.graph.name(value, unit.var_by_id(id).name);
            }
        }
        self.with_frame(code, captures, |builder, frame| {
            builder.assign(source.params, arguments, frame);
            builder.term(source.body, frame, context)
        })
    }

    pub fn with_frame<T>(
        &mut self,
        code: CodeId,
        captures: Ids,
        work: impl FnOnce(&mut Self, &Frame<'l, 'p>) -> T,
    ) -> T {
        let (base, is_own) = (self.stack.len(), self.owner.owns(code.unit));
        let frame = Frame {
            unit: self.library.unit(code.unit),
            code,
            base,
            captures,
            is_own,
            call: self.current_call(),
        };
        self.stack.resize(frame.base + self.library.code(code).slots as usize + 1, Id::default());
        self.owner.sources.insert(code.unit);
        self.nesting.frames += 1;
        let result = work(self, &frame);
        self.nesting.frames -= 1;
        self.stack.truncate(frame.base);
        result
    }

    pub fn variable(&self, id: u32, frame: &Frame) -> Id {
        let usage = frame.unit.var_by_id(id);
        if usage.code == frame.code.index {
            return self.stack[frame.base + usage.slot as usize];
        }
        let captures = &frame.unit.codes[frame.code.index as usize].captures;
        frame.captures[captures.partition_point(|&captured| captured < id)]
    }

    pub fn assign(&mut self, vars: &[Var], values: &[Id], frame: &Frame) {
        for (index, &var) in vars.iter().enumerate() {
            let value = values.get(index).copied().unwrap_or_else(|| self.graph.literal(Literal::Nil));
            let usage = frame.unit.var(var);
            self.stack[frame.base + usage.slot as usize] = value;
            if self.is_probing() {
                continue;
            }
            self.graph.name(value, var.name);
            if usage.uses > 1 {
                self.keep_calls(&[value]);
                let was_aliased = std::mem::replace(&mut self.graph.notes_mut(value).is_aliased, true);
                self.sites.named +=
                    u32::from(!was_aliased && matches!(self.graph.node(value).op, Operator::Var(_)));
                self.share_closure(value, usage.uses);
                self.graph.notes_mut(value).is_reused |= frame.is_own;
            }
        }
    }

    pub fn term(&mut self, term: &'p Term, frame: &Frame<'l, 'p>, context: Context) -> Flow {
        self.terms_from(Some(term), frame, context)
    }

    /// Instantiates `next`, and each term that goes on from it.
    pub fn terms_from(
        &mut self,
        mut next: Option<&'p Term>,
        frame: &Frame<'l, 'p>,
        context: Context,
    ) -> Flow {
        while let Some(term) = next {
            next = self.step(term, frame, context)?;
        }
        Ok(())
    }

    fn step(&mut self, term: &'p Term, frame: &Frame<'l, 'p>, context: Context) -> Next<'p> {
        self.take_step()?;
        if !self.is_probing() {
            (self.sites.is_own_term, self.sites.current_code) = (frame.is_own, Some(frame.code));
        }
        let pos = term.pos();
        self.move_to(pos, frame);
        match term {
            Term::Values(values) => match values.as_slice() {
                // A closure that is applied at once keeps nothing for later.
                [Value::Lambda(lambda)] if !context.arguments.is_empty() => {
                    let (code, captures) = self.captures(lambda, frame);
                    self.apply_lambda(code, captures, context)?;
                }
                _ => {
                    let values = self.values(values, frame);
                    self.finish(values, context)?;
                }
            },
            Term::Call(callee, arguments) => {
                let callee = self.value(callee, frame);
                let mut groups: SmallVec<[Ids; 4]> = SmallVec::new();
                groups.push(self.values(arguments, frame));
                context.arguments.iter().for_each(|group| groups.push(ids(group)));
                self.return_to(pos, frame);
                self.apply(callee, Context { arguments: &groups, ..context })?;
            }
            Term::Op(op, operands) => {
                let operands = self.values(operands, frame);
                self.return_to(pos, frame);
                self.operation(*op, &operands, context)?;
            }
            Term::LetValues(vars, first, rest) => return self.let_values(vars, first, rest, frame, context),
            Term::If(..) | Term::Case(..) => {
                let here = Exits::from_elem(self.exit_here(Ids::new()), 1);
                return self.branch(self.start(), here, &[], term, frame, context);
            }
            Term::Join(.., scope) => {
                return self.join(self.start(), term, frame, context, |_| Ok(Some(scope)));
            }
            Term::Loop(..) => return self.open_loop(term, frame),
            Term::Jump(label, arguments) => {
                let arguments = self.values(arguments, frame);
                let exit = self.exit_here(arguments);
                match self.targets.get_mut(&(frame.base, *label)) {
                    Some(JumpTarget::Join(jumps)) => jumps.push(exit),
                    Some(&mut JumpTarget::Loop(label)) => {
                        self.write(Operator::Jump(label), &[], &exit.values)
                    }
                    None => unreachable!("a jump stands in its label's scope"),
                }
            }
            Term::Fail(value, _) => {
                self.raise_in_probe()?;
                let value = self.value(value, frame);
                self.return_to(pos, frame);
                self.write(Operator::Fail, &[], &[value]);
            }
        }
        Ok(None)
    }

    /// Writes the head of a `Loop`.
    #[inline(never)]
    fn open_loop(&mut self, term: &'p Term, frame: &Frame<'l, 'p>) -> Next<'p> {
        let Term::Loop(label, params, initial, body) = term else { unreachable!("only a loop has a head") };
        self.loop_in_probe()?;
        let initial = self.values(initial, frame);
        if let Some(exit) = self.exit_at_once(term, &initial, frame) {
            self.assign(params, &initial, frame);
            return Ok(Some(exit));
        }
        let (mark, fresh, inside) = (self.graph.mark(), self.graph.fresh_label(), self.open_end());
        let mut values: Ids = params.iter().map(|&param| self.inferred_var(param, frame.code.unit)).collect();
        for (&var, counter) in values.iter().zip(ranges::of_counters(term, self.library.plan.unknown_int)) {
            let range = &mut self.graph.egraph[var].data.range;
            *range = range.or(counter);
        }
        self.assign(params, &values, frame);
        values.extend(initial);
        self.write(Operator::Loop(fresh, mark), &[inside], &values);
        self.position = inside;
        self.graph.scopes.push_loop();
        self.targets.insert((frame.base, *label), JumpTarget::Loop(fresh));
        Ok(Some(body))
    }

    /// The branch by which a loop leaves in its first iteration, if its `initial` values decide that.
    fn exit_at_once(&mut self, term: &'p Term, initial: &[Id], frame: &Frame<'l, 'p>) -> Option<&'p Term> {
        let Term::Loop(label, params, _, body) = term else { return None };
        let Term::If(test @ Value::Prim(_, operands), yes, no) = &**body else { return None };
        let is_known = |operand: &Value| match operand {
            Value::Literal(_) => true,
            Value::Var(var) => (params.iter().zip(initial)).any(|(param, &value)| {
                param == var && matches!(self.graph.node(value).op, Operator::Literal(_))
            }),
            _ => false,
        };
        if !operands.iter().all(is_known) {
            return None;
        }
        for (&param, &value) in params.iter().zip(initial) {
            self.stack[frame.base + frame.unit.var(param).slot as usize] = value;
        }
        let outcome = self.value(test, frame);
        let Operator::Literal(Literal::Boolean(holds)) = self.graph.node(outcome).op else { return None };
        let (taken, mut repeats): (&Term, _) = (if holds { yes } else { no }, false);
        taken.walk(&mut |term| repeats |= matches!(term, Term::Jump(target, _) if target == label));
        (!repeats && self.fire(Native::KnownIf)).then_some(taken)
    }

    /// Instantiates a `Join` at `start`, whose scope `work` begins.
    pub fn join(
        &mut self,
        start: Start,
        join: &'p Term,
        frame: &Frame<'l, 'p>,
        context: Context,
        work: impl FnOnce(&mut Self) -> Next<'p>,
    ) -> Next<'p> {
        let Term::Join(label, params, target, _) = join else { unreachable!("only a join has a target") };
        let key = (frame.base, *label);
        self.targets.insert(key, JumpTarget::Join(Exits::new()));
        let flow = work(self).and_then(|next| self.terms_from(next, frame, context));
        let Some(JumpTarget::Join(jumps)) = self.targets.remove(&key) else { return flow.map(|()| None) };
        flow?;
        self.go_on(Meeting::of_jumps(start, jumps), params, target, frame, context)
    }

    /// A variable for a parameter, with the range that was inferred for it.
    pub fn inferred_var(&mut self, param: Var, unit: u32) -> Id {
        let var = self.graph.fresh_var(param.name);
        let summary = self.library.plan.summaries.get(unit as usize);
        if let Some(&range) = summary.and_then(|summary| summary.ranges.params.get(&param.id)) {
            self.fire(Native::InferRanges);
            self.graph.egraph[var].data.range = Some(range);
        }
        var
    }

    /// The current path has produced `values`.
    pub fn finish(&mut self, mut values: Ids, context: Context) -> Flow {
        let wanted = match context.want {
            _ if !context.arguments.is_empty() => 1,
            Want::Values(vars) => vars.len(),
            Want::Return => {
                self.write(Operator::Values, &[], &values);
                return Ok(());
            }
        };
        if values.len() > 1 && wanted == 1 {
            self.truncate_in_probe()?;
        }
        if values.len() != wanted {
            values.resize(wanted, self.graph.literal(Literal::Nil));
        }
        if context.arguments.is_empty() {
            self.exits.push(self.exit_here(values));
            return Ok(());
        }
        self.apply(values[0], context)
    }

    pub fn finish_with(&mut self, value: Id, context: Context) -> Flow {
        self.finish(Ids::from_elem(value, 1), context)
    }
}
