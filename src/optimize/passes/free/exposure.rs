//! Copies the small functions that view an action, such as `resume`, into their callers, so that each interpreter holds
//! its own view. No cost function would, since the gain comes only with the fusion.

use rustc_hash::FxHashMap;

use super::copying;
use super::forms::{Revised, own, users};
use super::interpreters::as_view;
use crate::ir::{Global, Program, Term, Value, VarSupply};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::Bytes;
use crate::optimize::limits::VIEWER_NODES;

pub fn expose_views(program: &mut Program, graph: &CallGraph, mut room: Room) -> Revised {
    let (view, mut viewers) = (own("view"), FxHashMap::<Global, (Value, Bytes)>::default());
    for ((&name, binding), node) in program.bindings.iter().zip(&graph.nodes) {
        if let Some(function) = binding.function().filter(|it| as_view(&it.body, view).is_some())
            && node.cycle.is_none()
            && node.size <= VIEWER_NODES
            && binding.directives.is_empty()
        {
            viewers.insert(name, (Value::Lambda(function.clone().into()), node.bytes));
        }
    }
    let mut callers = users(program, &viewers.keys().copied().collect::<Vec<_>>());
    callers.retain(|name| {
        let Some(term) = program.bindings[name].term_mut() else { return false };
        let (mut supply, before) = (VarSupply::after(term), room.0);
        term.walk_mut(&mut |term| {
            if let Term::Call(callee, _) = term
                && let Value::Global(global) = callee
                && let Some((viewer, _)) = viewers.get(global).filter(|found| room.take(found.1))
            {
                *callee = copying::copy_value(viewer, &mut supply);
            }
        });
        room.0 < before
    });
    callers
}
