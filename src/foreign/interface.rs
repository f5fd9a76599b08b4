//! A project's FFI file as it is written: the files that it imports, and the exports that cannot take the calls
//! that PureScript makes.

use std::path::{Path, PathBuf};

use miette::Diagnostic;
use rustc_hash::FxHashMap;

use super::convention::Convention;
use super::error::Error;
use super::intrinsic;
use super::source::Source;
use super::syntax::{self, Binary, Expr, File, Form, Function, Local, LocalId, Node, Role, Stmt};
use super::{locate, parse, skeleton};
use crate::ir::{Global, Text, mangle};
use crate::runtime;

/// How many variables and calls one question may look through.
const SEARCH_LIMIT: usize = 200;

pub struct Interface {
    path: PathBuf,
    source: Source,
    file: File,
}

/// A `moonegg.import("file").name` that reaches a file of the project.
#[derive(Clone)]
pub struct Import {
    pub path: PathBuf,
    pub name: Text,
    /// The file and the line that it is written on.
    pub place: String,
}

/// An export that cannot take the calls that PureScript makes.
#[derive(Clone, Debug, thiserror::Error, Diagnostic)]
#[error("{place}: `{import}` {problem}")]
#[diagnostic(severity(Warning), help("write it as `{form}`"))]
pub struct Mismatch {
    place: String,
    import: Text,
    problem: Problem,
    form: String,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
enum Problem {
    #[error("takes {0} arguments at once, but PureScript passes them one at a time")]
    Uncurried(usize),
    #[error("is an effect, but lacks the function of no arguments that runs it")]
    NoThunk,
    #[error("is given more arguments than it takes")]
    TooFewParameters,
}

impl Interface {
    pub fn read(path: &Path) -> Result<Interface, Error> {
        Interface::parse(path, Source::read(path)?)
    }

    fn parse(path: &Path, mut source: Source) -> Result<Interface, Error> {
        let skeleton = skeleton::skeleton(&mut source)?;
        Ok(Interface { path: path.into(), file: parse::parse(&source, &skeleton)?, source })
    }

    fn walk<'a>(&'a self, mut visit: impl FnMut(Node<'a>)) {
        for (_, stmt) in &self.file.statements {
            Node::Stmt(stmt).walk(&mut |node| {
                visit(node);
                true
            });
        }
    }

    /// By the name that its lifted code has for each. Those that reach the built-in runtime are left out.
    pub fn imports(&self, foreign_paths: &[PathBuf]) -> Result<FxHashMap<Global, Import>, Error> {
        let mut written = Vec::new();
        self.walk(|node| {
            if let Node::Expr(Expr { form: Form::Index(table, key), span }) = node
                && let Form::Call(callee, arguments) = &table.form
                && let Some((b"moonegg", b"import")) = callee.host_member()
                && let Some(names) = arguments.first().and_then(Expr::string).zip(key.string())
            {
                written.push((names, self.source.place(span)));
            }
        });
        let mut imports = FxHashMap::default();
        for ((file, name), place) in written {
            let candidates = locate::import_candidates(&self.path, &file.to_string(), foreign_paths);
            match locate::first_present(&candidates)? {
                Some(path) => {
                    let import = Import { path: path.clone(), name, place };
                    imports.extend(intrinsic::shared_export(file, name).map(|global| (global, import)));
                }
                None if runtime::shared(&file.to_string()).is_some() => {}
                None => return Err(Error::ImportNotFound { place, file, candidates }),
            }
        }
        Ok(imports)
    }

