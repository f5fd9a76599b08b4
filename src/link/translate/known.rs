//! Recognises the calls that purs's JavaScript backend compiles in a way of its own.
//!
//! Most of them differ observably from the library's definition: `a && b` may skip `b`, `negate 0.0` is `-0.0`,
//! and an effect's `bind` does not evaluate its first action until it is run. Giving them that meaning here
//! means that no rule can change a result later. Arithmetic is left to the FFI, which a project may replace.

use smallvec::SmallVec;

use super::{Error, Translator};
use crate::corefn::{self, Expr, Name, Role};
use crate::directives::Subject;

use crate::ir::{Ctor, Literal, Number, Prim, Text};

/// `discard` takes two dictionaries, and purs floats each application on its own.
const MAX_ALIASES: usize = 2;

pub type Arguments<'a> = SmallVec<[&'a Expr; 4]>;

/// The start of an application.
pub enum Known<'a> {
    /// A newtype's constructor, applied.
    Wrapped(&'a Expr),
    Construct(Ctor, Arguments<'a>),
    Constant(Literal),
    Not(&'a Expr),
    Negate(&'a Expr),
    Compare(Comparison, &'a Expr, &'a Expr),
    And(&'a Expr, &'a Expr),
    Or(&'a Expr, &'a Expr),
    /// Function composition: `outer <<< inner`.
    Compose {
        outer: &'a Expr,
        inner: &'a Expr,
    },
    /// `unsafePartial`, applied to a literal function of the constraint's dictionary.
    Partial {
        dictionary: Text,
        body: &'a Expr,
    },
    /// `fix` on a literal lambda, as the value of a whole declaration, which can therefore tie the knot itself.
    Fix {
        dictionary: &'a Expr,
        itself: Text,
        body: &'a Expr,
    },
    /// An effect's `pure`.
    Pure(&'a Expr),
    /// An effect's `bind` or `discard` onto a literal lambda.
    Bind {
        action: &'a Expr,
        result: Text,
        rest: &'a Expr,
    },
    /// `mkFn2` and its kin, applied to literal lambdas.
    Uncurried {
        kind: Uncurried,
        parameters: Vec<Text>,
        body: &'a Expr,
    },
    /// `runFn2` and its kin, saturated.
    CallUncurried {
        kind: Uncurried,
        function: &'a Expr,
        arguments: Arguments<'a>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uncurried {
    Pure,
    Effectful,
}

#[derive(Clone, Copy)]
pub struct Comparison {
    pub prim: Prim,
    pub swapped: bool,
    pub negated: bool,
    /// What is compared in place of each operand.
    pub key: Option<Prim>,
}

/// A known call, and how many of the arguments it leaves over.
type Recognised<'a> = Option<(Known<'a>, usize)>;

/// An application, split into its first call, if that is known, and the arguments that follow.
pub enum Spine<'a> {
    Known(Known<'a>, Arguments<'a>),
    Plain(&'a Expr, Arguments<'a>),
}

fn unwind(mut expression: &Expr) -> (&Expr, Arguments<'_>) {
    let mut arguments = Arguments::new();
    while let Expr::App { function, argument, .. } = expression {
        arguments.push(argument);
        expression = function;
    }
    arguments.reverse();
    (expression, arguments)
}

impl<'a> Translator<'a> {
    pub(super) fn spine(&self, expression: &'a Expr) -> Result<Spine<'a>, Error> {
        let (head, arguments) = unwind(expression);
        let (mut callee, mut expanded) = (head, arguments.clone());
        for _ in 0..MAX_ALIASES {
            let Some(definition) = self.alias(callee)? else { break };
            let (function, dictionaries) = unwind(definition);
            callee = function;
            expanded.insert_from_slice(0, &dictionaries);
        }
        let recognised = match *callee {
            Expr::Global(name, ..)
                if name.parts() == (b"Control.Lazy", b"fix") && std::ptr::eq(expression, self.outcome) =>
            {
                match expanded[..] {
                    [dictionary, Expr::Abs(itself, body)] => {
                        Some((Known::Fix { dictionary, itself: *itself, body }, 0))
                    }
                    _ => None,
                }
            }
            Expr::Global(name, role, _) => self.recognise(name, role, &expanded)?,
            _ => None,
        };
        Ok(match recognised {
            Some((known, left)) => Spine::Known(known, expanded[expanded.len() - left..].into()),
            None => Spine::Plain(head, arguments),
        })
    }

    /// The application to a dictionary that purs floated into the binding that `callee` names.
    fn alias(&self, callee: &Expr) -> Result<Option<&'a Expr>, Error> {
        let item = match *callee {
            Expr::Global(name, Role::Value, _) if name.module == self.owner.module => name.item,
            Expr::Local(name, _) if self.frame.scope.get(name).is_none() => name,
            _ => return Ok(None),
        };
        Ok(match self.unit.subject(item)? {
            Some(Subject::Declared(definition @ Expr::App { synthetic: true, .. })) => Some(definition),
            _ => None,
        })
    }

    fn recognise(&self, name: Name, role: Role, arguments: &[&'a Expr]) -> Result<Recognised<'a>, Error> {
        Ok(match (role, arguments) {
            (_, []) => None,
            (Role::Newtype, [inner, rest @ ..]) => Some((Known::Wrapped(inner), rest.len())),
            (Role::Constructor, _) => {
                let ctor = self.constructor(name)?;
                let split = arguments.split_at_checked(ctor.arity());
                split.map(|(fields, rest)| (Known::Construct(ctor, fields.into()), rest.len()))
            }
            (Role::Value, [first, rest @ ..]) => instance(first)
                .and_then(|instance| self.method(name, instance, rest))
                .or_else(|| function(name, first, rest)),
        })
    }

    /// `operands` follow the dictionary.
    fn method(&self, method: Name, instance: Name, operands: &[&'a Expr]) -> Recognised<'a> {
        let is_own = method.module == instance.module;
        let (known, rest) = match (method.parts(), instance.item.as_bytes(), operands) {
            ((b"Control.Bind", b"discard"), b"discardUnit", [monad, rest @ ..]) if is_own => {
                return self.effect_bind(self::instance(monad)?, rest);
            }
            ((b"Control.Bind", b"bind"), ..) => return self.effect_bind(instance, operands),
            ((b"Control.Applicative", b"pure"), _, [result, rest @ ..]) => match instance.parts() {
                (b"Effect", b"applicativeEffect") | (b"Control.Monad.ST.Internal", b"applicativeST") => {
                    (Known::Pure(result), rest)
                }
                _ => return None,
            },
            _ if !is_own => return None,
            ((b"Data.HeytingAlgebra", operator), b"heytingAlgebraBoolean", _) => match (operator, operands) {
                (b"conj", [a, b, rest @ ..]) => (Known::And(a, b), rest),
                (b"disj", [a, b, rest @ ..]) => (Known::Or(a, b), rest),
                (b"not", [a, rest @ ..]) => (Known::Not(a), rest),
                _ => return None,
            },
            ((b"Data.Ring", b"negate"), ring, [a, rest @ ..]) => (negation(ring, a)?, rest),
            ((b"Control.Semigroupoid", b"compose"), b"semigroupoidFn", [outer, inner, rest @ ..])
            | ((b"Control.Semigroupoid", b"composeFlipped"), b"semigroupoidFn", [inner, outer, rest @ ..]) => {
                (Known::Compose { outer, inner }, rest)
            }
            ((b"Data.Eq", operator), _, [a, b, rest @ ..]) => {
                (Known::Compare(equality(operator, instance)?, a, b), rest)
            }
            ((b"Data.Ord", operator), _, [a, b, rest @ ..]) => {
                (Known::Compare(self.ordering(operator, instance)?, a, b), rest)
            }
            _ => return None,
        };
        Some((known, rest.len()))
    }

    fn effect_bind(&self, monad: Name, operands: &[&'a Expr]) -> Recognised<'a> {
        match (monad.parts(), operands) {
            // purs does not recognise an instance within the module that declares it.
            _ if monad.module == self.owner.module => None,
            (
                (b"Effect", b"bindEffect") | (b"Control.Monad.ST.Internal", b"bindST"),
                [action, Expr::Abs(result, rest), left @ ..],
            ) => Some((Known::Bind { action, result: *result, rest }, left.len())),
            _ => None,
        }
    }

    fn ordering(&self, operator: &[u8], instance: Name) -> Option<Comparison> {
        let (swapped, strict) = match operator {
            b"lessThan" => (false, true),
            b"lessThanOrEq" => (false, false),
            b"greaterThan" => (true, true),
            b"greaterThanOrEq" => (true, false),
            _ => return None,
        };
        let direct = |less, at_most| Comparison {
            prim: if strict { less } else { at_most },
            swapped,
            negated: false,
            key: None,
        };
        match instance.item.as_bytes() {
            b"ordInt" => Some(direct(Prim::IntLt, Prim::IntLe)),
            b"ordNumber" => Some(direct(Prim::Lt, Prim::Le)),
            b"ordChar" => Some(Comparison { key: Some(Prim::CharCode), ..direct(Prim::IntLt, Prim::IntLe) }),
            b"ordString" if self.has_built_in_ffi(instance.module) => Some(Comparison {
                prim: Prim::StringLt,
                swapped: swapped == strict,
                negated: !strict,
                key: None,
            }),
            _ => None,
        }
    }

    /// A failure to load is reported if the ordinary call turns out to need the file.
    fn has_built_in_ffi(&self, module: Text) -> bool {
        let is_built_in = |unit: &_| self.modules.ffi(unit).is_ok_and(|ffi| !ffi.origin.is_project());
        self.modules.load(module).is_ok_and(|unit| is_built_in(&unit))
    }
}

fn instance(dictionary: &Expr) -> Option<Name> {
    let Expr::Global(name, ..) = dictionary else { return None };
    Some(*name)
}

fn equality(operator: &[u8], instance: Name) -> Option<Comparison> {
    match (operator, instance.item.as_bytes()) {
        (b"eq" | b"notEq", b"eqInt" | b"eqNumber" | b"eqChar" | b"eqString" | b"eqBoolean") => {
            Some(Comparison { prim: Prim::Eq, swapped: false, negated: operator == b"notEq", key: None })
        }
        _ => None,
    }
}

/// CoreFn has no negative literals: `-1` is a call of `negate`.
fn negation<'a>(ring: &[u8], operand: &'a Expr) -> Option<Known<'a>> {
    use corefn::Literal::Scalar;

    match (ring, operand) {
        (b"ringInt", Expr::Literal(Scalar(Literal::Int(n @ 0..)))) => Some(Known::Constant(Literal::Int(-n))),
        (b"ringNumber", Expr::Literal(Scalar(Literal::Number(n)))) => {
            Some(Known::Constant(Literal::Number(Number::new(-n.get()))))
        }
        (b"ringNumber", _) => Some(Known::Negate(operand)),
        _ => None,
    }
}

/// The known functions that take no dictionary.
fn function<'a>(name: Name, first: &'a Expr, rest: &[&'a Expr]) -> Recognised<'a> {
    let (family, kind): (&[u8], _) = match (name.parts(), first) {
        ((b"Partial.Unsafe", b"unsafePartial"), Expr::Abs(dictionary, body)) => {
            return Some((Known::Partial { dictionary: *dictionary, body }, rest.len()));
        }
        ((b"Data.Function.Uncurried", _), _) => (b"Fn", Uncurried::Pure),
        ((b"Effect.Uncurried", _), _) => (b"EffectFn", Uncurried::Effectful),
        ((b"Control.Monad.ST.Uncurried", _), _) => (b"STFn", Uncurried::Effectful),
        _ => return None,
    };
    let arity = |verb: &[u8]| {
        let digits = name.item.as_bytes().strip_prefix(verb)?.strip_prefix(family)?;
        str::from_utf8(digits).ok()?.parse().ok().filter(|&arity: &usize| arity > 0)
    };
    if let Some(arity) = arity(b"run") {
        let (arguments, left) = rest.split_at_checked(arity)?;
        return Some((
            Known::CallUncurried { kind, function: first, arguments: arguments.into() },
            left.len(),
        ));
    }
    let (mut parameters, mut body) = (Vec::new(), first);
    for _ in 0..arity(b"mk")? {
        let Expr::Abs(parameter, inner) = body else { return None };
        parameters.push(*parameter);
        body = inner;
    }
    Some((Known::Uncurried { kind, parameters, body }, rest.len()))
}
