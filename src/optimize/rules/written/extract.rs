//! Picks the cheapest form of written code, and gives it back as a term with fresh binders.

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Written, is_only_shown};
use crate::ir::{Arm, Label, Scope, SourcePos, Term, Value, Var, VarSupply};
use crate::optimize::analysis::frequency;
use crate::optimize::extract::cost::{self, Price};
use crate::optimize::extract::size;
use crate::optimize::graph::language::{Node, Operator};

/// What a call that the user's rule replaces counts as, in bytes, so that the rule wins whatever it costs.
const REPLACED: f64 = 1e9;
/// Of equals, the form that was there first stays.
const CHANGE: f64 = 1e-3;

#[derive(Clone, Copy)]
struct Cost {
    time: f64,
    size: f64,
}

impl Cost {
    fn total(self) -> f64 {
        self.time * f64::from(frequency::FUNCTION) + self.size * f64::from(Price::FLOOR.0)
    }
}

/// By class id. A branch takes the time of its slowest arm.
fn cheapest<'g>(graph: &'g Written, replaced: &FxHashSet<Id>) -> Vec<Option<(Cost, &'g Node)>> {
    let mut best: Vec<Option<(Cost, &Node)>> = vec![None; graph.egraph.nodes().len()];
    let mut classes: Vec<_> = graph.egraph.classes().collect();
    classes.sort_unstable_by_key(|class| class.id);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (class, member) in classes.iter().flat_map(|class| class.iter().map(|member| (class.id, member)))
        {
            let parts = member.children.iter().map(|&child| Some(best[usize::from(child)]?.0));
            let Some(parts) = parts.collect::<Option<Vec<Cost>>>().filter(|_| !is_only_shown(member)) else {
                continue;
            };
            let arms = if matches!(member.op, Operator::If | Operator::Case) { parts.len() - 1 } else { 0 };
            let time = parts[..arms].iter().map(|part| part.time).fold(0.0, f64::max)
                + parts[arms..].iter().map(|part| part.time).sum::<f64>()
                + f64::from(cost::time(member.op, member.width()));
            let own = match member.op {
                Operator::Same => CHANGE,
                op => {
                    size::of_node(op, member.width()) as f64
                        + if replaced.contains(&class) { REPLACED } else { 0.0 }
                }
            };
            let cost = Cost { time, size: own + parts.iter().map(|part| part.size).sum::<f64>() };
            if best[usize::from(class)].is_none_or(|known| cost.total() < known.0.total()) {
                (best[usize::from(class)], has_changed) = (Some((cost, member)), true);
            }
        }
    }
    best
}

/// The cheapest term of `root`, and the `Same` nodes that led to it. `None` if it has more than `nodes` nodes.
pub fn term<'g>(
    graph: &'g Written,
    root: Id,
    replaced: &FxHashSet<Id>,
    nodes: usize,
) -> Option<(Term, Vec<&'g Node>)> {
    let mut writer = Writer {
        graph,
        chosen: cheapest(graph, replaced),
        supply: VarSupply::default(),
        vars: Scope::default(),
        labels: Scope::default(),
        steps: Vec::new(),
        taken: Vec::new(),
        nodes,
        positions: graph.positions(),
        here: SourcePos::UNKNOWN,
    };
    Some((writer.term(root)?, writer.taken))
}

struct Writer<'g, 'p> {
    graph: &'g Written<'p>,
    chosen: Vec<Option<(Cost, &'g Node)>>,
    supply: VarSupply,
    vars: Scope<Id, Var>,
    /// Each with the number of its parameters.
    labels: Scope<Label, (Label, usize)>,
    /// What runs before the terms being written.
    steps: Vec<(Vec<Var>, Term)>,
    taken: Vec<&'g Node>,
    nodes: usize,
    positions: FxHashMap<Id, SourcePos>,
    /// That of the last class with one. What a rule has made takes it.
    here: SourcePos,
}

impl<'g> Writer<'g, '_> {
    /// The class that the rules lead to, and its node.
    fn node(&mut self, class: Id) -> Option<(Id, &'g Node)> {
        self.nodes = self.nodes.checked_sub(1)?;
        self.here = self.positions.get(&class).copied().unwrap_or(self.here);
        let node = self.chosen[usize::from(class)]?.1;
        if node.op != Operator::Same {
            return Some((class, node));
        }
        self.taken.push(node);
        self.node(node.children[0])
    }

