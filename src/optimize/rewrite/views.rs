//! Functions that show a value as a nest of sums, as a generic representation's `from` does. Their result becomes
//! a value, so each test of it turns into a test of the argument, and nothing is built.
//!
//! ```text
//! (case x ((A) (new Inl unit)) ((B n) (new Inr n)))   =>   (select (is A x) (new Inl unit) (new Inr (field B 0 x)))
//! ```

use egg::Id;

use crate::ir::{Arm, Prim, Term};
use crate::optimize::build::Builder;
use crate::optimize::build::terms::Frame;
use crate::optimize::graph::facts::Trust;
use crate::optimize::graph::language::{CodeId, Ids, Node, Operator};
use crate::optimize::graph::notes::Unfolding;

impl<'l, 'p> Builder<'l, 'p> {
    /// The call of the view `callee`, whose code is `code`. Tests see its result, and it escapes as the call.
    #[inline(never)]
    pub fn viewed(&mut self, callee: Id, code: CodeId, subject: Id) -> Id {
        let (result, call) = (self.shown(code, subject), Node::new(Operator::Apply, &[callee, subject]));
        let is_guarded = self.library.round.trust == Trust::Coerced;
        let value = if is_guarded { self.graph.add_guarded(call) } else { self.graph.add_node(call) };
        self.graph.notes_mut(value).unfolding = Unfolding::To(result);
        value
    }

    fn shown(&mut self, code: CodeId, subject: Id) -> Id {
        let Term::Case(_, arms, default) = self.library.code(code).body else {
            unreachable!("a view is a case")
        };
        self.with_frame(code, Ids::new(), |builder, frame| {
            let mut results = Vec::new();
            for arm in arms {
                let read = |index| builder.prim(Prim::Field(arm.ctor, index), &[subject]);
                let fields: Ids = (0..arm.fields.len() as u32).map(read).collect();
                builder.assign(&arm.fields, &fields, frame);
                results.push(builder.arm_result(&arm.body, frame));
            }
            results.extend(default.iter().map(|body| builder.arm_result(body, frame)));
            builder.selection(subject, arms, &results)
        })
    }

    fn arm_result(&mut self, body: &'p Term, frame: &Frame<'l, 'p>) -> Id {
        self.value(body.only_value().expect("a view's arm is a value"), frame)
    }

    /// The result that goes with the subject's constructor. A wrapper that all results share stays outside.
    fn selection(&mut self, subject: Id, arms: &[Arm], results: &[Id]) -> Id {
        let [first, rest @ ..] = results else { unreachable!("a view has an arm") };
        if rest.is_empty() {
            return *first;
        }
        let wrapper = self.graph.node(*first).op;
        let payload = |&result: &Id| match self.graph.node(result).children[..] {
            [inner] if self.graph.node(result).op == wrapper && self.is_constructed(inner) => Some(inner),
            _ => None,
        };
        if let Operator::Prim(wrapper @ Prim::Construct(_)) = wrapper
            && let Some(payloads) = results.iter().map(payload).collect::<Option<Vec<_>>>()
        {
            let payload = self.selection(subject, arms, &payloads);
            return self.prim(wrapper, &[payload]);
        }
        let is_first = self.prim(Prim::Is(arms[0].ctor), &[subject]);
        let otherwise = self.selection(subject, &arms[1..], rest);
        self.prim(Prim::Select, &[is_first, *first, otherwise])
    }

    fn is_constructed(&self, value: Id) -> bool {
        matches!(self.graph.node(value).op, Operator::Prim(Prim::Construct(_)))
    }
}
