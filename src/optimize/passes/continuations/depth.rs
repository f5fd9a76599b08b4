//! Keeps code that was continuation-passing from overflowing Lua's stack.
//!
//! Its continuations were on the heap, and are now frames. So each computation is told how many of them are below it, and
//! a call that would be too deep goes on in a new coroutine, which has a stack of its own.
//!
//! ```text
//! (call p s (add depth Moonegg.Stack$frame))
//! =>
//! (call (select (lt depth 200.0) p Moonegg.Stack$deeper) s (add depth 1.0) p)
//! ```
//!
//! The test would keep `p` from being inlined, so it is added after the last round, to the calls that are left.
//!
//! Coroutines do not nest deeply either. One loop in `deeper.lua` resumes them all, and a depth with a fraction tells a
//! call that it runs under that loop. The loop passes errors and other yields on. A host without coroutines has only its
//! own stack.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::ir::{Binding, Body, Global, Literal, Number, Prim, Program, RawLua, Term, Value, Var, VarSupply};
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::limits::STACK_FRAMES;

/// One, in a form that the rounds cannot fold and that [`guard`] can find again.
const FRAME: &str = "Moonegg.Stack$frame";
const DEEPER: &str = "Moonegg.Stack$deeper";
const DEEPER_NAMES: &str =
    "call coroutine depth error first follow found ok pcall request stack start threads";

fn number(number: f64) -> Value {
    Value::Literal(Literal::Number(Number::new(number)))
}

pub fn outermost() -> Value {
    number(0.0)
}

pub fn below(depth: Var) -> Value {
    Value::Prim(Prim::Add, vec![Value::Var(depth), Value::Global(Global::new(FRAME))])
}

pub fn declare(program: &mut Program) {
    program.bindings.shift_insert(0, Global::new(FRAME), lua("1", ""));
}

fn lua(source: &str, names: &str) -> Binding {
    Binding::new(Body::Lua(RawLua::of(source, names)))
}

/// Returns the size of the functions that it has linked.
pub fn guard(program: &mut Program) -> Bytes {
    let frame = Global::new(FRAME);
    if program.bindings.shift_remove(&frame).is_none() {
        return 0;
    }
    let mut detours = BTreeSet::new();
    for term in program.bindings.values_mut().filter_map(Binding::term_mut) {
        guard_calls(term, frame, &mut detours);
    }
    let deeper =
        detours.first().map(|_| (Global::new(DEEPER), lua(include_str!("deeper.lua"), DEEPER_NAMES)));
    let linked: Vec<_> =
        deeper.into_iter().chain(detours.iter().map(|it| (it.name(), it.function()))).collect();
    let size = linked.iter().map(|(name, binding)| size::of_binding(*name, binding)).sum();
    program.bindings.splice(0..0, linked);
    size
}

fn guard_calls(term: &mut Term, frame: Global, detours: &mut BTreeSet<Detour>) {
    let is_step = |value: &Value| matches!(value, Value::Prim(Prim::Add, operands) if operands[1] == Value::Global(frame));
    let is_deeper = |value: &Value, named: &FxHashSet<u32>| {
        is_step(value) || matches!(value, Value::Var(var) if named.contains(&var.id))
    };
    let (mut named, mut is_concerned) = (FxHashSet::default(), false);
    term.for_each_global(&mut |global| is_concerned |= global == frame);
    if !is_concerned {
        return;
    }
    term.walk(&mut |term| {
        if let Term::LetValues(vars, first, _) = term
            && let Term::Values(values) = &**first
        {
            named.extend(vars.iter().zip(values).filter(|(_, value)| is_step(value)).map(|(var, _)| var.id));
        }
    });
    let mut supply = VarSupply::after(term);
    term.walk_mut(&mut |term| {
        // A call that was inlined has no frame.
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| {
                if let (true, Value::Prim(_, operands)) = (is_step(value), &*value)
                    && is_deeper(&operands[0], &named)
                {
                    *value = operands[0].clone();
                }
            });
        }
        let Term::Call(callee, arguments) = term else { return };
        let Some(position) = arguments.iter().position(|argument| is_deeper(argument, &named)) else {
            return;
        };
        let detour = Detour { count: arguments.len(), position };
        detours.insert(detour);
        let computed = matches!(callee, Value::Prim(..) | Value::Lambda(_)).then(|| {
            let var = supply.var(None);
            (Some(var), Term::value(std::mem::replace(callee, Value::Var(var))))
        });
        let depth = match &arguments[position] {
            Value::Prim(_, operands) => operands[0].clone(),
            named => named.clone(),
        };
        let has_room = Value::Prim(Prim::Lt, vec![depth, number(STACK_FRAMES)]);
        arguments.push(callee.clone());
        *callee = Value::Prim(Prim::Select, vec![has_room, callee.clone(), Value::Global(detour.name())]);
        term.precede(computed.into_iter());
    });
    term.walk_values_mut(&mut |value| {
        if *value == Value::Global(frame) {
            *value = number(1.0);
        }
    });
}

/// A function that takes the arguments of a call and then its callee, and makes that call on a new stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Detour {
    count: usize,
    /// Of the depth among the arguments.
    position: usize,
}

impl Detour {
    fn name(self) -> Global {
        Global::new(format!("{DEEPER}{}of{}", self.position + 1, self.count))
    }

    fn function(self) -> Binding {
        let mut supply = VarSupply::default();
        let params: Vec<Var> = (0..=self.count).map(|_| supply.var(None)).collect();
        let given = |position: usize| Value::Var(params[position]);
        let passed = (0..self.count).map(|at| if at == self.position { number(0.5) } else { given(at) });
        let arguments = [given(self.position), given(self.count)].into_iter().chain(passed).collect();
        let call = Term::Call(Value::Global(Global::new(DEEPER)), arguments);
        Binding::new(Body::Term(Term::value(Value::lambda(params, call))))
    }
}
