//! What the rest of the program shows of a constructor's fields, where a rule's own functions show nothing.
//!
//! `isLeaf` would accept `(Node 1 2 3)`. From `mirror` it is known that two of those fields are trees.

use std::mem::discriminant;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::graph::{Graph, Node, Type};
use super::infer::{Scheme, Schemes};
use crate::ir::DataType;
use crate::rules_check::project::{Project, source_name};

/// A field's type may bring further fields. Those left after this many rounds become Ints.
const ROUNDS: usize = 3;

#[derive(Clone, Copy)]
enum Field<'a> {
    /// It is of the type itself, as a list's tail is.
    Recursive,
    /// Every use agrees on its kind, and this is one of them.
    Like(&'a Scheme, Type),
    /// It is a parameter of the type, or nothing looks at it.
    Free,
}

pub struct Fields<'a> {
    project: &'a Project<'a>,
    schemes: &'a Schemes<'a>,
    known: FxHashMap<&'static DataType, Vec<Field<'a>>>,
}

impl<'a> Fields<'a> {
    pub fn new(project: &'a Project<'a>, schemes: &'a Schemes<'a>) -> Self {
        Fields { project, schemes, known: FxHashMap::default() }
    }

    /// Fills in the fields of the data types inside `roots`.
    pub fn complete(&mut self, graph: &mut Graph, roots: &[Type]) {
        for _ in 0..ROUNDS {
            for ty in graph.reachable(roots) {
                let Node::Data(data, parts) = graph.node(ty).clone() else { continue };
                if !self.known.contains_key(data) {
                    self.known.insert(data, self.survey(data, parts.len()));
                }
                for (&field, part) in self.known[data].iter().zip(parts) {
                    let known = match field {
                        Field::Recursive => ty,
                        Field::Like(scheme, like) if matches!(graph.node(part), Node::Unknown(_)) => {
                            graph.import(&scheme.graph, like)
                        }
                        _ => continue,
                    };
                    graph.unify(part, known);
                }
            }
        }
    }

    /// Looks at the bindings of the type's module, and of the modules that the rule names.
    fn survey(&self, data: &'static DataType, count: usize) -> Vec<Field<'a>> {
        let named = self.project.named.iter().filter_map(|&global| Some(source_name(global)?.module));
        let modules: IndexSet<_> = named.chain([data.module]).collect();
        let bindings = self.project.declared().filter(|(name, _)| modules.contains(&name.module));
        let (mut uses, mut takes_anything) = (vec![Vec::new(); count], vec![false; count]);
        for scheme in bindings.filter_map(|(name, _)| self.schemes.of(name.global())) {
            let graph = &scheme.graph;
            let params = graph.uncurried(scheme.root).0;
            for whole in graph.reachable(&[scheme.root]) {
                let Node::Data(other, parts) = graph.node(whole) else { continue };
                for (field, &part) in parts.iter().enumerate().filter(|_| *other == data) {
                    match graph.node(part) {
                        Node::Unknown(_) => takes_anything[field] |= params.contains(&part),
                        _ => uses[field].push(Use { scheme, whole, part }),
                    }
                }
            }
        }
        // Where `singleton` takes anything, the `Maybe` that `catMaybes` finds there is no part of the type.
        let field = |(uses, takes_anything): (&Vec<_>, bool)| match conclusion(uses) {
            Field::Like(..) if takes_anything => Field::Free,
            field => field,
        };
        uses.iter().zip(takes_anything).map(field).collect()
    }
}

#[derive(Clone, Copy)]
struct Use<'a> {
    scheme: &'a Scheme,
    whole: Type,
    part: Type,
}

fn conclusion<'a>(uses: &[Use<'a>]) -> Field<'a> {
    let node = |each: &Use<'a>| each.scheme.graph.node(each.part);
    let agree = |pair: &[Use<'a>]| match (node(&pair[0]), node(&pair[1])) {
        (Node::Data(a, _), Node::Data(b, _)) => a == b,
        (Node::Scalar(a), Node::Scalar(b)) => a == b,
        (a, b) => discriminant(a) == discriminant(b),
    };
    let fullest = uses.iter().max_by_key(|each| each.scheme.graph.reachable(&[each.part]).len());
    match fullest.filter(|_| uses.windows(2).all(agree)) {
        Some(_) if uses.iter().any(|each| each.scheme.graph.find(each.part) == each.whole) => {
            Field::Recursive
        }
        // An `Apply` instance puts a function in what is a parameter.
        Some(each) if !matches!(node(each), Node::Function(..)) => Field::Like(each.scheme, each.part),
        _ => Field::Free,
    }
}
