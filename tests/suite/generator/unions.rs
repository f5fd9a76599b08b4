//! Values of one of two types, told apart at run time. A read of the payload is ill-typed wherever its test
//! fails, and each of these shapes invites the optimizer to move it there.

use super::data::combine;
use super::scope::Generator;
use super::types::{Step, Tagging, Type};

/// A union taken apart. Both expressions are safe anywhere.
struct Opened {
    /// Whether the payload has the first type.
    test: String,
    payload: String,
    types: [Type; 2],
}

/// The union whose payload has the first or the second of its types.
pub fn tagged(tagging: Tagging, is_first: bool, payload: &str) -> String {
    match tagging {
        Tagging::Variant => format!("(record (\"type\" \"{is_first}\") (\"value\" {payload}))"),
        Tagging::Witness => format!("(new Data.Tuple.Tuple {is_first} {payload})"),
        Tagging::LuaType => payload.to_owned(),
    }
}

impl Generator<'_> {
    pub fn union_type(&mut self, depth: usize) -> Type {
        let types = [self.any_type(depth), self.any_type(depth)];
        let differ = types[0].in_lua().zip(types[1].in_lua()).is_some_and(|(a, b)| a != b);
        let tagging = self.choices.pick(&[Tagging::Variant, Tagging::Witness]);
        Type::Union(if differ && self.choices.percent(50) { Tagging::LuaType } else { tagging }, types.into())
    }

    fn coerced(&mut self, value: &str) -> String {
        format!("({} {value})", self.choices.pick(&["coerce", "Lib.unsafeCoerce"]))
    }

    fn maybe_coerced(&mut self, value: &str) -> String {
        if self.choices.percent(50) { self.coerced(value) } else { value.to_owned() }
    }

    pub fn inject(&mut self, tagging: Tagging, types: &[Type; 2], size: usize) -> String {
        let side = self.choices.below(2);
        let payload = self.expression(&types[side], size);
        if self.choices.percent(50) {
            self.coerced(&tagged(tagging, side == 0, &payload))
        } else {
            tagged(tagging, side == 0, &self.coerced(&payload))
        }
    }

    /// A value of some type, with a function that takes it to a `result`.
    pub fn existential(&mut self, result: &Type, size: usize) -> String {
        let hidden = self.any_type(1);
        let parts = self.expressions(&[hidden.clone(), Type::function(hidden, result.clone())], size);
        self.coerced(&format!("(new Data.Tuple.Tuple {parts})"))
    }

    fn open(&mut self, subject: &str, ty: &Type, inside: impl FnOnce(&mut Self, Opened) -> String) -> String {
        let Type::Union(tagging, types) = ty else { unreachable!() };
        let [union, test, payload] = [(); 3].map(|()| self.name());
        let (tested, read) = match tagging {
            Tagging::Variant => {
                (format!("(eq (get \"type\" {union}) \"true\")"), format!("(get \"value\" {union})"))
            }
            Tagging::Witness => {
                [0, 1].map(|index| format!("(field Data.Tuple.Tuple {index} {union})")).into()
            }
            Tagging::LuaType => {
                let type_of = self.choices.pick(&["Ffi.typeOf", "Lib.typeOf"]);
                (format!("(eq ({type_of} {union}) \"{}\")", types[0].in_lua().unwrap()), union.clone())
            }
        };
        // A module may trust its callers to keep to its types, so it must have a coercion of its own.
        let subject = if self.is_module { self.coerced(subject) } else { self.maybe_coerced(subject) };
        let mut steps = format!("({union} {subject})");
        // The optimizer may see the payload and not the tag, so that a dead branch is ill-typed for all to see.
        let tested = if self.choices.percent(40) { format!("(Ffi.hide {tested})") } else { tested };
        let [test, payload] = [(test, tested), (payload, self.maybe_coerced(&read))].map(|(name, value)| {
            if self.choices.percent(30) {
                return value;
            }
            steps += &format!("({name} {value})");
            name
        });
        format!("(let {steps} {})", inside(self, Opened { test, payload, types: (**types).clone() }))
    }

    pub fn digest_union(&mut self, subject: &str, ty: &Type) -> String {
        self.open(subject, ty, |this, Opened { test, payload, types }| {
            let [yes, no] = types.map(|ty| this.digest(&payload, &ty));
            format!("(if {test} {yes} {no})")
        })
    }

    /// Takes a union apart on the way to a `goal`.
    pub fn union_case(&mut self, goal: &Type, size: usize) -> String {
        let (fresh, reuse) = (self.union_type(1), self.choices.percent(50));
        let known = self.find(|entry| reuse && !entry.counted && matches!(entry.ty, Type::Union(..)));
        let built = self.build(&fresh, size / 4);
        let (subject, ty) = known.map_or((built, fresh), |entry| (entry.text, entry.ty));
        let subject = self.maybe_routed(&subject, &ty);
        self.open(&subject, &ty, |this, opened| {
            if this.choices.percent(25) {
                let [yes, no] = opened.types.map(|ty| {
                    let payload = this.maybe_coerced(&opened.payload);
                    this.observe(&payload, &ty, goal, size / 3)
                });
                return format!("(if {} {yes} {no})", opened.test);
            }
            let (test, ty) = this.either_side(&opened);
            let read = this.read(&opened.payload, &ty);
            let uses = 0..this.choices.pick(&[1, 2, 2]);
            let first = combine(uses.map(|_| this.guarded_reads(&test, &opened.payload, &ty, &read)));
            // In scope, the same read turns up in whatever branches, loops and lambdas follow.
            let guarded = this.entry(&format!("(if {test} {read} 0)"), &Type::Int);
            this.scope.push(guarded);
            let rest = this.surely_observe(&first, &Type::Int, goal, size / 2);
            this.scope.pop();
            rest
        })
    }

    fn either_side(&mut self, Opened { test, types, .. }: &Opened) -> (String, Type) {
        self.choices.pick(&[(test.clone(), types[0].clone()), (format!("(not {test})"), types[1].clone())])
    }

    /// An Int computed from `subject`, by primitives alone where its type allows.
    pub fn read(&mut self, subject: &str, ty: &Type) -> String {
        let test = match ty {
            Type::Int => {
                return self.choices.pick(&[
                    format!("(int.wrap (int.add {subject} 1))"),
                    format!("(int.floormod {subject} 7)"),
                    format!("(bit.xor {subject} 5)"),
                    format!("(select (int.lt {subject} 2) 1 0)"),
                ]);
            }
            Type::Array(_) => return format!("(length {subject})"),
            Type::Boolean => self.choices.pick(&[subject.to_owned(), format!("(not {subject})")]),
            Type::String => format!("(string.lt (string.append {subject} \"a\") \"b\")"),
            Type::Number => format!("(lt (mul {subject} 2.0) 1.0)"),
            Type::Record(..) | Type::Extended(..) | Type::Tuple(..) => {
                let (Step::Read(head), part) = self.choices.pick(&ty.steps()) else { unreachable!() };
                return self.read(&format!("({head} {subject})"), &part);
            }
            _ if !ty.constructors().is_empty() && self.choices.percent(70) => {
                format!("(is {} {subject})", self.choices.pick(&ty.constructors()).0)
            }
            _ => return self.digest(subject, ty),
        };
        format!("(select {test} 1 2)")
    }

    /// An Int that needs `read`, a read of `payload`, only where `test` holds.
    pub fn guarded_reads(&mut self, test: &str, payload: &str, ty: &Type, read: &str) -> String {
        let [k, x, sum] = [(); 3].map(|()| self.name());
        let (count, also) = (self.counter(), self.expression(&Type::Boolean, 1));
        let with_x = combine([x.clone(), read.to_owned()]);
        match self.choices.below(12) {
            0 => combine([format!("(if {test} {read} 0)"), format!("(if (Ffi.hide {test}) {read} 1)")]),
            1 => format!(
                "(if {also} (if {test} {read} 0) (if (not {test}) 1 {}))",
                combine([count, read.into()])
            ),
            2 | 3 => {
                let next = |sum: &str| format!("(jump {k} (int.sub {x} 1) {sum})");
                let step = format!("(if {test} {} {})", next(&combine([sum.clone(), with_x])), next(&sum));
                format!("(loop ({k} ({x} {count}) ({sum} 0)) (if (int.le {x} 0) {sum} {step}))")
            }
            4 => {
                let caller = self.choices.pick(&["Lib.twice", "Ffi.hide"]);
                format!("({caller} (lambda ({x}) (if {test} {with_x} {x})) {count})")
            }
            5 => {
                let keeper = self.choices.pick(&["Lib.identity", "Ffi.hide", "Lib.after 2"]);
                format!("(let ({k} ({keeper} (lambda ({x}) {with_x}))) (if {test} ({k} ({k} {count})) 0))")
            }
            6 => {
                let ignorer =
                    self.choices.pick(&["Lib.const", "Ffi.hide Lib.const", "Lib.after 1 Lib.const"]);
                format!("({ignorer} (if {test} ({ignorer} {read} {read}) 0) (lambda ({x}) {with_x}))")
            }
            7 => format!("(Lib.choose {test} (lambda ({x}) {}) (Lib.const 0) {payload})", self.read(&x, ty)),
            8 => format!("(Lib.sumWhen {test} (lambda ({x}) {}) {payload} {count} 0)", self.read(&x, ty)),
            // Branches that become the operands of `and` and `or`.
            9 => format!("(if (if {test} (int.lt {read} 2) false) (if {also} {read} 2) {count})"),
            10 => format!("(select (if (not {test}) true (eq {read} 1)) 0 (if {test} {read} 1))"),
            _ => format!(
                "(join ({k} {x}) {with_x} (if {test} (if {also} (jump {k} {read}) (jump {k} 1)) {count}))"
            ),
        }
    }

    /// Three functions: one opens a union, the next tests its tag and may recurse, and the last reads the payload.
    pub fn union_reader(&mut self, name: &str) -> String {
        let ty = self.union_type(1);
        let [test, payload, count] = [(); 3].map(|()| self.name());
        let mut side = Type::Unit;
        let opener = self.lambda(&ty, |this, union| {
            this.open(union, &ty, |this, opened| {
                let holds;
                (holds, side) = this.either_side(&opened);
                format!("({name}t {holds} {} {})", opened.payload, this.counter())
            })
        });
        let read = self.read(&payload, &side);
        let used = self.choices.pick(&[format!("({name}p {payload})"), read.clone()]);
        let reads = self.guarded_reads(&test, &payload, &side, &used);
        let again = combine([reads.clone(), format!("({name}t {test} {payload} (int.sub {count} 1))")]);
        let tester = self.choices.pick(&[reads, format!("(if (int.le {count} 0) 0 {again})")]);
        let entry = self.entry(name, &Type::function(ty, Type::Int));
        self.scope.push(entry);
        format!(
            "(define {name}p (lambda ({payload}) {read}))
             (define {name}t (lambda ({test}) (lambda ({payload}) (lambda ({count}) {tester}))))
             (define {name} {opener})\n"
        )
    }
}
