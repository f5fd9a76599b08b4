//! Finds what looks like a combinator of computations. The shape is only a hint of where to look, and proves nothing.
//!
//! ```text
//! (lambda (p f) (lambda (s ok) (call p s (lambda (t a) (call (call f a) t ok)))))
//! ```
//!
//! One parameter is called with a lambda. Either that call passes another parameter on in its own place, as it does `s`.
//! Or what a parameter returns is called with as many arguments, and has a parameter where the lambda stood.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Binding, Global, Lambda, Prim, Program, Term, Value, Var};
use crate::optimize::limits::WIDEST_CALL;

/// The number of arguments in each application of a curried call.
pub type Groups = SmallVec<[usize; 4]>;

pub struct Bind<'p> {
    pub binding: usize,
    pub computation: &'p Value,
    pub groups: Groups,
    pub continuation: Var,
    /// That of the continuation, among all the arguments.
    pub position: usize,
}

pub fn find(program: &Program) -> Vec<Bind<'_>> {
    let terms = program.bindings.values().enumerate().filter_map(|(index, it)| Some((index, it.term()?)));
    let of_binding = |(binding, term)| {
        let mut scan = Scan::new(program);
        Term::walk(term, &mut |term| scan.term(term));
        let handing = std::mem::take(&mut scan.handing).into_iter();
        let binds = handing.filter_map(|(chain, position)| {
            let answered = scan.passed_on.get(&(chain.arguments.len(), position)).copied();
            let continuation = answered.or_else(|| scan.mirrored(&chain, position))?;
            Some(Bind { binding, computation: chain.callee?, groups: chain.groups, continuation, position })
        });
        binds.max_by_key(|bind| bind.groups.iter().sum::<usize>())
    };
    terms.filter_map(of_binding).collect()
}

/// The applications of a parameter so far.
#[derive(Clone, Default)]
struct Chain<'p> {
    callee: Option<&'p Value>,
    groups: Groups,
    arguments: SmallVec<[&'p Value; 4]>,
}

struct Scan<'p> {
    program: &'p Program,
    /// The lambda of each parameter.
    params: FxHashMap<u32, &'p Lambda>,
    partial: FxHashMap<u32, Chain<'p>>,
    /// The chains that are given a lambda, with its position.
    handing: Vec<(Chain<'p>, usize)>,
    /// The parameters among the arguments after a first one, by the number of those and their position.
    passed_on: FxHashMap<(usize, usize), Var>,
}

impl<'p> Scan<'p> {
    fn new(program: &'p Program) -> Self {
        let (params, partial, handing, passed_on) = Default::default();
        Scan { program, params, partial, handing, passed_on }
    }

    fn term(&mut self, term: &'p Term) {
        match term {
            Term::LetValues(vars, first, _) if let ([var], Some(chain)) = (&vars[..], self.chain(first)) => {
                self.partial.insert(var.id, chain);
            }
            Term::Call(..) if let Some(chain) = self.chain(term) => {
                for (position, argument) in chain.arguments.iter().enumerate() {
                    match argument {
                        Value::Lambda(_) => self.handing.push((chain.clone(), position)),
                        Value::Var(var)
                            if position > 0 && chain.groups[0] == 1 && self.params.contains_key(&var.id) =>
                        {
                            self.passed_on.insert((chain.arguments.len() - 1, position - 1), *var);
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        for operand in term.operands() {
            operand.walk(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    self.params.extend(lambda.params.iter().map(|param| (param.id, &**lambda)));
                }
            });
        }
    }

    /// The parameter in the lambda's place, if the arguments up to there start like the last parameters of a function.
    fn mirrored(&self, chain: &Chain, position: usize) -> Option<Var> {
        chain.arguments[..position].iter().enumerate().find_map(|(at, argument)| {
            let Value::Var(var) = argument else { return None };
            let params = self.params.get(&var.id)?.levels().flat_map(|level| &level.params);
            let later: SmallVec<[Var; 8]> = params.copied().skip_while(|param| param != var).collect();
            (later.len() == chain.arguments.len() - at).then(|| later[position - at])
        })
    }

    fn chain(&self, term: &'p Term) -> Option<Chain<'p>> {
        let Term::Call(callee, arguments) = term else { return self.chain_of(term.only_value()?) };
        if let (Value::Global(global), [wrapped]) = (callee, &arguments[..]) {
            return self.chain_of(wrapped).filter(|_| self.unwraps(*global));
        }
        let mut chain = self.chain_of(callee)?;
        chain.callee.get_or_insert(callee);
        chain.groups.push(arguments.len());
        chain.arguments.extend(arguments);
        (!arguments.is_empty() && chain.arguments.len() <= WIDEST_CALL).then_some(chain)
    }

    fn chain_of(&self, value: &Value) -> Option<Chain<'p>> {
        match value {
            Value::Var(var) => self
                .partial
                .get(&var.id)
                .cloned()
                .or_else(|| self.params.get(&var.id).map(|_| Chain::default())),
            Value::Prim(Prim::Field(ctor, _), operands) if ctor.is_product() && ctor.arity() == 1 => {
                self.chain_of(&operands[0])
            }
            _ => None,
        }
    }

    /// Whether the function only takes its argument out of a wrapper, and perhaps calls it with further ones.
    fn unwraps(&self, global: Global) -> bool {
        let Some(function) = self.program.bindings.get(&global).and_then(Binding::function) else {
            return false;
        };
        let Some(last) = function.levels().last() else { return false };
        match last.body.after_values() {
            Term::Values(values) => std::ptr::eq(function, last) && matches!(values[..], [Value::Var(_)]),
            body => {
                let head = if let Term::LetValues(_, first, _) = body { first } else { body };
                body.is_one_call() && matches!(head, Term::Call(Value::Var(_), _))
            }
        }
    }
}
