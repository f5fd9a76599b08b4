//! Building a value of each type, and reducing one to an Int so that it can be observed.

use super::scope::Generator;
use super::types::Type;
use super::unions::tagged;

fn record(goal: &Type, mut field: impl FnMut(&Type) -> String) -> String {
    let fields: Vec<String> =
        goal.fields().iter().map(|(label, ty)| format!("(\"{label}\" {})", field(ty))).collect();
    format!("(record {})", fields.join(" "))
}

/// What shrinking puts in an expression's place.
pub fn simplest(goal: &Type) -> String {
    match goal {
        Type::Int => "1".to_owned(),
        Type::Boolean => "true".to_owned(),
        Type::String => "\"\"".to_owned(),
        Type::Number => "1.0".to_owned(),
        Type::Unit => "unit".to_owned(),
        Type::Nil => "nil".to_owned(),
        Type::Array(_) => "(array)".to_owned(),
        Type::Function(_, result) => format!("(lambda (_) {})", simplest(result)),
        Type::Effect(result) => format!("(lambda () {})", simplest(result)),
        Type::Ref(content) => format!("(new-table (\"value\" {}))", simplest(content)),
        Type::Free(result) => format!("(Lib.pureFree {})", simplest(result)),
        Type::Exists(result) => {
            format!("(coerce (new Data.Tuple.Tuple 1 (lambda (_) {})))", simplest(result))
        }
        Type::EncodedExists(result) => format!("(Lib.some 1 (lambda (_) {}))", simplest(result)),
        Type::Union(tagging, types) => format!("(coerce {})", tagged(*tagging, true, &simplest(&types[0]))),
        Type::Tuple(a, b) => format!("(new Data.Tuple.Tuple {} {})", simplest(a), simplest(b)),
        _ => match goal.constructors().first() {
            Some((ctor, fields)) => {
                format!("(new {ctor} {})", fields.iter().map(simplest).collect::<String>())
            }
            None => record(goal, simplest),
        },
    }
}

