//! Prints the S-expression form of `docs/ir.md`.
//!
//! The text does not depend on the ids of variables, and that of a binding does not depend on any other binding.

mod layout;
mod term;

use rayon::prelude::*;
use symbolic_expressions::Sexp;

use super::sexp::{self, Quoted};
use super::words::{self, ELEMENTS, MODES, OPS, PURITIES, TEXT_SOURCES};
use super::{
    Accessor, Binding, Body, DataType, Directive, Entry, Global, IntModel, Literal, Mode, Nil, Op, Piece,
    Prim, Program, RawLua, Term, Text, Value,
};
use layout::{BREAK, list, text, token};
use term::TermPrinter;

pub fn program(program: &Program) -> String {
    let mut sections = Vec::new();
    sections.extend(program.project_ffi.iter().map(|module| text(&list("project-ffi", [name(*module)]))));
    if program.nil == Nil::Null {
        sections.push(text(&list("nil", [token("null")])));
    }
    if program.ints == IntModel::Native {
        sections.push(text(&list("ints", [token("native")])));
    }
    let types: Vec<String> = program.data_types().into_iter().map(|data| text(&data_type(data))).collect();
    if !types.is_empty() {
        sections.push(types.join("\n"));
    }
    sections.par_extend(
        (0..program.bindings.len())
            .into_par_iter()
            .filter_map(|index| program.bindings.get_index(index).map(|(&name, body)| binding(name, body))),
    );
    sections.push(text(&match &program.entry {
        Entry::Application(main) => list("application", [global(*main)]),
        Entry::Module(exports) => {
            let export = |&(key, name): &(Text, Global)| [BREAK, Sexp::List(vec![quoted(key), global(name)])];
            list("module", exports.iter().flat_map(export))
        }
    }));
    sections.join("\n\n") + "\n"
}

/// One top-level form, without a final newline.
pub fn binding(name: Global, binding: &Binding) -> String {
    let mut lines = attributes(binding);
    let kind = match &binding.body {
        Body::Term(_) => "define",
        Body::Lazy(_) => "lazy",
        Body::Lua(_) => "lua",
        Body::Statements(_) => "statements",
        Body::Slot => "slot",
    };
    match &binding.body {
        Body::Term(term) | Body::Lazy(term) => lines.push(TermPrinter::default().term(term)),
        Body::Lua(raw) | Body::Statements(raw) => raw_lua(raw, &mut lines),
        Body::Slot => {}
    }
    text(&list(kind, [global(name)].into_iter().chain(lines.into_iter().flat_map(|line| [BREAK, line]))))
}

pub fn term(term: &Term) -> String {
    text(&TermPrinter::default().term(term))
}

pub fn value(value: &Value) -> String {
    term(&Term::value(value.clone()))
}

pub fn literal(literal: Literal) -> String {
    match literal {
        Literal::Nil => "nil".to_owned(),
        Literal::Unit => "unit".to_owned(),
        Literal::Boolean(boolean) => boolean.to_string(),
        Literal::Int(int) => int.to_string(),
        Literal::Number(number) => match number.get() {
            f64::INFINITY => "+inf.0".to_owned(),
            f64::NEG_INFINITY => "-inf.0".to_owned(),
            double if double.is_nan() => "+nan.0".to_owned(),
            double => format!("{double:?}"),
        },
        Literal::String(text) => Quoted(text.as_bytes()).to_string(),
    }
}

/// What stands before a primitive's operands: `int.add`, `get "x"`, `new Data.Maybe.Just`.
pub fn prim_name(prim: Prim) -> String {
    spaced(&prim_head(prim))
}

/// What stands before an operation's operands: `read`, `host "print"`.
pub fn op_name(op: Op) -> String {
    spaced(&op_head(op))
}

fn spaced(items: &[Sexp]) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(" ")
}

