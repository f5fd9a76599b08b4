//! Prints definitions as the text of a chunk.

mod expressions;
mod level;
mod literals;
mod marking;
mod statements;

use std::ops::Range;

use rayon::prelude::*;

use super::ast::{Block, Exit, Expr, Locals, Operator, Stmt, Symbol};
use super::bindings::{Definition, Group, Source};
use super::facts::Facts;
use super::marks::{self, Mark, Role};
use super::names::Scope;
use super::placement::Placement;
use crate::ir::{Global, Piece, RawLua, SourcePos};

/// Lines are broken or left unjoined past this column.
const WIDTH: usize = 100;

/// Deeper code is indented no further, so that the text grows no faster than the program.
const DEEPEST_INDENT: usize = 6;

/// Beside this many top-level locals, foreign code of more than `SHORT_FOREIGN` bytes might not find enough
/// locals or registers in the main chunk.
const CROWDED: usize = 80;
const SHORT_FOREIGN: usize = 60;

pub struct Printed {
    pub bytes: Vec<u8>,
    /// The part of the text that each binding has.
    pub bindings: Vec<(Global, Range<usize>)>,
    pub marks: Vec<Mark>,
}

pub fn chunk(facts: &Facts, groups: &[Group], placement: &Placement) -> Printed {
    let has_positions = facts.program.bindings.values().any(|binding| binding.pos.is_known());
    let mut early: Vec<_> =
        placement.places.values().filter_map(|place| Some((place.declared?, &*place.name))).collect();
    early.sort_unstable();
    let texts: Vec<(Vec<u8>, Vec<Mark>)> = (groups.par_iter().enumerate())
        .map(|(number, group)| {
            let (mut out, mut marks) = (Vec::new(), Vec::new());
            let pos = if has_positions { marks::defined_at(facts, group) } else { SourcePos::UNKNOWN };
            for (index, definition) in group.definitions.iter().enumerate() {
                if placement.sections.is_empty() {
                    let from = early.partition_point(|each| each.0 < (number, index));
                    declare(
                        early[from..].iter().take_while(|each| each.0 == (number, index)).map(|each| each.1),
                        &mut out,
                    );
                }
                let mut printer = Printer::new(facts, placement, group, pos, definition, out);
                printer.definition(definition);
                out = printer.out;
                marks.append(&mut printer.marks);
            }
            if has_positions {
                let pos = if pos.is_known() {
                    pos
                } else {
                    marks.first().map_or_else(|| marks::generated(group), |first| first.pos)
                };
                marks.insert(0, Mark { offset: 0, pos, role: Role::Definition });
            }
            (out, marks)
        })
        .collect();

    let mut out = Vec::with_capacity(texts.iter().map(|text| text.0.len()).sum());
    let (mut ranges, mut marks) = (Vec::new(), Vec::new());
    if let Some(table) = &placement.table {
        out.extend(format!("local {table} = {{}}\n").bytes());
    }
    if !placement.sections.is_empty() {
        declare(early.iter().map(|each| each.1), &mut out);
    }
    let mut sections = placement.sections.iter().peekable();
    for (number, (group, (text, own_marks))) in groups.iter().zip(texts).enumerate() {
        if sections.peek().is_some_and(|section| section.start == number) {
            out.extend(format!("do local function {}()\n", placement.once).bytes());
        }
        ranges.extend(group.binding.map(|binding| (binding, out.len()..out.len() + text.len())));
        marks.extend(
            own_marks
                .iter()
                .map(|mark| Mark { offset: out.len() + mark.offset, ..*mark })
                .filter(|_| !text.is_empty()),
        );
        out.extend(text);
        if sections.next_if(|section| section.end == number + 1).is_some() {
            out.extend(format!("end {}() end\n", placement.once).bytes());
        }
    }
    Printed { bytes: out, bindings: ranges, marks }
}

fn declare<'a>(names: impl Iterator<Item = &'a str>, out: &mut Vec<u8>) {
    names.for_each(|name| out.extend(format!("local {name}\n").bytes()));
}

struct Printer<'a> {
    facts: &'a Facts<'a>,
    placement: &'a Placement,
    locals: &'a Locals,
    scope: Scope,
    /// The labels so far, whose positions are their numbers.
    labels: Vec<Exit>,
    out: Vec<u8>,
    indent: usize,
    line_start: usize,
    marks: Vec<Mark>,
    /// That of the next name in an expression.
    role: Role,
    group_pos: SourcePos,
}

impl<'a> Printer<'a> {
    fn new(
        facts: &'a Facts,
        placement: &'a Placement,
        group: &'a Group,
        group_pos: SourcePos,
        definition: &Definition,
        out: Vec<u8>,
    ) -> Self {
        let symbols = definition
            .mentions
            .keys()
            .chain(&definition.symbol)
            .map(|symbol| &*placement.places[symbol].name);
        let hosts = definition.hosts.iter().filter_map(|host| str::from_utf8(host.as_bytes()).ok());
        let scope = Scope::new(symbols.chain(hosts).chain(placement.table.as_deref()));
        Printer {
            facts,
            placement,
            locals: &group.locals,
            scope,
            labels: Vec::new(),
            indent: 0,
            line_start: out.len(),
            marks: Vec::new(),
            role: Role::Operand,
            group_pos,
            out,
        }
    }

    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn line(&mut self) {
        self.out.push(b'\n');
        self.line_start = self.out.len();
        self.out.resize(self.out.len() + 2 * self.indent.min(DEEPEST_INDENT), b' ');
    }

