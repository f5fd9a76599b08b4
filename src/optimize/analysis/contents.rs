//! Finds the places that only ever hold values of one shape, by following values through the whole program: calls,
//! closures, fields, arrays and coercions. The IR has no types, and this stands in for them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::call_graph::CallGraph;
use super::places::{Made, Part, Place, Places};
use super::shape::Shape;
use super::webs::{Typing, Webs};
use crate::ir::{
    Binding, Body, Elements, Global, Label, Labels, Literal, Op, Prim, Program, Term, Value, Var,
};
use crate::optimize::rewrite::specialise::workers::{Application, Workers};

pub struct Contents {
    places: Places,
    /// By binding, then by variable.
    vars: Vec<Vec<Option<Place>>>,
    /// By address: the record that each update copies, and the table of each read.
    updates: FxHashMap<usize, Place>,
    reads: FxHashMap<usize, Place>,
}

impl Contents {
    pub fn of(program: &Program, graph: &CallGraph, workers: &Workers) -> Contents {
        let mut scan = Scan::new(program, graph, None);
        graph.open.iter().for_each(|&global| scan.expose(global));
        (0..program.bindings.len()).for_each(|index| scan.binding(index));
        workers.equations().for_each(|(application, worker)| scan.stand_in(application, worker));
        scan.finish()
    }

    /// The same scan, in which each mention of a binding has its own copy of that binding's places.
    pub(super) fn of_functions(program: &Program, graph: &CallGraph, pinned: &[Global]) -> Webs {
        let mut scan = Scan::new(program, graph, Some(Typing::new(program)));
        for group in graph.groups() {
            group.iter().for_each(|&index| scan.binding(index as usize));
            let typing = scan.typing.as_mut().expect("it was given");
            typing.generalise(program, group, &scan.globals, &mut scan.contents.places);
        }
        program.entry.globals().into_iter().for_each(|global| scan.expose(global));
        let Scan { contents: Contents { mut places, vars, .. }, globals, typing, .. } = scan;
        for index in pinned.iter().filter_map(|global| program.bindings.get_index_of(global)) {
            places.fix_conventions(globals[index]);
        }
        typing.expect("it was given").finish(program, &places, &globals, vars)
    }

    /// The shape of every value that the variable can hold.
    pub fn of_var(&self, binding: usize, var: u32) -> Option<Shape> {
        self.shape(self.vars[binding][var as usize]?)
    }

    /// The shape of the record that this `Prim::Set` of the analysed program copies.
    pub fn of_updated(&self, update: &Value) -> Option<Shape> {
        self.shape(*self.updates.get(&std::ptr::from_ref(update).addr())?)
    }

    /// Whether no call can change what this read of the analysed program gives.
    pub fn is_steady(&self, read: &Term) -> bool {
        self.reads.get(&std::ptr::from_ref(read).addr()).is_some_and(|&table| !self.places.is_mutated(table))
    }

    fn shape(&self, place: Place) -> Option<Shape> {
        if let Made::Only(shape) = self.places.built(place) { Some(shape) } else { None }
    }
}

type PlaceList = SmallVec<[Place; 4]>;

/// Where the results of a term go.
#[derive(Clone, Copy)]
enum Receiver<'a> {
    Places(&'a [Place]),
    /// The `Part::Results` of a function.
    Results(Place),
}

struct Scan<'p> {
    program: &'p Program,
    contents: Contents,
    globals: Vec<Place>,
    /// The parameters of each label.
    labels: FxHashMap<Label, PlaceList>,
    stored: Vec<(Place, Labels)>,
    /// The tables that the function being scanned has made.
    own_tables: Vec<Var>,
    current: usize,
    typing: Option<Typing>,
}

impl<'p> Scan<'p> {
    fn new(program: &'p Program, graph: &CallGraph, typing: Option<Typing>) -> Self {
        let mut places = Places::new();
        let global = |binding: &Binding| match binding.body {
            Body::Lua(_) => Places::OUTSIDE,
            _ => places.add(Made::Nothing),
        };
        let globals = program.bindings.values().map(global).collect();
        let vars = graph.nodes.iter().map(|node| vec![None; node.vars]).collect();
        Scan {
            program,
            contents: Contents { places, vars, updates: FxHashMap::default(), reads: FxHashMap::default() },
            globals,
            labels: FxHashMap::default(),
            stored: Vec::new(),
            own_tables: Vec::new(),
            current: 0,
            typing,
        }
    }

