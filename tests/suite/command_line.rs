//! Building and running, as spago and a user do.

use std::fs;

use crate::support::{BINARY, Project, Ran, assert_holds, names_in, read};

const HELLO: &str = "Example.Hello.main";
const PRINT: &str = "print(line) end";

/// The examples, with `print` doing `statements` instead.
fn printing_as(statements: &str) -> Project {
    let project = Project::examples();
    project.edit("src/Base/IO.lua", PRINT, &format!("{statements} end"));
    project
}

#[test]
fn a_build_makes_its_folders_and_says_where_it_wrote() {
    let project = Project::examples();
    let flags = ["-e", HELLO, "--lua-output-file", "dist/a b/é.lua", "--output-ir", "--output-lua-ast"];
    let ran = project.moonegg(&flags);
    assert_holds(&ran.stderr, &["Wrote linked modules to /", "mön egg/dist/a b/é.lua\n"]);
    assert_eq!(ran.stderr.lines().count(), 2, "no progress bar in a pipe");
    assert_eq!(ran.succeeds(), "");
    assert_eq!(names_in(&project.path("dist/a b"), ""), ["é.ir", "é.lua", "é.lua-ast"]);
    assert_eq!(project.moonegg(&["lua", "dist/a b/é.lua"]).succeeds(), project.expected("Example.Hello"));
}

#[test]
fn the_defaults_are_main_main_and_main_lua() {
    let project = Project::examples();
    let hello = read(project.path("output/Example.Hello/corefn.json"));
    project.write("output/Main/corefn.json", hello.replace(r#"["Example","Hello"]"#, r#"["Main"]"#));
    project.moonegg(&[]).succeeds();
    assert_eq!(project.moonegg(&["lua", "main.lua"]).succeeds(), project.expected("Example.Hello"));
}

#[test]
fn a_module_serves_lua_callers() {
    let build = Project::examples().build("Golden.LibraryModule", &[]);
    let script = "print(m._repeat_(3)(m.Jump(2)(5))(m.stepPrime(m.origin)), m.Position(4), m.travel)
                  print(m.Forward(7)[1], m.step({ m.Forward(0)[1], 7 })(1), m.step(m.Stay)(1))";
    assert_eq!(build.use_from_lua(script), "31\t4\tnil\nGolden.LibraryModule∷Move.Forward\t8\t1\n");
}

#[test]
fn help_version_and_completions_succeed_and_usage_errors_exit_1() {
    let project = Project::examples();
    assert_holds(&project.moonegg(&["--help"]).succeeds(), &["--ps-output", "--growth-floor", "golden"]);
    assert_holds(&project.moonegg(&["--version"]).succeeds(), &[env!("CARGO_PKG_VERSION")]);
    assert_holds(&project.moonegg(&["completions", "bash"]).succeeds(), &["--lua-output-file"]);
    project.moonegg(&["--wings"]).fails_with(&["--wings"]);
    project.moonegg(&["--max-locals", "0"]).fails_with(&["--max-locals"]);
    project.moonegg(&["-e", "lower.case"]).fails_with(&["lower.case"]);
    project.moonegg(&["-e", HELLO, "--no-rule", "wings"]).fails_with(&["wings", "rules list"]);
    project.moonegg(&["--run", "Example.Hello"]).fails_with(&["--run Example.Hello.main"]);
    project.moonegg(&["--run"]).fails_with(&["--run"]);
}

#[test]
fn run_passes_arguments_streams_and_the_exit_code_through() {
    let project =
        printing_as("print(io.read(), #arg, arg[1], arg[2], arg[3]) io.stderr:write('oh') os.exit(7)");
    project.write("stdin.txt", "typed\n");
    let stdin = fs::File::open(project.path("stdin.txt")).unwrap();
    let ran = Ran::of(project.command(&["--run", HELLO, "a b", "--help", "$HOME"]).stdin(stdin));
    assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (Some(7), "typed\t3\ta b\t--help\t$HOME\n", "oh"));
    assert!(!project.path("main.lua").exists());
}

#[test]
fn a_flag_after_run_goes_to_the_program_with_a_note() {
    let project = printing_as("print(arg[1])");
    let ran = project.moonegg(&["--run", HELLO, "-O0"]);
    assert_holds(&ran.stderr, &["before --run"]);
    assert_eq!(ran.succeeds(), "-O0\n");
    let ran = project.moonegg(&["--run", HELLO, "--", "-O0"]);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("-O0\n", ""));
}

#[test]
fn an_uncaught_error_exits_1() {
    printing_as("error('out of cheese')").moonegg(&["--run", HELLO]).fails_with(&["out of cheese"]);
}

