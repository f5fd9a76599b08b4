//! Draws an e-graph in Graphviz's language. Each class is a box, and the chosen nodes are filled.

use std::fmt::Write;

use egg::Id;
use rustc_hash::FxHashSet;

use super::view::View;
use crate::ir::print;
use crate::optimize::graph::language::{Choice, Node, Operator};

pub fn draw(view: &View) -> String {
    let graph = view.egraph;
    // Only what the root reaches is drawn; the rest is scaffolding that rules have folded away.
    let parts = |class: Id, node: &Node| -> Vec<Id> {
        graph[class].data.opened.map_or_else(|| node.children.to_vec(), |form| vec![graph.find(form)])
    };
    let reach = |nodes_of: &dyn Fn(Id) -> Vec<Id>| {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![view.root]);
        while let Some(class) = pending.pop() {
            if seen.insert(class) {
                pending.extend(nodes_of(class));
            }
        }
        seen
    };
    let edges = |class: Id, node: &Node| {
        if parts(class, node) == [class] { node.children.to_vec() } else { parts(class, node) }
    };
    let chosen = reach(&|class| edges(class, view.member(class)));
    let mut classes: Vec<Id> =
        reach(&|class| graph[class].iter().flat_map(|node| edges(class, node)).collect())
            .into_iter()
            .collect();
    classes.sort_unstable();

    let mut dot = String::from("digraph egraph {\n  compound=true\n  node [shape=box, style=rounded]\n");
    let mut arrows = String::new();
    for class in classes {
        let _ = writeln!(dot, "  subgraph cluster_{class} {{\n    style=dotted");
        for (index, node) in graph[class].iter().enumerate() {
            let is_chosen = chosen.contains(&class) && node == view.member(class);
            let style = if is_chosen { ", style=\"rounded,filled\", fillcolor=gold" } else { "" };
            let label = label(view, class, node.op).replace('\\', "\\\\").replace('"', "\\\"");
            let _ = writeln!(dot, "    n{class}_{index} [label=\"{label}\"{style}]");
            for child in edges(class, node) {
                let _ = writeln!(arrows, "  n{class}_{index} -> n{child}_0 [lhead=cluster_{child}]");
            }
        }
        dot.push_str("  }\n");
    }
    dot + &arrows + "}\n"
}

fn label(view: &View, class: Id, op: Operator) -> String {
    match op {
        Operator::Var(number) => {
            view.names.get(&class).map_or_else(|| format!("v{number}"), |name| name.to_string())
        }
        Operator::Literal(literal) => print::literal(literal),
        Operator::Global(global) | Operator::Forced(global) => global.to_string(),
        Operator::Prim(prim) => print::prim_name(prim),
        Operator::Op(op) => print::op_name(op),
        Operator::Closure(_) => "closure".into(),
        Operator::Lambda(_) => "lambda".into(),
        Operator::Arm(ctor) => ctor.name().to_string(),
        Operator::Join(label) => format!("join k{}", label.0),
        Operator::Loop(label, _) => format!("loop k{}", label.0),
        Operator::Jump(label) => format!("jump k{}", label.0),
        Operator::Alternative(_, Choice::Kept) | Operator::Deferred(_) => "as a call".into(),
        Operator::Alternative(_, Choice::Expanded) => "expanded".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}
