//! Instances: the workers and the specialised copies that calls are left to.
//!
//! An instance is a call with holes. Its functions and dictionaries are fixed, and the holes are its parameters:
//!
//! ```text
//! (Data.Map.insert Data.Ord.ordInt k v m)   =>   (call Data.Map.insert$ordInt k v m)
//! ```
//!
//! Its name follows from the call alone, so callers share it, whatever order they are built in.

pub mod lineage;
pub mod template;
pub mod workers;

use std::hash::{DefaultHasher, Hash, Hasher};

use egg::Id;

use self::lineage::Lineage;
use self::template::{Detail, HOLE, Template};
use self::workers::Application;
use crate::ir::{Global, Mode, Prim, Text};
use crate::optimize::build::probe::SPINE_GROUPS;
use crate::optimize::build::{Builder, Effort};
use crate::optimize::graph::language::{Groups, Ids, Node, Operator};
use crate::optimize::rules::Native;
use crate::optimize::{Stage, names};

/// A stack of monads takes about this many arguments.
const FURTHER_GROUPS: usize = 3;

#[derive(Clone)]
pub struct Instance {
    /// Children come first, and are positions in this list.
    pub nodes: Vec<Node>,
    pub callee: Id,
    pub groups: Groups,
    /// The binding whose code it runs.
    pub origin: Global,
    pub lineage: Lineage,
    /// It fixes more than the callee, and so counts against the allowance for copies.
    pub is_copy: bool,
    /// The same call, in terms of the functions that take only its first arguments.
    pub stands_for: Vec<Application>,
}

