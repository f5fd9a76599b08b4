//! Compiles the `free` package's monad to code, and fuses that code with its interpreters.
//!
//! ```text
//! liftF (Ask identity) >>= \x -> REST          run by          loop (m, s): case resume m of Ask k -> loop (k s, s + 1)
//! =>
//! (lambda (k frame) (let (s (read frame "s0")) (() (write frame "s0" (int.add s 1))) (x s) REST))
//! ```
//!
//! It takes three revisions of the program, with rounds after each:
//!
//! 1. [`library::replace`] makes the monad four opaque functions. The rounds then dissolve everything around them,
//!    which leaves each interpreter a plain loop.
//! 2. [`define_monad`] makes an action a function of its continuation and of a **frame**, which stands for the
//!    interpreter that runs it. All its calls are tail calls, so binds nest either way without taking stack.
//! 3. [`fuse`] finds what each interpreter does with each command. If it goes on with the command's continuation, that
//!    work becomes a **step**, which runs where the command is given, on the state in the frame. If it passes the command
//!    to an outer interpreter, so does the step. Otherwise the step **declines**, and the interpreter gets the command
//!    and a continuation, as it does from the library.

mod answers;
mod commands;
mod copying;
pub mod escape;
pub mod exposure;
mod forms;
mod frames;
mod handlers;
mod interpreters;
pub mod library;
mod machine;
mod scalars;
mod steps;
mod symbols;

use self::commands::Commands;
use self::forms::{Revised, install, own, parse, users};
use self::interpreters::Interpreter;
use self::steps::Plan;
use crate::ir::{Global, Program};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::analysis::effects::Effects;
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::limits::{COMMAND_SHAPES, INTERPRETER_BYTES, INTERPRETERS, SHAPE_BYTES};
use crate::optimize::rewrite::specialise::workers::Workers;
use crate::optimize::rules::{Native, RuleSet};

const MONAD: &str = include_str!("monad.ir");
const RUNTIME: &str = include_str!("runtime.ir");

/// The size of what the third revision adds to any program.
pub fn runtime_size() -> Bytes {
    let shipped = [MONAD, RUNTIME].into_iter().flat_map(|source| parse(source).bindings);
    shipped.map(|(name, binding)| size::of_binding(name, &binding)).sum()
}

/// The second revision. Also returns the functions that it keeps from being inlined until the third.
pub fn define_monad(program: &mut Program, graph: &CallGraph) -> (Revised, Vec<Global>) {
    let held = handlers::hold(program, graph);
    let mut revised = install(program, MONAD);
    revised.extend(users(program, &revised));
    (revised, held)
}

/// The third revision, which may add `room` to the program. Also returns the rule that has done most.
pub fn fuse(program: &mut Program, held: &[Global], rules: &RuleSet, mut room: Bytes) -> (Native, Revised) {
    let touched = users(program, &[own("view"), own("perform")]);
    for name in &touched {
        program.bindings[name].term_mut().into_iter().for_each(interpreters::float_views);
    }
    let views = interpreters::count_views(program, &touched);
    room -= runtime_size() + views.min(INTERPRETERS) as Bytes * INTERPRETER_BYTES;
    let may_fuse = rules.allows(Native::FuseInterpreter) && room > SHAPE_BYTES;
    let most_shapes = if may_fuse { COMMAND_SHAPES.min((room / SHAPE_BYTES / 2) as usize) } else { 0 };
    let commands = Commands::name(program, &touched, most_shapes);

    let (graph, workers) = (CallGraph::new(program, rules), Workers::default());
    let effects = Effects::infer(program, &graph, &workers, None);
    let interpreters = if may_fuse { Interpreter::find_all(program, &touched, held) } else { Vec::new() };
    let has_others = views > interpreters.len();
    let for_steps = Room(room - commands.0.len() as Bytes * SHAPE_BYTES);
    let plan = Plan::new(program, &effects, &interpreters, has_others, &commands, for_steps);

    let mut revised = handlers::nest(program, &plan.frames, &effects);
    handlers::release(program, held, &plan.frames);
    revised.extend(install(program, RUNTIME));
    // An interpreter renames its state in the code that follows it, which includes the frames of those inside it.
    for frame in plan.frames.iter().rev() {
        frame.enter(program);
    }
    let mut added = frames::runtime(&plan.frames);
    added.extend(plan.functions);
    room -= added.iter().map(|(name, binding)| size::of_binding(*name, binding)).sum::<Bytes>();
    added.extend(steps::call_in_place(program, &touched, &plan.routes, Room(room)));
    revised.extend(touched);
    revised.extend(added.iter().map(|entry| entry.0));
    program.bindings.extend(added);
    let rule = if plan.is_fused { Native::FuseInterpreter } else { Native::FreeAsCode };
    (rule, revised)
}
