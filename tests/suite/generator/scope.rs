//! What is in scope, and the choice among the ways to make an expression of a type.

use super::choices::{Choices, Seed, mix};
use super::library::LIBRARY;
use super::types::{Instance, Step, Type};

/// Source names, among them Lua's keywords and globals.
const NAMES: &[&str] = &["x", "y", "v", "f", "acc", "end", "print", "math", "x'", "type"];

/// Something that an expression can start from.
#[derive(Clone)]
pub struct Entry {
    pub text: String,
    pub ty: Type,
    /// Choices among entries go by this, so that they stay the same when shrinking removes others.
    pub key: Seed,
    /// It may log or raise when it is used.
    pub loud: bool,
    /// It takes a small counter before it has the type `ty`.
    pub counted: bool,
}

/// What string literals may hold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alphabet {
    Ascii,
    Unicode,
    Surrogates,
}

pub struct Generator<'a> {
    pub choices: Choices<'a>,
    pub scope: Vec<Entry>,
    /// The functions of type `Monad m => (Int -> m Int) -> Int -> m Int`.
    pub polymorphic: Vec<Entry>,
    /// Whether the code may log and raise. An initialiser may not, since an unused one is dropped.
    pub loud: bool,
    pub alphabet: Alphabet,
    /// Whether there are coercions that change a type, as unions, `Exists` and free monads need.
    pub hides_types: bool,
    pub is_module: bool,
    names: usize,
}

impl<'a> Generator<'a> {
    pub fn new(mut choices: Choices<'a>) -> Self {
        let alphabet = if choices.percent(30) { Alphabet::Surrogates } else { Alphabet::Ascii };
        let (hides_types, is_module) = (choices.percent(55), choices.percent(20));
        Generator {
            choices,
            scope: Vec::new(),
            polymorphic: Vec::new(),
            loud: true,
            alphabet,
            hides_types,
            is_module,
            names: 0,
        }
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("{}%{}", self.choices.pick(NAMES), self.names)
    }

    pub fn entry(&mut self, text: &str, ty: &Type) -> Entry {
        Entry {
            text: text.to_owned(),
            ty: ty.clone(),
            key: self.choices.seed(),
            loud: self.loud,
            counted: false,
        }
    }

    /// Generates `inside` with fresh variables of these types in scope.
    pub fn with<T>(&mut self, types: &[Type], inside: impl FnOnce(&mut Self, &[String]) -> T) -> T {
        let outer = self.scope.len();
        let names: Vec<String> = types.iter().map(|_| self.name()).collect();
        for (name, ty) in names.iter().zip(types) {
            let entry = self.entry(name, ty);
            self.scope.push(entry);
        }
        let result = inside(self, &names);
        self.scope.truncate(outer);
        result
    }

    pub fn with_one(&mut self, ty: &Type, inside: impl FnOnce(&mut Self, &str) -> String) -> String {
        self.with(std::slice::from_ref(ty), |this, names| inside(this, &names[0]))
    }

    /// Binds `first` to a variable, for `inside` to use.
    pub fn bind(&mut self, first: &str, ty: &Type, inside: impl FnOnce(&mut Self, &str) -> String) -> String {
        self.with_one(ty, |this, name| format!("(let ({name} {first}) {})", inside(this, name)))
    }

    pub fn lambda(&mut self, ty: &Type, inside: impl FnOnce(&mut Self, &str) -> String) -> String {
        self.with_one(ty, |this, name| format!("(lambda ({name}) {})", inside(this, name)))
    }

    /// One of the usable entries that `fits`. Locals are preferred.
    pub fn find(&mut self, fits: impl Fn(&Entry) -> bool) -> Option<Entry> {
        let (seed, locals_first) = (self.choices.seed(), self.choices.percent(70));
        let usable = self.scope.iter().filter(|entry| (self.loud || !entry.loud) && fits(entry));
        usable.max_by_key(|entry| (locals_first && entry.text.contains('%'), mix(seed ^ entry.key))).cloned()
    }

