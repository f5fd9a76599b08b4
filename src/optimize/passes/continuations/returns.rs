//! Makes linear computations return an outcome, and makes each call of one run the continuation that it names.
//!
//! ```text
//! (call ok a)                        =>   (values true nil a)
//! (call p s no (lambda (a) REST))    =>   (let ((is-ok e a) (call p s)) (if is-ok REST (values false e nil)))
//! ```
//!
//! Each outcome has results of its own, so that each result has one type.

use rustc_hash::FxHashMap;

use super::depth;
use super::linearity::{Plan, Role, Signature};
use crate::ir::{Label, Lambda, Literal, Op, Prim, Program, Term, Text, Value, Var, VarSupply};
use crate::optimize::analysis::webs::Webs;

const NIL: Value = Value::Literal(Literal::Nil);

pub fn rewrite(program: &mut Program, webs: &Webs, plan: &Plan) {
    for (binding, term) in
        program.bindings.values_mut().enumerate().filter_map(|(at, it)| Some((at, it.term_mut()?)))
    {
        Rewriter { webs, plan, binding, supply: VarSupply::after(term), exits: FxHashMap::default() }
            .term(term, None);
    }
    depth::declare(program);
}

/// The computation in whose tail position a term stands.
#[derive(Clone, Copy)]
struct Frame<'a> {
    signature: &'a Signature,
    depth: Var,
}

/// What has become of a continuation.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Return(usize),
    Jump(Label, usize),
}

struct Rewriter<'a> {
    webs: &'a Webs,
    plan: &'a Plan,
    binding: usize,
    supply: VarSupply,
    exits: FxHashMap<u32, Exit>,
}

impl<'a> Rewriter<'a> {
    fn term(&mut self, term: &mut Term, frame: Option<Frame<'a>>) {
        match term {
            Term::LetValues(vars, first, rest)
                if let [var] = vars[..]
                    && self.plan.locals.contains(&(self.binding, var.id)) =>
            {
                let Some(Value::Lambda(lambda)) = first.operands_mut().next() else {
                    unreachable!("it names a lambda")
                };
                let label = self.supply.label();
                self.exits.insert(var.id, Exit::Jump(label, lambda.params.len()));
                *term = Term::Join(
                    label,
                    lambda.params.clone(),
                    Box::new(lambda.body.take()),
                    Box::new(rest.take()),
                );
                term.children_mut().for_each(|child| self.term(child, frame));
            }
            Term::LetValues(_, first, rest) => {
                self.term(first, None);
                self.term(rest, frame);
            }
            Term::Call(callee, arguments)
                if let Some(signature) = self
                    .webs
                    .of_callee(self.binding, callee)
                    .and_then(|web| self.plan.signatures.get(&web)) =>
            {
                *term =
                    self.call(std::mem::replace(callee, NIL), std::mem::take(arguments), signature, frame);
            }
            Term::Call(callee, arguments) => {
                arguments.iter_mut().chain([&mut *callee]).for_each(|value| self.value(value));
                *term = self.resume(std::mem::replace(callee, NIL), std::mem::take(arguments), frame);
            }
            _ => {
                term.operands_mut().for_each(|value| self.value(value));
                term.children_mut().for_each(|child| self.term(child, frame));
            }
        }
    }

    fn value(&mut self, value: &mut Value) {
        value.walk_mut(&mut |value| {
            if let Value::Lambda(lambda) = value {
                self.lambda(lambda);
            }
        });
    }

    fn lambda(&mut self, lambda: &mut Lambda) {
        let Some(signature) = self.webs.of_lambda(lambda).and_then(|web| self.plan.signatures.get(&web))
        else {
            return self.term(&mut lambda.body, None);
        };
        for (param, role) in std::mem::take(&mut lambda.params).into_iter().zip(&signature.roles) {
            match *role {
                Role::Argument => lambda.params.push(param),
                Role::Continuation(outcome) => drop(self.exits.insert(param.id, Exit::Return(outcome))),
                Role::Idle => {}
            }
        }
        let depth = self.supply.var(Some(Text::new("depth")));
        lambda.params.push(depth);
        self.term(&mut lambda.body, Some(Frame { signature, depth }));
    }

    fn exit(&self, continuation: &Value) -> Option<Exit> {
        if let Value::Var(var) = continuation { self.exits.get(&var.id).copied() } else { None }
    }

