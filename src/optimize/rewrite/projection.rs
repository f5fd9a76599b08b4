//! Reads and updates of values whose shape is known, where that takes more than a pattern: a value behind its name, a
//! directive on a field, or a field by its number. `rules/projection.rules` has the rest.
//!
//! ```text
//! (define Main.origin (record ("x" 0) ("y" 0)))   (get "x" Main.origin)   =>   0
//! ```

use egg::Id;

use crate::ir::{Accessor, Ctor, Elements, Labels, Literal, Mode, Op, Prim, Text};
use crate::optimize::build::Builder;
use crate::optimize::extract::{cost, size};
use crate::optimize::graph::language::{Ids, Node, Operator};
use crate::optimize::graph::notes::Unfolding;
use crate::optimize::rules::Native;

impl Builder<'_, '_> {
    /// The class that says most about a value: behind its names, and as a branch has matched it.
    pub fn best_known(&mut self, id: Id) -> Id {
        let value = self.unfolded(id);
        match self.graph.node(value).op {
            Operator::Prim(Prim::Construct(_)) => value,
            _ => self.graph.known(value).equal.unwrap_or(value),
        }
    }

    pub fn shape(&mut self, id: Id) -> Node {
        let value = self.best_known(id);
        self.graph.node(value).clone()
    }

    pub fn projected(&mut self, prim: Prim, operands: &[Id]) -> Option<Id> {
        let (&subject, rest) = operands.split_first()?;
        match prim {
            Prim::Get(label) => self.get(subject, label),
            Prim::Field(ctor, index) => self.field(subject, ctor, index),
            Prim::Is(ctor) => self.is(subject, ctor),
            Prim::Set(_) | Prim::Delete(_) | Prim::RecordUnion => {
                let record = self.copy_of_known(prim, subject, rest)?;
                let is_new = !rest.contains(&record);
                Some(if is_new {
                    self.copied_record(record, Node::new(Operator::Prim(prim), operands))
                } else {
                    record
                })
            }
            Prim::RecordHas | Prim::RecordSet => {
                let Some(Literal::String(label)) = self.graph.as_literal(rest[0]) else { return None };
                if prim == Prim::RecordSet {
                    return self
                        .fire(Native::KnownLabel)
                        .then(|| self.update(subject, vec![(label, rest[1])]));
                }
                let has = self.fields(subject)?.iter().any(|field| field.0 == label);
                self.fire(Native::KnownLabel).then(|| self.graph.boolean(has))
            }
            Prim::Truthy if self.is_boolean(subject) => self.fire(Native::KnownIf).then_some(subject),
            Prim::NonNil if self.is_computed(subject) => self.fire(Native::KnownField).then_some(subject),
            Prim::NonNil | Prim::Loaded | Prim::Truthy
                if self.is_allocated(subject) && self.fire(Native::KnownField) =>
            {
                Some(if prim.is_guard() { subject } else { self.graph.boolean(true) })
            }
            _ => None,
        }
    }

    /// A changed copy of a record whose fields are known.
    fn copy_of_known(&mut self, prim: Prim, subject: Id, rest: &[Id]) -> Option<Id> {
        match prim {
            Prim::Set(labels) => {
                self.set(subject, labels.as_slice().iter().copied().zip(rest.iter().copied()).collect())
            }
            Prim::Delete(label) => {
                let mut fields = self.fields(subject)?;
                fields.retain(|field| field.0 != label);
                self.fire(Native::KnownUpdate).then(|| self.record(fields))
            }
            _ => {
                let fields = self.fields(subject).filter(|_| self.library.allows(Native::KnownUpdate))?;
                Some(self.set(rest[0], fields.clone()).unwrap_or_else(|| self.update(rest[0], fields)))
            }
        }
    }

    /// The result of an operation that never gives `nil`.
    fn is_computed(&self, id: Id) -> bool {
        match self.graph.node(id).op {
            Operator::Prim(prim) => !prim.may_give_nil(),
            _ => self.graph.facts(id).range.is_some(),
        }
    }

    fn is_boolean(&self, id: Id) -> bool {
        matches!(self.graph.node(id).op, Operator::Prim(prim) if prim.is_test())
    }

    /// A table or a function that this graph has seen being made.
    pub fn is_allocated(&mut self, id: Id) -> bool {
        let value = self.unfolded(id);
        matches!(
            self.graph.node(value).op,
            Operator::Closure(_) | Operator::Prim(Prim::Construct(_) | Prim::Record(_) | Prim::Array)
        )
    }

