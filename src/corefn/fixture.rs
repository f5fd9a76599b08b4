//! Writes CoreFn for tests, as JSON text.

use std::fmt::Display;

use serde_json::json;

/// The line of every node.
pub const LINE: u32 = 7;

fn node(meta: Option<&str>, fields: String) -> String {
    let meta = meta.map(|meta| json!({ "metaType": meta }));
    let annotation = json!({ "meta": meta, "sourceSpan": { "start": [LINE, 1], "end": [LINE, 9] } });
    format!(r#"{{"annotation":{annotation},{fields}}}"#)
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(","))
}

fn qualified(name: &str) -> String {
    let (module, item) = name.rsplit_once('.').map_or((None, name), |(module, item)| (Some(module), item));
    json!({ "identifier": item, "moduleName": module.map(|module| module.split('.').collect::<Vec<_>>()) })
        .to_string()
}

/// A local, or a qualified name. A capitalised one is a constructor.
pub fn var(name: &str) -> String {
    let is_constructor = name.rsplit('.').next().unwrap().starts_with(char::is_uppercase);
    node(is_constructor.then_some("IsConstructor"), format!(r#""type":"Var","value":{}"#, qualified(name)))
}

pub fn literal(kind: &str, value: impl Display) -> String {
    node(None, format!(r#""type":"Literal","value":{{"literalType":"{kind}Literal","value":{value}}}"#))
}

pub fn int(value: impl Display) -> String {
    literal("Int", value)
}

pub fn array(elements: &[String]) -> String {
    literal("Array", list(elements))
}

pub fn record(fields: &[(&str, String)]) -> String {
    literal("Object", list(fields.iter().map(|(label, value)| format!(r#"["{label}",{value}]"#))))
}

pub fn get(label: &str, record: String) -> String {
    node(None, format!(r#""expression":{record},"fieldName":"{label}","type":"Accessor""#))
}

pub fn lambda(parameter: &str, body: String) -> String {
    node(None, format!(r#""argument":"{parameter}","body":{body},"type":"Abs""#))
}

fn application(meta: Option<&str>, function: String, argument: &str) -> String {
    node(meta, format!(r#""abstraction":{function},"argument":{argument},"type":"App""#))
}

pub fn call(function: &str, arguments: &[String]) -> String {
    arguments.iter().fold(var(function), |function, argument| application(None, function, argument))
}

/// A method applied to a dictionary, as purs floats it to the top level.
pub fn alias(method: &str, instance: &str) -> String {
    application(Some("IsSyntheticApp"), var(method), &var(instance))
}

pub fn constructor(data: &str, arity: usize) -> String {
    node(
        None,
        format!(r#""fieldNames":{},"type":"Constructor","typeName":"{data}""#, json!(vec!["x"; arity])),
    )
}

fn binding((name, value): &(&str, String)) -> String {
    format!(r#"{{"expression":{value},"identifier":"{name}"}}"#)
}

pub fn let_recursive(members: &[(&str, String)], body: String) -> String {
    let members = list(members.iter().map(binding));
    node(
        None,
        format!(r#""binds":[{{"bindType":"Rec","binds":{members}}}],"expression":{body},"type":"Let""#),
    )
}

/// An alternative with at most one guard.
pub fn alternative(binders: &[String], guard: Option<String>, body: String) -> String {
    let binders = list(binders);
    match guard {
        Some(guard) => {
            format!(r#"{{"binders":{binders},"expressions":[{{"expression":{body},"guard":{guard}}}]}}"#)
        }
        None => format!(r#"{{"binders":{binders},"expression":{body}}}"#),
    }
}

pub fn case(scrutinees: &[String], alternatives: &[String]) -> String {
    let (scrutinees, alternatives) = (list(scrutinees), list(alternatives));
    node(None, format!(r#""caseAlternatives":{alternatives},"caseExpressions":{scrutinees},"type":"Case""#))
}

pub fn wildcard() -> String {
    node(None, r#""binderType":"NullBinder""#.into())
}

pub fn literal_binder(kind: &str, value: impl Display) -> String {
    let literal = format!(r#"{{"literalType":"{kind}Literal","value":{value}}}"#);
    node(None, format!(r#""binderType":"LiteralBinder","literal":{literal}"#))
}

pub fn constructor_binder(name: &str, fields: &[String]) -> String {
    let (fields, name) = (list(fields), qualified(name));
    node(None, format!(r#""binderType":"ConstructorBinder","binders":{fields},"constructorName":{name}"#))
}

/// The module `Main`, which exports all of its declarations.
pub fn module(comments: &[&str], declarations: &[(&str, String)]) -> String {
    let comments = list(comments.iter().map(|comment| json!({ "LineComment": comment })));
    let exports = list(declarations.iter().map(|declaration| json!(declaration.0)));
    let declarations = list(declarations.iter().map(binding));
    format!(
        r#"{{"builtWith":"0.15.15","comments":{comments},"decls":{declarations},"exports":{exports},"foreign":[],"imports":[],"moduleName":["Main"],"modulePath":"src/Main.purs"}}"#
    )
}
