//! Reverses a list that nothing else holds by turning its links round, as after a loop that accumulates backwards.
//!
//! ```text
//! (case xs ((Cons x rest) (jump k (new Cons x done) rest)) ...)
//! =>
//! (case xs ((Cons _ _) (let (rest (read xs TAIL)) (() (write xs TAIL done)) (jump k xs rest))) ...)
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::forms::{Link, UNIT, fill, open, var_of};
use super::moves::{self, Mover, Moves, Source, Steps};
use super::sharing::{self, Use, Uses};
use crate::ir::{Arm, Op, Prim, Term, Value, Var, VarSupply};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::Bytes;

const REVERSAL_BYTES: Bytes = 120;

impl Link {
    /// What `value` links to, if it builds a cell.
    fn next(self, value: &Value) -> Option<&Value> {
        let Value::Prim(Prim::Construct(ctor), fields) = value else { return None };
        fields.get(self.1).filter(|_| *ctor == self.0)
    }

    /// What the cells that `value` builds end in.
    fn end(self, value: &Value) -> &Value {
        self.next(value).map_or(value, |next| self.end(next))
    }
}

/// If the arm only passes its cell on with another link: that link, and which argument of the jump the cell is.
fn relinked(arm: &Arm) -> Option<(Link, usize)> {
    let Term::Jump(_, arguments) = &arm.body else { return None };
    arguments.iter().enumerate().find_map(|(position, argument)| {
        let Value::Prim(Prim::Construct(ctor), fields) = argument else { return None };
        let mut changed =
            (0..fields.len()).filter(|&index| var_of(&fields[index]) != arm.fields.get(index).copied());
        let index = changed.next().filter(|_| *ctor == arm.ctor && changed.next().is_none())?;
        let is_passed_on = arguments.contains(&Value::Var(arm.fields[index]));
        (is_passed_on && var_of(&fields[index]).is_some()).then_some((Link(*ctor, index), position))
    })
}

/// A `case` that may be a step of a reversal: its subject, the arm, and the link.
fn site(term: &Term) -> Option<(&Value, usize, Link)> {
    let Term::Case(subject @ Value::Var(_), arms, _) = term else { return None };
    arms.iter().enumerate().find_map(|(index, arm)| Some((subject, index, relinked(arm)?.0)))
}

/// Returns whether some reversal now allocates nothing.
pub fn reverse_in_place(term: &mut Term, room: &mut Room) -> bool {
    let mut links = Vec::new();
    term.walk(&mut |term| links.extend(site(term).map(|site| site.2).filter(|link| !links.contains(link))));
    links.into_iter().fold(false, |has_changed, link| reverse_along(term, link, room) | has_changed)
}

fn reverse_along(term: &mut Term, link: Link, room: &mut Room) -> bool {
    let (mut moves, mut uses, mut subjects) = (Moves::of(term), Uses::default(), Vec::new());
    term.walk(&mut |term| {
        if let (Some((subject, arm, _)), Term::Case(_, arms, _)) =
            (site(term).filter(|site| site.2 == link), term)
        {
            moves.0.insert(arms[arm].fields[link.1].id, vec![Source::Value(subject)]);
            subjects.extend(var_of(subject).map(|var| var.id));
            uses.note(subject, Use::Take);
        }
    });
    let end = |source| if let Source::Value(value) = source { Some(link.end(value)) } else { None };
    let tracked = moves.leading_to(subjects.clone(), end);
    tracked
        .iter()
        .flat_map(|&var| moves.to(var))
        .filter_map(|&it| end(it))
        .for_each(|it| uses.note(it, Use::Take));
    let shared = sharing::survey(term, &tracked, &uses).shared;
    let is_foreign = |source| match end(source) {
        Some(Value::Var(var)) => shared.contains(&var.id),
        Some(Value::Prim(Prim::Construct(ctor), _)) => ctor.data != link.0.data,
        _ => true,
    };
    let foreign = moves.reached(&tracked, is_foreign, end);
    subjects.retain(|var| !foreign.contains(var) && !shared.contains(var) && room.take(REVERSAL_BYTES));
    let mut cells = Cells { link, lists: moves.leading_to(subjects.clone(), end) };

    let (mut supply, subjects) = (VarSupply::after(term), FxHashSet::from_iter(subjects));
    let mut relinks = FxHashMap::default();
    term.walk_mut(&mut |term| {
        let Some((subject, arm, _)) = site(term).filter(|site| site.2 == link) else { return };
        let Some(cell) = var_of(subject).filter(|var| subjects.contains(&var.id)) else { return };
        let Term::Case(_, arms, _) = term else { return };
        let (Some((_, position)), Term::Jump(_, arguments)) = (relinked(&arms[arm]), &mut arms[arm].body)
        else {
            return;
        };
        let next = link.next(&std::mem::replace(&mut arguments[position], Value::Var(cell))).cloned();
        relinks.extend(next.map(|next| (arms[arm].fields[link.1].id, (cell, next))));
    });
    moves::rewrite(term, &mut cells, &mut supply);
    term.walk_mut(&mut |term| {
        let Term::Case(_, arms, _) = term else { return };
        for arm in arms {
            if let Some((cell, next)) = arm.fields.get(link.1).and_then(|field| relinks.remove(&field.id)) {
                // A field that a `case` binds may be read late, and this one is about to change.
                let rest = std::mem::replace(&mut arm.fields[link.1], supply.var(None));
                let read = Term::Op(Op::Read, vec![Value::Var(cell), link.key()]);
                arm.body = Term::bind(vec![rest], read, fill(cell, link, next, arm.body.take()));
            }
        }
    });
    !subjects.is_empty()
}

/// Gives each cell that will be relinked a table of its own.
struct Cells {
    link: Link,
    lists: FxHashSet<u32>,
}

impl Mover for Cells {
    fn is_target(&self, var: Var) -> bool {
        self.lists.contains(&var.id)
    }

    fn value(&mut self, to: Var, value: &mut Value, steps: &mut Steps, supply: &mut VarSupply) -> Value {
        if let Value::Prim(Prim::Construct(ctor), fields) = value
            && *ctor == self.link.0
        {
            self.value(to, &mut fields[self.link.1], steps, supply);
            let cell = supply.var(to.name);
            steps.push((vec![cell], open(std::mem::replace(value, Value::Var(cell)), self.link)));
        }
        UNIT
    }

    fn result(&mut self, _: Option<&Term>) -> Value {
        UNIT
    }
}
