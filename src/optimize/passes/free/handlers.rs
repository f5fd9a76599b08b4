//! Handlers: interpreters that give an action, as those of extensible effects do. One whose result is run at once can
//! run inside the outer interpreter's frame, and pass commands on without suspending.
//!
//! ```text
//! (let (action (call runState s inner)) (call action k frame))   =>   (call runState$nested s inner k frame)
//! ```

use rustc_hash::FxHashMap;

use super::forms::{NEVER, Revised, call, own, users};
use super::frames::{self, Frame};
use super::interpreters::{as_view, within_joins};
use crate::ir::{Effect, Global, Program, Term, Value, Var, VarSupply};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::analysis::effects::Effects;

/// Keeps the functions that may be handlers from being inlined or given workers, and returns them.
pub fn hold(program: &mut Program, graph: &CallGraph) -> Vec<Global> {
    let (view, mut held) = (own("view"), Vec::new());
    for ((&name, binding), node) in program.bindings.iter_mut().zip(&graph.nodes) {
        let Some(function) = binding.function().filter(|_| node.cycle.is_some()) else { continue };
        let start = within_joins(&function.body);
        let start = if let Term::Loop(.., body) = start { within_joins(body) } else { start };
        if as_view(start, view).is_some() && binding.directives.is_empty() {
            binding.directives.push(NEVER);
            held.push(name);
        }
    }
    held
}

/// The handlers that nest stay as they are, since they seldom run.
pub fn release(program: &mut Program, held: &[Global], frames: &[Frame]) {
    for name in held.iter().filter(|&&name| !frames.iter().any(|it| it.owner == name && it.nests.is_some())) {
        program.bindings.entry(*name).and_modify(|binding| binding.directives.clear());
    }
}

/// Makes each call of a handler whose result is run at once wait until then.
pub fn nest(program: &mut Program, frames: &[Frame], effects: &Effects) -> Revised {
    let handlers = frames.iter().filter_map(|it| Some((it.owner, (it.nested_handler(), it.nests.as_ref()?))));
    let handlers =
        handlers.map(|(name, (nested, it))| (name, (nested, it.position, it.state.len() + 1))).collect();
    let nester = Nester { handlers, effects, view: own("view") };
    let callers = users(program, &nester.handlers.keys().copied().collect::<Vec<_>>());
    for name in &callers {
        let Some(term) = program.bindings[name].term_mut() else { continue };
        let (mut supply, mut uses) = (VarSupply::after(term), FxHashMap::<Var, usize>::default());
        term.walk_values(&mut |value| {
            if let Value::Var(var) = value {
                *uses.entry(*var).or_default() += 1;
            }
        });
        let mut waiting = FxHashMap::default();
        term.walk(&mut |term| {
            if let Term::LetValues(vars, first, rest) = term
                && let ([var], Term::Call(Value::Global(callee), arguments)) = (&vars[..], &**first)
                && let Some(&(nested, _, arity)) = nester.handlers.get(callee)
                && arguments.len() == arity
                && uses.get(var) == Some(&1)
                && nester.first_run(rest) == Some(&Value::Var(*var))
            {
                waiting.insert(*var, nested);
            }
        });
        term.walk_mut(&mut |term| {
            if let Term::LetValues(vars, first, _) = term
                && let Some(&nested) = vars.first().and_then(|var| waiting.get(var))
                && let Term::Call(_, arguments) = first.take()
            {
                let params = frames::named(&mut supply, ["k", "frame"]);
                let body = call(nested, arguments.into_iter().chain(params.map(Value::Var)));
                **first = Term::value(Value::lambda(params.into(), body));
            }
        });
    }
    callers
}

struct Nester<'e> {
    /// For each: its nested form, the position of its action, and its number of parameters.
    handlers: FxHashMap<Global, (Global, usize, usize)>,
    effects: &'e Effects<'e>,
    view: Global,
}

impl Nester<'_> {
    /// The action that `term` runs before it does anything else.
    fn first_run<'t>(&self, term: &'t Term) -> Option<&'t Value> {
        match term {
            Term::LetValues(_, first, rest) if self.effects.of_term(first) == Effect::None => {
                self.first_run(rest)
            }
            Term::LetValues(_, first, _) => self.first_run(first),
            Term::Call(action @ Value::Var(_), arguments) if arguments.len() == 2 => Some(action),
            Term::Call(Value::Global(callee), arguments) if *callee == self.view => arguments.first(),
            Term::Call(Value::Global(callee), arguments) => arguments.get(self.handlers.get(callee)?.1),
            Term::Join(.., scope) => self.first_run(scope),
            Term::Loop(_, params, initial, body) => {
                let (_, action, _) = as_view(body, self.view)?;
                let mut uses = 0;
                body.walk_values(&mut |value| uses += usize::from(value == action));
                initial
                    .get(params.iter().position(|&param| Value::Var(param) == *action)?)
                    .filter(|_| uses == 1)
            }
            _ => None,
        }
    }
}
