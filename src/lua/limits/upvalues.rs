//! Counts the locals that functions capture. It reads the finished code, so no step of lowering can add one unseen.

use crate::lua::ast::{Expr, Local, Locals, Stmt};

/// The most locals that one function in these blocks captures, with those that it only passes on to an inner one.
pub fn most_captured<'a>(blocks: impl Iterator<Item = &'a [Stmt]>, locals: &Locals) -> usize {
    let mut counter = Counter { owners: vec![Owner::default(); locals.count()], ..Counter::default() };
    blocks.for_each(|block| counter.block(block));
    counter.most
}

#[derive(Default)]
struct Counter {
    /// By local.
    owners: Vec<Owner>,
    /// The functions around this point, outermost first.
    open: Vec<OpenFunction>,
    entered: u32,
    most: usize,
}

#[derive(Clone, Copy, Default)]
struct Owner {
    /// The number of functions around the declaration.
    level: usize,
    /// The functions up to this serial have counted it.
    counted: u32,
}

struct OpenFunction {
    serial: u32,
    captured: usize,
}

impl Counter {
    fn declare(&mut self, locals: &[Local]) {
        locals.iter().for_each(|local| self.owners[local.0 as usize].level = self.open.len());
    }

    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            match stmt {
                Stmt::Local(locals, _) => self.declare(locals),
                Stmt::For(counter, ..) => self.declare(&[*counter]),
                _ => {}
            }
            stmt.exprs().iter().for_each(|expr| self.expr(expr));
            stmt.blocks().for_each(|inner| self.block(inner));
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Local(local) => {
                let owner = &mut self.owners[local.0 as usize];
                let inner = self.open[owner.level..].iter_mut().rev();
                inner.take_while(|it| it.serial > owner.counted).for_each(|it| it.captured += 1);
                owner.counted = self.entered;
            }
            Expr::Function(function) => {
                self.entered += 1;
                self.open.push(OpenFunction { serial: self.entered, captured: 0 });
                self.declare(&function.params);
                self.block(&function.body);
                self.most = self.most.max(self.open.pop().map_or(0, |it| it.captured));
            }
            _ => expr.operands().iter().for_each(|operand| self.expr(operand)),
        }
    }
}
