//! Extraction: the fastest term of an e-graph that fits the growth budget.
//!
//! The cost of a term is its time plus λ times its size. A value takes its cheapest form whatever λ is. A site
//! that holds both a call and the callee's body switches to the body once λ falls below the time that this saves
//! for each node added. So ranking the sites by that ratio and bisecting the ranking finds λ, and splits the sites
//! that tie.

pub mod cost;
pub mod dot;
pub mod emit;
pub mod liveness;
pub mod placement;
pub mod points;
pub mod sites;
pub mod view;

use self::view::View;
use super::build::Built;
use super::build::library::Library;
use super::rules::Native;
use super::stats::{CallLeft, Reason};
use crate::ir::Term;

pub struct Extracted {
    pub term: Term,
    /// The size with every optional call left in place.
    pub input_size: usize,
    pub calls_left: Vec<CallLeft>,
    pub dot: Option<String>,
    pub fired: Vec<(Native, u32)>,
}

pub fn extract(built: &Built, library: &Library, draws_graph: bool) -> Extracted {
    let mut view = View::new(built);
    let mut best = emit::term(&view, library);
    let input_size = best.0.size();
    let budget = library.settings.growth.budget(input_size);
    let ranking = sites::rank(&view, library, budget - input_size);

    // The first `fitting` sites are known to fit, and the first `too_many` are not.
    let (mut fitting, mut too_many) = (0, ranking.len() + 1);
    let mut count = ranking.iter().filter(|site| site.is_likely_to_fit).count().max(1);
    let mut is_guess = true;
    while fitting + 1 < too_many {
        view.inline(ranking[..count].iter().map(|site| site.id));
        let candidate = emit::term(&view, library);
        let fits = candidate.0.size() <= budget;
        if fits {
            (best, fitting) = (candidate, count);
        } else {
            too_many = count;
        }
        // The estimate is usually right, so its neighbour is tried before the middle.
        count = match (std::mem::take(&mut is_guess), fits) {
            (true, true) => count + 1,
            (true, false) => count - 1,
            (false, _) => fitting.midpoint(too_many),
        };
    }

    let (term, fired) = best;
    let spare = (budget - term.size()) as isize;
    let declined = ranking[fitting..].iter().map(|site| {
        (
            built.sites[site.id.0 as usize],
            Reason::OverBudget { by: (site.added_size - spare).max(1) as usize },
        )
    });
    let calls_left = built.calls_left.iter().copied().chain(declined);
    let calls_left =
        calls_left.map(|(callee, reason)| CallLeft { callee: callee.to_string(), reason }).collect();
    let dot = draws_graph.then(|| {
        view.inline(ranking[..fitting].iter().map(|site| site.id));
        dot::draw(&view)
    });
    Extracted { term, input_size, calls_left, dot, fired }
}
