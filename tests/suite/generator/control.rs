//! The forms that can have any type: bindings, branches, jumps, effects and errors.

use super::data::combine;
use super::scope::Generator;
use super::types::Type;

impl Generator<'_> {
    pub fn control(&mut self, goal: &Type, size: usize) -> String {
        let half = size / 2;
        match self.choices.below(56) {
            50..54 => self.stacked_traversal(goal, size),
            54..56 => self.separated_pipeline(goal, size),
            42..45 => self.pipeline(goal, size),
            0..4 => self.branch(size, &mut |this, size| this.expression(goal, size)),
            4..8 => self.case(size, &mut |this, size| this.expression(goal, size)),
            8 => self.shared_branches(goal, size),
            9 => self.join(goal, size),
            10..12 => self.counted_loop(goal, size),
            12 => self.multiple_values(goal, size),
            13 if self.loud && self.choices.percent(40) => self.continuation_passing(goal, size),
            13 => self.monadic(goal, size),
            14 => {
                let (ty, head) = (self.any_type(1), self.choices.pick(&["pin", "coerce"]));
                let first = format!("({head} {})", self.expression(&ty, half));
                self.observe(&first, &ty, goal, half)
            }
            15 | 28 | 29 | 35 if self.hides_types => self.union_case(goal, size),
            15 | 28 => self.local_unpacking(goal, size),
            16..18 => self.assignment(goal, size),
            18 => self.mutable_array(goal, size),
            19 => {
                let step = Type::function(goal.clone(), Type::function(Type::Int, goal.clone()));
                let operands = self.expressions(&[step, goal.clone()], half);
                format!("(Data.Foldable.foldlArray {operands} {})", self.array(&Type::Int, half + 1))
            }
            20 if self.loud => {
                let (test, message) = (self.expression(&Type::Boolean, 2), self.string(0));
                let rest = self.expression(goal, half);
                let guarded = self.choices.pick(&[
                    format!("(if {test} {rest} (fail {message}))"),
                    format!("(let (_ (if {test} 0 (fail {message}))) {rest})"),
                ]);
                if self.choices.percent(30) {
                    return guarded;
                }
                let handler = self.expression(goal, half);
                format!("(call (Lib.catch (lambda (_) (lambda () {handler})) (lambda () {guarded})))")
            }
            21..23 if self.loud => {
                let log = self.choices.pick(&["Ffi.log", "lua.call (host \"print\")"]);
                format!(
                    "(let (_ ({log} {})) {})",
                    self.expression(&Type::Int, 1),
                    self.expression(goal, size - 1)
                )
            }
            23..25 => self.idiom(goal, size),
            25..28 => self.repeated(goal, size),
            30 => self.record_flow(goal, size),
            31 => self.fixed_point(goal, size),
            32 => self.stopping_fold(goal, size),
            33 => self.compared_sums(goal, size),
            38 => self.retested(goal, size),
            36 => self.closure_chain(goal, size),
            37 if matches!(goal, Type::Tuple(..)) || !goal.constructors().is_empty() => {
                self.rebuilt(goal, size)
            }
            45..48 if self.loud => self.accumulation(goal, size),
            48 if self.loud && self.choices.percent(35) => self.reader(goal, size),
            48 if self.loud => self.scanner(goal, size),
            49 => self.lazy_value(goal, size),
            39 => self.interpreted(goal, size),
            34 => self.local_cell_user(goal, size),
            _ => {
                let ty = self.any_type(2);
                let first = self.expression(&ty, half);
                self.observe(&first, &ty, goal, half)
            }
        }
    }

    /// Binds `first` and goes on to a `goal`, often in a way that is sure to depend on it.
    pub fn observe(&mut self, first: &str, ty: &Type, goal: &Type, size: usize) -> String {
        self.bind(first, ty, |this, name| {
            let rest = this.expression(goal, size);
            match this.choices.below(3) {
                0 if this.loud => format!("(let (_ (Ffi.log {})) {rest})", this.digest(name, ty)),
                0 | 1 if *goal == Type::Int => combine([rest, this.digest(name, ty)]),
                _ => rest,
            }
        })
    }

    /// Like `observe`, but it depends on `first` wherever it can.
    pub fn surely_observe(&mut self, first: &str, ty: &Type, goal: &Type, size: usize) -> String {
        self.bind(first, ty, |this, name| {
            let rest = this.expression(goal, size);
            match goal {
                Type::Int => combine([rest, this.digest(name, ty)]),
                _ if this.loud => format!("(let (_ (Ffi.log {})) {rest})", this.digest(name, ty)),
                _ => rest,
            }
        })
    }

    /// A result that is taken apart only to be built again.
    fn rebuilt(&mut self, goal: &Type, size: usize) -> String {
        let result = self.expression(goal, size - 1);
        let result = self.maybe_routed(&result, goal);
        self.bind(&result, goal, |this, x| {
            if let Type::Tuple(..) = goal {
                return format!(
                    "(new Data.Tuple.Tuple (field Data.Tuple.Tuple 0 {x}) (field Data.Tuple.Tuple 1 {x}))"
                );
            }
            let arms = goal.constructors().into_iter().map(|(ctor, fields)| {
                this.with(&fields, |_, names| format!("(({ctor} {0}) (new {ctor} {0}))", names.join(" ")))
            });
            format!("(case {x} {})", arms.collect::<String>())
        })
    }

    /// One expression in two places, which invites the optimizer to share it.
    fn repeated(&mut self, goal: &Type, size: usize) -> String {
        let ty = self.any_type(1);
        let (twice, other) = (self.expression(&ty, size / 2), self.expression(&ty, 0));
        let [first, second] = [(); 2].map(|()| {
            let guarded = format!("(if {} {twice} {other})", self.expression(&Type::Boolean, 1));
            self.choices.pick(&[guarded, twice.clone()])
        });
        self.bind(&first, &ty, |this, name| {
            let rest = this.observe(&second, &ty, goal, size / 2);
            let digest = this.digest(name, &ty);
            if this.loud { format!("(let (result {rest}) (_ (Ffi.log {digest})) result)") } else { rest }
        })
    }

    pub fn branch(&mut self, size: usize, tail: &mut dyn FnMut(&mut Self, usize) -> String) -> String {
        let test = self.expression(&Type::Boolean, (size / 3).max(size.min(2) - 1));
        format!("(if {test} {} {})", tail(self, size / 2), tail(self, size / 3))
    }

    pub fn case(&mut self, size: usize, tail: &mut dyn FnMut(&mut Self, usize) -> String) -> String {
        let (fresh, reuse) = (self.sum_type(), self.choices.percent(50));
        let known = self.find(|entry| reuse && !entry.counted && !entry.ty.constructors().is_empty());
        let built = self.expression(&fresh, size / 2);
        let (subject, sum) = known.map_or((built, fresh), |entry| (entry.text, entry.ty));
        self.bind(&subject, &sum, |this, subject| {
            let mut ctors = sum.constructors();
            let count = ctors.len();
            ctors.rotate_left(this.choices.below(count));
            ctors.truncate(1 + this.choices.below(count + 1));
            let mut arms = String::new();
            for (ctor, fields) in &ctors {
                arms += &this.with(fields, |this, names| {
                    let pattern = format!("{ctor} {}", names.join(" "));
                    let rebuilt = this.entry(&format!("(new {pattern})"), &sum);
                    this.scope.push(rebuilt);
                    format!("(({pattern}) {})", tail(this, size / 3))
                });
            }
            if ctors.len() < count {
                arms += &format!("(else {})", tail(this, size / 3));
            }
            format!("(case {subject} {arms})")
        })
    }

    /// A test of two Booleans together, and then of one again, which only one branch can decide.
    fn retested(&mut self, goal: &Type, size: usize) -> String {
        let [a, b] = [(); 2].map(|()| self.expression(&Type::Boolean, size.min(2) - 1));
        let ([p, q], head) = ([self.name(), self.name()], self.choices.pick(&["and", "or"]));
        let tests = format!(
            "(let ({p} (Ffi.hide {a})) ({q} (Ffi.hide {b})) (if ({head} {p} {q}) (if {p} 1 (if {q} 2 3)) (if {p} 4 (if {q} 5 6))))"
        );
        self.surely_observe(&tests, &Type::Int, goal, size / 2)
    }

    /// Nested tests with a leaf in common, as decision trees have.
    fn shared_branches(&mut self, goal: &Type, size: usize) -> String {
        let [p, q] = [(); 2].map(|()| self.expression(&Type::Boolean, size.min(3) - 1));
        let (same, other) = (self.expression(goal, 0), self.expression(goal, size / 2));
        self.choices.pick(&[
            format!("(if {p} {same} (if {q} {same} {other}))"),
            format!("(if {p} (if {q} {other} {same}) {same})"),
            format!("(if {p} {same} (if {q} {other} {same}))"),
        ])
    }

    /// A tree of tests, each of whose leaves is a `goal` or a jump.
    fn exits(&mut self, goal: &Type, size: usize, jump: &dyn Fn(&mut Self, usize) -> String) -> String {
        self.node(goal, size, |this, size| match (size, this.choices.below(8)) {
            (2.., 0..3) => this.branch(size, &mut |this, size| this.exits(goal, size, jump)),
            (2.., 3..5) => this.case(size, &mut |this, size| this.exits(goal, size, jump)),
            (2.., 5) => {
                let ty = this.any_type(1);
                let first = this.expression(&ty, size / 2);
                this.bind(&first, &ty, |this, _| this.exits(goal, size / 2, jump))
            }
            _ if this.choices.percent(20) => this.expression(goal, size),
            _ => jump(this, size),
        })
    }

    fn any_types(&mut self) -> Vec<Type> {
        (0..self.choices.below(3)).map(|_| self.any_type(1)).collect()
    }

    fn join(&mut self, goal: &Type, size: usize) -> String {
        let (label, params) = (self.name(), self.any_types());
        let jump = |this: &mut Self, size| format!("(jump {label} {})", this.expressions(&params, size));
        let scope = self.exits(goal, size - 1, &jump);
        self.with(&params, |this, names| {
            format!("(join ({label} {}) {} {scope})", names.join(" "), this.expression(goal, size / 2))
        })
    }

    /// A loop of a few steps, which may start next to the edge of the Int range.
    fn counted_loop(&mut self, goal: &Type, size: usize) -> String {
        let (label, carried) = (self.name(), [goal.clone(), self.any_type(1)]);
        let (start, steps) = (self.expression(&Type::Int, 0), self.counter());
        let [first, second] = carried.clone().map(|ty| self.expression(&ty, size / 4));
        let (sum, upwards) = self.choices.pick(&[("add", true), ("sub", false)]);
        self.bind(&format!("(int.wrap (int.{sum} {start} {steps}))"), &Type::Int, |this, limit| {
            this.with(&[Type::Int, carried[0].clone(), carried[1].clone()], |this, names| {
                let (i, result, other) = (&names[0], &names[1], &names[2]);
                let test = match this.choices.below(3) {
                    0 => format!("(not (eq {i} {limit}))"),
                    _ if upwards => format!("(int.lt {i} {limit})"),
                    _ => format!("(int.lt {limit} {i})"),
                };
                let again = |this: &mut Self, size| {
                    format!("(jump {label} (int.wrap (int.{sum} {i} 1)) {})", this.expressions(&carried, size + 1))
                };
                let body = this.exits(goal, size / 2, &again);
                format!("(loop ({label} ({i} {start}) ({result} {first}) ({other} {second})) (if {test} {body} {result}))")
            })
        })
    }

    /// A term or a Lua function with several parameters and results.
    fn multiple_values(&mut self, goal: &Type, size: usize) -> String {
        let (params, results) = (self.any_types(), self.any_types());
        let mut values = |this: &mut Self, size| format!("(values {})", this.expressions(&results, size));
        let first = if self.choices.percent(50) {
            self.branch(size, &mut values)
        } else {
            let function = self.with(&params, |this, names| {
                format!("(lambda ({}) {})", names.join(" "), values(this, size / 2))
            });
            format!("(call {function} {})", self.expressions(&params, size / 3))
        };
        let kept = &results[..results.len().saturating_sub(self.choices.below(4) / 3)];
        self.with(kept, |this, names| {
            format!("(let (({}) {first}) {})", names.join(" "), this.expression(goal, size / 2))
        })
    }
}
