//! Fuses any code that fills an array in order with the one loop that reads it in order. The rules in `fusion.rules`
//! need a library's producer to be the call just before its consumer. This takes what inlining has brought together,
//! whoever wrote the loops.
//!
//! ```text
//! (let (ys (new-array)) (() (loop ... (write ys next Y) ...)) (n (length ys))
//!   (loop (k (i 1) (sum 0)) (if (int.le i n) (jump k (int.add i 1) (int.add sum (read ys i))) sum)))
//! =>
//! (loop ... (sum 0) ... (int.add sum Y) ...)
//! ```

mod commuting;
mod pushes;
mod splice;

use rustc_hash::FxHashMap;

use self::commuting::Footprint;
use self::pushes::{Sum, Sums};
use self::splice::Splice;
use crate::ir::{Literal, Op, Prim, Term, Value, Var, VarSupply, cells};
use crate::optimize::analysis::effects::Effects;
use crate::optimize::graph::facts::Trust;
use crate::optimize::limits::{FUSED_COPY_NODES, FUSED_STAGES, FUSED_STATEMENTS};

/// Returns whether some array is no longer built.
pub fn fuse_loops(term: &mut Term, effects: &Effects, trust: Trust) -> bool {
    let mut stages = 0;
    while stages < FUSED_STAGES && may_fuse(term) {
        let mut uses = FxHashMap::default();
        term.walk_values(&mut |value| {
            if let Value::Var(var) = value {
                *uses.entry(*var).or_default() += 1;
            }
        });
        let supply = VarSupply::after(term);
        let mut fuser = Fuser { effects, trust, uses, supply, private: Vec::new(), has_fused: false };
        fuser.term(term, &[]);
        if !fuser.has_fused {
            break;
        }
        cells::promote(term);
        stages += 1;
    }
    stages > 0
}

/// Whether the term has the makings of a producer, and measures an array after them.
fn may_fuse(term: &Term) -> bool {
    let (mut makes, mut found) = (false, false);
    term.walk(&mut |term| {
        makes |= is_empty_array(term) || matches!(term.only_value(), Some(Value::Prim(Prim::Array, _)));
        found |= makes && matches!(term, Term::Op(Op::Length, _));
    });
    found
}

fn is_empty_array(term: &Term) -> bool {
    matches!(term, Term::Op(op, operands) if *op == Op::Reserve || *op == Op::NewArray && operands.is_empty())
}

fn count_mentions(term: &Term, vars: &[Var]) -> usize {
    let mut count = 0;
    term.walk_values(&mut |value| {
        count += usize::from(matches!(value, Value::Var(var) if vars.contains(var)))
    });
    count
}

/// The array that a statement fills.
#[derive(Default)]
struct Produced {
    /// Its names so far. The branches of the statement may each fill one of their own.
    names: Vec<Var>,
    lengths: Vec<Var>,
    /// The mentions of both that fusing would remove.
    understood: usize,
    /// The places that add an element.
    sites: usize,
    /// How often it is measured again after the consumer.
    later_lengths: usize,
}

/// What a statement on the way from the producer to the consumer is.
#[derive(Clone, Copy)]
enum Step {
    Unrelated,
    /// It pins or measures the array.
    Dropped,
    /// It reserves as many elements as the array has.
    Reserves,
    /// The consumer is its first term, or the scope of a join.
    Encloses,
}

struct Fusion {
    arrays: Vec<Var>,
    path: Vec<Step>,
    counter: usize,
    may_leave: bool,
    sites: usize,
}

struct Fuser<'a> {
    effects: &'a Effects<'a>,
    trust: Trust,
    uses: FxHashMap<Var, usize>,
    supply: VarSupply,
    /// The tables that this function has made, and has only read and written so far.
    private: Vec<Var>,
    has_fused: bool,
}

