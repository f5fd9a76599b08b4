//! Lifts the members of `moonegg`.

use super::lifter::{Kind, Lifted, Lifter, Refusal};
use crate::foreign::syntax::Expr;
use crate::ir::{IntModel, Literal, Op, Prim, Term, Value, Var};

pub const MISUSE: Refusal = Refusal("an intrinsic that does not exist, or has the wrong number of arguments");

#[derive(Clone, Copy)]
enum Intrinsic {
    Prim(Prim),
    Op(Op),
}

impl Intrinsic {
    fn named(name: &str) -> Option<Intrinsic> {
        match name {
            "pin" => Some(Intrinsic::Op(Op::Pin)),
            "coerce" => Some(Intrinsic::Op(Op::Coerce)),
            "reserve" => Some(Intrinsic::Op(Op::Reserve)),
            "stored" => Some(Intrinsic::Prim(Prim::NonNil)),
            "loaded" => Some(Intrinsic::Prim(Prim::Loaded)),
            "number" => Some(Intrinsic::Prim(Prim::Float)),
            "bool_and" => Some(Intrinsic::Prim(Prim::And)),
            "bool_or" => Some(Intrinsic::Prim(Prim::Or)),
            "bool_not" => Some(Intrinsic::Prim(Prim::Not)),
            _ if name.contains('_') => Prim::named(&name.replacen('_', ".", 1)).map(Intrinsic::Prim),
            _ => None,
        }
    }

    fn arity(self) -> usize {
        match self {
            Intrinsic::Prim(prim) => prim.arity().unwrap_or_default(),
            Intrinsic::Op(_) => 1,
        }
    }

    fn apply(self, ints: IntModel, operands: Vec<Value>) -> Term {
        match (self, ints) {
            (Intrinsic::Prim(Prim::IntWrap), IntModel::Native) => Term::Values(operands),
            (Intrinsic::Prim(Prim::IntMulWrap), IntModel::Native) => {
                Term::value(Value::Prim(Prim::IntMul, operands))
            }
            (Intrinsic::Prim(prim), _) => Term::value(Value::Prim(prim, operands)),
            (Intrinsic::Op(op), _) => Term::Op(op, operands),
        }
    }
}

pub fn result_kind(name: &str) -> Kind {
    match name {
        "int_lt" | "int_le" | "string_lt" | "record_has" | "bool_and" | "bool_or" | "bool_not" => {
            Kind::Boolean
        }
        "number" | "int_tonumber" | "int_show" | "string_append" | "string_wellformed" => Kind::Truthy,
        _ if name.starts_with("int_") || name.starts_with("bit_") || name == "char_code" => Kind::Integer,
        _ => Kind::Unknown,
    }
}

impl<'a> Lifter<'_, 'a> {
    pub(super) fn intrinsic_call(&mut self, name: &str, arguments: &'a [Expr]) -> Lifted<Term> {
        let intrinsic =
            Intrinsic::named(name).filter(|known| known.arity() == arguments.len()).ok_or(MISUSE)?;
        let operands =
            arguments.iter().map(|argument| self.typed_operand(argument)).collect::<Lifted<_>>()?;
        Ok(intrinsic.apply(self.ints, operands))
    }

    /// An intrinsic that is not called on the spot.
    pub(super) fn intrinsic_value(&mut self, name: &str) -> Lifted<Value> {
        let placeholder = Value::Literal(Literal::placeholder());
        match name {
            "unit" => return Ok(Value::Literal(Literal::Unit)),
            "placeholder" => return Ok(placeholder),
            "null" => return Ok(Value::Prim(Prim::Loaded, vec![placeholder])),
            _ => {}
        }
        let intrinsic = Intrinsic::named(name).ok_or(MISUSE)?;
        let params: Vec<Var> = (0..intrinsic.arity()).map(|_| self.supply.var(None)).collect();
        let body = intrinsic.apply(self.ints, params.iter().copied().map(Value::Var).collect());
        Ok(Value::lambda(params, body))
    }
}
