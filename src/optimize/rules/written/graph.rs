//! An e-graph of code as it is written in a rule, with a term standing where its one result is used.
//!
//! ```text
//! (let (t (call f x)) (get "n" t))   is   (get "n" (call f x))
//! ```

use egg::{Analysis, DidMerge, Id};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::{Global, Label, Lambda, Op, Program, SourcePos, Term, Text, Value, Var};
use crate::optimize::graph::language::{Ids, Mark, Node, Operator, Region};
use crate::optimize::rules::holes;

/// How deep inside the next statement a result's use is looked for.
const NESTING: usize = 48;
/// A named function this small is also matched as its lambda.
const SHOWN_NODES: usize = 40;

pub struct Written<'p> {
    pub egraph: egg::EGraph<Node, Behaviours<'p>>,
    /// By the number of a variable's node.
    pub vars: Vec<Var>,
    /// Where each class that was loaded first occurs.
    positions: FxHashMap<Id, SourcePos>,
    labels: u32,
}

pub struct Behaviours<'p> {
    /// `None` for the graph of a rule's side.
    pub program: Option<&'p Program>,
}

/// What running a class may do.
#[derive(Debug, Default)]
pub struct Behaviour {
    pub has_effect: bool,
    /// It may end in foreign code, which gives any number of results.
    pub is_untrimmed: bool,
    /// The labels outside it that it jumps to.
    pub exits: SmallVec<[Label; 2]>,
}

impl Analysis<Node> for Behaviours<'_> {
    type Data = Behaviour;

    fn make(egraph: &mut egg::EGraph<Node, Self>, node: &Node, _: Id) -> Behaviour {
        if matches!(node.op, Operator::Lambda(_)) {
            return Behaviour::default();
        }
        let is_foreign = |callee: Id| match (egraph.id_to_node(callee).op, egraph.analysis.program) {
            (Operator::Global(name), Some(all)) => {
                all.bindings.get(&name).is_some_and(|it| it.term().is_none())
            }
            _ => false,
        };
        let tails =
            node.split().0[usize::from(node.op == Operator::LetValues)..].iter().map(|&it| &egraph[it].data);
        let mut exits: SmallVec<_> = tails.clone().flat_map(|tail| tail.exits.iter().copied()).collect();
        match node.op {
            Operator::Jump(label) => exits.push(label),
            Operator::Join(label) | Operator::Loop(label, _) => exits.retain(|exit| *exit != label),
            _ => {}
        }
        exits.sort_unstable();
        exits.dedup();
        Behaviour {
            has_effect: matches!(
                node.op,
                Operator::Call | Operator::Op(_) | Operator::Fail | Operator::Jump(_)
            ) || node.children.iter().any(|&child| egraph[child].data.has_effect),
            is_untrimmed: match node.op {
                Operator::Op(op) => matches!(op, Op::LuaCall | Op::Write | Op::LuaAssign | Op::Store(_)),
                Operator::Call => is_foreign(node.children[0]),
                _ => tails.clone().any(|tail| tail.is_untrimmed),
            },
            exits,
        }
    }

    /// A class only gains members that stand for it, so what held of the first holds on.
    fn merge(&mut self, _: &mut Behaviour, _: Behaviour) -> DidMerge {
        DidMerge(false, false)
    }
}

/// Whether the member is there to be matched, and is never chosen.
pub fn is_only_shown(member: &Node) -> bool {
    member.op != Operator::Same && member.region != Region::default()
}

impl<'p> Written<'p> {
    pub fn new(program: Option<&'p Program>) -> Self {
        Written {
            egraph: egg::EGraph::new(Behaviours { program }),
            vars: Vec::new(),
            positions: FxHashMap::default(),
            labels: 0,
        }
    }

    fn add_at(&mut self, pos: SourcePos, op: Operator, children: &[Id]) -> Id {
        let class = self.add(op, children);
        if pos.is_known() && op != Operator::Values {
            self.positions.entry(class).or_insert(pos);
        }
        class
    }

    /// By the classes as they are now merged.
    pub fn positions(&self) -> FxHashMap<Id, SourcePos> {
        self.positions.iter().map(|(&class, &pos)| (self.egraph.find(class), pos)).collect()
    }

