//! Calls, and the operations on tables, slots and Lua's globals: `(write t k v)` is `t[k] = v`.

use super::Lowerer;
use super::code::Code;
use crate::ir::{Effect, Literal, Op, Term, Text, Value, is_lua_name};
use crate::lua::ast::{Binary, CallKind, Expr, Operator, Stmt};
use crate::lua::helpers::Helper;
use crate::lua::limits::extent::Extent;
use crate::lua::options::Target;

impl Lowerer<'_> {
    /// The expression for a call or an operation, unless it is a statement.
    pub(super) fn operation(&mut self, term: &Term, out: &mut Code) -> Option<Expr> {
        let (op, operands) = match term {
            Term::Op(op, operands) => (*op, operands),
            Term::Call(callee, _) => return Some(self.call(self.setting.facts.call_kind(callee), term, out)),
            _ => return None,
        };
        let operator = match op {
            Op::LuaCall => return Some(self.call(CallKind::Foreign, term, out)),
            Op::Pin | Op::Coerce => return self.list(operands, out).pop(),
            Op::Host(name) if is_lua_name(name.as_bytes()) => return Some(Expr::host(name)),
            Op::Host(name) => {
                let place = vec![Expr::host(Text::new("_G")), Expr::Literal(Literal::String(name))];
                return Some(Expr::Apply(Operator::Index(Effect::Ordered), place));
            }
            Op::Load(slot) => return Some(Expr::Slot(slot)),
            Op::Force(global) => return Some(self.global(global)),
            Op::Store(slot) => {
                let value = self.list(operands, out).pop()?;
                out.push(Stmt::assign(Expr::Slot(slot), value));
                return None;
            }
            Op::Write | Op::LuaAssign => {
                let mut place = self.list(operands, out);
                let value = place.pop()?;
                out.push(Stmt::assign(Expr::Apply(Operator::Index(Effect::None), place), value));
                return None;
            }
            Op::NewTable(labels) => return Some(self.table(labels, operands, Extent::default(), out)),
            Op::Reuse => return Some(self.reuse(&operands[0], &operands[1], out)),
            Op::Open => {
                let built = self.list(&operands[..1], out).pop()?;
                let is_fresh = matches!(built, Expr::Apply(Operator::List, _));
                return Some(if is_fresh {
                    built
                } else {
                    Expr::helper(Helper::Copy).call(CallKind::Pure, [built])
                });
            }
            Op::Joined => {
                let text = Expr::helper(Helper::Concat).call(CallKind::Single, self.list(operands, out));
                return Some(if self.setting.facts.has_surrogates() { self.mended(text, out) } else { text });
            }
            Op::NewArray => Operator::List,
            Op::Reserve if self.setting.target == Target::Luajit => {
                let mut sizes = self.list(operands, out);
                sizes.push(Expr::int(0));
                return Some(Expr::helper(Helper::Reserve).call(CallKind::Pure, sizes));
            }
            Op::Reserve => {
                return Some(Expr::helper(Helper::Presize).call(CallKind::Pure, self.list(operands, out)));
            }
            Op::Read | Op::LuaIndex => Operator::Index(op.effect()),
            Op::Length | Op::LuaLength => Operator::Length(op.effect()),
            Op::LuaMod => Operator::Binary(Binary::RaisingMod),
        };
        Some(self.apply(operator, operands, Extent::default(), out))
    }

    /// An empty array that is about to grow. Without room, it would be rehashed for each of its first three elements.
    pub(super) fn array_with_room(&self) -> Expr {
        const ROOM: usize = 4;
        match self.setting.target {
            Target::Luajit => {
                Expr::helper(Helper::Reserve).call(CallKind::Pure, [Expr::int(ROOM as i64), Expr::int(0)])
            }
            _ => Expr::Apply(Operator::List, vec![Expr::NIL; ROOM]),
        }
    }

    fn call(&mut self, kind: CallKind, term: &Term, out: &mut Code) -> Expr {
        let operator = Operator::Call(kind);
        let mut exprs = Vec::new();
        for (index, operand) in term.operands().enumerate() {
            exprs.push(match operand {
                Value::Lambda(_) if index == 0 => {
                    let function = self.fresh_copy(None, operand, out);
                    self.mention(function)
                }
                Value::Lambda(lambda) => self.lambda(lambda, out),
                _ => self.value(operand, Extent::before(operator, index), out),
            });
        }
        Expr::Apply(operator, exprs)
    }

    pub(super) fn list(&mut self, values: &[Value], out: &mut Code) -> Vec<Expr> {
        values
            .iter()
            .enumerate()
            .map(|(index, value)| self.value(value, Extent::in_list(index), out))
            .collect()
    }
}
