//! Actions of the free monad with their interpreters: loops written here, and stacks of the handlers in `free.ir`.

use super::bindings::Source;
use super::scope::Generator;
use super::types::Type;

/// The commands that an action may give.
#[derive(Clone)]
enum Language {
    Commands,
    /// Those with a label that some handler around it takes.
    Effects(Vec<&'static str>),
}

impl Generator<'_> {
    pub fn free_program(&mut self) -> Source {
        (self.is_module, self.hides_types) = (false, true);
        let size = self.choices.pick(&[8, 12, 24]);
        let main = self.bind("(Ffi.hide 5)", &Type::Int, |this, _| this.interpreted(&Type::Int, size));
        Source {
            program: format!("(define Main.main (lambda () {main})) (application Main.main)"),
            client: None,
        }
    }

    pub fn interpreted(&mut self, goal: &Type, size: usize) -> String {
        let size = size.max(8);
        let result = if self.hides_types && self.choices.percent(60) {
            let depth = 1 + self.choices.below(4);
            match self.choices.below(3) {
                0 => self.matching_loop(depth - 1, size),
                _ => format!("(Fx.extract {})", self.handled(&[], depth, size)),
            }
        } else {
            let (name, action) = (self.name(), self.free_action(&Language::Commands, size));
            let runs: Vec<_> =
                (0..self.choices.pick(&[1, 1, 2])).map(|_| self.interpreter(&name, "0", size / 2)).collect();
            format!("(let ({name} {action}) {})", super::data::combine(runs))
        };
        self.surely_observe(&result, &Type::Int, goal, size / 4)
    }

    fn small(&mut self) -> String {
        self.expression(&Type::Int, 1)
    }

    /// A `Foldable` dictionary, and Ints in its container.
    fn items(&mut self) -> (&'static str, String) {
        let array = "Data.Foldable.foldableArray";
        match self.choices.below(3) {
            0 => (array, format!("(Data.Array.range {} {})", self.counter(), self.counter())),
            1 => (array, self.array(&Type::Int, 2)),
            _ => ("Data.List.Types.foldableList", self.expression(&Type::List(Type::Int.into()), 2)),
        }
    }

    fn next_action(&mut self, language: &Language, size: usize) -> String {
        self.lambda(&Type::Int, |this, x| {
            let action = this.free_action(language, size);
            match this.choices.below(4) {
                0 if this.loud => format!("(let (_ (Ffi.log {x})) {action})"),
                1 => format!("(call Moonegg.Free.bind {action} (lambda (last) (call Moonegg.Free.pure (Lib.digest {x} last))))"),
                _ => action,
            }
        })
    }

    /// An action whose result is an Int.
    fn free_action(&mut self, language: &Language, size: usize) -> String {
        let (seed, parent) = (self.choices.seed(), self.choices.stream);
        self.choices.stream = seed;
        let action = match (self.choices.keeps(seed), size) {
            (false, _) => "(call Moonegg.Free.pure 1)".to_owned(),
            (_, 0) => self.command(language),
            _ => self.compound_action(language, size),
        };
        self.choices.stream = parent;
        action
    }

