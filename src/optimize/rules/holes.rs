//! The variables of a pattern that do not stand for one class: a label, a constructor, or the rest of a list.
//!
//! ```text
//! (get ?l (set ?r (?l ?v) ?others...))   on   (get "x" (set p ("x" 1) ("y" 2)))   has   ?l = "x", ?others... = ("y" 2)
//! ```
//!
//! In a pattern each is a placeholder that no program can hold, so that both sides are ordinary IR, which
//! `rules check` can run.

use egg::{ENodeOrVar, Id, PatternAst, Subst};

use crate::ir::{Ctor, Label, Labels, Literal, Op, Prim, Text, Var};
use crate::optimize::graph::language::{Ids, Mark, Node, Operator};

/// Ends the name of a variable that stands for the rest of a list.
pub const REST_MARK: &str = "...";
/// The module of the type whose constructors are a rule's constructor variables.
pub const CTOR_MODULE: &str = "?";
const LABEL_MARK: &str = "«?";

/// Pattern variables are numbered from 0, those for the rest of a list from here, and their elements after those.
const FIRST_REST: u32 = 1 << 24;
const FIRST_ELEMENT: u32 = 2 * FIRST_REST;

pub fn label_for(variable: &str) -> Text {
    Text::new(format!("{LABEL_MARK}{}»", variable.trim_start_matches('?')))
}

pub fn is_label_hole(label: Text) -> bool {
    label.as_bytes().starts_with(LABEL_MARK.as_bytes())
}

pub fn is_ctor_hole(ctor: Ctor) -> bool {
    ctor.data.module.as_bytes() == CTOR_MODULE.as_bytes()
}

pub fn is_rest(var: Var) -> bool {
    var.name.is_some_and(|name| name.as_bytes().ends_with(REST_MARK.as_bytes()))
}

/// The pattern variable with this number, for a variable of a side.
pub fn variable_for(var: Var, number: u32) -> egg::Var {
    egg::Var::from_u32(number + if is_rest(var) { FIRST_REST } else { 0 })
}

pub fn as_rest(part: &ENodeOrVar<Node>) -> Option<egg::Var> {
    match part {
        ENodeOrVar::Var(var) if var.as_u32() >= Some(FIRST_REST) => Some(*var),
        _ => None,
    }
}

pub fn has_holes(pattern: &PatternAst<Node>) -> bool {
    pattern.iter().any(|part| match part {
        ENodeOrVar::ENode(node) => Name::of(node.op).is_some_and(Name::is_hole) || has_label_holes(node.op),
        ENodeOrVar::Var(_) => as_rest(part).is_some(),
    })
}

pub fn labels_of(op: Operator) -> Option<&'static [Text]> {
    match op {
        Operator::Prim(Prim::Record(labels) | Prim::Set(labels)) | Operator::Op(Op::NewTable(labels)) => {
            Some(labels.as_slice())
        }
        _ => None,
    }
}

pub fn has_label_holes(op: Operator) -> bool {
    labels_of(op).is_some_and(|labels| labels.iter().copied().any(is_label_hole))
}

/// What an operator carries, which a pattern may leave open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    Label(Text),
    Ctor(Ctor),
    /// Of a join point or a loop. In a pattern it is always open.
    Target(Label),
}

impl Name {
    pub fn of(op: Operator) -> Option<Name> {
        Some(match op {
            Operator::Prim(Prim::Get(label) | Prim::Delete(label))
            | Operator::Literal(Literal::String(label)) => Name::Label(label),
            Operator::Prim(Prim::Construct(ctor) | Prim::Is(ctor) | Prim::Field(ctor, _))
            | Operator::Arm(ctor) => Name::Ctor(ctor),
            Operator::Join(label) | Operator::Loop(label, _) | Operator::Jump(label) => Name::Target(label),
            _ => return None,
        })
    }

    pub fn is_hole(self) -> bool {
        match self {
            Name::Label(label) => is_label_hole(label),
            Name::Ctor(ctor) => is_ctor_hole(ctor),
            Name::Target(_) => true,
        }
    }

