//! Instances: the workers and the specialised copies that calls are left to.
//!
//! An instance is a call with holes. Its functions and dictionaries are fixed, and the holes are its parameters:
//!
//! ```text
//! (Data.Map.insert Data.Ord.ordInt k v m)   =>   (call Data.Map.insert$ordInt k v m)
//! ```
//!
//! Its name follows from the call alone, so callers share it, whatever order they are built in.

mod lifting;
pub mod lineage;
pub mod template;
pub mod workers;

use std::hash::{DefaultHasher, Hash, Hasher};

use egg::Id;

use self::lineage::Lineage;
use self::template::{Detail, HOLE, Template};
use self::workers::Application;
use super::sites::{Expansion, Fallback};
use crate::ir::{Global, Mode, Prim, Text};
use crate::optimize::Stage;
use crate::optimize::analysis::{Summary, frequency};
use crate::optimize::build::Builder;
use crate::optimize::build::fuel::Effort;
use crate::optimize::build::measure::Purpose;
use crate::optimize::extract::cost;
use crate::optimize::extract::refusals::Tries;
use crate::optimize::extract::size::Bytes;
use crate::optimize::extract::trials::Outlook;
use crate::optimize::graph::language::{CodeId, Groups, Ids, Node, Operator, SiteId};
use crate::optimize::graph::notes::{Occurrence, Opening};
use crate::optimize::limits::{FURTHER_GROUPS, SPINE_GROUPS};
use crate::optimize::names;
use crate::optimize::rules::Native;

#[derive(Clone)]
pub struct Instance {
    /// Children come first, and are positions in this list.
    pub nodes: Vec<Node>,
    pub callee: Id,
    pub groups: Groups,
    /// The binding whose code it runs.
    pub origin: Global,
    pub lineage: Lineage,
    /// The program may hold its code elsewhere too, so each call of it is a site.
    pub is_copy: bool,
    /// The size of the code that it is made from.
    pub source: Bytes,
    /// How many functions and dictionaries it fixes.
    pub fixed: usize,
    /// How often it is taken to run.
    pub heat: f32,
    /// The same call, in terms of the functions that take only its first arguments.
    pub stands_for: Vec<Application>,
}

impl Instance {
    /// The code of the local function that has moved into it.
    pub fn lifted(&self) -> Option<CodeId> {
        match self.nodes[usize::from(self.callee)].op {
            Operator::Closure(code) if !self.is_copy => Some(code),
            _ => None,
        }
    }
}

/// One Lua call that stands for the first groups of a curried call.
pub struct Worker {
    /// The callee, then the arguments.
    pub operands: Ids,
    pub groups: usize,
    /// The values that move into it.
    fixed: Ids,
    pub copy: Option<Copied>,
}

/// A worker whose code may stand elsewhere too.
#[derive(Clone, Copy)]
pub struct Copied {
    name: Global,
    /// The detail of the call that needs no copy.
    pub without: Detail,
    tries: Tries,
}

