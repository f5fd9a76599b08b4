//! The types of generated programs.

use moonegg::ir::sexp::Sexp;

/// A label that needs quoting in Lua, as it is written in IR.
pub const ODD_LABEL: &str = r#"a \"]]--"#;

/// How the two sides of a union are told apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tagging {
    /// By a string beside the payload, in a record.
    Variant,
    /// By a Boolean beside the payload, in a constructor.
    Witness,
    /// By Lua's `type` of the bare payload, as for a `Foreign`.
    LuaType,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Int,
    Boolean,
    String,
    Number,
    Unit,
    /// The argument of a superclass thunk.
    Nil,
    Ordering,
    Shape,
    Maybe(Box<Type>),
    List(Box<Type>),
    Array(Box<Type>),
    Effect(Box<Type>),
    Ref(Box<Type>),
    Semigroup(Box<Type>),
    Monoid(Box<Type>),
    /// A free monad whose commands get and put an Int.
    Free(Box<Type>),
    /// A value of a hidden type, with a function from that type to this one.
    Exists(Box<Type>),
    /// The same without a coercion: `forall r. (forall a. a -> (a -> b) -> r) -> r`.
    EncodedExists(Box<Type>),
    Union(Tagging, Box<[Type; 2]>),
    Either(Box<Type>, Box<Type>),
    Tuple(Box<Type>, Box<Type>),
    Record(Box<Type>, Box<Type>),
    /// A record that shares two of its labels with `Record`.
    Extended(Box<Type>, Box<Type>),
    Function(Box<Type>, Box<Type>),
    /// In a signature: `a`, `b` or `c`.
    Variable(usize),
}

/// What each variable of a signature stands for.
pub type Instance = [Option<Type>; 3];

impl Type {
    pub fn function(from: Type, to: Type) -> Type {
        Type::Function(from.into(), to.into())
    }

    pub fn read(sexp: &Sexp) -> Type {
        let (head, operands) = sexp.form().unwrap_or_else(|| (sexp.atom().unwrap(), &[]));
        let part = |index: usize| Box::new(Type::read(&operands[index]));
        match head {
            "Int" => Type::Int,
            "Boolean" => Type::Boolean,
            "String" => Type::String,
            "Unit" => Type::Unit,
            "Ordering" => Type::Ordering,
            "Shape" => Type::Shape,
            "Free" => Type::Free(part(0)),
            "Maybe" => Type::Maybe(part(0)),
            "List" => Type::List(part(0)),
            "Array" => Type::Array(part(0)),
            "Effect" => Type::Effect(part(0)),
            "Ref" => Type::Ref(part(0)),
            "Semigroup" => Type::Semigroup(part(0)),
            "Monoid" => Type::Monoid(part(0)),
            "Tuple" => Type::Tuple(part(0), part(1)),
            "->" => {
                operands.iter().map(Type::read).rev().reduce(|to, from| Type::function(from, to)).unwrap()
            }
            _ => Type::Variable("abc".find(head).unwrap()),
        }
    }

    fn parts(&mut self) -> Vec<&mut Type> {
        use Type::*;
        match self {
            Maybe(a) | List(a) | Array(a) | Effect(a) | Ref(a) | Semigroup(a) | Monoid(a) | Free(a) => {
                vec![a]
            }
            Either(a, b) | Tuple(a, b) | Record(a, b) | Function(a, b) => vec![a, b],
            _ => Vec::new(),
        }
    }

    /// Whether this part of a signature can be `goal`.
    pub fn matches(&self, goal: &Type, instance: &mut Instance) -> bool {
        if let Type::Variable(index) = self {
            return instance[*index].get_or_insert_with(|| goal.clone()) == goal;
        }
        std::mem::discriminant(self) == std::mem::discriminant(goal)
            && std::iter::zip(self.clone().parts(), goal.clone().parts()).all(|(a, b)| a.matches(b, instance))
    }

    pub fn instantiate(&mut self, types: &[Type; 3]) {
        match self {
            Type::Variable(index) => *self = types[*index].clone(),
            _ => self.parts().into_iter().for_each(|part| part.instantiate(types)),
        }
    }

