//! Ordered operations, and the pins that keep a value inside its branch.

use egg::Id;

use super::terms::{Context, Want};
use super::{Builder, Flow};
use crate::ir::{Effect, Global, Literal, Op, Prim};
use crate::optimize::analysis::range::Range;
use crate::optimize::graph::language::{Ids, Operator};
use crate::optimize::graph::notes::Unfolding;
use crate::optimize::rules::Native;

impl Builder<'_, '_> {
    /// Runs a call or an operation as it is. `ranges` are those of its results.
    pub fn statement(
        &mut self,
        op: Operator,
        operands: &[Id],
        ranges: &[Option<Range>],
        context: Context,
    ) -> Flow {
        let want = if context.arguments.is_empty() { context.want } else { Want::ONE };
        let Want::Values(vars) = want else {
            self.write(op, &[], operands);
            return Ok(());
        };
        let results: Ids = vars.iter().map(|var| self.graph.fresh_var(var.name)).collect();
        for (&result, &range) in results.iter().zip(ranges) {
            self.graph.egraph[result].data.range = range;
        }
        self.write_statement(op, operands, &results);
        self.finish(results, context)
    }

    pub fn operation(&mut self, op: Op, operands: &[Id], context: Context) -> Flow {
        let known = match (op, operands) {
            (Op::Pin, &[value]) => Some(self.pin(value)),
            (Op::Coerce, &[value]) => self.coerced(value),
            (Op::Force(global), _) => self.forced(global),
            (Op::LuaMod, &[a, b]) => match (self.graph.range(a), self.graph.as_literal(b)) {
                (Some(_), Some(Literal::Int(1..))) => Some(self.prim(Prim::IntFloorMod, operands)),
                _ => None,
            },
            _ => self.known_element(op, operands),
        };
        if let Some(value) = known {
            return self.finish_with(value, context);
        }
        self.allow_in_probe(self.visible_effect(op, operands))?;
        self.probes.cells += u32::from(matches!(op, Op::NewTable(_)));
        let (before, made) = (self.position, self.graph.next_class());
        let is_private = self.is_probing()
            || self.sites.current_code.is_some_and(|code| self.library.is_shipped_rule(code));
        self.statement(Operator::Op(op), operands, &[(op == Op::Length).then_some(Range::LENGTH)], context)?;
        if op.makes_table() && is_private && context.arguments.is_empty() && context.want.count() == Some(1) {
            self.graph.notes_mut(made).is_private = true;
            self.held.step_over(before, self.position);
        }
        Ok(())
    }

    /// What other code could notice of the operation. A rule may move a total function past any other, which may write to
    /// a cell or a slot, so reading one counts as an effect too.
    fn visible_effect(&self, op: Op, operands: &[Id]) -> Effect {
        match (op, operands) {
            (Op::Read | Op::Write, &[table, ..]) if self.graph.notes(table).is_private => Effect::Ordered,
            (Op::Read, &[_, key]) if matches!(self.graph.as_literal(key), Some(Literal::String(_))) => {
                Effect::Any
            }
            (Op::Load(_), _) => Effect::Any,
            _ => op.effect(),
        }
    }

    /// `value`, such that nothing computed from it can leave the current branch.
    pub fn pin(&mut self, value: Id) -> Id {
        let (node, scope) = (self.graph.node(value).clone(), self.graph.scopes.current());
        let is_idle = match node.op {
            // A divisor that is not positive must stay behind the test that rules it out.
            Operator::Literal(literal) => !matches!(literal, Literal::Int(..=0) | Literal::Nil),
            Operator::Global(_) => self.is_allocated(value) || self.is_function(value),
            // A choice between constructors pins their fields when it is taken apart.
            Operator::Closure(_) | Operator::Prim(Prim::Select) => true,
            Operator::Prim(Prim::Construct(_) | Prim::Record(_)) if self.graph.facts(value).level == 0 => {
                true
            }
            Operator::Prim(prim @ (Prim::Construct(_) | Prim::Record(_))) if self.nesting.rewrites < 4 => {
                self.nesting.rewrites += 1;
                let parts: Ids = node.children.iter().map(|&part| self.pin(part)).collect();
                self.nesting.rewrites -= 1;
                return self.prim(prim, &parts);
            }
            _ => self.graph.notes(value).scoped.pinned_in == Some(scope),
        };
        if is_idle && self.fire(Native::DropPin) {
            return value;
        }
        let pinned = self.graph.fresh_var(self.graph.names.get(&value).copied());
        self.graph.egraph[pinned].data.range = self.graph.range(value);
        self.graph.learn(pinned, |known| known.pinned_in = Some(scope));
        self.write_statement(Operator::Op(Op::Pin), &[value], &[pinned]);
        pinned
    }

    /// A lazy binding as a value, if forcing it can do no harm.
    fn forced(&mut self, global: Global) -> Option<Id> {
        let id = self.named(Operator::Forced(global), global);
        matches!(self.unfolding(id), Unfolding::To(_)).then_some(id)
    }
}
