//! Matches a pattern against every member of a class. egg's own matcher needs a rebuilt graph and knows only
//! variables for classes. This one also serves while the graph is being built, and fills a pattern's holes.

use std::mem::{Discriminant, discriminant};

use egg::{Analysis, EGraph, ENodeOrVar, Id, PatternAst};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::language::{Ids, Node, Operator};
use crate::ir::{Literal, Op, Prim, Text};
use crate::optimize::rules::holes::{self, Match, Name};

/// The most ways in which the fields or the arms of one node are paired with a pattern's.
const PAIRINGS: usize = 256;

/// An operator without the names that it carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Prim(Discriminant<Prim>),
    Op(Discriminant<Op>),
    Other(Discriminant<Operator>),
}

impl Family {
    #[inline]
    pub fn of(op: Operator) -> Family {
        match op {
            Operator::Prim(prim) => Family::Prim(discriminant(&prim)),
            Operator::Op(op) => Family::Op(discriminant(&op)),
            Operator::Forced(global) => Family::Other(discriminant(&Operator::Global(global))),
            _ => Family::Other(discriminant(&op)),
        }
    }
}

pub struct Matcher<'a, N: Analysis<Node>> {
    egraph: &'a EGraph<Node, N>,
    pattern: &'a PatternAst<Node>,
    /// The parts of the pattern that are still to be matched, each with its class.
    pending: SmallVec<[(Id, Id); 8]>,
    /// What the way that is being tried has bound. Most ways fail, so the classes enter a `Subst` only at its end.
    known: Match,
    bound: SmallVec<[(egg::Var, Id); 8]>,
    found: Matches,
    limit: usize,
}

pub type Matches = SmallVec<[Match; 1]>;

impl<'a, N: Analysis<Node>> Matcher<'a, N> {
    /// It finds at most `limit` matches.
    pub fn new(egraph: &'a EGraph<Node, N>, pattern: &'a PatternAst<Node>, limit: usize) -> Self {
        let (known, bound) = Default::default();
        Matcher { egraph, pattern, pending: SmallVec::new(), known, bound, found: Matches::new(), limit }
    }

    /// The ways in which the part `at` matches `class`, given what is `known`.
    pub fn class(mut self, at: Id, class: Id, known: Match) -> Matches {
        self.known = known;
        self.part(at, class);
        self.found
    }

    /// The ways in which the whole pattern matches a node that need not be in the graph.
    pub fn node(mut self, node: &Node) -> Matches {
        if let Some(ENodeOrVar::ENode(root)) = self.pattern.last()
            && self.may_match(root, node)
        {
            self.member(root, node);
        }
        self.found
    }

    /// A quick look at the operands of a primitive, which rules out most nodes.
    fn may_match(&self, wanted: &Node, node: &Node) -> bool {
        let fits = |(&part, &class): (&Id, &Id)| {
            let ENodeOrVar::ENode(part) = &self.pattern[part] else { return true };
            let is_alike = |member: &Node| match part.op {
                Operator::Literal(Literal::Int(_) | Literal::Boolean(_)) => member.op == part.op,
                op => Family::of(member.op) == Family::of(op),
            };
            self.egraph[class].iter().any(|member| is_alike(member) || !member.op.is_value())
        };
        let is_scalar = matches!(wanted.op, Operator::Prim(prim) if prim > Prim::Array || matches!(prim, Prim::Is(_) | Prim::Get(_) | Prim::Field(..)));
        !is_scalar || wanted.children.iter().zip(&node.children).all(fits)
    }

    fn next(&mut self) {
        if let Some((at, class)) = self.pending.pop() {
            self.part(at, class);
            self.pending.push((at, class));
        } else if self.known.keeps_names_apart(self.pattern) {
            let mut found = self.known.clone();
            for &(var, class) in &self.bound {
                found.subst.insert(var, class);
            }
            self.found.push(found);
        }
    }

