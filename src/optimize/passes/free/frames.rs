//! Frames: the tables that hold an interpreter's state while its action runs, and the code that makes and leaves them.

use indexmap::IndexSet;

use super::copying;
use super::forms::{call, function, own, parse};
use super::interpreters::{Handler, Interpreter, as_view};
use crate::ir::{
    Binding, Ctor, CtorDecl, DataType, Global, Labels, Lambda, Literal, Op, Prim, Program, Term, Text, Value,
    Var, VarSupply,
};
use crate::optimize::names;

/// The layout for one interpreter.
#[derive(Clone)]
pub struct Frame {
    pub kind: i64,
    pub owner: Global,
    view: Var,
    slots: IndexSet<Var>,
    /// The variables that a step assigns.
    pub changed: IndexSet<Var>,
    /// Some command can reach the interpreter's own code.
    pub gets_commands: bool,
    /// It forwards some command, so its frame may stand inside another.
    pub nests: Option<Handler>,
    /// The handler's result for an action that has ended: a function of the action's result and the frame.
    pub finish: Option<Lambda>,
}

fn text(label: &str) -> Value {
    Value::Literal(Literal::String(Text::new(label)))
}

pub fn read(table: Var, label: impl AsRef<str>) -> Term {
    Term::Op(Op::Read, vec![Value::Var(table), text(label.as_ref())])
}

pub fn write(table: Var, label: impl AsRef<str>, value: Value) -> Term {
    Term::Op(Op::Write, vec![Value::Var(table), text(label.as_ref()), value])
}

fn table(fields: impl IntoIterator<Item = (String, Value)>) -> Term {
    let (labels, values) =
        Labels::split(fields.into_iter().map(|(label, value)| (Text::new(label), value)).collect());
    Term::Op(Op::NewTable(labels), values)
}

fn slot_label(index: usize) -> String {
    format!("s{index}")
}

/// `Return` and `Bind`, which the library's interpreters take apart.
pub fn views() -> [Ctor; 2] {
    let ctors = [("Return", 1), ("Bind", 2)].map(|(name, arity)| CtorDecl { name: Text::new(name), arity });
    let data = DataType {
        module: Text::new("Control.Monad.Free"),
        name: Text::new("FreeView"),
        ctors: ctors.into(),
    };
    let data = data.intern();
    [0, 1].map(|index| Ctor { data, index })
}

pub fn named<const N: usize>(supply: &mut VarSupply, names: [&str; N]) -> [Var; N] {
    names.map(|name| supply.var(Some(Text::new(name))))
}

/// Branches on the kind of `frame`.
pub fn by_kind(frame: Var, supply: &mut VarSupply, arms: Vec<(i64, Term)>, otherwise: Term) -> Term {
    let [kind] = named(supply, ["kind"]);
    let test = |wanted| Value::Prim(Prim::Eq, vec![Value::Var(kind), Value::Literal(Literal::Int(wanted))]);
    let tests =
        arms.into_iter().rfold(otherwise, |rest, (wanted, arm)| Term::branch(test(wanted), arm, rest));
    Term::bind(vec![kind], read(frame, "kind"), tests)
}

/// Runs `nested` with the parent of `frame`, or `outermost` if it has none.
pub fn by_parent(
    frame: Var,
    supply: &mut VarSupply,
    nested: impl FnOnce(Var) -> Term,
    outermost: Term,
) -> Term {
    let [found, parent] = named(supply, ["parent", "parent"]);
    let nested = Term::bind(vec![parent], Term::Op(Op::Coerce, vec![Value::Var(found)]), nested(parent));
    let test = Value::Prim(Prim::Truthy, vec![Value::Var(found)]);
    Term::bind(vec![found], read(frame, "parent"), Term::branch(test, nested, outermost))
}

/// A function that finds the innermost frame that has one of `kinds`, or else the outermost.
pub fn search(kinds: &[i64]) -> Lambda {
    let supply = &mut VarSupply::default();
    let ([innermost, frame], outwards) = (named(supply, ["frame", "frame"]), supply.label());
    let found = Term::value(Value::Var(frame));
    let onwards =
        by_parent(frame, supply, |parent| Term::Jump(outwards, vec![Value::Var(parent)]), found.clone());
    let body = by_kind(frame, supply, kinds.iter().map(|&kind| (kind, found.clone())).collect(), onwards);
    Lambda {
        params: vec![innermost],
        body: Term::Loop(outwards, vec![frame], vec![Value::Var(innermost)], body.into()),
    }
}

