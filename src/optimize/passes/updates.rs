//! Shows the e-graph the fields of a record that is updated, where only one shape can arrive. The update then builds
//! its table directly.
//!
//! ```text
//! (set r ("x" 1))   =>   (set (record ("x" (get "x" r)) ("y" (get "y" r))) ("x" 1))
//! ```

use crate::ir::{Global, Labels, Prim, Program, Term, Text, Value};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::analysis::contents::Contents;
use crate::optimize::analysis::shape::Shape;
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::graph::language::Operator;
use crate::optimize::limits::WIDEST_RECORD;

/// Returns the bindings in which some update now has its shape. The program must be as `contents` saw it.
pub fn show_shapes(
    program: &mut Program,
    graph: &CallGraph,
    contents: &Contents,
    room: &mut Room,
) -> Vec<Global> {
    let updating = program.bindings.iter_mut().zip(&graph.nodes).filter(|entry| entry.1.has_updates);
    updating
        .filter_map(|((&name, binding), _)| show_in(binding.term_mut()?, contents, room).then_some(name))
        .collect()
}

fn show_in(term: &mut Term, contents: &Contents, room: &mut Room) -> bool {
    let mut has_changed = false;
    term.walk_values_mut(&mut |value| {
        if let Value::Prim(Prim::Set(_), _) = value
            && let Some(shape @ Shape::Record(labels)) = contents.of_updated(value)
            && let Value::Prim(Prim::Set(stored), operands) = value
            && shape.width() <= WIDEST_RECORD
            && is_path(&operands[0])
            && room.take(growth(labels, *stored))
        {
            let fields = shape.reads().into_iter().map(|read| Value::Prim(read, vec![operands[0].clone()]));
            operands[0] = Value::Prim(Prim::Record(labels), fields.collect());
            has_changed = true;
        }
    });
    has_changed
}

/// Each field that the update leaves alone is written with its label twice.
fn growth(labels: Labels, stored: Labels) -> Bytes {
    let kept = labels.as_slice().iter().filter(|&&label| stored.position(label).is_none());
    let field = |&label: &Text| 2 * size::of_node(Operator::Prim(Prim::Get(label)), 1) + 2 * size::MENTION;
    kept.map(field).sum()
}

fn is_path(value: &Value) -> bool {
    match value {
        Value::Prim(Prim::Get(_) | Prim::Field(..), operands) => is_path(&operands[0]),
        _ => matches!(value, Value::Var(_) | Value::Global(_)),
    }
}