    /// What Lua's `type` says of such a value, where the interpreter knows that too.
    pub fn in_lua(&self) -> Option<&'static str> {
        match self {
            Type::Int | Type::Number => Some("number"),
            Type::Boolean => Some("boolean"),
            Type::String => Some("string"),
            Type::Function(..) | Type::Effect(_) => Some("function"),
            Type::Record(..) | Type::Extended(..) | Type::Array(_) | Type::Ref(_) => Some("table"),
            _ => None,
        }
    }

    /// The constructors of a sum, with the types of their fields. The first is never recursive.
    pub fn constructors(&self) -> Vec<(&'static str, Vec<Type>)> {
        match self.clone() {
            Type::Maybe(a) => vec![("Data.Maybe.Nothing", vec![]), ("Data.Maybe.Just", vec![*a])],
            Type::List(a) => {
                vec![("Data.List.Types.Nil", vec![]), ("Data.List.Types.Cons", vec![*a, self.clone()])]
            }
            Type::Either(a, b) => vec![("Data.Either.Left", vec![*a]), ("Data.Either.Right", vec![*b])],
            Type::Ordering => {
                ["Data.Ordering.LT", "Data.Ordering.GT", "Data.Ordering.EQ"].map(|name| (name, vec![])).into()
            }
            Type::Shape => vec![
                ("Lib.Dot", vec![]),
                ("Lib.Circle", vec![Type::Int]),
                ("Lib.Box", vec![Type::Boolean, Type::Int]),
                ("Lib.Empty", vec![]),
            ],
            _ => Vec::new(),
        }
    }

    /// The fields of a record or a dictionary.
    pub fn fields(&self) -> Vec<(&'static str, Type)> {
        match self.clone() {
            Type::Record(a, b) => vec![("x", *a), ("end", *b), (ODD_LABEL, Type::Int)],
            Type::Extended(a, b) => vec![("x", *a), ("y", *b), ("z", Type::Boolean), (ODD_LABEL, Type::Int)],
            Type::Semigroup(a) => vec![("append", Type::function(*a.clone(), Type::Function(a.clone(), a)))],
            Type::Monoid(a) => {
                vec![("mempty", *a.clone()), ("Semigroup0", Type::function(Type::Nil, Type::Semigroup(a)))]
            }
            _ => Vec::new(),
        }
    }

    /// The ways to take a value apart in one step, other than `case`, and the types that they give.
    pub fn steps(&self) -> Vec<(Step, Type)> {
        let reader = |head: &str, ty| (Step::Read(head.to_owned()), ty);
        match self.clone() {
            Type::Function(from, to) => vec![(Step::Apply(*from), *to)],
            Type::Effect(a) => vec![reader("call", *a)],
            Type::Exists(a) => vec![reader("Lib.runExists", *a)],
            Type::EncodedExists(a) => vec![reader("Lib.runSome", *a)],
            Type::Free(a) => {
                vec![reader("Lib.runFree", Type::function(Type::Int, Type::Tuple(a, Type::Int.into())))]
            }
            Type::Ref(a) => vec![(Step::Dereference, *a)],
            Type::Tuple(a, b) => {
                vec![reader("field Data.Tuple.Tuple 0", *a), reader("field Data.Tuple.Tuple 1", *b)]
            }
            _ => {
                self.fields().into_iter().map(|(label, ty)| reader(&format!("get \"{label}\""), ty)).collect()
            }
        }
    }

    /// Every sequence of steps that leads to `goal`.
    pub fn paths(&self, goal: &Type) -> Vec<Vec<Step>> {
        let mut paths = if self == goal { vec![Vec::new()] } else { Vec::new() };
        for (step, next) in self.steps() {
            paths.extend(next.paths(goal).into_iter().map(|rest| [vec![step.clone()], rest].concat()));
        }
        paths
    }
}

#[derive(Clone)]
pub enum Step {
    Apply(Type),
    Dereference,
    /// A form with one operand, by its head.
    Read(String),
}
