//! Functions that show a value as a nest of sums, as a generic representation's `from` does. Their result becomes
//! a value, so each test of it turns into a test of the argument, and nothing is built.
//!
//! ```text
//! (case x ((A) (new Inl unit)) ((B n) (new Inr n)))   =>   (select (is A x) (new Inl unit) (new Inr (field B 0 x)))
//! ```

use egg::Id;

use super::Builder;
use super::terms::Frame;
use crate::ir::{Arm, Ctor, Prim};
use crate::optimize::language::{CodeId, Ids, Operator};

impl<'l, 'p> Builder<'l, 'p> {
    /// The result of the view `code` on `subject`.
    pub(super) fn viewed(&mut self, code: CodeId, arms: &'p [Arm], subject: Id) -> Id {
        self.with_frame(code, Ids::new(), |builder, frame| {
            let results: Vec<_> = arms.iter().map(|arm| builder.arm_result(arm, subject, frame)).collect();
            builder.selection(subject, &results)
        })
    }

    fn arm_result(&mut self, arm: &'p Arm, subject: Id, frame: &Frame<'l, 'p>) -> (Ctor, Id) {
        let read = |index| self.prim(Prim::Field(arm.ctor, index), &[subject]);
        let fields: Ids = (0..arm.fields.len() as u32).map(read).collect();
        self.assign(&arm.fields, &fields, frame);
        let result = arm.body.operands().next().expect("a view's arm has a result");
        (arm.ctor, self.value(result, frame))
    }

    /// The result that goes with the subject's constructor. A wrapper that all results share stays outside.
    fn selection(&mut self, subject: Id, results: &[(Ctor, Id)]) -> Id {
        let [(ctor, first), rest @ ..] = results else { unreachable!("a view has an arm") };
        if rest.is_empty() {
            return *first;
        }
        let wrapper = self.node(*first).op;
        let payload = |&(ctor, result): &(Ctor, Id)| match self.node(result).children[..] {
            [inner] if self.node(result).op == wrapper && self.is_constructed(inner) => Some((ctor, inner)),
            _ => None,
        };
        if let Operator::Prim(wrapper @ Prim::Construct(_)) = wrapper
            && let Some(payloads) = results.iter().map(payload).collect::<Option<Vec<_>>>()
        {
            let payload = self.selection(subject, &payloads);
            return self.prim(wrapper, &[payload]);
        }
        let (is_first, otherwise) = (self.prim(Prim::Is(*ctor), &[subject]), self.selection(subject, rest));
        self.prim(Prim::Select, &[is_first, *first, otherwise])
    }

    fn is_constructed(&self, value: Id) -> bool {
        matches!(self.node(value).op, Operator::Prim(Prim::Construct(_)))
    }
}
