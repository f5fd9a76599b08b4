//! Reads the S-expression form of `docs/ir.md`.
//!
//! `(define Main.one 1) (module ("one" Main.one))` becomes a [`Program`] with one binding. Scoping is checked
//! here, since names have to be resolved. The rest is left to [`super::lint`].

mod term;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::sexp::{self, Kind, Sexp, SyntaxError};
use super::words::{self, ELEMENTS, MODES, PURITIES, TEXT_SOURCES};
use super::{
    Accessor, Binding, Body, Ctor, CtorDecl, DataType, Directive, Entry, Global, IntModel, Lambda, Mode, Nil,
    Piece, Program, RawLua, Text,
};
use term::TermReader;
pub use term::literal;

type Result<T> = std::result::Result<T, SyntaxError>;

/// The most fields that a declared constructor may have.
const MAX_FIELDS: usize = 65_535;

/// The declared data types, by the qualified names of their constructors.
#[derive(Clone, Debug, Default)]
pub struct Types {
    ctors: FxHashMap<Text, Ctor>,
}

impl Types {
    /// Adds a form such as `(data Data.Maybe Maybe (Nothing 0) (Just 1))`.
    pub fn declare(&mut self, form: &Sexp) -> Result<()> {
        let Some(("data", [module, type_name, ctors @ ..])) = form.form() else {
            return Err(form.expected("(data MODULE TYPE (CTOR FIELD-COUNT) ...)"));
        };
        let declaration = |ctor: &Sexp| match ctor.list() {
            Some([ctor_name, count]) => match number(count)? {
                arity @ ..=MAX_FIELDS => Ok(CtorDecl { name: name(ctor_name)?, arity }),
                _ => Err(count.error(format!("a constructor has at most {MAX_FIELDS} fields"))),
            },
            _ => Err(ctor.expected("(CTOR FIELD-COUNT)")),
        };
        let declared = ctors.iter().map(declaration).collect::<Result<_>>()?;
        let data = DataType { module: name(module)?, name: name(type_name)?, ctors: declared }.intern();
        for (ctor, source) in data.constructors().zip(ctors) {
            if *self.ctors.entry(ctor.qualified_name()).or_insert(ctor) != ctor {
                return Err(source.error(format!("{ctor:?} is already declared in another way")));
            }
        }
        Ok(())
    }

    /// Adds a type that no file declares.
    pub fn add(&mut self, data: DataType) {
        self.ctors.extend(data.intern().constructors().map(|ctor| (ctor.qualified_name(), ctor)));
    }

    /// The constructor that `sexp` names.
    pub fn ctor(&self, sexp: &Sexp) -> Result<Ctor> {
        let name = name(sexp)?;
        let unknown = || sexp.error(format!("unknown constructor {name}; declare its type with (data ...)"));
        self.ctors.get(&name).copied().ok_or_else(unknown)
    }
}

/// Reads `body` with `params` in scope. The parameters get the ids 0, 1, and so on.
pub fn lambda(params: &[&str], body: &Sexp, types: &Types) -> Result<Lambda> {
    TermReader::new(types).lambda(params, body)
}

/// Reads a whole file. Without an entry, the program is a module that exports each binding under its own name.
pub fn program(source: &str) -> Result<Program> {
    let forms = sexp::parse(source)?;
    let mut types = Types::default();
    for form in forms.iter().filter(|form| matches!(form.form(), Some(("data", _)))) {
        types.declare(form)?;
    }
    let mut bindings = IndexMap::default();
    let mut entry = None;
    let mut ints = IntModel::default();
    let mut project_ffi = Vec::new();
    let mut nil = Nil::default();
    for form in &forms {
        match form.form() {
            Some(("data", _)) => {}
            Some(("project-ffi", [module])) => project_ffi.push(global(module)?.0),
            Some(("nil", [meaning])) => nil = word(&[(Nil::Unit, "unit"), (Nil::Null, "null")], meaning)?,
            Some(("ints", [model])) => {
                ints = word(&[(IntModel::Wrap, "wrap"), (IntModel::Native, "native")], model)?;
            }
            Some(("application" | "module", _)) if entry.is_some() => {
                return Err(form.error("the program already has an entry"));
            }
            Some(("application", [main])) => entry = Some(Entry::Application(global(main)?)),
            Some(("module", exports)) => {
                entry = Some(Entry::Module(exports.iter().map(export).collect::<Result<_>>()?));
            }
            Some((kind @ ("define" | "lazy" | "lua" | "statements" | "slot"), [name, rest @ ..])) => {
                let global = global(name)?;
                if bindings.insert(global, binding(form, kind, rest, &types)?).is_some() {
                    return Err(name.error(format!("{global} is defined twice")));
                }
            }
            _ => {
                return Err(
                    form.expected("(data ...), (define NAME TERM), (application NAME) or (module ...)")
                );
            }
        }
    }
    let entry = entry.unwrap_or_else(|| {
        let values =
            bindings.iter().filter(|(_, binding)| matches!(binding.body, Body::Term(_) | Body::Lua(_)));
        Entry::Module(values.map(|(&global, _)| (global.0, global)).collect())
    });
    Ok(Program { bindings, entry, ints, project_ffi, nil })
}

