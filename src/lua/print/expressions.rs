//! Expressions, with the parentheses that they need and no more.

use super::level::Level;
use super::{Printer, WIDTH, literals};
use crate::ir::{Global, Labels, Literal, Text, is_lua_name};
use crate::lua::ast::{Binary, Expr, Local, Operator, Symbol};
use crate::lua::marks::Role;

/// What the context needs of an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Value,
    /// Only whether it is true.
    Truth,
    /// Its value if it is true.
    TrueValue,
}

impl Printer<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) {
        self.above(Level::Any, expr, Need::Value);
    }

    pub(super) fn condition(&mut self, expr: &Expr) {
        self.above(Level::Any, expr, Need::Truth);
    }

    pub(super) fn list(&mut self, exprs: &[Expr]) {
        for (index, expr) in exprs.iter().enumerate() {
            self.separate(index);
            self.expr(expr);
        }
    }

    fn separate(&mut self, index: usize) {
        if index > 0 && self.column() > WIDTH {
            self.put(",");
            self.line();
            self.put("  ");
        } else if index > 0 {
            self.put(", ");
        }
    }

    /// Prints it in parentheses unless it binds more tightly than `floor`.
    fn above(&mut self, floor: Level, expr: &Expr, need: Need) {
        let start = self.out.len();
        if self.bare(expr, need) <= floor {
            self.parenthesise(start);
        }
    }

    fn parenthesise(&mut self, start: usize) {
        self.out.insert(start, b'(');
        self.shift_marks(start, 1);
        self.line_start += usize::from(self.line_start > start);
        self.put(")");
    }

    fn bare(&mut self, expr: &Expr, need: Need) -> Level {
        match expr {
            Expr::Local(Local(_, pos))
            | Expr::Symbol(Symbol::Global(Global(_, pos)))
            | Expr::Slot(Global(_, pos))
            | Expr::Host(_, pos) => self.mark_name(*pos),
            Expr::Apply(..) => {}
            _ => self.role = Role::Operand,
        }
        match expr {
            Expr::Literal(literal) => return literals::write(*literal, &mut self.out),
            Expr::Local(local) => self.name(*local),
            Expr::Symbol(symbol) => self.symbol(*symbol),
            Expr::Slot(global) => self.symbol(Symbol::Global(*global)),
            Expr::Host(name, _) => self.out.extend_from_slice(name.as_bytes()),
            Expr::Function(function) => {
                self.put("function");
                self.function(function);
            }
            Expr::Apply(operator, operands) => {
                return match literals::negative_zero(expr) {
                    Some(zero) => literals::write(zero, &mut self.out),
                    None => self.apply(*operator, operands, need),
                };
            }
        }
        Level::Atom
    }

    fn apply(&mut self, operator: Operator, operands: &[Expr], need: Need) -> Level {
        match operator {
            Operator::Binary(binary) => return self.binary(binary, &operands[0], &operands[1], need),
            Operator::Not => return self.not(&operands[0], need),
            Operator::Negate => return self.unary("-", &operands[0], Level::Unary, Need::Value),
            Operator::Length(_) => return self.unary("#", &operands[0], Level::Product, Need::Value),
            Operator::Concat => {
                for (index, operand) in operands.iter().enumerate() {
                    self.put(if index > 0 { " .. " } else { "" });
                    self.above(Level::Concat, operand, Need::Value);
                }
                return Level::Concat;
            }
            Operator::Index(_) => {
                self.prefix(&operands[0]);
                match &operands[1] {
                    Expr::Literal(Literal::String(label)) => self.label(".", *label),
                    key => self.enclosed("[", std::slice::from_ref(key), "]"),
                }
            }
            Operator::Call(_) => {
                self.role = Role::Callee;
                self.prefix(&operands[0]);
                self.enclosed("(", &operands[1..], ")");
            }
            Operator::First => self.enclosed("(", operands, ")"),
            Operator::List | Operator::Record(_) if operands.is_empty() => self.put("{}"),
            Operator::List => self.enclosed("{ ", operands, " }"),
            Operator::Record(labels) => self.record(labels, operands),
        }
        Level::Atom
    }

    fn enclosed(&mut self, open: &str, exprs: &[Expr], close: &str) {
        self.put(open);
        self.list(exprs);
        self.put(close);
    }

    fn prefix(&mut self, expr: &Expr) {
        self.above(if is_prefix(expr) { Level::Any } else { Level::Atom }, expr, Need::Value);
    }

    fn label(&mut self, before_name: &str, label: Text) {
        if is_lua_name(label.as_bytes()) {
            self.put(before_name);
            self.out.extend_from_slice(label.as_bytes());
        } else {
            self.enclosed("[", &[Expr::string(label)], "]");
        }
    }

    /// A record of functions has a line for each field.
    fn record(&mut self, labels: Labels, values: &[Expr]) {
        let is_tall = values.len() > 1 && values.iter().any(|value| matches!(value, Expr::Function(_)));
        self.put(if is_tall { "{" } else { "{ " });
        self.indent += usize::from(is_tall);
        for (index, (&label, value)) in labels.as_slice().iter().zip(values).enumerate() {
            if is_tall {
                self.line()
            } else {
                self.separate(index)
            }
            self.label("", label);
            self.put(" = ");
            self.expr(value);
            self.put(if is_tall { "," } else { "" });
        }
        self.indent -= usize::from(is_tall);
        if is_tall {
            self.line()
        } else {
            self.put(" ")
        }
        self.put("}");
    }

    fn unary(&mut self, sign: &str, operand: &Expr, floor: Level, need: Need) -> Level {
        self.put(sign);
        self.above(floor, operand, need);
        Level::Unary
    }

    fn not(&mut self, operand: &Expr, need: Need) -> Level {
        match operand {
            Expr::Apply(Operator::Not, inner) if need == Need::Truth => self.bare(&inner[0], need),
            Expr::Apply(Operator::Binary(binary), sides) if let Some(opposite) = binary.negated() => {
                self.binary(opposite, &sides[0], &sides[1], need)
            }
            _ => self.unary("not ", operand, Level::Product, Need::Truth),
        }
    }

    fn binary(&mut self, binary: Binary, left: &Expr, right: &Expr, need: Need) -> Level {
        let (mut sign, level, mirrored) = spelling(binary);
        let (mut left, mut right) = (left, right);
        if let Some(mirrored) = mirrored.filter(|_| matches!(left, Expr::Literal(_))) {
            (sign, left, right) = (mirrored, right, left);
        }
        let (left_need, right_need) = match binary {
            Binary::And if need != Need::Value => (Need::Truth, need),
            Binary::Or if need == Need::Truth => (need, need),
            Binary::Or => (Need::TrueValue, need),
            _ => (Need::Value, Need::Value),
        };
        let start = self.out.len();
        let left_level = self.bare(left, left_need);
        if left_level < level || (left_level == level && matches!(level, Level::Power | Level::Comparison)) {
            self.parenthesise(start);
        }
        self.put(sign);
        self.above(level, right, right_need);
        level
    }
}

