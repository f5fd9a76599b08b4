//! Some folds give a value that is quicker to make than the code that they fold, but longer. Later folds need to see
//! that value, and it seldom stays. So its class remembers the shorter code, in case the program has no room for it.
//!
//! ```text
//! (set Main.defaults ("port" 80))   =>   { (record ("host" "") ("port" 80) ...), (set Main.defaults ("port" 80)) }
//! Main.greeting                     =>   { "Good morning to you all", Main.greeting }
//! ```

use egg::Id;

use crate::ir::{Labels, Literal, Prim};
use crate::optimize::build::Builder;
use crate::optimize::extract::cost;
use crate::optimize::extract::size;
use crate::optimize::graph::language::{Ids, Node, Operator};
use crate::optimize::graph::notes::ShortForm;
use crate::optimize::limits::FOLLOWED_UPDATES;

impl Builder<'_, '_> {
    /// Notes that a constant or a global is what `short` gives.
    pub fn note_source_of_leaf(&mut self, leaf: Id, short: Node) {
        let op = self.graph.node(leaf).op;
        // The class serves the whole graph, so its short form must be able to stand anywhere.
        let is_free = |&operand: &Id| {
            let facts = self.graph.facts(operand);
            operand != leaf && facts.level == 0 && !facts.has_code && !facts.reads_early
        };
        let short_size = || size::with_operands(&short, |it| size::of_node(self.graph.node(it).op, 0));
        // The parts of a joined string may have short forms in turn.
        let may_be_shorter = || {
            matches!(op, Operator::Literal(Literal::String(_))) && short.children.len() > 1
                || short_size() < size::of_node(op, 0)
        };
        if self.graph.node(leaf).is_atom()
            && !matches!(op, Operator::Var(_))
            && !self.is_probing()
            && may_be_shorter()
            && short.children.iter().all(is_free)
        {
            // A function that is called by its own name can get a worker.
            let time = if let Operator::Global(_) = op { cost::CLOSURE } else { cost::READ };
            self.note_short_form(leaf, short, time);
        }
    }

    /// The class for `record`, which `short` makes by copying another record.
    pub fn copied_record(&mut self, record: Id, short: Node) -> Id {
        let full = self.graph.node(record).clone();
        if self.is_probing() || !matches!(full.op, Operator::Prim(Prim::Record(_) | Prim::Set(_))) {
            return record;
        }
        // The short form may need more variables than an equal record elsewhere has.
        let own = self.graph.add_unique(full.op, &full.children);
        self.graph.notes_mut(own).is_guarded = self.graph.notes(record).is_guarded;
        self.graph.egraph[own].data = self.graph.facts(own).like(self.graph.facts(record));
        for &operand in &short.children {
            let needed = *self.graph.facts(operand);
            let facts = &mut self.graph.egraph[own].data;
            facts.level = facts.level.max(needed.level);
            facts.has_code |= needed.has_code;
            facts.reads_early |= needed.reads_early;
        }
        self.note_short_form(own, short, cost::COPIED_FIELD * full.children.len() as f32);
        own
    }

    /// The class for `record`, which stands for the records in `column` after their paths have met.
    pub fn merged_record(&mut self, record: Id, column: &[Id], visible: u32) -> Id {
        let original = |id: Id| {
            let short = &self.graph.short_forms.get(&id)?.node;
            matches!(short.op, Operator::Prim(Prim::Set(_))).then(|| short.children[0])
        };
        let lineage =
            |id: Id| std::iter::successors(Some(id), move |&id| original(id)).take(FOLLOWED_UPDATES);
        let is_common = |&base: &Id| {
            self.graph.facts(base).level <= visible
                && column.iter().all(|&id| lineage(id).any(|it| it == base))
        };
        let Some(base) = lineage(column[0]).find(is_common) else { return record };
        let (Some(before), Some(after)) = (self.fields(base), self.fields(record)) else { return record };
        let changed: Vec<_> = after.into_iter().filter(|field| !before.contains(field)).collect();
        if changed.is_empty() {
            return record;
        }
        let (labels, values) = Labels::split(changed);
        let operands: Ids = std::iter::once(base).chain(values).collect();
        self.copied_record(record, Node::new(Operator::Prim(Prim::Set(labels)), &operands))
    }

    fn note_short_form(&mut self, class: Id, node: Node, time: f32) {
        let saved = time * self.runs();
        self.graph.short_forms.entry(class).or_insert(ShortForm { node, saved: 0.0 }).saved += saved;
    }
}
