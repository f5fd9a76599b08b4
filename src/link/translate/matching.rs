//! Translates `case` expressions. A body that several paths reach becomes a join point, so none is repeated.
//!
//! ```purescript
//! case a, b of
//!   Just x, 0 -> x
//!   _, n -> n
//! ```
//!
//! becomes
//!
//! ```lisp
//! (join (k n) n
//!   (case a ((Data.Maybe.Just x) (if (eq b 0) x (jump k b))) (else (jump k b))))
//! ```

use rustc_hash::FxHashMap;

use super::decision::{self, Part, Pattern, Shape, Test, Tree};
use super::local::Local;
use super::{Error, Goal, Translator, text};
use crate::corefn::{self, Alternative, Binder, Case, Expr, Outcome};
use crate::ir::{Arm, Ctor, Label, Literal, Number, Op, Prim, Term, Text, Value};

/// How a part is read from the one that holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Selector {
    /// A field of a record or of a product, which can be read anywhere.
    Total(Prim),
    /// A field or an element, which exists only in the branch for this shape.
    Within(Shape, usize),
}

struct PartState {
    /// For a part that is read where it is needed: how, and from which part.
    projection: Option<(Prim, Part)>,
    /// For any other: its value in the branch being translated.
    value: Value,
    /// The first name that a pattern gives it.
    name: Option<Text>,
}

/// A `case` that is being translated.
struct Match<'a> {
    case: &'a Case,
    goal: Goal,
    parts: Vec<PartState>,
    selected: FxHashMap<(Part, Selector), Part>,
    /// The variables of each alternative.
    variables: Vec<Vec<(Text, Part)>>,
    /// The join point of each alternative that has one.
    joins: Vec<Option<Label>>,
}

impl Match<'_> {
    fn add(&mut self, projection: Option<(Prim, Part)>, value: Value) -> Part {
        self.parts.push(PartState { projection, value, name: None });
        Part(self.parts.len() - 1)
    }

    fn select(&mut self, whole: Part, selector: Selector) -> Part {
        if let Some(&part) = self.selected.get(&(whole, selector)) {
            return part;
        }
        let projection = match selector {
            Selector::Total(prim) => Some((prim, whole)),
            Selector::Within(..) => None,
        };
        let part = self.add(projection, Value::Literal(Literal::Nil));
        self.selected.insert((whole, selector), part);
        part
    }

    /// The state of a field or an element, if a pattern names or tests it.
    fn within(&mut self, whole: Part, shape: Shape, index: usize) -> Option<&mut PartState> {
        let part = self.selected.get(&(whole, Selector::Within(shape, index)))?;
        Some(&mut self.parts[part.0])
    }

    fn value(&self, part: Part) -> Value {
        match self.parts[part.0].projection {
            Some((prim, whole)) => Value::Prim(prim, vec![self.value(whole)]),
            None => self.parts[part.0].value.clone(),
        }
    }
}

/// What one alternative's binders ask for.
#[derive(Default)]
struct Demands {
    tests: Vec<Test>,
    variables: Vec<(Text, Part)>,
}

impl<'a> Translator<'a> {
    pub(super) fn case(&mut self, case: &'a Case, goal: Goal) -> Result<Term, Error> {
        if let Some([condition, yes, no]) = as_conditional(case) {
            return Ok(Term::branch(self.value(condition)?, self.closed(yes, goal)?, self.closed(no, goal)?));
        }
        let mut state = Match {
            case,
            goal,
            parts: Vec::new(),
            selected: FxHashMap::default(),
            variables: Vec::new(),
            joins: Vec::new(),
        };
        for scrutinee in &case.scrutinees {
            let value = self.value(scrutinee)?;
            state.add(None, self.shared(value));
        }
        let mut patterns = Vec::new();
        for alternative in &case.alternatives {
            let mut demands = Demands::default();
            for (index, binder) in alternative.binders.iter().enumerate() {
                self.demand(binder, Part(index), &mut state, &mut demands)?;
            }
            let may_decline = alternative.outcomes.iter().all(|outcome| condition(outcome).is_some());
            patterns.push(Pattern { tests: demands.tests, may_decline });
            state.variables.push(demands.variables);
        }

        let plan = decision::plan(&patterns);
        state.joins =
            plan.leaves.iter().map(|&leaves| (leaves > 1).then(|| self.frame.supply.label())).collect();
        let mut term = self.tree(&plan.tree, None, &mut state)?;
        for (position, alternative) in case.alternatives.iter().enumerate() {
            let Some(label) = state.joins[position] else { continue };
            term = self.scoped(|this| {
                let parameters =
                    state.variables[position].iter().map(|&(name, _)| this.parameter(name)).collect();
                let target = this.block(|this| this.outcomes(&alternative.outcomes, None, &state))?;
                Ok::<_, Error>(Term::Join(label, parameters, Box::new(target), Box::new(term)))
            })?;
        }
        Ok(term)
    }

