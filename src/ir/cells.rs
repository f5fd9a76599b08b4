//! Turns tables that never escape into variables.
//!
//! ```lisp
//! (let (cell (new-table ("value" 0)))
//!      (() (if c (write cell "value" 1) (values)))
//!   (read cell "value"))
//! ```
//!
//! becomes `(if c 1 0)`. A table qualifies if it is only read and written, under labels that
//! it was made with, and never under a lambda. Each of its fields is a *cell*. A `LetValues`, `Join` or `Loop`
//! carries only the cells that are assigned inside it and may be read afterwards.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Label, Labels, Literal, Op, Prim, Term, Text, Value, Var, VarSupply};

/// The one label of the cell that holds a local lazy value.
pub const THUNK: &str = "force";

/// Makes a record of each new table that is only read as one, so that its fields are known. Returns whether there was one.
pub fn freeze(term: &mut Term) -> bool {
    let mut other_uses = FxHashMap::<u32, isize>::default();
    term.walk(&mut |term| {
        if let Term::LetValues(vars, first, _) = term {
            other_uses.extend(declaration(vars, first).map(|(var, _)| (var.id, 0)));
        }
    });
    if other_uses.is_empty() {
        return false;
    }
    term.walk_values(&mut |value| match value {
        Value::Var(var) => drop(other_uses.entry(var.id).and_modify(|count| *count += 1)),
        Value::Prim(Prim::Get(_), operands) if let Value::Var(var) = operands[0] => {
            other_uses.entry(var.id).and_modify(|count| *count -= 1);
        }
        _ => {}
    });
    term.walk_mut(&mut |term| {
        if let Term::LetValues(vars, first, _) = term
            && let Some((_, labels)) = declaration(vars, first).filter(|table| other_uses[&table.0.id] == 0)
            && let Term::Op(_, fields) = first.take()
        {
            **first = Term::value(Value::Prim(Prim::Record(labels), fields));
        }
    });
    other_uses.values().any(|&count| count == 0)
}

/// Returns whether the term changed.
pub fn promote(term: &mut Term) -> bool {
    let mut tables = Tables::default();
    tables.find(term, 0);
    if tables.0.is_empty() {
        return false;
    }
    let mut survey = Survey { tables, ..Survey::default() };
    survey.term(term);
    let mut rewriter = Rewriter {
        supply: VarSupply::after(term),
        current: vec![NIL; survey.names.len()],
        tables: survey.tables,
        names: survey.names,
        regions: survey.regions.into_iter().map(|region| region.live(&survey.last_read)).collect(),
        trail: Vec::new(),
        carried: FxHashMap::default(),
        aliases: FxHashMap::default(),
    };
    *term = rewriter.term(term.take(), None);
    true
}

const NIL: Value = Value::Literal(Literal::Nil);

/// Cells are numbered in the order in which they are declared.
type Cell = usize;

struct Table {
    labels: Labels,
    lambda_depth: usize,
    first_cell: Cell,
}

/// The tables that qualify, by the id of their variable.
#[derive(Default)]
struct Tables(FxHashMap<u32, Table>);

enum Access {
    Read(Cell),
    Write(Cell),
}

fn declaration(vars: &[Var], first: &Term) -> Option<(Var, Labels)> {
    match (vars, first) {
        ([var], Term::Op(Op::NewTable(labels), _)) => Some((*var, *labels)),
        _ => None,
    }
}

impl Tables {
    fn find(&mut self, term: &Term, lambda_depth: usize) {
        if let Term::LetValues(vars, first, _) = term
            && let Some((var, labels)) = declaration(vars, first)
        {
            self.0.insert(var.id, Table { labels, lambda_depth, first_cell: 0 });
        }
        let is_access = self.access(term).is_some_and(|(table, _)| table.lambda_depth == lambda_depth);
        for operand in term.operands().skip(usize::from(is_access)) {
            operand.walk(&mut |value| match value {
                Value::Var(var) => drop(self.0.remove(&var.id)),
                Value::Lambda(lambda) => self.find(&lambda.body, lambda_depth + 1),
                _ => {}
            });
        }
        term.children().for_each(|child| self.find(child, lambda_depth));
    }

    fn access(&self, term: &Term) -> Option<(&Table, Access)> {
        let Term::Op(op, operands) = term else { return None };
        let [Value::Var(var), Value::Literal(Literal::String(label)), ..] = operands.as_slice() else {
            return None;
        };
        let table = self.0.get(&var.id)?;
        let cell = table.first_cell + table.labels.position(*label)?;
        match op {
            Op::Read | Op::LuaIndex => Some((table, Access::Read(cell))),
            Op::Write | Op::LuaAssign => Some((table, Access::Write(cell))),
            _ => None,
        }
    }
}

