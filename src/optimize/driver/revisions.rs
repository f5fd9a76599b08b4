//! Takes a program that runs the free monad through [its revisions](free), with rounds between them.

use super::Driver;
use crate::ir::{Global, Program};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::extract::accounts::Accounts;
use crate::optimize::extract::room::Room;
use crate::optimize::extract::size;
use crate::optimize::graph::facts::Trust;
use crate::optimize::passes::free;
use crate::optimize::rules::Native;
use crate::optimize::{Error, OPENING, Settings};

impl Driver<'_> {
    /// Whether the library's actions may meet other Lua code. That shows once a round has dissolved the dictionaries.
    pub fn shares_actions(program: &Program, settings: &Settings) -> Result<bool, Error> {
        if !program.meets_other_lua() || !free::library::is_linked(program) {
            return Ok(false);
        }
        let mut settings = settings.clone();
        settings.rules.switch_off(Native::DropPin);
        let mut driver = Driver::new(free::escape::with_exports_kept(program), &settings);
        if !driver.has_free_monad {
            return Ok(false);
        }
        driver.run_stages(&OPENING[..1])?;
        Ok(free::escape::may_escape(driver.program))
    }

    pub(super) fn replace_free_monad(&mut self) {
        let (rules, growth) = (&self.settings.rules, self.settings.growth);
        let is_allowed = rules.allows(Native::FreeAsCode);
        let Some(revised) = is_allowed.then(|| free::library::replace(&mut self.program)).flatten() else {
            return;
        };
        self.has_free_monad = true;
        self.revise(Native::FreeAsCode, revised);
        // What a frame holds has a type only once its kind has been tested.
        self.trust = Trust::Coerced;
        let (graph, runtime) = (CallGraph::new(&self.program, rules), free::runtime_size());
        self.accounts.count_as_linked(Accounts::new(&self.program, &graph, growth).linked() + runtime);
        self.accounts.held_back = runtime;
        self.graph = Some(graph);
    }

    /// Leaves the program ready for the opening stages, as any other is at the start.
    pub fn compile_free_monad(&mut self) -> Result<(), Error> {
        if !self.has_free_monad {
            return Ok(());
        }
        let rules = &self.settings.rules;
        self.run_stages(OPENING)?;

        if rules.allows(Native::FuseInterpreter) {
            let graph = CallGraph::new(&self.program, rules);
            let room = Room(self.accounts.for_choices() - graph.size());
            let revised = free::exposure::expose_views(&mut self.program, &graph, room);
            self.revise(Native::FuseInterpreter, revised);
            self.run_stages(&OPENING[1..])?;
        }

        // The steps gain more than any copy that the rounds before them could make.
        let graph = CallGraph::new(&self.program, rules);
        self.accounts.held_back += (self.accounts.for_choices() - graph.size()).max(0) / 2;
        let (revised, held) = free::define_monad(&mut self.program, &graph);
        self.revise(Native::FreeAsCode, revised);
        self.start_again();
        self.run_stages(OPENING)?;

        self.accounts.held_back = 0;
        // Even a program that has spent all on its choices has half of its reserve for the steps.
        let most = (self.accounts.budget_of_program() + self.accounts.for_choices()) / 2;
        let room = most - CallGraph::new(&self.program, rules).size();
        let (rule, revised) = free::fuse(&mut self.program, &held, rules, room);
        self.revise(rule, revised);
        self.start_again();
        Ok(())
    }

    fn revise(&mut self, rule: Native, mut revised: Vec<Global>) {
        revised.sort_unstable();
        revised.dedup();
        let size = |&name: &Global| (name, size::of_binding(name, &self.program.bindings[&name]));
        self.accounts.share(&revised.iter().map(size).collect::<Vec<_>>());
        for name in revised {
            self.ledger.count(name, rule as usize, 1);
            self.agenda.touch(name);
            self.is_settled = false;
            self.graph = None;
        }
    }

    fn start_again(&mut self) {
        self.revisions += 1;
        self.rounds = 0;
    }
}
