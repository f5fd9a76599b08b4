//! What a whole file shows about its locals: which are constant, which are tables of its own, and what a call
//! of one gives.

use crate::ir::{Global, Promises};

use super::host;
use super::intrinsic;
use super::syntax::{self, Expr, File, Form, Function, LocalId, Node, Role, Stmt};

/// Built-in code keeps to its types. A project's may test them at run time, and may use metatables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    BuiltIn,
    Project,
}

#[derive(Clone, Copy, Default)]
pub struct LocalFacts<'a> {
    /// The expression whose value it always holds.
    pub definition: Option<&'a Expr>,
    /// A field of it is assigned.
    pub is_written: bool,
    /// It is a parameter of an export, so a function that it holds is PureScript's.
    is_from_purescript: bool,
    /// How lifted code reaches it, if it is a header local.
    pub place: Option<Place>,
    pub promises: Promises,
}

impl LocalFacts<'_> {
    pub fn holds_own_table(&self) -> bool {
        matches!(self.definition, Some(Expr { form: Form::Table(_), .. }))
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    Constant(Global),
    /// A constant that is emitted as written.
    Opaque(Global),
    Slot(Global),
}

impl Place {
    pub fn global(self) -> Global {
        let (Place::Constant(global) | Place::Opaque(global) | Place::Slot(global)) = self;
        global
    }
}

/// What is known about a function that is called.
#[derive(Clone, Copy)]
pub enum Callee<'a> {
    Defined(&'a Function),
    /// Lifted or PureScript code, or something with promises.
    Known {
        has_one_result: bool,
    },
    Host {
        has_one_result: bool,
    },
}

/// How many aliases, or functions that return each other's results, one question may look through.
const SEARCH_LIMIT: usize = 32;

pub struct Facts<'a> {
    pub file: &'a File,
    pub trust: Trust,
    pub locals: Vec<LocalFacts<'a>>,
    /// It uses a global that could change a table, or give it a metatable.
    uses_unknown_host: bool,
    /// It assigns a field of something other than a local.
    writes_indirectly: bool,
}

impl<'a> Facts<'a> {
    pub fn new(file: &'a File, trust: Trust) -> Self {
        let locals = vec![LocalFacts::default(); file.locals.len()];
        let mut facts = Facts { file, trust, locals, uses_unknown_host: false, writes_indirectly: false };
        for (_, stmt) in &file.statements {
            Node::Stmt(stmt).walk(&mut |node| facts.observe(node));
        }
        facts.find_late_definitions();
        if let Some((_, Stmt::Return(values))) = file.statements.last()
            && let [Expr { form: Form::Table(rows), .. }] = values.as_slice()
        {
            rows.iter().for_each(|row| facts.mark_exported(&row.value));
        }
        facts
    }

    fn observe(&mut self, node: Node<'a>) -> bool {
        match node {
            Node::Stmt(Stmt::Local(locals, values)) => {
                for (local, value) in locals.iter().zip(values) {
                    if self.file.locals[local.0].assignments == 0 {
                        self.locals[local.0].definition = Some(value);
                    }
                }
            }
            Node::Stmt(Stmt::Assign(targets, _)) => {
                for target in targets {
                    if let Form::Index(table, _) = &target.form {
                        self.mark_written(table);
                    }
                }
            }
            Node::Expr(Expr { form: Form::Call(callee, arguments), .. })
                if host::writes_first_argument(callee) =>
            {
                arguments.iter().take(1).for_each(|table| self.mark_written(table));
                arguments
                    .iter()
                    .for_each(|argument| Node::Expr(argument).walk(&mut |node| self.observe(node)));
                return false;
            }
            Node::Expr(expr) if self.trust == Trust::Project && host::is_harmless(expr) => return false,
            Node::Expr(expr) => self.uses_unknown_host |= expr.host().is_some(),
            Node::Stmt(_) => {}
        }
        true
    }

    fn mark_written(&mut self, table: &Expr) {
        match table.local() {
            Some(local) => self.locals[local.0].is_written = true,
            None => self.writes_indirectly = true,
        }
    }

    /// A header local that is declared empty and assigned once is a constant, if nothing can see it earlier.
    fn find_late_definitions(&mut self) {
        let mut is_initialised = vec![false; self.locals.len()];
        // Nothing from this offset on has run any code.
        let mut quiet_since = 0;
        let is_inert = |value: &Expr| matches!(value.form, Form::Function(_) | Form::Literal(_));
        for (span, stmt) in &self.file.statements {
            let is_quiet = match stmt {
                Stmt::Local(locals, values) => {
                    locals.iter().for_each(|local| is_initialised[local.0] = !values.is_empty());
                    values.iter().all(is_inert)
                }
                Stmt::Assign(targets, values) => {
                    if let ([target], [value]) = (targets.as_slice(), values.as_slice())
                        && let Some(id) = target.local()
                        && let local = &self.file.locals[id.0]
                        && local.assignments == 1
                        && !is_initialised[id.0]
                    {
                        let is_unseen = if is_inert(value) {
                            local.first_mention >= Some(quiet_since)
                        } else {
                            let mut within = self.file.mentions_in(&value.span).iter();
                            local.first_mention >= Some(span.start)
                                && within.all(|mention| mention.local != Some(id))
                        };
                        self.locals[id.0].definition = is_unseen.then_some(value);
                    }
                    targets.iter().all(|target| target.local().is_some()) && values.iter().all(is_inert)
                }
                _ => false,
            };
            if !is_quiet {
                quiet_since = span.end;
            }
        }
    }