    fn compound_action(&mut self, language: &Language, size: usize) -> String {
        let half = size / 2;
        match (self.choices.below(17), language) {
            (0, _) => self.branch(size, &mut |this, size| this.free_action(language, size)),
            (1, _) => {
                let [first, second] = [(); 2].map(|()| self.free_action(language, half));
                format!("(Control.Apply.applySecond Control.Monad.Free.freeApply {first} {second})")
            }
            (2 | 3, _) => {
                let (foldable, items) = self.items();
                let first = self.command(language);
                let step = self.lambda(&Type::Int, |this, x| {
                    format!(
                        "(call Moonegg.Free.bind (call Moonegg.Free.pure {x}) {})",
                        this.next_action(language, half / 2)
                    )
                });
                format!(
                    "(Fx.then (Data.Foldable.traverse_ Control.Monad.Free.freeApplicative {foldable} {step} {items}) {first})"
                )
            }
            (4 | 11, _) => {
                let step = self.lambda(&Type::Int, |this, _| this.next_action(language, half / 2));
                let (start, (foldable, items)) = (self.small(), self.items());
                format!(
                    "(Data.Foldable.foldM {foldable} Control.Monad.Free.freeMonad {step} {start} {items})"
                )
            }
            (5, _) => {
                let times = self.choices.pick(&["Fx.times", "Fx.timesLeft"]);
                format!(
                    "({times} {} {} {})",
                    self.next_action(language, half / 2),
                    self.counter(),
                    self.small()
                )
            }
            (6, _) => {
                let (after, count) = (self.next_action(language, 0), self.counter());
                format!("(Fx.stepwise {after} {count} {})", self.free_action(language, size - 1))
            }
            (7, _) => {
                let (name, action) = (self.name(), self.free_action(language, half));
                format!("(let ({name} {action}) (Fx.then {name} {name}))")
            }
            (8, Language::Commands) => format!("(Fx.doubled {})", self.free_action(language, half)),
            (8..11, Language::Effects(labels)) => self.handled(labels, 1, size - 1),
            _ => {
                let first = self.free_action(language, size / 3);
                format!("(call Moonegg.Free.bind {first} {})", self.next_action(language, size * 2 / 3))
            }
        }
    }

    fn command(&mut self, language: &Language) -> String {
        let reply = |this: &mut Self| this.callback(&Type::Int, &Type::Int, 1);
        let hide =
            self.choices.pick(&["Lib.identity", "Lib.identity", "Lib.identity", "Lib.identity", "Ffi.hide"]);
        match (self.choices.below(12), language) {
            (1.., Language::Effects(labels)) if !labels.is_empty() => {
                let label = self.choices.pick(labels);
                let value = match label {
                    "state" => format!("(new Fx.State (Lib.add {}) {})", self.small(), reply(self)),
                    "reader" | "flip" => reply(self),
                    "except" => self.small(),
                    _ => format!("(new Fx.Note {} {})", self.small(), self.small()),
                };
                format!("(Fx.lift (get \"{label}\" Fx.functors) \"{label}\" ({hide} {value}))")
            }
            (1..6, Language::Commands) => {
                format!("(call Moonegg.Free.send ({hide} (new Fx.Ask {})))", reply(self))
            }
            (6..11, Language::Commands) => {
                format!("(call Moonegg.Free.send ({hide} (new Fx.Tell {} {})))", self.small(), self.small())
            }
            (11, Language::Commands) => format!("(call Moonegg.Free.send (new Fx.Halt {}))", self.small()),
            _ => format!("(call Moonegg.Free.pure {})", self.small()),
        }
    }

