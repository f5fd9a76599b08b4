//! Reads the characters of a string from a table, in a function that asks for many. A call takes five times as long.
//!
//! ```text
//! (lambda (s) (loop ... (call Moonegg.Units$charAt s i) ...))
//! =>
//! (lambda (s) (let ((known fill) (call Moonegg.Units$characters s))
//!   (loop ... (let (c (read known i)) (if (truthy c) c (call fill s i known))) ...)))
//! ```
//!
//! `characters.lua` keeps the table of the last string, and fills it ahead of a reader that moves forward, by no more
//! than that reader has already passed. A short or huge string gets an empty table and `charAt` itself. So does any under
//! LuaJIT, which compiles the call away.

use rustc_hash::FxHashMap;

use crate::ir::{
    Binding, Body, Global, Lambda, Op, Prim, Program, Purity, RawLua, Term, Text, Value, Var, VarSupply,
};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::limits::INDEXED_READS;

const CHAR_AT: &str = "Moonegg.Units$charAt";
const CHARACTERS: &str = "Moonegg.Units$characters";
/// What `characters.lua` is called with.
const GIVEN: [&str; 4] =
    [CHAR_AT, "Moonegg.Units$positionOf", "Moonegg.Utf8.ascii", "Moonegg.Globals.isLuajit"];
const NAMES: &str = "a ascii at b byte c charAt codes count d e f fill g h i isLuajit known last math none positionOf s string t text type";

/// Returns the bindings that it has changed. It leaves alone any that would take the program past its `budget`.
pub fn index_strings(program: &mut Program, budget: Bytes) -> Vec<Global> {
    let (given, characters) = (GIVEN.map(Global::new), Global::new(CHARACTERS));
    if !given.iter().all(|global| program.bindings.contains_key(global))
        || program.bindings.contains_key(&characters)
    {
        return Vec::new();
    }
    let mut support = Binding::new(Body::Lua(RawLua::applied(include_str!("characters.lua"), NAMES, &given)));
    support.promises.purity = Purity::Total;
    let sizes = program.bindings.iter().chain([(&characters, &support)]);
    let mut room = Room(budget - sizes.map(|(&name, it)| size::of_binding(name, it)).sum::<Bytes>());

    let mut changed = Vec::new();
    for (&name, binding) in &mut program.bindings {
        let mut is_reader = false;
        binding.for_each_global(&mut |global| is_reader |= global == given[0]);
        let mut indexed = if is_reader { binding.clone() } else { continue };
        let Some(term) = indexed.term_mut() else { continue };
        let mut indexer =
            Indexer { char_at: given[0], characters, supply: VarSupply::after(term), has_changed: false };
        term.walk_values_mut(&mut |value| {
            if let Value::Lambda(lambda) = value {
                indexer.function(lambda);
            }
        });
        let growth = size::of_binding(name, &indexed) - size::of_binding(name, binding);
        if indexer.has_changed && room.take(growth) {
            *binding = indexed;
            changed.push(name);
        }
    }
    if !changed.is_empty() {
        let last = given.iter().filter_map(|global| program.bindings.get_index_of(global)).max();
        program.bindings.shift_insert(last.map_or(0, |index| index + 1), characters, support);
    }
    changed
}

struct Indexer {
    char_at: Global,
    characters: Global,
    supply: VarSupply,
    has_changed: bool,
}

/// The reads of one string in one function.
#[derive(Default)]
struct Reads {
    /// How many loops surround its binder.
    depth: usize,
    count: usize,
}

impl Indexer {
    /// The string whose character the term reads, at an offset that varies.
    fn string_read(&self, term: &Term) -> Option<Var> {
        let Term::Call(Value::Global(callee), arguments) = term else { return None };
        let [Value::Var(string), Value::Var(_) | Value::Prim(..)] = arguments[..] else { return None };
        (*callee == self.char_at).then_some(string)
    }

    fn function(&mut self, lambda: &mut Lambda) {
        let mut reads: FxHashMap<u32, Reads> =
            lambda.params.iter().map(|param| (param.id, Reads::default())).collect();
        self.count(&lambda.body, 0, &mut reads);
        reads.retain(|_, reads| reads.count >= INDEXED_READS);
        let mut ids: Vec<u32> = reads.into_keys().collect();
        ids.sort_unstable();
        let tables: FxHashMap<u32, [Var; 2]> = ids
            .into_iter()
            .map(|id| (id, ["known", "fill"].map(|name| self.supply.var(Some(Text::new(name))))))
            .collect();
        if !tables.is_empty() {
            self.has_changed = true;
            self.rewrite(&mut lambda.body, &tables);
            self.look_up(&lambda.params, &mut lambda.body, &tables);
        }
    }

    /// A read in a loop that the string is bound outside of is enough by itself.
    fn count(&self, term: &Term, depth: usize, reads: &mut FxHashMap<u32, Reads>) {
        if let Term::LetValues(vars, ..) = term {
            reads.extend(vars.iter().map(|var| (var.id, Reads { depth, count: 0 })));
        }
        if let Some(reads) = self.string_read(term).and_then(|string| reads.get_mut(&string.id)) {
            reads.count += if depth > reads.depth { INDEXED_READS } else { 1 };
        }
        term.children()
            .for_each(|child| self.count(child, depth + usize::from(matches!(term, Term::Loop(..))), reads));
    }

    fn rewrite(&mut self, term: &mut Term, tables: &FxHashMap<u32, [Var; 2]>) {
        term.children_mut().for_each(|child| self.rewrite(child, tables));
        let table = self.string_read(term).and_then(|string| tables.get(&string.id));
        match (table, &mut *term) {
            (Some(&[known, fill]), Term::Call(_, arguments)) => {
                let found = self.supply.var(None);
                let read = Term::Op(Op::Read, vec![Value::Var(known), arguments[1].clone()]);
                arguments.push(Value::Var(known));
                let call = Term::Call(Value::Var(fill), std::mem::take(arguments));
                let is_found = Value::Prim(Prim::Truthy, vec![Value::Var(found)]);
                *term = Term::bind(
                    vec![found],
                    read,
                    Term::branch(is_found, Term::value(Value::Var(found)), call),
                );
            }
            (_, Term::LetValues(vars, _, rest)) => self.look_up(vars, rest, tables),
            _ => {}
        }
    }

    fn look_up(&self, strings: &[Var], rest: &mut Term, tables: &FxHashMap<u32, [Var; 2]>) {
        for (&string, vars) in strings.iter().filter_map(|string| Some((string, tables.get(&string.id)?))) {
            let call = Term::Call(Value::Global(self.characters), vec![Value::Var(string)]);
            *rest = Term::bind(vars.to_vec(), call, rest.take());
        }
    }
}
