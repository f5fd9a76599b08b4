//! Resolves statements.

use full_moon::ast;
use full_moon::tokenizer::TokenReference;

use super::{Context, Resolver, span};
use crate::foreign::Error;
use crate::foreign::syntax::{Block, Control, Expr, Form, Loop, Role, Stmt};

impl Resolver<'_> {
    /// Resolves the statements in the current scope.
    pub(super) fn statements(&mut self, block: &ast::Block) -> Result<Block, Error> {
        let mut resolved = Vec::new();
        for stmt in block.stmts() {
            self.statement(stmt, &mut resolved)?;
        }
        if let Some(last) = block.last_stmt() {
            self.file.is_indivisible |= self.context.is_chunk;
            resolved.push(self.last_statement(last)?);
        }
        Ok(resolved)
    }

    fn block(&mut self, block: &ast::Block) -> Result<Block, Error> {
        self.scoped(self.context, |this| this.statements(block))
    }

    fn in_loop<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(Context { in_loop: true, ..self.context }, work)
    }

    pub(super) fn last_statement(&mut self, last: &ast::LastStmt) -> Result<Stmt, Error> {
        match last {
            ast::LastStmt::Return(last) => Ok(Stmt::Return(self.expressions(last.returns())?)),
            _ => Err(self.unknown(last)),
        }
    }

    pub(super) fn statement(&mut self, stmt: &ast::Stmt, block: &mut Block) -> Result<(), Error> {
        let resolved = match stmt {
            ast::Stmt::Assignment(assignment) => {
                let targets =
                    assignment.variables().iter().map(|var| self.var(var)).collect::<Result<_, _>>()?;
                let values = self.expressions(assignment.expressions())?;
                self.assign(targets, values)
            }
            ast::Stmt::Do(inner) => Stmt::Do(self.block(inner.block())?),
            ast::Stmt::FunctionCall(call) => Stmt::Call(self.chain(call.prefix(), call.suffixes())?),
            ast::Stmt::FunctionDeclaration(declaration) => self.function_declaration(declaration)?,
            ast::Stmt::If(branch) => self.branch(branch)?,
            ast::Stmt::LocalAssignment(local) => self.local(local, block)?,
            ast::Stmt::LocalFunction(function) => self.local_function(function, block)?,
            ast::Stmt::GenericFor(each) => {
                let iterator = self.expressions(each.expressions())?;
                let body = self.in_loop(|this| {
                    for name in each.names() {
                        this.declare(name, Role::Inner);
                    }
                    this.statements(each.block())
                })?;
                Stmt::Unliftable("`for … in`", iterator, body)
            }
            ast::Stmt::NumericFor(count) => self.numeric_for(count)?,
            ast::Stmt::Repeat(repeat) => self.in_loop(|this| {
                let body = this.statements(repeat.block())?;
                Ok(repeated(Control::Until(this.expression(repeat.until())?), body))
            })?,
            ast::Stmt::While(each) => {
                let control = Control::While(self.expression(each.condition())?);
                repeated(control, self.in_loop(|this| this.statements(each.block()))?)
            }
            ast::Stmt::Goto(jump) => self.jump(jump.goto_token()),
            ast::Stmt::Label(label) if self.is_break(label) => self.leave_loop(label)?,
            ast::Stmt::Label(label) => self.jump(label.left_colons()),
            _ => return Err(self.unknown(stmt)),
        };
        block.push(resolved);
        Ok(())
    }

    /// The skeleton spells `break` as a label.
    fn is_break(&self, label: &ast::lua52::Label) -> bool {
        self.source.bytes[span(label.left_colons()).start..].starts_with(b"break")
    }

    fn leave_loop(&mut self, label: &ast::lua52::Label) -> Result<Stmt, Error> {
        let keyword = span(label.left_colons()).start..span(label.right_colons()).end;
        if !self.context.in_loop {
            return Err(self.source.syntax_error(keyword, "`break` outside a loop"));
        }
        // Lua 5.1 allows it only at the end of a block.
        let following = self.skeleton[keyword.end..].trim_start_matches([' ', ';']);
        let word = following.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        if !matches!(word, Some("end" | "else" | "elseif" | "until")) {
            self.needs_newer_lua(label.left_colons());
        }
        Ok(Stmt::Break)
    }

    fn jump(&mut self, token: &TokenReference) -> Stmt {
        self.needs_newer_lua(token);
        self.file.is_indivisible |= self.depth == 0;
        Stmt::Unliftable("`goto`", Vec::new(), Vec::new())
    }

    fn assign(&mut self, targets: Vec<Expr>, values: Vec<Expr>) -> Stmt {
        targets.iter().filter_map(Expr::local).for_each(|local| self.file.locals[local.0].assignments += 1);
        Stmt::Assign(targets, values)
    }

    fn local(&mut self, local: &ast::LocalAssignment, block: &mut Block) -> Result<Stmt, Error> {
        let values = self.expressions(local.expressions())?;
        for attribute in local.attributes().flatten() {
            self.needs_newer_lua(attribute.name());
            if self.text(attribute.name()).as_bytes() != b"const" {
                self.file.is_indivisible |= self.depth == 0;
                block.push(Stmt::Unliftable("`<close>`", Vec::new(), Vec::new()));
            }
        }
        Ok(Stmt::Local(local.names().iter().map(|name| self.declare(name, self.role())).collect(), values))
    }

    /// An inner function that calls itself is declared first, and then assigned.
    fn local_function(&mut self, function: &ast::LocalFunction, block: &mut Block) -> Result<Stmt, Error> {
        let local = self.declare(function.name(), self.role());
        let value = self.function(None, function.body(), None)?;
        if self.depth == 0 || self.file.locals[local.0].first_mention.is_none() {
            return Ok(Stmt::Local(vec![local], vec![value]));
        }
        block.push(Stmt::Local(vec![local], Vec::new()));
        Ok(self.assign(vec![Expr { span: span(function.name()), form: Form::Local(local) }], vec![value]))
    }

    fn function_declaration(&mut self, declaration: &ast::FunctionDeclaration) -> Result<Stmt, Error> {
        let method = declaration.name().method_name();
        let mut names = declaration.name().names().iter().peekable();
        let first = names.next().ok_or_else(|| self.unknown(declaration))?;
        let key = names.peek().map(|name| self.label(name));
        let field = key.and_then(|key| self.module_field(first, &key, key.span.end));
        let path = names.skip(usize::from(field.is_some())).chain(method);
        let root = field.unwrap_or_else(|| self.variable(first));
        let target = path.fold(root, |table, name| Expr {
            span: table.span.start..span(name).end,
            form: Form::Index(Box::new(table), Box::new(self.label(name))),
        });
        let value = self.function(None, declaration.body(), method)?;
        Ok(self.assign(vec![target], vec![value]))
    }

    fn branch(&mut self, branch: &ast::If) -> Result<Stmt, Error> {
        let later = branch.else_if().into_iter().flatten().map(|arm| (arm.condition(), arm.block()));
        let arms = std::iter::once((branch.condition(), branch.block()))
            .chain(later)
            .map(|(condition, block)| Ok((self.expression(condition)?, self.block(block)?)))
            .collect::<Result<_, Error>>()?;
        let otherwise = branch.else_block().map(|block| self.block(block)).transpose()?;
        Ok(Stmt::If(arms, otherwise.unwrap_or_default()))
    }

    fn numeric_for(&mut self, count: &ast::NumericFor) -> Result<Stmt, Error> {
        let (start, limit) = (self.expression(count.start())?, self.expression(count.end())?);
        let step = count.step().map(|step| self.expression(step)).transpose()?.map(Box::new);
        self.in_loop(|this| {
            let counter = this.declare(count.index_variable(), Role::Inner);
            Ok(repeated(Control::Count { counter, start, limit, step }, this.statements(count.block())?))
        })
    }
}

fn repeated(control: Control, body: Block) -> Stmt {
    Stmt::Loop(Box::new(Loop { control, body }))
}
