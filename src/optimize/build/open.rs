//! Gives a run-time form to what is still closed: a closure or a total call that escapes, and a call that is kept.

use egg::Id;

use super::commit::NO_UNIT;
use super::terms::{Context, Want};
use super::{Builder, Flow};
use crate::ir::Var;
use crate::optimize::extract::refusals::Tries;
use crate::optimize::graph::language::{Choice, Ids, Operator, SiteId};
use crate::optimize::graph::notes::{Occurrence, Opening};
use crate::optimize::limits::OPENED_WEIGHT;
use crate::optimize::rewrite::sites::{Fallback, Site};
use crate::optimize::rewrite::specialise::Worker;
use crate::optimize::rewrite::specialise::template::Detail;
use crate::optimize::rules::Native;

impl Builder<'_, '_> {
    /// The lambda or the call that makes `value`. Without `may_inline`, a lambda only calls an instance.
    pub fn run_time_form(&mut self, value: Id, may_inline: bool) -> Id {
        let (node, notes) = (self.graph.node(value).clone(), *self.graph.notes(value));
        self.graph.positions.here = self.graph.positions.of(value);
        let is_own = matches!(notes.occurrence, Occurrence::Once | Occurrence::Many | Occurrence::InPlace);
        let is_opened = may_inline && (is_own || self.has_fuel() && self.weight(value) <= OPENED_WEIGHT);
        if is_opened && matches!(node.op, Operator::Closure(_)) && self.weight(value) > OPENED_WEIGHT {
            self.owner.opened.insert(value);
        }
        let body = |builder: &mut Self, context: Context| match node.op {
            Operator::Closure(_) if is_opened => builder.enter(value, context),
            Operator::Closure(_) if may_inline && builder.owner.uncurried.contains(&value) => {
                builder.wrap_worker(value, context, Self::call)
            }
            Operator::Apply if may_inline => builder.apply(value, context),
            _ => builder.call(value, context),
        };
        if let Some(name) = notes.name {
            // A binding is a function already. A method has to be made here, or its whole dictionary stays.
            if self.escapes_by_name(name) || !may_inline || !self.may_eta_expand(value) {
                return name;
            }
            return self.offer_lambda(value, value, &[], body);
        }
        if node.op != Operator::Apply {
            return self.expanded_form(value, body);
        }
        let (callee, arguments) = (node.children[0], [Ids::from_slice(&node.children[1..])]);
        if self.may_eta_expand(value) {
            return self.offer_lambda(value, callee, &arguments, body);
        }
        let worker = self.worker(Detail::Specialised, callee, &arguments);
        let is_wanted = |it: &Worker| {
            it.copy.is_none_or(|copy| !self.is_copy_refused(copy, callee, &arguments, Fallback::Value))
        };
        let Some(worker) = worker.filter(is_wanted) else {
            return self.applied_as_written(callee, &arguments[0]);
        };
        let site = self
            .at_frequency_of(value, |it| it.take_worker(&worker, callee, &arguments, |_| Fallback::Value));
        let form = self.add_form(&worker.operands);
        site.map_or(form, |site| self.add_site(site, form))
    }

    /// The function `value` as a lambda with `body`, beside the name or the call that makes it.
    fn offer_lambda(
        &mut self,
        value: Id,
        callee: Id,
        arguments: &[Ids],
        body: impl FnOnce(&mut Self, Context) -> Flow,
    ) -> Id {
        let is_refused = !self.is_own_application(value)
            && (self.was_refused(callee, arguments, Fallback::Value, Tries::Few)
                || self.at_frequency_of(value, |builder| builder.is_hopeless(value, callee, arguments)));
        if is_refused {
            return self.kept_value(callee, arguments);
        }
        let trial =
            self.at_frequency_of(value, |builder| builder.begin_site(callee, arguments, Fallback::Value));
        let form = self.expanded_form(value, body);
        self.end_site(&trial, 0);
        let is_settled = self.is_own_application(value) || self.needs_no_choice(trial.site);
        if is_settled { form } else { self.add_site(trial.site, form) }
    }

    /// The name, or the call with one group of arguments, that makes a function.
    fn kept_value(&mut self, callee: Id, arguments: &[Ids]) -> Id {
        match arguments.first() {
            None => self.written_form(callee),
            Some(group) => self.applied_as_written(callee, group),
        }
    }

    fn at_frequency_of<T>(&mut self, value: Id, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.graph.scopes.current();
        self.graph.scopes.push_branch(self.graph.notes(value).frequency);
        let result = work(self);
        self.graph.enter_scope(outer);
        result
    }

