//! Follows values through the whole program, to find the tables and closures that can reach other Lua code, and
//! the guards that a `nil` or an integer can reach.
//!
//! Those two come from Lua code that is not lifted, which may do anything to what it is given, and from a project's
//! lifted code, whose literals and operators are by now indistinguishable from the runtime's.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::classes::{Class, Classes, Part, Traits};
use super::fresh::is_allocation;
use crate::ir::{
    Binding, Body, DataType, Elements, Global, Label, Literal, Nil, Op, Prim, Program, Purity, Term, Text,
    Value, Var,
};
use crate::lua::tags;

#[derive(Default)]
pub struct Flow {
    /// By address: what the operand of each guard may be, and each allocation.
    sites: FxHashMap<usize, Traits>,
    pub null_labels: FxHashSet<Text>,
    pub public_types: BTreeSet<&'static DataType>,
}

impl Flow {
    pub fn of(program: &Program) -> Flow {
        let mut scan = Scan::new(program);
        // An application's result goes to whatever loaded it.
        program.entry.globals().into_iter().for_each(|name| scan.merge(scan.global(name), scan.outside));
        program.bindings.iter().for_each(|(&name, binding)| scan.binding(name, binding));
        scan.finish()
    }

    pub fn at(&self, site: &Value) -> Traits {
        self.sites.get(&address(site)).copied().unwrap_or_default()
    }
}

fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

/// Where the results of a term go.
#[derive(Clone, Copy)]
enum Receiver<'a> {
    Each(&'a [Class]),
    /// The `Part::Results` of a function.
    All(Class),
}

struct Scan<'p> {
    program: &'p Program,
    classes: Classes,
    /// What other Lua code makes or sees.
    outside: Class,
    /// What the runtime's opaque code may keep from one call to the next.
    runtime: Class,
    /// What the runtime's opaque code makes: it may put the placeholder in an array.
    built_in: Traits,
    /// Which of the `nil`s and integers in lifted code count.
    lifted: (Traits, Traits),
    globals: FxHashMap<Global, Class>,
    vars: FxHashMap<u32, Class>,
    labels: FxHashMap<Label, Vec<Class>>,
    /// The variables that are bound to a float, whatever else their class has.
    floats: FxHashSet<u32>,
    /// The variables that have been used as Ints on the way here. Passing one on joins no classes.
    ints: IndexSet<u32, FxBuildHasher>,
    sites: FxHashMap<usize, Class>,
    /// Lists of arguments or results, with the length that one of them had. The rest are `nil`.
    lengths: Vec<(Class, usize)>,
    /// Each label that is stored, with its record and its value.
    fields: Vec<(Text, Class, Class)>,
    /// Each value that is built or tested as a constructor.
    tagged: Vec<(&'static DataType, Class)>,
    spells_tags: bool,
}

impl<'p> Scan<'p> {
    fn new(program: &'p Program) -> Self {
        let mut classes = Classes::new();
        let built_in = Traits::OPAQUE | if program.nil == Nil::Null { Traits::NIL } else { Traits::NONE };
        let has_lifted = !program.project_ffi.is_empty();
        Scan {
            program,
            outside: classes
                .add(Traits::OPAQUE | Traits::NIL | Traits::INTEGER | Traits::CROSSING | Traits::DISTINCT),
            runtime: classes.add(built_in),
            built_in,
            lifted: if has_lifted { (Traits::NIL, Traits::INTEGER) } else { Default::default() },
            globals: program.bindings.keys().map(|&name| (name, classes.add(Traits::NONE))).collect(),
            classes,
            vars: FxHashMap::default(),
            labels: FxHashMap::default(),
            floats: FxHashSet::default(),
            ints: IndexSet::default(),
            sites: FxHashMap::default(),
            lengths: Vec::new(),
            fields: Vec::new(),
            tagged: Vec::new(),
            spells_tags: false,
        }
    }

    fn finish(self) -> Flow {
        let Scan { mut classes, sites, lengths, fields, tagged, spells_tags, program, lifted, .. } = self;
        if lifted.0.has(Traits::NIL) {
            for (list, length) in lengths {
                for (part, class) in classes.parts(list) {
                    if matches!(part, Part::Nth(index) if index >= length) {
                        classes.mark(class, Traits::NIL);
                    }
                }
            }
        }
        let null_fields = fields.into_iter().filter(|&(_, record, value)| {
            program.nil == Nil::Null
                && classes.traits(record).has(Traits::SURVEYED)
                && classes.traits(value).has(Traits::NIL)
        });
        let null_labels = null_fields.map(|field| field.0).collect();
        let sites = sites.into_iter().map(|(site, class)| (site, classes.traits(class))).collect();
        // Lifted code makes a constructor as it does an array.
        let public = tagged.into_iter().filter(|&(_, class)| {
            classes.traits(class).has(Traits::CROSSING)
                || spells_tags && classes.has_part(class, Part::Element)
        });
        Flow { sites, null_labels, public_types: public.map(|each| each.0).collect() }
    }