impl Builder<'_, '_> {
    /// The instance for a call, if one helps.
    pub fn worker(&mut self, most: Detail, callee: Id, arguments: &[Ids]) -> Option<Worker> {
        let (mut root, applied) = self.graph.spine_root(callee);
        if most == Detail::AsWritten
            || !self.is_function(callee)
            || self.is_kept_by_name(callee)
            || self.is_probing()
        {
            return None;
        }
        if self.graph.as_global(root).is_none() {
            root = self.unfolded(root);
        }
        let is_closure = matches!(self.graph.node(root).op, Operator::Closure(_));
        let may_uncurry = self.library.allows(Native::Uncurry);
        if !is_closure && self.graph.as_global(root).is_none() || applied > 0 && !may_uncurry {
            return None;
        }
        // A closure whose own body needs it has no form but an instance, whatever that costs.
        let is_needed_by_itself =
            matches!(self.graph.notes(root).opening, Opening::UnderWay | Opening::Circular);
        if is_closure && self.graph.notes(root).occurrence == Occurrence::InPlace && !is_needed_by_itself {
            return None;
        }
        let taken = if may_uncurry && self.may_return_function(callee) {
            arguments.len().min(SPINE_GROUPS)
        } else {
            1
        };
        let (_, groups) = self.graph.spine(callee, &arguments[..taken]);
        // A method, or a closure that has escaped as a lambda, keeps its code where it is.
        let stands_elsewhere = self.graph.notes(root).name.is_some()
            || self.owner.opened.contains(&root) && self.graph.notes(root).opening == Opening::Done;
        // A call that spelt these out would hold them a second time.
        let shared = if self.is_own_application(callee) { Ids::new() } else { self.shared_arguments(callee) };
        let has_shared_code =
            shared.iter().any(|&id| self.graph.facts(id).has_code && self.graph.notes(id).name.is_none());

        let most = if self.fuel.effort == Effort::Full { most } else { Detail::General };
        for detail in [Detail::Specialised, Detail::General].into_iter().filter(|&detail| detail <= most) {
            let mut template = Template::default();
            let position = self.fix(root, false, detail, &mut template);
            // The lambdas that only a local closure holds move with it, and are no copies.
            let moves = |id: &Id| {
                *id == root
                    || self.graph.facts(root).level > 0
                        && !self.is_shared_function(*id)
                        && !self.keeps_identity()
            };
            let own_nodes = template.fixed.keys().filter(|id| moves(id)).count();
            let fixed_groups = self.fix_arguments(root, &groups, detail, &mut template);
            let is_specialised = template.fixed.len() > own_nodes;
            if !is_specialised && (has_shared_code || !is_closure && groups.len() == 1) {
                return None;
            }
            if !is_specialised && !shared.is_empty() && !self.affords_copy(&shared) {
                return None;
            }
            if !is_specialised && let Some((operands, used)) = self.known_worker(root, &groups, applied) {
                return Some(Worker { operands, groups: used - applied, fixed: Ids::new(), copy: None });
            }
            let op = self.graph.node(root).op;
            let name = self.instance_name(root, &template.nodes, &fixed_groups);
            if detail == Detail::Specialised
                && self.owner.lineage.is_outgrown_by(op, name, template.nodes.len())
            {
                continue;
            }
            if groups.len() > 1 {
                self.fire(Native::Uncurry);
            }
            let mut fixed: Ids = template.fixed.keys().copied().collect();
            fixed.sort_unstable();
            let holes = std::mem::take(&mut template.holes);
            if !self.instances.contains_key(&name) {
                let lineage = &self.owner.lineage;
                let lineage = if fixed.len() > 1 {
                    lineage.then(op, name, template.nodes.len())
                } else {
                    lineage.clone()
                };
                let origin = self.origin_of(root);
                // A copy gets only its share of the calls.
                let of_origin = |summary: &Summary| {
                    summary.heat / if is_specialised { summary.users.max(1) as f32 } else { 1.0 }
                };
                let heat = self.library.summary(origin).map_or(0.0, of_origin).max(frequency::FUNCTION);
                // Only the first round makes a function the wrapper of its worker.
                let is_wrapped = self.library.round.is_first() && groups.len() == self.curried_depth(root);
                let instance = Instance {
                    lineage,
                    stands_for: self.shorter_calls(root, &template.nodes, &fixed_groups, is_specialised),
                    source: template.nodes.iter().map(|node| self.source_size(node.op)).sum(),
                    is_copy: is_specialised || stands_elsewhere || !is_closure && !is_wrapped,
                    nodes: template.nodes,
                    callee: position,
                    groups: fixed_groups,
                    origin,
                    fixed: fixed.len() - own_nodes,
                    heat: heat.max(self.graph.scopes.frequency()),
                };
                self.instances.insert(name, instance);
            }
            let without =
                if is_specialised && !stands_elsewhere { Detail::General } else { Detail::AsWritten };
            // Any other local closure has no form but an instance.
            let may_be_kept =
                is_specialised || stands_elsewhere || !is_closure && !self.is_own_application(callee);
            let tries = if is_specialised || stands_elsewhere { Tries::Few } else { Tries::Many };
            let copy =
                (self.instances[&name].is_copy && may_be_kept).then_some(Copied { name, without, tries });
            let operands =
                std::iter::once(self.graph.add(Operator::Global(name), &[])).chain(holes).collect();
            return Some(Worker { operands, groups: taken, fixed, copy });
        }
        None
    }

