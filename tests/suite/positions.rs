//! Errors and profiles in source terms: tracebacks under `--run`, source maps, and `moonegg trace`.
#![cfg(unix)]

use std::process::Command;

use crate::support::{Project, Ran, assert_holds, check_all, is_installed, read};

fn in_order(text: &str, phrases: &[String]) -> Result<(), String> {
    let rest = phrases.iter().try_fold(text, |rest, phrase| {
        rest.split_once(phrase)
            .map(|parts| parts.1)
            .ok_or_else(|| format!("no `{phrase}` in its turn in:\n{text}"))
    });
    rest.map(drop)
}

/// What `--run` reports must hold the frames in order, and no line of the Lua.
fn check_report(project: &Project, flags: &[&str], entry: &str, frames: &[&str]) -> Result<(), String> {
    let ran = project.moonegg(&[flags, &["--run", entry]].concat());
    let is_left = |word: &str| ran.stderr.contains(word);
    if ran.code != Some(1) || is_left(".tmp") || is_left("main.lua") || is_left("xpcall") {
        return Err(format!("{entry} with {flags:?}: {ran:?}"));
    }
    in_order(&ran.stderr, &frames.iter().map(|frame| format!("\tsrc/crash/{frame}\n")).collect::<Vec<_>>())
}

fn traced(project: &Project, flags: &[&str], text: &str) -> Ran {
    project.write("text", text);
    project.moonegg(&[&["trace", "text"], flags].concat())
}

#[test]
fn a_run_names_the_source_and_the_inlined_callers_on_every_vm() {
    let Some(corpus) = Project::corpus() else { return };
    let project = corpus.with_host_examples();
    let crashes: [(&str, &[&str]); 4] = [
        ("Crash.nilField", &["Shop.purs:25 in Shop.discount", "Crash.purs:36 in Crash.nilField"]),
        ("Crash.ffi", &["Crash.lua:7 in Crash.readAll", "Crash.purs:33 in Crash.ffi"]),
        ("Crash.just", &["Shop.purs:22 in Shop.first", "Crash.purs:30 in Crash.just"]),
        ("Crash.pattern", &["Shop.purs:17 in Shop.price", "Crash.purs:27 in Crash.pattern"]),
    ];
    let vms = ["lua5.1", "luajit", "lua5.4"].into_iter().filter(|vm| is_installed(vm)).chain(["embedded"]);
    let runs: Vec<_> = vms.flat_map(|vm| crashes.map(|crash| (vm, crash))).collect();
    check_all(&runs, |(vm, (entry, frames))| check_report(&project, &["--lua", vm], entry, frames));
}

#[test]
fn a_run_blames_the_right_one_of_several_places() {
    let Some(corpus) = Project::corpus() else { return };
    let project = corpus.with_host_examples();
    let crashes: [(&str, &[&str]); 9] = [
        ("Crash.thrown", &["Crash.purs:48 in Crash.thrown"]),
        ("Crash.overflow", &["Shop.purs:32 in Shop.total", "Crash.purs:42 in Crash.overflow"]),
        ("Mishap.secondOfTwo", &["Mishap.purs:26 in Mishap.secondOfTwo"]),
        (
            "Mishap.lastStatement",
            &["Mishap.lua:6 in Mishap.broken", "Mishap.purs:33 in Mishap.lastStatement"],
        ),
        ("Mishap.sharedLine", &["Mishap.purs:39 in Mishap.down", "Mishap.purs:42 in Mishap.sharedLine"]),
        ("Mishap.thrown", &["Mishap.purs:48 in Mishap.check", "Mishap.purs:51 in Mishap.thrown"]),
        ("Mishap.recursive", &["Mishap.purs:57 in Mishap.countDown", "Mishap.purs:60 in Mishap.recursive"]),
        ("Mishap.monadic", &["Mishap.purs:66 in Mishap.step", "Mishap.purs:69 in Mishap.monadic"]),
        ("Mishap.keptAsLua", &["Mishap.lua:10 in Mishap.total", "Mishap.purs:72 in Mishap.keptAsLua"]),
    ];
    check_all(&crashes, |(entry, frames)| check_report(&project, &["--lua", "embedded"], entry, frames));
    check_report(
        &project,
        &["--lua", "embedded", "-O0"],
        "Mishap.sharedLine",
        &["Mishap.purs:42 in Mishap.sharedLine"],
    )
    .unwrap();
}

#[test]
fn a_binding_that_a_rule_about_binders_rewrites_keeps_its_positions() {
    let Some(corpus) = Project::corpus() else { return };
    let project = corpus.with_host_examples();
    let rule = r#"(rule next mine "Reads the second element for the first."
        (let (?x (Mishap.at 0)) ?rest) => (let (?x (Mishap.at 1)) ?rest))"#;
    project.write("next.rules", rule);
    let ran = project.moonegg(&["--lua", "embedded", "--rules", "next.rules", "--run", "Mishap.secondOfTwo"]);
    assert_eq!(ran.stdout, "2\n");
    ran.fails_with(&["Mishap.purs:26 in Mishap.secondOfTwo"]);
}

