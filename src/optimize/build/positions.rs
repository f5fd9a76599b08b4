//! Follows the source position as code is instantiated, so that each node knows the calls that it was inlined through.
//!
//! A function also brings along the calls that made it. So the body of `nubByEq`, run on behalf of the partial
//! application that `nubEq` is, has `nubEq` among its callers. Probes leave no positions.

use egg::Id;

use super::Builder;
use super::terms::Frame;
use crate::ir::SourcePos;
use crate::optimize::graph::language::Operator;
use crate::optimize::graph::positions::Inlined;

impl Builder<'_, '_> {
    /// Moves to `code` in the frame's own code or, if that is unknown, to the frame's call.
    pub fn move_to(&mut self, code: SourcePos, frame: &Frame) {
        if !self.is_probing() {
            self.graph.positions.here = Inlined { code, call: frame.call };
        }
    }

    /// Comes back to an operation after its operands. One without a position keeps that of the last operand.
    pub fn return_to(&mut self, code: SourcePos, frame: &Frame) {
        if code.is_known() {
            self.move_to(code, frame);
        }
    }

    /// The position of the call that a new frame stands for.
    pub fn current_call(&self) -> SourcePos {
        self.graph.positions.here.linked()
    }

    /// Notes that a closure or a partial application is made here.
    pub fn note_maker(&mut self, function: Id) {
        let here = self.graph.positions.here;
        let maker = match self.graph.node(function).op {
            _ if self.is_probing() => return,
            Operator::Closure(_) => Inlined { code: SourcePos::UNKNOWN, ..here },
            _ if here.code.is_known() => here,
            _ => Inlined::default(),
        };
        self.graph.positions.set(function, maker);
    }

    /// Adds the makers of `function`, and of the partial applications that it continues, to the current call.
    pub fn call_through(&mut self, mut function: Id) {
        while !self.is_probing() && self.graph.positions.is_in_use() {
            let (node, positions) = (self.graph.node(function), &self.graph.positions);
            let (maker, here) = (positions.of(function), positions.here);
            let applied = match node.op {
                Operator::Apply => Some(node.children[0]),
                Operator::Closure(_) => None,
                _ => return,
            };
            if maker.is_known() && !maker.is(here) && !maker.is(Inlined { code: SourcePos::UNKNOWN, ..here })
            {
                // What was made in this same frame has the same callers.
                let call =
                    if maker.call.address() == here.call.address() { maker.code } else { maker.linked() };
                self.graph.positions.here = Inlined { code: call, call: here.linked() };
            }
            let Some(applied) = applied else { return };
            function = applied;
        }
    }
}
