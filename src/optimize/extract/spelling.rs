//! Offers the [short forms](crate::optimize::rewrite::short_forms) of a chosen term, and a variable for each long
//! constant that it repeats. They save no time, so only the program's budget asks for them.

use egg::Id;
use rustc_hash::FxHashMap;

use super::budget::Trade;
use super::cost::{self, Price};
use super::size::{self, Bytes, Uses};
use crate::ir::Value;
use crate::optimize::analysis::frequency;
use crate::optimize::build::Builder;
use crate::optimize::graph::Graph;
use crate::optimize::graph::language::{Node, Operator};
use crate::optimize::graph::notes::Spelling;

/// A shorter way to write a class, with what the present way trades for its bytes.
pub struct Shortening {
    pub class: Id,
    pub spelling: Spelling,
    pub trade: Trade,
}

/// Whether the class, as it is written now, may have a shorter spelling.
pub fn is_open(graph: &Graph, class: Id) -> bool {
    graph.notes(class).spelling == Spelling::Full
        && (is_worth_a_variable(graph.node(class)) || graph.short_forms.contains_key(&class))
}

/// Lowering would put any other atom back in the variable's place.
fn is_worth_a_variable(node: &Node) -> bool {
    let keeps_variable = match node.op {
        Operator::Literal(literal) => !Value::Literal(literal).is_free_to_repeat(),
        op => !op.is_leaf(),
    };
    node.is_atom() && keeps_variable && size::of_node(node.op, 0) > 2 * size::MENTION
}

/// `written` lists the open classes, once for each time that they are printed. `uses` is by class.
pub fn shortenings(builder: &Builder, mut written: Vec<Id>, uses: &[Option<Uses>]) -> Vec<Shortening> {
    written.sort_unstable();
    let mut scales = Scales { builder, uses, sharers: FxHashMap::default(), brought: FxHashMap::default() };
    written.chunk_by(Id::eq).for_each(|same| scales.share(same[0]));
    let terms = builder.library.terms;
    let shortening = |same: &[Id]| {
        let (class, times) = (same[0], same.len() as Bytes);
        let node = builder.graph.node(class);
        let full = scales.in_full(node);
        let short = (builder.graph.short_forms.get(&class))
            .map(|short| (times * (full - scales.short(&short.node)), Spelling::Short, short.saved));
        let named = is_worth_a_variable(node).then(|| {
            let growth = (times - 1) * (full - size::MENTION) - size::NAMING;
            (growth, Spelling::Variable, cost::READ * frequency::FUNCTION)
        });
        let (growth, spelling, saved) = short.into_iter().chain(named).max_by_key(|option| option.0)?;
        let trade = Trade { growth, worth: Price(terms.floor.0 + Price::worth(saved, growth).0) };
        (growth > terms.tolerance()).then_some(Shortening { class, spelling, trade })
    };
    written.chunk_by(Id::eq).filter_map(shortening).collect()
}

struct Scales<'a, 'l, 'p> {
    builder: &'a Builder<'l, 'p>,
    uses: &'a [Option<Uses>],
    /// How many short forms would bring each class into the term.
    sharers: FxHashMap<Id, Bytes>,
    /// The size of such a class.
    brought: FxHashMap<Id, Bytes>,
}

impl Scales<'_, '_, '_> {
    fn uses(&self, class: Id) -> Option<Uses> {
        self.uses.get(usize::from(class)).copied().flatten()
    }

    fn share(&mut self, class: Id) {
        let Some(short) = self.builder.graph.short_forms.get(&class) else { return };
        for &operand in &short.node.children {
            let sharers = self.sharers.entry(operand).or_default();
            *sharers += 1;
            if *sharers == 1 && self.uses(operand).is_none() {
                self.share(operand);
            }
        }
    }

    /// With the operands that nothing else needs, to a depth of one.
    fn in_full(&self, node: &Node) -> Bytes {
        size::with_operands(node, |class| match self.builder.graph.written(class) {
            node if node.children.is_empty() => size::of_node(node.op, 0),
            _ if self.uses(class) == Some(Uses::Named) => size::MENTION,
            node => size::of_node(node.op, node.width()) + size::MENTION * node.width() as Bytes,
        })
    }

    /// With its share of what it would keep alive.
    fn short(&mut self, node: &Node) -> Bytes {
        let kept_alive = match node.op {
            Operator::Global(global) => self.builder.library.summary(global).map_or(0, |it| it.share),
            _ => 0,
        };
        size::with_operands(node, |operand| self.operand(operand)) + kept_alive
    }

    fn operand(&mut self, class: Id) -> Bytes {
        let (graph, node) = (&self.builder.graph, self.builder.graph.written(class));
        let sharers =
            if node.children.is_empty() { 1 } else { self.sharers.get(&class).copied().unwrap_or(1) };
        if !node.children.is_empty() && self.uses(class).is_some() {
            return size::MENTION
                + if self.uses(class) == Some(Uses::Once) { size::NAMING / sharers } else { 0 };
        }
        if !self.brought.contains_key(&class) {
            let full = if node.children.is_empty() { self.short(node) } else { self.in_full(node) };
            let short = graph.short_forms.get(&class).map_or(full, |short| self.short(&short.node));
            self.brought.insert(class, full.min(short));
        }
        self.brought[&class] / sharers + if sharers > 1 { size::MENTION } else { 0 }
    }
}