fn prim_head(prim: Prim) -> Vec<Sexp> {
    match prim {
        Prim::Construct(ctor) => vec![token("new"), name(ctor.qualified_name())],
        Prim::Is(ctor) => vec![token("is"), name(ctor.qualified_name())],
        Prim::Field(ctor, index) => vec![token("field"), name(ctor.qualified_name()), number(index)],
        Prim::Key(ctor, index) => vec![token("key"), name(ctor.qualified_name()), number(index)],
        Prim::Record(_) => vec![token("record")],
        Prim::Get(label) => vec![token("get"), quoted(label)],
        Prim::Set(_) => vec![token("set")],
        Prim::Delete(label) => vec![token("delete"), quoted(label)],
        Prim::Array => vec![token("array")],
        _ => Prim::SCALAR.iter().filter(|entry| entry.0 == prim).map(|entry| token(entry.1)).collect(),
    }
}

fn op_head(op: Op) -> Vec<Sexp> {
    match op {
        Op::NewTable(_) => vec![token("new-table")],
        Op::Host(name) => vec![token("host"), quoted(name)],
        Op::Load(slot) => vec![token("load"), global(slot)],
        Op::Store(slot) => vec![token("store"), global(slot)],
        Op::Force(lazy) => vec![token("force"), global(lazy)],
        _ => words::name_of(OPS, op).into_iter().map(token).collect(),
    }
}

fn data_type(data: &DataType) -> Sexp {
    let ctors = data.ctors.iter().map(|ctor| Sexp::List(vec![name(ctor.name), number(ctor.arity)]));
    list("data", [name(data.module), name(data.name)].into_iter().chain(ctors))
}

fn attributes(binding: &Binding) -> Vec<Sexp> {
    let promises = binding.promises;
    let promise = |head, word: Option<&str>| word.map(|word| list(head, [token(word)]));
    let mut lines: Vec<Sexp> = binding.directives.iter().map(directive).collect();
    lines.extend(promise("purity", words::name_of(PURITIES, promises.purity)));
    lines.extend(promise("elements", words::name_of(ELEMENTS, promises.elements)));
    lines.extend(promises.is_detached.then(|| list("detached", [])));
    lines.extend(promises.range.map(|(low, high)| list("range", [low, high].map(number))));
    lines.extend(promise("text", words::name_of(TEXT_SOURCES, promises.text)));
    lines
}

fn directive(directive: &Directive) -> Sexp {
    let part = match directive.accessor {
        Accessor::Whole => None,
        Accessor::Field(label) => Some(list("field", [quoted(label)])),
        Accessor::ResultField(label) => Some(list("result-field", [quoted(label)])),
    };
    let mode = match directive.mode {
        Mode::Arity(count) => Some(list("arity", [number(count)])),
        mode => words::name_of(MODES, mode).map(token),
    };
    list("inline", part.into_iter().chain(mode))
}

fn raw_lua(raw: &RawLua, lines: &mut Vec<Sexp>) {
    if !raw.names.is_empty() {
        lines.push(list("names", raw.names.iter().copied().map(quoted)));
    }
    if raw.needs_newer_lua {
        lines.push(list("needs-newer-lua", []));
    }
    let piece = |piece: &Piece| match piece {
        Piece::Source(source) => token(Quoted(source).to_string()),
        Piece::Global(name) => global(*name),
    };
    lines.push(list("source", raw.pieces.iter().map(piece)));
}

fn number(number: impl ToString) -> Sexp {
    token(number.to_string())
}

fn quoted(text: Text) -> Sexp {
    token(Quoted(text.as_bytes()).to_string())
}

fn as_atom(text: Text) -> Option<&'static str> {
    str::from_utf8(text.as_bytes())
        .ok()
        .filter(|atom| !atom.is_empty() && atom.chars().all(sexp::is_atom_char))
}

fn name(text: Text) -> Sexp {
    as_atom(text).map_or_else(|| quoted(text), token)
}

fn global(global: Global) -> Sexp {
    let atom = as_atom(global.0).filter(|atom| words::is_global(atom));
    atom.map_or_else(|| list("global", [quoted(global.0)]), token)
}
