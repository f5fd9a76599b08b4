//! Saturates a binding under the rules whose left side holds a binder or a term in an operand's place.
//!
//! ```text
//! (case (new Just n) ((Just x) BODY) (else 0))   =   (let (x n) BODY)
//! ```
//!
//! The builder's graph has no such forms, since it substitutes as it goes. So before a round, a binding in which such a
//! rule of the user's matches goes into an e-graph as it is written. A binder is the class of its variable, which makes
//! these rules first order. The rules about values and branches join in, the cheapest term comes out, and the round
//! does the substitution.

mod apply;
mod extract;
pub mod form;
mod graph;

use std::fmt;

use egg::{ENodeOrVar, Id};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::apply::Application;
use self::graph::Written;
use super::holes::Match;
use super::{PatternRule, Replacement, RuleSet};
use crate::ir::{Binding, Global, Program, Term};
use crate::optimize::Round;
use crate::optimize::extract::accounts::Accounts;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::graph::language::{Node, Operator, Region};
use crate::optimize::graph::matcher::{Family, Matcher};
use crate::optimize::settings::{Growth, SaturationLimits, Settings};

/// How many matches of one rule are tried at one node.
const MATCHES: usize = 16;
/// Shared classes are written out at each use, so a term may have this many times the nodes of its graph.
const UNSHARING: usize = 8;

/// How far a rule got in some code, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    #[default]
    NoCall,
    NoMatch,
    ConditionFails,
    LeavesScope,
    MovesEffect,
    IllFormed,
    Offered,
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Progress::NoCall => "this code does not mention all the functions of its left side",
            Progress::NoMatch => "nothing here has the shape of its left side",
            Progress::ConditionFails => "it matched, but a condition could not be proved",
            Progress::LeavesScope => "it matched, but a variable, a jump or a result would leave its scope",
            Progress::MovesEffect => "it matched, but its right side would move, repeat or drop an effect",
            Progress::IllFormed => "it matched, but its right side would have the wrong number of operands",
            Progress::Offered => "it matched, but another form was cheaper or came first",
        })
    }
}

pub struct Rewriter<'p> {
    rules: &'p RuleSet,
    program: &'p Program,
    round: Round,
    limits: SaturationLimits,
    growth: Growth,
    /// The rules that can fire in the program: the user's first, and by their names.
    usable: Vec<(usize, &'p PatternRule)>,
    /// The functions that the user's left sides call.
    curried: FxHashSet<Global>,
}

pub struct Rewritten {
    pub term: Term,
    pub growth: Bytes,
    /// The positions of the rules that led to it, outermost first.
    pub chain: Vec<usize>,
    /// One of them is a rule about a call, which is taken whatever it costs.
    pub is_demanded: bool,
}

impl<'p> Rewriter<'p> {
    pub fn new(settings: &'p Settings, program: &'p Program, round: Round) -> Self {
        let rules = &settings.rules;
        let mut usable: Vec<_> =
            rules.usable_in(program).map(|(position, rule)| (position, &**rule)).collect();
        usable.sort_by_key(|entry| (rules.is_shipped(entry.0), &rules.rules[entry.0].name));
        let own = usable.iter().filter(|entry| !rules.is_shipped(entry.0));
        let curried = own.flat_map(|entry| &entry.1.form().called).map(|call| call.0).collect();
        Rewriter {
            rules,
            program,
            round,
            limits: settings.saturation,
            growth: settings.growth,
            usable,
            curried,
        }
    }

    /// The user's rules, each with whether `term` mentions all that its left side names.
    fn own_rules(&self, term: &Term) -> impl Iterator<Item = (usize, &'p PatternRule, bool)> {
        let mut mentioned = FxHashSet::default();
        term.for_each_global(&mut |global| mentioned.extend([global]));
        self.usable.iter().filter(|entry| !self.rules.is_shipped(entry.0)).map(move |&(position, rule)| {
            let mut has_all = true;
            rule.left.body.for_each_global(&mut |global| has_all &= mentioned.contains(&global));
            (position, rule, has_all)
        })
    }

    /// How far each of the user's rules gets in `term`.
    pub fn progress(&self, term: &Term) -> Vec<(usize, Progress)> {
        let mut graph = Written::new(Some(self.program));
        graph.add_term(term, &self.curried);
        graph.egraph.rebuild();
        let mut furthest = |rule| {
            let found: Vec<_> = Roots::of(&graph).matches(rule).collect();
            let outcome =
                |(_, found)| Application { rewriter: self, graph: &mut graph, rule, found }.right_side();
            found.into_iter().map(outcome).map(|it| it.err().unwrap_or(Progress::Offered)).max()
        };
        let of_rule = |(position, rule, has_all)| {
            (position, if has_all { furthest(rule).unwrap_or(Progress::NoMatch) } else { Progress::NoCall })
        };
        self.own_rules(term).map(of_rule).collect()
    }

