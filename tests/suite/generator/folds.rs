//! Control that libraries build from functions: fixed points, chains, folds that stop, and comparisons of sums.

use super::scope::Generator;
use super::types::Type;

impl Generator<'_> {
    /// Recursion on a counter, through a fixed-point combinator.
    pub fn fixed_point(&mut self, goal: &Type, size: usize) -> String {
        let [go, f, x, y] = [(); 4].map(|()| self.name());
        let step = self.lambda(&Type::Int, |this, count| {
            let (base, again) = (this.expression(goal, size / 3), format!("({go} (int.sub {count} 1))"));
            let step = this.branch(size, &mut |this, size| match this.choices.below(3) {
                0 => this.observe(&again, goal, goal, size),
                _ => again.clone(),
            });
            format!("(if (int.le {count} 0) {base} {step})")
        });
        let half = format!("(lambda ({x}) ({f} (lambda ({y}) ({x} {x} {y}))))");
        let knot = format!("(lambda ({y}) ({f} (read {x} \"value\") {y}))");
        let fix = self.choices.pick(&[
            "Lib.fix".to_owned(),
            "Lib.lazyFix".to_owned(),
            format!("(lambda ({f}) (call {half} {half}))"),
            format!(
                "(lambda ({f}) (let ({x} (new-table (\"value\" unit))) (() (write {x} \"value\" {knot})) (read {x} \"value\")))"
            ),
        ]);
        format!("(call (call {fix} (lambda ({go}) {step})) {})", self.counter())
    }

    /// A loop that wraps a function in another at each step and then calls it, as `for_` does in a state monad.
    pub fn closure_chain(&mut self, goal: &Type, size: usize) -> String {
        let ([k, chain, made], state) = ([(); 3].map(|()| self.name()), self.any_type(0));
        let action = Type::function(state.clone(), state.clone());
        let (count, start, input) =
            (self.counter(), self.expression(&action, size / 4), self.expression(&state, 0));
        let run = self.with_one(&Type::Int, |this, i| {
            let step = this.expression(&action, size / 3);
            let link = this.lambda(&state, |this, s| {
                let (test, other) = (this.expression(&Type::Boolean, 1), this.expression(&state, size / 4));
                this.choices.pick(&[
                    format!("({made} ({chain} {s}))"),
                    format!("({chain} ({made} {s}))"),
                    format!("(if {test} ({made} ({made} ({chain} {other}))) {s})"),
                    format!("({chain} ({made} ({chain} {s})))"),
                ])
            });
            let again = format!("(let ({made} {step}) (jump {k} (int.sub {i} 1) {link}))");
            format!(
                "(loop ({k} ({i} {count}) ({chain} {start})) (if (int.le {i} 0) ({chain} {input}) {again}))"
            )
        });
        self.surely_observe(&run, &state, goal, size / 3)
    }

    /// A fold whose state stops changing. What its step does besides must still happen for each element.
    pub fn stopping_fold(&mut self, goal: &Type, size: usize) -> String {
        let items = format!("(Data.Array.range {} {})", self.counter(), self.counter());
        let items = if self.choices.percent(50) { items } else { self.array(&Type::Int, size / 3) };
        let (fold, ty) = match self.choices.below(5) {
            0 => {
                let (search, ty) = self
                    .choices
                    .pick(&[("Lib.any", Type::Boolean), ("Lib.find", Type::Maybe(Type::Int.into()))]);
                (format!("({search} {} {items})", self.callback(&Type::Int, &Type::Boolean, size / 2)), ty)
            }
            1 => {
                let monad = self.any_monad();
                let step = self.lambda(&Type::Int, |this, _| {
                    this.lambda(&Type::Int, |this, _| this.action(&monad, size / 3))
                });
                (format!("(Lib.foldM {} {step} 0 {items})", monad.dictionary()), monad.of(Type::Int))
            }
            _ => {
                let ty = self.sum_type();
                let (step, start) = (self.stopping_step(&ty, size), self.build(&ty, 0));
                let list = format!(
                    "(Data.Foldable.foldlArray (lambda (rest) (lambda (x) (new Data.List.Types.Cons x rest))) (new Data.List.Types.Nil) {items})"
                );
                let (fold, items) =
                    self.choices.pick(&[("Data.Foldable.foldlArray", items), ("Lib.foldl", list)]);
                (format!("({fold} {step} {start} {items})"), ty)
            }
        };
        self.surely_observe(&fold, &ty, goal, size / 3)
    }

    /// A step that gives back its state, or a copy, once that has a certain constructor.
    fn stopping_step(&mut self, ty: &Type, size: usize) -> String {
        self.with(&[ty.clone(), Type::Int], |this, names| {
            let (state, item) = (&names[0], &names[1]);
            let (ctor, fields) = this.choices.pick(&ty.constructors());
            let pattern = fields.iter().fold(ctor.to_owned(), |pattern, _| format!("{pattern} {}", this.name()));
            let stopped = this.choices.pick(&[state.clone(), format!("(new {pattern})")]);
            let going = this.branch(size, &mut |this, size| this.build(ty, size / 2));
            let before = if this.choices.percent(30) { this.expression(&Type::Int, 2) } else { "0".into() };
            let before = if this.loud && this.choices.percent(20) { format!("(Ffi.log {item})") } else { before };
            format!(
                "(lambda ({state}) (lambda ({item}) (let (_ {before}) (case {state} (({pattern}) {stopped}) (else {going})))))"
            )
        })
    }

    /// A case analysis of two results of one cheap function that returns a sum, as a generic `eq` makes.
    pub fn compared_sums(&mut self, goal: &Type, size: usize) -> String {
        if self.choices.percent(30) {
            let shapes = [(); 2].map(|()| {
                let shape = self.expression(&Type::Shape, size / 4);
                self.maybe_routed(&shape, &Type::Shape)
            });
            let order = format!("(Lib.compareShape {})", shapes.join(" "));
            return self.surely_observe(&order, &Type::Ordering, goal, size / 2);
        }
        let (sum, [from, left, right]) = (self.sum_type(), [(); 3].map(|()| self.name()));
        let classify = self.lambda(&Type::Int, |this, x| {
            let [a, b, c] = [(); 3].map(|()| this.build(&sum, 0));
            format!("(if (int.lt {x} 1) {a} (if (eq {x} 1) {b} {c}))")
        });
        let [a, b] = [(); 2].map(|()| format!("(Ffi.hide {})", self.counter()));
        let mut arms = String::new();
        for (ctor, fields) in sum.constructors() {
            arms += &self.with(&fields, |this, outer| {
                let same = this.with(&fields, |this, inner| {
                    format!("(({ctor} {}) {})", inner.join(" "), this.expression(goal, size / 4))
                });
                format!(
                    "(({ctor} {}) (case {right} {same} (else {})))",
                    outer.join(" "),
                    this.expression(goal, 0)
                )
            });
        }
        format!("(let ({from} {classify}) ({left} ({from} {a})) ({right} ({from} {b})) (case {left} {arms}))")
    }
}