    fn binding(&mut self, index: usize) {
        self.own_tables.clear();
        self.current = index;
        let binding = &self.program.bindings[index];
        match binding.term() {
            Some(term) => self.term(term, Receiver::Places(&[self.globals[index]])),
            None => binding.for_each_global(&mut |global| self.expose(global)),
        }
    }

    /// A later round may send any call of the application to its worker, which must be ready for those values too.
    fn stand_in(&mut self, application: &Application, worker: Global) {
        let Some(function) = self.program.bindings.get(&application.function).and_then(Binding::function)
        else {
            return;
        };
        let (mut callee, worker) = (self.global(application.function), self.global(worker));
        let mut params = (0..).map(Part::Param);
        let counts = std::iter::once(function.params.len()).chain(application.further.iter().copied());
        for (group, count) in counts.enumerate() {
            if group > 0 {
                let results = self.part(callee, Part::Results);
                callee = self.part(results, Part::Result(0));
            }
            for (own, param) in (0..count as u32).map(Part::Param).zip(&mut params) {
                let argument = self.part(callee, own);
                self.store(worker, param, argument);
            }
        }
        let results = self.part(callee, Part::Results);
        self.store(worker, Part::Results, results);
    }

    /// An update that stores a label which the record lacks makes another shape.
    fn finish(mut self) -> Contents {
        for (record, stored) in std::mem::take(&mut self.stored) {
            let has_all =
                |labels: Labels| stored.as_slice().iter().all(|&label| labels.position(label).is_some());
            if !matches!(self.contents.shape(record), Some(Shape::Record(labels)) if has_all(labels)) {
                self.reshape(record);
            }
        }
        self.contents
    }

    fn unify(&mut self, a: Place, b: Place) {
        self.contents.places.unify(a, b);
    }

    fn part(&mut self, whole: Place, part: Part) -> Place {
        self.contents.places.part(whole, part)
    }

    fn store(&mut self, whole: Place, part: Part, value: Place) {
        self.contents.places.store(whole, part, value);
    }

    /// A new value with these parts.
    fn build(&mut self, built: Made, parts: impl IntoIterator<Item = (Part, Place)>) -> Place {
        let whole = self.contents.places.add(built);
        parts.into_iter().for_each(|(part, value)| self.store(whole, part, value));
        whole
    }

    /// Notes that the table may gain or lose keys.
    fn reshape(&mut self, table: Place) {
        let other = self.build(Made::Other, []);
        self.unify(table, other);
    }

    fn give(&mut self, receiver: Receiver, values: &[Place]) {
        match receiver {
            Receiver::Places(places) => {
                places.iter().zip(values).for_each(|(&place, &value)| self.unify(place, value))
            }
            Receiver::Results(results) => {
                (0..).zip(values).for_each(|(index, &value)| self.store(results, Part::Result(index), value))
            }
        }
    }

    fn call(&mut self, function: Place, arguments: &[Place], receiver: Receiver) {
        (0..).zip(arguments).for_each(|(index, &value)| self.store(function, Part::Param(index), value));
        match receiver {
            Receiver::Places(places) => {
                let results = self.part(function, Part::Results);
                self.give(Receiver::Results(results), places);
            }
            Receiver::Results(results) => self.store(function, Part::Results, results),
        }
    }

    fn global(&mut self, global: Global) -> Place {
        let Some(index) = self.program.bindings.get_index_of(&global) else { return Places::OUTSIDE };
        let scheme = self.typing.as_ref().and_then(|typing| typing.scheme(index));
        scheme.map_or(self.globals[index], |scheme| self.contents.places.instantiate(scheme))
    }

    fn expose(&mut self, global: Global) {
        let place = self.global(global);
        self.unify(place, Places::OUTSIDE);
    }

