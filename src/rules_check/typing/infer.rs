//! Infers the types of bindings, and of a rule's sides, from what their code does.
//!
//! `mirror` takes a `Node` apart and calls itself on the first and the third field, so those are trees again.

use std::cell::OnceCell;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use super::graph::{Clue, Graph, Node, Origin, Scalar, Type, fields_of};
use crate::ir::{Ctor, Global, Label, Lambda, Literal, Op, Prim, Program, Term, Text, Value, Var};

/// The type of a binding. Each use takes a copy.
#[derive(Clone)]
pub struct Scheme {
    pub graph: Graph,
    pub root: Type,
}

/// The types of a program's bindings, each inferred when it is first asked for.
pub struct Schemes<'a> {
    program: &'a Program,
    /// The bindings that call each other, with their types.
    groups: Vec<(Vec<Global>, OnceCell<Vec<Scheme>>)>,
    /// Each binding's group, and its place in that.
    places: FxHashMap<Global, (usize, usize)>,
}

impl<'a> Schemes<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut mentions = DiGraphMap::<Global, ()>::new();
        for (&name, binding) in &program.bindings {
            mentions.add_node(name);
            binding.for_each_global(&mut |other| _ = mentions.add_edge(name, other, ()));
        }
        let groups = tarjan_scc(&mentions);
        let places = groups.iter().enumerate().flat_map(|(group, members)| {
            members.iter().enumerate().map(move |(place, &member)| (member, (group, place)))
        });
        let places = places.collect();
        Schemes {
            program,
            places,
            groups: groups.into_iter().map(|group| (group, OnceCell::new())).collect(),
        }
    }

    pub fn of(&self, name: Global) -> Option<&Scheme> {
        let &(group, place) = self.places.get(&name)?;
        let (members, schemes) = &self.groups[group];
        Some(&schemes.get_or_init(|| self.infer(members))[place])
    }

    pub fn instantiate(&self, name: Global, graph: &mut Graph) -> Type {
        let Some(scheme) = self.of(name) else { return graph.unknown() };
        let ty = graph.import(&scheme.graph, scheme.root);
        self.restore_sets(name, graph, ty);
        ty
    }

    /// A Set is a Map to Unit under a newtype, and most of its functions do not show that. If `name` is one of
    /// them, the Maps in `ty` become Sets.
    pub fn restore_sets(&self, name: Global, graph: &mut Graph, ty: Type) {
        const SINGLETON: &str = "Data.Set.singleton";
        let name = name.0.as_bytes();
        if !name.starts_with(b"Data.Set.") || name == SINGLETON.as_bytes() {
            return;
        }
        let Some(scheme) = self.of(Global::new(SINGLETON)) else { return };
        let set = scheme.graph.uncurried(scheme.root).1;
        let (Node::Data(map, fields), unit) = (scheme.graph.node(set), Node::Unknown(Clue::Unit)) else {
            return;
        };
        let Some(value) = fields.iter().position(|&field| *scheme.graph.node(field) == unit) else { return };
        for part in graph.reachable(&[ty]) {
            if let Node::Data(data, fields) = graph.node(part)
                && data == map
            {
                graph.require(fields[value], unit.clone());
            }
        }
    }

    fn infer(&self, members: &[Global]) -> Vec<Scheme> {
        let mut graph = Graph::default();
        let group: FxHashMap<Global, Type> = members.iter().map(|&name| (name, graph.unknown())).collect();
        for name in members {
            if let Some(term) = self.program.bindings.get(name).and_then(|binding| binding.term()) {
                let ty = Inference::new(self, &mut graph, &group, Origin::Program).term(term);
                graph.unify(group[name], ty);
            }
        }
        let scheme = |name| {
            let mut own = Graph::default();
            Scheme { root: own.import(&graph, group[name]), graph: own }
        };
        members.iter().map(scheme).collect()
    }

    /// The type of one side of a rule, as a function of the rule's variables.
    pub fn side(&self, side: &Lambda, graph: &mut Graph) -> Type {
        Inference::new(self, graph, &FxHashMap::default(), Origin::Rule).lambda(side)
    }
}

/// The inference of one binding, or of one side.
struct Inference<'a> {
    schemes: &'a Schemes<'a>,
    graph: &'a mut Graph,
    group: &'a FxHashMap<Global, Type>,
    origin: Origin,
    vars: FxHashMap<u32, Type>,
    labels: FxHashMap<Label, Vec<Type>>,
}

impl<'a> Inference<'a> {
    fn new(
        schemes: &'a Schemes<'a>,
        graph: &'a mut Graph,
        group: &'a FxHashMap<Global, Type>,
        origin: Origin,
    ) -> Self {
        Inference { schemes, graph, group, origin, vars: FxHashMap::default(), labels: FxHashMap::default() }
    }

    fn var(&mut self, var: Var) -> Type {
        *self.vars.entry(var.id).or_insert_with(|| self.graph.unknown())
    }

    fn vars(&mut self, vars: &[Var]) -> Vec<Type> {
        vars.iter().map(|&var| self.var(var)).collect()
    }