    /// An ordered read of an array that nothing mutates.
    pub fn known_element(&mut self, op: Op, operands: &[Id]) -> Option<Id> {
        let (Op::Length | Op::Read, [array, key @ ..]) = (op, operands) else { return None };
        let value = self.unfolded(*array);
        let node = self.graph.node(value);
        if node.op != Operator::Prim(Prim::Array) {
            return None;
        }
        let result = match key.first().map(|&key| self.graph.as_literal(key)) {
            None => self.graph.literal(Literal::Int(node.children.len() as i64)),
            Some(Some(Literal::Int(index))) => *node.children.get(usize::try_from(index - 1).ok()?)?,
            Some(_) => return None,
        };
        // A part of a constant array would be made again here.
        let is_remade = self.keeps_identity() && !self.graph.node(result).op.is_leaf();
        if value != *array && (is_remade || !self.affords_copy(&[result])) {
            return None;
        }
        self.fire(Native::KnownField).then_some(result)
    }

    /// The result of appending two arrays, if one is empty or both are short literals.
    #[inline(never)]
    pub fn known_append(&mut self, callee: Id, arguments: &[Id]) -> Option<Id> {
        const LONGEST: usize = 12;
        let (_, binding, _) = self.library.find(self.graph.as_global(callee)?)?;
        let (Elements::Appended, &[front, back]) = (binding.promises.elements, arguments) else {
            return None;
        };
        let [first, second] = [front, back].map(|array| {
            let node = self.shape(array);
            (node.op == Operator::Prim(Prim::Array)).then_some(node.children)
        });
        let result = match (first.as_deref(), second.as_deref()) {
            (Some([]), _) => back,
            (_, Some([])) => front,
            (Some(first), Some(second)) if first.len() + second.len() <= LONGEST => {
                let is_needed_elsewhere = |it: &(Id, _)| {
                    self.graph.notes(it.0).is_aliased
                        || self.graph.node(it.0).op != Operator::Prim(Prim::Array)
                };
                let copied = [(front, first), (back, second)].into_iter().filter(is_needed_elsewhere);
                let copied: Ids = copied.flat_map(|it| it.1).copied().collect();
                self.affords_copy(&copied).then_some(())?;
                self.prim(Prim::Array, &[first, second].concat())
            }
            _ => return None,
        };
        self.fire(Native::KnownAppend).then_some(result)
    }

    /// The runtime's count of a literal's UTF-16 units, if each of them is a byte.
    pub fn known_length(&mut self, callee: Id, arguments: &[Id]) -> Option<Id> {
        let &[string] = arguments else { return None };
        let Literal::String(text) = self.graph.as_literal(string)? else { return None };
        let is_length = self.graph.as_global(callee)?.0.as_bytes() == b"Moonegg.Units$length";
        (is_length && text.as_bytes().is_ascii() && self.fire(Native::FoldConstant))
            .then(|| self.graph.literal(Literal::Int(text.as_bytes().len() as i64)))
    }

    fn get(&mut self, record: Id, label: Text) -> Option<Id> {
        let mode = self.field_mode(record, label);
        let value = self.unfolded(record);
        let node = self.graph.node(value);
        match node.op {
            _ if mode == Mode::Never => None,
            Operator::Prim(Prim::Record(labels)) => {
                let Some(position) = labels.position(label) else {
                    return Some(self.graph.literal(Literal::Nil));
                };
                let field = node.children[position];
                self.fire(Native::KnownField).then(|| self.part(record, Prim::Get(label), field, mode))
            }
            Operator::Literal(Literal::Nil) => Some(value),
            _ => None,
        }
    }

    /// The directive on a field of a named record, or of the record that a named function returns.
    fn field_mode(&mut self, mut record: Id, label: Text) -> Mode {
        loop {
            let (root, depth) = self.graph.spine_root(record);
            let accessor = if depth == 0 { Accessor::Field(label) } else { Accessor::ResultField(label) };
            let found = self.graph.as_global(root).and_then(|global| self.library.find(global));
            match (found.map_or(Mode::Default, |found| found.1.mode(accessor)), self.unfolding(record)) {
                (Mode::Default, Unfolding::To(value)) => record = value,
                (mode, _) => return mode,
            }
        }
    }

    fn field(&mut self, subject: Id, ctor: Ctor, index: u32) -> Option<Id> {
        let node = self.shape(subject);
        let field = match (node.op, node.children.as_slice()) {
            (Operator::Prim(Prim::Construct(found)), fields) if found == ctor => fields[index as usize],
            (Operator::Prim(Prim::Construct(found)), _) if found.data == ctor.data => {
                self.graph.literal(Literal::Nil)
            }
            (Operator::Literal(Literal::Nil), _) => self.graph.literal(Literal::Nil),
            // A sum's field is unspecified under the other constructors, so one side of the choice serves.
            (Operator::Prim(Prim::Select), &[_, first, second]) if !ctor.is_product() => {
                let sides = [first, second]
                    .map(|side| self.prim(Prim::Is(ctor), &[side]))
                    .map(|is| self.graph.as_literal(is));
                let side = match sides {
                    [_, Some(Literal::Boolean(false))] => first,
                    [Some(Literal::Boolean(false)), _] => second,
                    _ => return None,
                };
                self.prim(Prim::Field(ctor, index), &[side])
            }
            _ => return None,
        };
        self.fire(Native::KnownField)
            .then(|| self.part(subject, Prim::Field(ctor, index), field, Mode::Default))
    }

