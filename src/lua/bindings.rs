//! Turns one binding into definitions of top-level variables.

use rustc_hash::FxHashMap;

use super::ast::{Block, CallKind, Expr, Locals, Operator, Stmt, Symbol};
use super::helpers::Helper;
use super::limits::extent::Frame;
use super::limits::upvalues::most_captured;
use super::lower::{Lowerer, Setting, exits};
use super::parts::Parts;
use super::{hoist, limits, prepare};
use crate::ir::{Body, Ctor, Global, RawLua, Term, Text, Value, VarSupply};

/// The registers that the main chunk leaves to each definition.
const MAIN_REGISTERS: usize = 64;

/// The definitions that come from one binding, helper or singleton.
#[derive(Debug, Default)]
pub struct Group {
    pub binding: Option<Global>,
    pub definitions: Vec<Definition>,
    pub locals: Locals,
    /// The most locals that one of its functions captures.
    pub captured: usize,
}

#[derive(Debug)]
pub struct Definition {
    /// Without one, it runs for its effects, or gives the result of the chunk.
    pub symbol: Option<Symbol>,
    pub source: Source,
    pub mentions: FxHashMap<Symbol, Mention>,
    /// The globals of Lua's own that it names.
    pub hosts: Vec<Text>,
    /// A bound on the constants and locals that it adds to the main chunk.
    pub weight: usize,
}

/// How a definition uses a top-level variable.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mention {
    pub heat: u64,
    pub in_function: bool,
}

#[derive(Debug)]
pub enum Source {
    /// Statements that end by returning the value.
    Code(Block),
    /// The same, too large for the main chunk: the body of a function that is called once.
    Function(Block),
    Helper(Helper),
    Expression(RawLua),
    Statements(RawLua),
    Slot,
}

impl Group {
    /// `turn` is the binding's position or, for a lazy one, that of the first of its group.
    pub fn lower(setting: Setting, name: Global, body: &Body, turn: usize) -> Group {
        let symbol = setting.facts.symbol(name);
        let mut group = match body {
            Body::Term(_) if symbol != Symbol::Global(name) => Group::default(),
            Body::Term(term) => Group::of_term(setting, name, Some(symbol), term.clone(), turn),
            Body::Lazy(term) => {
                let initialise = Term::value(Value::lambda(Vec::new(), term.clone()));
                let mut group =
                    Group::of_term(setting, Global::new(format!("{name}$$")), None, initialise, turn);
                if let Some(Definition { source: Source::Code(mut code), .. }) = group.definitions.pop() {
                    if let Some(Stmt::Return(function)) = code.last_mut() {
                        let arguments = [Expr::string(name.0)].into_iter().chain(function.pop());
                        function.push(Expr::helper(Helper::Lazy).call(CallKind::Pure, arguments));
                    }
                    group.definitions.push(Definition::new(Some(Symbol::Force(name)), Source::Code(code)));
                }
                group
            }
            Body::Lua(raw) => Group::single(Some(symbol), Source::Expression(raw.clone())),
            Body::Statements(raw) => Group::single(None, Source::Statements(raw.clone())),
            Body::Slot => Group::single(Some(symbol), Source::Slot),
        };
        for definition in &mut group.definitions {
            definition.survey(setting.facts);
        }
        Group { binding: Some(name), ..group }
    }

    /// The code that gives the result of the chunk.
    pub fn entry(setting: Setting, term: Term) -> Group {
        let mut group = Group::of_term(setting, Global::new("Entry$$"), None, term, 0);
        group.definitions.iter_mut().for_each(|definition| definition.survey(setting.facts));
        group
    }

    /// Initialises a lazy binding in its turn. From then on, reading it takes one test.
    pub fn force(setting: Setting, name: Global) -> Group {
        let value = Expr::Symbol(Symbol::Force(name)).call(CallKind::Single, []);
        let mut group =
            Group::single(Some(Symbol::Global(name)), Source::Code(vec![Stmt::Return(vec![value])]));
        group.definitions[0].survey(setting.facts);
        group
    }

    pub fn helper(helper: Helper) -> Group {
        Group::single(Some(Symbol::Helper(helper)), Source::Helper(helper))
    }

    pub fn singleton(setting: Setting, ctor: Ctor) -> Group {
        let tag = Expr::Literal(setting.tags.of_ctor(ctor));
        let value = match setting.tags.is_bare(ctor.data) {
            true => tag,
            false => Expr::Apply(
                Operator::List,
                setting.tags.is_in_table(ctor).then_some(tag).into_iter().collect(),
            ),
        };
        Group::single(Some(Symbol::Singleton(ctor)), Source::Code(vec![Stmt::Return(vec![value])]))
    }

    fn single(symbol: Option<Symbol>, source: Source) -> Group {
        Group { definitions: vec![Definition::new(symbol, source)], ..Group::default() }
    }

    fn of_term(setting: Setting, name: Global, symbol: Option<Symbol>, mut term: Term, turn: usize) -> Group {
        let mut supply = VarSupply::after(&term);
        let mut parts = Parts::of(name);
        setting.tags.halve_wide_cases(&mut term, &mut supply);
        prepare::prepare(name, &mut term, &mut supply);
        exits::float(&mut term, &mut supply);
        hoist::hoist(setting.facts, name, turn, &mut term, supply.count(), &mut parts);
        limits::restructure(setting.facts, setting.limits, &mut term, &mut parts, &mut supply);

        let terms = parts.terms.iter().map(|(name, term)| (Some(Symbol::Global(*name)), term));
        let terms = terms.chain([(symbol, &term)]);
        let mut lowerer = Lowerer::new(setting, terms.clone().map(|each| each.1), supply.count());
        let definitions = terms.map(|(symbol, term)| {
            let code = lowerer.initialiser(term);
            let frame = Frame::of(&code);
            let fits = frame.locals <= setting.limits.main_locals()
                && frame.locals + frame.temporaries <= MAIN_REGISTERS;
            let source = if fits {
                Source::Code(code)
            } else {
                Source::Function(lowerer.enclose(Vec::new(), code).body)
            };
            Definition::new(symbol, source)
        });
        let definitions: Vec<Definition> = definitions.collect();
        let captured = most_captured(definitions.iter().filter_map(Definition::code), &lowerer.locals);
        Group { binding: None, definitions, captured, locals: lowerer.locals }
    }
}

impl Definition {
    fn new(symbol: Option<Symbol>, source: Source) -> Self {
        Definition { symbol, source, mentions: FxHashMap::default(), hosts: Vec::new(), weight: 2 }
    }

    fn code(&self) -> Option<&[Stmt]> {
        match &self.source {
            Source::Code(code) | Source::Function(code) => Some(code),
            _ => None,
        }
    }

    pub fn raw(&self) -> Option<&RawLua> {
        match &self.source {
            Source::Expression(raw) | Source::Statements(raw) => Some(raw),
            _ => None,
        }
    }

    /// Whether it is one `function`, which can mention itself without an earlier declaration.
    pub fn is_function(&self) -> bool {
        matches!(&self.source, Source::Code(code)
            if matches!(&code[..], [Stmt::Return(values)] if matches!(values[..], [Expr::Function(_)])))
    }
}