    /// At most one for each import: the first of its conventions that its export is sure not to follow.
    pub fn mismatches(&self, imports: &[(Text, Vec<Convention>)]) -> Vec<Mismatch> {
        let Some((_, Stmt::Return(returned))) = self.file.statements.last() else { return Vec::new() };
        let [Expr { form: Form::Table(rows), .. }] = returned.as_slice() else { return Vec::new() };
        let exports: FxHashMap<Text, &Expr> =
            rows.iter().filter_map(|row| Some((row.label()?, &row.value))).collect();
        let values = self.values_of_locals();
        let mismatch = |import: Text, convention: &Convention| {
            let export = exports.get(&import).or(exports.get(&Text::new(mangle(&import.to_string()))))?;
            let mut search = Search { locals: &self.file.locals, values: &values, steps_left: SEARCH_LIMIT };
            let (culprit, problem) = search.fault(export, &convention.0)?;
            let heads = convention.heads();
            let form = format!("{} …{}", heads.join(" return "), " end".repeat(heads.len()));
            Some(Mismatch { place: self.source.place(&culprit.span), import, problem, form })
        };
        let first = |(import, conventions): &(Text, Vec<Convention>)| {
            conventions.iter().find_map(|convention| mismatch(*import, convention))
        };
        imports.iter().filter_map(first).collect()
    }

    fn values_of_locals(&self) -> Values<'_> {
        let mut values = Values::default();
        self.walk(|node| {
            let (targets, assigned): (Vec<_>, _) = match node {
                Node::Stmt(Stmt::Local(locals, given)) if !given.is_empty() => {
                    (locals.iter().copied().map(Some).collect(), given)
                }
                Node::Stmt(Stmt::Assign(targets, given)) => {
                    (targets.iter().map(Expr::local).collect(), given)
                }
                _ => return,
            };
            for (index, target) in targets.into_iter().enumerate() {
                target
                    .into_iter()
                    .for_each(|local| values.entry(local).or_default().push(assigned.get(index)));
            }
        });
        values
    }
}

/// Whatever is assigned to each local. `None` is a later result of a call.
type Values<'a> = FxHashMap<LocalId, Vec<Option<&'a Expr>>>;

struct Search<'a> {
    locals: &'a [Local],
    values: &'a Values<'a>,
    steps_left: usize,
}

impl<'a> Search<'a> {
    /// Why `value` cannot take these successive calls, and the part of it that is to blame.
    fn fault(&mut self, value: &'a Expr, calls: &[usize]) -> Option<(&'a Expr, Problem)> {
        let lacking = |count| if count == 0 { Problem::NoThunk } else { Problem::TooFewParameters };
        let (&given, later) = calls.split_first()?;
        if self.is_data(value) {
            return Some((value, lacking(given)));
        }
        let &next = later.first()?;
        let value = self.definition(value)?;
        if let Form::Function(function) = &value.form
            && let [_, second, ..] = function.params[..]
            && (given, next) == (1, 1)
        {
            // A parameter that is given a default, or is never read, may be left out.
            let second = &self.locals[second.0];
            if second.assignments == 0 && second.first_mention.is_some() || self.returns_data(value) {
                return Some((value, Problem::Uncurried(function.params.len())));
            }
        }
        if self.returns_data(value) {
            return Some((value, lacking(next)));
        }
        let Form::Function(function) = &value.form else { return None };
        let mut functions = results(function).into_iter().flatten();
        functions.find_map(|result| self.fault(result, later).filter(|(culprit, _)| !self.is_data(culprit)))
    }

    fn step(&mut self) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        Some(())
    }

    /// `value`, or what it always holds if it is a local.
    fn definition(&mut self, value: &'a Expr) -> Option<&'a Expr> {
        let Some(local) = value.local() else { return Some(value) };
        self.step()?;
        let [only] = self.assigned(local)? else { return None };
        self.definition((*only)?)
    }

    fn assigned(&self, local: LocalId) -> Option<&'a [Option<&'a Expr>]> {
        self.values.get(&local).filter(|_| self.locals[local.0].role != Role::Parameter).map(Vec::as_slice)
    }

    /// Whether it is sure to be something that cannot be called.
    fn is_data(&mut self, value: &'a Expr) -> bool {
        match &value.form {
            Form::Literal(_) | Form::Table(_) | Form::Unary(..) => true,
            Form::Binary(Binary::And | Binary::Or, left, right) => self.is_data(right) && self.is_data(left),
            Form::Binary(..) => true,
            Form::First(call) => self.is_data(call),
            Form::Call(callee, _) => self.definition(callee).is_some_and(|callee| self.returns_data(callee)),
            // A table in a variable may have been given a `__call`.
            Form::Local(local) => self.assigned(*local).is_some_and(|values| {
                values.iter().all(|value| {
                    value.is_some_and(|value| {
                        self.step().is_some() && !matches!(value.form, Form::Table(_)) && self.is_data(value)
                    })
                })
            }),
            _ => false,
        }
    }

    /// Whether a call of it returns, and never with something that can be called.
    fn returns_data(&mut self, callee: &'a Expr) -> bool {
        let Form::Function(function) = &callee.form else { return is_standard_source_of_data(callee) };
        let results = results(function);
        self.step().is_some()
            && !results.is_empty()
            && results.into_iter().all(|result| result.is_none_or(|result| self.is_data(result)))
    }
}

