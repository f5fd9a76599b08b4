//! Who mentions whom, and how often it runs.

use petgraph::algo::TarjanScc;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;

use super::frequency::{Frequency, ITERATIONS};
use crate::ir::{Binding, Body, Global, Prim, Program, Term, Value, Var};
use crate::optimize::extract::size;
use crate::optimize::extract::size::{Bytes, Meter};
use crate::optimize::graph::language::{Mark, Operator};
use crate::optimize::limits::FOLLOWED_PARAMS;
use crate::optimize::rules::RuleSet;

pub struct CallGraph {
    /// In the order of the bindings.
    pub nodes: Vec<CallNode>,
    /// Every binding, callees first.
    pub callees_first: Vec<u32>,
    /// The bindings that may be given any value of their type: by other Lua, or by a rule of the user's.
    pub open: Vec<Global>,
}

#[derive(Default)]
pub struct CallNode {
    /// In IR nodes.
    pub size: usize,
    pub bytes: Bytes,
    /// One more than the greatest id of its variables.
    pub vars: usize,
    /// It has a wrap or a comparison that ranges might remove.
    pub has_int_tests: bool,
    /// It updates a record whose shape it does not know.
    pub has_updates: bool,
    pub mentions: Vec<Mention>,
    /// The positions of the parameters that it uses only as arguments of direct calls, each with the functions and
    /// positions that receive it.
    pub passed_on: Vec<(usize, Vec<(usize, usize)>)>,
    /// The binding that holds each mention of this one.
    pub users: Vec<u32>,
    /// Something other than a call with the right arguments can reach it.
    pub escapes: bool,
    pub cycle: Option<u32>,
    /// How often it is taken to run, when the entry runs once.
    pub heat: f32,
}

#[derive(Clone, Copy)]
pub struct Mention {
    pub target: u32,
    pub kind: MentionKind,
    /// How often it runs for each run of its binding.
    pub frequency: f32,
    /// It is called whenever the binding runs, and not only in a branch or a lambda.
    pub is_sure: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MentionKind {
    /// A call whose results the binding's own function returns.
    TailCall,
    Call,
    Value,
}

impl CallGraph {
    pub fn new(program: &Program, rules: &RuleSet) -> Self {
        let scan = |index: usize| {
            let (&name, binding) = program.bindings.get_index(index).expect("the index is a binding's");
            CallNode::new(program, name, binding)
        };
        let mut nodes: Vec<CallNode> =
            (0..program.bindings.len()).into_par_iter().with_min_len(32).map(scan).collect();
        let mut graph = DiGraph::<(), ()>::with_capacity(nodes.len(), nodes.len());
        for _ in &nodes {
            graph.add_node(());
        }
        for user in 0..nodes.len() {
            for index in 0..nodes[user].mentions.len() {
                let Mention { target, kind, .. } = nodes[user].mentions[index];
                let node = &mut nodes[target as usize];
                if node.users.last() != Some(&(user as u32)) {
                    graph.add_edge(NodeIndex::new(user), target.into(), ());
                }
                node.users.push(user as u32);
                node.escapes |= kind == MentionKind::Value;
            }
        }
        // A rule can make a new call of any function that it names.
        for outside in program
            .entry
            .globals()
            .into_iter()
            .chain(rules.called_globals(|it| program.bindings.contains_key(it)))
        {
            if let Some(index) = program.bindings.get_index_of(&outside) {
                (nodes[index].escapes, nodes[index].heat) = (true, 1.0);
            }
        }

        let mut callees_first = Vec::with_capacity(nodes.len());
        TarjanScc::new().run(&graph, |group| {
            let is_cycle =
                group.len() > 1 || nodes[group[0].index()].users.contains(&(group[0].index() as u32));
            let cycle = is_cycle.then_some(callees_first.len() as u32);
            for member in group {
                nodes[member.index()].cycle = cycle;
                callees_first.push(member.index() as u32);
            }
        });
        let open = program.entry.globals().into_iter().chain(rules.brought_by_user()).collect();
        let mut graph = CallGraph { nodes, callees_first, open };
        graph.spread_heat();
        graph
    }

