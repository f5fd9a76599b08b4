//! Starts a graph from a binding or from an instance.

use egg::Id;

use super::commit::NO_UNIT;
use super::library::Library;
use super::terms::{Context, Want};
use super::{Builder, Built, Effort, Flow};
use crate::ir::{Global, Mode, Var};
use crate::optimize::graph::language::{CodeId, Groups, Ids, Operator};
use crate::optimize::rewrite::let_values::Meeting;
use crate::optimize::rewrite::specialise::Instance;
use crate::optimize::rewrite::specialise::lineage::Lineage;
use crate::optimize::rewrite::specialise::template::HOLE;
use crate::optimize::rules::Native;

/// Steps for any binding, and for each node of its input. Source code unfolds into far more than code that
/// has been through a round.
const BASE_FUEL: isize = 10_000;
const FIRST_ROUND_FUEL_PER_NODE: isize = 40;
const FUEL_PER_NODE: isize = 4;
const PROBE_FUEL_FACTOR: isize = 8;
/// The nodes of optional bodies on offer, for each node that the binding may grow by.
const OFFERS_PER_NODE: usize = 12;

#[derive(Clone, Copy)]
pub enum Root<'a> {
    Binding(Global),
    Instance(&'a Instance),
}

pub fn build(library: &Library, root: Root, effort: Effort) -> Built {
    let (origin, lineage) = match root {
        Root::Binding(global) => (global, Lineage::default()),
        Root::Instance(instance) => (instance.origin, instance.lineage.clone()),
    };
    let mut builder = Builder::new(library, origin, lineage, effort);
    builder.fuel = if effort == Effort::Minimal { 0 } else { BASE_FUEL };
    builder.probes.fuel = builder.fuel * PROBE_FUEL_FACTOR;
    builder.root = match root {
        Root::Binding(global) => builder.binding(global),
        Root::Instance(instance) => builder.instance(instance),
    };
    let Builder { graph, root, sites, consumed, instances, steps, fired, calls_left, .. } = builder;
    Built {
        graph: graph.egraph,
        names: graph.names,
        root,
        sites,
        consumed,
        instances,
        steps,
        fired,
        calls_left,
    }
}

impl Builder<'_, '_> {
    /// Grants the fuel and the offers that go with `size` more nodes of input.
    pub fn refuel(&mut self, size: usize) {
        if self.effort == Effort::Minimal {
            return;
        }
        let per_node = if self.library.round.is_first() { FIRST_ROUND_FUEL_PER_NODE } else { FUEL_PER_NODE };
        let offers = (self.library.settings.growth.budget(size) - size)
            .saturating_mul(OFFERS_PER_NODE)
            .min(1 << 18) as isize;
        self.offers += offers;
        self.fuel += size as isize * per_node + if self.library.round.is_last() { offers } else { 0 };
        self.probes.fuel += size as isize * per_node * PROBE_FUEL_FACTOR;
    }

    fn binding(&mut self, global: Global) -> Id {
        let (unit, _, summary) = self.library.find(global).expect("a root is in the program");
        self.absorb(unit);
        if summary.is_tiny && !self.library.round.is_last() {
            // Callers are copying it, its one call included.
            self.absorbed.remove(&unit);
        }
        match self.wrapper(global) {
            Some(lambda) => self.graph.add(Operator::Values, &[lambda]),
            None => self.complete(|builder| {
                builder.run_code(CodeId { unit, index: 0 }, Ids::new(), &[], Context::plain(Want::Return))
            }),
        }
    }

    /// A curried function of the source, as lambdas around the worker that its saturated calls use.
    fn wrapper(&mut self, global: Global) -> Option<Id> {
        if !self.library.round.is_first()
            || self.library.patterns.named.contains(&global)
            || !self.library.allows(Native::Uncurry)
        {
            return None;
        }
        let function = self.named(Operator::Global(global), global);
        if self.graph.notes(function).mode != Mode::Default || !self.is_function(function) {
            return None;
        }
        let (params, unit) = self.parameters(function)?;
        Some(self.lambda(&params, unit, |builder, params| {
            match builder
                .partial_application(function, params)
                .filter(|&partial| builder.arity(partial).is_some())
            {
                Some(partial) => builder.finish_with(partial, Context::plain(Want::Return)),
                None => builder.unfold(
                    function,
                    Context { arguments: std::slice::from_ref(params), want: Want::Return },
                ),
            }
        }))
    }

    fn instance(&mut self, instance: &Instance) -> Id {
        for node in &instance.nodes {
            let size = match node.op {
                Operator::Closure(code) => self.library.code(code).size,
                Operator::Global(global) if global == instance.origin => {
                    self.library.summary(global).map_or(0, |it| it.size)
                }
                _ => continue,
            };
            self.absorbed_size += size;
            self.refuel(size);
        }
        let holes = instance.nodes.iter().filter(|node| node.op == HOLE);
        let params: Vec<Var> = holes.map(|_| Var { id: 0, name: None }).collect();
        let lambda = self.lambda(&params, NO_UNIT, |builder, params| builder.fill(instance, params));
        self.graph.add(Operator::Values, &[lambda])
    }

    /// Makes the instance's call again, with `params` in its holes, and instantiates the callee.
    fn fill(&mut self, instance: &Instance, params: &Ids) -> Flow {
        let mut holes = params.iter().copied();
        let mut classes: Vec<Id> = Vec::with_capacity(instance.nodes.len());
        for (position, node) in instance.nodes.iter().enumerate() {
            let children: Ids = node.children.iter().map(|&child| classes[usize::from(child)]).collect();
            let class = match node.op {
                HOLE => holes.next().expect("there is a parameter for each hole"),
                op @ (Operator::Global(global) | Operator::Forced(global)) => self.named(op, global),
                Operator::Closure(code) => {
                    // Other bindings may hold a constant function too, so it does not move in here.
                    let is_constant = children.iter().all(|&child| self.graph.facts(child).level == 0);
                    let is_shared = is_constant && position != usize::from(instance.callee);
                    if is_shared { self.graph.add(node.op, &children) } else { self.closure(code, &children) }
                }
                Operator::Prim(prim) => self.prim(prim, &children),
                Operator::Apply => match self.result_of(&children)? {
                    Some(result) => result,
                    None => return Ok(()),
                },
                op => self.graph.add(op, &children),
            };
            if node.op != HOLE {
                self.specialised_on.insert(class);
            }
            classes.push(class);
        }
        let class = |position: &Id| classes[usize::from(*position)];
        let groups: Groups = instance.groups.iter().map(|group| group.iter().map(class).collect()).collect();
        let (callee, context) = (class(&instance.callee), Context { arguments: &groups, want: Want::Return });
        self.unfold(callee, context)
    }

    /// The result of a call that was total where the instance was requested; `None` if here it cannot return.
    fn result_of(&mut self, operands: &[Id]) -> Flow<Option<Id>> {
        let arguments: Ids = operands[1..].into();
        if let Some(partial) = self.partial_application(operands[0], &arguments) {
            return Ok(Some(partial));
        }
        let start = self.start();
        self.call(operands[0], Context { arguments: &[arguments], want: Want::ONE })?;
        let exits = self.exits_since(start);
        let exit = match exits.as_slice() {
            [] => return Ok(None),
            [exit] => exit.clone(),
            _ => self.meet(Meeting::of_results(start, exits), &[]),
        };
        self.resume(&exit);
        Ok(Some(exit.values[0]))
    }
}