    fn demand(
        &self,
        binder: &Binder,
        part: Part,
        state: &mut Match,
        demands: &mut Demands,
    ) -> Result<(), Error> {
        let (shape, fields): (_, &[Binder]) = match binder {
            Binder::Wildcard => return Ok(()),
            Binder::Named(name, inner) => {
                state.parts[part.0].name.get_or_insert(*name);
                demands.variables.push((*name, part));
                return self.demand(inner, part, state, demands);
            }
            Binder::Literal(corefn::Literal::Record(fields)) => {
                return fields.iter().try_for_each(|(label, field)| {
                    self.demand(field, state.select(part, Selector::Total(Prim::Get(*label))), state, demands)
                });
            }
            // `-0.0` and `0.0` are the same test.
            Binder::Literal(corefn::Literal::Scalar(Literal::Number(number))) => {
                (Shape::Literal(Literal::Number(Number::new(number.get() + 0.0))), &[])
            }
            Binder::Literal(corefn::Literal::Scalar(literal)) => (Shape::Literal(*literal), &[]),
            Binder::Literal(corefn::Literal::Array(elements)) => (Shape::Length(elements.len()), elements),
            Binder::Constructor(name, fields) => match self.constructor(*name)? {
                ctor if ctor.arity() != fields.len() => return Err(self.modules.stale(self.owner, *name)),
                ctor if ctor.is_product() => {
                    return fields.iter().zip(0..).try_for_each(|(field, index)| {
                        self.demand(
                            field,
                            state.select(part, Selector::Total(Prim::Field(ctor, index))),
                            state,
                            demands,
                        )
                    });
                }
                ctor => (Shape::Constructor(ctor), fields),
            },
        };
        let start = demands.tests.len();
        for (index, field) in
            fields.iter().enumerate().filter(|(_, field)| !matches!(field, Binder::Wildcard))
        {
            self.demand(field, state.select(part, Selector::Within(shape, index)), state, demands)?;
        }
        let inner = demands.tests.split_off(start);
        demands.tests.push(Test { part, shape, inner });
        Ok(())
    }

    /// `on_miss` is where to go on if the tree misses.
    fn tree(&mut self, tree: &Tree, on_miss: Option<Label>, state: &mut Match<'a>) -> Result<Term, Error> {
        self.block(|this| match tree {
            Tree::Miss => {
                Ok(on_miss.map_or_else(|| this.no_match(state), |label| Term::Jump(label, Vec::new())))
            }
            Tree::Either(first, second) => {
                let label = this.frame.supply.label();
                let scope = this.tree(first, Some(label), state)?;
                let target = this.tree(second, on_miss, state)?;
                Ok(Term::Join(label, Vec::new(), Box::new(target), Box::new(scope)))
            }
            Tree::Leaf(position, declined) => {
                let declined = declined.as_ref().map(|tree| this.tree(tree, on_miss, state)).transpose()?;
                this.leaf(*position, declined, state)
            }
            Tree::Switch(part, branches, default) => {
                this.switch(*part, branches, default.as_deref(), on_miss, state)
            }
        })
    }

    fn no_match(&self, state: &Match) -> Term {
        let message =
            format!("No patterns matched in module {}, line {}", self.owner.module, state.case.line);
        Term::Fail(text(message), self.cursor.here)
    }

    fn leaf(&mut self, position: usize, declined: Option<Term>, state: &Match<'a>) -> Result<Term, Error> {
        let variables = state.variables[position].iter().map(|&(name, part)| (name, state.value(part)));
        if let Some(label) = state.joins[position] {
            return Ok(Term::Jump(label, variables.map(|(_, value)| value).collect()));
        }
        for (name, value) in variables {
            match value {
                Value::Var(var) if var.name.is_some() => self.frame.scope.bind(name, Local::Var(var)),
                _ => self.define(name, Term::value(value)),
            }
        }
        self.outcomes(&state.case.alternatives[position].outcomes, declined, state)
    }

    fn outcomes(
        &mut self,
        outcomes: &'a [Outcome],
        declined: Option<Term>,
        state: &Match,
    ) -> Result<Term, Error> {
        let [outcome, rest @ ..] = outcomes else {
            return Ok(declined.unwrap_or_else(|| self.no_match(state)));
        };
        let Some(condition) = condition(outcome) else { return self.term(&outcome.body, state.goal) };
        let condition = self.value(condition)?;
        let body = self.closed(&outcome.body, state.goal)?;
        Ok(Term::branch(condition, body, self.block(|this| this.outcomes(rest, declined, state))?))
    }

