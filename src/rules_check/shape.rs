//! The types that a rule's variables may have.

use std::collections::BTreeSet;

use crate::ir::{Binding, Body, DataType, Global, Labels, Prim, Program, Term, Value};
use crate::optimize::{Condition, PatternRule};

/// Elements, fields and arguments are Ints.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Int,
    /// An exact intermediate result, which may pass 32 bits.
    WideInt,
    PositiveInt,
    Boolean,
    Number,
    String,
    Array,
    Record(Labels),
    /// With `linked`, the last field is of the type itself, as in a list.
    Data {
        data: &'static DataType,
        linked: bool,
    },
    /// Curried, with this many arguments. With none it is an effect, or ignores its argument.
    Function(usize, Box<Shape>),
}

/// For each variable, the shapes worth trying, simplest first.
pub fn options(rule: &PatternRule, program: &Program) -> Vec<Vec<Shape>> {
    let mut required = vec![None; rule.left.params.len()];
    let mut require = |operand: &Value, shape: Option<Shape>| {
        let position = rule.left.params.iter().position(|&param| *operand == Value::Var(param));
        if let (Some(position), Some(shape)) = (position, shape)
            && matches!(required[position], None | Some(Shape::WideInt))
        {
            required[position] = Some(shape);
        }
    };
    rule.left.body.walk(&mut |term| {
        if let Term::If(test, ..) = term {
            require(test, Some(Shape::Boolean));
        }
    });
    rule.left.body.walk_values(&mut |value| {
        if let Value::Prim(prim, operands) = value {
            operands
                .iter()
                .enumerate()
                .for_each(|(index, operand)| require(operand, operand_shape(*prim, index)));
        }
    });
    let all = all_shapes(rule, program);
    let allowed = |(position, required): (usize, Option<Shape>)| {
        let shapes = all.iter().filter(|shape| rule.conditions.iter().all(|&c| suits(c, position, shape)));
        required.map_or_else(|| shapes.cloned().collect(), |shape| vec![shape])
    };
    required.into_iter().enumerate().map(allowed).collect()
}

fn operand_shape(prim: Prim, index: usize) -> Option<Shape> {
    use Prim::*;
    Some(match (prim, index) {
        (IntFloorDiv | IntFloorMod, 1) => Shape::PositiveInt,
        (IntAdd | IntSub | IntWrap, _) => Shape::WideInt,
        (IntMul | IntMulWrap | IntFloorDiv | IntFloorMod | IntLt | IntLe | IntToNumber | IntShow, _) => {
            Shape::Int
        }
        (BitAnd | BitOr | BitXor | BitShl | BitShr | BitZshr, _) => Shape::Int,
        (Add | Sub | Mul | Div | Pow | Neg | Lt | Le, _) => Shape::Number,
        (Not | And | Or, _) | (Select, 0) => Shape::Boolean,
        (Concat | StringAppend | StringLt | StringWellFormed, _)
        | (RecordGet | RecordHas | RecordSet | RecordDelete, 1) => Shape::String,
        (Is(ctor) | Field(ctor, _), _) => Shape::Data { data: ctor.data, linked: false },
        _ => return None,
    })
}

fn suits(condition: Condition, position: usize, shape: &Shape) -> bool {
    match condition {
        Condition::Constant(at) if at == position => SCALARS.contains(shape),
        Condition::InRange(at, ..) if at == position => *shape == Shape::Int,
        Condition::ExactProduct(a, b) if a == position || b == position => *shape == Shape::Int,
        Condition::Pure(at, _) | Condition::Total(at, _) if at == position => {
            matches!(shape, Shape::Function(..))
        }
        _ => true,
    }
}

const SCALARS: [Shape; 4] = [Shape::Int, Shape::Boolean, Shape::Number, Shape::String];

/// The usual shapes, and those of the records and data types that the rule's code mentions.
fn all_shapes(rule: &PatternRule, program: &Program) -> Vec<Shape> {
    let mut code = program.clone();
    code.bindings.insert(Global::new(""), Binding::new(Body::Term(rule.left.body.clone())));
    let mut labels = BTreeSet::new();
    for term in code.bindings.values().filter_map(Binding::term) {
        term.walk_values(&mut |value| match value {
            Value::Prim(Prim::Get(label) | Prim::Delete(label), _) => labels.extend([*label]),
            Value::Prim(Prim::Set(set), _) => labels.extend(set.as_slice()),
            _ => {}
        });
    }
    let record = Shape::Record(Labels::split(labels.into_iter().map(|label| (label, ())).collect()).0);
    let types = code.data_types().into_iter();
    let data: Vec<Shape> =
        types.flat_map(|data| [false, true].map(|linked| Shape::Data { data, linked })).collect();
    let function = |arity, result: &Shape| Shape::Function(arity, Box::new(result.clone()));
    let mut shapes = vec![Shape::Int, Shape::Array, function(1, &Shape::Int), function(2, &Shape::Int)];
    shapes.extend([function(1, &Shape::Boolean), Shape::Boolean, Shape::Number, Shape::String, record]);
    shapes.extend(data.iter().cloned());
    shapes.extend([
        function(0, &Shape::Int),
        function(1, &Shape::Array),
        function(0, &Shape::Array),
        function(1, &function(0, &Shape::Int)),
    ]);
    shapes
        .extend(data.iter().flat_map(|result| {
            [function(1, result), function(0, result), function(1, &function(0, result))]
        }));
    shapes
}

/// Every way to pick one option per variable, in order of the latest option that it takes.
pub fn combinations(options: &[Vec<Shape>]) -> impl Iterator<Item = Vec<Shape>> {
    let longest = options.iter().map(Vec::len).max().unwrap_or(1);
    (1..=longest).flat_map(move |limit| {
        let radices: Vec<usize> = options.iter().map(|shapes| shapes.len().min(limit)).collect();
        let count = radices.iter().fold(1, |count: usize, &radix| count.saturating_mul(radix));
        (0..count).filter_map(move |mut number| {
            let mut is_new = limit == 1;
            let pick = |(shapes, &radix): (&Vec<Shape>, &usize)| {
                let index = number % radix;
                number /= radix;
                is_new |= index + 1 == limit;
                shapes[index].clone()
            };
            let typing = options.iter().zip(&radices).map(pick).collect();
            is_new.then_some(typing)
        })
    })
}

/// The typing with another scalar in place of one or all of the Ints that need not be Ints, and likewise with
/// predicates in place of functions: Lua code takes any Int for true.
pub fn variants(typing: &[Shape], options: &[Vec<Shape>]) -> Vec<Vec<Shape>> {
    let [function, predicate] =
        [Shape::Int, Shape::Boolean].map(|result| Shape::Function(1, Box::new(result)));
    let mut variants = Vec::new();
    for (old, new) in SCALARS[1..].iter().map(|scalar| (&Shape::Int, scalar)).chain([(&function, &predicate)])
    {
        let free: Vec<usize> =
            (0..typing.len()).filter(|&at| typing[at] == *old && options[at].contains(new)).collect();
        for places in free.chunks(1).chain((free.len() > 1).then_some(free.as_slice())) {
            let mut variant = typing.to_vec();
            places.iter().for_each(|&at| variant[at] = new.clone());
            variants.push(variant);
        }
    }
    variants
}
