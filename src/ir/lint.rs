//! Checks the invariants that every stage relies on.
//!
//! `(join (k x) x (let (y (jump k 1)) y))` is refused, for example: a jump leaves the first term of a `let`.

use miette::Diagnostic;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use thiserror::Error;

use super::fold::MAX_EXACT;
use super::{
    Arm, Binding, Body, Ctor, Global, Label, Literal, Op, Piece, Prim, Program, Term, Value, Var, print,
};

#[derive(Clone, Debug, PartialEq, Eq, Error, Diagnostic)]
#[error("ill-formed IR in {binding}: {problem}")]
#[diagnostic(help(
    "docs/ir.md gives the rules; if the optimizer made this IR, -O0 or --no-rule avoids the fault"
))]
pub struct LintError {
    pub binding: Global,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Problem {
    #[error("the variable {} is not in scope", describe(*.0))]
    Unbound(Var),
    #[error("the id {0} is bound twice")]
    BoundTwice(u32),
    #[error("a jump is outside its label's scope, inside a lambda, or in the first term of a `let`")]
    StrayJump,
    #[error("`{form}` takes {expected} value(s), but has {found}")]
    Count { form: String, expected: usize, found: usize },
    #[error("{0:?} has no field {1}")]
    NoSuchField(Ctor, u32),
    #[error("the arm for {0:?} repeats an earlier one, or is of another type")]
    BadArm(Ctor),
    #[error("a `case` has no arms")]
    EmptyCase,
    #[error("the integer {0} is beyond 2^53")]
    Inexact(i64),
    #[error("{0} is not defined")]
    Undefined(Global),
    #[error("{0} is read before it is initialised")]
    Uninitialised(Global),
    #[error("{0} is not {1}")]
    WrongKind(Global, &'static str),
}

fn describe(var: Var) -> String {
    var.name.map_or_else(|| format!("with id {}", var.id), |name| format!("`{name}` (id {})", var.id))
}

type Checked = Result<(), Problem>;

/// Reports the first problem, in the order of the bindings.
pub fn program(program: &Program) -> Result<(), LintError> {
    let in_binding = (0..program.bindings.len()).into_par_iter().find_map_first(|position| {
        let (&name, binding) = program.bindings.get_index(position)?;
        let problem = Linter::new(program, position).binding(binding).err()?;
        Some(LintError { binding: name, problem })
    });
    in_binding.map_or(Ok(()), Err)?;
    program.entry.globals().into_iter().try_for_each(|binding| {
        let entry = Linter::new(program, program.bindings.len());
        entry.global(binding).map_err(|problem| LintError { binding, problem })
    })
}

struct Linter<'a> {
    program: &'a Program,
    /// How many bindings are sure to be initialised. Inside a lambda, all may be.
    initialised: usize,
    bound: FxHashSet<u32>,
    in_scope: FxHashSet<u32>,
    /// The labels that a jump can reach from here, with their parameter counts.
    labels: FxHashMap<Label, usize>,
}

impl<'a> Linter<'a> {
    fn new(program: &'a Program, initialised: usize) -> Self {
        let (bound, in_scope, labels) = Default::default();
        Linter { program, initialised, bound, in_scope, labels }
    }

    fn binding(mut self, binding: &Binding) -> Checked {
        match &binding.body {
            Body::Term(term) | Body::Lazy(term) => self.term(term),
            Body::Lua(raw) | Body::Statements(raw) => raw.pieces.iter().try_for_each(|piece| match piece {
                Piece::Global(global) => self.lookup(*global).map(drop),
                Piece::Source(_) => Ok(()),
            }),
            Body::Slot => Ok(()),
        }
    }

    fn lookup(&self, global: Global) -> Result<(usize, &'a Body), Problem> {
        let (position, _, binding) =
            self.program.bindings.get_full(&global).ok_or(Problem::Undefined(global))?;
        Ok((position, &binding.body))
    }

    fn global(&self, global: Global) -> Checked {
        match self.lookup(global)? {
            (_, Body::Slot | Body::Statements(_)) => Err(Problem::WrongKind(global, "a value")),
            (position, _) if position >= self.initialised => Err(Problem::Uninitialised(global)),
            _ => Ok(()),
        }
    }

    fn claim(&mut self, id: u32) -> Checked {
        if self.bound.insert(id) { Ok(()) } else { Err(Problem::BoundTwice(id)) }
    }

    fn under(&mut self, vars: &[Var], body: &Term) -> Checked {
        vars.iter().try_for_each(|var| self.claim(var.id))?;
        self.in_scope.extend(vars.iter().map(|var| var.id));
        self.term(body)?;
        for var in vars {
            self.in_scope.remove(&var.id);
        }
        Ok(())
    }

    /// Checks a term that no jump may leave.
    fn sealed(&mut self, vars: &[Var], body: &Term) -> Checked {
        let outer = std::mem::take(&mut self.labels);
        self.under(vars, body)?;
        self.labels = outer;
        Ok(())
    }

    fn labelled(&mut self, label: Label, count: usize, vars: &[Var], scope: &Term) -> Checked {
        self.claim(label.0)?;
        self.labels.insert(label, count);
        self.under(vars, scope)?;
        self.labels.remove(&label);
        Ok(())
    }