/// The operator's text and level, and its text when the operands of a comparison change sides.
fn spelling(binary: Binary) -> (&'static str, Level, Option<&'static str>) {
    let comparison = |sign, mirrored| (sign, Level::Comparison, Some(mirrored));
    let (sign, level) = match binary {
        Binary::Eq => return comparison(" == ", " == "),
        Binary::Ne => return comparison(" ~= ", " ~= "),
        Binary::Lt | Binary::IntLt => return comparison(" < ", " > "),
        Binary::Le | Binary::IntLe => return comparison(" <= ", " >= "),
        Binary::IntGt => return comparison(" > ", " < "),
        Binary::IntGe => return comparison(" >= ", " <= "),
        Binary::Or => (" or ", Level::Or),
        Binary::And => (" and ", Level::And),
        Binary::BitOr => (" | ", Level::BitOr),
        Binary::BitXor => (" ~ ", Level::BitXor),
        Binary::BitAnd => (" & ", Level::BitAnd),
        Binary::Shl => (" << ", Level::Shift),
        Binary::Shr => (" >> ", Level::Shift),
        Binary::Add => (" + ", Level::Sum),
        Binary::Sub => (" - ", Level::Sum),
        Binary::Mul => (" * ", Level::Product),
        Binary::Div => (" / ", Level::Product),
        Binary::FloorDiv => (" // ", Level::Product),
        Binary::Mod | Binary::RaisingMod => (" % ", Level::Product),
        Binary::Pow => (" ^ ", Level::Power),
    };
    (sign, level, None)
}

/// What is called or indexed, if the expression does either.
fn prefix_of(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Apply(Operator::Call(_) | Operator::Index(_), operands) => operands.first(),
        _ => None,
    }
}

/// Whether it can be called or indexed without parentheses.
fn is_prefix(expr: &Expr) -> bool {
    matches!(expr, Expr::Local(_) | Expr::Symbol(_) | Expr::Slot(_) | Expr::Host(..))
        || prefix_of(expr).is_some()
}

pub fn opens_with_parenthesis(expr: &Expr) -> bool {
    prefix_of(expr).is_some_and(|prefix| !is_prefix(prefix) || opens_with_parenthesis(prefix))
}
