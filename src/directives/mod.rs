//! Reads `@inline` directives, and decides which of them holds for each binding.
//!
//! ```text
//! -- @inline export toFeet never        in the header of Units
//! Units.toFeet always                   in the directives file
//! ```
//!
//! gives `Units.toFeet` the mode `always`. For each name and accessor the strongest source wins: a local
//! pragma, then the directives file, then another module's pragma, then an `export` pragma, then the default
//! pack. A pragma that fits no binding of its own module is an error, or in an installed package a warning. A
//! file may cover optional dependencies, so there such a line is ignored.

mod error;
mod grammar;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::corefn::{Expr, Literal, Module, Name};
use crate::input;
use crate::ir::{Accessor, Directive, Mode, Text};

pub use error::{Error, IgnoredPragma, Problem};
use grammar::{Pragma, Reach};

const PACK_PATH: &str = "rules/default.directives";
const PACK: &str = include_str!("../../rules/default.directives");

/// Whether the directives that ship with the compiler apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DefaultPack {
    #[default]
    Enabled,
    Disabled,
}

/// What a directive's target turned out to be.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    Declared(&'a Expr),
    Foreign,
}

/// The directives of one source, by target.
#[derive(Debug)]
struct Table<K>(FxHashMap<K, Vec<Directive>>);

impl<K> Default for Table<K> {
    fn default() -> Self {
        Table(FxHashMap::default())
    }
}

impl<K: std::hash::Hash + Eq> Table<K> {
    fn add(&mut self, target: K, directive: Directive) {
        self.0.entry(target).or_default().push(directive);
    }

    /// Later lines come first, since they win.
    fn get(&self, target: K) -> impl Iterator<Item = Directive> {
        self.0.get(&target).into_iter().flatten().rev().copied()
    }
}

impl Table<Name> {
    fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let mut table = Table::default();
        let mut seen = FxHashMap::default();
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        for (line, number) in lines.zip(1..) {
            let invalid = |problem| Error::Invalid {
                place: format!("{}:{number}", path.display()),
                text: line.trim().into(),
                problem,
            };
            let Some(entry) = grammar::entry(line) else { continue };
            let (name, directive) = entry.map_err(invalid)?;
            if let Some(first) = seen.insert((name, directive.accessor), number) {
                return Err(invalid(Problem::Repeated(first)));
            }
            table.add(name, directive);
        }
        Ok(table)
    }
}

/// The pragmas of one module.
#[derive(Debug, Default)]
pub struct Header {
    own: Table<(Reach, Text)>,
    /// Those for the bindings of other modules.
    others: Vec<(Name, Directive)>,
    pub ignored: Vec<IgnoredPragma>,
}

impl Header {
    /// Reads and checks the pragmas. `subject` looks up a top-level name of the module.
    pub fn read<'a, E: From<Error>>(
        module: &Module,
        subject: impl Fn(Text) -> Result<Option<Subject<'a>>, E>,
    ) -> Result<Header, E> {
        let mut header = Header::default();
        for line in module.comments.iter().flat_map(|comment| comment.lines()).map(str::trim) {
            let added = match grammar::pragma(line) {
                None => continue,
                Some(Ok(Pragma { module: Some(other), name, directive, .. })) if other != module.name => {
                    header.others.push((Name { module: other, item: name }, directive));
                    continue;
                }
                Some(Ok(pragma)) => header.add(pragma, subject(pragma.name)?),
                Some(Err(problem)) => Err(problem),
            };
            if let Err(problem) = added {
                let (place, text) = (locate(module, line), line.into());
                if !module.is_installed() {
                    return Err(Error::Invalid { place, text, problem }.into());
                }
                header.ignored.push(IgnoredPragma { place, text, problem });
            }
        }
        Ok(header)
    }

    fn add(&mut self, pragma: Pragma, subject: Option<Subject>) -> Result<(), Problem> {
        let Pragma { reach, name, directive, .. } = pragma;
        check_fit(name, subject.ok_or(Problem::UnknownBinding(name))?, directive)?;
        self.own.add((reach, name), directive);
        Ok(())
    }
}

