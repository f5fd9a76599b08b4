//! Builds a binding's e-graph by instantiating its code, with every rule firing as the nodes are made.
//!
//! Values go straight into the graph. A lambda enters as closed code plus the classes that it captures, so
//! inlining is instantiation of the callee's code on the argument classes, and substitution never goes under
//! a binder:
//!
//! ```text
//! (call (lambda (m) (case m ((Just x) (int.add x 1)) (else 0))) (new Just y))   =>   (int.add y 1)
//! ```
//!
//! Terms are drafted front to back, with open ends where the paths go on, and are committed to the graph when
//! their function is complete.

mod branches;
mod call_rules;
mod calls;
mod coercions;
mod commit;
mod draft;
mod eta;
mod guards;
mod inline;
mod instance;
mod lineage;
mod merge;
mod offers;
mod operations;
mod outline;
mod patterns;
mod probe;
mod projections;
mod roots;
mod scope;
mod terms;
mod total_calls;
mod values;
mod views;

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

pub use inline::SOLE_USE_NODES;
pub use instance::Instance;
use lineage::Lineage;
pub use roots::{Root, build};

use super::Reason;
use super::analysis::{Analyser, EGraph, Facts};
use super::language::{Mark, Node, Operator};
use super::library::Library;
use super::rules::Native;
use crate::ir::{Global, Label, Mode, Text};

/// A finished e-graph.
pub struct Built {
    pub graph: EGraph,
    /// The class of the binding's term.
    pub root: Id,
    /// Source names, by class.
    pub names: FxHashMap<Id, Text>,
    /// The callee of each site that holds both a call and its inlined body.
    pub sites: Vec<Global>,
    /// The results of calls that a rule has replaced.
    pub consumed: FxHashSet<Id>,
    pub instances: FxHashMap<Global, Instance>,
    /// How many terms were instantiated, in probes too.
    pub steps: usize,
    /// Firings, by the rule's position in the rule set.
    pub fired: Vec<u32>,
    pub calls_left: Vec<(Global, Reason)>,
}

/// How much the program's limits still allow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Full,
    /// The allowance for specialised copies is used up.
    WithoutCopies,
    /// The program has grown so much that nothing more is inlined or rewritten.
    Minimal,
}

/// A probe met work that it cannot see through. Nothing else stops an instantiation.
struct Stop;

type Flow<T = ()> = Result<T, Stop>;

/// What the builder knows of a class besides its [`Facts`].
#[derive(Clone, Copy, Default)]
struct Notes {
    unfolding: Unfolding,
    mode: Mode,
    standing: Standing,
    /// Its code is being instantiated now.
    is_running: bool,
    /// It could raise on operands of the wrong type.
    is_guarded: bool,
    opening: commit::Opening,
    /// How much code calling it would copy, once computed.
    weight: Option<u32>,
    scoped: scope::Known,
}

/// What a named value (a global, a total call, a field of either) turned out to be.
#[derive(Clone, Copy, Default, PartialEq)]
enum Unfolding {
    #[default]
    Opaque,
    /// A global that has not been looked at yet.
    Unexamined,
    To(Id),
    /// A total call that chooses among functions, with their number of parameters if all are known. Otherwise a
    /// coercion may have put something else among them.
    Choice(Option<u32>),
}

/// Whose a closure is, which decides whether applying it copies code or merely moves it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Standing {
    /// Part of a constant or a total call, which other bindings see too.
    #[default]
    Shared,
    /// Made by the code being instantiated, and not yet applied.
    Unspent,
    /// Made here, but bound to a variable with several uses.
    Multiple,
    /// Made here, and its body already stands somewhere.
    Spent,
}

