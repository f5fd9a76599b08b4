//! Works out what one interpreter does with one shape of command.

use std::sync::LazyLock;

use super::forms::{call, own};
use super::frames::{self, Frame};
use super::machine::{End, Followed, Machine, Stop, values};
use super::symbols::{Entry, Env, Stack, Symbol};
use crate::ir::{Arm, Ctor, Label, Lambda, Op, Prim, Term, Value, Var, VarSupply};

pub enum Answer {
    /// No such command can reach it.
    Never,
    /// It has to be given the command and a continuation.
    Declines,
    /// It gives the same command to the interpreter around it, and goes on as it was.
    Forwards,
    /// This code answers on some paths, and declines on the others.
    Steps(Term),
}

/// Where the paths of the code go.
#[derive(Clone, Copy)]
pub enum Goal {
    /// To `answer`, with the command's result, or to `decline`.
    Step { answer: Label, decline: Label },
    /// To the interpreter's own result.
    Result,
    /// The handler's result is run on `after` and `parent`, its frame's own, until it would handle the rest of the
    /// action. Then `k` goes on, in the `inner` frame.
    Clause { k: Var, inner: Var, after: Var, parent: Var },
}

/// Runs an action: its variable and those of its arguments, and the call.
static RUN_ACTION: LazyLock<([Var; 3], Term)> = LazyLock::new(|| {
    let vars = frames::named(&mut VarSupply::default(), ["action", "k", "frame"]);
    (vars, Term::Call(Value::Var(vars[0]), vec![Value::Var(vars[1]), Value::Var(vars[2])]))
});

/// The view that the interpreter gets.
pub enum Given<'p> {
    Command(&'p Lambda, &'p [Var]),
    Result(Var),
}

pub struct Inquiry<'p, 'm> {
    pub machine: Machine<'p, 'm>,
    pub goal: Goal,
    /// A draft, since the code may yet be given up.
    pub frame: Frame,
    /// The variable that holds the frame at run time.
    pub table: Var,
    /// `Return` and `Bind`.
    pub views: [Ctor; 2],
}

