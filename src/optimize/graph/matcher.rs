//! Matches a pattern against every member of a class. egg's own matcher needs a rebuilt graph, and this one also
//! serves while the graph is being built.

use egg::{ENodeOrVar, Id, Language, PatternAst, Subst};
use smallvec::SmallVec;

use super::facts::EGraph;
use super::language::{Node, Operator};

pub struct Matcher<'a> {
    egraph: &'a EGraph,
    pattern: &'a PatternAst<Node>,
    /// The parts of the pattern that are still to be matched, each with its class.
    pending: SmallVec<[(Id, Id); 8]>,
    found: Matches,
    limit: usize,
}

pub type Matches = SmallVec<[Subst; 1]>;

impl<'a> Matcher<'a> {
    /// It finds at most `limit` matches.
    pub fn new(egraph: &'a EGraph, pattern: &'a PatternAst<Node>, limit: usize) -> Self {
        Matcher { egraph, pattern, pending: SmallVec::new(), found: Matches::new(), limit }
    }

    /// The ways in which the part `at` matches `class`, given `subst`.
    pub fn class(mut self, at: Id, class: Id, subst: Subst) -> Matches {
        self.part(at, class, subst);
        self.found
    }

    /// The ways in which the whole pattern matches a node that need not be in the graph.
    pub fn node(mut self, node: &Node) -> Matches {
        if let Some(ENodeOrVar::ENode(root)) = self.pattern.last() {
            self.member(root, node, &Subst::default());
        }
        self.found
    }

    fn next(&mut self, subst: Subst) {
        match self.pending.pop() {
            None => self.found.push(subst),
            Some((at, class)) => {
                self.part(at, class, subst);
                self.pending.push((at, class));
            }
        }
    }

    fn part(&mut self, at: Id, class: Id, mut subst: Subst) {
        let (egraph, pattern) = (self.egraph, self.pattern);
        let wanted = match &pattern[at] {
            ENodeOrVar::ENode(wanted) => wanted,
            ENodeOrVar::Var(var) => {
                if subst.insert(*var, class).is_none_or(|earlier| egraph.find(earlier) == egraph.find(class))
                {
                    self.next(subst);
                }
                return;
            }
        };
        for node in &egraph[class].nodes {
            match (node.op, &node.children[..]) {
                (Operator::Values, &[value]) if wanted.op.is_value() => self.part(at, value, subst.clone()),
                (Operator::Same, &[term]) => {
                    egraph[term].iter().for_each(|node| self.member(wanted, node, &subst))
                }
                _ => self.member(wanted, node, &subst),
            }
        }
    }

    fn member(&mut self, wanted: &Node, node: &Node, subst: &Subst) {
        let is_forced = matches!((wanted.op, node.op), (Operator::Global(a), Operator::Forced(b)) if a == b);
        if self.found.len() < self.limit && (wanted.matches(node) || is_forced) {
            let waiting = self.pending.len();
            self.pending.extend(wanted.children.iter().copied().zip(node.children.iter().copied()).rev());
            self.next(subst.clone());
            self.pending.truncate(waiting);
        }
    }
}
