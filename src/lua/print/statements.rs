//! Statements and blocks.

use super::expressions::opens_with_parenthesis;
use super::{Printer, WIDTH};
use crate::ir::Literal;
use crate::lua::ast::{Exit, Expr, Function, Local, Stmt};
use crate::lua::marks::Role;

impl Printer<'_> {
    pub(super) fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Local(declared, values) => self.local(declared, values),
            Stmt::Assign(_, exprs) if opens_with_parenthesis(&exprs[0]) => self.guarded(stmt),
            Stmt::Call(call) if opens_with_parenthesis(call) => self.guarded(stmt),
            Stmt::Assign(..) | Stmt::Call(_) => self.action(stmt),
            Stmt::Return(values) => {
                self.put(if values.is_empty() { "return" } else { "return " });
                self.list(values);
            }
            Stmt::If(condition, yes, no) => {
                let (mut condition, mut yes, mut no) = (condition, yes, no);
                self.put("if ");
                while let [Stmt::If(next_condition, next_yes, next_no)] = &no[..] {
                    self.condition(condition);
                    self.put(" then");
                    self.block(yes);
                    self.put("elseif ");
                    (condition, yes, no) = (next_condition, next_yes, next_no);
                }
                self.condition(condition);
                self.put(" then");
                match stmt {
                    Stmt::If(_, only, none) if none.is_empty() => self.short_block(only),
                    _ => self.block(yes),
                }
                if !no.is_empty() {
                    self.put("else");
                    self.block(no);
                }
                self.put("end");
            }
            Stmt::While(condition, body) => {
                self.put("while ");
                self.condition(condition);
                self.put(" do");
                self.short_block(body);
                self.put("end");
            }
            Stmt::For(counter, range, body) => {
                let mark = self.scope.open();
                self.put("for ");
                self.declare(&[*counter]);
                self.put(" = ");
                self.list(range.strip_suffix(&[Expr::Literal(Literal::Int(1))]).unwrap_or(range));
                self.put(" do");
                self.short_block(body);
                self.put("end");
                self.scope.close(mark);
            }
            Stmt::Once(body) => {
                self.put("repeat");
                self.block(body);
                self.put("until true");
            }
            Stmt::Break => self.put("break"),
            Stmt::Labelled(exit, body) => self.labelled(*exit, body),
            Stmt::Goto(exit) => {
                let number = self.labels.iter().rposition(|label| label == exit).unwrap_or_default();
                self.put(&format!("goto done{}", number + 1));
            }
        }
    }

    fn local(&mut self, declared: &[Local], values: &[Expr]) {
        if let [Expr::Function(function)] = values
            && declared.len() == 1
        {
            self.put("local function ");
            self.declare(declared);
            return self.function(function);
        }
        self.put("local ");
        self.declare(declared);
        if !values.is_empty() {
            self.put(" = ");
            self.list(values);
        }
    }

    fn declare(&mut self, declared: &[Local]) {
        for (index, &local) in declared.iter().enumerate() {
            self.scope.declare(local, &self.locals[local]);
            self.put(if index > 0 { ", " } else { "" });
            self.mark(local.1, Role::Binder);
            self.name(local);
        }
    }

    pub(super) fn name(&mut self, local: Local) {
        self.out.extend_from_slice(self.scope.name(local).as_bytes());
    }

    fn action(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Assign(targets, exprs) => {
                let marks = self.marks.len();
                self.list(&exprs[..*targets]);
                // An assigned local has the position of its declaration.
                if exprs[..*targets].iter().all(|target| matches!(target, Expr::Local(_))) {
                    self.marks.truncate(marks);
                }
                self.put(" = ");
                self.list(&exprs[*targets..]);
            }
            _ => self.list(stmt.exprs()),
        }
    }

    /// Keeps a statement from being read as a call of the one before.
    fn guarded(&mut self, stmt: &Stmt) {
        self.put("do ");
        self.action(stmt);
        self.put(" end");
    }

    /// A `goto` cannot enter the scope of a local, and no label can follow `return`.
    fn labelled(&mut self, exit: Exit, body: &[Stmt]) {
        self.labels.push(exit);
        let number = self.labels.len();
        if body.iter().any(|stmt| matches!(stmt, Stmt::Local(..) | Stmt::Return(_) | Stmt::Break)) {
            self.put("do");
            self.block(body);
            self.put("end");
            self.line();
        } else {
            for stmt in body {
                self.stmt(stmt);
                self.line();
            }
        }
        self.put(&format!("::done{number}::"));
    }

    /// The parameters and the body.
    pub(super) fn function(&mut self, function: &Function) {
        let mark = self.scope.open();
        self.put("(");
        self.declare(&function.params);
        self.put(")");
        self.short_block(&function.body);
        self.put("end");
        self.scope.close(mark);
    }

    /// Indented lines, and the start of the line that closes them.
    pub(super) fn block(&mut self, block: &[Stmt]) {
        let mark = self.scope.open();
        self.indent += 1;
        for stmt in block {
            self.line();
            self.stmt(stmt);
        }
        self.indent -= 1;
        self.line();
        self.scope.close(mark);
    }

    /// Like [`Printer::block`], but one short statement stays on the line.
    fn short_block(&mut self, block: &[Stmt]) {
        let (line_start, start) = (self.line_start, self.out.len());
        self.block(block);
        let is_simple = block.len() <= 1 && block.iter().all(|stmt| stmt.blocks().next().is_none());
        let text = self.out[start..].trim_ascii();
        if is_simple && start - line_start + text.len() + " end".len() < WIDTH && !text.contains(&b'\n') {
            let joined = [if text.is_empty() { &b""[..] } else { b" " }, text, b" "].concat();
            let indent = self.out.len() - start - self.out[start..].trim_ascii_start().len();
            self.shift_marks(start, 1 - indent as isize);
            self.out.splice(start.., joined);
            self.line_start = line_start;
        }
    }
}
