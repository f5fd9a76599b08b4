//! Types as a graph, which has a cycle where a type is recursive.
//!
//! CoreFn does not say what a constructor's fields are, so each use of a data type has types of its own for them.
//! Unification goes on past a clash: Lua FFI and rank-N code have no type here, and must not stop the rest.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::ir::{Ctor, DataType, Text};

/// A copy of a type keeps this many nodes, the nearest to its root. Types can double at each binding.
const MAX_COPIED: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(usize);

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Unknown(Clue),
    Scalar(Scalar),
    Array(Type),
    Record(BTreeMap<Text, Type>, Origin),
    /// The fields of all its constructors, in order.
    Data(&'static DataType, Vec<Type>),
    Function(Vec<Type>, Type),
    /// The results of a term that has none, or several.
    Values(Vec<Type>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int,
    Number,
    Boolean,
    String,
    Char,
    Unit,
}

/// What was seen of a type that nothing has fixed. Of two clues the later counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    None,
    /// The rule itself applies a primitive that takes any scalar.
    AnyScalar,
    Unit,
    Tested,
    /// The program compares it with `eq`, so it is a scalar, but only one of them.
    Compared,
    HasLength,
    Text,
    Numeric,
}

/// Who uses a record. Of two origins the later counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Only the rule, which therefore meets records with further fields.
    Rule,
    Program,
    /// It holds the methods of a class.
    Dictionary,
}

impl Node {
    fn parts_mut(&mut self) -> Vec<&mut Type> {
        match self {
            Node::Unknown(_) | Node::Scalar(_) => Vec::new(),
            Node::Array(element) => vec![element],
            Node::Record(fields, _) => fields.values_mut().collect(),
            Node::Data(_, parts) | Node::Values(parts) => parts.iter_mut().collect(),
            Node::Function(params, result) => params.iter_mut().chain([result]).collect(),
        }
    }

    pub fn parts(&self) -> Vec<Type> {
        self.clone().parts_mut().into_iter().map(|part| *part).collect()
    }
}

/// The types of one constructor's fields, out of those of a [`Node::Data`].
pub fn fields_of(ctor: Ctor, all: &[Type]) -> &[Type] {
    let start = ctor.data.ctors[..ctor.index as usize].iter().map(|earlier| earlier.arity).sum();
    &all[start..][..ctor.arity()]
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    nodes: Vec<Node>,
    /// A union-find forest over the nodes.
    parents: Vec<Type>,
}

impl Graph {
    pub fn add(&mut self, node: Node) -> Type {
        let new = Type(self.nodes.len());
        self.nodes.push(node);
        self.parents.push(new);
        new
    }

    pub fn unknown(&mut self) -> Type {
        self.add(Node::Unknown(Clue::None))
    }

    /// The one name of all the types that were unified with `ty`.
    pub fn find(&self, mut ty: Type) -> Type {
        while self.parents[ty.0] != ty {
            ty = self.parents[ty.0];
        }
        ty
    }

    pub fn node(&self, ty: Type) -> &Node {
        &self.nodes[self.find(ty).0]
    }

    /// Unifies `ty` with a new node.
    pub fn require(&mut self, ty: Type, node: Node) {
        let required = self.add(node);
        self.unify(ty, required);
    }

    /// Makes the types one as far as they agree, and says whether they did throughout.
    pub fn unify(&mut self, a: Type, b: Type) -> bool {
        let (mut pending, mut agreed) = (vec![(a, b)], true);
        while let Some((a, b)) = pending.pop() {
            let (a, b) = (self.find(a), self.find(b));
            if a == b {
                continue;
            }
            match merged(&self.nodes[a.0], &self.nodes[b.0], &mut pending) {
                Some(node) => {
                    let (older, newer) = if a.0 < b.0 { (a, b) } else { (b, a) };
                    (self.nodes[older.0], self.parents[newer.0]) = (node, older);
                }
                None => agreed = false,
            }
        }
        agreed
    }

    /// The types inside `roots`, nearest first, without entering the nodes that `enter` refuses.
    pub fn within(&self, roots: &[Type], enter: impl Fn(&Node) -> bool) -> IndexSet<Type, FxBuildHasher> {
        let mut found: IndexSet<_, _> = roots.iter().map(|&root| self.find(root)).collect();
        let mut next = 0;
        while let Some(node) = found.get_index(next).map(|&ty| self.node(ty)) {
            if enter(node) {
                found.extend(node.parts().into_iter().map(|part| self.find(part)));
            }
            next += 1;
        }
        found
    }

    pub fn reachable(&self, roots: &[Type]) -> IndexSet<Type, FxBuildHasher> {
        self.within(roots, |_| true)
    }

    /// Adds a copy of a type of another graph.
    pub fn import(&mut self, other: &Graph, root: Type) -> Type {
        let (start, mut originals) = (self.nodes.len(), other.reachable(&[root]));
        originals.truncate(MAX_COPIED);
        for &original in &originals {
            self.add(other.node(original).clone());
        }
        for copy in start..start + originals.len() {
            let mut node = self.nodes[copy].clone();
            for part in node.parts_mut() {
                let index = originals.get_index_of(&other.find(*part));
                *part = index.map_or_else(|| self.unknown(), |index| Type(start + index));
            }
            self.nodes[copy] = node;
        }
        Type(start)
    }

    /// The parameters of a curried function, and its result.
    pub fn uncurried(&self, mut ty: Type) -> (Vec<Type>, Type) {
        let (mut params, mut seen) = (Vec::new(), Vec::new());
        while let Node::Function(these, result) = self.node(ty)
            && let [param] = these[..]
            && !seen.contains(&ty)
        {
            params.push(param);
            seen.push(ty);
            ty = *result;
        }
        (params, ty)
    }
}

/// The node that stands for both, if they agree. The parts that have to agree in turn go to `pending`.
fn merged(a: &Node, b: &Node, pending: &mut Vec<(Type, Type)>) -> Option<Node> {
    use Scalar::{Char, Int, Number, String};
    match (a, b) {
        (Node::Unknown(a), Node::Unknown(b)) => return Some(Node::Unknown(*a.max(b))),
        (Node::Unknown(clue), known) | (known, Node::Unknown(clue)) => {
            let fits = match clue {
                Clue::Numeric => matches!(known, Node::Scalar(Int | Number)),
                Clue::Compared => matches!(known, Node::Scalar(_)),
                _ => true,
            };
            return fits.then(|| known.clone());
        }
        // A Char's literal is a String's.
        (Node::Scalar(Char), Node::Scalar(String)) | (Node::Scalar(String), Node::Scalar(Char)) => {
            return Some(Node::Scalar(Char));
        }
        (Node::Record(first, one), Node::Record(second, other)) => {
            let mut fields = first.clone();
            pending.extend(second.iter().map(|(&label, &ty)| (*fields.entry(label).or_insert(ty), ty)));
            return Some(Node::Record(fields, *one.max(other)));
        }
        // As in Lua, a call may pass more or fewer arguments than the function takes.
        (Node::Function(first, one), Node::Function(second, other)) => {
            pending.extend(first.iter().copied().zip(second.iter().copied()).chain([(*one, *other)]));
            return Some(if first.len() < second.len() { b } else { a }.clone());
        }
        (Node::Scalar(a), Node::Scalar(b)) if a == b => {}
        (Node::Data(a, _), Node::Data(b, _)) if a == b => {}
        (Node::Array(_), Node::Array(_)) | (Node::Values(_), Node::Values(_)) => {}
        _ => return None,
    }
    pending.extend(a.parts().into_iter().zip(b.parts()));
    Some(a.clone())
}
