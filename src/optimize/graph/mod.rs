//! One binding's e-graph, with its variables and with what its branches know.

pub mod facts;
pub mod guards;
pub mod language;
pub mod matcher;
pub mod notes;
pub mod positions;
pub mod saturate;
pub mod scope;

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::facts::{Analyser, EGraph, Facts};
use self::language::{Groups, Ids, Mark, Node, Operator, Region, ids};
use self::notes::{Notes, ShortForm, Spelling};
use self::positions::ClassPositions;
use self::scope::{ScopeId, Scopes};
use crate::ir::{Global, Label, Literal, Text};

pub struct Graph {
    pub egraph: EGraph,
    pub scopes: Scopes,
    /// Source names, by class.
    pub names: FxHashMap<Id, Text>,
    pub positions: ClassPositions,
    pub short_forms: FxHashMap<Id, ShortForm>,
    /// Counts the values made that could raise on operands of the wrong type.
    pub guarded_values: u32,
    /// Those values, each with the branches that have evaluated it.
    guarded: FxHashMap<Node, SmallVec<[(ScopeId, Id); 1]>>,
    notes: Vec<Notes>,
    vars: u32,
    labels: u32,
}

impl Graph {
    pub fn new(analyser: Analyser) -> Self {
        Graph {
            egraph: EGraph::new(analyser),
            scopes: Scopes::new(),
            names: FxHashMap::default(),
            positions: ClassPositions::default(),
            short_forms: FxHashMap::default(),
            guarded_values: 0,
            guarded: FxHashMap::default(),
            notes: Vec::new(),
            vars: 0,
            labels: 0,
        }
    }

    /// Adds a node as it is.
    pub fn add(&mut self, op: Operator, children: &[Id]) -> Id {
        self.add_node(Node::new(op, children))
    }

    pub fn add_node(&mut self, node: Node) -> Id {
        let is_function = matches!(node.op, Operator::Closure(_) | Operator::Apply);
        let id = self.egraph.add(node);
        if !is_function {
            self.positions.set_if_first(id, self.positions.here);
        }
        if self.notes.len() <= usize::from(id) {
            self.notes.resize(usize::from(id) + 1, Notes::default());
            self.egraph[id].data.region = self.scopes.region();
        }
        id
    }

    /// Adds a node in a class of its own, even if an equal one is there.
    pub fn add_unique(&mut self, op: Operator, children: &[Id]) -> Id {
        self.add_node(Node { region: Region::unique(self.next_class()), ..Node::new(op, children) })
    }

    /// Brings what is kept beside the classes up to date with the rules' work.
    pub fn end_saturation(&mut self) {
        self.positions.follow_unions(&self.egraph);
        self.notes.resize(self.egraph.nodes().len(), Notes::default());
    }

    /// The node that a class was made from. Unions keep the older id, so this is its simplest known form.
    pub fn node(&self, id: Id) -> &Node {
        self.egraph.id_to_node(id)
    }

    /// That node, or its short form if that has been taken.
    pub fn written(&self, id: Id) -> &Node {
        if self.notes(id).spelling == Spelling::Short { &self.short_forms[&id].node } else { self.node(id) }
    }

    pub fn facts(&self, id: Id) -> &Facts {
        &self.egraph[id].data
    }

    pub fn notes(&self, id: Id) -> &Notes {
        &self.notes[usize::from(id)]
    }

    pub fn notes_mut(&mut self, id: Id) -> &mut Notes {
        &mut self.notes[usize::from(id)]
    }

    /// Every class that is made from now on has at least this id.
    pub fn next_class(&self) -> Id {
        Id::from(self.notes.len())
    }

    pub fn mark(&self) -> Mark {
        Mark { vars: self.vars, classes: self.egraph.nodes().len() as u32 }
    }

    pub fn fresh_var(&mut self, name: Option<Text>) -> Id {
        self.vars += 1;
        let var = self.add(Operator::Var(self.vars - 1), &[]);
        self.name(var, name);
        var
    }

    pub fn fresh_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn name(&mut self, id: Id, name: Option<Text>) {
        if let Some(name) = name {
            self.names.entry(id).or_insert(name);
        }
    }

    pub fn literal(&mut self, literal: Literal) -> Id {
        self.add(Operator::Literal(literal), &[])
    }

    pub fn boolean(&mut self, value: bool) -> Id {
        self.literal(Literal::Boolean(value))
    }

    pub fn as_literal(&self, id: Id) -> Option<Literal> {
        if let Operator::Literal(literal) = self.node(id).op { Some(literal) } else { None }
    }

    pub fn as_global(&self, id: Id) -> Option<Global> {
        match self.node(id).op {
            Operator::Global(global) | Operator::Forced(global) => Some(global),
            _ => None,
        }
    }

    /// The function that a partial application starts from, and how often it has been applied.
    pub fn spine_root(&self, mut callee: Id) -> (Id, usize) {
        let mut applied = 0;
        while self.node(callee).op == Operator::Apply {
            callee = self.node(callee).children[0];
            applied += 1;
        }
        (callee, applied)
    }

    /// That function, and all the argument groups: the partial application's, then `arguments`.
    pub fn spine(&self, mut callee: Id, arguments: &[Ids]) -> (Id, Groups) {
        let mut groups = Groups::new();
        while self.node(callee).op == Operator::Apply {
            let children = &self.node(callee).children;
            groups.push(ids(&children[1..]));
            callee = children[0];
        }
        groups.reverse();
        arguments.iter().for_each(|group| groups.push(ids(group)));
        (callee, groups)
    }
}