/// Leaves the nested `frame`, and runs the action that `result` gives in its place.
fn leave(frame: Var, supply: &mut VarSupply, result: Term) -> Term {
    let [action, k, parent] = named(supply, ["action", "k", "parent"]);
    let steps = [(k, read(frame, "k")), (parent, read(frame, "parent")), (action, result)];
    let run = Term::Call(Value::Var(action), vec![Value::Var(k), Value::Var(parent)]);
    Term::sequence(steps.into_iter().map(|(var, term)| (vec![var], term)), run)
}

impl Frame {
    pub fn new(index: usize, interpreter: &Interpreter) -> Frame {
        Frame {
            kind: index as i64 + 1,
            owner: interpreter.owner,
            view: interpreter.view,
            slots: interpreter.handler.iter().flat_map(|handler| &handler.state).copied().collect(),
            changed: IndexSet::new(),
            gets_commands: false,
            nests: None,
            finish: None,
        }
    }

    /// The label under which the frame keeps one of the interpreter's variables.
    pub fn slot(&mut self, var: Var) -> String {
        slot_label(self.slots.insert_full(var).0)
    }

    /// The handler's function of its own arguments, a continuation and a frame.
    pub fn nested_handler(&self) -> Global {
        names::provisional(self.owner, Some(Text::new("nested")), self.kind)
    }

    fn fields(&self, state: impl Iterator<Item = Var>) -> impl Iterator<Item = (String, Value)> {
        let state = state.enumerate().map(|(index, var)| (slot_label(index), Value::Var(var)));
        state.chain([("kind".to_owned(), Value::Literal(Literal::Int(self.kind)))])
    }

    /// Makes the interpreter run its action in such a frame, and read its state back afterwards.
    pub fn enter(&self, program: &mut Program) {
        let (view, term) = (own("view"), program.bindings[&self.owner].term_mut().expect("it is a term"));
        let mut supply = VarSupply::after(term);
        term.walk_mut(&mut |term| {
            let Some((var, action, rest)) = as_view(term, view).filter(|found| found.0 == self.view) else {
                return;
            };
            let (action, mut rest) = (action.clone(), rest.clone());
            let [frame, mut result] = named(&mut supply, ["frame", "view"]);
            let mut after = Vec::new();
            if self.gets_commands {
                result = var;
            } else {
                let field = Value::Prim(Prim::Field(views()[0], 0), vec![Value::Var(result)]);
                after.push((vec![var], Term::value(Value::Prim(Prim::Construct(views()[0]), vec![field]))));
            }
            for (index, &old) in self.slots.iter().enumerate().filter(|slot| self.changed.contains(slot.1)) {
                let new = supply.var(old.name);
                after.push((vec![new], read(frame, slot_label(index))));
                rest.walk_values_mut(&mut |value| {
                    if *value == Value::Var(old) {
                        *value = Value::Var(new).at(value.pos());
                    }
                });
            }
            let before = [
                (vec![frame], table(self.fields(self.slots.iter().copied()))),
                (vec![result], call(own("run"), [action, Value::Var(frame)])),
            ];
            *term = Term::sequence(before.into_iter().chain(after), rest);
        });
    }

    fn nested_entry(&self, handler: &Handler) -> Lambda {
        let mut supply = VarSupply::default();
        let state: Vec<Var> = handler.state.iter().map(|var| supply.var(var.name)).collect();
        let [action, k, parent, frame] = named(&mut supply, ["action", "k", "parent", "frame"]);
        let links = [("k", k), ("parent", parent)].map(|(label, var)| (label.to_owned(), Value::Var(var)));
        let made = table(self.fields(state.iter().copied()).chain(links));
        let run = Term::Call(Value::Var(action), vec![Value::Global(own("done")), Value::Var(frame)]);
        let mut params = state;
        params.insert(handler.position, action);
        params.extend([k, parent]);
        Lambda { params, body: Term::bind(vec![frame], made, run) }
    }