    /// An action under `depth` more handlers.
    fn handled(&mut self, outer: &[&'static str], depth: usize, size: usize) -> String {
        let language = Language::Effects(outer.to_vec());
        if depth == 0 {
            return self.free_action(&language, size);
        }
        let label = self.choices.pick(&["state", "state", "reader", "except", "writer", "count", "flip"]);
        let (handler, argument) = match label {
            "reader" | "flip" if self.choices.percent(40) => {
                let meaning = self.free_action(&language, 2);
                let own = format!(
                    "(lambda (k) (call Moonegg.Free.bind {meaning} (lambda (x) (call Moonegg.Free.pure (k x)))))"
                );
                (
                    "interpret",
                    format!("(Fx.on \"{label}\" {own} (lambda (other) (call Moonegg.Free.send other)))"),
                )
            }
            "except" => ("catch", self.next_action(&language, 1)),
            "flip" => (label, self.choices.pick(&["1", "2"]).to_owned()),
            "reader" => (self.choices.pick(&[label, "restlessReader"]), self.small()),
            _ => (label, self.small()),
        };
        let inner = self.handled(&[outer, &[label]].concat(), depth - 1, size);
        if !self.loud || self.choices.percent(85) {
            return format!("(Fx.{handler} {argument} {inner})");
        }
        // A handler starts its action when it is called, which here is well before its own result is run.
        let start = "(call Moonegg.Free.bind (call Moonegg.Free.pure 1) (lambda (x) (call Moonegg.Free.pure (Ffi.log x))))";
        let name = self.name();
        format!("(let ({name} (Fx.{handler} {argument} (Fx.then {start} {inner}))) (_ (Ffi.log 2)) {name})")
    }

    /// The outermost interpreter of some effects, which finds its cases in a record.
    fn matching_loop(&mut self, depth: usize, size: usize) -> String {
        let (action, answer) = (self.handled(&["reader", "writer"], depth, size), self.small());
        let note = if self.loud { "Ffi.log" } else { "Lib.identity" };
        format!(
            r#"(let (cases (record ("reader" (lambda (k) (k {answer})))
                                   ("writer" (lambda (m) (let (_ ({note} (field Fx.Note 0 m))) (field Fx.Note 1 m))))))
                 (loop (again (action {action}))
                   (case (Fx.peel action)
                     ((Data.Either.Right result) result)
                     ((Data.Either.Left command)
                       (let (variant (coerce command)) (label (get "type" variant))
                         (if (record.has cases label)
                           (jump again (call (record.get cases label) (get "value" variant)))
                           -1))))))"#
        )
    }

    /// Runs `action` to an Int. Its replies depend on the Int `outside`.
    fn interpreter(&mut self, action: &str, outside: &str, size: usize) -> String {
        if self.choices.percent(15) {
            return format!("(Fx.sumOfPaths {action})");
        }
        let ([label, current, command, k, reply], start) = ([(); 5].map(|()| self.name()), self.small());
        self.with(&[Type::Int, Type::Int], |this, state| {
            let goes_on = |result: String| Resumption { label: &label, k: &k, result, state };
            let end = this.with_one(&Type::Int, |_, x| {
                format!(
                    "((Control.Monad.Free.Return {x}) (Lib.digest (Lib.digest {x} {}) {}))",
                    state[0], state[1]
                )
            });
            let ask = this.clause(&goes_on(format!("({reply} (Lib.add {} {outside}))", state[0])), size);
            let tell = this.with(&[Type::Int, Type::Int], |this, fields| {
                format!("((Fx.Tell {}) {})", fields.join(" "), this.clause(&goes_on(fields[1].clone()), size))
            });
            format!(
                "(loop ({label} ({current} {action}) ({} {start}) ({} 0))
                   (case (call Moonegg.Free.view {current}) {end}
                     ((Control.Monad.Free.Bind {command} {k})
                       (case {command} ((Fx.Ask {reply}) {ask}) {tell} (else {})))))",
                state[0], state[1], state[1]
            )
        })
    }

    /// What an interpreter does with a command.
    fn clause(&mut self, resumption: &Resumption, size: usize) -> String {
        let Resumption { label, k, result, state } = resumption;
        let resumed = match (size, self.choices.below(14)) {
            (1.., 0..3) => return self.branch(size, &mut |this, size| this.clause(resumption, size)),
            (1.., 3..6) => {
                let first = self.expression(&Type::Int, size / 2);
                let first =
                    if self.loud && self.choices.percent(50) { format!("(Ffi.log {first})") } else { first };
                return self.bind(&first, &Type::Int, |this, _| this.clause(resumption, size / 2));
            }
            (1.., 8) => {
                let action = self.free_action(&Language::Commands, 2);
                let inner = self.interpreter(&action, &state[0], 0);
                format!("({k} (Lib.digest {result} {inner}))")
            }
            (_, 6) => return self.small(),
            (_, 7) => format!(
                "(call Moonegg.Free.bind ({k} {result}) (lambda (last) (call Moonegg.Free.pure (Lib.digest last 1))))"
            ),
            _ => format!("({k} {result})"),
        };
        let next = |var: &String| {
            if self.choices.percent(40) {
                var.clone()
            } else {
                format!("(Lib.digest {var} {})", self.small())
            }
        };
        format!("(jump {label} {resumed} {})", state.iter().map(next).collect::<Vec<_>>().join(" "))
    }
}

/// How a clause goes round its interpreter's loop.
struct Resumption<'a> {
    label: &'a str,
    k: &'a str,
    result: String,
    state: &'a [String],
}