/// The first value of each `return`, and `None` for each way to end without one.
fn results(function: &Function) -> Vec<Option<&Expr>> {
    let mut results = Vec::new();
    syntax::any_return(&function.body, |values| {
        results.push(values.first());
        false
    });
    let raises = matches!(function.body.last(), Some(Stmt::Call(Expr { form: Form::Call(callee, _), .. }))
        if callee.host() == Some(b"error") || callee.host_member() == Some((b"os", b"exit")));
    if !raises && syntax::falls_through(&function.body) {
        results.push(None);
    }
    results
}

fn is_standard_source_of_data(callee: &Expr) -> bool {
    match callee.host_member() {
        Some((_, b"gmatch" | b"lines" | b"exit")) => false,
        Some((b"math" | b"string" | b"os" | b"io", _) | (b"table", b"concat" | b"insert" | b"sort")) => true,
        _ => matches!(callee.host(), Some(b"print" | b"tostring" | b"tonumber" | b"type")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(header: &str, export: &str, calls: &[usize]) -> Option<Problem> {
        let text = format!("{header}\nreturn {{ f = {export} }}");
        let interface =
            Interface::parse(Path::new("F.lua"), Source::new("F.lua".into(), text.as_bytes())).unwrap();
        let found = interface.mismatches(&[(Text::new("f"), vec![Convention(calls.into())])]);
        found.first().map(|mismatch| mismatch.problem)
    }

    #[test]
    fn an_uncurried_function_is_found_at_any_level() {
        let uncurried = Some(Problem::Uncurried(2));
        assert_eq!(problem("", "function(a, b) return host(a, b) end", &[1, 1]), uncurried);
        assert_eq!(problem("local function g(a, _) return a + 1 end", "g", &[1, 1]), uncurried);
        assert_eq!(problem("", "function(a) return function(b, c) return c end end", &[1, 1, 1]), uncurried);
        assert_eq!(problem("", "math.max", &[1, 1]), Some(Problem::TooFewParameters));
    }

    #[test]
    fn a_missing_thunk_is_found() {
        for (header, export, calls) in [
            ("", "function(s) host(s) end", &[1, 0][..]),
            ("", "function(s) return print(s) end", &[1, 0]),
            ("", "print", &[1, 0]),
            ("", "os.time()", &[0]),
            ("local n = 0", "function(by) n = n + by return n end", &[1, 0]),
            (
                "local function g(a) host(a) end",
                "function(a) return function(b) return g(b) end end",
                &[1, 1, 0],
            ),
        ] {
            assert_eq!(problem(header, export, calls), Some(Problem::NoThunk), "{export}");
        }
    }

    #[test]
    fn what_may_be_right_is_left_alone() {
        for (header, export, calls) in [
            ("", "function(a, b) return a + b end", &[2][..]),
            ("", "function(a, b) b = b or 0 return function(c) return a + b + c end end", &[1, 1]),
            ("", "function(message) error(message) end", &[1, 1, 0]),
            ("", "function(x) if x == nil then return 0 end return x end", &[1, 1]),
            ("", "function(s) return host(s) end", &[1, 0]),
            ("", "function(s) return string.gmatch(s, '.') end", &[1, 0]),
            ("", "os.time", &[0]),
            ("local t = {} setmetatable(t, { __call = print })", "t", &[1]),
            ("local function g(n) return g(n) end", "g", &[1, 1]),
            ("local a, b a = b b = a", "a", &[1, 1]),
        ] {
            assert_eq!(problem(header, export, calls), None, "{export}");
        }
    }
}
