//! What the whole program allows each binding's code to assume.

use rayon::prelude::*;

use super::ast::{CallKind, Symbol};
use crate::ir::{Binding, Body, Entry, Global, Literal, Op, Piece, Prim, Program, Term, TextSource, Value};

pub struct Facts<'a> {
    pub program: &'a Program,
    found: Found,
    /// By binding: it is a function that always gives exactly one result.
    single_result: Vec<bool>,
}

/// Things that occur somewhere in a program.
#[derive(Clone, Copy, Default)]
struct Found(u16);

impl Found {
    /// Lua code from outside, which can look at values.
    const OUTSIDE_CODE: Found = Found(1);
    const RAW_LUA: Found = Found(2);
    /// A character beyond U+FFFF.
    const ASTRAL: Found = Found(4);
    /// A character from U+E000 to U+FFFF, which UTF-16 orders after the astral ones.
    const HIGH_BASIC: Found = Found(8);
    const SURROGATE: Found = Found(16);
    const SPLITTING: Found = Found(32);
    /// A cast, which is how an immutable array is thawed in place.
    const CAST: Found = Found(64);
    const MENTION_OF_MAIN: Found = Found(128);
    const PLACEHOLDER: Found = Found(256);

    /// A source of surrogates that does not raise the runtime's flag.
    const UNFLAGGED: Found = Found(512);

    const UNICODE: Found = Found::OUTSIDE_CODE.with(Found::ASTRAL).with(Found::HIGH_BASIC);

    const fn with(self, other: Found) -> Found {
        Found(self.0 | other.0)
    }

    fn has(self, other: Found) -> bool {
        self.0 & other.0 == other.0
    }

    fn in_text(text: &[u8]) -> Found {
        let leads = text.iter().enumerate().filter(|(_, byte)| **byte >= 0xED);
        leads.fold(Found::default(), |found, (at, _)| match &text[at..] {
            [0xF0..=0xFF, ..] => found.with(Found::ASTRAL),
            [0xEE..=0xFF, ..] => found.with(Found::HIGH_BASIC),
            [0xED, 0xA0..=0xFF, ..] => found.with(Found::SURROGATE).with(Found::UNFLAGGED),
            _ => found,
        })
    }

    fn in_binding(binding: &Binding, main: Option<Global>) -> Found {
        let mut found = match binding.promises.text {
            TextSource::None => Found::default(),
            TextSource::Splits => Found::SPLITTING,
            TextSource::Unicode => Found::UNICODE,
            TextSource::Surrogates => Found::UNICODE.with(Found::SURROGATE),
        };
        let mut add = |more| found = found.with(more);
        if let Body::Lua(raw) | Body::Statements(raw) = &binding.body {
            add(Found::RAW_LUA);
            if raw.pieces.iter().any(|piece| matches!(piece, Piece::Global(global) if Some(*global) == main))
            {
                add(Found::MENTION_OF_MAIN);
            }
        }
        let Some(term) = binding.term() else { return found };
        let placeholder = Literal::placeholder();
        term.walk(&mut |term| {
            match term {
                Term::Op(Op::LuaIndex | Op::LuaAssign | Op::LuaLength, _) => add(Found::OUTSIDE_CODE),
                Term::Op(Op::Coerce, _) => add(Found::CAST),
                _ => {}
            }
            for operand in term.operands() {
                operand.walk(&mut |value| match value {
                    Value::Literal(literal) if *literal == placeholder => add(Found::PLACEHOLDER),
                    Value::Literal(Literal::String(text)) => add(Found::in_text(text.as_bytes())),
                    Value::Global(global) if Some(*global) == main => add(Found::MENTION_OF_MAIN),
                    _ => {}
                });
            }
        });
        found
    }
}

impl<'a> Facts<'a> {
    pub fn of(program: &'a Program) -> Self {
        let (main, entry) = match program.entry {
            Entry::Application(main) => (Some(main), Found::default()),
            Entry::Module(_) => (None, Found::UNICODE),
        };
        let bindings: Vec<_> = program.bindings.iter().collect();
        let (found, single_result): (Vec<Found>, Vec<bool>) = bindings
            .into_par_iter()
            .map(|(&name, binding)| {
                let single = binding.function().is_some_and(|lambda| has_one_result(&lambda.body, name));
                let makes_halves =
                    matches!(binding.promises.text, TextSource::Splits | TextSource::Surrogates);
                let unflagged = if makes_halves && program.is_from_project(name) {
                    Found::UNFLAGGED
                } else {
                    Found::default()
                };
                (Found::in_binding(binding, main).with(unflagged), single)
            })
            .unzip();
        Facts { program, found: found.into_iter().fold(entry, Found::with), single_result }
    }

    pub fn body(&self, global: Global) -> Option<&'a Body> {
        self.program.bindings.get(&global).map(|binding| &binding.body)
    }

    /// A binding that is just a constructor without fields is that constructor's singleton.
    pub fn symbol(&self, global: Global) -> Symbol {
        if let Some(Body::Term(Term::Values(values))) = self.body(global)
            && let [Value::Prim(Prim::Construct(ctor), fields)] = values.as_slice()
            && fields.is_empty()
        {
            return Symbol::Singleton(*ctor);
        }
        Symbol::Global(global)
    }

    pub fn call_kind(&self, callee: &Value) -> CallKind {
        let known = match callee {
            Value::Global(global) => self.program.bindings.get_full(global),
            _ => None,
        };
        match known {
            Some((index, ..)) if self.single_result[index] => CallKind::Single,
            Some((.., binding)) if binding.function().is_some() => CallKind::Ordinary,
            _ if self.found.has(Found::OUTSIDE_CODE.with(Found::RAW_LUA)) => CallKind::Foreign,
            _ => CallKind::Ordinary,
        }
    }

    /// Whether a string can hold half of a surrogate pair.
    pub fn has_surrogates(&self) -> bool {
        self.found.has(Found::SURROGATE) || self.found.has(Found::SPLITTING.with(Found::ASTRAL))
    }

    /// The slot that stays `nil` for as long as no string holds one.
    pub fn flag_of_halves(&self) -> Option<Global> {
        let flag = Global::new("Moonegg.Utf8$hasHalves");
        (self.body(flag).is_some() && !self.found.has(Found::UNFLAGGED)).then_some(flag)
    }

    /// Whether order by bytes is order by UTF-16 unit for all the strings that can occur.
    pub fn orders_by_bytes(&self) -> bool {
        !self.has_surrogates() && !self.found.has(Found::ASTRAL.with(Found::HIGH_BASIC))
    }

    /// Whether all evaluations of a constant array may give the same table.
    pub fn shares_arrays(&self) -> bool {
        !self.found.has(Found::CAST)
    }

    /// Whether `null` is the placeholder itself, as it is where no other Lua code is present.
    pub fn has_private_null(&self) -> bool {
        self.found.has(Found::PLACEHOLDER) && !self.program.meets_other_lua()
    }

    /// Whether only the entry calls this binding.
    pub fn runs_once(&self, global: Global) -> bool {
        self.program.entry == Entry::Application(global) && !self.found.has(Found::MENTION_OF_MAIN)
    }
}

fn has_one_result(term: &Term, function: Global) -> bool {
    match term {
        Term::Values(values) => values.len() == 1,
        Term::Call(callee, _) => *callee == Value::Global(function),
        Term::Op(op, _) => !matches!(op, Op::Write | Op::LuaAssign | Op::Store(_) | Op::LuaCall),
        Term::LetValues(_, _, rest) => has_one_result(rest, function),
        _ => term.children().all(|child| has_one_result(child, function)),
    }
}
