//! Surveys which top-level variables a definition mentions, and how hot each mention is. That decides which of
//! them become locals of the chunk.

use super::ast::{Expr, Stmt, Symbol};
use super::bindings::{Definition, Mention, Source};
use super::facts::Facts;
use crate::ir::Piece;

/// A mention in a function counts as this many in code that runs once, and so on for each loop around it.
const HEAT_FACTOR: u64 = 8;

impl Definition {
    /// Finds what it mentions, and how often.
    pub fn survey(&mut self, facts: &Facts) {
        let source = std::mem::replace(&mut self.source, Source::Slot);
        match &source {
            Source::Code(code) => self.block(code, Mention { heat: 1, in_function: false }),
            Source::Function(code) => self.block(code, Mention { heat: 1, in_function: true }),
            Source::Expression(raw) | Source::Statements(raw) => {
                for piece in &raw.pieces {
                    match piece {
                        Piece::Global(global) => {
                            self.add(facts.symbol(*global), Mention { heat: HEAT_FACTOR, in_function: true });
                        }
                        Piece::Source(text) => self.weight += text.len() / 4,
                    }
                }
            }
            Source::Helper(_) | Source::Slot => {}
        }
        self.source = source;
        // A function that calls itself is a loop.
        if self.symbol.is_some_and(|symbol| self.mentions.contains_key(&symbol)) {
            self.mentions
                .values_mut()
                .for_each(|mention| mention.heat = mention.heat.saturating_mul(HEAT_FACTOR));
        }
    }

    fn block(&mut self, block: &[Stmt], here: Mention) {
        for stmt in block {
            self.weight += usize::from(!here.in_function);
            stmt.exprs().iter().for_each(|expr| self.expr(expr, here));
            let heat = here.heat.saturating_mul(if stmt.is_loop() { HEAT_FACTOR } else { 1 });
            stmt.blocks().for_each(|inner| self.block(inner, Mention { heat, ..here }));
        }
    }

    fn expr(&mut self, expr: &Expr, here: Mention) {
        self.weight += if here.in_function { 0 } else { 2 };
        match expr {
            Expr::Symbol(symbol) => self.add(*symbol, here),
            Expr::Slot(global) => self.add(Symbol::Global(*global), here),
            Expr::Host(name, _) if !self.hosts.contains(name) => self.hosts.push(*name),
            Expr::Function(function) => {
                self.block(&function.body, Mention { heat: here.heat.max(HEAT_FACTOR), in_function: true });
            }
            _ => expr.operands().iter().for_each(|operand| self.expr(operand, here)),
        }
    }

    fn add(&mut self, symbol: Symbol, here: Mention) {
        let mention = self.mentions.entry(symbol).or_default();
        mention.heat = mention.heat.saturating_add(here.heat);
        mention.in_function |= here.in_function;
    }
}