#[cfg(unix)]
#[test]
fn the_vm_is_the_flag_then_the_variable_then_lua_then_the_embedded_one() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::examples();
    for name in ["by flag", "by-variable", "lua"] {
        let path = format!("bin/{name}");
        project.write(&path, format!("#!/bin/sh\necho {name} $#\n"));
        fs::set_permissions(project.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let run = |flags: &[&str], variable: &str, path: &str| {
        let mut command = project.command(&[flags, &["--run", HELLO]].concat());
        Ran::of(command.env("MOONEGG_LUA", variable).env("PATH", project.path(path)))
    };
    assert_eq!(run(&["--lua", "bin/by flag"], "by-variable", "bin").succeeds(), "by flag 1\n");
    assert_eq!(run(&[], "by-variable -E", "bin").succeeds(), "by-variable 2\n");
    assert_eq!(run(&[], "", "bin").succeeds(), "lua 1\n");
    assert_eq!(run(&[], "", "empty").succeeds(), project.expected("Example.Hello"));
    run(&["--lua", "absent"], "", "bin").fails_with(&["cannot run absent"]);
    run(&["--target", "luajit"], "", "empty").fails_with(&["only the portable target"]);
}

#[test]
fn spago_run_repeats_the_flags_of_spago_build() {
    let project = Project::examples();
    project.write(
        "lua/src/Base/IO.lua",
        read(project.path("src/Base/IO.lua")).replace(PRINT, "print('mine') end"),
    );
    fs::remove_file(project.path("src/Base/IO.lua")).unwrap();
    fs::rename(project.path("output"), project.path("elsewhere")).unwrap();

    project
        .moonegg(&["--foreign-path", "lua", "-e", HELLO, "--ps-output", "x", "--output", "elsewhere"])
        .succeeds();
    assert_eq!(project.moonegg(&["--run", HELLO]).succeeds(), "mine\n");

    // Flags of its own replace the recorded ones, and so does the next build.
    project.moonegg(&["--output", "elsewhere", "--run", HELLO]).fails_with(&["foreign/src/Base/IO.lua"]);
    fs::rename(project.path("elsewhere"), project.path("output")).unwrap();
    fs::rename(project.path("lua"), project.path("foreign")).unwrap();
    project.moonegg(&["-e", HELLO]).succeeds();
    assert_eq!(project.moonegg(&["--run", HELLO]).succeeds(), "mine\n");
}

#[test]
fn outside_a_spago_project_a_build_leaves_no_record() {
    let project = Project::examples();
    fs::remove_file(project.path("spago.yaml")).unwrap();
    project.moonegg(&["-e", HELLO, "-O0"]).succeeds();
    assert!(!project.path(".spago").exists());
}

#[test]
fn a_failed_build_keeps_the_previous_file() {
    let project = printing_as("print(");
    project.write("dist/main.lua", "previous");
    project.moonegg(&["-e", HELLO, "--lua-output-file", "dist/main.lua"]).fails_with(&["IO.lua:"]);
    assert_eq!(names_in(&project.path("dist"), ""), ["main.lua"]);
    assert_eq!(read(project.path("dist/main.lua")), "previous");
    project.moonegg(&["-e", "Base.Maybe", "--lua-output-file", "dist"]).fails_with(&["cannot write dist"]);
}

#[cfg(unix)]
#[test]
fn writing_keeps_a_link_and_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::examples();
    project.write("real.lua", "");
    fs::set_permissions(project.path("real.lua"), fs::Permissions::from_mode(0o751)).unwrap();
    symlink("real.lua", project.path("main.lua")).unwrap();
    project.moonegg(&["-e", HELLO]).succeeds();
    assert_holds(&read(project.path("real.lua")), &["Hello"]);
    assert_eq!(project.path("real.lua").metadata().unwrap().permissions().mode() & 0o777, 0o751);
}

#[test]
fn untidy_files_give_the_same_output() {
    let project = Project::examples();
    project.write(
        "my.rules",
        "; A comment.\n(rule mine own \"Doc.\"\n  (Golden.DirectivesFile.roundUp ?n) => ?n)\n",
    );
    let build = || {
        ["Golden.DirectivesFile.main", "Golden.ForeignHeader.main"]
            .map(|entry| project.build(entry, &["--rules", "my.rules"]).lua())
    };
    let clean = build();
    for file in ["directives.txt", "my.rules", "src/Base/IO.lua", "src/Golden/ForeignHeader.lua"] {
        let text = read(project.path(file)).replace("  ", "\t").replace(" always", "\talways");
        project.write(file, format!("\u{feff}{}", text.trim_end().replace('\n', " \r\n")));
    }
    assert_eq!(build(), clean);
}