    fn term(&mut self, term: &Term) -> Checked {
        term.operands().try_for_each(|operand| self.value(operand))?;
        match term {
            Term::Values(_) | Term::Call(..) | Term::Fail(..) => Ok(()),
            Term::Op(op, operands) => self.op(*op, operands.len()),
            Term::LetValues(vars, first, rest) => {
                self.sealed(&[], first)?;
                self.under(vars, rest)
            }
            Term::If(_, yes, no) => {
                self.term(yes)?;
                self.term(no)
            }
            Term::Case(_, arms, default) => self.case(arms, default.as_deref()),
            Term::Join(label, params, target, scope) => {
                self.under(params, target)?;
                self.labelled(*label, params.len(), &[], scope)
            }
            Term::Loop(label, params, initial, body) => {
                count(|| "loop".to_owned(), Some(params.len()), initial.len())?;
                self.labelled(*label, params.len(), params, body)
            }
            Term::Jump(label, values) => {
                let expected = *self.labels.get(label).ok_or(Problem::StrayJump)?;
                count(|| "jump".to_owned(), Some(expected), values.len())
            }
        }
    }

    fn case(&mut self, arms: &[Arm], default: Option<&Term>) -> Checked {
        if arms.is_empty() && default.is_none() {
            return Err(Problem::EmptyCase);
        }
        let mut seen = FxHashSet::default();
        for arm in arms {
            if !std::ptr::eq(arm.ctor.data, arms[0].ctor.data) || !seen.insert(arm.ctor.index) {
                return Err(Problem::BadArm(arm.ctor));
            }
            count(|| format!("{:?}", arm.ctor), Some(arm.ctor.arity()), arm.fields.len())?;
            self.under(&arm.fields, &arm.body)?;
        }
        default.map_or(Ok(()), |default| self.term(default))
    }

    fn op(&self, op: Op, found: usize) -> Checked {
        let expected = if op == Op::LuaCall { Some(found.max(1)) } else { op.arity() };
        count(|| print::op_name(op), expected, found)?;
        let Some(global) = op.global() else { return Ok(()) };
        match (op, self.lookup(global)?.1) {
            (Op::Force(_), Body::Lazy(_)) | (Op::Load(_) | Op::Store(_), Body::Slot) => Ok(()),
            (Op::Force(_), _) => Err(Problem::WrongKind(global, "lazy")),
            _ => Err(Problem::WrongKind(global, "a slot")),
        }
    }

    fn value(&mut self, value: &Value) -> Checked {
        match *value {
            Value::Var(var) if !self.in_scope.contains(&var.id) => Err(Problem::Unbound(var)),
            Value::Literal(Literal::Int(int)) if int.unsigned_abs() > MAX_EXACT as u64 => {
                Err(Problem::Inexact(int))
            }
            Value::Var(_) | Value::Literal(_) => Ok(()),
            Value::Global(global) => self.global(global),
            Value::Prim(Prim::Field(ctor, index), _) if index as usize >= ctor.arity() => {
                Err(Problem::NoSuchField(ctor, index))
            }
            Value::Prim(prim, ref operands) => {
                count(|| print::prim_name(prim), prim.arity(), operands.len())?;
                operands.iter().try_for_each(|operand| self.value(operand))
            }
            Value::Lambda(ref lambda) => {
                let outside = std::mem::replace(&mut self.initialised, usize::MAX);
                self.sealed(&lambda.params, &lambda.body)?;
                self.initialised = outside;
                Ok(())
            }
        }
    }
}

fn count(form: impl FnOnce() -> String, expected: Option<usize>, found: usize) -> Checked {
    match expected {
        Some(expected) if expected != found => Err(Problem::Count { form: form(), expected, found }),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::read;

    fn problem(source: &str) -> Option<Problem> {
        program(&read::program(source).unwrap()).err().map(|error| error.problem)
    }

    #[test]
    fn a_jump_is_a_tail_of_its_label() {
        assert_eq!(problem("(define A (let (y (join (k x) x (if true (jump k 1) 2))) y))"), None);
        assert_eq!(problem("(define A (join (k x) x (let (y (jump k 1)) y)))"), Some(Problem::StrayJump));
        assert_eq!(problem("(define A (loop (k) (lambda () (jump k))))"), Some(Problem::StrayJump));
        assert!(matches!(problem("(define A (join (k x) x (jump k)))"), Some(Problem::Count { .. })));
    }

    #[test]
    fn globals_are_defined_initialised_and_of_the_right_kind() {
        let b = Global::new("B");
        assert_eq!(problem("(define A B)"), Some(Problem::Undefined(b)));
        assert_eq!(problem("(application B)"), Some(Problem::Undefined(b)));
        assert_eq!(problem("(define A B) (define B 1)"), Some(Problem::Uninitialised(b)));
        assert_eq!(problem("(define A (lambda () B)) (define B 1)"), None);
        assert_eq!(problem("(define B 1) (define A (force B))"), Some(Problem::WrongKind(b, "lazy")));
    }

    #[test]
    fn a_variable_is_bound_once_and_used_in_its_scope() {
        let x = Var::new(0, None);
        let identity = || Value::lambda(vec![x], Term::value(Value::Var(x)));
        for (second, problem) in [(identity(), Problem::BoundTwice(0)), (Value::Var(x), Problem::Unbound(x))]
        {
            let mut faulty = read::program("(define A 1)").unwrap();
            faulty.bindings[0].body =
                Body::Term(Term::value(Value::Prim(Prim::Array, vec![identity(), second])));
            assert_eq!(program(&faulty), Err(LintError { binding: Global::new("A"), problem }));
        }
    }
}
