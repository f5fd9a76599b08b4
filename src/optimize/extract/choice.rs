//! Chooses at each site, from the root down, and opens what the choices leave in the term.
//!
//! A site takes its expanded form if the time that this saves is worth the price of its growth. Nothing is emitted
//! here, so the price may yet rise, and then only the calls that are newly kept have to be opened.

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Offer;
use super::cost::Price;
use super::nesting::Lambdas;
use super::size;
use super::size::{Bytes, Uses};
use super::spelling::{self, Shortening};
use crate::ir::Global;
use crate::optimize::build::Builder;
use crate::optimize::graph::language::{Choice, Node, Operator, SiteId};
use crate::optimize::graph::notes::{Opening, Spelling};

/// What the term consists of under the choices so far.
#[derive(Default)]
pub struct Survey {
    pub size: Bytes,
    /// The sites that have their expanded form.
    pub expanded: Vec<SiteId>,
    pub kept: Vec<SiteId>,
    pub mentions: Vec<Global>,
    pub live: Vec<Id>,
    pub shortenings: Vec<Shortening>,
}

pub fn choose(builder: &mut Builder, root: Id, price: Price, refused: &FxHashSet<Global>) -> Survey {
    let mut chooser = Chooser {
        builder,
        price,
        refused,
        survey: Survey::default(),
        uses: Vec::new(),
        may_shorten: Vec::new(),
        lambdas: Lambdas::default(),
        opening: Vec::new(),
        depths: FxHashMap::default(),
        leads_to: FxHashMap::default(),
    };
    chooser.class(root);
    let shortenings = spelling::shortenings(chooser.builder, chooser.may_shorten, &chooser.uses);
    Survey { shortenings, ..chooser.survey }
}

struct Chooser<'b, 'l, 'p> {
    builder: &'b mut Builder<'l, 'p>,
    price: Price,
    refused: &'b FxHashSet<Global>,
    survey: Survey,
    /// By class, once it has been met.
    uses: Vec<Option<Uses>>,
    /// The classes that may have a shorter spelling, as often as they are printed.
    may_shorten: Vec<Id>,
    lambdas: Lambdas,
    /// The values whose run-time forms are being made, outermost first.
    opening: Vec<Id>,
    /// Their positions there.
    depths: FxHashMap<Id, usize>,
    /// For a value on a cycle, the outermost of those that it has led back to.
    leads_to: FxHashMap<Id, Id>,
}

