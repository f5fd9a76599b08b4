//! The JSON form of CoreFn.
//!
//! A node's tag comes after its contents, so serde's tagged enums would buffer every subtree once per level.
//! Each node is instead read in one pass, as a struct of all the fields that any variant has.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny};
use serde_json::value::RawValue;

use super::characters::Span;
use super::leaf::{Item, Leaf, ModuleName, Str, need};
use super::nesting::descend;
use super::syntax::{Alternative, Bind, Binder, Case, Expr, Literal, Name, Outcome, Role, SpanRef};
use crate::ir::Text;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stamp {
    pub built_with: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a module")]
pub struct Module<'a> {
    pub built_with: String,
    pub module_name: ModuleName,
    pub module_path: String,
    pub comments: Vec<Comment>,
    pub imports: Vec<Import>,
    pub exports: Vec<Str>,
    #[serde(default)]
    pub re_exports: BTreeMap<String, Vec<Str>>,
    pub foreign: Vec<Str>,
    #[serde(borrow)]
    pub decls: Vec<Group<&'a RawValue>>,
}

#[derive(Deserialize)]
pub enum Comment {
    LineComment(String),
    BlockComment(String),
}

impl Comment {
    pub fn into_text(self) -> String {
        let (Comment::LineComment(text) | Comment::BlockComment(text)) = self;
        text
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Import {
    pub module_name: ModuleName,
}

#[derive(Deserialize)]
#[serde(try_from = "GroupNode<E>", bound = "E: Deserialize<'de>")]
pub enum Group<E> {
    Single(Text, E),
    Recursive(Vec<(Text, E)>),
}

impl<E> Group<E> {
    pub fn into_members(self) -> Vec<(Text, E)> {
        match self {
            Group::Single(name, value) => vec![(name, value)],
            Group::Recursive(members) => members,
        }
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a binding")]
struct GroupNode<E> {
    identifier: Option<Str>,
    expression: Option<E>,
    binds: Option<Vec<Member<E>>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a binding")]
struct Member<E> {
    identifier: Str,
    expression: E,
}

impl<E> TryFrom<GroupNode<E>> for Group<E> {
    type Error = String;

    fn try_from(node: GroupNode<E>) -> Result<Self, String> {
        Ok(match node.binds {
            Some(members) => Group::Recursive(
                members.into_iter().map(|member| (member.identifier.0, member.expression)).collect(),
            ),
            None => {
                Group::Single(need(node.identifier, "identifier")?.0, need(node.expression, "expression")?)
            }
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Annotation<'a> {
    meta: Option<Meta>,
    /// Most of a file is spans, and few of them are wanted.
    #[serde(borrow)]
    source_span: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    meta_type: MetaType,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum MetaType {
    IsConstructor,
    IsNewtype,
    IsSyntheticApp,
    #[serde(other)]
    Other,
}

impl Annotation<'_> {
    fn meta(&self) -> MetaType {
        self.meta.as_ref().map_or(MetaType::Other, |meta| meta.meta_type)
    }

    fn span_ref(&self) -> SpanRef {
        self.source_span.map_or(SpanRef::default(), |span| SpanRef(span.get().as_ptr().addr()))
    }

    fn span(&self) -> Result<Span, String> {
        let span = serde_json::from_str(need(self.source_span, "sourceSpan")?.get());
        span.map_err(|_| "malformed `sourceSpan`".to_owned())
    }
}

/// Any node, of which only the span is wanted.
#[derive(Deserialize)]
pub struct Spanned<'a> {
    #[serde(borrow, default)]
    annotation: Annotation<'a>,
}

impl Spanned<'_> {
    pub fn span(&self) -> SpanRef {
        self.annotation.span_ref()
    }
}

#[derive(Deserialize)]
enum ExprType {
    Literal,
    Var,
    Constructor,
    Accessor,
    ObjectUpdate,
    Abs,
    App,
    Case,
    Let,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an expression")]
struct ExprNode<'a> {
    #[serde(borrow, default)]
    annotation: Annotation<'a>,
    r#type: ExprType,
    value: Option<Box<Leaf<Expr>>>,
    argument: Option<Item<Box<Expr>>>,
    #[serde(alias = "abstraction", alias = "body")]
    expression: Option<Box<Expr>>,
    #[serde(alias = "typeName")]
    field_name: Option<Str>,
    field_names: Option<Vec<IgnoredAny>>,
    copy: Option<Vec<Str>>,
    updates: Option<Vec<(Str, Expr)>>,
    binds: Option<Vec<Group<Expr>>>,
    case_expressions: Option<Vec<Expr>>,
    case_alternatives: Option<Vec<AlternativeNode>>,
}

impl<'de> Deserialize<'de> for Expr {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let placeholder = || Expr::Literal(Literal::Array(Vec::new()));
        descend(reader, placeholder, |reader| {
            ExprNode::deserialize(reader)?.build().map_err(de::Error::custom)
        })
    }
}

impl ExprNode<'_> {
    /// Kept out of line, so that its temporaries are not part of every level's stack frame.
    #[inline(never)]
    fn build(self) -> Result<Expr, String> {
        let (meta, span) = (self.annotation.meta(), self.annotation.span_ref());
        let inner = || need(self.expression, "expression");
        Ok(match (self.r#type, self.argument) {
            (ExprType::Literal, _) => {
                Expr::Literal(need(self.value, "value")?.literal(|| self.annotation.span())?)
            }
            (ExprType::Var, _) => {
                let leaf = need(self.value, "value")?;
                let item = need(leaf.identifier, "identifier")?.0;
                let role = match meta {
                    MetaType::IsConstructor => Role::Constructor,
                    MetaType::IsNewtype => Role::Newtype,
                    MetaType::IsSyntheticApp | MetaType::Other => Role::Value,
                };
                match leaf.module_name {
                    Some(ModuleName(module)) => Expr::Global(Name { module, item }, role, span),
                    None => Expr::Local(item, span),
                }
            }
            (ExprType::Constructor, _) => Expr::Constructor {
                data: need(self.field_name, "typeName")?.0,
                arity: need(self.field_names, "fieldNames")?.len(),
            },
            (ExprType::Accessor, _) => Expr::Accessor(need(self.field_name, "fieldName")?.0, inner()?, span),
            (ExprType::ObjectUpdate, _) => Expr::Update {
                record: inner()?,
                kept: self.copy.map(|labels| labels.into_iter().map(|label| label.0).collect()),
                changes: need(self.updates, "updates")?.into_iter().map(|(k, value)| (k.0, value)).collect(),
            },
            (ExprType::Abs, Some(Item::Text(parameter))) => Expr::Abs(parameter, inner()?),
            (ExprType::App, Some(Item::Node(argument))) => {
                Expr::App { function: inner()?, argument, synthetic: meta == MetaType::IsSyntheticApp, span }
            }
            (ExprType::Abs | ExprType::App, _) => return Err("missing or malformed `argument`".into()),
            (ExprType::Case, _) => {
                let scrutinees = need(self.case_expressions, "caseExpressions")?;
                let alternatives = need(self.case_alternatives, "caseAlternatives")?.into_iter();
                let alternatives =
                    alternatives.map(|node| node.build(scrutinees.len())).collect::<Result<_, _>>()?;
                Expr::Case(Box::new(Case {
                    scrutinees,
                    alternatives,
                    line: self.annotation.span()?.start.0,
                    span,
                }))
            }
            (ExprType::Let, _) => {
                let binds = need(self.binds, "binds")?.into_iter().map(|group| match group {
                    Group::Single(name, value) => Bind::Single(name, value),
                    Group::Recursive(members) => Bind::Recursive(members),
                });
                Expr::Let(binds.collect(), inner()?)
            }
        })
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a case alternative")]
struct AlternativeNode {
    binders: Vec<Binder>,
    expression: Option<Expr>,
    expressions: Option<Vec<Guarded>>,
}

#[derive(Deserialize)]
struct Guarded {
    guard: Expr,
    expression: Expr,
}

impl AlternativeNode {
    fn build(self, scrutinees: usize) -> Result<Alternative, String> {
        if self.binders.len() != scrutinees {
            return Err(format!("{} binders for {scrutinees} case expressions", self.binders.len()));
        }
        let outcomes = match self.expressions {
            Some(guarded) => guarded
                .into_iter()
                .map(|outcome| Outcome { guard: Some(outcome.guard), body: outcome.expression })
                .collect(),
            None => vec![Outcome { guard: None, body: need(self.expression, "expression")? }],
        };
        Ok(Alternative { binders: self.binders, outcomes })
    }
}

#[derive(Deserialize)]
enum BinderType {
    #[serde(rename = "NullBinder")]
    Null,
    #[serde(rename = "VarBinder")]
    Var,
    #[serde(rename = "NamedBinder")]
    Named,
    #[serde(rename = "LiteralBinder")]
    Literal,
    #[serde(rename = "ConstructorBinder")]
    Constructor,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a binder")]
struct BinderNode<'a> {
    #[serde(borrow, default)]
    annotation: Annotation<'a>,
    binder_type: BinderType,
    identifier: Option<Str>,
    binder: Option<Box<Binder>>,
    binders: Option<Vec<Binder>>,
    #[serde(alias = "constructorName")]
    literal: Option<Box<Leaf<Binder>>>,
}

impl<'de> Deserialize<'de> for Binder {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        descend(
            reader,
            || Binder::Wildcard,
            |reader| BinderNode::deserialize(reader)?.build().map_err(de::Error::custom),
        )
    }
}

impl BinderNode<'_> {
    fn build(self) -> Result<Binder, String> {
        let name = || need(self.identifier, "identifier").map(|name| name.0);
        Ok(match self.binder_type {
            BinderType::Null => Binder::Wildcard,
            BinderType::Var => Binder::Named(name()?, Box::new(Binder::Wildcard)),
            BinderType::Named => Binder::Named(name()?, need(self.binder, "binder")?),
            BinderType::Literal => {
                Binder::Literal(need(self.literal, "literal")?.literal(|| self.annotation.span())?)
            }
            BinderType::Constructor => {
                let mut fields = need(self.binders, "binders")?;
                if self.annotation.meta() == MetaType::IsNewtype {
                    return need(fields.pop(), "binders");
                }
                let leaf = need(self.literal, "constructorName")?;
                let module = need(leaf.module_name, "moduleName")?.0;
                Binder::Constructor(Name { module, item: need(leaf.identifier, "identifier")?.0 }, fields)
            }
        })
    }
}