    fn merge(&mut self, a: Class, b: Class) {
        self.classes.unify(a, b);
    }

    fn merge_all(&mut self, class: Class, others: &[Class]) -> Class {
        others.iter().for_each(|&other| self.merge(class, other));
        class
    }

    fn has_lifted_ffi(&self) -> bool {
        !self.program.project_ffi.is_empty()
    }

    fn binding(&mut self, name: Global, binding: &Binding) {
        let class = self.globals[&name];
        match &binding.body {
            Body::Term(term) | Body::Lazy(term) => {
                (self.vars, self.floats, self.ints) = Default::default();
                self.term(term, Receiver::Each(&[class]));
            }
            Body::Slot => self.classes.mark(class, self.lifted.0),
            Body::Lua(_) | Body::Statements(_) => {
                let owner = if self.program.is_from_project(name) { self.outside } else { self.runtime };
                let mut share = |global| {
                    let is_detached =
                        self.program.bindings.get(&global).is_some_and(|it| it.promises.is_detached);
                    if !is_detached || self.program.is_from_project(global) {
                        self.merge(self.global(global), owner);
                    }
                };
                share(name);
                binding.for_each_global(&mut share);
            }
        }
    }

    /// An undefined name is reported later.
    fn global(&self, name: Global) -> Class {
        self.globals.get(&name).copied().unwrap_or(self.outside)
    }

    fn var(&mut self, var: Var) -> Class {
        *self.vars.entry(var.id).or_insert_with(|| self.classes.add(Traits::NONE))
    }

    fn vars(&mut self, vars: &[Var]) -> Vec<Class> {
        vars.iter().map(|&var| self.var(var)).collect()
    }

    fn give(&mut self, receiver: Receiver, values: &[Class]) {
        match receiver {
            Receiver::Each(places) => {
                places.iter().zip(values).for_each(|(&place, &value)| self.merge(place, value));
                places.iter().skip(values.len()).for_each(|&place| self.classes.mark(place, self.lifted.0));
            }
            Receiver::All(list) => {
                self.lengths.push((list, values.len()));
                self.list(list, values);
            }
        }
    }

    fn list(&mut self, list: Class, items: &[Class]) {
        items.iter().enumerate().for_each(|(index, &item)| self.classes.store(list, Part::Nth(index), item));
    }

    fn term(&mut self, term: &Term, receiver: Receiver) {
        let operands: Vec<Class> = term.operands().map(|operand| self.value(operand)).collect();
        match term {
            Term::Values(_) => self.give(receiver, &operands),
            Term::Call(..) | Term::Op(Op::LuaCall, _) => self.call(term, &operands, receiver),
            Term::Op(op, values) => {
                let result = self.operation(*op, values, &operands);
                self.give(receiver, result.as_slice());
            }
            Term::LetValues(vars, first, rest) => {
                let bound = self.vars(vars);
                self.term(first, Receiver::Each(&bound));
                if first.only_value().is_some_and(|value| self.is_float(value)) {
                    self.floats.extend(vars.first().map(|var| var.id));
                }
                return self.term(rest, receiver);
            }
            Term::Case(_, arms, _) => {
                self.tagged.extend(arms.first().map(|arm| (arm.ctor.data, operands[0])));
                for arm in arms {
                    for (index, field) in (0..).zip(self.vars(&arm.fields)) {
                        self.classes.store(operands[0], Part::Field(arm.ctor.index as usize, index), field);
                    }
                }
            }
            Term::Join(label, params, ..) | Term::Loop(label, params, ..) => {
                let params = self.vars(params);
                self.give(Receiver::Each(&params[..operands.len()]), &operands);
                self.labels.insert(*label, params);
            }
            Term::Jump(label, _) => self.give(Receiver::Each(&self.labels[label].clone()), &operands),
            Term::Fail(..) => self.merge(operands[0], self.outside),
            Term::If(..) => {}
        }
        term.children().for_each(|child| self.maybe(|this| this.term(child, receiver)));
    }

