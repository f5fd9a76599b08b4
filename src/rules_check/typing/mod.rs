//! Gives a type to each of a rule's variables, and finds what can make values of those types.

mod fields;
mod graph;
mod higher_kinds;
mod infer;
mod inlined;
mod instances;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::project::Project;
use crate::ir::{DataType, Global, Text};
use crate::optimize::{Condition, PatternRule};
use fields::Fields;
use graph::{Clue, Origin};
pub use graph::{Graph, Node, Scalar, Type, fields_of};
pub use higher_kinds::replacements;
pub use infer::Schemes;
pub use instances::Instance;
use instances::Search;

/// What a variable that may be any scalar is, in each typing. The class dictionaries vary along with it.
const VARIANTS: [Scalar; 4] = [Scalar::Int, Scalar::Boolean, Scalar::Number, Scalar::String];
/// A field that the rule does not mention. It is among the strings that are drawn, for `record.get`.
const SPARE_LABEL: &str = "ab";

/// One way to type a rule. Once it is solved, no type inside it is unknown.
#[derive(Clone, PartialEq)]
pub struct Typing {
    pub graph: Graph,
    pub operands: Vec<Type>,
    pub result: Type,
    /// It comes from optimized code, which may look at less of an operand than the code as written does.
    pub is_from_inlined: bool,
    pub instances: FxHashMap<Type, Instance>,
    /// For each abstract type, outer ones first.
    pub makers: IndexMap<Type, Vec<Maker>, FxBuildHasher>,
}

/// An exported function, or constant, whose result is or holds a value of an abstract type.
#[derive(Clone, PartialEq)]
pub struct Maker {
    pub name: Global,
    pub params: Vec<Type>,
    pub result: Type,
}

/// The typings that the rule is tested under.
pub fn typings(rule: &PatternRule, project: &Project, schemes: &Schemes) -> Vec<Typing> {
    let as_written = as_written(rule, schemes);
    let roots = as_written.roots();
    let nodes = || as_written.graph.reachable(&roots).into_iter().map(|ty| as_written.graph.node(ty));
    let takes_dictionary = nodes().any(|node| matches!(node, Node::Record(_, Origin::Dictionary)));
    let varies = takes_dictionary || nodes().any(|node| *node == Node::Unknown(Clue::AnyScalar));
    // Inlining leaves nothing to tell a dictionary from a record by.
    let inlined = (!takes_dictionary).then(|| inlined::sides(rule, project, schemes)).flatten();
    let inlined = inlined.map(|sides| start(rule, |graph| sides.map(|it| graph.import(&it.graph, it.root))));
    let inlined = inlined.map(|typing| (Typing { is_from_inlined: true, ..typing }, 0));
    let variants = (0..if varies { VARIANTS.len() } else { 1 }).map(|variant| (as_written.clone(), variant));

    let (mut fields, mut typings) = (Fields::new(project, schemes), Vec::new());
    for (typing, variant) in inlined.into_iter().chain(variants) {
        let (roots, search) = (typing.roots(), Search { project, schemes, chosen: Vec::new() });
        let typing = Solver { typing, search, fields: &mut fields }.solve(&roots, variant);
        if !typings.contains(&typing) {
            typings.push(typing);
        }
    }
    typings
}

fn as_written(rule: &PatternRule, schemes: &Schemes) -> Typing {
    start(rule, |graph| [&rule.left, &rule.right].map(|side| schemes.side(side, graph)))
}

/// What follows from the types of the sides, which `sides` adds to the graph, and from the conditions.
fn start(rule: &PatternRule, sides: impl FnOnce(&mut Graph) -> [Type; 2]) -> Typing {
    let (mut graph, instances, makers): (Graph, _, _) = Default::default();
    let operands: Vec<Type> = rule.left.params.iter().map(|_| graph.unknown()).collect();
    let result = graph.unknown();
    for side in sides(&mut graph) {
        graph.require(side, Node::Function(operands.clone(), result));
    }
    for condition in &rule.conditions {
        if let Condition::InRange(a @ b, ..) | Condition::ExactProduct(a, b) = *condition {
            [a, b].into_iter().for_each(|at| graph.require(operands[at], Node::Scalar(Scalar::Int)));
        }
    }
    Typing { graph, operands, result, is_from_inlined: false, instances, makers }
}

impl Typing {
    /// The types of the operands and of the result.
    pub fn roots(&self) -> Vec<Type> {
        [&self.operands[..], &[self.result]].concat()
    }
}

struct Solver<'a, 'b> {
    typing: Typing,
    search: Search<'a>,
    fields: &'b mut Fields<'a>,
}

