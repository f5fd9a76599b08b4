//! Takes a string apart without copying the rest: the loop keeps the string, and counts the bytes that it has dropped.
//!
//! ```text
//! (loop (k (s input)) ... (call byte s p) ... (jump k (call drop s 1)))
//! =>
//! (loop (k (s input) (shift 0)) ... (call byte s (int.add shift p)) ... (jump k (call Linear.drop s shift 1)))
//! ```
//!
//! An empty rest is always `""` with no shift. Every other use on the way round the loop has to be one of [`READERS`].

use super::carried::{self, Carried};
use super::forms::{after, call, call_of, emptiness_tested, empty_string, int, truthy};
use super::moves::Moves;
use super::sharing::{self, Mentions, Use, Uses};
use crate::ir::{Global, Literal, Op, Prim, Term, Value, Var, VarSupply};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::Bytes;

/// The most that a use of a rest adds.
const USE_BYTES: Bytes = 130;

/// How a function reads the string that is its first argument.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Drop,
    Length,
    /// At the byte position that is its second argument.
    Byte,
    /// Likewise, and its second result is a position too.
    Character,
    /// Its first character.
    Head,
    /// As many units as its last argument says.
    Take,
    /// No further than to the offset that is its last argument.
    Front,
}

/// The runtime's functions, with how many arguments they get.
const READERS: [(&str, usize, Reader); 10] = [
    ("Moonegg.Units$drop", 2, Reader::Drop),
    ("Data.String.CodeUnits$byte", 2, Reader::Byte),
    ("Data.String.CodePoints$byte", 2, Reader::Byte),
    ("Moonegg.Utf8$characterStarting", 2, Reader::Byte),
    (CHARACTER_AT, 2, Reader::Character),
    ("Moonegg.Utf8$decode", 2, Reader::Character),
    ("Moonegg.Units$charAt", 2, Reader::Front),
    ("Moonegg.Units$slice", 3, Reader::Front),
    ("Data.String.CodePoints$take", 2, Reader::Front),
    ("Data.String.CodePoints$firstCodePoint", 1, Reader::Front),
];

pub const ASCII: &str = "Moonegg.Utf8$ascii";
const CHARACTER_AT: &str = "Moonegg.Utf8$characterAt";

fn reader(term: &Term) -> Option<(Reader, &Value)> {
    if let Term::Op(Op::Length, operands) = term {
        return Some((Reader::Length, &operands[0]));
    }
    let (callee, arguments) = call_of(term)?;
    let is_called =
        |entry: &&(&str, usize, _)| entry.0.as_bytes() == callee.0.as_bytes() && entry.1 == arguments.len();
    let &(name, _, reader) = READERS.iter().find(is_called)?;
    // Reading at an offset that grows would copy ever more.
    match (name.starts_with("Moonegg.Units") && reader == Reader::Front, arguments) {
        (true, [text, Value::Literal(Literal::Int(0))]) => Some((Reader::Head, text)),
        (true, [text, Value::Literal(Literal::Int(0)), _]) => Some((Reader::Take, text)),
        (true, [text, Value::Literal(_), ..]) | (false, [text, ..]) => Some((reader, text)),
        _ => None,
    }
}

fn dropped(term: &Term) -> Option<&Value> {
    reader(term).filter(|found| found.0 == Reader::Drop).map(|found| found.1)
}

/// Returns whether some loop no longer copies.
pub fn shift(term: &mut Term, room: &mut Room) -> bool {
    let mut drops = false;
    term.walk(&mut |term| drops |= dropped(term).is_some());
    if !drops {
        return false;
    }
    let (moves, mut uses) = (Moves::of(term), Uses::default());
    let mut groups = carried::groups(&moves, dropped, |_| true, (&mut uses, Use::Borrow));
    let mentions = Mentions::of(term);
    term.walk_values(&mut |value| {
        emptiness_tested(value).into_iter().for_each(|text| uses.note(text, Use::Borrow));
    });
    term.walk(&mut |term| {
        reader(term)
            .filter(|found| found.0 != Reader::Drop)
            .into_iter()
            .for_each(|found| uses.note(found.1, Use::Borrow));
    });
    let found = sharing::survey(term, &groups.iter().flatten().copied().collect(), &uses);
    groups.retain(|group| {
        group.iter().all(|var| !found.shared.contains(var) && !found.escape_midway.contains(var))
            && room.take(USE_BYTES * mentions.of_all(group))
    });

    let mut supply = VarSupply::after(term);
    let whole = |text, shift, _: &mut VarSupply| {
        let is_whole = Value::Prim(Prim::Eq, vec![Value::Var(shift), int(0)]);
        let rest = call("Moonegg.Units$sub", vec![Value::Var(text), after(shift, int(1))]);
        Term::branch(is_whole, Term::value(Value::Var(text)), rest)
    };
    Carried::new(&groups, "shift", int(0), &mut supply).rewrite(term, &uses, &mut supply, read, whole);
    !groups.is_empty()
}

