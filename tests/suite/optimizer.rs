//! What the optimizer promises about the code that it makes: sizes, allocation, and what is inlined.

use std::collections::BTreeSet;

use crate::programs::rule_groups;
use crate::support::{Build, Project, check_all, read};

/// The bytes that `run(argument)` allocates on Lua 5.1, on average over `calls` calls after a first one.
pub fn bytes_per_call(build: &Build, argument: u64, calls: u64) -> f64 {
    let script = format!(
        "m.run({argument}) collectgarbage('stop')
         local before = collectgarbage('count')
         for i = 1, {calls} do m.run({argument} + i - 1) end
         print((collectgarbage('count') - before) * 1024 / {calls})"
    );
    build.use_from_lua(&script).trim().parse().expect("a number")
}

fn at_most(limit: f64, what: &str, measured: f64) -> Result<(), String> {
    if measured <= limit { Ok(()) } else { Err(format!("{what}: {measured}, above {limit}")) }
}

#[test]
fn transformer_chains_allocate_next_to_nothing() {
    let Some(corpus) = Project::corpus() else { return };
    check_all(&["OpenMaybe", "OpenEither", "OpenState", "OpenState3000", "OpenStack"], |chain| {
        let build = corpus.try_build(&format!("Chain.{chain}"), &[])?;
        at_most(99.0, chain, bytes_per_call(&build, 0, 1000))
    });
}

#[test]
fn kernels_allocate_nothing_per_iteration() {
    let Some(corpus) = Project::corpus() else { return };
    check_all(&["BindChain", "StateStep", "CurriedStep", "MutualStep", "RefLoop", "Polymorphic"], |kernel| {
        let build = corpus.try_build(&format!("Bench.{kernel}"), &[])?;
        at_most(0.0, kernel, bytes_per_call(&build, 2000, 1) - bytes_per_call(&build, 1000, 1))
    });
}

#[test]
fn long_chains_are_smaller_than_psluas() {
    const PSLUA: [(&str, usize); 11] = [
        ("Stack", 109_305),
        ("State", 89_349),
        ("Except", 69_356),
        ("Callback", 49_322),
        ("Do", 12_319),
        ("Writer", 10_329),
        ("Either", 1_789),
        ("BindFlipped", 553),
        ("Apply", 441),
        ("Maybe", 438),
        ("Reader", 199),
    ];
    let Some(corpus) = Project::corpus() else { return };
    let lua = |chain| corpus.build(&format!("Chain.{chain}.main"), &[]).lua();
    // Each has the console, which finds the host's output. pslua's figures have `print` in its place.
    let console = lua("Reader").find("local function Chain_Reader_main").unwrap();
    assert!(console <= 2_000, "{console}");
    let sizes = PSLUA.map(|(chain, theirs)| (chain, lua(chain).len() - console, theirs));
    assert!(sizes.iter().all(|(_, ours, theirs)| ours < theirs), "{sizes:?}");
    assert!(sizes.iter().map(|size| size.1).sum::<usize>() <= 25_000, "{sizes:?}");
}

#[test]
fn the_benchmarks_give_their_checksums_and_together_shrink() {
    let Some(corpus) = Project::corpus() else { return };
    let table = read(corpus.path("bench.tsv"));
    let (mut optimized, mut plain) = (0, 0);
    for module in table.lines().skip(1).filter_map(|line| line.split('\t').next()) {
        let build = corpus.build(module, &[]);
        let twin = corpus.path(&format!("direct/{module}.lua"));
        let script = format!("print(m.run(3) == dofile([==[{}]==]).run(3))", twin.display());
        assert_eq!(build.use_from_lua(&script), "true\n", "{module}");
        optimized += build.lua().len();
        plain += corpus.build(module, &["-O0"]).lua().len();
    }
    assert!(optimized < plain, "{optimized} bytes against {plain} at -O0");
}

#[test]
fn one_printed_line_takes_under_200_bytes() {
    let lua = Project::examples().build("Example.Hello.main", &[]).lua();
    assert!(lua.len() < 200, "{lua}");
}

#[test]
fn enodes_grow_linearly_with_a_chain() {
    let Some(corpus) = Project::corpus() else { return };
    let enodes =
        ["30", "", "3000"].map(|depth| corpus.build(&format!("Chain.OpenState{depth}"), &[]).total("enodes"));
    assert!(enodes[0] > 0 && enodes[1] <= 12 * enodes[0] && enodes[2] <= 12 * enodes[1], "{enodes:?}");
}

#[test]
fn the_budget_decides_how_many_calls_are_inlined() {
    let examples = Project::examples();
    let build = |flags: &[&str]| examples.build("Golden.GrowthBudget", flags);
    assert_eq!(build(&[]).lua().matches("4021").count(), 1, "`scramble` is shared by default");
    let sizes = ["25", "50", "100", "200", "400", "3200"]
        .map(|growth| build(&["--growth", growth]).total("output_size"));
    assert!(sizes.is_sorted() && BTreeSet::from(sizes).len() >= 4, "{sizes:?}");
}

#[test]
fn each_rule_group_changes_some_example() {
    let examples = Project::examples();
    let programs = examples.programs();
    let lua = |program: &str, flags: &[&str]| examples.build(&format!("{program}.main"), flags).lua();
    // The examples have neither the core libraries nor an Int that wraps, so the next three tests cover these.
    let mut groups = rule_groups();
    groups.retain(|group| !["free", "fusion", "range"].contains(&group.as_str()));
    check_all(&groups, |group| {
        let changes = programs.iter().any(|program| lua(program, &[]) != lua(program, &["--no-rule", group]));
        changes.then_some(()).ok_or(format!("{group} changes nothing"))
    });
}

