//! The budget of the growth that is no choice: that of the passes, and of the rewrites that repeat a little code.

use crate::optimize::extract::size::Bytes;

/// What is left of the program's budget, or of a graph's share of that. A step takes its estimate from it before it
/// changes anything.
#[derive(Clone, Copy)]
pub struct Room(pub Bytes);

impl Room {
    /// The share of one that has this `size`, among others of so many bytes `in_all`.
    pub fn share(self, size: Bytes, in_all: Bytes) -> Room {
        Room((self.0.max(0) as f64 * size as f64 / in_all.max(1) as f64) as Bytes)
    }

    pub fn take(&mut self, bytes: Bytes) -> bool {
        self.spend_on(bytes, || true)
    }

    /// Tries `change` if there is room for it, and takes the bytes if it then has something to do.
    pub fn spend_on(&mut self, bytes: Bytes, change: impl FnOnce() -> bool) -> bool {
        let is_made = bytes <= self.0.max(0) && change();
        self.0 -= if is_made { bytes } else { 0 };
        is_made
    }
}
