//! Interned strings: names, labels and string literals.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

/// An interned WTF-8 string. Copying and comparing for equality take constant time. Its hash and its
/// order depend on the bytes alone, so neither varies with the order of interning.
#[derive(Clone, Copy)]
pub struct Text(&'static Interned);

struct Interned {
    hash: u64,
    bytes: &'static [u8],
}

const SHARDS: usize = 32;

type Shard = Mutex<FxHashMap<&'static [u8], Text>>;

static TABLE: LazyLock<[Shard; SHARDS]> = LazyLock::new(Default::default);

impl Text {
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let bytes = text.as_ref();
        let hash = FxBuildHasher.hash_one(bytes);
        let mut shard = TABLE[(hash >> 32) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = shard.get(bytes) {
            return known;
        }
        let bytes: &'static [u8] = Box::leak(bytes.into());
        let text = Text(Box::leak(Box::new(Interned { hash, bytes })));
        shard.insert(bytes, text);
        text
    }

    pub fn as_bytes(self) -> &'static [u8] {
        self.0.bytes
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.bytes.cmp(other.0.bytes)
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// For people: a lone surrogate shows as replacement characters.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(self.0.bytes))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.bytes.escape_ascii())
    }
}
