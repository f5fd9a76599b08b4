//! Ranks the optional inlinings by the time that each saves for a node of growth.

use egg::Id;

use super::cost;
use super::cost::LOOP_RUNS;
use super::view::View;
use crate::optimize::build::library::Library;
use crate::optimize::graph::language::{Choice, Operator, SiteId};

pub struct Site {
    pub id: SiteId,
    /// An estimate, as is the next.
    pub added_size: isize,
    pub is_likely_to_fit: bool,
    saved_time: f32,
}

/// The share of the work that folds away in an inlined body that is taken to lie on the path run.
const FOLDED_SHARE: f32 = 0.5;

/// The sites in order of worth, except that those which would not fit go after those which would.
pub fn rank(view: &View, library: &Library, allowance: usize) -> Vec<Site> {
    if view.built.sites.is_empty() {
        return Vec::new();
    }
    let mut survey = Survey { view, library, seen: vec![false; view.classes()], sites: Vec::new() };
    survey.class(view.root(), 1.0);
    let mut sites = survey.sites;
    let worth = |site: &Site| site.saved_time / site.added_size.max(1) as f32;
    sites.sort_by(|a, b| worth(b).total_cmp(&worth(a)).then(a.id.cmp(&b.id)));
    let mut spare = allowance.min(isize::MAX as usize / 2) as isize;
    for site in &mut sites {
        site.is_likely_to_fit = site.added_size <= spare;
        spare -= if site.is_likely_to_fit { site.added_size } else { 0 };
    }
    sites.sort_by_key(|site| !site.is_likely_to_fit);
    sites
}

struct Survey<'a, 'g, 'p> {
    view: &'a View<'g>,
    library: &'a Library<'p>,
    seen: Vec<bool>,
    sites: Vec<Site>,
}

impl Survey<'_, '_, '_> {
    /// The size and the total time of what is not yet counted under `id`, which runs `frequency` times.
    fn class(&mut self, id: Id, frequency: f32) -> (isize, f32) {
        if let Operator::Alternative(site, _) = self.view.member(id).op {
            let [called, inlined] = [Choice::Call, Choice::Inline]
                .map(|choice| self.class(self.view.alternative(id, choice).children[0], frequency));
            let callee = self
                .library
                .find(self.view.built.sites[site.0 as usize])
                .and_then(|found| found.1.function());
            let folded = callee.map_or(0.0, |callee| cost::total_time(&callee.body) - inlined.1).max(0.0);
            let saved_time = frequency * (cost::CALL + folded * FOLDED_SHARE);
            self.sites.push(Site {
                id: site,
                added_size: inlined.0 - called.0,
                saved_time,
                is_likely_to_fit: false,
            });
            return called;
        }
        let node = self.view.node(id);
        if node.op.is_value() && std::mem::replace(&mut self.seen[usize::from(id)], true) {
            return (1, 0.0);
        }
        let (terms, operands) = (node.split().0, node.binders_and_operands().1);
        let inner = match node.op {
            Operator::If | Operator::Case => frequency / terms.len() as f32,
            Operator::Loop(..) => frequency * LOOP_RUNS,
            _ => frequency,
        };
        let parts = operands
            .iter()
            .map(|&operand| (operand, frequency))
            .chain(terms.iter().map(|&term| (term, inner)));
        parts.fold((1, cost::time(node.op, operands.len())), |(size, time), (part, frequency)| {
            let part = self.class(part, frequency.clamp(1e-6, 1e12));
            (size + part.0, time + part.1)
        })
    }
}
