//! Reads rule files.
//!
//! ```lisp
//! (rule add-zero constant "Adding zero changes nothing."
//!   (int.add ?x 0) => ?x)
//! ```

use std::sync::Arc;

use egg::PatternAst;
use rustc_hash::FxHashMap;

use super::schema::Schema;
use super::search::{for_builder, has_calls_aside, inner_tests};
use super::{Condition, Pattern, PatternRule, Replacement, Rule, Usage, dominance, holes};
use crate::ir::read::Types;
use crate::ir::sexp::{self, Kind, Sexp, SyntaxError};
use crate::ir::{Global, Text};

/// Ends the name of the second direction of a rule with `<=>`.
pub const REVERSED: &str = "-reversed";

const SHAPE: &str =
    "a rule is (rule NAME GROUP \"what it does\" LEFT => RIGHT), then optionally `when` and conditions";

/// `declared` gives the declarations of the names that are re-exports.
pub fn rules(
    text: &str,
    taken: &[&str],
    declared: &FxHashMap<Global, Global>,
) -> Result<Vec<Rule>, SyntaxError> {
    let mut types = Types::default();
    let mut rules: Vec<Rule> = Vec::new();
    for form in sexp::parse(text)? {
        match form.list().and_then(<[Sexp]>::first).and_then(Sexp::atom) {
            Some("data") => types.declare(&form)?,
            Some("rule") => {
                for mut form in variants(&form)? {
                    if let (Kind::List(items), false) = (&mut form.kind, declared.is_empty()) {
                        items.iter_mut().skip(4).for_each(|item| resolve(item, &types, declared));
                    }
                    for rule in directions(&form, &types)? {
                        if taken.contains(&&*rule.name) || rules.iter().any(|other| other.name == rule.name) {
                            return Err(parts(&form)[1]
                                .error(format!("there is already a rule named `{}`", rule.name)));
                        }
                        rules.push(rule);
                    }
                }
            }
            _ => return Err(form.error("expected (rule ...) or (data ...)")),
        }
    }
    Ok(rules)
}

fn resolve(form: &mut Sexp, types: &Types, declared: &FxHashMap<Global, Global>) {
    let declaration = form.atom().and_then(|name| declared.get(&Global::new(name)));
    match declaration.filter(|_| types.ctor(form).is_err()) {
        Some(declaration) => form.kind = Kind::Atom(declaration.to_string()),
        None => {
            if let Kind::List(items) = &mut form.kind {
                items.iter_mut().for_each(|item| resolve(item, types, declared));
            }
        }
    }
}

