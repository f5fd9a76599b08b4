//! The functions and the calls of each web, as the program now stands.

use rustc_hash::FxHashMap;

use crate::ir::{Global, Lambda, Op, Program, Term, Value};
use crate::optimize::analysis::webs::{Web, Webs};

#[derive(Default)]
pub struct Members<'p> {
    /// Each with its binding.
    pub lambdas: Vec<(usize, &'p Lambda)>,
    /// The top-level functions that are mentioned as values of this web.
    pub mentions: Vec<Global>,
    pub calls: Vec<Call<'p>>,
    /// Its function is a binding, which its calls name.
    pub is_top_level: bool,
}

pub struct Call<'p> {
    pub binding: usize,
    pub term: &'p Term,
    pub arguments: &'p [Value],
    /// The web of the function that returns its results, if one does.
    pub returned_by: Option<Web>,
}

pub struct Survey<'p> {
    pub webs: FxHashMap<Web, Members<'p>>,
    /// By binding.
    pub uses: Vec<Uses>,
    /// By binding and variable: each web that it is passed to in a tail call, with its position there.
    pub passed: FxHashMap<(usize, u32), Vec<(Web, usize)>>,
}

/// How often each variable of a binding is mentioned.
#[derive(Default)]
pub struct Uses(Vec<u32>);

impl Uses {
    pub fn of(term: &Term) -> Self {
        let mut uses = Uses::default();
        term.walk_values(&mut |value| uses.note(value));
        uses
    }

    fn note(&mut self, value: &Value) {
        if let Value::Var(var) = value {
            self.0.resize(self.0.len().max(var.id as usize + 1), 0);
            self.0[var.id as usize] += 1;
        }
    }

    pub fn count(&self, var: u32) -> u32 {
        self.0.get(var as usize).copied().unwrap_or(0)
    }
}

impl<'p> Survey<'p> {
    pub fn of(program: &'p Program, webs: &Webs) -> Self {
        let mut survey =
            Survey { webs: FxHashMap::default(), uses: Vec::new(), passed: FxHashMap::default() };
        for (index, binding) in program.bindings.values().enumerate() {
            survey.uses.push(Uses::default());
            if let Some(web) = binding.function().and_then(|function| webs.of_lambda(function)) {
                survey.webs.entry(web).or_default().is_top_level = true;
            }
            binding.term().into_iter().for_each(|term| survey.term(webs, index, term, None));
        }
        survey
    }

    pub fn members(&self, web: Web) -> &Members<'p> {
        static NONE: Members =
            Members { lambdas: Vec::new(), mentions: Vec::new(), calls: Vec::new(), is_top_level: false };
        self.webs.get(&web).unwrap_or(&NONE)
    }

    fn term(&mut self, webs: &Webs, binding: usize, term: &'p Term, returned_by: Option<Web>) {
        let call = match term {
            Term::Call(callee, arguments) => Some((callee, &arguments[..])),
            Term::Op(Op::LuaCall, operands) => operands.split_first(),
            _ => None,
        };
        if let Some((callee, arguments)) = call
            && let Some(web) = webs.of_callee(binding, callee)
        {
            self.webs.entry(web).or_default().calls.push(Call { binding, term, arguments, returned_by });
            for (position, argument) in arguments.iter().enumerate().filter(|_| returned_by.is_some()) {
                if let Value::Var(var) = argument {
                    self.passed.entry((binding, var.id)).or_default().push((web, position));
                }
            }
        }
        for operand in term.operands() {
            operand.walk(&mut |value| match value {
                Value::Lambda(lambda) => {
                    let web = webs.of_lambda(lambda);
                    web.into_iter()
                        .for_each(|web| self.webs.entry(web).or_default().lambdas.push((binding, lambda)));
                    self.term(webs, binding, &lambda.body, web);
                }
                Value::Global(global) if call.is_none_or(|(callee, _)| !std::ptr::eq(callee, value)) => {
                    let web = webs.of_operand(binding, value);
                    web.into_iter().for_each(|web| self.webs.entry(web).or_default().mentions.push(*global));
                }
                _ => self.uses[binding].note(value),
            });
        }
        for (index, child) in term.children().enumerate() {
            let is_first = index == 0 && matches!(term, Term::LetValues(..));
            self.term(webs, binding, child, returned_by.filter(|_| !is_first));
        }
    }
}

impl Lambda {
    /// The function, and the lambdas that it is curried into.
    pub(super) fn levels(&self) -> impl Iterator<Item = &Lambda> + Clone {
        std::iter::successors(Some(self), |lambda| match lambda.body.after_values().only_value()? {
            Value::Lambda(inner) => Some(inner),
            _ => None,
        })
    }
}

impl Term {
    /// What follows the values that it names first.
    pub(super) fn after_values(&self) -> &Term {
        match self {
            Term::LetValues(_, first, rest) if matches!(**first, Term::Values(_)) => rest.after_values(),
            _ => self,
        }
    }
}
