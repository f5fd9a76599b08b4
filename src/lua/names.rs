//! Lua names. A top-level name comes from the binding's own qualified name, and a local's from its source name
//! and the locals in scope, so that editing one function changes no line of another.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::{Local, LocalInfo, Symbol};
use crate::ir::{Text, is_lua_name};

pub fn of_symbol(symbol: Symbol) -> String {
    match symbol {
        Symbol::Helper(helper) => helper.name().to_owned(),
        Symbol::Singleton(ctor) => format!("{}_{}", spell(ctor.data.module), spell(ctor.name())),
        Symbol::Global(global) => spell(global.0),
        Symbol::Force(global) => spell(global.0) + "_force",
    }
}

/// Takes a name, or the nearest to it that is free.
pub fn claim(wanted: String, taken: &mut FxHashSet<String>) -> String {
    let mut name = wanted.clone();
    for number in 2.. {
        if taken.insert(name.clone()) {
            break;
        }
        name = format!("{wanted}_{number}");
    }
    name
}

/// `Data.Maybe.maybe'$go` is `Data_Maybe_maybePrime_go`.
fn spell(text: Text) -> String {
    let mut name = String::with_capacity(text.as_bytes().len());
    for &byte in text.as_bytes() {
        match byte {
            b'\'' => name.push_str("Prime"),
            b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => name.push(char::from(byte)),
            _ if name.is_empty() || name.ends_with('_') => {}
            _ => name.push('_'),
        }
    }
    if is_lua_name(name.as_bytes()) && name != "_ENV" { name } else { format!("v{name}") }
}

/// The names in scope while one definition is printed.
pub struct Scope {
    taken: FxHashSet<Rc<str>>,
    /// By source name: how many numbers after it need not be tried.
    tried: FxHashMap<Option<Text>, u32>,
    declared: Vec<(Rc<str>, Option<Text>, u32)>,
    names: FxHashMap<Local, Rc<str>>,
}

impl Scope {
    pub fn new<'a>(reserved: impl Iterator<Item = &'a str>) -> Self {
        let (tried, declared, names) = Default::default();
        Scope { taken: reserved.chain(["_", "math"]).map(Rc::from).collect(), tried, declared, names }
    }

    pub fn declare(&mut self, local: Local, info: &LocalInfo) {
        if info.mentions == 0 {
            self.names.insert(local, "_".into());
            return;
        }
        let base = info.name.map_or_else(|| "v".into(), spell);
        let tried = self.tried.entry(info.name).or_default();
        let before = *tried;
        let name = loop {
            *tried += 1;
            let name: Rc<str> =
                if *tried == 1 { base.as_str().into() } else { format!("{base}{tried}").into() };
            if self.taken.insert(name.clone()) {
                break name;
            }
        };
        self.declared.push((name.clone(), info.name, before));
        self.names.insert(local, name);
    }

    pub fn name(&self, local: Local) -> &str {
        &self.names[&local]
    }

    /// A mark to [`Scope::close`] at the end of a block.
    pub fn open(&self) -> usize {
        self.declared.len()
    }

    pub fn close(&mut self, mark: usize) {
        for (name, source, tried) in self.declared.drain(mark..).rev() {
            self.taken.remove(&name);
            self.tried.insert(source, tried);
        }
    }
}