/// Numbers the cells, and lists the outer ones that each *region* assigns. A region is the first term of a
/// `LetValues`, the scope of a `Join`, or the body of a `Loop`. [`Rewriter`] meets them in the same order.
#[derive(Default)]
struct Survey {
    tables: Tables,
    names: Vec<Option<Text>>,
    regions: Vec<Region>,
    assigned: Vec<Cell>,
    /// Counts the steps of the traversal, which follows the order of execution except in loops.
    clock: usize,
    last_read: Vec<usize>,
}

#[derive(Default)]
struct Region {
    assigned: Vec<Cell>,
    /// The time of the earliest code that can run after it.
    resumes_at: usize,
}

impl Region {
    fn live(mut self, last_read: &[usize]) -> Vec<Cell> {
        self.assigned.retain(|&cell| last_read[cell] >= self.resumes_at);
        self.assigned
    }
}

impl Survey {
    fn term(&mut self, term: &Term) {
        for operand in term.operands() {
            operand.walk(&mut |value| {
                if let Value::Lambda(lambda) = value {
                    self.term(&lambda.body);
                }
            });
        }
        self.clock += 1;
        match self.tables.access(term) {
            Some((_, Access::Write(cell))) => self.assigned.push(cell),
            Some((_, Access::Read(cell))) => self.last_read[cell] = self.clock,
            None => {}
        }
        match term {
            Term::LetValues(vars, first, rest) => {
                self.region(first);
                if let Some((var, labels)) = declaration(vars, first)
                    && let Some(table) = self.tables.0.get_mut(&var.id)
                {
                    table.first_cell = self.names.len();
                    match labels.as_slice() {
                        [_] => self.names.push(var.name),
                        labels => self.names.extend(labels.iter().copied().map(Some)),
                    }
                    self.last_read.resize(self.names.len(), 0);
                }
                self.term(rest);
            }
            Term::Join(_, _, target, scope) => {
                self.region(scope);
                self.term(target);
            }
            Term::Loop(.., body) => {
                let start = self.clock;
                let index = self.region(body);
                self.clock += 1;
                self.regions[index].resumes_at = start;
                // The next round reads what this one assigns, so those reads last until the loop ends.
                for &cell in &self.regions[index].assigned {
                    if self.last_read[cell] >= start {
                        self.last_read[cell] = self.clock;
                    }
                }
            }
            _ => term.children().for_each(|child| self.term(child)),
        }
    }

    /// Returns the index of the region.
    fn region(&mut self, term: &Term) -> usize {
        let (index, start, outer_cells) = (self.regions.len(), self.assigned.len(), self.names.len());
        self.regions.push(Region::default());
        self.term(term);
        let mut cells = self.assigned.split_off(start);
        cells.retain(|&cell| cell < outer_cells);
        cells.sort_unstable();
        cells.dedup();
        self.assigned.extend(&cells);
        self.regions[index] = Region { assigned: cells, resumes_at: self.clock + 1 };
        index
    }
}

/// What the first term of a `LetValues` must give: its own results, then the cells that it assigns.
#[derive(Clone, Copy)]
struct Results<'a> {
    own: usize,
    cells: &'a [Cell],
}

struct Rewriter {
    supply: VarSupply,
    tables: Tables,
    names: Vec<Option<Text>>,
    regions: VecDeque<Vec<Cell>>,
    /// What each cell holds: a variable, a literal or a global.
    current: Vec<Value>,
    /// The earlier contents of `current`, restored on leaving a branch.
    trail: Vec<(Cell, Value)>,
    carried: FxHashMap<Label, Vec<Cell>>,
    /// The variables that were bound to a read, by id.
    aliases: FxHashMap<u32, Value>,
}

impl Rewriter {
    fn term(&mut self, mut term: Term, results: Option<Results>) -> Term {
        self.operands(&mut term);
        match &mut term {
            Term::LetValues(vars, first, rest) => {
                return self.bind(std::mem::take(vars), first.take(), rest.take(), results);
            }
            Term::Join(label, params, target, scope) => {
                let cells = self.regions.pop_front().unwrap_or_default();
                self.carried.insert(*label, cells.clone());
                self.branch(scope, results);
                self.rebind(&cells, params);
                self.branch(target, results);
            }
            Term::Loop(label, params, initial, body) => {
                let cells = self.regions.pop_front().unwrap_or_default();
                initial.extend(self.contents(&cells));
                self.rebind(&cells, params);
                self.carried.insert(*label, cells);
                self.branch(body, results);
            }
            Term::Jump(label, values) => {
                values.extend(self.contents(self.carried.get(label).map_or(&[], Vec::as_slice)));
            }
            Term::If(..) | Term::Case(..) | Term::Fail(..) => {
                term.children_mut().for_each(|child| self.branch(child, results));
            }
            Term::Values(_) | Term::Call(..) | Term::Op(..) => return self.leaf(term, results),
        }
        term
    }