impl Builder<'_, '_> {
    /// The callee and the arguments of the one Lua call that stands for the first groups of `arguments`, and
    /// the groups that are left.
    pub fn call_operands<'a>(&mut self, callee: Id, arguments: &'a [Ids]) -> (Ids, &'a [Ids]) {
        let plain =
            || (std::iter::once(callee).chain(arguments[0].iter().copied()).collect(), &arguments[1..]);
        let (mut root, applied) = self.graph.spine_root(callee);
        if !self.is_function(callee) || self.is_kept_by_name(callee) || self.is_probing() {
            return plain();
        }
        if self.graph.as_global(root).is_none() {
            root = self.unfolded(root);
        }
        let is_closure = matches!(self.graph.node(root).op, Operator::Closure(_));
        let may_uncurry = self.library.allows(Native::Uncurry);
        if !is_closure && self.graph.as_global(root).is_none() || applied > 0 && !may_uncurry {
            return plain();
        }
        let taken = if may_uncurry && self.may_return_function(callee) {
            arguments.len().min(SPINE_GROUPS)
        } else {
            1
        };
        let (_, groups) = self.graph.spine(callee, &arguments[..taken]);

        let details = [Detail::Specialised, Detail::General];
        for &detail in &details[usize::from(self.effort != Effort::Full)..] {
            let mut template = Template::default();
            let position = self.fix(root, false, detail, &mut template);
            // The lambdas that a local closure holds move with it, and are no copies.
            let own_nodes = if self.graph.facts(root).level > 0 { template.fixed.len() } else { 1 };
            let fixed_groups = self.fix_arguments(root, &groups, detail, &mut template);
            let is_copy = template.fixed.len() > own_nodes;
            if !is_closure && !is_copy && groups.len() == 1 {
                break;
            }
            if !is_copy && let Some((operands, used)) = self.known_worker(root, &groups, applied) {
                return (operands, &arguments[used - applied..]);
            }
            let op = self.graph.node(root).op;
            let name = self.instance_name(root, &template.nodes, &fixed_groups);
            if detail == Detail::Specialised && self.lineage.is_outgrown_by(op, name, template.nodes.len()) {
                continue;
            }
            if groups.len() > 1 {
                self.fire(Native::Uncurry);
            }
            template.fixed.keys().for_each(|&value| self.mark_inlined(value));
            if !self.instances.contains_key(&name) {
                let is_descendant = template.fixed.len() > 1;
                let instance = Instance {
                    lineage: if is_descendant {
                        self.lineage.then(op, name, template.nodes.len())
                    } else {
                        self.lineage.clone()
                    },
                    stands_for: self.shorter_calls(root, &template.nodes, &fixed_groups, is_copy),
                    nodes: template.nodes,
                    callee: position,
                    groups: fixed_groups,
                    origin: self.origin_of(root),
                    is_copy,
                };
                self.instances.insert(name, instance);
            }
            let worker = self.graph.add(Operator::Global(name), &[]);
            return (std::iter::once(worker).chain(template.holes).collect(), &arguments[taken..]);
        }
        plain()
    }

    /// The operands of a worker from an earlier round that takes more than `applied` of the groups, and their number.
    fn known_worker(&mut self, root: Id, groups: &Groups, applied: usize) -> Option<(Ids, usize)> {
        let (library, function) = (self.library, self.graph.as_global(root)?);
        // Inferred ranges hold only for the calls that there are.
        if library.round.stage >= Stage::Ranges
            || library.find(function)?.1.function()?.params.len() != groups[0].len()
        {
            return None;
        }
        let (worker, used) = (applied.max(1) + 1..=groups.len()).rev().find_map(|used| {
            let worker = library.workers.get(function, groups[1..used].iter().map(|group| group.len()))?;
            library.find(worker).map(|_| (worker, used))
        })?;
        self.fire(Native::Uncurry);
        let worker = self.named(Operator::Global(worker), worker);
        Some((std::iter::once(worker).chain(groups[..used].iter().flatten().copied()).collect(), used))
    }

    /// The instances, or the callee itself, that leave out some of an instance's last groups.
    fn shorter_calls(
        &self,
        root: Id,
        mut nodes: &[Node],
        groups: &Groups,
        is_copy: bool,
    ) -> Vec<Application> {
        let mut applications = Vec::new();
        for kept in (1..groups.len()).rev().take(FURTHER_GROUPS) {
            if groups[kept]
                .iter()
                .any(|&argument| nodes.get(usize::from(argument)).is_none_or(|it| it.op != HOLE))
            {
                break;
            }
            nodes = &nodes[..nodes.len() - groups[kept].len()];
            let itself = self.graph.as_global(root).filter(|_| kept == 1 && !is_copy);
            let function = itself.unwrap_or_else(|| self.instance_name(root, nodes, &groups[..kept]));
            applications
                .push(Application { function, further: groups[kept..].iter().map(|it| it.len()).collect() });
        }
        applications
    }

    /// A rule or a directive is about the function itself, so no worker may stand in for it.
    pub fn is_kept_by_name(&self, callee: Id) -> bool {
        self.is_held(callee)
            || matches!(self.graph.notes(self.graph.spine_root(callee).0).mode, Mode::Arity(_))
    }

    /// Whether a worker gains by also taking the arguments that the callee's result is called with.
    fn may_return_function(&mut self, callee: Id) -> bool {
        let value = self.unfolded(callee);
        match self.graph.node(value).op {
            Operator::Closure(code) => {
                self.library.round.is_first() || self.library.code(code).ends_in_lambda
            }
            _ => true,
        }
    }

    fn origin_of(&self, root: Id) -> Global {
        match self.graph.node(root).op {
            Operator::Closure(code) => self.library.owner(code.unit),
            _ => self.graph.as_global(root),
        }
        .unwrap_or(self.origin)
    }

    fn instance_name(&self, root: Id, nodes: &[Node], groups: &[Ids]) -> Global {
        let origin = self.origin_of(root);
        let mut hasher = DefaultHasher::new();
        (self.library.round.number, groups).hash(&mut hasher);
        for node in nodes {
            match node.op {
                // A unit's number shifts with unrelated edits, but its owner's name does not.
                Operator::Closure(code) => {
                    (self.library.owner(code.unit).ok_or(code.unit), code.index).hash(&mut hasher)
                }
                Operator::Prim(Prim::Construct(ctor)) => (ctor.data.module, ctor).hash(&mut hasher),
                op => op.hash(&mut hasher),
            }
            node.children.hash(&mut hasher);
        }
        let fixed_global = nodes.iter().find_map(|node| match node.op {
            Operator::Global(global) | Operator::Forced(global) if global != origin => {
                Some(names::last_part(global))
            }
            _ => None,
        });
        let hint = match self.graph.node(root).op {
            Operator::Closure(code) => self.library.code(code).name.or(Some(Text::new("fn"))),
            _ => fixed_global,
        };
        names::provisional(origin, hint, hasher.finish())
    }
}
