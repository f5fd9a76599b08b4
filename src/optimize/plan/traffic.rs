//! What happens to the values of a web, and whether unboxing them pays.

use super::shape::Shape;
use crate::ir::{DataType, Labels};

/// The most Lua values that one boxed value becomes.
const WIDEST_SHAPE: usize = 8;

/// What happens at one member of a web. The numbers are frequencies.
#[derive(Clone, Default)]
pub(super) struct Traffic {
    pub is_member: bool,
    pub built: f32,
    pub needed_whole: f32,
    /// Values built elsewhere arrive, and would have to be read apart.
    pub arriving: f32,
    pub passed: f32,
    pub shape: Option<Shape>,
    /// Labels that updates store. They must be in the shape.
    pub stored: Vec<Labels>,
    /// The types whose constructors hold it. A recursive type is boxed again at every level.
    pub held_by: Vec<&'static DataType>,
    pub typing: Typing,
    pub is_barred: bool,
}

/// What the code around a member proves of its type. Polymorphic code proves nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Typing {
    #[default]
    Unknown,
    /// A record, which may have more fields.
    OpenRecord,
    Exact,
}

impl Traffic {
    pub(super) fn add(&mut self, member: &Traffic) {
        self.built += member.built;
        self.needed_whole += member.needed_whole;
        self.arriving += member.arriving;
        self.passed += member.passed;
        self.stored.extend(&member.stored);
        self.held_by.extend(&member.held_by);
        self.is_barred |= member.is_barred || member.shape.zip(self.shape).is_some_and(|(a, b)| a != b);
        self.shape = self.shape.or(member.shape);
    }

    /// The shape of a whole web, if unboxing it is sound and pays.
    pub(super) fn unboxed_shape(&self) -> Option<Shape> {
        let shape = self.shape.filter(|shape| !self.is_barred && shape.width() <= WIDEST_SHAPE)?;
        let is_sound = match shape {
            Shape::Record(labels) => {
                self.stored
                    .iter()
                    .flat_map(|stored| stored.as_slice())
                    .all(|&label| labels.position(label).is_some())
                    && self.typing == Typing::Exact
            }
            Shape::Data(data) => {
                self.stored.is_empty() && self.typing == Typing::Exact && !self.held_by.contains(&data)
            }
        };
        // In units of one allocation.
        let cost = self.needed_whole + shape.width() as f32 * (self.arriving * 0.06 + self.passed * 0.015);
        (is_sound && self.built > cost * 1.25).then_some(shape)
    }
}
