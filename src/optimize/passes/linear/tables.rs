//! Leaves out the copy of an array or an Object that nothing else holds.
//!
//! ```text
//! (loop (k (xs start)) ... (let (ys (copy xs)) (() (write ys i x)) (jump k ys)))
//! =>
//! (loop (k (xs start) (owned false)) ... (let (ys (if owned xs (copy xs))) (() (write ys i x)) (jump k ys true)))
//! ```
//!
//! Where that differs from path to path, a flag goes with the table. So no copy is made that was not made before.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::{CONCAT, COPY, COPY_RANGE, SLICE, arguments};
use super::forms::{FALSE, call, call_of, int, var_of};
use super::moves::{self, Companions, Mover, Moves, Source, Steps};
use super::sharing::{self, Use, Uses};
use crate::ir::{Literal, Op, Term, Value, Var, VarSupply};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::Bytes;

/// What each way into a variable with a flag adds, and each copy that tests one.
const MOVE_BYTES: Bytes = 30;
const COPY_BYTES: Bytes = 70;

const COPY_OBJECT: &str = "Moonegg.Key_order$copy";

/// They return a new table.
const MAKERS: [&str; 6] =
    [COPY, COPY_RANGE, SLICE, COPY_OBJECT, "Moonegg.Key_order$newObject", "Moonegg.Key_order$newLike"];

/// They keep no hold on their first argument.
const BORROWERS: [&str; 4] =
    [COPY_RANGE, "Moonegg.Key_order$add", "Moonegg.Key_order$delete", "Moonegg.Key_order$size"];

/// Two calls that stand where a table leaves a function or enters one, until this pass has settled them. The first
/// gives its argument and whether that was owned. The second takes those two, and gives the table.
pub const HAND_OVER: &str = "Moonegg.Linear.handOver";
pub const RECEIVE: &str = "Moonegg.Linear.receive";

/// What a term does with a table that it could take over.
#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Copy,
    Append,
    /// It keeps the start.
    Shorten,
    HandOver,
}

pub fn update(term: &Term) -> Option<(Update, &Value)> {
    let (callee, arguments) = call_of(term)?;
    let is = |name: &str| callee.0.as_bytes() == name.as_bytes();
    match arguments {
        [table] if is(COPY) || is(COPY_OBJECT) => Some((Update::Copy, table)),
        [table] if is(HAND_OVER) => Some((Update::HandOver, table)),
        [array, _] if is(CONCAT) => Some((Update::Append, array)),
        [from, _, array] if is(SLICE) && *from == int(0) => Some((Update::Shorten, array)),
        _ => None,
    }
}

fn calls(term: &Term, names: &[&str]) -> bool {
    call_of(term).is_some_and(|call| names.iter().any(|name| name.as_bytes() == call.0.0.as_bytes()))
}

fn is_fresh(term: &Term) -> bool {
    calls(term, &MAKERS) || matches!(term, Term::Op(Op::NewArray | Op::Reserve, _))
}

/// The array, if the term gives it back with a shift, or else a new one.
fn skipped(term: &Term) -> Option<&Value> {
    arguments(term, "Moonegg.Linear.skip").map(|[array, _, _]| array)
}

/// The variable whose table the source is.
fn moved(source: Source<'_>) -> Option<&Value> {
    moves::moved(source).or(moves::result(source).and_then(skipped))
}

/// The variable of whose table the source is a version.
pub fn earlier(source: Source<'_>) -> Option<&Value> {
    moved(source).or(moves::result(source).and_then(update).map(|found| found.1))
}

pub fn is_received(source: Source<'_>) -> bool {
    moves::result(source).is_some_and(|term| calls(term, &[RECEIVE]))
}

/// Returns whether some copy may now be left out.
pub fn update_in_place(term: &mut Term, room: &mut Room) -> bool {
    let mut supply = VarSupply::after(term);
    let mut owners = Owners::of(term, room, &mut supply).unwrap_or_default();
    let mut has_changed = false;
    term.walk_mut(&mut |term| has_changed |= owners.spare_copy(term, &mut supply));
    moves::rewrite(term, &mut owners, &mut supply);
    has_changed
}

#[derive(Default)]
struct Owners {
    flags: Companions,
    /// The variables that always own their tables.
    sure: FxHashSet<u32>,
    /// The results of the terms that have been rewritten, with their flags.
    results: FxHashMap<u32, Value>,
    /// An append, or a slice, is worth a flag only if it is repeated.
    repeated: FxHashSet<u32>,
}

