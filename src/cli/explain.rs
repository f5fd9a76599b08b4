//! `moonegg explain`: one binding before and after, the rules that led there and those that did not fire, its
//! budget, and the calls left.

use std::process::ExitCode;

use indexmap::IndexMap;
use miette::{Result, bail, miette};

use super::flags::CompileFlags;
use super::terminal::{self, heading, table};
use crate::ir::{Entry, Global, Text, print};
use crate::link::{self, EntryName};
use crate::optimize::{BindingStats, Explanation, Step};
use crate::{Compiled, Options, compile_program, threads};

#[derive(clap::Args)]
#[group(id = "explain")]
pub struct Args {
    #[arg(value_name = "Module.binding")]
    binding: EntryName,

    /// Explain it as part of this program, and not on its own
    #[arg(short, long)]
    entry: Option<EntryName>,

    /// Print its e-graph for Graphviz instead, with the chosen nodes filled
    #[arg(long)]
    dot: bool,

    /// Show the code after each step of the chain of rules
    #[arg(long, conflicts_with = "dot")]
    steps: bool,

    /// Show the code before and after as Lua, and not as IR
    #[arg(long, conflicts_with_all = ["dot", "steps"])]
    lua: bool,

    #[command(flatten)]
    flags: CompileFlags,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    terminal::print(threads::with_deep_stack(|| explain(args))?)?;
    Ok(ExitCode::SUCCESS)
}

fn explain(args: &Args) -> Result<String> {
    if let EntryName::Module(_) = args.binding {
        bail!(help = "name one of its bindings", "{} is a module", args.binding);
    }
    let global = Global::new(args.binding.to_string());
    let mut options = args.flags.options()?.with_names_resolved();
    let Some(settings) = &mut options.optimizer else {
        bail!(help = "leave out -O0", "there is nothing to explain without the optimizer");
    };
    settings.explain = Some(global);

    let mut program = link::link(&options.link_request(args.entry.unwrap_or(args.binding)))?;
    if args.entry.is_none() {
        program.entry = Entry::Module(vec![(Text::new("explained"), global)]);
    }
    let on_its_own = "leave out --entry to see it on its own";
    let source = program.bindings.get(&global);
    let source = source.ok_or_else(|| miette!(help = on_its_own, "the entry does not use {global}"))?;
    let before = if args.lua {
        let unoptimized = Options { optimizer: None, ..options.clone() };
        code(&compile_program(program.clone(), &unoptimized)?, global, true)
    } else {
        print::binding(global, source) + "\n"
    };

    let compiled = compile_program(program, &options)?;
    let made = compiled.stats.bindings.iter().filter_map(|stats| Some((stats, stats.explanation.as_ref()?)));
    let made: Vec<_> = made.collect();
    if args.dot {
        if made.is_empty() {
            bail!(
                help = on_its_own,
                "{global} has no e-graph: it is inlined everywhere, or is Lua kept as written"
            );
        }
        return Ok(made.iter().map(|(_, explanation)| explanation.dot.as_str()).collect());
    }

    let mut text = format!("{}{before}", heading("Before"));
    if made.is_empty() && compiled.program.bindings.contains_key(&global) {
        text += "\nIt is emitted as it is.\n";
    } else if made.is_empty() {
        text += &format!("\nNothing is left of it: each use was inlined or removed; {on_its_own}.\n");
    }
    text.extend(made.iter().map(|(stats, explanation)| describe(&compiled, stats, explanation, args.lua)));
    if !compiled.stats.steps.is_empty() {
        text += &format!("\n{}", heading("From the source to the chosen term"));
        text.extend(
            (1..).zip(&compiled.stats.steps).map(|(number, step)| describe_step(number, step, args.steps)),
        );
    }
    let idle: Vec<[String; 2]> = compiled.stats.idle_rules.iter().cloned().map(Into::into).collect();
    if !idle.is_empty() {
        text += &format!("\n{}", table(["rule that did not fire", "how far it got"], &idle));
    }
    Ok(text)
}

/// A binding of the output, as IR or as Lua.
fn code(compiled: &Compiled, global: Global, as_lua: bool) -> String {
    if !as_lua {
        return compiled
            .program
            .bindings
            .get(&global)
            .map_or(String::new(), |it| print::binding(global, it) + "\n");
    }
    let ranges = compiled.chunk.bindings.iter().filter(|entry| entry.0 == global);
    ranges.map(|entry| String::from_utf8_lossy(&compiled.chunk.bytes[entry.1.clone()])).collect()
}

fn describe_step(number: usize, step: &Step, shows_code: bool) -> String {
    let rule =
        |(name, times): &(String, u32)| if *times == 1 { name.clone() } else { format!("{name} ({times})") };
    let rules: Vec<String> = step.rules.iter().map(rule).collect();
    let code = if shows_code { format!("{}\n\n", step.code) } else { String::new() };
    format!("{number}. {} has {} bytes after {}\n{code}", step.binding, step.size, rules.join(", "))
}

/// One binding of the output: the explained one, or a worker or a copy of it.
fn describe(compiled: &Compiled, stats: &BindingStats, explanation: &Explanation, as_lua: bool) -> String {
    let global = Global::new(&stats.name);
    let mut text = format!("\n{}", heading(&format!("After: {global}")));
    text += &code(compiled, global, as_lua);
    let stop_reasons: Vec<String> = stats.stop_reasons.iter().map(ToString::to_string).collect();
    text += &format!(
        "\nBudget: {} bytes for a source of {}, with what has vanished into it. The output has {}.\n\
         E-graphs: {} nodes in all. Round by round: {}.\n\n",
        stats.budget,
        stats.input_size,
        stats.output_size,
        stats.enodes,
        stop_reasons.join(", "),
    );

    let fired = explanation.rules.iter().filter(|(_, count)| **count > 0);
    let fired: Vec<_> = fired.map(|(rule, count)| [rule.clone(), count.to_string()]).collect();
    text += &if fired.is_empty() { "No rule fired.\n".into() } else { table(["rule", "fired"], &fired) };

    let mut sites: IndexMap<(&str, String), usize> = IndexMap::new();
    for call in &explanation.calls_left {
        *sites.entry((&call.callee, call.reason.to_string())).or_default() += 1;
    }
    let left: Vec<_> =
        sites.into_iter().map(|((callee, why), count)| [callee.into(), count.to_string(), why]).collect();
    text += "\n";
    text + &if left.is_empty() {
        "No call of a known function is left.\n".into()
    } else {
        table(["call left in place", "sites", "why"], &left)
    }
}
