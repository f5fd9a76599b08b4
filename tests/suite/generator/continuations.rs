//! Computations in continuation-passing style, of the types in `continuations.ir`.

use super::scope::Generator;
use super::types::Type;

#[derive(Clone)]
struct Grammar {
    module: &'static str,
    /// It may use its continuations in any way, and may let Lua code see a computation.
    is_unruly: bool,
    /// The computations in scope.
    named: Vec<String>,
}

impl Generator<'_> {
    /// It prints the computation's result.
    pub fn continuation_passing(&mut self, goal: &Type, size: usize) -> String {
        let module = self.choices.pick(&["Curried", "Flat", "Curried", "Flat", "Cont", "Acting"]);
        let grammar = Grammar { module, is_unruly: self.choices.percent(25), named: Vec::new() };
        let (first, start) = (self.computation(&grammar, size / 4 + 6), self.counter());
        let rest = self.lambda(&Type::Int, |this, _| this.computation(&grammar, size / 4 + 6));
        let result = format!("({module}.run ({module}.bind {first} {rest}) {start})");
        format!("(let (_ (Ffi.log {result})) {})", self.expression(goal, size / 2))
    }

    fn computation(&mut self, grammar: &Grammar, size: usize) -> String {
        let (seed, parent) = (self.choices.seed(), self.choices.stream);
        self.choices.stream = seed;
        let computation = if self.choices.keeps(seed) {
            self.kept_computation(grammar, size)
        } else {
            format!("{}.item", grammar.module)
        };
        self.choices.stream = parent;
        computation
    }

    fn kept_computation(&mut self, grammar: &Grammar, size: usize) -> String {
        let (module, half) = (grammar.module, size / 2);
        let part = |this: &mut Self| this.computation(grammar, half);
        let with =
            |name: String| Grammar { named: [&grammar.named[..], &[name]].concat(), ..grammar.clone() };
        match (size, self.choices.below(if grammar.is_unruly { 21 } else { 13 })) {
            (0, 0 | 3 | 6 | 7) if !grammar.named.is_empty() => self.choices.pick(&grammar.named),
            (0, 0..3) => format!("({module}.pure {})", self.expression(&Type::Int, 2)),
            (0, 3..6) => format!("({module}.fail {})", self.expression(&Type::Int, 1)),
            (0, 13..) => format!("{module}.twice"),
            (0, _) => format!("{module}.item"),
            (_, 0..3) => {
                format!("({module}.bind {} {})", part(self), self.lambda(&Type::Int, |this, _| part(this)))
            }
            (_, 3..5) => format!("({module}.alt {} {})", part(self), part(self)),
            (_, 5) => {
                let function = self.expression(&Type::function(Type::Int, Type::Int), 3);
                format!("({module}.map {function} {})", part(self))
            }
            (_, 6) => format!("({module}.sum {})", part(self)),
            (_, 7) => format!("({module}.look {})", part(self)),
            (_, 8) => format!("({module}.defer (lambda ({}) {}))", self.name(), part(self)),
            (_, 9) => self.branch(half + 1, &mut |this, _| part(this)),
            (_, 10) => {
                let name = self.name();
                format!("(let ({name} {}) {})", part(self), self.computation(&with(name.clone()), size - 1))
            }
            // No round can see what these two build.
            (_, 11) => {
                let [again, count, all] = [(); 3].map(|()| self.name());
                let next = self.lambda(&Type::Int, |this, _| part(this));
                format!(
                    "(loop ({again} ({count} (Ffi.hide 2)) ({all} {}))
                       (if (int.le {count} 0) {all} (jump {again} (int.sub {count} 1) ({module}.bind {all} {next}))))",
                    part(self)
                )
            }
            (_, 12) => format!("(read (new-array {} {}) (Ffi.hide 2))", part(self), part(self)),
            (_, 13..16) => {
                let exit = self.name();
                let inner = self.computation(&with(format!("({exit} 5)")), size - 1);
                format!("({module}.capture (lambda ({exit}) {inner}))")
            }
            (_, 18..) => format!("({module}.trace ({module}.map Ffi.log {}))", part(self)),
            (_, 16) => format!("({module}.peek {})", part(self)),
            _ => format!("(Ffi.hide {})", part(self)),
        }
    }
}
