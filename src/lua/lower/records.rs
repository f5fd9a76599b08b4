//! Records, which are copied to be changed: `(set r ("x" 1))` is `local v = copy(r); v.x = 1`.
//!
//! A table has no key for a field that is `null`. Where a union or `unsafeHas` would show that, the record goes
//! through the helper `note_nulls`.

use super::Lowerer;
use super::code::Code;
use super::values::FORMULA;
use crate::ir::{Labels, Prim, Value};
use crate::lua::ast::{Binary, CallKind, Expr, Operator, Stmt};
use crate::lua::helpers::Helper;
use crate::lua::limits::extent::Extent;

/// A label and its new value, or none to remove it.
type Change = (Expr, Option<Expr>);

impl Lowerer<'_> {
    pub(super) fn record(&mut self, prim: Prim, operands: &[Value], around: Extent, out: &mut Code) -> Expr {
        let notes_nulls = !self.setting.null_labels.is_empty();
        let changes: Vec<Change> = match prim {
            Prim::Record(labels) => return self.literal_record(labels, operands, around, out),
            Prim::RecordHas | Prim::RecordUnion => {
                let [first, second] = self.operands(operands, around, out);
                let helper = match (prim, notes_nulls) {
                    (Prim::RecordHas, false) => return first.field(second).binary(Binary::Ne, Expr::NIL),
                    (Prim::RecordHas, true) => Helper::HasNoted,
                    (_, false) => Helper::Union,
                    (_, true) => Helper::UnionNoted,
                };
                return Expr::helper(helper).call(CallKind::Pure, [first, second]);
            }
            Prim::Set(labels) => {
                let values = operands[1..].iter().map(|value| Some(self.value(value, FORMULA, out)));
                labels.as_slice().iter().copied().map(Expr::string).zip(values).collect()
            }
            Prim::Delete(label) => vec![(Expr::string(label), None)],
            _ => {
                let label = self.value(&operands[1], FORMULA, out);
                vec![(label, operands.get(2).map(|value| self.value(value, FORMULA, out)))]
            }
        };
        let [record] = self.operands(operands, Extent::default(), out);
        if notes_nulls { self.update_noted(record, changes, out) } else { self.update(record, changes, out) }
    }

    fn literal_record(&mut self, labels: Labels, fields: &[Value], around: Extent, out: &mut Code) -> Expr {
        let nullable = labels.as_slice().iter().filter(|label| self.setting.null_labels.contains(label));
        let nullable: Vec<Expr> = nullable.copied().map(Expr::string).collect();
        if nullable.is_empty() {
            return self.table(labels, fields, around, out);
        }
        let record = self.apply(Operator::Record(labels), fields, around.plus(FORMULA), out);
        let labels = Expr::Apply(Operator::List, nullable);
        Expr::helper(Helper::NoteNulls).call(CallKind::Pure, [record, labels])
    }

    fn update(&mut self, record: Expr, changes: Vec<Change>, out: &mut Code) -> Expr {
        let copy = self.hold(Expr::helper(Helper::Copy).call(CallKind::Pure, [record]), out);
        for (label, value) in changes {
            out.push(Stmt::assign(self.mention(copy).field(label), value.unwrap_or(Expr::NIL)));
        }
        self.mention(copy)
    }

    fn update_noted(&mut self, record: Expr, changes: Vec<Change>, out: &mut Code) -> Expr {
        let result = self.hold(record, out);
        for (label, value) in changes {
            let keeps = if value.is_some() { Expr::TRUE } else { Expr::FALSE };
            let arguments = [self.mention(result), label, keeps].into_iter().chain(value);
            let changed = Expr::helper(Helper::SetNoted).call(CallKind::Pure, arguments);
            out.push(Stmt::assign(self.mention(result), changed));
        }
        self.mention(result)
    }
}
