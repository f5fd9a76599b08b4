//! Makes the functions of each shape of command, and calls them where it is given.
//!
//! ```text
//! (call perform$Put x (lambda (result frame) REST) frame)
//! =>
//! (let (result (call step$Put x frame)) REST)                      if no interpreter declines it
//! (let ((answered result) (call step$Put x frame))                 otherwise
//!   (if answered (call next result frame) (call declined$Put x (lambda (r f) (call next r f)) frame result)))
//! ```

use rustc_hash::FxHashMap;

use super::answers::{Answer, Given, Goal, Inquiry};
use super::commands::{Command, Commands};
use super::copying;
use super::forms::{call, function, kept_function, own};
use super::frames::{self, Frame, named};
use super::interpreters::Interpreter;
use super::machine::Machine;
use crate::ir::{Binding, Global, Label, Lambda, Literal, Op, Program, Term, Text, Value, Var, VarSupply};
use crate::optimize::analysis::effects::Effects;
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::limits::{CAPTURE_BYTES, LINK_VARS, SITE_BYTES, SMALL_RESULT_NODES};
use crate::optimize::names;
use crate::optimize::passes::chains;

/// How a command is given.
#[derive(Clone, Copy)]
pub enum Route {
    /// To a step that always answers.
    Answered { step: Global },
    /// To a step, and if that declines, to a function of the fields, the continuation and both frames.
    Tried { step: Global, declined: Global },
    /// To the interpreter of the innermost frame, through such a function.
    Declined { declined: Global },
}

pub struct Plan {
    pub frames: Vec<Frame>,
    pub routes: FxHashMap<Global, Route>,
    pub functions: Vec<(Global, Binding)>,
    pub is_fused: bool,
}

struct Planner<'p> {
    program: &'p Program,
    effects: &'p Effects<'p>,
    interpreters: &'p [Interpreter<'p>],
    commands: &'p Commands,
    frames: Vec<Frame>,
    /// The program has interpreters besides those, which decline everything.
    has_others: bool,
    /// What the steps may still add.
    room: Room,
}

/// The variables and labels of a step.
struct Step {
    supply: VarSupply,
    fields: Vec<Var>,
    frame: Var,
    answer: Label,
    decline: Label,
    arms: Vec<(i64, Term)>,
    /// The kinds of the frames that decline it outright.
    declining: Vec<i64>,
    is_forwarded: bool,
}

impl Plan {
    pub fn new<'p>(
        program: &'p Program,
        effects: &'p Effects,
        interpreters: &'p [Interpreter],
        has_others: bool,
        commands: &'p Commands,
        room: Room,
    ) -> Plan {
        let frames = interpreters.iter().enumerate().map(|(index, it)| Frame::new(index, it)).collect();
        let mut planner = Planner { program, effects, interpreters, commands, frames, has_others, room };
        let steps: Vec<Step> = commands.0.iter().map(|command| planner.ask(command)).collect();
        let declines: Vec<Lambda> =
            commands.0.iter().zip(&steps).map(|(command, step)| planner.declined(command, step)).collect();
        planner.finish_handlers();

        let (mut routes, mut functions) = (FxHashMap::default(), Vec::new());
        for ((command, step), decline) in commands.0.iter().zip(steps).zip(declines) {
            let name = |stem| names::provisional(own(stem), command.hint, command.name);
            let route = planner.route(&step, name("step"), name("declined"));
            match route {
                Route::Answered { .. } => {}
                Route::Tried { declined, .. } => functions.push((declined, kept_function(decline))),
                Route::Declined { declined } => functions.push((declined, function(decline))),
            }
            if let Route::Answered { step: name } | Route::Tried { step: name, .. } = route {
                let step = planner.assemble(step, route, &mut functions);
                functions.push((name, function(step)));
            }
            functions.push((command.name, function(route.function(command))));
            routes.insert(command.name, route);
        }
        let is_fused = routes.values().any(|route| !matches!(route, Route::Declined { .. }));
        Plan { frames: planner.frames, routes, functions, is_fused }
    }
}

