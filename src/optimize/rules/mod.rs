//! Rules as data: every rewrite has a name and a group, and can be listed and switched off.

mod condition;
mod dominance;
pub(super) mod holes;
mod names;
mod native;
mod parse;
mod pattern;
mod schema;
mod search;
pub(super) mod written;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use egg::{ENodeOrVar, PatternAst};
use rustc_hash::{FxHashMap, FxHashSet};

pub use condition::{Condition, Evidence};
pub use native::Native;
pub use pattern::Pattern;

use self::written::form::Form;
use crate::ir::sexp::SyntaxError;
use crate::ir::{Global, Lambda, Prim, Program, Text, Value};
use crate::optimize::graph::language::Node;
use crate::optimize::graph::matcher::Family;

const SHIPPED: &[&str] = &[
    include_str!("../../../rules/arithmetic.rules"),
    include_str!("../../../rules/boolean.rules"),
    include_str!("../../../rules/known-constructor.rules"),
    include_str!("../../../rules/projection.rules"),
    include_str!("../../../rules/let-values.rules"),
    include_str!("../../../rules/range.rules"),
    include_str!("../../../rules/fusion.rules"),
    include_str!("../../../rules/arrays.rules"),
    include_str!("../../../rules/effects.rules"),
    include_str!("../../../rules/traversals.rules"),
    include_str!("../../../rules/free.rules"),
];

/// The native rules, the shipped pattern rules, and any that a user added.
#[derive(Clone, Debug)]
pub struct RuleSet {
    /// The native rules come first, in the order of [`Native`].
    rules: Vec<Rule>,
    /// How many of them come with the compiler.
    shipped: usize,
    /// The texts of the others.
    files: Vec<Arc<str>>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub group: String,
    pub doc: String,
    pub enabled: bool,
    /// `None` for a native rule.
    pub pattern: Option<Pattern>,
}

/// A rule from a rule file.
#[derive(Clone, Debug)]
pub struct PatternRule {
    /// Both sides, as functions of the rule's variables.
    pub left: Lambda,
    pub right: Lambda,
    pub conditions: Vec<Condition>,
    pub(super) search: PatternAst<Node>,
    pub(super) replacement: Replacement,
    /// The values that the left side tests only inside a branch.
    pub(super) unguarded: Vec<egg::Var>,
    /// The cost that it saves, if its right side is neither larger nor slower than its left.
    pub(super) gain: Option<f64>,
    /// `search` has a variable for a label, a constructor or the rest of a list.
    pub(super) has_holes: bool,
    /// The builder cannot find all its matches.
    needs_written_code: bool,
    is_two_way: bool,
    usages: Vec<Usage>,
    /// Both sides, where the variables that `is_term` marks are functions.
    written: [Lambda; 2],
    is_term: Vec<bool>,
    form: Arc<OnceLock<Form>>,
}

impl PatternRule {
    /// The right side of a rule about a value or a branch, for this match, with the classes of its variables.
    pub(super) fn right_side(&self, found: holes::Match) -> Option<(Cow<'_, PatternAst<Node>>, egg::Subst)> {
        let Replacement::Pattern(right) = &self.replacement else { return None };
        if self.has_holes {
            found.fill(right).map(|(filled, subst)| (Cow::Owned(filled), subst))
        } else {
            Some((Cow::Borrowed(right), found.subst))
        }
    }

    /// The rule with these bindings in place of the variables at these positions, for testing it.
    pub fn with_operands(&self, operands: &[(usize, Global)]) -> PatternRule {
        let mut rule = self.clone();
        for side in [&mut rule.left, &mut rule.right] {
            for &(position, global) in operands {
                let variable = Value::Var(side.params[position]);
                side.body.walk_values_mut(&mut |value| {
                    if *value == variable {
                        *value = Value::Global(global);
                    }
                });
            }
        }
        rule
    }

    fn form(&self) -> &Form {
        self.form.get_or_init(|| Form::new(&self.written, &self.is_term))
    }
}

