//! A rule as it applies to written code: both sides as patterns, and what keeps its variables in scope and in order.

use std::collections::BTreeSet;

use egg::{ENodeOrVar, Id, PatternAst};
use indexmap::IndexMap;

use super::graph::Written;
use crate::ir::{Global, Lambda, Text, Var};
use crate::optimize::graph::language::{Ids, Node, Operator};
use crate::optimize::rules::holes;

/// The most paths through a side that are told apart.
const PATHS: usize = 4_096;

#[derive(Debug)]
pub struct Form {
    pub left: Side,
    pub right: Side,
    /// Those for values and terms, each with whether it is for a term.
    pub variables: Vec<(egg::Var, bool)>,
    /// The binders of both sides. The nth of a name on the right is the nth of that name on the left.
    pub binders: Vec<(egg::Var, Option<Text>)>,
    /// The left side's curried calls of top-level functions, with the arguments that are constants.
    pub calls: PatternAst<Node>,
    /// Each one's function, its place in `calls`, and the number of its arguments.
    pub called: Vec<(Global, Id, usize)>,
}

#[derive(Debug, Default)]
pub struct Side {
    pub pattern: PatternAst<Node>,
    /// In the order of evaluation.
    pub uses: IndexMap<egg::Var, Vec<Use>>,
    /// The orders in which the term variables can run. One that is delayed is marked.
    pub paths: BTreeSet<Vec<(egg::Var, bool)>>,
}

/// Where a variable stands.
#[derive(Clone, Debug, Default)]
pub struct Use {
    pub binders: Vec<egg::Var>,
    /// It gives the side's own results.
    pub is_tail: bool,
    /// It is in a lambda or a loop.
    pub is_delayed: bool,
    /// It is in a branch, a lambda or a loop.
    pub is_conditional: bool,
    /// It is sure to run, and before anything that the pattern itself does.
    pub is_first: bool,
}

impl Form {
    pub fn new(sides: &[Lambda; 2], is_term: &[bool]) -> Form {
        let params = &sides[0].params;
        let mut binders: Vec<(egg::Var, Option<Text>)> = Vec::new();
        let variables: Vec<_> =
            params.iter().map(|&var| holes::variable_for(var, var.id)).zip(is_term.iter().copied()).collect();
        let [left, right] = [&sides[0], &sides[1]].map(|side| {
            let mut graph = Written::new(None);
            let root = graph.add_side(side);
            let (earlier, own) = (binders.clone(), &graph.vars[params.len()..]);
            let mut slot = |(index, var): (usize, &Var)| {
                let rank = own[..index].iter().filter(|other| other.name == var.name).count();
                let namesakes = earlier.iter().filter(|it| var.name.is_some() && it.1 == var.name);
                namesakes.take(rank + 1).last().map(|it| it.0).unwrap_or_else(|| {
                    binders
                        .push((holes::variable_for(*var, (params.len() + binders.len()) as u32), var.name));
                    binders[binders.len() - 1].0
                })
            };
            let slots =
                variables.iter().map(|it| it.0).chain(own.iter().enumerate().map(&mut slot)).collect();
            let mut reader = Reader { graph: &graph, slots, is_term, side: Side::default(), is_first: true };
            let root = reader.pattern(root);
            let place = Use { is_tail: true, ..Use::default() };
            reader.side.paths = reader.visit(root, &place, false);
            reader.side
        });
        let mut form =
            Form { left, right, variables, binders, calls: PatternAst::default(), called: Vec::new() };
        form.find_calls(form.left.pattern.root());
        form
    }

    fn find_calls(&mut self, at: Id) {
        let (mut callee, mut arguments) = (at, Vec::new());
        while let ENodeOrVar::ENode(Node { op: Operator::Call, children, .. }) = &self.left.pattern[callee]
            && let [function, argument] = children[..]
        {
            callee = function;
            arguments.insert(0, argument);
        }
        let ENodeOrVar::ENode(head) = self.left.pattern[callee].clone() else {
            return arguments.into_iter().for_each(|argument| self.find_calls(argument));
        };
        if let (Operator::Global(global), false) = (head.op, arguments.is_empty()) {
            let mut call = self.calls.add(ENodeOrVar::ENode(head.clone()));
            for &argument in &arguments {
                let argument = match &self.left.pattern[argument] {
                    part @ ENodeOrVar::ENode(Node { op: Operator::Global(_), .. }) => part.clone(),
                    _ => ENodeOrVar::Var(egg::Var::from_u32(self.calls.len() as u32)),
                };
                let argument = self.calls.add(argument);
                call = self.calls.add(ENodeOrVar::ENode(Node::new(Operator::Apply, &[call, argument])));
            }
            self.called.push((global, call, arguments.len()));
        }
        head.children.into_iter().chain(arguments).for_each(|part| self.find_calls(part));
    }
}