impl<'p> Planner<'p> {
    /// What the interpreter at `index` does with `given`, where `table` is its frame.
    fn inquire(
        &mut self,
        index: usize,
        goal: Goal,
        given: Given,
        table: Var,
        supply: &mut VarSupply,
    ) -> Answer {
        let machine = Machine::new(self.program, self.effects, &self.interpreters[index], supply);
        let mut inquiry =
            Inquiry { machine, goal, frame: self.frames[index].clone(), table, views: frames::views() };
        let answer = inquiry.answer(given);
        let Answer::Steps(code) = &answer else { return answer };
        let is_useful = match goal {
            Goal::Step { answer, .. } => jumps_to(code, answer),
            Goal::Result | Goal::Clause { .. } => true,
        };
        let size = size::of_term(code);
        if !is_useful || !self.room.take(size) {
            return Answer::Declines;
        }
        self.frames[index] = inquiry.frame;
        answer
    }

    fn ask(&mut self, command: &'p Command) -> Step {
        let mut supply = VarSupply::default();
        let fields: Vec<Var> = command.maker.params.iter().map(|it| supply.var(it.name)).collect();
        let ([frame], answer, decline) = (named(&mut supply, ["frame"]), supply.label(), supply.label());
        let (mut arms, mut declining, mut is_forwarded) = (Vec::new(), Vec::new(), false);
        for index in 0..self.interpreters.len() {
            // Interpreters may differ on the types of the fields.
            let own: Vec<Var> = fields.iter().map(|it| supply.var(it.name)).collect();
            let given = Given::Command(&command.maker, &own);
            let found = self.inquire(index, Goal::Step { answer, decline }, given, frame, &mut supply);
            let layout = &mut self.frames[index];
            match found {
                Answer::Never => continue,
                Answer::Declines => declining.push(layout.kind),
                Answer::Forwards => {
                    is_forwarded = true;
                    layout.nests = self.interpreters[index].handler.clone();
                }
                Answer::Steps(mut code) => {
                    layout.gets_commands |= jumps_to(&code, decline);
                    let coerced = fields.iter().map(|&it| Term::Op(Op::Coerce, vec![Value::Var(it)]));
                    code.precede(own.into_iter().map(Some).zip(coerced));
                    arms.push((layout.kind, code));
                    continue;
                }
            }
            layout.gets_commands = true;
        }
        Step { supply, fields, frame, answer, decline, arms, declining, is_forwarded }
    }

    fn nesting(&self) -> Vec<usize> {
        (0..self.frames.len()).filter(|&index| self.frames[index].nests.is_some()).collect()
    }

    fn finish_handlers(&mut self) {
        for index in self.nesting() {
            let mut supply = VarSupply::default();
            let [result, frame] = named(&mut supply, ["result", "frame"]);
            if let Answer::Steps(body) =
                self.inquire(index, Goal::Result, Given::Result(result), frame, &mut supply)
            {
                self.frames[index].finish = Some(Lambda { params: vec![result, frame], body });
            }
        }
    }

    fn is_left_out(&self, step: &Step) -> bool {
        self.has_others || step.is_forwarded || !step.declining.is_empty()
    }

    fn route(&self, found: &Step, step: Global, declined: Global) -> Route {
        if found.arms.is_empty() && !found.is_forwarded {
            Route::Declined { declined }
        } else if self.is_left_out(found) || found.arms.iter().any(|arm| jumps_to(&arm.1, found.decline)) {
            Route::Tried { step, declined }
        } else {
            Route::Answered { step }
        }
    }