/// The condition that a binder has so many uses in what the variable at `within` stands for.
#[derive(Clone, Debug)]
struct Usage {
    binder: Text,
    within: usize,
    count: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Replacement {
    /// For a rule about a value or a branch.
    Pattern(PatternAst<Node>),
    /// For a rule about a call of `head` with `arity` curried arguments: `right` is instantiated.
    Code { head: Global, arity: usize },
    /// For any other rule, which applies to [`written`] code.
    Written,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("there is no rule or group named `{0}`")]
#[diagnostic(help("`moonegg rules list` shows every rule and its group"))]
pub struct UnknownRule(pub String);

impl Default for RuleSet {
    fn default() -> Self {
        static SET: LazyLock<RuleSet> = LazyLock::new(|| {
            let native = Native::ALL.iter().map(|&(name, group, doc)| Rule {
                name: name.into(),
                group: group.into(),
                doc: doc.into(),
                enabled: true,
                pattern: None,
            });
            let mut set = RuleSet { rules: native.collect(), shipped: 0, files: Vec::new() };
            for text in SHIPPED {
                set.rules.extend(parse::shipped_rules(text).expect("the shipped rules are well formed"));
            }
            set.shipped = set.rules.len();
            set
        });
        SET.clone()
    }
}

impl RuleSet {
    /// Adds the rules of a rule file, and returns them.
    pub fn add(&mut self, text: &str) -> Result<&[Rule], SyntaxError> {
        self.add_with(text.into(), &FxHashMap::default())
    }

    fn add_with(
        &mut self,
        text: Arc<str>,
        declared: &FxHashMap<Global, Global>,
    ) -> Result<&[Rule], SyntaxError> {
        let start = self.rules.len();
        // A file may be older than a shipped rule of the same name, so it takes that one's place.
        let replaceable = Native::ALL.len().min(self.shipped)..self.shipped;
        let taken = self.rules.iter().enumerate().filter(|entry| !replaceable.contains(&entry.0));
        let added = parse::rules(&text, &taken.map(|entry| &*entry.1.name).collect::<Vec<_>>(), declared)?;
        for shipped in &mut self.rules[replaceable] {
            shipped.enabled &= added.iter().all(|rule| rule.name != shipped.name);
        }
        self.files.push(text);
        self.rules.extend(added);
        Ok(&self.rules[start..])
    }

    pub(super) fn switch_off(&mut self, rule: Native) {
        self.rules[rule as usize].enabled = false;
    }

