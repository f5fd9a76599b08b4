//! Reads rule files.
//!
//! ```lisp
//! (rule add-zero constant "Adding zero changes nothing."
//!   (int.add ?x 0) => ?x)
//! ```

use egg::{ENodeOrVar, Id, PatternAst};
use rustc_hash::FxHashMap;

use super::{CallPattern, Condition, PatternRule, Replacement, Rule, dominance, variable};
use crate::ir::read::{self, Types};
use crate::ir::sexp::{self, Kind, Sexp, SyntaxError};
use crate::ir::{Global, Lambda, Term, Value, Var};
use crate::optimize::graph::language::{Ids, Node, Operator};

const SHAPE: &str =
    "a rule is (rule NAME GROUP \"what it does\" LEFT => RIGHT), then optionally `when` and conditions";

pub fn rules(text: &str, earlier: &[Rule]) -> Result<Vec<Rule>, SyntaxError> {
    let mut types = Types::default();
    let mut rules: Vec<Rule> = Vec::new();
    for form in sexp::parse(text)? {
        match form.list().and_then(<[Sexp]>::first).and_then(Sexp::atom) {
            Some("data") => types.declare(&form)?,
            Some("rule") => {
                for form in variants(&form)? {
                    let rule = rule(&form, &types)?;
                    if earlier.iter().chain(&rules).any(|other| other.name == rule.name) {
                        return Err(
                            parts(&form)[1].error(format!("there is already a rule named `{}`", rule.name))
                        );
                    }
                    rules.push(rule);
                }
            }
            _ => return Err(form.error("expected (rule ...) or (data ...)")),
        }
    }
    Ok(rules)
}

/// A rule whose name is `(one-of A B)` stands for two rules. Each takes its own choice from every `one-of`.
fn variants(rule: &Sexp) -> Result<Vec<Sexp>, SyntaxError> {
    fn choices(form: &Sexp) -> Option<&[Sexp]> {
        parts(form)
            .split_first()
            .filter(|(head, _)| head.atom() == Some("one-of"))
            .map(|(_, choices)| choices)
    }
    fn choose(form: &Sexp, index: usize, count: usize) -> Result<Sexp, SyntaxError> {
        let kind = match (choices(form), form.list()) {
            (Some(choices), _) if choices.len() == count => return Ok(choices[index].clone()),
            (Some(_), _) => return Err(form.error("a `one-of` has one choice for each of the rule's names")),
            (None, Some(items)) => {
                Kind::List(items.iter().map(|it| choose(it, index, count)).collect::<Result<_, _>>()?)
            }
            (None, None) => form.kind.clone(),
        };
        Ok(Sexp { kind, span: form.span.clone() })
    }
    let count = parts(rule).get(1).and_then(choices).map_or(1, <[Sexp]>::len).max(1);
    (0..count).map(|index| choose(rule, index, count)).collect()
}

fn rule(form: &Sexp, types: &Types) -> Result<Rule, SyntaxError> {
    let [_, name, group, doc, left, arrow, right, rest @ ..] = parts(form) else {
        return Err(form.error(SHAPE));
    };
    let (Some(name), Some(group), Kind::String(doc), Some("=>")) =
        (name.atom(), group.atom(), &doc.kind, arrow.atom())
    else {
        return Err(form.error(SHAPE));
    };
    let conditions = match rest {
        [] => rest,
        [when, conditions @ ..] if when.atom() == Some("when") => conditions,
        [other, ..] => return Err(other.error("expected `when` or the end of the rule")),
    };
    let mut variables = Vec::new();
    collect_variables(left, &mut variables);
    let (left_side, right_side) =
        (read::lambda(&variables, left, types)?, read::lambda(&variables, right, types)?);
    let search = pattern(&left_side).ok_or_else(|| {
        left.error(
            "a left side is made of variables, literals, primitives, `if` and calls of top-level functions",
        )
    })?;
    let replacement = match root(&search) {
        Some(Operator::Apply) => {
            let (head, arity) = spine(&search, search.root())
                .ok_or_else(|| left.error("a left side can only call a top-level function by its name"))?;
            Replacement::Code { head, arity }
        }
        Some(root @ (Operator::Prim(_) | Operator::If)) => {
            Replacement::Pattern(plain_replacement(&search, &right_side, root).ok_or_else(|| {
                right.error("unless its left side is a call, a rule can hold no call, let or lambda")
            })?)
        }
        _ => return Err(left.error("a left side starts with a primitive, an `if` or a call")),
    };
    let conditions: Vec<_> =
        conditions.iter().map(|form| condition(form, &variables)).collect::<Result<_, _>>()?;
    let gain = match &replacement {
        Replacement::Pattern(right) => dominance::gain(&search, right, &conditions),
        Replacement::Code { .. } => None,
    };
    let unguarded = inner_tests(&search);
    let pattern =
        PatternRule { left: left_side, right: right_side, conditions, search, replacement, unguarded, gain };
    Ok(Rule {
        name: name.into(),
        group: group.into(),
        doc: doc.to_string(),
        enabled: true,
        pattern: Some(pattern.into()),
    })
}

