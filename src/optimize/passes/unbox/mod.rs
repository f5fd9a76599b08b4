//! Workers that take and return fields instead of records and constructors.
//!
//! ```text
//! (let (m (call find k)) REST)   =>   (let ((found x) (call find k)) (m (select found (new Just x) (new Nothing))) REST)
//! ```
//!
//! Every sender reads its value apart and every receiver builds it again. The e-graph then cancels each
//! building against the reads that follow it.

pub mod signatures;
pub mod usage;
pub mod webs;

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use self::webs::Unboxing;
use crate::ir::{Binding, Body, Global, Label, Literal, Prim, Program, Term, Value, Var, VarSupply};
use crate::optimize::analysis::call_graph::CallGraph;
use crate::optimize::analysis::contents::Contents;
use crate::optimize::analysis::shape::Shape;
use crate::optimize::extract::room::Room;
use crate::optimize::rewrite::specialise::workers::Workers;
use crate::optimize::{Round, names};

type Shapes = Vec<Option<Shape>>;

/// How a function is now called.
struct Signature {
    worker: Global,
    params: Shapes,
    results: Shapes,
}

/// Returns the bindings that it has changed or added. The signatures of those that are `is_pinned` stay.
/// `contents` is the analysis, if that has been made already.
pub fn unbox(
    program: &mut Program,
    graph: &CallGraph,
    contents: Option<Contents>,
    is_pinned: &dyn Fn(Global) -> bool,
    workers: &mut Workers,
    round: Round,
    room: &mut Room,
) -> Vec<Global> {
    let Unboxing { vars, results } = {
        let contents = LazyCell::new(|| contents.unwrap_or_else(|| Contents::of(program, graph, workers)));
        webs::analyse(program, graph, round.trust, &contents, is_pinned, room)
    };

    let mut signatures: FxHashMap<Global, Signature> = FxHashMap::default();
    let mut is_affected: Vec<bool> = vars.iter().map(|vars| !vars.is_empty()).collect();
    for (index, (&name, binding)) in program.bindings.iter().enumerate() {
        let Some(function) = binding.function() else { continue };
        let params: Shapes =
            function.params.iter().map(|param| vars[index].get(&param.id).copied()).collect();
        if params.iter().chain(&results[index]).any(Option::is_some) {
            let worker =
                if graph.nodes[index].escapes { names::provisional(name, None, (name, round)) } else { name };
            signatures.insert(name, Signature { worker, params, results: results[index].clone() });
            is_affected[index] = true;
            graph.nodes[index].users.iter().for_each(|&user| is_affected[user as usize] = true);
        }
    }

    workers.retain(|function| !signatures.contains_key(&function));

    let (mut changed, mut added) = (Vec::new(), Vec::new());
    for (index, (&name, binding)) in
        program.bindings.iter_mut().enumerate().filter(|entry| is_affected[entry.0])
    {
        let own = signatures.get(&name);
        let rewrite = |binding: &mut Binding, shapes: &FxHashMap<u32, Shape>, results: &[Option<Shape>]| {
            let Some(supply) = binding.term().map(VarSupply::after) else { return };
            let mut rewriter = Rewriter {
                shapes,
                signatures: &signatures,
                supply,
                parts: FxHashMap::default(),
                labels: FxHashMap::default(),
            };
            if let Some(function) = binding.function_mut() {
                rewriter.bind(&mut function.params, &mut function.body, results);
            } else if let Some(term) = binding.term_mut() {
                rewriter.term(term, &[]);
            }
        };
        let params = binding.function().map(|function| function.params.clone()).unwrap_or_default();
        rewrite(binding, &vars[index], own.map_or(&[], |own| &own.results));
        changed.push(name);
        // Whoever holds the function as a value gets a wrapper of the old signature.
        if let Some(worker) = own.map(|own| own.worker).filter(|&worker| worker != name) {
            let call = Term::Call(Value::Global(name), params.iter().copied().map(Value::Var).collect());
            let body =
                std::mem::replace(&mut binding.body, Body::Term(Term::value(Value::lambda(params, call))));
            rewrite(binding, &FxHashMap::default(), &[]);
            added.push((worker, Binding::new(body)));
            changed.push(worker);
        }
    }
    program.bindings.extend(added);
    changed
}

struct Rewriter<'a> {
    shapes: &'a FxHashMap<u32, Shape>,
    signatures: &'a FxHashMap<Global, Signature>,
    supply: VarSupply,
    /// The variables that now hold each unboxed variable's parts.
    parts: FxHashMap<u32, Vec<Var>>,
    labels: FxHashMap<Label, Shapes>,
}

fn is_boxed(shapes: &[Option<Shape>]) -> bool {
    shapes.iter().all(Option::is_none)
}