struct Reader<'a, 'p> {
    graph: &'a Written<'p>,
    /// By the graph's variables.
    slots: Vec<egg::Var>,
    is_term: &'a [bool],
    side: Side,
    /// The pattern has done nothing so far.
    is_first: bool,
}

type Paths = BTreeSet<Vec<(egg::Var, bool)>>;

fn sequence(before: &Paths, after: &Paths) -> Paths {
    before.iter().flat_map(|a| after.iter().map(move |b| [&a[..], b].concat())).take(PATHS).collect()
}

impl Reader<'_, '_> {
    fn is_term(&self, var: egg::Var) -> bool {
        self.slots.iter().zip(self.is_term).any(|(&slot, &is_term)| slot == var && is_term)
    }

    fn pattern(&mut self, class: Id) -> Id {
        let node = self.graph.egraph.id_to_node(class);
        let slot = |node: &Node| {
            if let Operator::Var(number) = node.op { Some(self.slots[number as usize]) } else { None }
        };
        let callee = || slot(self.graph.egraph.id_to_node(node.children[0])).filter(|&var| self.is_term(var));
        let part = match slot(node).or_else(|| (node.op == Operator::Call).then(callee).flatten()) {
            Some(var) => ENodeOrVar::Var(var),
            None => {
                let children: Ids = node.children.iter().map(|&child| self.pattern(child)).collect();
                ENodeOrVar::ENode(Node::new(node.op, &children))
            }
        };
        self.side.pattern.add(part)
    }

    /// Notes the uses of variables in a part, and gives its paths.
    fn visit(&mut self, at: Id, place: &Use, is_callee: bool) -> Paths {
        let node = match self.side.pattern[at].clone() {
            ENodeOrVar::ENode(node) => node,
            ENodeOrVar::Var(var) => {
                let is_first = self.is_first && !place.is_conditional;
                self.side.uses.entry(var).or_default().push(Use { is_first, ..place.clone() });
                self.is_first &= !self.is_term(var);
                return Paths::from([self
                    .is_term(var)
                    .then_some((var, place.is_delayed))
                    .into_iter()
                    .collect()]);
            }
        };
        // The order of fields whose labels are open is not known.
        self.is_first &= !holes::has_label_holes(node.op) || node.children.len() == 1;
        let (terms, (binders, operands)) = (node.split().0, node.binders_and_operands());
        let operand = Use { is_tail: false, ..place.clone() };
        let mut paths = Paths::from([Vec::new()]);
        for (index, &part) in operands.iter().enumerate() {
            paths = sequence(&paths, &self.visit(part, &operand, node.op == Operator::Call && index == 0));
        }
        let mut inside = place.clone();
        inside.binders.extend(binders.iter().filter_map(|&binder| match self.side.pattern[binder] {
            ENodeOrVar::Var(var) => Some(var),
            ENodeOrVar::ENode(_) => None,
        }));
        let was_first = self.is_first;
        let branch = Use { is_conditional: true, ..inside.clone() };
        let after = match (node.op, terms) {
            (Operator::LetValues, &[first, rest]) => {
                sequence(&self.visit(first, &operand, false), &self.visit(rest, &inside, false))
            }
            (Operator::Join(_), &[target, scope]) => {
                let scope = self.visit(scope, place, false);
                let mut target = self.visit(target, &branch, false);
                target.insert(Vec::new());
                sequence(&scope, &target)
            }
            (Operator::Lambda(_), &[body]) => {
                let is_delayed = place.is_delayed || !is_callee;
                self.visit(body, &Use { is_tail: false, is_delayed, ..branch }, false)
            }
            (Operator::Loop(..), &[body]) => self.visit(body, &Use { is_delayed: true, ..branch }, false),
            (_, []) => Paths::from([Vec::new()]),
            _ => terms.iter().flat_map(|&term| self.visit(term, &branch, false)).collect(),
        };
        self.is_first = was_first && (node.op.is_value() || is_callee && node.op == Operator::Call);
        sequence(&paths, &after)
    }
}