    /// Calls the handler on the state in `frame`, and on an action that gives it `view` at once.
    fn reenter(&self, handler: &Handler, frame: Var, view: Var, supply: &mut VarSupply) -> Term {
        let state: Vec<Var> = handler.state.iter().map(|var| supply.var(var.name)).collect();
        let mut arguments: Vec<Value> = state.iter().copied().map(Value::Var).collect();
        arguments.insert(handler.position, Value::lambda(Vec::new(), Term::value(Value::Var(view))));
        let loads =
            state.into_iter().enumerate().map(|(index, var)| (vec![var], read(frame, slot_label(index))));
        Term::sequence(loads, call(self.owner, arguments))
    }
}

/// The functions that `runtime.ir` leaves out, and those of the handlers that nest.
pub fn runtime(frames: &[Frame]) -> Vec<(Global, Binding)> {
    let nesting: Vec<_> = frames.iter().filter_map(|frame| Some((frame, frame.nests.as_ref()?))).collect();
    let entries =
        nesting.iter().map(|(frame, handler)| (frame.nested_handler(), frame.nested_entry(handler)));
    let shared = [("finish", finish(&nesting)), ("deliver", deliver(&nesting)), ("relink", relink(&nesting))];
    let shared = shared.map(|(name, lambda)| (own(name), lambda));
    entries.chain(shared).map(|(name, lambda)| (name, function(lambda))).collect()
}

/// Gives a view to the interpreter of a frame. That of the outermost is waiting for it.
fn deliver(nesting: &[(&Frame, &Handler)]) -> Lambda {
    let mut supply = VarSupply::default();
    let [view, frame] = named(&mut supply, ["view", "frame"]);
    let mut body = Term::value(Value::Var(view));
    let mut arms: Vec<_> = nesting
        .iter()
        .map(|(it, handler)| (it.kind, it.reenter(handler, frame, view, &mut supply)))
        .collect();
    if let Some((_, last)) = arms.pop() {
        let result = by_kind(frame, &mut supply, arms, last);
        let nested = leave(frame, &mut supply, result);
        body = by_parent(frame, &mut supply, |_| nested, body);
    }
    Lambda { params: vec![view, frame], body }
}

/// Like `deliver`, for an action's result.
fn finish(nesting: &[(&Frame, &Handler)]) -> Lambda {
    let mut supply = VarSupply::default();
    let [result, frame] = named(&mut supply, ["result", "frame"]);
    let view = Value::Prim(Prim::Construct(views()[0]), vec![Value::Var(result)]);
    let arm = |(it, _): &(&Frame, _)| {
        let code = copying::copy_value(&Value::Lambda(it.finish.clone()?.into()), &mut supply);
        Some((
            it.kind,
            leave(frame, &mut supply, Term::Call(code, vec![Value::Var(result), Value::Var(frame)])),
        ))
    };
    let mut arms: Vec<_> = nesting.iter().filter_map(arm).collect();
    let mut body = Term::value(view.clone());
    if !nesting.is_empty() {
        let last = if arms.len() == nesting.len() { arms.pop() } else { None };
        let last = last.map_or_else(|| call(own("deliver"), [view, Value::Var(frame)]), |arm| arm.1);
        let nested = by_kind(frame, &mut supply, arms, last);
        body = by_parent(frame, &mut supply, |_| nested, body);
    }
    Lambda { params: vec![result, frame], body }
}

/// Copies the frames from `inner` up to `outer`, which is left out, onto `base`, and returns the innermost.
fn relink(nesting: &[(&Frame, &Handler)]) -> Lambda {
    let source = match nesting.iter().map(|(frame, _)| frame.slots.len()).max() {
        None => "(lambda (inner outer base) base)".to_owned(),
        Some(width) => {
            let labels = (0..width).map(slot_label).chain(["kind", "k", "pending"].map(String::from));
            let fields: String =
                labels.map(|label| format!(r#" ("{label}" (read old "{label}"))"#)).collect();
            format!(
                r#"(lambda (inner outer base)
                     (loop (next (old inner) (first base) (last nil))
                       (if (eq old outer)
                         first
                         (let (new (new-table ("parent" base){fields})) (above (read old "parent"))
                           (if (truthy last)
                             (let (() (write (coerce last) "parent" new)) (jump next above first new))
                             (jump next above new new))))))"#
            )
        }
    };
    let program = parse(&format!("(define Relink {source})"));
    program.bindings[0].function().expect("it is a function").clone()
}
