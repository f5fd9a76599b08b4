//! Computes a value straight into the variable that it would be moved to.
//!
//! ```lua
//! local v = sum + i; if v > max then v = wrap(v) end; sum = v   -- before
//! sum = sum + i; if sum > max then sum = wrap(sum) end          -- after
//! ```

use crate::lua::ast::{Block, Exit, Expr, Local, Locals, Stmt};

/// How far before a move its source's declaration is looked for.
const REACH: usize = 48;

pub fn moves(block: &mut Block, locals: &mut Locals) {
    let mut index = 0;
    while index < block.len() {
        if let Stmt::Assign(1, exprs) = &block[index]
            && let [Expr::Local(target), Expr::Local(source)] = exprs[..]
            && !locals[source].captured
            && let Some(start) = declaration(&block[..index], source)
            && (Trial { source, target, labels: Vec::new() }).block(&block[start..index], false).is_some()
        {
            block.remove(index);
            locals[target].mentions = locals[target].mentions + locals[source].mentions - 2;
            if locals[target].name.is_none() {
                locals[target].name = locals[source].name;
            }
            for stmt in &mut block[start..] {
                rename(stmt, source, target, locals);
            }
            if let Stmt::Local(declared, values) = &mut block[start] {
                declared.retain(|&local| local != source);
                match values.pop() {
                    Some(same) if same == Expr::Local(target) => locals.forget(&same),
                    Some(value) => block[start] = Stmt::assign(locals.mention(target), value),
                    None => {}
                }
            }
        } else {
            index += 1;
        }
    }
}

fn declaration(before: &[Stmt], source: Local) -> Option<usize> {
    let near = before.iter().enumerate().rev().take(REACH);
    let mut found = near.filter_map(|(index, stmt)| match stmt {
        Stmt::Local(declared, values) if declared.contains(&source) => {
            Some((declared.len() == 1 || values.is_empty()).then_some(index))
        }
        _ => None,
    });
    found.next()?
}

/// A move between the two disappears.
fn rename(stmt: &mut Stmt, from: Local, to: Local, locals: &mut Locals) {
    fn in_expr(expr: &mut Expr, from: Local, to: Local) {
        match expr {
            Expr::Local(local) if *local == from => *local = to,
            Expr::Apply(_, operands) => operands.iter_mut().for_each(|operand| in_expr(operand, from, to)),
            _ => {}
        }
    }
    stmt.exprs_mut().iter_mut().for_each(|expr| in_expr(expr, from, to));
    for block in stmt.blocks_mut() {
        block.retain_mut(|inner| {
            rename(inner, from, to, locals);
            let is_idle =
                matches!(inner, Stmt::Assign(1, sides) if sides[..] == [Expr::Local(to), Expr::Local(to)]);
            locals[to].mentions -= if is_idle { 2 } else { 0 };
            !is_idle
        });
    }
    stmt.lead_with_statements();
}

/// Checks that the target's old value is not needed once the source has been written.
struct Trial {
    source: Local,
    target: Local,
    /// The labels around this point, and whether a jump reaches each after the source is written.
    labels: Vec<(Exit, bool)>,
}

impl Trial {
    /// Takes and gives whether the source may have been written; `None` if the two cannot be one.
    fn block(&mut self, block: &[Stmt], written: bool) -> Option<bool> {
        block.iter().try_fold(written, |written, stmt| self.stmt(stmt, written))
    }

    fn stmt(&mut self, stmt: &Stmt, written: bool) -> Option<bool> {
        let mentions_target = stmt.exprs().iter().any(|expr| expr.reads(self.target));
        match stmt {
            _ if written && mentions_target => None,
            Stmt::Goto(exit) => {
                if written {
                    self.labels.iter_mut().find(|label| label.0 == *exit)?.1 = true;
                }
                Some(false)
            }
            Stmt::Return(_) => Some(false),
            Stmt::Local(declared, _) if declared.contains(&self.target) => None,
            Stmt::Local(declared, values) => {
                Some(written || (declared.contains(&self.source) && !values.is_empty()))
            }
            Stmt::Assign(count, exprs) if exprs[..*count].contains(&Expr::Local(self.target)) => None,
            Stmt::Assign(count, exprs) => {
                Some(written || exprs[..*count].contains(&Expr::Local(self.source)))
            }
            Stmt::If(_, yes, no) => Some(self.block(yes, written)? | self.block(no, written)?),
            Stmt::While(_, body) | Stmt::For(.., body) => match self.block(body, written)? {
                true if !written => self.stmt(stmt, true),
                after => Some(after),
            },
            Stmt::Labelled(exit, body) => {
                self.labels.push((*exit, false));
                Some(self.block(body, written)? | self.labels.pop()?.1)
            }
            Stmt::Call(_) => Some(written),
            Stmt::Once(_) | Stmt::Break => None,
        }
    }
}