    fn bind(&mut self, binders: &[Id]) -> Option<Vec<Var>> {
        let bind = |&binder: &Id| {
            let Operator::Var(number) = self.graph.egraph.id_to_node(binder).op else { return None };
            let var = self.supply.var(self.graph.vars[number as usize].name);
            self.vars.bind(binder, var);
            Some(var)
        };
        binders.iter().map(bind).collect()
    }

    fn term(&mut self, class: Id) -> Option<Term> {
        let first_step = self.steps.len();
        let last = self.last_step(class)?;
        Some(Term::sequence(self.steps.drain(first_step..), last))
    }

    fn under(&mut self, binders: &[Id], body: Id) -> Option<(Vec<Var>, Term)> {
        let outer = self.vars.mark();
        let bound = (self.bind(binders)?, self.term(body)?);
        self.vars.restore(outer);
        Some(bound)
    }

    fn labelled<T>(&mut self, label: Label, params: usize, write: impl FnOnce(&mut Self) -> T) -> (Label, T) {
        let (outer, fresh) = (self.labels.mark(), self.supply.label());
        self.labels.bind(label, (fresh, params));
        let scope = write(self);
        self.labels.restore(outer);
        (fresh, scope)
    }

    fn value(&mut self, class: Id) -> Option<Value> {
        let term = self.last_step(class)?;
        Some(match term {
            Term::Values(mut values) if values.len() == 1 => values.remove(0),
            term => {
                let var = self.supply.var(None);
                self.steps.push((vec![var], term));
                Value::Var(var)
            }
        })
    }

    fn last_step(&mut self, class: Id) -> Option<Term> {
        let (class, node) = self.node(class)?;
        let (terms, (binders, operands)) = (node.split().0, node.binders_and_operands());
        let pos = self.here;
        let mut values =
            operands.iter().map(|&operand| Some(self.value(operand)?.at(pos))).collect::<Option<Vec<_>>>()?;
        Some(match node.op {
            Operator::Var(_) => Term::value(Value::Var(*self.vars.get(class)?)),
            Operator::Literal(literal) => Term::value(Value::Literal(literal)),
            Operator::Global(global) => Term::value(Value::Global(global)),
            Operator::Prim(prim) => Term::value(Value::Prim(prim, values)),
            Operator::Lambda(_) => {
                let (params, body) = self.under(binders, terms[0])?;
                Term::value(Value::lambda(params, body))
            }
            Operator::Values => Term::Values(values),
            Operator::Call if !values.is_empty() => Term::Call(values.remove(0), values),
            Operator::Op(op) => Term::Op(op, values),
            Operator::Fail if values.len() == 1 => Term::Fail(values.pop()?, pos),
            Operator::Jump(label) => {
                Term::Jump(self.labels.get(label).filter(|it| it.1 == values.len())?.0, values)
            }
            Operator::If => Term::branch(values.pop()?, self.term(terms[0])?, self.term(terms[1])?),
            Operator::LetValues => {
                let (first, outer) = (self.last_step(terms[0])?, self.vars.mark());
                let vars = self.bind(binders)?;
                self.steps.push((vars, first));
                let last = self.last_step(terms[1])?;
                self.vars.restore(outer);
                last
            }
            Operator::Join(label) => {
                let (params, target) = self.under(binders, terms[0])?;
                let (label, scope) = self.labelled(label, params.len(), |it| it.term(terms[1]));
                Term::Join(label, params, Box::new(target), Box::new(scope?))
            }
            Operator::Loop(label, _) => {
                let (label, inside) = self.labelled(label, binders.len(), |it| it.under(binders, terms[0]));
                let (params, body) = inside?;
                Term::Loop(label, params, values, Box::new(body))
            }
            Operator::Case => self.case(values.pop()?, terms)?,
            _ => return None,
        })
    }

    /// An arm that an earlier one covers is left out.
    fn case(&mut self, scrutinee: Value, branches: &[Id]) -> Option<Term> {
        let (mut arms, mut default): (Vec<Arm>, _) = (Vec::new(), None);
        for &branch in branches {
            let node = self.graph.egraph.id_to_node(branch);
            match node.op {
                _ if default.is_some() => {}
                Operator::Arm(ctor) if arms.iter().any(|arm| arm.ctor == ctor) => {}
                Operator::Arm(ctor) => {
                    let (fields, body) = self.under(&node.children[1..], node.children[0])?;
                    arms.push(Arm { ctor, fields, body });
                }
                _ => default = Some(self.term(branch)?),
            }
        }
        if arms.is_empty() { default } else { Some(Term::Case(scrutinee, arms, default.map(Box::new))) }
    }
}
