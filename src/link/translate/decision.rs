//! Plans the tests of a `case`.
//!
//! The plan is a decision tree, which tests each part of a value at most once. Such a tree copies a row into
//! every branch of a test that the row does not care about, and so can be exponentially large. Copies therefore
//! draw on an allowance. When that is spent, and wherever a copy would repeat a guard, the rows are cut in two,
//! and the second part is tried if the first fails.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::ir::{Ctor, Literal};

/// The allowance counts copied rows and tests: this many, and this many more for each in the source.
const BASE_ALLOWANCE: usize = 256;
const ALLOWANCE_PER_TEST: usize = 8;

/// A scrutinee, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Constructor(Ctor),
    Literal(Literal),
    /// An array of this length.
    Length(usize),
}

impl Shape {
    /// How many shapes its type has, if they can be listed.
    fn siblings(self) -> Option<usize> {
        match self {
            Shape::Constructor(ctor) => Some(ctor.data.ctors.len()),
            Shape::Literal(Literal::Boolean(_)) => Some(2),
            Shape::Literal(_) | Shape::Length(_) => None,
        }
    }
}

#[derive(Debug)]
pub struct Test {
    pub part: Part,
    pub shape: Shape,
    /// The tests of the parts that exist only if this one passes.
    pub inner: Vec<Test>,
}

/// The refutable part of an alternative.
#[derive(Debug)]
pub struct Pattern {
    pub tests: Vec<Test>,
    /// All of its guards may fail.
    pub may_decline: bool,
}

#[derive(Debug)]
pub enum Tree {
    /// The pattern at this position matches. If its guards may fail, the tree goes on; such a leaf is the
    /// pattern's only one.
    Leaf(usize, Option<Box<Tree>>),
    /// There is a default unless the branches cover the type.
    Switch(Part, Vec<(Shape, Tree)>, Option<Box<Tree>>),
    /// Tries the first tree, and on a `Miss` in it the second.
    Either(Box<Tree>, Box<Tree>),
    Miss,
}

pub struct Plan {
    pub tree: Tree,
    /// How many leaves each pattern has.
    pub leaves: Vec<usize>,
}

pub fn plan(patterns: &[Pattern]) -> Plan {
    fn count(tests: &[Test]) -> usize {
        tests.iter().map(|test| 1 + count(&test.inner)).sum()
    }

    let size: usize = patterns.iter().map(|pattern| 1 + count(&pattern.tests)).sum();
    let mut planner = Planner {
        allowance: BASE_ALLOWANCE + ALLOWANCE_PER_TEST * size,
        leaves: vec![0; patterns.len()],
        misses: 0,
    };
    let rows = patterns.iter().enumerate().map(|(position, pattern)| Row {
        position,
        may_decline: pattern.may_decline,
        tests: pattern.tests.iter().collect(),
    });
    Plan { tree: planner.tree(rows.collect()), leaves: planner.leaves }
}

/// A pattern, with the tests that it has yet to pass.
#[derive(Clone)]
struct Row<'a> {
    position: usize,
    may_decline: bool,
    tests: SmallVec<[&'a Test; 2]>,
}

impl Row<'_> {
    fn test_of(&self, part: Part) -> Option<usize> {
        self.tests.iter().position(|test| test.part == part)
    }

    fn always_matches(&self) -> bool {
        self.tests.is_empty() && !self.may_decline
    }
}

type Rows<'a> = VecDeque<Row<'a>>;

struct Planner {
    allowance: usize,
    leaves: Vec<usize>,
    /// How many `Miss`es the trees built so far leave to an enclosing `Either`.
    misses: usize,
}

impl Planner {
    fn tree(&mut self, mut rows: Rows) -> Tree {
        let Some(first) = rows.front() else {
            self.misses += 1;
            return Tree::Miss;
        };
        let Some(&&Test { part, .. }) = first.tests.first() else {
            let Row { position, may_decline, .. } = *first;
            rows.pop_front();
            self.leaves[position] += 1;
            return Tree::Leaf(position, may_decline.then(|| Box::new(self.tree(rows))));
        };

        let count = self.rows_for_switch(part, &rows);
        let misses = self.misses;
        let switch = self.switch(part, rows.drain(..count));
        if rows.is_empty() || self.misses == misses {
            return switch;
        }
        self.misses = misses;
        Tree::Either(Box::new(switch), Box::new(self.tree(rows)))
    }

    /// How many of the leading rows one switch on `part` takes. Charges for the copies that it will make.
    fn rows_for_switch(&mut self, part: Part, rows: &Rows) -> usize {
        let mut branches = IndexMap::<Shape, (), FxBuildHasher>::default();
        let mut indifferent = 0;
        for (count, row) in rows.iter().enumerate() {
            // A new branch starts with the indifferent rows so far, and an indifferent row joins every branch.
            let copies = match row.test_of(part) {
                Some(index) => branches.insert(row.tests[index].shape, ()).map_or(indifferent, |()| 0),
                None if row.may_decline => return count,
                None => {
                    indifferent += 1 + row.tests.len();
                    (1 + row.tests.len()) * branches.len()
                }
            };
            match self.allowance.checked_sub(copies) {
                Some(left) => self.allowance = left,
                None => return count,
            }
            if row.always_matches() {
                return count + 1;
            }
        }
        rows.len()
    }

    fn switch<'a>(&mut self, part: Part, rows: impl Iterator<Item = Row<'a>>) -> Tree {
        let mut branches = IndexMap::<Shape, Rows, FxBuildHasher>::default();
        let mut indifferent = Rows::new();
        for mut row in rows {
            if let Some(index) = row.test_of(part) {
                let test = row.tests.remove(index);
                row.tests.insert_many(index, &test.inner);
                branches.entry(test.shape).or_insert_with(|| indifferent.clone()).push_back(row);
            } else {
                branches.values_mut().for_each(|branch| branch.push_back(row.clone()));
                indifferent.push_back(row);
            }
        }
        let is_complete = branches.keys().next().and_then(|shape| shape.siblings()) == Some(branches.len());
        let branches = branches.into_iter().map(|(shape, rows)| (shape, self.tree(rows))).collect();
        Tree::Switch(part, branches, (!is_complete).then(|| Box::new(self.tree(indifferent))))
    }
}
