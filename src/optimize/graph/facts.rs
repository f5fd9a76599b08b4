//! What holds of an e-class wherever it is used.

use egg::{Analysis, DidMerge, Id};
use rustc_hash::FxHashMap;

use super::language::{Node, Operator, Region};
use super::matcher::Family;
use crate::ir::{Binding, Literal, Op, Prim, Program, Term};
use crate::optimize::Stage;
use crate::optimize::analysis::range::Range;

pub type EGraph = egg::EGraph<Node, Analyser>;

#[derive(Clone, Debug)]
pub struct Analyser {
    /// Where an Int of which nothing else is known lies.
    pub unknown_int: Range,
    pub trust: Trust,
    pub stage: Stage,
    /// The first stage for which some rewrite has been put off.
    pub awaited: Option<Stage>,
    /// While the graph is saturated: the live classes that have a member of each family, as the iteration began.
    pub live: FxHashMap<Family, Vec<Id>>,
}

impl Analyser {
    pub fn put_off_until(&mut self, stage: Stage) {
        self.awaited = Some(self.awaited.map_or(stage, |awaited| awaited.min(stage)));
    }

    /// Whether this is the last round, after which no value moves into another function. If not, the graph awaits it.
    pub fn is_late(&mut self) -> bool {
        self.put_off_until(Stage::Last);
        self.stage == Stage::Last
    }
}

/// Whether every value of the program has the type that its uses assume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trust {
    Typed,
    /// After a coercion, or from a project's FFI, a value may have its type only where some test says so.
    Coerced,
}

impl Trust {
    /// Of a program as it is linked, since the optimizer drops coercions.
    pub fn of(program: &Program) -> Trust {
        let mut is_coerced = !program.project_ffi.is_empty();
        for term in program.bindings.values().filter_map(Binding::term) {
            term.walk(&mut |term| is_coerced |= matches!(term, Term::Op(Op::Coerce, _)));
        }
        if is_coerced { Trust::Coerced } else { Trust::Typed }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// One more than the number of a value's innermost variable, so 0 if it is closed. It is the least among the
    /// members, and only those that have it are in scope at every use.
    pub level: u32,
    /// How many classes there were when the value was first made.
    pub born: u32,
    pub range: Option<Range>,
    /// It is or holds a closure or a total call, which needs a run-time form before it is extracted.
    pub has_code: bool,
    /// That form, once it is made.
    pub opened: Option<Id>,
    /// Outside its lambdas it reads a binding that may not be initialised yet.
    pub reads_early: bool,
    /// It could raise, and stands in an operand that may be skipped, so it is not computed beforehand for that use.
    pub is_confined: bool,
    /// It stands for one evaluation, and is made in the lambda and the loop where the source makes it.
    pub has_identity: bool,
    /// The branch in which it was made.
    pub region: Region,
    /// The chosen term needs it, or a rule has made it from one that is needed.
    pub is_live: bool,
    /// A rule has matched it, and has not settled the matter by leaving only the better side.
    pub has_match: bool,
    /// How often a union has narrowed its range.
    narrowings: u8,
}

impl Facts {
    /// For a new class with the same node as `other`'s: all that holds of that, but for where it was made.
    pub fn like(&self, other: &Facts) -> Facts {
        Facts { born: self.born, region: self.region, is_confined: self.is_confined, ..*other }
    }
}

/// Whether the primitive could raise if a coercion had given an operand the wrong type. A range proves an Int.
pub fn may_raise(graph: &EGraph, prim: Prim, operands: &[Id]) -> bool {
    graph.analysis.trust == Trust::Coerced
        && prim.needs_types()
        && !(prim.takes_ints() && operands.iter().all(|&id| graph[id].data.range.is_some()))
}

impl Analysis<Node> for Analyser {
    type Data = Facts;

    fn make(graph: &mut EGraph, node: &Node, id: Id) -> Facts {
        let mut facts = Facts { born: usize::from(id) as u32, ..Facts::default() };
        match node.op {
            Operator::Var(number) => facts.level = number + 1,
            Operator::Literal(Literal::Int(value)) => facts.range = Some(Range::exactly(value)),
            Operator::Forced(_) => facts.reads_early = true,
            Operator::Prim(_) | Operator::Closure(_) | Operator::Apply => {
                facts.has_code = !matches!(node.op, Operator::Prim(_));
                let mut ranges = [None; 2];
                for (index, &child) in node.children.iter().enumerate() {
                    let child = &graph[child].data;
                    facts.level = facts.level.max(child.level);
                    facts.has_code |= child.has_code;
                    facts.reads_early |= child.reads_early && !matches!(node.op, Operator::Closure(_));
                    if let Some(slot) = ranges.get_mut(index) {
                        *slot = child.range;
                    }
                }
                if let Operator::Prim(prim) = node.op {
                    facts.range = Range::of_prim(prim, |index| ranges[index], graph.analysis.unknown_int);
                }
            }
            _ => {}
        }
        facts
    }

    fn merge(&mut self, into: &mut Facts, other: Facts) -> DidMerge {
        let range = match (into.range, other.range) {
            // Only an unsound rule empties a range, or narrows one without end.
            (Some(a), Some(b)) if a.meet(b).is_empty() || into.narrowings == u8::MAX => Some(a),
            (Some(a), Some(b)) => Some(a.meet(b)),
            // A range proves an Int, which a coerced value may be only behind the other side's test.
            _ if self.trust == Trust::Coerced => None,
            (a, b) => a.or(b),
        };
        let merged = Facts {
            level: into.level.min(other.level),
            born: into.born.min(other.born),
            range,
            has_code: into.has_code | other.has_code,
            opened: into.opened.or(other.opened),
            reads_early: into.reads_early | other.reads_early,
            is_confined: into.is_confined | other.is_confined,
            has_identity: into.has_identity | other.has_identity,
            region: into.region,
            is_live: into.is_live | other.is_live,
            has_match: into.has_match | other.has_match,
            narrowings: into.narrowings.saturating_add(u8::from(range != into.range)),
        };
        let inherited = |facts: &Facts| (facts.level, facts.range, facts.has_code, facts.reads_early);
        let changed =
            DidMerge(inherited(&merged) != inherited(into), inherited(&merged) != inherited(&other));
        *into = merged;
        changed
    }
}
