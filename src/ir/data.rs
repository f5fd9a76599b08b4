//! Descriptions of data: algebraic types, their constructors, and the label sets of records.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Text;

type Interner<T> = LazyLock<Mutex<FxHashSet<&'static T>>>;

fn intern<T: Eq + Hash>(interner: &Interner<T>, item: Box<T>) -> &'static T {
    let mut known = interner.lock().unwrap_or_else(PoisonError::into_inner);
    known.get(&*item).copied().unwrap_or_else(|| {
        let interned = &*Box::leak(item);
        known.insert(interned);
        interned
    })
}

/// An algebraic data type. Newtypes are erased and have none.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DataType {
    pub module: Text,
    pub name: Text,
    pub ctors: Vec<CtorDecl>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CtorDecl {
    pub name: Text,
    pub arity: usize,
}

impl DataType {
    /// The one shared copy of this description.
    pub fn intern(self) -> &'static DataType {
        static TYPES: Interner<DataType> = LazyLock::new(Default::default);
        intern(&TYPES, Box::new(self))
    }

    pub fn constructors(&'static self) -> impl DoubleEndedIterator<Item = Ctor> + ExactSizeIterator {
        (0..self.ctors.len() as u32).map(move |index| Ctor { data: self, index })
    }
}

/// A constructor of an interned [`DataType`].
#[derive(Clone, Copy, PartialOrd, Ord, Eq)]
pub struct Ctor {
    pub data: &'static DataType,
    pub index: u32,
}

impl Ctor {
    pub fn name(self) -> Text {
        self.data.ctors[self.index as usize].name
    }

    /// `Data.Maybe.Just`
    pub fn qualified_name(self) -> Text {
        Text::new([self.data.module.as_bytes(), b".", self.name().as_bytes()].concat())
    }

    pub fn arity(self) -> usize {
        self.data.ctors[self.index as usize].arity
    }

    /// The sole constructor of its type, which has no tag at run time.
    pub fn is_product(self) -> bool {
        self.data.ctors.len() == 1
    }
}

impl PartialEq for Ctor {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.data, other.data) && self.index == other.index
    }
}

impl Hash for Ctor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.data.name, self.index).hash(state);
    }
}

impl std::fmt::Debug for Ctor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.data.module, self.name())
    }
}

/// The fields of a lazy value, in the order of their places in its table. No `String` equals one of these labels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LazyField {
    First = 1,
    Second,
    State,
    Thunk,
}

impl LazyField {
    pub const ALL: [LazyField; 4] = [Self::First, Self::Second, Self::State, Self::Thunk];

    fn spelling(self) -> &'static [u8] {
        match self {
            Self::First => b"\xC0first",
            Self::Second => b"\xC0second",
            Self::State => b"\xC0state",
            Self::Thunk => b"\xC0thunk",
        }
    }

    pub fn label(self) -> Text {
        Text::new(self.spelling())
    }

    pub fn labelled(label: Text) -> Option<LazyField> {
        Self::ALL.into_iter().find(|field| field.spelling() == label.as_bytes())
    }
}

/// The interned labels of a record, sorted by their bytes and distinct.
#[derive(Clone, Copy, Eq, PartialOrd, Ord)]
pub struct Labels(&'static LabelSet);

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct LabelSet {
    labels: Box<[Text]>,
    hash: u64,
}

impl PartialEq for Labels {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Hash for Labels {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl std::fmt::Debug for Labels {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Labels").field(&self.as_slice()).finish()
    }
}

impl Labels {
    /// Sorts `fields` by label and splits them. Of two fields with one label, the later stays.
    pub fn split<T>(mut fields: Vec<(Text, T)>) -> (Labels, Vec<T>) {
        static SETS: Interner<LabelSet> = LazyLock::new(Default::default);
        fields.reverse();
        fields.sort_by_key(|field| field.0);
        fields.dedup_by_key(|field| field.0);
        let (labels, values): (Vec<Text>, Vec<T>) = fields.into_iter().unzip();
        let set = LabelSet { hash: FxBuildHasher.hash_one(&labels), labels: labels.into() };
        (Labels(intern(&SETS, Box::new(set))), values)
    }

    pub fn as_slice(self) -> &'static [Text] {
        &self.0.labels
    }

    pub fn position(self, label: Text) -> Option<usize> {
        self.as_slice().binary_search(&label).ok()
    }
}
