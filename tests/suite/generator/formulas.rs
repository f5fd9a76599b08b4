//! Programs that only compute Ints, in formulas dense enough to meet the back end's shortcuts for wraps and bits.

use proptest::prelude::*;
use proptest::sample::select;

const VARIABLES: [&str; 3] = ["a", "b", "c"];

fn int() -> impl Strategy<Value = i32> {
    let near_a_power = (0..32u32, -1..=1i32, select(&[1, -1][..]))
        .prop_map(|(bit, offset, sign)| (1i32 << bit).wrapping_add(offset).wrapping_mul(sign));
    prop_oneof![-3..34, near_a_power, any::<i32>()]
}

/// Each has the operands `X` and `Y`, or `X` and a small positive `N`, or `X` and a mask `M`.
const FORMS: &[&str] = &[
    "(int.wrap (int.add X Y))",
    "(int.wrap (int.sub X Y))",
    "(int.mulwrap X Y)",
    "(int.mulwrap X N)",
    "(int.floormod X N)",
    "(int.floordiv X N)",
    "(bit.and X Y)",
    "(bit.and X M)",
    "(bit.or X Y)",
    "(bit.xor X Y)",
    "(bit.shl X Y)",
    "(bit.shl X N)",
    "(bit.shr X Y)",
    "(bit.shr X N)",
    "(bit.zshr X Y)",
    "(bit.zshr X N)",
    "(let (x X) (y Y) (if (int.lt x y) (int.wrap (int.sub y x)) (int.wrap (int.add x N))))",
];

/// Runs random steps on a stack of formulas. An operand that is no leaf is the last formula, if there is one.
fn stack_of_formulas() -> impl Strategy<Value = Vec<String>> {
    let operand = || {
        prop_oneof![
            4 => Just(None),
            3 => select(&VARIABLES[..]).prop_map(|name| Some(name.to_owned())),
            2 => int().prop_map(|int| Some(int.to_string())),
        ]
    };
    let step = (select(FORMS), [operand(), operand()], 1..32u32, 0..31u32);
    prop::collection::vec(step, 1..60).prop_map(|steps| {
        let mut stack: Vec<String> = Vec::new();
        for (form, operands, count, skipped) in steps {
            let mask = ((1u32 << count) - 1) >> (skipped % count) << (skipped % count);
            let mut formula = form.replace('N', &count.to_string()).replace('M', &mask.to_string());
            for (hole, leaf) in ['X', 'Y'].into_iter().zip(operands).filter(|entry| form.contains(entry.0)) {
                formula = formula.replace(hole, &leaf.or_else(|| stack.pop()).unwrap_or_else(|| "a".into()));
            }
            stack.push(formula);
        }
        stack
    })
}

/// A function that logs some formulas, and the body of a `main` that calls it on several sets of Ints.
pub fn formulas() -> impl Strategy<Value = (String, String)> {
    (stack_of_formulas(), prop::collection::vec([int(), int(), int()], 1..8)).prop_map(|(formulas, calls)| {
        let logs: String = formulas.iter().map(|formula| format!("(_ (Ffi.log {formula}))")).collect();
        let call =
            |[a, b, c]: &[i32; 3]| format!("(_ (call Compute (Ffi.hide {a}) (Ffi.hide {b}) (Ffi.hide {c})))");
        let params = VARIABLES.join(" ");
        (
            format!("(define Compute (inline never) (lambda ({params}) (let {logs} 0)))"),
            format!("(let {} 0)", calls.iter().map(call).collect::<String>()),
        )
    })
}
