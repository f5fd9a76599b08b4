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

use super::moves::{self, Mover, Moves, Source, Steps, moved};
use super::sharing::{self, Use, Uses};
use super::{Room, call, call_of, var_of};
use crate::ir::{Literal, Op, Term, Value, Var, VarSupply};
use crate::optimize::extract::size::Bytes;

/// What each way into a variable with a flag adds, and each copy that tests one.
const MOVE_BYTES: Bytes = 45;
const COPY_BYTES: Bytes = 100;

/// What the runtime's functions on one kind of table do with their first argument.
struct Kind {
    copy: &'static str,
    /// It may return either argument.
    append: Option<&'static str>,
    /// They return a new table.
    makers: &'static [&'static str],
    /// They keep no hold on it.
    borrowers: &'static [&'static str],
    made_by: fn(Op) -> bool,
}

const KINDS: [Kind; 2] = [
    Kind {
        copy: "Moonegg.Array$copy",
        append: Some("Moonegg.Array$concat"),
        makers: &["Moonegg.Array$copyRange"],
        borrowers: &["Moonegg.Array$copyRange"],
        made_by: |op| matches!(op, Op::NewArray | Op::Reserve),
    },
    Kind {
        copy: "Moonegg.Key_order$copy",
        append: None,
        makers: &["Moonegg.Key_order$newObject", "Moonegg.Key_order$newLike"],
        borrowers: &["Moonegg.Key_order$add", "Moonegg.Key_order$delete", "Moonegg.Key_order$size"],
        made_by: |_| false,
    },
];

fn calls(term: &Term, names: &[&str]) -> bool {
    call_of(term).is_some_and(|call| names.iter().any(|name| name.as_bytes() == call.0.0.as_bytes()))
}

/// The first argument, if `term` calls one of these functions.
fn subject<'t>(term: &'t Term, names: &[&str]) -> Option<&'t Value> {
    term.operands().nth(1).filter(|_| calls(term, names))
}

impl Kind {
    fn is_fresh(&self, term: &Term) -> bool {
        calls(term, &[self.copy])
            || calls(term, self.makers)
            || matches!(term, Term::Op(op, _) if (self.made_by)(*op))
    }

    fn appended<'t>(&self, source: Source<'t>) -> Option<&'t Value> {
        if let Source::Result(term) = source { subject(term, self.append.as_slice()) } else { None }
    }
}

/// Returns whether some copy may now be left out.
pub fn update_in_place(term: &mut Term, room: &mut Room) -> bool {
    KINDS.iter().fold(false, |has_changed, kind| update_kind(term, kind, room) | has_changed)
}

