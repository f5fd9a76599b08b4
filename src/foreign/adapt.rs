//! Adds what the PureScript side tells about a project's export: an identity function may change its
//! argument's type, and the prelude's Int arithmetic is on integers.
//!
//! `intAdd`'s `(lambda (x) (lambda (y) (add x y)))` becomes `(lambda (x) (lambda (y) (int.add x y)))`.

use crate::ir::{Binding, Op, Prim, Term, Text, Value};

pub fn export(module: &str, name: Text, binding: &mut Binding) {
    let Some(function) = binding.function_mut() else { return };
    if let [param] = function.params[..]
        && function.body == Term::value(Value::Var(param))
    {
        function.body = Term::Op(Op::Coerce, vec![Value::Var(param)]);
    }
    let (general, exact) = match (module, name.as_bytes()) {
        ("Data.Semiring", b"intAdd") => (Prim::Add, Prim::IntAdd),
        ("Data.Semiring", b"intMul") => (Prim::Mul, Prim::IntMul),
        ("Data.Ring", b"intSub") => (Prim::Sub, Prim::IntSub),
        _ => return,
    };
    function.body.walk_mut(&mut |term| {
        if let Term::Values(values) = term
            && let [Value::Prim(prim, operands)] = values.as_mut_slice()
            && *prim == general
            && operands.iter().all(|operand| matches!(operand, Value::Var(_)))
        {
            *prim = exact;
        }
    });
}
