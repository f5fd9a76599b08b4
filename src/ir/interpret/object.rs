//! Values at run time, and the snapshots of them that outlive a run.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use super::{Error, Event, Machine, Outcome};
use crate::ir::{Ctor, Lambda, Literal, Text, print};

/// Snapshots stop here, since a table may contain itself.
const MAX_SNAPSHOT_DEPTH: usize = 200;

pub type Entries<'p> = BTreeMap<Literal, Object<'p>>;

#[derive(Clone)]
pub enum Object<'p> {
    Literal(Literal),
    Data(Ctor, Rc<[Object<'p>]>),
    /// A field of a constructor that can be written. Reading the field gives the contents.
    Slot(Rc<RefCell<Object<'p>>>),
    /// A record, an array or a mutable table.
    Table(Rc<RefCell<Entries<'p>>>),
    Closure(Rc<Closure<'p>>),
    /// Something that only Lua knows, by name: `print`, `math`, `math.floor`, or a `Body::Lua`.
    Foreign(Text),
    /// A field read from another constructor. It may be passed on, but not inspected.
    Unspecified,
}

pub struct Closure<'p> {
    pub lambda: &'p Lambda,
    /// Sorted by variable.
    pub captured: Vec<(u32, Object<'p>)>,
}

impl<'p> Closure<'p> {
    pub fn captured(&self, var: u32) -> Option<&Object<'p>> {
        Some(&self.captured[self.captured.binary_search_by_key(&var, |entry| entry.0).ok()?].1)
    }
}

impl<'p> Object<'p> {
    pub const NIL: Self = Object::Literal(Literal::Nil);

    pub fn string(text: impl AsRef<[u8]>) -> Self {
        Object::Literal(Literal::String(Text::new(text)))
    }

    pub fn boolean(boolean: bool) -> Self {
        Object::Literal(Literal::Boolean(boolean))
    }

    pub fn int(int: i64) -> Self {
        Object::Literal(Literal::Int(int))
    }

    pub fn table(entries: impl IntoIterator<Item = (Literal, Self)>) -> Self {
        let present = entries.into_iter().filter(|entry| !entry.1.is_nil());
        Object::Table(Rc::new(RefCell::new(present.collect())))
    }

    /// What reading this field of a constructor gives.
    pub fn contents(&self) -> Self {
        if let Object::Slot(slot) = self { slot.borrow().clone() } else { self.clone() }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Object::Literal(Literal::Nil))
    }

    pub fn literal(&self) -> Option<Literal> {
        match self {
            Object::Literal(literal) => Some(*literal),
            _ => None,
        }
    }

    /// The fuel that making it costs, which keeps memory proportional to fuel.
    pub fn weight(&self) -> usize {
        match self {
            Object::Literal(Literal::String(text)) => text.as_bytes().len() / 8,
            Object::Table(entries) => entries.borrow().len(),
            _ => 0,
        }
    }

    /// The constructor and the fields of a value of the same type as `sibling`.
    pub fn data(&self, sibling: Option<Ctor>) -> Result<(Ctor, &[Self]), Error> {
        match self {
            Object::Data(ctor, fields) if sibling.is_none_or(|sibling| sibling.data == ctor.data) => {
                Ok((*ctor, fields))
            }
            _ => Err(self.misused("a test or a read of a constructor")),
        }
    }

    pub fn entries(&self) -> Result<&RefCell<Entries<'p>>, Error> {
        match self {
            Object::Table(entries) => Ok(entries),
            _ => Err(self.misused("an operation on a table")),
        }
    }

    /// The error for using this where it has no meaning.
    pub fn misused(&self, place: &str) -> Error {
        let what = match self {
            Object::Foreign(name) => return Error::CannotRun(format!("{name}, which only Lua knows")),
            Object::Literal(literal) => print::literal(*literal),
            Object::Data(ctor, _) => format!("{ctor:?}"),
            Object::Table(_) | Object::Slot(_) => "a table".to_owned(),
            Object::Closure(_) => "a function".to_owned(),
            Object::Unspecified => "a field of another constructor".to_owned(),
        };
        Error::Undefined(format!("{what} reaches {place}"))
    }
}

/// What can be seen of a value. It displays as IR.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Literal(Literal),
    Data(Ctor, Vec<Datum>),
    Table(Vec<(Literal, Datum)>),
    Function,
    Unspecified,
    /// It nests too deeply to be followed.
    Elided,
}

impl<'p> Machine<'p> {
    pub(super) fn snapshot(&mut self, object: &Object<'p>) -> Result<Datum, Error> {
        self.snapshot_to(MAX_SNAPSHOT_DEPTH, object)
    }

    pub(super) fn snapshots(&mut self, objects: &[Object<'p>]) -> Result<Vec<Datum>, Error> {
        objects.iter().map(|object| self.snapshot(object)).collect()
    }

    fn snapshot_to(&mut self, depth: usize, object: &Object<'p>) -> Result<Datum, Error> {
        if let Object::Slot(_) = object {
            return self.snapshot_to(depth, &object.contents());
        }
        self.spend(1)?;
        let Some(depth) = depth.checked_sub(1) else { return Ok(Datum::Elided) };
        let mut part = |part| self.snapshot_to(depth, part);
        Ok(match object {
            Object::Literal(literal) => Datum::Literal(*literal),
            Object::Data(ctor, fields) => {
                Datum::Data(*ctor, fields.iter().map(&mut part).collect::<Result<_, _>>()?)
            }
            Object::Table(entries) => {
                let mut parts = Vec::new();
                for (key, value) in entries.borrow().iter() {
                    parts.push((*key, self.snapshot_to(depth, value)?));
                }
                Datum::Table(parts)
            }
            Object::Closure(_) | Object::Foreign(_) => Datum::Function,
            Object::Unspecified | Object::Slot(_) => Datum::Unspecified,
        })
    }
}

fn list<T: fmt::Display>(
    f: &mut fmt::Formatter<'_>,
    head: impl fmt::Display,
    items: impl IntoIterator<Item = T>,
) -> fmt::Result {
    write!(f, "({head}")?;
    items.into_iter().try_for_each(|item| write!(f, " {item}"))?;
    write!(f, ")")
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Datum::Literal(literal) => f.write_str(&print::literal(*literal)),
            Datum::Data(ctor, fields) => list(f, format_args!("new {ctor:?}"), fields),
            Datum::Table(entries)
                if entries.iter().zip(1..).all(|(entry, index)| entry.0 == Literal::Int(index)) =>
            {
                list(f, "array", entries.iter().map(|entry| &entry.1))
            }
            Datum::Table(entries) => list(
                f,
                "record",
                entries.iter().map(|(key, value)| format!("({} {value})", print::literal(*key))),
            ),
            Datum::Function => f.write_str("<function>"),
            Datum::Unspecified => f.write_str("<unspecified>"),
            Datum::Elided => f.write_str("..."),
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        list(f, self.function, &self.arguments)
    }
}

/// The events and then the result: `(print 1), then 2`.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.trace.iter().try_for_each(|event| write!(f, "{event}, then "))?;
        match self.result.as_deref() {
            Ok([result]) => result.fmt(f),
            Ok(results) => list(f, "values", results),
            Err(raised) => list(f, "fail", [raised]),
        }
    }
}
