//! Resolves expressions.

use full_moon::ast::{self, BinOp, punctuated::Punctuated};
use full_moon::tokenizer::TokenReference;

use super::{Context, Resolver, enclosed, span};
use crate::foreign::syntax::{Binary, Expr, Form, Function, Role, Row, Unary, VARARGS};
use crate::foreign::{Error, literal};
use crate::ir::{Literal, Number, Text};

const NEWER_OPERATOR: &str = "an operator of Lua 5.3";

impl Resolver<'_> {
    pub(super) fn expressions(&mut self, list: &Punctuated<ast::Expression>) -> Result<Vec<Expr>, Error> {
        list.iter().map(|expression| self.expression(expression)).collect()
    }

    pub(super) fn expression(&mut self, expression: &ast::Expression) -> Result<Expr, Error> {
        match expression {
            ast::Expression::BinaryOperator { lhs, binop, rhs } => self.binary(lhs, binop, rhs),
            ast::Expression::UnaryOperator { unop, expression } => self.unary(unop, expression),
            ast::Expression::Parentheses { contained, expression } => {
                let inner = self.expression(expression)?;
                let form = match inner.form {
                    Form::Call(..) | Form::Method(..) => Form::First(Box::new(inner)),
                    form => form,
                };
                Ok(Expr { span: enclosed(contained), form })
            }
            ast::Expression::Function(function) => {
                self.function(Some(function.function_token()), function.body(), None)
            }
            ast::Expression::FunctionCall(call) => self.chain(call.prefix(), call.suffixes()),
            ast::Expression::TableConstructor(table) => self.table(table),
            ast::Expression::Number(token) => self.literal(token, literal::number, "malformed number"),
            ast::Expression::String(token) => self.string(token),
            ast::Expression::Symbol(token) => self.symbol(token),
            ast::Expression::Var(var) => self.var(var),
            _ => Err(self.unknown(expression)),
        }
    }

    pub(super) fn var(&mut self, var: &ast::Var) -> Result<Expr, Error> {
        match var {
            ast::Var::Name(name) => Ok(self.variable(name)),
            ast::Var::Expression(chain) => self.chain(chain.prefix(), chain.suffixes()),
            _ => Err(self.unknown(var)),
        }
    }

    /// A name that stands for a string, as in `t.name`.
    pub(super) fn label(&self, name: &TokenReference) -> Expr {
        Expr { span: span(name), form: Form::Literal(Literal::String(self.text(name))) }
    }

    fn symbol(&mut self, token: &TokenReference) -> Result<Expr, Error> {
        let form = match &self.source.bytes[span(token)] {
            b"nil" => Form::Literal(Literal::Nil),
            b"true" => Form::Literal(Literal::Boolean(true)),
            b"false" => Form::Literal(Literal::Boolean(false)),
            _ if self.context.is_variadic => {
                self.file.is_indivisible |= self.context.is_chunk;
                Form::Unliftable(VARARGS, Vec::new())
            }
            _ => return Err(self.source.syntax_error(span(token), "`...` outside a function that takes it")),
        };
        Ok(Expr { span: span(token), form })
    }

    fn string(&mut self, token: &TokenReference) -> Result<Expr, Error> {
        self.literal(token, literal::string, "malformed escape sequence")
    }

    fn literal(
        &mut self,
        token: &TokenReference,
        decode: fn(&[u8]) -> Option<literal::Decoded>,
        problem: &str,
    ) -> Result<Expr, Error> {
        let decoded = decode(&self.source.bytes[span(token)]);
        let decoded = decoded.ok_or_else(|| self.source.syntax_error(span(token), problem))?;
        if decoded.needs_newer_lua {
            self.needs_newer_lua(token);
        }
        let unportable = Form::Unliftable("a numeral whose meaning depends on the VM", Vec::new());
        Ok(Expr { span: span(token), form: decoded.literal.map_or(unportable, Form::Literal) })
    }

    fn unary(&mut self, operator: &ast::UnOp, operand: &ast::Expression) -> Result<Expr, Error> {
        let operand = self.expression(operand)?;
        let span = span(operator.token()).start..operand.span.end;
        let form = match (operator, &operand.form) {
            // `-0` is an integer on Lua 5.4, and a negative zero elsewhere.
            (ast::UnOp::Minus(_), Form::Literal(Literal::Int(n))) if *n != 0 => {
                Form::Literal(Literal::Int(-n))
            }
            (ast::UnOp::Minus(_), Form::Literal(Literal::Number(n))) => {
                Form::Literal(Literal::Number(Number::new(-n.get())))
            }
            (ast::UnOp::Minus(_), _) => Form::Unary(Unary::Minus, Box::new(operand)),
            (ast::UnOp::Not(_), _) => Form::Unary(Unary::Not, Box::new(operand)),
            (ast::UnOp::Hash(_), _) => Form::Unary(Unary::Length, Box::new(operand)),
            _ => {
                self.needs_newer_lua(operator.token());
                Form::Unliftable(NEWER_OPERATOR, vec![operand])
            }
        };
        Ok(Expr { span, form })
    }

    fn binary(
        &mut self,
        left: &ast::Expression,
        operator: &BinOp,
        right: &ast::Expression,
    ) -> Result<Expr, Error> {
        let (left, right) = (self.expression(left)?, self.expression(right)?);
        let span = left.span.start..right.span.end;
        let operator = match operator {
            BinOp::Plus(_) => Binary::Add,
            BinOp::Minus(_) => Binary::Sub,
            BinOp::Star(_) => Binary::Mul,
            BinOp::Slash(_) => Binary::Div,
            BinOp::Percent(_) => Binary::Mod,
            BinOp::Caret(_) => Binary::Pow,
            BinOp::TwoDots(_) => Binary::Concat,
            BinOp::TwoEqual(_) => Binary::Eq,
            BinOp::TildeEqual(_) => Binary::Ne,
            BinOp::LessThan(_) => Binary::Lt,
            BinOp::LessThanEqual(_) => Binary::Le,
            BinOp::GreaterThan(_) => Binary::Gt,
            BinOp::GreaterThanEqual(_) => Binary::Ge,
            BinOp::And(_) => Binary::And,
            BinOp::Or(_) => Binary::Or,
            _ => {
                self.needs_newer_lua(operator.token());
                return Ok(Expr { span, form: Form::Unliftable(NEWER_OPERATOR, vec![left, right]) });
            }
        };
        Ok(Expr { span, form: Form::Binary(operator, Box::new(left), Box::new(right)) })
    }

    fn table(&mut self, table: &ast::TableConstructor) -> Result<Expr, Error> {
        Ok(Expr { span: enclosed(table.braces()), form: Form::Table(self.rows(table)?) })
    }

    pub(super) fn rows(&mut self, table: &ast::TableConstructor) -> Result<Vec<Row>, Error> {
        let row = |field: &ast::Field| {
            let (key, value) = match field {
                ast::Field::ExpressionKey { brackets, key, value, .. } => {
                    (Some(Expr { span: enclosed(brackets), ..self.expression(key)? }), &**value)
                }
                ast::Field::NameKey { key, value, .. } => (Some(self.label(key)), &**value),
                ast::Field::NoKey(value) => (None, value),
                _ => return Err(self.unknown(field)),
            };
            Ok(Row { key, value: self.expression(value)? })
        };
        table.fields().iter().map(row).collect()
    }

    /// `keyword` is absent from a declaration, and `method` is the name after its colon.
    pub(super) fn function(
        &mut self,
        keyword: Option<&TokenReference>,
        body: &ast::FunctionBody,
        method: Option<&TokenReference>,
    ) -> Result<Expr, Error> {
        let start = keyword.map_or_else(|| enclosed(body.parameters_parentheses()), span).start;
        let is_variadic = body.parameters().iter().any(|param| matches!(param, ast::Parameter::Ellipsis(_)));
        self.scoped(Context { is_chunk: false, is_variadic, in_loop: false }, |this| {
            let receiver =
                method.map(|_| this.declare_name(Text::new("self"), start..start, Role::Parameter));
            let named = body.parameters().iter().filter_map(|param| match param {
                ast::Parameter::Name(name) => Some(this.declare(name, Role::Parameter)),
                _ => None,
            });
            let params = receiver.into_iter().chain(named).collect();
            let is_declaration = keyword.is_none();
            let function =
                Function { params, is_variadic, is_declaration, body: this.statements(body.block())? };
            Ok(Expr { span: start..span(body.end_token()).end, form: Form::Function(function) })
        })
    }

    /// A name or a parenthesised expression, followed by indexes and calls.
    pub(super) fn chain<'s>(
        &mut self,
        prefix: &ast::Prefix,
        suffixes: impl Iterator<Item = &'s ast::Suffix>,
    ) -> Result<Expr, Error> {
        let mut suffixes = suffixes.peekable();
        let mut head = match prefix {
            ast::Prefix::Expression(expression) => self.expression(expression)?,
            ast::Prefix::Name(name) => {
                match suffixes.next_if(|suffix| matches!(suffix, ast::Suffix::Index(_))) {
                    Some(ast::Suffix::Index(index)) => {
                        let (key, end) = self.key(index)?;
                        self.module_field(name, &key, end)
                            .unwrap_or_else(|| indexed(self.variable(name), key, end))
                    }
                    _ => self.variable(name),
                }
            }
            _ => return Err(self.unknown(prefix)),
        };
        for suffix in suffixes {
            let start = head.span.start;
            head = match suffix {
                ast::Suffix::Index(index) => {
                    let (key, end) = self.key(index)?;
                    indexed(head, key, end)
                }
                ast::Suffix::Call(ast::Call::AnonymousCall(arguments)) => {
                    let (arguments, end) = self.arguments(head.span.end, arguments)?;
                    Expr { span: start..end, form: Form::Call(Box::new(head), arguments) }
                }
                ast::Suffix::Call(ast::Call::MethodCall(call)) => {
                    let (arguments, end) = self.arguments(span(call.name()).end, call.args())?;
                    Expr {
                        span: start..end,
                        form: Form::Method(Box::new(head), self.text(call.name()), arguments),
                    }
                }
                _ => return Err(self.unknown(suffix)),
            };
        }
        Ok(head)
    }

    /// The key, and the offset at which the index ends.
    fn key(&mut self, index: &ast::Index) -> Result<(Expr, usize), Error> {
        match index {
            ast::Index::Brackets { brackets, expression } => {
                Ok((self.expression(expression)?, enclosed(brackets).end))
            }
            ast::Index::Dot { name, .. } => Ok((self.label(name), span(name).end)),
            _ => Err(self.unknown(index)),
        }
    }

    /// The arguments, and the offset at which they end.
    fn arguments(
        &mut self,
        callee_end: usize,
        list: &ast::FunctionArgs,
    ) -> Result<(Vec<Expr>, usize), Error> {
        let only = match list {
            ast::FunctionArgs::Parentheses { parentheses, arguments } => {
                let span = enclosed(parentheses);
                // Lua 5.1 calls this ambiguous.
                if self.source.bytes[callee_end..span.start].contains(&b'\n') {
                    self.needs_newer_lua(parentheses.tokens().0);
                }
                return Ok((self.expressions(arguments)?, span.end));
            }
            ast::FunctionArgs::String(token) => self.string(token)?,
            ast::FunctionArgs::TableConstructor(table) => self.table(table)?,
            _ => return Err(self.unknown(list)),
        };
        let end = only.span.end;
        Ok((vec![only], end))
    }
}

fn indexed(table: Expr, key: Expr, end: usize) -> Expr {
    Expr { span: table.span.start..end, form: Form::Index(Box::new(table), Box::new(key)) }
}