impl Owners {
    fn of(term: &Term, room: &mut Room, supply: &mut VarSupply) -> Option<Owners> {
        let mut sites = Vec::new();
        term.walk(&mut |term| sites.extend(update(term)));
        let moves = Moves::of(term);
        let all =
            moves.leading_to(sites.iter().filter_map(|site| Some(var_of(site.1)?.id)).collect(), earlier);
        let mut repeated = moves.reached(&all, is_received, earlier);
        repeated.extend(moves.cycles(earlier).into_iter().flatten());
        let is_site = |&(kind, table): &(Update, &Value)| {
            var_of(table).is_some_and(|var| {
                matches!(kind, Update::Copy | Update::HandOver) || repeated.contains(&var.id)
            })
        };
        sites.retain(is_site);
        let mut updated: Vec<u32> = sites.iter().filter_map(|site| Some(var_of(site.1)?.id)).collect();
        let tracked = moves.leading_to(updated.clone(), moved);

        let mut uses = Uses::default();
        term.walk(&mut |term| match term {
            Term::Op(Op::Read | Op::Write | Op::Length, operands) => uses.note(&operands[0], Use::Borrow),
            Term::Call(_, arguments) if calls(term, &BORROWERS) => uses.note(&arguments[0], Use::Borrow),
            _ => arguments(term, SLICE).into_iter().for_each(|[_, _, array]| uses.note(array, Use::Borrow)),
        });
        let passed = tracked.iter().flat_map(|&var| moves.to(var)).filter_map(|&source| moved(source));
        passed.chain(sites.iter().map(|site| site.1)).for_each(|mention| uses.note(mention, Use::Take));
        let shared = sharing::survey(term, &tracked, &uses).shared;
        let unshared: FxHashSet<u32> = tracked.difference(&shared).copied().collect();

        let is_fresh = |source| moves::result(source).is_some_and(is_fresh);
        let is_extended = |source| {
            let site = moves::result(source).and_then(update).filter(is_site);
            site.and_then(|site| var_of(site.1)).is_some_and(|var| unshared.contains(&var.id))
        };
        let may_own =
            moves.reached(&unshared, |it| is_fresh(it) || is_extended(it) || is_received(it), moved);
        updated.retain(|var| may_own.contains(var));
        let copies = COPY_BYTES * updated.len() as Bytes;
        let may_own = &may_own & &moves.leading_to(updated, moved);
        let is_doubtful = |source| {
            !is_fresh(source) && moved(source).and_then(var_of).is_none_or(|var| !may_own.contains(&var.id))
        };
        let may_share = moves.reached(&may_own, is_doubtful, moved);
        let ways: Bytes = may_share.iter().map(|&var| moves.to(var).len() as Bytes).sum();
        room.take(copies + MOVE_BYTES * ways).then(|| Owners {
            flags: moves::companions(may_share.iter().copied(), "owned", supply),
            sure: may_own.difference(&may_share).copied().collect(),
            results: FxHashMap::default(),
            repeated,
        })
    }

    fn flag(&self, table: &Value) -> Option<Value> {
        let id = var_of(table)?.id;
        let flag = self.flags.get(&id).copied().map(Value::Var).or(self.results.get(&id).cloned());
        flag.or(self.sure.contains(&id).then_some(Value::Literal(Literal::Boolean(true))))
    }

    fn spare_copy(&mut self, term: &mut Term, supply: &mut VarSupply) -> bool {
        if let Some([table, flag]) = arguments(term, RECEIVE) {
            let result = supply.var(None);
            self.results.insert(result.id, flag.clone());
            *term = Term::bind(vec![result], Term::value(table.clone()), Term::value(Value::Var(result)));
            return false;
        }
        let Some((kind, table)) = update(term) else { return false };
        let flag = self.flag(table);
        if kind == Update::HandOver {
            *term = Term::Values(vec![table.clone(), flag.unwrap_or(FALSE)]);
            return false;
        }
        let table = var_of(table).filter(|var| kind == Update::Copy || self.repeated.contains(&var.id));
        let Some((table, flag)) = table.zip(flag) else { return false };
        let (result, itself) = (supply.var(table.name), Term::value(Value::Var(table)));
        let (mut vars, arguments) = (vec![result], term.operands().skip(1).cloned().collect::<Vec<_>>());
        let first = if kind == Update::Append {
            vars.push(supply.var(None));
            self.results.insert(result.id, Value::Var(vars[1]));
            call("Moonegg.Linear.extend", [flag].into_iter().chain(arguments).collect())
        } else {
            self.sure.insert(result.id);
            let in_place = if kind == Update::Copy {
                itself
            } else {
                call("Moonegg.Linear.shorten", arguments[1..].to_vec())
            };
            if flag == Value::Literal(Literal::Boolean(true)) {
                in_place
            } else {
                Term::branch(flag, in_place, term.clone())
            }
        };
        *term = Term::bind(vars, first, Term::value(Value::Var(result)));
        true
    }
}

impl Mover for Owners {
    fn companions(&self) -> Option<&Companions> {
        Some(&self.flags)
    }

    fn value(&mut self, _: Var, value: &mut Value, _: &mut Steps, _: &mut VarSupply) -> Value {
        self.flag(value).unwrap_or(FALSE)
    }

    fn result(&mut self, term: Option<&Term>) -> Value {
        let passed_on = term.and_then(skipped).and_then(|array| self.flag(array));
        passed_on.unwrap_or(Value::Literal(Literal::Boolean(term.is_some_and(is_fresh))))
    }
}
