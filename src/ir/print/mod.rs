//! Prints the S-expression form of `docs/ir.md`.
//!
//! The text does not depend on the ids of variables, and that of a binding does not depend on any other binding.

mod term;

use rayon::prelude::*;

use super::sexp::{self, Quoted};
use super::words::{self, ELEMENTS, MODES, OPS, PURITIES, TEXT_SOURCES};
use super::{
    Accessor, Binding, Body, DataType, Directive, Entry, Global, IntModel, Literal, Mode, Nil, Op, Piece,
    Prim, Program, RawLua, Term, Text, Value,
};
use term::TermPrinter;

pub fn program(program: &Program) -> String {
    let mut sections = Vec::new();
    sections.extend(program.project_ffi.iter().map(|module| format!("(project-ffi {module})")));
    if program.nil == Nil::Null {
        sections.push("(nil null)".to_owned());
    }
    if program.ints == IntModel::Native {
        sections.push("(ints native)".to_owned());
    }
    let types: Vec<String> = program.data_types().into_iter().map(data_type).collect();
    if !types.is_empty() {
        sections.push(types.join("\n"));
    }
    sections.par_extend(
        (0..program.bindings.len())
            .into_par_iter()
            .filter_map(|index| program.bindings.get_index(index).map(|(&name, body)| binding(name, body))),
    );
    sections.push(match &program.entry {
        Entry::Application(main) => format!("(application {})", global(*main)),
        Entry::Module(exports) => {
            let export = |&(key, name): &(Text, Global)| format!("\n  ({} {})", quoted(key), global(name));
            format!("(module{})", exports.iter().map(export).collect::<String>())
        }
    });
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
        Body::Term(term) | Body::Lazy(term) => lines.push(TermPrinter::print(term, 1)),
        Body::Lua(raw) | Body::Statements(raw) => raw_lua(raw, &mut lines),
        Body::Slot => {}
    }
    lines.insert(0, format!("({kind} {}", global(name)));
    lines.join("\n  ") + ")"
}

pub fn term(term: &Term) -> String {
    TermPrinter::print(term, 0)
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
        Literal::String(text) => quoted(text),
    }
}

/// What stands before a primitive's operands: `int.add`, `get "x"`, `new Data.Maybe.Just`.
pub fn prim_name(prim: Prim) -> String {
    match prim {
        Prim::Construct(ctor) => format!("new {}", name(ctor.qualified_name())),
        Prim::Is(ctor) => format!("is {}", name(ctor.qualified_name())),
        Prim::Field(ctor, index) => format!("field {} {index}", name(ctor.qualified_name())),
        Prim::Record(_) => "record".to_owned(),
        Prim::Get(label) => format!("get {}", quoted(label)),
        Prim::Set(_) => "set".to_owned(),
        Prim::Delete(label) => format!("delete {}", quoted(label)),
        Prim::Array => "array".to_owned(),
        _ => Prim::SCALAR.iter().find(|entry| entry.0 == prim).map_or("", |entry| entry.1).to_owned(),
    }
}

/// What stands before an operation's operands: `read`, `host "print"`.
pub fn op_name(op: Op) -> String {
    match op {
        Op::NewTable(_) => "new-table".to_owned(),
        Op::Host(name) => format!("host {}", quoted(name)),
        Op::Load(slot) => format!("load {}", global(slot)),
        Op::Store(slot) => format!("store {}", global(slot)),
        Op::Force(lazy) => format!("force {}", global(lazy)),
        _ => words::name_of(OPS, op).unwrap_or_default().to_owned(),
    }
}

fn data_type(data: &DataType) -> String {
    let ctors: String =
        data.ctors.iter().map(|ctor| format!(" ({} {})", name(ctor.name), ctor.arity)).collect();
    format!("(data {} {}{ctors})", name(data.module), name(data.name))
}

fn attributes(binding: &Binding) -> Vec<String> {
    let promises = binding.promises;
    let mut lines: Vec<String> = binding.directives.iter().map(directive).collect();
    lines.extend(words::name_of(PURITIES, promises.purity).map(|purity| format!("(purity {purity})")));
    lines.extend(words::name_of(ELEMENTS, promises.elements).map(|source| format!("(elements {source})")));
    lines.extend(promises.range.map(|(low, high)| format!("(range {low} {high})")));
    lines.extend(words::name_of(TEXT_SOURCES, promises.text).map(|text| format!("(text {text})")));
    lines
}

fn directive(directive: &Directive) -> String {
    let mode = match directive.mode {
        Mode::Arity(count) => format!("(arity {count})"),
        mode => words::name_of(MODES, mode).unwrap_or_default().to_owned(),
    };
    match directive.accessor {
        Accessor::Whole => format!("(inline {mode})"),
        Accessor::Field(label) => format!("(inline (field {}) {mode})", quoted(label)),
        Accessor::ResultField(label) => format!("(inline (result-field {}) {mode})", quoted(label)),
    }
}

fn raw_lua(raw: &RawLua, lines: &mut Vec<String>) {
    if !raw.names.is_empty() {
        let names: Vec<String> = raw.names.iter().copied().map(quoted).collect();
        lines.push(format!("(names {})", names.join(" ")));
    }
    if raw.needs_newer_lua {
        lines.push("(needs-newer-lua)".to_owned());
    }
    let piece = |piece: &Piece| match piece {
        Piece::Source(source) => format!(" {}", Quoted(source)),
        Piece::Global(name) => format!(" {}", global(*name)),
    };
    lines.push(format!("(source{})", raw.pieces.iter().map(piece).collect::<String>()));
}

fn quoted(text: Text) -> String {
    Quoted(text.as_bytes()).to_string()
}

fn as_atom(text: Text) -> Option<&'static str> {
    str::from_utf8(text.as_bytes())
        .ok()
        .filter(|atom| !atom.is_empty() && atom.chars().all(sexp::is_atom_char))
}

fn name(text: Text) -> String {
    as_atom(text).map_or_else(|| quoted(text), str::to_owned)
}

fn global(global: Global) -> String {
    let atom = as_atom(global.0).filter(|atom| words::is_global(atom));
    atom.map_or_else(|| format!("(global {})", quoted(global.0)), str::to_owned)
}