fn condition(form: &Sexp, variables: &[&str]) -> Result<Condition, SyntaxError> {
    let variable = |form: &Sexp| {
        let position = variables.iter().position(|&name| Some(name) == form.atom());
        position.ok_or_else(|| form.error("expected a variable of the left side"))
    };
    fn number<T: std::str::FromStr>(form: &Sexp) -> Result<T, SyntaxError> {
        form.atom().and_then(|text| text.parse().ok()).ok_or_else(|| form.error("expected a whole number"))
    }
    let count = |form: &Sexp| number::<u8>(form).map(usize::from);
    let (head, operands) =
        parts(form).split_first().map_or((None, &[][..]), |(head, rest)| (head.atom(), rest));
    Ok(match (head, operands) {
        (Some("constant"), [x]) => Condition::Constant(variable(x)?),
        (Some("in-range"), [x, low, high]) => Condition::InRange(variable(x)?, number(low)?, number(high)?),
        (Some("pure"), [f]) => Condition::Pure(variable(f)?, 1),
        (Some("pure"), [f, arity]) => Condition::Pure(variable(f)?, count(arity)?),
        (Some("total"), [f]) => Condition::Total(variable(f)?, 1),
        (Some("total"), [f, arity]) => Condition::Total(variable(f)?, count(arity)?),
        (Some("exact-product"), [a, b]) => Condition::ExactProduct(variable(a)?, variable(b)?),
        (Some("late"), []) => Condition::Late,
        (Some("produced"), [x]) => Condition::Produced(variable(x)?),
        (Some("last"), []) => Condition::Last,
        _ => {
            return Err(form.error(
                "the conditions are (constant ?x), (in-range ?x LOW HIGH), (pure ?f ARGUMENTS), \
                 (total ?f ARGUMENTS), (exact-product ?a ?b), (produced ?x), (last) and (late)",
            ));
        }
    })
}

/// The right side of a rule about a value or a branch, if it is first order and keeps terms and values apart.
fn plain_replacement(search: &PatternAst<Node>, right: &Lambda, root: Operator) -> Option<PatternAst<Node>> {
    let replacement = pattern(right)?;
    let mut roles = FxHashMap::default();
    let is_term = root == Operator::If;
    (sorted(search, search.root(), is_term, &mut roles)
        && sorted(&replacement, replacement.root(), is_term, &mut roles))
    .then_some(replacement)
}

/// Whether `if` stands only where a term does, nothing is called, and no term is used as a value.
fn sorted(pattern: &PatternAst<Node>, at: Id, is_term: bool, roles: &mut FxHashMap<egg::Var, bool>) -> bool {
    match &pattern[at] {
        ENodeOrVar::Var(var) => !*roles.entry(*var).or_insert(is_term) || is_term,
        ENodeOrVar::ENode(node) => {
            let (terms, values) = node.split();
            node.op != Operator::Apply
                && (is_term || node.op != Operator::If)
                && values.iter().all(|&value| sorted(pattern, value, false, roles))
                && terms.iter().all(|&term| sorted(pattern, term, true, roles))
        }
    }
}

/// The side as a tree, with the lets that the reader made for nested calls put back in place.
fn pattern(side: &Lambda) -> Option<PatternAst<Node>> {
    let mut tree = Tree { pattern: PatternAst::default(), params: &side.params, bound: FxHashMap::default() };
    tree.term(&side.body)?;
    Some(tree.pattern)
}

struct Tree<'a> {
    pattern: PatternAst<Node>,
    params: &'a [Var],
    bound: FxHashMap<u32, &'a Term>,
}