impl Fuser<'_> {
    /// `empty` holds the new arrays that no loop has begun since.
    fn term(&mut self, term: &mut Term, empty: &[Var]) {
        if let Some(fusion) = self.find(term, empty) {
            self.commit(term, &fusion);
            // Copies have made the counts of uses wrong.
            if fusion.sites > 1 {
                return self.private.clear();
            }
        }
        self.let_out(term);
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    let outer = std::mem::take(&mut self.private);
                    self.term(&mut lambda.body, &[]);
                    self.private = outer;
                }
            });
        }
        match (term.table_made(), term) {
            (Some(table), Term::LetValues(_, first, rest)) => {
                self.let_out(first);
                self.private.drain(..self.private.len().saturating_sub(FUSED_STATEMENTS));
                self.private.push(table);
                let recent = &empty[empty.len().saturating_sub(FUSED_STATEMENTS)..];
                self.term(rest, &[recent, is_empty_array(first).then_some(table).as_slice()].concat());
            }
            (_, Term::Loop(.., body)) => {
                self.let_out_before_repeating(body);
                self.term(body, &[]);
            }
            (_, term) => term.children_mut().for_each(|child| self.term(child, empty)),
        }
    }

    /// Forgets the private tables that this node hands on.
    fn let_out(&mut self, term: &Term) {
        if self.private.is_empty() {
            return;
        }
        let is_access =
            matches!(term, Term::Op(Op::Read | Op::Write | Op::Length, it) if matches!(it[0], Value::Var(_)));
        for operand in term.operands().skip(usize::from(is_access)) {
            operand.walk(&mut |value| match value {
                Value::Var(var) => self.private.retain(|table| table != var),
                Value::Lambda(lambda) => lambda.body.walk_values(&mut |value| {
                    self.private.retain(|&table| *value != Value::Var(table));
                }),
                _ => {}
            });
        }
    }

    /// The same for all of a loop's body that another round may follow.
    fn let_out_before_repeating(&mut self, term: &Term) {
        match term {
            _ if self.private.is_empty() => {}
            Term::Values(_) | Term::Op(..) | Term::Call(..) => {}
            Term::LetValues(_, first, rest) => {
                first.walk(&mut |term| self.let_out(term));
                self.let_out_before_repeating(rest);
            }
            _ => {
                self.let_out(term);
                term.children().for_each(|child| self.let_out_before_repeating(child));
            }
        }
    }

    fn find(&self, term: &Term, empty: &[Var]) -> Option<Fusion> {
        let Term::LetValues(vars, producer, rest) = term else { return None };
        producer.children().next()?;
        let mut produced = self.produced(vars, producer, empty)?;
        let mut later = Footprint::new(self.effects, &self.private, &produced.names);
        let (path, consumer) = path_to_consumer(rest, &mut produced, &mut later)?;
        let (counter, work, may_leave) = reads_in_order(consumer, &mut produced)?;

        let Produced { names, lengths, mut understood, sites, later_lengths } = produced;
        understood += if may_leave { 0 } else { later_lengths };
        let uses: Option<usize> = names.iter().chain(&lengths).map(|var| self.uses.get(var)).sum();
        (uses == Some(understood) && sites.saturating_sub(1) * work.size() <= FUSED_COPY_NODES)
            .then_some(())?;
        names.iter().for_each(|&name| later.own(name));
        later.add(work);
        let mut earlier = Footprint::new(self.effects, &self.private, &names);
        earlier.add(producer);
        // After a coercion, what follows may rely on a test that the producer has passed.
        let must_be_total = may_leave || self.trust == Trust::Coerced;
        (earlier.commutes_with(&later) && (earlier.is_total() || !must_be_total)).then_some(Fusion {
            arrays: names,
            path,
            counter,
            may_leave,
            sites,
        })
    }

    /// The array that `producer` gives as its result, or that it fills although it was made before.
    fn produced(&self, vars: &[Var], producer: &Term, empty: &[Var]) -> Option<Produced> {
        let mut produced = Produced::default();
        let mut filled = None;
        if !empty.is_empty() {
            producer.walk(&mut |term| match term {
                Term::Op(Op::Write, operands) if filled.is_none() => {
                    filled = empty.iter().copied().find(|&array| operands[0] == Value::Var(array));
                }
                _ => {}
            });
        }
        match (vars, filled) {
            ([], Some(array)) => produced.fills(array, producer)?,
            ([_], Some(array)) => produced.fills_and_gives(array, producer)?,
            ([_], None) => produced.gives(producer)?,
            _ => return None,
        }
        produced.names.splice(..0, vars.iter().copied());
        Some(produced)
    }

    fn commit(&mut self, term: &mut Term, fusion: &Fusion) {
        let Term::LetValues(_, producer, rest) = term.take() else { unreachable!("a producer is bound") };
        let Fusion { ref arrays, counter, may_leave, .. } = *fusion;
        let next = self.supply.var(None);
        let mut splice = Splice { arrays, counter, next, may_leave, supply: &mut self.supply };
        *term = *rest;
        let mut at = &mut *term;
        for step in &fusion.path {
            match (step, &mut *at) {
                (Step::Dropped, Term::LetValues(_, _, rest)) => {
                    *at = rest.take();
                    continue;
                }
                (Step::Reserves, Term::LetValues(_, first, _)) => {
                    **first = Term::Op(Op::NewArray, Vec::new())
                }
                (Step::Encloses, Term::LetValues(_, _, rest)) => splice.count_instead(rest),
                _ => {}
            }
            let child = usize::from(!matches!(step, Step::Encloses));
            at = at.children_mut().nth(child).expect("the path leads on");
        }
        *at = splice.fuse(*producer, at.take());
        splice.start_counting(term);
        self.has_fused = true;
    }
}

impl Produced {
    /// Each path of `term` ends in a literal, or fills and gives an array of its own.
    fn gives(&mut self, term: &Term) -> Option<()> {
        match term {
            Term::LetValues(vars, first, rest) => match vars[..] {
                [array] if is_empty_array(first) && gives_only(array, rest).is_some() => {
                    self.fills_and_gives(array, rest)?;
                }
                _ => self.gives(rest)?,
            },
            Term::Values(_) if let Some(Value::Prim(Prim::Array, elements)) = term.only_value() => {
                self.sites += elements.len();
            }
            Term::Values(_) | Term::Call(..) | Term::Op(..) => return None,
            _ => term.children().try_for_each(|child| self.gives(child))?,
        }
        Some(())
    }

