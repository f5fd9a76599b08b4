//! Turns the two sides of a rule into plain IR, by what each `?name` stands for.
//!
//! ```text
//! (get ?l (let (?x ?a) ?b))   =>   (get "«?l»" (let (?x (call ?a)) (call ?b ?x)))
//! ```
//!
//! A label or a constructor becomes a placeholder, and a term becomes a function of the binders that it may mention.

use super::holes::{self, CTOR_MODULE, REST_MARK};
use crate::ir::read::{self, Types};
use crate::ir::sexp::{Kind, Sexp, SyntaxError};
use crate::ir::{CtorDecl, DataType, Lambda, Text};

type Result<T> = std::result::Result<T, SyntaxError>;

/// What the `?names` of one rule stand for.
#[derive(Default)]
pub struct Schema<'a> {
    /// Those for values and terms, in the order of the left side. They are the parameters of both sides.
    pub variables: Vec<Variable<'a>>,
    /// What the left side binds.
    pub binders: Vec<&'a str>,
    /// The one variable for a constructor stands for the sole one of its type.
    is_product: bool,
    labels: Vec<&'a str>,
    /// With the number of fields, where that is seen.
    ctors: Vec<(&'a str, usize)>,
    /// The names that the left side holds.
    named: Vec<&'a str>,
    scope: Vec<&'a str>,
    pass: Pass,
}

pub struct Variable<'a> {
    pub name: &'a str,
    /// The left side has it only where a term stands.
    pub is_term: bool,
    /// The binders around every use of it.
    pub binders: Vec<&'a str>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Pass {
    #[default]
    Left,
    Right,
    TermsAsValues,
    TermsAsCalls,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Value,
    Term,
}

fn as_variable(form: &Sexp) -> Option<&str> {
    form.atom().filter(|name| name.starts_with('?'))
}

fn as_rest(form: &Sexp) -> Option<&str> {
    as_variable(form).filter(|name| name.ends_with(REST_MARK))
}

fn like(form: &Sexp, kind: Kind) -> Sexp {
    Sexp { kind, span: form.span.clone() }
}

fn atom(form: &Sexp, name: &str) -> Sexp {
    like(form, Kind::Atom(name.into()))
}

impl<'a> Schema<'a> {
    pub fn of(left: &'a Sexp, right: &'a Sexp) -> Result<Self> {
        let mut schema = Schema::default();
        schema.form(left, Place::Term)?;
        schema.pass = Pass::Right;
        schema.form(right, Place::Term)?;
        let labels = &schema.labels;
        schema.variables.retain(|variable| !labels.contains(&variable.name));
        Ok(schema)
    }

    /// Takes in the condition `(product ?Ctor)`.
    pub fn require_product(&mut self, ctor: &Sexp) -> Result<()> {
        self.is_product =
            matches!(self.ctors[..], [(name, _)] if as_variable(ctor).map(|it| &it[1..]) == Some(name));
        self.is_product
            .then_some(())
            .ok_or_else(|| ctor.expected("the rule's only variable for a constructor"))
    }

