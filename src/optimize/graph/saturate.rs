//! Runs the pattern rules in egg's `Runner`, until none adds anything or a limit is reached.
//!
//! ```text
//! (int.sub (int.add x y) (int.add y x))   =   (int.sub (int.add x y) (int.add x y))   =   0
//! ```
//!
//! Every rule meets every member of every live class, so their order does not matter. What extraction then picks is
//! the next round's input, where it meets the inliner and the folds.

use std::time::Duration;

use egg::{
    Applier, BackoffScheduler, ENodeOrVar, Id, PatternAst, Rewrite, Runner, SearchMatches, Searcher, Subst,
    Symbol,
};
use rustc_hash::FxHashMap;
use serde::Serialize;
use smallvec::SmallVec;

use super::facts::{Analyser, EGraph, Facts, Trust, may_raise};
use super::language::{Ids, Node, Operator, Region};
use super::matcher::{Family, Matcher};
use crate::ir::{Literal, Prim, Purity, fold};
use crate::optimize::analysis::range::Range;
use crate::optimize::limits::{BACK_OFF_MATCHES, BAN_ITERATIONS};
use crate::optimize::rules::holes::Match;
use crate::optimize::rules::{Evidence, Native, Pattern, RuleIndex};
use crate::optimize::settings::{SaturationLimits, Settings};

/// Why a graph stopped growing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StopReason {
    #[default]
    Saturated,
    NodeLimit,
    IterationLimit,
}

impl std::fmt::Display for StopReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            StopReason::Saturated => "saturated",
            StopReason::NodeLimit => "node limit",
            StopReason::IterationLimit => "iteration limit",
        })
    }
}

pub struct Saturator {
    rewrites: Vec<Rewrite<Node, Analyser>>,
    /// Each rewrite's position in the rule set.
    positions: Vec<usize>,
    limits: SaturationLimits,
}

impl Saturator {
    pub fn new(settings: &Settings, index: &RuleIndex) -> Self {
        let rules = settings.rules.rules();
        let mut positions: Vec<usize> = index.by_operator.values().flatten().map(|entry| entry.0).collect();
        positions.extend(
            Fold::ALL
                .map(Fold::rule)
                .into_iter()
                .filter(|&rule| settings.rules.allows(rule))
                .map(|rule| rule as usize),
        );
        positions.sort_by_key(|&position| &rules[position].name);
        let rewrite = |&position: &usize| {
            let rule = &rules[position];
            let rewrite =
                match (&rule.pattern, Fold::ALL.into_iter().find(|fold| fold.rule() as usize == position)) {
                    (Some(pattern), _) => {
                        Rewrite::new(&rule.name, Equation(pattern.clone()), Equation(pattern.clone()))
                    }
                    (None, Some(fold)) => Rewrite::new(&rule.name, fold, fold),
                    (None, None) => unreachable!("the other native rules need the builder"),
                };
            rewrite.expect("no applier asks for a variable")
        };
        Saturator {
            rewrites: positions.iter().map(rewrite).collect(),
            positions,
            limits: settings.saturation,
        }
    }

    /// `fired` counts by the rules' positions.
    pub fn run(&self, egraph: &mut EGraph, fired: &mut [u32]) -> StopReason {
        let (analyser, nodes) = (egraph.analysis.clone(), egraph.total_size());
        let scheduler = BackoffScheduler::default()
            .with_initial_match_limit(BACK_OFF_MATCHES + nodes)
            .with_ban_length(BAN_ITERATIONS);
        let runner = Runner::<Node, Analyser>::new(analyser.clone())
            .with_node_limit(nodes.saturating_add(self.limits.nodes))
            .with_iter_limit(self.limits.iterations)
            .with_time_limit(Duration::MAX)
            .with_scheduler(scheduler)
            .with_hook(|runner| {
                runner.egraph.analysis.live = live_classes(&runner.egraph);
                Ok(())
            })
            .with_egraph(std::mem::replace(egraph, EGraph::new(analyser)));
        // No limit counts time, and starting egg's real clock takes as long as compiling a small program.
        let runner = quanta::with_clock(&quanta::Clock::mock().0, || runner.run(&self.rewrites));
        for (name, &count) in runner.iterations.iter().flat_map(|iteration| &iteration.applied) {
            let index = self.rewrites.iter().position(|rewrite| rewrite.name == *name);
            fired[self.positions[index.expect("only these were applied")]] += count as u32;
        }
        *egraph = runner.egraph;
        match runner.stop_reason {
            Some(egg::StopReason::NodeLimit(_)) => StopReason::NodeLimit,
            Some(egg::StopReason::IterationLimit(_)) => StopReason::IterationLimit,
            _ => StopReason::Saturated,
        }
    }
}

