//! Loops from tail calls. A function that only one other calls, always in tail position, becomes a join point
//! of that one. Mutual recursion thereby becomes self recursion, and a self tail call is a jump.

use crate::ir::{Accessor, Global, Lambda, Mode, Program, Term, Value, Var};
use crate::optimize::analysis::call_graph::{CallGraph, MentionKind};
use crate::optimize::limits::JOINED_NODES;

/// Returns the functions that have gained a join point.
pub fn join_tail_callees(program: &mut Program, graph: &CallGraph) -> Vec<Global> {
    // Where each function's body now stands.
    let mut host: Vec<usize> = (0..graph.nodes.len()).collect();
    let mut sizes: Vec<usize> = graph.nodes.iter().map(|node| node.size).collect();
    let mut has_other_calls = vec![false; host.len()];
    for mention in graph.nodes.iter().flat_map(|node| &node.mentions) {
        has_other_calls[mention.target as usize] |= mention.kind != MentionKind::TailCall;
    }
    let mut candidates: Vec<usize> = graph.callees_first.iter().rev().map(|&index| index as usize).collect();
    candidates.retain(|&index| {
        let (binding, node) = (&program.bindings[index], &graph.nodes[index]);
        let is_plain = binding.function().is_some() && binding.mode(Accessor::Whole) == Mode::Default;
        is_plain && !node.escapes && !has_other_calls[index] && (node.users.len() > 1 || node.cycle.is_some())
    });

    let mut hosts = Vec::new();
    loop {
        let waiting = candidates.len();
        candidates.retain(|&index| {
            let host_of = |&user: &u32| {
                std::iter::successors(Some(user as usize), |&at| Some(host[at]).filter(|&next| next != at))
                    .last()
            };
            let mut callers =
                graph.nodes[index].users.iter().filter_map(host_of).filter(|&caller| caller != index);
            let Some(caller) = callers.next().filter(|&first| callers.all(|other| other == first)) else {
                return true;
            };
            if sizes[caller] + sizes[index] > JOINED_NODES {
                return false;
            }
            let Ok([(&name, guest), (&caller_name, target)]) =
                program.bindings.get_disjoint_indices_mut([index, caller])
            else {
                return false;
            };
            if let (Some(mut guest), Some(target)) = (guest.function().cloned(), target.function_mut()) {
                guest.loop_self_calls(name);
                join(name, &guest, target);
                (host[index], sizes[caller]) = (caller, sizes[caller] + sizes[index]);
                hosts.push(caller_name);
            }
            false
        });
        if candidates.len() == waiting {
            break;
        }
    }
    let mut index = 0..;
    program.bindings.retain(|_, _| index.next().is_some_and(|index| host[index] == index));
    hosts
}

fn join(name: Global, guest: &Lambda, host: &mut Lambda) {
    let mut supply = host.supply();
    let label = supply.label();
    let guest = shifted(guest, supply.count() as u32);
    host.body.for_each_tail_mut(&mut |tail| {
        if let Term::Call(Value::Global(callee), arguments) = tail
            && *callee == name
        {
            *tail = Term::Jump(label, std::mem::take(arguments));
        }
    });
    host.body = Term::Join(label, guest.params, Box::new(guest.body), Box::new(host.body.take()));
}

/// A copy whose variables and labels are numbered from `offset`.
fn shifted(function: &Lambda, offset: u32) -> Lambda {
    let shift = |vars: &mut [Var]| vars.iter_mut().for_each(|var| var.id += offset);
    let mut copy = function.clone();
    shift(&mut copy.params);
    copy.body.walk_mut(&mut |term| {
        match term {
            Term::LetValues(vars, ..) => shift(vars),
            Term::Join(label, vars, ..) | Term::Loop(label, vars, ..) => {
                label.0 += offset;
                shift(vars);
            }
            Term::Jump(label, _) => label.0 += offset,
            Term::Case(_, arms, _) => arms.iter_mut().for_each(|arm| shift(&mut arm.fields)),
            _ => {}
        }
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| match value {
                Value::Var(var) => var.id += offset,
                Value::Lambda(lambda) => shift(&mut lambda.params),
                _ => {}
            });
        }
    });
    copy
}