    /// Both sides as functions of the variables, each of which is a value.
    pub fn with_terms_as_values(&mut self, sides: [&'a Sexp; 2], types: &Types) -> Result<[Lambda; 2]> {
        self.read(Pass::TermsAsValues, sides, types)
    }

    /// The same, but a variable for a term is a function that runs it.
    pub fn with_terms_as_calls(&mut self, sides: [&'a Sexp; 2], types: &Types) -> Result<[Lambda; 2]> {
        self.read(Pass::TermsAsCalls, sides, types)
    }

    fn read(&mut self, pass: Pass, sides: [&'a Sexp; 2], types: &Types) -> Result<[Lambda; 2]> {
        self.pass = pass;
        let mut types = std::borrow::Cow::Borrowed(types);
        if !self.ctors.is_empty() {
            let ctors = self.ctors.iter().chain((!self.is_product).then_some(&("other", 0)));
            let ctors = ctors.map(|&(name, arity)| CtorDecl { name: Text::new(name), arity }).collect();
            types.to_mut().add(DataType { module: Text::new(CTOR_MODULE), name: Text::new("Any"), ctors });
        }
        let params: Vec<&str> = self.variables.iter().map(|variable| variable.name).collect();
        let mut side = |side| read::lambda(&params, &self.form(side, Place::Term)?, &types);
        Ok([side(sides[0])?, side(sides[1])?])
    }

    /// A form that is not well shaped is passed on, for the reader to refuse.
    fn form(&mut self, form: &'a Sexp, place: Place) -> Result<Sexp> {
        let Some([head, rest @ ..]) = form.list() else { return self.variable(form, place) };
        let outer = self.scope.len();
        self.has_one_rest(rest)?;
        let mut items = vec![self.variable(head, Place::Value)?];
        match (head.atom().unwrap_or_default(), rest) {
            ("lambda", [params, body]) => items.extend([self.bind(params)?, self.form(body, Place::Term)?]),
            ("let", [steps @ .., body]) => {
                for step in steps {
                    let Some([binders, first]) = step.list() else { return Ok(form.clone()) };
                    let first = self.form(first, Place::Term)?;
                    items.push(like(step, Kind::List(vec![self.bind(binders)?, first])));
                }
                items.push(self.form(body, Place::Term)?);
            }
            ("if", [test, yes, no]) => {
                for (part, place) in [(test, Place::Value), (yes, Place::Term), (no, Place::Term)] {
                    items.push(self.form(part, place)?);
                }
            }
            ("case", [subject, arms @ ..]) => {
                items.push(self.form(subject, Place::Value)?);
                for arm in arms {
                    items.push(self.arm(arm)?);
                }
            }
            ("join", [header, target, scope]) => {
                let scope = self.form(scope, Place::Term)?;
                for param in header.list().unwrap_or_default().iter().skip(1) {
                    self.bind(param)?;
                }
                items.extend([header.clone(), self.form(target, Place::Term)?, scope]);
            }
            ("loop", [header, body]) => {
                let Some([label, pairs @ ..]) = header.list() else { return Ok(form.clone()) };
                let mut parts = vec![label.clone()];
                for pair in pairs {
                    let Some([param, initial]) = pair.list() else { return Ok(form.clone()) };
                    parts
                        .push(like(pair, Kind::List(vec![param.clone(), self.form(initial, Place::Value)?])));
                }
                for param in pairs.iter().filter_map(|pair| pair.list()?.first()) {
                    self.bind(param)?;
                }
                items.extend([like(header, Kind::List(parts)), self.form(body, Place::Term)?]);
            }
            ("record" | "new-table", fields) => items.extend(self.fields(fields)?),
            ("set", [record, fields @ ..]) => {
                items.push(self.form(record, Place::Value)?);
                items.extend(self.fields(fields)?);
            }
            (word, operands) => {
                items.extend(match (word, operands) {
                    ("get" | "delete", [label, ..]) => Some(self.label(label)?),
                    ("new", [ctor, fields @ ..]) => Some(self.ctor(ctor, fields.len())?),
                    ("is", [ctor, ..]) => Some(self.ctor(ctor, 0)?),
                    ("field", [ctor, index, ..]) => {
                        let index = index.atom().and_then(|index| index.parse::<u8>().ok());
                        Some(self.ctor(ctor, usize::from(index.unwrap_or(0)) + 1)?)
                    }
                    ("jump", [label, ..]) => Some(label.clone()),
                    _ => None,
                });
                for operand in &operands[items.len() - 1..] {
                    items.push(self.form(operand, Place::Value)?);
                }
            }
        }
        self.scope.truncate(outer);
        Ok(like(form, Kind::List(items)))
    }

    fn has_one_rest(&self, items: &[Sexp]) -> Result<()> {
        match items.iter().filter(|item| as_rest(item).is_some()).nth(1) {
            Some(second) if self.pass == Pass::Left => {
                Err(second.error("on the left, a list has one rest at most"))
            }
            _ => Ok(()),
        }
    }

    fn bind(&mut self, binders: &'a Sexp) -> Result<Sexp> {
        let all = binders.list().unwrap_or(std::slice::from_ref(binders));
        self.has_one_rest(all)?;
        if self.pass == Pass::Left {
            self.binders.extend(all.iter().filter_map(Sexp::atom));
        }
        self.scope.extend(all.iter().filter_map(Sexp::atom));
        Ok(binders.clone())
    }

    fn arm(&mut self, arm: &'a Sexp) -> Result<Sexp> {
        let outer = self.scope.len();
        let (pattern, body) = match arm.list() {
            None if as_rest(arm).is_some() => (atom(arm, "else"), arm),
            Some([pattern @ Sexp { kind: Kind::List(parts), .. }, body]) if !parts.is_empty() => {
                let mut items = vec![self.ctor(&parts[0], parts.len() - 1)?];
                for field in &parts[1..] {
                    items.push(self.bind(field)?);
                }
                (like(pattern, Kind::List(items)), body)
            }
            Some([pattern, body]) => (pattern.clone(), body),
            _ => return Ok(arm.clone()),
        };
        let body = self.form(body, Place::Term)?;
        self.scope.truncate(outer);
        Ok(like(arm, Kind::List(vec![pattern, body])))
    }

    /// A record's labels are sorted, so the placeholder of a rest starts with its rank.
    fn fields(&mut self, fields: &'a [Sexp]) -> Result<Vec<Sexp>> {
        let mut latest = 0;
        let mut field = |field: &'a Sexp| {
            let parts = match (as_rest(field), field.list()) {
                (Some(name), _) => {
                    let value = self.variable(field, Place::Value)?;
                    let rank = self.named.iter().position(|&it| it == name).unwrap_or(latest);
                    if std::mem::replace(&mut latest, rank) > rank {
                        return Err(field.error("rests of fields keep the order that they have on the left"));
                    }
                    vec![like(field, Kind::String(holes::label_for(&format!("{rank:03}{REST_MARK}")))), value]
                }
                (_, Some([label, value])) => vec![self.label(label)?, self.form(value, Place::Value)?],
                _ => return Ok(field.clone()),
            };
            Ok(like(field, Kind::List(parts)))
        };
        fields.iter().map(&mut field).collect()
    }

    /// Notes a name of the left side, or checks that it is one.
    fn name(&mut self, form: &Sexp, name: &'a str) -> Result<()> {
        match self.pass {
            _ if self.named.contains(&name) => {}
            Pass::Left => self.named.push(name),
            _ => return Err(form.error(format!("`{name}` is not in scope"))),
        }
        Ok(())
    }

    fn label(&mut self, label: &'a Sexp) -> Result<Sexp> {
        let Some(name) = as_variable(label) else { return Ok(label.clone()) };
        self.name(label, name)?;
        self.labels.extend((!self.labels.contains(&name)).then_some(name));
        Ok(like(label, Kind::String(holes::label_for(name))))
    }

    fn ctor(&mut self, ctor: &'a Sexp, fields: usize) -> Result<Sexp> {
        let Some(name) = as_variable(ctor) else { return Ok(ctor.clone()) };
        self.name(ctor, name)?;
        match self.ctors.iter_mut().find(|entry| entry.0 == &name[1..]) {
            Some(entry) => entry.1 = entry.1.max(fields),
            None => self.ctors.push((&name[1..], fields)),
        }
        Ok(atom(ctor, &format!("{CTOR_MODULE}.{}", &name[1..])))
    }

    fn variable(&mut self, form: &'a Sexp, place: Place) -> Result<Sexp> {
        let Some(name) = as_variable(form).filter(|name| !self.scope.contains(name)) else {
            return Ok(form.clone());
        };
        if self.labels.contains(&name) {
            return self.label(form);
        }
        self.name(form, name)?;
        match (self.variables.iter_mut().find(|variable| variable.name == name), self.pass) {
            (None, Pass::Left) => self.variables.push(Variable {
                name,
                is_term: place == Place::Term,
                binders: self.scope.clone(),
            }),
            (Some(variable), Pass::Left | Pass::Right) => {
                variable.is_term &= place == Place::Term || self.pass == Pass::Right;
                variable.binders.retain(|binder| self.scope.contains(binder));
            }
            (Some(Variable { is_term: true, binders, .. }), Pass::TermsAsCalls) => {
                let names = ["call", name].into_iter().chain(binders.iter().copied());
                return Ok(like(form, Kind::List(names.map(|name| atom(form, name)).collect())));
            }
            _ => {}
        }
        Ok(form.clone())
    }
}
