//! Splits a file into bindings, so that the linker can keep only those that a program reaches.
//!
//! | Lua | Binding |
//! |---|---|
//! | a header local that never changes | `Body::Term` if it can be lifted, and otherwise `Body::Lua` |
//! | one that is assigned, or whose initialiser has to run | `Body::Slot`, and `Body::Statements` to fill it |
//! | any other statement | `Body::Statements` |
//! | a row of the returned table | an export, lifted or not |

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::ir::{
    Accessor, Binding, Body, Directive, Global, Mode, Op, Promises, SourcePos, Term, Text, TextSource,
};

use super::annotation::Annotations;
use super::error::Error;
use super::facts::{Facts, Place, Trust};
use super::lift::{self, Refusal};
use super::lifting::{Lifting, Opaque};
use super::lines::{Definition, Lines};
use super::module::{Exports, Header, Module, Origin};
use super::raw::Raw;
use super::source::{Source, Span};
use super::syntax::{Binary, Expr, Form, LocalId, Node, Role, Row, Stmt};
use super::{adapt, intrinsic, parse, skeleton};

/// A larger table is data, which the optimizer could do nothing with.
const MAX_LIFTED_ROWS: usize = 16;

pub fn split(module: &str, origin: Origin, mut source: Source, lifting: Lifting) -> Result<Module, Error> {
    let skeleton = skeleton::skeleton(&mut source)?;
    let file = parse::parse(&source, &skeleton)?;
    let facts = Facts::new(&file, if origin.is_project() { Trust::Project } else { Trust::BuiltIn });
    let writes_arguments = facts.writes_arguments();
    let mut splitter = Splitter {
        source: &source,
        lines: Lines::of(&source, !origin.is_project(), lifting.positions),
        skeleton: &skeleton.text,
        module,
        lifting,
        facts,
        header: Header::default(),
        names: FxHashMap::default(),
    };
    let exports = match file.statements.split_last() {
        _ if file.is_indivisible => splitter.whole_file()?,
        Some(((_, Stmt::Return(values)), header)) if !values.is_empty() => {
            splitter.place_locals(header)?;
            header.iter().try_for_each(|(span, stmt)| splitter.statement(span, stmt))?;
            splitter.exports(&values[0])?
        }
        last => {
            let span = last.map_or(0..0, |(last, _)| last.0.clone());
            let help = "end it with a table of its foreign imports: `return { name = value }`";
            return Err(source.error(span, "the file does not return its exports", help));
        }
    };
    Ok(Module { name: module.to_owned(), origin, header: splitter.header, exports, writes_arguments })
}

struct Splitter<'a> {
    source: &'a Source,
    lines: Lines,
    skeleton: &'a str,
    module: &'a str,
    lifting: Lifting,
    facts: Facts<'a>,
    header: Header,
    /// How often each name has been given out.
    names: FxHashMap<Text, usize>,
}

/// The locals that a top-level statement declares or defines, and their values.
fn definitions<'a>(facts: &Facts, stmt: &'a Stmt) -> Option<(Vec<LocalId>, &'a [Expr])> {
    match stmt {
        Stmt::Local(locals, values) => Some((locals.clone(), values)),
        Stmt::Assign(targets, values) => {
            let local = targets.first()?.local().filter(|&local| !facts.is_variable(local))?;
            Some((vec![local], values))
        }
        _ => None,
    }
}

/// Whether evaluating it calls anything but an intrinsic.
fn calls(expr: &Expr) -> bool {
    let mut calls = false;
    Node::Expr(expr).walk(&mut |node| {
        let Node::Expr(expr) = node else { return false };
        calls |= expr.is_call()
            && !matches!(&expr.form, Form::Call(callee, _) if intrinsic::name(callee).is_some());
        true
    });
    calls
}

impl<'a> Splitter<'a> {
    fn fresh(&mut self, name: Text) -> Global {
        let count = self.names.entry(name).or_default();
        *count += 1;
        // The field of a module table may have any string for a name.
        let name: String = name.as_bytes().iter().map(|&byte| sanitised(byte)).collect();
        match *count {
            1 => Global::new(format!("{}${name}", self.module)),
            count => Global::new(format!("{}${name}${count}", self.module)),
        }
    }

