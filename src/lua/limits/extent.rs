//! Upper bounds on the syntax levels, registers and locals that Lua code takes.

use crate::lua::ast::{Expr, Operator, Stmt};

/// The counter of a numeric `for`, and its three hidden companions.
pub const FOR_LOCALS: usize = 4;
/// The registers of a function, less a few for constants and spilled operands.
pub const REGISTERS: usize = 244;
/// A table constructor stores its items in batches of this many.
const LIST_BATCH: u32 = 50;

/// What an expression takes, or what is already taken where one stands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub depth: u32,
    pub registers: u32,
}

impl Extent {
    /// No one expression takes more, except that a function in its outermost call may be of any depth.
    const MOST: Extent = Extent { depth: 36, registers: 80 };

    pub fn of(expr: &Expr) -> Extent {
        match expr {
            Expr::Function(function) => Extent { depth: function.depth, registers: 1 },
            Expr::Apply(operator, operands) => {
                let each = operands.iter().enumerate();
                let each =
                    each.map(|(index, operand)| Extent::before(*operator, index).plus(Extent::of(operand)));
                each.fold(Extent { depth: 0, registers: 1 }, Extent::max)
            }
            _ => Extent { depth: 0, registers: 1 },
        }
    }

    /// What an operator holds while it evaluates one of its operands.
    pub fn before(operator: Operator, index: usize) -> Extent {
        let index = index as u32;
        let (depth, registers) = match operator {
            // LuaJIT keeps a register free after the callee.
            Operator::Call(_) => (1, index + u32::from(index > 0)),
            Operator::List => (1, 1 + index.min(LIST_BATCH)),
            Operator::Record(_) => (1, 2),
            Operator::Concat => (index + 1, index),
            Operator::Binary(_) => (index + 1, index),
            Operator::Not | Operator::Negate | Operator::Length(_) => (2, 0),
            Operator::Index(_) | Operator::First => (1, index),
        };
        Extent { depth, registers }
    }

    /// What a statement holds while it evaluates one of its expressions.
    pub fn in_list(index: usize) -> Extent {
        Extent { depth: 0, registers: index as u32 }
    }

    pub fn plus(self, other: Extent) -> Extent {
        Extent { depth: self.depth + other.depth, registers: self.registers + other.registers }
    }

    fn max(self, other: Extent) -> Extent {
        Extent { depth: self.depth.max(other.depth), registers: self.registers.max(other.registers) }
    }

    pub fn fits(self) -> bool {
        self.depth <= Extent::MOST.depth && self.registers <= Extent::MOST.registers
    }
}

/// What the statements of one function take, without those of its inner functions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub depth: u32,
    /// The most that are in scope at once.
    pub locals: usize,
    /// The most registers that one statement needs besides.
    pub temporaries: usize,
}

impl Frame {
    pub fn of(block: &[Stmt]) -> Frame {
        let mut frame = Frame::default();
        let mut in_scope = 0;
        for stmt in block {
            // Spilled targets take a register for their key.
            let (declared, targets) = match stmt {
                Stmt::Local(locals, _) => (locals.len(), locals.len()),
                Stmt::Assign(targets, _) => (0, *targets),
                _ => (0, 0),
            };
            let first = if matches!(stmt, Stmt::Local(..)) { 2 * targets } else { targets };
            frame.temporaries = frame.temporaries.max(first);
            for (index, expr) in stmt.exprs().iter().enumerate() {
                let extent = Extent::in_list(first + index).plus(Extent::of(expr));
                frame.depth = frame.depth.max(extent.depth + 1);
                frame.temporaries = frame.temporaries.max(extent.registers as usize);
            }
            in_scope += declared;
            frame.locals = frame.locals.max(in_scope);
            for (index, inner) in stmt.blocks().enumerate() {
                let is_elseif = index == 1 && matches!(inner.as_slice(), [Stmt::If(..)]);
                let counter = if matches!(stmt, Stmt::For(..)) { FOR_LOCALS } else { 0 };
                let inner = Frame::of(inner);
                frame.depth = frame.depth.max(inner.depth + u32::from(!is_elseif));
                frame.locals = frame.locals.max(in_scope + counter + inner.locals);
                frame.temporaries = frame.temporaries.max(inner.temporaries);
            }
        }
        frame
    }
}
