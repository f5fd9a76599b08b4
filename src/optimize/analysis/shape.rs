//! The layout of a record or of a data type.

use crate::ir::{DataType, Labels, Prim};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Record(Labels),
    /// A Boolean for each constructor but the last, then every constructor's fields.
    Data(&'static DataType),
}

impl Shape {
    pub fn built_by(prim: Prim) -> Option<Shape> {
        match prim {
            Prim::Construct(ctor) => Some(Shape::Data(ctor.data)),
            Prim::Record(labels) => Some(Shape::Record(labels)),
            _ => None,
        }
    }

    /// How many Lua values it takes unboxed.
    pub fn width(self) -> usize {
        match self {
            Shape::Record(labels) => labels.as_slice().len(),
            Shape::Data(data) => {
                data.ctors.len() - 1 + data.ctors.iter().map(|ctor| ctor.arity).sum::<usize>()
            }
        }
    }

    /// The primitive that reads each of them.
    pub fn reads(self) -> Vec<Prim> {
        match self {
            Shape::Record(labels) => labels.as_slice().iter().map(|&label| Prim::Get(label)).collect(),
            Shape::Data(data) => {
                let fields = data
                    .constructors()
                    .flat_map(|ctor| (0..ctor.arity() as u32).map(move |index| Prim::Field(ctor, index)));
                data.constructors().take(data.ctors.len() - 1).map(Prim::Is).chain(fields).collect()
            }
        }
    }
}