    fn unify_each(&mut self, first: &[Type], second: &[Type]) {
        first.iter().zip(second).for_each(|(&a, &b)| _ = self.graph.unify(a, b));
    }

    /// The one type of all of `types`.
    fn same(&mut self, types: &[Type]) -> Type {
        let common = self.graph.unknown();
        types.iter().for_each(|&ty| _ = self.graph.unify(common, ty));
        common
    }

    fn all(&mut self, types: &[Type], node: Node) {
        types.iter().for_each(|&ty| self.graph.require(ty, node.clone()));
    }

    fn results(&mut self, types: Vec<Type>) -> Type {
        if let [only] = types[..] { only } else { self.graph.add(Node::Values(types)) }
    }

    fn lambda(&mut self, lambda: &Lambda) -> Type {
        let (params, result) = (self.vars(&lambda.params), self.term(&lambda.body));
        for (var, &ty) in lambda.params.iter().zip(&params) {
            // purs names the parameters that it adds `dict`, `dictOrd`, and so on.
            let is_named_so = var.name.is_some_and(|name| name.as_bytes().starts_with(b"dict"));
            if is_named_so && matches!(self.graph.node(ty), Node::Record(..)) {
                self.graph.require(ty, Node::Record([].into(), Origin::Dictionary));
            }
        }
        self.graph.add(Node::Function(params, result))
    }

    fn term(&mut self, term: &Term) -> Type {
        let operands: Vec<Type> = term.operands().map(|value| self.value(value)).collect();
        match term {
            Term::Values(_) => return self.results(operands),
            Term::Call(..) => return self.call(&operands),
            Term::Op(op, values) => return self.op(*op, values, &operands),
            Term::LetValues(vars, first, rest) => {
                let (bound, first) = (self.vars(vars), self.term(first));
                match self.graph.node(first).clone() {
                    Node::Values(results) => self.unify_each(&bound, &results),
                    _ if bound.len() > 1 => self.graph.require(first, Node::Values(bound)),
                    _ => self.unify_each(&bound, &[first]),
                }
                return self.term(rest);
            }
            Term::If(..) => self.all(&operands, Node::Scalar(Scalar::Boolean)),
            Term::Case(_, arms, _) => {
                for arm in arms {
                    let (fields, bound) = (self.fields(arm.ctor, operands[0]), self.vars(&arm.fields));
                    self.unify_each(&bound, &fields);
                }
            }
            Term::Join(label, params, ..) | Term::Loop(label, params, ..) => {
                let params = self.vars(params);
                self.unify_each(&params, &operands);
                self.labels.insert(*label, params);
            }
            Term::Jump(label, _) => {
                self.unify_each(&self.labels.get(label).cloned().unwrap_or_default(), &operands);
            }
            Term::Fail(..) => {}
        }
        let branches: Vec<Type> = term.children().map(|child| self.term(child)).collect();
        self.same(&branches)
    }

    fn call(&mut self, operands: &[Type]) -> Type {
        let result = self.graph.unknown();
        if let Some((&callee, arguments)) = operands.split_first() {
            self.graph.require(callee, Node::Function(arguments.to_vec(), result));
        }
        result
    }

    fn op(&mut self, op: Op, values: &[Value], operands: &[Type]) -> Type {
        match (op, operands) {
            // What is coerced is nearly always a newtype, which is erased.
            (Op::Pin | Op::Coerce, _) => self.same(operands),
            (Op::LuaCall, _) => self.call(operands),
            (Op::NewTable(labels), [_, ..]) => self.record(labels.as_slice(), operands),
            (Op::NewArray, [_, ..]) => self.prim(Prim::Array, operands),
            (Op::Read | Op::LuaIndex | Op::Write | Op::LuaAssign, &[table, key, ref stored @ ..]) => {
                let element = self.same(stored);
                match values[1] {
                    Value::Literal(Literal::String(label)) => {
                        _ = self.with_fields(table, &[label], &[element])
                    }
                    _ if *self.graph.node(key) == Node::Scalar(Scalar::String) => {}
                    _ => self.graph.require(table, Node::Array(element)),
                }
                if stored.is_empty() { element } else { self.graph.unknown() }
            }
            (Op::Length | Op::LuaLength, _) => {
                self.all(operands, Node::Unknown(Clue::HasLength));
                self.graph.add(Node::Scalar(Scalar::Int))
            }
            (Op::LuaMod, _) => self.prim(Prim::Sub, operands),
            (Op::Force(name), _) => self.value(&Value::Global(name)),
            _ => self.graph.unknown(),
        }
    }

    fn value(&mut self, value: &Value) -> Type {
        match value {
            Value::Var(var) => self.var(*var),
            Value::Literal(literal) => self.graph.add(match literal {
                Literal::Nil => Node::Unknown(Clue::None),
                Literal::Unit => Node::Unknown(Clue::Unit),
                Literal::Boolean(_) => Node::Scalar(Scalar::Boolean),
                Literal::Int(_) => Node::Scalar(Scalar::Int),
                Literal::Number(_) => Node::Scalar(Scalar::Number),
                Literal::String(_) => Node::Scalar(Scalar::String),
            }),
            Value::Global(name) => {
                self.group.get(name).copied().unwrap_or_else(|| self.schemes.instantiate(*name, self.graph))
            }
            Value::Prim(prim, values) => {
                let operands: Vec<Type> = values.iter().map(|value| self.value(value)).collect();
                // Lua FFI compares anything with nil, which says nothing of its type.
                let tests_nil = *prim == Prim::Eq && values.contains(&Value::Literal(Literal::Nil));
                self.prim(*prim, if tests_nil { &[] } else { &operands })
            }
            Value::Lambda(lambda) => self.lambda(lambda),
        }
    }

