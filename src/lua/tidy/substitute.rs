//! Drops locals that nothing mentions, and moves a result that is used once into the next statement, where
//! that keeps the order of evaluation.
//!
//! ```lua
//! local a = f(x); local b = g(y); return a + b   -- before
//! return f(x) + g(y)                             -- after
//! ```

use std::ops::ControlFlow::{self, Break, Continue};

use crate::ir::Effect;
use crate::lua::ast::{Binary, Block, CallKind, Expr, Local, Locals, Operator, Stmt};
use crate::lua::limits::extent::Extent;

/// How many nodes of a statement are searched for one use.
const FUEL: u32 = 1500;
/// How many statements are looked at for the next that computes something.
const REACH: usize = 8;

pub fn temporaries(block: &mut Block, at_top_level: bool, locals: &mut Locals) {
    // Last statement first, so that the one after is always on top.
    let mut done = Block::with_capacity(block.len());
    while let Some(mut stmt) = block.pop() {
        if let Stmt::Local(declared, values) = &mut stmt {
            if values.is_empty() {
                declared.retain(|&local| locals[local].mentions > 0);
                if initialise(declared, done.last_mut(), locals) {
                    // The declaration that this made may be a temporary itself.
                    block.extend(done.pop());
                    continue;
                }
                declared.retain(|&local| !declare_later(local, &mut done, locals));
                if declared.is_empty() {
                    continue;
                }
                if let ([local], Some(next)) = (&declared[..], done.last_mut()) {
                    values.extend(take_default(*local, next, locals));
                }
            } else if declared.iter().all(|&local| locals[local].mentions == 0) {
                done.extend(values.pop().and_then(|value| discard(value, locals)));
                continue;
            } else if let ([local], [value]) = (&declared[..], &mut values[..])
                && let Some(next) = done.iter_mut().rev().take(REACH).find(|next| !declares_constants(next))
                && locals[*local].mentions == 1
                && !locals[*local].captured
                // In the main chunk a slot may be a register, which Lua reads when it applies the operator.
                && !(at_top_level && matches!(value, Expr::Slot(_)))
                && Search::new(*local, value).stmt(next)
            {
                continue;
            }
        }
        done.push(stmt);
    }
    done.reverse();
    *block = done;
}

/// Joins a bare declaration with an assignment that follows it.
fn initialise(declared: &[Local], next: Option<&mut Stmt>, locals: &mut Locals) -> bool {
    let Some(next) = next else { return false };
    let Stmt::Assign(count, exprs) = next else { return false };
    if !exprs[..*count].iter().cloned().eq(declared.iter().copied().map(Expr::Local)) {
        return false;
    }
    declared.iter().for_each(|&local| locals[local].mentions -= 1);
    *next = Stmt::Local(declared.to_vec(), exprs.split_off(*count));
    true
}

/// Declares a local where it is first assigned, if only other variables are set on the way there.
fn declare_later(local: Local, reversed: &mut [Stmt], locals: &mut Locals) -> bool {
    for stmt in reversed.iter_mut().rev().take(REACH) {
        if initialise(&[local], Some(stmt), locals) {
            return true;
        }
        if !matches!(stmt, Stmt::Local(..) | Stmt::Assign(1, _)) {
            break;
        }
    }
    false
}

/// `local x; if c then x = a else x = b end` is `local x = b; if c then x = a end`, which saves a jump.
fn take_default(local: Local, choice: &mut Stmt, locals: &mut Locals) -> Option<Expr> {
    let Stmt::If(_, yes, no) = choice else { return None };
    let branch = [no, yes].into_iter().find(|branch| {
        matches!(&branch[..], [Stmt::Assign(1, sides)]
            if sides[0] == Expr::Local(local) && matches!(sides[1], Expr::Local(_) | Expr::Literal(_)))
    })?;
    let Some(Stmt::Assign(_, mut sides)) = branch.pop() else { return None };
    locals[local].mentions -= 1;
    choice.lead_with_statements();
    sides.pop()
}

fn declares_constants(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Local(_, values) if values.iter().all(|value| matches!(value, Expr::Literal(_))))
}

/// What is left of an expression whose value is not needed.
fn discard(value: Expr, locals: &mut Locals) -> Option<Stmt> {
    if value.effect() != Effect::Any {
        locals.forget(&value);
        return None;
    }
    Some(match value {
        Expr::Apply(Operator::Call(_), _) => Stmt::Call(value),
        _ => Stmt::Local(vec![locals.add(None)], vec![value]),
    })
}

/// Looks for the use of a local, in the order of evaluation. It breaks with whether the value went there.
struct Search<'v> {
    local: Local,
    value: &'v mut Expr,
    effect: Effect,
    extent: Extent,
    fuel: u32,
}