    fn definition(&self, name: Option<Text>) -> Definition<'_> {
        self.lines.definition(self.module, name)
    }

    fn raw(&self) -> Raw<'_> {
        Raw::new(self.source, self.skeleton, &self.facts)
    }

    /// Decides which header locals are constants, and declares the others.
    fn place_locals(&mut self, statements: &'a [(Span, Stmt)]) -> Result<(), Error> {
        for (span, stmt) in statements {
            let Some((locals, values)) = definitions(&self.facts, stmt) else { continue };
            let promises = Annotations::above(self.source, span.start)?.promises;
            for &local in locals.iter().take(values.len()) {
                let Some(value) = self.facts.locals[local.0].definition else { continue };
                let must_run =
                    self.facts.trust == Trust::Project && promises == Promises::default() && calls(value);
                if locals.len() == values.len() && !must_run {
                    let name = self.facts.file.locals[local.0].name;
                    let global = intrinsic::import(value).unwrap_or_else(|| self.fresh(name));
                    self.facts.locals[local.0].place = Some(Place::Constant(global));
                    self.facts.locals[local.0].promises = promises;
                }
            }
        }
        for (index, local) in self.facts.file.locals.iter().enumerate() {
            if local.role == Role::Header && self.facts.locals[index].place.is_none() {
                let global = self.fresh(local.name);
                self.facts.locals[index].place = Some(Place::Slot(global));
                self.header.bindings.insert(global, Binding::new(Body::Slot));
            }
        }
        Ok(())
    }

    fn statement(&mut self, span: &Span, stmt: &'a Stmt) -> Result<(), Error> {
        let Some((locals, values)) = definitions(&self.facts, stmt) else {
            self.refuse_intrinsics(span, Refusal("a statement of the header"))?;
            let statements = Body::Statements(self.raw().code(span).finish());
            let owners =
                if self.facts.trust == Trust::BuiltIn { self.mutable_state(span) } else { Vec::new() };
            self.add_statements(statements, span, &owners);
            return Ok(());
        };
        let places: Vec<Place> = locals.iter().filter_map(|local| self.facts.locals[local.0].place).collect();
        if locals.len() == values.len() {
            let annotations = Annotations::above(self.source, span.start)?;
            for ((local, place), value) in locals.into_iter().zip(places).zip(values) {
                self.define(local, place, value, annotations)?;
            }
        } else if let (Some(first), Some(last)) = (values.first(), values.last()) {
            let span = first.span.start..last.span.end;
            self.refuse_intrinsics(&span, Refusal("a declaration with more or fewer values than names"))?;
            let slots: Vec<Global> = places.into_iter().map(Place::global).collect();
            let targets = slots.iter().enumerate().fold(self.raw(), |raw, (index, &slot)| {
                raw.text(if index == 0 { "" } else { ", " }).global(slot)
            });
            let statements = Body::Statements(targets.text(" = ").code(&span).finish());
            let must_run = self.facts.trust == Trust::Project && values.iter().any(calls);
            self.add_statements(statements, &span, if must_run { &[] } else { &slots });
        }
        Ok(())
    }

    fn define(
        &mut self,
        local: LocalId,
        place: Place,
        value: &'a Expr,
        annotations: Annotations,
    ) -> Result<(), Error> {
        let name = Some(self.facts.file.locals[local.0].name);
        let Place::Slot(slot) = place else {
            if intrinsic::import(value).is_none() {
                let binding = self.binding(name, value, annotations)?;
                if binding.term().is_none() {
                    self.facts.locals[local.0].place = Some(Place::Opaque(place.global()));
                }
                self.header.bindings.insert(place.global(), binding);
            }
            return Ok(());
        };
        let assignment = if self.intrinsic_in(&value.span).is_some() {
            let (initial, binding) =
                (self.fresh(Text::new("initial")), self.binding(name, value, annotations)?);
            self.header.bindings.insert(initial, binding);
            self.raw().global(slot).text(" = ").global(initial)
        } else {
            self.raw().global(slot).text(" = ").expression(value)
        };
        let statements = Body::Statements(assignment.finish());
        let must_run = self.facts.trust == Trust::Project && calls(value);
        self.add_statements(
            statements,
            &value.span,
            if must_run { &[] } else { std::slice::from_ref(&slot) },
        );
        Ok(())
    }

    /// The slots and tables that a built-in statement can be there to fill in.
    fn mutable_state(&self, span: &Span) -> Vec<Global> {
        let mentioned = self.facts.file.mentions_in(span).iter().filter_map(|mention| mention.local);
        let state = mentioned.map(|local| &self.facts.locals[local.0]).filter(|local| {
            matches!(local.place, Some(Place::Slot(_))) || local.is_written || local.holds_own_table()
        });
        state.filter_map(|local| local.place).map(Place::global).collect()
    }

    /// Adds statements that run if one of `owners` is used or, without owners, if anything is.
    fn add_statements(&mut self, statements: Body, span: &Span, owners: &[Global]) {
        let global = self.fresh(Text::new("setup"));
        self.header.bindings.insert(
            global,
            self.annotated(statements, Annotations::default(), self.definition(None).pos(span.start)),
        );
        if owners.is_empty() {
            self.header.required.push(global);
        }
        for owner in owners {
            self.header.initialisers.entry(*owner).or_default().push(global);
        }
    }

    fn binding(
        &self,
        name: Option<Text>,
        value: &'a Expr,
        annotations: Annotations,
    ) -> Result<Binding, Error> {
        let definition = self.definition(name);
        let is_data =
            matches!(&value.form, Form::Table(rows) if rows.len() > MAX_LIFTED_ROWS) || is_host_lookup(value);
        let lifted = if annotations.is_opaque && self.lifting.opaque == Opaque::Kept {
            Err(Refusal("`@opaque`"))
        } else if is_data && self.intrinsic_in(&value.span).is_none() {
            Err(Refusal("data"))
        } else {
            lift::lift(&self.facts, self.lifting.ints, definition, value)
        };
        let body = match lifted {
            Ok(term) => Body::Term(term),
            Err(refusal) => {
                self.refuse_intrinsics(&value.span, refusal)?;
                Body::Lua(self.raw().expression(value).finish())
            }
        };
        Ok(self.annotated(body, annotations, definition.pos(value.span.start)))
    }

    fn annotated(&self, body: Body, annotations: Annotations, pos: SourcePos) -> Binding {
        let mut binding = Binding { promises: annotations.promises, pos, ..Binding::new(body) };
        if annotations.is_inline {
            binding.directives.push(Directive { accessor: Accessor::Whole, mode: Mode::Always });
        }
        if self.facts.trust == Trust::Project && binding.term().is_none_or(reaches_host) {
            binding.promises.text = binding.promises.text.max(TextSource::Unicode);
        }
        binding
    }

    fn intrinsic_in(&self, span: &Span) -> Option<Span> {
        let mut hosts = self.facts.file.mentions_in(span).iter().filter(|mention| mention.local.is_none());
        hosts.find(|mention| mention.name.as_bytes() == intrinsic::TABLE).map(|mention| mention.span.clone())
    }

    fn refuse_intrinsics(&self, span: &Span, Refusal(reason): Refusal) -> Result<(), Error> {
        let Some(mention) = self.intrinsic_in(span) else { return Ok(()) };
        let problem = format!("code that uses `moonegg` must be lifted, which is not possible with {reason}");
        Err(self.source.error(mention, problem, "check the intrinsic, or move it into a function of its own"))
    }

    fn exports(&mut self, returned: &'a Expr) -> Result<Exports, Error> {
        let rows = match &returned.form {
            Form::Table(rows) if rows.iter().all(|row| row.label().is_some()) => rows,
            Form::Literal(_) | Form::Function(_) => {
                let help = "return a table of its foreign imports: `return { name = value }`";
                return Err(self.source.error(
                    returned.span.clone(),
                    "the file does not return a table",
                    help,
                ));
            }
            _ => return Ok(self.computed_exports(self.binding(None, returned, Annotations::default())?)),
        };
        let mut exports = IndexMap::default();
        for Row { key, value } in rows {
            let Some((key, label)) = key.as_ref().and_then(|key| Some((key, key.string()?))) else {
                continue;
            };
            let mut binding =
                self.binding(Some(label), value, Annotations::above(self.source, key.span.start)?)?;
            if self.facts.trust == Trust::Project {
                let definition = value.local().and_then(|local| self.facts.locals[local.0].place);
                let defined = definition.and_then(|place| self.header.bindings.get_mut(&place.global()));
                adapt::export(self.module, label, defined.unwrap_or(&mut binding));
            }
            exports.insert(label, binding);
        }
        Ok(Exports::Rows(exports))
    }

    /// Runs the file as a function, and looks its exports up in what that returns.
    fn whole_file(&mut self) -> Result<Exports, Error> {
        let statements = &self.facts.file.statements;
        let span =
            statements.first().zip(statements.last()).map_or(0..0, |(first, last)| first.0.start..last.0.end);
        self.refuse_intrinsics(&span, Refusal("a file that has to run as one piece"))?;
        let chunk = self.raw().text("(function(...)\n").code(&span).text("\nend)()").finish();
        let pos = self.definition(None).pos(span.start).lines_below(-1);
        Ok(self.computed_exports(self.annotated(Body::Lua(chunk), Annotations::default(), pos)))
    }

    fn computed_exports(&mut self, table: Binding) -> Exports {
        let global = self.fresh(Text::new("exports"));
        self.header.bindings.insert(global, table);
        Exports::Computed(global)
    }
}

fn sanitised(byte: u8) -> String {
    if byte.is_ascii_alphanumeric() || byte == b'_' {
        char::from(byte).into()
    } else {
        format!("$x{byte:02x}")
    }
}

/// Such as `math.floor` or `table.unpack or unpack`, which reads better as it is written.
fn is_host_lookup(expr: &Expr) -> bool {
    match &expr.form {
        Form::Host(_) => true,
        Form::Index(first, _) | Form::Binary(Binary::Or, first, _) => is_host_lookup(first),
        _ => false,
    }
}

fn reaches_host(term: &Term) -> bool {
    let mut found = false;
    term.walk(&mut |term| found |= matches!(term, Term::Op(Op::Host(_) | Op::LuaCall, _)));
    found
}
