//! What each function may do besides giving its result. Non-termination need not be kept, so recursion is harmless.

use rustc_hash::{FxHashMap, FxHashSet};

use super::call_graph::CallGraph;
use super::contents::Contents;
use crate::ir::{Binding, Effect, Global, Op, Program, Purity, Term, Value, Var};
use crate::optimize::rewrite::specialise::workers::Workers;

/// Making and filling a table is no effect of a function, and neither is reading one that no call can change.
pub struct Effects<'w> {
    of_function: FxHashMap<Global, Effect>,
    readers: FxHashSet<Global>,
    workers: &'w Workers,
}

impl<'w> Effects<'w> {
    /// Without `contents`, every read of a table from elsewhere is `Effect::Ordered`.
    pub fn infer(
        program: &Program,
        graph: &CallGraph,
        workers: &'w Workers,
        contents: Option<&Contents>,
    ) -> Self {
        let hoped = program.bindings.iter().filter_map(|(&name, binding)| match binding.promises.purity {
            Purity::Cheap => Some((name, Effect::None)),
            _ if binding.function().is_some() => Some((name, Effect::None)),
            Purity::Total => Some((name, Effect::Ordered)),
            Purity::Pure | Purity::Unknown => None,
        });
        let is_reader = |it: &Binding| it.promises.is_detached && it.promises.purity <= Purity::Total;
        let readers =
            program.bindings.iter().filter(|entry| is_reader(entry.1)).map(|entry| *entry.0).collect();
        let mut effects = Effects { of_function: hoped.collect(), readers, workers };
        graph.solve(|index| {
            let Some((&name, binding)) = program.bindings.get_index(index) else { return false };
            let Some(function) = binding.function() else { return false };
            let promised = match binding.promises.purity {
                Purity::Cheap => Effect::None,
                Purity::Total => Effect::Ordered,
                Purity::Pure | Purity::Unknown => Effect::Any,
            };
            let known = effects.of_call(name);
            if known == promised {
                return false;
            }
            let mut scan = Scan { function: Some(name), contents, ..Scan::new(&effects) };
            let found = scan.term(&function.body).clamp(known, promised);
            effects.of_function.insert(name, found);
            found != known
        });
        effects
    }

    pub fn of_call(&self, callee: Global) -> Effect {
        self.of_function.get(&callee).copied().unwrap_or(Effect::Any)
    }

    /// Whether it is promised to be total and detached.
    pub fn only_reads(&self, callee: Global) -> bool {
        self.readers.contains(&callee)
    }

    pub fn of_term(&self, term: &Term) -> Effect {
        Scan::new(self).term(term)
    }
}

struct Scan<'a> {
    effects: &'a Effects<'a>,
    /// The function whose body this is.
    function: Option<Global>,
    contents: Option<&'a Contents>,
    own_tables: Vec<Var>,
    /// The variables that hold a known function's result, with that function.
    results: FxHashMap<u32, Global>,
}

impl<'a> Scan<'a> {
    fn new(effects: &'a Effects) -> Self {
        Scan {
            effects,
            function: None,
            contents: None,
            own_tables: Vec::new(),
            results: FxHashMap::default(),
        }
    }

    fn term(&mut self, term: &Term) -> Effect {
        match term {
            Term::Fail(..) => Effect::Any,
            Term::Call(Value::Global(callee), _) => self.effects.of_call(*callee),
            // Calling that result may be the second half of a call of this very function.
            Term::Call(Value::Var(callee), arguments) => (self.results.get(&callee.id))
                .and_then(|&maker| self.effects.workers.get(maker, [arguments.len()]))
                .filter(|&worker| Some(worker) == self.function)
                .map_or(Effect::Any, |worker| self.effects.of_call(worker)),
            Term::Call(..) => Effect::Any,
            Term::Op(op, _) if op.makes_table() => Effect::None,
            Term::Op(Op::Read | Op::Write | Op::Length, operands) if matches!(operands[0], Value::Var(table) if self.own_tables.contains(&table)) => {
                Effect::None
            }
            Term::Op(..) if self.contents.is_some_and(|contents| contents.is_steady(term)) => Effect::None,
            Term::Op(op, _) => op.effect(),
            _ => {
                self.own_tables.extend(term.table_made());
                if let Term::LetValues(vars, first, _) = term
                    && let (Some(var), Term::Call(Value::Global(maker), _)) = (vars.first(), &**first)
                    && self.function.is_some()
                {
                    self.results.insert(var.id, *maker);
                }
                let mut worst = Effect::None;
                for child in term.children() {
                    worst = worst.max(self.term(child));
                    if worst == Effect::Any {
                        break;
                    }
                }
                worst
            }
        }
    }
}

/// Whether the term itself writes to a table. A call without effects may still read one that its caller fills.
pub fn writes(term: &Term) -> bool {
    matches!(term, Term::Op(Op::Write, _)) || term.children().any(writes)
}