    fn spread_heat(&mut self) {
        let nodes = &mut self.nodes;
        let cycles: Vec<_> = nodes.iter().map(|node| node.cycle).collect();
        for group in self
            .callees_first
            .chunk_by(|&a, &b| cycles[a as usize].is_some() && cycles[a as usize] == cycles[b as usize])
            .rev()
        {
            let cycle = cycles[group[0] as usize];
            let entered: f32 = group.iter().map(|&member| nodes[member as usize].heat).sum();
            let heat = (if cycle.is_some() { entered * ITERATIONS } else { entered }).clamp(1e-3, 1e9);
            for &member in group {
                nodes[member as usize].heat = heat;
                for index in 0..nodes[member as usize].mentions.len() {
                    let Mention { target, frequency, .. } = nodes[member as usize].mentions[index];
                    if cycle.is_none() || cycles[target as usize] != cycle {
                        nodes[target as usize].heat += heat * frequency;
                    }
                }
            }
        }
    }

    /// The bindings that mention each other, and each of the rest by itself, callees first.
    pub fn groups(&self) -> impl Iterator<Item = &[u32]> {
        let cycle = |index: u32| self.nodes[index as usize].cycle;
        self.callees_first.chunk_by(move |&a, &b| cycle(a).is_some() && cycle(a) == cycle(b))
    }

    pub fn size(&self) -> Bytes {
        self.nodes.iter().map(|node| node.bytes).sum()
    }

    /// The indices of the bindings that the entry reaches. The others are there for the rules' right sides.
    pub fn reached(&self, program: &Program) -> Vec<usize> {
        let (mut reached, mut is_reached) = (Vec::new(), vec![false; self.nodes.len()]);
        let mut pending: Vec<usize> =
            program.roots().filter_map(|root| program.bindings.get_index_of(&root)).collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_reached[index], true) {
                reached.push(index);
                pending.extend(self.nodes[index].mentions.iter().map(|mention| mention.target as usize));
            }
        }
        reached
    }

    pub fn reached_size(&self, program: &Program) -> Bytes {
        self.reached(program).into_iter().map(|index| self.nodes[index].bytes).sum()
    }

    /// Updates every binding, callees first. When `update` reports a change, the binding's users in its own cycle
    /// are updated again.
    pub fn solve(&self, mut update: impl FnMut(usize) -> bool) {
        let mut pending: Vec<u32> = self.callees_first.iter().rev().copied().collect();
        while let Some(index) = pending.pop() {
            let node = &self.nodes[index as usize];
            if update(index as usize) && node.cycle.is_some() {
                pending
                    .extend(node.users.iter().filter(|&&user| self.nodes[user as usize].cycle == node.cycle));
            }
        }
    }

    /// How many calls of functions that are not recursive one run of the binding makes.
    pub fn calls_made(&self, index: usize) -> f32 {
        let is_counted =
            |it: &&Mention| it.kind != MentionKind::Value && self.nodes[it.target as usize].cycle.is_none();
        self.nodes[index].mentions.iter().filter(is_counted).map(|mention| mention.frequency).sum()
    }

    pub fn sole_caller(&self, index: usize) -> Option<u32> {
        match self.nodes[index].users[..] {
            [user] if !self.nodes[index].escapes && user as usize != index => Some(user),
            _ => None,
        }
    }
}

impl CallNode {
    fn new(program: &Program, name: Global, binding: &Binding) -> Self {
        let mut scan =
            Scan { program, node: CallNode::default(), meter: Meter::default(), params: &[], is_sure: true };
        match (binding.function(), binding.term()) {
            (Some(function), _) => {
                scan.node.size = 2;
                scan.meter.total = size::of_node(Operator::Values, 1)
                    + size::of_node(Operator::Lambda(Mark::default()), function.params.len());
                scan.params = &function.params;
                scan.node.passed_on = (0..function.params.len().min(FOLLOWED_PARAMS))
                    .map(|position| (position, Vec::new()))
                    .collect();
                scan.bind(&function.params);
                scan.term(&function.body, MentionKind::TailCall, Frequency::ONCE);
            }
            (None, Some(term)) => scan.term(term, MentionKind::Call, Frequency::ONCE),
            (None, None) => {
                binding.for_each_global(&mut |global| scan.mention(global, MentionKind::Value, 1.0))
            }
        }
        if let Body::Lua(lua) | Body::Statements(lua) = &binding.body {
            scan.meter.total = size::of_lua(lua);
        }
        CallNode { bytes: scan.meter.total + size::of_header(name), ..scan.node }
    }
}