fn update_kind(term: &mut Term, kind: &Kind, room: &mut Room) -> bool {
    let (mut copied, mut appended) = (Vec::new(), Vec::new());
    term.walk(&mut |term| {
        copied.extend(subject(term, &[kind.copy]));
        appended.extend(subject(term, kind.append.as_slice()));
    });
    if copied.is_empty() && appended.is_empty() {
        return false;
    }
    let moves = Moves::of(term);
    let cyclic: FxHashSet<u32> =
        moves.cycles(|source| moved(source).or(kind.appended(source))).into_iter().flatten().collect();
    // An append is worth a flag only if it is repeated.
    let is_cyclic = |value: &&Value| var_of(value).is_some_and(|var| cyclic.contains(&var.id));
    let sites: Vec<&Value> = copied.into_iter().chain(appended.into_iter().filter(is_cyclic)).collect();
    let mut updated: Vec<u32> = sites.iter().filter_map(|site| Some(var_of(site)?.id)).collect();
    let tracked = moves.leading_to(updated.clone(), moved);

    let mut uses = Uses::default();
    let passed = tracked.iter().flat_map(|&var| moves.to(var)).filter_map(|&source| moved(source));
    passed.chain(sites).for_each(|mention| uses.note(mention, Use::Take));
    term.walk(&mut |term| match term {
        Term::Op(Op::Read | Op::Write | Op::Length, operands) => uses.note(&operands[0], Use::Borrow),
        _ => subject(term, kind.borrowers).into_iter().for_each(|table| uses.note(table, Use::Borrow)),
    });
    let shared = sharing::survey(term, &tracked, &uses).shared;
    let unshared: FxHashSet<u32> = tracked.difference(&shared).copied().collect();
    let is_unshared = |value: &Value| var_of(value).is_some_and(|var| unshared.contains(&var.id));

    let is_fresh = |source| matches!(source, Source::Result(term) if kind.is_fresh(term));
    let is_extended = |source| kind.appended(source).filter(is_cyclic).is_some_and(is_unshared);
    let may_own = moves.reached(&unshared, |source| is_fresh(source) || is_extended(source), moved);
    updated.retain(|var| may_own.contains(var));
    let copies = COPY_BYTES * updated.len() as Bytes;
    let may_own = &may_own & &moves.leading_to(updated, moved);
    let may_share = moves.reached(
        &may_own,
        |source| {
            !is_fresh(source) && moved(source).and_then(var_of).is_none_or(|var| !may_own.contains(&var.id))
        },
        moved,
    );
    if !room
        .take(copies + MOVE_BYTES * may_share.iter().map(|&var| moves.to(var).len() as Bytes).sum::<Bytes>())
    {
        return false;
    }
    let mut supply = VarSupply::after(term);
    let mut owners = Owners {
        kind,
        flags: moves::companions(may_share.iter().copied(), "owned", &mut supply),
        sure: may_own.difference(&may_share).copied().collect(),
        appended: FxHashMap::default(),
    };
    let mut has_changed = false;
    term.walk_mut(&mut |term| has_changed |= owners.spare_copy(term, &cyclic, &mut supply));
    moves::rewrite(term, &mut owners, &mut supply);
    has_changed
}

struct Owners<'k> {
    kind: &'k Kind,
    flags: FxHashMap<u32, Var>,
    /// The variables that always own their tables.
    sure: FxHashSet<u32>,
    /// The results of the appends that have been rewritten, with their flags.
    appended: FxHashMap<u32, Var>,
}

impl Owners<'_> {
    fn flag(&self, table: &Value) -> Option<Value> {
        let id = var_of(table)?.id;
        let flag = self.flags.get(&id).or(self.appended.get(&id)).copied().map(Value::Var);
        flag.or(self.sure.contains(&id).then_some(Value::Literal(Literal::Boolean(true))))
    }

    fn spare_copy(&mut self, term: &mut Term, cyclic: &FxHashSet<u32>, supply: &mut VarSupply) -> bool {
        let appended = || subject(term, self.kind.append.as_slice());
        let copied = subject(term, &[self.kind.copy]);
        let Some(table) = copied.or_else(appended).and_then(var_of) else { return false };
        let flag = self.flag(&Value::Var(table)).filter(|_| copied.is_some() || cyclic.contains(&table.id));
        let Some(flag) = flag else { return false };
        let result = supply.var(table.name);
        let (vars, first) = if copied.is_none() {
            let owned = *self.appended.entry(result.id).or_insert(supply.var(None));
            let arguments = [flag].into_iter().chain(term.operands().skip(1).cloned());
            (vec![result, owned], call("Moonegg.Linear.extend", arguments.collect()))
        } else {
            self.sure.insert(result.id);
            let itself = Term::value(Value::Var(table));
            (
                vec![result],
                if var_of(&flag).is_some() { Term::branch(flag, itself, term.take()) } else { itself },
            )
        };
        *term = Term::bind(vars, first, Term::value(Value::Var(result)));
        true
    }
}

impl Mover for Owners<'_> {
    fn is_target(&self, var: Var) -> bool {
        self.flags.contains_key(&var.id)
    }

    fn companion(&self, var: Var) -> Option<Var> {
        self.flags.get(&var.id).copied()
    }

    fn value(&mut self, _: Var, value: &mut Value, _: &mut Steps, _: &mut VarSupply) -> Value {
        self.flag(value).unwrap_or(Value::Literal(Literal::Boolean(false)))
    }

    fn result(&mut self, term: Option<&Term>) -> Value {
        Value::Literal(Literal::Boolean(term.is_some_and(|term| self.kind.is_fresh(term))))
    }
}
