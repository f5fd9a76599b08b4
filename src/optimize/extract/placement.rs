//! Decides where each value of a function is computed.
//!
//! A value goes to the common ancestor of its uses, and a small one into each branch that needs it. What was
//! computed outside a loop or a lambda stays outside.

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::budget::Terms;
use super::liveness::Liveness;
use super::points::{self, Point, ancestor, split};
use super::room::Room;
use super::size::Bytes;
use super::view::View;
use super::{cost, size};
use crate::ir::Prim;
use crate::optimize::analysis::range::Range;
use crate::optimize::graph::facts::{Trust, may_raise};
use crate::optimize::graph::language::{Ids, Mark, Node, Operator};
use crate::optimize::limits::{COPIED_BRANCHES, COPIED_FIELDS, COPIED_NODES, HOISTED_NODES};

pub struct Placed {
    pub points: Vec<Point>,
    /// The values that it takes from the function around it.
    pub imports: Vec<Id>,
}

pub struct Placer<'a, 'g, 'p> {
    view: &'a View<'g>,
    liveness: &'a Liveness<'a, 'g, 'p>,
    terms: Terms,
    room: &'a mut Room,
    /// By the class of their body's lambda.
    pub functions: FxHashMap<Id, Placed>,
    /// How many statements and parameters were left out.
    pub dropped: u32,
}

#[derive(Clone, Copy)]
struct Use {
    point: usize,
    /// It stands in an operand that `and`, `or` or `select` may skip.
    is_conditional: bool,
}

type Points = SmallVec<[usize; COPIED_BRANCHES]>;
type Uses = SmallVec<[Use; 4]>;

impl<'a, 'g, 'p> Placer<'a, 'g, 'p> {
    pub fn new(
        view: &'a View<'g>,
        liveness: &'a Liveness<'a, 'g, 'p>,
        terms: Terms,
        room: &'a mut Room,
    ) -> Self {
        Placer { view, liveness, terms, room, functions: FxHashMap::default(), dropped: 0 }
    }

    /// Places the values of a function whose body is `body`, and which began at `mark`.
    pub fn function(&mut self, body: Id, mark: Mark) -> Placed {
        let (points, dropped) = points::of(self.view, self.liveness, body);
        let mut function = Placed { points, imports: Vec::new() };
        self.dropped += dropped;

        let mut uses: FxHashMap<Id, Uses> = FxHashMap::default();
        let mut order = Vec::new();
        for (index, point) in function.points.iter().enumerate() {
            // A statement's operands are computed before its `LetValues`, not inside.
            let parent = &function.points[point.parent];
            let is_statement = parent.op == Operator::LetValues && parent.children[0] == index;
            for &operand in &point.operands {
                self.discover(operand, mark, &mut uses, &mut order);
                if let Some(uses) = uses.get_mut(&operand) {
                    let point = if is_statement { point.parent } else { index };
                    uses.push(Use { point, is_conditional: false });
                }
            }
        }
        for value in order.into_iter().rev() {
            if self.is_imported(value, mark) {
                function.imports.push(value);
                continue;
            }
            let own = uses.remove(&value).unwrap_or_default();
            let is_confined = self.view.facts(value).is_confined;
            let (mut computed, free): (Uses, Uses) =
                own.into_iter().partition(|used| is_confined && used.is_conditional);
            let places =
                self.place(value, free.iter().map(|used| used.point).collect(), &mut function.points);
            computed.extend(places.into_iter().map(|point| Use { point, is_conditional: false }));

            let op = self.view.node(value).op;
            // A lambda refers to its imports by name, so they count twice.
            let times = if let Operator::Lambda(_) = op { 2 } else { 1 };
            for (index, operand) in self.operands(value).iter().enumerate() {
                let may_skip = index > 0 && matches!(op, Operator::Prim(prim) if prim.is_conditional());
                let inner = |at: &Use| Use { is_conditional: at.is_conditional || may_skip, ..*at };
                if let Some(uses) = uses.get_mut(operand) {
                    uses.extend(computed.iter().flat_map(|at| std::iter::repeat_n(inner(at), times)));
                }
            }
        }
        function
    }

    /// Chooses the points that compute `value` for these uses, and binds it at those that need a name for it.
    fn place(&mut self, value: Id, mut uses: Points, points: &mut [Point]) -> Points {
        if uses.is_empty() {
            return uses;
        }
        let mut must_bind = matches!(self.view.node(value).op, Operator::Apply | Operator::Forced(_));
        for point in &mut uses {
            while let Some(outside) = self.loop_to_leave(value, *point, points) {
                (*point, must_bind) = (outside, true);
            }
        }
        uses.sort_unstable();
        // Lua branches on a test faster than it stores the outcome.
        let is_dear =
            self.allocates(value) || matches!(self.view.node(value).op, Operator::Prim(it) if it.is_test());
        let mut places = SmallVec::<[_; COPIED_BRANCHES]>::new();
        if uses.len() == 1
            || !self.is_copied(value)
            || !split(&uses, is_dear, points, &mut places)
            || !self.affords_copies(value, places.len())
        {
            places = SmallVec::from_elem((ancestor(&uses, points), uses.len()), 1);
        }
        // Uses in several exits of a loop meet inside it.
        if places.iter().any(|place| self.loop_to_leave(value, place.0, points).is_some()) {
            let mut place = ancestor(&uses, points);
            while let Some(outside) = self.loop_to_leave(value, place, points) {
                place = outside;
            }
            (places, must_bind) = (SmallVec::from_elem((place, uses.len()), 1), true);
        }
        for &(place, count) in &places {
            if must_bind || count > 1 && !self.is_shorter_unnamed(value, count) {
                points[place].lets.push(value);
            }
        }
        places.into_iter().map(|place| place.0).collect()
    }