    /// Switches off a rule, or every rule of a group.
    pub fn disable(&mut self, name_or_group: &str) -> Result<(), UnknownRule> {
        let reversed = format!("{name_or_group}{}", parse::REVERSED);
        let is_reversed =
            |rule: &Rule| rule.name == reversed && rule.pattern.as_ref().is_some_and(|it| it.is_two_way);
        let mut named = self
            .rules
            .iter_mut()
            .filter(|rule| rule.name == name_or_group || rule.group == name_or_group || is_reversed(rule))
            .peekable();
        if named.peek().is_none() {
            return Err(UnknownRule(name_or_group.into()));
        }
        named.for_each(|rule| rule.enabled = false);
        Ok(())
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Reads the rules that name no binding, since every program needs those.
    pub(crate) fn preload(&self) {
        let general = self.patterns().filter(|entry| entry.1.globals().next().is_none());
        general.for_each(|entry| _ = Deref::deref(entry.1));
    }

    /// For each rule, the bindings that its left side needs, and those that its right side then brings in.
    pub fn introduced(&self) -> impl Iterator<Item = (&[Global], &[Global])> {
        self.patterns().map(|(_, rule)| (rule.needs(), rule.brings())).filter(|sides| !sides.1.is_empty())
    }

    /// The bindings of which a rule can make a new mention, in a program that has these.
    pub(super) fn called_globals(&self, is_there: impl Fn(&Global) -> bool) -> Vec<Global> {
        self.introduced()
            .filter(|(left, _)| left.iter().all(&is_there))
            .flat_map(|(_, right)| right.iter().copied())
            .collect()
    }

    /// The bindings that the right sides of the user's own rules mention.
    pub(super) fn brought_by_user(&self) -> impl Iterator<Item = Global> {
        let own = self.patterns().filter(|entry| !self.is_shipped(entry.0));
        own.flat_map(|entry| entry.1.brings()).copied()
    }

    pub(super) fn allows(&self, rule: Native) -> bool {
        self.rules[rule as usize].enabled && rule.needs().iter().all(|&needed| self.allows(needed))
    }

    /// The enabled pattern rules with their positions.
    pub(super) fn patterns(&self) -> impl Iterator<Item = (usize, &Pattern)> {
        let enabled = self.rules.iter().enumerate().filter(|(_, rule)| rule.enabled);
        enabled.filter_map(|(index, rule)| Some((index, rule.pattern.as_ref()?)))
    }

    pub(super) fn is_shipped(&self, position: usize) -> bool {
        position < self.shipped
    }
}

/// The pattern variable for a rule's parameter.
pub(super) fn variable(position: usize) -> egg::Var {
    egg::Var::from_u32(position as u32)
}

/// The pattern rules by what they match first.
#[derive(Default)]
pub(super) struct RuleIndex<'r> {
    pub by_operator: FxHashMap<Family, Vec<(usize, &'r PatternRule)>>,
    pub by_callee: FxHashMap<Global, Vec<(usize, &'r PatternRule)>>,
    /// The calls that some rule matches as an argument, or in written code.
    pub nested: FxHashMap<Global, Vec<CallPattern<'r>>>,
    /// The functions of those in written code.
    pub written: FxHashSet<Global>,
    /// Every binding that a left side names.
    pub named: FxHashSet<Global>,
}

/// The part of a left side that matches a curried call with `arity` arguments.
#[derive(Clone, Copy)]
pub(super) struct CallPattern<'r> {
    pub pattern: &'r PatternAst<Node>,
    pub at: egg::Id,
    pub arity: usize,
}

impl<'r> RuleIndex<'r> {
    /// Indexes the rules that can fire in `program`.
    pub fn new(rules: &'r RuleSet, program: &Program) -> Self {
        // Where only one rule can apply, the order of loading must not decide which.
        let mut patterns: Vec<_> = rules.usable_in(program).collect();
        patterns.sort_by(|&(a, first), &(b, second)| {
            let rank = |position, rule: &PatternRule| {
                (rules.is_shipped(position), Reverse(rule.search.len()), &rules.rules[position].name)
            };
            second
                .gain
                .unwrap_or(0.0)
                .total_cmp(&first.gain.unwrap_or(0.0))
                .then(rank(a, first).cmp(&rank(b, second)))
        });
        let mut index = RuleIndex::default();
        for (position, rule) in patterns {
            if rule.needs_written_code && !rules.is_shipped(position) {
                let form = rule.form();
                index.written.extend(form.called.iter().map(|call| call.0));
                for &(callee, at, arity) in &form.called {
                    index.nested.entry(callee).or_default().push(CallPattern {
                        pattern: &form.calls,
                        at,
                        arity,
                    });
                }
            }
            index.named.extend(rule.needs());
            match (&rule.replacement, rule.search.last()) {
                (Replacement::Code { head, .. }, _) => {
                    index.by_callee.entry(*head).or_default().push((position, rule));
                    // An instance is a value, and is matched as one.
                    let is_held =
                        |call: &(Global, _)| !rules.is_shipped(position) || !makes_record(program, call.0);
                    for (callee, call) in search::nested_calls(&rule.search).filter(is_held) {
                        index.nested.entry(callee).or_default().push(call);
                    }
                }
                (Replacement::Pattern(_), Some(ENodeOrVar::ENode(root))) => {
                    index.by_operator.entry(Family::of(root.op)).or_default().push((position, rule));
                }
                _ => {}
            }
        }
        index
    }
}

fn makes_record(program: &Program, function: Global) -> bool {
    let mut found = false;
    if let Some(function) = program.bindings[&function].function() {
        function.body.for_each_tail(&mut |tail| {
            found |= matches!(tail.only_value(), Some(Value::Prim(Prim::Record(_), _)));
        });
    }
    found
}
