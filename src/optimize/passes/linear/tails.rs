//! Takes an array apart from its start without copying the rest: the loop counts the elements that it has dropped.
//!
//! ```text
//! (loop (k (xs start)) ... (read xs 1) ... (jump k (call copyRange xs 2 (length xs))))
//! =>
//! (loop (k (xs start) (shift 0)) ... (read xs (int.add shift 1)) ... (jump k (call skip xs shift 1)))
//! ```
//!
//! The loop may also add to the end or update an element, as a queue does. The dropped elements then go along with the
//! copy, which `update-in-place` may spare. They are never much more than half of the table.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::{CONCAT, COPY, COPY_RANGE, SLICE, arguments};
use super::carried::{self, Carried};
use super::forms::{after, call, int, var_of};
use super::moves::{self, Moves};
use super::sharing::{self, Mentions, Use, Uses};
use crate::ir::{Literal, Op, Prim, Term, Value, Var, VarSupply};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::Bytes;

/// The most that a use of such an array adds.
const USE_BYTES: Bytes = 70;

/// The array that each variable is the length of.
struct Lengths(FxHashMap<u32, Var>);

impl Lengths {
    fn of(term: &Term) -> Lengths {
        let mut lengths = FxHashMap::default();
        term.walk(&mut |term| {
            if let Term::LetValues(vars, first, _) = term
                && let (&[length], Term::Op(Op::Length, operands)) = (&vars[..], &**first)
            {
                lengths.extend(var_of(&operands[0]).map(|array| (length.id, array)));
            }
        });
        Lengths(lengths)
    }

    /// If the term gives the end of an array: that array, and how much it drops, as `slice` counts.
    fn dropped<'t>(&self, term: &'t Term) -> Option<(&'t Value, Value)> {
        let (array, count, end) = match (arguments(term, COPY_RANGE), arguments(term, SLICE)) {
            (Some([array, Value::Literal(Literal::Int(first @ 1..)), end]), _) => {
                (array, int(first - 1), end)
            }
            (_, Some([count, end, array])) => (array, count.clone(), end),
            _ => return None,
        };
        (*self.0.get(&var_of(end)?.id)? == var_of(array)?).then_some((array, count))
    }
}

/// The array, if the term gives one that starts with all of it.
fn kept(term: &Term) -> Option<&Value> {
    arguments(term, COPY).map(|[array]| array).or(arguments(term, CONCAT).map(|[array, _]| array))
}

/// Returns whether some loop no longer copies.
pub fn shift(term: &mut Term, room: &mut Room) -> bool {
    let (lengths, moves, mut uses) = (Lengths::of(term), Moves::of(term), Uses::default());
    let from = |term| lengths.dropped(term).map(|found| found.0).or(kept(term));
    let mut groups = carried::groups(&moves, from, |term| kept(term).is_none(), (&mut uses, Use::Borrow));
    if groups.is_empty() {
        return false;
    }
    // Any other table may be one that an earlier version still uses.
    let is_copy = |var: Var| {
        moves
            .to(var.id)
            .iter()
            .all(|&it| moves::result(it).is_some_and(|it| arguments::<1>(it, COPY).is_some()))
    };
    let mut written = FxHashSet::default();
    term.walk(&mut |term| {
        if let Term::Op(op @ (Op::Read | Op::Write | Op::Length), operands) = term {
            uses.note(&operands[0], Use::Borrow);
            written.extend(
                var_of(&operands[0]).filter(|&var| *op == Op::Write && !is_copy(var)).map(|var| var.id),
            );
        }
    });
    let mentions = Mentions::of(term);
    let found = sharing::survey(term, &groups.iter().flatten().copied().collect(), &uses);
    let is_fit =
        |var: &u32| [&found.shared, &found.escape_midway, &written].iter().all(|unfit| !unfit.contains(var));
    groups.retain(|group| group.iter().all(is_fit) && room.take(USE_BYTES * mentions.of_all(group)));

    let mut supply = VarSupply::after(term);
    let adapt = |arrays: &mut Carried, term: &mut Term, supply: &mut VarSupply| {
        if let Some((array, count)) = lengths.dropped(term)
            && let Some((array, shift)) = arrays.pair(array)
        {
            let skip = call("Moonegg.Linear.skip", vec![Value::Var(array), Value::Var(shift), count]);
            *term = arrays.step(skip, supply);
        } else if let Some((_, shift)) = kept(term).and_then(|array| arrays.pair(array)) {
            *term = arrays.same(term.take(), shift, supply);
        } else if let Term::Op(op @ (Op::Read | Op::Write | Op::Length), operands) = term
            && let Some((_, shift)) = arrays.pair(&operands[0])
        {
            if *op == Op::Length {
                let length = supply.var(None);
                let rest = Value::Prim(Prim::IntSub, vec![Value::Var(length), Value::Var(shift)]);
                *term = Term::bind(vec![length], term.take(), Term::value(rest));
            } else {
                operands[1] = position(shift, operands[1].clone(), *op);
            }
        }
    };
    let whole = |array, shift, supply: &mut VarSupply| {
        let length = supply.var(None);
        let rest = call(COPY_RANGE, vec![Value::Var(array), after(shift, int(1)), Value::Var(length)]);
        let rest = Term::bind(vec![length], Term::Op(Op::Length, vec![Value::Var(array)]), rest);
        Term::branch(
            Value::Prim(Prim::Eq, vec![Value::Var(shift), int(0)]),
            Term::value(Value::Var(array)),
            rest,
        )
    };
    Carried::new(&groups, "shift", int(0), &mut supply).rewrite(term, &uses, &mut supply, adapt, whole);
    !groups.is_empty()
}

/// A read before the start must still find nothing.
fn position(shift: Var, index: Value, op: Op) -> Value {
    if op == Op::Write || matches!(index, Value::Literal(Literal::Int(1..))) {
        return after(shift, index);
    }
    let is_inside = Value::Prim(Prim::IntLe, vec![int(1), index.clone()]);
    Value::Prim(Prim::Select, vec![is_inside, after(shift, index), int(0)])
}