    /// Makes `ty` the constructor's type, and gives the types of its fields.
    fn fields(&mut self, ctor: Ctor, ty: Type) -> Vec<Type> {
        if let Node::Data(data, all) = self.graph.node(ty)
            && *data == ctor.data
        {
            return fields_of(ctor, all).to_vec();
        }
        let count = ctor.data.ctors.iter().map(|each| each.arity).sum();
        let all: Vec<Type> = (0..count).map(|_| self.graph.unknown()).collect();
        self.graph.require(ty, Node::Data(ctor.data, all.clone()));
        fields_of(ctor, &all).to_vec()
    }

    fn record(&mut self, labels: &[Text], fields: &[Type]) -> Type {
        self.graph
            .add(Node::Record(labels.iter().copied().zip(fields.iter().copied()).collect(), self.origin))
    }

    fn with_fields(&mut self, record: Type, labels: &[Text], fields: &[Type]) -> Type {
        let required = self.record(labels, fields);
        self.same(&[record, required])
    }

    fn prim(&mut self, prim: Prim, operands: &[Type]) -> Type {
        use Prim::*;
        let result = if prim.is_test() { Node::Scalar(Scalar::Boolean) } else { Node::Unknown(Clue::None) };
        let result = self.graph.add(result);
        let any_scalar =
            |clue| Node::Unknown(if self.origin == Origin::Rule { Clue::AnyScalar } else { clue });
        let (compared, tested, stored) =
            (any_scalar(Clue::Compared), any_scalar(Clue::Tested), any_scalar(Clue::None));
        let scalar = Node::Scalar;
        match (prim, operands) {
            (Construct(ctor), _) => {
                let fields = self.fields(ctor, result);
                self.unify_each(&fields, operands);
            }
            (Is(ctor), &[subject]) => _ = self.fields(ctor, subject),
            (Field(ctor, index), &[subject]) => return self.fields(ctor, subject)[index as usize],
            (Record(labels), _) => return self.record(labels.as_slice(), operands),
            (Get(label), &[record]) => _ = self.with_fields(record, &[label], &[result]),
            (Set(labels), [record, fields @ ..]) => {
                return self.with_fields(*record, labels.as_slice(), fields);
            }
            (Delete(label), &[record]) => {
                let field = self.graph.unknown();
                self.with_fields(record, &[label], &[field]);
            }
            (RecordGet | RecordHas | RecordSet | RecordDelete, &[record, label, ..]) => {
                self.with_fields(record, &[], &[]);
                self.all(&[label], scalar(Scalar::String));
            }
            (RecordUnion, _) => operands.iter().for_each(|&record| _ = self.with_fields(record, &[], &[])),
            (Array, _) => {
                let element = self.same(operands);
                self.graph.require(result, Node::Array(element));
            }
            (Eq, _) => {
                let both = self.same(operands);
                self.graph.require(both, compared);
            }
            (Truthy, _) => self.all(operands, tested),
            (Select, [test, choices @ ..]) => {
                self.all(&[*test], scalar(Scalar::Boolean));
                self.all(choices, stored);
                return self.same(choices);
            }
            (CharCode, _) => {
                self.all(operands, scalar(Scalar::Char));
                self.graph.require(result, scalar(Scalar::Int));
            }
            (Float, _) => self.all(&[operands, &[result]].concat(), scalar(Scalar::Number)),
            (NonNil | Loaded, _) => {
                self.all(operands, stored);
                return self.same(operands);
            }
            (Not | And | Or, _) => self.all(operands, scalar(Scalar::Boolean)),
            (Add | Sub | Mul | Div | Pow | Neg | Lt | Le, _) => {
                let number = self.same(operands);
                self.graph.require(number, Node::Unknown(Clue::Numeric));
                match prim {
                    Div | Pow => self.graph.require(result, scalar(Scalar::Number)),
                    Lt | Le => {}
                    _ => return number,
                }
            }
            (Concat, _) => {
                self.all(operands, Node::Unknown(Clue::Text));
                self.graph.require(result, scalar(Scalar::String));
            }
            (StringAppend | StringWellFormed | StringLt, _) => {
                self.all(operands, scalar(Scalar::String));
                self.graph.require(result, scalar(Scalar::String));
            }
            _ if prim.takes_ints() => {
                self.all(operands, scalar(Scalar::Int));
                let gives = match prim {
                    IntToNumber => Scalar::Number,
                    IntShow => Scalar::String,
                    _ => Scalar::Int,
                };
                self.graph.require(result, scalar(gives));
            }
            _ => {}
        }
        result
    }
}