fn export(sexp: &Sexp) -> Result<(Text, Global)> {
    match sexp.list() {
        Some([key, value]) => Ok((string(key)?, global(value)?)),
        _ => Err(sexp.expected("(\"key\" NAME)")),
    }
}

fn binding(form: &Sexp, kind: &str, parts: &[Sexp], types: &Types) -> Result<Binding> {
    let (body, attributes) = match (kind, parts) {
        ("slot", attributes) => (Body::Slot, attributes),
        ("define", [attributes @ .., body]) => (Body::Term(TermReader::new(types).term(body)?), attributes),
        ("lazy", [attributes @ .., body]) => (Body::Lazy(TermReader::new(types).term(body)?), attributes),
        ("lua", [attributes @ .., body]) => (Body::Lua(raw_lua(body)?), attributes),
        ("statements", [attributes @ .., body]) => (Body::Statements(raw_lua(body)?), attributes),
        _ => return Err(form.error("this binding has no body")),
    };
    let mut binding = Binding::new(body);
    for sexp in attributes {
        attribute(sexp, &mut binding)?;
    }
    Ok(binding)
}

fn attribute(sexp: &Sexp, binding: &mut Binding) -> Result<()> {
    match (sexp.form(), &mut binding.body) {
        (Some(("inline", [how])), _) => {
            binding.directives.push(Directive { accessor: Accessor::Whole, mode: mode(how)? });
        }
        (Some(("inline", [part, how])), _) => {
            let accessor = match part.form() {
                Some(("field", [label])) => Accessor::Field(string(label)?),
                Some(("result-field", [label])) => Accessor::ResultField(string(label)?),
                _ => return Err(part.expected("(field \"label\") or (result-field \"label\")")),
            };
            binding.directives.push(Directive { accessor, mode: mode(how)? });
        }
        (Some(("purity", [purity])), _) => binding.promises.purity = word(PURITIES, purity)?,
        (Some(("range", [low, high])), _) => binding.promises.range = Some((number(low)?, number(high)?)),
        (Some(("elements", [source])), _) => binding.promises.elements = word(ELEMENTS, source)?,
        (Some(("detached", [])), _) => binding.promises.is_detached = true,
        (Some(("text", [source])), _) => binding.promises.text = word(TEXT_SOURCES, source)?,
        (Some(("names", names)), Body::Lua(raw) | Body::Statements(raw)) => {
            raw.names = names.iter().map(string).collect::<Result<_>>()?;
        }
        (Some(("needs-newer-lua", [])), Body::Lua(raw) | Body::Statements(raw)) => raw.needs_newer_lua = true,
        _ => return Err(sexp.expected("an attribute such as (inline never): a binding has only one body")),
    }
    Ok(())
}

fn mode(sexp: &Sexp) -> Result<Mode> {
    match sexp.form() {
        Some(("arity", [count])) => Ok(Mode::Arity(number(count)?)),
        _ => word(MODES, sexp),
    }
}

fn raw_lua(sexp: &Sexp) -> Result<RawLua> {
    let Some(("source", pieces)) = sexp.form() else {
        return Err(sexp.expected("(source \"Lua\" NAME ...)"));
    };
    let piece = |piece: &Sexp| match piece.string() {
        Some(text) => Ok(Piece::Source(text.as_bytes().to_vec())),
        None => global(piece).map(Piece::Global),
    };
    Ok(RawLua { pieces: pieces.iter().map(piece).collect::<Result<_>>()?, ..RawLua::default() })
}

fn word<T: Copy>(table: &[(T, &str)], sexp: &Sexp) -> Result<T> {
    sexp.atom().and_then(|atom| words::named(table, atom)).ok_or_else(|| {
        let words: Vec<&str> = table.iter().map(|entry| entry.1).collect();
        sexp.expected(&format!("one of: {}", words.join(", ")))
    })
}

fn number<T: FromStr>(sexp: &Sexp) -> Result<T> {
    sexp.atom().and_then(|atom| atom.parse().ok()).ok_or_else(|| sexp.expected("a whole number in range"))
}

fn string(sexp: &Sexp) -> Result<Text> {
    sexp.string().ok_or_else(|| sexp.expected("a string in double quotes"))
}

fn name(sexp: &Sexp) -> Result<Text> {
    match &sexp.kind {
        Kind::Atom(atom) => Ok(Text::new(atom)),
        Kind::String(text) => Ok(*text),
        Kind::List(_) => Err(sexp.expected("a name")),
    }
}

fn global(sexp: &Sexp) -> Result<Global> {
    match (sexp.atom(), sexp.form()) {
        (Some(atom), _) if words::is_global(atom) => Ok(Global::new(atom)),
        (_, Some(("global", [name]))) => Ok(string(name)?.into()),
        _ => Err(sexp.expected("the name of a top-level binding, which starts with a capital letter")),
    }
}