    fn column(&self) -> usize {
        self.out.len() - self.line_start
    }

    fn symbol(&mut self, symbol: Symbol) {
        let place = &self.placement.places[&symbol];
        if let Some(table) = self.placement.table.as_ref().filter(|_| !place.is_local) {
            self.put(table);
            self.put(".");
        }
        self.put(&place.name);
    }

    fn definition(&mut self, definition: &Definition) {
        let symbol = definition.symbol;
        let is_new = symbol.is_some_and(|symbol| {
            let place = &self.placement.places[&symbol];
            place.is_local && place.declared.is_none()
        });
        let crowds = |raw: &RawLua| {
            let is_function =
                matches!(raw.pieces.first(), Some(Piece::Source(text)) if text.starts_with(b"function"));
            let bytes =
                raw.pieces.iter().map(|piece| if let Piece::Source(text) = piece { text.len() } else { 1 });
            self.placement.locals > CROWDED && !is_function && bytes.sum::<usize>() > SHORT_FOREIGN
        };
        match &definition.source {
            Source::Slot if !is_new => return,
            Source::Slot => self.declaration(symbol, true),
            Source::Code(code) => self.code(symbol, is_new, code),
            Source::Function(code) => self.once(symbol, is_new, true, |this| this.block(code)),
            Source::Helper(helper) => {
                let (setup, value) = helper.source();
                let print_value = |this: &mut Self| this.lines(&value);
                if setup.is_empty() {
                    self.assign(symbol, is_new, print_value);
                } else {
                    self.scoped(symbol, is_new, |this| {
                        this.lines(&setup);
                        this.line();
                        this.assign(symbol, false, print_value);
                    });
                }
            }
            Source::Expression(raw) if crowds(raw) => self.once(symbol, is_new, true, |this| {
                this.put(" return ");
                this.raw(raw);
                this.line();
            }),
            Source::Expression(raw) => self.assign(symbol, is_new, |this| this.raw(raw)),
            Source::Statements(raw) if crowds(raw) => self.once(None, false, false, |this| {
                this.line();
                this.raw(raw);
                this.line();
            }),
            Source::Statements(raw) => self.scoped(None, false, |this| this.raw(raw)),
        }
        self.line();
    }

    fn code(&mut self, symbol: Option<Symbol>, is_new: bool, code: &Block) {
        let (setup, value) = match code.split_last() {
            Some((Stmt::Return(values), setup)) => (setup, values.first()),
            _ => (&code[..], None),
        };
        let value = value.map(|value| match value {
            Expr::Apply(Operator::First, call) => &call[0],
            _ => value,
        });
        match (symbol, setup, value) {
            (Some(symbol), [], Some(Expr::Function(function))) => {
                self.put(if is_new { "local function " } else { "function " });
                self.symbol(symbol);
                self.function(function);
            }
            (_, [], Some(value)) => self.assign(symbol, is_new, |this| this.expr(value)),
            _ => self.scoped(symbol, is_new, |this| {
                for (index, stmt) in setup.iter().enumerate() {
                    if index > 0 {
                        this.line();
                    }
                    this.stmt(stmt);
                }
                if let Some(value) = value {
                    this.line();
                    this.assign(symbol, false, |this| this.expr(value));
                }
            }),
        }
    }

    fn declaration(&mut self, symbol: Option<Symbol>, is_new: bool) {
        if is_new {
            self.put("local ");
        }
        symbol.into_iter().for_each(|symbol| self.symbol(symbol));
    }

    /// Gives the symbol its value, or without one returns the value.
    fn assign(&mut self, symbol: Option<Symbol>, is_new: bool, value: impl FnOnce(&mut Self)) {
        self.declaration(symbol, is_new);
        self.put(if symbol.is_some() { " = " } else { "return " });
        value(self);
    }

    /// A `do` block, after the declaration of the symbol that it assigns.
    fn scoped(&mut self, symbol: Option<Symbol>, is_new: bool, inside: impl FnOnce(&mut Self)) {
        if is_new {
            self.declaration(symbol, true);
            self.line();
        }
        self.put("do");
        self.indent += 1;
        self.line();
        inside(self);
        self.indent -= 1;
        self.line();
        self.put("end");
    }

    /// Runs code in a function of its own.
    fn once(&mut self, symbol: Option<Symbol>, is_new: bool, has_value: bool, body: impl FnOnce(&mut Self)) {
        let name = &self.placement.once;
        self.scoped(symbol, is_new, |this| {
            this.put(&format!("local function {name}()"));
            body(this);
            this.put("end");
            this.line();
            let call = |this: &mut Self| this.put(&format!("{name}()"));
            if has_value { this.assign(symbol, false, call) } else { call(this) }
        });
    }

    fn lines(&mut self, lines: &[String]) {
        for (index, line) in lines.iter().enumerate() {
            if index > 0 {
                self.line();
            }
            self.put(line);
        }
    }

    /// The text may end in a comment, so a new line must follow.
    fn raw(&mut self, raw: &RawLua) {
        let start = self.out.len();
        for piece in &raw.pieces {
            match piece {
                Piece::Source(text) => self.out.extend_from_slice(text),
                Piece::Global(global) => self.symbol(self.facts.symbol(*global)),
            }
        }
        self.mark_copied_lines(start);
    }
}
