//! Record updates, and the routes that hide a value's shape from all but a flow analysis.

use super::scope::{Entry, Generator};
use super::types::{ODD_LABEL, Type};

impl Generator<'_> {
    /// `subject`, or now and then another value of its type, after a trip through a function or a container.
    fn routed(&mut self, subject: &str, ty: &Type) -> String {
        let (other, count) = (self.expression(ty, 0), self.counter());
        let (test, [k, x]) = (self.expression(&Type::Boolean, 1), [self.name(), self.name()]);
        let held = |container: String| format!("(Lib.after {count} {container})");
        match self.choices.below(11) {
            0 => format!("(Ffi.hide {subject})"),
            1 => held(subject.to_owned()),
            2 => format!("(if {test} {subject} {other})"),
            3 => format!("(join ({k} {x}) {x} (if {test} (jump {k} {other}) (jump {k} {subject})))"),
            4 => format!("(Lib.fst {})", held(format!("(new Data.Tuple.Tuple {subject} 0)"))),
            5 => format!(
                "(Lib.maybe {other} Lib.identity {})",
                held(format!("(new Data.Maybe.Just {subject})"))
            ),
            6 => format!("(get \"x\" {})", held(format!("(record (\"x\" {subject}))"))),
            7 => format!("(call {})", held(format!("(let ({x} {subject}) (lambda () {x}))"))),
            8 => format!("(read {} \"value\")", held(format!("(new-table (\"value\" {subject}))"))),
            9 => format!("(Data.Foldable.foldlArray (Lib.flip Lib.const) {other} (array {subject}))"),
            _ => format!(
                "(Lib.foldl (Lib.flip Lib.const) {other} (new Data.List.Types.Cons {subject} (new Data.List.Types.Nil)))"
            ),
        }
    }

    pub fn maybe_routed(&mut self, subject: &str, ty: &Type) -> String {
        let (seed, wanted) = (self.choices.seed(), self.choices.percent(60));
        let parent = std::mem::replace(&mut self.choices.stream, seed);
        let text = if wanted && self.choices.keeps(seed) { self.routed(subject, ty) } else { subject.into() };
        self.choices.stream = parent;
        text
    }

    pub fn update(&mut self, goal: &Type, size: usize) -> String {
        let (label, ty) = self.choices.pick(&goal.fields());
        let (old, new) = (self.expression(goal, size / 2), self.expression(&ty, (size - 1) / 2));
        match self.choices.below(9) {
            0 => format!("(record.set {old} \"{label}\" {new})"),
            1 => format!("(record.union (record (\"{label}\" {new})) {old})"),
            2 => format!("(record.set (record.delete {old} \"{label}\") \"{label}\" {new})"),
            3 => self.bind(&old, goal, |_, old| {
                let kept =
                    format!("(select (record.has {old} \"{label}\") (record.get {old} \"{ODD_LABEL}\") 0)");
                format!("(set {old} (\"{ODD_LABEL}\" {kept}))")
            }),
            4 | 5 => self.reshaped(goal, size),
            _ => format!("(set {old} (\"{label}\" {new}))"),
        }
    }

    /// A record made from one of the other shape, by deleting and inserting fields.
    fn reshaped(&mut self, goal: &Type, size: usize) -> String {
        let source = match goal.clone() {
            Type::Record(a, b) => Type::Extended(a, b),
            Type::Extended(a, b) => Type::Record(a, b),
            _ => unreachable!(),
        };
        let mut record = self.expression(&source, size / 2);
        record = self.maybe_routed(&record, &source);
        let (old, new) = (source.fields(), goal.fields());
        for (label, _) in old.iter().filter(|field| !new.contains(field)) {
            record = format!("(delete \"{label}\" {record})");
        }
        for (label, ty) in new.iter().filter(|field| !old.contains(field)) {
            record = format!("(record.set {record} \"{label}\" {})", self.expression(ty, size / 4));
        }
        record
    }

    /// Updates of the two fields that both shapes have. One field is often stored twice.
    fn row_updates(&mut self, record: &str, x: &Type, size: usize) -> String {
        let (outer, fields) = (self.scope.len(), [("x", x.clone()), (ODD_LABEL, Type::Int)]);
        for (label, ty) in &fields {
            let entry = self.entry(&format!("(get \"{label}\" {record})"), ty);
            self.scope.push(entry);
        }
        let mut updated = record.to_owned();
        for _ in 0..1 + self.choices.below(3) {
            let (label, ty) = self.choices.pick(&fields);
            updated = format!("(set {updated} (\"{label}\" {}))", self.expression(&ty, size / 3));
        }
        self.scope.truncate(outer);
        updated
    }

    fn both_shapes(&mut self, x: &Type) -> [Type; 2] {
        [Type::Record, Type::Extended].map(|shape| shape(x.clone().into(), self.any_type(0).into()))
    }

    /// One updating function, given records of one shape or of two that come by some route.
    pub fn record_flow(&mut self, goal: &Type, size: usize) -> String {
        let (x, function, record) = (self.any_type(0), self.name(), self.name());
        let (body, shapes) = (self.row_updates(&record, &x, size / 2), self.both_shapes(&x));
        let shapes = [shapes[0].clone(), self.choices.pick(&shapes)];
        let [first, second] = shapes.each_ref().map(|shape| {
            let built = self.build(shape, 0);
            let (source, count) = (self.maybe_routed(&built, shape), self.counter());
            let updated = self.choices.pick(&[
                format!("({function} {source})"),
                format!("(Lib.twice {function} {source})"),
                format!(
                    "(Data.Foldable.foldlArray (Lib.compose Lib.const {function}) {source} (Data.Array.range 0 {count}))"
                ),
            ]);
            self.maybe_routed(&updated, shape)
        });
        let [a, b] = shapes.map(Box::new);
        let rest = self.surely_observe(
            &format!("(new Data.Tuple.Tuple {first} {second})"),
            &Type::Tuple(a, b),
            goal,
            size / 3,
        );
        format!("(let ({function} (lambda ({record}) {body})) {rest})")
    }

    /// A recursive function on any record with two given fields. It is in scope at both shapes.
    pub fn row_polymorphic_function(&mut self, name: &str, size: usize) -> String {
        let (x, record) = (self.any_type(0), self.name());
        let function = self.lambda(&Type::Int, |this, count| {
            let again = format!("({name} (int.sub {count} 1) {})", this.row_updates(&record, &x, size));
            format!("(lambda ({record}) (if (int.le {count} 0) {record} {again}))")
        });
        for shape in self.both_shapes(&x) {
            let entry = Entry { counted: true, ..self.entry(name, &Type::function(shape.clone(), shape)) };
            self.scope.push(entry);
        }
        format!("(define {name} {function})\n")
    }
}
