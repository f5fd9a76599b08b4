//! Questions about the form of a term: how it starts, and how its paths end.

use super::{Term, Value, Var};

impl Term {
    /// If this term starts by calling the one variable of `vars`: that call's arguments.
    pub(crate) fn calls_at_once(&self, vars: &[Var]) -> Option<&[Value]> {
        let head = if let Term::LetValues(_, first, _) = self { first } else { self };
        match (head, vars) {
            (Term::Call(Value::Var(callee), arguments), [var]) if callee.id == var.id => Some(arguments),
            _ => None,
        }
    }

    /// The first term of each `LetValues` that this one starts with, and then the term that follows them.
    pub(crate) fn statements(&self) -> impl Iterator<Item = &Term> {
        let chain = std::iter::successors(Some(self), |term| match term {
            Term::LetValues(_, _, rest) => Some(rest),
            _ => None,
        });
        chain.map(|term| if let Term::LetValues(_, first, _) = term { first } else { term })
    }

    /// Whether the term is one curried call, with no lambda among its operands.
    pub(crate) fn is_one_call(&self) -> bool {
        match self {
            Term::Call(..) => self.operands().all(|operand| !matches!(operand, Value::Lambda(_))),
            Term::LetValues(vars, first, rest) => {
                first.is_one_call() && rest.calls_at_once(vars).is_some() && rest.is_one_call()
            }
            _ => false,
        }
    }

    /// The scope of the joins that this term starts with.
    pub(crate) fn without_joins(&self) -> &Term {
        if let Term::Join(.., scope) = self { scope.without_joins() } else { self }
    }

    /// The variable, if this term binds a new table to one.
    pub(crate) fn table_made(&self) -> Option<Var> {
        let Term::LetValues(vars, first, _) = self else { return None };
        vars.first().copied().filter(|_| matches!(**first, Term::Op(op, _) if op.makes_table()))
    }

    /// Some path returns a lambda, or passes one on to a loop that may.
    pub(crate) fn ends_in_lambda(&self) -> bool {
        let mut found = false;
        self.for_each_tail(&mut |tail| {
            found |= matches!(tail.only_value(), Some(Value::Lambda(_)))
                || matches!(tail, Term::Jump(..)) && tail.operands().any(|it| matches!(it, Value::Lambda(_)))
        });
        found
    }

    /// Some path returns several results, or none.
    pub(crate) fn returns_several(&self) -> bool {
        let mut found = false;
        self.for_each_tail(&mut |tail| found |= matches!(tail, Term::Values(values) if values.len() != 1));
        found
    }

    /// Visits the terms in tail position that give this one's results, or jump or fail.
    pub(crate) fn for_each_tail<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        match self {
            Term::LetValues(_, _, rest) => rest.for_each_tail(visit),
            Term::If(..) | Term::Case(..) | Term::Join(..) | Term::Loop(..) => {
                self.children().for_each(|child| child.for_each_tail(visit));
            }
            _ => visit(self),
        }
    }

    pub(crate) fn for_each_tail_mut(&mut self, visit: &mut impl FnMut(&mut Term)) {
        match self {
            Term::LetValues(_, _, rest) => rest.for_each_tail_mut(visit),
            Term::If(..) | Term::Case(..) | Term::Join(..) | Term::Loop(..) => {
                self.children_mut().for_each(|child| child.for_each_tail_mut(visit));
            }
            _ => visit(self),
        }
    }
}