impl<'p> Inquiry<'p, '_> {
    pub fn answer(&mut self, given: Given<'p>) -> Answer {
        let (command, end) = match self.start(given) {
            Ok(started) => started,
            Err(Stop::Mistyped) => return Answer::Never,
            Err(Stop::Lost) => return Answer::Declines,
        };
        if let (Goal::Step { .. }, End::Results(results)) = (self.goal, &end) {
            return if self.forwards(&command, results) { Answer::Forwards } else { Answer::Declines };
        }
        let Ok(last) = self.ending(end) else { return Answer::Declines };
        let mut code = Term::sequence(std::mem::take(&mut self.machine.written).into_iter(), last);
        let used = super::copying::free_vars(&[], &code);
        let inputs = self.machine.inputs.iter().filter(|input| used.contains(input.1));
        let loads: Vec<_> =
            inputs.map(|(&own, &var)| (Some(var), frames::read(self.table, self.frame.slot(own)))).collect();
        code.precede(loads.into_iter());
        Answer::Steps(code)
    }

    fn start(&mut self, given: Given<'p>) -> Followed<(Symbol<'p>, End<'p>)> {
        let plain = |var: &Var| Symbol::Plain(Value::Var(*var));
        let (ctor, fields) = match given {
            Given::Result(var) => (self.views[0], vec![plain(&var)]),
            Given::Command(maker, fields) => {
                let env = self.machine.bind(&Env::EMPTY, &maker.params, fields.iter().map(plain).collect());
                let command = self.machine.symbol(maker.body.only_value().ok_or(Stop::Lost)?, &env)?;
                (self.views[1], vec![command, Symbol::Continuation])
            }
        };
        let (interpreter, first) = (self.machine.interpreter, fields[0].clone());
        let view = Entry::Var(interpreter.view, Symbol::Data(Prim::Construct(ctor), fields.into(), None));
        let mut stack = Stack::EMPTY;
        if let Goal::Clause { after, parent, .. } = self.goal {
            let (vars, run) = &*RUN_ACTION;
            let env = self.machine.bind(&Env::EMPTY, &vars[1..], vec![plain(&after), plain(&parent)]);
            stack = stack.with((&vars[..1], run, env));
            self.machine.stops_at_handler = true;
        }
        Ok((first, self.machine.run(interpreter.rest, Env::EMPTY.with(view), stack)?))
    }

    /// The code of one path of a branch. One that cannot be followed declines, unless that would repeat an effect.
    fn path(&mut self, term: &'p Term, env: Env<'p>, stack: &Stack<'p>) -> Followed<Term> {
        let (before, was_repeatable) =
            (std::mem::take(&mut self.machine.written), self.machine.is_repeatable);
        let last = self.machine.run(term, env, stack.clone()).and_then(|end| self.ending(end));
        let written = std::mem::replace(&mut self.machine.written, before);
        self.machine.is_repeatable = was_repeatable;
        match (last, self.goal) {
            (Ok(last), _) => Ok(Term::sequence(written.into_iter(), last)),
            (_, Goal::Step { decline, .. }) if was_repeatable => Ok(Term::Jump(decline, Vec::new())),
            _ => Err(Stop::Lost),
        }
    }

    fn ending(&mut self, end: End<'p>) -> Followed<Term> {
        match (end, self.goal) {
            (End::Fork(term, env, stack), _) => self.fork(term, env, &stack),
            (End::Last(last @ (Term::Fail(..) | Term::Jump(..))), _)
            | (End::Last(last), Goal::Result | Goal::Clause { .. }) => Ok(last),
            (End::Results(results), Goal::Result) => Ok(Term::Values(values(&results)?)),
            (End::Again(Symbol::Resumed(result), env), Goal::Step { answer, .. }) => {
                let result = result.value().ok_or(Stop::Lost)?;
                self.store_state(&env)?;
                Ok(Term::Jump(answer, vec![result]))
            }
            (End::Run(callee, arguments), Goal::Clause { .. }) => {
                let arguments = arguments.into_iter().map(|argument| self.written_out(argument));
                Ok(Term::Call(callee, arguments.collect::<Followed<_>>()?))
            }
            (End::Nested(state, run), Goal::Clause { k, inner, after, parent }) => {
                let (Some(Symbol::Resumed(result)), [next, frame]) = (self.next_action(state), &run[..])
                else {
                    return Err(Stop::Lost);
                };
                if !self.machine.is_same(next, &Symbol::Plain(Value::Var(after))) {
                    return Err(Stop::Lost);
                }
                let [result, frame] = [&*result, frame].map(|symbol| symbol.value().ok_or(Stop::Lost));
                let ([inner, parent], frame) = ([inner, parent].map(Value::Var), frame?);
                // Only if the clause has been suspended is it in another frame, and then it may run again.
                let [current] = frames::named(self.machine.supply, ["frame"]);
                let is_in_place = Value::Prim(Prim::Eq, vec![frame.clone(), parent.clone()]);
                let found = Term::branch(
                    is_in_place,
                    Term::value(inner.clone()),
                    call(own("relink"), [inner, parent, frame]),
                );
                Ok(Term::bind(
                    vec![current],
                    found,
                    Term::Call(Value::Var(k), vec![result?, Value::Var(current)]),
                ))
            }
            _ => Err(Stop::Lost),
        }
    }

    /// A value of a clause. One that holds the command's continuation is a closure, and is followed in its turn.
    fn written_out(&mut self, symbol: Symbol<'p>) -> Followed<Value> {
        match (symbol.value(), symbol) {
            (Some(value), _) => Ok(value),
            (_, Symbol::Closure(lambda, env, _)) if lambda.params.len() == 2 => {
                let (params, arguments) = self.machine.fresh(&lambda.params);
                let env = self.machine.bind(&env, &lambda.params, arguments);
                Ok(Value::lambda(params, self.path(&lambda.body, env, &Stack::EMPTY)?))
            }
            _ => Err(Stop::Lost),
        }
    }

    /// The action among the arguments of the handler, if the others are its state as it was.
    fn next_action(&mut self, mut arguments: Vec<Symbol<'p>>) -> Option<Symbol<'p>> {
        let handler =
            self.machine.interpreter.handler.as_ref().filter(|it| arguments.len() == it.state.len() + 1)?;
        let action = arguments.remove(handler.position);
        let is_kept = |(&var, new): (&Var, &Symbol)| {
            let old = self.machine.var(var, &Env::EMPTY);
            self.machine.is_same(&old, new)
        };
        handler.state.iter().zip(&arguments).all(is_kept).then_some(action)
    }

    fn fork(&mut self, term: &'p Term, env: Env<'p>, stack: &Stack<'p>) -> Followed<Term> {
        let operands =
            term.operands().map(|it| self.machine.symbol(it, &env)).collect::<Followed<Vec<_>>>()?;
        let mut operands = values(&operands)?;
        Ok(match term {
            Term::If(_, yes, no) => Term::branch(
                operands.remove(0),
                self.path(yes, env.clone(), stack)?,
                self.path(no, env, stack)?,
            ),
            Term::Case(_, arms, default) => {
                let arm = |arm: &'p Arm| {
                    let (fields, symbols) = self.machine.fresh(&arm.fields);
                    let env = self.machine.bind(&env, &arm.fields, symbols);
                    Ok(Arm { ctor: arm.ctor, fields, body: self.path(&arm.body, env, stack)? })
                };
                let arms = arms.iter().map(arm).collect::<Followed<_>>()?;
                let default =
                    default.as_ref().map(|it| self.path(it, env, stack).map(Box::new)).transpose()?;
                Term::Case(operands.remove(0), arms, default)
            }
            Term::Loop(label, params, _, body) => {
                let (kept, (vars, symbols)) = (self.machine.supply.label(), self.machine.fresh(params));
                let env = self.machine.bind(&env.with(Entry::Kept(*label, kept)), params, symbols);
                // An earlier round may have had effects.
                self.machine.is_repeatable = false;
                Term::Loop(kept, vars, operands, self.path(body, env, stack)?.into())
            }
            _ => unreachable!("only branches and loops fork"),
        })
    }

    /// Writes to the frame each variable that has another value in `env`.
    fn store_state(&mut self, env: &Env<'p>) -> Followed<()> {
        let interpreter = self.machine.interpreter;
        for &var in &interpreter.live {
            let (old, new) = (self.machine.var(var, &Env::EMPTY), self.machine.var(var, env));
            if !self.machine.is_same(&old, &new) {
                let value = new.value().filter(|_| !interpreter.fixed.contains(&var)).ok_or(Stop::Lost)?;
                self.frame.changed.insert(var);
                self.machine
                    .written
                    .push((Vec::new(), frames::write(self.table, self.frame.slot(var), value)));
            }
        }
        Ok(())
    }

    /// Whether the handler's result is `liftF command >>= handler state`, but for where the continuation is applied.
    fn forwards(&mut self, command: &Symbol<'p>, results: &[Symbol<'p>]) -> bool {
        let [action] = results else { return false };
        let is_marker = |symbol: &Symbol, wanted| matches!(symbol, Symbol::Marker(it) if *it == wanted);
        let [k, frame, result, later_frame] = [0, 1, 2, 3];
        self.machine.stops_at_handler = true;
        let Ok(End::Run(callee, given)) =
            self.machine.apply(action.clone(), [k, frame].map(Symbol::Marker).into())
        else {
            return false;
        };
        let [sent, next, given_frame] = &given[..] else { return false };
        let Ok(End::Nested(state, run)) =
            self.machine.apply(next.clone(), [result, later_frame].map(Symbol::Marker).into())
        else {
            return false;
        };
        if callee != Value::Global(own("perform")) || !self.calls_since(0).is_empty() {
            return false;
        }
        let is_same_command = match self.next_action(state) {
            None => false,
            Some(Symbol::Resumed(it)) => {
                is_marker(&it, result) && sent.value().is_some() && self.is_mapped(sent, command)
            }
            Some(other) => is_marker(&other, result) && self.is_mapped(sent, command),
        };
        is_same_command
            && is_marker(given_frame, frame)
            && matches!(&run[..], [first, second] if is_marker(first, k) && is_marker(second, later_frame))
    }

    /// Whether `new` is `old` with the continuation applied in some places, as a lawful `map` leaves it.
    fn is_mapped(&mut self, new: &Symbol<'p>, old: &Symbol<'p>) -> bool {
        match (new, old) {
            _ if self.machine.is_same(new, old) => true,
            (Symbol::Resumed(inner), _) => self.machine.is_same(inner, old),
            (Symbol::Data(one, fields, _), Symbol::Data(other, old_fields, _)) => {
                one == other && fields.iter().zip(&**old_fields).all(|(new, old)| self.is_mapped(new, old))
            }
            (Symbol::Closure(lambda, ..), Symbol::Plain(_)) => {
                let (start, (vars, arguments)) =
                    (self.machine.written.len(), self.machine.fresh(&lambda.params));
                let Ok(End::Results(results)) = self.machine.apply(new.clone(), arguments) else {
                    return false;
                };
                let ([(bound, Term::Call(callee, given))], [result]) =
                    (&self.calls_since(start)[..], &results[..])
                else {
                    return false;
                };
                let is_same_call = self.machine.is_same(&Symbol::Plain(callee.clone()), old)
                    && given.iter().cloned().eq(vars.into_iter().map(Value::Var));
                is_same_call
                    && matches!(bound[..], [var] if self.is_mapped(result, &Symbol::Plain(Value::Var(var))))
            }
            _ => false,
        }
    }

    /// What has been written from `start` on, other than values.
    fn calls_since(&self, start: usize) -> Vec<(Vec<Var>, Term)> {
        let is_value = |term: &Term| matches!(term, Term::Values(_) | Term::Op(Op::Pin | Op::Coerce, _));
        self.machine.written[start..].iter().filter(|step| !is_value(&step.1)).cloned().collect()
    }
}
