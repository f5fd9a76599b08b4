//! Total operations. They have no effect and never raise on the operands that their types allow, so they
//! are shared and moved freely.

use super::{Ctor, Labels, Text};

macro_rules! prims {
    ($($(#[$doc:meta])* $variant:ident $name:literal $arity:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Prim {
            /// A saturated constructor.
            Construct(Ctor),
            /// Whether the operand, a value of the constructor's type, was built by it.
            Is(Ctor),
            /// A field, counted from 0. On a value built by another constructor of the type, the result is
            /// unspecified and must not be used: `Term::Case` is what reads the fields of a sum.
            Field(Ctor, u32),
            /// The key under which `Op::Read` and `Op::Write` find that field, once `Op::Open` has allowed them to.
            Key(Ctor, u32),
            /// One operand per label.
            Record(Labels),
            /// A record's field, or `nil` if it has none.
            Get(Text),
            /// A copy of the first operand, a record, with one further operand stored under each label.
            Set(Labels),
            /// A copy of a record without the label.
            Delete(Text),
            /// An array that nothing mutates. `Op::NewArray` makes the other kind.
            Array,
            $($(#[$doc])* $variant,)*
        }

        impl Prim {
            /// The operations that carry no constructor or label, with their names and operand counts.
            pub const SCALAR: &[(Prim, &str, usize)] = &[$((Prim::$variant, $name, $arity),)*];
        }
    };
}

prims! {
    /// Exact: the result may lie outside 32 bits, but stays below 2^53.
    IntAdd "int.add" 2,
    IntSub "int.sub" 2,
    /// Exact, like `IntAdd`. On Lua 5.1 a zero result may be `-0`, so text and `IntToNumber` normalise it.
    IntMul "int.mul" 2,
    /// Wraps an integer below 2^51 to 32 bits.
    IntWrap "int.wrap" 1,
    /// The same, of an operand that is not below Int's range.
    IntWrapHigh "int.wrap-high" 1,
    /// The same, of an operand that is not above it.
    IntWrapLow "int.wrap-low" 1,
    /// JavaScript's `a * b | 0`: the product is rounded to a double, then wrapped.
    IntMulWrap "int.mulwrap" 2,
    /// Rounds down. The divisor is positive: a literal, or pinned under a test.
    IntFloorDiv "int.floordiv" 2,
    /// The remainder of `IntFloorDiv`.
    IntFloorMod "int.floormod" 2,
    IntLt "int.lt" 2,
    IntLe "int.le" 2,
    /// Whether a count that goes on from the first operand by the third, which is 1 or -1, comes to the second.
    IntReaches "int.reaches" 3,
    IntToNumber "int.tonumber" 1,
    /// Its decimal digits.
    IntShow "int.show" 1,
    /// The bit operations are JavaScript's, shift counts modulo 32 included.
    BitAnd "bit.and" 2,
    BitOr "bit.or" 2,
    BitXor "bit.xor" 2,
    BitShl "bit.shl" 2,
    BitShr "bit.shr" 2,
    /// JavaScript's `>>>`, whose result is unsigned.
    BitZshr "bit.zshr" 2,
    /// The UTF-16 unit of a Char.
    CharCode "char.code" 1,
    /// A Number as a float. Since Lua 5.3, other Lua code may give an integer for one.
    Float "float" 1,
    /// Lua's own operator, on Numbers or on whatever numbers lifted code passes it.
    Add "add" 2,
    Sub "sub" 2,
    Mul "mul" 2,
    Div "div" 2,
    Pow "pow" 2,
    Neg "neg" 1,
    /// Lua's `==`.
    Eq "eq" 2,
    /// Lua's `<`: IEEE on numbers. Only a project's FFI applies it to strings, whose order it takes from the locale.
    Lt "lt" 2,
    Le "le" 2,
    /// The operands of `Not`, `And` and `Or` are Booleans.
    Not "not" 1,
    And "and" 2,
    Or "or" 2,
    /// False for `nil` and `false`, and true for everything else.
    Truthy "truthy" 1,
    /// `c and a or b`, where `a` is never `false` or `nil`.
    Select "select" 3,
    /// The operand as an array holds it: `nil` becomes the program's [`Nil::stand_in`](super::Nil::stand_in).
    NonNil "nonnil" 1,
    /// An element as it comes out of an array: where `nil` is `null`, the placeholder becomes `nil` again.
    Loaded "loaded" 1,
    /// Lua's `..`.
    Concat "concat" 2,
    /// PureScript's `<>`, which joins two surrogate halves that meet.
    StringAppend "string.append" 2,
    /// Order by UTF-16 code unit.
    StringLt "string.lt" 2,
    /// The string with U+FFFD for each lone surrogate, as JavaScript writes it out.
    StringWellFormed "string.wellformed" 1,
    /// A record, and a label known only at run time.
    RecordGet "record.get" 2,
    RecordHas "record.has" 2,
    /// A record, a label and a value.
    RecordSet "record.set" 3,
    RecordDelete "record.delete" 2,
    /// The fields of both records; the first wins.
    RecordUnion "record.union" 2,
}

impl Prim {
    pub fn named(name: &str) -> Option<Prim> {
        Self::SCALAR.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    /// How many operands it takes; `None` for any number.
    pub fn arity(self) -> Option<usize> {
        match self {
            Prim::Construct(ctor) => Some(ctor.arity()),
            Prim::Is(_) | Prim::Field(..) | Prim::Get(_) | Prim::Delete(_) => Some(1),
            Prim::Key(..) => Some(0),
            Prim::Record(labels) => Some(labels.as_slice().len()),
            Prim::Set(labels) => Some(labels.as_slice().len() + 1),
            Prim::Array => None,
            _ => Self::SCALAR.iter().find(|entry| entry.0 == self).map(|entry| entry.2),
        }
    }

    /// Whether it raises on an operand of the wrong type, which a coercion can produce.
    pub fn needs_types(self) -> bool {
        use Prim::*;
        !matches!(
            self,
            Construct(_) | Record(_) | Array | Eq | Not | And | Or | Truthy | Select | NonNil | Loaded
        )
    }

    /// Whether it adapts a value that other Lua code may have made, and gives any other as it is.
    pub fn is_guard(self) -> bool {
        matches!(self, Prim::NonNil | Prim::Loaded | Prim::Float)
    }

    pub fn may_give_nil(self) -> bool {
        matches!(self, Prim::Get(_) | Prim::Field(..) | Prim::RecordGet | Prim::Select | Prim::Loaded)
    }

    /// Whether it gives a Boolean.
    pub fn is_test(self) -> bool {
        use Prim::*;
        matches!(
            self,
            IntLt
                | IntLe
                | IntReaches
                | Eq
                | Lt
                | Le
                | StringLt
                | Not
                | And
                | Or
                | Truthy
                | Is(_)
                | RecordHas
        )
    }

    pub fn is_wrap(self) -> bool {
        matches!(self, Prim::IntWrap | Prim::IntWrapHigh | Prim::IntWrapLow)
    }

    pub fn takes_ints(self) -> bool {
        (Prim::IntAdd..=Prim::BitZshr).contains(&self)
    }

    /// Whether its first operand decides which of the others run.
    pub fn is_conditional(self) -> bool {
        matches!(self, Prim::And | Prim::Or | Prim::Select)
    }

    /// Whether its time is independent of its operands, so that it may be repeated or moved under a lambda.
    pub fn is_constant_time(self) -> bool {
        !matches!(self, Prim::Concat | Prim::StringAppend | Prim::StringLt | Prim::StringWellFormed)
    }
}
