//! A rule of a rule file. A shipped one is read only when it is first needed, since most programs lack what most rules name.

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use super::PatternRule;
use crate::ir::Global;

type Reader = Box<dyn FnOnce() -> PatternRule + Send>;

#[derive(Clone, Debug)]
pub struct Pattern(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    named: [Vec<Global>; 2],
    rule: LazyLock<PatternRule, Reader>,
}

impl Pattern {
    /// `named` holds the bindings that each side mentions.
    pub(super) fn lazily(
        named: [Vec<Global>; 2],
        read: impl FnOnce() -> PatternRule + Send + 'static,
    ) -> Self {
        Pattern(Arc::new(Shared { named, rule: LazyLock::new(Box::new(read)) }))
    }

    /// The bindings that its left side mentions.
    pub fn needs(&self) -> &[Global] {
        &self.0.named[0]
    }

    /// The bindings that its right side mentions.
    pub fn brings(&self) -> &[Global] {
        &self.0.named[1]
    }

    pub(super) fn globals(&self) -> impl Iterator<Item = Global> {
        self.needs().iter().chain(self.brings()).copied()
    }
}

impl From<PatternRule> for Pattern {
    fn from(rule: PatternRule) -> Self {
        let named = [&rule.left, &rule.right].map(|side| {
            let mut globals = Vec::new();
            side.body.for_each_global(&mut |global| globals.push(global));
            globals
        });
        Pattern::lazily(named, || rule)
    }
}

impl Deref for Pattern {
    type Target = PatternRule;

    fn deref(&self) -> &PatternRule {
        &self.0.rule
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::optimize::RuleSet;

    #[test]
    fn a_shipped_rule_names_what_a_glance_at_its_text_finds() {
        let sets = |pattern: &Pattern| {
            pattern.0.named.each_ref().map(|side| side.iter().copied().collect::<BTreeSet<_>>())
        };
        for pattern in RuleSet::default().rules().iter().filter_map(|rule| rule.pattern.as_ref()) {
            assert_eq!(sets(pattern), sets(&PatternRule::clone(pattern).into()));
        }
    }
}