    /// Calls what may be a continuation.
    fn resume(&self, continuation: Value, mut values: Vec<Value>, frame: Option<Frame>) -> Term {
        match (self.exit(&continuation), frame) {
            (Some(Exit::Jump(label, count)), _) => {
                values.resize(count, NIL);
                Term::Jump(label, values)
            }
            (Some(Exit::Return(outcome)), Some(Frame { signature, .. })) => {
                let mut results: Vec<Value> = signature.tag(outcome).into_iter().collect();
                results.resize(signature.start(outcome), NIL);
                results.extend(values.into_iter().take(signature.widths[outcome]));
                results.resize(signature.start(signature.widths.len()), NIL);
                Term::Values(results)
            }
            _ => Term::Call(continuation, values),
        }
    }

    fn call(
        &mut self,
        mut callee: Value,
        given: Vec<Value>,
        signature: &Signature,
        frame: Option<Frame<'a>>,
    ) -> Term {
        let (mut arguments, mut continuations) = (Vec::new(), Vec::new());
        for (argument, role) in given.into_iter().zip(&signature.roles) {
            match *role {
                Role::Argument => arguments.push(argument),
                Role::Continuation(outcome) => continuations.push((outcome, argument)),
                Role::Idle => {}
            }
        }
        arguments.iter_mut().chain([&mut callee]).for_each(|value| self.value(value));
        let is_passed_on = |(outcome, continuation): &(usize, Value)| {
            self.exit(continuation) == Some(Exit::Return(*outcome))
        };
        if let Some(frame) = frame.filter(|_| continuations.iter().all(is_passed_on)) {
            arguments.push(Value::Var(frame.depth));
            return Term::Call(callee, arguments);
        }
        arguments.push(frame.map_or_else(depth::outermost, |frame| depth::below(frame.depth)));

        let results: Vec<Var> =
            (0..signature.start(signature.widths.len())).map(|_| self.supply.var(None)).collect();
        let mut rest = None;
        for (outcome, continuation) in continuations {
            let own = &results[signature.start(outcome)..signature.start(outcome + 1)];
            let arm = self.arm(continuation, own, frame);
            rest = Some(match rest {
                Some(others) => Term::branch(signature.test(results[0], outcome), arm, others),
                None => arm,
            });
        }
        Term::bind(results, Term::Call(callee, arguments), rest.expect("a computation has a continuation"))
    }

    /// The results are `nil` after any other outcome, so nothing that is computed from them may leave the branch.
    fn arm(&mut self, mut continuation: Value, results: &[Var], frame: Option<Frame<'a>>) -> Term {
        let (params, mut body) = if let Value::Lambda(lambda) = &mut continuation {
            self.term(&mut lambda.body, frame);
            (lambda.params.clone(), lambda.body.take())
        } else if let Some(Exit::Return(_)) = self.exit(&continuation) {
            return self.resume(continuation, results.iter().copied().map(Value::Var).collect(), frame);
        } else {
            self.value(&mut continuation);
            let params: Vec<Var> = results.iter().map(|_| self.supply.var(None)).collect();
            let values = params.iter().copied().map(Value::Var).collect();
            (params, self.resume(continuation, values, frame))
        };
        let result = |position: usize| match results.get(position) {
            Some(&result) => Term::Op(Op::Pin, vec![Value::Var(result)]),
            None => Term::value(NIL),
        };
        body.precede(params.into_iter().enumerate().map(|(position, param)| (Some(param), result(position))));
        body
    }
}

impl Signature {
    /// The first result says which outcome it is. Only a lone value goes without that, since a probe sees no further.
    fn tag(&self, outcome: usize) -> Option<Value> {
        match self.widths[..] {
            [1] => None,
            [_] | [_, _] => Some(Value::Literal(Literal::Boolean(outcome == 1))),
            _ => Some(Value::Literal(Literal::Int(outcome as i64))),
        }
    }

    fn test(&self, tag: Var, outcome: usize) -> Value {
        match self.tag(outcome) {
            Some(Value::Literal(Literal::Boolean(true))) => Value::Var(tag),
            Some(Value::Literal(Literal::Boolean(false))) => Value::Prim(Prim::Not, vec![Value::Var(tag)]),
            number => Value::Prim(Prim::Eq, number.into_iter().chain([Value::Var(tag)]).collect()),
        }
    }

    /// The position of an outcome's first result.
    fn start(&self, outcome: usize) -> usize {
        usize::from(self.tag(0).is_some()) + self.widths[..outcome].iter().sum::<usize>()
    }
}