#[test]
fn each_bad_module_is_refused_by_its_culprit() {
    let project = Project::examples();
    let cases = read(project.path("bad/cases.tsv"));
    assert_eq!(cases.lines().count(), 7);
    for case in cases.lines().skip(1) {
        let [module, _, culprit] = case.split('\t').collect::<Vec<_>>()[..] else { panic!("{case}") };
        let mut command = project.command(&["-e", &format!("{module}.main")]);
        Ran::of(command.current_dir(project.path("bad"))).fails_with(&[culprit]);
    }
}

#[test]
fn bad_input_says_where_and_what_to_do() {
    let project = Project::examples();
    let corefn = "output/Example.Hello/corefn.json";
    let whole = read(project.path(corefn));
    project.moonegg(&["--ps-output", "nowhere"]).fails_with(&["nowhere", "spago build"]);
    project.moonegg(&["--ps-output", "src"]).fails_with(&["corefn"]);
    project.moonegg(&["-e", "Example.Helo.main"]).fails_with(&["did you mean Example.Hello"]);
    project.moonegg(&["-e", "Example.Hello.mian"]).fails_with(&["mian", "main"]);
    project.moonegg(&["-e", HELLO, "--directives", "absent.txt"]).fails_with(&["absent.txt"]);
    project.write("wrong.txt", "-- fine\nBase.IO.print often\n");
    project.moonegg(&["-e", HELLO, "--directives", "wrong.txt"]).fails_with(&["wrong.txt:2", "often"]);
    project.write(corefn, &whole[..whole.len() / 2]);
    project.moonegg(&["-e", HELLO]).fails_with(&[corefn, "truncated"]);
    project.write(corefn, whole.replace("0.15.15", "0.13.8"));
    project.moonegg(&["-e", HELLO]).fails_with(&["0.13.8", "0.15"]);
}

#[test]
fn timings_and_stats_report_the_build() {
    let project = Project::examples();
    let ran = project.moonegg(&["-e", "Golden.MaybeChain", "--timings", "--stats", "stats.json"]);
    assert_holds(&ran.stderr, &["link", "optimize", "emit", "check"]);
    let stats: serde_json::Value = serde_json::from_str(&read(project.path("stats.json"))).unwrap();
    assert!(stats["rules"].as_object().unwrap().values().any(|fired| fired.as_u64() > Some(0)));
    for key in ["name", "input_size", "output_size", "budget", "enodes", "fallback"] {
        assert!(!stats["bindings"][0][key].is_null(), "{key}");
    }
}

#[test]
fn several_modules_share_one_file_and_their_state() {
    let project = printing_as("count = count + 1 print(count)");
    project.write("src/Base/IO.lua", format!("local count = 0\n{}", read(project.path("src/Base/IO.lua"))));
    for level in ["-O0", "-O1"] {
        let more = ["-e", "Base.IO", "-e", "Golden.LibraryModule", "-e", "Base.IO", "--lint-ir", level];
        let script =
            "m['Example.Hello'].main() m['Base.IO'].print('')() print(m['Golden.LibraryModule'].Position(4))";
        assert_eq!(project.build("Example.Hello", &more).use_from_lua(script), "1\n2\n4\n");
    }
    project.moonegg(&["-e", "Base.IO", "-e", HELLO]).fails_with(&[HELLO, "cannot share a file"]);
}