    fn is(&mut self, subject: Id, ctor: Ctor) -> Option<Id> {
        let is_split = self.shape(subject).op == Operator::Prim(Prim::Select)
            && self.may_test_sides(subject, size::of_node(Operator::Prim(Prim::Is(ctor)), 1))
            && self.fire(Native::KnownCase);
        is_split.then(|| self.is_by_sides(subject, ctor))
    }

    /// Tests each side of nested `select`s.
    fn is_by_sides(&mut self, subject: Id, ctor: Ctor) -> Id {
        let node = self.shape(subject);
        let (Operator::Prim(Prim::Select), &[condition, first, second]) = (node.op, &node.children[..])
        else {
            return self.prim(Prim::Is(ctor), &[subject]);
        };
        let [first, second] = [first, second].map(|side| self.is_by_sides(side, ctor));
        let otherwise = self.prim(Prim::Not, &[condition]);
        let sides = [self.prim(Prim::And, &[condition, first]), self.prim(Prim::And, &[otherwise, second])];
        self.prim(Prim::Or, &sides)
    }

    /// The known `field` of `whole`. Data inside a top-level constant keeps its name, so that it is built once, and so does code.
    pub fn part(&mut self, whole: Id, read: Prim, field: Id, mode: Mode) -> Id {
        self.save(cost::READ + cost::TABLE / 4.0);
        let node = self.graph.node(field);
        let is_data = matches!(node.op, Operator::Prim(_)) && !node.children.is_empty();
        let op = node.op;
        let is_constant = self.graph.notes(whole).unfolding != Unfolding::Opaque
            && self.graph.node(whole).op != Operator::Apply;
        let is_named = self.graph.notes(whole).unfolding != Unfolding::Opaque;
        let is_code = matches!(op, Operator::Closure(_) | Operator::Apply) && self.is_function(field);
        if is_code && is_named && mode == Mode::Default && self.graph.notes(field).name.is_none() {
            let name = self.graph.add(Operator::Prim(read), &[whole]);
            return self.behind_name(name, field);
        }
        // What a total call builds is code of its callee.
        let is_inert = !self.graph.facts(field).has_code && (is_data || matches!(op, Operator::Literal(_)));
        // Under another constructor the read is unspecified, so it cannot stand for the field's other uses.
        let built = self.unfolded(whole);
        let has_short_form = is_constant
            && !matches!(read, Prim::Field(ctor, _) if self.graph.node(built).op != Operator::Prim(Prim::Construct(ctor)));
        let stays_behind =
            is_constant && is_data || !has_short_form && is_named && is_inert && !self.affords_copy(&[field]);
        if !(stays_behind || mode != Mode::Default && self.is_function(field)) {
            if has_short_form {
                self.note_source_of_leaf(field, Node::new(Operator::Prim(read), &[whole]));
            }
            return field;
        }
        let named = self.graph.add(Operator::Prim(read), &[whole]);
        let notes = self.graph.notes_mut(named);
        (notes.unfolding, notes.mode) = (Unfolding::To(field), mode);
        named
    }

    pub fn fields(&mut self, record: Id) -> Option<Vec<(Text, Id)>> {
        let value = self.unfolded(record);
        let Operator::Prim(Prim::Record(labels)) = self.graph.node(value).op else { return None };
        Some(labels.as_slice().iter().map(|&label| (label, self.prim(Prim::Get(label), &[record]))).collect())
    }

    fn set(&mut self, record: Id, stored: Vec<(Text, Id)>) -> Option<Id> {
        if !self.library.allows(Native::KnownUpdate) {
            return None;
        }
        let mut fields = self.fields(record)?;
        fields.extend(stored);
        self.fire(Native::KnownUpdate).then(|| self.record(fields))
    }

    fn update(&mut self, record: Id, stored: Vec<(Text, Id)>) -> Id {
        if stored.is_empty() {
            return record;
        }
        let (labels, values) = Labels::split(stored);
        let operands: Ids = std::iter::once(record).chain(values).collect();
        self.prim(Prim::Set(labels), &operands)
    }

    fn record(&mut self, fields: Vec<(Text, Id)>) -> Id {
        let (labels, values) = Labels::split(fields);
        self.prim(Prim::Record(labels), &values)
    }
}
