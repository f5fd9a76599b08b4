//! What happens to the values of a web, and whether unboxing them pays.

use crate::ir::{DataType, Text};
use crate::optimize::analysis::shape::Shape;
use crate::optimize::extract::size::{self, Bytes};
use crate::optimize::graph::facts::Trust;
use crate::optimize::graph::language::Operator;
use crate::optimize::limits::WIDEST_SHAPE;

/// What happens at one member of a web. The fractions are frequencies.
#[derive(Clone, Default)]
pub struct Usage {
    pub is_member: bool,
    /// How many variables and results stand for it, and how often the code passes it on.
    pub mentions: u32,
    /// At how many places it would be read apart or built again.
    pub conversions: u32,
    pub built: f32,
    pub needed_whole: f32,
    /// Values built elsewhere arrive, and would have to be read apart.
    pub arriving: f32,
    pub passed: f32,
    pub shape: Option<Shape>,
    /// Labels that are read or stored. They must be in the shape, and an open row lets in records with others.
    pub labels: Vec<Text>,
    /// The types whose constructors hold it. A recursive type is boxed again at every level.
    pub held_by: Vec<&'static DataType>,
    /// What arrives is of unknown shape.
    pub is_open: bool,
    /// The code proves its type, or that of a member which it is passed on to. Of a web: wherever that is open.
    pub is_typed: bool,
    pub may_be_absent: bool,
    pub is_barred: bool,
}

impl Usage {
    pub fn need_whole(&mut self, runs: f32) {
        self.needed_whole += runs;
        self.conversions += 1;
    }

    pub fn arrive(&mut self, runs: f32) {
        self.arriving += runs;
        self.conversions += 1;
    }

    pub fn add(&mut self, member: &Usage) {
        self.mentions += member.mentions + 1;
        self.conversions += member.conversions;
        self.built += member.built;
        self.needed_whole += member.needed_whole;
        self.arriving += member.arriving;
        self.passed += member.passed;
        self.is_open |= member.is_open;
        self.is_typed &= member.is_typed || !member.is_open;
        self.labels.extend(&member.labels);
        self.held_by.extend(&member.held_by);
        self.is_barred |= member.is_barred || member.shape.zip(self.shape).is_some_and(|(a, b)| a != b);
        self.shape = self.shape.or(member.shape);
    }

    /// Whether a whole web has one shape that can be unboxed, with a gain.
    pub fn pays(&self) -> bool {
        let Some(shape) = self.shape.filter(|shape| !self.is_barred && shape.width() <= WIDEST_SHAPE) else {
            return false;
        };
        let fits = match shape {
            Shape::Record(labels) => self.labels.iter().all(|&label| labels.position(label).is_some()),
            Shape::Data(data) => self.labels.is_empty() && !self.held_by.contains(&data),
        };
        // In units of one allocation.
        let cost = self.needed_whole + shape.width() as f32 * (self.arriving * 0.06 + self.passed * 0.015);
        fits && self.built > cost * 1.25
    }

    /// About what unboxing a whole web adds.
    pub fn growth(&self) -> Bytes {
        let Some(shape) = self.shape else { return 0 };
        let reads =
            shape.reads().into_iter().map(|read| size::of_node(Operator::Prim(read), 1) + size::MENTION);
        let conversion = reads.sum::<Bytes>() + size::NAMING;
        let mention = shape.width() as Bytes * (size::MENTION + 2);
        Bytes::from(self.mentions) * mention + Bytes::from(self.conversions) * conversion
    }

    /// Whether a record of this web is built again where it is needed whole, which other Lua could notice.
    pub fn remakes_records(&self) -> bool {
        matches!(self.shape, Some(Shape::Record(_))) && self.needed_whole > 0.0
    }

    /// Whether the code of a whole web proves the shape of what arrives. A record of the right type
    /// may have more fields, which matters only if it is built again.
    pub fn is_sure_of_its_shape(&self, trust: Trust) -> bool {
        let has_no_surplus = matches!(self.shape, Some(Shape::Data(_))) || self.needed_whole == 0.0;
        !self.is_open || trust == Trust::Typed && self.is_typed && has_no_surplus
    }
}
