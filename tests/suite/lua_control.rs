//! Random tangles of loops, join points, multiple values and closures, which optimized code is rich in.

use proptest::prelude::*;
use proptest::test_runner::TestRng;

use crate::generated::for_all;
use crate::lua_limits::agrees;

/// What a term may mention. All variables are Ints.
#[derive(Clone)]
struct Scope {
    variables: Vec<String>,
    /// Closures without parameters.
    closures: Vec<String>,
    /// The start of a jump, and how many more values it takes.
    jumps: Vec<(String, usize)>,
    results: usize,
}

struct Writer {
    rng: TestRng,
    names: usize,
}

impl Writer {
    fn below(&mut self, bound: usize) -> usize {
        self.rng.next_u32() as usize % bound
    }

    /// Recent items are likelier.
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        let back = self.below(items.len()).min(self.below(items.len()));
        items[items.len() - 1 - back].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn bind(&mut self, count: usize, scope: &mut Scope) -> Vec<String> {
        let names: Vec<String> = (0..count).map(|_| self.name()).collect();
        scope.variables.extend(names.clone());
        names
    }

    fn value(&mut self, scope: &Scope) -> String {
        match self.below(10) {
            0 => self.below(9).to_string(),
            1 | 2 => format!("(int.wrap (int.add {} {}))", self.value(scope), self.value(scope)),
            3 => format!("(int.mulwrap {} {})", self.value(scope), self.value(scope)),
            4 => format!("(call T.log {})", self.value(scope)),
            5 if !scope.closures.is_empty() => format!("(call {})", self.pick(&scope.closures)),
            _ => self.pick(&scope.variables),
        }
    }

    fn values(&mut self, count: usize, scope: &Scope) -> String {
        (0..count).map(|_| self.value(scope) + " ").collect()
    }

    fn term(&mut self, depth: usize, scope: &Scope) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(scope) };
        let mut inner = scope.clone();
        let count = self.below(4);
        match self.below(12) {
            0..=2 => {
                let test = format!("(eq (int.floormod {} 3) 0)", self.value(scope));
                format!("(if {test} {} {})", self.term(depth, scope), self.term(depth, scope))
            }
            3 | 4 => {
                let first = self.term(depth, &Scope { jumps: Vec::new(), results: count, ..scope.clone() });
                format!(
                    "(let (({}) {first}) {})",
                    self.bind(count, &mut inner).join(" "),
                    self.term(depth, &inner)
                )
            }
            5 => {
                let values = self.values(count, scope);
                format!(
                    "(let (({}) (values {values})) {})",
                    self.bind(count, &mut inner).join(" "),
                    self.term(depth, &inner)
                )
            }
            6 => {
                let (name, value) = (self.name(), self.value(scope));
                inner.closures.push(name.clone());
                format!("(let ({name} (call T.keep (lambda () {}))) {})", value, self.term(depth, &inner))
            }
            7 | 8 => {
                let (label, params) = (self.name(), self.bind(count, &mut inner).join(" "));
                let mut jumping = scope.clone();
                jumping.jumps.push((label.clone(), count));
                format!(
                    "(join ({label} {params}) {} {})",
                    self.term(depth, &inner),
                    self.term(depth, &jumping)
                )
            }
            9 | 10 => self.looping(depth, count, scope),
            _ => self.leaf(scope),
        }
    }

    fn looping(&mut self, depth: usize, count: usize, scope: &Scope) -> String {
        let (label, counter, mut after) = (self.name(), self.name(), scope.clone());
        let params = self.bind(count, &mut after);
        let initial: String =
            params.iter().map(|param| format!("({param} {}) ", self.value(scope))).collect();
        let mut body = after.clone();
        body.variables.push(counter.clone());
        if self.below(4) == 0 {
            after = body.clone();
        }
        let (start, step, test, goes_on) = self.pick(&[
            (0, 1, format!("(int.lt {counter} 3)"), true),
            (0, 2, format!("(int.le {counter} x)"), true),
            (0, 1, format!("(int.le x {counter})"), false),
            (3, -1, format!("(int.lt 0 {counter})"), true),
            (3, -2, format!("(int.lt {counter} 0)"), false),
            (0, 1, format!("(eq {counter} 2)"), false),
        ]);
        body.jumps.push((format!("{label} (int.add {counter} {step})"), count));
        let (body, after) = (self.term(depth, &body), self.term(depth, &after));
        let (yes, no) = if goes_on { (body, after) } else { (after, body) };
        format!("(loop ({label} ({counter} {start}) {initial}) (if {test} {yes} {no}))")
    }

    fn leaf(&mut self, scope: &Scope) -> String {
        if scope.jumps.is_empty() || self.below(6) == 0 {
            return format!("(values {})", self.values(scope.results, scope));
        }
        let (start, count) = self.pick(&scope.jumps);
        format!("(jump {start} {})", self.values(count, scope))
    }
}

/// `keep` runs the closure that it was given before, which shows whether that one's variables have changed.
const DEFINITIONS: &str = r#"
    (define T.log (lambda (n) (let (() (call (host "print") n)) n)))
    (define T.kept (new-array (lambda () 0)))
    (define T.keep (lambda (f) (let (() (call T.log (call (read T.kept 1)))) (() (write T.kept 1 f)) f)))"#;

#[test]
fn tangled_control_flow_agrees_with_the_interpreter() {
    let bodies = Just(()).prop_perturb(|(), rng| {
        let scope =
            Scope { variables: vec!["x".into()], closures: Vec::new(), jumps: Vec::new(), results: 1 };
        let mut writer = Writer { rng, names: 0 };
        let depth = 3 + writer.below(6);
        writer.term(depth, &scope)
    });
    for_all(300, bodies, |body| agrees(DEFINITIONS, &body));
}
