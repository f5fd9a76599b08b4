//! Turns a chain of closures into data. `for_`, `traverse` and `foldM` build one in a monad whose actions are
//! functions: a loop wraps its action in another lambda for each element, and the last is then called.
//!
//! ```text
//! (loop (k (act start)) ... (jump k (lambda (s) BODY)) ... (call act s0))
//! =>
//! (loop (k (act (new Start))) ... (jump k (new Link act x)) ... (call run act s0))
//! (define run (lambda (chain s) (case chain ((Start) (call start s)) ((Link act x) BODY))))
//! ```
//!
//! `BODY` is then a known function's, so its calls are direct and its results can be unboxed.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::ir::{
    Arm, Binding, Body, Ctor, CtorDecl, DataType, Effect, Global, Label, Lambda, Prim, Term, Text, Value,
    Var, VarSupply,
};
use crate::optimize::Round;
use crate::optimize::analysis::effects;
use crate::optimize::analysis::effects::Effects;
use crate::optimize::extract::room::Room;
use crate::optimize::limits::{CHAIN_BYTES, CHAIN_LOOP_NODES, LINK_VARS};
use crate::optimize::names;

/// With the number of fields, it names the module of a chain's type.
const MODULE: &str = "Moonegg.Chain";

/// Returns the functions that run the chains of the binding `name`.
pub fn run_as_data(
    name: Global,
    term: &mut Term,
    effects: &Effects,
    round: Round,
    room: &mut Room,
) -> Vec<(Global, Binding)> {
    let mut has_candidate = false;
    term.walk(&mut |term| {
        has_candidate |=
            matches!(term, Term::Jump(..)) && term.operands().any(|it| matches!(it, Value::Lambda(_)))
    });
    if !has_candidate {
        return Vec::new();
    }
    let (mut supply, mut runners) = (VarSupply::after(term), Vec::new());
    term.walk_mut(&mut |term| {
        if let Some(chain) = Chain::find(term).filter(|_| room.take(CHAIN_BYTES)) {
            let runner =
                names::provisional(name, Some(Text::new("run")), (MODULE, name, round, runners.len()));
            let function = chain.convert(term, runner, effects, &mut supply);
            runners.push((runner, Binding::new(Body::Term(Term::value(function)))));
        }
    });
    runners
}

/// A loop's parameter that holds a chain, of which each link is called at most once.
#[derive(Clone, Copy)]
struct Chain {
    label: Label,
    position: usize,
    var: Var,
    arity: usize,
}

impl Chain {
    fn find(term: &Term) -> Option<Chain> {
        let Term::Loop(label, params, _, body) = term else { return None };
        params.iter().enumerate().find_map(|(position, &var)| {
            let mut links = Vec::new();
            body.for_each_tail(&mut |tail| match tail {
                Term::Jump(target, passed) if target == label && passed[position] != Value::Var(var) => {
                    links.push(&passed[position])
                }
                _ => {}
            });
            let [Value::Lambda(link)] = links[..] else { return None };
            let chain = Chain { label: *label, position, var, arity: link.params.len() };
            let is_chain = term.size() <= CHAIN_LOOP_NODES
                && free_vars(links[0]).len() <= LINK_VARS
                && chain.calls(&link.body)? == 1
                && chain.calls(body)? == 1;
            is_chain.then_some(chain)
        })
    }

    /// The most times that a path calls the chain or passes it on. `None` if it has any other use.
    fn calls(self, term: &Term) -> Option<usize> {
        let own = match term {
            Term::Call(Value::Var(callee), arguments) if *callee == self.var => {
                (arguments.len() == self.arity).then_some(0)
            }
            Term::Jump(label, _) if *label == self.label => Some(self.position),
            _ => None,
        };
        let others = term.operands().enumerate().filter(|operand| Some(operand.0) != own);
        if others.flat_map(|operand| free_vars(operand.1)).any(|var| var == self.var) {
            return None;
        }
        let inner: Vec<usize> = term.children().map(|child| self.calls(child)).collect::<Option<_>>()?;
        Some(match term {
            Term::If(..) | Term::Case(..) => inner.into_iter().max().unwrap_or(0),
            Term::Loop(..) if self.may_repeat(term) => return None,
            _ => usize::from(own.is_some()) + inner.into_iter().sum::<usize>(),
        })
    }

    /// Whether an inner loop calls the chain. Jumping out of one to pass the chain on happens only once.
    fn may_repeat(self, inner: &Term) -> bool {
        let mut found = false;
        inner.walk(&mut |term| {
            found |= matches!(term, Term::Call(Value::Var(callee), _) if *callee == self.var)
        });
        found
    }