    fn may_eta_expand(&mut self, application: Id) -> bool {
        self.library.allows(Native::Uncurry)
            && (self.has_fuel() || self.is_own_application(application))
            && !self.is_kept_by_name(application)
            && self.arity(application).is_some()
    }

    /// Drafts the body of a curried function as lambdas around the worker that its saturated calls use, so that its code
    /// stands once. `otherwise` drafts it if it takes no further argument.
    pub fn wrap_worker(
        &mut self,
        function: Id,
        context: Context,
        otherwise: fn(&mut Self, Id, Context) -> Flow,
    ) -> Flow {
        let partial = self.partial_application(function, &context.arguments[0]);
        let Some(partial) = partial.filter(|&partial| self.arity(partial).is_some()) else {
            return otherwise(self, function, context);
        };
        self.owner.wrapped.insert(partial);
        self.finish_with(partial, Context::plain(context.want))
    }

    /// In a wrapper, a call of the function as it is written would never end.
    pub fn is_own_application(&self, application: Id) -> bool {
        let callee = |&id: &Id| {
            Some(self.graph.node(id)).filter(|node| node.op == Operator::Apply).map(|node| node.children[0])
        };
        !self.owner.wrapped.is_empty()
            && std::iter::successors(Some(application), callee).any(|id| self.owner.wrapped.contains(&id))
    }

    /// A lambda with the parameters of `function`, whose body `work` drafts as a call of it.
    fn expanded_form(&mut self, function: Id, work: impl FnOnce(&mut Self, Context) -> Flow) -> Id {
        let (params, unit) = self.parameters(function).expect("the function is known");
        self.lambda(&params, unit, self.graph.notes(function).frequency, |builder, params| {
            work(builder, Context { arguments: std::slice::from_ref(params), want: Want::Return })
        })
    }

    /// A callee, with the partial applications that only this call uses left as they are written.
    pub fn written_form(&mut self, callee: Id) -> Id {
        let (node, notes) = (self.graph.node(callee).clone(), self.graph.notes(callee));
        match (node.op, notes.name) {
            (_, Some(name)) => name,
            // Inside its own lambda, an application cannot stand for itself.
            (Operator::Apply, None)
                if matches!(notes.opening, Opening::UnderWay | Opening::Circular)
                    && self.graph.facts(callee).opened != Some(callee)
                    || notes.opening == Opening::Closed && !notes.is_reused =>
            {
                self.applied_as_written(node.children[0], &node.children[1..])
            }
            _ => callee,
        }
    }

    fn applied_as_written(&mut self, callee: Id, arguments: &[Id]) -> Id {
        let operands: Ids =
            std::iter::once(self.written_form(callee)).chain(arguments.iter().copied()).collect();
        self.add_form(&operands)
    }

    /// A total call that is its own run-time form.
    fn add_form(&mut self, operands: &[Id]) -> Id {
        let form = self.graph.add_unique(Operator::Apply, operands);
        self.graph.egraph[form].data.opened = Some(form);
        self.graph.notes_mut(form).opening = Opening::Done;
        form
    }

    /// Opens the call of a site whose class is `class`, and adds it there.
    pub fn open_kept_call(&mut self, site: SiteId, class: Id) -> Id {
        let Site { callee, fallback, frequency, position, .. } = self.sites[site];
        self.graph.positions.here = position;
        let arguments = self.sites[site].arguments.clone();
        self.sites.is_reopening = true;
        let form = match fallback {
            Fallback::Value => self.kept_value(callee, &arguments),
            Fallback::Call { detail, results } => self.complete(frequency, |builder| {
                let vars = vec![Var::new(0, None); results.unwrap_or(0)];
                let (start, want) = (builder.start(), results.map_or(Want::Return, |_| Want::Values(&vars)));
                builder.call_with(detail, callee, Context { arguments: &arguments, want })?;
                builder.exits_since(start).into_iter().try_for_each(|exit| {
                    builder.resume(&exit);
                    builder.finish(exit.values, Context::plain(Want::Return))
                })
            }),
        };
        let kept = self.graph.add(Operator::Alternative(site, Choice::Kept), &[form]);
        self.graph.egraph.union(class, kept);
        self.sites[site].forms[Choice::Kept as usize] = Some(form);
        form
    }

    /// The parameters of a known function, and the unit whose inferred ranges they have.
    pub fn parameters(&mut self, function: Id) -> Option<(Vec<Var>, u32)> {
        let value = self.unfolded(function);
        match self.graph.node(value).op {
            Operator::Closure(code) => Some((self.library.code(code).params.to_vec(), code.unit)),
            _ => Some((vec![Var::new(0, None); self.arity(value)? as usize], NO_UNIT)),
        }
    }
}