impl Generator<'_> {
    pub fn sum_type(&mut self) -> Type {
        let (a, b) = (Box::new(self.any_type(1)), Box::new(self.any_type(0)));
        let maybe = Type::Maybe(a.clone());
        self.choices.pick(&[
            maybe.clone(),
            maybe,
            Type::List(b.clone()),
            Type::Either(b, a),
            Type::Ordering,
            Type::Shape,
        ])
    }

    /// An expression whose outermost form makes a `goal`.
    pub fn build(&mut self, goal: &Type, size: usize) -> String {
        let rest = size.saturating_sub(1);
        match goal {
            Type::Int => self.int(size),
            Type::Boolean => self.boolean(size),
            Type::String => self.string(size),
            Type::Number => self.number(size),
            Type::Unit | Type::Nil => simplest(goal),
            Type::Function(from, to) => self.lambda(from, |this, _| this.expression(to, size)),
            Type::Effect(result) => format!("(lambda () {})", self.expression(result, size)),
            Type::Ref(content) => format!("(new-table (\"value\" {}))", self.expression(content, rest)),
            Type::Tuple(a, b) => {
                format!("(new Data.Tuple.Tuple {})", self.expressions(&[*a.clone(), *b.clone()], size))
            }
            Type::Array(item) => self.array(item, size),
            Type::Free(result) => self.free(result, size),
            Type::Exists(result) => self.existential(result, size),
            Type::EncodedExists(result) => self.encoded_existential(result, size),
            Type::Union(tagging, types) => self.inject(*tagging, types, rest),
            Type::Record(..) | Type::Extended(..) if size > 0 && self.choices.percent(50) => {
                self.update(goal, size)
            }
            Type::Record(..) | Type::Extended(..) | Type::Semigroup(_) | Type::Monoid(_) => {
                record(goal, |ty| self.expression(ty, rest / 2))
            }
            _ => {
                let (ctor, fields) = self.choices.pick(&goal.constructors());
                format!("(new {ctor} {})", self.expressions(&fields, size))
            }
        }
    }

    /// A literal, or a pipeline of the kind that fusion rules match.
    pub fn array(&mut self, item: &Type, size: usize) -> String {
        let choice = if size == 0 { 0 } else { self.choices.below(8) };
        match choice {
            7 => format!("(call Ffi.append {} {})", self.array(item, size / 2), self.array(item, size / 2)),
            1 => format!("(Data.Array.reverse (Data.Array.reverse {}))", self.array(item, size / 2)),
            2 | 3 => {
                let source = self.any_type(0);
                let function = self.callback(&source, item, size / 2);
                format!("(Data.Functor.arrayMap {function} {})", self.array(&source, size / 2))
            }
            4 => {
                let keep = self.callback(item, &Type::Boolean, size / 2);
                format!("(Data.Array.filter {keep} {})", self.array(item, size / 2))
            }
            5 if *item == Type::Int => format!("(Data.Array.range {} {})", self.counter(), self.counter()),
            6 => self.expression(&Type::Array(item.clone().into()), size - 1),
            _ => {
                let items = vec![item.clone(); self.choices.below(4)];
                format!("(array {})", self.expressions(&items, size))
            }
        }
    }

    pub fn callback(&mut self, from: &Type, to: &Type, size: usize) -> String {
        let size = self.choices.pick(&[size.min(1), size]);
        self.lambda(from, |this, _| this.expression(to, size))
    }

    /// An Int that depends on every part of `subject`. Functions are called, and effects are run.
    pub fn digest(&mut self, subject: &str, ty: &Type) -> String {
        self.node(&Type::Int, 0, |this, _| match ty {
            Type::Int => subject.to_owned(),
            Type::Boolean => format!("(if {subject} 1 0)"),
            Type::String if this.loud => format!("(let (() (lua.call (host \"print\") {subject})) 0)"),
            Type::String => format!("(if (string.lt {subject} \"b\") 1 0)"),
            Type::Number => this.bind(subject, ty, |_, x| {
                format!("(if (eq {x} {x}) (if (lt (div 1.0 {x}) 0.0) 1 (if (le {x} 1.0) 2 3)) 4)")
            }),
            Type::List(item) | Type::Array(item) => {
                let fold = if matches!(ty, Type::List(_)) { "Lib.foldl" } else { "Data.Foldable.foldlArray" };
                let step = this.lambda(&Type::Int, |this, sum| {
                    this.lambda(item, |this, x| combine([sum.to_owned(), this.digest(x, item)]))
                });
                format!("({fold} {step} 0 {subject})")
            }
            Type::Union(..) => this.digest_union(subject, ty),
            Type::Function(from, to) if **from == Type::Ref(Type::Int.into()) => {
                this.digest_cell_user(subject, to)
            }
            _ if ty.constructors().is_empty() => this.bind(subject, ty, |this, x| {
                // A record must not gain a field of the other shape.
                let stray = match ty {
                    Type::Record(..) => Some("y"),
                    Type::Extended(..) => Some("end"),
                    _ => None,
                };
                let stray = stray.filter(|_| this.choices.percent(30));
                let parts = ty.steps().into_iter().map(|(step, next)| {
                    let part = this.step(x, &step, 1);
                    this.digest(&part, &next)
                });
                combine(parts.chain(stray.map(|label| format!("(select (record.has {x} \"{label}\") 1 0)"))))
            }),
            _ => {
                let arms = ty.constructors().into_iter().enumerate().map(|(index, (ctor, fields))| {
                    this.with(&fields, |this, names| {
                        let parts = names.iter().zip(&fields).map(|(name, ty)| this.digest(name, ty));
                        format!(
                            "(({ctor} {}) {})",
                            names.join(" "),
                            combine(parts.chain([index.to_string()]))
                        )
                    })
                });
                format!("(case {subject} {})", arms.collect::<String>())
            }
        })
    }
}

pub fn combine(parts: impl IntoIterator<Item = String>) -> String {
    let sum =
        parts.into_iter().reduce(|sum, part| format!("(int.wrap (int.sub {part} (int.mulwrap {sum} 3)))"));
    sum.unwrap_or_else(|| "0".to_owned())
}
