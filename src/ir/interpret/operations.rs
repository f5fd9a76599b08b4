//! The primitives and the ordered operations. Scalars get their meaning from [`fold`].

use std::cell::RefCell;
use std::rc::Rc;

use super::object::Object;
use super::{Error, Machine, Stop};
use crate::ir::{Labels, LazyField, Literal, Nil, Number, Op, Prim, Text, fold, print};

pub fn prim<'p>(prim: Prim, operands: Vec<Object<'p>>, nil: Nil) -> Result<Object<'p>, Error> {
    let label = |text| Object::Literal(Literal::String(text));
    Ok(match (prim, operands.as_slice()) {
        (Prim::Construct(ctor), _) => Object::Data(ctor, operands.into()),
        (Prim::Is(ctor), [subject]) => Object::boolean(subject.data(Some(ctor))?.0 == ctor),
        (Prim::Field(ctor, index), [subject]) => {
            let (actual, fields) = subject.data(Some(ctor))?;
            fields
                .get(index as usize)
                .filter(|_| actual == ctor)
                .map_or(Object::Unspecified, Object::contents)
        }
        (Prim::Key(_, index), _) => Object::int(index.into()),
        (Prim::Record(labels), fields) => Object::table(labelled(labels, fields)),
        (Prim::Array, items) => sequence(items),
        (Prim::Get(text), [record]) => read(record, &label(text))?,
        (Prim::RecordGet, [record, key]) => read(record, key)?,
        (Prim::RecordHas, [record, key]) => Object::boolean(!read(record, key)?.is_nil()),
        (Prim::Set(labels), [record, fields @ ..]) => updated(record, labelled(labels, fields))?,
        (Prim::Delete(text), [record]) => updated(record, [(Literal::String(text), Object::NIL)])?,
        (Prim::RecordSet, [record, at, value]) => updated(record, [(key(at)?, value.clone())])?,
        (Prim::RecordDelete, [record, at]) => updated(record, [(key(at)?, Object::NIL)])?,
        (Prim::RecordUnion, [first, second]) => updated(second, first.entries()?.borrow().clone())?,
        (Prim::NonNil | Prim::Loaded, [given]) => {
            given.literal().map_or_else(|| given.clone(), |given| Object::Literal(nil.guard(prim, given)))
        }
        (Prim::Not, [Object::Literal(Literal::Nil) | Object::Unspecified]) => Object::Unspecified,
        (Prim::Not, [test]) => Object::boolean(!holds(test)),
        (Prim::Truthy, [Object::Data(..) | Object::Table(_) | Object::Closure(_)]) => Object::boolean(true),
        (Prim::Eq, [a, b]) if a.literal().zip(b.literal()).is_none() => Object::boolean(identical(a, b)?),
        _ => scalar(prim, &operands)?,
    })
}

/// A test cannot raise, so it may run early on a coerced value of another type. As in Lua, that counts as true.
fn holds(test: &Object) -> bool {
    !matches!(test, Object::Literal(Literal::Boolean(false) | Literal::Unit))
}

/// The operand of `and`, `or` or `select` that gives its result. The others after the first do not run.
pub fn chosen_operand(prim: Prim, test: &Object) -> usize {
    match (prim, test) {
        // An unboxed sum is built again from all its parts, and those of the other constructors are `nil`.
        (_, Object::Literal(Literal::Nil) | Object::Unspecified) => 0,
        (Prim::Select, _) => 2 - usize::from(holds(test)),
        _ => usize::from(holds(test) == (prim == Prim::And)),
    }
}

/// Checks that operand: Lua's `c and a or b` cannot give `a` if that is false.
pub fn chosen(prim: Prim, operand: Object, position: usize) -> Result<Object, Error> {
    let is_false = operand.literal().is_some_and(|literal| !literal.is_truthy());
    if prim == Prim::Select && position == 1 && is_false {
        Err(operand.misused("select"))
    } else {
        Ok(operand)
    }
}