    /// Lists the values that need a place, operands first.
    fn discover(&mut self, value: Id, mark: Mark, uses: &mut FxHashMap<Id, Uses>, order: &mut Vec<Id>) {
        let node = self.view.node(value);
        if self.view.is_atom(value) || uses.contains_key(&value) {
            return;
        }
        uses.insert(value, Uses::new());
        if !self.is_imported(value, mark) {
            if let Operator::Lambda(inner) = node.op
                && !self.functions.contains_key(&value)
            {
                let function = self.function(node.children[0], inner);
                self.functions.insert(value, function);
            }
            for operand in Ids::from_slice(self.operands(value)) {
                self.discover(operand, mark, uses, order);
            }
        }
        order.push(value);
    }

    fn operands(&self, value: Id) -> &[Id] {
        match self.view.node(value) {
            Node { op: Operator::Lambda(_), .. } => &self.functions[&value].imports,
            node => &node.children,
        }
    }

    fn is_imported(&self, value: Id, mark: Mark) -> bool {
        let (facts, op) = (self.view.facts(value), self.view.node(value).op);
        let is_worth_a_name = match op {
            _ if self.view.node(value).is_atom() => true,
            // An exact sum may exceed 32 bits, which no captured variable may.
            Operator::Prim(Prim::IntAdd | Prim::IntSub | Prim::IntMul) => {
                facts.range.is_some_and(|it| it.within(Range::INT32))
            }
            Operator::Prim(prim) => facts.level > 0 || facts.has_code || !prim.is_constant_time(),
            _ => true,
        };
        (facts.has_identity || is_worth_a_name && !facts.reads_early)
            && facts.born < mark.classes
            && facts.level <= mark.vars
    }

    /// The innermost loop around `point`, if `value` is better computed before it.
    fn loop_to_leave(&self, value: Id, point: usize, points: &[Point]) -> Option<usize> {
        let outside = points[point].enclosing_loop?;
        let Operator::Loop(_, mark) = points[outside].op else { return None };
        let (facts, op) = (self.view.facts(value), self.view.node(value).op);
        let is_cheap_to_waste = match op {
            // Testing a stored outcome takes as long as comparing again.
            Operator::Prim(Prim::IntLt | Prim::IntLe | Prim::Lt | Prim::Le | Prim::Eq | Prim::Not) => false,
            Operator::Prim(_) => !self.allocates(value),
            _ => matches!(op, Operator::Lambda(_)),
        };
        // The loop's first test runs whenever the loop is entered.
        let may_leave = || {
            point == outside + 1
                || self.view.egraph.analysis.trust == Trust::Typed
                || self.is_safe_before(value, mark, &mut { HOISTED_NODES })
        };
        let is_kept_out = facts.born < mark.classes
            || is_cheap_to_waste
                && !facts.has_identity
                && facts.level > 0
                && !facts.reads_early
                && may_leave();
        (facts.level <= mark.vars && is_kept_out).then_some(outside)
    }

    /// Whether `value` can be computed before the loop that began at `mark`, whatever the loop tests first.
    fn is_safe_before(&self, value: Id, mark: Mark, spare: &mut usize) -> bool {
        let op = self.view.node(value).op;
        if op.is_leaf() || self.view.facts(value).born < mark.classes {
            return true;
        }
        let Some(left) = spare.checked_sub(1) else { return false };
        *spare = left;
        let is_safe = match op {
            Operator::Prim(prim) => !may_raise(self.view.egraph, prim, self.operands(value)),
            _ => matches!(op, Operator::Lambda(_)),
        };
        is_safe && self.operands(value).iter().all(|&operand| self.is_safe_before(operand, mark, spare))
    }

    fn allocates(&self, value: Id) -> bool {
        let node = self.view.node(value);
        match node.op {
            Operator::Prim(Prim::Select) => true,
            Operator::Prim(prim) => {
                !prim.is_constant_time() || cost::time(node.op, node.children.len()) >= cost::TABLE
            }
            _ => false,
        }
    }

    fn is_copied(&self, value: Id) -> bool {
        fn fits(view: &View, value: Id, spare: &mut usize) -> bool {
            let node = view.node(value);
            let Some(left) = spare.checked_sub(1) else { return false };
            *spare = left;
            view.is_atom(value)
                || matches!(node.op, Operator::Prim(_))
                    && node.children.iter().all(|&part| fits(view, part, spare))
        }
        !self.terms.is_tight()
            && (self.allocates(value) && self.view.node(value).children.len() <= COPIED_FIELDS
                || fits(self.view, value, &mut { COPIED_NODES }))
    }

    /// The copies need no variable.
    fn affords_copies(&mut self, value: Id, places: usize) -> bool {
        self.room.take(((places as Bytes - 1) * self.size(value) - size::NAMING).max(0))
    }

    /// Without the operands that are placed by themselves.
    fn size(&self, value: Id) -> Bytes {
        size::with_operands(self.view.node(value), |id| {
            if self.view.is_atom(id) { size::of_node(self.view.node(id).op, 0) } else { size::MENTION }
        })
    }

    /// Whether a program without room does better to repeat one quick operation than to name it.
    fn is_shorter_unnamed(&self, value: Id, uses: usize) -> bool {
        let node = self.view.node(value);
        self.terms.is_tight()
            && matches!(node.op, Operator::Prim(_))
            && !self.allocates(value)
            && node.children.iter().all(|&operand| self.view.has_name(operand))
            && self.size(value) * (uses as Bytes - 1) < size::NAMING + size::MENTION * (uses as Bytes - 2)
    }
}
