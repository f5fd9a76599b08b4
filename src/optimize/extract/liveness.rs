//! Finds which variables and statements of the chosen term are needed.

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::view::View;
use crate::ir::{Effect, Label, Op};
use crate::optimize::build::library::Library;
use crate::optimize::graph::language::{Node, Operator};
use crate::optimize::rules::Native;

pub struct Liveness<'a, 'g, 'p> {
    view: &'a View<'g>,
    library: &'a Library<'p>,
    /// By class: a value that is used, or a `LetValues` whose first term is kept.
    needed: Vec<bool>,
    marks: usize,
    params: FxHashMap<Label, &'g [Id]>,
    /// The tables made in the function being scanned. Writing to one matters only if it is used otherwise.
    own_tables: FxHashSet<Id>,
    /// Something was judged by a variable that may yet turn out to be needed.
    is_provisional: bool,
}

impl<'a, 'g, 'p> Liveness<'a, 'g, 'p> {
    pub fn new(view: &'a View<'g>, library: &'a Library<'p>) -> Self {
        let mut liveness = Liveness {
            view,
            library,
            needed: vec![false; view.classes()],
            marks: 0,
            params: FxHashMap::default(),
            own_tables: FxHashSet::default(),
            is_provisional: false,
        };
        liveness.function(view.root);
        liveness
    }

    pub fn is_needed(&self, id: Id) -> bool {
        self.needed[usize::from(id)]
    }

    pub fn params(&self, label: Label) -> &'g [Id] {
        self.params[&label]
    }

    fn mark(&mut self, id: Id) -> bool {
        let is_new = !std::mem::replace(&mut self.needed[usize::from(id)], true);
        self.marks += usize::from(is_new);
        is_new
    }

    fn function(&mut self, body: Id) {
        let outer = (std::mem::take(&mut self.own_tables), self.is_provisional);
        loop {
            let marks = self.marks;
            self.is_provisional = false;
            self.term(body, None);
            if !self.is_provisional || self.marks == marks {
                break;
            }
        }
        (self.own_tables, self.is_provisional) = outer;
    }

    fn value(&mut self, id: Id) {
        if self.mark(id) {
            match self.view.node(id) {
                Node { op: Operator::Lambda(_), children, .. } => self.function(children[0]),
                node => node.children.iter().for_each(|&operand| self.value(operand)),
            }
        }
    }

    /// Marks the values whose receiving variable is needed; all of them if the function returns them.
    fn pass(&mut self, values: &[Id], receivers: Option<&[Id]>) {
        for (index, &value) in values.iter().enumerate() {
            if receivers.is_none_or(|receivers| self.is_needed(receivers[index])) {
                self.value(value);
            }
        }
    }

    /// Scans a term from its end, so that a variable's uses are met before its binder.
    fn term(&mut self, id: Id, receivers: Option<&'g [Id]>) {
        let id = self.view.term(id);
        let node = self.view.node(id);
        let (terms, (binders, operands)) = (node.split().0, node.binders_and_operands());
        let is_consumed = self.is_consumed(node);
        let keeps_all = !self.library.allows(Native::DeadLet) && !is_consumed;
        if keeps_all {
            binders.iter().for_each(|&var| self.value(var));
        }
        match node.op {
            Operator::Values => self.pass(operands, receivers),
            Operator::Jump(label) => self.pass(operands, Some(self.params(label))),
            Operator::LetValues => {
                self.note_table(node);
                self.term(terms[1], receivers);
                if keeps_all
                    || binders.iter().any(|&var| self.is_needed(var))
                    || !is_consumed && self.has_effect(terms[0])
                {
                    self.mark(id);
                    self.term(terms[0], Some(binders));
                }
            }
            Operator::Join(label) | Operator::Loop(label, _) => {
                self.params.insert(label, binders);
                self.is_provisional |= matches!(node.op, Operator::Loop(..));
                terms.iter().for_each(|&term| self.term(term, receivers));
                self.pass(operands, Some(binders));
            }
            _ => {
                terms.iter().for_each(|&term| self.term(term, receivers));
                self.pass(operands, None);
            }
        }
    }

    fn note_table(&mut self, node: &Node) {
        let (terms, binders) = node.split();
        if node.op == Operator::LetValues
            && matches!(self.view.node(terms[0]).op, Operator::Op(op) if op.makes_table())
        {
            self.own_tables.extend(binders);
        }
    }

    /// A call that a rule has replaced.
    fn is_consumed(&self, node: &Node) -> bool {
        node.op == Operator::LetValues
            && node.children.get(2).is_some_and(|var| self.view.consumed.contains(var))
    }

    fn has_effect(&mut self, id: Id) -> bool {
        let node = self.view.node(id);
        match node.op {
            Operator::Fail => true,
            Operator::Call => !matches!(
                self.view.node(node.children[0]).op,
                Operator::Global(callee) if self.library.summary(callee).is_some_and(|summary| summary.is_total)
            ),
            Operator::Op(Op::Write)
                if self.own_tables.contains(&node.children[0]) && !self.is_needed(node.children[0]) =>
            {
                self.is_provisional = true;
                false
            }
            Operator::Op(op) => op.effect() == Effect::Any,
            _ => {
                self.note_table(node);
                node.split().0[usize::from(self.is_consumed(node))..]
                    .iter()
                    .any(|&term| self.has_effect(term))
            }
        }
    }
}
