//! A binding's lambdas as closed code: what each captures, and where each variable lives in its frame.

use rustc_hash::FxHashMap;

use crate::ir::{Global, Lambda, Op, Prim, Term, Text, Value, Var};
use crate::optimize::analysis::kinds;
use crate::optimize::extract::size;
use crate::optimize::extract::size::{Bytes, Meter};
use crate::optimize::graph::language::{Mark, Operator};
use crate::optimize::limits::CARRIED_VARS;

/// The code of one binding or one rule. Its first entry is the whole of it.
pub struct Unit<'p> {
    pub codes: Vec<Code<'p>>,
    vars: Vec<VarUse>,
    by_address: FxHashMap<usize, u32>,
}

pub struct Code<'p> {
    pub params: &'p [Var],
    pub body: &'p Term,
    /// The variable or the label that the source gives it.
    pub name: Option<Text>,
    /// The ids of its free variables, sorted.
    pub captures: Vec<u32>,
    pub slots: u32,
    /// In IR nodes, nested lambdas included.
    pub size: usize,
    /// It mentions a binding that can lead back to its own.
    pub is_recursive: bool,
    /// As it is printed.
    pub bytes: Bytes,
    /// It hands a lambda to an unknown function of three or more arguments, as continuation-passing code does. Inlining
    /// it would copy those lambdas without removing one.
    pub passes_continuations: bool,
    /// It hands a lambda to any unknown function, as continuation-passing code does when it is curried.
    pub passes_lambdas: bool,
    /// Some path returns a lambda.
    pub ends_in_lambda: bool,
    /// Some path returns several results, or none.
    pub returns_several: bool,
    /// See [`kinds::is_tiny`].
    pub is_tiny: bool,
    /// See [`kinds::may_give_constant`].
    pub may_give_constant: bool,
}

impl Code<'_> {
    /// Its body is nothing but another lambda.
    pub fn is_curried(&self) -> bool {
        self.ends_in_lambda && matches!(self.body, Term::Values(_))
    }

    /// The number of applications that it takes before it does anything.
    pub fn curried_depth(&self) -> usize {
        let bodies = std::iter::successors(Some(self.body), |body| match body.only_value()? {
            Value::Lambda(lambda) => Some(&lambda.body),
            _ => None,
        });
        bodies.count()
    }
}

#[derive(Clone, Copy, Default)]
pub struct VarUse {
    /// The code that binds it, and its slot there.
    pub code: u32,
    pub slot: u32,
    pub name: Option<Text>,
    pub uses: u32,
    pub is_param: bool,
    /// It has a use other than being called.
    pub is_let_out: bool,
    /// The address of the next term after its binder, if no use follows that: the first term of a `LetValues`, or a
    /// branch inside joins.
    last_term: Option<usize>,
}

impl<'p> Unit<'p> {
    pub fn new(params: &'p [Var], body: &'p Term, in_own_cycle: &dyn Fn(Global) -> bool) -> Self {
        let unit = Unit { codes: Vec::new(), vars: Vec::new(), by_address: FxHashMap::default() };
        let mut scan = Scan {
            unit,
            current: 0,
            nodes: 0,
            cyclic_mentions: 0,
            continuations: 0,
            passed_lambdas: 0,
            meter: Meter::default(),
            in_own_cycle,
        };
        scan.code(params, body);
        scan.unit
    }

    pub fn var(&self, var: Var) -> VarUse {
        self.vars[var.id as usize]
    }

    pub fn var_by_id(&self, id: u32) -> VarUse {
        self.vars[id as usize]
    }

    /// Whether `term` directly follows the binder of each variable, and none is used after it.
    pub fn all_end_in(&self, vars: &[Var], term: &Term) -> bool {
        vars.iter().all(|&var| self.var(var).last_term == Some(std::ptr::from_ref(term).addr()))
    }

    pub fn index_of(&self, lambda: &Lambda) -> u32 {
        self.by_address[&std::ptr::from_ref(lambda).addr()]
    }
}

struct Scan<'p, 'a> {
    unit: Unit<'p>,
    current: u32,
    nodes: usize,
    cyclic_mentions: usize,
    continuations: usize,
    passed_lambdas: usize,
    meter: Meter,
    in_own_cycle: &'a dyn Fn(Global) -> bool,
}

