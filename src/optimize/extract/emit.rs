//! Writes the chosen nodes out as a term, with fresh binders.

use egg::Id;
use rustc_hash::FxHashMap;

use super::liveness::Liveness;
use super::placement::{Placed, Placer};
use super::points::Point;
use super::room::Room;
use super::view::View;
use crate::ir::{Arm, Label, Op, SourcePos, Term, Value, Var, VarSupply};
use crate::optimize::build::library::Library;
use crate::optimize::graph::language::{Mark, Operator};
use crate::optimize::graph::positions::{Inlined, Seat};
use crate::optimize::rules::Native;

/// The term, and how often the rules of extraction fired.
pub fn term(view: &View, library: &Library, room: &mut Room) -> (Term, Vec<(Native, u32)>) {
    let liveness = Liveness::new(view, library);
    let mut placer = Placer::new(view, &liveness, library.terms, room);
    let root = placer.function(view.root, Mark::default());
    let mut emitter = Emitter {
        view,
        library,
        functions: &placer.functions,
        supply: VarSupply::default(),
        vars: vec![None; view.classes()],
        function: 0,
        labels: FxHashMap::default(),
        cancelled: 0,
        last: (Inlined::default(), SourcePos::UNKNOWN),
    };
    let term = emitter.point(&root.points, 0);
    (term, vec![(Native::DeadLet, placer.dropped), (Native::TailLet, emitter.cancelled)])
}

struct Emitter<'a, 'g, 'p> {
    view: &'a View<'g>,
    library: &'a Library<'p>,
    functions: &'a FxHashMap<Id, Placed>,
    supply: VarSupply,
    /// By class: the variable in scope that holds it, and the depth of the function that may use it.
    vars: Vec<Option<(Var, u32)>>,
    function: u32,
    labels: FxHashMap<Label, Label>,
    cancelled: u32,
    /// The position that was linked last. It serves the nodes that have none, too.
    last: (Inlined, SourcePos),
}