#[test]
fn an_input_is_never_overwritten() {
    let project = Project::examples();
    project.write("my/a.rules", "");
    project.write("pair.ir", "(define Main.one 1)");
    fs::create_dir(project.path("foreign")).unwrap();
    fs::rename(project.path("src/Base/IO.lua"), project.path("foreign/Base.IO.lua")).unwrap();
    let inputs = [
        "foreign/Base.IO.lua",
        "my/../src/Base/Ref.lua",
        "src/Example/Hello.purs",
        "output/Base.IO/corefn.json",
        "directives.txt",
        "my/a.rules",
        "spago.yaml",
    ];
    for input in inputs {
        let before = read(project.path(input));
        for flag in ["--lua-output-file", "--stats"] {
            let flags =
                ["-e", HELLO, "--directives", "directives.txt", "--rules", "my", "--output-ir", flag, input];
            project.moonegg(&flags).fails_with(&[input, "inputs"]);
        }
        assert_eq!(read(project.path(input)), before);
    }
    assert!(!project.path("main.ir").exists() && !project.path("main.lua").exists());
    project.moonegg(&["opt", "pair.ir", "--stats", "pair.ir"]).fails_with(&["inputs"]);
    project.moonegg(&["-e", HELLO, "--stats", "./main.lua"]).fails_with(&["both"]);
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_temporary_file() {
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    let project = printing_as("print('ready') io.stdout:flush() io.read()");
    fs::create_dir(project.path("tmp")).unwrap();
    let mut command = project.command(&["--run", HELLO]);
    command.env("TMPDIR", project.path("tmp")).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
    let mut child = command.spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 5]).unwrap();
    assert_eq!(names_in(&project.path("tmp"), ".lua").len(), 1);
    // Only the signal may end the program, so its input stays open.
    let _input = child.stdin.take();
    Ran::of(Command::new("sh").args(["-c", &format!("kill -s INT {}", child.id())])).succeeds();
    assert!(!child.wait().unwrap().success());
    assert_eq!(names_in(&project.path("tmp"), ""), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_lack_of_permission_is_reported_as_that() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    const NOBODY: u32 = 65534;
    let project = Project::examples();
    let set_mode =
        |path, mode| fs::set_permissions(project.path(path), fs::Permissions::from_mode(mode)).unwrap();
    set_mode("..", 0o755);
    // `cp` writes the copy, since one that this process had open could leak into a child and not be run.
    Ran::of(std::process::Command::new("cp").arg(BINARY).arg(project.path("moonegg"))).succeeds();
    let build = |file: &str| {
        let mut command = std::process::Command::new(project.path("moonegg"));
        if project.root.metadata().unwrap().uid() == 0 {
            command.uid(NOBODY);
        }
        Ran::of(command.current_dir(&project.root).args(["-e", HELLO, "--lua-output-file", file]))
    };
    for closed in ["output", "output/Base.IO", "src/Base", "src/Base/IO.lua", "bad"] {
        set_mode(closed, 0o000);
        let ran = build("bad/main.lua");
        set_mode(closed, 0o755);
        ran.fails_with(&[closed, "Permission denied"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn under_a_cap_on_address_space_it_builds_or_says_why_not() {
    let project = Project::examples();
    let capped = |arguments: &[&str]| {
        let mut command = std::process::Command::new("sh");
        command.args(["-c", r#"ulimit -v 2000000 && exec "$0" "$@""#, BINARY]).args(arguments);
        Ran::of(
            command.current_dir(&project.root).env("RAYON_NUM_THREADS", "8").env("MOONEGG_LUA", "embedded"),
        )
    };
    assert_eq!(capped(&["--run", HELLO]).succeeds(), project.expected("Example.Hello"));

    let depth = 100_000;
    let nested = r#"{"type":"Abs","argument":"x","body":"#.repeat(depth)
        + r#"{"type":"Var","value":{"identifier":"x"}}"#
        + &"}".repeat(depth);
    let declaration = format!(r#""decls":[{{"identifier":"deep","expression":{nested}}},"#);
    project.edit("output/Example.Hello/corefn.json", r#""decls":["#, &declaration);
    capped(&["-e", "Example.Hello.deep"]).fails_with(&["`deep` nests deeper", "ulimit -v"]);

    project.write("src/Base/IO.lua", format!("return {{ print = {}1 }}", "- ".repeat(19_000)));
    capped(&["-e", "Golden.Loop.main"]).fails_with(&["tokens long", "ulimit -v"]);
}

#[test]
fn a_bad_pragma_in_an_installed_package_is_only_a_warning() {
    let project = Project::examples();
    let corefn = "output/Base.IO/corefn.json";
    project.edit(corefn, r#""comments":["#, r#""comments":[{"LineComment":" @inline print often"},"#);
    project.moonegg(&["-e", HELLO]).fails_with(&["src/Base/IO.purs", "often"]);

    project.edit(corefn, "src/Base/IO.purs", ".spago/p/base-1.0.0/src/Base/IO.purs");
    project.write("foreign/Base/IO.lua", read(project.path("src/Base/IO.lua")));
    let ran = project.moonegg(&["--run", HELLO]);
    assert_holds(&ran.stderr, &["Warning", "base-1.0.0/src/Base/IO.purs: ignoring `@inline print often`"]);
    assert_eq!(ran.succeeds(), project.expected("Example.Hello"));
}

#[test]
fn a_pragma_directs_another_modules_binding_unless_the_file_does() {
    let project = Project::examples();
    let pragma = r#""comments":[{"LineComment":" @inline Base.Maybe.orElse never"},"#;
    project.edit("output/Golden.MaybeChain/corefn.json", r#""comments":["#, pragma);
    let kept = || project.build("Golden.MaybeChain", &["--output-ir"]).ir_of("Base.Maybe.orElse");
    assert_ne!(kept(), "");
    project.write("directives.txt", "Base.Maybe.orElse always");
    assert_eq!(kept(), "");
}