    fn call(&mut self, call: &Term, operands: &[Class], receiver: Receiver) {
        let (function, arguments) = (operands[0], &operands[1..]);
        let built_in = match call.operands().next() {
            Some(&Value::Global(name)) if !self.program.is_from_project(name) => {
                self.program.bindings.get(&name)
            }
            _ => None,
        };
        let opaque = built_in.filter(|binding| matches!(binding.body, Body::Lua(_)));
        let results = match opaque.map(|binding| binding.promises) {
            Some(promises) if promises.elements != Elements::Unknown => {
                let element = self.classes.add(Traits::NONE);
                let copy = self.build([(Part::Element, element)]);
                arguments.iter().for_each(|&array| self.classes.store(array, Part::Element, element));
                return self.give(receiver, &[copy]);
            }
            Some(promises) if promises.range.is_some() && promises.purity != Purity::Unknown => {
                let int = self.classes.add(self.lifted.1);
                return self.give(receiver, &[int]);
            }
            Some(promises) if promises.is_detached => self.build([]),
            // One without effects keeps nothing, so its calls stay apart.
            Some(promises) if promises.purity != Purity::Unknown => {
                let traits = if promises.purity == Purity::Cheap { Traits::OPAQUE } else { self.built_in };
                let class = self.classes.add(traits);
                self.merge_all(class, arguments);
                class
            }
            _ => {
                let list = self.classes.part(function, Part::Arguments);
                self.give(Receiver::All(list), arguments);
                self.classes.part(function, Part::Results)
            }
        };
        match receiver {
            Receiver::Each(places) => self.list(results, places),
            Receiver::All(list) => self.merge(list, results),
        }
    }

    fn operation(&mut self, op: Op, values: &[Value], operands: &[Class]) -> Option<Class> {
        let part = key(values);
        Some(match op {
            Op::Pin | Op::Coerce => operands[0],
            Op::NewTable(labels) => self.prim(Prim::Record(labels), values, operands),
            Op::NewArray => self.prim(Prim::Array, values, operands),
            Op::Reserve | Op::Joined => self.classes.add(Traits::NONE),
            Op::Open => operands[0],
            Op::Reuse => operands[1],
            Op::Length => self.classes.add(self.lifted.1),
            Op::Read => self.classes.part(operands[0], part),
            // The runtime removes an element.
            Op::Write if part == Part::Element && values[2] == Value::Literal(Literal::Nil) => return None,
            Op::Write => {
                self.classes.store(operands[0], part, operands[2]);
                if self.has_lifted_ffi() {
                    self.classes.store(operands[0], Part::Key, operands[1]);
                }
                return None;
            }
            Op::Load(name) | Op::Force(name) => self.global(name),
            Op::Store(name) => {
                self.merge(self.global(name), operands[0]);
                return None;
            }
            Op::LuaIndex | Op::LuaAssign | Op::LuaLength | Op::LuaMod | Op::LuaCall | Op::Host(_) => {
                self.merge_all(self.outside, operands)
            }
        })
    }

    fn build(&mut self, parts: impl IntoIterator<Item = (Part, Class)>) -> Class {
        let whole = self.classes.add(Traits::NONE);
        parts.into_iter().for_each(|(part, class)| self.classes.store(whole, part, class));
        whole
    }

    fn value(&mut self, value: &Value) -> Class {
        let class = self.class_of(value);
        if is_allocation(value) {
            self.sites.insert(address(value), class);
        }
        class
    }

    /// Runs a scan of code that may be skipped, and forgets what it has shown.
    fn maybe<T>(&mut self, scan: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.ints.len();
        let result = scan(self);
        self.ints.truncate(known);
        result
    }

    fn class_of(&mut self, value: &Value) -> Class {
        match value {
            Value::Var(var) if self.ints.contains(&var.id) => self.classes.add(self.lifted.1),
            Value::Var(var) => self.var(*var),
            Value::Global(name) => self.global(*name),
            Value::Literal(Literal::Nil) => self.classes.add(self.lifted.0),
            Value::Literal(Literal::Int(_)) => self.classes.add(self.lifted.1),
            Value::Literal(literal) if *literal == Literal::placeholder() => self.classes.add(Traits::NIL),
            Value::Literal(literal) => {
                self.spells_tags |= tags::is_public(*literal);
                self.build([])
            }
            Value::Lambda(lambda) => {
                let params = self.vars(&lambda.params);
                let [list, results] = [(); 2].map(|()| self.classes.add(Traits::NONE));
                self.list(list, &params);
                self.maybe(|this| this.term(&lambda.body, Receiver::All(results)));
                self.build([(Part::Arguments, list), (Part::Results, results)])
            }
            Value::Prim(prim, values) => {
                let mut scan = |operand| match operand {
                    _ if prim.is_conditional() => self.maybe(|this| this.value(operand)),
                    &Value::Var(var) if prim.takes_ints() => {
                        self.ints.insert(var.id);
                        self.value(operand)
                    }
                    _ => self.value(operand),
                };
                let operands: Vec<Class> = values.iter().map(&mut scan).collect();
                let is_settled = match (prim, values.first()) {
                    (Prim::Float, Some(operand)) => self.is_float(operand),
                    (Prim::NonNil, Some(Value::Prim(inner, _))) => !inner.may_give_nil(),
                    (Prim::NonNil, Some(operand)) => {
                        matches!(operand, Value::Lambda(_)) || self.is_float(operand)
                    }
                    _ => false,
                };
                if prim.is_guard() && !is_settled {
                    self.sites.insert(address(value), operands[0]);
                }
                self.prim(*prim, values, &operands)
            }
        }
    }

