//! Keeps the pieces that a loop puts before an array apart, until the array is needed. `foldMap` and `Writer` over an
//! array are such loops, since they start from its end.
//!
//! ```text
//! (loop (k (xs start)) ... (jump k (call concat piece xs)) ... xs)
//! =>
//! (loop (k (xs start) (later unit)) ... (jump k (call prepend piece xs later)) ... (call flattened xs later))
//! ```

use super::arrays::{CONCAT, arguments};
use super::carried::{self, Carried};
use super::forms::{UNIT, call, truthy};
use super::moves::Moves;
use super::sharing::{self, Mentions, Use, Uses};
use crate::ir::{Term, Value, VarSupply};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::Bytes;

/// The most that a use of such an array adds.
const USE_BYTES: Bytes = 80;

fn extended(term: &Term) -> Option<&Value> {
    arguments(term, CONCAT).map(|[_, array]| array)
}

/// Returns whether some loop no longer copies.
pub fn gather(term: &mut Term, room: &mut Room) -> bool {
    let mut uses = Uses::default();
    let mut groups = carried::groups(&Moves::of(term), extended, |_| true, (&mut uses, Use::Take));
    if groups.is_empty() {
        return false;
    }
    let mentions = Mentions::of(term);
    let shared = sharing::survey(term, &groups.iter().flatten().copied().collect(), &uses).shared;
    groups.retain(|group| {
        group.iter().all(|var| !shared.contains(var)) && room.take(USE_BYTES * mentions.of_all(group))
    });
    let prepend = |arrays: &mut Carried, term: &mut Term, supply: &mut VarSupply| {
        if let Some((_, later)) = extended(term).and_then(|array| arrays.pair(array)) {
            let arguments = term.operands().skip(1).cloned().chain([Value::Var(later)]).collect();
            *term = arrays.step(call("Moonegg.Linear.prepend", arguments), supply);
        }
    };
    let whole = |array, later, _: &mut VarSupply| {
        let flattened = call("Moonegg.Linear.flattened", vec![Value::Var(array), Value::Var(later)]);
        Term::branch(truthy(later), flattened, Term::value(Value::Var(array)))
    };
    let mut supply = VarSupply::after(term);
    Carried::new(&groups, "later", UNIT, &mut supply).rewrite(term, &uses, &mut supply, prepend, whole);
    !groups.is_empty()
}