impl<'a> Tree<'a> {
    fn term(&mut self, term: &'a Term) -> Option<Id> {
        let (op, children) = match term {
            Term::Values(values) if values.len() == 1 => return self.value(&values[0]),
            Term::LetValues(vars, first, rest) if vars.len() == 1 => {
                self.bound.insert(vars[0].id, first);
                return self.term(rest).filter(|_| !self.bound.contains_key(&vars[0].id));
            }
            Term::Call(_, arguments) if arguments.len() == 1 => {
                (Operator::Apply, term.operands().map(|value| self.value(value)).collect::<Option<Ids>>()?)
            }
            Term::If(condition, yes, no) => {
                (Operator::If, Ids::from_slice(&[self.term(yes)?, self.term(no)?, self.value(condition)?]))
            }
            _ => return None,
        };
        Some(self.pattern.add(ENodeOrVar::ENode(Node::new(op, &children))))
    }

    fn value(&mut self, value: &'a Value) -> Option<Id> {
        let node = match value {
            Value::Var(var) => {
                return match self.params.iter().position(|param| param.id == var.id) {
                    Some(position) => Some(self.pattern.add(ENodeOrVar::Var(variable(position)))),
                    None => self.bound.remove(&var.id).and_then(|term| self.term(term)),
                };
            }
            Value::Literal(literal) => Node::new(Operator::Literal(*literal), &[]),
            Value::Global(global) => Node::new(Operator::Global(*global), &[]),
            Value::Prim(prim, operands) => {
                let operands: Ids =
                    operands.iter().map(|operand| self.value(operand)).collect::<Option<_>>()?;
                Node::new(Operator::Prim(*prim), &operands)
            }
            Value::Lambda(_) => return None,
        };
        Some(self.pattern.add(ENodeOrVar::ENode(node)))
    }
}

/// The variables in the values that stand inside the branches of the pattern's `if`.
fn inner_tests(pattern: &PatternAst<Node>) -> Vec<egg::Var> {
    let Some(ENodeOrVar::ENode(root)) = pattern.last() else { return Vec::new() };
    let mut pending: Vec<(Id, bool)> = root.split().0.iter().map(|&branch| (branch, true)).collect();
    let mut found = Vec::new();
    while let Some((at, is_term)) = pending.pop() {
        match &pattern[at] {
            ENodeOrVar::Var(var) => found.extend((!is_term).then_some(*var)),
            ENodeOrVar::ENode(node) => {
                let terms = node.split().0.len();
                pending.extend(node.children.iter().enumerate().map(|(index, &part)| (part, index < terms)));
            }
        }
    }
    found
}

fn root(pattern: &PatternAst<Node>) -> Option<Operator> {
    match pattern.last()? {
        ENodeOrVar::ENode(node) => Some(node.op),
        ENodeOrVar::Var(_) => None,
    }
}

/// The function that a curried call starts from, and the number of its arguments.
fn spine(pattern: &PatternAst<Node>, at: Id) -> Option<(Global, usize)> {
    match &pattern[at] {
        ENodeOrVar::ENode(Node { op: Operator::Global(global), .. }) => Some((*global, 0)),
        ENodeOrVar::ENode(Node { op: Operator::Apply, children, .. }) => {
            spine(pattern, children[0]).map(|(global, arity)| (global, arity + 1))
        }
        _ => None,
    }
}

/// The calls that stand as an argument in the pattern.
pub fn nested_calls(pattern: &PatternAst<Node>) -> impl Iterator<Item = (Global, CallPattern<'_>)> {
    let operands = pattern.iter().flat_map(|node| match node {
        ENodeOrVar::ENode(Node { op: Operator::Apply, children, .. }) => &children[1..],
        ENodeOrVar::ENode(node) => &node.children[..],
        ENodeOrVar::Var(_) => &[],
    });
    operands.filter_map(move |&at| {
        let (callee, arity) = spine(pattern, at).filter(|call| call.1 > 0)?;
        Some((callee, CallPattern { pattern, at, arity }))
    })
}

fn collect_variables<'a>(form: &'a Sexp, variables: &mut Vec<&'a str>) {
    match form.atom() {
        Some(name) if name.starts_with('?') && !variables.contains(&name) => variables.push(name),
        _ => parts(form).iter().for_each(|item| collect_variables(item, variables)),
    }
}

fn parts(form: &Sexp) -> &[Sexp] {
    form.list().unwrap_or_default()
}