    fn part(&mut self, at: Id, class: Id) {
        let (egraph, pattern) = (self.egraph, self.pattern);
        let wanted = match &pattern[at] {
            ENodeOrVar::ENode(wanted) => wanted,
            &ENodeOrVar::Var(var) => {
                let earlier = self.bound.iter().find(|it| it.0 == var).map(|it| &it.1);
                if earlier
                    .or(self.known.subst.get(var))
                    .is_none_or(|&it| egraph.find(it) == egraph.find(class))
                {
                    self.bound.push((var, class));
                    self.next();
                    self.bound.pop();
                }
                return;
            }
        };
        if wanted.op == Operator::Values && egraph.id_to_node(class).op.is_value() {
            return self.member(wanted, &Node::new(Operator::Values, &[class]));
        }
        let (mut classes, mut index): (Ids, usize) = (smallvec![class], 0);
        while let Some(&class) = classes.get(index) {
            index += 1;
            for node in &egraph[class].nodes {
                match (node.op, &node.children[..]) {
                    (Operator::Values, &[value]) if wanted.op.is_value() => self.part(at, value),
                    (Operator::Same, &[term]) => classes.extend((!classes.contains(&term)).then_some(term)),
                    _ => self.member(wanted, node),
                }
            }
        }
    }

    fn member(&mut self, wanted: &Node, node: &Node) {
        if self.found.len() >= self.limit || Family::of(wanted.op) != Family::of(node.op) {
            return;
        }
        if wanted.op == Operator::Case {
            return self.arms(wanted, node);
        }
        if holes::has_label_holes(wanted.op) {
            return self.fields(wanted, node);
        }
        self.attempt(|it| {
            let is_same = match (Name::of(wanted.op).filter(|name| name.is_hole()), Name::of(node.op)) {
                (Some(hole), Some(name)) => name.put_in(wanted.op) == node.op && it.known.bind_name(hole, name),
                _ => {
                    wanted.op == node.op
                        || matches!((wanted.op, node.op), (Operator::Global(a), Operator::Forced(b)) if a == b)
                }
            };
            is_same && it.children(wanted, node)
        });
    }

    fn children(&mut self, wanted: &Node, node: &Node) -> bool {
        match wanted.op {
            Operator::Literal(_) | Operator::Prim(_) => self.list(&wanted.children, &node.children),
            _ => lists(wanted).into_iter().zip(lists(node)).all(|(parts, classes)| self.list(parts, classes)),
        }
    }

    /// Goes on with the pairs that `bind` adds, unless it fails, and then forgets what it has bound.
    fn attempt(&mut self, bind: impl FnOnce(&mut Self) -> bool) {
        let (names, rests, waiting) = (self.known.names.len(), self.known.rests.len(), self.pending.len());
        if bind(self) {
            self.pending[waiting..].reverse();
            self.next();
        }
        self.known.names.truncate(names);
        self.known.rests.truncate(rests);
        self.pending.truncate(waiting);
    }

    /// Pairs the parts of a list with its classes. A rest takes those that are left over.
    fn list(&mut self, parts: &[Id], classes: &[Id]) -> bool {
        let rest =
            parts.iter().enumerate().find_map(|(at, &it)| Some((at, holes::as_rest(&self.pattern[it])?)));
        let Some((at, var)) = rest else {
            parts.iter().zip(classes).for_each(|(&part, &class)| self.pending.push((part, class)));
            return parts.len() == classes.len();
        };
        let Some(count) = (classes.len() + 1).checked_sub(parts.len()) else { return false };
        self.pending.extend(parts[..at].iter().copied().zip(classes.iter().copied()));
        self.pending.extend(parts[at + 1..].iter().copied().zip(classes[at + count..].iter().copied()));
        self.known
            .bind_rest(var, classes[at..at + count].iter().map(|&it| (None, self.egraph.find(it))).collect())
    }

    /// Fields go by their labels, in any order.
    fn fields(&mut self, wanted: &Node, node: &Node) {
        let labelled = |node: &Node| -> Vec<(Text, Id)> {
            let labels = holes::labels_of(node.op).unwrap_or_default();
            let values = &node.children[node.children.len() - labels.len()..];
            labels.iter().copied().zip(values.iter().copied()).collect()
        };
        let (mut parts, fields) = (labelled(wanted), labelled(node));
        let subject = (wanted.children.len() > parts.len()).then(|| (wanted.children[0], node.children[0]));
        let rest = parts.iter().find_map(|part| holes::as_rest(&self.pattern[part.1]));
        parts.retain(|part| holes::as_rest(&self.pattern[part.1]).is_none());
        if rest.is_none() && parts.len() != fields.len() {
            return;
        }
        let names = |part: usize, field: usize| (Name::Label(parts[part].0), Name::Label(fields[field].0));
        let fits = |part, field| self.known.admits(names(part, field).0, names(part, field).1);
        for chosen in pairings(parts.len(), fields.len(), fits) {
            self.attempt(|it| {
                let others = (0..fields.len()).filter(|field| !chosen.contains(field));
                let others =
                    others.map(|field| (Some(fields[field].0), it.egraph.find(fields[field].1))).collect();
                let mut named = chosen.iter().enumerate().map(|(part, &field)| names(part, field));
                let values = parts.iter().zip(&chosen).map(|(part, &field)| (part.1, fields[field].1));
                it.pending.extend(subject.into_iter().chain(values));
                named.all(|(hole, name)| it.known.bind_name(hole, name))
                    && rest.is_none_or(|rest| it.known.bind_rest(rest, others))
            });
        }
    }