impl Chooser<'_, '_, '_> {
    fn uses(&mut self, id: Id) -> &mut Option<Uses> {
        let index = usize::from(id);
        if self.uses.len() <= index {
            self.uses.resize(usize::from(self.builder.graph.next_class()), None);
        }
        &mut self.uses[index]
    }

    fn class(&mut self, id: Id) {
        let (is_new, graph) = (self.uses(id).is_none(), &self.builder.graph);
        let (op, is_atom, spelling) =
            (graph.written(id).op, graph.written(id).is_atom(), graph.notes(id).spelling);
        if (is_new || is_atom) && spelling::is_open(graph, id) {
            self.may_shorten.push(id);
        }
        if is_new {
            *self.uses(id) = Some(if is_atom { Uses::Named } else { Uses::Once });
            self.survey.live.push(id);
        }
        let holds_code = matches!(op, Operator::Prim(_)) && self.builder.graph.facts(id).has_code;
        if holds_code || matches!(op, Operator::Closure(_) | Operator::Apply) {
            let facts = &mut self.builder.graph.egraph[id].data;
            facts.born = self.lambdas.note_use(id, facts.born);
        }
        match op {
            Operator::Lambda(mark) if is_new => {
                self.lambdas.enter(mark);
                self.node(id);
                self.lambdas.leave();
            }
            Operator::Alternative(site, _) if is_new => self.site(site, id),
            Operator::Global(global) | Operator::Forced(global) => {
                self.survey.mentions.extend(is_new.then_some(global));
                self.survey.size += size::of_node(op, 0);
            }
            _ if spelling == Spelling::Variable => {
                self.survey.size += if is_new { size::of_node(op, 0) + size::NAMING } else { size::MENTION }
            }
            Operator::Literal(_) => self.survey.size += size::of_node(op, 0),
            Operator::Prim(_) if is_atom && !is_new => self.survey.size += size::of_node(op, 0),
            _ if op.is_value() && (op.is_leaf() || !is_new) => {
                self.survey.size += self.uses(id).as_mut().map_or(0, Uses::add);
                self.note_cycle(id);
            }
            Operator::Closure(_) | Operator::Apply => self.closed(id),
            _ if holds_code => self.while_opening(id, |it| it.node(id)),
            _ => self.node(id),
        }
    }

    fn node(&mut self, id: Id) {
        let node = self.builder.graph.written(id).clone();
        self.survey.size += size::of_node(node.op, node.width());
        self.survey.mentions.extend(if let Operator::Op(op) = node.op { op.global() } else { None });
        let (binders, operands) = node.binders_and_operands();
        let is_let = node.op == Operator::LetValues;
        let is_statement = is_let && self.builder.graph.node(node.children[0]).op.is_statement();
        self.survey.size += if is_let && !is_statement { size::MEETING } else { 0 };
        for &var in binders {
            let is_printed_at_use = matches!(node.op, Operator::Arm(_)) || is_statement && binders.len() == 1;
            *self.uses(var) = Some(if is_printed_at_use { Uses::Never } else { Uses::Named });
            self.survey.live.push(var);
        }
        operands.iter().chain(node.split().0).for_each(|&child| self.class(child));
        if is_statement && self.ends_in_branches(node.children[0]) {
            self.survey.size += size::MEETING;
        }

        // Extraction may take another member, so its operands need their forms too.
        let class = &self.builder.graph.egraph[id];
        if class.len() > 1 || self.builder.graph.notes(id).spelling == Spelling::Short {
            let others: Vec<Id> = class.iter().flat_map(|member| member.children.iter().copied()).collect();
            let (size, open) = (self.survey.size, self.may_shorten.len());
            for other in others {
                if self.uses(other).is_none() {
                    self.class(other);
                }
            }
            self.survey.size = size;
            self.may_shorten.truncate(open);
        }
    }

    /// Whether the paths of a statement have to meet again, now that its sites are chosen.
    fn ends_in_branches(&self, mut term: Id) -> bool {
        let Builder { graph, sites, .. } = &*self.builder;
        loop {
            term = match graph.node(term) {
                &Node { op: Operator::Alternative(site, _), .. } => {
                    sites[site].forms[sites[site].choice as usize].expect("a chosen form is open")
                }
                Node { op: Operator::LetValues, children, .. } => children[1],
                node => return !node.op.is_statement(),
            };
        }
    }

    fn site(&mut self, site: SiteId, class: Id) {
        let builder = &mut *self.builder;
        let is_refused = Offer::of(&builder.sites[site]).is_refused(self.price, self.refused);
        if builder.sites[site].choice == Choice::Expanded && is_refused {
            builder.keep_call(site);
        }
        let choice = builder.sites[site].choice;
        let form =
            builder.sites[site].forms[choice as usize].unwrap_or_else(|| builder.open_kept_call(site, class));
        if choice == Choice::Expanded { &mut self.survey.expanded } else { &mut self.survey.kept }.push(site);
        self.class(form);
    }

    /// A closure or a total call.
    fn closed(&mut self, value: Id) {
        let (opened, opening) =
            (self.builder.graph.facts(value).opened, self.builder.graph.notes(value).opening);
        self.while_opening(value, |chooser| {
            if opened == Some(value) {
                return chooser.node(value);
            }
            let mut form = opened.unwrap_or_else(|| chooser.builder.run_time_form(value, true));
            chooser.class(form);
            if opening == Opening::Broken {
                chooser.builder.graph.notes_mut(value).opening = Opening::Circular;
            } else if chooser.builder.graph.notes(value).opening == Opening::Circular {
                form = chooser.builder.run_time_form(value, false);
                chooser.class(form);
            }
            chooser.builder.graph.egraph[value].data.opened = Some(form);
        })
    }

    /// A function whose own body needs it becomes a call of an instance, as does each other one on the way.
    fn note_cycle(&mut self, value: Id) {
        if !self.builder.graph.facts(value).has_code {
            return;
        }
        let mut reached = std::iter::successors(Some(value), |value| self.leads_to.get(value).copied());
        let Some(&first) = reached.find_map(|value| self.depths.get(&value)) else { return };
        for &member in &self.opening[first..] {
            self.builder.graph.notes_mut(member).opening = Opening::Circular;
            let is_outermost = self
                .leads_to
                .get(&member)
                .and_then(|it| self.depths.get(it))
                .is_none_or(|&depth| first < depth);
            if is_outermost && member != self.opening[first] {
                self.leads_to.insert(member, self.opening[first]);
            }
        }
    }

    fn while_opening<T>(&mut self, value: Id, work: impl FnOnce(&mut Self) -> T) -> T {
        self.builder.graph.notes_mut(value).opening = Opening::UnderWay;
        self.depths.insert(value, self.opening.len());
        self.opening.push(value);
        let result = work(self);
        self.opening.pop();
        self.depths.remove(&value);
        let opening = &mut self.builder.graph.notes_mut(value).opening;
        *opening = if *opening == Opening::Circular { Opening::Broken } else { Opening::Done };
        result
    }
}