fn scalar<'p>(prim: Prim, operands: &[Object<'p>]) -> Result<Object<'p>, Error> {
    let literal =
        |operand: &Object| operand.literal().ok_or_else(|| operand.misused(&print::prim_name(prim)));
    let literals = operands.iter().map(literal).collect::<Result<Vec<_>, _>>()?;
    let result = fold::evaluate(prim, &literals).or_else(|| unfolded(prim, &literals));
    result.map(Object::Literal).ok_or_else(|| {
        let shown: Vec<String> = literals.into_iter().map(print::literal).collect();
        Error::Undefined(format!("({} {})", print::prim_name(prim), shown.join(" ")))
    })
}

/// The operations that are defined, although the VMs may differ in the last bit or in the sign of a zero.
fn unfolded(prim: Prim, operands: &[Literal]) -> Option<Literal> {
    match (prim, operands) {
        (Prim::Pow, &[a, b]) => Some(Literal::Number(Number::new(fold::double(a)?.powf(fold::double(b)?)))),
        (Prim::Neg, [Literal::Int(0)])
        | (Prim::Mul, [Literal::Int(0), Literal::Int(_)] | [Literal::Int(_), Literal::Int(0)]) => {
            Some(Literal::Int(0))
        }
        _ => None,
    }
}

fn identical<'p>(a: &Object<'p>, b: &Object<'p>) -> Result<bool, Error> {
    match (a, b) {
        (unknown @ (Object::Foreign(_) | Object::Unspecified), _)
        | (_, unknown @ (Object::Foreign(_) | Object::Unspecified)) => Err(unknown.misused("eq")),
        (Object::Table(a), Object::Table(b)) => Ok(Rc::ptr_eq(a, b)),
        (Object::Closure(a), Object::Closure(b)) => Ok(Rc::ptr_eq(a, b)),
        (Object::Data(first, a), Object::Data(second, b)) => {
            Ok(first == second && (a.is_empty() || Rc::ptr_eq(a, b)))
        }
        _ => Ok(false),
    }
}

fn labelled<'p>(labels: Labels, fields: &[Object<'p>]) -> impl Iterator<Item = (Literal, Object<'p>)> {
    labels.as_slice().iter().map(|&label| Literal::String(label)).zip(fields.iter().cloned())
}

fn sequence<'p>(items: &[Object<'p>]) -> Object<'p> {
    Object::table((1..).map(Literal::Int).zip(items.iter().cloned()))
}

fn updated<'p>(
    record: &Object<'p>,
    changes: impl IntoIterator<Item = (Literal, Object<'p>)>,
) -> Result<Object<'p>, Error> {
    let mut entries = record.entries()?.borrow().clone();
    entries.extend(changes);
    Ok(Object::table(entries))
}

/// As in Lua, `1.0` is the same key as `1`.
fn key(object: &Object) -> Result<Literal, Error> {
    match object.literal() {
        Some(Literal::Number(number)) if number.get().fract() == 0.0 => Ok(Literal::Int(number.get() as i64)),
        Some(literal) => Ok(literal),
        None => Err(Error::CannotRun("a table whose keys are tables or functions".to_owned())),
    }
}

fn read<'p>(table: &Object<'p>, at: &Object<'p>) -> Result<Object<'p>, Error> {
    match (table, key(at)?) {
        (Object::Foreign(library), Literal::String(name)) => {
            Ok(super::host::lookup(Text::new(format!("{library}.{name}"))))
        }
        (_, key) => Ok(table.entries()?.borrow().get(&key).cloned().unwrap_or(Object::NIL)),
    }
}

fn write<'p>(table: &Object<'p>, at: &Object<'p>, value: &Object<'p>) -> Result<(), Error> {
    let (mut entries, key) = (table.entries()?.borrow_mut(), key(at)?);
    match value {
        _ if key == Literal::Nil => return Err(at.misused("a write, as the key")),
        Object::Literal(Literal::Nil) => entries.remove(&key),
        _ => entries.insert(key, value.clone()),
    };
    Ok(())
}

/// The field of a constructor that `Op::Open` has made writable.
fn slot<'o, 'p>(data: &'o Object<'p>, at: &Object) -> Result<&'o RefCell<Object<'p>>, Error> {
    let (_, fields) = data.data(None)?;
    match (0..fields.len())
        .find(|&index| at.literal() == Some(Literal::Int(index as i64)))
        .map(|index| &fields[index])
    {
        Some(Object::Slot(slot)) => Ok(slot),
        _ => Err(data.misused("an operation on a slot that is not open")),
    }
}

