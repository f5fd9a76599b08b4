//! Sorts the commands that a program gives by their shape: the constructors and the label that an interpreter tests.
//!
//! ```text
//! (call perform (new Left (new Put x unit)) k frame)   =>   (call perform$Put x unit k frame)
//! ```

use rustc_hash::FxHashMap;

use super::copying;
use super::forms::own;
use crate::ir::{Global, Lambda, Literal, Op, Prim, Program, Term, Text, Value, Var, VarSupply};
use crate::optimize::limits::{COMMAND_DEPTH, SPLIT_FIELDS};
use crate::optimize::names;

pub struct Command {
    /// The function that gives it, of its fields, a continuation and a frame.
    pub name: Global,
    pub hint: Option<Text>,
    /// Builds it from its fields.
    pub maker: Lambda,
}

pub struct Commands(pub Vec<Command>);

impl Commands {
    /// Sends each command of a known shape in `bindings` to that shape's function, up to `most` shapes. The others stay
    /// with `perform`.
    pub fn name(program: &mut Program, bindings: &[Global], most: usize) -> Commands {
        let (perform, mut commands) = (own("perform"), Commands(Vec::new()));
        for name in bindings.iter().filter(|_| most > 0) {
            let Some(term) = program.bindings[name].term_mut() else { continue };
            let mut supply = VarSupply::after(term);
            term.walk_mut(&mut |term| {
                if let Some(command) = given(term, perform) {
                    let var = supply.var(None);
                    let value = std::mem::replace(command, Value::Var(var));
                    term.precede([(Some(var), Term::value(value))].into_iter());
                }
            });
            let mut found = commands.classify(program, *name, most);
            let term = program.bindings[name].term_mut().expect("it was a term");
            term.walk_mut(&mut |term| {
                if let Some(Value::Var(var)) = given(term, perform)
                    && let Some((function, fields)) = found.remove(var)
                    && let Term::Call(callee, arguments) = term
                {
                    *callee = Value::Global(function).at(callee.pos());
                    arguments.splice(..1, fields);
                }
            });
        }
        if !super::users(program, &[perform]).is_empty() {
            let command = Var::new(0, Some(Text::new("command")));
            let maker = Lambda { params: vec![command], body: Term::value(Value::Var(command)) };
            commands.0.push(Command { name: perform, hint: None, maker });
        }
        commands
    }

    /// For the variable of each command in a binding, its function and how to read its fields.
    fn classify(
        &mut self,
        program: &Program,
        name: Global,
        most: usize,
    ) -> FxHashMap<Var, (Global, Vec<Value>)> {
        let (perform, mut found) = (Value::Global(own("perform")), FxHashMap::default());
        let mut known = Definitions { program, locals: FxHashMap::default() };
        program.bindings[&name].term().expect("it is a term").walk(&mut |term| match term {
            Term::LetValues(vars, first, _) if let [var] = vars[..] => {
                known.locals.extend(known.result(first).map(|value| (var, value)))
            }
            Term::Call(callee, arguments)
                if *callee == perform
                    && let [command @ Value::Var(var), _, _] = &arguments[..] =>
            {
                let mut shape = Shape::default();
                let built = shape.of(&known, command, command.clone(), COMMAND_DEPTH);
                if let (Value::Prim(..), Some(function)) = (&built, self.intern(&shape, &built, most)) {
                    found.insert(*var, (function, shape.reads));
                }
            }
            _ => {}
        });
        found
    }

    fn intern(&mut self, shape: &Shape, built: &Value, most: usize) -> Option<Global> {
        let maker = copying::renumbered(shape.fields.clone(), Term::value(built.clone()));
        if let Some(command) = self.0.iter().find(|command| command.maker == maker) {
            return Some(command.name);
        }
        if matches!(built, Value::Var(_)) || self.0.len() == most {
            return None;
        }
        let name = names::provisional(own("perform"), shape.hint, self.0.len());
        self.0.push(Command { name, hint: shape.hint, maker });
        Some(name)
    }
}

