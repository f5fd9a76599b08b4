//! Whether a local function with several uses may become an instance. Each call then has a longer name, and passes what
//! the function captures:
//!
//! ```text
//! (let (f (lambda (x) (call g x n))) (_ (call f 1)) (call f 2))   =>   (let (_ (call Main.main$f n 1)) (call Main.main$f n 2))
//! ```

use egg::Id;

use crate::optimize::build::Builder;
use crate::optimize::build::fuel::Effort;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::graph::language::{Node, Operator};
use crate::optimize::graph::notes::Occurrence;
use crate::optimize::limits::REPEATABLE_WEIGHT;

impl Builder<'_, '_> {
    /// Notes that `value` has been given a variable with several `uses`.
    pub fn share_closure(&mut self, value: Id, uses: u32) {
        let before = self.graph.notes(value).occurrence;
        if !matches!(before, Occurrence::Once | Occurrence::Many) {
            return;
        }
        let after = if !self.affords_lifting(value, uses) {
            Occurrence::InPlace
        } else if self.weight(value) > REPEATABLE_WEIGHT {
            Occurrence::Many
        } else {
            return;
        };
        self.graph.notes_mut(value).occurrence = after;
        if before == Occurrence::Once {
            self.estimate_as_written(value);
        }
    }

    fn affords_lifting(&mut self, closure: Id, uses: u32) -> bool {
        let Node { op: Operator::Closure(code), ref children, .. } = *self.graph.node(closure) else {
            unreachable!("only a closure has an occurrence")
        };
        let own_name = self.library.code(code).name.map_or(0, |name| name.as_bytes().len() as Bytes);
        let passed = size::of_node(Operator::Call, children.len()) + size::MENTION * children.len() as Bytes;
        let call = size::of_header(self.owner.origin) + own_name + passed - size::MENTION;
        self.library.terms.affords_wrappers
            && self.fuel.effort != Effort::ClosuresInPlace
            && self.affords(Bytes::from(uses) * call - size::NAMING)
    }
}
