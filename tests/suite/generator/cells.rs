//! Mutable cells and arrays, and functions whose calls must keep their number and their order because of them.

use super::data::combine;
use super::scope::{Entry, Generator};
use super::types::Type;

fn int_cell() -> Type {
    Type::Ref(Type::Int.into())
}

/// Stores in `cell` an Int that depends on what it held, and on `amount`.
fn stirred(cell: &str, amount: &str) -> String {
    format!("(write {cell} \"value\" {})", combine([format!("(read {cell} \"value\")"), amount.to_owned()]))
}

impl Generator<'_> {
    pub fn assignment(&mut self, goal: &Type, size: usize) -> String {
        let fresh = Type::Ref(self.any_type(0).into());
        let known = self.find(|entry| !entry.counted && matches!(entry.ty, Type::Ref(_)));
        let built = self.build(&fresh, 1);
        let (cell, ty) = known.map_or((built, fresh), |entry| (entry.text, entry.ty));
        let (read, content) = ty.steps().remove(0);
        self.bind(&cell, &ty, |this, cell| {
            let before = this.step(cell, &read, 0);
            this.bind(&before, &content, |this, _| {
                let mut write = format!("(write {cell} \"value\" {})", this.expression(&content, size / 2));
                if this.choices.percent(30) {
                    write = format!("(if {} {write} (values))", this.expression(&Type::Boolean, size / 3));
                }
                let after = this.step(cell, &read, 0);
                format!("(let (() {write}) {})", this.observe(&after, &content, goal, size / 2))
            })
        })
    }

    pub fn mutable_array(&mut self, goal: &Type, size: usize) -> String {
        let (array, items) = (self.name(), vec![Type::Int; self.choices.below(3)]);
        let (initial, pushed) = (self.expressions(&items, size / 3), self.expression(&Type::Int, size / 3));
        let rest = self.observe(&format!("(coerce {array})"), &Type::Array(Type::Int.into()), goal, size / 2);
        format!(
            "(let ({array} (new-array {initial})) (() (write {array} (int.add (length {array}) 1) {pushed})) {rest})"
        )
    }

    /// A function of a cell, and the type of its result. It reads, writes or allocates before it returns.
    fn cell_user(&mut self, size: usize) -> (String, Type) {
        let (kind, state, action) = (self.choices.below(5), self.name(), Type::Effect(Type::Int.into()));
        let function = self.lambda(&int_cell(), |this, cell| {
            let amount = this.expression(&Type::Int, size.min(3) / 2);
            let read = |cell: &str| format!("(read {cell} \"value\")");
            match kind {
                0 => format!("(let (() {}) {amount})", stirred(cell, &amount)),
                1 => {
                    format!("(let ({state} {}) (lambda () {}))", read(cell), combine([state.clone(), amount]))
                }
                2 => format!("(let (() (write {cell} \"value\" {amount})) (lambda () 0))"),
                _ => format!(
                    "(let ({state} (new-table (\"value\" {amount}))) (lambda () (let (() {}) {})))",
                    stirred(&state, "1"),
                    read(&state)
                ),
            }
        });
        (function, if kind == 0 { Type::Int } else { action })
    }

    pub fn local_cell_user(&mut self, goal: &Type, size: usize) -> String {
        let (function, result) = self.cell_user(size);
        self.surely_observe(&function, &Type::function(int_cell(), result), goal, size / 2)
    }

    /// A function of a cell at the top level. A recursive one stays a call.
    pub fn global_cell_user(&mut self, name: &str, size: usize) -> String {
        let counted = self.choices.percent(50);
        let (function, result) = if counted {
            let function = self.with(&[Type::Int, int_cell()], |this, names| {
                let (count, cell) = (&names[0], &names[1]);
                let (write, base) = (stirred(cell, count), this.expression(&Type::Int, 1));
                let again = format!("({name} (int.sub {count} 1) {cell})");
                format!("(lambda ({count}) (lambda ({cell}) (let (() {write}) (if (int.le {count} 0) {base} {again}))))")
            });
            (function, Type::Int)
        } else {
            self.cell_user(size)
        };
        let entry = Entry { counted, ..self.entry(name, &Type::function(int_cell(), result)) };
        self.scope.push(entry);
        format!("(define {name} {function})\n")
    }

    /// Calls `subject` three times on one cell, with a write between, and ignores one result.
    pub fn digest_cell_user(&mut self, subject: &str, result: &Type) -> String {
        let [function, cell, first, second] = [(); 4].map(|()| self.name());
        let (start, call) = (self.expression(&Type::Int, 0), format!("({function} {cell})"));
        let digests = [&first, &second, &first].map(|name| self.digest(name, result));
        format!(
            "(let ({function} {subject}) ({cell} (new-table (\"value\" {start}))) ({first} {call}) (() {}) (_ {call}) ({second} {call}) {})",
            stirred(&cell, "1"),
            combine(digests.into_iter().chain([format!("(read {cell} \"value\")")]))
        )
    }
}
