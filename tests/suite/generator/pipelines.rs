//! Pipelines of arrays and lists: any producers, feeding any consumer.

use super::scope::Generator;
use super::types::Type;

impl Generator<'_> {
    pub fn pipeline(&mut self, goal: &Type, size: usize) -> String {
        let (ints, size) = (Type::Array(Type::Int.into()), size / 4);
        let (result, ty) = match self.choices.below(12) {
            0 => (format!("(Data.Array.length {})", self.produced(size, 2)), Type::Int),
            1 => {
                let search = self.choices.pick(&["Data.Array.any", "Data.Array.all"]);
                let holds = self.callback(&Type::Int, &Type::Boolean, size);
                (format!("({search} {holds} {})", self.produced(size, 2)), Type::Boolean)
            }
            2 => {
                let (name, fold) = (self.name(), self.int_step(size));
                let built = self.produced(size, 3);
                let twice = format!("(Data.Foldable.foldlArray {fold} (Data.Array.length {name}) {name})");
                (format!("(let ({name} {built}) {twice})"), Type::Int)
            }
            3 => (self.produced(size, 3), ints),
            8 => (self.produced_list(size, 2), Type::List(Type::Int.into())),
            9 => self.summary(size),
            10 => {
                let list = self.produced_list(size, 1);
                (format!("(Data.Array.fromFoldable Data.List.Types.foldableList {list})"), ints)
            }
            4 | 11 => {
                let (step, list) = (self.int_step(size), self.produced_list(size, 2));
                (format!("(Data.Foldable.foldl Data.List.Types.foldableList {step} 1 {list})"), Type::Int)
            }
            _ => {
                let fold = self.choices.pick(&["Data.Foldable.foldlArray", "Data.Foldable.foldrArray"]);
                (format!("({fold} {} 1 {})", self.int_step(size), self.produced(size, 3)), Type::Int)
            }
        };
        self.surely_observe(&result, &ty, goal, size)
    }

    /// A producer and a consumer that only inlining brings together, with other work between them.
    pub fn separated_pipeline(&mut self, goal: &Type, size: usize) -> String {
        if self.choices.percent(15) {
            let result = self.pipeline_with_cell(size / 4);
            return self.surely_observe(&result, &Type::Int, goal, size / 4);
        }
        let (size, [make, xs, total]) = (size / 4, [(); 3].map(|()| self.name()));
        let (built, between) = (self.produced(size, 2), self.expression(&Type::Int, size));
        let built = match self.loud && self.choices.percent(30) {
            true => format!("(Data.Functor.arrayMap Ffi.log {built})"),
            false => built,
        };
        let consumer = match self.choices.below(6) {
            4 => format!("(if (Data.Array.any (Lib.greater {}) {xs}) 1 0)", self.counter()),
            5 => {
                let ([k, i, sum, count], stride) =
                    ([(); 4].map(|()| self.name()), self.choices.pick(&[1, 2]));
                format!(
                    "(let ({count} (length {xs}))
                       (loop ({k} ({i} 1) ({sum} 0))
                         (if (int.le {i} {count}) (jump {k} (int.add {i} {stride}) (Lib.digest {sum} (read {xs} {i}))) {sum})))"
                )
            }
            0 => {
                format!("(if (Data.Array.any {} {xs}) 1 0)", self.callback(&Type::Int, &Type::Boolean, size))
            }
            1 => {
                let mapped =
                    format!("(Data.Functor.arrayMap {} {xs})", self.callback(&Type::Int, &Type::Int, size));
                format!("(Lib.maybe 0 Lib.identity (Lib.index {mapped} 1))")
            }
            _ => format!("(Data.Foldable.foldlArray {} 1 {xs})", self.int_step(size)),
        };
        let last = self.choices.pick(&[total.clone(), format!("(Lib.add {total} (length {xs}))")]);
        let whole = format!(
            "(let ({make} (lambda () {built})) ({xs} (call {make})) (_ {between}) ({total} {consumer}) {last})"
        );
        self.surely_observe(&whole, &Type::Int, goal, size)
    }

    /// The producer writes to a cell that the consumer reads.
    fn pipeline_with_cell(&mut self, size: usize) -> String {
        let (items, [cell, x, sum, y]) = (self.produced(size, 1), [(); 4].map(|()| self.name()));
        let held = format!("(read {cell} \"value\")");
        let noting =
            format!("(lambda ({x}) (let (() (write {cell} \"value\" (Lib.digest {held} {x}))) {x}))");
        let step = format!("(lambda ({sum}) (lambda ({y}) (Lib.digest (Lib.digest {sum} {y}) {held})))");
        let made =
            self.choices.pick(&[r#"(new-table ("value" 1))"#, r#"(Ffi.hide (new-table ("value" 1)))"#]);
        format!(
            "(let ({cell} {made})
               (Data.Foldable.foldlArray {step} 1 (Data.Functor.arrayMap {noting} {items})))"
        )
    }

    fn summary(&mut self, size: usize) -> (String, Type) {
        let (monoid, ty) = self.choices.pick(&[
            ("Data.Monoid.monoidString", Type::String),
            ("Lib.monoidBrackets", Type::String),
            ("Data.Monoid.monoidArray", Type::Array(Type::Int.into())),
        ]);
        let function = self.choices.pick(&[
            format!("Data.Foldable.foldMap Data.Foldable.foldableArray {monoid}"),
            format!("Data.Traversable.traverse Data.Traversable.traversableArray (Data.Const.applicativeConst {monoid})"),
        ]);
        (format!("({function} {} {})", self.callback(&Type::Int, &ty, size), self.produced(size, 1)), ty)
    }

    /// A function of two Ints whose result depends on their order.
    fn int_step(&mut self, size: usize) -> String {
        let ([a, b], then) = ([(); 2].map(|()| self.name()), self.callback(&Type::Int, &Type::Int, size));
        let mixed = format!(
            "(int.floormod (int.add (int.mul (int.floormod {a} 1000) 31) (int.floormod {b} 1000)) 1009)"
        );
        format!(
            "(lambda ({a}) (lambda ({b}) (int.floormod (int.add {mixed} (int.floormod (call {then} {b}) 7)) 1009)))"
        )
    }

    fn produced(&mut self, size: usize, depth: usize) -> String {
        if depth == 0 {
            return match self.choices.below(5) {
                0 => format!("(Data.Array.replicate {} {})", self.counter(), self.counter()),
                1 => "(array)".into(),
                2 => format!("(array {})", self.counter()),
                3 => self.array(&Type::Int, size),
                _ => format!("(Data.Array.range {} {})", self.counter(), self.counter()),
            };
        }
        let inner = self.choices.below(depth);
        let source = self.produced(size, inner);
        match self.choices.below(10) {
            9 => format!("(Data.Semigroup.concatArray {} {source})", self.produced(size, 0)),
            0 => format!("(Data.Functor.arrayMap {} {source})", self.callback(&Type::Int, &Type::Int, size)),
            1 => format!("(Data.Array.filter {} {source})", self.callback(&Type::Int, &Type::Boolean, size)),
            2 => format!("(Data.Array.zipWith {} {source} {})", self.int_step(size), self.produced(size, 0)),
            3 => format!("(Data.FunctorWithIndex.mapWithIndexArray {} {source})", self.int_step(size)),
            4 => format!("(Data.Array.take {} {source})", self.counter()),
            5 => format!("(Data.Array.reverse {source})"),
            6 => source,
            _ => {
                let rest = self.lambda(&Type::Int, |this, x| {
                    let (test, more) =
                        (this.expression(&Type::Boolean, size), this.produced(size / 2, inner.min(1)));
                    let guard =
                        format!("(Control.Alternative.guard Control.Alternative.alternativeArray {test})");
                    let unused = this.name();
                    this.choices.pick(&[
                        format!("(if {test} {more} (array {x}))"),
                        format!("(Control.Bind.arrayBind {guard} (lambda ({unused}) {more}))"),
                        more.clone(),
                    ])
                });
                format!("(Control.Bind.arrayBind {source} {rest})")
            }
        }
    }

    fn produced_list(&mut self, size: usize, depth: usize) -> String {
        if depth == 0 {
            return match self.choices.below(6) {
                0 => "(new Data.List.Types.Nil)".into(),
                1 => format!("(new Data.List.Types.Cons {} (new Data.List.Types.Nil))", self.counter()),
                _ => format!("(Data.List.range {} {})", self.counter(), self.counter()),
            };
        }
        let source = self.produced_list(size, depth - 1);
        let (function, result) = match self.choices.below(11) {
            0 => return source,
            4 => return format!("(Data.List.take {} {source})", self.counter()),
            5 => {
                return format!(
                    "(Data.List.zipWith {} {source} {})",
                    self.int_step(size),
                    self.produced_list(size, 0)
                );
            }
            6 => {
                let front = self.produced_list(size, 0);
                return format!("(Data.Semigroup.append Data.List.Types.semigroupList {front} {source})");
            }
            7 | 8 => {
                let rest = self.lambda(&Type::Int, |this, x| {
                    let more = this.produced_list(size / 2, depth - 1);
                    if this.loud && this.choices.percent(50) {
                        format!("(let (_ (Ffi.log {x})) {more})")
                    } else {
                        more
                    }
                });
                return format!("(Control.Bind.bind Data.List.Types.bindList {source} {rest})");
            }
            1 => ("Data.List.Types.listMap", Type::Int),
            2 | 9 => ("Data.List.filter", Type::Boolean),
            _ => ("Data.List.mapMaybe", Type::Maybe(Type::Int.into())),
        };
        let mut callback = self.callback(&Type::Int, &result, size);
        if self.loud && self.choices.percent(50) {
            callback = format!("(Lib.compose {callback} Ffi.log)");
        }
        format!("({function} {callback} {source})")
    }
}