fn live_classes(egraph: &EGraph) -> FxHashMap<Family, Vec<Id>> {
    let mut live: Vec<_> = egraph.classes().filter(|class| class.data.is_live).collect();
    live.sort_unstable_by_key(|class| class.id);
    let mut by_family: FxHashMap<Family, Vec<Id>> = FxHashMap::default();
    for class in live {
        for member in class.iter() {
            let classes = by_family.entry(Family::of(member.op)).or_default();
            classes.extend((classes.last() != Some(&class.id)).then_some(class.id));
        }
    }
    by_family
}

fn literal(egraph: &EGraph, class: Id) -> Option<Literal> {
    egraph[class]
        .iter()
        .find_map(|node| if let Operator::Literal(literal) = node.op { Some(literal) } else { None })
}

/// What holds of a class everywhere. The `Runner` cannot probe.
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

    fn is_last_round(&mut self) -> bool {
        self.analysis.is_late()
    }
}

/// The native rules that turn a primitive into a literal.
#[derive(Clone, Copy)]
enum Fold {
    Constants,
    Ranges,
}

impl Fold {
    const ALL: [Fold; 2] = [Fold::Constants, Fold::Ranges];

    fn rule(self) -> Native {
        match self {
            Fold::Constants => Native::FoldConstant,
            Fold::Ranges => Native::FoldRange,
        }
    }

    fn result(self, egraph: &EGraph, class: Id) -> Option<Literal> {
        let of_member = |node: &Node| match (self, node.op, &node.children[..]) {
            (Fold::Constants, Operator::Prim(prim), operands) => {
                let literals = operands.iter().map(|&operand| literal(egraph, operand));
                fold::prim(prim, &literals.collect::<Option<SmallVec<[_; 3]>>>()?)
            }
            (Fold::Ranges, Operator::Prim(prim @ (Prim::IntLt | Prim::IntLe | Prim::Eq)), &[a, b]) => {
                let ranges = [a, b].map(|operand| egraph[operand].data.range);
                Range::decide(prim, ranges, egraph.analysis.unknown_int).map(Literal::Boolean)
            }
            _ => None,
        };
        egraph[class].iter().find_map(of_member).filter(|_| literal(egraph, class).is_none())
    }
}

impl Searcher<Node, Analyser> for Fold {
    fn search_eclass_with_limit(
        &self,
        egraph: &EGraph,
        eclass: Id,
        _: usize,
    ) -> Option<SearchMatches<'_, Node>> {
        self.result(egraph, eclass).map(|_| SearchMatches {
            eclass,
            substs: vec![Subst::default()],
            ast: None,
        })
    }

    fn search_with_limit(&self, egraph: &EGraph, limit: usize) -> Vec<SearchMatches<'_, Node>> {
        let prims = egraph.analysis.live.iter().filter(|entry| matches!(entry.0, Family::Prim(_)));
        let live = prims.flat_map(|entry| entry.1);
        live.filter_map(|&class| self.search_eclass(egraph, class)).take(limit).collect()
    }

    fn vars(&self) -> Vec<egg::Var> {
        Vec::new()
    }
}

impl Applier<Node, Analyser> for Fold {
    fn apply_one(
        &self,
        egraph: &mut EGraph,
        class: Id,
        _: &Subst,
        _: Option<&PatternAst<Node>>,
        _: Symbol,
    ) -> Vec<Id> {
        let Some(result) = self.result(egraph, class) else { return Vec::new() };
        let result = egraph.add(Node::new(Operator::Literal(result), &[]));
        egraph.union(class, result);
        vec![class]
    }
}

/// A pattern rule about a value or a branch. Its right side joins the class if its conditions hold everywhere.
struct Equation(Pattern);

