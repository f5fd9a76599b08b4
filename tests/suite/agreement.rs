//! The oracle: a program must do the same in the interpreter and as Lua, before and after it is optimized.

use std::io::Write;
use std::process::Command;

use moonegg::ir::interpret::{self, Datum, Outcome};
use moonegg::ir::{
    Binding, Body, Entry, Global, Labels, Literal, Prim, Program, Term, Value, lint, print, read,
};
use moonegg::lua::{self, Target};
use moonegg::optimize::{Optimized, Settings, Stats, optimize};

use crate::generator::LIBRARY;

const FUEL: u64 = 200_000;

/// Lua 5.1 prints an Int zero as `-0` after some products.
const PROLOGUE: &str = r#"function print(x) io.write(x == 0 and "0" or tostring(x), "\n") end
local succeeded, result = pcall(function(...)
"#;
const EPILOGUE: &str = "\nend)\nprint(succeeded)\nprint(result)\n";

/// The stand-alone VMs, each with the target that is special to it.
pub const VMS: [(&str, Target); 3] =
    [("lua5.1", Target::Portable), ("luajit", Target::Luajit), ("lua5.4", Target::Lua54)];

/// The VMs that are on the path. It says which are not.
pub fn installed_vms() -> Vec<(&'static str, Target)> {
    let installed = |vm: &(&str, Target)| {
        Command::new(vm.0)
            .arg("-v")
            .output()
            .inspect_err(|_| eprintln!("skipped: {} is not installed", vm.0))
            .is_ok()
    };
    VMS.into_iter().filter(installed).collect()
}

/// What a program that logs Ints and strings must print between the prologue and the epilogue, or `None` if it
/// does not end soon.
pub fn transcript(program: &Program, fuel: u64) -> Result<Option<String>, String> {
    let Outcome { trace, result } = match interpret::run(&LIBRARY.with_twins(program), fuel) {
        Err(interpret::Error::Exhausted) => return Ok(None),
        outcome => outcome.map_err(|error| error.to_string())?,
    };
    let mut lines: Vec<Datum> = trace.into_iter().flat_map(|event| event.arguments).collect();
    lines.push(Datum::Literal(Literal::Boolean(result.is_ok())));
    lines.extend(result.unwrap_or_else(|raised| vec![raised]));
    let line = |datum: &Datum| match datum {
        Datum::Literal(Literal::String(text)) => format!("{}\\n", text.as_bytes().escape_ascii()),
        other => format!("{other}\\n"),
    };
    Ok(Some(lines.iter().map(line).collect()))
}

/// Runs the program as Lua, on the named VM or on the embedded one.
pub fn run_lua(program: &Program, options: &lua::Options, vm: Option<&str>) -> Result<String, String> {
    run_script(&emit(program, options)?, vm)
}

fn emit(program: &Program, options: &lua::Options) -> Result<Vec<u8>, String> {
    lua::emit(program, options).map(|chunk| chunk.bytes).map_err(|error| error.to_string())
}

fn run_script(body: &[u8], vm: Option<&str>) -> Result<String, String> {
    let script = [PROLOGUE.as_bytes(), body, EPILOGUE.as_bytes()].concat();
    let stdout = match vm {
        None => lua::capture(&script).map_err(|error| error.to_string())?.stdout,
        Some(vm) => {
            let mut file = tempfile::NamedTempFile::new().unwrap();
            file.write_all(&script).unwrap();
            let output = Command::new(vm).arg(file.path()).output().unwrap();
            [output.stdout, output.stderr].concat()
        }
    };
    Ok(stdout.escape_ascii().to_string())
}

pub fn same(
    what: &str,
    expected: &str,
    actual: Result<String, String>,
    program: &Program,
) -> Result<(), String> {
    match actual {
        Ok(actual) if actual == expected => Ok(()),
        Ok(actual) | Err(actual) => Err(format!(
            "{what} differs\nexpected: {expected}\nactual:   {actual}\n{}",
            print::program(program)
        )),
    }
}

/// A module and its client as one application, for the interpreter. The client keeps its own copy of the library.
fn joined(module: &Program, client: &Program) -> Program {
    let Entry::Module(exports) = &module.entry else { panic!("only a module has a client") };
    let renamed = |name: Global| Global::new(format!("Outside.{name}"));
    let mut program = module.clone();
    // Only Lua source uses the library's slots, and their twins do not.
    let bindings = LIBRARY.with_twins(client).bindings.into_iter();
    for (name, mut binding) in bindings.filter(|entry| entry.1.body != Body::Slot) {
        binding.term_mut().unwrap().walk_values_mut(&mut |value| {
            if let Value::Global(name) = value {
                *name = renamed(*name);
            }
        });
        program.bindings.insert(renamed(name), binding);
    }
    let (keys, values) =
        Labels::split(exports.iter().map(|&(key, name)| (key, Value::Global(name))).collect());
    let table = Value::Prim(Prim::Record(keys), values);
    let run = Term::Call(Value::Global(renamed(client.entry.globals()[0])), vec![table]);
    let main = Global::new("Outside");
    program.bindings.insert(main, Binding::new(Body::Term(Term::value(Value::lambda(Vec::new(), run)))));
    Program { entry: Entry::Application(main), ..program }
}

/// What a program does, against which its compiled forms are checked.
pub struct Oracle<'a> {
    /// What calls the program, if that is a module. It is compiled apart and never optimized, so the two meet only in
    /// the public layout of values.
    client: Option<&'a Program>,
    expected: String,
}