/// How a position treats the results of a call after the first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Surplus {
    Dropped,
    /// They are arguments for a function that has no parameters for them.
    Harmless,
    Kept,
}

impl<'v> Search<'v> {
    fn new(local: Local, value: &'v mut Expr) -> Self {
        Search { local, effect: value.effect(), extent: Extent::of(value), value, fuel: FUEL }
    }

    fn stmt(&mut self, stmt: &mut Stmt) -> bool {
        let (targets, last) = match stmt {
            Stmt::While(..) => return false,
            Stmt::Assign(targets, exprs) if exprs[..*targets].contains(&Expr::Local(self.local)) => {
                return false;
            }
            Stmt::Assign(targets, exprs) => (*targets, exprs.len() < 2 * *targets),
            Stmt::Local(declared, values) => (0, values.len() < declared.len()),
            _ => (0, matches!(stmt, Stmt::Return(_))),
        };
        let exprs = stmt.exprs_mut();
        let count = exprs.len();
        let found = exprs.iter_mut().enumerate().try_for_each(|(index, expr)| match expr {
            Expr::Slot(_) if index < targets => Continue(()),
            _ => {
                let surplus = if last && index + 1 == count { Surplus::Kept } else { Surplus::Dropped };
                self.expr(expr, Extent::in_list(index), surplus)
            }
        });
        found == Break(true)
    }

    fn expr(&mut self, expr: &mut Expr, around: Extent, surplus: Surplus) -> ControlFlow<bool> {
        let Some(fuel) = self.fuel.checked_sub(1) else { return Break(false) };
        self.fuel = fuel;
        match expr {
            Expr::Local(local) if *local == self.local => Break(self.fill(expr, around, surplus)),
            Expr::Slot(_) | Expr::Host(..) => self.pass(Effect::Ordered),
            Expr::Apply(operator, operands) => {
                self.operands(*operator, operands, around)?;
                self.pass(operator.effect())
            }
            _ => Continue(()),
        }
    }

    fn operands(
        &mut self,
        operator: Operator,
        operands: &mut Vec<Expr>,
        around: Extent,
    ) -> ControlFlow<bool> {
        let count = operands.len();
        for index in 0..count {
            let is_use = operands[index] == Expr::Local(self.local);
            let surplus = match operator {
                Operator::Call(_) if index == 0 && is_use && matches!(self.value, Expr::Function(_)) => {
                    return Break(false);
                }
                Operator::Binary(Binary::And | Binary::Or) if index == 1 && self.effect != Effect::None => {
                    if operands[1].reads(self.local) {
                        return Break(false);
                    }
                    Surplus::Dropped
                }
                Operator::Concat if is_use && matches!(self.value, Expr::Apply(Operator::Concat, _)) => {
                    return Break(self.splice(operands, index, around));
                }
                _ if index + 1 < count => Surplus::Dropped,
                Operator::Call(_) if index == 0 => Surplus::Dropped,
                Operator::Call(CallKind::Foreign) | Operator::List => Surplus::Kept,
                Operator::Call(_) => Surplus::Harmless,
                _ => Surplus::Dropped,
            };
            self.expr(&mut operands[index], around.plus(Extent::before(operator, index)), surplus)?;
        }
        Continue(())
    }

    /// Goes on only if the value may be computed after something with this effect.
    fn pass(&self, effect: Effect) -> ControlFlow<bool> {
        let commutes = self.effect.min(effect) == Effect::None || self.effect.max(effect) == Effect::Ordered;
        if commutes { Continue(()) } else { Break(false) }
    }

    fn fill(&mut self, hole: &mut Expr, around: Extent, surplus: Surplus) -> bool {
        if around.depth + around.registers > 0 && !around.plus(self.extent).fits() {
            return false;
        }
        let must_cut = match self.value {
            Expr::Apply(Operator::Call(CallKind::Foreign), _) => surplus != Surplus::Dropped,
            Expr::Apply(Operator::Call(CallKind::Ordinary), _) => surplus == Surplus::Kept,
            _ => false,
        };
        self.value.inherit_position(hole);
        let value = std::mem::replace(self.value, Expr::NIL);
        *hole = if must_cut { value.under(Operator::First) } else { value };
        true
    }

    /// One chain of `..` makes one string.
    fn splice(&mut self, chain: &mut Vec<Expr>, index: usize, around: Extent) -> bool {
        let Expr::Apply(_, pieces) = self.value else { return false };
        let count = chain.len() + pieces.len();
        let whole = around.plus(Extent::before(Operator::Concat, count));
        let fits = chain.iter().chain(pieces.iter()).all(|piece| whole.plus(Extent::of(piece)).fits());
        if fits {
            chain.splice(index..=index, std::mem::take(pieces));
        }
        fits
    }
}