    /// Whether earlier rounds have found that this call does better without the copy.
    pub fn is_copy_refused(&self, copy: Copied, callee: Id, arguments: &[Ids], fallback: Fallback) -> bool {
        let origin = self.instances[&copy.name].origin;
        self.library.outlook(&self.library.refusals.trials, origin) == Outlook::Hopeless
            || self.was_refused(callee, arguments, fallback, copy.tries)
    }

    /// Moves into the worker what it fixes. Returns the call's site, if the worker is a copy.
    pub fn take_worker(
        &mut self,
        worker: &Worker,
        callee: Id,
        arguments: &[Ids],
        fallback: impl FnOnce(Detail) -> Fallback,
    ) -> Option<SiteId> {
        let (root, applied) = self.graph.spine_root(callee);
        let applications = applied + worker.groups;
        self.save((applications - 1) as f32 * (cost::CALL + cost::CLOSURE));
        let Some(Copied { name, without, .. }) = worker.copy else {
            let is_local = |&&id: &&Id| {
                matches!(self.graph.node(id).op, Operator::Closure(_))
                    && matches!(self.graph.notes(id).occurrence, Occurrence::Once | Occurrence::Shared)
            };
            let moved: Ids = worker.fixed.iter().filter(is_local).copied().collect();
            self.sites.size += self.estimate(&moved, Purpose::Compare(self.graph.next_class())).size;
            worker.fixed.iter().for_each(|&value| self.mark_inlined(value));
            self.owner.uncurried.extend((applications > 1).then_some(root));
            return None;
        };
        let trial = self.begin_site(callee, arguments, fallback(without));
        worker.fixed.iter().for_each(|&value| self.mark_inlined(value));
        let call = self.estimate_call(worker.operands[0], &[worker.operands[1..].into()]).size;
        self.end_site(&trial, call);
        self.sites[trial.site].expansion = Expansion::Copy(name);
        self.leave_to_extraction(&trial);
        // The caller is about to write the worker's call.
        self.sites.size -= call;
        Some(trial.site)
    }

    /// Those of the partial application that `callee` continues, if that is a binding of its own.
    fn shared_arguments(&self, mut callee: Id) -> Ids {
        while self.graph.node(callee).op == Operator::Apply && self.graph.notes(callee).name.is_none() {
            callee = self.graph.node(callee).children[0];
        }
        self.graph.spine(callee, &[]).1.into_iter().flatten().collect()
    }

    fn is_shared_function(&self, value: Id) -> bool {
        let notes = self.graph.notes(value);
        match self.graph.node(value).op {
            Operator::Closure(_) => notes.occurrence != Occurrence::Once,
            Operator::Apply => notes.is_reused,
            _ => false,
        }
    }

    /// How many applications every call of the binding may take at once. A worker of any other number has a
    /// body of its own, as has each of a binding with a directive, which is never made a wrapper.
    fn curried_depth(&self, root: Id) -> usize {
        let found = self.graph.as_global(root).and_then(|global| self.library.find(global));
        let may_wrap = self.graph.notes(root).mode == Mode::Default;
        let unit = found.filter(|found| may_wrap && found.1.function().is_some()).map(|found| found.0);
        unit.map_or(0, |unit| self.library.code(CodeId { unit, index: 1 }).curried_depth())
    }

    fn source_size(&self, op: Operator) -> Bytes {
        match op {
            Operator::Closure(code) => self.library.code(code).bytes,
            Operator::Global(global) => self.library.summary(global).map_or(0, |it| it.bytes),
            _ => 0,
        }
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
        .unwrap_or(self.owner.origin)
    }

    fn instance_name(&self, root: Id, nodes: &[Node], groups: &[Ids]) -> Global {
        let origin = self.origin_of(root);
        let mut hasher = DefaultHasher::new();
        (self.library.round.serial(), groups).hash(&mut hasher);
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
