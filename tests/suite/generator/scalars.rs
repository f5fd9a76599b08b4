//! Ints, Booleans, strings and Numbers, with the literals and the shapes at which rules go wrong.

use super::scope::{Alphabet, Generator};
use super::types::Type;

const EDGES: &[i64] =
    &[2147483647, 2147483646, -2147483648, -2147483647, 1073741824, 46341, 65536, 94906267, -1];
const NUMBERS: &[&str] = &["0.0", "-0.0", "1.0", "-1.5", "0.1", "1e308", "+inf.0", "-inf.0", "+nan.0"];
const ASCII: &[&str] = &["", "", "a", "b", "ab", r#"\"]]\\"#, r"\n--\x001", "%s"];
const UNICODE: &[&str] = &["", "a", "é", "😀", r"\u{ffff}"];
const SURROGATES: &[&str] = &["", "a", "é", "😀", r"\u{ffff}", r"\u{d83d}", r"\u{de00}"];

impl Generator<'_> {
    fn int_literal(&mut self) -> String {
        if self.choices.percent(25) { self.choices.pick(EDGES) } else { self.choices.below(7) as i64 - 1 }
            .to_string()
    }

    pub fn int(&mut self, size: usize) -> String {
        if size == 0 {
            return self.int_literal();
        }
        let (a, choice) = (self.expression(&Type::Int, size / 2), self.choices.below(16));
        let b = if self.choices.percent(35) {
            self.int_literal()
        } else {
            self.expression(&Type::Int, (size - 1) / 2)
        };
        match choice {
            0..4 => format!("(int.wrap (int.add {a} {b}))"),
            4 => format!("(int.wrap (int.add {b} {a}))"),
            5..7 => format!("(int.wrap (int.sub {a} {b}))"),
            7 => format!("(int.mulwrap {a} {b})"),
            8 => {
                format!("(int.mulwrap {b} (int.floormod {a} {}))", self.choices.pick(&[2, 1000, 2147483647]))
            }
            9 => format!(
                "(int.{} {a} {})",
                self.choices.pick(&["floordiv", "floormod"]),
                self.choices.pick(&[1, 2, 7])
            ),
            10 => format!("(Lib.{} {a} {b})", self.choices.pick(&["div", "mod"])),
            11 if self.choices.percent(50) => self.packed(&a, &b),
            11 => format!("(bit.{} {a} {b})", self.choices.pick(&["and", "or", "xor", "shl", "shr"])),
            12 => format!("(int.wrap (bit.zshr {a} {b}))"),
            13 => format!("(select {} {a} {b})", self.expression(&Type::Boolean, size / 3)),
            14 => format!("(int.wrap (int.add (int.wrap (int.add {a} {})) {b}))", self.int_literal()),
            // A test that narrows a range, which decides whether the wrap under it is needed.
            _ => self.bind(&a, &Type::Int, |this, x| {
                let (test, sum) = (this.comparison(x, &b), this.choices.pick(&["add", "sub"]));
                let [yes, no] =
                    [(); 2].map(|()| format!("(int.wrap (int.{sum} {x} {}))", this.int_literal()));
                format!("(if {test} {yes} {no})")
            }),
        }
    }

    fn comparison(&mut self, a: &str, b: &str) -> String {
        let (a, b) = self.choices.pick(&[(a, b), (b, a)]);
        format!("({} {a} {b})", self.choices.pick(&["int.lt", "int.le", "eq"]))
    }

    pub fn boolean(&mut self, size: usize) -> String {
        if size == 0 {
            return self.choices.percent(50).to_string();
        }
        let (head, operand) = match self.choices.below(15) {
            0..6 => (self.choices.pick(&["int.lt", "int.le", "eq"]), Type::Int),
            6..8 => (self.choices.pick(&["and", "or", "eq"]), Type::Boolean),
            8 => (self.choices.pick(&["string.lt", "eq"]), Type::String),
            9 => (self.choices.pick(&["lt", "le", "eq"]), Type::Number),
            10 => {
                let sum = self.sum_type();
                let ctor = self.choices.pick(&sum.constructors()).0;
                return format!("(is {ctor} {})", self.expression(&sum, size - 1));
            }
            11 => {
                let negated = format!("(not {})", self.expression(&Type::Boolean, size - 1));
                return self.choices.pick(&[
                    format!("(eq {negated} true)"),
                    format!("(not {negated})"),
                    negated,
                ]);
            }
            12 => return format!("(not {})", self.boolean(size)),
            13 => {
                let (head, known) = (self.choices.pick(&["and", "or"]), self.boolean(0));
                let unknown = format!("(Ffi.hide {})", self.expression(&Type::Boolean, size - 1));
                return self
                    .choices
                    .pick(&[format!("({head} {known} {unknown})"), format!("({head} {unknown} {known})")]);
            }
            _ => {
                let (ty, prefix) = self.choices.pick(&[(Type::Int, "int."), (Type::Number, "")]);
                let types = [ty.clone(), ty];
                let first = self.expressions(&types, size);
                let first = self.choices.pick(&[
                    format!("(values {first})"),
                    format!("(call (Ffi.hide (lambda (a b) (values a b))) {first})"),
                ]);
                return self.with(&types, |this, names| {
                    let (a, b) = (&names[0], &names[1]);
                    let test = this.choices.pick(&[
                        format!("(or ({prefix}lt {a} {b}) (eq {a} {b}))"),
                        format!("(and ({prefix}le {b} {a}) (not (eq {a} {b})))"),
                    ]);
                    format!("(let (({a} {b}) {first}) {test})")
                });
            }
        };
        format!("({head} {})", self.expressions(&[operand.clone(), operand], size + 1))
    }

    pub fn string(&mut self, size: usize) -> String {
        match size {
            0 => format!("\"{}\"", self.choices.pick([ASCII, UNICODE, SURROGATES][self.alphabet as usize])),
            _ if self.choices.percent(40) => {
                let rest = self.expression(&Type::String, size - 1);
                let rest = self.choices.pick(&[format!("(Ffi.hide {rest})"), rest]);
                let (a, b) = (self.string(0), self.string(0));
                let head = if self.alphabet == Alphabet::Ascii && self.choices.percent(50) {
                    "concat"
                } else {
                    "string.append"
                };
                self.choices.pick(&[
                    format!("({head} {a} ({head} {b} {rest}))"),
                    format!("({head} ({head} {rest} {a}) {b})"),
                ])
            }
            _ => format!("(string.append {})", self.expressions(&[Type::String, Type::String], size)),
        }
    }

    pub fn number(&mut self, size: usize) -> String {
        match (size, self.choices.pick(&["add", "sub", "mul", "div", "neg", "int.tonumber"])) {
            (0, _) => self.choices.pick(NUMBERS).to_owned(),
            (_, "neg") => format!("(neg {})", self.expression(&Type::Number, size - 1)),
            (_, "int.tonumber") => format!("(int.tonumber {})", self.expression(&Type::Int, size - 1)),
            (_, head) => format!("({head} {})", self.expressions(&[Type::Number, Type::Number], size)),
        }
    }

    /// Two fields of bits in one Int, which may overlap or reach its sign.
    fn packed(&mut self, a: &str, b: &str) -> String {
        let [left, right] = [a, b].map(|int| {
            let mask = self.choices.pick(&[1, 15, 255, 240, 65280, 65535]);
            let [down, up] =
                [[0, 4, 8, 16, 24, 28], [0, 0, 4, 4, 8, 24]].map(|counts| self.choices.pick(&counts));
            // Most Ints here are small, so their complements have bits to show.
            format!("(bit.shl (bit.and (bit.shr (Ffi.hide (bit.xor {int} -1)) {down}) {mask}) {up})")
        });
        format!(
            "(bit.shr (bit.{} {left} {right}) {})",
            self.choices.pick(&["or", "xor"]),
            self.choices.pick(&[0, 3])
        )
    }
}