    fn fills_and_gives(&mut self, array: Var, term: &Term) -> Option<()> {
        self.understood += gives_only(array, term)?;
        self.fills(array, term)
    }

    fn fills(&mut self, array: Var, term: &Term) -> Option<()> {
        self.understood += pushes::mentions_in_order(array, term)?;
        term.walk(&mut |term| {
            self.sites += usize::from(matches!(term, Term::Op(Op::Write, it) if it[0] == Value::Var(array)));
        });
        self.names.push(array);
        Some(())
    }

    fn is_name(&self, value: &Value) -> bool {
        matches!(value, Value::Var(var) if self.names.contains(var))
    }

    fn is_length(&self, value: &Value) -> bool {
        matches!(value, Value::Var(var) if self.lengths.contains(var))
    }
}

/// The number of paths of `term` that give a result, if that is `array` on each.
fn gives_only(array: Var, term: &Term) -> Option<usize> {
    let mut paths = Some(0);
    term.for_each_tail(&mut |tail| match tail {
        Term::Values(it) | Term::Op(Op::Pin, it) if it[..] == [Value::Var(array)] => {
            paths = paths.map(|paths| paths + 1);
        }
        Term::Jump(..) | Term::Fail(..) => {}
        _ => paths = None,
    });
    paths
}

/// The way to the first loop that uses the array. What runs before that loop goes into `later`.
fn path_to_consumer<'t>(
    mut term: &'t Term,
    produced: &mut Produced,
    later: &mut Footprint,
) -> Option<(Vec<Step>, &'t Term)> {
    let mut path = Vec::new();
    while path.len() < FUSED_STATEMENTS {
        let (vars, first, rest) = match term {
            Term::Loop(..) => return Some((path, term)),
            Term::LetValues(vars, first, rest) => (vars, &**first, rest),
            Term::Join(.., scope) => {
                path.push(Step::Encloses);
                term = scope;
                continue;
            }
            _ => return None,
        };
        let step = match (first, &vars[..]) {
            (Term::Op(Op::Pin, operands), &[name]) if produced.is_name(&operands[0]) => {
                produced.names.push(name);
                Step::Dropped
            }
            (Term::Op(Op::Length, operands), &[length]) if produced.is_name(&operands[0]) => {
                produced.lengths.push(length);
                Step::Dropped
            }
            (Term::Op(Op::Reserve, operands), _) if produced.is_length(&operands[0]) => Step::Reserves,
            _ if count_mentions(first, &produced.names) + count_mentions(first, &produced.lengths) > 0 => {
                let measures =
                    |term: &&Term| matches!(term, Term::Op(Op::Length, it) if produced.is_name(&it[0]));
                produced.later_lengths += rest.statements().take(FUSED_STATEMENTS).filter(measures).count();
                Step::Encloses
            }
            _ => {
                later.add(first);
                Step::Unrelated
            }
        };
        produced.understood += usize::from(matches!(step, Step::Dropped | Step::Reserves));
        term.table_made().into_iter().for_each(|table| later.own(table));
        term = if let Step::Encloses = step { first } else { rest };
        path.push(step);
    }
    None
}

/// If the loop counts from 1 to the array's length: its counter's position, its work, and whether that may end it.
fn reads_in_order<'t>(consumer: &'t Term, produced: &mut Produced) -> Option<(usize, &'t Term, bool)> {
    let Term::Loop(label, params, initial, body) = consumer else { return None };
    let Term::If(Value::Prim(Prim::IntLe, sides), work, after) = &**body else { return None };
    let counter = params.iter().position(|&param| sides[0] == Value::Var(param))?;
    let mut is_regular = initial[counter] == Value::Literal(Literal::Int(1)) && produced.is_length(&sides[1]);
    produced.understood += 1;

    let (mut sums, mut inner, mut may_leave) = (Sums::default(), vec![*label], false);
    work.walk(&mut |term| match term {
        Term::Op(Op::Read, it) if produced.is_name(&it[0]) && it[1] == sides[0] => produced.understood += 1,
        Term::Join(label, ..) | Term::Loop(label, ..) => inner.push(*label),
        Term::Jump(target, values) if target == label => {
            is_regular &= sums.of(&values[counter]) == Some(Sum { base: Some(params[counter]), offset: 1 });
        }
        _ => sums.note(term),
    });
    work.for_each_tail(&mut |tail| match tail {
        Term::Jump(target, _) => may_leave |= !inner.contains(target),
        _ => may_leave |= !matches!(tail, Term::Fail(..)),
    });
    after.for_each_tail(&mut |tail| is_regular &= !matches!(tail, Term::Jump(target, _) if target == label));
    is_regular.then_some((counter, work, may_leave))
}