/// The command, if `term` gives one.
fn given(term: &mut Term, perform: Global) -> Option<&mut Value> {
    match term {
        Term::Call(Value::Global(callee), arguments) if *callee == perform && arguments.len() == 3 => {
            arguments.first_mut()
        }
        _ => None,
    }
}

/// What variables and constants are defined as.
pub struct Definitions<'p> {
    pub program: &'p Program,
    pub locals: FxHashMap<Var, &'p Value>,
}

impl<'p> Definitions<'p> {
    fn result(&self, term: &'p Term) -> Option<&'p Value> {
        match term {
            Term::Op(Op::Pin | Op::Coerce, operands) => operands.first(),
            Term::Call(Value::Global(callee), arguments) if arguments.is_empty() => self
                .program
                .bindings
                .get(callee)?
                .function()
                .filter(|it| it.params.is_empty())?
                .body
                .only_value(),
            _ => term.only_value(),
        }
    }

    /// The form of a value, behind any names and reads of records.
    pub fn form<'v>(&self, mut value: &'v Value) -> &'v Value
    where
        'p: 'v,
    {
        for _ in 0..COMMAND_DEPTH * 4 {
            let next = match value {
                Value::Var(var) => self.locals.get(var).copied(),
                Value::Global(global) => {
                    self.program.bindings.get(global).and_then(|it| it.term()).and_then(Term::only_value)
                }
                Value::Prim(Prim::Get(label), record) => match self.form(&record[0]) {
                    Value::Prim(Prim::Record(labels), fields) => {
                        labels.position(*label).map(|at| &fields[at])
                    }
                    _ => None,
                },
                _ => None,
            };
            let Some(next) = next else { break };
            value = next;
        }
        value
    }

    /// The value as another binding can spell it, if it is a constant.
    fn closed(&self, value: &Value) -> Option<Value> {
        match value {
            Value::Var(var) => self.closed(self.locals.get(var)?),
            _ => copying::free_vars(&[], &Term::value(value.clone())).is_empty().then(|| value.clone()),
        }
    }
}

#[derive(Default)]
struct Shape {
    supply: VarSupply,
    fields: Vec<Var>,
    /// The same fields, as they are read from the command.
    reads: Vec<Value>,
    hint: Option<Text>,
}

impl Shape {
    /// Builds `value`, which `path` reads, from fields. A constructor with one field may wrap another command.
    fn of(&mut self, known: &Definitions, value: &Value, path: Value, depth: u32) -> Value {
        let part = |prim| Value::Prim(prim, vec![path.clone()]);
        match known.form(value) {
            Value::Prim(prim @ Prim::Construct(ctor), operands)
                if depth > 0 && operands.len() <= SPLIT_FIELDS =>
            {
                self.hint = Some(ctor.name());
                let depth = if operands.len() == 1 { depth - 1 } else { 0 };
                let field = |(at, operand)| self.of(known, operand, part(Prim::Field(*ctor, at)), depth);
                Value::Prim(*prim, (0..).zip(operands).map(field).collect())
            }
            Value::Prim(prim @ Prim::Record(labels), operands)
                if depth > 0
                    && labels.as_slice() == ["map", "type", "value"].map(Text::new)
                    && let label @ Value::Literal(Literal::String(text)) = known.form(&operands[1])
                    && let Some(map) = known.closed(&operands[0]) =>
            {
                let map = copying::copy_value(&map, &mut self.supply);
                self.hint = Some(*text);
                let value = self.of(known, &operands[2], part(Prim::Get(Text::new("value"))), depth - 1);
                Value::Prim(*prim, vec![map, label.clone(), value])
            }
            _ => {
                let field = self.supply.var(None);
                self.fields.push(field);
                self.reads.push(path);
                Value::Var(field)
            }
        }
    }
}
