//! How a constructor is laid out, and the dispatch on its tag.
//!
//! Only a type that other Lua code can see needs its public tags, such as `"Data.Maybe∷Maybe.Just"`. Any other has
//! the bare names or, if it has many constructors, their numbers, among which a `case` finds its arm by halving. If at
//! most one of its constructors has fields, no table needs a tag: `Nil` is `"Nil"`, and `Cons x xs` is `{ x, xs }`.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::corefn::is_module_name;
use crate::ir::{
    Arm, Ctor, DataType, Global, Label, Literal, Prim, Program, Term, Text, Value, Var, VarSupply,
};

/// Separates the module from the type in a public tag.
const MARK: &str = "∷";

/// With fewer arms, testing them in turn takes no more steps than halving does.
const WIDE: usize = 8;

/// A table without a tag is known by being none of the other constructors, so there must be few of those.
const MOST_EXCLUDED: usize = 2;

/// It tells a constructor from a string for `Foreign` and `Debug`.
const INSPECTOR: &str = "Moonegg.Js_value$tagOf";

/// Whether it looks like a public tag, or the start of one.
pub fn is_public(tag: Literal) -> bool {
    let Literal::String(text) = tag else { return false };
    let parts = str::from_utf8(text.as_bytes()).ok().and_then(|text| text.split_once(MARK));
    parts.is_some_and(|(module, _)| is_module_name(module))
}

#[derive(Clone, Copy)]
pub struct Tags<'a> {
    public_types: &'a BTreeSet<&'static DataType>,
    is_inspected: bool,
}

impl<'a> Tags<'a> {
    pub fn of(program: &Program, public_types: &'a BTreeSet<&'static DataType>) -> Self {
        let is_inspected = program.bindings.contains_key(&Global::new(INSPECTOR));
        Tags { public_types, is_inspected }
    }

    /// Whether only generated code looks at the type's values.
    pub fn is_private(self, data: &'static DataType) -> bool {
        !self.is_inspected && !self.public_types.contains(data)
    }

    /// Whether its tables have no tag, and a constructor without fields is its tag.
    pub fn is_bare(self, data: &'static DataType) -> bool {
        let has_few_tables = match data.ctors.iter().filter(|ctor| ctor.arity > 0).take(2).count() {
            0 => true,
            1 => data.ctors.len() <= MOST_EXCLUDED + 1,
            _ => false,
        };
        data.ctors.len() > 1 && has_few_tables && self.is_private(data)
    }

    pub fn is_in_table(self, ctor: Ctor) -> bool {
        !ctor.is_product() && !self.is_bare(ctor.data)
    }

    /// The key of a field in the Lua table. Fields follow the tag, if there is one.
    pub fn slot(self, ctor: Ctor, field: u32) -> i64 {
        i64::from(field) + 1 + i64::from(self.is_in_table(ctor))
    }

    fn are_numbers(self, data: &'static DataType) -> bool {
        data.ctors.len() >= WIDE && !self.public_types.contains(data)
    }

    pub fn of_ctor(self, ctor: Ctor) -> Literal {
        if self.are_numbers(ctor.data) {
            Literal::Int(ctor.index.into())
        } else if self.public_types.contains(ctor.data) {
            Literal::String(Text::new(format!(
                "{}{MARK}{}.{}",
                ctor.data.module,
                ctor.data.name,
                ctor.name()
            )))
        } else {
            Literal::String(ctor.name())
        }
    }

    pub fn halve_wide_cases(self, term: &mut Term, supply: &mut VarSupply) {
        term.walk_mut(&mut |term| {
            let Term::Case(value, arms, default) = term else { return };
            if arms.len() < WIDE || !self.are_numbers(arms[0].ctor.data) {
                return;
            }
            arms.sort_by_key(|arm| arm.ctor.index);
            let dispatch = Dispatch {
                subject: supply.var(None),
                tag: supply.var(Some(Text::new("tag"))),
                default: default.is_some().then(|| supply.label()),
            };
            let data = arms[0].ctor.data;
            let count = data.ctors.len() as u32;
            let mut tree = dispatch.among(std::mem::take(arms), 0..count);
            if let Some((label, default)) = dispatch.default.zip(default.take()) {
                tree = Term::Join(label, Vec::new(), default, Box::new(tree));
            }
            let subject = Value::Var(dispatch.subject);
            let tag = match self.is_bare(data) {
                true => subject,
                false => Value::Prim(Prim::RecordGet, vec![subject, Value::Literal(Literal::Int(1))]),
            };
            let tree = Term::bind(vec![dispatch.tag], Term::value(tag), tree);
            let value = std::mem::replace(value, Value::Literal(Literal::Nil));
            *term = Term::bind(vec![dispatch.subject], Term::value(value), tree);
        });
    }
}

struct Dispatch {
    subject: Var,
    tag: Var,
    default: Option<Label>,
}

impl Dispatch {
    /// Chooses among sorted arms, when the tag is known to lie in `tags`.
    fn among(&self, mut arms: Vec<Arm>, tags: Range<u32>) -> Term {
        let default = self.default.filter(|_| arms.len() < tags.len());
        if arms.len() == 1 {
            let default = default.map(|label| Box::new(Term::Jump(label, Vec::new())));
            return Term::Case(Value::Var(self.subject), arms, default);
        }
        let upper = arms.split_off(arms.len() / 2);
        let middle = upper[0].ctor.index;
        let is_lower = vec![Value::Var(self.tag), Value::Literal(Literal::Int(middle.into()))];
        let (lower, upper) = (self.among(arms, tags.start..middle), self.among(upper, middle..tags.end));
        Term::branch(Value::Prim(Prim::IntLt, is_lower), lower, upper)
    }
}
