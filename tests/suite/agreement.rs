//! The oracle: a program must do the same in the interpreter and as Lua, before and after it is optimized.

use std::io::Write;
use std::process::Command;

use moonegg::ir::interpret::{self, Datum, Outcome};
use moonegg::ir::{Literal, Program, lint, print, read};
use moonegg::lua::{self, Target};
use moonegg::optimize::{Settings, Stats, optimize};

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
pub fn expected(program: &Program) -> Result<Option<String>, String> {
    transcript(program, FUEL)
}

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
    let chunk = lua::emit(program, options).map_err(|error| error.to_string())?;
    let script = [PROLOGUE.as_bytes(), &chunk.bytes, EPILOGUE.as_bytes()].concat();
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

/// Checks all that must hold of one program, and gives the optimizer's statistics unless it does not end soon.
pub fn check(program: &Program, settings: &Settings) -> Result<Option<Stats>, String> {
    lint::program(program).map_err(|error| format!("the input: {error}"))?;
    let Some(expected) = expected(program).map_err(|error| format!("the input: {error}"))? else {
        return Ok(None);
    };
    let options = lua::Options::default();
    same("the Lua at -O0", &expected, run_lua(program, &options, None), program)?;

    let optimized = optimize(program.clone(), settings).map_err(|error| format!("{error:?}"))?;
    let output = &optimized.program;
    lint::program(output).map_err(|error| format!("{error}\n{}", print::program(output)))?;
    let interpreted = transcript(output, 10 * FUEL).map(|lines| lines.unwrap_or_else(|| "no end".to_owned()));
    same("the optimized IR", &expected, interpreted, output)?;
    same("the optimized Lua", &expected, run_lua(output, &options, None), output)?;

    let text = print::program(output);
    let reread =
        read::program(&text).map(|program| print::program(&program)).map_err(|error| error.to_string());
    same("the IR read back", &text, reread, output)?;
    match optimized
        .stats
        .bindings
        .iter()
        .find(|binding| binding.fallback || binding.output_size > binding.budget)
    {
        Some(binding) => Err(format!("the budget was not met: {binding:?}\n{text}")),
        None => Ok(Some(optimized.stats)),
    }
}