    /// A top-level function as a value. It counts as a lambda that calls it, which has a convention of its own.
    fn mention(&mut self, global: Global, value: &Value) -> Place {
        let place = self.global(global);
        let function = self.typing.as_ref().and_then(|_| self.program.bindings.get(&global)?.function());
        let Some(function) = function else { return place };
        let parts = (0..function.params.len() as u32).map(Part::Param).chain([Part::Results]);
        let parts: Vec<_> = parts.map(|part| (part, self.part(place, part))).collect();
        let wrapper = self.build(Made::Other, parts);
        self.note_function(value, wrapper);
        wrapper
    }

    fn callee(&mut self, value: &Value) -> Place {
        let place = if let Value::Global(global) = value { self.global(*global) } else { self.value(value) };
        self.note_function(value, place);
        place
    }

    fn note_function(&mut self, value: &Value, place: Place) {
        if let Some(typing) = &mut self.typing {
            self.contents.places.part(place, Part::Convention);
            typing.note(value, place);
        }
    }

    fn var(&mut self, var: Var) -> Place {
        let Contents { places, vars, .. } = &mut self.contents;
        *vars[self.current][var.id as usize].get_or_insert_with(|| places.add(Made::Nothing))
    }

    fn bind(&mut self, vars: &[Var]) -> PlaceList {
        vars.iter().map(|&var| self.var(var)).collect()
    }

    fn term(&mut self, term: &Term, results: Receiver) {
        let is_call = matches!(term, Term::Call(..) | Term::Op(Op::LuaCall, _));
        let operand =
            |(index, value)| if is_call && index == 0 { self.callee(value) } else { self.value(value) };
        let operands: PlaceList = term.operands().enumerate().map(operand).collect();
        match term {
            Term::Values(_) => self.give(results, &operands),
            Term::Call(Value::Global(callee), _)
                if self
                    .program
                    .bindings
                    .get(callee)
                    .is_some_and(|it| it.promises.elements != Elements::Unknown) =>
            {
                let elements: Vec<_> = operands[1..]
                    .iter()
                    .map(|&array| (Part::Element, self.part(array, Part::Element)))
                    .collect();
                let copy = self.build(Made::Other, elements);
                self.give(results, &[copy]);
            }
            Term::Call(..) | Term::Op(Op::LuaCall, _) => self.call(operands[0], &operands[1..], results),
            Term::Op(op, _) => {
                let result = self.operation(*op, term, &operands);
                self.give(results, result.as_slice());
            }
            Term::LetValues(vars, first, rest) => {
                self.own_tables.extend(term.table_made());
                let bound = self.bind(vars);
                self.term(first, Receiver::Places(&bound));
                return self.term(rest, results);
            }
            Term::Case(_, arms, _) => {
                for (ctor, (index, &field)) in
                    arms.iter().flat_map(|arm| std::iter::repeat(arm.ctor).zip((0..).zip(&arm.fields)))
                {
                    let field = self.var(field);
                    self.store(operands[0], Part::Field(ctor, index), field);
                }
            }
            Term::Join(label, params, ..) | Term::Loop(label, params, ..) => {
                let bound = self.bind(params);
                self.give(Receiver::Places(&bound), &operands);
                self.labels.insert(*label, bound);
            }
            Term::Jump(label, _) => self.give(Receiver::Places(&self.labels[label].clone()), &operands),
            Term::Fail(..) => self.unify(operands[0], Places::OUTSIDE),
            Term::If(..) => {}
        }
        term.children().for_each(|child| self.term(child, results));
    }