    /// Arms go by their constructors, in any order. Either side may write the one that is left as `else`.
    fn arms(&mut self, wanted: &Node, node: &Node) {
        let (egraph, pattern) = (self.egraph, self.pattern);
        let ((parts, subject), (branches, scrutinee)) = (wanted.split(), node.split());
        let as_arm = |node: &'a Node| match node.op {
            Operator::Arm(ctor) => Some((ctor, node.children[0], &node.children[1..])),
            _ => None,
        };
        let wanted_arm =
            |part: Id| if let ENodeOrVar::ENode(node) = &pattern[part] { as_arm(node) } else { None };
        let found_arm = |branch: Id| as_arm(egraph.id_to_node(branch));
        let (arms, default) = parts.split_at(parts.iter().filter_map(|&part| wanted_arm(part)).count());
        let fits = |part: usize, branch: usize| match (wanted_arm(arms[part]), found_arm(branches[branch])) {
            (Some((hole, ..)), Some((ctor, ..))) => self.known.admits(Name::Ctor(hole), Name::Ctor(ctor)),
            (Some((ctor, _, [])), None) => {
                let is_other =
                    |&branch: &Id| found_arm(branch).is_none_or(|it| it.0 != ctor && it.0.data == ctor.data);
                ctor.data.ctors.len() == branches.len() && branches.iter().all(is_other)
            }
            _ => false,
        };
        for chosen in pairings(arms.len(), branches.len(), fits) {
            self.attempt(|matcher| {
                matcher.pending.push((subject[0], scrutinee[0]));
                for (&part, branch) in arms.iter().zip(chosen.iter().map(|&branch| branches[branch])) {
                    let body = wanted_arm(part).filter(|_| found_arm(branch).is_none()).map(|arm| arm.1);
                    matcher.pending.push((body.unwrap_or(part), branch));
                }
                let others: Ids = (0..branches.len())
                    .filter(|it| !chosen.contains(it))
                    .map(|branch| branches[branch])
                    .collect();
                match (default, &others[..]) {
                    (&[part], &[other]) if holes::as_rest(&pattern[part]).is_none() => {
                        let (body, fields) = found_arm(other).map_or((other, &[][..]), |arm| (arm.1, arm.2));
                        matcher.pending.push((part, body));
                        !mentions(egraph, body, fields)
                    }
                    _ => matcher.list(default, &others),
                }
            });
        }
    }
}

/// A node's terms, binders and operands.
fn lists(node: &Node) -> [&[Id]; 3] {
    let (binders, operands) = node.binders_and_operands();
    [node.split().0, binders, operands]
}

/// The ways to give each of `wanted` parts a different one of `present` that it `fits`.
fn pairings(wanted: usize, present: usize, fits: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    (0..wanted).fold(vec![Vec::new()], |ways, part| {
        let longer = ways.iter().flat_map(|way| {
            let free = (0..present).filter(|it| !way.contains(it) && fits(part, *it));
            free.map(|it| [&way[..], &[it]].concat())
        });
        longer.take(PAIRINGS).collect()
    })
}

/// Whether any form of `class` holds one of the variables.
pub fn mentions<N: Analysis<Node>>(egraph: &EGraph<Node, N>, class: Id, vars: &[Id]) -> bool {
    let (mut pending, mut seen) = (vec![egraph.find(class)], FxHashSet::default());
    while let Some(class) = pending.pop().filter(|_| !vars.is_empty()) {
        if vars.contains(&class) {
            return true;
        }
        let parts = egraph[class].iter().flat_map(|node| &node.children).map(|&part| egraph.find(part));
        pending.extend(parts.filter(|&part| seen.insert(part)));
    }
    false
}
