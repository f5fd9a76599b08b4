//! Parses a file with full_moon, and resolves its names.
//!
//! In `local M = {} … return M`, if `M` is only ever used as `M.name`, each field becomes a header local:
//!
//! ```lua
//! local M = {}                    -- local twice
//! function M.twice(n) … end       -- twice = function(n) … end
//! return M                        -- return { twice = twice }
//! ```

mod expression;
mod statement;

use full_moon::ast;
use full_moon::node::Node;
use full_moon::tokenizer::TokenReference;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::ir::{Literal, Scope, Text};

use super::Error;
use super::skeleton::Skeleton;
use super::source::{Source, Span};
use super::syntax::{Expr, File, Form, Local, LocalId, Mention, Role, Row, Stmt};

/// Code that mentions one of these depends on having an environment of its own.
const ENVIRONMENT_NAMES: [&[u8]; 3] = [b"_ENV", b"setfenv", b"module"];

pub fn parse(source: &Source, skeleton: &Skeleton) -> Result<File, Error> {
    let parsed = full_moon::parse_fallible(&skeleton.text, full_moon::LuaVersion::new());
    if let Some(error) = parsed.errors().first() {
        let (start, end) = error.range();
        let end = end.bytes().max(start.bytes());
        return Err(source.syntax_error(start.bytes()..end, &error.error_message()));
    }
    let chunk = parsed.ast().nodes();
    if let Some(name) = returned_name(chunk) {
        let mut resolver = Resolver::new(source, skeleton);
        resolver.module_name = Some(resolver.text(name));
        resolver.chunk(chunk)?;
        if resolver.module_table.as_ref().is_some_and(|table| !table.escapes) {
            return Ok(resolver.file);
        }
    }
    let mut resolver = Resolver::new(source, skeleton);
    resolver.chunk(chunk)?;
    Ok(resolver.file)
}

fn returned_name(chunk: &ast::Block) -> Option<&TokenReference> {
    let ast::LastStmt::Return(last) = chunk.last_stmt()? else { return None };
    match only(last.returns())? {
        ast::Expression::Var(ast::Var::Name(name)) => Some(name),
        _ => None,
    }
}

fn only<T>(list: &ast::punctuated::Punctuated<T>) -> Option<&T> {
    list.iter().next().filter(|_| list.len() == 1)
}

fn span(token: &TokenReference) -> Span {
    token.token().start_position().bytes()..token.token().end_position().bytes()
}

fn enclosed(brackets: &ast::span::ContainedSpan) -> Span {
    span(brackets.tokens().0).start..span(brackets.tokens().1).end
}

struct ModuleTable {
    local: LocalId,
    fields: IndexMap<Text, LocalId, FxBuildHasher>,
    /// How many of the fields its constructor sets.
    initial_fields: usize,
    /// It is used as a whole, so its fields cannot be locals after all.
    escapes: bool,
}

/// What the enclosing function allows.
#[derive(Clone, Copy)]
struct Context {
    is_chunk: bool,
    is_variadic: bool,
    in_loop: bool,
}

struct Resolver<'a> {
    source: &'a Source,
    skeleton: &'a str,
    file: File,
    visible: Scope<Text, LocalId>,
    /// The number of enclosing blocks.
    depth: usize,
    context: Context,
    module_name: Option<Text>,
    module_table: Option<ModuleTable>,
}

impl<'a> Resolver<'a> {
    fn new(source: &'a Source, skeleton: &'a Skeleton) -> Self {
        Resolver {
            source,
            skeleton: &skeleton.text,
            file: File {
                statements: Vec::new(),
                locals: Vec::new(),
                mentions: Vec::new(),
                newer_syntax: skeleton.wide_names.clone(),
                is_indivisible: false,
            },
            visible: Scope::default(),
            depth: 0,
            context: Context { is_chunk: true, is_variadic: true, in_loop: false },
            module_name: None,
            module_table: None,
        }
    }

    fn chunk(&mut self, chunk: &ast::Block) -> Result<(), Error> {
        // A statement ends where the next one starts, less what lies between them.
        let last = chunk.last_stmt().map(Node::start_position);
        let starts = chunk.stmts().map(Node::start_position).chain(last).flatten().map(|start| start.bytes());
        let bounds: Vec<usize> = starts.chain([self.skeleton.len()]).collect();
        let skeleton = self.skeleton;
        let mut spans = bounds
            .windows(2)
            .map(|pair| pair[0]..pair[0] + skeleton[pair[0]..pair[1]].trim_end_matches([' ', ';']).len());
        for (stmt, span) in chunk.stmts().zip(&mut spans) {
            if !self.declare_module_table(stmt)? {
                let mut resolved = Vec::new();
                self.statement(stmt, &mut resolved)?;
                self.file.statements.extend(resolved.into_iter().map(|stmt| (span.clone(), stmt)));
            }
        }
        if let Some((last, span)) = chunk.last_stmt().zip(spans.next()) {
            let stmt = match self.module_rows(&span) {
                Some(rows) => Stmt::Return(vec![Expr { span: span.clone(), form: Form::Table(rows) }]),
                None => self.last_statement(last)?,
            };
            self.file.statements.push((span, stmt));
        }
        self.file.mentions.sort_by_key(|mention| mention.span.start);
        self.file.newer_syntax.sort_unstable();
        Ok(())
    }

