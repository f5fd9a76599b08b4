//! Loads the `.ir` files, and links generated bindings against it.

use std::sync::LazyLock;

use moonegg::ir::read::{self, Types};
use moonegg::ir::{Binding, Body, Global, Program, sexp};
use moonegg::optimize::RuleSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Type;

pub struct Signature {
    pub name: String,
    pub loud: bool,
    pub ty: Type,
}

pub struct Library {
    pub signatures: Vec<Signature>,
    declarations: String,
    pub program: Program,
    twins: FxHashMap<Global, Binding>,
}

pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let source = concat!(
        include_str!("library.ir"),
        include_str!("structures.ir"),
        include_str!("accumulators.ir"),
        include_str!("traversals.ir"),
        include_str!("continuations.ir"),
        include_str!("characters.ir"),
        include_str!("free.ir"),
        include_str!("../../../src/optimize/passes/free/loops.ir")
    );
    let (mut signatures, mut twins) = (Vec::new(), FxHashMap::default());
    let (mut declarations, mut bindings) = (String::new(), String::new());
    for form in sexp::parse(source).unwrap() {
        match form.form().unwrap() {
            ("signature", [name, flags @ .., ty]) => {
                let name = name.atom().unwrap().to_owned();
                signatures.push(Signature { name, loud: !flags.is_empty(), ty: Type::read(ty) });
            }
            ("twin", [name, body]) => {
                let term = read::lambda(&[], body, &Types::default()).unwrap().body;
                twins.insert(Global::new(name.atom().unwrap()), Binding::new(Body::Term(term)));
            }
            ("data", _) => declarations += &source[form.span.clone()],
            _ => bindings += &source[form.span.clone()],
        }
    }
    let program = read::program(&format!("{declarations}{bindings}")).unwrap();
    Library { signatures, declarations, program, twins }
});

static IMPLIED: LazyLock<Vec<(Vec<Global>, Vec<Global>)>> =
    LazyLock::new(|| RuleSet::default().introduced().map(|(by, roots)| (by.into(), roots.into())).collect());

impl Library {
    /// The program in `source`, after the library bindings that it reaches.
    pub fn link(&self, source: &str) -> Program {
        let source = format!("{}\n{source}", self.declarations);
        let mut program = read::program(&source).unwrap_or_else(|error| panic!("{error:?} in {source}"));
        let (mut reached, mut pending) = (FxHashSet::default(), Vec::new());
        program
            .bindings
            .values()
            .for_each(|binding| binding.for_each_global(&mut |global| pending.push(global)));
        self.reach(pending, &mut reached);
        // As the linker does, it adds what a rule's right side needs.
        let implied = IMPLIED.iter().filter(|rule| rule.0.iter().all(|global| reached.contains(global)));
        self.reach(implied.flat_map(|rule| rule.1.clone()).collect(), &mut reached);
        let used = self.program.bindings.iter().filter(|(name, _)| reached.contains(name));
        program.bindings =
            used.map(|(&name, binding)| (name, binding.clone())).chain(program.bindings).collect();
        program
    }

    fn reach(&self, mut pending: Vec<Global>, reached: &mut FxHashSet<Global>) {
        while let Some(global) = pending.pop() {
            if let Some(binding) = self.program.bindings.get(&global).filter(|_| reached.insert(global)) {
                binding.for_each_global(&mut |global| pending.push(global));
            }
        }
    }

    /// An application that runs `main`, in which `n` is 3 and `never` is false. The optimizer knows neither.
    pub fn with_main(&self, bindings: &str, main: &str) -> Program {
        let main = format!("(lambda () (let (n (Ffi.hide 3)) (never (Ffi.hide false)) {main}))");
        self.link(&format!("{bindings} (define Main {main}) (application Main)"))
    }

    /// The program with IR in place of the library's Lua source, so that the interpreter can run it.
    pub fn with_twins(&self, program: &Program) -> Program {
        let mut program = program.clone();
        for (name, twin) in &self.twins {
            program.bindings.entry(*name).and_modify(|binding| *binding = twin.clone());
        }
        program
    }
}
