//! Constructors and lazy values, in the layouts that [`tags`](crate::lua::tags) and [`LazyField`] give them.

use super::Lowerer;
use super::code::Code;
use super::values::FORMULA;
use crate::ir::{Ctor, Labels, LazyField, Prim, Value};
use crate::lua::ast::{Binary, Expr, Local, Operator, Stmt, Symbol};
use crate::lua::limits::extent::Extent;

/// The slots of a lazy value that a constructor may take over.
const CAPTURES: usize = LazyField::Second as usize;

impl Lowerer<'_> {
    pub(super) fn tag(&mut self, ctor: Ctor) -> Expr {
        Expr::Literal(*self.tags.entry(ctor).or_insert_with(|| self.setting.tags.of_ctor(ctor)))
    }

    pub(super) fn singleton(&mut self, ctor: Ctor) -> Expr {
        if self.setting.tags.is_bare(ctor.data) {
            self.tag(ctor)
        } else {
            Expr::Symbol(Symbol::Singleton(ctor))
        }
    }

    pub(super) fn construct(&mut self, ctor: Ctor, fields: &[Value], around: Extent, out: &mut Code) -> Expr {
        if ctor.arity() == 0 {
            return self.singleton(ctor);
        }
        let mut table = self.apply(Operator::List, fields, around.plus(Extent::in_list(1)), out);
        if let (Expr::Apply(_, slots), true) = (&mut table, self.setting.tags.is_in_table(ctor)) {
            slots.insert(0, self.tag(ctor));
        }
        table
    }

    /// Whether `ctor` has built the value.
    pub(super) fn test(&mut self, ctor: Ctor, subject: &Value, around: Extent, out: &mut Code) -> Expr {
        if ctor.is_product() {
            return Expr::TRUE;
        }
        let subject = self.value(subject, around.plus(FORMULA), out);
        if self.setting.tags.is_in_table(ctor) {
            return subject.field(Expr::int(1)).binary(Binary::Eq, self.tag(ctor));
        }
        match ctor.data.constructors().find(|other| *other != ctor) {
            _ if ctor.arity() == 0 => subject.binary(Binary::Eq, self.tag(ctor)),
            Some(other) if ctor.data.ctors.len() == 2 => subject.binary(Binary::Ne, self.tag(other)),
            _ => {
                let subject = self.in_local(subject, out);
                self.has_tag(ctor, subject)
            }
        }
    }

    /// The same, given the tag, which for a bare type is the value itself.
    pub(super) fn has_tag(&mut self, ctor: Ctor, tag: Local) -> Expr {
        if ctor.arity() == 0 || self.setting.tags.is_in_table(ctor) {
            return self.mention(tag).binary(Binary::Eq, self.tag(ctor));
        }
        let others = ctor.data.constructors().filter(|other| *other != ctor);
        let tests = others.map(|other| self.mention(tag).binary(Binary::Ne, self.tag(other)));
        tests.reduce(|left, right| left.binary(Binary::And, right)).unwrap_or(Expr::TRUE)
    }

    /// A table with these labels.
    pub(super) fn table(&mut self, labels: Labels, fields: &[Value], around: Extent, out: &mut Code) -> Expr {
        let places: Option<Vec<LazyField>> =
            labels.as_slice().iter().copied().map(LazyField::labelled).collect();
        let Some(places) = places.filter(|places| !places.is_empty()) else {
            return self.apply(Operator::Record(labels), fields, around, out);
        };
        let slots = LazyField::ALL.map(|place| match places.iter().position(|&it| it == place) {
            Some(index) => self.value(&fields[index], around.plus(Extent::in_list(place as usize)), out),
            None => Expr::FALSE,
        });
        Expr::Apply(Operator::List, slots.into())
    }

    /// Builds a constructor in a lazy value's table if it fits there, and in any case lets go of the captures.
    pub(super) fn reuse(&mut self, lazy: &Value, built: &Value, out: &mut Code) -> Expr {
        let tags = self.setting.tags;
        let lazy = self.value(lazy, Extent::default(), out);
        let lazy = self.in_local(lazy, out);
        let (mut slots, result) = match built {
            Value::Prim(Prim::Construct(ctor), fields)
                if (1..=CAPTURES).contains(&fields.len())
                    && tags.is_private(ctor.data)
                    && !tags.is_in_table(*ctor) =>
            {
                (self.list(fields, out), self.mention(lazy))
            }
            _ => (Vec::new(), self.value(built, Extent::default(), out)),
        };
        slots.resize(CAPTURES, Expr::FALSE);
        for (value, slot) in slots.into_iter().zip(1..) {
            out.push(Stmt::assign(self.mention(lazy).field(Expr::int(slot)), value));
        }
        result
    }
}
