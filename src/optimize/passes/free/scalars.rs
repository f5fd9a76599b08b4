//! Infers which variables and results are numbers, strings or Booleans, and erases them for the [escape
//! analysis](super::escape).
//!
//! That analysis gives the answers of all commands one class, which under a handler of `Run` includes actions. An Int
//! that is both an answer and an export's argument would take them all outside with it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::forms::{call, function};
use crate::ir::{Binding, Entry, Global, Lambda, Literal, Prim, Program, Term, Value, Var};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Var(Global, u32),
    Result(Global),
    /// An argument in some call of the function, and the result of one. The function may be polymorphic.
    Given(Global, usize),
    Taken(Global),
}

type Params = FxHashMap<Global, Vec<Var>>;

const ERASED: Value = Value::Literal(Literal::Int(0));

pub fn erase(program: &mut Program) {
    let params = |(&name, binding): (&Global, &Binding)| Some((name, binding.function()?.params.clone()));
    let params: Params = program.bindings.iter().filter_map(params).collect();
    let mut constraints = Constraints::default();
    program.bindings.iter().for_each(|(&name, binding)| constraints.add(name, binding, &params));
    let scalars = constraints.solve();
    erase_in_bindings(program, &scalars, &params);
    wrap_exports(program, &scalars, &params);
}

/// What is a scalar in one call is so for other Lua too, unless it has any type, and then it is not used as an action.
fn wrap_exports(program: &mut Program, scalars: &FxHashSet<Slot>, params: &Params) {
    let Entry::Module(exports) = &mut program.entry else { return };
    for (_, export) in exports {
        let Some(params) = params.get(export) else { continue };
        let argument = |(index, &param)| {
            if scalars.contains(&Slot::Given(*export, index)) { ERASED } else { Value::Var(param) }
        };
        let mut body = call(*export, params.iter().enumerate().map(argument));
        if scalars.contains(&Slot::Taken(*export)) {
            erase_result(&mut body);
        }
        *export = Global::new(format!("{export}$exported"));
        program.bindings.insert(*export, function(Lambda { params: params.clone(), body }));
    }
}

fn erase_result(term: &mut Term) {
    *term = Term::bind(Vec::new(), term.take(), Term::value(ERASED));
}

fn erase_in_bindings(program: &mut Program, scalars: &FxHashSet<Slot>, params: &Params) {
    for (&name, binding) in &mut program.bindings {
        if let Some(function) = binding.function_mut().filter(|_| scalars.contains(&Slot::Result(name))) {
            erase_result(&mut function.body);
        }
        let Some(term) = binding.term_mut() else { continue };
        term.walk_values_mut(&mut |value| {
            if matches!(value, Value::Var(var) if scalars.contains(&Slot::Var(name, var.id))) {
                *value = ERASED;
            }
        });
        term.walk_mut(&mut |term| {
            let Term::Call(Value::Global(callee), arguments) = term else { return };
            for (argument, param) in arguments.iter_mut().zip(params.get(callee).into_iter().flatten()) {
                if scalars.contains(&Slot::Var(*callee, param.id)) {
                    *argument = ERASED;
                }
            }
        });
    }
}

/// A variable has one type, so one use shows it. A literal that it is given does not, since lifted Lua has no types.
#[derive(Default)]
struct Constraints {
    shown: Vec<Slot>,
    /// If a key is a scalar, so are its values.
    implied: FxHashMap<Slot, Vec<Slot>>,
    /// A variant's value is read once, and has another type in each branch.
    untyped: FxHashSet<Slot>,
}

impl Constraints {
    fn add(&mut self, name: Global, binding: &Binding, params: &Params) {
        let Some(term) = binding.term() else { return };
        if let Some(function) = binding.function() {
            self.receive(name, Slot::Result(name), &function.body);
        }
        term.walk_values(&mut |value| match value {
            Value::Prim(prim, operands) if takes_scalars(*prim, operands) => {
                self.shown.extend(operands.iter().filter_map(|operand| slot(name, operand)));
            }
            _ => {}
        });
        term.walk(&mut |term| match term {
            Term::If(condition, ..) => self.shown.extend(slot(name, condition)),
            Term::Loop(_, params, initial, _) => self.pass(name, initial, name, params),
            Term::Call(Value::Global(callee), arguments) => {
                self.pass(name, arguments, *callee, params.get(callee).map_or(&[], Vec::as_slice));
                for (index, argument) in arguments.iter().enumerate() {
                    let given = Slot::Given(*callee, index);
                    self.shown.extend(is_number(argument).then_some(given));
                    slot(name, argument).into_iter().for_each(|it| self.imply(it, given));
                }
            }
            Term::LetValues(vars, first, _) => match (&vars[..], first.only_value()) {
                ([var], Some(Value::Prim(Prim::Get(_), _))) => {
                    _ = self.untyped.insert(Slot::Var(name, var.id))
                }
                ([var], _) => self.receive(name, Slot::Var(name, var.id), first),
                _ => {}
            },
            _ => {}
        });
    }

    fn imply(&mut self, cause: Slot, effect: Slot) {
        self.implied.entry(cause).or_default().push(effect);
    }

    /// An argument says nothing of its parameter, which may be polymorphic.
    fn pass(&mut self, caller: Global, arguments: &[Value], callee: Global, params: &[Var]) {
        for (argument, param) in arguments.iter().zip(params) {
            slot(caller, argument).into_iter().for_each(|it| self.imply(Slot::Var(callee, param.id), it));
        }
    }

    fn receive(&mut self, name: Global, receiver: Slot, term: &Term) {
        term.for_each_tail(&mut |tail| match (tail, tail.only_value()) {
            (Term::Call(Value::Global(callee), _), _) => {
                self.imply(Slot::Result(*callee), receiver);
                self.imply(receiver, Slot::Taken(*callee));
            }
            (_, Some(Value::Prim(prim, operands))) if takes_scalars(*prim, operands) => {
                self.shown.push(receiver)
            }
            (_, Some(Value::Var(var))) => {
                self.imply(Slot::Var(name, var.id), receiver);
                self.imply(receiver, Slot::Var(name, var.id));
            }
            _ => {}
        });
    }

    fn solve(mut self) -> FxHashSet<Slot> {
        let mut scalars = FxHashSet::default();
        while let Some(slot) = self.shown.pop() {
            if !self.untyped.contains(&slot) && scalars.insert(slot) {
                self.shown.extend(self.implied.remove(&slot).into_iter().flatten());
            }
        }
        scalars
    }
}

fn slot(binding: Global, value: &Value) -> Option<Slot> {
    if let Value::Var(var) = value { Some(Slot::Var(binding, var.id)) } else { None }
}

fn is_number(value: &Value) -> bool {
    matches!(value, Value::Literal(Literal::Int(_) | Literal::Number(_)))
}

/// Each of these gives a scalar too.
fn takes_scalars(prim: Prim, operands: &[Value]) -> bool {
    use Prim::*;
    match prim {
        Eq => operands.iter().any(is_number),
        CharCode | Float | Add | Sub | Mul | Div | Pow | Neg | Lt | Le | Not | And | Or => true,
        StringAppend | StringLt | StringWellFormed => true,
        _ => prim.takes_ints(),
    }
}