    pub fn add(&mut self, op: Operator, children: &[Id]) -> Id {
        match (op, children) {
            (Operator::Values, &[value]) if !self.is_rest(value) => value,
            _ => self.egraph.add(Node::new(op, children)),
        }
    }

    fn is_rest(&self, class: Id) -> bool {
        self.egraph.analysis.program.is_none()
            && matches!(self.egraph.id_to_node(class).op, Operator::Var(at) if holes::is_rest(self.vars[at as usize]))
    }

    pub fn fresh_var(&mut self, name: Option<Text>) -> Id {
        self.vars.push(Var::new(self.vars.len() as u32, name));
        self.add(Operator::Var(self.vars.len() as u32 - 1), &[])
    }

    pub fn fresh_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Adds a binding's term. A rule takes the partial applications of the `curried` functions to do nothing.
    pub fn add_term(&mut self, term: &Term, curried: &FxHashSet<Global>) -> Id {
        let mut loader = Loader::new(self, term, curried);
        let root = loader.term(term);
        for (class, function) in std::mem::take(&mut loader.functions) {
            let mut loader = Loader::new(self, &function.body, curried);
            let lambda = loader.lambda(function);
            self.show(class, lambda);
        }
        root
    }

    /// Adds a rule's side. Its parameters become the first variables, and only the reader's own lets are undone.
    pub fn add_side(&mut self, side: &Lambda) -> Id {
        let curried = FxHashSet::default();
        let mut loader = Loader::new(self, &side.body, &curried);
        loader.bind(&side.params);
        loader.term(&side.body)
    }

    fn show(&mut self, class: Id, form: Id) {
        let shown = Node { region: Region::unique(class), ..self.egraph.id_to_node(form).clone() };
        let shown = self.egraph.add(shown);
        self.egraph.union(class, shown);
    }
}

struct Loader<'a, 'p> {
    graph: &'a mut Written<'p>,
    curried: &'a FxHashSet<Global>,
    uses: FxHashMap<u32, u32>,
    vars: FxHashMap<u32, Id>,
    labels: FxHashMap<Label, Label>,
    /// The small functions that are passed by name.
    functions: Vec<(Id, &'p Lambda)>,
}

/// The outcome of looking for a variable, in the order of evaluation.
enum Search {
    /// The class, with the variable replaced.
    Found(Id),
    Passed,
    /// Something happens first.
    Blocked,
}

impl<'a, 'p> Loader<'a, 'p> {
    fn new(graph: &'a mut Written<'p>, term: &Term, curried: &'a FxHashSet<Global>) -> Self {
        let mut uses = FxHashMap::default();
        term.walk_values(&mut |value| {
            if let Value::Var(var) = value {
                *uses.entry(var.id).or_default() += 1;
            }
        });
        let (vars, labels) = (FxHashMap::default(), FxHashMap::default());
        Loader { graph, curried, uses, vars, labels, functions: Vec::new() }
    }

    fn bind(&mut self, vars: &[Var]) -> Ids {
        let classes: Ids = vars.iter().map(|var| self.graph.fresh_var(var.name)).collect();
        self.vars.extend(vars.iter().map(|var| var.id).zip(classes.iter().copied()));
        classes
    }

    fn label(&mut self, label: Label) -> Label {
        *self.labels.entry(label).or_insert_with(|| self.graph.fresh_label())
    }

    fn under(&mut self, op: Operator, vars: &[Var], body: &Term) -> Id {
        let mut children = self.bind(vars);
        children.insert(0, self.term(body));
        self.graph.add(op, &children)
    }

    fn lambda(&mut self, lambda: &Lambda) -> Id {
        self.under(Operator::Lambda(Mark::default()), &lambda.params, &lambda.body)
    }

    fn value(&mut self, value: &Value) -> Id {
        match value {
            Value::Var(var) => self.vars[&var.id],
            Value::Literal(literal) => self.graph.add(Operator::Literal(*literal), &[]),
            Value::Global(global) => self.graph.add(Operator::Global(*global), &[]),
            Value::Prim(prim, operands) => {
                let classes: Ids = operands.iter().map(|operand| self.value(operand)).collect();
                self.graph.add_at(SourcePos::of_operands(operands), Operator::Prim(*prim), &classes)
            }
            Value::Lambda(lambda) => self.lambda(lambda),
        }
    }