impl<'p> Scan<'p, '_> {
    fn code(&mut self, params: &'p [Var], body: &'p Term) -> u32 {
        let index = self.unit.codes.len() as u32;
        let outer = std::mem::replace(&mut self.current, index);
        let (nodes, mentions, bytes) = (self.nodes, self.cyclic_mentions, self.meter.total);
        let (continuations, passed_lambdas) = (self.continuations, self.passed_lambdas);
        self.unit.codes.push(Code {
            params,
            body,
            name: None,
            captures: Vec::new(),
            slots: 0,
            size: 0,
            is_recursive: false,
            bytes: 0,
            passes_continuations: false,
            passes_lambdas: false,
            ends_in_lambda: body.ends_in_lambda(),
            returns_several: body.returns_several(),
            may_give_constant: false,
            is_tiny: kinds::is_tiny(params, body),
        });
        self.bind(params);
        params.iter().for_each(|param| self.unit.vars[param.id as usize].is_param = true);
        self.term(body);
        self.current = outer;

        let mut captures = std::mem::take(&mut self.unit.codes[index as usize].captures);
        captures.sort_unstable();
        captures.dedup();
        let passed_through = captures.iter().filter(|&&id| self.unit.vars[id as usize].code != outer);
        self.unit.codes[outer as usize].captures.extend(passed_through);
        let code = &mut self.unit.codes[index as usize];
        code.captures = captures;
        code.size = self.nodes - nodes;
        code.may_give_constant = kinds::may_give_constant(body, code.size);
        code.bytes =
            self.meter.total - bytes + size::of_node(Operator::Lambda(Mark::default()), params.len());
        code.passes_continuations = self.continuations > continuations;
        code.passes_lambdas = self.passed_lambdas > passed_lambdas;
        code.is_recursive = self.cyclic_mentions > mentions;
        index
    }

    fn bind(&mut self, vars: &[Var]) {
        for var in vars {
            let id = var.id as usize;
            if self.unit.vars.len() <= id {
                self.unit.vars.resize(id + 1, VarUse::default());
            }
            let slots = &mut self.unit.codes[self.current as usize].slots;
            self.unit.vars[id] =
                VarUse { code: self.current, slot: *slots, name: var.name, ..VarUse::default() };
            *slots += 1;
        }
    }

    /// A later use takes this back.
    fn end_in(&mut self, vars: &[Var], term: &Term) {
        for var in vars {
            self.unit.vars[var.id as usize].last_term = Some(std::ptr::from_ref(term).addr());
        }
    }

    fn term(&mut self, term: &'p Term) {
        self.continuation(&[], term);
    }

    /// Scans `term`, which directly follows the binder of `bound`.
    fn continuation(&mut self, bound: &[Var], term: &'p Term) {
        self.nodes += 1;
        self.meter.term(term);
        for (position, value) in term.operands().enumerate() {
            match (term, value) {
                (Term::Call(..), Value::Var(callee)) if position == 0 => {
                    let was_let_out = self.unit.var(*callee).is_let_out;
                    self.value(value);
                    self.unit.vars[callee.id as usize].is_let_out = was_let_out;
                }
                _ => self.value(value),
            }
        }
        match term {
            Term::LetValues(vars, first, rest) => {
                self.term(first);
                if let Term::Values(values) = &**first {
                    values.iter().zip(vars).for_each(|(value, var)| self.name(value, var.name));
                }
                self.end_in(bound, first);
                self.bind(vars);
                // Each path may take a length or a pin for itself, so those do not count as the next term.
                if matches!(**first, Term::Op(Op::Length | Op::Pin, _)) && bound.len() <= CARRIED_VARS {
                    self.continuation(&[bound, vars].concat(), rest);
                } else {
                    self.continuation(vars, rest);
                }
            }
            Term::Join(_, params, target, scope) => {
                self.continuation(bound, scope);
                if matches!(**scope, Term::If(..) | Term::Case(..)) {
                    self.end_in(bound, scope);
                }
                self.bind(params);
                self.continuation(params, target);
            }
            _ => {
                if let Term::Op(Op::Force(global), _) = term {
                    self.mention(*global);
                }
                if let Term::Call(Value::Var(_), arguments) = term {
                    let has_lambda = arguments.iter().any(|argument| matches!(argument, Value::Lambda(_)));
                    self.continuations += usize::from(has_lambda && arguments.len() > 2);
                    self.passed_lambdas += usize::from(has_lambda);
                }
                term.for_each_binder(|var| self.bind(&[var]));
                term.children().for_each(|child| self.term(child));
            }
        }
    }

    fn value(&mut self, value: &'p Value) {
        self.nodes += 1;
        self.meter.value(value);
        match value {
            Value::Var(var) => {
                let usage = &mut self.unit.vars[var.id as usize];
                usage.uses += 1;
                usage.is_let_out = true;
                usage.last_term = None;
                if usage.code != self.current {
                    self.unit.codes[self.current as usize].captures.push(var.id);
                }
            }
            Value::Literal(_) => {}
            Value::Global(global) => self.mention(*global),
            Value::Prim(prim, operands) => {
                operands.iter().for_each(|operand| self.value(operand));
                if let Prim::Record(labels) = prim {
                    operands
                        .iter()
                        .zip(labels.as_slice())
                        .for_each(|(field, &label)| self.name(field, Some(label)));
                }
            }
            Value::Lambda(lambda) => {
                let index = self.code(&lambda.params, &lambda.body);
                self.unit.by_address.insert(std::ptr::from_ref(&**lambda).addr(), index);
            }
        }
    }

    fn name(&mut self, value: &Value, name: Option<Text>) {
        if let Value::Lambda(lambda) = value {
            let index = self.unit.index_of(lambda);
            self.unit.codes[index as usize].name = name;
        }
    }

    fn mention(&mut self, global: Global) {
        self.cyclic_mentions += usize::from((self.in_own_cycle)(global));
    }
}