/// A rule whose name is `(one-of A B)` stands for two rules. Each takes its own choice from every `one-of`.
fn variants(rule: &Sexp) -> Result<Vec<Sexp>, SyntaxError> {
    let count = count_variants(rule);
    (0..count).map(|index| choose(rule, index, count)).collect()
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

fn count_variants(rule: &Sexp) -> usize {
    parts(rule).get(1).and_then(choices).map_or(1, <[Sexp]>::len).max(1)
}

fn choices(form: &Sexp) -> Option<&[Sexp]> {
    parts(form).split_first().filter(|(head, _)| head.atom() == Some("one-of")).map(|(_, choices)| choices)
}

/// Like [`rules`], for a file that is known to be right and has no `<=>`. It only glances at each rule.
pub fn shipped_rules(text: &str) -> Result<Vec<Rule>, SyntaxError> {
    fn find_globals(form: &Sexp, variant: usize, types: &Types, found: &mut Vec<Global>) {
        let form = choices(form).map_or(form, |choices| &choices[variant]);
        let name = form.atom().filter(|it| it.starts_with(char::is_uppercase) && types.ctor(form).is_err());
        found.extend(name.map(Global::new));
        parts(form).iter().for_each(|part| find_globals(part, variant, types, found));
    }
    let (mut types, mut rules) = (Arc::new(Types::default()), Vec::new());
    for form in sexp::parse(text)?.into_iter().map(Arc::new) {
        let Some(("rule", [name, group, Sexp { kind: Kind::String(doc), .. }, left, _, right, ..])) =
            form.form()
        else {
            Arc::make_mut(&mut types).declare(&form)?;
            continue;
        };
        for variant in 0..count_variants(&form) {
            let word = |form: &Sexp| {
                choices(form).map_or(form, |it| &it[variant]).atom().unwrap_or_default().to_owned()
            };
            let mut named = [Vec::new(), Vec::new()];
            [left, right]
                .iter()
                .zip(&mut named)
                .for_each(|(side, found)| find_globals(side, variant, &types, found));
            let (form, types) = (Arc::clone(&form), Arc::clone(&types));
            let read = move || {
                let rules =
                    choose(&form, variant, count_variants(&form)).and_then(|it| directions(&it, &types));
                let pattern = rules.ok().and_then(|mut rules| rules.swap_remove(0).pattern);
                PatternRule::clone(&pattern.expect("the shipped rules are well formed"))
            };
            let pattern = Some(Pattern::lazily(named, read));
            rules.push(Rule {
                name: word(name),
                group: word(group),
                doc: doc.to_string(),
                enabled: true,
                pattern,
            });
        }
    }
    Ok(rules)
}

/// A rule with `<=>` is two rules.
fn directions(form: &Sexp, types: &Types) -> Result<Vec<Rule>, SyntaxError> {
    let [_, name, group, doc, left, arrow, right, rest @ ..] = parts(form) else {
        return Err(form.error(SHAPE));
    };
    let (Some(name), Some(group), Kind::String(doc), Some(arrow @ ("=>" | "<=>"))) =
        (name.atom(), group.atom(), &doc.kind, arrow.atom())
    else {
        return Err(form.error(SHAPE));
    };
    let conditions = match rest {
        [] => rest,
        [when, conditions @ ..] if when.atom() == Some("when") => conditions,
        [other, ..] => return Err(other.error("expected `when` or the end of the rule")),
    };
    let is_two_way = arrow == "<=>";
    let direction = |(name, sides): (String, [&Sexp; 2])| {
        let pattern = Some(pattern_rule(sides, conditions, is_two_way, types)?.into());
        Ok(Rule { name, group: group.into(), doc: doc.to_string(), enabled: true, pattern })
    };
    let reversed = is_two_way.then(|| (format!("{name}{REVERSED}"), [right, left]));
    std::iter::once((name.to_owned(), [left, right])).chain(reversed).map(direction).collect()
}

fn pattern_rule(
    sides: [&Sexp; 2],
    when: &[Sexp],
    is_two_way: bool,
    types: &Types,
) -> Result<PatternRule, SyntaxError> {
    let mut schema = Schema::of(sides[0], sides[1])?;
    if parts(sides[0]).is_empty() {
        return Err(
            sides[0].error("a left side is a form in brackets, since a name alone would match everywhere")
        );
    }
    let variables: Vec<&str> = schema.variables.iter().map(|variable| variable.name).collect();
    let (mut conditions, mut usages) = (Vec::new(), Vec::new());
    for form in when {
        match form.form() {
            Some((word @ ("unused" | "used-once"), [binder, within])) => {
                usages.push(usage(&mut schema, binder, within, usize::from(word == "used-once"))?);
            }
            Some(("product", [ctor])) => schema.require_product(ctor)?,
            _ => conditions.push(condition(form, &variables)?),
        }
    }
    let is_term: Vec<bool> = schema.variables.iter().map(|variable| variable.is_term).collect();
    let plain = schema.with_terms_as_values(sides, types)?;
    let written =
        if is_term.contains(&true) { schema.with_terms_as_calls(sides, types)? } else { plain.clone() };
    let built = for_builder(&plain, is_two_way)
        .filter(|_| !schema.binders.iter().any(|name| name.starts_with('?')) && usages.is_empty());
    let [left, right] = if built.is_some() { plain } else { written.clone() };
    let (search, replacement) = built.unwrap_or((PatternAst::default(), Replacement::Written));
    Ok(PatternRule {
        needs_written_code: match replacement {
            Replacement::Pattern(_) => false,
            Replacement::Code { .. } => has_calls_aside(&search),
            Replacement::Written => true,
        },
        gain: match &replacement {
            Replacement::Pattern(right) => dominance::gain(&search, right, &conditions),
            _ => None,
        },
        unguarded: inner_tests(&search),
        has_holes: holes::has_holes(&search),
        form: Default::default(),
        left,
        right,
        conditions,
        search,
        replacement,
        usages,
        is_two_way,
        written,
        is_term,
    })
}

fn usage(schema: &mut Schema, binder: &Sexp, within: &Sexp, count: usize) -> Result<Usage, SyntaxError> {
    let position = schema.variables.iter().position(|variable| Some(variable.name) == within.atom());
    let within = position.ok_or_else(|| within.error("expected a variable of the left side"))?;
    let name = binder.atom().filter(|name| schema.binders.contains(name));
    let name = name.ok_or_else(|| binder.error("expected a variable that the left side binds"))?;
    schema.variables[within].binders.retain(|&other| other != name || count > 0);
    Ok(Usage { binder: Text::new(name.trim_start_matches('?')), within, count })
}

fn condition(form: &Sexp, variables: &[&str]) -> Result<Condition, SyntaxError> {
    let variable = |form: &Sexp| {
        let position = variables.iter().position(|&name| Some(name) == form.atom());
        let position = position.filter(|&at| !variables[at].ends_with(holes::REST_MARK));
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
        (Some("total-until-run"), [f, arity, monad]) => {
            Condition::TotalUntilRun { function: variable(f)?, arity: count(arity)?, monad: variable(monad)? }
        }
        (Some("exact-product"), [a, b]) => Condition::ExactProduct(variable(a)?, variable(b)?),
        (Some("late"), []) => Condition::Late,
        (Some("produced"), [x]) => Condition::Produced(variable(x)?),
        (Some("sequential"), [x]) => Condition::Sequential(variable(x)?),
        (Some("last"), []) => Condition::Last,
        _ => {
            return Err(form.error(
                "the conditions are (constant ?x), (in-range ?x LOW HIGH), (pure ?f ARGUMENTS), \
                 (total ?f ARGUMENTS), (total-until-run ?f ARGUMENTS ?monad), (exact-product ?a ?b), (unused ?binder ?term), \
                 (used-once ?binder ?term), (product ?Ctor), (produced ?x), (sequential ?instance), (last) and (late)",
            ));
        }
    })
}

fn parts(form: &Sexp) -> &[Sexp] {
    form.list().unwrap_or_default()
}
