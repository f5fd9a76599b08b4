//! Makes the tree of one binding's terms, and names their variables.

use rustc_hash::FxHashMap;
use symbolic_expressions::Sexp;

use super::layout::{BREAK, list, token};
use super::{as_atom, global, literal, name, op_head, prim_head, quoted};
use crate::ir::words::{self, NUMBER_MARK};
use crate::ir::{Label, Op, Prim, Term, Text, Value, Var};

#[derive(Default)]
pub struct TermPrinter {
    vars: FxHashMap<u32, String>,
    /// How many variables have each hint.
    hints: FxHashMap<&'static str, usize>,
    labels: FxHashMap<Label, usize>,
}

impl TermPrinter {
    /// The first variable with a hint is printed as the hint, and later ones as `hint%2`, `hint%3`, ...
    fn var(&mut self, var: Var) -> Sexp {
        let name = self.vars.entry(var.id).or_insert_with(|| {
            let usable = |hint: &&str| !hint.contains([NUMBER_MARK, '?']) && !words::is_numeric(hint);
            let hint = var.name.and_then(as_atom).filter(usable).unwrap_or_default();
            let count = self.hints.entry(hint).or_default();
            *count += 1;
            let bare =
                *count == 1 && !hint.is_empty() && !words::is_constant(hint) && !words::is_global(hint);
            if bare { hint.to_owned() } else { format!("{hint}{NUMBER_MARK}{count}") }
        });
        token(name.as_str())
    }

    fn vars(&mut self, head: Option<Sexp>, vars: &[Var]) -> Sexp {
        Sexp::List(head.into_iter().chain(vars.iter().map(|&var| self.var(var))).collect())
    }

    fn label(&mut self, label: Label) -> Sexp {
        let next = self.labels.len() + 1;
        token(format!("k{}", self.labels.entry(label).or_insert(next)))
    }

    /// A list that ends in a term, which continues the line if it is short.
    fn with_body(&mut self, mut items: Vec<Sexp>, body: &Term) -> Sexp {
        items.extend((!is_flat(body)).then_some(BREAK));
        items.push(self.term(body));
        Sexp::List(items)
    }

    pub fn term(&mut self, term: &Term) -> Sexp {
        match term {
            Term::Values(values) if values.len() == 1 => self.value(&values[0]),
            Term::Values(_) => self.form(vec![token("values")], term.operands(), &[]),
            Term::Call(..) => self.form(vec![token("call")], term.operands(), &[]),
            Term::Fail(..) => self.form(vec![token("fail")], term.operands(), &[]),
            Term::Op(op @ Op::NewTable(labels), values) => self.form(op_head(*op), values, labels.as_slice()),
            Term::Op(op, values) => self.form(op_head(*op), values, &[]),
            Term::Jump(label, values) => {
                let head = vec![token("jump"), self.label(*label)];
                self.form(head, values, &[])
            }
            Term::LetValues(..) => self.chain(term),
            Term::If(test, yes, no) => {
                list("if", [self.value(test), BREAK, self.term(yes), BREAK, self.term(no)])
            }
            Term::Case(subject, arms, default) => {
                let mut items = vec![self.value(subject)];
                for arm in arms {
                    let pattern = self.vars(Some(name(arm.ctor.qualified_name())), &arm.fields);
                    items.extend([BREAK, self.with_body(vec![pattern], &arm.body)]);
                }
                if let Some(default) = default {
                    items.extend([BREAK, self.with_body(vec![token("else")], default)]);
                }
                list("case", items)
            }
            Term::Join(label, params, target, scope) => {
                let label = Some(self.label(*label));
                list("join", [self.vars(label, params), BREAK, self.term(target), BREAK, self.term(scope)])
            }
            Term::Loop(label, params, initial, body) => {
                let mut header = vec![self.label(*label)];
                for (&param, value) in params.iter().zip(initial) {
                    header.push(Sexp::List(vec![self.var(param), self.value(value)]));
                }
                list("loop", [Sexp::List(header), BREAK, self.term(body)])
            }
        }
    }

    fn chain(&mut self, mut term: &Term) -> Sexp {
        let mut items = vec![token("let")];
        while let Term::LetValues(vars, first, rest) = term {
            let binders = if let &[var] = vars.as_slice() { self.var(var) } else { self.vars(None, vars) };
            items.extend([BREAK, self.with_body(vec![binders], first)]);
            term = rest;
        }
        items.extend([BREAK, self.term(term)]);
        Sexp::List(items)
    }

    /// A head and its operands, the last of which go with `labels`.
    fn form<'a>(
        &mut self,
        mut items: Vec<Sexp>,
        operands: impl IntoIterator<Item = &'a Value>,
        labels: &[Text],
    ) -> Sexp {
        let operands: Vec<&Value> = operands.into_iter().collect();
        let (plain, fields) = operands.split_at(operands.len().saturating_sub(labels.len()));
        items.extend(plain.iter().map(|operand| self.value(operand)));
        let tall = fields.iter().any(|field| matches!(field, Value::Lambda(_)));
        for (&label, field) in labels.iter().zip(fields) {
            items.extend(tall.then_some(BREAK));
            items.push(Sexp::List(vec![quoted(label), self.value(field)]));
        }
        Sexp::List(items)
    }

    fn value(&mut self, value: &Value) -> Sexp {
        match value {
            Value::Var(var) => self.var(*var),
            Value::Literal(constant) => token(literal(*constant)),
            Value::Global(name) => global(*name),
            Value::Prim(prim @ (Prim::Record(labels) | Prim::Set(labels)), operands) => {
                self.form(prim_head(*prim), operands, labels.as_slice())
            }
            Value::Prim(prim, operands) => self.form(prim_head(*prim), operands, &[]),
            Value::Lambda(lambda) => {
                let head = vec![token("lambda"), self.vars(None, &lambda.params)];
                self.with_body(head, &lambda.body)
            }
        }
    }
}

/// Whether a term has no other term inside it.
fn is_flat(term: &Term) -> bool {
    let mut flat = term.children().next().is_none();
    for operand in term.operands() {
        operand.walk(&mut |value| flat &= !matches!(value, Value::Lambda(_)));
    }
    flat
}