#[test]
fn the_free_group_removes_the_queue_of_binds() {
    let Some(corpus) = Project::corpus() else { return };
    let has_queue = |flags: &[&str]| corpus.build("Bench.FreeDsl", flags).lua().contains("Data_Cat");
    assert!(!has_queue(&[]) && has_queue(&["--no-rule", "free"]));
}

#[test]
fn ranges_remove_wrapping() {
    let Some(corpus) = Project::corpus() else { return };
    let wraps = |flags: &[&str]| {
        let build = corpus.build("Bench.CurriedStep", &[flags, &["--output-ir"]].concat());
        build.ir().matches("(int.wrap ").count()
    };
    assert!(wraps(&[]) < wraps(&["--no-rule", "range"]));
}

#[test]
fn fusion_removes_the_arrays_of_a_pipeline() {
    let Some(corpus) = Project::corpus() else { return };
    let bytes = |flags: &[&str]| bytes_per_call(&corpus.build("Bench.ArrayPipeline", flags), 10, 1);
    assert!(bytes(&[]) * 2.0 < bytes(&["--no-rule", "fusion"]));
}

#[test]
fn library_machinery_leaves_no_trace() {
    let Some(corpus) = Project::corpus() else { return };
    let traces =
        [("GenericOps", "(new Data.Generic.Rep"), ("LensUpdate", "(set "), ("JsonParser", "\"force\"")];
    check_all(&traces, |(program, trace)| {
        let ir = corpus.build(&format!("Bench.{program}"), &["--output-ir"]).ir();
        if ir.contains(trace) { Err(format!("{program} still has {trace}")) } else { Ok(()) }
    });
}

#[test]
fn use_counts_follow_inlining() {
    let Some(corpus) = Project::corpus() else { return };
    let build = corpus.build("Opt.UseOnce", &["--output-ir"]);
    assert_eq!(build.ir_of("Opt.UseOnce.tariff"), "");
    assert!(build.ir_of("Opt.UseOnce.price").contains("7001"));
    assert_eq!(
        build.ir_of("Opt.UseOnce.checks").matches("checksum").count(),
        3,
        "the budget has room for one call of four"
    );
    assert_eq!(build.ir_of("Opt.UseOnce.distance"), "", "its body is as short as its call");
}

#[test]
fn no_dictionary_is_left_in_function_instances_or_bind_chains() {
    let Some(corpus) = Project::corpus() else { return };
    let build = corpus.build("Opt.DirectivePack", &["--output-ir"]);
    for binding in ["closedChain", "openChain", "padded", "ninth", "countDown"] {
        let ir = build.ir_of(&format!("Opt.DirectivePack.{binding}"));
        let is_free =
            ["(get ", "(record ", "Control.", "Data.Function"].iter().all(|trace| !ir.contains(trace));
        assert!(!ir.is_empty() && is_free, "{binding}: {ir}");
    }
}

#[test]
fn the_output_does_not_depend_on_the_number_of_threads() {
    let Some(corpus) = Project::corpus() else { return };
    let lua = ["1", "5"].map(|threads| {
        let mut command = corpus.command(&["--entry", "App.Dodo.main", "--ps-output"]);
        crate::support::Ran::of(command.arg(&corpus.corefn).env("RAYON_NUM_THREADS", threads)).succeeds();
        read(corpus.path("main.lua"))
    });
    assert!(lua[0] == lua[1]);
}

mod directives {
    use crate::support::{Build, Project};

    fn build(module: &str) -> Build {
        Project::examples().build(&format!("Golden.{module}"), &["--output-ir"])
    }

    #[test]
    fn never_keeps_a_binding_by_name() {
        let build = build("DirectiveNever");
        for binding in ["bump", "limit", "greet", "render", "verbose"] {
            assert_ne!(build.ir_of(&format!("Golden.DirectiveNever.{binding}")), "", "{binding}");
        }
    }

    #[test]
    fn an_accessor_addresses_one_field() {
        let run = build("DirectiveAccessor").ir_of("Golden.DirectiveAccessor.run");
        assert_eq!(run.matches("6007").count(), 2, "`cost` is inlined at both uses:\n{run}");
        assert_eq!(run.matches("5101").count(), 2, "`encode` is inlined, and `decode` is not:\n{run}");
    }

    #[test]
    fn an_arity_inlines_only_where_it_is_met() {
        // `partial` meets it once `Array.each` is inlined.
        let build = build("DirectiveArity");
        let mentions =
            |binding| build.ir_of(&format!("Golden.DirectiveArity.{binding}")).contains(".enforce");
        assert_eq!(["exact", "surplus", "partial", "bare"].map(mentions), [false, false, false, true]);
    }

    #[test]
    fn an_arity_is_derived_only_without_work() {
        let build = build("DirectiveDerived");
        let run = build.ir_of("Golden.DirectiveDerived.run");
        assert!(run.contains(" ranks before ") && run.contains("Golden.DirectiveDerived.tuned"), "{run}");
        assert_ne!(build.ir_of("Golden.DirectiveDerived.tuned"), "");
    }

    #[test]
    fn a_file_beats_an_export_and_loses_to_a_local_pragma() {
        let build = build("DirectivesFile");
        let is_kept = |binding| !build.ir_of(&format!("Golden.DirectivesFile.{binding}")).is_empty();
        assert_eq!(["Units.toFeet", "Units.toPounds", "roundUp"].map(is_kept), [false, true, true]);
    }
}
