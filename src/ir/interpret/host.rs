//! The part of Lua's standard library that the interpreter knows.

use super::object::Object;
use super::{Error, Event, Machine, Results, Stop};
use crate::ir::{Literal, Number, Text, fold};

/// The value of a global such as `print`, or of a field such as `math.huge`.
pub fn lookup<'p>(name: Text) -> Object<'p> {
    match name.as_bytes() {
        b"math.huge" => Object::Literal(Literal::Number(Number::new(f64::INFINITY))),
        // The interpreter is not LuaJIT, and has no table of globals to search.
        b"jit" | b"_G" => Object::NIL,
        _ => Object::Foreign(name),
    }
}

impl<'p> Machine<'p> {
    pub(super) fn call_host(&mut self, function: Text, arguments: Vec<Object<'p>>) -> Results<'p> {
        match (function.as_bytes(), arguments.as_slice()) {
            (b"print" | b"io.write", _) => {
                let arguments = self.snapshots(&arguments)?;
                self.trace.push(Event { function, arguments });
                Ok(Vec::new())
            }
            (b"error", [raised, ..]) => Err(Stop::Raised(raised.clone())),
            (b"pcall", [callee, rest @ ..]) => {
                match self.deeper(|machine| machine.call(callee.clone(), rest.to_vec())) {
                    Ok(results) => Ok([Object::boolean(true)].into_iter().chain(results).collect()),
                    Err(Stop::Raised(raised)) => Ok(vec![Object::boolean(false), raised]),
                    Err(error) => Err(error),
                }
            }
            (name, _) => match pure(name, &arguments) {
                Some(result) => Ok(vec![result]),
                None => Err(Error::CannotRun(format!("{function}, which only Lua knows")).into()),
            },
        }
    }
}

fn pure<'p>(function: &[u8], arguments: &[Object<'p>]) -> Option<Object<'p>> {
    if let (b"string.sub" | b"string.byte", [text, from, to @ ..]) = (function, arguments) {
        let position =
            |at: &Object| if let Literal::Int(at @ 0..) = at.literal()? { Some(at as usize) } else { None };
        let Literal::String(text) = text.literal()? else { return None };
        let (bytes, first) = (text.as_bytes(), position(from)?.checked_sub(1)?);
        let last = to.first().filter(|to| !to.is_nil()).map_or(Some(bytes.len()), position)?;
        let part = bytes.get(first..last.min(bytes.len())).unwrap_or_default();
        let code = || part.first().map_or(Object::NIL, |&code| Object::int(code.into()));
        return Some(if function == b"string.sub" { Object::string(part) } else { code() });
    }
    let [argument] = arguments else { return None };
    if function == b"type" {
        return type_name(argument).map(Object::string);
    }
    let literal = argument.literal()?;
    let whole = |double: f64| (double.abs() <= fold::MAX_EXACT as f64).then_some(Literal::Int(double as i64));
    Some(Object::Literal(match (function, literal) {
        (b"tostring", Literal::Boolean(boolean)) => Literal::String(Text::new(boolean.to_string())),
        (b"tostring", _) => Literal::String(fold::text(literal)?),
        (b"math.floor", _) => whole(fold::double(literal)?.floor())?,
        (b"math.ceil", _) => whole(fold::double(literal)?.ceil())?,
        (b"math.abs", Literal::Int(int)) => Literal::Int(int.abs()),
        (b"math.abs", Literal::Number(number)) => Literal::Number(Number::new(number.get().abs())),
        (b"math.sqrt", _) => Literal::Number(Number::new(fold::double(literal)?.sqrt())),
        _ => return None,
    }))
}

/// What `type` says, unless that depends on the layout of data.
fn type_name(object: &Object) -> Option<&'static str> {
    match object {
        Object::Literal(Literal::Nil) => Some("nil"),
        Object::Literal(Literal::Boolean(_) | Literal::Unit) => Some("boolean"),
        Object::Literal(Literal::Int(_) | Literal::Number(_)) => Some("number"),
        Object::Literal(Literal::String(_)) => Some("string"),
        Object::Table(_) => Some("table"),
        Object::Closure(_) => Some("function"),
        Object::Data(..) | Object::Slot(_) | Object::Foreign(_) | Object::Unspecified => None,
    }
}