    /// `op`, carrying this name in place of its own.
    pub fn put_in(self, op: Operator) -> Operator {
        match (op, self) {
            (Operator::Prim(Prim::Get(_)), Name::Label(label)) => Operator::Prim(Prim::Get(label)),
            (Operator::Prim(Prim::Delete(_)), Name::Label(label)) => Operator::Prim(Prim::Delete(label)),
            (Operator::Literal(Literal::String(_)), Name::Label(label)) => {
                Operator::Literal(Literal::String(label))
            }
            (Operator::Prim(Prim::Construct(_)), Name::Ctor(ctor)) => Operator::Prim(Prim::Construct(ctor)),
            (Operator::Prim(Prim::Is(_)), Name::Ctor(ctor)) => Operator::Prim(Prim::Is(ctor)),
            (Operator::Prim(Prim::Field(_, at)), Name::Ctor(ctor)) => Operator::Prim(Prim::Field(ctor, at)),
            (Operator::Arm(_), Name::Ctor(ctor)) => Operator::Arm(ctor),
            (Operator::Join(_), Name::Target(label)) => Operator::Join(label),
            (Operator::Loop(..), Name::Target(label)) => Operator::Loop(label, Mark::default()),
            (Operator::Jump(_), Name::Target(label)) => Operator::Jump(label),
            _ => op,
        }
    }
}

/// An element of the rest of a list, with its label if it is a field.
pub type Element = (Option<Text>, Id);

/// What a left side's variables stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Match {
    pub subst: Subst,
    pub names: Vec<(Name, Name)>,
    pub rests: Vec<(egg::Var, Vec<Element>)>,
}

impl From<Subst> for Match {
    fn from(subst: Subst) -> Self {
        Match { subst, ..Match::default() }
    }
}

impl Match {
    pub fn name(&self, name: Name) -> Option<Name> {
        if name.is_hole() { self.names.iter().find(|it| it.0 == name).map(|it| it.1) } else { Some(name) }
    }

    /// Different variables stand for different names, and those for constructors share a type.
    pub fn admits(&self, wanted: Name, found: Name) -> bool {
        let is_apart = |&(_, other): &(Name, Name)| match (other, found) {
            (Name::Ctor(a), Name::Ctor(b)) => a != b && a.data == b.data,
            _ => other != found,
        };
        let is_of_kind =
            !matches!((wanted, found), (Name::Ctor(a), Name::Ctor(b)) if a.is_product() && !b.is_product());
        self.name(wanted)
            .map_or_else(|| is_of_kind && self.names.iter().all(is_apart), |known| known == found)
    }

    pub fn bind_name(&mut self, wanted: Name, found: Name) -> bool {
        let is_admitted = self.admits(wanted, found);
        if is_admitted && self.name(wanted).is_none() {
            self.names.push((wanted, found));
        }
        is_admitted
    }

    pub fn rest(&self, var: egg::Var) -> Option<&[Element]> {
        self.rests.iter().find(|entry| entry.0 == var).map(|entry| &entry.1[..])
    }

    pub fn bind_rest(&mut self, var: egg::Var, elements: Vec<Element>) -> bool {
        if let Some(known) = self.rest(var) {
            return known == elements;
        }
        self.rests.push((var, elements));
        true
    }

    /// The classes that a variable of either kind stands for.
    pub fn classes(&self, var: egg::Var) -> Ids {
        let elements = self.rest(var).into_iter().flatten().map(|element| element.1);
        self.subst.get(var).copied().into_iter().chain(elements).collect()
    }

