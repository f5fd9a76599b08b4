use proptest::prelude::*;

use super::*;
use crate::corefn::fixture::*;

/// A value, or with `Any` in it a pattern, of `data Tree = Leaf | Tag Int | Fork Tree Tree | Many (Array Tree)`.
#[derive(Clone, Debug)]
enum Tree {
    Any,
    Leaf,
    Tag(u8),
    Fork(Box<Tree>, Box<Tree>),
    Many(Vec<Tree>),
}

impl Tree {
    fn strategy(wildcard_weight: u32) -> impl Strategy<Value = Tree> {
        let leaf = prop_oneof![wildcard_weight => Just(Tree::Any), 1 => Just(Tree::Leaf), 1 => (0..2u8).prop_map(Tree::Tag)];
        leaf.prop_recursive(2, 4, 2, |inner| {
            prop_oneof![
                (inner.clone(), inner.clone()).prop_map(|(a, b)| Tree::Fork(a.into(), b.into())),
                prop::collection::vec(inner, 0..2).prop_map(Tree::Many),
            ]
        })
    }

    fn matches(&self, value: &Tree) -> bool {
        match (self, value) {
            (Tree::Any, _) | (Tree::Leaf, Tree::Leaf | Tree::Any) => true,
            (Tree::Tag(a), Tree::Tag(b)) => a == b,
            (Tree::Fork(a, b), Tree::Fork(c, d)) => a.matches(c) && b.matches(d),
            (Tree::Many(a), Tree::Many(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.matches(b))
            }
            _ => false,
        }
    }

    fn binder(&self) -> String {
        match self {
            Tree::Any => wildcard(),
            Tree::Leaf => constructor_binder("Main.Leaf", &[]),
            Tree::Tag(tag) => constructor_binder("Main.Tag", &[literal_binder("Int", tag)]),
            Tree::Fork(a, b) => constructor_binder("Main.Fork", &[a.binder(), b.binder()]),
            Tree::Many(items) => {
                let items: Vec<String> = items.iter().map(Tree::binder).collect();
                constructor_binder("Main.Many", &[literal_binder("Array", format!("[{}]", items.join(",")))])
            }
        }
    }

    fn expression(&self) -> String {
        match self {
            Tree::Any | Tree::Leaf => var("Main.Leaf"),
            Tree::Tag(tag) => call("Main.Tag", &[int(tag)]),
            Tree::Fork(a, b) => call("Main.Fork", &[a.expression(), b.expression()]),
            Tree::Many(items) => {
                call("Main.Many", &[array(&items.iter().map(Tree::expression).collect::<Vec<_>>())])
            }
        }
    }
}

/// The body of row `n` is `BODY + n`, which no pattern mentions.
const BODY: i64 = 1000;

/// Each row has a guard with the given value, or none.
fn program(values: &[Tree], rows: &[(Vec<Tree>, Option<bool>)]) -> Program {
    let alternatives = rows.iter().zip(BODY..).map(|((patterns, guard), body)| {
        let guard = guard.map(|holds| var(if holds { "Main.yes" } else { "Main.no" }));
        alternative(&patterns.iter().map(Tree::binder).collect::<Vec<_>>(), guard, int(body))
    });
    let scrutinees: Vec<String> = values.iter().map(Tree::expression).collect();
    linked(&[
        ("Leaf", constructor("Tree", 0)),
        ("Tag", constructor("Tree", 1)),
        ("yes", literal("Boolean", true)),
        ("no", literal("Boolean", false)),
        ("Fork", constructor("Tree", 2)),
        ("Many", constructor("Tree", 1)),
        ("main", case(&scrutinees, &alternatives.collect::<Vec<_>>())),
    ])
}

fn main_term(program: &Program) -> &Term {
    program.bindings[&Global::new("Main.main")].term().unwrap()
}

proptest! {
    #[test]
    fn the_first_row_that_matches_wins_and_no_body_is_repeated(
        values in prop::collection::vec(Tree::strategy(1), 3),
        rows in prop::collection::vec((prop::collection::vec(Tree::strategy(4), 3), any::<Option<bool>>()), 1..40),
    ) {
        let program = program(&values, &rows);
        let winner = rows.iter().position(|(patterns, guard)| {
            *guard != Some(false) && patterns.iter().zip(&values).all(|(pattern, value)| pattern.matches(value))
        });
        let result = evaluate(&program, Term::value(main()));
        prop_assert_eq!(result.ok(), winner.map(|row| Datum::Literal(Literal::Int(BODY + row as i64))));

        let mut bodies = Vec::new();
        main_term(&program).walk_values(&mut |value| {
            if let Value::Literal(Literal::Int(body @ BODY..)) = value {
                bodies.push(*body);
            }
        });
        bodies.sort_unstable();
        prop_assert!(bodies.windows(2).all(|pair| pair[0] != pair[1]));
    }
}

#[test]
fn rows_that_would_double_the_tree_grow_it_linearly() {
    let size = |count: usize| {
        let row =
            |row| (0..2 * count).map(move |column| if column / 2 == row { Tree::Leaf } else { Tree::Any });
        let rows: Vec<_> = (0..count).map(|index| (row(index).collect(), None)).collect();
        let mut values = vec![Tree::Tag(0); 2 * count - 2];
        values.extend([Tree::Leaf, Tree::Leaf]);
        let program = program(&values, &rows);
        assert_eq!(evaluate(&program, Term::value(main())), integer(BODY + count as i64 - 1));
        main_term(&program).size()
    };
    assert!(size(80) < 5 * size(20));
}

#[test]
fn an_exhaustive_match_cannot_fail() {
    let any = || Box::new(Tree::Any);
    let rows = [[Tree::Leaf, Tree::Any], [Tree::Any, Tree::Fork(any(), any())], [Tree::Any, Tree::Any]];
    let sums = program(&[Tree::Leaf, Tree::Leaf], &rows.map(|row| (row.into(), None)));
    let row = |value| alternative(&[literal_binder("Boolean", value)], None, int(1));
    let booleans = linked(&[("main", lambda("b", case(&[var("b")], &[row(false), row(true)])))]);
    for program in [sums, booleans] {
        main_term(&program).walk(&mut |term| assert!(!matches!(term, Term::Fail(..))));
    }
}