impl<'a> Oracle<'a> {
    /// `None` if the program does not end soon.
    pub fn new(program: &Program, client: Option<&'a Program>) -> Result<Option<Self>, String> {
        let expected =
            Self::interpret(program, client, FUEL).map_err(|error| format!("the input: {error}"))?;
        Ok(expected.map(|expected| Oracle { client, expected }))
    }

    fn interpret(program: &Program, client: Option<&Program>, fuel: u64) -> Result<Option<String>, String> {
        transcript(client.map(|client| joined(program, client)).as_ref().unwrap_or(program), fuel)
    }

    pub fn check_ir(&self, what: &str, program: &Program) -> Result<(), String> {
        let lines = Self::interpret(program, self.client, 10 * FUEL);
        same(what, &self.expected, lines.map(|lines| lines.unwrap_or_else(|| "no end".to_owned())), program)
    }

    pub fn check_lua(
        &self,
        what: &str,
        program: &Program,
        options: &lua::Options,
        vm: Option<&str>,
    ) -> Result<(), String> {
        let mut body = emit(program, options)?;
        if let Some(client) = self.client {
            let loaded = |chunk: &[u8]| [b"(function(...)\n", chunk, b"\nend)()"].concat();
            body =
                [&b"return "[..], &loaded(&emit(client, options)?), b".run(", &loaded(&body), b")"].concat();
        }
        same(what, &self.expected, run_script(&body, vm), program)
    }
}

/// Checks all that must hold of one program, and gives the optimizer's statistics unless it does not end soon.
pub fn check(
    program: &Program,
    client: Option<&Program>,
    settings: &Settings,
) -> Result<Option<Stats>, String> {
    lint::program(program).map_err(|error| format!("the input: {error}"))?;
    let Some(oracle) = Oracle::new(program, client)? else { return Ok(None) };
    let options = lua::Options::default();
    oracle.check_lua("the Lua at -O0", program, &options, None)?;

    let optimized = optimize(program.clone(), settings).map_err(|error| format!("{error:?}"))?;
    let output = &optimized.program;
    lint::program(output).map_err(|error| format!("{error}\n{}", print::program(output)))?;
    oracle.check_ir("the optimized IR", output)?;
    oracle.check_lua("the optimized Lua", output, &options, None)?;

    let text = print::program(output);
    let reread =
        read::program(&text).map(|program| print::program(&program)).map_err(|error| error.to_string());
    same("the IR read back", &text, reread, output)?;
    // With rules switched off, nothing may cancel what the others leave.
    if settings.rules.rules().iter().all(|rule| rule.enabled) {
        within_budget(&optimized)?;
    }
    Ok(Some(optimized.stats))
}

pub fn within_budget(optimized: &Optimized) -> Result<(), String> {
    let Stats { output_size, budget, .. } = optimized.stats;
    if output_size <= budget {
        return Ok(());
    }
    Err(format!(
        "the size of {output_size} is over the budget of {budget}\n{}",
        print::program(&optimized.program)
    ))
}
