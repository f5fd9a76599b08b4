//! Lowers terms to Lua statements.
//!
//! ```lisp
//! (lambda (m) (let (n (case m ((Just x) x) (else 0))) (call f n n)))
//! ```
//! ```lua
//! function(m)
//!   local n
//!   if m[1] == "Just" then n = m[2] else n = 0 end
//!   return f(n, n)
//! end
//! ```
//!
//! Every intermediate result gets a local here, and every jump that does not fall through is a `Goto`.
//! [`tidy`] then removes what it can of both.

mod bits;
mod code;
mod control;
mod data;
pub mod exits;
mod keys;
mod loops;
mod numbers;
mod operations;
mod records;
mod text;
mod usage;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};

use self::code::Code;
use self::usage::Usage;
use super::ast::{Block, Exit, Expr, Function, Local, Locals, Stmt};
use super::facts::Facts;
use super::limits::extent::{Frame, REGISTERS};
use super::limits::{self, Limits};
use super::options::Target;
use super::tags::Tags;
use super::tidy;
use super::wraps::TestedWraps;
use crate::ir::{Ctor, Label, Lambda, Literal, Term, Text, Var};

/// What holds for all bindings.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub facts: &'a Facts<'a>,
    pub tags: Tags<'a>,
    /// If there are any, records keep a note of their `null` fields.
    pub null_labels: &'a FxHashSet<Text>,
    pub target: Target,
    pub tested_wraps: TestedWraps,
    pub limits: Limits,
}

/// Lowers one binding and its parts.
pub struct Lowerer<'a> {
    setting: Setting<'a>,
    usage: Usage,
    pub locals: Locals,
    /// By variable.
    homes: Vec<Home>,
    /// The slots that have been read into locals on the way to this point, with their homes before that.
    reads: Vec<(Var, Home)>,
    labels: FxHashMap<Label, Destination>,
    exits: Vec<ExitState>,
    tags: FxHashMap<Ctor, Literal>,
    /// By local: the number of functions around its declaration.
    levels: Vec<usize>,
    /// The number of functions around this point.
    level: usize,
    /// The loops around this point, in this function.
    loops: usize,
    /// The innermost function has parameters, so it is no `main`.
    is_rerun: bool,
}

#[derive(Clone, Copy)]
enum Home {
    Unbound,
    Local(Local),
    /// A slot of a constructor, which is read at its first use on each path.
    Slot(Local, i64),
}

/// Where a jump or a term's results go: into the locals, if any, and then to the exit.
#[derive(Clone)]
struct Destination {
    params: Vec<Option<Local>>,
    exit: Exit,
}

#[derive(Clone, Copy, Default)]
struct ExitState {
    gotos: u32,
    /// The end of a loop that leads straight here, which `break` can reach.
    shortcut: Option<Exit>,
}

#[derive(Clone, Copy)]
struct Context<'d> {
    /// Without one, results are returned.
    results: Option<&'d Destination>,
    /// Where the end of the code leads.
    next: Option<Exit>,
}

impl Context<'_> {
    const RETURN: Context<'static> = Context { results: None, next: None };
}