    /// The step: it looks for the frame that takes the command, and runs that interpreter's code.
    fn assemble(&self, step: Step, route: Route, functions: &mut Vec<(Global, Binding)>) -> Lambda {
        let is_left_out = self.is_left_out(&step);
        let Step { mut supply, mut fields, frame, answer, decline, mut arms, declining, is_forwarded } = step;
        let may_nest = |kind: &i64| self.frames.iter().any(|it| it.kind == *kind && it.nests.is_some());
        let takers: Vec<i64> = arms.iter().map(|arm| arm.0).chain(declining).filter(may_nest).collect();
        let otherwise = if is_left_out {
            Term::Jump(decline, Vec::new())
        } else {
            arms.pop().expect("some interpreter answers").1
        };
        let mut body = frames::by_kind(frame, &mut supply, arms, otherwise);
        body.for_each_tail_mut(&mut |tail| {
            let outcome = |is_answered| Value::Literal(Literal::Boolean(is_answered));
            match tail {
                Term::Jump(label, _) if *label == decline => {
                    *tail = Term::Values(vec![outcome(false), Value::Var(frame)])
                }
                Term::Jump(label, result) if *label == answer => {
                    let flag = matches!(route, Route::Tried { .. }).then(|| outcome(true));
                    *tail = Term::Values(flag.into_iter().chain(result.drain(..)).collect());
                }
                _ => {}
            }
        });
        let [innermost] = named(&mut supply, ["frame"]);
        let found = match is_forwarded {
            true => {
                let name = names::provisional(own("search"), None, &takers);
                functions.push((name, function(frames::search(&takers))));
                call(name, [Value::Var(innermost)])
            }
            false => Term::value(Value::Var(innermost)),
        };
        body = Term::bind(vec![frame], found, body);
        fields.push(innermost);
        Lambda { params: fields, body }
    }

    fn gives_command(&self, clause: &Term, frame: Var) -> bool {
        let mut found = false;
        clause.for_each_tail(&mut |tail| {
            found |= matches!(tail, Term::Call(Value::Global(callee), arguments)
                if arguments.last() == Some(&Value::Var(frame)) && self.commands.0.iter().any(|it| it.name == *callee));
        });
        found
    }

    /// Suspends the action, unless the frame that has declined is a nested handler that can do without.
    fn declined(&mut self, command: &'p Command, step: &Step) -> Lambda {
        let mut supply = command.maker.supply();
        let [k, inner, outer] = named(&mut supply, ["k", "inner", "outer"]);
        let built = command.maker.body.only_value().expect("a command is a value").clone();
        let mut body = call(own("suspend"), [built, Value::Var(k), Value::Var(inner), Value::Var(outer)]);
        let mut arms = Vec::new();
        for index in 0..self.frames.len() {
            if !step.declining.contains(&self.frames[index].kind)
                || self.interpreters[index].handler.is_none()
            {
                continue;
            }
            let own: Vec<Var> = command.maker.params.iter().map(|it| supply.var(it.name)).collect();
            let [after, parent] = named(&mut supply, ["k", "parent"]);
            let (goal, given) =
                (Goal::Clause { k, inner, after, parent }, Given::Command(&command.maker, &own));
            let Answer::Steps(mut clause) = self.inquire(index, goal, given, outer, &mut supply) else {
                continue;
            };
            // Only a command shows that the function's result is an action, and not some other function.
            if self.gives_command(&clause, parent) {
                self.frames[index].nests = self.interpreters[index].handler.clone();
            }
            let coerced = command.maker.params.iter().map(|&it| Term::Op(Op::Coerce, vec![Value::Var(it)]));
            let links = [(after, "k"), (parent, "parent")]
                .map(|(var, label)| (Some(var), frames::read(outer, label)));
            clause.precede(own.into_iter().map(Some).zip(coerced).chain(links));
            arms.extend(self.frames[index].nests.is_some().then_some((self.frames[index].kind, clause)));
        }
        if !arms.is_empty() {
            let suspend = supply.label();
            let skip = Term::Jump(suspend, Vec::new());
            let nested = frames::by_kind(outer, &mut supply, arms, skip.clone());
            let scope = frames::by_parent(outer, &mut supply, |_| nested, skip);
            body = Term::Join(suspend, Vec::new(), body.into(), scope.into());
        }
        Lambda { params: [&command.maker.params[..], &[k, inner, outer]].concat(), body }
    }
}