    /// Marks the parameters of an exported function, and of the functions that it returns.
    fn mark_exported(&mut self, value: &Expr) {
        let definition = value.local().and_then(|local| self.locals[local.0].definition);
        let Form::Function(function) = &definition.unwrap_or(value).form else { return };
        function.params.iter().for_each(|param| self.locals[param.0].is_from_purescript = true);
        syntax::any_return(&function.body, |values| {
            values.iter().filter(|value| value.local().is_none()).for_each(|value| self.mark_exported(value));
            false
        });
    }

    /// Whether its value changes.
    pub fn is_variable(&self, local: LocalId) -> bool {
        self.file.locals[local.0].assignments > 0 && self.locals[local.0].definition.is_none()
    }

    /// Whether `expr` is sure to be a table without a metatable, or is trusted to be.
    pub fn is_plain_table(&self, expr: &Expr) -> bool {
        self.trust == Trust::BuiltIn
            || expr.host().is_some_and(host::is_library)
            || !self.uses_unknown_host
                && expr.local().is_some_and(|local| self.locals[local.0].holds_own_table())
    }

    /// Whether `table[key]` is a plain read that gives only what was stored there. A project's code may rely on
    /// the `nil` of a missing key.
    pub fn is_plain_field(&self, table: &Expr, key: &Expr) -> bool {
        let may_be_missing = || match table.local().and_then(|local| self.locals[local.0].definition) {
            Some(Expr { form: Form::Table(rows), .. }) => {
                key.string().is_none_or(|label| rows.iter().all(|row| row.label() != Some(label)))
            }
            _ => false,
        };
        self.is_plain_table(table) && (self.trust == Trust::BuiltIn || !may_be_missing())
    }

    pub fn writes_arguments(&self) -> bool {
        let writes_other = self.locals.iter().any(|local| local.is_written && !local.holds_own_table());
        self.trust == Trust::Project && (self.uses_unknown_host || self.writes_indirectly || writes_other)
    }

    pub fn callee(&self, expr: &'a Expr) -> Callee<'a> {
        self.callee_within(expr, SEARCH_LIMIT)
    }

    fn callee_within(&self, expr: &'a Expr, aliases: usize) -> Callee<'a> {
        let is_built_in = self.trust == Trust::BuiltIn;
        match &expr.form {
            Form::Function(function) => Callee::Defined(function),
            Form::Local(id) => {
                let local = &self.locals[id.0];
                match local.definition {
                    Some(Expr { form: Form::Function(function), .. }) => Callee::Defined(function),
                    _ if local.promises != Promises::default() => Callee::Known { has_one_result: true },
                    Some(value) if aliases > 0 => self.callee_within(value, aliases - 1),
                    None if is_built_in || self.file.locals[id.0].role == Role::Parameter => {
                        Callee::Known { has_one_result: is_built_in || local.is_from_purescript }
                    }
                    _ => Callee::Host { has_one_result: false },
                }
            }
            _ if intrinsic::name(expr).is_some() => Callee::Known { has_one_result: true },
            Form::First(call) => self.callee_within(call, aliases),
            Form::Call(head, _) | Form::Index(head, _) => match self.callee_within(head, aliases) {
                Callee::Host { .. } => Callee::Host { has_one_result: host::has_one_result(expr) },
                Callee::Known { has_one_result } if expr.is_call() => Callee::Known { has_one_result },
                _ => Callee::Known { has_one_result: is_built_in },
            },
            Form::Table(_) if is_built_in => Callee::Known { has_one_result: true },
            _ => Callee::Host { has_one_result: host::has_one_result(expr) },
        }
    }

    /// Whether `expr` gives one value at the end of a list.
    pub fn has_one_value(&self, expr: &'a Expr) -> bool {
        self.has_one_value_assuming(expr, &mut Vec::new())
    }

    fn has_one_value_assuming(&self, expr: &'a Expr, assumed: &mut Vec<&'a Function>) -> bool {
        match &expr.form {
            Form::Call(callee, _) => match self.callee(callee) {
                Callee::Known { has_one_result } | Callee::Host { has_one_result } => has_one_result,
                Callee::Defined(function) if assumed.iter().any(|known| std::ptr::eq(*known, function)) => {
                    true
                }
                Callee::Defined(function) => {
                    assumed.push(function);
                    assumed.len() <= SEARCH_LIMIT
                        && (self.trust == Trust::BuiltIn || !syntax::falls_through(&function.body))
                        && !syntax::any_return(
                            &function.body,
                            |values| !matches!(values, [value] if self.has_one_value_assuming(value, assumed)),
                        )
                }
            },
            Form::Method(receiver, name, _) => {
                (self.trust == Trust::BuiltIn || receiver.string().is_some())
                    && host::string_function_has_one_result(name.as_bytes())
            }
            _ => !expr.is_open(),
        }
    }
}