    fn operands(&mut self, term: &mut Term) {
        for operand in term.operands_mut() {
            operand.walk_mut(&mut |value| match value {
                Value::Var(var) => {
                    if let Some(alias) = self.aliases.get(&var.id) {
                        value.substitute(alias);
                    }
                }
                Value::Lambda(lambda) => self.branch(&mut lambda.body, None),
                _ => {}
            });
        }
    }

    fn branch(&mut self, term: &mut Term, results: Option<Results>) {
        let mark = self.trail.len();
        *term = self.term(term.take(), results);
        for (cell, earlier) in self.trail.drain(mark..).rev() {
            self.current[cell] = earlier;
        }
    }

    fn bind(&mut self, mut vars: Vec<Var>, mut first: Term, rest: Term, results: Option<Results>) -> Term {
        let cells = self.regions.pop_front().unwrap_or_default();
        let declared = declaration(&vars, &first).and_then(|(var, _)| self.tables.0.get(&var.id));
        let (stored, skipped) = match (declared, self.tables.access(&first)) {
            (Some(table), _) => (table.first_cell, 0),
            (_, Some((_, Access::Write(cell)))) => {
                self.alias(&vars, NIL);
                (cell, 2)
            }
            (_, Some((_, Access::Read(cell)))) => {
                self.alias(&vars, self.current[cell].clone());
                return self.term(rest, results);
            }
            (None, None) => {
                let carried = Results { own: vars.len(), cells: &cells };
                self.branch(&mut first, (!cells.is_empty()).then_some(carried));
                self.rebind(&cells, &mut vars);
                let rest = self.term(rest, results);
                // A term that carries cells has exactly one result per variable.
                let is_forwarded =
                    !cells.is_empty() && rest == Term::Values(vars.iter().copied().map(Value::Var).collect());
                return if is_forwarded { first } else { Term::bind(vars, first, rest) };
            }
        };
        let lets = self.store(stored, first, skipped);
        Term::sequence(lets.into_iter(), self.term(rest, results))
    }

    fn leaf(&mut self, term: Term, results: Option<Results>) -> Term {
        let (mut lets, term) = match self.tables.access(&term) {
            Some((_, Access::Read(cell))) => (Vec::new(), Term::value(self.current[cell].clone())),
            Some((_, Access::Write(cell))) => (self.assign(cell, term, 2), Term::Values(Vec::new())),
            None => (Vec::new(), term),
        };
        let Some(Results { own, cells }) = results else { return Term::sequence(lets.into_iter(), term) };
        let mut values = match term {
            Term::Values(values) => values,
            term => {
                let vars: Vec<Var> = (0..own).map(|_| self.supply.var(None)).collect();
                let values = vars.iter().copied().map(Value::Var).collect();
                lets.push((vars, term));
                values
            }
        };
        values.resize(own, NIL);
        values.extend(self.contents(cells));
        Term::sequence(lets.into_iter(), Term::Values(values))
    }

    fn store(&mut self, first_cell: Cell, mut operation: Term, skipped: usize) -> Vec<(Vec<Var>, Term)> {
        self.operands(&mut operation);
        self.assign(first_cell, operation, skipped)
    }

    /// Puts the operands after the `skipped` ones into consecutive cells, and gives the bindings that takes.
    fn assign(&mut self, first_cell: Cell, mut operation: Term, skipped: usize) -> Vec<(Vec<Var>, Term)> {
        let mut lets = Vec::new();
        for (cell, operand) in (first_cell..).zip(operation.operands_mut().skip(skipped)) {
            let mut value = std::mem::replace(operand, NIL);
            if matches!(value, Value::Prim(..) | Value::Lambda(_)) {
                let var = self.supply.var(self.names[cell]);
                lets.push((vec![var], Term::value(std::mem::replace(&mut value, Value::Var(var)))));
            }
            self.set(cell, value);
        }
        lets
    }

    fn alias(&mut self, vars: &[Var], first: Value) {
        let values = std::iter::once(first).chain(std::iter::repeat(NIL));
        self.aliases.extend(vars.iter().map(|var| var.id).zip(values));
    }

    /// Gives each cell a new variable, which is added to `binders`.
    fn rebind(&mut self, cells: &[Cell], binders: &mut Vec<Var>) {
        for &cell in cells {
            let var = self.supply.var(self.names[cell]);
            binders.push(var);
            self.set(cell, Value::Var(var));
        }
    }

    fn set(&mut self, cell: Cell, value: Value) {
        self.trail.push((cell, std::mem::replace(&mut self.current[cell], value)));
    }

    fn contents(&self, cells: &[Cell]) -> impl Iterator<Item = Value> {
        cells.iter().map(|&cell| self.current[cell].clone())
    }
}

#[cfg(test)]
mod tests;
