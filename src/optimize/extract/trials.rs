//! What the copies of each binding have come to so far, by which a further one is judged before it is built.
//!
//! Copies inherit from their original only as much as it has. Past that each has to pay for its own bytes, and in a large
//! program few can.

use rustc_hash::FxHashMap;

use super::cost::Price;
use super::size::Bytes;
use crate::ir::Global;
use crate::optimize::analysis::{Summary, frequency};
use crate::optimize::limits::{HOPED_COPY_FACTOR, TRIED_COPIES};

#[derive(Clone, Default)]
pub struct Trials(FxHashMap<Global, Tried>);

#[derive(Clone, Copy)]
struct Tried {
    size: Bytes,
    /// Of the best, in the hottest code.
    worth: Price,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    Promising,
    /// Each further copy may settle the matter.
    Doubtful,
    Hopeless,
}

impl Trials {
    /// A copy repeats `size` bytes of `origin`, and saves this much time in each call.
    pub fn note(&mut self, origin: Global, size: Bytes, saved: f32) {
        let tried = self.0.entry(origin).or_insert(Tried { size: 0, worth: Price(0.0) });
        tried.size += size;
        tried.worth = tried.worth.max(Price::worth(HOPED_COPY_FACTOR * saved * frequency::HOTTEST, size));
    }

    pub fn outlook(&self, origin: Global, summary: &Summary, floor: Price) -> Outlook {
        match self.0.get(&origin) {
            _ if summary.users <= 1 => Outlook::Promising,
            Some(tried) if tried.worth >= floor => Outlook::Promising,
            Some(tried) if tried.size > TRIED_COPIES * summary.bytes => Outlook::Hopeless,
            _ => Outlook::Doubtful,
        }
    }
}
