//! `golden` and `compare` on code that needs a host, takes arguments, or fails.

use crate::support::{Project, assert_holds, read};

const ENTRY: &str = "Example.Hello.main";
const STDOUT: &str = "golden/Example.Hello.main.stdout";

/// It takes away what a sandbox would, and leaves through `os.exit`, as a game does.
const HOST: &str = r#"
local program, exit = arg[1], os.exit
editor = { say = function(line) print(line, arg[2], arg[3]) end }
io, os = nil, nil
dofile(program)
exit(0)
"#;

/// A project that prints through its host.
fn plugin() -> Project {
    let project = Project::examples();
    project.edit("src/Base/IO.lua", "print(line) end", "editor.say(line) end");
    project.write("my host.lua", HOST);
    project
}

#[test]
fn golden_refuses_a_failing_program_unless_asked() {
    let project = plugin();
    let remedies = ["failed", "--host", "--code-only", "--allow-failure"];
    project.moonegg(&["golden", "accept", ENTRY]).fails_with(&remedies);
    assert!(!project.path("golden").exists());
    project.moonegg(&["golden", "accept", ENTRY, "--allow-failure"]).succeeds();
    assert_holds(&read(project.path(STDOUT)), &["[exit"]);
    project.moonegg(&["golden", "check"]).succeeds();
    project.moonegg(&["golden", "accept", "-O0"]).succeeds();
}

#[test]
fn an_entry_whose_code_alone_is_kept_is_not_run() {
    let project = plugin();
    project.moonegg(&["golden", "accept", ENTRY, "--code-only"]).succeeds();
    assert_holds(&project.moonegg(&["golden", "check"]).succeeds(), &["not run"]);
    assert_eq!(project.moonegg(&["golden", "check", "-O0"]).code, Some(1));
    project.moonegg(&["golden", "accept", "-O0"]).succeeds();
    assert!(!project.path(STDOUT).exists());
    project.moonegg(&["golden", "accept", "--stdout"]).fails_with(&["failed"]);
}

#[test]
fn golden_runs_a_host_with_arguments() {
    let project = plugin();
    let golden =
        |verb, last| project.moonegg(&["golden", verb, ENTRY, "--host", "my host.lua", "--", "-O0", last]);
    golden("accept", "é $x").succeeds();
    let kept = read(project.path(STDOUT));
    assert_eq!(kept, project.expected("Example.Hello").replace('\n', "\t-O0\té $x\n"));
    assert_eq!(golden("check", "other").code, Some(1));
    project.write(STDOUT, kept.replace('\n', "\r\n"));
    golden("check", "é $x").succeeds();
    project.moonegg(&["golden", "check", "--host", "absent.lua"]).fails_with(&["cannot read absent.lua"]);
}

#[test]
fn a_program_gets_its_arguments() {
    let project = Project::examples();
    project.edit("src/Base/IO.lua", "print(line) end", "print(#arg, arg[1]) end");
    project.moonegg(&["golden", "accept", ENTRY, "--", "first", ""]).succeeds();
    assert_eq!(read(project.path(STDOUT)), "2\tfirst\n");
}

#[test]
fn compare_needs_a_host_or_a_flag_for_a_plugin() {
    let project = plugin();
    let compare = |flags: &[&str]| {
        project.moonegg(&[&["compare", ENTRY, "--config", "-O0", "--html", "c.html"], flags].concat())
    };
    let page = || read(project.path("c.html"));
    compare(&[]).fails_with(&["failed", "--host"]);
    assert_holds(&compare(&["--allow-failure"]).succeeds(), &["same failure"]);
    assert_holds(&compare(&["--code-only"]).succeeds(), &["not run"]);
    assert_holds(&page(), &["compile time in ms"]);
    compare(&["--host", "my host.lua", "--", "--wings"]).succeeds();
    assert_holds(&page(), &["run time in ms"]);
}