    fn prim(&mut self, prim: Prim, values: &[Value], operands: &[Class]) -> Class {
        let each = operands.iter().copied();
        match prim {
            Prim::Construct(ctor) => {
                let class = self.build((0..).map(|index| Part::Field(ctor.index as usize, index)).zip(each));
                self.tagged.push((ctor.data, class));
                class
            }
            Prim::Is(ctor) => {
                self.tagged.push((ctor.data, operands[0]));
                self.build([])
            }
            // A project's lifted code may compare tables and closures.
            Prim::Eq
                if self.has_lifted_ffi()
                    && !values.iter().any(|value| matches!(value, Value::Literal(_))) =>
            {
                each.for_each(|class| self.classes.mark(class, Traits::DISTINCT));
                self.build([])
            }
            Prim::Field(ctor, index) => {
                self.tagged.push((ctor.data, operands[0]));
                self.classes.part(operands[0], Part::Field(ctor.index as usize, index))
            }
            Prim::Array => self.build(each.map(|element| (Part::Element, element))),
            Prim::Record(labels) | Prim::Set(labels) => {
                let stored = &operands[operands.len() - labels.as_slice().len()..];
                let record = if let Prim::Set(_) = prim { operands[0] } else { self.build([]) };
                for (&label, &class) in labels.as_slice().iter().zip(stored) {
                    self.classes.store(record, Part::Label(label), class);
                    self.fields.push((label, record, class));
                }
                record
            }
            Prim::Get(label) => self.classes.part(operands[0], Part::Label(label)),
            Prim::RecordGet => self.classes.part(operands[0], key(values)),
            Prim::RecordSet => {
                self.classes.store(operands[0], key(values), operands[2]);
                self.fields.push((Text::new(""), operands[0], operands[2]));
                operands[0]
            }
            Prim::RecordHas => {
                self.classes.mark(operands[0], Traits::SURVEYED);
                self.classes.add(Traits::NONE)
            }
            Prim::RecordUnion => {
                self.classes.mark(operands[0], Traits::SURVEYED);
                self.merge_all(operands[0], operands)
            }
            Prim::Delete(_) | Prim::RecordDelete | Prim::NonNil | Prim::Loaded => operands[0],
            Prim::Select => self.merge_all(operands[1], &operands[2..]),
            Prim::Add | Prim::Sub | Prim::Mul | Prim::Neg => self.arithmetic(values, operands),
            _ if prim.takes_ints() && prim != Prim::IntToNumber => self.classes.add(self.lifted.1),
            _ => self.classes.add(Traits::NONE),
        }
    }

    /// One float among the operands makes the result one, so then no other needs its guard.
    fn arithmetic(&mut self, values: &[Value], operands: &[Class]) -> Class {
        if let [guard @ Value::Prim(Prim::Float, _), other] = values
            && self.is_float(other)
        {
            self.sites.remove(&address(guard));
        }
        let result = self.classes.add(Traits::NONE);
        if values.iter().any(|value| self.is_float(value)) {
            result
        } else {
            self.merge_all(result, operands)
        }
    }

    fn is_float(&self, value: &Value) -> bool {
        match value {
            Value::Literal(Literal::Number(_)) => true,
            Value::Var(var) => self.floats.contains(&var.id),
            Value::Prim(Prim::Float | Prim::Div | Prim::Pow | Prim::IntToNumber, _) => true,
            Value::Prim(Prim::Add | Prim::Sub | Prim::Mul | Prim::Neg, operands) => {
                operands.iter().any(|operand| self.is_float(operand))
            }
            _ => false,
        }
    }
}

/// The part that the second operand selects.
fn key(operands: &[Value]) -> Part {
    match operands.get(1) {
        Some(Value::Literal(Literal::String(label))) => Part::Label(*label),
        Some(&Value::Prim(Prim::Key(ctor, index), _)) => Part::Field(ctor.index as usize, index),
        _ => Part::Element,
    }
}