struct Scan<'p> {
    program: &'p Program,
    node: CallNode,
    meter: Meter,
    params: &'p [Var],
    is_sure: bool,
}

impl Scan<'_> {
    fn term(&mut self, term: &Term, kind: MentionKind, frequency: Frequency) {
        self.node.size += 1;
        self.meter.term(term);
        term.for_each_binder(|var| self.bind(&[var]));
        let mut operands = term.operands();
        let mut receiver = None;
        match term {
            Term::Call(Value::Global(callee), arguments) => {
                let found = self.program.bindings.get_full(callee);
                let function = found.and_then(|found| found.2.function());
                let is_exact = function.is_some_and(|function| function.params.len() == arguments.len());
                self.mention(*callee, if is_exact { kind } else { MentionKind::Value }, frequency.here);
                receiver = found.map(|found| found.0).filter(|_| is_exact);
                self.node.size += 1;
                operands.next().inspect(|callee| self.meter.value(callee));
            }
            Term::Op(op, _) => op
                .global()
                .into_iter()
                .for_each(|global| self.mention(global, MentionKind::Value, frequency.here)),
            _ => {}
        }
        for (position, operand) in operands.enumerate() {
            let receiver =
                receiver.filter(|_| matches!(operand, Value::Var(_))).map(|callee| (callee, position));
            operand.walk(&mut |value| {
                self.node.size += 1;
                self.meter.value(value);
                match value {
                    Value::Var(var) => self.use_var(*var, receiver),
                    Value::Global(global) => self.mention(*global, MentionKind::Value, frequency.here),
                    Value::Prim(Prim::IntWrap | Prim::IntMulWrap | Prim::IntLt | Prim::IntLe, _) => {
                        self.node.has_int_tests = true
                    }
                    Value::Prim(Prim::Set(_), _) => self.node.has_updates = true,
                    Value::Lambda(lambda) => {
                        self.bind(&lambda.params);
                        let was_sure = std::mem::take(&mut self.is_sure);
                        self.term(&lambda.body, MentionKind::Call, frequency.in_lambda());
                        self.is_sure = was_sure;
                    }
                    _ => {}
                }
            });
        }
        let was_sure = self.is_sure;
        self.is_sure &= matches!(term, Term::LetValues(..));
        for (index, child) in term.children().enumerate() {
            let is_first = index == 0 && matches!(term, Term::LetValues(..));
            self.term(
                child,
                if is_first { MentionKind::Call } else { kind },
                frequency.of_child(term, child),
            );
        }
        self.is_sure = was_sure;
    }

    fn bind(&mut self, vars: &[Var]) {
        self.node.vars = vars.iter().map(|var| var.id as usize + 1).fold(self.node.vars, usize::max);
    }

    fn use_var(&mut self, var: Var, receiver: Option<(usize, usize)>) {
        let passed_on = &mut self.node.passed_on;
        if let Some(at) = passed_on.iter().position(|entry| self.params[entry.0].id == var.id) {
            match receiver {
                Some(receiver) => passed_on[at].1.push(receiver),
                None => drop(passed_on.swap_remove(at)),
            }
        }
    }

    fn mention(&mut self, global: Global, kind: MentionKind, frequency: f32) {
        if let Some(target) = self.program.bindings.get_index_of(&global) {
            self.node.mentions.push(Mention {
                target: target as u32,
                kind,
                frequency,
                is_sure: self.is_sure && kind != MentionKind::Value,
            });
        }
    }
}