    pub fn any_type(&mut self, depth: usize) -> Type {
        let choice = self.choices.below(if depth == 0 { 10 } else { 32 });
        let hides_types = self.hides_types;
        let mut part = || Box::new(self.any_type(depth - 1));
        match choice {
            0..6 => Type::Int,
            6..8 => Type::Boolean,
            8 => Type::String,
            9 => self.choices.pick(&[Type::Number, Type::Unit, Type::Ordering, Type::Shape]),
            10..14 => Type::Function(part(), part()),
            14..16 => Type::Maybe(part()),
            16..18 => Type::Tuple(part(), part()),
            18..20 => Type::Record(part(), part()),
            20..22 => Type::Effect(part()),
            22 => Type::Either(part(), part()),
            23 => Type::List(part()),
            24 => Type::Array(part()),
            25 => Type::Ref(part()),
            26 => Type::Monoid(part()),
            27 => Type::Extended(part(), part()),
            28 if hides_types => Type::Exists(part()),
            28 => Type::EncodedExists(part()),
            29 if hides_types => Type::Free(part()),
            30 if hides_types => self.union_type(depth - 1),
            _ => Type::Shape,
        }
    }

    /// A term of type `goal`, of roughly `size` constructs.
    pub fn expression(&mut self, goal: &Type, size: usize) -> String {
        self.node(goal, size, |this, size| {
            let found = match (size, this.choices.below(20)) {
                (0, ..15) => this.find(|entry| entry.ty == *goal && !entry.counted).map(|entry| entry.text),
                (0, _) | (_, ..5) => None,
                (_, ..10) => this.use_entry(goal, size),
                (_, ..12) => this.library_call(goal, size),
                _ => Some(this.control(goal, size)),
            };
            found.unwrap_or_else(|| this.build(goal, size))
        })
    }

    /// Runs `make` on a stream of its own, as an expression that shrinking can replace.
    pub fn node(
        &mut self,
        goal: &Type,
        size: usize,
        make: impl FnOnce(&mut Self, usize) -> String,
    ) -> String {
        let (parent, size) = self.choices.enter(goal, size);
        let text = size.map_or_else(|| super::data::simplest(goal), |size| make(self, size));
        self.choices.leave(parent);
        text
    }

    pub fn expressions(&mut self, goals: &[Type], size: usize) -> String {
        let share = size.saturating_sub(1) / goals.len().max(1);
        goals.iter().map(|goal| self.expression(goal, share)).collect::<Vec<_>>().join(" ")
    }

    /// An Int from 0 to 3.
    pub fn counter(&mut self) -> String {
        match self.choices.below(6) {
            literal @ ..4 => literal.to_string(),
            _ => format!("(int.floormod {} 4)", self.expression(&Type::Int, 1)),
        }
    }

    pub fn mention(&mut self, entry: &Entry) -> String {
        if entry.counted { format!("(call {} {})", entry.text, self.counter()) } else { entry.text.clone() }
    }

    pub fn step(&mut self, subject: &str, step: &Step, size: usize) -> String {
        match step {
            Step::Apply(argument) => format!("(call {subject} {})", self.expression(argument, size)),
            Step::Dereference if self.choices.percent(15) => format!("(Ffi.peek {subject})"),
            Step::Dereference => format!("(read {subject} \"value\")"),
            Step::Read(head) => format!("({head} {subject})"),
        }
    }

    /// Calls, runs and reads something in scope until it has the type `goal`.
    pub fn use_entry(&mut self, goal: &Type, size: usize) -> Option<String> {
        let must_step = self.choices.percent(70);
        let entry =
            self.find(|entry| entry.ty.paths(goal).iter().any(|path| !must_step || !path.is_empty()))?;
        let path = self.choices.pick(&entry.ty.paths(goal));
        let start = self.mention(&entry);
        Some(path.iter().fold(start, |subject, step| self.step(&subject, step, size / (path.len() + 1))))
    }

    fn library_call(&mut self, goal: &Type, size: usize) -> Option<String> {
        let mut calls = Vec::new();
        for signature in LIBRARY.signatures.iter().filter(|signature| self.loud || !signature.loud) {
            let (mut result, mut params) = (&signature.ty, Vec::new());
            loop {
                let mut instance = Instance::default();
                if result.matches(goal, &mut instance) {
                    // A function that returns just this type is more interesting than one that returns any.
                    let weight = if matches!(result, Type::Variable(_)) { 1 } else { 3 };
                    calls.extend(std::iter::repeat_n((&signature.name, params.clone(), instance), weight));
                }
                let Type::Function(from, to) = result else { break };
                params.push(*from.clone());
                result = to;
            }
        }
        let (name, mut params, instance) = (!calls.is_empty()).then(|| self.choices.pick(&calls))?;
        let types = instance.map(|known| known.unwrap_or_else(|| self.any_type(0)));
        params.iter_mut().for_each(|param| param.instantiate(&types));
        Some(if params.is_empty() {
            name.clone()
        } else {
            format!("({name} {})", self.expressions(&params, size))
        })
    }
}
