//! Loops and recursions that build a string, an array, an Object or a list, and that may keep its earlier versions.

use super::scope::Generator;
use super::types::Type;

const NIL: &str = "(new Data.List.Types.Nil)";

#[derive(Clone, Copy)]
enum Built {
    String,
    Array,
    Object,
    List,
}

fn cons(head: &str, tail: &str) -> String {
    format!("(new Data.List.Types.Cons {head} {tail})")
}

impl Generator<'_> {
    /// It prints what it builds.
    pub fn accumulation(&mut self, goal: &Type, size: usize) -> String {
        let built =
            self.choices.pick(&[Built::String, Built::Array, Built::Array, Built::Object, Built::List]);
        let [start, result, kept] = [(); 3].map(|()| self.name());
        let (first, other) = (self.first_version(built), self.first_version(built));
        let mut steps =
            format!("({start} {first}) (({result} {kept}) {})", self.versions(built, &start, &other, 1));
        for (version, share) in [(&result, 100), (&kept, 70), (&start, 20), (&result, 20)] {
            if self.choices.percent(share) {
                steps += &format!(" (_ {})", self.printed(built, version));
            }
        }
        format!("(let {steps} {})", self.expression(goal, size / 2))
    }

    /// A loop that takes a string or an array apart, and prints what it sees.
    pub fn scanner(&mut self, goal: &Type, size: usize) -> String {
        let scan = if self.choices.percent(50) { self.string_scan() } else { self.array_scan() };
        format!("(let (_ (lua.call (host \"print\") {scan})) {})", self.expression(goal, size / 2))
    }

    /// It may be a queue or a stack.
    fn array_scan(&mut self) -> String {
        let [k, i, xs, rest, start, kept] = [(); 6].map(|()| self.name());
        let taken = self.choices.pick(&[
            format!("(call Moonegg.Array$copyRange {xs} 2 (length {xs}))"),
            format!("(call Data.Array$slice (int.sub (int.floormod {i} 4) 1) (length {xs}) {xs})"),
            format!("(call Data.Array$slice 20 (length {xs}) {xs})"),
            format!("(call Data.Array$slice 0 (int.sub (length {xs}) (int.floormod {i} 3)) {xs})"),
        ]);
        let later = self.choices.pick(&[&xs, &rest, &rest]);
        let [before, after] = [&xs, later].map(|array| {
            let seen = self.choices.pick(&[
                format!("(length {array})"),
                format!("(read {array} 1)"),
                format!("(read {array} (int.sub {i} 3))"),
            ]);
            format!("(_ (lua.call (host \"print\") {seen}))")
        });
        let next = match self.choices.below(4) {
            0 => rest.clone(),
            _ => self.grown(Built::Array, &rest, &i),
        };
        let keeps =
            self.choices.pick(&[kept.clone(), kept.clone(), format!("(if (eq {i} 3) {rest} {kept})")]);
        let digest = |array: &str| format!("(Data.Foldable.foldlArray Lib.digest 1 {array})");
        format!(
            "(let ({start} (Data.Array.range 1 {}))
               (({xs} {kept}) (loop ({k} ({i} (Ffi.hide 6)) ({xs} {start}) ({kept} {start}))
                 (if (int.le {i} 0) (values {xs} {kept})
                   (let {before} ({rest} {taken}) {after} (jump {k} (int.sub {i} 1) {next} {keeps})))))
               (Lib.digest (Lib.digest {} {}) {}))",
            self.choices.pick(&[3, 9, 70]),
            digest(&xs),
            digest(&kept),
            digest(&start),
        )
    }

    fn string_scan(&mut self) -> String {
        let [k, i, s, rest, c, after] = [(); 6].map(|()| self.name());
        let mut steps = String::new();
        for _ in 0..3 {
            let text = self.choices.pick(&[&s, &s, &rest]);
            let seen = self.choices.pick(&[
                format!("(length {text})"),
                format!("(call Moonegg.Units$charAt {s} 0)"),
                format!("(call Moonegg.Units$slice {text} 0 {i})"),
                format!("(call Moonegg.Units$slice {text} 1 2)"),
                format!("(call Data.String.CodeUnits$byte {s} 1)"),
                format!("(let (({c} {after}) (call Moonegg.Utf8$characterAt {s} 1)) (string.append {c} (int.show {after})))"),
                format!("(if (eq {i} 2) {text} \"\")"),
            ]);
            steps += &format!(" (_ (lua.call (host \"print\") {seen}))");
        }
        let count = self.choices.pick(&["1".into(), "2".into(), i.clone(), format!("(int.floormod {i} 3)")]);
        let next = self.choices.pick(&[
            rest.clone(),
            format!("(if (eq {i} 3) {s} {rest})"),
            format!("(if (eq {i} 4) \"afresh\" (call Moonegg.Units$drop {rest} 1))"),
        ]);
        let text = self.choices.pick(&["", "short", "a text that outlasts the loop"]);
        format!(
            "(loop ({k} ({i} (Ffi.hide 5)) ({s} \"{text}\"))
               (if (or (eq {s} \"\") (int.le {i} 0)) {s}
                 (let ({rest} (call Moonegg.Units$drop {s} {count})) {steps} (jump {k} (int.sub {i} 1) {next}))))"
        )
    }

    fn lazy_list(&mut self, depth: usize) -> String {
        match self.choices.below(if depth == 0 { 2 } else { 5 }) {
            0 => format!("(call Lib.lazyRange (Ffi.hide 2) (Ffi.hide {}) 1)", self.choices.below(9)),
            1 => format!("(Data.List.Lazy.iterate {} 1)", self.callback(&Type::Int, &Type::Int, 2)),
            2 => format!(
                "(Data.List.Lazy.zipWith Lib.digest {} {})",
                self.lazy_list(depth - 1),
                self.lazy_list(0)
            ),
            3 => format!("(call Lib.interleave {} {})", self.lazy_list(depth - 1), self.lazy_list(0)),
            _ => {
                let shared = self.name();
                format!(
                    "(let ({shared} {}) (call Lib.interleave {shared} {shared}))",
                    self.lazy_list(depth - 1)
                )
            }
        }
    }

    /// A lazy value that is forced twice, or a lazy list that is.
    pub fn lazy_value(&mut self, goal: &Type, size: usize) -> String {
        if self.loud && self.choices.percent(60) {
            let (xs, list) = (self.name(), self.lazy_list(2));
            let digests = format!(
                "(let ({xs} {list}) (Lib.digest (call Lib.digestLazy 3 {xs}) (call Lib.digestLazy 7 {xs})))"
            );
            return self.surely_observe(&digests, &Type::Int, goal, size / 2);
        }
        let (ty, lazy) = (self.any_type(0), self.name());
        let thunk = self.lambda(&Type::Unit, |this, _| this.expression(&ty, size / 2));
        let forced = format!(
            "(let ({lazy} (Ffi.hide (Data.Lazy.defer {thunk}))) (_ (Data.Lazy.force {lazy})) (Data.Lazy.force {lazy}))"
        );
        self.surely_observe(&forced, &ty, goal, size / 2)
    }

    fn first_version(&mut self, built: Built) -> String {
        let start = match built {
            Built::String => self.string(0),
            Built::Array => self
                .choices
                .pick(&["(array)", "(array 4 5)", "(Data.Array.range 1 2)", "(Data.Array.range 1 9)"])
                .into(),
            Built::Object => r#"(record ("sum" 0))"#.into(),
            Built::List => self.choices.pick(&[NIL.into(), cons("9", NIL)]),
        };
        if self.choices.percent(20) { format!("(Ffi.hide {start})") } else { start }
    }

    /// A loop that gives the last version, and another.
    fn versions(&mut self, built: Built, start: &str, other: &str, depth: usize) -> String {
        let [k, i, this, kept, next] = [(); 5].map(|()| self.name());
        let grown = self.grown(built, &this, &i);
        let grown = match self.choices.below(10) {
            0 => self.grown(built, &grown, &i),
            1 | 2 => format!("(if (eq {i} 2) {this} {grown})"),
            3 => format!("(if (eq {i} 3) {} {grown})", self.choices.pick(&[&kept, start, other])),
            4 if depth > 0 => self.versions(built, &this, other, depth - 1),
            5..8 if matches!(built, Built::String) => format!("(if (eq {this} \"\") \"first\" {grown})"),
            _ => grown,
        };
        let again = |this: &str, kept: &str| format!("(jump {k} (int.sub {i} 1) {this} {kept})");
        let rest = match self.choices.below(14) {
            0 => again(&next, &this),
            1 => format!("(if (eq {i} 2) {} {})", again(&next, &next), again(&next, &kept)),
            2 => again(&kept, &next),
            3 => format!("(let (_ {}) {})", self.printed(built, &this), again(&next, &kept)),
            4 => format!("(if (eq {i} 3) {} {})", again(other, &next), again(&next, &kept)),
            5 => again(&next, &format!("(if (eq {i} 2) (call (Ffi.hide (lambda () {next}))) {kept})")),
            6 => again(&next, &format!("(if (eq {i} 3) (Ffi.hide {next}) {kept})")),
            _ => again(&next, &kept),
        };
        let count = self.choices.pick(&[0, 1, 4, 5, 9]);
        format!(
            "(loop ({k} ({i} (Ffi.hide {count})) ({this} {start}) ({kept} {other}))
               (if (int.le {i} 0) (values {this} {kept}) (let ({next} {grown}) {rest})))"
        )
    }

    fn grown(&mut self, built: Built, version: &str, i: &str) -> String {
        let choices = match built {
            Built::String => {
                let (end, filler) = (self.string(0), "-".repeat(self.choices.pick(&[0, 25, 70])));
                let piece = format!(
                    "(string.append {end} (string.append (int.show {i}) (string.append \"{filler}\" {end})))"
                );
                vec![
                    format!("(string.append {version} {piece})"),
                    format!("(string.append {piece} {version})"),
                ]
            }
            Built::Array => vec![
                format!("(Lib.snoc {version} {i})"),
                format!("(Lib.setFirst {version} {i})"),
                format!("(call Moonegg.Array$concat {version} (array 8))"),
                format!("(call Moonegg.Array$concat {version} (if (eq {i} 4) (array) (array {i} 6)))"),
                format!("(call Moonegg.Array$concat (if (eq {i} 4) (array) (array {i} 6)) {version})"),
                format!("(call Moonegg.Array$concat (array 1 2 3 {i}) {version})"),
                format!("(call Lib.snocOdd {version} {i})"),
                format!("(call Lib.snocTree {version} (int.floormod {i} 3))"),
                {
                    let [next, other, later] = [(); 3].map(|()| self.name());
                    format!(
                        "(let (({next} {other}) (call Lib.snocKeeping {version} {i})) ({later} (Lib.setFirst {next} 0))
                           (_ {}) {later})",
                        self.printed(built, &other)
                    )
                },
            ],
            Built::Object => {
                vec![format!("(Lib.count {version} {i})"), format!("(call Lib.countApart {version} {i})")]
            }
            Built::List => {
                vec![cons(i, version), cons("1", &cons(i, version)), cons(i, &self.reversed(version))]
            }
        };
        self.choices.pick(&choices)
    }

    fn reversed(&mut self, list: &str) -> String {
        let [k, done, rest, x, more] = [(); 5].map(|()| self.name());
        let onto = self.choices.pick(&[NIL.into(), cons("3", NIL)]);
        format!(
            "(loop ({k} ({done} {onto}) ({rest} {list}))
               (case {rest} ((Data.List.Types.Cons {x} {more}) (jump {k} {} {more})) (else {done})))",
            cons(&x, &done)
        )
    }

    fn printed(&mut self, built: Built, version: &str) -> String {
        let shown = match built {
            Built::String => version.to_owned(),
            Built::Array => format!("(Data.Foldable.foldlArray Lib.digest 1 {version})"),
            Built::Object => format!("(read {version} \"sum\")"),
            Built::List => {
                let list = if self.choices.percent(70) { self.reversed(version) } else { version.to_owned() };
                // It is no ordering, and it shows each of its calls.
                let compare =
                    "(lambda (a) (lambda (b) (Lib.compare (int.floormod (Ffi.log (Lib.digest a b)) 7) 3)))";
                let show = self.callback(&Type::Int, &Type::String, 2);
                let (test, last) = (
                    self.callback(&Type::Int, &Type::Boolean, 2),
                    format!("(lambda (_) {})", cons("5", NIL)),
                );
                self.choices.pick(&[
                    format!("(Lib.foldl Lib.digest 1 {list})"),
                    format!("(Lib.foldl Lib.digest 1 (Lib.stutter {test} (Ffi.hide {last}) {list}))"),
                    format!("(Lib.foldl Lib.digest 1 (Data.List.sortBy {compare} {list}))"),
                    format!("(Lib.digestBoth (Lib.span (Lib.greater 4) {list}))"),
                    format!("(Lib.showAll {show} {list})"),
                    format!("(Lib.showBackwards (lambda (x) (int.show x)) {list})"),
                ])
            }
        };
        format!("(lua.call (host \"print\") {shown})")
    }
}