struct Builder<'l, 'p> {
    library: &'l Library<'p>,
    built: Built,
    notes: Vec<Notes>,
    vars: u32,
    labels: u32,
    /// The slots of the frames being instantiated.
    stack: Vec<Id>,
    drafts: Vec<draft::Draft>,
    /// The open end that the next statement fills.
    position: draft::Position,
    /// The paths that have produced their results and wait to go on.
    exits: Vec<draft::Exit>,
    targets: FxHashMap<(usize, Label), terms::Target>,
    scopes: scope::Scopes,
    /// The values whose run-time forms are being made, outermost first.
    opening: Vec<Id>,
    probes: probe::Probes,
    trailing: call_rules::Trailing,
    /// The units whose code has moved into this binding, and so is not being copied.
    absorbed: FxHashSet<u32>,
    absorbed_size: usize,
    /// The values that this binding is an instance for.
    specialised_on: FxHashSet<Id>,
    /// The binding, or the one that it is an instance of.
    origin: Global,
    lineage: Lineage,
    effort: Effort,
    fuel: isize,
    /// The nodes of optional inlined bodies that may still be offered to extraction.
    offers: isize,
    nesting: calls::Nesting,
}

impl<'l, 'p> Builder<'l, 'p> {
    fn new(library: &'l Library<'p>, origin: Global, lineage: Lineage, effort: Effort) -> Self {
        let built = Built {
            graph: EGraph::new(Analyser {
                unknown_int: library.plan.unknown_int,
                trust: library.round.trust,
            }),
            root: Id::default(),
            names: FxHashMap::default(),
            sites: Vec::new(),
            consumed: FxHashSet::default(),
            instances: FxHashMap::default(),
            fired: vec![0; library.settings.rules.rules().len()],
            calls_left: Vec::new(),
            steps: 0,
        };
        Builder {
            library,
            built,
            notes: Vec::new(),
            vars: 0,
            labels: 0,
            stack: Vec::new(),
            drafts: vec![draft::Draft::default()],
            position: draft::Position::default(),
            exits: Vec::new(),
            targets: FxHashMap::default(),
            scopes: scope::Scopes::new(),
            opening: Vec::new(),
            probes: probe::Probes::default(),
            trailing: call_rules::Trailing::default(),
            absorbed: FxHashSet::default(),
            absorbed_size: 0,
            specialised_on: FxHashSet::default(),
            origin,
            lineage,
            effort,
            fuel: 0,
            offers: 0,
            nesting: calls::Nesting::default(),
        }
    }

    /// Whether the rule is on; if so, it counts as fired.
    fn fire(&mut self, rule: Native) -> bool {
        let allowed = self.library.allows(rule);
        self.built.fired[rule as usize] += u32::from(allowed);
        allowed
    }

    /// Adds a node as it is.
    fn add(&mut self, op: Operator, children: &[Id]) -> Id {
        self.add_node(Node::new(op, children))
    }

    fn add_node(&mut self, node: Node) -> Id {
        let id = self.built.graph.add(node);
        if self.notes.len() <= usize::from(id) {
            self.notes.resize(usize::from(id) + 1, Notes::default());
        }
        id
    }

    /// The node that a class was made from. Unions keep the older id, so this is its simplest known form.
    fn node(&self, id: Id) -> &Node {
        self.built.graph.id_to_node(id)
    }

    fn facts(&self, id: Id) -> &Facts {
        &self.built.graph[id].data
    }

    fn notes(&self, id: Id) -> &Notes {
        &self.notes[usize::from(id)]
    }

    fn notes_mut(&mut self, id: Id) -> &mut Notes {
        &mut self.notes[usize::from(id)]
    }

    /// Every class that is made from now on has at least this id.
    fn next_class(&self) -> Id {
        Id::from(self.notes.len())
    }

    fn mark(&self) -> Mark {
        Mark { vars: self.vars, classes: self.built.graph.nodes().len() as u32 }
    }

    fn fresh_var(&mut self, name: Option<Text>) -> Id {
        self.vars += 1;
        let var = self.add(Operator::Var(self.vars - 1), &[]);
        self.name(var, name);
        var
    }

    fn fresh_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    fn name(&mut self, id: Id, name: Option<Text>) {
        if let Some(name) = name {
            self.built.names.entry(id).or_insert(name);
        }
    }
}