    /// Handles `local M = { … }`, and returns whether `stmt` is that.
    fn declare_module_table(&mut self, stmt: &ast::Stmt) -> Result<bool, Error> {
        let ast::Stmt::LocalAssignment(local) = stmt else { return Ok(false) };
        let (Some(name), Some(ast::Expression::TableConstructor(table))) =
            (only(local.names()), only(local.expressions()))
        else {
            return Ok(false);
        };
        if self.module_table.is_some() || self.module_name != Some(self.text(name)) {
            return Ok(false);
        }
        let rows = self.rows(table)?;
        let local = self.declare(name, self.role());
        let (mut fields, mut escapes) = (IndexMap::default(), false);
        for row in rows {
            let Some((label, key)) = row.label().zip(row.key) else {
                escapes = true;
                continue;
            };
            let field = self.new_local(label, Role::Header);
            escapes |= fields.insert(label, field).is_some();
            let span = key.span.start..row.value.span.end;
            self.file.statements.push((span, Stmt::Local(vec![field], vec![row.value])));
        }
        self.module_table = Some(ModuleTable { local, initial_fields: fields.len(), fields, escapes });
        Ok(true)
    }

    /// The rows that `return M` stands for.
    fn module_rows(&mut self, span: &Span) -> Option<Vec<Row>> {
        let table = self.module_table.as_mut()?;
        table.escapes |= self.visible.get(self.module_name?) != Some(&table.local);
        let at = |form| Expr { span: span.end..span.end, form };
        let row = |(&label, &field)| Row {
            key: Some(at(Form::Literal(Literal::String(label)))),
            value: at(Form::Local(field)),
        };
        let is_set = |index, field: &LocalId| {
            index < table.initial_fields || self.file.locals[field.0].assignments > 0
        };
        let set = table.fields.iter().enumerate().filter(|(index, (_, field))| is_set(*index, field));
        Some(set.map(|(_, field)| row(field)).collect())
    }

    /// The local that `name.key` stands for, if `name` is the module table.
    fn module_field(&mut self, name: &TokenReference, key: &Expr, end: usize) -> Option<Expr> {
        let (table, label) = (self.module_table.as_ref()?, key.string()?);
        if self.visible.get(self.text(name)) != Some(&table.local) {
            return None;
        }
        let field = table.fields.get(&label).copied().unwrap_or_else(|| self.new_local(label, Role::Header));
        self.module_table.as_mut()?.fields.insert(label, field);
        Some(self.use_local(span(name).start..end, field))
    }

    fn text(&self, token: &TokenReference) -> Text {
        Text::new(&self.source.bytes[span(token)])
    }

    fn role(&self) -> Role {
        if self.depth == 0 { Role::Header } else { Role::Inner }
    }

    fn new_local(&mut self, name: Text, role: Role) -> LocalId {
        self.file.locals.push(Local { name, role, assignments: 0, first_mention: None });
        LocalId(self.file.locals.len() - 1)
    }

    fn declare(&mut self, token: &TokenReference, role: Role) -> LocalId {
        self.declare_name(self.text(token), span(token), role)
    }

    fn declare_name(&mut self, name: Text, span: Span, role: Role) -> LocalId {
        let local = self.new_local(name, role);
        self.visible.bind(name, local);
        self.file.mentions.push(Mention { span, name, local: Some(local) });
        self.file.is_indivisible |= name.as_bytes() == b"_ENV";
        local
    }

    fn variable(&mut self, token: &TokenReference) -> Expr {
        let (name, span) = (self.text(token), span(token));
        if let Some(&local) = self.visible.get(name) {
            return self.use_local(span, local);
        }
        self.file.mentions.push(Mention { span: span.clone(), name, local: None });
        self.file.is_indivisible |= ENVIRONMENT_NAMES.contains(&name.as_bytes());
        Expr { span, form: Form::Host(name) }
    }

    fn use_local(&mut self, span: Span, local: LocalId) -> Expr {
        if let Some(table) = &mut self.module_table {
            table.escapes |= table.local == local;
        }
        let declared = &mut self.file.locals[local.0];
        declared.first_mention.get_or_insert(span.start);
        self.file.mentions.push(Mention { span: span.clone(), name: declared.name, local: Some(local) });
        Expr { span, form: Form::Local(local) }
    }

    fn scoped<T>(&mut self, context: Context, work: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, outer) = (self.visible.mark(), std::mem::replace(&mut self.context, context));
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        self.context = outer;
        self.visible.restore(mark);
        result
    }

    fn needs_newer_lua(&mut self, token: &TokenReference) {
        self.file.newer_syntax.push(span(token).start);
    }

    /// For a node of a dialect that full_moon was not asked to read.
    fn unknown(&self, node: &impl Node) -> Error {
        let start = node.start_position().map_or(0, |start| start.bytes());
        self.source.syntax_error(start..start, "unknown syntax")
    }
}