    fn switch(
        &mut self,
        part: Part,
        branches: &[(Shape, Tree)],
        default: Option<&Tree>,
        on_miss: Option<Label>,
        state: &mut Match<'a>,
    ) -> Result<Term, Error> {
        let subject = match (state.value(part), branches) {
            (value, [(Shape::Constructor(_), _), ..] | [(Shape::Literal(_), _)]) => value,
            (value, _) => self.shared(value),
        };
        let mut length = None;
        let (mut arms, mut tests) = (Vec::new(), Vec::new());
        for (shape, tree) in branches {
            let equals = |a, b| Value::Prim(Prim::Eq, vec![a, Value::Literal(b)]);
            match *shape {
                Shape::Constructor(ctor) => arms.push(self.arm(part, ctor, tree, on_miss, state)?),
                Shape::Literal(literal) => {
                    let test = match literal {
                        Literal::Boolean(true) => subject.clone(),
                        Literal::Boolean(false) => Value::Prim(Prim::Not, vec![subject.clone()]),
                        _ => equals(subject.clone(), literal),
                    };
                    tests.push((test, self.tree(tree, on_miss, state)?));
                }
                Shape::Length(count) => {
                    let length = *length
                        .get_or_insert_with(|| self.step(None, Term::Op(Op::Length, vec![subject.clone()])));
                    let body = self.block(|this| {
                        this.read_elements(part, &subject, count, state);
                        this.tree(tree, on_miss, state)
                    })?;
                    tests.push((equals(Value::Var(length), Literal::Int(count as i64)), body));
                }
            }
        }
        let default = default.map(|tree| self.tree(tree, on_miss, state)).transpose()?;
        // Without a default, the last test cannot fail.
        let otherwise = default.or_else(|| tests.pop().map(|(_, body)| body));
        let last = match otherwise {
            Some(otherwise) if arms.is_empty() => otherwise,
            _ => Term::Case(subject, arms, otherwise.map(Box::new)),
        };
        Ok(tests.into_iter().rev().fold(last, |no, (test, yes)| Term::branch(test, yes, no)))
    }

    fn arm(
        &mut self,
        part: Part,
        ctor: Ctor,
        tree: &Tree,
        on_miss: Option<Label>,
        state: &mut Match<'a>,
    ) -> Result<Arm, Error> {
        let field = |index| match state.within(part, Shape::Constructor(ctor), index) {
            Some(field) => {
                let var = self.frame.supply.var(field.name);
                field.value = Value::Var(var);
                var
            }
            None => self.frame.supply.var(None),
        };
        let fields = (0..ctor.arity()).map(field).collect();
        Ok(Arm { ctor, fields, body: self.tree(tree, on_miss, state)? })
    }

    fn read_elements(&mut self, part: Part, array: &Value, count: usize, state: &mut Match) {
        for index in 0..count {
            if let Some(element) = state.within(part, Shape::Length(count), index) {
                let operands = vec![array.clone(), Value::Literal(Literal::Int(index as i64 + 1))];
                element.value = Value::Var(self.step(element.name, Term::Op(Op::Read, operands)));
            }
        }
    }
}

/// The guard, unless it always holds.
fn condition(outcome: &Outcome) -> Option<&Expr> {
    outcome.guard.as_ref().filter(|guard| match guard {
        Expr::Literal(corefn::Literal::Scalar(Literal::Boolean(true))) => false,
        Expr::Global(name, ..) => !matches!(name.parts(), (b"Data.Boolean", b"otherwise")),
        _ => true,
    })
}

/// The condition and the branches of what was an `if` in the source.
fn as_conditional(case: &Case) -> Option<[&Expr; 3]> {
    fn unguarded(alternative: &Alternative) -> Option<(&Binder, &Expr)> {
        match (&alternative.binders[..], &alternative.outcomes[..]) {
            ([binder], [Outcome { guard: None, body }]) => Some((binder, body)),
            _ => None,
        }
    }

    let ([condition], [first, second]) = (&case.scrutinees[..], &case.alternatives[..]) else { return None };
    match (unguarded(first)?, unguarded(second)?) {
        ((Binder::Literal(corefn::Literal::Scalar(Literal::Boolean(true))), yes), (Binder::Wildcard, no)) => {
            Some([condition, yes, no])
        }
        _ => None,
    }
}
