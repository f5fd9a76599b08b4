//! The top level: functions, constants, recursive groups, and a `main` that observes them.

use std::collections::BTreeSet;

use super::choices::mix;
use super::monads::Monad;
use super::scope::{Alphabet, Entry, Generator};
use super::types::Type;

/// The text of a program. A module comes with that of a client, which exports a function `run` of the module's table.
pub struct Source {
    pub program: String,
    pub client: Option<String>,
}

impl Generator<'_> {
    pub fn program(&mut self) -> Source {
        let size = self.choices.pick(&[3, 6, 10, 16, 24]);
        let mut source = String::new();
        for index in 0..self.choices.below(7) {
            source += &self.optional(|this| this.binding(&format!("Main.g{index}"), size));
        }
        self.loud = true;
        // Both `main` and a client use a module's exports, so what holds of the calls in sight may be false of others.
        source += &format!(
            "(define Main.main (lambda () {}))",
            self.main(if self.is_module { size / 2 } else { size })
        );
        if !self.is_module {
            return Source { program: format!("{source} (application Main.main)"), client: None };
        }
        let (main, base) = (self.entry("Main.main", &Type::Effect(Type::Int.into())), self.choices.seed());
        self.scope.retain(|entry| !mix(base ^ entry.key).is_multiple_of(4));
        self.scope.push(main);
        let names: BTreeSet<&str> =
            self.scope.iter().chain(&self.polymorphic).map(|entry| entry.text.as_str()).collect();
        let key = |name: &str| name.replace('.', "_");
        let exports: String = names.iter().map(|name| format!("(\"{}\" {name})", key(name))).collect();
        let imports: String =
            names.iter().map(|name| format!("({name} (get \"{}\" exports))", key(name))).collect();
        // Code from outside is trusted to pass well-formed text.
        self.alphabet = self.alphabet.min(Alphabet::Unicode);
        let run = format!("(lambda (exports) (let {imports} {}))", self.main(size / 2));
        Source {
            program: format!("{source} (module {exports})"),
            client: Some(format!(
                "(define Client.run (text surrogates) {run}) (module (\"run\" Client.run))"
            )),
        }
    }

    /// Logs what the bindings give, and computes an Int. It starts from two Ints that the optimizer cannot know.
    fn main(&mut self, size: usize) -> String {
        self.with(&[Type::Int, Type::Int], |this, inputs| {
            let mut steps = String::new();
            for input in inputs {
                steps += &format!("({input} (Ffi.hide {}))", this.int(0));
            }
            let (base, globals) = (this.choices.seed(), this.scope[..this.scope.len() - 2].to_vec());
            for entry in globals {
                this.choices.stream = base ^ entry.key;
                for _ in 0..this.choices.pick(&[0, 1, 1, 2]) {
                    steps += &this.optional(|this| this.log_of(&entry));
                }
            }
            this.choices.stream = base;
            format!("(let {steps} {})", this.expression(&Type::Int, size))
        })
    }

    /// A part that shrinking may leave out.
    fn optional(&mut self, make: impl FnOnce(&mut Self) -> String) -> String {
        let (seed, parent) = (self.choices.seed(), self.choices.stream);
        self.choices.stream = seed;
        let text = if self.choices.keeps(seed) { make(self) } else { String::new() };
        self.choices.stream = parent;
        text
    }

    fn log_of(&mut self, entry: &Entry) -> String {
        let subject = self.mention(entry);
        format!("(_ (Ffi.log {}))", self.digest(&subject, &entry.ty))
    }

    fn binding(&mut self, name: &str, size: usize) -> String {
        let kind = self.choices.below(21);
        self.loud = self.choices.percent(65);
        let (ty, body) = match kind {
            0..4 => return self.recursive_group(name, size),
            16 => return self.state_machine(name, size),
            17 if self.hides_types => return self.union_reader(name),
            17 => return self.global_unpacking(name, size),
            18 => return self.row_polymorphic_function(name, size),
            20 => return self.validator(name),
            19 => return self.global_cell_user(name, size),
            4 => return self.polymorphic_function(name, size),
            5 => return self.lazy_group(name, size),
            6 => return self.slot(name),
            7..10 => {
                self.loud = false;
                let monad = self.any_monad();
                let ty = if kind == 7 { monad.of(Type::Int) } else { self.any_type(2) };
                let body = if kind == 7 { self.action(&monad, size) } else { self.expression(&ty, size) };
                // It may hold a cell, which no later initialiser may write to.
                self.loud = !matches!(ty, Type::Int | Type::Boolean | Type::String);
                (ty, body)
            }
            10 => {
                let (item, monoid) = (self.any_type(0), self.choices.percent(50));
                let semigroup = Type::Semigroup(item.clone().into());
                let append =
                    self.curried(&[item.clone(), item.clone()], &mut |this| this.expression(&item, size));
                let dictionary = format!("(record (\"append\" {append}))");
                if monoid {
                    let mempty = super::data::simplest(&item);
                    let body =
                        format!("(record (\"mempty\" {mempty}) (\"Semigroup0\" (lambda (_) {dictionary})))");
                    (Type::Monoid(item.into()), body)
                } else {
                    (semigroup, dictionary)
                }
            }
            _ => {
                let (params, result) = (self.params(1), self.any_type(2));
                (
                    curried_type(&params, &result),
                    self.curried(&params, &mut |this| this.expression(&result, size)),
                )
            }
        };
        let entry = self.entry(name, &ty);
        self.scope.push(entry);
        format!("(define {name} {body})\n")
    }

    fn params(&mut self, least: usize) -> Vec<Type> {
        (0..least + self.choices.below(3)).map(|_| self.any_type(1)).collect()
    }

    fn curried(&mut self, params: &[Type], body: &mut dyn FnMut(&mut Self) -> String) -> String {
        match params.split_first() {
            Some((first, rest)) => self.lambda(first, |this, _| this.curried(rest, body)),
            None => body(self),
        }
    }

    /// Functions that call each other, in and out of tail position, with a counter that falls.
    fn recursive_group(&mut self, name: &str, size: usize) -> String {
        let result = self.any_type(1);
        let members: Vec<(String, Vec<Type>)> = (0..self.choices.pick(&[1, 1, 2, 3]))
            .map(|index| (format!("{name}r{index}"), self.params(0)))
            .collect();
        let mut source = String::new();
        for (name, params) in &members {
            let function = self.lambda(&Type::Int, |this, counter| {
                let first_param = this.scope.len();
                this.curried(params, &mut |this| {
                    let own: Vec<Entry> = this.scope[first_param..].to_vec();
                    let base = this.expression(&result, size / 3);
                    let next = format!("(int.wrap (int.sub {counter} 1))");
                    let outer = this.scope.len();
                    if this.choices.percent(50) {
                        for (callee, params) in &members {
                            let entry = this
                                .entry(&format!("(call {callee} {next})"), &curried_type(params, &result));
                            this.scope.push(entry);
                        }
                    }
                    let mut tail =
                        |this: &mut Self, size| this.recursive_call(&members, &next, &own, &result, size);
                    let step = match this.choices.below(3) {
                        0 => this.branch(size, &mut tail),
                        1 => this.case(size, &mut tail),
                        _ => tail(this, size),
                    };
                    this.scope.truncate(outer);
                    format!("(if (int.le {counter} 0) {base} {step})")
                })
            });
            source += &format!("(define {name} {function})\n");
        }
        for (name, params) in &members[..self.choices.pick(&[1, 1, members.len()])] {
            let entry = Entry { counted: true, ..self.entry(name, &curried_type(params, &result)) };
            self.scope.push(entry);
        }
        source
    }

    /// Functions that call each other only in tail position, in a ring, and may each be entered from outside.
    fn state_machine(&mut self, name: &str, size: usize) -> String {
        let result = self.any_type(1);
        let members: Vec<(String, Vec<Type>)> =
            (0..2 + self.choices.below(3)).map(|index| (format!("{name}s{index}"), self.params(0))).collect();
        let mut source = String::new();
        for ((name, params), next) in members.iter().zip(members.iter().cycle().skip(1)) {
            let function = self.lambda(&Type::Int, |this, counter| {
                this.curried(params, &mut |this| {
                    let [onwards, elsewhere] =
                        [next.clone(), this.choices.pick(&members)].map(|(callee, params)| {
                            format!(
                                "({callee} (int.wrap (int.sub {counter} 1)) {})",
                                this.expressions(&params, size / 4)
                            )
                        });
                    let (base, test) =
                        (this.expression(&result, size / 4), this.expression(&Type::Boolean, 1));
                    format!("(if (int.le {counter} 0) {base} (if {test} {onwards} {elsewhere}))")
                })
            });
            source += &format!("(define {name} {function})\n");
        }
        for (name, params) in &members {
            let entry = Entry { counted: true, ..self.entry(name, &curried_type(params, &result)) };
            self.scope.push(entry);
        }
        source
    }

    /// A call of a member, which often passes a parameter on unchanged.
    fn recursive_call(
        &mut self,
        members: &[(String, Vec<Type>)],
        next: &str,
        own: &[Entry],
        result: &Type,
        size: usize,
    ) -> String {
        let (callee, params) = self.choices.pick(members);
        let mut call = format!("({callee} {next}");
        for (index, ty) in params.iter().enumerate() {
            let same = own.get(index).filter(|param| param.ty == *ty && self.choices.percent(50));
            call += &format!(
                " {}",
                same.map_or_else(|| self.expression(ty, size / 3), |param| param.text.clone())
            );
        }
        call += ")";
        match self.choices.below(5) {
            0 => self.expression(result, size),
            1 => self.observe(&call, result, result, size / 2),
            _ => call,
        }
    }

    /// A loop in any monad, which finds its methods before it takes its other arguments.
    fn polymorphic_function(&mut self, name: &str, size: usize) -> String {
        let (dictionary, action) = (self.name(), self.name());
        let monad = Monad::Unknown { dictionary: dictionary.clone(), action: action.clone() };
        let body = self.lambda(&Type::Int, |this, counter| {
            let (last, step) = (this.action(&monad, size / 2), this.action(&monad, size / 2));
            let again = format!("({name} {dictionary} {action} (int.wrap (int.sub {counter} 1)))");
            this.choices
                .pick(&[format!("(if (int.le {counter} 0) {last} (bind {step} (lambda (_) {again})))"), last])
        });
        let entry = self.entry(name, &Type::Unit);
        self.polymorphic.push(entry);
        format!(
            "(define {name} (lambda ({dictionary}) (let (bind (Lib.bind {dictionary})) (lambda ({action}) {body}))))\n"
        )
    }

    /// Two values that need each other: the first at once, and the second only inside a function.
    fn lazy_group(&mut self, name: &str, size: usize) -> String {
        self.loud = false;
        let (first, second) = (format!("{name}a"), format!("{name}b"));
        let ty = self.any_type(1);
        let content = self.expression(&ty, size / 2);
        let uses =
            self.observe(&format!("(field Data.Tuple.Tuple 0 (force {second}))"), &ty, &Type::Int, size / 2);
        self.loud = true;
        let pair = Type::Tuple(ty.into(), Type::Effect(Type::Int.into()).into());
        let entry = self.entry(&second, &pair);
        self.scope.push(entry);
        format!("(lazy {first} {uses})\n(lazy {second} (Lib.Tuple {content} (lambda () (force {first}))))\n")
    }

    /// A recursive function that may raise, and one that calls it twice only to see whether it does.
    fn validator(&mut self, name: &str) -> String {
        self.loud = true;
        let (test, count) =
            (self.choices.pick(&["(int.lt x 2)", "(eq (int.floormod x 2) 0)"]), self.counter());
        let entry = self.entry(name, &Type::function(Type::Int, Type::Int));
        self.scope.push(entry);
        format!(
            "(define {name}v (lambda (n) (lambda (x) (if (int.le n 0) (if {test} (fail \"invalid\") x) ({name}v (int.sub n 1) x)))))
             (define {name} (lambda (x)
               (call (Lib.catch (lambda (_) (lambda () 1)) (lambda () (let (_ ({name}v {count} x)) (_ ({name}v 1 3)) 0))))))\n"
        )
    }

    /// A counter in a variable of an FFI header.
    fn slot(&mut self, name: &str) -> String {
        self.loud = true;
        let entry = self.entry(name, &Type::Effect(Type::Int.into()));
        self.scope.push(entry);
        let next =
            format!("(let (old (load {name}s)) (if (eq old nil) 0 (int.wrap (int.add (coerce old) 1))))");
        format!(
            "(slot {name}s)\n(define {name} (lambda () (let (new {next}) (() (store {name}s new)) new)))\n"
        )
    }
}

fn curried_type(params: &[Type], result: &Type) -> Type {
    params.iter().rfold(result.clone(), |result, param| Type::function(param.clone(), result))
}