impl Emitter<'_, '_, '_> {
    fn link(&mut self, position: Inlined) -> SourcePos {
        if position.is_known() && !position.is(self.last.0) {
            self.last = (position, position.linked());
        }
        self.last.1
    }

    fn position_of_point(&mut self, points: &[Point], index: usize) -> SourcePos {
        if !self.view.graph.positions.is_in_use() {
            return SourcePos::UNKNOWN;
        }
        let mut parent = &points[points[index].parent];
        let is_bound = parent.op == Operator::LetValues && parent.children[0] == index;
        if let Operator::Arm(_) = parent.op {
            parent = &points[parent.parent];
        }
        self.link(
            self.view.graph.positions.of_term(Seat { parent: parent.class, is_bound }, points[index].class),
        )
    }

    fn bind(&mut self, class: Id) -> Var {
        let var = self.supply.var(self.view.names.get(&class).copied());
        let var = Var { pos: self.link(self.view.graph.positions.of(class)), ..var };
        self.vars[usize::from(class)] = Some((var, self.function));
        var
    }

    fn bind_all(&mut self, classes: &[Id]) -> Vec<Var> {
        classes.iter().map(|&class| self.bind(class)).collect()
    }

    fn label(&mut self, label: Label) -> Label {
        let fresh = self.supply.label();
        self.labels.insert(label, fresh);
        fresh
    }

    /// Runs `body` with the point's values bound, and puts their bindings in front of its term.
    fn with_lets(&mut self, point: &Point, body: impl FnOnce(&mut Self) -> Term) -> Term {
        let mut lets = Vec::with_capacity(point.lets.len());
        for &value in point.lets.iter().rev() {
            let node = self.view.node(value);
            let first = match node.op {
                Operator::Apply => {
                    let pos = self.link(self.view.graph.positions.of(value));
                    Term::Call(self.value(node.children[0]).at(pos), self.operands(&node.children[1..], pos))
                }
                Operator::Forced(global) => Term::Op(Op::Force(global), Vec::new()),
                _ => Term::value(self.expression(value)),
            };
            let hidden = self.vars[usize::from(value)];
            lets.push((value, hidden, self.bind(value), first));
        }
        let body = body(self);
        lets.into_iter().rev().fold(body, |rest, (value, hidden, var, first)| {
            self.vars[usize::from(value)] = hidden;
            self.let_values(vec![var], first, rest)
        })
    }

    fn point(&mut self, points: &[Point], index: usize) -> Term {
        self.with_lets(&points[index], |emitter| emitter.node(points, index))
    }

    fn node(&mut self, points: &[Point], index: usize) -> Term {
        let (point, pos) = (&points[index], self.position_of_point(points, index));
        let mut operands = self.operands(&point.operands, pos);
        let child = |emitter: &mut Self, index: usize| Box::new(emitter.point(points, point.children[index]));
        match point.op {
            Operator::Values => Term::Values(operands),
            Operator::Call => Term::Call(operands.remove(0), operands),
            Operator::Op(op) => Term::Op(op, operands),
            Operator::Fail => Term::Fail(operands.remove(0), pos),
            Operator::Jump(label) => Term::Jump(self.labels[&label], operands),
            Operator::If => Term::If(operands.remove(0), child(self, 0), child(self, 1)),
            Operator::LetValues => {
                let first = child(self, 0);
                let vars = self.bind_all(&point.binders);
                let rest = child(self, 1);
                self.let_values(vars, *first, *rest)
            }
            Operator::Join(_) if point.children.len() == 1 => *child(self, 0),
            Operator::Join(label) => {
                let (label, scope) = (self.label(label), child(self, 0));
                Term::Join(label, self.bind_all(&point.binders), child(self, 1), scope)
            }
            Operator::Loop(label, _) => {
                Term::Loop(self.label(label), self.bind_all(&point.binders), operands, child(self, 0))
            }
            Operator::Case => {
                let (mut arms, mut default) = (Vec::new(), None);
                for (index, &branch) in point.children.iter().enumerate() {
                    let arm = &points[branch];
                    if let Operator::Arm(ctor) = arm.op {
                        arms.push(Arm {
                            ctor,
                            fields: self.bind_all(&arm.binders),
                            body: self.point(points, arm.children[0]),
                        });
                    } else {
                        default = Some(child(self, index));
                    }
                }
                Term::Case(operands.remove(0), arms, default)
            }
            op => unreachable!("{op:?} is not a term"),
        }
    }

    fn let_values(&mut self, vars: Vec<Var>, first: Term, rest: Term) -> Term {
        // Foreign code may give any number of results, which the binding trims.
        let has_exact_results = match &first {
            Term::Op(op, _) => !matches!(op, Op::LuaCall | Op::Write | Op::LuaAssign | Op::Store(_)),
            Term::Call(Value::Global(callee), _) => {
                self.library.find(*callee).is_none_or(|found| found.1.term().is_some())
            }
            _ => true,
        };
        let is_var = |(value, &var): (&Value, &Var)| *value == Value::Var(var);
        let is_returned = match &rest {
            Term::Values(values) => values.len() == vars.len() && values.iter().zip(&vars).all(is_var),
            _ => false,
        };
        if is_returned && has_exact_results && !vars.is_empty() && self.library.allows(Native::TailLet) {
            self.cancelled += 1;
            return first;
        }
        Term::bind(vars, first, rest)
    }

    /// The operands of an operation at `pos`.
    fn operands(&mut self, classes: &[Id], pos: SourcePos) -> Vec<Value> {
        classes.iter().map(|&class| self.value(class).at(pos)).collect()
    }

    fn value(&mut self, class: Id) -> Value {
        match self.vars[usize::from(class)] {
            Some((var, function)) if function == self.function || self.view.node(class).op.is_leaf() => {
                Value::Var(var)
            }
            _ => self.expression(class),
        }
    }

    fn expression(&mut self, class: Id) -> Value {
        let node = self.view.node(class);
        match node.op {
            Operator::Literal(literal) => Value::Literal(literal),
            Operator::Global(global) => Value::Global(global),
            Operator::Prim(prim) => {
                let pos = self.link(self.view.graph.positions.of(class));
                Value::Prim(prim, self.operands(&node.children, pos))
            }
            Operator::Lambda(_) => {
                let function = &self.functions[&class];
                self.share(&function.imports, self.function + 1);
                let params = self.bind_all(&node.children[1..]);
                let body = self.point(&function.points, 0);
                self.share(&function.imports, self.function - 1);
                Value::lambda(params, body)
            }
            op => unreachable!("{op:?} is used outside its scope"),
        }
    }

    /// Moves into or out of a lambda, together with the values that it imports.
    fn share(&mut self, imports: &[Id], function: u32) {
        self.function = function;
        for &import in imports {
            if let Some(entry) = &mut self.vars[usize::from(import)] {
                entry.1 = function;
            }
        }
    }
}