    /// Rewrites the bindings that are new to the rules. Only a rule about a call may take one past its budget.
    pub fn run(&self, changed: &FxHashSet<Global>, accounts: &Accounts) -> Vec<(Global, Rewritten)> {
        if !self.usable.iter().any(|entry| entry.1.needs_written_code && !self.rules.is_shipped(entry.0)) {
            return Vec::new();
        }
        let is_due = |name| self.round.is_first() || self.round.is_last() || changed.contains(name);
        let due: Vec<_> = self.program.bindings.iter().filter(|entry| is_due(entry.0)).collect();
        let rewrite = |(&name, binding): (&Global, &Binding)| {
            let rewritten = self.rewrite(binding.term()?)?;
            let fits = size::of_term(&rewritten.term) <= self.growth.budget(accounts.of(name));
            (fits || rewritten.growth == 0 || rewritten.is_demanded).then_some((name, rewritten))
        };
        due.into_par_iter().filter_map(rewrite).collect()
    }

    /// `None` unless the term is the better for a rule of the user's.
    fn rewrite(&self, term: &Term) -> Option<Rewritten> {
        let hopeful: Vec<_> = self.own_rules(term).filter(|it| it.2 && it.1.needs_written_code).collect();
        if hopeful.is_empty() {
            return None;
        }
        let mut graph = Written::new(Some(self.program));
        let root = graph.add_term(term, &self.curried);
        graph.egraph.rebuild();
        let roots = Roots::of(&graph);
        if hopeful.iter().all(|entry| roots.matches(entry.1).next().is_none()) {
            return None;
        }
        let (firings, replaced) = self.saturate(&mut graph);
        let nodes = UNSHARING * (term.size() + graph.egraph.total_size());
        let (cheapest, taken) = extract::term(&graph, graph.egraph.find(root), &replaced, nodes)?;
        let chain: Vec<usize> = taken.iter().map(|same| firings[&same.region]).collect();
        let is_demanded = chain.iter().any(|&position| self.is_demanded(position));
        let is_own = chain.iter().any(|&position| !self.rules.is_shipped(position));
        is_own.then_some(Rewritten {
            growth: (size::of_term(&cheapest) - size::of_term(term)).max(0),
            term: cheapest,
            chain,
            is_demanded,
        })
    }

    fn is_demanded(&self, position: usize) -> bool {
        let rule = self.rules.rules[position].pattern.as_deref();
        !self.rules.is_shipped(position)
            && rule.is_some_and(|it| !it.is_two_way && !it.form().called.is_empty())
    }

    /// A right side joins its class under a `Same` node, whose region tells the rule. Also gives the classes that a
    /// rule about a call has matched.
    fn saturate(&self, graph: &mut Written<'p>) -> (FxHashMap<Region, usize>, FxHashSet<Id>) {
        let limit = graph.egraph.total_size().saturating_mul(2).saturating_add(self.limits.nodes);
        let (mut firings, mut replaced) = (FxHashMap::default(), FxHashSet::default());
        let mut tried = FxHashSet::default();
        let is_active = |entry: &&(usize, &PatternRule)| {
            entry.1.needs_written_code || !matches!(entry.1.replacement, Replacement::Code { .. })
        };
        for _ in 0..self.limits.iterations {
            let (roots, mut news) = (Roots::of(graph), Vec::new());
            for &(position, rule) in self.usable.iter().filter(is_active) {
                let found = roots.matches(rule).filter(|it| tried.insert((position, it.clone())));
                news.extend(found.map(|found| (position, rule, found)));
            }
            let known = graph.egraph.total_size();
            for (position, rule, (class, found)) in news {
                if graph.egraph.total_size() < limit
                    && let Ok(right) = (Application { rewriter: self, graph, rule, found }).right_side()
                    && right != class
                {
                    let region = Region::unique(Id::from(firings.len()));
                    firings.insert(region, position);
                    let same = graph.egraph.add(Node { region, ..Node::new(Operator::Same, &[right]) });
                    graph.egraph.union(class, same);
                    replaced.extend(self.is_demanded(position).then_some(class));
                }
            }
            graph.egraph.rebuild();
            if graph.egraph.total_size() == known || graph.egraph.total_size() >= limit {
                break;
            }
        }
        (firings, replaced)
    }
}

/// The nodes of a graph by their family, in the order of their classes, so that a rule meets only those of its root.
struct Roots<'g, 'p> {
    graph: &'g Written<'p>,
    by_family: FxHashMap<Family, Vec<(Id, &'g Node)>>,
}

impl<'g, 'p> Roots<'g, 'p> {
    fn of(graph: &'g Written<'p>) -> Self {
        let mut classes: Vec<_> = graph.egraph.classes().collect();
        classes.sort_unstable_by_key(|class| class.id);
        let mut by_family = FxHashMap::<_, Vec<_>>::default();
        for class in classes {
            class
                .iter()
                .for_each(|node| by_family.entry(Family::of(node.op)).or_default().push((class.id, node)));
        }
        Roots { graph, by_family }
    }

    fn matches(&self, rule: &PatternRule) -> impl Iterator<Item = (Id, Match)> {
        let pattern = &rule.form().left.pattern;
        let nodes = match pattern.last() {
            Some(ENodeOrVar::ENode(root)) => self.by_family.get(&Family::of(root.op)),
            _ => None,
        };
        nodes.into_iter().flatten().flat_map(move |&(class, node)| {
            let ways = Matcher::new(&self.graph.egraph, pattern, MATCHES).node(node);
            ways.into_iter().map(move |way| (class, way))
        })
    }
}