impl Rewriter<'_> {
    fn shapes_of(&self, vars: &[Var]) -> Shapes {
        vars.iter().map(|var| self.shapes.get(&var.id).copied()).collect()
    }

    /// Replaces the unboxed ones among `vars` by their parts, and rewrites `body`, in which they are bound.
    fn bind(&mut self, vars: &mut Vec<Var>, body: &mut Term, results: &[Option<Shape>]) {
        let shapes = self.shapes_of(vars);
        let rebuilt = self.receive(vars, &shapes);
        self.term(body, results);
        prefix(rebuilt, body);
    }

    /// Returns the bindings that build the original variables again.
    fn receive(&mut self, vars: &mut Vec<Var>, shapes: &[Option<Shape>]) -> Vec<(Var, Value)> {
        let mut rebuilt = Vec::new();
        for (var, shape) in std::mem::take(vars).into_iter().zip(shapes) {
            let Some(shape) = *shape else {
                vars.push(var);
                continue;
            };
            let name = |index: usize| {
                if let Shape::Record(labels) = shape { Some(labels.as_slice()[index]) } else { None }
            };
            let parts: Vec<Var> = (0..shape.width()).map(|index| self.supply.var(name(index))).collect();
            vars.extend(&parts);
            rebuilt.push((var, build(shape, &parts)));
            self.parts.insert(var.id, parts);
        }
        rebuilt
    }

    /// Replaces the unboxed ones among `values` by their parts. Returns the bindings that those need.
    fn send(&mut self, values: &mut Vec<Value>, shapes: &[Option<Shape>]) -> Vec<(Var, Value)> {
        let mut wholes = Vec::new();
        for (position, value) in std::mem::take(values).into_iter().enumerate() {
            match (shapes.get(position).copied().flatten(), value) {
                (None, value) => values.push(value),
                (Some(shape), Value::Literal(Literal::Nil)) => {
                    values.resize(values.len() + shape.width(), Value::Literal(Literal::Nil))
                }
                (Some(_), Value::Var(var)) if let Some(parts) = self.parts.get(&var.id) => {
                    values.extend(parts.iter().copied().map(Value::Var))
                }
                (Some(shape), value) => {
                    let whole = self.supply.var(None);
                    values.extend(
                        shape.reads().into_iter().map(|read| Value::Prim(read, vec![Value::Var(whole)])),
                    );
                    wholes.push((whole, value));
                }
            }
        }
        wholes
    }

    fn term(&mut self, term: &mut Term, results: &[Option<Shape>]) {
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    self.term(&mut lambda.body, &[]);
                }
            });
        }
        let wholes = match term {
            Term::Values(values) => self.send(values, results),
            Term::Jump(label, values) => self.send(values, &self.labels[label].clone()),
            Term::LetValues(vars, first, rest) => {
                self.term(first, &self.shapes_of(vars));
                return self.bind(vars, rest, results);
            }
            Term::Join(label, params, target, scope) => {
                self.labels.insert(*label, self.shapes_of(params));
                self.term(scope, results);
                return self.bind(params, target, results);
            }
            Term::Loop(label, params, values, body) => {
                let shapes = self.shapes_of(params);
                let wholes = self.send(values, &shapes);
                self.labels.insert(*label, shapes);
                self.bind(params, body, results);
                wholes
            }
            Term::Call(Value::Global(callee), arguments)
                if let Some(signature) =
                    self.signatures.get(callee).filter(|it| it.params.len() == arguments.len()) =>
            {
                *callee = signature.worker.at(callee.1);
                let wholes = self.send(arguments, &signature.params);
                self.convert(term, &signature.results, results);
                wholes
            }
            Term::Call(..) | Term::Op(..) => return self.convert(term, &[], results),
            Term::If(..) | Term::Case(..) | Term::Fail(..) => {
                return term.children_mut().for_each(|child| self.term(child, results));
            }
        };
        prefix(wholes, term);
    }

    /// Makes a term whose results have the shapes `given` produce the shapes `wanted`.
    fn convert(&mut self, term: &mut Term, given: &[Option<Shape>], wanted: &[Option<Shape>]) {
        if given == wanted || is_boxed(given) && is_boxed(wanted) {
            return;
        }
        let mut given = given.to_vec();
        given.resize(given.len().max(wanted.len()), None);
        let mut vars: Vec<Var> = given.iter().map(|_| self.supply.var(None)).collect();
        let mut values = vars.iter().copied().map(Value::Var).collect();
        let mut bindings = self.receive(&mut vars, &given);
        bindings.extend(self.send(&mut values, wanted));
        let mut rest = Term::Values(values);
        prefix(bindings, &mut rest);
        *term = Term::bind(vars, term.take(), rest);
    }
}

fn prefix(bindings: Vec<(Var, Value)>, term: &mut Term) {
    term.precede(bindings.into_iter().map(|(var, value)| (Some(var), Term::value(value))));
}

fn build(shape: Shape, parts: &[Var]) -> Value {
    let mut parts: Vec<Value> = parts.iter().copied().map(Value::Var).collect();
    let data = match shape {
        Shape::Record(labels) => return Value::Prim(Prim::Record(labels), parts),
        Shape::Data(data) => data,
    };
    let built: Vec<Value> = data
        .constructors()
        .rev()
        .map(|ctor| Value::Prim(Prim::Construct(ctor), parts.split_off(parts.len() - ctor.arity())))
        .collect();
    let select = |otherwise, this| {
        Value::Prim(Prim::Select, parts.pop().into_iter().chain([this, otherwise]).collect())
    };
    built.into_iter().reduce(select).expect("a type that is built has a constructor")
}