impl Searcher<Node, Analyser> for Equation {
    fn search_eclass_with_limit(
        &self,
        egraph: &EGraph,
        eclass: Id,
        limit: usize,
    ) -> Option<SearchMatches<'_, Node>> {
        let pattern = &self.0.search;
        let found = Matcher::new(egraph, pattern, limit).class(pattern.root(), eclass, Match::default());
        let substs: Vec<Subst> = found.into_iter().map(|found| found.subst).collect();
        (!substs.is_empty()).then(|| SearchMatches { eclass, substs, ast: None })
    }

    fn search_with_limit(&self, egraph: &EGraph, mut limit: usize) -> Vec<SearchMatches<'_, Node>> {
        let Some(ENodeOrVar::ENode(root)) = self.0.search.last() else { return Vec::new() };
        let live = egraph.analysis.live.get(&Family::of(root.op)).into_iter().flatten().copied();
        let search = |class| {
            let found = self.search_eclass_with_limit(egraph, class, limit)?;
            limit = limit.saturating_sub(found.substs.len());
            Some(found)
        };
        live.filter_map(search).collect()
    }

    fn vars(&self) -> Vec<egg::Var> {
        Vec::new()
    }
}

impl Applier<Node, Analyser> for Equation {
    fn apply_one(
        &self,
        egraph: &mut EGraph,
        class: Id,
        subst: &Subst,
        _: Option<&PatternAst<Node>>,
        _: Symbol,
    ) -> Vec<Id> {
        let (rule, known) = (&*self.0, Match::from(subst.clone()));
        // A `Subst` has no room for labels or lists, so they are found again.
        let found = match rule.has_holes {
            true if egraph[class].data.has_identity => None,
            true => Matcher::new(egraph, &rule.search, 1).class(rule.search.root(), class, known).pop(),
            false => Some(known),
        };
        let Some((right, subst)) = &found.and_then(|found| rule.right_side(found)) else { return Vec::new() };
        let leaves_its_guard = |&var: &egg::Var| {
            egraph.analysis.trust == Trust::Coerced
                && !egraph[subst[var]].iter().any(|node| node.op.is_leaf())
        };
        // A literal is its own best form, and rules could find forms of one without end.
        if literal(egraph, class).is_some()
            || rule.unguarded.iter().any(leaves_its_guard)
            || !rule.conditions.iter().all(|condition| condition.holds(subst, egraph))
        {
            return Vec::new();
        }
        let (facts, is_term) = (egraph[class].data, !egraph[class].nodes[0].op.is_value());
        let mut side = RightSide { egraph, pattern: right, subst, facts };
        let mut right = side.add(right.root(), is_term);
        if is_term && egraph.find(right) != egraph.find(class) {
            let region = Region::unique(Id::from(facts.born as usize));
            right = egraph.add(Node { region, ..Node::new(Operator::Same, &[right]) });
        }
        if egraph.union(class, right) { vec![class] } else { Vec::new() }
    }
}

struct RightSide<'a> {
    egraph: &'a mut EGraph,
    pattern: &'a PatternAst<Node>,
    subst: &'a Subst,
    /// Of the class that has matched.
    facts: Facts,
}

impl RightSide<'_> {
    fn add(&mut self, at: Id, is_term: bool) -> Id {
        let class = match &self.pattern[at] {
            ENodeOrVar::Var(var) => self.subst[*var],
            ENodeOrVar::ENode(node) => {
                let terms = node.split().0.len();
                let children =
                    node.children.iter().enumerate().map(|(index, &child)| self.add(child, index < terms));
                let children: Ids = children.collect();
                self.node(Node::new(node.op, &children))
            }
        };
        if is_term && self.egraph[class].nodes[0].op.is_value() {
            self.node(Node::new(Operator::Values, &[class]))
        } else {
            class
        }
    }

    /// A node that could raise stands in the matched class's branch, since an equal one may be behind another test.
    fn node(&mut self, mut node: Node) -> Id {
        let is_global = matches!(node.op, Operator::Global(_));
        if matches!(node.op, Operator::Prim(prim) if may_raise(self.egraph, prim, &node.children)) {
            node.region = self.facts.region;
        }
        let known = self.egraph.nodes().len();
        let id = self.egraph.add(node);
        let facts = &mut self.egraph[id].data;
        facts.is_live = true;
        if usize::from(id) >= known {
            facts.region = self.facts.region;
            facts.is_confined = self.facts.is_confined;
            facts.reads_early |= is_global;
        }
        id
    }
}
