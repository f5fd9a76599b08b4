//! Appending and ordering strings, by bytes wherever UTF-16 would give the same.

use super::Lowerer;
use super::code::Code;
use super::numbers::pure;
use crate::ir::{Literal, Prim, Value};
use crate::lua::ast::{Binary, CallKind, Expr, Operator, Stmt};
use crate::lua::helpers::Helper;
use crate::lua::limits::extent::Extent;
use crate::lua::options::Target;

/// A longer chain of `..` is computed in stages, since each operand takes a syntax level.
const LONGEST_CHAIN: usize = 24;

/// The operands of a nest of appends.
struct Chain<'v> {
    pieces: Vec<&'v Value>,
    may_mend: bool,
    must_mend: bool,
}

impl Lowerer<'_> {
    /// Lua's `..`, or PureScript's `<>`.
    pub(super) fn append(&mut self, prim: Prim, operands: &[Value], around: Extent, out: &mut Code) -> Expr {
        let mut chain = Chain { may_mend: prim == Prim::StringAppend, must_mend: false, pieces: Vec::new() };
        self.gather(prim, operands, &mut chain);
        if !chain.must_mend {
            return self.concat(chain.pieces, around, out);
        }
        let text = self.concat(chain.pieces, around.plus(Extent { depth: 2, registers: 2 }), out);
        self.mended(text, out)
    }

    /// The text, in which two halves of a surrogate pair that have met are one character.
    pub(super) fn mended(&mut self, text: Expr, out: &mut Code) -> Expr {
        let Some(flag) = self.setting.facts.flag_of_halves().filter(|_| self.tests_wraps()) else {
            return pure(Helper::Mend, [text]);
        };
        let text = self.hold(text, out);
        let repair = Stmt::assign(self.mention(text), pure(Helper::Mend, [self.mention(text)]));
        out.push(Stmt::If(Expr::Slot(flag), vec![repair], Vec::new()));
        self.mention(text)
    }

    fn concat(&mut self, pieces: Vec<&Value>, around: Extent, out: &mut Code) -> Expr {
        let whole = around.plus(Extent::before(Operator::Concat, pieces.len())).fits();
        let around = if whole { around } else { Extent::default() };
        let mut chain = Vec::new();
        for piece in pieces {
            if chain.len() == LONGEST_CHAIN {
                let prefix = self.hold(Expr::Apply(Operator::Concat, std::mem::take(&mut chain)), out);
                chain.push(self.mention(prefix));
            }
            chain.push(self.value(piece, around.plus(Extent::before(Operator::Concat, chain.len())), out));
        }
        let chain = Expr::Apply(Operator::Concat, chain);
        if whole {
            return chain;
        }
        let local = self.hold(chain, out);
        self.mention(local)
    }

    fn gather<'v>(&self, prim: Prim, operands: &'v [Value], chain: &mut Chain<'v>) {
        chain.must_mend |= !self.is_plain(prim, operands);
        for operand in operands {
            match operand {
                Value::Prim(inner @ (Prim::Concat | Prim::StringAppend), operands)
                    if chain.may_mend || self.is_plain(*inner, operands) =>
                {
                    self.gather(*inner, operands, chain);
                }
                _ => chain.pieces.push(operand),
            }
        }
    }

    /// Whether no halves of a surrogate pair have to be joined between the operands.
    fn is_plain(&self, prim: Prim, operands: &[Value]) -> bool {
        prim == Prim::Concat
            || !self.setting.facts.has_surrogates()
            || matches!(edge(&operands[0], 1), Some(end @ [_, ..]) if !matches!(end, [.., 0xED, 0xA0..=0xAF, _]))
            || matches!(edge(&operands[1], 0), Some(start @ [_, ..]) if !matches!(start, [0xED, 0xB0..=0xFF, ..]))
    }

    /// Lua's `<` will do unless the locale has an order of its own. No code is there to change that later.
    pub(super) fn byte_order(&mut self, operands: &[Value], out: &mut Code) -> Expr {
        let sides = self.operands::<2>(operands, Extent::default(), out).map(|side| self.in_local(side, out));
        let [a, b] = sides.map(|side| self.mention(side));
        let plain = a.binary(Binary::Lt, b);
        if self.setting.target == Target::Luajit {
            return plain;
        }
        let collates = || Expr::helper(Helper::Collates);
        let careful =
            Expr::helper(Helper::Precedes).call(CallKind::Pure, sides.map(|side| self.mention(side)));
        let plain = collates().under(Operator::Not).binary(Binary::And, plain);
        plain.binary(Binary::Or, collates().binary(Binary::And, careful))
    }
}

/// The literal at one side of a chain of appends.
fn edge(value: &Value, side: usize) -> Option<&'static [u8]> {
    match value {
        Value::Literal(Literal::String(text)) => Some(text.as_bytes()),
        Value::Prim(Prim::StringAppend | Prim::Concat, operands) => edge(&operands[side], side),
        _ => None,
    }
}