/// A step of one byte within the stretch that is known to be ASCII, or else `drop`.
fn unless_plain(text: Var, shift: Var, drop: Term, supply: &mut VarSupply) -> Term {
    let [known, from, to] = [(); 3].map(|()| supply.var(None));
    let both = |a, b| Value::Prim(Prim::And, vec![a, b]);
    let is_within = both(
        Value::Prim(Prim::IntLe, vec![Value::Var(from), Value::Var(shift)]),
        Value::Prim(Prim::IntLt, vec![after(shift, int(1)), Value::Var(to)]),
    );
    let is_plain = both(Value::Prim(Prim::Eq, vec![Value::Var(text), Value::Var(known)]), is_within);
    let loads = [(known, "Text"), (from, "From"), (to, "To")].map(|(var, slot)| {
        (vec![var], Term::Op(Op::Load(Global::new(format!("Moonegg.Linear.plain{slot}"))), Vec::new()))
    });
    let step = Term::Values(vec![Value::Var(text), after(shift, int(1))]);
    Term::sequence(loads.into_iter(), Term::branch(is_plain, step, drop))
}

fn read(rests: &mut Carried, term: &mut Term, supply: &mut VarSupply) {
    let Some((reader, (text, shift))) = reader(term).and_then(|found| Some((found.0, rests.pair(found.1)?)))
    else {
        return;
    };
    let [first, second] = [(); 2].map(|()| supply.var(None));
    let shifted_back = |var| Value::Prim(Prim::IntSub, vec![Value::Var(var), Value::Var(shift)]);
    let mut original = term.take();
    let (Term::Call(_, arguments) | Term::Op(_, arguments)) = &mut original else { return };
    if let Reader::Byte | Reader::Character = reader {
        arguments[1] = after(shift, arguments[1].clone());
    }
    *term = match reader {
        Reader::Byte => original,
        Reader::Length => Term::bind(vec![first], original, Term::value(shifted_back(first))),
        Reader::Character => Term::bind(
            vec![first, second],
            original,
            Term::Values(vec![Value::Var(first), shifted_back(second)]),
        ),
        Reader::Drop => {
            arguments.insert(1, Value::Var(shift));
            let is_step = arguments[2] == int(1);
            let drop = call("Moonegg.Linear.drop", std::mem::take(arguments));
            let drop = if is_step { unless_plain(text, shift, drop, supply) } else { drop };
            rests.step(drop, supply)
        }
        Reader::Head => {
            let at = || vec![Value::Var(text), after(shift, int(1))];
            let [code, wide] = [(); 2].map(|()| supply.var(None));
            let ascii = Value::Global(Global::new(ASCII));
            let other = Term::branch(
                Value::Prim(Prim::Eq, vec![Value::Var(text), empty_string()]),
                Term::value(Value::Literal(Literal::Nil)),
                Term::bind(vec![wide], call(CHARACTER_AT, at()), Term::value(Value::Var(wide))),
            );
            let steps = [
                (vec![code], call("Moonegg.Units$byte", at())),
                (vec![first], Term::Op(Op::Read, vec![ascii, Value::Var(code)])),
            ];
            Term::sequence(
                steps.into_iter(),
                Term::branch(truthy(first), Term::value(Value::Var(first)), other),
            )
        }
        Reader::Take => {
            arguments[1] = Value::Var(shift);
            call("Moonegg.Linear.take", std::mem::take(arguments))
        }
        Reader::Front => {
            let count = arguments[1..].last().cloned().unwrap_or(int(0));
            let front =
                vec![std::mem::replace(&mut arguments[0], Value::Var(first)), Value::Var(shift), count];
            Term::bind(vec![first], call("Moonegg.Linear.front", front), original)
        }
    };
}