    /// Rewrites the loop, and returns the function that runs its chain.
    fn convert(self, term: &mut Term, runner: Global, effects: &Effects, supply: &mut VarSupply) -> Value {
        let Term::Loop(_, params, initial, body) = term else { unreachable!("a chain is a loop's") };
        if !effects::writes(body) {
            self.delay_work(body, effects);
        }
        let mut inside: FxHashSet<Var> = params.iter().copied().collect();
        body.walk(&mut |term| term.for_each_binder(|var| inside.extend([var])));

        let link = self.link(body).expect("a chain has a link");
        let (stored, mut fixed): (Vec<Var>, Vec<Var>) =
            free_vars(link).into_iter().partition(|var| inside.contains(var));
        let [start, linked] = constructors(stored.len());
        let built = Value::Prim(Prim::Construct(linked), stored.iter().copied().map(Value::Var).collect());
        let Value::Lambda(lambda) = std::mem::replace(link, built) else {
            unreachable!("a link is a lambda")
        };
        let Lambda { params: arguments, body: mut step } = *lambda;

        // A first action that is a lambda moves too; any other is passed in.
        let mut first =
            std::mem::replace(&mut initial[self.position], Value::Prim(Prim::Construct(start), Vec::new()));
        let mut passed_in = None;
        if !matches!(first, Value::Lambda(_)) || free_vars(&first).len() > LINK_VARS {
            let var = supply.var(None);
            passed_in = Some((Some(var), Term::value(std::mem::replace(&mut first, Value::Var(var)))));
        }
        let needed: Vec<Var> = free_vars(&first).into_iter().filter(|var| !fixed.contains(var)).collect();
        fixed.extend(needed);

        for caller in [&mut **body, &mut step] {
            caller.walk_mut(&mut |term| match term {
                Term::Call(callee, arguments) if *callee == Value::Var(self.var) => {
                    arguments.insert(0, std::mem::replace(callee, Value::Global(runner)));
                    arguments.extend(fixed.iter().copied().map(Value::Var));
                }
                _ => {}
            });
        }
        term.precede(passed_in.into_iter());

        let chain = supply.var(Some(Text::new("chain")));
        let begin = Term::Call(first, arguments.iter().copied().map(Value::Var).collect());
        let arms = [(start, Vec::new(), begin), (linked, stored, step)];
        let arms = arms.into_iter().map(|(ctor, fields, body)| Arm { ctor, fields, body }).collect();
        Value::lambda([vec![chain], arguments, fixed].concat(), Term::Case(Value::Var(chain), arms, None))
    }

    /// The lambda that the path through `term` adds to the chain.
    fn link(self, term: &mut Term) -> Option<&mut Value> {
        match term {
            Term::Jump(label, passed) => (*label == self.label)
                .then(|| &mut passed[self.position])
                .filter(|link| matches!(link, Value::Lambda(_))),
            _ => term.children_mut().find_map(|child| self.link(child)),
        }
    }

    /// Moves into the link whatever work only builds a function for it. That work then runs at most once still.
    fn delay_work(self, term: &mut Term, effects: &Effects) {
        term.children_mut().for_each(|child| self.delay_work(child, effects));
        let Term::LetValues(vars, first, rest) = term else { return };
        let ([var], false) = (&vars[..], matches!(**first, Term::Op(..))) else { return };
        let (mut uses, mut calls) = (0, 0);
        rest.walk_values(&mut |value| uses += usize::from(*value == Value::Var(*var)));
        let Some(Value::Lambda(link)) = self.link(rest) else { return };
        link.body.walk(&mut |term| {
            calls += usize::from(matches!(term, Term::Call(Value::Var(it), _) if it == var))
        });
        if uses > 0 && calls == uses && effects.of_term(first) == Effect::None {
            link.body.precede([(Some(*var), first.take())].into_iter());
            *term = rest.take();
        }
    }
}

/// Whether the constructor is one of a chain's, whose fields are any variables of a loop.
pub fn is_link(ctor: Ctor) -> bool {
    ctor.index == 1 && ctor.data.ctors.len() == 2 && ctor == constructors(ctor.arity())[1]
}

fn constructors(fields: usize) -> [Ctor; 2] {
    let ctors = [("Start", 0), ("Link", fields)];
    let ctors = ctors.map(|(name, arity)| CtorDecl { name: Text::new(name), arity }).into();
    let data = DataType { module: Text::new(format!("{MODULE}{fields}")), name: Text::new("Chain"), ctors };
    let data = data.intern();
    [0, 1].map(|index| Ctor { data, index })
}

/// In the order of their first use.
pub fn free_vars(value: &Value) -> Vec<Var> {
    let mut is_free: IndexMap<Var, bool, rustc_hash::FxBuildHasher> = IndexMap::default();
    let mut note = |value: &Value| match value {
        Value::Var(var) => {
            is_free.entry(*var).or_insert(true);
        }
        Value::Lambda(lambda) => is_free.extend(lambda.params.iter().map(|&param| (param, false))),
        _ => {}
    };
    let mut bound = Vec::new();
    value.walk(&mut |value| {
        note(value);
        if let Value::Lambda(lambda) = value {
            lambda.body.walk_values(&mut note);
            lambda.body.walk(&mut |term| term.for_each_binder(|var| bound.push(var)));
        }
    });
    is_free.extend(bound.into_iter().map(|var| (var, false)));
    is_free.into_iter().filter_map(|(var, is_free)| is_free.then_some(var)).collect()
}
