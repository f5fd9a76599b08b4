//! Translates local recursive groups, for which the IR has no form.
//!
//! A function moves to the top level, and takes the variables that it captures first:
//!
//! ```purescript
//! repeat f = go where go x = go (f x)
//! ```
//!
//! ```lisp
//! (define Main.repeat$go (lambda (f) (lambda (x) (Main.repeat$go f (call f x)))))
//! (define Main.repeat (lambda (f) (call Main.repeat$go f)))
//! ```
//!
//! So does every member of a group that is the first thing its declaration evaluates. Any other member gets a
//! cell: a table that holds a thunk for its value. The thunk replaces itself, first by one that raises and then by one
//! that gives the result.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::local::Local;
use super::{Error, Frame, Goal, Translator, text};
use crate::corefn::Expr;
use crate::ir::cells::THUNK;
use crate::ir::{Binding, Body, Global, Labels, Literal, Op, Prim, Term, Text, Value, Var};
use crate::link::order;

type Names = IndexSet<Text, FxBuildHasher>;

struct Member<'a> {
    name: Text,
    value: &'a Expr,
    /// The local names in it. purs renames shadowing binders, so those that are in scope are its free ones.
    mentions: Names,
}

impl<'a> Translator<'a> {
    /// `is_outermost` says that the `let` is the whole declaration.
    pub(super) fn let_recursive(
        &mut self,
        members: &'a [(Text, Expr)],
        is_outermost: bool,
    ) -> Result<(), Error> {
        let member = |(name, value): &'a (Text, Expr)| {
            let mut mentions = Names::default();
            value.for_each_local(&mut |name| _ = mentions.insert(name));
            Member { name: *name, value, mentions }
        };
        let members: Vec<Member> = members.iter().map(member).collect();
        let positions: FxHashMap<Text, usize> = members.iter().map(|member| member.name).zip(0..).collect();
        let siblings = |member: &Member| {
            member.mentions.iter().filter_map(|name| positions.get(name)).copied().collect()
        };
        for group in order::groups(members.iter().map(siblings).collect()) {
            let group_members: Vec<&Member> = group.members.iter().map(|&index| &members[index]).collect();
            if group.is_recursive && is_outermost && self.frame.steps.is_empty() {
                self.lift(&group_members)?;
            } else if group.is_recursive {
                self.recursive_group(&group_members)?;
            } else {
                self.let_single(group_members[0].name, group_members[0].value)?;
            }
        }
        Ok(())
    }

    /// `fix f` is a value `x` with `x = defer \_ -> f x`.
    pub(super) fn fixed_point(
        &mut self,
        dictionary: &'a Expr,
        itself: Text,
        body: &'a Expr,
    ) -> Result<Term, Error> {
        let defer = Value::Prim(Prim::Get(Text::new("defer")), vec![self.value(dictionary)?]);
        let step = self.block(|this| {
            this.define(itself, Term::value(Value::Global(this.owner.global())));
            this.term(body, Goal::Evaluate)
        })?;
        Ok(Term::Call(defer, vec![Value::lambda(vec![self.frame.supply.var(None)], step)]))
    }

    fn recursive_group(&mut self, members: &[&Member<'a>]) -> Result<(), Error> {
        let (mut functions, mut cells) = (Vec::new(), Vec::new());
        for &member in members {
            if self.is_function(member.value)? {
                functions.push(member);
            } else {
                let (labels, empty) = Labels::split(vec![(Text::new(THUNK), Value::Literal(Literal::Unit))]);
                let cell = self.step(Some(member.name), Term::Op(Op::NewTable(labels), empty));
                self.frame.scope.bind(member.name, Local::Cell(cell));
                cells.push((member, cell));
            }
        }
        self.lift(&functions)?;
        for &(member, cell) in &cells {
            let initialiser = self.block(|this| this.initialise(member, cell))?;
            self.store(cell, initialiser);
        }
        for (member, cell) in cells {
            let value = self.force(cell);
            self.define(member.name, value);
        }
        Ok(())
    }

    fn initialise(&mut self, member: &Member<'a>, cell: Var) -> Result<Term, Error> {
        self.store(
            cell,
            Term::fail(text(format!("{} was needed before it finished initializing", member.name))),
        );
        let value = self.value(member.value)?;
        let result = Term::value(self.shared(value));
        self.store(cell, result.clone());
        Ok(result)
    }

    fn store(&mut self, cell: Var, thunk: Term) {
        let operands = vec![Value::Var(cell), text(THUNK), Value::lambda(Vec::new(), thunk)];
        self.frame.steps.push((Vec::new(), Term::Op(Op::Write, operands)));
    }

    pub(super) fn force(&mut self, cell: Var) -> Term {
        Term::Call(self.result(Term::Op(Op::Read, vec![Value::Var(cell), text(THUNK)])), Vec::new())
    }

    /// The functions may call each other, so they all take what any of them captures.
    fn lift(&mut self, functions: &[&Member<'a>]) -> Result<(), Error> {
        let own: Names = functions.iter().map(|function| function.name).collect();
        let free =
            functions.iter().flat_map(|function| &function.mentions).filter(|name| !own.contains(*name));
        let mut captured: Vec<Var> =
            free.filter_map(|&name| self.frame.scope.get(name)).flat_map(Local::vars).copied().collect();
        captured.sort_unstable_by_key(|var| var.id);
        captured.dedup();
        let captured: Rc<[Var]> = captured.into();

        let globals: Vec<Global> = functions.iter().map(|function| self.lifted_name(function.name)).collect();
        for (function, &global) in functions.iter().zip(&globals) {
            self.frame.scope.bind(function.name, Local::Lifted(global, captured.clone()));
        }
        for (function, global) in functions.iter().zip(globals) {
            let term = self.lifted(function, &captured)?;
            self.output.bindings.push((global, Binding::new(Body::Term(term))));
        }
        Ok(())
    }

    fn lifted(&mut self, function: &Member<'a>, captured: &[Var]) -> Result<Term, Error> {
        let mut frame = Frame::default();
        let parameters: Vec<Var> = captured.iter().map(|var| frame.supply.var(var.name)).collect();
        let renaming: FxHashMap<&Var, Var> = captured.iter().zip(parameters.iter().copied()).collect();
        for &name in &function.mentions {
            if let Some(local) = self.frame.scope.get(name) {
                frame.scope.bind(name, local.renamed(|var| renaming[var]));
            }
        }
        let outer = std::mem::replace(&mut self.frame, frame);
        let term = self.closed(function.value, Goal::Evaluate);
        self.frame = outer;
        Ok(if parameters.is_empty() { term? } else { Term::value(Value::lambda(parameters, term?)) })
    }

    fn lifted_name(&mut self, name: Text) -> Global {
        let count = self.lifted_names.entry(name).or_default();
        *count += 1;
        match *count {
            1 => Global::new(format!("{}${name}", self.owner)),
            nth => Global::new(format!("{}${name}${nth}", self.owner)),
        }
    }
}
