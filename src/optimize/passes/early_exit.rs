//! Ends a loop once its result is settled, as that of `any` is at the first hit.
//!
//! ```text
//! (loop (k (xs list) (found false)) ... (jump k rest HIT))
//! =>
//! (loop (k (xs list)) (let (found false) ... (if HIT true (jump k rest))))
//! ```
//!
//! That is sound if, with the flag set, `BODY` is total, keeps the flag, and can only end with results that it
//! leaves alone.

use rustc_hash::FxHashMap;

use crate::ir::{Effect, Label, Literal, Op, Prim, Term, Value, Var, VarSupply};
use crate::optimize::analysis::effects::Effects;
use crate::optimize::limits::SEARCH_NODES;

/// Returns whether some loop has gained an exit.
pub fn exit_settled_loops(term: &mut Term, effects: &Effects) -> bool {
    let mut has_flag = false;
    term.walk(&mut |term| has_flag |= matches!(term, Term::Loop(..)) && term.operands().any(is_flag));
    if !has_flag {
        return false;
    }
    let (mut supply, mut has_changed) = (VarSupply::after(term), false);
    term.walk_mut(&mut |term| {
        let Term::Loop(label, params, initial, body) = term else { return };
        let settled = initial.iter().enumerate().find_map(|(flag, start)| {
            let Value::Literal(Literal::Boolean(start)) = *start else { return None };
            let exit = Pass::new(*label, params, params[flag], !start, effects).settled_exit(body)?;
            Some((flag, start, exit))
        });
        let Some((flag, start, exit)) = settled else { return };
        body.for_each_tail_mut(&mut |tail| match tail {
            Term::Jump(target, arguments) if target == label => {
                let vars: Vec<Var> = params.iter().map(|param| supply.var(param.name)).collect();
                let mut passed: Vec<Value> = vars.iter().copied().map(Value::Var).collect();
                let mut exit = exit.clone();
                for value in exit.operands_mut() {
                    let position = params.iter().position(|&param| *value == Value::Var(param));
                    position.into_iter().for_each(|position| *value = passed[position].clone());
                }
                let (test, again) = (passed.remove(flag), Term::Jump(*label, passed));
                let (yes, no) = if start { (again, exit) } else { (exit, again) };
                *tail =
                    Term::bind(vars, Term::Values(std::mem::take(arguments)), Term::branch(test, yes, no));
            }
            _ => {}
        });
        **body = Term::bind(vec![params.remove(flag)], Term::value(initial.remove(flag)), body.take());
        has_changed = true;
    });
    has_changed
}

fn is_flag(initial: &Value) -> bool {
    matches!(initial, Value::Literal(Literal::Boolean(_)))
}

/// One pass through a loop whose flag is set.
struct Pass<'a> {
    label: Label,
    params: &'a [Var],
    effects: &'a Effects<'a>,
    /// The variables bound inside, with what they are known to be: a literal, or a variable from before the pass.
    inner: FxHashMap<u32, Option<Value>>,
    /// The arguments of the jumps to each join point inside.
    joins: FxHashMap<Label, Vec<Known>>,
    /// By parameter: some jump gives it a new value.
    varies: Vec<bool>,
    repeats: bool,
    steps: isize,
}

type Known = Vec<Option<Value>>;

/// How a path leaves a term: with results, or by a jump.
type Exit = (Option<Label>, Known);

impl<'a> Pass<'a> {
    fn new(label: Label, params: &'a [Var], flag: Var, is_set: bool, effects: &'a Effects<'a>) -> Self {
        Pass {
            label,
            params,
            effects,
            inner: [(flag.id, Some(Value::Literal(Literal::Boolean(is_set))))].into_iter().collect(),
            joins: FxHashMap::default(),
            varies: vec![false; params.len()],
            repeats: false,
            steps: SEARCH_NODES,
        }
    }

