//! A fixed sequence of choices, and scalars drawn with it.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::ir::{Literal, Number, Text};
use crate::rules_check::typing::Scalar;

pub const INT: (i64, i64) = (i32::MIN as i64, i32::MAX as i64);
/// Keeps loops short in a function that counts up to its argument, and makes keys meet.
const MILD_INT: (i64, i64) = (-2, 5);
const MILD_NUMBERS: &[f64] = &[0.0, 1.0, -1.0, 0.1, 0.2, 3.0];
const EDGE_NUMBERS: &[f64] = &[-0.0, 1e308, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
const MILD_STRINGS: &[&[u8]] = &[b"", b"a", b"b", b"ab"];
/// The last three are U+FFFF and the halves of the pair before it.
const EDGE_STRINGS: &[&[u8]] = &["😀".as_bytes(), b"\xef\xbf\xbf", b"\xed\xa0\xbd", b"\xed\xb8\x80"];
const CHARS: &[&str] = &["a", "b", "A", "0", " ", "\n", "é", "\u{ffff}"];

pub struct Dice {
    draws: u64,
    /// Whether scalars stay small and ordinary.
    is_mild: bool,
    constants: Vec<Literal>,
}

impl Dice {
    /// `constants` are drawn now and then, and so are the Ints beside them.
    pub fn new(constants: Vec<Literal>) -> Self {
        Dice { draws: 0, is_mild: false, constants }
    }

    /// Starts a set of values, which has no edge cases in `mild` of three.
    pub fn start(&mut self, mild: usize) {
        self.is_mild = self.below(3) < mild;
    }

    fn next(&mut self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.draws += 1;
        self.draws.hash(&mut hasher);
        hasher.finish()
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    fn between(&mut self, (low, high): (i64, i64)) -> i64 {
        low + (self.next() % (high.abs_diff(low) + 1)) as i64
    }

    fn constant<T: Copy>(&mut self, of_kind: impl Fn(Literal) -> Option<T>) -> Option<T> {
        if self.is_mild || self.below(4) > 0 {
            return None;
        }
        let constants: Vec<T> = self.constants.iter().copied().filter_map(of_kind).collect();
        (!constants.is_empty()).then(|| self.pick(&constants))
    }

    pub fn mild_int(&mut self) -> Literal {
        Literal::Int(self.between(MILD_INT))
    }

    pub fn int(&mut self, (low, high): (i64, i64)) -> Literal {
        let constant = self.constant(|it| if let Literal::Int(int) = it { Some(int) } else { None });
        let int = match (constant, if self.is_mild { 0 } else { self.below(6) }) {
            (Some(constant), _) => constant + self.pick(&[0, 0, 1, -1]),
            (_, 0 | 1) => self.between(MILD_INT),
            (_, 2) => self.pick(&[low, high]) + self.between((-1, 1)),
            (_, 3) => (self.pick(&[1, -1]) << self.pick(&[8, 16, 26, 30, 31, 32])) + self.between((-1, 1)),
            (_, 4) => self.between((-100, 100)),
            _ => self.between((low, high)),
        };
        Literal::Int(int.clamp(low, high))
    }

    pub fn scalar(&mut self, scalar: Scalar) -> Literal {
        let is_edge = !self.is_mild && self.below(2) == 0;
        match scalar {
            Scalar::Int => self.int(INT),
            Scalar::Unit => Literal::Unit,
            Scalar::Boolean => Literal::Boolean(self.pick(&[false, true])),
            Scalar::Number => {
                self.constant(|it| matches!(it, Literal::Number(_)).then_some(it)).unwrap_or_else(|| {
                    Literal::Number(Number::new(self.pick(if is_edge { EDGE_NUMBERS } else { MILD_NUMBERS })))
                })
            }
            Scalar::String => {
                self.constant(|it| matches!(it, Literal::String(_)).then_some(it)).unwrap_or_else(|| {
                    Literal::String(Text::new(self.pick(if is_edge { EDGE_STRINGS } else { MILD_STRINGS })))
                })
            }
            Scalar::Char => {
                let is_char =
                    |it: &Literal| matches!(it, Literal::String(text) if text.as_bytes().len() == 1);
                let constant = self.constant(|it| Some(it).filter(is_char));
                constant.unwrap_or_else(|| Literal::String(Text::new(self.pick(CHARS))))
            }
        }
    }
}