impl Solver<'_, '_> {
    fn solve(mut self, roots: &[Type], variant: usize) -> Typing {
        self.find_instances(roots, variant);
        self.fields.complete(&mut self.typing.graph, roots);
        // The makers tell more about the fields, so they are found before any field gets its default.
        let mut makers = Vec::new();
        while let Some((ty, data)) = self.next_abstract(roots, &makers) {
            makers.push((ty, self.makers(ty, data)));
        }
        self.default(roots, VARIANTS[variant]);
        for maker in makers.iter().flat_map(|(_, makers)| makers) {
            self.find_instances(&maker.params, 0);
            self.fields.complete(&mut self.typing.graph, &maker.params);
            self.default(&maker.params, Scalar::Int);
        }
        let Typing { graph, instances, .. } = &mut self.typing;
        *instances = instances.drain().map(|(ty, instance)| (graph.find(ty), instance)).collect();
        self.typing.makers = makers.into_iter().map(|(ty, makers)| (graph.find(ty), makers)).collect();
        self.typing
    }

    /// Only the first dictionary varies. The others have to agree with it.
    fn find_instances(&mut self, roots: &[Type], mut skipped: usize) {
        let is_dictionary = |node: &Node| matches!(node, Node::Record(_, Origin::Dictionary));
        let Typing { graph, instances, .. } = &mut self.typing;
        for ty in graph.within(roots, |node| !is_dictionary(node)) {
            if is_dictionary(graph.node(ty))
                && let Some(instance) = self.search.find(graph, ty, std::mem::take(&mut skipped))
            {
                instances.insert(ty, instance);
            }
        }
    }

    fn is_abstract(&self, node: &Node) -> bool {
        matches!(node, Node::Data(data, _) if self.search.project.is_abstract(data))
    }

    fn next_abstract(
        &self,
        roots: &[Type],
        done: &[(Type, Vec<Maker>)],
    ) -> Option<(Type, &'static DataType)> {
        let graph = &self.typing.graph;
        let types = graph.within(roots, |node| !matches!(node, Node::Record(_, Origin::Dictionary)));
        let mut new = types.into_iter().filter(|&ty| done.iter().all(|other| graph.find(other.0) != ty));
        new.find_map(|ty| match graph.node(ty) {
            node @ Node::Data(data, _) if self.is_abstract(node) => Some((ty, *data)),
            _ => None,
        })
    }

    /// From the type's module and, if that is `M.Internal`, from `M`.
    fn makers(&mut self, target: Type, data: &'static DataType) -> Vec<Maker> {
        let (project, home) = (self.search.project, data.module.as_bytes());
        let homes = [home, home.strip_suffix(b".Internal").unwrap_or(home)];
        let names = project.declared().map(|(name, _)| name).filter(|name| {
            let (module, item) = name.parts();
            homes.contains(&module) && !item.starts_with(b"unsafe") && project.is_exported(name.global())
        });
        names.filter_map(|name| self.maker(name.global(), target, data)).collect()
    }

    fn maker(&mut self, name: Global, target: Type, data: &'static DataType) -> Option<Maker> {
        let mut graph = self.typing.graph.clone();
        let ty = self.search.schemes.instantiate(name, &mut graph);
        let (params, result) = graph.uncurried(ty);
        let of_the_type = |roots: &[Type]| {
            let types =
                graph.within(roots, |node| !self.is_abstract(node) && !matches!(node, Node::Function(..)));
            types.into_iter().filter(|&ty| matches!(graph.node(ty), Node::Data(other, _) if *other == data))
        };
        let made = of_the_type(&[result]).next()?;
        let all: Vec<Type> = of_the_type(&params).chain([made]).collect();
        let fits = all.into_iter().all(|ty| graph.unify(target, ty));
        if !fits
            || wrappers_of_themselves(&graph, target) > wrappers_of_themselves(&self.typing.graph, target)
        {
            return None;
        }
        self.typing.graph = graph;
        Some(Maker { name, params, result })
    }

    fn default(&mut self, roots: &[Type], any_scalar: Scalar) {
        let graph = &mut self.typing.graph;
        for ty in graph.reachable(roots) {
            let int = graph.add(Node::Scalar(Scalar::Int));
            let node = match graph.node(ty) {
                Node::Unknown(Clue::None | Clue::Compared) => Node::Scalar(Scalar::Int),
                Node::Unknown(Clue::AnyScalar) => Node::Scalar(any_scalar),
                Node::Unknown(Clue::Unit) => Node::Scalar(Scalar::Unit),
                Node::Unknown(Clue::Tested) => Node::Scalar(Scalar::Boolean),
                Node::Unknown(Clue::HasLength) => Node::Array(int),
                Node::Unknown(Clue::Text) => Node::Scalar(Scalar::String),
                Node::Unknown(Clue::Numeric) => Node::Scalar(Scalar::Number),
                Node::Record(_, Origin::Rule) => {
                    Node::Record([(Text::new(SPARE_LABEL), int)].into(), Origin::Rule)
                }
                _ => continue,
            };
            graph.require(ty, node);
        }
    }
}

/// A function that changes a parameter of the type, as `catMaybes` does, would ask for `v = Maybe v`.
fn wrappers_of_themselves(graph: &Graph, root: Type) -> usize {
    let wraps_itself = |&&ty: &&Type| match graph.node(ty) {
        Node::Array(part) => graph.find(*part) == ty,
        Node::Data(_, parts) => matches!(parts[..], [part] if graph.find(part) == ty),
        _ => false,
    };
    graph.reachable(&[root]).iter().filter(wraps_itself).count()
}
