//! Starts a graph from a binding or from an instance.

use egg::Id;
use rustc_hash::FxHashSet;

use super::commit::NO_UNIT;
use super::fuel::Effort;
use super::library::Library;
use super::owner::Owner;
use super::terms::{Context, Want};
use super::{Builder, Flow};
use crate::ir::{Global, Mode, Var};
use crate::optimize::extract::room::Room;
use crate::optimize::graph::language::{CodeId, Groups, Ids, Operator};
use crate::optimize::rewrite::let_values::Meeting;
use crate::optimize::rewrite::specialise::Instance;
use crate::optimize::rewrite::specialise::lineage::Lineage;
use crate::optimize::rewrite::specialise::template::HOLE;
use crate::optimize::rules::Native;

impl<'l, 'p> Builder<'l, 'p> {
    /// The graph of a binding, and the class of its term.
    pub fn of_binding(
        library: &'l Library<'p>,
        global: Global,
        kept_apart: &FxHashSet<u32>,
        effort: Effort,
        room: Room,
    ) -> (Self, Id) {
        let (unit, _, summary) = library.find(global).expect("a root is in the program");
        let mut builder =
            Builder::new(library, Owner::new(global, global, Lineage::default(), summary.heat), effort, room);
        builder.owner.kept_apart.clone_from(kept_apart);
        builder.absorb(unit);
        if summary.is_tiny && !library.round.is_last() {
            // Callers are copying it, its one call included.
            builder.owner.hosts.remove(&unit);
        }
        let root = match builder.wrapper(global) {
            Some(lambda) => builder.graph.add(Operator::Values, &[lambda]),
            None => builder.complete(1.0, |builder| {
                builder.run_code(CodeId { unit, index: 0 }, Ids::new(), &[], Context::plain(Want::Return))
            }),
        };
        (builder, root)
    }

    pub fn of_instance(
        library: &'l Library<'p>,
        name: Global,
        instance: &Instance,
        effort: Effort,
        room: Room,
    ) -> (Self, Id) {
        let owner = Owner::new(name, instance.origin, instance.lineage.clone(), instance.heat);
        let mut builder = Builder::new(library, owner, effort, room);
        for node in &instance.nodes {
            let (unit, nodes) = match node.op {
                Operator::Closure(code) => (code.unit, library.code(code).size),
                Operator::Global(global)
                    if global == instance.origin
                        && let Some((unit, _, summary)) = library.find(global) =>
                {
                    (unit, summary.size)
                }
                _ => continue,
            };
            builder.owner.adopt(unit);
            builder.fuel.grant(nodes);
        }
        let holes = instance.nodes.iter().filter(|node| node.op == HOLE);
        let params: Vec<Var> = holes.map(|_| Var::new(0, None)).collect();
        let lambda =
            builder.lambda(&params, NO_UNIT, instance.heat, |builder, params| builder.fill(instance, params));
        let root = builder.graph.add(Operator::Values, &[lambda]);
        (builder, root)
    }

    /// A curried function of the source, as lambdas around the worker that its saturated calls use.
    fn wrapper(&mut self, global: Global) -> Option<Id> {
        if !self.library.round.is_first()
            || self.library.patterns.named.contains(&global)
            || !self.library.allows(Native::Uncurry)
            || self.library.find(global)?.1.function().is_none()
        {
            return None;
        }
        let function = self.named(Operator::Global(global), global);
        if self.graph.notes(function).mode != Mode::Default || !self.is_function(function) {
            return None;
        }
        let (params, unit) = self.parameters(function)?;
        Some(self.lambda(&params, unit, self.owner.heat, |builder, params| {
            let context = Context { arguments: std::slice::from_ref(params), want: Want::Return };
            builder.wrap_worker(function, context, Self::unfold)
        }))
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
                self.owner.specialised_on.insert(class);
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
