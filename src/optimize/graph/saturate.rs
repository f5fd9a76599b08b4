//! Runs the rules about values in egg's `Runner`.
//!
//! As a node is made, only the first rule that matches its defining form fires. Here every rule meets every
//! member of every class, and extraction picks among the results.

use std::time::Duration;

use egg::{
    Applier, ENodeOrVar, Id, Language, Pattern, PatternAst, Rewrite, Runner, SimpleScheduler, Subst, Symbol,
};
use smallvec::SmallVec;

use super::facts::{Analyser, EGraph};
use super::language::{Node, Operator, Region};
use crate::ir::{Literal, Purity, fold};
use crate::optimize::analysis::range::Range;
use crate::optimize::build::Built;
use crate::optimize::rules::{Condition, Evidence, Native, Replacement, RuleSet};

const ITERATIONS: usize = 2;
/// The graph may grow by this many nodes for each that it has.
const GROWTH: usize = 2;

pub struct Saturator {
    rewrites: Vec<Rewrite<Node, Analyser>>,
    /// Each rewrite's position in the rule set.
    origins: Vec<usize>,
}

impl Saturator {
    pub fn new(rules: &RuleSet) -> Self {
        let mut saturator = Saturator { rewrites: Vec::new(), origins: Vec::new() };
        for (position, rule) in rules.patterns() {
            let (Replacement::Pattern(right), Some(ENodeOrVar::ENode(root))) =
                (&rule.replacement, rule.search.last())
            else {
                continue;
            };
            let is_first_order = |part: &ENodeOrVar<Node>| {
                !matches!(part, ENodeOrVar::ENode(Node { op: Operator::Global(_), .. }))
            };
            if !root.op.is_value()
                || !matches!(right.last(), Some(ENodeOrVar::ENode(node)) if !node.is_leaf())
                || !right.iter().all(is_first_order)
            {
                continue;
            }
            let applier = Checked {
                right: right.clone(),
                conditions: rule.conditions.clone(),
                folds: rules.allows(Native::FoldConstant),
            };
            if let Ok(rewrite) =
                Rewrite::new(position.to_string(), Pattern::new(rule.search.clone()), applier)
            {
                saturator.rewrites.push(rewrite);
                saturator.origins.push(position);
            }
        }
        saturator
    }

    pub fn run(&self, built: &mut Built) {
        // Only a class with several members can hold a match that was not tried when it was made.
        let has_choice = |class: &egg::EClass<Node, _>| class.len() > 1 && class.nodes[0].op.is_value();
        if !built.graph.classes().any(has_choice) {
            return;
        }
        let analyser = built.graph.analysis;
        let graph = std::mem::replace(&mut built.graph, EGraph::new(analyser));
        let runner = Runner::<Node, Analyser>::new(analyser)
            .with_node_limit(graph.total_size() * GROWTH)
            .with_iter_limit(ITERATIONS)
            .with_time_limit(Duration::MAX)
            .with_scheduler(SimpleScheduler)
            .with_egraph(graph)
            .run(&self.rewrites);
        for (rewrite, position) in self.rewrites.iter().zip(&self.origins) {
            let applied =
                runner.iterations.iter().filter_map(|iteration| iteration.applied.get(&rewrite.name));
            built.fired[*position] += applied.sum::<usize>() as u32;
        }
        built.graph = runner.egraph;
    }
}

/// A right side that joins the matched class if the conditions hold everywhere and scoping is kept.
struct Checked {
    right: PatternAst<Node>,
    conditions: Vec<Condition>,
    folds: bool,
}

fn literal(graph: &EGraph, class: Id) -> Option<Literal> {
    graph[class]
        .iter()
        .find_map(|node| if let Operator::Literal(literal) = node.op { Some(literal) } else { None })
}

/// What holds of a class everywhere. The `Runner` works only in the last round, and cannot probe.
impl Evidence for EGraph {
    fn is_literal(&self, class: Id) -> bool {
        literal(self, class).is_some()
    }

    fn int_range(&mut self, class: Id) -> Option<Range> {
        self[class].data.range
    }

    fn unknown_int(&self) -> Range {
        self.analysis.unknown_int
    }

    fn proves_purity(&mut self, _: Id, _: usize, _: Purity) -> bool {
        false
    }

    fn is_last_round(&self) -> bool {
        true
    }
}

impl Checked {
    /// The new nodes stand in `region`, since an equal one elsewhere may be behind another test.
    fn add(&self, graph: &mut EGraph, at: Id, subst: &Subst, region: Region) -> Id {
        let node = match &self.right[at] {
            ENodeOrVar::Var(var) => return subst[*var],
            ENodeOrVar::ENode(node) if node.is_leaf() => node.clone(),
            ENodeOrVar::ENode(node) => {
                Node { region, ..node.clone().map_children(|child| self.add(graph, child, subst, region)) }
            }
        };
        let literals: Option<SmallVec<[_; 3]>> =
            node.children.iter().map(|&child| literal(graph, child)).collect();
        let folded = match (node.op, literals) {
            (Operator::Prim(prim), Some(literals)) if self.folds => fold::prim(prim, &literals),
            _ => None,
        };
        graph.add(folded.map_or(node, |literal| Node::new(Operator::Literal(literal), &[])))
    }
}

impl Applier<Node, Analyser> for Checked {
    fn apply_one(
        &self,
        graph: &mut EGraph,
        class: Id,
        subst: &Subst,
        _: Option<&PatternAst<Node>>,
        _: Symbol,
    ) -> Vec<Id> {
        let holds = self.conditions.iter().all(|condition| condition.holds(subst, graph));
        if !holds || graph[class].data.has_code || graph[class].data.is_confined {
            return Vec::new();
        }
        let right = self.add(graph, self.right.root(), subst, Region::unique(usize::from(class)));
        if graph[right].data.level == graph[class].data.level && graph.union(class, right) {
            vec![class]
        } else {
            Vec::new()
        }
    }
}