#[test]
fn a_profile_shows_the_function_that_was_inlined() {
    let Some(corpus) = Project::corpus().filter(|_| is_installed("luajit")) else { return };
    let project = corpus.with_host_examples();
    project.moonegg(&["--entry", "Crash.slow", "--source-map"]).succeeds();
    // The search is quadratic, so at this size it dwarfs the rest.
    let mut luajit = Command::new("timeout");
    luajit.args(["120", "luajit", "-jp=li1", "main.lua"]).env("N", "20").current_dir(&project.root);
    let profile = traced(&project, &[], &Ran::of(&mut luajit).succeeds()).succeeds();
    let hottest = profile.lines().find(|line| line.contains('%')).unwrap();
    assert_holds(hottest, &["Data.Array.nubEq < Shop.slowUnique < Shop.work < Crash.slow"]);
}

/// The Lua is the same with a map, and a standard reader finds a source for each of its lines.
fn check_map(project: &Project, program: &str) -> Result<(), String> {
    let entry = project.entry(program);
    let (plain, mapped) = (project.try_build(&entry, &[])?, project.try_build(&entry, &["--source-map"])?);
    let (lua, json) = (mapped.lua(), read(mapped.file().with_added_extension("map")));
    if plain.lua() != lua {
        return Err(format!("positions change the Lua of {program}"));
    }
    let map =
        oxc_sourcemap::SourceMap::from_json_string(&json).map_err(|error| format!("{program}: {error}"))?;
    let starts = map.get_tokens().filter(|token| token.get_dst_col() == 0 && token.get_source_id().is_some());
    let is_whole = starts.map(|token| token.get_dst_line() as usize).eq(0..lua.lines().count());
    is_whole.then_some(()).ok_or(format!("a line of {program} is not mapped"))
}

#[test]
fn a_map_covers_every_line_and_changes_none() {
    let project = Project::examples();
    check_all(&project.programs(), |program| check_map(&project, program));
    let Some(corpus) = Project::corpus() else { return };
    check_all(&["Eco.Timers", "Chain.OpenStack", "Host.UnitIsFalsy"], |program| check_map(&corpus, program));
}

#[test]
fn trace_knows_the_ways_in_which_hosts_name_a_line() {
    let project = Project::examples();
    project
        .write("src/Base/IO.lua", format!("\nerror('at once')\n{}", read(project.path("src/Base/IO.lua"))));
    project
        .moonegg(&["-e", "Example.Hello.main", "--lua-output-file", "dist/app.lua", "--source-map"])
        .succeeds();
    let line =
        1 + read(project.path("dist/app.lua")).lines().position(|line| line.contains("at once")).unwrap();
    assert_holds(&read(project.path("dist/app.lua.map")), &[r#""sourceRoot":"../""#, r#""src/Base/IO.lua""#]);

    let texts = [
        ("lua: ./dist/app.lua:N: at once\n", "lua: src/Base/IO.lua:2: at once\n"),
        ("\t...ng/path/app.lua:N: in function <app.lua:1>\r\n", "\tsrc/Base/IO.lua:2 in Base.IO\r\n"),
        ("[string \"app.lua\"]:N: at once", "src/Base/IO.lua:2: at once"),
        ("97%  app.lua:N\n", "97%  src/Base/IO.lua:2 in Base.IO\n"),
    ];
    for (text, expected) in texts {
        let text = text.replace('N', &line.to_string());
        assert_eq!(traced(&project, &["--map", "dist/app.lua"], &text).succeeds(), expected);
    }
    let others = "myapp.lua:1: app.lua:0 app.lua:99999 app.lua:99999999999999999999 app.lua: é\n";
    let unchanged = traced(&project, &["--map", "dist/app.lua.map"], others);
    assert_holds(&unchanged.stderr, &["names no line of app.lua", "-jp=l"]);
    assert_eq!(unchanged.succeeds(), others);

    let pasted = ["--map", "dist/app.lua", "--chunk-name", "user_function", "--first-line", "4"];
    let reply = format!("on @user_function:{}.", line + 3);
    assert_eq!(traced(&project, &pasted, &reply).succeeds(), "on src/Base/IO.lua:2 in Base.IO.");
}

#[test]
fn trace_refuses_a_map_that_is_absent_damaged_or_stale() {
    let project = Project::examples();
    traced(&project, &[], "").fails_with(&["there is no main.lua.map", "--source-map"]);
    project.moonegg(&["-e", "Example.Hello.main", "--source-map"]).succeeds();
    let map = read(project.path("main.lua.map"));
    for damaged in [&map[..map.len() / 2], "{}", &map.replace(r#""segments":["#, r#""segments":[99999,"#)] {
        project.write("main.lua.map", damaged);
        traced(&project, &[], "").fails_with(&["cannot use main.lua.map", "not a source map"]);
    }
    project.write("main.lua.map", map);
    project.moonegg(&["-e", "Example.Hello.main", "-O0"]).succeeds();
    traced(&project, &[], "").fails_with(&["has changed", "build again"]);
}
