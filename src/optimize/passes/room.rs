//! The budget of the passes that add code.

use crate::optimize::extract::size::Bytes;

/// What is left of the program's budget. A pass takes its estimate from it before it changes anything.
pub struct Room(pub Bytes);

impl Room {
    pub fn take(&mut self, bytes: Bytes) -> bool {
        self.spend_on(bytes, || true)
    }

    /// Tries `change` if there is room for it, and takes the bytes if it then has something to do.
    pub fn spend_on(&mut self, bytes: Bytes, change: impl FnOnce() -> bool) -> bool {
        let is_made = bytes <= self.0 && change();
        self.0 -= if is_made { bytes } else { 0 };
        is_made
    }
}
