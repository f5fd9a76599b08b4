//! The live nodes of a function's term, as a tree of the points at which a value can be computed.

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::liveness::Liveness;
use super::view::View;
use crate::ir::Label;
use crate::optimize::graph::language::{Ids, Operator};
use crate::optimize::limits::COPIED_BRANCHES;

/// A live term node. Points are numbered in preorder.
pub struct Point {
    pub class: Id,
    pub op: Operator,
    pub binders: Ids,
    pub operands: Ids,
    /// In the order in which they run.
    pub children: SmallVec<[usize; 2]>,
    /// The values bound just before it, last first.
    pub lets: Ids,
    pub parent: usize,
    /// The last point of its subtree.
    last: usize,
    pub enclosing_loop: Option<usize>,
}

/// The points of the function whose body is `body`, and how many statements were left out as dead.
pub fn of(view: &View, liveness: &Liveness, body: Id) -> (Vec<Point>, u32) {
    let mut tree = Tree { view, liveness, points: Vec::new(), jumped_to: FxHashSet::default(), dropped: 0 };
    tree.point(body, None, 0);
    find_loops(&mut tree.points);
    (tree.points, tree.dropped)
}

/// Notes the loop that repeats each point. The branches by which a loop ends run once, so they are not in it.
fn find_loops(points: &mut [Point]) {
    if !points.iter().any(|point| matches!(point.op, Operator::Loop(..))) {
        return;
    }
    // By point: the innermost point around it that a jump below it leads to.
    let (mut resumes, mut targets) = (vec![None; points.len()], FxHashMap::default());
    for (index, point) in points.iter().enumerate() {
        match point.op {
            Operator::Join(label) | Operator::Loop(label, _) => targets.extend([(label, index)]),
            Operator::Jump(label) => {
                let (target, mut at) = (targets[&label], index);
                while at != target && resumes[at] != Some(target) {
                    resumes[at] = resumes[at].max(Some(target));
                    at = points[at].parent;
                }
            }
            _ => {}
        }
    }
    // By point: the innermost statement that it is part of, after which the code around that goes on.
    let mut statements = vec![0; points.len()];
    for index in 1..points.len() {
        let (at, parent) = (points[index].parent, &points[points[index].parent]);
        let is_first = parent.op == Operator::LetValues && parent.children[0] == index;
        statements[index] = if is_first { index } else { statements[at] };
        let mut around = if let Operator::Loop(..) = parent.op { Some(at) } else { parent.enclosing_loop };
        while let Some(head) = around.filter(|&head| statements[index] <= head && resumes[index] < Some(head))
        {
            around = points[head].enclosing_loop;
        }
        points[index].enclosing_loop = around;
    }
}

struct Tree<'a, 'g, 'p> {
    view: &'a View<'g>,
    liveness: &'a Liveness<'a, 'g, 'p>,
    points: Vec<Point>,
    jumped_to: FxHashSet<Label>,
    dropped: u32,
}

impl Tree<'_, '_, '_> {
    /// Adds the live nodes of a term, and returns the first one's number.
    fn point(&mut self, id: Id, receivers: Option<&[Id]>, parent: usize) -> usize {
        let id = self.view.term(id);
        let node = self.view.node(id);
        let (terms, (binders, operands)) = (node.split().0, node.binders_and_operands());
        if node.op == Operator::LetValues && !self.liveness.is_needed(id) {
            self.dropped += 1;
            return self.point(terms[1], receivers, parent);
        }
        let live = |values: &[Id], receivers: &[Id]| -> Ids {
            values
                .iter()
                .zip(receivers)
                .filter(|pair| self.liveness.is_needed(*pair.1))
                .map(|pair| *pair.0)
                .collect()
        };
        let is_positional = matches!(node.op, Operator::Arm(_))
            || node.op == Operator::LetValues && binders.len() > 1 && self.is_statement(terms[0]);
        let kept = if is_positional { binders.into() } else { live(binders, binders) };
        let operands = match (node.op, receivers) {
            (Operator::Values, Some(receivers)) => live(operands, receivers),
            (Operator::Loop(..), _) => live(operands, binders),
            (Operator::Jump(label), _) => {
                self.jumped_to.insert(label);
                live(operands, self.liveness.params(label))
            }
            _ => operands.into(),
        };
        let index = self.points.len();
        let (children, lets) = (SmallVec::new(), Ids::new());
        self.points.push(Point {
            class: id,
            op: node.op,
            binders: kept,
            operands,
            children,
            lets,
            parent,
            last: index,
            enclosing_loop: None,
        });

        let child = |this: &mut Self, term, receivers| {
            let child = this.point(term, receivers, index);
            this.points[index].children.push(child);
        };
        match node.op {
            Operator::LetValues => {
                child(self, terms[0], Some(binders));
                child(self, terms[1], receivers);
            }
            Operator::Join(label) => {
                child(self, terms[1], receivers);
                if self.jumped_to.remove(&label) {
                    child(self, terms[0], receivers);
                }
            }
            _ => terms.iter().for_each(|&term| child(self, term, receivers)),
        }
        self.points[index].last = self.points.len() - 1;
        index
    }

    fn is_statement(&self, term: Id) -> bool {
        matches!(self.view.node(term).op, Operator::Call | Operator::Op(_))
    }
}

/// The lowest point above all of `uses`, which are sorted.
pub fn ancestor(uses: &[usize], points: &[Point]) -> usize {
    let mut point = uses[0];
    while points[point].last < uses[uses.len() - 1] {
        point = points[point].parent;
    }
    point
}

/// Adds a place, with its number of uses, for each branch that needs the value. Fails if there are too many.
pub fn split(
    uses: &[usize],
    is_dear: bool,
    points: &[Point],
    places: &mut SmallVec<[(usize, usize); COPIED_BRANCHES]>,
) -> bool {
    let at = ancestor(uses, points);
    let point = &points[at];
    if uses[0] != at && matches!(point.op, Operator::If | Operator::Case) {
        let branch_of = |used: &usize| point.children.partition_point(|child| child <= used);
        let groups: SmallVec<[_; COPIED_BRANCHES]> =
            uses.chunk_by(|a, b| branch_of(a) == branch_of(b)).collect();
        if is_dear || groups.len() < point.children.len() {
            return groups.into_iter().all(|group| split(group, is_dear, points, places));
        }
    }
    places.push((at, uses.len()));
    places.len() <= COPIED_BRANCHES
}
