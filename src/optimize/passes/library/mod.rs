//! Puts better code in the place of some library functions, before the first round.
//!
//! A rule about a call copies its right side to each use. A definition is shared, specialised or inlined like any other,
//! and may be recursive.

use std::sync::LazyLock;

use indexmap::IndexSet;

use crate::ir::{Binding, Body, DataType, Global, Program, Text, print, read};
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size::{self, Bytes};

struct Replacements {
    /// A program that has none of these does not read the code.
    functions: &'static [&'static str],
    /// The starts of the names of the modules whose code, and whose FFI, they stand for.
    modules: &'static [&'static str],
    /// The functions, and what they need.
    code: LazyLock<Program>,
    /// For code that knows a private representation: the [`digest`] that each function must have.
    digests: &'static [u64],
}

macro_rules! replacements {
    ($file:literal, $modules:expr, $functions:expr $(, $digest:literal)*) => {
        Replacements {
            functions: &$functions,
            modules: &$modules,
            code: LazyLock::new(|| read::program(include_str!($file)).expect("the shipped IR is well formed")),
            digests: &[$($digest),*],
        }
    };
}

static LIBRARIES: [Replacements; 6] = [
    replacements!("lists.ir", ["Data.List"], ["Data.List.sortBy", "Data.List.Types.semigroupList"]),
    replacements!("streams.ir", ["Data.List.Lazy"], ["Data.List.Lazy.zipWith", "Data.List.Lazy.iterate"]),
    replacements!(
        "strings.ir",
        ["Data.String"],
        ["Data.String.CodePoints.uncons", "Data.String.CodePoints.length"]
    ),
    replacements!(
        "ints.ir",
        ["Data.Int", "Data.Number", "Data.Bounded"],
        ["Data.Int.floor", "Data.Int.ceil", "Data.Int.round", "Data.Int.trunc"]
    ),
    replacements!(
        "objects.ir",
        ["Foreign.Object"],
        ["Foreign.Object.unionWith", "Foreign.Object.union", "Foreign.Object.filterWithKey"]
    ),
    replacements!(
        "maps.ir",
        ["Data.Map.Internal"],
        ["Data.Map.Internal.unsafeNode", "Data.Map.Internal.unsafeBalancedNode"],
        0x2d29_9d4c_f77e_0939,
        0x6d4f_ab42_3029_c0ea
    ),
];

/// Returns the bindings that have new code. Together they add no more than `room` to the program.
pub fn replace(program: &mut Program, mut room: Room) -> Vec<Global> {
    let mut replaced = Vec::new();
    for library in &LIBRARIES {
        let mut due: Vec<Global> = library.functions.iter().map(Global::new).collect();
        due.retain(|name| program.bindings.get(name).is_some_and(|it| matches!(it.body, Body::Term(_))));
        if due.is_empty() || !library.knows(program, &due) {
            continue;
        }
        for name in due {
            let needed = reached(&library.code, name, |_| true);
            let is_there =
                |name| library.code.bindings.contains_key(name) || program.bindings.contains_key(name);
            if !needed.iter().all(is_there) {
                continue;
            }
            let added = needed.iter().filter(|&&it| it == name || !program.bindings.contains_key(&it));
            let growth = added.map(|it| size::of_binding(*it, &library.code.bindings[it])).sum::<Bytes>()
                - size::of_binding(name, &program.bindings[&name]);
            if !room.take(growth) {
                continue;
            }
            let place = program.bindings.get_index_of(&name).expect("only linked functions are due");
            for helper in needed {
                if !program.bindings.contains_key(&helper) {
                    program.bindings.shift_insert(place, helper, library.code.bindings[&helper].clone());
                }
            }
            program.bindings[&name].body = library.code.bindings[&name].body.clone();
            replaced.push(name);
        }
    }
    replaced
}

impl Replacements {
    /// Whether the program's version of these functions is one that the new code was written for.
    fn knows(&self, program: &Program, functions: &[Global]) -> bool {
        let is_own =
            |name: Text| self.modules.iter().any(|module| name.as_bytes().starts_with(module.as_bytes()));
        let expected = self.code.data_types();
        let is_other_version = |data: &DataType| {
            expected
                .iter()
                .any(|known| (known.module, known.name) == (data.module, data.name) && *known != data)
        };
        functions.iter().all(|&function| {
            let own = reached(program, function, |name| is_own(name.0));
            let code = || own.iter().filter_map(|name| program.bindings.get(name));
            let known =
                self.functions.iter().zip(self.digests).find(|entry| Global::new(entry.0) == function);
            !Program::types_in(code()).into_iter().any(is_other_version)
                && known.is_none_or(|entry| *entry.1 == digest(code()))
        }) && !program.project_ffi.iter().copied().any(is_own)
    }
}

/// `root`, and what it leads to through the bindings that are `followed`.
pub fn reached(program: &Program, root: Global, followed: impl Fn(Global) -> bool) -> IndexSet<Global> {
    let (mut reached, mut next) = (IndexSet::from([root]), 0);
    while let Some(name) = reached.get_index(next) {
        next += 1;
        if let Some(binding) = program.bindings.get(name) {
            binding.for_each_global(&mut |global| reached.extend(followed(global).then_some(global)));
        }
    }
    reached
}

/// FNV-1a over the printed code. The printed form is a stored format, so it outlasts changes to the compiler's types.
pub fn digest<'b>(code: impl Iterator<Item = &'b Binding>) -> u64 {
    let text: Vec<String> = code.map(|binding| binding.term().map(print::term).unwrap_or_default()).collect();
    let words = text.iter().flat_map(|text| text.split_whitespace());
    let bytes = words.flat_map(|word| word.bytes().chain([b' ']));
    bytes.fold(0xcbf2_9ce4_8422_2325, |digest, byte| (digest ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
