//! Existentials that need no coercion, since a rank-N type encodes them. Values of different shapes meet at one site.
//!
//! ```purescript
//! newtype Some b c = Some (forall r. (forall a. a -> (a -> a) -> Either (a -> b) (a -> c) -> r) -> r)
//! ```
//!
//! The last function is often the identity, so that once it is inlined only the `Either` tells the value's type.

use super::data::combine;
use super::scope::Generator;
use super::types::Type;

const SIDES: [&str; 2] = ["Data.Either.Left", "Data.Either.Right"];

impl Generator<'_> {
    /// A value of some type and a function that takes it to a `result`, both behind a function.
    pub fn encoded_existential(&mut self, result: &Type, size: usize) -> String {
        let hidden = self.any_type(1);
        let parts = self.expressions(&[hidden.clone(), Type::function(hidden, result.clone())], size);
        format!("(Lib.some {parts})")
    }

    pub fn local_unpacking(&mut self, goal: &Type, size: usize) -> String {
        let (name, shown) = (self.name(), self.shown_types());
        let (unpacker, meeting) = (self.unpacker(None, &shown), self.meeting(&name, &shown, size / 4));
        self.surely_observe(&format!("(let ({name} {unpacker}) {meeting})"), &Type::Int, goal, size / 2)
    }

    pub fn global_unpacking(&mut self, name: &str, size: usize) -> String {
        let (inner, shown) = (format!("{name}u"), self.shown_types());
        let unpacker = self.lambda(&Type::Int, |this, count| this.unpacker(Some((&inner, count)), &shown));
        let function = self.lambda(&Type::Int, |this, _| {
            let counted = format!("({inner} {})", this.counter());
            this.meeting(&counted, &shown, size / 4)
        });
        let entry = self.entry(name, &Type::function(Type::Int, Type::Int));
        self.scope.push(entry);
        format!("(define {inner} {unpacker})\n(define {name} {function})\n")
    }

    /// Two types, of which the first is read in a way that raises on a scalar.
    fn shown_types(&mut self) -> [Type; 2] {
        let [a, b] = [(); 2].map(|()| Box::new(self.any_type(0)));
        let pair = Type::Tuple(a.clone(), b.clone());
        let nested = Type::Record(pair.clone().into(), b.clone());
        let table = self.choices.pick(&[pair, nested, Type::Record(a.clone(), b), Type::Maybe(a)]);
        [table, self.any_type(1)]
    }

    /// A function of a package's three parts. It may call itself, by the given name and with a falling count.
    fn unpacker(&mut self, recursion: Option<(&str, &str)>, shown: &[Type; 2]) -> String {
        let [value, step, witness, label, left, current, sum] = [(); 7].map(|()| self.name());
        let read = |this: &mut Self, subject: &str| {
            let arms = std::iter::zip(SIDES, shown).map(|(side, ty)| {
                let [show, seen] = [(); 2].map(|()| this.name());
                format!("(({side} {show}) (let ({seen} ({show} {subject})) {}))", this.read(&seen, ty))
            });
            format!("(case {witness} {})", arms.collect::<String>())
        };
        let first = read(self, &value);
        let body = match (self.choices.below(5), recursion) {
            (0, _) => combine([first, read(self, &format!("({step} {value})"))]),
            (1, _) => {
                let test = self.expression(&Type::Boolean, 1);
                let test = self.choices.pick(&[test, format!("(is {} {witness})", SIDES[0])]);
                self.guarded_reads(&test, &first, &Type::Int, &first)
            }
            (2 | 3, Some((name, count))) => {
                let again = format!("({name} (int.sub {count} 1) ({step} {value}) {step} {witness})");
                let again = self.choices.pick(&[combine([first.clone(), again.clone()]), again]);
                format!("(if (int.le {count} 0) {first} {again})")
            }
            _ => {
                let seen = read(self, &current);
                let total = combine([sum.clone(), self.choices.pick(&[first, seen])]);
                format!(
                    "(loop ({label} ({left} {}) ({current} {value}) ({sum} 0))
                       (if (int.le {left} 0) {sum} (jump {label} (int.sub {left} 1) ({step} {current}) {total})))",
                    self.counter()
                )
            }
        };
        format!("(lambda ({value}) (lambda ({step}) (lambda ({witness}) {body})))")
    }

    fn package(&mut self, side: usize, shown: &Type, size: usize) -> String {
        let (hidden, show) = if self.choices.percent(65) {
            (shown.clone(), "Lib.identity".to_owned())
        } else {
            let hidden = self.any_type(1);
            let show = self.lambda(&hidden, |this, x| this.surely_observe(x, &hidden, shown, size));
            (hidden, show)
        };
        let value = self.build(&hidden, size);
        let value = self.maybe_routed(&value, &hidden);
        let step = self.lambda(&hidden, |this, _| this.build(&hidden, size));
        let step = self.choices.pick(&[&step, &step, "Lib.identity"]);
        format!("(Lib.someWithSteps {value} {step} (new {} {show}))", SIDES[side])
    }

    /// Gives a package of each side, or one of the two, to `unpacker`.
    fn meeting(&mut self, unpacker: &str, shown: &[Type; 2], size: usize) -> String {
        let [first, second] = [0, 1].map(|side| self.package(side, &shown[side], size));
        let test = format!("(Ffi.hide {})", self.expression(&Type::Boolean, 1));
        let [x, sum, label] = [(); 3].map(|()| self.name());
        let [of_first, of_second, of_x] = [&first, &second, &x].map(|it| format!("(call {it} {unpacker})"));
        match self.choices.below(6) {
            0 => format!("(call (if {test} {first} {second}) {unpacker})"),
            1 => format!(
                "(join ({label} {x}) {of_x} (if {test} (jump {label} {first}) (jump {label} {second})))"
            ),
            2 => combine([of_first, of_second]),
            3 => format!(
                "(Data.Foldable.foldlArray (lambda ({sum}) (lambda ({x}) {})) 0 (array {first} {second}))",
                combine([sum.clone(), of_x])
            ),
            _ => format!("(if {test} {of_first} {of_second})"),
        }
    }
}