fn jumps_to(code: &Term, wanted: Label) -> bool {
    let mut found = false;
    code.for_each_tail(&mut |tail| found |= matches!(tail, Term::Jump(label, _) if *label == wanted));
    found
}

impl Route {
    fn function(self, command: &Command) -> Lambda {
        let mut supply = command.maker.supply();
        let params = [&command.maker.params[..], &named(&mut supply, ["k", "frame"])].concat();
        Lambda { body: self.code(params.iter().copied().map(Value::Var).collect(), &mut supply), params }
    }

    /// Gives the command. `arguments` are its fields, its continuation and the frame.
    fn code(self, mut arguments: Vec<Value>, supply: &mut VarSupply) -> Term {
        let k = arguments.remove(arguments.len() - 2);
        let vars: Vec<Var> = arguments.iter().map(|_| supply.var(None)).collect();
        let (frame, fields) = vars.split_last().expect("there is a frame");
        let (frame, fields) = (Value::Var(*frame), fields.iter().copied().map(Value::Var));
        let [answered, result] = named(supply, ["answered", "result"]);
        let resume = |k| Term::Call(k, vec![Value::Var(result), frame.clone()]);
        let try_step = |step| call(step, fields.clone().chain([frame.clone()]));
        let last = match self {
            Route::Answered { step } => Term::bind(vec![result], try_step(step), resume(k)),
            Route::Declined { declined } => call(declined, fields.chain([k, frame.clone(), frame])),
            Route::Tried { step, declined } => {
                let again = copying::copy_value(&k, supply);
                let decline =
                    call(declined, fields.clone().chain([again, frame.clone(), Value::Var(result)]));
                Term::bind(
                    vec![answered, result],
                    try_step(step),
                    Term::branch(Value::Var(answered), resume(k), decline),
                )
            }
        };
        Term::bind(vars, Term::Values(arguments), last)
    }
}

/// Writes out the routes in `bindings`, as far as there is `room`. Returns the continuations that have become functions.
pub fn call_in_place(
    program: &mut Program,
    bindings: &[Global],
    routes: &FxHashMap<Global, Route>,
    mut room: Room,
) -> Vec<(Global, Binding)> {
    let mut lifted = Vec::new();
    for &owner in bindings {
        let Some(term) = program.bindings[&owner].term_mut() else { continue };
        let mut supply = VarSupply::after(term);
        term.walk_mut(&mut |term| {
            let Term::Call(Value::Global(callee), arguments) = term else { return };
            let (Some(&route), [.., k, _]) = (routes.get(callee), &mut arguments[..]) else { return };
            if let Route::Tried { .. } = route {
                let captured = if k.size() > SMALL_RESULT_NODES { chains::free_vars(k) } else { Vec::new() };
                let cost = SITE_BYTES + captured.len() as Bytes * CAPTURE_BYTES + 3 * size::of_header(owner);
                if captured.len() > LINK_VARS || !room.take(cost) {
                    return;
                }
                let name = names::provisional(owner, Some(Text::new("next")), (owner, lifted.len()));
                lifted
                    .extend(lift(k, captured, name, &mut supply).map(|lambda| (name, kept_function(lambda))));
            }
            *term = route.code(std::mem::take(arguments), &mut supply);
        });
    }
    lifted
}

/// Leaves `k` a call of the function that is returned, so that both ways on from a step can share its code.
fn lift(k: &mut Value, captured: Vec<Var>, name: Global, supply: &mut VarSupply) -> Option<Lambda> {
    let is_large = k.size() > SMALL_RESULT_NODES;
    let (Value::Lambda(lambda), true) = (k, is_large) else { return None };
    let own: Vec<Var> = lambda.params.iter().map(|param| supply.var(param.name)).collect();
    let body = call(name, captured.iter().chain(&own).copied().map(Value::Var));
    let Lambda { params, body } = std::mem::replace(&mut **lambda, Lambda { params: own, body });
    Some(copying::renumbered([captured, params].concat(), body))
}