/// CoreFn keeps no positions for comments, so the line has to come from the source, if that is at hand.
fn locate(module: &Module, pragma: &str) -> String {
    let source = fs::read_to_string(&module.source_file).unwrap_or_default();
    match source.lines().position(|line| line.trim_end_matches(['-', '}', ' ', '\t']).ends_with(pragma)) {
        Some(index) => format!("{}:{}", module.source_path, index + 1),
        None => module.source_path.clone(),
    }
}

/// The sources that span modules.
#[derive(Debug, Default)]
pub struct Sources {
    file: Table<Name>,
    adopted: Table<Name>,
    pack: Table<Name>,
}

impl Sources {
    pub fn load(file: Option<&Path>, pack: DefaultPack) -> Result<Sources, Error> {
        let mut sources = Sources::default();
        if let Some(file) = file {
            let text = input::text(file, input::MAX_MEBIBYTES)
                .map_err(|cause| Error::Unreadable { file: file.into(), cause });
            sources.file = Table::parse(file, &text?)?;
        }
        if pack == DefaultPack::Enabled {
            sources.pack = Table::parse(Path::new(PACK_PATH), PACK)?;
        }
        Ok(sources)
    }

    /// Takes on a module's pragmas for other modules, over any taken before, and gives their targets.
    pub fn adopt(&mut self, header: &Header) -> Vec<Name> {
        header.others.iter().for_each(|&(name, directive)| self.adopted.add(name, directive));
        header.others.iter().map(|&(name, _)| name).collect()
    }

    /// The directives that win for a binding, at most one per accessor. `header` is its module's.
    pub fn resolve(&self, header: &Header, name: Name, subject: Subject) -> Vec<Directive> {
        let mut winners: Vec<Directive> = (header.own.get((Reach::Local, name.item)))
            .chain(self.file.get(name))
            .chain(self.adopted.get(name))
            .chain(header.own.get((Reach::Export, name.item)))
            .chain(self.pack.get(name))
            .filter(|&directive| check_fit(name.item, subject, directive).is_ok())
            .collect();
        winners.sort_by_key(|directive| directive.accessor);
        winners.dedup_by_key(|directive| directive.accessor);
        winners
    }
}

fn check_fit(name: Text, subject: Subject, directive: Directive) -> Result<(), Problem> {
    match (subject, directive.accessor) {
        (Subject::Foreign, Accessor::Whole) if !matches!(directive.mode, Mode::Arity(_)) => Ok(()),
        (Subject::Foreign, _) => Err(Problem::Foreign(name)),
        (Subject::Declared(body), Accessor::Field(label)) if parameters_before(body, label) != Some(0) => {
            Err(Problem::NoField(name, label))
        }
        (Subject::Declared(body), Accessor::ResultField(label))
            if parameters_before(body, label) < Some(1) =>
        {
            Err(Problem::NoResultField(name, label))
        }
        (Subject::Declared(_), _) => Ok(()),
    }
}

/// How many lambdas enclose a record literal with this field in `expression`'s result, if there is one.
fn parameters_before(expression: &Expr, label: Text) -> Option<usize> {
    match expression.unwrapped() {
        Expr::Literal(Literal::Record(fields)) => fields.iter().any(|field| field.0 == label).then_some(0),
        Expr::Abs(_, body) => parameters_before(body, label).map(|count| count + 1),
        Expr::Let(_, body) => parameters_before(body, label),
        Expr::Case(case) => {
            let mut outcomes = case.alternatives.iter().flat_map(|alternative| &alternative.outcomes);
            outcomes.find_map(|outcome| parameters_before(&outcome.body, label))
        }
        _ => None,
    }
}