    fn term(&mut self, term: &Term) -> Id {
        let operands: Ids = term.operands().map(|operand| self.value(operand)).collect();
        let mut op = Operator::of_term(term).0;
        let (terms, binders): (Ids, Ids) = match term {
            Term::LetValues(vars, first, rest) => return self.let_values(vars, first, rest),
            Term::Case(_, arms, default) => {
                let arms = arms.iter().map(|arm| self.under(Operator::Arm(arm.ctor), &arm.fields, &arm.body));
                let mut branches: Ids = arms.collect();
                branches.extend(default.iter().map(|body| self.term(body)));
                (branches, Ids::new())
            }
            Term::Join(label, params, target, scope) => {
                op = Operator::Join(self.label(*label));
                let params = self.bind(params);
                (Ids::from_slice(&[self.term(target), self.term(scope)]), params)
            }
            Term::Loop(label, params, _, body) => {
                op = Operator::Loop(self.label(*label), Mark::default());
                let params = self.bind(params);
                (Ids::from_elem(self.term(body), 1), params)
            }
            Term::Jump(label, _) => return self.graph.add(Operator::Jump(self.labels[label]), &operands),
            Term::Call(_, arguments) => {
                arguments
                    .iter()
                    .zip(&operands[1..])
                    .for_each(|(value, &class)| self.note_function(value, class));
                Default::default()
            }
            _ => (term.children().map(|child| self.term(child)).collect(), Ids::new()),
        };
        self.graph.add_at(term.pos(), op, &[terms, binders, operands].concat())
    }

    fn note_function(&mut self, value: &Value, class: Id) {
        if let (Value::Global(name), Some(program)) = (value, self.graph.egraph.analysis.program)
            && let Some(function) = program.bindings.get(name).and_then(|binding| binding.function())
            && self.functions.iter().all(|known| known.0 != class)
            && function.body.size() <= SHOWN_NODES
        {
            self.functions.push((class, function));
        }
    }

    fn let_values(&mut self, vars: &[Var], first: &Term, rest: &Term) -> Id {
        let (first, binders) = (self.term(first), self.bind(vars));
        let rest = self.term(rest);
        let bound = self.graph.add(Operator::LetValues, &[&[first, rest], &binders[..]].concat());
        let is_side = self.graph.egraph.analysis.program.is_none();
        if let [var] = vars
            && self.uses.get(&var.id) == Some(&1)
            && (var.name.is_none() || !is_side)
            && let Search::Found(nested) = self.nest(rest, binders[0], first, NESTING)
        {
            if !is_side {
                self.graph.show(nested, bound);
            }
            return nested;
        }
        bound
    }

    /// Puts `term` in place of `var`, if nothing in `class` happens before that operand is needed.
    fn nest(&mut self, class: Id, var: Id, term: Id, depth: usize) -> Search {
        let mut node = self.graph.egraph.id_to_node(class).clone();
        let count = node.children.len();
        let first = match node.op {
            _ if depth == 0 => return Search::Blocked,
            Operator::LetValues => 0..1,
            Operator::Prim(prim) if prim.is_conditional() => 0..1,
            _ => count - node.binders_and_operands().1.len()..count,
        };
        for index in first {
            let child = node.children[index];
            let is_operand = child == var && node.op != Operator::LetValues;
            match if is_operand { Search::Found(term) } else { self.nest(child, var, term, depth - 1) } {
                Search::Found(replaced) => {
                    node.children[index] = replaced;
                    let pos = self.graph.positions.get(&class).copied().unwrap_or_default();
                    return Search::Found(self.graph.add_at(pos, node.op, &node.children));
                }
                Search::Blocked if node.op == Operator::Call && index == 0 && self.is_partial(child) => {}
                Search::Blocked => return Search::Blocked,
                Search::Passed => {}
            }
        }
        if node.op.is_value() { Search::Passed } else { Search::Blocked }
    }

    /// Whether a callee is a curried function, applied to values.
    fn is_partial(&self, callee: Id) -> bool {
        let egraph = &self.graph.egraph;
        match egraph.id_to_node(callee) {
            Node { op: Operator::Call, children, .. } => {
                children[1..].iter().all(|&it| !egraph[it].data.has_effect) && self.is_partial(children[0])
            }
            node => matches!(node.op, Operator::Global(name) if self.curried.contains(&name)),
        }
    }
}
