//! Removes the temporaries and jumps that lowering leaves in a function's statements.

mod coalesce;
mod jumps;
mod substitute;

use super::ast::{Binary, Block, Exit, Expr, Locals, Operator, Stmt};
use super::options::Target;

/// Inner functions are tidy already.
pub fn function(mut body: Block, target: Target, at_top_level: bool, locals: &mut Locals) -> Block {
    block(&mut body, at_top_level, locals);
    jumps::resolve(body, target, locals)
}

fn block(stmts: &mut Block, at_top_level: bool, locals: &mut Locals) {
    for inner in stmts.iter_mut().flat_map(Stmt::blocks_mut) {
        block(inner, at_top_level, locals);
    }
    if stmts.iter().any(|stmt| matches!(stmt, Stmt::If(_, _, no) if !no.is_empty())) {
        for mut stmt in std::mem::take(stmts) {
            let shared = shared_ending(&mut stmt, locals);
            stmts.push(stmt);
            stmts.extend(shared);
        }
    }

    coalesce::moves(stmts, locals);
    substitute::temporaries(stmts, at_top_level, locals);
    defaults(stmts, locals);
    if stmts.iter().any(|stmt| matches!(stmt, Stmt::While(..) | Stmt::Labelled(..))) {
        *stmts = std::mem::take(stmts).into_iter().flat_map(lift_loop_test).collect();
    }
}

/// `local v = A; local x = v; if not v then x = B end` is `local x = A or B`.
fn defaults(stmts: &mut Block, locals: &mut Locals) {
    for index in (0..stmts.len().saturating_sub(2)).rev() {
        if let [Stmt::Local(tried, first), Stmt::Local(named, copy), Stmt::If(test, yes, no), ..] =
            &mut stmts[index..]
            && let (&[tried], &[named], [_], [Stmt::Assign(1, sides)], []) =
                (&tried[..], &named[..], &first[..], &mut yes[..], &no[..])
            && locals[tried].mentions == 2
            && *copy == [Expr::Local(tried)]
            && *test == (0..3).fold(Expr::Local(tried), |test, _| test.under(Operator::Not))
            && let [Expr::Local(target), second] = &sides[..]
            && *target == named
            && !locals[named].captured
            && !second.reads(named)
        {
            let either =
                Expr::Apply(Operator::Binary(Binary::Or), first.drain(..).chain(sides.pop()).collect());
            (locals[tried].mentions, locals[named].mentions) = (0, locals[named].mentions - 1);
            stmts.splice(index..index + 3, [Stmt::Local(vec![named], vec![either])]);
        }
    }
}

/// Takes the assignments that both branches end with.
fn shared_ending(stmt: &mut Stmt, locals: &mut Locals) -> Block {
    let Stmt::If(_, yes, no) = stmt else { return Block::new() };
    let pairs = yes.iter().rev().zip(no.iter().rev());
    let count = pairs.take_while(|(one, other)| matches!(one, Stmt::Assign(..)) && one == other).count();
    for copy in no.drain(no.len() - count..) {
        copy.exprs().iter().for_each(|expr| locals.forget(expr));
    }
    let shared = yes.split_off(yes.len() - count);
    stmt.lead_with_statements();
    shared
}

/// `while true do if c then X end B end` is `while not c do B end X`, if `X` is the only way out.
fn lift_loop_test(mut stmt: Stmt) -> Block {
    if matches!(stmt, Stmt::While(..)) && !has_goto(&stmt) {
        let after = take_exit(&mut stmt).unwrap_or_default();
        return std::iter::once(stmt).chain(after).collect();
    }
    if let Stmt::Labelled(exit, inner) = &mut stmt
        && let [only] = &mut inner[..]
        && ends_loop_once(only, *exit)
        && let Some(mut after) = take_exit(only)
    {
        after.pop();
        inner.append(&mut after);
        return std::mem::take(inner);
    }
    vec![stmt]
}

/// Whether it jumps to a label that is not inside it.
fn has_goto(stmt: &Stmt) -> bool {
    fn leaves(stmt: &Stmt, inner: &mut Vec<Exit>) -> bool {
        match stmt {
            Stmt::Goto(exit) => return !inner.contains(exit),
            Stmt::Labelled(exit, _) => inner.push(*exit),
            _ => {}
        }
        stmt.blocks().flatten().any(|stmt| leaves(stmt, inner))
    }
    leaves(stmt, &mut Vec::new())
}

fn ends_loop_once(stmt: &Stmt, exit: Exit) -> bool {
    matches!(stmt, Stmt::While(_, body)
        if matches!(body.first(), Some(Stmt::If(_, yes, _)) if yes.last() == Some(&Stmt::Goto(exit))))
        && stmt.gotos(exit) == 1
}

/// Makes a first test that ends the loop its condition, and returns what that test guarded.
fn take_exit(stmt: &mut Stmt) -> Option<Block> {
    let Stmt::While(condition @ Expr::Literal(_), body) = stmt else { return None };
    let Some(Stmt::If(test, yes, no)) = body.first_mut() else { return None };
    if !no.is_empty() || !matches!(yes.last(), Some(Stmt::Return(_) | Stmt::Goto(_))) {
        return None;
    }
    *condition = std::mem::replace(test, Expr::NIL).under(Operator::Not);
    let after = std::mem::take(yes);
    body.remove(0);
    Some(after)
}
