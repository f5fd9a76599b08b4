//! Lays out the terms of one binding, and names their variables.

use rustc_hash::FxHashMap;

use super::{as_atom, global, literal, name, op_name, prim_name, quoted};
use crate::ir::words::{self, NUMBER_MARK};
use crate::ir::{Label, Op, Prim, Term, Text, Value, Var};

/// Indentation stops here, or the text of a deep term would be quadratic in its size.
const MAX_INDENT: usize = 40;

#[derive(Default)]
pub struct TermPrinter {
    out: String,
    indent: usize,
    vars: FxHashMap<u32, String>,
    /// How many variables have each hint.
    hints: FxHashMap<&'static str, usize>,
    labels: FxHashMap<Label, usize>,
}

impl TermPrinter {
    pub fn print(term: &Term, indent: usize) -> String {
        let mut printer = TermPrinter { indent, ..TermPrinter::default() };
        printer.term(term);
        printer.out
    }

    fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Prints one part of a form: after a space, or on a line of its own.
    fn part(&mut self, own_line: bool, print: impl FnOnce(&mut Self)) {
        if own_line {
            self.indent += 1;
            self.push("\n");
            self.out.extend(std::iter::repeat_n("  ", self.indent.min(MAX_INDENT)));
            print(self);
            self.indent -= 1;
        } else {
            self.push(" ");
            print(self);
        }
    }

    fn list(&mut self, head: &str, print: impl FnOnce(&mut Self)) {
        self.push("(");
        self.push(head);
        print(self);
        self.push(")");
    }

    /// The first variable with a hint is printed as the hint, and later ones as `hint%2`, `hint%3`, ...
    fn var(&mut self, var: Var) {
        let name = self.vars.entry(var.id).or_insert_with(|| {
            let usable = |hint: &&str| !hint.contains([NUMBER_MARK, '?']) && !words::is_numeric(hint);
            let hint = var.name.and_then(as_atom).filter(usable).unwrap_or_default();
            let count = self.hints.entry(hint).or_default();
            *count += 1;
            let bare =
                *count == 1 && !hint.is_empty() && !words::is_constant(hint) && !words::is_global(hint);
            if bare { hint.to_owned() } else { format!("{hint}{NUMBER_MARK}{count}") }
        });
        self.out.push_str(name);
    }

    fn vars(&mut self, head: &str, vars: &[Var]) {
        self.list(head, |printer| {
            for (index, &var) in vars.iter().enumerate() {
                printer.push(if index == 0 && head.is_empty() { "" } else { " " });
                printer.var(var);
            }
        });
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len() + 1;
        format!("k{}", self.labels.entry(label).or_insert(next))
    }

    /// Prints a term that continues its parent's line if it is short.
    fn body(&mut self, term: &Term) {
        self.part(!is_flat(term), |printer| printer.term(term));
    }

    fn line(&mut self, term: &Term) {
        self.part(true, |printer| printer.term(term));
    }

    fn term(&mut self, term: &Term) {
        match term {
            Term::Values(values) if values.len() == 1 => self.value(&values[0]),
            Term::Values(_) => self.form("values", term.operands(), &[]),
            Term::Call(..) => self.form("call", term.operands(), &[]),
            Term::Fail(_) => self.form("fail", term.operands(), &[]),
            Term::Op(op @ Op::NewTable(labels), values) => {
                self.form(&op_name(*op), values, labels.as_slice())
            }
            Term::Op(op, values) => self.form(&op_name(*op), values, &[]),
            Term::Jump(label, values) => {
                let head = format!("jump {}", self.label(*label));
                self.form(&head, values, &[]);
            }
            Term::LetValues(..) => self.list("let", |printer| printer.chain(term)),
            Term::If(test, yes, no) => self.list("if ", |printer| {
                printer.value(test);
                printer.line(yes);
                printer.line(no);
            }),
            Term::Case(subject, arms, default) => self.list("case ", |printer| {
                printer.value(subject);
                for arm in arms {
                    printer.clause(
                        |printer| printer.vars(&name(arm.ctor.qualified_name()), &arm.fields),
                        &arm.body,
                    );
                }
                if let Some(default) = default {
                    printer.clause(|printer| printer.push("else"), default);
                }
            }),
            Term::Join(label, params, target, scope) => self.list("join ", |printer| {
                let label = printer.label(*label);
                printer.vars(&label, params);
                printer.line(target);
                printer.line(scope);
            }),
            Term::Loop(label, params, initial, body) => self.list("loop ", |printer| {
                let label = printer.label(*label);
                printer.list(&label, |printer| {
                    for (&param, value) in params.iter().zip(initial) {
                        printer.push(" (");
                        printer.var(param);
                        printer.push(" ");
                        printer.value(value);
                        printer.push(")");
                    }
                });
                printer.line(body);
            }),
        }
    }

    fn clause(&mut self, left: impl FnOnce(&mut Self), right: &Term) {
        self.part(true, |printer| {
            printer.list("", |printer| {
                left(printer);
                printer.body(right);
            });
        });
    }

    fn chain(&mut self, mut term: &Term) {
        while let Term::LetValues(vars, first, rest) = term {
            match vars.as_slice() {
                &[var] => self.clause(|printer| printer.var(var), first),
                _ => self.clause(|printer| printer.vars("", vars), first),
            }
            term = rest;
        }
        self.line(term);
    }

    /// Prints a head and its operands, the last of which go with `labels`.
    fn form<'a>(&mut self, head: &str, operands: impl IntoIterator<Item = &'a Value>, labels: &[Text]) {
        let operands: Vec<&Value> = operands.into_iter().collect();
        let (plain, fields) = operands.split_at(operands.len().saturating_sub(labels.len()));
        self.list(head, |printer| {
            for operand in plain {
                printer.part(false, |printer| printer.value(operand));
            }
            let tall = fields.iter().any(|field| matches!(field, Value::Lambda(_)));
            for (&label, field) in labels.iter().zip(fields) {
                printer.part(tall, |printer| {
                    printer
                        .list(&quoted(label), |printer| printer.part(false, |printer| printer.value(field)));
                });
            }
        });
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Var(var) => self.var(*var),
            Value::Literal(constant) => self.push(&literal(*constant)),
            Value::Global(name) => self.push(&global(*name)),
            Value::Prim(prim @ (Prim::Record(labels) | Prim::Set(labels)), operands) => {
                self.form(&prim_name(*prim), operands, labels.as_slice());
            }
            Value::Prim(prim, operands) => self.form(&prim_name(*prim), operands, &[]),
            Value::Lambda(lambda) => self.list("lambda ", |printer| {
                printer.vars("", &lambda.params);
                printer.body(&lambda.body);
            }),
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
