//! Keeps a string that a loop appends to short, by spilling it into a buffer whenever it has grown long.
//!
//! ```text
//! (loop (k (s "")) ... (jump k (string.append s x)) ... s)
//! =>
//! (loop (k (s "") (buffer unit))
//!   ... (let (t (string.append s x)) (if LONG (jump k "" (call spill buffer t)) (jump k t buffer)))
//!   ... (call whole buffer s))
//! ```
//!
//! A loop over a few short pieces makes no buffer, and pays one comparison a piece.

use rustc_hash::FxHashSet;

use super::forms::{Side, UNIT, call, emptiness_tested, empty_string, int, truthy, var_of};
use super::moves::{self, Companions, Mover, Moves, Source, Steps};
use super::sharing::{self, Mentions, Use, Uses};
use crate::ir::{Op, Prim, Term, Value, Var, VarSupply};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::Bytes;

/// Lua 5.1 hashes only a sample of a longer string, so that many which are alike collide.
const SPILLED_BYTES: i64 = 64;

/// The most that a use of a string with a buffer adds.
const USE_BYTES: Bytes = 220;

/// Returns whether some loop has gained a buffer.
pub fn buffer(term: &mut Term, room: &mut Room) -> bool {
    let mut appends = false;
    term.walk_values(&mut |value| appends |= matches!(value, Value::Prim(Prim::StringAppend, _)));
    appends && (buffer_side(term, Side::End, room) | buffer_side(term, Side::Start, room))
}

fn buffer_side(term: &mut Term, side: Side, room: &mut Room) -> bool {
    let moves = Moves::of(term);
    let base = |source| if let Source::Value(value) = source { Some(side.base(value)) } else { None };
    let (mut uses, mut groups) = (Uses::default(), moves.cycles(base));
    groups.retain(|group| {
        let (members, mut grows): (FxHashSet<u32>, _) = (group.iter().copied().collect(), false);
        let is_member = |value: &&Value| var_of(value).is_some_and(|var| members.contains(&var.id));
        for &source in group.iter().flat_map(|&var| moves.to(var)) {
            if let Some(base) = base(source).filter(is_member) {
                uses.note(base, Use::Take);
                grows |= moves::moved(source).is_none();
            }
        }
        grows
    });
    if groups.is_empty() {
        return false;
    }
    term.walk_values(&mut |value| {
        emptiness_tested(value).into_iter().for_each(|text| uses.note(text, Use::Borrow))
    });
    let mentions = Mentions::of(term);
    let shared = sharing::survey(term, &groups.iter().flatten().copied().collect(), &uses).shared;
    groups.retain(|group| {
        group.iter().all(|var| !shared.contains(var)) && room.take(USE_BYTES * mentions.of_all(group))
    });
    let mut supply = VarSupply::after(term);
    let mut buffers =
        Buffers { side, of_var: moves::companions(groups.iter().flatten().copied(), "buffer", &mut supply) };
    term.walk_mut(&mut |term| buffers.make_whole(term, &uses, &mut supply));
    moves::rewrite(term, &mut buffers, &mut supply);
    !groups.is_empty()
}

struct Buffers {
    side: Side,
    of_var: Companions,
}

impl Buffers {
    fn of(&self, text: &Value) -> Option<Var> {
        self.of_var.get(&var_of(text)?.id).copied()
    }

    fn make_whole(&self, term: &mut Term, uses: &Uses, supply: &mut VarSupply) {
        let wholes = uses.rename_escapes(term, &self.of_var, supply);
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| {
                if let Some(buffer) = emptiness_tested(value).and_then(|text| self.of(text)) {
                    let has_none = Value::Prim(Prim::Not, vec![truthy(buffer)]);
                    *value = Value::Prim(Prim::And, vec![std::mem::replace(value, UNIT), has_none]);
                }
            });
        }
        let name =
            if self.side == Side::End { "Moonegg.Linear.wholeEnd" } else { "Moonegg.Linear.wholeStart" };
        for (whole, text, buffer) in wholes {
            let joined = call(name, vec![Value::Var(buffer), Value::Var(text)]);
            let first = Term::branch(truthy(buffer), joined, Term::value(Value::Var(text)));
            *term = Term::bind(vec![whole], first, term.take());
        }
    }
}

impl Mover for Buffers {
    fn companions(&self) -> Option<&Companions> {
        Some(&self.of_var)
    }

    fn value(&mut self, to: Var, value: &mut Value, steps: &mut Steps, supply: &mut VarSupply) -> Value {
        let Some(buffer) = self.of(self.side.base(value)) else { return UNIT };
        if var_of(value).is_some() {
            return Value::Var(buffer);
        }
        let [longer, size, kept] = [to.name, None, to.name].map(|name| supply.var(name));
        let [spilled, next] = [(); 2].map(|()| supply.var(buffer.name));
        let spill = Term::bind(
            vec![spilled],
            call("Moonegg.Linear.spill", vec![Value::Var(buffer), Value::Var(longer)]),
            Term::Values(vec![empty_string(), Value::Var(spilled)]),
        );
        let keep = Term::Values(vec![Value::Var(longer), Value::Var(buffer)]);
        let is_long = Value::Prim(Prim::IntLt, vec![int(SPILLED_BYTES), Value::Var(size)]);
        steps.extend([
            (vec![longer], Term::value(std::mem::replace(value, Value::Var(kept)))),
            (vec![size], Term::Op(Op::Length, vec![Value::Var(longer)])),
            (vec![kept, next], Term::branch(is_long, spill, keep)),
        ]);
        Value::Var(next)
    }

    fn result(&mut self, _: Option<&Term>) -> Value {
        UNIT
    }
}
