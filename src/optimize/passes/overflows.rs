//! Marks the wraps whose operand can leave Int's range on one side only, since Lua then needs one comparison.
//!
//! ```text
//! (int.wrap (int.add n -1))   =>   (int.wrap-low (int.add n -1))
//! ```

use crate::ir::{Global, Prim, Program, Value};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::analysis::range::Range;
use crate::optimize::analysis::ranges;
use crate::optimize::rules::RuleSet;

/// Returns the binding of each wrap that it has marked.
pub fn mark_sides(program: &mut Program, rules: &RuleSet) -> Vec<Global> {
    let operands = ranges::of_wrapped(program, &CallGraph::new(program, rules));
    let mut marked = Vec::new();
    for (&name, binding) in program.bindings.iter_mut().filter(|_| !operands.is_empty()) {
        let Some(term) = binding.term_mut() else { continue };
        term.walk_values_mut(&mut |value| {
            if let Value::Prim(prim @ Prim::IntWrap, operand) = value
                && let Some(range) = operands.get(&operand.as_ptr().addr())
            {
                *prim = match range {
                    _ if range.low >= Range::INT32.low => Prim::IntWrapHigh,
                    _ if range.high <= Range::INT32.high => Prim::IntWrapLow,
                    _ => return,
                };
                marked.push(name);
            }
        });
    }
    marked
}