    fn operation(&mut self, op: Op, term: &Term, operands: &[Place]) -> Option<Place> {
        let part = match term.operands().nth(1) {
            Some(Value::Literal(Literal::String(label))) => Part::Label(*label),
            _ => Part::Element,
        };
        if let Op::Read | Op::Length = op {
            self.contents.reads.insert(std::ptr::from_ref(term).addr(), operands[0]);
        }
        Some(match op {
            Op::Pin | Op::Coerce => operands[0],
            Op::NewTable(labels) => self.prim(Prim::Record(labels), operands),
            Op::NewArray => self.prim(Prim::Array, operands),
            Op::Reserve | Op::Length | Op::Joined => self.build(Made::Other, []),
            Op::Read => self.part(operands[0], part),
            Op::Write => {
                if !matches!(term.operands().next(), Some(Value::Var(table)) if self.own_tables.contains(table))
                {
                    self.contents.places.mutate(operands[0]);
                }
                self.reshape(operands[0]);
                self.store(operands[0], Part::Key, operands[1]);
                self.store(operands[0], part, operands[2]);
                return None;
            }
            Op::Load(global) | Op::Force(global) => self.global(global),
            Op::Store(global) => {
                let slot = self.global(global);
                self.unify(slot, operands[0]);
                return None;
            }
            Op::Open
            | Op::Reuse
            | Op::LuaIndex
            | Op::LuaAssign
            | Op::LuaLength
            | Op::LuaMod
            | Op::LuaCall
            | Op::Host(_) => {
                operands.iter().for_each(|&operand| self.unify(operand, Places::OUTSIDE));
                Places::OUTSIDE
            }
        })
    }

    fn value(&mut self, value: &Value) -> Place {
        match value {
            Value::Var(var) => self.var(*var),
            Value::Global(global) => self.mention(*global, value),
            Value::Literal(Literal::Nil) => self.build(Made::Nothing, []),
            Value::Literal(_) => self.build(Made::Other, []),
            Value::Lambda(lambda) => {
                let params = self.bind(&lambda.params);
                let function = self.build(Made::Other, (0..).map(Part::Param).zip(params));
                let results = self.part(function, Part::Results);
                let outer = std::mem::take(&mut self.own_tables);
                self.term(&lambda.body, Receiver::Results(results));
                self.own_tables = outer;
                self.note_function(value, function);
                function
            }
            Value::Prim(prim, operands) => {
                let operands: PlaceList = operands.iter().map(|operand| self.value(operand)).collect();
                if let Prim::Set(_) = prim {
                    self.contents.updates.insert(std::ptr::from_ref(value).addr(), operands[0]);
                }
                self.prim(*prim, &operands)
            }
        }
    }

    fn prim(&mut self, prim: Prim, operands: &[Place]) -> Place {
        let built = Shape::built_by(prim).map_or(Made::Other, Made::Only);
        let each = operands.iter().copied();
        let labelled = |labels: Labels| labels.as_slice().iter().copied().map(Part::Label);
        match prim {
            Prim::Construct(ctor) => self.build(built, (0..).map(|index| Part::Field(ctor, index)).zip(each)),
            Prim::Record(labels) => self.build(built, labelled(labels).zip(each)),
            Prim::Array => self.build(built, each.map(|element| (Part::Element, element))),
            Prim::Field(ctor, index) => self.part(operands[0], Part::Field(ctor, index)),
            Prim::Get(label) => self.part(operands[0], Part::Label(label)),
            Prim::RecordGet => self.part(operands[0], Part::Element),
            Prim::Set(labels) => {
                labelled(labels)
                    .zip(each.skip(1))
                    .for_each(|(part, value)| self.store(operands[0], part, value));
                self.stored.push((operands[0], labels));
                operands[0]
            }
            Prim::Delete(_) | Prim::RecordDelete | Prim::RecordSet | Prim::RecordUnion => {
                match prim {
                    Prim::RecordSet => self.store(operands[0], Part::Element, operands[2]),
                    Prim::RecordUnion => self.unify(operands[0], operands[1]),
                    _ => {}
                }
                self.reshape(operands[0]);
                operands[0]
            }
            Prim::Select => {
                self.unify(operands[1], operands[2]);
                operands[1]
            }
            // Only other Lua code makes what these replace.
            _ if prim.is_guard() => operands[0],
            // These may run the metamethods of a value from outside.
            Prim::Add | Prim::Sub | Prim::Mul | Prim::Div | Prim::Pow | Prim::Neg | Prim::Concat => {
                let result = self.build(Made::Other, []);
                each.for_each(|operand| self.unify(result, operand));
                result
            }
            _ => self.build(Made::Other, []),
        }
    }
}