impl<'a> Lowerer<'a> {
    pub fn new<'t>(setting: Setting<'a>, terms: impl Iterator<Item = &'t Term>, variables: usize) -> Self {
        Lowerer {
            setting,
            usage: Usage::of(terms, variables),
            locals: Locals::default(),
            homes: vec![Home::Unbound; variables],
            reads: Vec::new(),
            labels: FxHashMap::default(),
            exits: Vec::new(),
            tags: FxHashMap::default(),
            levels: Vec::new(),
            level: 0,
            loops: 0,
            is_rerun: false,
        }
    }

    /// The statements that compute a top-level value. They end by returning it, unless they cannot end.
    pub fn initialiser(&mut self, term: &Term) -> Block {
        let mut code = Code::default();
        let mut term = term;
        while let Term::LetValues(vars, first, rest) = term
            && !code.stops
        {
            self.bind(vars, first, &mut code);
            term = rest;
        }
        if !code.stops {
            let result = self.local(None);
            self.declare(vec![result], term, &mut code);
            if !code.stops {
                let result = self.mention(result);
                code.finish(Stmt::Return(vec![result]));
            }
        }
        self.tidy(code)
    }

    fn function(&mut self, lambda: &Lambda) -> Function {
        self.level += 1;
        let loops = std::mem::take(&mut self.loops);
        let is_rerun = std::mem::replace(&mut self.is_rerun, !lambda.params.is_empty());
        let mut params: Vec<Local> = lambda.params.iter().map(|&param| self.binder(param)).collect();
        let mut code = Code::default();
        self.term(&lambda.body, Context::RETURN, &mut code);
        let mut body = self.tidy(code);
        if matches!(body.last(), Some(Stmt::Return(results)) if results.is_empty()) {
            body.pop();
        }
        (self.loops, self.is_rerun) = (loops, is_rerun);
        self.level -= 1;
        while params.pop_if(|param| self.locals[*param].mentions == 0).is_some() {}
        self.enclose(params, body)
    }

    /// Makes a function that fits the limits on locals and registers.
    pub fn enclose(&mut self, params: Vec<Local>, mut body: Block) -> Function {
        let frame = Frame::of(&body);
        let room = self.setting.limits.locals.min(REGISTERS.saturating_sub(frame.temporaries));
        if params.len() + frame.locals > room {
            limits::locals::fit(&mut body, room.saturating_sub(params.len()), &mut self.locals);
        }
        Function { params, body, depth: frame.depth + 1 }
    }

    fn tidy(&mut self, code: Code) -> Block {
        let at_top_level = self.level == 0;
        tidy::function(code.into_block(), self.setting.target, at_top_level, &mut self.locals)
    }

    fn local(&mut self, name: Option<Text>) -> Local {
        let local = self.locals.add(name);
        self.levels.resize(self.locals.count(), self.level);
        local
    }

    fn binder(&mut self, var: Var) -> Local {
        let local = self.local(var.name).at(var.pos);
        self.homes[var.id as usize] = Home::Local(local);
        local
    }

    fn mention(&mut self, local: Local) -> Expr {
        self.locals[local].captured |= self.levels[local.0 as usize] < self.level;
        self.locals.mention(local)
    }

    fn variable(&mut self, var: Var, out: &mut Code) -> Expr {
        self.read_slot(var, out);
        match self.homes[var.id as usize] {
            Home::Local(local) => self.mention(local.at(var.pos)),
            Home::Slot(subject, slot) => self.mention(subject.at(var.pos)).field(Expr::int(slot)),
            Home::Unbound => unreachable!("variable {} is used outside its scope", var.id),
        }
    }

    /// Gives a constructor's field a local, if it has several uses and none yet.
    fn read_slot(&mut self, var: Var, out: &mut Code) {
        if let home @ Home::Slot(subject, slot) = self.homes[var.id as usize]
            && self.usage.var(var).count > 1
        {
            let read = self.mention(subject).field(Expr::int(slot));
            self.reads.push((var, home));
            out.push(Stmt::Local(vec![self.binder(var)], vec![read]));
        }
    }

    /// Puts a value in a new local.
    fn hold(&mut self, expr: Expr, out: &mut Code) -> Local {
        let local = self.local(None);
        out.push(Stmt::Local(vec![local], vec![expr]));
        local
    }

    /// A local with this value, which must not be assigned.
    fn in_local(&mut self, expr: Expr, out: &mut Code) -> Local {
        match expr {
            Expr::Local(local) => {
                self.locals[local].mentions -= 1;
                local
            }
            expr => self.hold(expr, out),
        }
    }

    fn exit(&mut self) -> Exit {
        self.exits.push(ExitState::default());
        Exit(self.exits.len() as u32 - 1)
    }

    fn state(&mut self, exit: Exit) -> &mut ExitState {
        &mut self.exits[exit.0 as usize]
    }
}