    /// Whether no variable stands for a name that the pattern spells out, and no rest holds a label that it names.
    pub fn keeps_names_apart(&self, pattern: &PatternAst<Node>) -> bool {
        let is_spelled = |name: Name| {
            pattern.iter().any(|part| {
                let ENodeOrVar::ENode(Node { op, .. }) = *part else { return false };
                Name::of(op) == Some(name) && !name.is_hole()
                    || labels_of(op).is_some_and(|all| all.iter().any(|&label| Name::Label(label) == name))
            })
        };
        let mut others = self.rests.iter().flat_map(|rest| &rest.1).filter_map(|it| it.0.map(Name::Label));
        !self.names.iter().any(|entry| is_spelled(entry.1))
            && !others.any(|label| is_spelled(label) || self.names.iter().any(|entry| entry.1 == label))
    }

    /// A right side with its holes filled, and the classes of its variables. `None` if that is not well formed.
    pub fn fill(&self, right: &PatternAst<Node>) -> Option<(PatternAst<Node>, Subst)> {
        let mut filler =
            Filler { found: self, right, filled: PatternAst::default(), subst: self.subst.clone() };
        filler.part(right.root())?;
        Some((filler.filled, filler.subst))
    }
}

struct Filler<'a> {
    found: &'a Match,
    right: &'a PatternAst<Node>,
    filled: PatternAst<Node>,
    subst: Subst,
}

impl Filler<'_> {
    fn part(&mut self, at: Id) -> Option<Id> {
        let node = match &self.right[at] {
            ENodeOrVar::Var(var) => {
                return self.subst.get(*var).map(|_| self.filled.add(ENodeOrVar::Var(*var)));
            }
            ENodeOrVar::ENode(node) => node,
        };
        let labels = labels_of(node.op).unwrap_or_default();
        let unlabelled = node.children.len() - labels.len();
        // A field that is spelled out comes last, so that it wins.
        let (mut children, mut fields, mut spelled) = (Ids::new(), Vec::new(), Vec::new());
        for (index, &child) in node.children.iter().enumerate() {
            let label = index.checked_sub(unlabelled).map(|index| labels[index]);
            match (as_rest(&self.right[child]), label) {
                (Some(rest), _) => {
                    for &(own, class) in self.found.rest(rest)? {
                        match label {
                            Some(_) => fields.push((own?, self.element(class))),
                            None => children.push(self.element(class)),
                        }
                    }
                }
                (None, Some(label)) => {
                    let Name::Label(label) = self.found.name(Name::Label(label))? else { return None };
                    spelled.push((label, self.part(child)?));
                }
                (None, None) => children.push(self.part(child)?),
            }
        }
        let mut with_fields = || {
            let (labels, values) = Labels::split([&fields[..], &spelled].concat());
            children.extend(values);
            labels
        };
        let op = match node.op {
            Operator::Prim(Prim::Record(_)) => Operator::Prim(Prim::Record(with_fields())),
            Operator::Prim(Prim::Set(_)) => Operator::Prim(Prim::Set(with_fields())),
            Operator::Op(Op::NewTable(_)) => Operator::Op(Op::NewTable(with_fields())),
            op => Name::of(op).map_or(Some(op), |name| Some(self.found.name(name)?.put_in(op)))?,
        };
        is_well_formed(op, children.len())
            .then(|| self.filled.add(ENodeOrVar::ENode(Node::new(op, &children))))
    }

    fn element(&mut self, class: Id) -> Id {
        let var = egg::Var::from_u32(FIRST_ELEMENT + self.filled.len() as u32);
        self.subst.insert(var, class);
        self.filled.add(ENodeOrVar::Var(var))
    }
}

fn is_well_formed(op: Operator, children: usize) -> bool {
    match op {
        Operator::Prim(Prim::Field(ctor, index)) if index as usize >= ctor.arity() => false,
        Operator::Prim(prim) => prim.arity().is_none_or(|arity| arity == children),
        Operator::Op(op) => op.arity().map_or(children > 0 || op == Op::NewArray, |arity| arity == children),
        Operator::Arm(ctor) => children == ctor.arity() + 1,
        Operator::If => children == 3,
        Operator::Case | Operator::LetValues | Operator::Join(_) => children > 1,
        Operator::Call | Operator::Lambda(_) => children > 0,
        Operator::Loop(..) => children % 2 == 1,
        _ => true,
    }
}
