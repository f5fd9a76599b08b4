//! Fits a function that declares too many locals: a new variable takes over a dead one, and when there is
//! none it becomes a field of a table.
//!
//! ```lua
//! local a = f(); local b = g(a); local c = h(b); return b, c          -- before
//! local spill = {}; local a = f(); a = g(a); spill[1] = h(a); ...     -- after, with room for two
//! ```

use rustc_hash::FxHashMap;

use super::extent::FOR_LOCALS;
use crate::ir::{Effect, Text};
use crate::lua::ast::{Block, Expr, Local, Locals, Operator, Stmt};

/// Rewrites `body` to have at most `room` locals of its own in scope.
pub fn fit(body: &mut Block, room: usize, locals: &mut Locals) {
    let mut lifetimes = Lifetimes::default();
    lifetimes.block(body);
    let mut allocator = Allocator {
        room: room.saturating_sub(1 + loop_locals(body)),
        ends: lifetimes.ends,
        locals,
        now: 0,
        slots: Vec::new(),
        tables: Vec::new(),
        homes: FxHashMap::default(),
    };
    allocator.activation(body);
}

/// What nested loops need whatever else is spilled: their counters, and a table each.
fn loop_locals(block: &[Stmt]) -> usize {
    let needs = block.iter().map(|stmt| {
        let own = usize::from(stmt.is_loop()) + if matches!(stmt, Stmt::For(..)) { FOR_LOCALS } else { 0 };
        own + stmt.blocks().map(|inner| loop_locals(inner)).max().unwrap_or(0)
    });
    needs.max().unwrap_or(0)
}

/// Time is the number of a statement, in the order of the text.
#[derive(Default)]
struct Lifetimes {
    now: u32,
    /// The number of loops around each declaration.
    levels: FxHashMap<Local, usize>,
    /// For each loop around this point, the outer locals that must outlive it.
    loops: Vec<Vec<Local>>,
    ends: FxHashMap<Local, u32>,
}

impl Lifetimes {
    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            self.now += 1;
            if stmt.is_loop() {
                self.loops.push(Vec::new());
            }
            stmt.exprs().iter().for_each(|expr| self.expr(expr));
            if let Stmt::Local(declared, _) = stmt {
                for &local in declared {
                    self.levels.insert(local, self.loops.len());
                    self.ends.insert(local, self.now + 1);
                }
            }
            stmt.blocks().for_each(|inner| self.block(inner));
            if stmt.is_loop() {
                self.now += 1;
                self.ends.extend(self.loops.pop().into_iter().flatten().map(|local| (local, self.now)));
            }
        }
    }

    fn expr(&mut self, expr: &Expr) {
        if let Expr::Local(local) = expr
            && let Some(&level) = self.levels.get(local)
        {
            self.ends.insert(*local, self.now);
            if let Some(outlived) = self.loops.get_mut(level) {
                outlived.push(*local);
            }
        }
        expr.operands().iter().for_each(|operand| self.expr(operand));
    }
}

struct Allocator<'a> {
    room: usize,
    ends: FxHashMap<Local, u32>,
    locals: &'a mut Locals,
    now: u32,
    /// The locals in scope, each with the time at which it becomes free.
    slots: Vec<(Local, u32)>,
    /// A table and its size, for the function and for each loop around this point.
    tables: Vec<(Local, i64)>,
    homes: FxHashMap<Local, Expr>,
}

impl Allocator<'_> {
    /// A block that gets a fresh table each time that it runs, because closures may keep the old one.
    fn activation(&mut self, body: &mut Block) {
        self.tables.push((self.locals.add(Some(Text::new("spill"))), 0));
        self.block(body);
        if let Some((table, 1..)) = self.tables.pop() {
            self.locals[table].mentions += 1;
            body.insert(0, Stmt::Local(vec![table], vec![Expr::Apply(Operator::List, Vec::new())]));
        }
    }

    fn block(&mut self, block: &mut Block) {
        let outer_slots = self.slots.len();
        for mut stmt in std::mem::take(block) {
            self.now += 1;
            for expr in stmt.exprs_mut() {
                expr.walk_mut(&mut |expr| {
                    if let Expr::Local(local) = expr
                        && let Some(home) = self.homes.get(local)
                    {
                        *expr = home.clone();
                    }
                });
            }
            match &mut stmt {
                Stmt::Local(declared, values) => {
                    self.declare(std::mem::take(declared), std::mem::take(values), block);
                    continue;
                }
                Stmt::While(_, body) | Stmt::For(.., body) => {
                    self.activation(body);
                    self.now += 1;
                }
                other => other.blocks_mut().for_each(|inner| self.block(inner)),
            }
            block.push(stmt);
        }
        self.slots.truncate(outer_slots);
    }

    fn declare(&mut self, declared: Vec<Local>, values: Vec<Expr>, block: &mut Block) {
        let mut targets: Vec<Expr> = declared.iter().map(|&local| self.place(local)).collect();
        let kept: Vec<Local> = declared.into_iter().filter(|local| !self.homes.contains_key(local)).collect();
        if kept.len() == targets.len() {
            return block.push(Stmt::Local(kept, values));
        }
        if !kept.is_empty() {
            block.push(Stmt::Local(kept, Vec::new()));
        }
        if !values.is_empty() {
            let count = targets.len();
            targets.extend(values);
            block.push(Stmt::Assign(count, targets));
        }
    }

    fn place(&mut self, local: Local) -> Expr {
        let captured = self.locals[local].captured;
        let end = if captured { u32::MAX } else { self.ends[&local] };
        let free = self.slots.iter_mut().rev().find(|slot| slot.1 <= self.now && !captured);
        let home = if let Some(slot) = free {
            slot.1 = end;
            // The old name would mislead.
            self.locals[slot.0].name = None;
            self.locals.mention(slot.0)
        } else if self.slots.len() < self.room {
            self.slots.push((local, end));
            return Expr::Local(local);
        } else {
            let level = if captured { self.tables.len() - 1 } else { 0 };
            let (table, size) = &mut self.tables[level];
            *size += 1;
            Expr::Apply(Operator::Index(Effect::Ordered), vec![Expr::Local(*table), Expr::int(*size)])
        };
        self.homes.insert(local, home.clone());
        home
    }
}
