//! Makes a recursive function of a local lazy value that has turned out to be a lambda, as `loop = resume (... loop) pure`
//! does. The linker gives such a value a cell, through which every recursive call goes.
//!
//! ```text
//! (let (cell (new-table ("force" unit))) (() (write cell "force" THUNK)) ... (call (call (read cell "force")) x) ...)
//! =>
//! ... (call loop captured x) ...
//! ```

use rustc_hash::FxHashSet;

use super::chains::free_vars;
use crate::ir::cells::THUNK;
use crate::ir::{Binding, Body, Global, Lambda, Literal, Op, Program, Term, Text, Value, Var, VarSupply};
use crate::optimize::limits::LINK_VARS;
use crate::optimize::{Round, names};

/// Returns the bindings that have changed or are new.
pub fn tie_all(program: &mut Program, changed: &FxHashSet<Global>, round: Round) -> Vec<Global> {
    let (mut touched, mut added) = (Vec::new(), Vec::new());
    for (&name, binding) in program.bindings.iter_mut().filter(|entry| changed.contains(entry.0)) {
        let functions = binding.term_mut().map_or(Vec::new(), |term| tie(name, term, round));
        touched.extend(functions.iter().flat_map(|function| [name, function.0]));
        added.extend(functions);
    }
    program.bindings.extend(added);
    touched
}

/// Returns the functions that the binding `name` has shed.
fn tie(name: Global, term: &mut Term, round: Round) -> Vec<(Global, Binding)> {
    let (label, mut has_cell) = (Text::new(THUNK), false);
    let is_cell =
        |term: &Term| matches!(term, Term::Op(Op::NewTable(labels), _) if labels.as_slice() == [label]);
    term.walk(&mut |term| has_cell |= is_cell(term));
    if !has_cell {
        return Vec::new();
    }
    let (mut supply, mut functions) = (VarSupply::after(term), Vec::new());
    term.walk_mut(&mut |term| {
        let Term::LetValues(vars, first, scope) = term else { return };
        let ([cell], true) = (&vars[..], is_cell(first)) else { return };
        let Term::LetValues(_, store, rest) = &mut **scope else { return };
        let Some(mut lambda) = stored(store, *cell).and_then(|thunk| function_of(thunk, *cell)) else {
            return;
        };
        let mut captured = free_vars(&Value::Lambda(lambda.clone().into()));
        captured.retain(|var| var != cell);
        if captured.len() > LINK_VARS || !is_only_forced(&lambda.body, *cell) || !is_only_forced(rest, *cell)
        {
            return;
        }
        let function = names::provisional(name, cell.name, (name, round, THUNK, functions.len()));
        let own = lambda.params.clone();
        for user in [&mut lambda.body, rest] {
            user.walk_mut(&mut |term| {
                if is_read(term, *cell) {
                    let params: Vec<Var> = own.iter().map(|param| supply.var(param.name)).collect();
                    let arguments = captured.iter().chain(&params).copied().map(Value::Var).collect();
                    let forced = Value::lambda(params, Term::Call(Value::Global(function), arguments));
                    *term = Term::value(Value::lambda(Vec::new(), Term::value(forced)));
                }
            });
        }
        let code = Term::value(Value::lambda([captured, lambda.params].concat(), lambda.body));
        functions.push((function, Binding::new(Body::Term(code.renumbered(&mut VarSupply::default())))));
        *term = rest.take();
    });
    functions
}

/// The body of the thunk that `term` stores in the cell.
fn stored(term: &Term, cell: Var) -> Option<&Term> {
    match term {
        Term::Op(Op::Write, operands) if let [Value::Var(table), _, Value::Lambda(thunk)] = &operands[..] => {
            (*table == cell && thunk.params.is_empty() && is_label(&operands[1])).then_some(&thunk.body)
        }
        _ => None,
    }
}

/// The lambda, if the thunk does nothing but make it and remember it.
fn function_of(thunk: &Term, cell: Var) -> Option<Lambda> {
    let Term::LetValues(_, running, rest) = thunk else { return None };
    let Term::LetValues(vars, made, rest) = &**rest else { return None };
    let Term::LetValues(_, finished, result) = &**rest else { return None };
    let ([var], Some(Value::Lambda(lambda))) = (&vars[..], made.only_value()) else { return None };
    let is_result = |term: &Term| term.only_value() == Some(&Value::Var(*var));
    let is_knot = stored(running, cell).is_some() && is_result(stored(finished, cell)?) && is_result(result);
    is_knot.then(|| (**lambda).clone())
}

fn is_label(value: &Value) -> bool {
    matches!(value, Value::Literal(Literal::String(label)) if label.as_bytes() == THUNK.as_bytes())
}

fn is_read(term: &Term, cell: Var) -> bool {
    matches!(term, Term::Op(Op::Read, operands) if operands[0] == Value::Var(cell) && is_label(&operands[1]))
}

/// Whether the cell's only uses are reads of its thunk, and the thunk's are calls.
fn is_only_forced(term: &Term, cell: Var) -> bool {
    let (mut holders, mut proper, mut all) = (FxHashSet::from_iter([cell]), 0, 0);
    term.walk(&mut |term| match term {
        Term::LetValues(vars, first, _) if is_read(first, cell) => {
            holders.extend(vars);
            proper += 1;
        }
        Term::Call(Value::Var(callee), _) if *callee != cell => {
            proper += usize::from(holders.contains(callee))
        }
        _ => {}
    });
    term.walk_values(&mut |value| {
        all += usize::from(matches!(value, Value::Var(var) if holders.contains(var)))
    });
    proper == all
}