fn length(object: &Object) -> Result<i64, Error> {
    if let Object::Literal(Literal::String(text)) = object {
        return Ok(text.as_bytes().len() as i64);
    }
    match object.entries()?.borrow().range(Literal::Int(1)..=Literal::Int(i64::MAX)).next_back() {
        Some((&Literal::Int(last), _)) => Ok(last),
        _ => Ok(0),
    }
}

fn modulo(a: &Object, b: &Object) -> Option<Literal> {
    match (a.literal()?, b.literal()?) {
        (Literal::Int(a), Literal::Int(b)) => Some(Literal::Int((a.checked_rem(b)? + b) % b)),
        (a, b) => {
            let (a, b) = (fold::double(a)?, fold::double(b)?);
            Some(Literal::Number(Number::new(a - (a / b).floor() * b)))
        }
    }
}

impl<'p> Machine<'p> {
    /// Runs an operation other than a call, and gives its result if it has one.
    pub(super) fn op(&mut self, op: Op, operands: Vec<Object<'p>>) -> Result<Option<Object<'p>>, Stop<'p>> {
        Ok(Some(match (op, operands.as_slice()) {
            (Op::Pin | Op::Coerce, [operand]) => operand.clone(),
            (Op::NewTable(labels), fields) => Object::table(labelled(labels, fields)),
            (Op::NewArray, items) => sequence(items),
            (Op::Reserve, _) => sequence(&[]),
            (Op::Open, [Object::Data(ctor, fields), at]) => {
                let field = |(index, field): (usize, &Object<'p>)| match at.literal() {
                    Some(Literal::Int(slot)) if slot == index as i64 => {
                        Object::Slot(Rc::new(field.contents().into()))
                    }
                    _ => field.contents(),
                };
                Object::Data(*ctor, fields.iter().enumerate().map(field).collect())
            }
            (Op::Reuse, [lazy, built]) => {
                for capture in [LazyField::First, LazyField::Second] {
                    write(lazy, &Object::Literal(Literal::String(capture.label())), &Object::Unspecified)?;
                }
                built.clone()
            }
            (Op::Read, [data @ Object::Data(..), at]) => slot(data, at)?.borrow().clone(),
            (Op::Write, [data @ Object::Data(..), at, value]) => {
                slot(data, at)?.replace(value.clone());
                return Ok(None);
            }
            (
                Op::LuaIndex | Op::LuaAssign | Op::LuaLength,
                [
                    Object::Closure(_)
                    | Object::Literal(
                        Literal::Nil
                        | Literal::Unit
                        | Literal::Boolean(_)
                        | Literal::Int(_)
                        | Literal::Number(_),
                    ),
                    ..,
                ],
            ) => return Err(Stop::raise("attempt to use a value that is not a table")),
            (Op::Read | Op::LuaIndex, [table, key]) => read(table, key)?,
            (Op::Write | Op::LuaAssign, [table, key, value]) => {
                write(table, key, value)?;
                return Ok(None);
            }
            (Op::Length | Op::LuaLength, [operand]) => Object::int(length(operand)?),
            (Op::Joined, [texts]) => {
                let append = |all, text: &Object<'p>| scalar(Prim::StringAppend, &[all, text.clone()]);
                texts.entries()?.borrow().values().try_fold(Object::string(""), append)?
            }
            (Op::LuaMod, [a, b]) => Object::Literal(modulo(a, b).ok_or_else(|| b.misused("lua.mod"))?),
            (Op::Host(name), []) => super::host::lookup(name),
            (Op::Load(slot), []) => self.globals.get(&slot).cloned().unwrap_or(Object::NIL),
            (Op::Store(slot), [value]) => {
                self.globals.insert(slot, value.clone());
                return Ok(None);
            }
            (Op::Force(name), []) => self.force(name)?,
            _ => {
                return Err(Error::Undefined(format!("{} has the wrong operands", print::op_name(op))).into());
            }
        }))
    }
}
