//! Bounds the number of parameters, arguments and results. Both sides follow one convention: the values past
//! the limit travel in one table, in the next position.

use super::packing::{for_each_lambda, pack, unpack};
use crate::ir::{Body, Op, Prim, Term, Text, Value, Var, VarSupply};
use crate::lua::facts::Facts;

pub fn narrow(facts: &Facts, term: &mut Term, width: usize, supply: &mut VarSupply) {
    let binding = |callee: &Value| match callee {
        Value::Global(global) => facts.program.bindings.get(global),
        _ => None,
    };
    let is_foreign =
        |callee: &Value| binding(callee).is_some_and(|callee| matches!(callee.body, Body::Lua(_)));
    let is_function = |callee: &Value| binding(callee).is_some_and(|callee| callee.function().is_some());
    term.walk_mut(&mut |term| {
        for_each_lambda(term, &mut |lambda| receive(&mut lambda.params, &mut lambda.body, width, supply));
        match term {
            Term::Values(values) | Term::Jump(_, values) => send(values, width),
            Term::Call(callee, arguments) if arguments.len() > width && !is_foreign(callee) => {
                send(arguments, width)
            }
            Term::Op(Op::LuaCall, operands) if operands.len() > width + 1 && is_function(&operands[0]) => {
                send(operands, width + 1);
            }
            Term::LetValues(vars, _, body) | Term::Join(_, vars, body, _) => {
                receive(vars, body, width, supply)
            }
            Term::Loop(_, params, initial, body) => {
                send(initial, width);
                receive(params, body, width, supply);
            }
            _ => {}
        }
    });
}

fn send(values: &mut Vec<Value>, width: usize) {
    if values.len() > width {
        let surplus = pack(values.drain(width..));
        values.push(surplus);
    }
}

fn receive(vars: &mut Vec<Var>, body: &mut Term, width: usize, supply: &mut VarSupply) {
    if vars.len() <= width {
        return;
    }
    let [given, rest] = [(); 2].map(|()| supply.var(Some(Text::new("rest"))));
    // A sender with fewer values makes no table.
    let is_given = Value::Prim(Prim::Truthy, vec![Value::Var(given)]);
    let table = Value::Prim(Prim::Select, vec![is_given, Value::Var(given), pack([])]);
    let reads = vars.drain(width..).enumerate().map(|(index, var)| (var, unpack(Value::Var(rest), index)));
    let lets = std::iter::once((rest, table)).chain(reads);
    body.precede(lets.map(|(var, value)| (Some(var), Term::value(value))));
    vars.push(given);
}