    /// The term that the loop is sure to end with, if it would first go round in vain.
    fn settled_exit(&mut self, body: &Term) -> Option<Term> {
        let flag = self.params.iter().position(|param| self.inner.contains_key(&param.id))?;
        let mut exits = Vec::new();
        self.term(body, &mut exits)?;
        exits.dedup();
        let ([(target, values)], true, false) = (&exits[..], self.repeats, self.varies[flag]) else {
            return None;
        };
        let is_fixed = |value: &Value| {
            self.params
                .iter()
                .zip(&self.varies)
                .all(|(&param, &varies)| !varies || *value != Value::Var(param))
        };
        let values = values.iter().map(|value| value.clone().filter(is_fixed)).collect::<Option<_>>()?;
        Some(match target {
            Some(label) => Term::Jump(*label, values),
            None => Term::Values(values),
        })
    }

    /// Gathers the ways out of `term`. Gives `None` if it may have an effect.
    fn term(&mut self, term: &Term, exits: &mut Vec<Exit>) -> Option<()> {
        self.steps -= 1;
        if self.steps < 0 {
            return None;
        }
        let operands: Known = term.operands().map(|value| self.value(value)).collect();
        match term {
            Term::Values(_) | Term::Op(Op::Pin, _) => exits.push((None, operands)),
            Term::Jump(label, _) if *label == self.label => {
                self.repeats = true;
                for (index, (argument, &param)) in operands.iter().zip(self.params).enumerate() {
                    self.varies[index] |= *argument != self.value(&Value::Var(param));
                }
            }
            Term::Jump(label, _) => match self.joins.get_mut(label) {
                Some(jumps) => jumps.push(operands),
                None => exits.push((Some(*label), operands)),
            },
            Term::LetValues(vars, first, rest) => {
                let mut results = Vec::new();
                self.term(first, &mut results)?;
                self.bind(vars, results.into_iter().map(|result| result.1).collect());
                self.term(rest, exits)?;
            }
            Term::Join(label, params, target, scope) => {
                self.joins.insert(*label, Vec::new());
                self.term(scope, exits)?;
                let jumps = self.joins.remove(label)?;
                if !jumps.is_empty() {
                    self.bind(params, jumps);
                    self.term(target, exits)?;
                }
            }
            Term::If(_, yes, no) if let Some(Value::Literal(Literal::Boolean(holds))) = operands[0] => {
                self.term(if holds { yes } else { no }, exits)?;
            }
            Term::If(..) | Term::Case(..) | Term::Loop(..) => {
                term.for_each_binder(|var| self.bind(&[var], Vec::new()));
                if let Term::Loop(label, ..) = term {
                    self.joins.insert(*label, Vec::new());
                }
                term.children().try_for_each(|child| self.term(child, exits))?;
            }
            Term::Call(..) | Term::Op(..) | Term::Fail(..) => {
                (self.effects.of_term(term) != Effect::Any).then_some(())?;
                exits.push((None, vec![None]));
            }
        }
        Some(())
    }

    /// A variable is known if every path gives it the same.
    fn bind(&mut self, vars: &[Var], paths: Vec<Known>) {
        for (index, var) in vars.iter().enumerate() {
            let mut column = paths.iter().map(|path| path.get(index).and_then(Option::as_ref));
            let first = column.next().flatten().filter(|&first| column.all(|other| other == Some(first)));
            self.inner.insert(var.id, first.cloned());
        }
    }

    fn value(&self, value: &Value) -> Option<Value> {
        let holds = |value| match self.value(value) {
            Some(Value::Literal(Literal::Boolean(holds))) => Some(holds),
            _ => None,
        };
        let outcome = match value {
            Value::Var(var) => return self.inner.get(&var.id).cloned().unwrap_or(Some(value.clone())),
            Value::Literal(_) | Value::Global(_) => return Some(value.clone()),
            Value::Prim(Prim::Construct(_), fields) if fields.is_empty() => return Some(value.clone()),
            Value::Prim(Prim::Truthy, operands) => holds(&operands[0])?,
            Value::Prim(Prim::Not, operands) => !holds(&operands[0])?,
            Value::Prim(prim @ (Prim::And | Prim::Or), operands) => {
                let deciding = *prim == Prim::Or;
                operands.iter().any(|operand| holds(operand) == Some(deciding)).then_some(deciding)?
            }
            Value::Prim(..) | Value::Lambda(_) => return None,
        };
        Some(Value::Literal(Literal::Boolean(outcome)))
    }
}
