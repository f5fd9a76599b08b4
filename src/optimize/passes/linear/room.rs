//! The budget of these passes.

use crate::optimize::extract::size::Bytes;

/// What is left of the program's budget. A pass takes its estimate from it before it changes anything.
pub struct Room(pub Bytes);

impl Room {
    pub fn take(&mut self, bytes: Bytes) -> bool {
        let fits = bytes <= self.0;
        self.0 -= if fits { bytes } else { 0 };
        fits
    }
}
